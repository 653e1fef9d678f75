use crate::lint::rules::prelude::*;
use crate::shell::syntax::ParseError;

pub fn check(report: &mut Report) {
    let job = report.job;
    let Some(ParseError::Syntax { at, message }) = &job.syntax.error else { return };
    // A hole may stand for anything, even a keyword, and an excerpt may stop anywhere.
    if job.subject.fragment || job.subject.script.text.contains(crate::shell::HOLE) {
        return;
    }
    // Such markers in the header are for a program, which fills the body too.
    let is_filled_in =
        job.header.directives.iter().any(|own| ["{{", "<<<"].iter().any(|mark| own.line.as_str().contains(mark)));
    let severity = Severity::error_if(!is_filled_in);
    let on_line =
        |oddity: &&Oddity| matches!(oddity, Oddity::Placeholder(text) if job.line(text.span()) == job.line(at.span()));
    match job.syntax.oddities.iter().find(on_line).map(Oddity::text) {
        Some(text) => report
            .add(
                severity,
                Effect::Crash,
                text.span(),
                format!("`{}` was never filled in, and bash cannot parse it", text.as_str()),
            )
            .help("fill it in"),
        None => report.add(severity, Effect::Crash, at.span(), message).help("bash stops here when the job runs"),
    };
}
