//! Open MPI's mpirun.

use super::Draft;
use crate::convert::outcome::Outcome;
use crate::convert::plan::{HeaderChange, Route, obstacles};
use crate::convert::read::script;
use crate::convert::words::{Line, Word, line};
use crate::convert::workload::Style;
use crate::job::Step;

/// Left to itself, Open MPI would pin each rank to one core.
pub fn write(route: &Route, header: &HeaderChange) -> Line {
    let (workers, crowded) = (
        route.workers(),
        if header.tasks < route.workers() {
            " --oversubscribe"
        } else {
            ""
        },
    );
    let total = route.nodes().times(&Word::text(workers));
    [
        line("mpirun -np"),
        vec![total],
        line(&format!(
            "--map-by ppr:{workers}:node --bind-to none{crowded}"
        )),
    ]
    .concat()
}

/// Checks that an mpirun can go, and returns the exports that stand in for its `-x NAME=value`.
pub fn retire(draft: &mut Draft, step: &Step) -> Outcome<Option<String>> {
    let (job, mut exports) = (draft.job, Vec::new());
    script::all_options_read(job, &step.options, "remove it")?;
    for setting in &step.options.settings {
        let text = setting.value().text;
        match (setting.name(), setting.value().split_once(job.arena, '=')) {
            ("x", Some((name, value))) => {
                let value = Word::spell(job, value, setting.span())?.assigned();
                exports.push(
                    if value.trim_matches(['$', '{', '}']) == name.text && value.starts_with('$') {
                        format!("export {}", name.text)
                    } else {
                        format!("export {}={value}", name.text)
                    },
                );
            }
            ("x" | "np" | "npernode" | "pernode" | "oversubscribe" | "allow-run-as-root", _) => {}
            // `--map-by node` deals the ranks out in turn.
            ("map-by", _) if !text.contains("PE=") && !text.starts_with("node") => {}
            ("bind-to", _) if text == "none" => {}
            (name @ ("bind-to" | "mca" | "tag-output"), _) => {
                draft.tell(setting.span(), format!("dropped mpirun's --{name}"))
            }
            _ => return obstacles::no_equivalent(job, setting, Style::Mpirun, Style::Srun),
        }
    }
    Ok((!exports.is_empty()).then(|| exports.join("\n")))
}
