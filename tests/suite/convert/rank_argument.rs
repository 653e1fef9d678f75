//! The `--local_rank` that some launchers add stays only where the program takes it.

use super::programs::{TORCH, adapter, convert, per_node};

#[test]
fn a_rank_argument_is_spelt_as_the_program_declares_it() {
    let script = per_node().replace("torchrun", "python -m torch.distributed.launch");
    let program = format!(
        "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--local_rank', type=int)\n\
         torch.cuda.set_device(parser.parse_args().local_rank)\n{TORCH}"
    );
    let given = adapter(&convert(&script, &program, "torchrun"));
    assert_eq!(given.unwrap(), "exec \"$@\" --local_rank=\"$LOCAL_RANK\"");
    let ran = convert(&script, &program, "deepspeed");
    assert!(
        adapter(&ran).is_none() && !ran.stdout.contains("--no_local_rank"),
        "{ran:?}"
    );
}

#[test]
fn a_rank_argument_that_no_line_uses_goes() {
    let script = per_node().replace("torchrun", "python -m torch.distributed.launch");
    let start = "import argparse\nparser = argparse.ArgumentParser()\n\
        parser.add_argument('--local_rank', type=int, default=-1)\nchosen = parser.parse_args()\n";
    for (rest, is_kept) in [
        ("", false),
        ("def log():\n    return chosen.local_rank == 0\n", true),
        ("train(**vars(chosen))\n", true),
        ("print(getattr(chosen, 'local_rank'))\n", true),
    ] {
        let ran = convert(&script, &format!("{start}{TORCH}{rest}"), "torchrun");
        assert_eq!(adapter(&ran).is_some(), is_kept, "{ran:?}");
    }
}

#[test]
fn a_rank_argument_that_only_the_trainer_declares_goes() {
    let script = per_node()
        .replace("torchrun", "python -m torch.distributed.launch")
        .replace("a.py", "a.py --lr 1");
    let program = "from transformers import HfArgumentParser, TrainingArguments\n\
        chosen, = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()\nprint(chosen.local_rank)\n";
    assert_eq!(adapter(&convert(&script, program, "torchrun")), None);
}

#[test]
fn a_rank_argument_that_only_stands_in_for_the_variable_goes() {
    let script = per_node().replace("torchrun", "python -m torch.distributed.launch");
    for (guard, is_needed) in [("'LOCAL_RANK' not in os.environ", false), ("True", true)] {
        let program = format!(
            "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--local_rank')\n\
            args = parser.parse_args()\nif {guard}:\n    os.environ['LOCAL_RANK'] = str(args.local_rank)\nengine.launch('Trainer')\n"
        );
        let ran = convert(&script, &program, "torchrun");
        assert_eq!(adapter(&ran).is_some(), is_needed, "{ran:?}");
    }
}
