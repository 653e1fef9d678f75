use crate::lint::rules::prelude::*;
use crate::slurm::variables;

pub fn check(report: &mut Report) {
    let job = report.job;
    if !job
        .trace
        .reads
        .iter()
        .any(|read| read.value.has(marks::ABSENT))
    {
        return;
    }
    let arguments = job
        .working_calls()
        .flat_map(|call| call.args.iter().map(|arg| (arg.value, call.context, None)));
    let is_setting =
        |name: &str| name.ends_with("_NUM_THREADS") || matches!(name, "WORLD_SIZE" | "MASTER_ADDR");
    let settings = job
        .trace
        .assignments
        .iter()
        .filter(|set| set.exported && is_setting(set.name))
        .map(|set| (set.value, set.context, Some(set.name)));
    let mut named = Vec::new();
    for (value, context, setting) in arguments
        .chain(settings)
        .filter(|(value, ..)| value.has(marks::ABSENT))
        .take(MAX_FINDINGS)
    {
        let Some(read) = job
            .read_behind(value, marks::ABSENT)
            .filter(|read| !read.guarded && !named.contains(&read.name))
        else {
            continue;
        };
        // A test of the variable shows that the script expects to run without it.
        if job.is_tested(context, read.name) {
            continue;
        }
        named.push(read.name);
        let has_gpus = job.request.asks_for_gpus();
        let (why, help, doubt) = match variables::source_option(read.name) {
            None => (
                "it exists only inside a step".into(),
                "read it in a shell that srun starts".into(),
                None,
            ),
            Some("gpus-per-task") if job.header.options().has("gpus-per-task") => (
                "Slurm dropped it in 23.11".into(),
                "write the number".into(),
                Some(Doubt::Site("sets it")),
            ),
            Some(option) => {
                let help = match option.starts_with("gpus") && has_gpus {
                    true => "use SLURM_GPUS_ON_NODE, which is set for any GPU request".into(),
                    false => format!("add --{option} to the header"),
                };
                let other = if option == "ntasks" {
                    " or --ntasks-per-node"
                } else {
                    ""
                };
                // A job that counts GPUs and asks for none gets them on the command line.
                let doubt = if option == "array" || option.starts_with("gpus") && !has_gpus {
                    Doubt::LeftToCommandLine("gives that")
                } else {
                    Doubt::CommandLine("gives that")
                };
                (
                    format!("the header has no --{option}{other}"),
                    help,
                    Some(doubt),
                )
            }
        };
        let meant = (read.name == "SLURM_GPUS_PER_NODE" && has_gpus).then(|| {
            Edit::replace(
                read.span,
                job.text(read.span).replace("PER_NODE", "ON_NODE"),
            )
        });
        let finding = report.fault(
            Effect::Wrong,
            read.span,
            format!("{} is empty here: {why}", read.name),
        );
        doubt.map(|doubt| finding.assuming(doubt));
        setting
            .and_then(|name| why_harmless(job, name))
            .map(|doubt| finding.assuming(doubt));
        finding
            .given(value.doubts())
            .help(help)
            .within(job, context)
            .unsafe_fix(meant);
    }
}

/// Why the job probably works with this variable exported empty.
fn why_harmless(job: &Job, name: &str) -> Option<Doubt> {
    if name.ends_with("_NUM_THREADS") {
        // Libraries then count the CPUs that the process has.
        return Some(Doubt::IfItHasRun("the library's default suits"));
    }
    let needs_it = |launch: &Launch| match job.behaviour(launch) {
        // A launcher sets the variable anew for its workers.
        _ if launch.launcher.is_some() => false,
        Some(behaviour) if behaviour.first().read(name).is_some() => true,
        _ => launch.is_plain_group() && !job.ignores(launch, name),
    };
    (!job.launches.iter().any(needs_it)).then_some(Doubt::Usually("the program never reads it"))
}
