use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let Some(launcher) = launch.launcher.as_deref().filter(|launcher| launcher.kind == LauncherKind::Deepspeed)
        else {
            continue;
        };
        let hostfile = launcher.options.get("hostfile");
        if let (None, Some(nodes), false) =
            (hostfile, job.allocation.spans_nodes(), launcher.has_unseen_settings || launch.is_piece)
        {
            report
                .warning(
                    Effect::Wrong,
                    launcher.span(),
                    format!("deepspeed knows one of the {} nodes, unless your site writes /job/hostfile", nodes.n),
                )
                .also(nodes.span, "")
                .help("write a file of `host slots=N` lines, and pass it as --hostfile")
                .within(job, launch.context);
        }
        if let Some((option, written)) = hostfile.zip(launcher.hostfile) {
            let is_bad = |line: &Value| {
                let has_slots = line.text.split_whitespace().last().is_none_or(|word| word.starts_with("slots="));
                !line.parts.iter().any(|part| part.is_shapeless()) && !line.text.starts_with('#') && !has_slots
            };
            if let Some(line) = written.lines(job.arena).into_iter().find(is_bad) {
                let span = line.parts.last().map_or(Span::NOWHERE, |part| part.span).or(option.span());
                report
                    .add(
                        Severity::error_if(!line.has(Marks::PICKED)),
                        Effect::Crash,
                        span,
                        "deepspeed refuses a hostfile line that is not `host slots=N`",
                    )
                    .also(option.span(), "read here")
                    .help("end each line with ` slots=N`");
            }
        }
        let Some((include, gpus)) = launcher.options.get("include").zip(job.allocation.gpus_per_node) else { continue };
        let highest = include.known().and_then(|filter| {
            filter
                .split('@')
                .filter_map(|host| host.split_once(':'))
                .flat_map(|(_, ids)| ids.split(','))
                .filter_map(values::integer)
                .max()
        });
        if let Some(highest) = highest.filter(|&highest| highest >= gpus.n && !job.request.exclusive) {
            let message = format!("this names GPU {highest}, and the job has {} on a node", plural(gpus.n, "GPU"));
            report.warning(Effect::Crash, include.span(), message).also(gpus.span, "").help("remove --include");
        }
    }
}
