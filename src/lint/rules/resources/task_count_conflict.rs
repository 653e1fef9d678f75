use crate::lint::rules::prelude::*;
use crate::slurm::conflicts::tasks::{self, Mismatch, Outcome};

pub fn check(report: &mut Report) {
    let job = report.job;
    let has_launcher = job
        .launches
        .iter()
        .any(|launch| launch.worker_launcher().is_some());
    for (options, request) in job.components() {
        let Some(Mismatch {
            outcome,
            tasks,
            nodes,
            each,
        }) = tasks::mismatch(options, &request)
        else {
            continue;
        };
        let counted = plural(tasks.n, "task");
        let finding = match outcome {
            Outcome::NoRoom { room, releases } => {
                let message = format!(
                    "{counted} do not fit in room for {room}, so sbatch refuses the script"
                );
                let Some(finding) = report.fault_on(releases, Effect::Refused, tasks.span, message)
                else {
                    continue;
                };
                finding
            }
            Outcome::Shrinks => {
                let message = format!(
                    "with {counted} the job shrinks from {} nodes to {}",
                    nodes.n, tasks.n
                );
                report
                    .fault(Effect::Wrong, tasks.span, message)
                    .assuming(Doubt::CommandLine("gives other counts"))
            }
            // A launcher wants one task on each node, and gets it.
            Outcome::Underfills { .. } if tasks.n == nodes.n && has_launcher => continue,
            Outcome::Underfills { room } => {
                let message = format!("--ntasks wins, so the job runs {counted} and not {room}");
                report
                    .fault(Effect::Wrong, tasks.span, message)
                    .assuming(match starts_tasks(job) {
                        true => Doubt::Meant,
                        false => Doubt::IfItHasRun("one process is all that it needs"),
                    })
            }
        };
        if let Some(each) = each {
            finding.also(each.span, format!("{} on each", plural(each.n, "task")));
        }
        // Beside these two, the task count is worked out again from the GPUs.
        let is_fixed_by_gpus = request.gpus.is_given() && request.gpus_per_task.is_given();
        let removal = options
            .get("ntasks")
            .filter(|_| !is_fixed_by_gpus)
            .and_then(|setting| remove_setting(job, setting));
        finding
            .also(nodes.span, plural(nodes.n, "node"))
            .help("remove --ntasks, or make the counts agree")
            .unsafe_fix(removal);
    }
}

/// May anything start a process for each task? A tool with threads of its own needs their CPUs just as much.
fn starts_tasks(job: &Job) -> bool {
    let may_use_them = |launch: &Launch| {
        launch.launcher.is_some() || job.is_opaque(launch) || !job.threads(launch).is_empty()
    };
    let reads_count = |read: &Read| read.name.starts_with("SLURM_") && read.name.contains("TASKS");
    !job.steps.is_empty()
        || job.launches.is_empty()
        || job.launches.iter().any(may_use_them)
        || job.trace.reads.iter().any(reads_count)
}
