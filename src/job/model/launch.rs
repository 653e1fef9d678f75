//! Launches: how a program comes to run, and in how many copies.

use super::{Backend, Environment, Given, Inputs, Launcher, Program, Wrapper};
use crate::doubt::Doubts;
use crate::shell::Value;
use crate::shell::eval::Context;
use crate::slurm::{Count, Layout};
use crate::text::source::Span;
use crate::tools::commands;
use crate::tools::launchers::LauncherKind;
use crate::tools::wrappers::WrapperKind;

/// Which of a step's tasks run a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tasks {
    All,
    /// The first of each node. The launch's layout counts only those.
    FirstOfEachNode,
    /// Those that pass the test at this place.
    Passing(Span),
}

/// Something that could not be worked out, so that the rules which need it say nothing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unchecked {
    pub span: Span,
    /// A sentence with no capital and no full stop.
    pub reason: String,
}

#[derive(Debug, Clone)]
pub struct Launch<'a> {
    /// The call in the batch shell.
    pub call: usize,
    /// The call that holds the program's words. It differs from `call` under `bash -c` or a wrapper script.
    pub program_call: usize,
    pub step: Option<usize>,
    /// That of the step, or of the batch shell if there is none.
    pub layout: Layout,
    pub tasks: Tasks,
    pub wrappers: Vec<Wrapper<'a>>,
    pub launcher: Option<Box<Launcher<'a>>>,
    pub program: Program<'a>,
    pub inputs: Inputs<'a>,
    /// The folder in which the program starts.
    pub folder: Value<'a>,
    pub environment: Environment<'a>,
    /// The variables that Slurm gives it, if its Python file is there to be read.
    pub slurm: &'a [(&'static str, Value<'a>)],
    /// The GPUs that the program sees: its task's, narrowed by `CUDA_VISIBLE_DEVICES`.
    pub gpus: Option<Count>,
    pub context: &'a Context<'a>,
    /// It covers only some nodes, and other launches may bring the rest of its group.
    pub is_partial_group: bool,
    /// What it rests on that the program is started like this at all.
    pub doubts: Doubts,
    pub unchecked: Vec<Unchecked>,
}

impl<'a> Launch<'a> {
    /// A program that the batch shell simply runs.
    pub fn is_direct(&self) -> bool {
        self.step.is_none() && self.launcher.is_none()
    }

    /// The launcher, if it is one that starts workers.
    pub fn worker_launcher(&self) -> Option<&Launcher<'a>> {
        self.launcher
            .as_deref()
            .filter(|launcher| launcher.kind != LauncherKind::Ray)
    }

    pub fn starts_ray(&self) -> bool {
        self.launcher.is_some() && self.worker_launcher().is_none()
    }

    /// Several processes that srun or mpirun starts with no launcher, so they rely on the variables that they inherit.
    pub fn is_plain_group(&self) -> bool {
        self.launcher.is_none()
            && self.step.is_some()
            && self.layout.tasks.is_none_or(|tasks| tasks.n > 1)
            && !self.is_housekeeping()
    }

    fn inherited(&self, name: &str) -> Option<Given<'a>> {
        self.environment
            .exported(name)
            .filter(|_| self.is_plain_group())
            .map(|(value, span)| Given { value, span })
    }

    /// The host of its rendezvous, whether a launcher's options say so or `MASTER_ADDR` does.
    pub fn host(&self) -> Option<Given<'a>> {
        let launcher = self
            .worker_launcher()
            .filter(|launcher| launcher.rendezvous.backend != Backend::Standalone);
        launcher.map_or_else(
            || self.inherited("MASTER_ADDR"),
            |launcher| launcher.rendezvous.host,
        )
    }

    pub fn port(&self) -> Option<Given<'a>> {
        self.worker_launcher().map_or_else(
            || self.inherited("MASTER_PORT"),
            |launcher| launcher.rendezvous.port,
        )
    }

    /// Does its launcher put the local rank before the program's arguments?
    pub fn adds_local_rank(&self) -> bool {
        self.launcher
            .as_deref()
            .is_some_and(|launcher| launcher.adds_local_rank)
    }

    /// Is it known how many tasks run it?
    pub fn is_counted(&self) -> bool {
        !matches!(self.tasks, Tasks::Passing(_))
    }

    /// The script's variables as they are before any launcher adds its own.
    pub fn outer_environment(&self) -> &Environment<'a> {
        let launcher = self.launcher.as_deref();
        launcher.map_or(&self.environment, |own| &own.environment)
    }

    /// Does it only prepare or report?
    pub fn is_housekeeping(&self) -> bool {
        self.launcher.is_none() && commands::is_housekeeping(self.program.name())
    }

    pub fn containers(&self) -> impl Iterator<Item = &Wrapper<'a>> {
        self.wrappers
            .iter()
            .filter(|wrapper| wrapper.kind == WrapperKind::Container)
    }

    /// The nodes that its workers run on.
    pub fn nodes(&self) -> Option<Count> {
        self.launcher
            .as_deref()
            .filter(|launcher| launcher.reaches_nodes())
            .map_or(self.layout.nodes, |launcher| launcher.node_count)
    }

    /// How many tasks the fullest node has at least.
    pub fn copies_per_node(&self) -> Option<Count> {
        let (tasks, nodes) = (self.layout.tasks, self.layout.nodes);
        let least = tasks
            .zip(nodes)
            .map(|(tasks, nodes)| tasks.per_rounded_up(nodes));
        self.layout
            .tasks_per_node
            .filter(|each| each.is_sure())
            .or(least)
            .or(self.layout.tasks_per_node)
    }

    pub fn workers_per_node(&self) -> Option<Count> {
        let each = self
            .launcher
            .as_deref()
            .map_or(Some(Count::fixed(1)), |launcher| launcher.workers);
        Some(each?.times(self.layout.tasks_per_node?))
    }

    /// How many copies of the program run.
    pub fn workers(&self) -> Option<Count> {
        match &self.launcher {
            None => self.layout.tasks,
            Some(launcher) if launcher.reaches_nodes() => {
                Some(launcher.workers?.times(launcher.node_count?))
            }
            Some(launcher) => Some(launcher.workers?.times(self.layout.tasks?)),
        }
    }
}
