use super::reporting::{label_source, label_tasks, mismatch, name_of};
use crate::job::program::effects::Source;
use crate::lint::rules::prelude::*;

pub fn check(report: &mut Report) {
    let job = report.job;
    for started @ (launch, behaviour) in job.behaviours() {
        let Some((first, second)) = behaviour.duplicate_rank() else {
            continue;
        };
        let rank = &second.group.rank;
        let help = match (&rank.source, job.launcher_name(launch)) {
            _ if second.process.child.is_some()
                && first.process.worker != second.process.worker =>
            {
                "the program starts its own processes: run it once on each node, with no launcher"
                    .into()
            }
            (Some(Source::Variable(read)), Some(starter))
                if read.name.starts_with("SLURM_") && starter != "srun" =>
            {
                format!(
                    "{} numbers Slurm's tasks, not {starter}'s workers: use srun alone, with one task for each GPU",
                    read.name
                )
            }
            _ => "give each worker a rank of its own, as torchrun does in RANK".to_owned(),
        };
        let (names, n) = (
            [first, second].map(|own| name_of(own.process)),
            rank.n.unwrap_or(0),
        );
        let message = match &names {
            // Processes that are started one by one have no numbers.
            [one, other] if one == other => {
                format!(
                    "two processes of worker {} both take rank {n}",
                    first.process.worker.rank
                )
            }
            [one, other] => format!("{one} and {other} both take rank {n}"),
        };
        let finding = mismatch(
            report,
            started,
            Effect::Crash,
            (second.group.site, "joins the group here"),
            message,
        );
        label_source(
            finding.given(behaviour.team.doubts()).help(help),
            launch,
            rank,
        );
        label_tasks(finding, launch);
    }
}
