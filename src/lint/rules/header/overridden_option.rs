use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for options in &job.header.components {
        // What is given at submission is there to override.
        let written: Vec<_> =
            options.settings.iter().filter(|setting| job.header.directive_at(setting.arg.word).is_some()).collect();
        for (index, earlier) in written.iter().enumerate() {
            let Some(later) = written[index + 1..].iter().find(|later| later.name() == earlier.name()) else {
                continue;
            };
            let Some((old, new)) = earlier.known().zip(later.known()).filter(|(old, new)| old != new) else { continue };
            let is_list = matches!(earlier.name(), "gres" | "export" | "mail-type");
            let releases = if earlier.name() == "mail-type" { Releases::since(2505) } else { Releases::ALL };
            let message = format!("--{} is given twice, and `{new}` replaces `{old}`", earlier.name());
            // Mail that does not come is not worth a warning to those whose release still sends it.
            let severity = Severity::warning_if(job.releases().without(releases).is_empty());
            if let Some(finding) = report.on(releases, severity, Effect::Wrong, earlier.span(), message) {
                let joined = rewrite(job, later.value(), format!("{old},{new}"))
                    .filter(|_| is_list && !(old.starts_with("gpu") && new.starts_with("gpu")));
                finding
                    .caused_by(job.header.line_of(earlier.arg.word))
                    .label("has no effect")
                    .also(later.span(), "this one counts");
                finding.help(if is_list { "join them in one comma list" } else { "keep one of them" });
                finding.unsafe_fix(
                    remove_setting(job, earlier)
                        .map(|removal| [removal].into_iter().chain(joined))
                        .into_iter()
                        .flatten(),
                );
            }
        }
    }
}
