//! The srun or mpirun that starts a converted launch.

use super::{mpirun, srun};
use crate::convert::relaunch::draft::Draft;
use crate::convert::relaunch::header::Change;
use crate::convert::relaunch::splice::{self, Site};
use crate::convert::relaunch::words::{Line, line};
use crate::convert::relaunch::work::Work;
use crate::convert::relaunch::{Outcome, Style, contract};
use crate::job::{Starter, WrapperKind};

/// Edits, replaces or adds the srun or mpirun in front. Returns the earliest place that it wrote at.
pub fn write(
    draft: &mut Draft,
    work: &Work,
    change: &Change,
    site: Site,
    lines: &mut Vec<Line>,
    preparation: &mut Vec<String>,
) -> Outcome<Site> {
    let (job, environment) = (draft.job, work.environment());
    let wanted = if work.to == Style::Mpirun { Starter::Mpirun } else { Starter::Srun };
    if let Some(step) = work.step.filter(|step| step.starter == wanted) {
        return srun::edit(draft, work, step, change).map(|()| site);
    }
    if !work.has_step_after() {
        return Ok(site);
    }
    match work.step {
        Some(step) if step.starter == Starter::Mpirun => preparation.extend(mpirun::retire(draft, work, step)?),
        Some(step) => srun::retire(draft, step)?,
        None => {}
    }
    let new = if wanted == Starter::Mpirun {
        mpirun::write(work, change)
    } else {
        [line("srun"), srun::options(job, work, change)].concat()
    };
    let (call, old) = match (
        work.step,
        work.launch.wrappers.first().filter(|wrapper| !wrapper.under_launcher && !contract::is_adapter(wrapper)),
    ) {
        (Some(step), _) => (job.call(step.call), step.words),
        (None, Some(wrapper)) if wrapper.kind != WrapperKind::Script => (job.call(wrapper.call), &wrapper.words[..0]),
        (None, _) => {
            lines.insert(0, new);
            return Ok(site);
        }
    };
    let own = splice::site(draft, call, old.first().unwrap_or(&call.args[0]))?;
    splice::splice(draft, call, old, Some((own, &[new])), environment).map(|()| own)
}
