//! Divides the header's hardware among the new number of tasks.

use super::Route;
use crate::convert::outcome::Notes;
use crate::convert::workload::Style;
use crate::job::{Job, Starter};
use crate::lint::wording::plural;
use crate::slurm::Count;

/// What the header says for each node before and after. It holds the same hardware either way.
pub struct HeaderChange {
    pub old_tasks: u64,
    pub tasks: u64,
    pub old_cpus: Option<u64>,
    pub cpus: Option<u64>,
    pub gpus_per_task: Option<u64>,
    /// Its `--gpus-per-task` has to be written anew.
    pub recounts_gpus: bool,
    /// The launches take their shape from the header, and not from options of their own.
    pub is_inherited: bool,
}

impl HeaderChange {
    pub fn changes_tasks(&self) -> bool {
        self.old_tasks != self.tasks
    }

    /// Does Slurm itself give each worker its one GPU?
    pub fn binds_gpus(&self, route: &Route) -> bool {
        route.to == Style::Srun && self.gpus_per_task == Some(1)
    }
}

/// A count, however sure it is.
pub fn number(count: Option<Count>) -> Option<u64> {
    count.map(|count| count.n)
}

pub fn change(job: &Job, routes: &[Route], notes: &mut Notes) -> HeaderChange {
    let (request, held) = (&job.request, &job.allocation);
    let (old_tasks, old_cpus) = (
        number(held.tasks_per_node).unwrap_or(0),
        number(held.cpus_per_task),
    );
    let same = |a, b| number(a) == number(b);
    let inherits = |route: &Route| {
        route.step.is_none_or(|step| {
            same(step.layout.tasks, held.tasks)
                && same(step.layout.nodes, held.nodes)
                && (step.starter == Starter::Mpirun
                    || same(step.layout.cpus_per_task, held.cpus_per_task))
        })
    };
    let tasks = routes[0].tasks_after();
    let is_inherited = old_tasks > 0
        && routes
            .iter()
            .all(|route| inherits(route) && route.tasks_after() == tasks);
    let gpus_per_task = number(held.gpus_per_task);
    let mut change = HeaderChange {
        old_tasks,
        tasks: old_tasks,
        old_cpus,
        cpus: old_cpus,
        gpus_per_task,
        recounts_gpus: false,
        is_inherited,
    };
    if routes.iter().all(Route::keeps_tasks) {
        return change;
    }
    // The CPUs are divided anew only if that leaves the job the same number.
    let node_cpus = old_cpus.unwrap_or(1).saturating_mul(old_tasks);
    let cpus_follow_tasks =
        !request.cpus_per_gpu.is_given() && (old_cpus.is_some() || !request.exclusive);
    if is_inherited && tasks != old_tasks && (!cpus_follow_tasks || node_cpus.is_multiple_of(tasks))
    {
        change.tasks = tasks;
        change.cpus = cpus_follow_tasks
            .then(|| node_cpus / tasks)
            .filter(|&cpus| cpus > 1 || old_cpus.is_some());
    }
    for route in routes
        .iter()
        .filter(|route| route.to == Style::Srun && cpus_follow_tasks)
    {
        let (cpus, workers) = (
            number(route.launch.layout.cpus_per_node).unwrap_or(0),
            route.workers(),
        );
        if (1..workers).contains(&cpus) && !request.exclusive {
            let held = plural(cpus, "CPU");
            notes.tell(job, route.span(), format!("the job asks for {held} for {workers} workers, so srun needs --overcommit; to drop that, ask for a CPU for each"));
        }
        if cpus > workers && cpus % workers > 0 {
            let (left, kept) = (plural(cpus % workers, "CPU"), cpus / workers);
            notes.tell(job, route.span(), format!("{cpus} CPUs do not divide among {workers} workers: each gets {kept}, which leaves {left} of each node idle"));
        }
    }

    let is_reshaped = |route: &Route| {
        number(route.launch.layout.tasks_per_node) != Some(route.tasks_after())
            || route.to == Style::Mpirun
    };
    if change.changes_tasks() || routes.iter().any(is_reshaped) {
        // GPUs that were counted by task are counted anew, or by node if every worker is to see them all.
        let gpus = number(held.gpus_per_node).filter(|_| job.header.options().has("gpus-per-task"));
        let stays_bound = |route: &Route| {
            route.to.starts_workers()
                || route.to == Style::Srun && route.workload.environment.has_own_gpu
        };
        let is_by_task = routes.iter().all(stays_bound) && is_inherited && change.tasks == tasks;
        change.gpus_per_task = gpus.filter(|_| is_by_task).map(|gpus| gpus / tasks.max(1));
        change.recounts_gpus = gpus.is_some();
    }
    change
}
