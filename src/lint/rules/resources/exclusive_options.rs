use crate::lint::rules::prelude::*;

const PAIRS: [(&str, &str, Releases); 8] = [
    ("mem", "mem-per-cpu", Releases::ALL),
    ("mem", "mem-per-gpu", Releases::ALL),
    ("mem-per-cpu", "mem-per-gpu", Releases::ALL),
    ("cpus-per-task", "cpus-per-gpu", Releases::ALL),
    ("ntasks-per-gpu", "ntasks-per-node", Releases::ALL),
    ("ntasks-per-gpu", "gpus-per-task", Releases::ALL),
    ("ntasks-per-gpu", "gpus-per-socket", Releases::ALL),
    ("exclusive", "oversubscribe", Releases::since(2302)),
];

fn conflict(report: &mut Report, releases: Releases, first: &Setting, second: &Setting) {
    let message = format!("sbatch refuses --{} together with --{}", second.name(), first.name());
    report
        .on(releases, Severity::Error, Effect::Refused, second.span(), message)
        .map(|finding| finding.also(first.span(), "").help("remove one of the two"));
}

pub fn check(report: &mut Report) {
    let header = &report.job.header;
    for options in &header.components {
        for (first, second, releases) in PAIRS {
            // A kind of memory request carries over from one component to the next.
            let carried = || header.options().get(first).filter(|_| first.starts_with("mem"));
            if let Some((second, first)) =
                options.get(second).and_then(|second| Some((second, options.get(first).or_else(carried)?)))
            {
                conflict(report, releases, first, second);
            }
        }
        if let Some((tres, cpus)) = options
            .get("tres-per-task")
            .filter(|tres| tres.value().text.contains("cpu"))
            .zip(options.get("cpus-per-task"))
        {
            conflict(report, Releases::since(2311), tres, cpus);
        }
        let minutes = |name| options.known(name).and_then(values::minutes).filter(|&minutes| minutes > 0);
        if let Some(least) =
            options.get("time-min").filter(|_| minutes("time").is_some() && minutes("time-min") > minutes("time"))
        {
            report.error(Effect::Refused, least.span(), "sbatch refuses a --time-min above --time").help("lower it");
        }
        if let Some(array) = options.get("array").filter(|_| header.is_heterogeneous()) {
            report
                .error(Effect::Refused, array.span(), "sbatch refuses a heterogeneous job that is an array")
                .help("submit the jobs in a loop");
        }
    }
}
