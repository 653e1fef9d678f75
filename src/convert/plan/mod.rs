//! Decides what a change of launcher has to write, or declines it. Every place that could see the change is accounted for here.

mod adapter;
mod address;
mod describe;
mod endings;
mod exports;
pub mod header;
pub mod obstacles;
mod options;
mod peers;
mod route;
pub mod task_count;

use crate::convert::adapter::Adapter;
use crate::convert::outcome::{Notes, Outcome, decline};
use crate::convert::read::{Source, count, script};
use crate::convert::words::{Line, Word};
use crate::convert::workload::{Follows, Goal, Rendezvous, Variable};
use crate::job::{Backend, Given, Job};
use crate::text::source::Span;
pub use adapter::Fit;
pub use address::{Address, first_node_variable, has_port};
pub use exports::Export;
pub use header::HeaderChange;
pub use options::{OVERWRITTEN, THREAD_COUNT, option_behind};
pub use route::Route;

pub struct Plan<'j, 'a> {
    pub header: HeaderChange,
    pub launches: Vec<LaunchPlan<'j, 'a>>,
    /// The launches that do not run as the job stands, and keep their launcher.
    pub left: Vec<Span>,
    pub notes: Notes,
}

/// One launch as it is to be.
pub struct LaunchPlan<'j, 'a> {
    pub route: Route<'j, 'a>,
    pub nodes: Word,
    /// On each node.
    pub workers: Word,
    /// `None` on one node, unless the script has a variable for it.
    pub node_rank: Option<Word>,
    pub address: Address,
    pub exports: Vec<Export>,
    /// The new launcher's further options.
    pub options: Vec<Line>,
    /// The signal that must go past the new launcher to its workers.
    pub forwarded_signal: Option<&'static str>,
    pub adapter: Option<Adapter>,
    /// The new launcher itself puts `--local_rank` first.
    pub adds_rank_argument: bool,
    /// The variables that no longer tell a worker what they did.
    pub lost: Vec<Variable>,
    /// It leaves out what the program seems not to need, so the program's effects have to be compared.
    pub rests_on_program: bool,
}

pub fn plan<'j, 'a>(
    job: &'j Job<'a>,
    sources: &'j [Source<'j, 'a>],
    goal: Goal,
    fit: Fit,
    mut notes: Notes,
) -> Outcome<Plan<'j, 'a>> {
    let routes: Vec<Route> = sources
        .iter()
        .map(|source| Route::new(job, source, goal))
        .collect();
    routes
        .iter()
        .try_for_each(|route| obstacles::check(route, &mut notes))?;
    let header = header::change(job, &routes, &mut notes);
    let left = task_count::check(job, &routes, &header, &mut notes)?;
    let launches = routes
        .into_iter()
        .map(|route| launch(route, &header, fit, &mut notes))
        .collect::<Outcome<_>>()?;
    Ok(Plan {
        header,
        launches,
        left,
        notes,
    })
}

fn launch<'j, 'a>(
    route: Route<'j, 'a>,
    header: &HeaderChange,
    fit: Fit,
    notes: &mut Notes,
) -> Outcome<LaunchPlan<'j, 'a>> {
    let job = route.job;
    endings::check(&route)?;
    let fitted = adapter::fit(&route, header, fit);
    if fitted.adapter.as_ref().is_some_and(|own| own.picks_gpu) && job.is_for_amd_gpus() {
        let reason =
            "each task has an AMD GPU of its own, and the site decides which variable says so";
        return decline(
            job,
            route.span(),
            reason,
            "let every task see all GPUs, with --gpus-per-node",
        );
    }
    let own = |given: Option<Given>| {
        let written = given.filter(|given| given.span.in_script())?;
        Word::expansion(job, written.value).map(|piece| Word(vec![piece]))
    };
    let own_nodes = route.launcher().and_then(|launcher| own(launcher.nodes));
    let (own_nodes, node_rank) = if route.workload.is_on_one_node {
        let rank = route
            .launcher()
            .and_then(|launcher| own(launcher.node_rank));
        own_nodes
            .zip(rank)
            .filter(|_| can_be_told_of_nodes(&route))
            .unzip()
    } else {
        (own_nodes, Some(node_rank(&route)?))
    };
    let plan = LaunchPlan {
        route,
        nodes: own_nodes.unwrap_or_else(|| route.nodes()),
        workers: workers(&route, notes)?,
        node_rank,
        address: address::choose(&route, &fitted)?,
        exports: exports::all(&route),
        options: options::carried(&route, notes)?,
        forwarded_signal: endings::signal_to_forward(&route)?,
        adapter: fitted.adapter,
        adds_rank_argument: fitted.adds_rank_argument,
        lost: fitted.lost,
        rests_on_program: fitted.rests_on_program,
    };
    describe::tell(&plan, notes);
    Ok(plan)
}

/// Is a launch on one node written so that other values of its variables would give it several?
fn can_be_told_of_nodes(route: &Route) -> bool {
    let has_address = matches!(
        route.workload.rendezvous,
        Rendezvous::At {
            host: Some(_),
            port: Some(_),
            is_dynamic: false
        }
    );
    has_address && route.keeps_tasks() && route.to.is_elastic()
}

/// Only a launcher can be given a variable. srun and mpirun go by the header's tasks, which are a number.
fn workers(route: &Route, notes: &mut Notes) -> Outcome<Word> {
    let (job, count) = (route.job, &route.workload.workers);
    if let Some(piece) = count.spelt.clone().filter(|_| route.to.starts_workers()) {
        return Ok(Word(vec![piece]));
    }
    let at = route
        .launcher()
        .and_then(count::option)
        .map_or(route.span(), |option| option.span());
    let reason = match count.follows {
        Follows::Nothing => return Ok(Word::text(count.n)),
        Follows::Gpus(followed) => {
            notes.tell(
                job,
                at,
                format!("the number of workers followed {followed}, and is now fixed; change it along with the GPUs"),
            );
            return Ok(Word::text(count.n));
        }
        Follows::Submission => format!(
            "the number of workers can be overridden at submission, and {} would need it fixed",
            route.to.name()
        ),
        Follows::WholeNode => {
            "under --exclusive the workers follow all of a node's GPUs, and their number is not known".into()
        }
    };
    decline(job, at, reason, "write it as a number")
}

/// In a loop over the nodes each step has one node, so only the script knows which.
fn node_rank(route: &Route) -> Outcome<Word> {
    let Some(launcher) = route
        .launcher()
        .filter(|_| script::is_loop_over_nodes(route.launch))
    else {
        return Ok(Word::task("$SLURM_NODEID"));
    };
    let own = launcher
        .node_rank
        .and_then(|rank| Word::expansion(route.job, rank.value));
    match own {
        _ if !route.to.is_elastic() => {
            let reason = format!(
                "a loop starts one launcher on each node, and {} needs one step for all",
                route.to.name()
            );
            decline(
                route.job,
                route.span(),
                reason,
                "start the launchers with one srun",
            )
        }
        Some(piece) => Ok(Word(vec![piece])),
        None if launcher.rendezvous.backend == Backend::Dynamic => Ok(Word::text(0)),
        None => decline(
            route.job,
            route.span(),
            "each turn of the loop must give its node's rank in a variable",
            "use one",
        ),
    }
}
