//! Open MPI's mpirun.

use super::total;
use crate::convert::Note;
use crate::convert::relaunch::draft::Draft;
use crate::convert::relaunch::header::Change;
use crate::convert::relaunch::words::{Line, line};
use crate::convert::relaunch::work::Work;
use crate::convert::relaunch::{Outcome, Style, obstacles};
use crate::job::Step;

/// Left to itself, Open MPI would pin each rank to one core.
pub fn write(work: &Work, change: &Change) -> Line {
    let crowded = if change.header_tasks < work.workers { " --oversubscribe" } else { "" };
    [
        line("mpirun -np"),
        vec![total(work.one_node, work.workers)],
        line(&format!("--map-by ppr:{}:node --bind-to none{crowded}", work.workers)),
    ]
    .concat()
}

/// Checks that an mpirun can go, and returns the exports that stand in for its `-x NAME=value`.
pub fn retire(draft: &mut Draft, work: &Work, step: &Step) -> Outcome<Option<String>> {
    let (job, mut exports) = (draft.job, Vec::new());
    obstacles::all_options_read(job, &step.options, "remove it")?;
    for setting in &step.options.settings {
        match (setting.name(), setting.value().split_once(job.arena, '=')) {
            ("x", Some((name, value))) => {
                exports.push(format!("export {}={}", name.text, work.spell(job, value)?.assigned()))
            }
            ("x" | "np" | "npernode" | "pernode" | "oversubscribe" | "allow-run-as-root", _) => {}
            ("map-by", _) if !setting.value().text.contains("PE=") => {}
            ("bind-to", _) if setting.known() == Some("none") => {}
            (name @ ("bind-to" | "mca" | "tag-output"), _) => {
                draft.tell(setting.span(), format!("dropped mpirun's --{name}"))
            }
            _ => return obstacles::no_equivalent(job, setting, Style::Mpirun, Style::Srun),
        }
    }
    draft.note(Note::General(
        "the workers are no longer MPI ranks, so a program that itself calls MPI will not work".into(),
    ));
    Ok((!exports.is_empty()).then(|| exports.join("\n")))
}
