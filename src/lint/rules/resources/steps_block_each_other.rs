use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for pair in job.steps.windows(2) {
        let [first, second] = pair else { continue };
        let (call, next) = (job.call(first.call), job.call(second.call));
        let waits =
            || job.trace.calls[first.call..second.call.max(first.call)].iter().any(|between| between.name() == "wait");
        let shares = |step: &Step| {
            step.starter != Starter::Srun
                || step.options.has("overlap")
                || step.is_placed()
                || !step.options.is_complete()
        };
        if !call.context.background
            || !call.context.can_meet(next.context)
            || pair.iter().any(shares)
            || waits()
            || job.mentions(&["slurm_overlap", "slurm_exact"])
        {
            continue;
        }
        // Steps on fewer nodes than the job has can each have nodes of their own.
        let on_all_nodes = first.layout.nodes.zip(job.allocation.nodes).is_some_and(|(own, all)| own.n == all.n);
        let memory = job
            .header
            .options()
            .get("mem")
            .filter(|_| first.options.any_of(&["mem", "mem-per-cpu", "mem-per-gpu"]).is_none());
        let (what, help) = match memory {
            _ if first.options.any_of(&["exact", "exclusive", "cpus-per-task"]).is_none() => {
                ("CPUs", "add --overlap, or give each step its share, with --exact and --ntasks")
            }
            Some(_) => ("memory", "give each step its share, with --mem"),
            None => continue,
        };
        let message = format!("this step holds all of the job's {what} on its nodes, so the next one waits for it");
        report
            .add(Severity::warning_if(on_all_nodes), Effect::Waste, first.span(), message)
            .also(second.span(), "waits")
            .help(help)
            .unsafe_fix(add_option(job, &first.words[0], "--overlap").filter(|_| what == "CPUs"));
    }
}
