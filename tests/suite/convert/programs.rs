//! An adapter holds only what the program needs. `lab` runs such programs for real.

use super::launcher::{TORCHRUN, job};
use crate::common::{Folder, Ran};

pub const ADDRESS: &str = "export MASTER_ADDR=$(hostname) MASTER_PORT=29500\n";
pub const START: &str = "import os, torch, torch.distributed as dist\n";
pub const EITHER: &str = "if 'RANK' in os.environ:\n    names = 'RANK', 'LOCAL_RANK', 'WORLD_SIZE'\nelse:\n    \
    names = 'SLURM_PROCID', 'SLURM_LOCALID', 'SLURM_NTASKS'\nrank, local, size = [int(os.environ[name]) for name in names]\n\
    dist.init_process_group('nccl', rank=rank, world_size=size)\ntorch.cuda.set_device(local)\n";
pub const TORCH: &str = "dist.init_process_group('nccl')\n";
pub const SLURM: &str = "dist.init_process_group('nccl', rank=int(os.environ['SLURM_PROCID']), world_size=int(os.environ['SLURM_NTASKS']))\n";
pub const LIGHTNING: &str =
    "import lightning\nlightning.Trainer(devices=2, num_nodes=2, strategy='ddp').fit(None)\n";

pub fn convert(script: &str, program: &str, style: &str) -> Ran {
    Folder::with(&[("a.sh", script), ("a.py", &format!("{START}{program}"))])
        .run(&["convert", "a.sh", "--to", style])
}

pub fn per_gpu() -> String {
    job(2, &format!("{ADDRESS}srun python a.py"))
}

pub fn per_node() -> String {
    job(1, &format!("srun {TORCHRUN} --nproc_per_node=2 a.py"))
}

/// What each worker runs before the program, on one line.
pub fn adapter(ran: &Ran) -> Option<String> {
    assert_eq!(ran.code, 0, "{ran:?}");
    let script = ran
        .stdout
        .split_once("WORKER_SETUP='")?
        .1
        .split_once('\'')?
        .0;
    script
        .contains("exec ")
        .then(|| Vec::from_iter(script.split_whitespace()).join(" "))
}

#[test]
fn a_program_that_knows_both_launchers_gets_no_adapter() {
    for program in [EITHER, LIGHTNING] {
        for (script, style) in [
            (per_gpu(), "torchrun"),
            (per_gpu(), "accelerate"),
            (per_node(), "srun"),
        ] {
            let ran = convert(&script, program, style);
            assert!(
                adapter(&ran).is_none() && !ran.stdout.contains("no_python"),
                "{ran:?}"
            );
        }
    }
}

#[test]
fn any_other_gets_just_what_it_reads() {
    assert_eq!(
        adapter(&convert(&per_gpu(), SLURM, "torchrun")).unwrap(),
        "SLURM_PROCID=$RANK SLURM_NTASKS=$WORLD_SIZE exec \"$@\""
    );
    assert_eq!(
        adapter(&convert(&per_node(), TORCH, "srun")).unwrap(),
        "RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID WORLD_SIZE=$SLURM_NTASKS exec \"$@\""
    );
}

#[test]
fn a_rank_that_is_also_used_for_something_else_is_kept() {
    let seeded = format!("{EITHER}torch.manual_seed(int(os.environ['SLURM_PROCID']))\n");
    assert!(
        adapter(&convert(&per_gpu(), &seeded, "torchrun"))
            .unwrap()
            .contains("SLURM_PROCID=$RANK")
    );
}

#[test]
fn a_program_with_its_own_port_gets_it_from_the_launcher() {
    let ran = convert(
        &per_gpu(),
        &format!("os.environ['MASTER_PORT'] = '12355'\n{SLURM}"),
        "torchrun",
    );
    assert!(
        adapter(&ran)
            .unwrap()
            .ends_with("=$WORLD_SIZE TORCHELASTIC_USE_AGENT_STORE=False exec \"$@\""),
        "{ran:?}"
    );
}

#[test]
fn a_worker_keeps_its_one_gpu_only_if_it_takes_the_first() {
    let script = per_gpu().replace("gres=gpu:2", "gpus-per-task=1");
    let first = convert(
        &script,
        &EITHER.replace("set_device(local)", "set_device(0)"),
        "torchrun",
    );
    assert!(
        adapter(&first).unwrap().contains("CUDA_VISIBLE_DEVICES"),
        "{first:?}"
    );
    let own = EITHER.replace(
        "set_device(local)",
        "set_device(local if 'RANK' in os.environ else 0)",
    );
    assert_eq!(adapter(&convert(&script, &own, "torchrun")), None);
}

#[test]
fn the_scripts_own_copying_of_ranks_goes() {
    let copies = "RANK=$SLURM_PROCID WORLD_SIZE=$SLURM_NTASKS";
    let file = "# For torch\nexport RANK=$SLURM_PROCID\nexport WORLD_SIZE=$SLURM_NTASKS\nexport MASTER_PORT=29500 # as usual\n";
    for (start, more, goes) in [
        (format!("export {copies};"), "", true),
        (copies.into(), "", true),
        ("source ranks.sh;".into(), "", true),
        (
            "source ranks.sh;".into(),
            "export ALIAS=$SLURM_PROCID\n",
            true,
        ),
        ("source ranks.sh;".into(), "export SEED=$RANDOM\n", false),
    ] {
        let ran = Folder::with(&[
            (
                "a.sh",
                &job(2, &format!("{ADDRESS}srun bash -c '{start} python a.py'")),
            ),
            ("a.py", &format!("{START}{TORCH}")),
            ("ranks.sh", &format!("{file}{more}")),
        ])
        .run(&["convert", "a.sh", "--to", "torchrun"]);
        let is_plain = ran.stdout.contains("bash -c 'torchrun") && !ran.stdout.contains("PROCID");
        assert_eq!(
            (ran.code, is_plain, ran.stdout.contains(&start)),
            (0, goes, !goes),
            "{ran:?}"
        );
    }
}

#[test]
fn in_the_tasks_own_shell_assignments_take_the_launchers_place() {
    let script = job(
        1,
        &format!("srun bash -c \"cd $PWD && {TORCHRUN} --nproc_per_node=2 a.py\""),
    );
    let there = convert(&script, TORCH, "srun").stdout;
    assert!(
        there.contains("&& RANK=\\$SLURM_PROCID LOCAL_RANK=\\$SLURM_LOCALID "),
        "{there}"
    );
    let back = convert(&there, TORCH, "torchrun");
    assert!(
        back.code == 0 && !back.stdout.contains("PROCID"),
        "{back:?}"
    );
}

#[test]
fn a_library_that_counts_the_steps_tasks_gets_that_count() {
    const COUNT: &str = "SLURM_STEP_NUM_TASKS=$WORLD_SIZE";
    let program = "import idr_torch\ndist.init_process_group('nccl', rank=idr_torch.rank, world_size=idr_torch.size)\n";
    let seen = convert(&per_gpu(), program, "torchrun");
    assert!(adapter(&seen).unwrap().contains(COUNT), "{seen:?}");
    let unseen = convert(&per_gpu().replace("a.py", "/opt/b.py"), "", "torchrun");
    assert!(adapter(&unseen).unwrap().contains(COUNT), "{unseen:?}");
}

#[test]
fn one_node_stays_alone_only_if_the_program_could_never_reach_another() {
    let script = "#!/bin/bash\n#SBATCH -N1 --ntasks-per-node=2 --gres=gpu:2\nsrun python a.py\n";
    let local = SLURM.replace("'nccl'", "'nccl', init_method='tcp://localhost:2345'");
    for program in [local, LIGHTNING.replace("num_nodes=2, ", "")] {
        let ran = convert(script, &program, "torchrun");
        assert!(ran.stdout.contains("--standalone"), "{ran:?}");
    }
    let growing = convert(
        script,
        &LIGHTNING.replace("num_nodes=2", "num_nodes=int(os.environ['SLURM_NNODES'])"),
        "torchrun",
    );
    assert!(
        growing.stdout.contains("--nnodes=\"$SLURM_JOB_NUM_NODES\""),
        "{growing:?}"
    );
}

#[test]
fn a_mistyped_line_that_only_names_the_job_is_no_obstacle() {
    let with = |line: &str| per_gpu().replacen("#SBATCH", &format!("{line}\n#SBATCH"), 1);
    assert_eq!(
        convert(&with("#SBTACH --job-name=a"), EITHER, "torchrun").code,
        0
    );
    assert_eq!(
        convert(&with("#SBTACH --job-name=a -N4"), EITHER, "torchrun").code,
        1
    );
}

#[test]
fn lightning_gets_all_of_slurms_ranks_or_none() {
    let reads = "print(os.environ['SLURM_PROCID'], os.environ['SLURM_CPUS_PER_TASK'])\n";
    let ran = convert(&per_gpu(), &format!("{reads}{LIGHTNING}"), "torchrun");
    let adapter = adapter(&ran).unwrap();
    for kept in [
        "SLURM_PROCID=$RANK",
        "SLURM_LOCALID=$LOCAL_RANK",
        "SLURM_NTASKS=$WORLD_SIZE",
    ] {
        assert!(adapter.contains(kept), "{adapter}");
    }
}

#[test]
fn a_program_for_lightning_1_keeps_slurms_ranks() {
    let start = "import pytorch_lightning as pl\n";
    for call in [
        "pl.Trainer(num_nodes=2, gpus=2, strategy='ddp')",
        "pl.Trainer.from_argparse_args(args)",
    ] {
        let ran = convert(
            &per_gpu(),
            &format!("{start}trainer = {call}\ntrainer.fit(None)\n"),
            "torchrun",
        );
        assert!(
            adapter(&ran).unwrap().contains("SLURM_LOCALID=$LOCAL_RANK"),
            "{ran:?}"
        );
        assert!(!ran.stderr.contains("Lightning 2"), "{ran:?}");
    }
}

#[test]
fn a_rank_that_only_a_method_reads_is_kept() {
    let data = "class Data:\n    def __init__(self):\n        self.name = 'SLURM_PROCID'\n    \
        def __iter__(self):\n        return os.environ[self.name]\n";
    let kept = adapter(&convert(
        &per_gpu(),
        &format!("{data}{LIGHTNING}"),
        "torchrun",
    ));
    assert!(kept.unwrap().contains("SLURM_PROCID=$RANK"));
    let never_called = "def old_start():\n    return os.environ['SLURM_PROCID']\n";
    let ran = convert(
        &per_gpu(),
        &format!("{never_called}{LIGHTNING}"),
        "torchrun",
    );
    assert_eq!(adapter(&ran), None);
}

#[test]
fn the_constants_beside_a_files_ranks_stay() {
    let ran = Folder::with(&[
        (
            "a.sh",
            &job(
                2,
                &format!("{ADDRESS}srun bash -c 'source ranks.sh; python a.py'"),
            ),
        ),
        ("a.py", &format!("{START}{TORCH}")),
        (
            "ranks.sh",
            "export RANK=$SLURM_PROCID\nexport WORLD_SIZE=$SLURM_NTASKS\nexport MODE=\"fast\"\n",
        ),
    ])
    .run(&["convert", "a.sh", "--to", "torchrun"]);
    assert!(
        ran.stdout.contains("bash -c 'export MODE=fast; torchrun"),
        "{ran:?}"
    );
}

#[test]
fn a_module_that_a_configuration_loads_keeps_the_ranks_that_it_names() {
    let reads = "import os\nclass Data:\n    shard = os.environ['SLURM_PROCID']\n";
    for (load, other, is_kept) in [
        (
            "hydra.utils.instantiate(settings)\n",
            reads.to_owned(),
            true,
        ),
        (
            "hydra.utils.instantiate(settings)\n",
            format!("{reads}if __name__ == '__main__': pass\n"),
            false,
        ),
        ("", reads.to_owned(), false),
    ] {
        let program = format!("import hydra\n{START}{EITHER}{load}");
        let ran = Folder::with(&[
            ("a.sh", &per_gpu()),
            ("a.py", &program),
            ("data.py", &other),
        ])
        .run(&["convert", "a.sh", "--to", "torchrun"]);
        assert_eq!(adapter(&ran).is_some(), is_kept, "{ran:?}");
    }
}

#[test]
fn a_launcher_is_told_an_address_that_is_not_exported() {
    let script = job(
        2,
        "MASTER_ADDR=$(hostname)\nMASTER_PORT=29511\nsrun python a.py",
    );
    let ran = convert(&script, LIGHTNING, "torchrun");
    assert!(
        ran.stdout.contains("$MASTER_ADDR:$MASTER_PORT") && !ran.stdout.contains("head_node"),
        "{ran:?}"
    );
}

#[test]
fn a_quoted_program_gets_a_line_of_its_own() {
    let script = job(
        2,
        &format!("{ADDRESS}program=a.py\nsrun {TORCHRUN} --nproc_per_node=2 \"$program\" --seed 1"),
    );
    let ran = convert(
        &script.replace("per-node=2", "per-node=1"),
        TORCH,
        "accelerate",
    );
    let own = ran.stdout.lines().find(|line| line.contains("--seed 1"));
    assert!(own.is_some_and(|line| !line.contains(" --m")), "{ran:?}");
}

#[test]
fn the_program_is_read_as_far_after_as_before() {
    let settings = "class Settings:\n    def __init__(self):\n        self.all = {}\n    \
        def __setitem__(self, key, value):\n        self.all[key] = value\n    \
        def __getitem__(self, key):\n        return self.all[key]\n";
    let program = "from settings import Settings\nown = Settings()\nown['size'] = int(os.environ['WORLD_SIZE'])\nlocal = 0\n\
        if own['size'] > 1:\n    dist.init_process_group('nccl')\n    local = int(os.environ['LOCAL_RANK'])\ntorch.cuda.set_device(local)\n";
    let task =
        "export RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID WORLD_SIZE=$SLURM_NTASKS; python a.py";
    let script = job(2, &format!("{ADDRESS}srun bash -c '{task}'"));
    let ran = Folder::with(&[
        ("a.sh", &script),
        ("a.py", &format!("{START}{program}")),
        ("settings.py", settings),
    ])
    .run(&["convert", "a.sh", "--to", "torchrun"]);
    assert!(
        ran.code == 0 && !ran.stdout.contains("WORKER_SETUP"),
        "{ran:?}"
    );
}

#[test]
fn an_exported_count_goes_unless_the_program_names_it() {
    let script = job(
        1,
        &format!("export GPUS_PER_NODE=2\nsrun {TORCHRUN} --nproc_per_node=$GPUS_PER_NODE a.py"),
    );
    let reader = format!("{EITHER}print(os.environ['GPUS_PER_NODE'])\n");
    for (program, stays) in [(EITHER, false), (&reader[..], true)] {
        let ran = convert(&script, program, "srun");
        assert_eq!(
            ran.stdout.contains("export GPUS_PER_NODE=2"),
            stays,
            "{ran:?}"
        );
    }
}

#[test]
fn a_trainer_that_is_told_of_one_node_needs_no_address() {
    let script = "#!/bin/bash\n#SBATCH -N 1 --ntasks-per-node=2 --gres=gpu:2\n\nsrun python a.py --num_nodes 1\n";
    let ran = convert(
        script,
        "import lightning, engine\nengine.launch()\n",
        "torchrun",
    );
    assert!(ran.stdout.contains("--standalone"), "{ran:?}");
}

#[test]
fn a_command_in_a_variable_gets_its_launcher_there() {
    let ranks = "export RANK=$SLURM_PROCID\nexport LOCAL_RANK=$SLURM_LOCALID\nexport WORLD_SIZE=$SLURM_NTASKS\n";
    let script = job(
        2,
        &format!(
            "{ADDRESS}cmd=\"python a.py\"\nsrun bash -c \"\n  source ranks.sh  # ranks\n  $cmd\n\""
        ),
    );
    let ran = Folder::with(&[
        ("a.sh", &script),
        ("a.py", &format!("{START}{TORCH}")),
        ("ranks.sh", ranks),
    ])
    .run(&["convert", "a.sh", "--to", "torchrun"]);
    assert!(
        ran.stdout.contains("cmd=\"torchrun") && ran.stdout.ends_with("bash -c \"\n  $cmd\n\"\n"),
        "{ran:?}"
    );
}

#[test]
fn a_default_that_equals_the_jobs_size_does_not_stand_for_it() {
    let program = "if 'RANK' in os.environ:\n    rank, size = int(os.environ['RANK']), int(os.environ['WORLD_SIZE'])\n\
        else:\n    rank, size = int(os.environ['SLURM_PROCID']), 4\n\
        dist.init_process_group('nccl', rank=rank, world_size=size)\n";
    let ran = convert(&per_node(), program, "srun");
    assert!(
        adapter(&ran).is_some_and(|own| own.contains("WORLD_SIZE=")),
        "{ran:?}"
    );
}

#[test]
fn a_program_that_is_handed_torchs_ranks_opens_no_port_unless_it_shows_one() {
    let script = job(2, "srun bash -c 'export RANK=$SLURM_PROCID; python a.py'");
    for (argument, opens_port) in [("", false), (", init_method=engine.url", true)] {
        let program = format!("import engine\nengine.launch('Trainer'{argument})\n");
        let ran = convert(&script, &program, "torchrun");
        assert!(
            ran.code == 0 && ran.stdout.contains("AGENT_STORE") == opens_port,
            "{ran:?}"
        );
    }
}

#[test]
fn a_nodes_only_worker_that_goes_by_slurm_keeps_the_order_of_the_nodes() {
    let script = job(1, &format!("{ADDRESS}srun python a.py")).replace("gpu:2", "gpu:1");
    let ran = convert(&script, SLURM, "torchrun");
    assert!(
        adapter(&ran).is_none() && ran.stdout.contains("--node_rank"),
        "{ran:?}"
    );
}

#[test]
fn a_size_that_deepspeed_takes_from_mpi_needs_no_adapter() {
    let program = "import deepspeed\ndeepspeed.init_distributed()\n";
    let ran = convert(&per_node(), program, "mpirun");
    assert_eq!((ran.code, adapter(&ran).is_some()), (0, false), "{ran:?}");
}

#[test]
fn a_fault_that_the_new_launcher_repairs_is_named() {
    let ran = convert(&per_gpu(), TORCH, "torchrun");
    assert!(
        ran.stderr
            .contains("the missing-worker-variable fault is gone"),
        "{ran:?}"
    );
}
