use rustc_hash::FxHashSet;

use crate::lint::rules::prelude::*;

/// The value in a form that Slurm takes, where there is no doubt what was meant.
fn repaired(option: &str, value: &str) -> Option<String> {
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number: f64 = value[..value.len() - unit.len()].parse().ok().filter(|&n| n < 1e9)?;
    match (option, &unit.to_ascii_lowercase()[..]) {
        ("time", "h" | "hr" | "hours") => Some(number * 60.0),
        ("time", "d" | "days") => Some(number * 1440.0),
        ("time", "m" | "min") => Some(number),
        ("mem" | "mem-per-cpu" | "mem-per-gpu" | "tmp", unit) => {
            let scale = values::megabytes(&format!("1{}", unit.replace('i', ""))).filter(|_| !unit.starts_with('k'))?;
            return Some(values::spell_megabytes((number * scale as f64).ceil() as u64));
        }
        _ => None,
    }
    .map(|minutes| format!("{}:{:02}:00", minutes.ceil() as u64 / 60, minutes.ceil() as u64 % 60))
}

/// Slurm reads these few numbers only as far as their digits go.
fn misread(number: &str) -> String {
    let rest = number.strip_prefix('-').unwrap_or(number).trim_start_matches(|c: char| c.is_ascii_digit());
    let read: i64 = number[..number.len() - rest.len()].parse().unwrap_or(0);
    format!("`{}` is not a whole number, so Slurm reads it as {read}", brief(number))
}

/// The options that comments show on a command line, if they speak of sbatch.
fn options_in_usage<'a>(job: &Job<'a>) -> FxHashSet<&'a str> {
    let remarks = || job.syntax.comments.iter().map(|comment| comment.as_str()).filter(|text| !text.contains("SBATCH"));
    let is_usage = !job.header.refusals.is_empty() && remarks().any(|text| text.contains("sbatch "));
    let words = is_usage.then(remarks).into_iter().flatten().flat_map(|text| text.split([' ', '=']));
    words.filter_map(|word| word.strip_prefix("--")).collect()
}

fn refuse(report: &mut Report, setting: &Setting, complaint: values::Complaint, effect: Effect, is_in_usage: bool) {
    let (job, value) = (report.job, setting.value());
    let shown = if value.text.is_empty() { "an empty value".into() } else { format!("`{}`", brief(value.text)) };
    let doubt = match complaint {
        values::Complaint { certain: false, .. } => ", unless your site defines that name",
        values::Complaint { at_once: false, .. } if is_in_usage => ", unless sbatch's command line replaces it",
        _ => "",
    };
    let message = format!("--{} does not take {shown}{doubt}", setting.name());
    let severity = Severity::error_if(doubt.is_empty() && value.certain().is_some());
    let meant = repaired(setting.name(), value.text);
    let cause = job.header.line_of(setting.span());
    if let Some(finding) = report.on(complaint.releases, severity, effect, setting.span(), message) {
        let help = meant.as_ref().map_or(format!("it takes {}", complaint.wanted), |meant| format!("write `{meant}`"));
        finding.help(help).caused_by(cause).safe_fix(meant.and_then(|meant| rewrite(job, value, meant)));
    }
}

pub fn check(report: &mut Report) {
    let job = report.job;
    let usage = options_in_usage(job);
    for refusal in &job.header.refusals {
        if let RefusalCause::Value(setting, complaint) = &refusal.cause {
            refuse(report, setting, *complaint, Effect::Refused, usage.contains(setting.name()));
        }
    }
    let steps = job.steps.iter().filter(|step| step.starter == Starter::Srun);
    for (setting, complaint) in steps.flat_map(|step| values::refused_among(&step.options)) {
        if setting.known().is_some() && !setting.value().has(marks::NOT_A_COUNT) {
            refuse(report, setting, complaint, Effect::Crash, false);
        }
    }
    for setting in job.header.settings().filter(|setting| setting.value.is_some()) {
        let is_known_type =
            |item: &&str| item.is_empty() || values::MAIL_TYPES.iter().any(|known| known.eq_ignore_ascii_case(item));
        let (severity, message) = match (setting.name(), setting.known()) {
            ("mail-type", Some(list)) if let Some(item) = list.split(',').find(|item| !is_known_type(item)) => {
                (Severity::Warning, format!("`{item}` is no mail type, so no such mail is sent"))
            }
            ("gpus-per-task", Some(count)) if values::gpus(count).is_none() => {
                (Severity::Warning, misread(count.rsplit(':').next().unwrap_or(count)))
            }
            ("nice", Some(amount)) if amount.trim_ascii().parse::<i64>().is_err() => {
                (Severity::Warning, misread(amount))
            }
            (name @ ("account" | "partition" | "qos" | "output" | "error"), Some("")) => {
                (Severity::Warning, format!("--{name} is empty"))
            }
            (name @ ("mail-user" | "job-name"), Some("")) => (Severity::Note, format!("--{name} is empty")),
            _ => continue,
        };
        if job.header.refusing(setting.span()).is_empty() {
            report
                .directive(setting.span(), (severity, Effect::Wrong), message)
                .help("correct the value, or remove the option");
        }
    }
}
