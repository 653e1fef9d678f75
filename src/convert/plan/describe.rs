//! Tells the user what becomes of a launch, what that rests on, and what it now needs.

use super::{LaunchPlan, Route, adapter};
use crate::convert::outcome::{Note, Notes, place};
use crate::convert::read::{environment, program, task};
use crate::convert::workload::{Follows, Style};
use crate::job::WrapperKind;
use crate::job::program::effects::Framework;
use crate::lint::wording::{brief, plural};
use crate::shell::quote;
use crate::text::source::SourceFile;

const AFFINITY: &str = "sched_getaffinity";

pub fn tell(plan: &LaunchPlan, notes: &mut Notes) {
    let route = &plan.route;
    let (job, old, new) = (route.job, route.old_name(), route.to.name());
    let workers = plural(route.workers(), "worker");
    notes.tell(
        job,
        job.call(route.launch.call).span(),
        format!("{new} now starts the {workers} of each node, in place of {old}"),
    );
    if let Some(signal) = plan.forwarded_signal {
        notes.add(Note::General(format!(
            "each task hands {signal}, which --signal sends, on to {new}'s workers"
        )));
        notes.add(Note::Assumes(format!(
            "a second {signal} does no harm, at a site where Slurm signals the children of a task too"
        )));
        notes.add(Note::Needs("pkill beside the launcher".into()));
        if route.from == Style::Srun
            && (route.source.behaviour.is_none() || !program::handles_signals(job))
        {
            notes.add(Note::Assumes(format!(
                "the program sets its own handler for {signal}, and does not leave that to Lightning"
            )));
        }
    }
    let name = route
        .launch
        .program
        .entry_word()
        .map_or("", |word| word.text());
    match (route.source.behaviour, &plan.adapter) {
        (Some(behaviour), Some(adapter)) => {
            let read = adapter.variables.iter().find_map(|own| Some((own.0, program::lookup(behaviour, own.0)?)));
            let why = read.map_or(String::new(), |(name, span)| {
                let reader = if job.text(span).contains(name) { "the program" } else { "the program or a library" };
                format!(", since {reader} reads {name} ({})", place(job, span))
            });
            notes.add(Note::General(format!("each worker first gets what {old} gave it{why}")));
        }
        (Some(_), None) if plan.lost.is_empty() => {}
        (Some(behaviour), None) if let Some((_, failure)) = behaviour.failure() => {
            notes.add(Note::General(format!("under {old}, the program stopped with an error ({})", place(job, failure.site.span))));
        }
        (Some(behaviour), None) => {
            notes.add(Note::General(format!("{} was read, and does the same under {new}", behaviour.entry)));
        }
        (None, _) if route.source.outline.is_some() => {
            if route.from == Style::Srun && job.needs_old_lightning(route.launch) {
                notes.add(Note::General("each worker first gets Slurm's variables, since the program needs Lightning 1, which may go by those under any launcher".into()));
            }
            let reader = if adapter::follows_launcher(route) { "the program leaves its ranks to Lightning" } else { "the program's libraries read only ranks and their number" };
            notes.add(Note::Assumes(format!(
                "{reader}, since `{}` could not be followed; it keeps any other variable that its repository names", brief(name)
            )));
        }
        (None, Some(_)) if route.goal.reads.is_none() => notes.add(Note::General(format!(
            "`{}` could not be read in full, so each worker gets all that {old} gave it; `--program-reads` leaves out what it does not need",
            brief(name)
        ))),
        _ => {}
    }
    if route.source.behaviour.is_none() && !route.keeps_tasks() {
        let has_given_address = route.to.is_elastic()
            && !plan
                .adapter
                .as_ref()
                .is_some_and(|adapter| adapter.opens_port);
        let address = if has_given_address {
            ", and takes its address from MASTER_ADDR and MASTER_PORT"
        } else {
            ""
        };
        notes.add(Note::Assumes(format!(
            "the program does not call MPI{address}"
        )));
    }
    let cpus = route
        .source
        .behaviour
        .and_then(|own| program::lookup(own, "SLURM_CPUS_PER_TASK"));
    if let Some(span) = cpus
        .filter(|_| route.launcher().is_some() && route.to == Style::Srun && route.workers() > 1)
    {
        notes.add(Note::Assumes(format!(
            "the program can do with one worker's CPUs in SLURM_CPUS_PER_TASK ({}), where it got a node's", place(job, span)
        )));
    }
    let shares_cpus =
        route.from.starts_workers() != route.to.starts_workers() && route.workers() > 1;
    let is_configured =
        |file: &SourceFile| !file.name.ends_with(".py") && file.text.contains(AFFINITY);
    if shares_cpus && (program::has_code(job, AFFINITY) || job.files.iter().any(is_configured)) {
        let whose = if route.to.starts_workers() {
            "its node's"
        } else {
            "only its own"
        };
        notes.add(Note::Assumes(format!(
            "each worker can do with {whose} CPUs where it asks {AFFINITY}"
        )));
    }
    let is_counted_outside = route.workload.workers.follows != Follows::Nothing;
    if route.to == Style::Accelerate && route.workload.is_on_one_node && is_counted_outside {
        notes.add(Note::Assumes(
            "there are at least 2 workers, since accelerate refuses --multi_gpu with one".into(),
        ));
    }
    if let Some(name) = changed_count(plan) {
        notes.add(Note::Assumes(format!(
            "the program can do with srun's {name}, where its workers had the batch shell's"
        )));
    }
    let sees_more = route.workload.environment.has_own_gpu
        && !plan
            .adapter
            .as_ref()
            .is_some_and(|adapter| adapter.picks_gpu);
    if sees_more && route.to.starts_workers() && route.goal.reads.is_some() {
        notes.add(Note::Assumes(
            "the program takes the GPU that LOCAL_RANK numbers, since each worker now sees all of its node's".into(),
        ));
    }
    if route.has_srun() != route.has_srun_after() && environment::lists_all_gpus(route.launch) {
        notes.add(Note::Assumes(
            "the job sees its own GPUs only, or whole nodes, so that its CUDA_VISIBLE_DEVICES is srun's".into(),
        ));
    }
    if route.to == Style::Deepspeed
        && !plan
            .adapter
            .as_ref()
            .is_some_and(|adapter| adapter.restores_gpus)
    {
        notes.add(Note::Assumes(
            "the job sees its own GPUs only, or whole nodes, since deepspeed numbers them from 0"
                .into(),
        ));
    }
    for need in [launcher_need(route), library_need(plan)]
        .into_iter()
        .flatten()
    {
        notes.add(Note::Needs(need));
    }
}

/// A variable that the program names, and that a first srun sets anew for each worker.
fn changed_count(plan: &LaunchPlan) -> Option<&'static str> {
    let (route, source) = (&plan.route, plan.route.source);
    let is_named = |name: &&str| match (source.behaviour, &source.outline) {
        (Some(behaviour), _) => {
            !plan.rests_on_program && program::lookup(behaviour, name).is_some()
        }
        (_, outline) => outline.as_ref().is_some_and(|own| own.names(name)),
    };
    let names = [
        "SLURM_NTASKS",
        "SLURM_NPROCS",
        "SLURM_CPUS_PER_TASK",
        "SLURM_PROCID",
        "SLURM_LOCALID",
    ];
    let gains_srun = route.to == Style::Srun && !route.has_srun();
    names.into_iter().filter(|_| gains_srun).find(is_named)
}

fn library_need(plan: &LaunchPlan) -> Option<String> {
    const NEW_LIGHTNING: &str = "Lightning 2.1 or newer, which follows the launcher and not Slurm";
    if adapter::follows_launcher(&plan.route) {
        return Some(NEW_LIGHTNING.into());
    }
    let (route, behaviour) = (&plan.route, plan.route.source.behaviour?);
    let uses_deepspeed = behaviour
        .first()
        .groups
        .iter()
        .any(|group| group.framework == Framework::Deepspeed);
    match route.to {
        Style::Mpirun if uses_deepspeed && plan.adapter.is_none() => {
            Some("mpi4py, through which DeepSpeed finds its ranks".into())
        }
        to if to.is_elastic()
            && route.from == Style::Srun
            && program::is_lightning(behaviour)
            && plan.adapter.is_none() =>
        {
            Some(NEW_LIGHTNING.into())
        }
        _ => None,
    }
}

/// Where the new launcher must be installed.
fn launcher_need(route: &Route) -> Option<String> {
    let (job, launch, name) = (route.job, route.launch, route.to.name());
    let enters_container = (launch.wrappers.iter())
        .skip_while(|wrapper| !wrapper.is_shell())
        .any(|wrapper| wrapper.kind == WrapperKind::Container);
    let is_outside = route.launcher().is_none() && route.source.call.index < launch.program_call;
    Some(match route.to {
        Style::Srun => return None,
        Style::Mpirun => "Open MPI's mpirun, built with Slurm support, on PATH".into(),
        _ if route.launcher().is_none() && job.is_opaque(launch)
            || is_outside && enters_container =>
        {
            let worker = quote::word(route.source.worker[0].text());
            format!(
                "{name} on PATH outside any container or environment that the worker, {worker}, enters"
            )
        }
        _ if let Some(call) =
            task::activation(job, launch).filter(|call| call.index > route.source.call.index) =>
        {
            format!(
                "{name} on PATH already before the task runs `{}`",
                brief(job.text(call.span()))
            )
        }
        _ if launch.containers().next().is_some() => format!("{name} inside the container"),
        _ => format!("{name} installed for the job's Python"),
    })
}
