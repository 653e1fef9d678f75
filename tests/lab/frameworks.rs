//! Programs on real Lightning, accelerate and DeepSpeed, before and after a conversion or a change of size.

use crate::common::{Folder, project_file};
use crate::jobs::submit;

const HEADER: &str = "#!/bin/bash\n#SBATCH --nodes=2 --gpus-per-node=2 --time=20\n";
const SRUN: &str =
    "#SBATCH --ntasks-per-node=2 --cpus-per-task=1\n\nsrun --kill-on-bad-exit=1 python train.py\n";
const TORCHRUN: &str = "#SBATCH --ntasks-per-node=1 --cpus-per-task=2\n\n\
    srun torchrun --nnodes=2 --nproc_per_node=2 --rdzv_backend=c10d --rdzv_endpoint=\"$(hostname):29400\" train.py\n";

/// Converts the script beside the program, and checks that four workers still form one group. Returns the result.
fn trains(framework: &str, script: &str, options: &[&str]) -> String {
    let source = |name: &str| {
        std::fs::read_to_string(project_file("tests/lab/programs").join(name)).unwrap()
    };
    let (program, record) = (source(&format!("with_{framework}.py")), source("record.py"));
    let folder = Folder::with(&[
        ("train.py", &program),
        ("record.py", &record),
        ("old.sh", script),
    ]);
    let ran = folder.run(&[&["convert", "old.sh"], options].concat());
    assert_eq!(ran.code, 0, "{ran:?}");
    let workers = submit(&folder, &ran.stdout, "torch", 600).unwrap().workers;
    let mut seen: Vec<_> = workers
        .iter()
        .map(|own| ["rank", "local_rank", "sum"].map(|key| own[key].as_u64().unwrap()))
        .collect();
    seen.sort_unstable();
    assert_eq!(
        seen,
        [0, 1, 2, 3].map(|rank| [rank, rank % 2, 10]),
        "{}",
        ran.stdout
    );
    ran.stdout
}

#[test]
#[ignore = "needs the Slurm lab"]
fn real_frameworks_train_under_their_new_launcher() {
    for (framework, launch, style, is_plain) in [
        ("lightning", SRUN, "torchrun", true),
        ("lightning", TORCHRUN, "srun", true),
        ("accelerate", TORCHRUN, "accelerate", true),
        ("accelerate", TORCHRUN, "srun", false),
        ("deepspeed", TORCHRUN, "deepspeed", true),
        ("deepspeed", TORCHRUN, "mpirun", true),
    ] {
        let result = trains(framework, &format!("{HEADER}{launch}"), &["--to", style]);
        assert_eq!(
            !result.contains("WORKER_SETUP") && !result.contains("exec \"$@\""),
            is_plain,
            "{framework}: {result}"
        );
    }
}

#[test]
#[ignore = "needs the Slurm lab"]
fn a_job_of_one_node_trains_on_two() {
    let script = "#!/bin/bash\n#SBATCH --gpus-per-node=2 --cpus-per-task=2 --time=20\n\naccelerate launch --multi_gpu --num_processes=2 train.py\n";
    trains("accelerate", script, &["--nodes", "2"]);
}
