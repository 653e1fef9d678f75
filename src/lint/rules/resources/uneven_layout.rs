use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let (job, request) = (report.job, report.job.request);
    let (Some(total), Some(nodes)) = (request.gpus.count(), job.allocation.spans_nodes()) else { return };
    let Some(each) =
        total.per(nodes).filter(|each| each.n > 1 && !request.node_gpus().or(request.gpus_per_task).is_given())
    else {
        return;
    };
    let Some(launch) =
        job.parallel_launches().find(|launch| launch.workers_per_node().is_some_and(|workers| workers.n == each.n))
    else {
        return;
    };
    let setting =
        job.header.options().get("gpus").filter(|setting| setting.known().is_some_and(|value| !value.contains(':')));
    // Few nodes have more than eight GPUs, so eight on each cannot come out uneven.
    report
        .add(
            Severity::warning_if(each.n < 8),
            Effect::Crash,
            total.span,
            format!("{} GPUs need not come as {} on each node, if the nodes have more", total.n, each.n),
        )
        .also(job.launch_span(launch), format!("starts {} workers on each", each.n))
        .help(format!("use --gpus-per-node={}", each.n))
        .unsafe_fix(setting.map(|setting| Edit::replace(setting.span(), format!("--gpus-per-node={}", each.n))));
}
