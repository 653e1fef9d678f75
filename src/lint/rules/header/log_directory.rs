use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for setting in ["output", "error"].into_iter().filter_map(|name| job.header.options().get(name)) {
        let Some((folder, file)) = setting.known().and_then(|path| path.rsplit_once('/')) else { continue };
        if file.is_empty() {
            report
                .error(
                    Effect::Crash,
                    setting.span(),
                    "this names a folder, so the job fails as it starts and leaves no log",
                )
                .help("add a file name, such as `%x-%j.out`")
                .unsafe_fix(rewrite(job, setting.value(), format!("{folder}/%x-%j.out")));
        } else if !matches!(folder, "" | "." | "/dev" | "/tmp") {
            let made = |call: &&Call| {
                call.name() == "mkdir" && call.args.iter().any(|arg| arg.text().trim_end_matches('/').ends_with(folder))
            };
            let mkdir = job.program_calls().find(made).map(Call::span);
            let severity = Severity::warning_if(
                mkdir.is_some() || ["%j", "%J", "%A"].iter().any(|pattern| folder.contains(pattern)),
            );
            let message = format!("unless `{folder}` exists before the job starts, it fails and leaves no log");
            if let Some(finding) = report.on(Releases::before(2302), severity, Effect::Crash, setting.span(), message) {
                finding
                    .also(mkdir.unwrap_or(Span::NOWHERE), "this runs too late")
                    .help("create the folder before you submit");
            }
        }
    }
}
