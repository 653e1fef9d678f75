use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some((setting, text)) = job.header.options().get("time").and_then(|setting| Some((setting, setting.known()?)))
    else {
        return;
    };
    let (first, second) = text.split_once(':').unwrap_or((text, ""));
    let Some((number, minutes)) = values::integer(first).zip(values::minutes(text)).filter(|_| !second.contains(':'))
    else {
        return;
    };
    let likely =
        matches!(number, 24 | 36 | 48 | 72 | 96 | 168) || !second.is_empty() && matches!(number, 12 | 23 | 47 | 71);
    if likely || !second.is_empty() && (1..5).contains(&number) {
        let hours = format!("{first}:{}:00", if second.is_empty() { "00" } else { second });
        report
            .add(
                Severity::warning_if(likely),
                Effect::Crash,
                setting.span(),
                format!("`{text}` is {}, not {}", plural(minutes, "minute"), plural(number, "hour")),
            )
            .help(format!("write `{hours}` for hours, or `0:{first}:00` for minutes"))
            .unsafe_fix(rewrite(job, setting.value(), hours));
    }
}
