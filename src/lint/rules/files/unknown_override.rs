use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let Some((first, others)) = launch.inputs.refused_overrides.split_first() else {
            continue;
        };
        let name = brief(first.name);
        let (message, help) = match first.choice {
            Some(choice) => (
                format!("Hydra's group `{name}` has no file `{}`", brief(choice)),
                "add the file, or choose one that is there".into(),
            ),
            None => (
                format!("Hydra's configuration has no key `{name}` to override"),
                format!("to add the key, write `+{name}=…`"),
            ),
        };
        let finding = report
            .fault(Effect::Crash, first.word.span(), message)
            .given(first.doubts | launch.doubts)
            .assuming(Doubt::Program("adds it in code"))
            .help(
                first
                    .near
                    .map_or(help, |near| format!("did you mean `{}`?", brief(near))),
            )
            .in_launch(job, launch);
        for other in others {
            finding.also(other.word.span(), "nor is this there");
        }
    }
}
