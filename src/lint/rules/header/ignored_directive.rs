use crate::job;
use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let (job, file) = (report.job, &report.job.files[0]);
    let lines = |kind| -> Vec<Span> {
        let flawed = job.header.flaws.iter().filter(|flaw| flaw.kind == kind).map(|flaw| flaw.line.span());
        flawed.filter(|line| job.trace.exit.is_none_or(|exit| line.start < exit.start)).collect()
    };
    let these = |lines: &[Span]| {
        if lines.len() == 1 { "this directive".into() } else { format!("these {} directives", lines.len()) }
    };

    let indented = lines(FlawKind::Indented);
    if let (Some(first), Some(last)) = (indented.first(), indented.last()) {
        report
            .error(
                Effect::Wrong,
                first.to(*last),
                format!("sbatch ignores {}, for not starting in the first column", these(&indented)),
            )
            .help("remove the indentation")
            .unsafe_fix(indented.iter().map(|&line| Edit::replace(line, file.slice(line).trim_start())));
    }
    let late = lines(FlawKind::Late);
    // An excerpt in a manual may put its pieces in any order.
    let command =
        job.header.first_command.filter(|_| !job.subject.fragment || job.subject.script.text.starts_with("#!"));
    if let (Some(first), Some(last), Some(command)) = (late.first(), late.last(), command) {
        let moved: String = late.iter().map(|&line| format!("{}\n", file.slice(line).trim_start())).collect();
        let edits = late.iter().map(|&line| Edit::delete(file.whole_lines(line)));
        // Below all the code of a script that has a header, they may be only notes.
        let is_note = !job.header.directives.is_empty()
            && job.syntax.body.last().is_some_and(|end| end.text.span().end <= first.start);
        report
            .add(
                Severity::error_if(!is_note && !job::is_hole(command.as_str().trim())),
                Effect::Wrong,
                first.to(*last),
                format!("sbatch ignores {}, for standing below the first command", these(&late)),
            )
            .label("never read")
            .also(command.span(), "the header ends here")
            .help("move the directives above this command, or switch them off with `##SBATCH`")
            .unsafe_fix(edits.chain([Edit::insert_before(command.span(), moved)]).filter(|_| !is_note));
    }
}
