use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let script = report.job.raw;
    let Some(first) = memchr::memchr(b'\r', script.text.as_bytes()) else { return };
    let all = |pattern| script.text.match_indices(pattern).map(|(at, _)| script.span(at..at + 1));
    if let Some(span) = all("\r\n").next().filter(|_| report.job.is_submitted) {
        report
            .error(Effect::Refused, span, "sbatch refuses this script, because it has Windows line ends")
            .label("the first carriage return")
            .help("save it with Unix line ends")
            .safe_fix(all("\r\n").map(Edit::delete));
    } else if !script.text[..first].contains('\n') && !script.text[first..].starts_with("\r\n") {
        report
            .error(
                Effect::Crash,
                script.span(first..first + 1),
                "lines end in carriage returns, so Linux sees one line and no directives",
            )
            .help("save it with Unix line ends")
            .safe_fix(all("\r").map(|span| Edit::replace(span, "\n")));
    }
}
