//! Changing the launcher. `lab` runs such conversions on real Slurm.

use crate::common::{Folder, Ran, assert_generated, faults, fixture, plan};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const STYLES: [&str; 5] = ["torchrun", "srun", "accelerate", "deepspeed", "mpirun"];
const JOBS: [&str; 4] = [
    "task-per-gpu",
    "launcher-string",
    "wrapper-per-gpu",
    "legacy-array",
];

pub fn convert(script: &str, options: &[&str]) -> Ran {
    Folder::with(&[]).run_with_input(&[&["convert", "-", "--to"], options].concat(), script)
}

pub fn converted(script: &str, style: &str) -> String {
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
            words
                .filter(|word| !word.starts_with("--local"))
                .collect::<Vec<_>>()
        ]))
    };
    let launches: Vec<_> = plan["commands"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|command| work(&command["launch"]))
        .collect();
    serde_json::json!([
        plan["allocation"]["nodes"],
        plan["allocation"]["gpus"],
        plan["allocation"]["cpus"],
        launches
    ])
}

#[test]
fn conversions_read_as_recorded() {
    for name in JOBS {
        let script = fixture(&format!("jobs/{name}.sbatch"));
        let all: String = STYLES
            .iter()
            .map(|style| format!("==> {style} <==\n{}\n", converted(&script, style)))
            .collect();
        assert_generated(&format!("fixtures/jobs/{name}.converted"), &all);
    }
}

#[test]
fn a_program_that_reads_torchs_variables_gets_the_textbook_form() {
    let result = convert(
        &fixture("jobs/task-per-gpu.sbatch"),
        &["torchrun", "--program-reads", "torch"],
    )
    .stdout;
    assert!(
        result.contains("--rdzv_endpoint=\"$MASTER_ADDR:$MASTER_PORT\"")
            && !result.contains("bash -c"),
        "{result}"
    );
}

#[test]
fn what_is_decided_at_submission_or_in_a_task_stays_so() {
    let script = "#!/bin/bash\n#SBATCH --nodes=2 --gres=gpu:2 --ntasks-per-node=1\nG=${1:-2}\n\
        srun bash -c \"torchrun --nnodes=2 --nproc_per_node=$G --rdzv_backend=c10d --rdzv_endpoint=$(hostname):29500 \
        --rdzv_conf=is_host=\\$(((SLURM_NODEID)) && echo 0 || echo 1) a.py\"\n";
    let result = converted(script, "accelerate");
    assert!(
        result.contains("G=${1:-2}\n") && result.contains("$((SLURM_JOB_NUM_NODES * G))"),
        "{result}"
    );
    assert!(result.contains("is_host=\\$(((SLURM_NODEID))"), "{result}");
}

/// A job on two nodes of two GPUs, with this many tasks on each.
pub fn job(tasks: u32, body: &str) -> String {
    format!("#!/bin/bash\n#SBATCH --nodes=2 --gres=gpu:2 --ntasks-per-node={tasks}\n\n{body}\n")
}

pub const TORCHRUN: &str =
    "torchrun --nnodes=2 --rdzv_backend=c10d --rdzv_endpoint=$(hostname):29500";

#[test]
fn a_container_that_mounts_the_working_folder_can_go_to_deepspeed() {
    for options in [
        "--writable-tmpfs",
        "--fakeroot --no-home",
        "-c -B /data,$PWD",
        "--contain --bind=\"$PWD:$PWD\"",
    ] {
        let result = converted(
            &job(
                2,
                &format!("srun apptainer exec {options} a.sif python a.py"),
            ),
            "deepspeed",
        );
        assert!(
            result.contains(&format!("apptainer exec {options} a.sif")),
            "{result}"
        );
    }
}

#[test]
fn a_program_that_a_branch_chooses_is_left_to_the_branch() {
    let script = job(
        1,
        &format!(
            "if [ -e x ]; then S=a.py; fi\nS=${{S:=b.py}}\nsrun {TORCHRUN} --nproc_per_node=2 $S"
        ),
    );
    for style in ["srun", "deepspeed", "mpirun"] {
        let result = converted(&script, style);
        assert!(
            result.contains("S=${S:=b.py}\n") && result.ends_with("python3 -u $S\n"),
            "{result}"
        );
    }
}

#[test]
fn a_count_that_follows_the_gpus_keeps_doing_so_or_is_said_to_be_fixed() {
    for body in [
        format!("srun {TORCHRUN} --nproc_per_node=$SLURM_GPUS_ON_NODE a.py"),
        format!("G=$SLURM_GPUS_ON_NODE\nsrun {TORCHRUN} --nproc_per_node=$G a.py"),
        format!("srun bash -c \"{TORCHRUN} --nproc_per_node=\\$SLURM_GPUS_ON_NODE a.py\""),
    ] {
        let (script, grown) = (job(1, &body), |script: &str| {
            essence(&script.replace("gpu:2", "gpu:4"))
        });
        for style in ["accelerate", "deepspeed"] {
            assert_eq!(
                grown(&converted(&script, style)),
                grown(&script),
                "{body} to {style}"
            );
        }
        for style in ["srun", "mpirun"] {
            let ran = convert(&script, &[style]);
            assert!(
                ran.code == 0
                    && ran
                        .stderr
                        .contains("followed SLURM_GPUS_ON_NODE, and is now fixed"),
                "{ran:?}"
            );
        }
    }
    for (count, is_fixed) in [("$((G / 2))", true), ("gpu", true), ("2", false)] {
        let script = job(
            1,
            &format!("G=$SLURM_GPUS_ON_NODE\nsrun {TORCHRUN} --nproc_per_node={count} a.py"),
        );
        let ran = convert(&script, &["mpirun"]);
        assert_eq!(
            (ran.code, ran.stderr.contains("is now fixed")),
            (0, is_fixed),
            "{ran:?}"
        );
    }
}

#[test]
fn what_only_the_old_launcher_used_goes_with_its_comments() {
    let body = format!(
        "# ---- Settings ----\n# ------------------\nPER_NODE=2\n\nexport PET_TEE=3\nexport ID=7\n\n# How it starts.\n\
        export LAUNCHER=\"{TORCHRUN} --nproc_per_node=$PER_NODE --rdzv_id=$ID\"\n\n# Keep --nnodes in step.\nsrun $LAUNCHER a.py"
    );
    let ran = convert(&job(1, &body), &["srun"]);
    for gone in [
        "PER_NODE=2",
        "PET_TEE",
        "LAUNCHER",
        "How it starts",
        "Keep --nnodes",
    ] {
        assert!(!ran.stdout.contains(gone), "{gone} in {ran:?}");
    }
    for kept in ["# ---- Settings ----\n", "export ID=7\n"] {
        assert!(ran.stdout.contains(kept), "{kept} in {ran:?}");
    }
    for said in [
        "line 9: ID is no longer used here",
        "line 14: dropped the comment `# Keep --nnodes in step.`",
    ] {
        assert!(ran.stderr.contains(said), "{said} in {ran:?}");
    }
    let with_script = converted(&job(1, &format!("{body}\nbash evaluate.sh")), "srun");
    assert!(with_script.contains("export LAUNCHER="), "{with_script}");
}

#[test]
fn a_launcher_goes_after_the_activation_of_its_software() {
    let script = job(2, "srun bash -c 'source venv/bin/activate && python a.py'");
    for style in ["torchrun", "accelerate", "deepspeed"] {
        let result = converted(&script, style);
        assert!(
            result.rfind(style) > result.find("venv/bin/activate"),
            "{result}"
        );
        assert_eq!(essence(&converted(&result, "srun")), essence(&script));
    }
    // Each worker has to expand this for itself.
    let script = script.replace("a.py", "a.py --rank $SLURM_PROCID");
    let ran = convert(&script, &["torchrun"]);
    assert!(
        ran.code == 1
            && ran
                .stderr
                .contains("torchrun would start before `source venv/"),
        "{ran:?}"
    );
    let ran = convert(
        &script.replace("srun", "module load torch\nsrun"),
        &["torchrun"],
    );
    assert!(
        ran.stderr
            .contains("needs torchrun on PATH already before the task runs `source venv/"),
        "{ran:?}"
    );
}

#[test]
fn a_launcher_outlives_the_signal_that_warns_its_workers() {
    let mut script = job(2, "#SBATCH --signal=USR1@60\nsrun python a.py");
    for (style, traps) in [
        ("torchrun", 1),
        ("deepspeed", 1),
        ("accelerate", 1),
        ("srun", 0),
    ] {
        script = converted(&script, style);
        assert_eq!(script.matches("pkill -USR1 ").count(), traps, "{script}");
    }
    assert!(
        !converted(
            &job(2, "#SBATCH --signal=B:USR1@60\nsrun python a.py"),
            "torchrun"
        )
        .contains("trap")
    );
}

#[test]
fn ranks_that_need_no_mpi_can_leave_mpirun() {
    let addressed = job(
        2,
        "export MASTER_ADDR=$(hostname) MASTER_PORT=29500\nmpirun python a.py",
    );
    assert_eq!(essence(&converted(&addressed, "srun")), essence(&addressed));
    assert_eq!(
        convert(
            &job(2, "mpirun python a.py"),
            &["torchrun", "--program-reads", "torch"]
        )
        .code,
        0
    );
}

#[test]
fn a_launch_right_below_the_header_leaves_the_new_directives_in_it() {
    let script = job(2, "srun python a.py").replace("\n\n", "\n");
    assert_eq!(essence(&converted(&script, "torchrun")), essence(&script));
}

#[test]
fn no_idle_line_is_written() {
    let continued = converted(&job(2, "srun \\\n  --label \\\n  python a.py"), "deepspeed");
    assert!(
        continued.lines().all(|line| line.trim() != "\\"),
        "{continued}"
    );
    let one_node = converted(
        &job(2, "srun python a.py").replace("nodes=2", "nodes=1"),
        "deepspeed",
    );
    assert_eq!(
        one_node.contains("head_node="),
        one_node.contains("$head_node"),
        "{one_node}"
    );
}

#[test]
fn a_lone_worker_goes_to_srun_without_a_count_for_each_node() {
    let result = converted(
        "#!/bin/bash\n#SBATCH --ntasks=1 --gres=gpu:1\nsrun torchrun --standalone a.py\n",
        "srun",
    );
    assert!(result.contains(" LOCAL_WORLD_SIZE=1\n"), "{result}");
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
            prop_assert!(script.matches("export WORKER_SETUP=").count() <= 1 && script.matches("\"$WORKER_SETUP").count() + script.matches("exec \"$@\"' bash").count() <= 1, "{}", script);
            prop_assert_eq!(faults(&script), [""; 0], "{}", script);
        }
    }
}

#[test]
fn a_nodes_only_worker_keeps_slurms_variables_by_itself() {
    let script = job(
        1,
        "export MASTER_ADDR=$(hostname) MASTER_PORT=2345\nsrun python a.py",
    )
    .replace("gpu:2", "gpu:1");
    let result = converted(&script, "torchrun");
    assert!(
        !result.contains("WORKER_SETUP") && result.contains("--node_rank"),
        "{result}"
    );
}
