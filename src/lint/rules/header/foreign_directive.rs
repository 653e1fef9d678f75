use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let header = &report.job.header;
    let mut lines = header.flaws.iter().filter(|flaw| flaw.kind == FlawKind::Foreign).map(|flaw| flaw.line.span());
    let refused = lines.clone().find(|line| !header.refusing(*line).is_empty());
    let Some(line) = refused.or(lines.next()) else { return };
    report
        .directive(
            line,
            (Severity::Warning, Effect::Wrong),
            "sbatch obeys this other scheduler's directive, over any #SBATCH line",
        )
        .help("delete such lines, or add `#SBATCH --ignore-pbs`")
        .unsafe_fix(
            header.directives.first().map(|first| Edit::insert_before(first.line.span(), "#SBATCH --ignore-pbs\n")),
        );
}
