use super::reporting::{label_tasks, mismatch};
use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for started @ (launch, behaviour) in job.behaviours() {
        if let Some((device, held)) = behaviour.crowded_gpu(launch) {
            let message = format!(
                "all tasks of a node use the same one of its {} GPUs",
                held.n
            );
            let finding = mismatch(
                report,
                started,
                Effect::Waste,
                (device.site, "in every task"),
                message,
            )
            .also(held.span, plural(held.n, "GPU"))
            .given(held.doubts | behaviour.team.doubts())
            .assuming(Doubt::Site("binds each task to a GPU"))
            .help("use --gpus-per-task=1, or pick the device by SLURM_LOCALID");
            label_tasks(finding, launch);
        }
        let Some((member, held, used)) = behaviour.unused_gpus(launch) else {
            continue;
        };
        // Another command may be what the job holds the GPUs for.
        let works = |other: &&Launch| !other.is_housekeeping() && !other.context.in_substitution;
        if job.launches.iter().filter(works).any(|other| {
            other.context.background || !other.is_direct() && other.call != launch.call
        }) {
            continue;
        }
        let message = format!(
            "each process takes one GPU, so each node uses {used} of its {}",
            held.n
        );
        let finding = mismatch(
            report,
            started,
            Effect::Waste,
            (member.group.site, "one worker for each process"),
            message,
        )
        .also(held.span, plural(held.n, "GPU"))
        .given(held.doubts | behaviour.team.doubts())
        .help(format!(
            "start {} workers on each node, with a launcher or with --ntasks-per-node",
            held.n
        ));
        label_tasks(finding, launch);
    }
}
