//! Giving a spec another size.

use super::{first_launch, line_of, plan, script_of, spec_of, succeeded};
use crate::common::{Folder, Ran};

const SCRIPT: &str = "#!/bin/bash\n#SBATCH --nodes=2 --gres=gpu:4 --ntasks-per-node=1 --cpus-per-task=16\n\
    LAUNCHER=\"torchrun --nnodes=2 --nproc_per_node=4 --rdzv_backend=c10d --rdzv_endpoint=$(hostname):29500\"\n\
    CMD=\"a.py --world_size 8\"\nsrun bash -c \"$LAUNCHER $CMD\"\n";
const FROM_SCRATCH: &str = "version: 1\n\nresources:\n  nodes: 2\n  gpus_per_node: 4\n  cpus_per_node: 16\n\nsteps:\n  \
    - launch:\n      launcher: torchrun\n      program: a.py\n";

fn run(name: &str, text: &str, options: &str) -> Ran {
    let words = Vec::from_iter(["convert", name].into_iter().chain(options.split(' ')));
    Folder::with(&[(name, text)]).run(&words)
}

#[test]
fn a_spec_and_its_script_take_a_size_alike() {
    let spec = spec_of(SCRIPT);
    for options in [
        "--nodes=3",
        "--gpus-per-node=2",
        "--nodes=1 --gpus-per-node=8",
    ] {
        let due = succeeded(run("a.sh", SCRIPT, &format!("{options} --to=yaml")));
        assert_eq!(succeeded(run("a.yaml", &spec, options)), due);
        assert!(due.contains("program: a.py"), "{due}");
        let script = succeeded(run("a.yaml", &spec, &format!("{options} --to=sbatch")));
        assert_eq!(script, script_of(&due));
    }
}

#[test]
fn a_launch_from_scratch_stays_one() {
    let resized = succeeded(run("a.yaml", FROM_SCRATCH, "--nodes=3 --gpus-per-node=2"));
    let due = FROM_SCRATCH
        .replace("nodes: 2", "nodes: 3")
        .replace(": 4", ": 2")
        .replace(": 16", ": 8");
    assert_eq!(resized, due);
    let moved = succeeded(run("a.yaml", FROM_SCRATCH, "--time=30 --partition=short"));
    assert!(
        moved.contains("partition=short") && !moved.contains("via"),
        "{moved}"
    );
    assert_eq!(plan("a.yaml", &moved)["allocation"]["time_minutes"], 30);
    let script = succeeded(run("a.yaml", FROM_SCRATCH, "--nodes=3 --to=accelerate"));
    assert_eq!(
        first_launch(&plan("a.sh", &script))["launch"]["workers"],
        12
    );
}

#[test]
fn a_spec_is_resized_in_place_or_declined_at_its_own_line() {
    let folder = Folder::with(&[("a.yaml", FROM_SCRATCH)]);
    succeeded(folder.run(&["convert", "a.yaml", "--nodes=3", "--in-place"]));
    assert_eq!(
        folder.read("a.yaml"),
        FROM_SCRATCH.replace("nodes: 2", "nodes: 3")
    );
    let listed = FROM_SCRATCH.replace("steps:", "slurm:\n  - nodelist=a,b\n\nsteps:");
    let ran = run("a.yaml", &listed, "--nodes=3");
    let start = format!("a.yaml:{}: not converted", line_of(&listed, "nodelist"));
    assert!(ran.stderr.starts_with(&start), "{ran:?}");
}
