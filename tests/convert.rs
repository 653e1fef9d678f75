//! Changing the launcher. `lab.rs` runs such conversions on real Slurm.

mod common;

use std::collections::BTreeSet;

use common::{Folder, Ran, assert_generated, faults, fixture, plan};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const STYLES: [&str; 5] = ["torchrun", "srun", "accelerate", "deepspeed", "mpirun"];
const JOBS: [&str; 4] = ["task-per-gpu", "launcher-string", "wrapper-per-gpu", "legacy-array"];

fn convert(script: &str, options: &[&str]) -> Ran {
    Folder::with(&[]).run_with_input(&[&["convert", "-", "--to"], options].concat(), script)
}

fn converted(script: &str, style: &str) -> String {
    let ran = convert(script, &[style]);
    assert_eq!(ran.code, 0, "to {style}: {}\n{script}", ran.stderr);
    ran.stdout
}

/// The hardware, and each launch's workers with the arguments of their program.
fn essence(script: &str) -> serde_json::Value {
    let plan = plan(script);
    let work = |launch: &serde_json::Value| {
        let words = launch["program"]
            .as_array()?
            .iter()
            .filter_map(|word| word.as_str())
            .skip_while(|word| !word.ends_with(".py"));
        Some(serde_json::json!([
            launch["workers"],
            words.filter(|word| !word.starts_with("--local")).collect::<Vec<_>>()
        ]))
    };
    let launches: Vec<_> =
        plan["commands"].as_array().unwrap().iter().filter_map(|command| work(&command["launch"])).collect();
    serde_json::json!([plan["allocation"]["nodes"], plan["allocation"]["gpus"], plan["allocation"]["cpus"], launches])
}

#[test]
fn conversions_read_as_recorded() {
    for name in JOBS {
        let script = fixture(&format!("jobs/{name}.sbatch"));
        let all: String =
            STYLES.iter().map(|style| format!("==> {style} <==\n{}\n", converted(&script, style))).collect();
        assert_generated(&format!("fixtures/jobs/{name}.converted"), &all);
    }
}

#[test]
fn a_program_that_reads_torchs_variables_gets_the_textbook_form() {
    let result = convert(&fixture("jobs/task-per-gpu.sbatch"), &["torchrun", "--program-reads", "torch"]).stdout;
    assert!(
        result.contains("--rdzv_endpoint=\"$MASTER_ADDR:$MASTER_PORT\"") && !result.contains("bash -c"),
        "{result}"
    );
}

#[test]
fn what_cannot_stay_the_same_job_is_declined_at_its_line() {
    let header = "#!/bin/bash\n#SBATCH --nodes=2 --gres=gpu:2\n#SBATCH --ntasks-per-node=";
    let torchrun = "srun torchrun --nproc_per_node=2 --rdzv_backend=c10d --rdzv_endpoint=$(hostname)";
    for (rest, style, line, reason) in [
        (&format!("1\n{torchrun} --nnodes=1:2 a.py")[..], "srun", 4, "elastic"),
        (
            &format!("1\n{torchrun} --nnodes=2 \\\n --max_restarts=3 a.py"),
            "srun",
            5,
            "no equivalent of torchrun's --max_restarts",
        ),
        (&format!("2\n{torchrun} --nnodes=2 a.py"), "srun", 4, "once on each"),
        ("2\nsrun --cpu-bind=mask_cpu:0x1,0x2 python a.py", "torchrun", 4, "--cpu-bind"),
        (&format!("2\n{}", "srun python a.py\n".repeat(2001)), "torchrun", 1, "too many commands"),
        ("2\nsrun --multi-prog ranks.conf", "torchrun", 4, "different programs"),
        ("3\nsrun python a.py", "torchrun", 4, "3 tasks for 2 GPUs"),
        ("2\nsrun python a.py\nunused() {\n srun python b.py\n}", "torchrun", 6, "does not run"),
        ("2\nexport RANK=7\nsrun python a.py", "torchrun", 5, "another RANK"),
        (&format!("1\nsrun bash -c 'tar xf a.tar; {} --nnodes=2 a.py'", &torchrun[5..]), "srun", 4, "`tar xf a.tar`"),
        (&format!("1\nsrun bash -c '{} --nnodes=2 a.py >log'", &torchrun[5..]), "mpirun", 4, "`>log`"),
        (&format!("1\nsrun nsys profile {} --nnodes=2 a.py", &torchrun[5..]), "srun", 4, "`nsys`"),
        (&format!("1\nG=${{1:-2}}\n{torchrun} --nproc_per_node=$G --nnodes=2 a.py"), "srun", 5, "overridden"),
        ("2\nsrun --container-image=./a.sqsh python a.py", "deepspeed", 4, "hostfile"),
        ("2\nsrun --container-image=./a.sqsh python a.py", "mpirun", 4, "--container-image"),
    ] {
        let folder = Folder::with(&[("a.sh", &format!("{header}{rest}\n"))]);
        let ran = folder.run(&["convert", "a.sh", "--to", style, "--in-place"]);
        assert!(
            ran.code == 1
                && ran.stderr.starts_with(&format!("a.sh:{line}: not converted: "))
                && ran.stderr.contains(reason),
            "{rest}: {ran:?}"
        );
        assert_eq!(folder.read("a.sh"), format!("{header}{rest}\n"));
    }
}

#[test]
fn what_is_decided_at_submission_or_in_a_task_stays_so() {
    let script = "#!/bin/bash\n#SBATCH --nodes=2 --gres=gpu:2 --ntasks-per-node=1\nG=${1:-2}\n\
        srun bash -c \"torchrun --nnodes=2 --nproc_per_node=$G --rdzv_backend=c10d --rdzv_endpoint=$(hostname):29500 \
        --rdzv_conf=is_host=\\$(((SLURM_NODEID)) && echo 0 || echo 1) a.py\"\n";
    let result = converted(script, "accelerate");
    assert!(result.contains("G=${1:-2}\n") && result.contains("$((SLURM_JOB_NUM_NODES * $G))"), "{result}");
    assert!(result.contains("is_host=\\$(((SLURM_NODEID))"), "{result}");
}

#[test]
fn every_conversion_mentions_the_faults_that_it_carries_over() {
    let script = fixture("jobs/task-per-gpu.sbatch") + "export NCCL_DEBUGG=INFO\nA = 1\n";
    let said = format!(
        "carried over: {}; see",
        BTreeSet::from_iter(faults(&script)).into_iter().collect::<Vec<_>>().join(", ")
    );
    let spec = converted(&script, "yaml");
    for input in [&script, &spec] {
        for target in ["torchrun", "srun", "yaml", "sbatch"] {
            let ran = convert(input, &[target]);
            assert_eq!(ran.stderr.matches(&said).count(), 1, "to {target}: {ran:?}");
        }
    }
}

#[test]
fn the_result_goes_where_it_is_asked_to() {
    let script = fixture("jobs/task-per-gpu.sbatch");
    let (folder, expected) = (Folder::with(&[("a.sh", &script)]), converted(&script, "torchrun"));
    assert!(
        folder
            .run(&["convert", "a.sh", "--to", "torchrun", "--diff"])
            .stdout
            .contains("\n+#SBATCH --cpus-per-task=8\n")
    );
    assert_eq!(folder.run(&["convert", "a.sh", "--to", "torchrun", "-o", "b.sh"]).stdout, "");
    assert_eq!((folder.read("a.sh"), folder.read("b.sh")), (script, expected.clone()));
    folder.run(&["convert", "a.sh", "--to", "torchrun", "--in-place"]);
    assert_eq!(folder.read("a.sh"), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_route_keeps_the_job_and_piles_up_nothing(name in select(&JOBS[..]), route in prop::collection::vec(select(&STYLES[..]), 2..5)) {
        let original = fixture(&format!("jobs/{name}.sbatch"));
        let mut script = converted(&original, "srun");
        let expected = essence(&script);
        for style in route {
            script = converted(&script, style);
            prop_assert_eq!(&essence(&script), &expected, "{}", script);
            prop_assert!(script.matches("export WORKER_SETUP=").count() <= 1 && script.matches("\"$WORKER_SETUP").count() <= 1, "{}", script);
            prop_assert_eq!(faults(&script), [""; 0], "{}", script);
        }
    }
}

#[test]
fn a_spec_is_known_by_its_ending_in_either_case() {
    let folder = Folder::with(&[("JOB.YAML", &converted(&fixture("jobs/pretrain.sbatch"), "yaml"))]);
    assert!(folder.run(&["convert", "JOB.YAML", "--to", "sbatch"]).stdout.starts_with("#!/bin/bash\n"));
}
