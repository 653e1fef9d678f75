//! What a conversion keeps for a program that cannot be followed.

use super::launcher::job;
use super::programs::{EITHER, SLURM, START, adapter, convert, per_gpu, per_node};
use crate::common::Folder;

#[test]
fn a_program_that_cannot_be_followed_keeps_what_its_repository_names() {
    let hidden = "import lightning, hydra\ntrainer = hydra.utils.instantiate(settings)\ntrainer.fit(None)\nimport engine\nengine.launch()\n";
    let run = |program: &str, other: (&str, &str)| {
        let folder = Folder::with(&[("a.sh", &per_gpu()), ("a.py", program), other]);
        adapter(&folder.run(&["convert", "a.sh", "--to", "torchrun"]))
    };
    assert_eq!(run(hidden, ("b.py", "")), None);
    let named = run(hidden, ("b.py", "os.environ['SLURM_NPROCS']"));
    assert_eq!(named.unwrap(), "SLURM_NPROCS=$WORLD_SIZE exec \"$@\"");
    for other in [
        ("c.yaml", "plugins: SLURMEnvironment"),
        ("requirements.txt", "lightning==1.9.5"),
    ] {
        assert!(run(hidden, other).unwrap().contains("SLURM_PROCID=$RANK"));
    }
    let unknown = run("import engine\nengine.launch()\n", ("b.py", "")).unwrap();
    assert!(
        unknown.contains("SLURM_LOCALID") && !unknown.contains("SLURM_NPROCS"),
        "{unknown}"
    );
}

#[test]
fn what_lies_beyond_an_error_is_not_taken_to_need_nothing() {
    let program = format!("assert os.environ['SLURM_JOB_NUM_NODES'] == '1'\n{SLURM}");
    let given = adapter(&convert(&per_gpu(), &program, "torchrun"));
    assert!(given.unwrap().contains("SLURM_PROCID=$RANK"));
}

#[test]
fn a_lightning_that_is_not_followed_takes_the_launchers_port() {
    let script = job(2, "srun python a.py");
    let program = "import pytorch_lightning, engine\nengine.launch()\n";
    let own_port = format!("{program}os.environ['MASTER_PORT'] = engine.port()\n");
    for (program, opens_port) in [(program, false), (&own_port[..], true)] {
        let ran = convert(&script, program, "torchrun");
        assert_eq!(
            adapter(&ran).unwrap().contains("USE_AGENT_STORE"),
            opens_port,
            "{ran:?}"
        );
    }
}

#[test]
fn a_trainer_that_is_not_followed_keeps_torchs_variables() {
    for program in [
        "from trl import SFTConfig, TrlParser\nTrlParser((SFTConfig,)).parse_args_and_config()\n",
        "from trl import DPOTrainer, SFTTrainer\nkind = DPOTrainer if os.path.exists('pairs') else SFTTrainer\nkind().train()\n",
    ] {
        let ran = convert(&per_node(), program, "srun");
        assert!(
            adapter(&ran).is_some_and(|own| own.contains("LOCAL_RANK=")),
            "{ran:?}"
        );
    }
}

#[test]
fn a_program_that_is_not_followed_gets_a_number_for_its_run() {
    let program = "import engine\nengine.launch(os.environ.get('TORCHELASTIC_RUN_ID'))\n";
    let ran = convert(&per_gpu(), program, "accelerate");
    assert!(
        adapter(&ran)
            .unwrap()
            .contains("TORCHELASTIC_RUN_ID=$SLURM_JOB_ID"),
        "{ran:?}"
    );
}

#[test]
fn a_program_that_was_only_searched_for_is_named() {
    let ran = Folder::with(&[
        ("a.sh", &per_gpu()),
        ("deep/er/a.py", &format!("{START}{EITHER}")),
    ])
    .run(&["convert", "a.sh", "--to", "torchrun"]);
    assert!(
        ran.stderr.contains("assumes that `a.py` is deep/er/a.py"),
        "{ran:?}"
    );
}
