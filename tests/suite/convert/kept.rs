//! What a change of launcher would lose, and has to keep by other means.

use super::launcher::{TORCHRUN, convert, converted, job};
use crate::common::{Folder, plan};

pub fn assert_holds(text: &str, wanted: &[&str]) {
    wanted
        .iter()
        .for_each(|part| assert!(text.contains(part), "{part} in {text}"));
}

#[test]
fn a_task_count_keeps_its_value_in_a_file_and_is_left_alone_in_the_log() {
    let result = converted(
        &job(
            2,
            "echo $SLURM_NTASKS\n{ echo $SLURM_NPROCS; } >world\nsrun python a.py",
        ),
        "torchrun",
    );
    assert_holds(
        &result,
        &[
            "echo $SLURM_NTASKS\n",
            "{ echo $((SLURM_JOB_NUM_NODES * 2)); } >world",
        ],
    );
}

#[test]
fn a_status_that_is_only_compared_with_zero_is_no_obstacle() {
    converted(
        &job(
            2,
            "srun python a.py\ncode=$?\nif [ \"$code\" -ne 0 ]; then echo failed: $code; fi\nexit $code",
        ),
        "torchrun",
    );
}

#[test]
fn a_job_of_one_node_can_still_be_submitted_with_more() {
    let result = converted(
        &job(2, "srun python a.py").replace("nodes=2", "nodes=1"),
        "torchrun",
    );
    let grown = plan(&result.replace("nodes=1", "nodes=3"));
    assert!(
        grown["commands"]
            .as_array()
            .unwrap()
            .iter()
            .any(|command| command["launch"]["workers"] == 6),
        "{result}"
    );
    assert_holds(&result, &["--nnodes=\"$SLURM_JOB_NUM_NODES\""]);
}

#[test]
fn so_can_one_whose_branch_picks_the_address() {
    let body = "HOST=localhost\nif [ $SLURM_NNODES -gt 1 ]; then HOST=$(hostname); fi\n\
        srun torchrun --nnodes=$SLURM_NNODES --nproc_per_node=2 --rdzv_backend=c10d --rdzv_endpoint=$HOST:29500 a.py";
    let result = converted(&job(1, body).replace("nodes=2", "nodes=1"), "srun");
    assert_holds(
        &result,
        &[
            "export MASTER_ADDR=$(scontrol",
            "$((SLURM_JOB_NUM_NODES * 2))",
        ],
    );
}

#[test]
fn what_does_not_depend_on_the_tasks_is_no_obstacle() {
    for body in [
        "#SBATCH --distribution=nopack\nsrun python a.py",
        "for node in $(scontrol show hostnames); do ssh $node mkdir -p /tmp/data; done\nsrun python a.py",
    ] {
        converted(&job(2, body), "torchrun");
    }
    let one_node = |list: &str| {
        let body = format!("export CUDA_VISIBLE_DEVICES={list}\ntorchrun --nproc_per_node=2 a.py");
        convert(&job(1, &body).replace("nodes=2", "nodes=1"), &["srun"])
    };
    assert_holds(
        &one_node("0,1").stderr,
        &["assumes that the job sees its own GPUs only"],
    );
    assert_eq!(one_node("1,0").code, 1);
}

#[test]
fn each_worker_keeps_its_cpus_and_sees_no_index_beyond_its_gpu() {
    let masked = converted(
        &job(
            2,
            "MASKS=0x3,0xc\nsrun --cpu-bind=v,mask_cpu:$MASKS python a.py",
        ),
        "torchrun",
    );
    assert_holds(
        &masked,
        &[
            "export WORKER_CPUS=$MASKS\n",
            "exec taskset \"$cpus\" \"$@\"",
        ],
    );
    assert!(!masked.contains("--cpu-bind"), "{masked}");
    let bound = converted(
        &job(2, "srun python a.py").replace("gres=gpu:2", "gpus-per-task=1"),
        "torchrun",
    );
    assert_holds(
        &bound,
        &[
            "CUDA_VISIBLE_DEVICES=${gpus[LOCAL_RANK]}",
            "unset RANK LOCAL_RANK",
        ],
    );
}

#[test]
fn cpus_that_are_left_over_are_named() {
    let ran = convert(
        &job(
            1,
            &format!("#SBATCH -c 5\nsrun {TORCHRUN} --nproc_per_node=2 a.py"),
        ),
        &["srun"],
    );
    assert_holds(&ran.stderr, &["leaves 1 CPU of each node idle"]);
}

#[test]
fn the_scripts_own_variables_stay() {
    let launcher = TORCHRUN.replace("nnodes=2", "nnodes=$NODES");
    let result = converted(
        &job(
            1,
            &format!("NODES=2 EACH=2\nsrun {launcher} --nproc_per_node=$EACH a.py"),
        ),
        "accelerate",
    );
    assert_holds(
        &result,
        &[
            "--num_machines=\"$NODES\"",
            "--num_processes=\"$((NODES * EACH))\"",
        ],
    );
}

#[test]
fn launches_in_branches_loops_and_callers_are_converted() {
    let torchrun = format!("{TORCHRUN} --nproc_per_node=2");
    let each_node = "i=0\nfor node in $(scontrol show hostnames); do\n  srun -N1 -n1 -w $node torchrun --nnodes=2 --nproc_per_node=2 \
        --node_rank=$i --master_addr=$(hostname) a.py &\n  i=$((i + 1))\ndone\nwait";
    for (tasks, body, style, count) in [
        (
            2,
            "MODE=a\nif [ $MODE = a ]; then\n  srun python a.py\nelse\n  srun python b.py\nfi"
                .into(),
            "torchrun",
            2,
        ),
        (
            2,
            "M=a\ncase $M in\n  a) srun python a.py ;;\n  b) srun python b.py ;;\nesac".into(),
            "torchrun",
            2,
        ),
        (
            1,
            format!(
                "if [ $SLURM_NNODES -gt 1 ]; then\n  srun {torchrun} a.py\nelse\n  torchrun --standalone --nproc_per_node=2 a.py\nfi"
            ),
            "accelerate",
            2,
        ),
        (
            1,
            format!(
                "[ -n \"$1\" ] || exit 1\nsrun bash -c '[ -d /data ] && {} a.py'",
                torchrun.replace("$(hostname)", "$HOSTNAME")
            ),
            "accelerate",
            1,
        ),
        (1, each_node.into(), "accelerate", 1),
        (
            1,
            format!("srun ./enter.sh {torchrun} a.py"),
            "accelerate",
            1,
        ),
    ] {
        let folder = Folder::with(&[
            ("a.sh", &job(tasks, &body)),
            ("enter.sh", "#!/bin/bash\nmodule load cuda\nexec \"$@\"\n"),
        ]);
        let ran = folder.run(&["convert", "a.sh", "--to", style]);
        assert_eq!(
            ran.stdout.matches(&format!(" {style} ")).count(),
            count,
            "{body}: {ran:?}"
        );
    }
}

#[test]
fn a_launch_that_a_branch_puts_into_a_variable_is_converted_in_each_arm() {
    let several = format!("srun {TORCHRUN} --nproc_per_node=2");
    let one = "torchrun --standalone --nproc_per_node=2";
    for choice in [
        format!("if [ -e many ]; then\n  run=\"{several}\"\nelse\n  run=\"{one}\"\nfi"),
        format!(
            "case $1 in\n  many)\n    run=\"{several}\"\n    ;;\n  *)\n    run=\"{one}\"\n    ;;\nesac"
        ),
    ] {
        let body = format!(
            "head=$(hostname)\n{}\n$run a.py",
            choice.replace("$(hostname)", "$head")
        );
        let result = converted(&job(1, &body), "accelerate");
        assert_holds(
            &result,
            &[
                "--num_processes=2 ",
                "--main_process_ip=$head",
                "\n$run a.py\n",
            ],
        );
        assert!(!result.contains("torchrun"), "{result}");
        // Each arm would need a header of its own.
        assert_eq!(convert(&job(1, &body), &["srun"]).code, 1);
    }
}

#[test]
fn a_launch_on_one_node_keeps_the_variables_that_could_give_it_more() {
    let body = "NODES=1 NODE=0 HEAD=localhost\n\
        torchrun --nnodes=$NODES --node_rank=$NODE --master_addr=$HEAD --master_port=2345 --nproc_per_node=2 a.py";
    assert_holds(
        &converted(&job(1, body).replace("nodes=2", "nodes=1"), "accelerate"),
        &[
            "--num_machines=\"$NODES\"",
            "--machine_rank=\"$NODE\"",
            "--main_process_ip=\"$HEAD\"",
        ],
    );
}

#[test]
fn a_module_keeps_its_switch_beside_it() {
    let body = format!(
        "head=$(hostname)\nRUN=\"{TORCHRUN} --nproc_per_node=2\"\nCMD=\"-m a.b\"\nsrun $RUN $CMD"
    );
    let result = converted(
        &job(1, &body.replace("=$(hostname):", "=$head:")),
        "accelerate",
    );
    assert_holds(&result, &["CMD=\"-m a.b\""]);
}

#[test]
fn a_node_count_that_is_counted_or_can_be_overridden_is_not_frozen() {
    for count in ["$(scontrol show hostnames | wc -l)", "${NODES:-1}"] {
        let launcher = TORCHRUN.replace("nnodes=2", "nnodes=$n");
        let script = job(
            1,
            &format!("n={count}\nsrun {launcher} --nproc_per_node=2 a.py"),
        );
        let result = converted(&script.replace("--nodes=2", "--nodes=1"), "accelerate");
        assert_holds(&result, &["--num_machines=\"$n\"", "--main_process_ip="]);
    }
}

#[test]
fn workers_on_one_node_meet_at_the_address_that_the_script_exports() {
    // A constant cannot stand for the free port that `--standalone` finds.
    for (port, option, mentions) in [
        ("2345", "", 2),
        ("$((2345 + SLURM_JOB_ID % 99))", "--standalone", 2),
        ("2345", "--standalone", 3),
    ] {
        let body = format!(
            "export MASTER_ADDR=localhost MASTER_PORT={port}\ntorchrun {option} --nproc_per_node=2 a.py"
        );
        let result = converted(&job(1, &body).replace("nodes=2", "nodes=1"), "srun");
        assert_eq!(result.matches("MASTER_").count(), mentions, "{result}");
    }
}

#[test]
fn a_launcher_is_not_bound_to_one_core() {
    let ran = convert(&job(2, "srun --cpu-bind=cores python a.py"), &["torchrun"]);
    assert!(
        ran.code == 0 && !ran.stdout.contains("--cpu-bind"),
        "{ran:?}"
    );
}

#[test]
fn an_amd_gpu_for_each_task_is_not_picked_by_nvidias_variable() {
    let script =
        job(2, "module load rocm\nsrun python a.py").replace("gres=gpu:2", "gpus-per-task=1");
    let ran = convert(&script, &["torchrun"]);
    assert!(ran.code == 1 && ran.stderr.contains("AMD GPU"), "{ran:?}");
}

#[test]
fn a_users_home_is_still_found() {
    let result = converted(&job(2, "srun ~team/env/bin/python a.py"), "accelerate");
    assert_holds(&result, &["exec ~team/env/bin/python -m accelerate"]);
}

#[test]
fn accelerate_on_one_node_keeps_its_port() {
    let body = format!("srun {TORCHRUN} --nproc_per_node=2 a.py")
        .replace("--nnodes=2", "--nnodes=$SLURM_NNODES");
    let result = converted(
        &job(1, &body).replace("--nodes=2", "--nodes=1"),
        "accelerate",
    );
    assert!(
        !result.contains("c10d") && result.contains("port=29500"),
        "{result}"
    );
}

#[test]
fn the_scripts_own_name_for_the_first_node_is_used() {
    let body = "HEAD=$(hostname)\nsrun python a.py --url tcp://$HEAD:3456";
    assert_holds(
        &converted(&job(2, body), "torchrun"),
        &["--master_addr=\"$HEAD\""],
    );
}

#[test]
fn a_kept_count_is_written_in_its_shortest_form() {
    let body = format!(
        "N=2\nexport A=$(( SLURM_CPUS_PER_TASK / N )) B=$((SLURM_NNODES * SLURM_NTASKS_PER_NODE)) C=$((SLURM_CPUS_PER_TASK / 2))x\n\
        srun {TORCHRUN} --nproc_per_node=$N a.py"
    );
    let script = job(1, &body).replace("gpu:2", "gpu:2 -c 8");
    assert_holds(
        &converted(&script, "srun"),
        &["A=$SLURM_CPUS_PER_TASK B=$((SLURM_NNODES)) C=$((SLURM_CPUS_PER_TASK * 2 / 2))x"],
    );
}
