use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let is_read = |launcher: &&Launcher| {
            launcher.is_standard()
                && launcher.options.is_complete()
                && launcher.option(Role::NoPython).is_none()
        };
        let Some(launcher) = launch.worker_launcher().filter(is_read) else {
            continue;
        };
        let Some((program, args)) = launcher.operands.split_first() else {
            continue;
        };
        let spec = launcher.kind.spec();
        for arg in args {
            let Some(typed) = arg
                .value
                .prefix()
                .strip_prefix("--")
                .and_then(|option| option.split('=').next())
            else {
                continue;
            };
            let own = spec
                .distinctive
                .iter()
                .find(|own| own.len() == typed.len() && **own == typed.replace('-', "_"));
            let finding = if own.is_some_and(|own| !launcher.options.has(own)) {
                report
                    .fault(
                        Effect::Crash,
                        arg.span(),
                        format!(
                            "`--{typed}` comes after the program, so {} never sees it",
                            launcher.name()
                        ),
                    )
                    .assuming(Doubt::Meant)
                    .help("move it before the program")
            } else if spec.ambiguous.contains(&typed) && !launcher.options.terminated {
                report
                    .fault(
                        Effect::Crash,
                        arg.span(),
                        format!(
                            "{} rejects `--{typed}` as short for several of its own options",
                            spec.name
                        ),
                    )
                    .assuming(Doubt::Other("Python is 3.12 or later"))
                    .help("put `--` before the program")
                    .unsafe_fix(
                        (job.text(program.word) == program.text())
                            .then(|| Edit::insert_before(program.word, "-- ")),
                    )
            } else {
                continue;
            };
            finding.in_launch(job, launch);
            break;
        }
    }
}
