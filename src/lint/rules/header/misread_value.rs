use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for setting in job
        .header
        .settings()
        .filter(|setting| setting.value.is_some())
    {
        let (name, span) = (setting.name(), setting.span());
        let Some(value) = setting.known() else {
            continue;
        };
        let is_explained = || !job.header.refusing(span).is_empty() || job.header.has_hole_at(span);
        let cut_short = values::cut_short(name, value);
        let may_be_misread = name == "mail-type" || cut_short.is_some() || value.is_empty();
        if !may_be_misread || is_explained() {
            continue;
        }
        let finding = match name {
            "mail-type" if let Some(item) = values::unknown_mail_type(value) => report
                .fault(
                    Effect::Wrong,
                    span,
                    format!("`{item}` is no mail type, so that mail is missing"),
                )
                .assuming(Doubt::Other("the other types cover it")),
            _ if let Some((written, read)) = cut_short => report
                .fault(
                    Effect::Wrong,
                    span,
                    format!(
                        "`{}` is not a whole number, so Slurm reads it as {read}",
                        brief(written)
                    ),
                )
                .assuming(Doubt::Meant),
            // sbatch then takes the default.
            "account" | "partition" | "qos" if value.is_empty() => report
                .fault(Effect::Wrong, span, format!("--{name} is empty"))
                .assuming(Doubt::LeftToCommandLine("gives it")),
            "output" | "error" if value.is_empty() => report
                .fault(Effect::Wrong, span, format!("--{name} is empty"))
                .assuming(Doubt::CommandLine("gives it")),
            "mail-user" | "job-name" if value.is_empty() => {
                report.advice(Effect::Wrong, span, format!("--{name} is empty"))
            }
            _ => continue,
        };
        finding
            .help("correct the value, or remove the option")
            .caused_by(job.header.line_of(span));
    }
}
