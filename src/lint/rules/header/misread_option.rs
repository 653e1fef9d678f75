use crate::lint::rules::prelude::*;
use crate::slurm::Tool;

const WRONG: (Severity, Effect) = (Severity::Error, Effect::Wrong);

pub fn check(report: &mut Report) {
    let job = report.job;
    let values: Vec<Span> = job
        .header
        .settings()
        .filter(|setting| setting.is_detached())
        .filter_map(|setting| Some(setting.value?.word))
        .collect();
    for word in job.header.directives.iter().flat_map(|directive| &directive.words) {
        let Some(rest) = word
            .text()
            .strip_prefix('-')
            .filter(|rest| !rest.starts_with('-') && values.binary_search(&word.word).is_err())
        else {
            continue;
        };
        let name = rest.split('=').next().unwrap_or("");
        let refused = !job.header.refusing(word.word).is_empty();
        let grammar = Tool::Sbatch.grammar(job.releases());
        let (message, meant) = match name.len() {
            1 if rest.len() > 2 => (
                "the `=` after a one-letter option becomes part of its value".into(),
                word.text().replacen('=', " ", 1),
            ),
            3.. if grammar.exact(name).is_some() => (
                format!("with one dash, `-{name}` is read as `-{}` and more letters", &name[..1]),
                format!("-{}", word.text()),
            ),
            _ => continue,
        };
        report
            .directive(word.word, WRONG, message)
            .help(format!("write `{meant}`"))
            .fix(refused, rewrite(job, word.value, meant));
    }
    job.header.settings().for_each(|setting| check_setting(report, setting));
    for flaw in job.header.flaws.iter().filter(|flaw| flaw.kind == FlawKind::CutAtHash) {
        let (kept, lost) = flaw.at.as_str().split_once('#').unwrap_or_default();
        // `--nodes=2#two` is a comment without a blank before it.
        if lost.contains(['/', ':', '.', '_']) || kept.ends_with('=') || kept.contains("image") {
            report
                .directive(flaw.at.span(), WRONG, format!("`#` starts a comment, so sbatch reads only `{kept}`"))
                .help("put the value in quotes")
                .unsafe_fix([Edit::replace(flaw.at.span(), flaw.at.as_str().replace('#', "\\#"))]);
        }
    }
}

fn check_setting(report: &mut Report, setting: &Setting) {
    let job = report.job;
    let meant = match setting.typed {
        // On one node, both readings give the same job.
        "task" | "tasks" if job.allocation.nodes.is_none_or(|nodes| nodes.n > 1) => "ntasks",
        "core" | "cores" => "cpus-per-task",
        _ => "",
    };
    if !meant.is_empty() {
        report
            .directive(
                setting.span(),
                (Severity::Warning, Effect::Wrong),
                format!("sbatch reads `--{}` as `--{}`", setting.typed, setting.name()),
            )
            .help(format!("write `--{meant}`, or `--{}` if that is meant", setting.name()))
            .unsafe_fix(rewrite(job, setting.arg.value, setting.arg.text().replacen(setting.typed, meant, 1)));
    }
    let is_option = |text: &str| text.starts_with('-') && text.trim_start_matches('-').starts_with(char::is_alphabetic);
    if let Some(value) = setting.value.filter(|value| setting.is_detached() && is_option(value.text())) {
        let place = if job.header.refusing(value.word).is_empty() { setting.arg.word } else { value.word };
        let message = format!("`{}` has no value, so it takes `{}` for one", setting.arg.text(), value.text());
        report
            .directive(place, WRONG, message)
            .also(setting.arg.word, "needs a value")
            .also(value.word, "no longer an option")
            .help("give it a value, or remove it");
    }
}
