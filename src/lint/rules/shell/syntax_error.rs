use crate::lint::rules::prelude::*;
use crate::shell::syntax::ParseError;

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some(ParseError::Syntax { at, message }) = &job.syntax.error else { return };
    // A hole may stand for anything, even a keyword, and an excerpt may stop anywhere.
    if job.subject.fragment || job.subject.script.text.contains(crate::shell::HOLE) {
        return;
    }
    let on_line =
        |oddity: &&Oddity| matches!(oddity, Oddity::Placeholder(text) if job.line(text.span()) == job.line(at.span()));
    match job.syntax.oddities.iter().find(on_line).map(Oddity::text) {
        Some(text) => report
            .error(
                Effect::Crash,
                text.span(),
                format!("`{}` was never filled in, and bash cannot parse it", text.as_str()),
            )
            .help("fill it in"),
        None => report.error(Effect::Crash, at.span(), message).help("bash stops here when the job runs"),
    };
}
