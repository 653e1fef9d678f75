use crate::lint::rules::prelude::*;

/// Fewer CPUs than these are often asked for only for their memory.
const LEAST_CPUS: u64 = 4;

pub fn check(report: &mut Report) {
    let job = report.job;
    let mut work = job
        .launches
        .iter()
        .filter(|launch| !launch.is_housekeeping());
    // Another program, or another copy beside this one, may be what the CPUs are for.
    let (Some(launch), None) = (work.next(), work.next()) else {
        return;
    };
    let Some((workers, cpus)) = job.cpu_share(launch) else {
        return;
    };
    if workers.n > 1
        || cpus.n < LEAST_CPUS
        || launch.context.background
        || !job.trace.unseen.is_empty()
    {
        return;
    }
    let (message, help) = if let Some(tool) = launch.tool().filter(|tool| tool.is_serial_by_default)
    {
        let is_open = job.settings(launch).gap().is_some()
            || job.is_cut_short(launch.call)
            || tool
                .variable
                .is_some_and(|name| launch.environment.get(name).is_some());
        let Some(option) = tool
            .options()
            .next()
            .filter(|_| job.thread_option(launch).is_none() && !is_open)
        else {
            return;
        };
        (
            format!(
                "without `{option}`, `{}` runs one thread",
                launch.program.name()
            ),
            format!("add {option} $SLURM_CPUS_ON_NODE"),
        )
    } else if launch.needs_mpi()
        && launch.is_direct()
        && job.allocation.tasks.is_some_and(|tasks| tasks.n > 1)
        // One rank may have been meant to fill them with threads.
        && job.threads(launch).iter().all(|threads| threads.count.n < cpus.n)
    {
        (
            format!(
                "without srun or mpirun, `{}` runs one rank",
                launch.program.name()
            ),
            "start it with srun".into(),
        )
    } else {
        return;
    };
    report
        .fault(
            Effect::Waste,
            job.launch_span(launch),
            format!("{message} on the job's {} CPUs", cpus.n),
        )
        .given(cpus.doubts.without(Doubts::DEFAULT_COUNT))
        .also(cpus.span, "")
        .help(help)
        .caused_by(
            job.allocation
                .spans_nodes()
                .map_or(Span::NOWHERE, |nodes| nodes.span),
        )
        .in_launch(job, launch);
}
