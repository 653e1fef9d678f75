use crate::lint::rules::prelude::*;
use crate::slurm::variables;

pub fn check(report: &mut Report) {
    let job = report.job;
    if !job.trace.reads.iter().any(|read| read.value.has(marks::ABSENT)) {
        return;
    }
    let arguments = job.working_calls().flat_map(|call| call.args.iter().map(|arg| (arg.value, call.context)));
    let is_setting = |name: &str| name.ends_with("_NUM_THREADS") || matches!(name, "WORLD_SIZE" | "MASTER_ADDR");
    let settings = job
        .trace
        .assignments
        .iter()
        .filter(|set| set.exported && is_setting(set.name))
        .map(|set| (set.value, set.context));
    let mut named = Vec::new();
    for (value, context) in arguments.chain(settings).filter(|(value, _)| value.has(marks::ABSENT)).take(100) {
        let Some(read) =
            job.read_behind(value, marks::ABSENT).filter(|read| !read.guarded && !named.contains(&read.name))
        else {
            continue;
        };
        // A test of the variable shows that the script expects to run without it.
        if context.condition.is_some_and(|test| job.text(test.span).contains(read.name)) {
            continue;
        }
        named.push(read.name);
        let has_gpus = job.request.asks_for_gpus();
        let (severity, why, help) = match variables::source_option(read.name) {
            None => {
                (Severity::Error, "it exists only inside a step".into(), "read it in a shell that srun starts".into())
            }
            Some("gpus-per-task") if job.header.options().has("gpus-per-task") => {
                (Severity::Warning, "Slurm dropped it in 23.11".into(), "write the number".into())
            }
            Some(option) => {
                let help = if option.starts_with("gpus") && has_gpus {
                    "use SLURM_GPUS_ON_NODE, which is set for any GPU request".into()
                } else {
                    format!("add --{option} to the header")
                };
                (
                    Severity::warning_if(option != "array"),
                    format!(
                        "only --{option}{} sets it, unless that is given at submission",
                        if option == "ntasks" { " or --ntasks-per-node" } else { "" }
                    ),
                    help,
                )
            }
        };
        let meant = (read.name == "SLURM_GPUS_PER_NODE" && has_gpus)
            .then(|| Edit::replace(read.span, job.text(read.span).replace("PER_NODE", "ON_NODE")));
        report
            .add(severity, Effect::Wrong, read.span, format!("{} is empty here: {why}", read.name))
            .help(help)
            .within(job, context)
            .unsafe_fix(meant);
    }
}
