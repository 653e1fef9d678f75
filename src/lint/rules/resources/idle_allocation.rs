use crate::lint::rules::prelude::*;

/// A program that is handed one of these has been told how to spread.
const LAYOUT: [&str; 4] = [
    "SLURM_JOB_NODELIST",
    "SLURM_NTASKS",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_JOB_NUM_NODES",
];

pub fn check(report: &mut Report) {
    let job = report.job;
    let tasks = job
        .request
        .tasks
        .or(job.request.tasks_per_node)
        .count()
        .filter(|tasks| tasks.n > 1 && report.notes);
    let Some(count) = job
        .allocation
        .spans_nodes()
        .or(tasks)
        .filter(|count| count.is_sure())
    else {
        return;
    };
    let Some(last) = job
        .launches
        .iter()
        .rfind(|launch| !launch.is_housekeeping())
    else {
        return;
    };
    // Other rules judge a launcher that expects more nodes.
    let expects_more = |launcher: &Launcher| {
        launcher.reach.value == Reach::NoHosts
            || launcher.node_count.is_none_or(|nodes| nodes.n > 1)
    };
    // `hosts=$(srun hostname)` gathers the nodes for a program that starts work on them.
    let lists_hosts = |launch: &Launch| {
        launch.context.in_substitution
            && launch.layout.spans_nodes().is_some()
            && launch.launcher.is_none()
    };
    if job.working_steps().next().is_some()
        || job.launches.iter().any(lists_hosts)
        || job
            .launches
            .iter()
            .filter_map(Launch::worker_launcher)
            .any(expects_more)
        || job.may_spread_unseen()
        || job.behaviours().any(|(_, program)| program.reaches_nodes())
        || job.launches.iter().all(|launch| launch.launcher.is_none()) && job.uses_any(&LAYOUT)
    {
        return;
    }
    let finding = match job.allocation.spans_nodes() {
        Some(nodes) => report
            .fault(Effect::Waste, count.span, format!("only the first of the {} nodes works", nodes.n))
            .assuming(Doubt::Program("starts work on the others itself"))
            .help("start it with srun, or ask for one node"),
        None => report
            .advice(
                Effect::Waste,
                count.span,
                format!("the job asks for {} tasks and starts none; they may even land on several nodes", count.n),
            )
            .help(format!("for threads, use --cpus-per-task={}", count.n)),
    };
    finding
        .also(job.launch_span(last), "runs once, on the first node")
        .given(last.environment.unseen);
}
