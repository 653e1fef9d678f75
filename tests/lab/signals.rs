//! With `proctrack/cgroup`, Slurm signals a task and none of its children. The lab tracks processes otherwise, so the
//! test sends the signal itself.

use std::process::Command;

use crate::common::Folder;

const JOB: &str = "#!/bin/bash\n#SBATCH -N2 --ntasks-per-node=2 --gpus-per-node=2 --signal=USR1@60\nsrun python other.py\n";
/// It has its task signalled, and ends well only if that comes back to it.
const WORKER: &str = "import os, signal, sys, time\nsignal.signal(signal.SIGUSR1, lambda *_: sys.exit(print('warned')))\n\
    os.kill(int(os.environ['TASK']), signal.SIGUSR1)\ntime.sleep(60)\nsys.exit(1)\n";

#[test]
#[ignore = "needs torch"]
fn a_signal_for_the_task_reaches_torchruns_worker() {
    let folder = Folder::with(&[("a.sh", JOB), ("worker.py", WORKER)]);
    let script = folder.run(&["convert", "a.sh", "--to", "torchrun"]).stdout;
    let shell = script.split('\'').find(|text| text.contains("pkill"));
    let task = format!("export TASK=$$ SLURM_NODEID=0; {}", shell.unwrap());
    let ran = Command::new("bash")
        .args(["-c", &task, "bash", "--standalone", "worker.py"])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert!(ran.status.success() && ran.stdout == b"warned\n", "{ran:?}");
}
