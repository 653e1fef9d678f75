use super::refusal::{WRONG, in_directive};
use crate::lint::rules::prelude::*;
use crate::shell::Quote;
use crate::slurm::Directive;
use crate::text::lookalike::{self, DASHES, Lookalike, retyped};

pub fn check(report: &mut Report) {
    let job = report.job;
    job.header
        .directives
        .iter()
        .filter(|directive| !directive.line.as_str().is_ascii())
        .for_each(|directive| in_header(report, directive));
    let is_invisible = |line: &str| !line.is_ascii() && retyped(line).trim().is_empty();
    let invisible = job
        .header
        .first_command
        .filter(|line| is_invisible(line.as_str()))
        .map(|line| line.span());
    if let Some(line) = invisible {
        report
            .fault(
                Effect::Wrong,
                line,
                "this line holds an invisible character, so it is a command and ends the header",
            )
            .help("empty the line")
            .unsafe_fix([Edit::delete(line)]);
    }
    if job.files.iter().all(|file| file.text.is_ascii()) {
        return;
    }
    let calls = job
        .working_calls()
        .filter(|call| call.args.iter().any(|arg| !arg.text().is_ascii()));
    for call in calls.filter(|call| invisible.is_none_or(|line| !line.contains(call.span()))) {
        in_command(report, call);
    }
}

fn message(Lookalike { found, what, .. }: Lookalike) -> String {
    format!(
        "this holds {what} (U+{:04X}), which is read as an ordinary letter",
        u32::from(found)
    )
}

fn in_header(report: &mut Report, directive: &Directive) {
    let job = report.job;
    let is_refused = job.is_surely_refused(directive.line.span());
    // A dash or an apostrophe inside a name that sbatch takes does no harm.
    let harms = |found: &Lookalike| is_refused || !matches!(found.meant, "-" | "'");
    let harmful = |word: &Arg| Some((word.word, lookalike::all_in(word.text()).find(harms)?));
    let words: Vec<_> = directive.words.iter().filter_map(harmful).collect();
    let Some(&(span, first)) = words.first() else {
        return;
    };
    if let Some(finding) = in_directive(report, span, WRONG, message(first)) {
        let edits = words
            .iter()
            .map(|&(word, _)| Edit::replace(word, retyped(job.text(word))));
        finding.help("retype it").fix(is_refused, edits);
    }
}

fn in_command(report: &mut Report, call: &Call) {
    let job = report.job;
    let parts = call.args.iter().flat_map(|arg| arg.value.parts);
    // A dash that starts no option may be prose, or part of a file's name.
    let unquoted = parts
        .filter(|part| part.layers.single() == Some(Quote::Bare) && !part.text.contains(DASHES));
    let options = call
        .args
        .iter()
        .filter_map(|arg| arg.value.parts.first())
        .filter(|part| lookalike::is_option(part.text));
    for part in options
        .chain(unquoted)
        .filter(|part| part.is_text() && job.text(part.span) == part.text)
    {
        if let Some(found) = lookalike::all_in(part.text).next() {
            report
                .fault(Effect::Wrong, part.span, message(found))
                .help("retype it")
                .within(job, call.context)
                .unsafe_fix([Edit::replace(part.span, retyped(part.text))]);
        }
    }
}
