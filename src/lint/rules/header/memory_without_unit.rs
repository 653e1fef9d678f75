use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for setting in job.header.settings() {
        // A few hundred megabytes is a fair request for a small job, but not for one with a GPU.
        let most = match setting.name() {
            "mem" | "mem-per-gpu" if job.request.asks_for_gpus() => 512,
            "mem" => 96,
            "mem-per-cpu" => 64,
            _ => continue,
        };
        if let Some(size) = setting.known().and_then(values::integer).filter(|size| (1..=most).contains(size)) {
            report
                .warning(Effect::Crash, setting.span(), format!("without a unit this is {size} MB"))
                .help(format!("write `{size}G`, or `{size}M` if that is meant"))
                .unsafe_fix(rewrite(job, setting.value(), format!("{size}G")));
        }
    }
}
