use crate::lint::rules::prelude::*;
use crate::slurm::variables::PORT_OF_JOB;

pub fn check(report: &mut Report) {
    let job = report.job;
    for launch in &job.launches {
        let Some(port) = launch.port().filter(|port| !port.value.has(Marks::PICKED)) else { continue };
        let sure = Severity::error_if(!port.value.has(Marks::ASSUMED) && launch.launcher.is_some());
        let (severity, message) = match (port.value.bounds(), port.value.known()) {
            (None, Some(text)) if !text.is_empty() && !text.contains('$') => {
                (sure, format!("`{text}` is not a port number"))
            }
            (Some(bounds), _) if bounds.min > 65535 => (sure, "ports end at 65535, and this is above".into()),
            (Some(bounds), _) if bounds.min > 0 && bounds.max < 1024 => {
                (Severity::Warning, "only root may listen on a port below 1024".into())
            }
            (Some(bounds), _) if bounds.max > 65535 && port.value.has(marks::JOB_ID) => {
                (Severity::Warning, "for some job ids this is above 65535, the last port".into())
            }
            (Some(bounds), _) if bounds.min > 32767 => {
                (Severity::Note, "the kernel may hand this port to some other connection".into())
            }
            (Some(bounds), Some(_)) if bounds.min > 0 && !job.request.exclusive => {
                (Severity::Note, "another job on the same node may use this fixed port".into())
            }
            _ => continue,
        };
        let finding = report
            .add(severity, Effect::Crash, port.value.span().or(port.span), message)
            .help(format!("use {PORT_OF_JOB}"))
            .within(job, launch.context);
        finding.unsafe_fix(rewrite(job, port.value, "29500").filter(|_| severity > Severity::Note));
    }
}
