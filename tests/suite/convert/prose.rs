//! No comment, message or name is left false by a conversion.

use super::kept::assert_holds;
use super::launcher::{TORCHRUN, convert, converted, job};
use super::{programs, resize};

#[test]
fn a_comment_keeps_what_is_still_true() {
    let body = "#SBATCH --cpus-per-task=4  # cores per task (>1 if threaded)\n\n# Start training (one task per GPU)\nsrun python a.py";
    assert_holds(
        &converted(&job(2, body), "torchrun"),
        &[
            "=8  # cores per task (>1 if threaded)\n",
            "# Start training\n",
        ],
    );
    let body =
        format!("# Torchrun handles the processes.\nsrun {TORCHRUN} --nproc_per_node=2 a.py");
    assert_holds(
        &converted(&job(1, &body), "deepspeed"),
        &["# deepspeed handles the processes.\n"],
    );
}

#[test]
fn no_comment_is_left_false() {
    let script = "#!/bin/bash\n#SBATCH --nodes=2\n#SBATCH --ntasks=4  # One per GPU\n#SBATCH --gres=gpu:2  # as many GPUs as tasks\n\
        #SBATCH --cpus-per-task=4  # cores of a task\n\n# Start a task for each GPU.\n# The data is cached.\nsrun python a.py\n";
    let ran = convert(script, &["torchrun"]);
    assert_holds(
        &ran.stdout,
        &[
            "--ntasks=2\n",
            "gpu:2\n",
            "=8  # cores of a task\n",
            "# The data is cached.\n",
        ],
    );
    assert!(
        !ran.stdout.contains("for each GPU")
            && ran.stderr.matches("dropped the comment").count() == 3,
        "{ran:?}"
    );
    let named = converted(
        &job(
            1,
            &format!("# Train with torchrun.\nsrun {TORCHRUN} --nproc_per_node=2 a.py"),
        ),
        "accelerate",
    );
    assert_holds(&named, &["# Train with accelerate.\n"]);
}

#[test]
fn no_message_is_left_false_without_a_word() {
    let body = format!(
        "echo \"Starting the job with torchrun\"\necho torchrun is elastic here\necho run with torchrun >how\n\
        srun {TORCHRUN} --nproc_per_node=2 a.py"
    );
    let ran = convert(&job(1, &body), &["srun"]);
    assert_holds(
        &ran.stdout,
        &[
            "job with srun\"\n",
            "torchrun is elastic",
            "with torchrun >how",
        ],
    );
    assert_holds(
        &ran.stderr,
        &["line 5: see whether this message still holds"],
    );
}

#[test]
fn a_variable_is_not_left_with_the_old_launchers_name() {
    let body = format!("TORCHRUN_CMD=\"{TORCHRUN} --nproc_per_node=2 a.py\"\nsrun $TORCHRUN_CMD");
    let result = converted(
        &job(1, &body.replace("$(hostname)", "$HOSTNAME")),
        "accelerate",
    );
    assert_holds(
        &result,
        &["LAUNCHER_CMD=\"accelerate", "srun $LAUNCHER_CMD\n"],
    );
}

#[test]
fn the_comment_on_a_dropped_option_goes_and_the_lines_of_a_command_are_indented() {
    let body = format!(
        "for seed in 1 2; do\n  # --wait=60: give the others a minute\n  srun --wait=60 {TORCHRUN} --nproc_per_node=2 a.py\ndone"
    );
    let ran = programs::convert(&job(1, &body), programs::TORCH, "srun");
    assert!(
        !ran.stdout.contains("--wait") && ran.stdout.contains("\n      python"),
        "{ran:?}"
    );
}

#[test]
fn a_message_keeps_a_count_that_slurm_no_longer_gives() {
    let script = "#!/bin/bash\n#SBATCH -N1 -n1 --gpus-per-task=2\necho \"has $SLURM_GPUS_PER_TASK\"\n\
        torchrun --standalone --nproc_per_node=2 a.py\n";
    let ran = programs::convert(script, "import engine\nengine.launch()\n", "srun");
    assert!(ran.stdout.contains("echo \"has 2\""), "{ran:?}");
}

#[test]
fn what_was_worked_out_for_the_old_size_follows_or_goes() {
    let body = "# Runs on 1 node with 4 H100 GPUs each.\n# Expected speedup: 3.8x\n# Usage: sbatch --gres=gpu:2 a.sh\n\
        B=8  # effective = 8*4\necho \"Effective batch: $((B * 4))\"\n\
        torchrun --standalone --nproc_per_node=${SLURM_GPUS_ON_NODE:-4} a.py --batch $B";
    let ran = resize::resize(&resize::job("--gres=gpu:4", body), &[], "--gpus-per-node=8");
    assert_holds(
        &ran.stdout,
        &[
            "8 H100 GPUs each.\n# Usage",
            "B=8\n",
            "$((B * 8))",
            "ON_NODE:-8}",
        ],
    );
    assert_holds(
        &ran.stderr,
        &["line 6: see whether this comment still holds"],
    );
}

#[test]
fn a_conclusion_goes_with_its_premise() {
    let body = format!(
        "#SBATCH -c 8       # 4 cores per GPU\n\n# We start only one task, which starts the rest.\n\
        # Therefore Slurm cannot bind them.\nsrun {TORCHRUN} --nproc_per_node=2 a.py"
    );
    let result = converted(&job(1, &body), "srun");
    assert!(
        !result.contains("Therefore") && result.contains("-c 4       # 4 cores per GPU"),
        "{result}"
    );
}

#[test]
fn an_old_count_is_known_in_any_spelling() {
    for (comment, after) in [
        (
            "# --ntasks=1 is right, since the launcher starts the rest",
            "",
        ),
        ("# 单机训练", ""),
        ("# 모두 4프로세스", ""),
        (
            "# We take 1 node, and each node has 4 GPUs",
            "# We take 2 nodes, and each node has 4 GPUs",
        ),
        (
            "# Request 4 GPUs on a single node",
            "# Request 4 GPUs on each node",
        ),
        (
            "# The nodes to use (one node is enough)",
            "# The nodes to use",
        ),
    ] {
        let body = format!("{comment}\ncd work\ntorchrun --standalone --nproc_per_node=4 a.py");
        let ran = resize::resize(
            &resize::job("--nodes=1 --ntasks=1 --gres=gpu:4", &body),
            &[],
            "--nodes=2",
        );
        assert_holds(&ran.stdout, &[&format!("\n{after}\ncd work")]);
    }
}

#[test]
fn a_message_inside_a_tasks_shell_is_kept_true() {
    let body = format!(
        "srun bash -c 'echo [$(date)] launching torchrun; {TORCHRUN} --nproc_per_node=2 a.py'"
    );
    let result = converted(&job(1, &body.replace("$(hostname)", "node1")), "accelerate");
    assert_holds(&result, &["[$(date)] launching accelerate;"]);
}

#[test]
fn what_the_script_shows_of_its_launcher_and_its_cpus_stays_true() {
    let body = format!(
        "#SBATCH -c 8\nwhich torchrun\necho CPUs: $SLURM_CPUS_PER_TASK\necho Per task: $SLURM_CPUS_PER_TASK\n\
        srun {TORCHRUN} --nproc_per_node=2 a.py"
    );
    assert_holds(
        &converted(&job(1, &body), "accelerate"),
        &["which accelerate\n"],
    );
    assert_holds(
        &converted(&job(1, &body), "srun"),
        &[
            "CPUs: $((SLURM_CPUS_PER_TASK * 2))",
            "Per task: $SLURM_CPUS_PER_TASK",
        ],
    );
}
