use crate::job::threads::Source;
use crate::lint::rules::prelude::*;
use crate::tools::mpirun::Mpi;

/// With more ranks than these, Open MPI binds each to a whole socket.
const MOST_BOUND_TO_CORE: u64 = 2;

/// An option or a variable with one of these in its name chooses the binding.
const BINDING: [&str; 8] = [
    "bind",
    "map",
    "cpu",
    "rankfile",
    "npersocket",
    "oversubscribe",
    "mca",
    "MCA_",
];

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in job.parallel_launches() {
        let Some(step) = job
            .step_of(launch)
            .filter(|step| step.starter == Starter::Mpirun && step.mpi != Some(Mpi::Hydra))
        else {
            continue;
        };
        let Some(ranks) = launch
            .layout
            .tasks
            .filter(|ranks| ranks.n <= MOST_BOUND_TO_CORE)
        else {
            continue;
        };
        let options = step.words[1..]
            .iter()
            .map(Arg::text)
            .filter(|word| word.starts_with('-'));
        let variables = launch.environment.variables.iter().map(|(name, _)| *name);
        if !step.options.is_complete()
            || options
                .chain(variables)
                .any(|name| BINDING.iter().any(|hint| name.contains(hint)))
        {
            continue;
        }
        let mut all = job.threads(launch).into_iter();
        let Some(threads) =
            all.find(|threads| threads.count.n > 1 && threads.source != Source::Loader)
        else {
            continue;
        };
        if job.builds_without_threads(launch) {
            continue;
        }
        let message = format!(
            "Open MPI binds each rank to one core, which its {} threads share",
            threads.count.n
        );
        report
            .fault(Effect::Waste, step.span(), message)
            .given(ranks.doubts | threads.count.doubts | launch.environment.unseen)
            .assuming(Doubt::Site("changes the binding"))
            .assuming_if(step.mpi.is_none(), Doubt::Usually("this is another MPI"))
            .also(threads.count.span, plural(threads.count.n, "thread"))
            .help(format!(
                "add --bind-to none, or --map-by slot:PE={}",
                threads.count.n
            ))
            .unsafe_fix(add_option(job, &step.words[0], "--bind-to none"))
            .in_launch(job, launch);
    }
}
