use crate::lint::rules::prelude::*;
use crate::slurm::Tool;

/// Names from other schedulers and from guessing, which are too far off to be found by spelling.
const MEANT: [(&str, &str); 12] = [
    ("name", "job-name"),
    ("walltime", "time"),
    ("memory", "mem"),
    ("queue", "partition"),
    ("workdir", "chdir"),
    ("share", "oversubscribe"),
    ("log", "output"),
    ("email", "mail-user"),
    ("ntask", "ntasks"),
    ("node", "nodes"),
    ("gpu", "gpus"),
    ("cpus", "cpus-per-task"),
];

pub fn check(report: &mut Report) {
    let job = report.job;
    for refusal in &job.header.refusals {
        if let RefusalCause::Option(mistake) = &refusal.cause {
            one(report, Tool::Sbatch, mistake, refusal.releases);
        }
    }
    for step in job.steps.iter().filter(|step| step.starter == Starter::Srun && !job.is_cut_short(step.call)) {
        step.options
            .mistakes
            .iter()
            .filter(|mistake| mistake.arg.value.known().is_some() || mistake.arg.text().contains('='))
            .filter(|mistake| !job.subject.site.options.iter().any(|own| own == mistake.typed))
            .for_each(|mistake| one(report, Tool::Srun, mistake, Tool::Srun.releases_minding(mistake)));
    }
}

fn one(report: &mut Report, tool: Tool, mistake: &Mistake, releases: Releases) {
    let (job, typed) = (report.job, mistake.typed);
    let (name, other, effect) = if tool == Tool::Sbatch {
        ("sbatch", Tool::Srun, Effect::Refused)
    } else {
        ("srun", Tool::Sbatch, Effect::Crash)
    };
    let shown = mistake.shown();
    let plain = typed.trim_start_matches('-').replace('_', "-").to_ascii_lowercase();
    let near =
        || wording::within(&plain, if plain.len() > 8 { 2 } else { 1 }, tool.grammar(job.releases()).long_names());
    let meant =
        MEANT.iter().find(|pair| pair.0 == plain).map(|pair| pair.1).or_else(near).filter(|meant| *meant != typed);
    let (sure, message, help) = match &mistake.trouble {
        Trouble::MissingValue => (true, format!("`{shown}` needs a value"), "give it one".into()),
        Trouble::UnwantedValue => (true, format!("`{shown}` takes no value"), format!("write `{shown}` alone")),
        Trouble::Ambiguous(names) => {
            (true, format!("`{shown}` is short for several options"), format!("write one of --{}", names.join(", --")))
        }
        Trouble::Unknown if !tool.releases_with(typed).is_empty() => {
            (true, format!("{name} has no `{shown}`"), format!("it is in {}", tool.releases_with(typed)))
        }
        Trouble::Unknown if typed != "x11" && other.grammar(Releases::ALL).long_names().any(|own| own == typed) => {
            let owner = if tool == Tool::Sbatch { "srun" } else { "sbatch" };
            (true, format!("`{shown}` is an option of {owner}, not of {name}"), format!("give it to {owner}"))
        }
        Trouble::Unknown => match meant {
            Some(meant) => (true, format!("{name} has no `{shown}`"), format!("write `--{meant}`")),
            None if shown.starts_with("--") && typed.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) => {
                (
                    false,
                    format!("{name} has no `{shown}`, unless a plugin of your site adds it"),
                    "if one does, list it under `site.options` in the configuration".into(),
                )
            }
            None => (true, format!("{name} has no `{shown}`"), "write options as `--name=value`".into()),
        },
    };
    let is_spelling = matches!(mistake.trouble, Trouble::Unknown | Trouble::Ambiguous(_))
        && tool.releases_with(typed).or(other.releases_with(typed)).is_empty();
    let edit = meant.filter(|_| is_spelling).and_then(|meant| respell(job, mistake, meant));
    let span = mistake.arg.span();
    let cause = job.header.line_of(span);
    if let Some(finding) = report.on(releases, Severity::error_if(sure), effect, span, message) {
        finding.help(help).caused_by(cause).fix(matches!(mistake.trouble, Trouble::Unknown), edit);
    }
}
