use crate::lint::rules::prelude::*;
use crate::tools::trainers::{Quantity, Workers};

pub fn check(report: &mut Report) {
    let job = report.job;
    let is_task = |launch: &Launch| {
        launch.launcher.is_none()
            && launch.step.is_some()
            && !launch.is_partial_group
            && launch.is_counted()
            // `lightning-layout` has then seen what the program makes of its settings.
            && job.behaviour(launch).is_none_or(|own| !matches!(own.first().lightning, Some((_, Some(_)))))
    };
    for launch in job.launches.iter().filter(|launch| is_task(launch)) {
        compare(
            report,
            launch,
            (job.nodes_told(launch), "node"),
            (launch.layout.nodes, "the step has"),
            Effect::Hang,
        );
        one_rank_for_each_task(report, launch);
    }
    for (launch, training) in job.trainings() {
        let (nodes, devices) = (
            training.count(Quantity::Nodes),
            training.count(Quantity::Devices),
        );
        match training.trainer.workers {
            Workers::Launched if is_task(launch) => {
                let tasks = (
                    launch.layout.tasks_per_node,
                    "the tasks on each node number",
                );
                compare(report, launch, (devices, "device"), tasks, Effect::Hang);
            }
            Workers::FromRay => {
                let held = &job.allocation;
                // Spare GPUs of a node often serve a reward model, and with several trainers a spare node may be another's.
                let has_node_to_itself =
                    job.trainings().nth(1).is_none() && !training.is_exception();
                let is_fewer = nodes
                    .zip(held.nodes)
                    .is_some_and(|(told, held)| told.n < held.n);
                if !is_fewer || has_node_to_itself {
                    let effect = if is_fewer {
                        Effect::Waste
                    } else {
                        Effect::Hang
                    };
                    compare(
                        report,
                        launch,
                        (nodes, "node"),
                        (held.nodes, "the job has"),
                        effect,
                    );
                }
                let gpus = held
                    .gpus_per_node
                    .filter(|gpus| devices.is_some_and(|told| told.n > gpus.n));
                compare(
                    report,
                    launch,
                    (devices, "GPU"),
                    (gpus, "each node has"),
                    Effect::Hang,
                );
            }
            _ => {}
        }
    }
}

fn compare(
    report: &mut Report,
    launch: &Launch,
    (told, noun): (Option<Count>, &str),
    (real, whose): (Option<Count>, &str),
    effect: Effect,
) {
    let job = report.job;
    let Some((told, real)) = told.zip(real).filter(|(told, real)| told.n != real.n) else {
        return;
    };
    let help = if noun == "device" {
        format!("use --ntasks-per-node={}", told.n)
    } else {
        "make the two agree".into()
    };
    let finding = report
        .fault(
            effect,
            told.span,
            format!(
                "the trainer is told of {}, and {whose} {}",
                plural(told.n, noun),
                real.n
            ),
        )
        .given(told.doubts | real.doubts)
        .assuming(if job.may_build_trainer(launch, told.span) {
            Doubt::Program("overrides the setting")
        } else {
            Doubt::Usually("the program builds no trainer")
        });
    if !told.span.in_script() {
        finding
            .label(plural(told.n, noun))
            .also(job.launch_span(launch), "");
    }
    finding
        .also(real.span, "")
        .help(help)
        .caused_by(told.span)
        .in_launch(job, launch);
}

/// With `--launcher slurm`, OpenMMLab's programs and XTuner take each task for one worker with one GPU.
fn one_rank_for_each_task(report: &mut Report, launch: &Launch) {
    let job = report.job;
    let (Some(tasks), Some(gpus)) = (launch.layout.tasks_per_node, launch.layout.gpus_per_node)
    else {
        return;
    };
    let Some(setting) = job
        .settings(launch)
        .get("launcher")
        .filter(|_| tasks.n == 1 && gpus.n > 1)
    else {
        return;
    };
    if setting.is_option && setting.value.is_some_and(|value| value.text() == "slurm") {
        report
            .fault(
                Effect::Waste,
                setting.span,
                format!(
                    "each task is one worker, so one of each node's {} GPUs works",
                    gpus.n
                ),
            )
            .given(tasks.doubts | gpus.doubts)
            .also(tasks.span, "one task on each node")
            .also(gpus.span, "")
            .help(format!("use --ntasks-per-node={}", gpus.n))
            .in_launch(job, launch);
    }
}
