//! GPU requests that do not add up. The tests on the lab compare these with sbatch itself.

use super::{Conflict, STRICT};
use crate::doubt::Doubts;
use crate::shell::options::{Options, Setting};
use crate::slurm::{Asked, Count, Releases, Request, values};
use crate::text::plural::plural;

/// Why the counts get a job refused: of the reasons that hold on any of `releases`, the first that holds most widely.
pub fn in_counts(options: &Options, request: &Request, releases: Releases) -> Option<Conflict> {
    if !request.asks_for_gpus() {
        return None;
    }
    let all = [
        mixed_types(options),
        with_nodes(request),
        total_with_tasks(request),
        node_with_tasks(request),
        with_tasks_per_gpu(request),
        with_placement(request),
    ];
    let holding = all
        .into_iter()
        .flatten()
        .filter(|conflict| conflict.releases.overlaps(releases));
    holding.min_by_key(|conflict| conflict.releases != Releases::ALL)
}

/// A --gpus-per-task that has no task count to go with it, and the releases that refuse that.
pub fn without_task_count(request: &Request) -> Option<(Count, Releases)> {
    // sbatch takes --nodes for a task count too, but not if --cpus-per-task is given.
    let counts_by_nodes = request.nodes.is_given()
        && (request.tasks_per_node.is_given() || !request.cpus_per_task.is_given());
    let is_counted =
        request.tasks.or(request.gpus).is_given() || counts_by_nodes || request.partial;
    let releases = if request.tasks_per_node.is_given() {
        Releases::since(2302)
    } else {
        Releases::ALL
    };
    Some((
        request.gpus_per_task.count().filter(|_| !is_counted)?,
        releases,
    ))
}

/// An option that counts something for each GPU in a job that asks for none, and the releases that refuse that.
pub fn without_gpus<'o, 'a>(
    options: &'o Options<'a>,
    request: &Request,
) -> Option<(&'o Setting<'a>, Releases)> {
    const NEEDY: [(&str, Releases); 3] = [
        ("mem-per-gpu", Releases::ALL),
        ("ntasks-per-gpu", Releases::ALL),
        ("cpus-per-gpu", Releases::since(2302)),
    ];
    let has_gpus = request
        .gpus
        .or(request.node_gpus())
        .or(request.gpus_per_task)
        .is_given()
        || request.tasks_per_gpu.is_given() && request.tasks.or(request.nodes).is_given();
    NEEDY
        .into_iter()
        .filter(|_| !has_gpus)
        .find_map(|(name, releases)| Some((options.get(name)?, releases)))
}

fn gpus(count: Count) -> String {
    plural(count.n, "GPU")
}

fn nodes(request: &Request) -> Option<Count> {
    request
        .nodes
        .count()
        .map(|nodes| request.lowered_by_sbatch(nodes))
}

/// The nodes that the tasks fill, at the most that one node takes.
fn filled_nodes(request: &Request) -> Option<Count> {
    let (tasks, each) = request.tasks.count().zip(request.tasks_per_node.count())?;
    Some(tasks.per_rounded_up(each))
}

/// --gpus against the number of nodes.
fn with_nodes(request: &Request) -> Option<Conflict> {
    let (total, each, asked) = (
        request.gpus.count()?,
        request.node_gpus().count(),
        nodes(request),
    );
    let needed = filled_nodes(request).filter(|_| !request.nodes.is_given());
    if let Some(nodes) = asked
        .or(needed)
        .filter(|nodes| total.n < nodes.n && each.is_none())
    {
        let why = format!("{} cannot cover {} nodes", gpus(total), nodes.n);
        return Conflict::of_counts(
            if asked.is_some() {
                Releases::ALL
            } else {
                STRICT
            },
            why,
            total,
            nodes,
        );
    }
    let releases = match total.per(each?) {
        Some(implied)
            if needed.is_some_and(|nodes| nodes.n > implied.n)
                && request.cpus_per_gpu.is_given() =>
        {
            STRICT
        }
        Some(implied)
            if asked.map_or(needed.is_none_or(|nodes| nodes.n <= implied.n), |nodes| {
                nodes.n == implied.n
            }) =>
        {
            return None;
        }
        _ => Releases::ALL,
    };
    Conflict::of_counts(
        releases,
        format!("{} in all is not {} on each node", gpus(total), each?.n),
        total,
        each?,
    )
}

/// --gpus against --gpus-per-task.
fn total_with_tasks(request: &Request) -> Option<Conflict> {
    let (total, each, on_node) = (
        request.gpus.count()?,
        request.gpus_per_task.count()?,
        request.tasks_per_node.count(),
    );
    let tasks = match (request.tasks, request.tasks_per_node) {
        (Asked::No, Asked::No) => {
            nodes(request).filter(|_| !request.cpus_per_task.is_given() && !request.partial)
        }
        (Asked::No, _) if request.nodes.is_given() => on_node
            .zip(nodes(request))
            .map(|(each, nodes)| each.times(nodes)),
        (Asked::No, _) => on_node,
        (tasks, _) => tasks.count(),
    };
    let releases = match total.per(each) {
        Some(implied) if tasks.is_none_or(|tasks| tasks.n == implied.n) => return None,
        // Later releases add nodes until the tasks fit.
        Some(implied) if !request.nodes.or(request.tasks).is_given() && implied.n > tasks?.n => {
            Releases::before(2302)
        }
        _ => Releases::ALL,
    };
    Conflict::of_counts(
        releases,
        format!("{} in all is not {} for each task", gpus(total), each.n),
        total,
        each,
    )
}

/// The GPUs of a node against --gpus-per-task.
fn node_with_tasks(request: &Request) -> Option<Conflict> {
    let (on_node, each) = (request.node_gpus().count()?, request.gpus_per_task.count()?);
    let (implied, nodes) = (on_node.per(each), nodes(request));
    let fits = implied.is_some_and(|implied| match (request.tasks_per_node, request.tasks) {
        (Asked::Yes(asked), _) => asked.n == implied.n,
        (_, Asked::Yes(tasks)) => tasks
            .per(implied)
            .is_some_and(|needed| nodes.is_none_or(|nodes| nodes.n == needed.n)),
        (Asked::No, Asked::No) => request.partial || request.gpus.is_given() || implied.n == 1,
        _ => true,
    });
    // 22.05 takes a job on several nodes whose tasks would just fill one of them.
    let fills_one = request.nodes.count().is_some_and(|nodes| nodes.n > 1)
        && !request.tasks_per_node.or(request.gpus).is_given()
        && implied
            .zip(request.tasks.count().or(nodes))
            .is_some_and(|(fitting, tasks)| fitting.n == tasks.n);
    let why = || {
        format!(
            "at {} for each task, the tasks of a node do not add up to its {}",
            gpus(each),
            gpus(on_node)
        )
    };
    (!fits).then(|| {
        Conflict::of_counts(
            if fills_one { STRICT } else { Releases::ALL },
            why(),
            on_node,
            each,
        )
    })?
}

fn with_tasks_per_gpu(request: &Request) -> Option<Conflict> {
    let (each, tasks) = (request.tasks_per_gpu.count()?, request.tasks.count()?);
    if !request.gpus.or(request.node_gpus()).is_given() {
        let why = format!(
            "{} tasks is not a multiple of {} for each GPU",
            tasks.n, each.n
        );
        return (tasks.n > each.n && tasks.per(each).is_none())
            .then(|| Conflict::of_counts(Releases::ALL, why, each, tasks))?;
    }
    // Without a node count, or with CPUs for each GPU, Slurm may find room for the rest.
    let nodes = nodes(request).filter(|_| !request.cpus_per_gpu.is_given())?;
    let total = request.gpus.count().or(request
        .node_gpus()
        .count()
        .map(|on_node| on_node.times(nodes)))?;
    let why = format!(
        "{} with {} for each is no room for {} tasks",
        gpus(total),
        plural(each.n, "task"),
        tasks.n
    );
    (total.times(each).n < tasks.n).then(|| Conflict::of_counts(Releases::ALL, why, each, tasks))?
}

/// Too few tasks to stand on every node that has GPUs.
fn with_placement(request: &Request) -> Option<Conflict> {
    let (tasks, by_task) = (request.tasks.count()?, request.gpus_per_task.is_given());
    if let Some(most) = request
        .tasks_per_node
        .count()
        .filter(|most| by_task && tasks.n < most.n)
    {
        let why = format!(
            "GPUs for {} tasks on a node do not fit a job of {}",
            most.n,
            plural(tasks.n, "task")
        );
        return Conflict::of_counts(Releases::ALL, why, most, tasks);
    }
    let (nodes, filled) = match by_task {
        true => (nodes(request)?, filled_nodes(request)?),
        false if request.cpus_per_gpu.or(request.tasks_per_gpu).is_given() => return None,
        false => (
            request.gpus.count()?.per(request.node_gpus().count()?)?,
            tasks,
        ),
    };
    let why = || {
        format!(
            "the GPUs are on {} nodes, and the tasks fill {}",
            nodes.n, filled.n
        )
    };
    (filled.n < nodes.n).then(|| Conflict::of_counts(STRICT, why(), nodes, filled))?
}

fn mixed_types(options: &Options) -> Option<Conflict> {
    let asked = ["gres", "gpus", "gpus-per-node", "gpus-per-task"]
        .into_iter()
        .filter_map(|name| {
            let setting = options.get(name)?;
            let gpus = if name == "gres" {
                values::gres_gpus(setting.known()?)
            } else {
                values::gpus(setting.known()?)
            };
            gpus.filter(|gpus| gpus.count > 0)
                .map(|gpus| (gpus.model.is_some(), setting.span()))
        });
    let (typed, untyped) = (
        asked.clone().find(|asked| asked.0)?,
        asked.clone().find(|asked| !asked.0)?,
    );
    let why = "one GPU request names a type and another does not".into();
    Some(Conflict {
        releases: Releases::ALL,
        why,
        at: untyped.1,
        other: typed.1,
        doubts: Doubts::NONE,
    })
}
