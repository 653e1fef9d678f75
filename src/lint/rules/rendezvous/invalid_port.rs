use crate::lint::rules::prelude::*;
use crate::slurm::variables::PORT_OF_JOB;

const LAST_PORT: i64 = u16::MAX as i64;
const FIRST_UNPRIVILEGED: i64 = 1024;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let Some(port) = launch
            .port()
            .filter(|port| !port.value.has(Marks::PICKED) && !job.ignores(launch, "MASTER_PORT"))
        else {
            continue;
        };
        let span = port.value.span().or(port.span);
        let finding = match (port.value.bounds(), port.value.known()) {
            (None, Some(text)) if !text.is_empty() && !text.contains('$') => report.fault(
                Effect::Crash,
                span,
                format!("`{text}` is not a port number"),
            ),
            (Some(bounds), _) if bounds.min > LAST_PORT => {
                report.fault(Effect::Crash, span, "ports end at 65535, and this is above")
            }
            (Some(bounds), _) if bounds.min > 0 && bounds.max < FIRST_UNPRIVILEGED => report
                .fault(
                    Effect::Crash,
                    span,
                    "only root may listen on a port below 1024",
                )
                .assuming(Doubt::Site("allows others")),
            (Some(bounds), _) if bounds.max > LAST_PORT && port.value.has(marks::JOB_ID) => report
                .fault(Effect::Crash, span, "this is above 65535, the last port")
                .assuming(if bounds.max - LAST_PORT < LAST_PORT - bounds.min {
                    Doubt::IfItHasRun("the job's id suits, as most do")
                } else {
                    Doubt::Other("the job's id happens to suit")
                }),
            _ => continue,
        };
        finding
            .given(port.value.doubts())
            .assuming_if(launch.launcher.is_none(), Doubt::Program("ignores it"))
            .help(format!("use {PORT_OF_JOB}"))
            .root_of(span)
            .in_launch(job, launch)
            .unsafe_fix(rewrite(job, port.value, "29500"));
    }
}
