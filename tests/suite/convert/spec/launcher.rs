//! A spec's launcher.

use super::{convert, first_launch, line_of, plan, script_of, shape, succeeded};
use crate::common::{Folder, fixture};
use serde_json::json;

const LAUNCHERS: [&str; 5] = ["torchrun", "srun", "accelerate", "deepspeed", "mpirun"];

#[test]
fn the_launcher_is_changed_in_one_place() {
    let spec = fixture("spec/sweep.yaml");
    let note = format!(
        "job.yaml: line {}: --cpus-per-task=32 is now",
        line_of(&spec, "cpus_per_task")
    );
    assert!(convert("job.yaml", &spec, "srun").stderr.contains(&note));
    for launcher in LAUNCHERS {
        let changed = spec.replace("launcher: torchrun", &format!("launcher: {launcher}"));
        let script = script_of(&changed);
        assert_eq!(script, succeeded(convert("job.yaml", &spec, launcher)));
        assert_eq!(
            shape(&plan("job.sh", &script)),
            json!([launcher, 8, 8, 64]),
            "{script}"
        );
        let line = first_launch(&plan("job.yaml", &changed))["line"]
            .as_u64()
            .unwrap() as usize;
        assert!(
            (line_of(&spec, "launcher:")..=line_of(&spec, "tail:")).contains(&line),
            "{launcher}: line {line}"
        );
    }
}

#[test]
fn a_launch_from_scratch_gets_its_launcher_written() {
    for launcher in LAUNCHERS {
        let spec = fixture("spec/scratch.yaml")
            .replace("torchrun", launcher)
            .replace("nodes: 4,", "nodes: 3,");
        let script = script_of(&spec);
        assert_eq!(
            shape(&plan("job.sh", &script)),
            json!([launcher, 12, 12, 480]),
            "{script}"
        );
        assert!(
            launcher != "srun" || script.contains("LOCAL_RANK="),
            "{script}"
        );
        assert_eq!(
            Folder::with(&[("job.yaml", &spec)]).rules(&["job.yaml"]),
            [""; 0],
            "{script}"
        );
    }
    let plain = "version: 1\nresources: {nodes: 2, gres: 'gpu:4'}\nsteps:\n  - launch: {launcher: srun, program: ./solve}\n";
    let header =
        "#!/bin/bash\n#SBATCH --nodes=2\n#SBATCH --gres=gpu:4\n#SBATCH --ntasks-per-node=4\n";
    assert_eq!(script_of(plain), format!("{header}\nsrun ./solve\n"));
    assert_eq!(
        script_of(&plain.replace("srun", "mpirun")),
        format!("{header}\nmpirun ./solve\n")
    );
    let halves = script_of(&plain.replace("./solve", "train.py, workers_per_node: 2"));
    assert!(
        halves.ends_with("--ntasks-per-node=2\n\nsrun python train.py\n"),
        "{halves}"
    );
}

#[test]
fn a_launch_from_scratch_takes_any_signal() {
    for (launcher, signal) in LAUNCHERS
        .into_iter()
        .flat_map(|launcher| [(launcher, "USR1"), (launcher, "TERM")])
    {
        let spec = format!(
            "version: 1\nresources: {{nodes: 2, gpus_per_node: 2}}\nslurm: [signal={signal}@60]\n\
            steps:\n  - launch: {{launcher: {launcher}, program: a.py}}\n"
        );
        let script = script_of(&spec);
        assert_eq!(
            first_launch(&plan("job.sh", &script))["launch"]["launcher"],
            launcher,
            "{script}"
        );
        assert!(
            launcher != "srun" || script.contains("LOCAL_RANK="),
            "{script}"
        );
    }
}

#[test]
fn a_launcher_that_cannot_be_changed_is_declined_at_its_line() {
    let spec = fixture("spec/sweep.yaml").replace("--nnodes $NNODES", "--nnodes 1:2");
    let ran = convert("job.yaml", &spec, "srun");
    let line: usize = ran.stderr.split(':').nth(1).unwrap().parse().unwrap();
    assert!(
        ran.code == 1 && (line_of(&spec, "via:")..line_of(&spec, "program:")).contains(&line),
        "{ran:?}"
    );
}

#[test]
fn a_launcher_that_the_spec_names_outweighs_a_weak_sign_of_mpi() {
    let script =
        "#!/bin/bash\n#SBATCH --nodes=2 --ntasks-per-node=4 --gres=gpu:4\nmpirun python train.py\n";
    let folder = Folder::with(&[("job.sh", script)]);
    assert!(
        folder
            .run(&["convert", "job.sh", "--to", "torchrun"])
            .stderr
            .contains("seem to use MPI")
    );
    let spec = folder.run(&["convert", "job.sh", "--to", "yaml"]).stdout;
    folder.write(
        "job.yaml",
        spec.replace("launcher: mpirun", "launcher: torchrun"),
    );
    assert!(
        folder
            .run(&["convert", "job.yaml", "--to", "sbatch"])
            .stdout
            .contains("torchrun")
    );
}

#[test]
fn a_program_that_looks_up_a_launcher_stays_as_it_is() {
    for program in [
        "$(which torchrun) a.py",
        "python /opt/bin/torchrun a.py",
        "$(which bash) -c \"torchrun a.py\"",
    ] {
        let launch = format!("{{launcher: srun, via: [srun], program: '{program}'}}");
        let script = script_of(&format!(
            "version: 1\nresources: {{gres: 'gpu:1'}}\nsteps:\n  - launch: {launch}\n"
        ));
        assert!(script.ends_with(&format!("srun {program}\n")), "{script}");
    }
}
