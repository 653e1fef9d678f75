//! The warning that `--signal` asks for. Without `B:`, Slurm sends it to every process under srun, and to no other.

use super::work::Work;
use super::{Outcome, Style, contract, decline};
use crate::job::Job;
use crate::slurm::values;

/// The signal that the new launcher must ignore, so that it lives on while its workers handle it.
pub fn to_ignore(job: &Job, work: &Work) -> Outcome<Option<&'static str>> {
    let Work { launch, from, to, .. } = *work;
    let Some(setting) = job.header.options().get("signal") else { return Ok(None) };
    let Some(signal) = setting.known().and_then(values::signal).filter(|signal| !signal.to_batch_shell) else {
        return Ok(None);
    };
    let help = "send it to the batch shell with `B:` and pass it on from a trap, or remove it";
    if work.has_srun() != work.has_srun_after() && !work.is_from_scratch {
        let change =
            if work.has_srun() { "would no longer reach all the workers" } else { "would start to reach the workers" };
        return decline(job, setting.span(), format!("this signal goes to srun's tasks, and {change}"), help);
    }
    let was_survived = from == Style::Srun || launch.wrappers.iter().any(contract::ignores_signal);
    if !to.starts_workers() || !was_survived {
        return Ok(None);
    }
    // The launchers handle TERM, INT and their like themselves, by ending the workers.
    match ["USR1", "USR2"].into_iter().find(|name| values::signal_number(name) == Some(signal.number)) {
        None if !work.is_from_scratch => decline(
            job,
            setting.span(),
            format!("this signal would also reach {}, which may then end the workers", to.name()),
            "use USR1 or USR2",
        ),
        name => Ok(name),
    }
}
