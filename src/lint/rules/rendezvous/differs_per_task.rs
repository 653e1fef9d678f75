use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let launcher = launch.worker_launcher();
        if launcher.is_some_and(|launcher| {
            launcher.backend == Backend::Standalone || launcher.node_count.is_none_or(|nodes| nodes.n == 1)
        }) {
            continue;
        }
        for (what, given) in [("port", launch.port()), ("rendezvous id", launcher.and_then(|launcher| launcher.id))] {
            let Some((given, part)) =
                given.and_then(|given| Some((given, given.value.part_with(marks::DRAWN_IN_TASK)?)))
            else {
                continue;
            };
            report
                .add(
                    Severity::error_if(launcher.is_some()),
                    Effect::Hang,
                    part.span,
                    format!("each task draws its own {what}, so they never meet"),
                )
                .used_at(given.span)
                .help("draw it once in the batch shell, or derive it from $SLURM_JOB_ID")
                .within(job, launch.context)
                .unsafe_fix(
                    (what != "port" && job.text(part.span) == "$RANDOM")
                        .then(|| Edit::replace(part.span, "$SLURM_JOB_ID")),
                );
        }
    }
}
