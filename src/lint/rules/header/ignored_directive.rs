use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    indented(report);
    below_a_command(report);
}

fn indented(report: &mut Report) {
    let job = report.job;
    let lines: Vec<Span> = job
        .flaws(FlawKind::Indented)
        .map(|flaw| flaw.line.span())
        .collect();
    let Some((all, these)) = together(&lines) else {
        return;
    };
    report
        .fault(
            Effect::Wrong,
            all,
            format!("sbatch ignores {these}, for not starting in the first column"),
        )
        .assuming_if(
            changes_nothing(job, &lines),
            Doubt::Usually(SAME_AS_DEFAULT),
        )
        .help("remove the indentation")
        .unsafe_fix(
            lines
                .iter()
                .map(|&line| Edit::replace(line, job.text(line).trim_start())),
        );
}

fn below_a_command(report: &mut Report) {
    let job = report.job;
    let lines: Vec<Span> = job
        .flaws(FlawKind::Late)
        .map(|flaw| flaw.line.span())
        .collect();
    let (Some((all, these)), Some(command)) = (together(&lines), job.header.first_command) else {
        return;
    };
    // An excerpt in a manual may put its pieces in any order.
    if job.subject.fragment && crate::slurm::first_line::no_shebang(job.subject.script).is_some() {
        return;
    }
    let may_be_notes = !job.header.directives.is_empty() && job.is_below_all_code(all);
    // Above the commands that set its variables, a directive would get the script refused.
    let can_move = !may_be_notes && lines.iter().all(|&line| !job.text(line).contains('$'));
    let moved: String = lines
        .iter()
        .map(|&line| format!("{}\n", job.text(line).trim_start()))
        .collect();
    let removals = lines
        .iter()
        .map(|&line| Edit::delete(job.files[0].whole_lines(line)));
    report
        .fault(
            Effect::Wrong,
            all,
            format!("sbatch ignores {these}, for standing below the first command"),
        )
        .assuming_if(may_be_notes, Doubt::Meant)
        .assuming_if(
            changes_nothing(job, &lines),
            Doubt::Usually(SAME_AS_DEFAULT),
        )
        .label("never read")
        .also(command.span(), "the header ends here")
        .help("move the directives above this command, or switch them off with `##SBATCH`")
        .unsafe_fix(
            removals
                .chain([Edit::insert_before(command.span(), moved)])
                .filter(|_| can_move),
        );
}

fn changes_nothing(job: &Job, lines: &[Span]) -> bool {
    job.asks_for_defaults(lines.iter().map(|&line| job.text(line)))
}

/// The place of all the lines, and what to call them.
fn together(lines: &[Span]) -> Option<(Span, String)> {
    let all = lines.first()?.to(*lines.last()?);
    let these = if lines.len() == 1 {
        "this directive".into()
    } else {
        format!("these {} directives", lines.len())
    };
    Some((all, these))
}
