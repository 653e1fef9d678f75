//! One launch on its way to another style.

use crate::convert::read::Source;
use crate::convert::words::{JOB_NODES, Word};
use crate::convert::workload::{Goal, Style, Workload};
use crate::job::{Environment, Job, Launch, Launcher, Starter, Step};
use crate::text::source::Span;

#[derive(Clone, Copy)]
pub struct Route<'j, 'a> {
    pub job: &'j Job<'a>,
    pub source: &'j Source<'j, 'a>,
    pub workload: &'j Workload<'a>,
    pub launch: &'j Launch<'a>,
    pub step: Option<&'j Step<'a>>,
    pub from: Style,
    pub to: Style,
    pub goal: Goal,
}

impl<'j, 'a> Route<'j, 'a> {
    pub fn new(job: &'j Job<'a>, source: &'j Source<'j, 'a>, goal: Goal) -> Self {
        let Source {
            workload,
            launch,
            step,
            ..
        } = source;
        Route {
            job,
            source,
            workload,
            launch,
            step: *step,
            from: workload.style,
            to: goal.style,
            goal,
        }
    }

    pub fn span(&self) -> Span {
        self.job.launch_span(self.launch)
    }

    pub fn launcher(&self) -> Option<&'j Launcher<'a>> {
        self.launch.launcher.as_deref()
    }

    /// What the user calls the old launcher.
    pub fn old_name(&self) -> &'static str {
        if self.launcher().is_some_and(Launcher::is_legacy) {
            "torch.distributed.launch"
        } else {
            self.from.name()
        }
    }

    pub fn environment(&self) -> &'j Environment<'a> {
        self.launch.outer_environment()
    }

    /// On each node.
    pub fn workers(&self) -> u64 {
        self.workload.workers.n
    }

    /// The number of its nodes, as Slurm gives it where that is right.
    pub fn nodes(&self) -> Word {
        match self.launch.nodes().zip(self.job.allocation.nodes) {
            _ if self.workload.is_on_one_node => Word::text(1),
            Some((own, all)) if own.n != all.n => Word::text(own.n),
            _ => Word::batch(JOB_NODES),
        }
    }

    /// How many tasks each node has afterwards.
    pub fn tasks_after(&self) -> u64 {
        if self.to.starts_workers() {
            1
        } else {
            self.workers()
        }
    }

    /// Does one launcher just take the place of another, in tasks that stay as they are?
    pub fn keeps_tasks(&self) -> bool {
        self.launcher().is_some()
            && self.to.starts_workers()
            && (self.has_srun() || !self.has_step_after())
    }

    /// Does it go through srun or mpirun afterwards?
    pub fn has_step_after(&self) -> bool {
        self.step.is_some() || !self.workload.is_on_one_node || !self.to.starts_workers()
    }

    pub fn has_srun(&self) -> bool {
        self.step.is_some_and(|step| step.starter == Starter::Srun)
    }

    pub fn has_srun_after(&self) -> bool {
        self.has_step_after() && self.to != Style::Mpirun
    }
}
