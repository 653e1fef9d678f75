//! The arithmetic that turns a request into nodes, tasks, CPUs and GPUs.

use super::{Asked, Count, Request};
use crate::doubt::Doubts;
use crate::text::source::Span;

impl Request {
    fn default_of(&self, count: Count) -> Option<Count> {
        (!self.partial).then_some(count.given(Doubts::DEFAULT_COUNT))
    }

    /// sbatch lowers --nodes to --ntasks before the GPUs are counted.
    pub fn lowered_by_sbatch(&self, nodes: Count) -> Count {
        self.tasks
            .count()
            .filter(|tasks| tasks.n < nodes.n)
            .unwrap_or(nodes)
    }

    /// Slurm gives no more nodes than there are tasks, of which --ntasks-per-gpu may make more.
    pub fn no_more_than_tasks(&self, nodes: Count) -> Count {
        if self.tasks_per_gpu.is_given() {
            nodes
        } else {
            self.lowered_by_sbatch(nodes)
        }
    }

    fn node_count(&self) -> Option<Count> {
        use Asked::{No, Yes};
        match (
            self.nodes,
            self.tasks,
            self.tasks_per_node,
            self.gpus,
            self.node_gpus(),
        ) {
            (Yes(nodes), ..) => Some(self.no_more_than_tasks(nodes)),
            (No, Yes(tasks), Yes(each), ..) => Some(tasks.per_rounded_up(each)),
            (No, _, _, Yes(gpus), Yes(each)) => gpus.per(each),
            (No, Yes(tasks), ..) if tasks.n == 1 => self.default_of(tasks),
            (No, No, ..) if self.hosts.is_given() => self.default_of(self.hosts.count()?),
            (No, No, ..) => self.default_of(Count::fixed(1)),
            _ => None,
        }
    }

    /// What the job gets.
    pub fn allocation(&self) -> Layout {
        use Asked::{No, Yes};
        let nodes = self.node_count();
        let asked_gpus = self
            .gpus
            .count()
            .or_else(|| Some(self.node_gpus().count()?.times(nodes?)));
        let tasks = match (
            self.tasks_per_gpu,
            self.tasks,
            self.tasks_per_node,
            self.gpus_per_task,
        ) {
            (Yes(each), ..) if self.gpus.or(self.node_gpus()).is_given() => {
                asked_gpus.map(|gpus| each.times(gpus))
            }
            (_, No, No, Yes(each)) if self.gpus.is_given() => {
                asked_gpus.and_then(|gpus| gpus.per(each))
            }
            (No, No, No, _) => nodes.filter(|_| !self.by_hardware).and_then(|nodes| {
                self.default_of(Count {
                    span: Span::NOWHERE,
                    ..nodes
                })
            }),
            (_, No, each, _) => each
                .count()
                .zip(nodes)
                .map(|(each, nodes)| each.times(nodes)),
            (_, tasks, ..) => tasks.count(),
        };
        let gpus = match (
            self.gpus.or(self.node_gpus()),
            self.gpus_per_task,
            self.tasks_per_gpu,
        ) {
            (No, Yes(each), _) => tasks.map(|tasks| each.times(tasks)),
            (No, No, Yes(each)) => tasks.and_then(|tasks| tasks.per(each)),
            _ => asked_gpus,
        };
        let pinned =
            self.gpus_per_task.or(self.tasks_per_gpu).is_given() && self.node_gpus().is_given();
        let mut layout = Layout::spread(nodes, tasks, self.tasks_per_node.count(), pinned);
        layout.gpus = gpus;
        layout.gpus_per_node = match (
            self.node_gpus(),
            self.gpus_per_task.count().zip(layout.tasks_per_node),
        ) {
            (No, Some((each, tasks))) => Some(each.times(tasks)),
            (No, None) => gpus.zip(nodes).and_then(|(gpus, nodes)| share(gpus, nodes)),
            (each, _) => each.count(),
        };
        layout.gpus_per_task = self.gpus_per_task.count().or(self
            .tasks_per_gpu
            .count()
            .map(|each| Count { n: 1, ..each }));
        layout.cpus_per_task = self.cpus_per_task.count();
        let cpus = |tasks: Option<Count>, gpus: Option<Count>| match (
            self.cpus_per_task,
            self.cpus_per_gpu,
        ) {
            (No, No) => self.default_of(tasks?),
            (No, each) => Some(each.count()?.times(gpus?)),
            (each, _) => Some(each.count()?.times(tasks.map(|tasks| Count {
                doubts: tasks.doubts.without(Doubts::DEFAULT_COUNT),
                ..tasks
            })?)),
        };
        (layout.cpus, layout.cpus_per_node) = (
            cpus(tasks, gpus),
            cpus(layout.tasks_per_node, layout.gpus_per_node),
        );
        layout
    }

    /// What a step with these options gets inside a job that asked for `job` and holds `held`.
    pub fn step(&self, job: &Request, held: &Layout) -> Layout {
        use Asked::{No, Yes};
        let nodes = match (self.nodes, self.tasks) {
            (No, Yes(tasks)) if tasks.n == 1 => Some(tasks),
            (No, _) if self.hosts.is_given() || self.partial => None,
            (No, _) => held.nodes.map(|nodes| self.no_more_than_tasks(nodes)),
            (nodes, _) => nodes.count().map(|nodes| self.no_more_than_tasks(nodes)),
        };
        let whole = nodes
            .zip(held.nodes)
            .is_some_and(|(own, held)| own.n == held.n)
            || !self.nodes.or(self.hosts).or(self.tasks).is_given();
        let own = |each: Asked| {
            each.count()
                .zip(nodes)
                .map(|(each, nodes)| each.times(nodes))
        };
        let tasks = match (self.tasks, self.tasks_per_node) {
            (No, _) if self.partial || self.by_hardware || self.tasks_per_gpu.is_given() => None,
            (No, No) if whole => held.tasks,
            (No, No) if job.counts_tasks() => {
                own(job.tasks_per_node).map(|tasks| tasks.given(Doubts::EVEN_SPREAD))
            }
            (No, No) => nodes.and_then(|nodes| job.default_of(nodes)),
            // srun inherits the job's total, and prefers it to its own count for each node.
            (No, each) if job.counts_tasks() && whole => held.tasks.filter(|held| {
                !self.nodes.is_given() || own(each).is_some_and(|own| own.n == held.n)
            }),
            (No, each) => own(each),
            (tasks, _) => tasks.count(),
        };
        let mut layout = Layout::spread(
            nodes,
            tasks,
            self.tasks_per_node.or(job.tasks_per_node).count(),
            false,
        );
        if whole && tasks == held.tasks {
            layout.tasks_per_node = held.tasks_per_node;
        }
        layout.cpus_per_task = self.cpus_per_task.or(job.cpus_per_task).count();
        layout.gpus_per_task = if self.gpus_per_task.is_given() {
            self.gpus_per_task.count()
        } else {
            held.gpus_per_task
        };
        layout.gpus_per_node = match (self.node_gpus(), self.gpus, layout.gpus_per_task) {
            (No, No, Some(each)) => layout.tasks_per_node.map(|tasks| each.times(tasks)),
            (No, No, None) => held.gpus_per_node,
            (No, gpus, _) => gpus
                .count()
                .zip(nodes)
                .and_then(|(gpus, nodes)| share(gpus, nodes)),
            (each, ..) => each.count(),
        };
        layout.gpus = layout
            .gpus_per_node
            .zip(nodes)
            .map(|(each, nodes)| each.times(nodes));
        layout.cpus_per_node = layout
            .cpus_per_task
            .zip(layout.tasks_per_node)
            .map(|(each, tasks)| each.times(tasks))
            .or(held.cpus_per_node);
        layout
    }
}

/// A total divided among nodes. Slurm need not spread it evenly.
fn share(total: Count, nodes: Count) -> Option<Count> {
    total.per(nodes).map(|each| {
        if nodes.n == 1 || each.n == 1 {
            each
        } else {
            each.given(Doubts::EVEN_SPREAD)
        }
    })
}

/// What a job or a step holds. `None` is unknown, or for GPUs none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Layout {
    pub nodes: Option<Count>,
    pub tasks: Option<Count>,
    pub tasks_per_node: Option<Count>,
    pub gpus: Option<Count>,
    pub gpus_per_node: Option<Count>,
    /// Set if each task sees only its own GPUs.
    pub gpus_per_task: Option<Count>,
    pub cpus: Option<Count>,
    pub cpus_per_node: Option<Count>,
    pub cpus_per_task: Option<Count>,
}

impl Layout {
    /// `most` is the limit for each node; `pinned` says that the GPU options force an even spread.
    pub fn spread(
        nodes: Option<Count>,
        tasks: Option<Count>,
        most: Option<Count>,
        pinned: bool,
    ) -> Layout {
        let tasks_per_node = match tasks.zip(nodes) {
            Some((tasks, nodes))
                if most.is_some_and(|most| most.n.saturating_mul(nodes.n) == tasks.n) =>
            {
                most
            }
            Some((tasks, nodes)) if pinned => tasks.per(nodes),
            Some((tasks, nodes)) => share(tasks, nodes),
            None => most.filter(|_| tasks.is_none()),
        };
        Layout {
            nodes,
            tasks,
            tasks_per_node,
            ..Layout::default()
        }
    }

    /// What the batch shell itself has: one process on the first node.
    pub fn first_node(&self) -> Layout {
        let one = Some(Count::fixed(1));
        Layout {
            nodes: one,
            tasks: one,
            tasks_per_node: one,
            gpus: self.gpus_per_node,
            gpus_per_task: None,
            ..*self
        }
    }

    /// How many GPUs one task sees.
    pub fn visible_gpus(&self) -> Option<Count> {
        self.gpus_per_task.or(self.gpus_per_node)
    }

    pub fn spans_nodes(&self) -> Option<Count> {
        self.nodes.filter(|nodes| nodes.n > 1)
    }
}
