//! Works out which of the old launcher's gifts each worker must still get.

use super::{HeaderChange, Route};
use crate::convert::adapter::Adapter;
use crate::convert::read::program::OWN_ADDRESS;
use crate::convert::read::{names_address, program, rank_argument};
use crate::convert::workload::{
    Meaning, OF_LAUNCHERS_TASK, RankArgument, Reads, Rendezvous, Style, Variable,
};
use crate::job::program::Behaviour;
use crate::shell::eval::Variable as ShellVariable;

/// By these a program tells that a launcher has started it.
const SIGNS_OF_LAUNCHER: [&str; 4] = ["RANK", "LOCAL_RANK", "WORLD_SIZE", RUN_ID];
/// By these, as by `OWN_ADDRESS`, a program or a library that it imports may choose where its workers meet.
const ADDRESS_SIGNS: [&str; 3] = ["dist_url", "idr_torch", "submitit"];
const RUN_ID: &str = "TORCHELASTIC_RUN_ID";

/// How much an adapter keeps for a program that can be read. Each is tried in turn, until the program does what it did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Nothing, since the program knows the new launcher too.
    Plain,
    /// What the program looks for.
    Needed,
    /// All that a program which cannot be read would get, and nothing that is new to it.
    Everything,
}

pub struct Fitted {
    pub adapter: Option<Adapter>,
    pub adds_rank_argument: bool,
    pub lost: Vec<Variable>,
    pub rests_on_program: bool,
}

pub fn fit(route: &Route, header: &HeaderChange, fit: Fit) -> Fitted {
    let (job, given, declared) = (route.job, &route.workload.environment, route.goal.reads);
    let seen = route.source.behaviour;
    let mut changing = changing(route);
    let fit = match seen {
        Some(behaviour) if fit == Fit::Plain && !may_be_plain(route, behaviour, &changing) => {
            Fit::Needed
        }
        Some(_) => fit,
        None => Fit::Everything,
    };
    let looks_for = |variable: &Variable| {
        let is_lightnings = |behaviour| {
            program::is_lightning(behaviour) && variable.is_usual && route.from != Style::Srun
        };
        seen.is_some_and(|behaviour| {
            let is_looked_up = if OF_LAUNCHERS_TASK.contains(variable) {
                !program::uses(job, behaviour, variable.name).is_empty()
            } else {
                program::lookup(behaviour, variable.name).is_some()
            };
            is_looked_up
                || route.source.may_also_read(job, variable.name)
                || is_lightnings(behaviour)
        })
    };
    let outline = route.source.outline.as_ref();
    let is_lightning = follows_launcher(route);
    let is_unseen = seen.is_none() && given.relied_on.iter().any(|own| own.name == "SLURM_NTASKS");
    let is_kept = |variable: &Variable| match (declared, fit) {
        _ if given.read_by_shell.contains(variable) => true,
        _ if let Some(outline) = outline => {
            outline.names(variable.name)
                || !is_lightning
                    && given.relied_on.contains(variable)
                    && is_read_by_libraries(variable)
        }
        (Some(reads), _) => reads.variables().contains(variable),
        (None, Fit::Plain) => false,
        (None, Fit::Needed) => looks_for(variable),
        (None, Fit::Everything) => {
            // Some sites' libraries go by these, and would pair the new ranks with the old count.
            let may_count = variable.counts_step() && is_unseen && !route.goal.is_from_scratch;
            given.relied_on.contains(variable) && (seen.is_none() || is_read_by_libraries(variable))
                || may_count
                || looks_for(variable)
        }
    };
    // Libraries that are not followed take any one of torch's variables for a sign of all three.
    // Lightning before 2.0 does the same with Slurm's, and a program need not show which release it has.
    let uses_lightning = is_lightning || job.python_mentions("lightning");
    let trios: Vec<&[Variable]> = [Some(Reads::Torch), uses_lightning.then_some(Reads::Slurm)]
        .into_iter()
        .flatten()
        .map(Reads::variables)
        .filter(|trio| {
            changing
                .iter()
                .any(|own| trio.contains(own) && is_kept(own))
        })
        .collect();
    let kept: Vec<Variable> = changing
        .extract_if(.., |variable| {
            is_kept(variable) || trios.iter().any(|trio| trio.contains(variable))
        })
        .collect();

    let needs_argument = declared.is_none()
        && !(fit == Fit::Plain && seen.is_some_and(|own| rank_argument::is_overridden(job, own)));
    // A program that is handed torch's ranks, or forms its group itself, would show another address in its code.
    let takes_address = route.source.outline.is_some()
        && (!route.source.mappings.is_empty() || program::has_code(job, "init_process_group("))
        && !names_address(route.source.worker)
        && job
            .python_lines("init_method")
            .all(|line| line.contains("env://"))
        && !OWN_ADDRESS
            .iter()
            .chain(&ADDRESS_SIGNS)
            .any(|own| program::has_code(job, own));
    let is_unsaid = matches!(route.workload.rendezvous, Rendezvous::Own) && !takes_address;
    let opens_port = match (seen, fit) {
        _ if declared.is_some() || !route.to.is_elastic() => false,
        _ if given.has_own_port => true,
        _ if outline.is_some_and(|own| own.leaves_port_to_lightning) => false,
        (_, Fit::Plain) => false,
        _ if route.from.is_elastic() => false,
        (Some(behaviour), Fit::Needed) => {
            program::has_own_address(job, behaviour) || names_address(route.source.worker)
        }
        _ => is_unsaid || seen.is_some_and(|behaviour| program::has_own_address(job, behaviour)),
    };
    // A program that is said to read LOCAL_RANK takes it for the index of its GPU.
    let takes_index = declared == Some(Reads::Torch);
    let mut adapter = Adapter {
        variables: kept
            .iter()
            .map(|variable| (variable.name, value(route, variable.meaning)))
            .collect(),
        hidden: Vec::new(),
        restores_gpus: route.to == Style::Deepspeed && declared.is_none() && fit != Fit::Plain,
        picks_gpu: given.has_own_gpu
            && !header.binds_gpus(route)
            && (fit != Fit::Plain && !takes_index || route.to == Style::Mpirun),
        opens_port,
        names_port: opens_port
            && !seen.is_some_and(|own| program::has_own_port(job, own))
            && !sets_port_itself(route),
        cpus: given.cpus.as_ref().map(|cpus| cpus.0),
        rank_argument: given.rank_argument.filter(|_| needs_argument),
    };
    // Without `--rdzv_id` this is `none`, and a program that was not followed may take it for a number.
    let loses_id = outline.is_some() && !route.from.is_elastic()
        || route.to == Style::Accelerate && seen.is_none();
    if route.to.is_elastic() && loses_id && job.python_mentions(RUN_ID) {
        adapter
            .variables
            .push((RUN_ID, value(route, Meaning::JobId)));
    }
    // A program that finds LOCAL_RANK may take it for the index of a device that it no longer sees.
    let may_mislead =
        !takes_index && fit == Fit::Everything && (seen.is_some() || adapter.picks_gpu);
    if may_mislead && route.to.starts_workers() && adapter.rank_argument.is_none() {
        let is_new = |name: &&str| {
            !given
                .relied_on
                .iter()
                .any(|own| own.name.starts_with("RANK"))
                && route.environment().exported(name).is_none()
                && route.to.variables().iter().any(|own| own.name == *name)
        };
        adapter.hidden = SIGNS_OF_LAUNCHER.into_iter().filter(is_new).collect();
    }
    let only_argument = Adapter {
        rank_argument: Some(RankArgument::Underscore),
        ..Adapter::default()
    };
    let adds_rank_argument = route.to == Style::Deepspeed && adapter == only_argument;
    Fitted {
        adapter: Some(adapter).filter(|adapter| !adapter.is_empty() && !adds_rank_argument),
        adds_rank_argument,
        lost: changing,
        rests_on_program: fit != Fit::Everything,
    }
}

/// Does the worker's own shell always set `MASTER_PORT` to a constant?
fn sets_port_itself(route: &Route) -> bool {
    let port = route.launch.environment.get("MASTER_PORT");
    let is_constant = |own: &&ShellVariable| {
        let is_literal = own.value().is_some_and(|value| value.literal().is_some());
        is_literal && own.exported && !own.doubtful && !route.job.text(own.span).contains('$')
    };
    let mut sets = route.job.trace.assignments.iter();
    route.launcher().is_none()
        && port.filter(is_constant).is_some_and(|own| {
            sets.any(|set| set.span == own.span && set.calls_before > route.source.call.index)
        })
}

/// Is it a program that could not be followed, and whose Lightning will go by the new launcher?
pub fn follows_launcher(route: &Route) -> bool {
    let outline = route.source.outline.as_ref();
    outline.is_some_and(|outline| outline.leaves_it_to_lightning)
        && route.from == Style::Srun
        && route.to.is_elastic()
        && !route.workload.environment.has_own_gpu
        && !route.workload.environment.has_own_port
}

/// Libraries outside the repository take a worker's place from these. Lightning and fairseq count a node's tasks too.
fn is_read_by_libraries(variable: &Variable) -> bool {
    match variable.meaning {
        Meaning::Rank | Meaning::LocalRank => true,
        Meaning::WorldSize => variable.name != "SLURM_NPROCS",
        Meaning::LocalWorldSize => !variable.name.starts_with("LOCAL_"),
        _ => variable.is_about_nodes(),
    }
}

/// The variables that a worker gets now, or is said to read, and that the new launcher does not give the same meaning.
fn changing(route: &Route) -> Vec<Variable> {
    let to = route.to;
    let shares_cpus = route.workers() > 1
        && route
            .step
            .is_some_and(|step| step.layout.cpus_per_task.is_some());
    let changes = |variable: &&Variable| match variable.meaning {
        _ if to.variables().contains(variable) => false,
        _ if variable.is_about_nodes() => to == Style::Mpirun,
        _ if is_its_own_task(route) && variable.name.starts_with("SLURM_") => false,
        Meaning::CpusPerWorker => to.starts_workers() && shares_cpus,
        _ => true,
    };
    let declared = route.goal.reads.map_or(&[][..], |reads| reads.variables());
    let mut all: Vec<Variable> = Vec::new();
    let of_task = route.launcher().is_some()
        && route.has_srun()
        && !to.starts_workers()
        && (route.workers() > 1 || to == Style::Mpirun);
    let is_adapted = route
        .workload
        .environment
        .given
        .iter()
        .any(|own| own.name.starts_with("SLURM_"));
    let of_task = OF_LAUNCHERS_TASK.iter().filter(|_| of_task && !is_adapted);
    // Those of the task come last, since the others' values are taken from them.
    for variable in declared
        .iter()
        .chain(&route.workload.environment.given)
        .filter(changes)
        .chain(of_task)
    {
        if all.iter().all(|own| own.name != variable.name) {
            all.push(*variable);
        }
    }
    all
}

/// A node's only worker inherits Slurm's variables from its launcher, just as it had them.
pub fn is_its_own_task(route: &Route) -> bool {
    route.from == Style::Srun && route.to.starts_workers() && route.workers() == 1
}

/// Is it worth asking the program? Not if it reads what changes, and knows nothing of the new launcher.
fn may_be_plain(route: &Route, behaviour: &Behaviour, changing: &[Variable]) -> bool {
    let (job, mut names) = (
        route.job,
        route.to.variables().iter().map(|variable| variable.name),
    );
    let is_touched = changing
        .iter()
        .any(|variable| program::lookup(behaviour, variable.name).is_some());
    let knows_target = match route.to {
        Style::Srun => job.python_mentions("SLURM_PROCID") || program::is_lightning(behaviour),
        Style::Mpirun => job.python_mentions("OMPI_COMM") || job.python_mentions("deepspeed"),
        _ => {
            names.any(|name| program::lookup(behaviour, name).is_some())
                || job.python_mentions("RANK")
        }
    };
    let suits_lightning = route.to.is_elastic() || route.to == Style::Srun;
    (!is_touched || knows_target) && (suits_lightning || !program::is_lightning(behaviour))
}

/// Shell text that gives this under the new launcher.
fn value(route: &Route, meaning: Meaning) -> String {
    let to = route.to;
    let [rank, world, each] = [Meaning::Rank, Meaning::WorldSize, Meaning::LocalWorldSize]
        .map(|own| to.variable(own).unwrap_or(""));
    let nodes = if to == Style::Mpirun {
        format!("$(({world} / {each}))")
    } else {
        "$SLURM_NNODES".into()
    };
    match (meaning, to.variable(meaning)) {
        // Slurm sets this only where the option is given, and a lone task needs none.
        (Meaning::LocalWorldSize, _) if to == Style::Srun && route.workers() == 1 => "1".into(),
        (Meaning::Text(text), _) => text.into(),
        (Meaning::JobId, _) => "$SLURM_JOB_ID".into(),
        (_, Some(name)) => format!("${name}"),
        (Meaning::NodeRank, _) => format!("$(({rank} / {each}))"),
        (Meaning::WorkersOfEachNode, _) if route.workload.is_on_one_node => format!("${each}"),
        (Meaning::WorkersOfEachNode, _) => format!("\"${each}(x{nodes})\""),
        (Meaning::CpusPerWorker, _) => format!("$((SLURM_CPUS_PER_TASK / {each}))"),
        _ => nodes,
    }
}
