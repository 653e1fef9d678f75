use crate::lint::rules::prelude::*;
use crate::shell::options::Takes;

const WRONG: (Severity, Effect) = (Severity::Error, Effect::Wrong);

pub fn check(report: &mut Report) {
    let job = report.job;
    for refusal in &job.header.refusals {
        match &refusal.cause {
            RefusalCause::Stray(word, previous) => {
                stray(report, word, previous.filter(|previous| job.line(previous.arg.word) == job.line(word.word)))
            }
            RefusalCause::Flaw(FlawKind::UnclosedQuote) => drop(
                report
                    .directive(refusal.span, WRONG, "this quote is never closed")
                    .help("close it, or put `\\` before it"),
            ),
            RefusalCause::Flaw(FlawKind::LeadingColon) => {
                report.directive(refusal.span, WRONG, "a word may not start with `:`").help("remove the colon");
            }
            _ => {}
        }
    }
    for flaw in job.header.flaws.iter().filter(|flaw| flaw.kind == FlawKind::RestDropped) {
        report
            .directive(flaw.at.span(), WRONG, "sbatch drops the rest of a line after an empty word or `hetjob`")
            .help("move the rest to a line of its own");
    }
}

fn stray(report: &mut Report, word: &Arg, previous: Option<Setting>) {
    let job = report.job;
    let gap = |before: Span| Span { start: before.end, end: word.word.start, ..before };
    let (help, safe, edit) = match previous.map(|setting| (setting, setting.value)) {
        _ if word.text().trim().is_empty() => {
            ("remove the backslash; directives need no continuation", true, Some(Edit::delete(word.word)))
        }
        Some((setting, None)) if setting.flag.takes == Takes::Optional && setting.typed.len() > 1 => {
            ("attach the value with `=`", true, Some(Edit::replace(gap(setting.arg.word), "=")))
        }
        Some((setting, Some(value))) if value.text() == "=" => {
            let joint = if setting.typed.len() > 1 { "=" } else { " " };
            ("write `--name=value`, without blanks", true, Some(Edit::replace(gap(setting.arg.word), joint)))
        }
        Some((_, Some(value)))
            if value.text().is_empty()
                || value.text().ends_with(',')
                || matches!(word.text(), "G" | "GB" | "M" | "MB") =>
        {
            ("remove the blank", true, Some(Edit::delete(gap(value.word))))
        }
        Some((setting, Some(value))) if matches!(setting.name(), "job-name" | "comment") => {
            let last = job
                .header
                .directive_at(word.word)
                .and_then(|directive| directive.words.last())
                .map_or(word.word, |last| last.word);
            let whole = value.value.span().to(last);
            let plain = !job.text(whole).contains(['"', '\'', '\\']) && !job.text(whole).contains(" -");
            ("put the value in quotes", false, plain.then(|| Edit::replace(whole, format!("\"{}\"", job.text(whole)))))
        }
        _ => ("remove it, quote the value that it belongs to, or put `#` before a remark", false, None),
    };
    report
        .directive(
            word.word,
            WRONG,
            format!(
                "`{}` is neither an option nor a value",
                brief(if word.word == Span::NOWHERE { word.text() } else { job.text(word.word) })
            ),
        )
        .help(help)
        .fix(safe, edit);
}
