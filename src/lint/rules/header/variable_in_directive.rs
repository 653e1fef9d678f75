use super::refusal::in_directive;
use crate::lint::rules::prelude::*;
use crate::shell::name_length;
use crate::slurm::logs;

pub fn check(report: &mut Report) {
    let job = report.job;
    for setting in job
        .header
        .settings()
        .filter(|setting| !matches!(setting.name(), "comment" | "wrap"))
    {
        let value = setting.value();
        if !value.prefix().starts_with("~/")
            && !value
                .parts
                .iter()
                .any(|part| part.is_text() && expands(part.text))
        {
            continue;
        }
        let is_log = matches!(setting.name(), "output" | "error");
        let pattern = Some(with_patterns(value.text))
            .filter(|name| is_log && !name.contains(['$', '~', '`']));
        let help = match &pattern {
            Some(name) => format!("write `{name}`"),
            None => "write the value out, or give the option on sbatch's command line".into(),
        };
        // A job with an odd name still runs as it should.
        let is_name = matches!(setting.name(), "job-name" | "mail-user");
        let doubt = (is_name || job.unfilled.is_template)
            .then_some(Doubt::Unsubmitted("a program fills it in"));
        let message = match brief(value.text).as_str() {
            "…" => format!(
                "nothing expands the value of --{} in a directive",
                setting.name()
            ),
            shown => format!("nothing expands `{shown}` in a directive"),
        };
        if let Some(finding) = in_directive(report, setting.span(), (Effect::Wrong, doubt), message)
        {
            let is_harmless = setting.name() == "job-name" && finding.effect != Effect::Refused;
            finding
                .assuming_if(
                    is_harmless,
                    Doubt::IfItHasRun("the job's name does not matter"),
                )
                .help(help)
                .unsafe_fix(pattern.and_then(|name| rewrite(job, value, name)));
        }
    }
}

/// Would a shell expand something in this text?
fn expands(text: &str) -> bool {
    let starts_expansion =
        |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_{(".contains(c));
    text.bytes()
        .enumerate()
        .any(|(at, byte)| byte == b'`' || byte == b'$' && starts_expansion(&text[at + 1..]))
}

/// A log's name, with Slurm's patterns in the place of the variables that have one.
fn with_patterns(name: &str) -> String {
    let mut pieces = name.split('$');
    let start = pieces.next().unwrap_or("").to_owned();
    pieces.fold(start, |text, piece| {
        let braced = piece
            .strip_prefix('{')
            .and_then(|inside| inside.split_once('}'));
        let (variable, rest) = braced.unwrap_or(piece.split_at(name_length(piece)));
        match logs::pattern_for(variable) {
            Some(pattern) => text + pattern + rest,
            None => text + "$" + piece,
        }
    })
}
