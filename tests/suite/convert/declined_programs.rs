//! Conversions under which the program would be another job.

use super::programs::{EITHER, LIGHTNING, SLURM, TORCH, convert, per_gpu};
use crate::common::Folder;

#[test]
fn what_the_program_shows_to_be_another_job_is_declined() {
    for (script, program, reason) in [
        (
            per_gpu(),
            "from mpi4py import MPI\nprint(MPI.COMM_WORLD.Get_rank())\n",
            "through MPI",
        ),
        (
            per_gpu(),
            "import accelerate\naccelerate.Accelerator()\n",
            "now trains alone",
        ),
        (
            per_gpu().replace("\n\n", " --signal=USR1@60\n\n"),
            LIGHTNING,
            "Lightning saves a checkpoint",
        ),
    ] {
        let ran = convert(&script, program, "torchrun");
        assert!(ran.code == 1 && ran.stderr.contains(reason), "{ran:?}");
    }
}

#[test]
fn a_program_that_used_to_stop_is_not_said_to_do_the_same() {
    let ran = convert(&per_gpu(), TORCH, "torchrun");
    assert!(
        ran.stderr
            .contains("under srun, the program stopped with an error (a.py:2)"),
        "{ran:?}"
    );
}

#[test]
fn a_signal_that_ends_the_workers_is_not_ignored() {
    let script = per_gpu().replace("\n\n", " --signal=USR1@60\n\n");
    let ran = convert(&script, EITHER, "torchrun");
    assert!(
        ran.code == 1 && ran.stderr.contains("set no handler"),
        "{ran:?}"
    );
    let handled = format!("import signal\nsignal.signal(signal.SIGUSR1, print)\n{EITHER}");
    assert!(
        convert(&script, &handled, "torchrun")
            .stdout
            .contains("trap \"\" USR1")
    );
}

#[test]
fn a_fault_in_the_ranks_is_not_silently_repaired() {
    let script =
        "#!/bin/bash\n#SBATCH -N 1 -n 1 --gres=gpu:2\n\ntorchrun --nproc_per_node=2 a.py\n";
    let ran = convert(script, SLURM, "srun");
    assert_eq!(ran.code, 1, "{ran:?}");
    assert!(
        ran.stderr.contains("would get another rank")
            && ran.stderr.contains("help: first repair the"),
        "{ran:?}"
    );
}

#[test]
fn a_launcher_behind_ssh_is_declined_though_this_size_does_not_reach_it() {
    let launch = "torchrun --nnodes=$SLURM_NNODES --nproc_per_node=2 a.py";
    let script = format!(
        "#!/bin/bash\n#SBATCH -N 1 --gres=gpu:2\nfor node in $others; do\n  ssh $node \"{launch}\" &\ndone\n{launch}\n"
    );
    let ran = convert(&script, TORCH, "srun");
    assert!(
        ran.code == 1 && ran.stderr.contains("a.sh:4: not converted: ssh starts"),
        "{ran:?}"
    );
}

#[test]
fn a_program_behind_a_wrapper_keeps_its_group() {
    let program = "import os, torch\nsize = int(os.environ.get('WORLD_SIZE', 1))\n\
        torch.distributed.init_process_group(rank=int(os.environ['SLURM_PROCID']), world_size=size)\n";
    let ran = Folder::with(&[
        (
            "a.sh",
            &per_gpu().replace("srun python a.py", "cd /home/me/work\nsrun bash b.sh"),
        ),
        (".git/HEAD", ""),
        ("b.sh", "python a.py\n"),
        ("a.py", program),
    ])
    .run(&["convert", "a.sh", "--to", "torchrun"]);
    assert!(
        ran.code == 1 && ran.stderr.contains("another rank"),
        "{ran:?}"
    );
}

#[test]
fn a_launch_without_one_of_slurms_ranks_is_declined() {
    for start in ["srun env -u SLURM_PROCID ", "unset SLURM_NTASKS\n"] {
        let launch = format!("{start}torchrun --standalone --nproc_per_node=2 a.py");
        let script = format!("#!/bin/bash\n#SBATCH -N1 -n1 --gres=gpu:2\n{launch}\n");
        let ran = convert(&script, "import engine\nengine.launch()\n", "srun");
        assert!(
            ran.code == 1 && ran.stderr.contains("the script takes SLURM_"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_module_that_may_be_loaded_and_joins_mpi_is_declined() {
    for (module, code) in [
        ("comm = MPI.COMM_WORLD\n", 1),
        ("def find():\n    return MPI.COMM_WORLD\n", 0),
    ] {
        let files = [
            ("a.sh", &per_gpu()[..]),
            ("a.py", "import engine\nengine.launch('Trainer')\n"),
            ("model.py", module),
        ];
        let ran = Folder::with(&files).run(&["convert", "a.sh", "--to", "torchrun"]);
        assert_eq!(ran.code, code, "{ran:?}");
    }
}
