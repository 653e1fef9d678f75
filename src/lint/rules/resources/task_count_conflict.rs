use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for (options, request) in job.components() {
        let (Some(tasks), false) = (request.tasks.count(), request.tasks_per_gpu.is_given()) else { continue };
        let range = options.get("nodes").and_then(|nodes| Some((values::node_range(nodes.known()?)?, nodes.span())));
        if options.has("nodes") && range.is_none() {
            continue;
        }
        let ((least, most), nodes) = range.unwrap_or(((1, u64::MAX), Span::NOWHERE));
        let each = request.tasks_per_node.count();
        let room = each.map(|each| (each.n.saturating_mul(least), each.n.saturating_mul(most)));
        let finding = match room {
            Some((_, room)) if tasks.n > room => {
                // Slurm 22.05 takes most requests that mix these two.
                let is_mixed = request.gpus.is_given() && request.cpus_per_gpu.is_given();
                let releases = if is_mixed { Releases::since(2411) } else { Releases::ALL };
                let message =
                    format!("{} do not fit in room for {room}, so sbatch refuses the script", plural(tasks.n, "task"));
                let Some(finding) = report.on(releases, Severity::Error, Effect::Refused, tasks.span, message) else {
                    continue;
                };
                finding
            }
            _ if tasks.n < least => report.warning(
                Effect::Wrong,
                tasks.span,
                format!("with {} the job shrinks from {least} nodes to {}", plural(tasks.n, "task"), tasks.n),
            ),
            // A launcher wants one task on each node, and gets it.
            _ if tasks.n == least && job.launches.iter().any(|launch| launch.worker_launcher().is_some()) => continue,
            // A last node that is only partly filled is a fair use of the limit.
            Some((room, _)) if tasks.n < room && (least == 1 || tasks.n <= room - room / least) => report.warning(
                Effect::Wrong,
                tasks.span,
                format!("--ntasks wins, so the job runs {} and not {room}", plural(tasks.n, "task")),
            ),
            _ => continue,
        };
        finding.also(nodes, plural(least, "node"));
        each.map(|each| finding.also(each.span, format!("{} on each", plural(each.n, "task"))));
        finding
            .help("remove --ntasks, or make the counts agree")
            .unsafe_fix(options.get("ntasks").and_then(|setting| remove_setting(job, setting)));
    }
}
