//! The counts in a job that follow its nodes or its GPUs.

mod literals;
mod names;
mod shape;

use std::collections::BTreeSet;

use crate::job::{Backend, Environment, Job, Launch, LauncherKind};
use crate::shell::Value;
use crate::slurm::Layout;
use crate::text::source::Span;
use crate::tools::launchers::Role;
use crate::tools::trainers::Quantity;
pub use literals::{idioms, is_shared, literals, numbers};
pub use names::{counts_gpus, scale_by_hint, scale_by_key, scale_by_letter, scale_by_name};
pub use shape::{Scale, Shape};

/// Where a launch is told a count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key<'a> {
    Step(&'static str),
    Launcher(Role),
    Setting(&'a str),
    Variable(&'a str),
}

#[derive(Debug, Clone, Copy)]
pub struct Size<'a> {
    /// The launch's index.
    pub launch: usize,
    pub key: Key<'a>,
    /// The number alone, without a unit or a GPU's type.
    pub value: Value<'a>,
    pub span: Span,
    pub scale: Scale,
}

impl Key<'_> {
    pub fn name(self, launch: &Launch) -> String {
        match self {
            Key::Step(name) => format!("--{name}"),
            Key::Launcher(role) => {
                format!(
                    "--{}",
                    launch
                        .launcher
                        .as_deref()
                        .and_then(|own| own.kind.option(role))
                        .unwrap_or("")
                )
            }
            Key::Setting(name) | Key::Variable(name) => name.into(),
        }
    }

    pub fn value<'a>(self, job: &Job<'a>, launch: &Launch<'a>) -> Option<(Value<'a>, Span)> {
        match self {
            Key::Step(name) => job
                .step_of(launch)?
                .options
                .get(name)
                .map(|own| (number_in(job, name, own.value()), own.span())),
            Key::Launcher(role) => {
                let launcher = launch.launcher.as_deref()?;
                let in_file = || {
                    launcher
                        .configuration?
                        .get(launcher.kind.option(role)?)?
                        .arg()
                        .map(|own| (own.value, own.word))
                };
                launcher
                    .option(role)
                    .map(|own| (own.value(), own.span()))
                    .or_else(in_file)
            }
            Key::Setting(name) => {
                // In a file, a bare `num_nodes` is as likely to be the size of a graph.
                let setting = job
                    .settings(launch)
                    .get(name)
                    .filter(|own| own.is_option || name.contains('.') || name == "world_size")?;
                Some((setting.value?.value, setting.span))
            }
            Key::Variable(name) => {
                let mut found = environments(launch).filter_map(|own| own.get(name));
                found
                    .find(|own| own.span != Span::NOWHERE)
                    .and_then(|own| Some((own.value()?, own.span)))
            }
        }
    }
}

/// The worker's, and then the launcher's, which holds what the launcher overwrites.
fn environments<'l, 'a>(launch: &'l Launch<'a>) -> impl Iterator<Item = &'l Environment<'a>> {
    [&launch.environment].into_iter().chain(
        launch
            .launcher
            .as_deref()
            .map(|launcher| &launcher.environment),
    )
}

/// The count in a value of one of Slurm's or mpirun's options, such as `gpu:a100:4`, `ppr:4:node` or `64G`.
pub fn number_in<'a>(job: &Job<'a>, option: &str, value: Value<'a>) -> Value<'a> {
    let text = value.text;
    let start = match option {
        "gres" => text.find("gpu").map(|gpu| {
            gpu + text[gpu..]
                .split(',')
                .next()
                .unwrap_or("")
                .rfind(':')
                .map_or(0, |at| at + 1)
        }),
        "map-by" => text.find(':').map(|at| at + 1),
        "mem" => Some(0),
        _ => text
            .rfind(':')
            .filter(|_| option.starts_with("gpus"))
            .map(|at| at + 1),
    };
    let Some(start) = start.filter(|_| value.literal().is_some()) else {
        return value;
    };
    value.slice(
        job.arena,
        start..start + text[start..].bytes().take_while(u8::is_ascii_digit).count(),
    )
}

/// Is a task the worker of a GPU, and not the holder of a whole node?
pub fn has_task_per_gpu(job: &Job, layout: &Layout) -> bool {
    let has_launcher = job.launches.iter().any(|launch| launch.launcher.is_some());
    let is_lone_worker = layout.gpus_per_node.is_some_and(|gpus| gpus.n == 1)
        && !has_launcher
        && job.working_steps().next().is_some();
    layout.gpus_per_node.is_some()
        && layout
            .tasks_per_node
            .is_some_and(|tasks| tasks.n > 1 || is_lone_worker)
}

/// What an option of sbatch, srun or mpirun follows.
pub fn scale_of(option: &str, task_per_gpu: bool) -> Option<Scale> {
    match option {
        "nodes" => Some(Scale::NODES),
        "ntasks" | "np" => Some(Scale {
            nodes: true,
            gpus: task_per_gpu,
        }),
        "gpus" => Some(Scale::BOTH),
        "gres" | "gpus-per-node" | "mem" | "mincpus" => Some(Scale::GPUS),
        "ntasks-per-node" | "npernode" | "map-by" if task_per_gpu => Some(Scale::GPUS),
        "cpus-per-task" | "gpus-per-task" if !task_per_gpu => Some(Scale::GPUS),
        _ => None,
    }
}

/// Does a launch cover the job, and so grow with it? On one node, a lone task is as likely a chore as the work.
pub fn is_whole(job: &Job, launch: &Launch, shape: Shape) -> bool {
    let is_alone = |other: &Launch| {
        other.is_housekeeping()
            || other.is_direct()
            || other.workers().is_some_and(|workers| workers.n == 1)
    };
    let is_told_one = job
        .step_of(launch)
        .is_some_and(|step| step.options.any_of(&["ntasks", "nodes"]).is_some());
    let is_chore = shape.nodes == 1
        && launch.launcher.is_none()
        && is_alone(launch)
        && (is_told_one || launch.is_direct())
        && (launch.is_housekeeping() || !job.launches.iter().all(is_alone));
    launch.nodes().is_some_and(|nodes| nodes.n == shape.nodes) && !is_chore
}

/// Does a variable repeat the CPUs of a task that holds all of a node's GPUs?
fn is_task_cpus(job: &Job, name: &str, count: u64, shape: Shape) -> bool {
    (name.ends_with("_NUM_THREADS") || name.ends_with("CPUS_PER_TASK"))
        && job
            .request
            .cpus_per_task
            .count()
            .is_some_and(|cpus| cpus.n == count)
        && !has_task_per_gpu(job, &job.allocation)
        && count > 1
        && count.is_multiple_of(shape.gpus)
}

/// The names of the program's options and overrides that `names` does not list.
pub fn other_options<'a>(launch: &Launch<'a>) -> impl Iterator<Item = &'a str> {
    let texts = launch.program.args.iter().map(|arg| arg.text());
    let options = texts.filter(|text| text.starts_with("--") || text.contains('='));
    options
        .filter_map(|text| text.trim_start_matches(['-', '+']).split('=').next())
        .filter(|name| {
            !name.is_empty() && !names::listed().any(|own| own == name.replace('-', "_"))
        })
}

/// The launchers' counts come first, since they show best what a variable stands for.
pub fn all<'a>(job: &Job<'a>, shape: Shape) -> Vec<Size<'a>> {
    let mut sizes = Vec::new();
    for (index, launch) in job
        .launches
        .iter()
        .enumerate()
        .filter(|(_, launch)| is_whole(job, launch, shape))
    {
        let mut add = |key: Key<'a>, scale: &dyn Fn(Option<u64>) -> Option<Scale>| {
            let Some((value, span)) = key.value(job, launch) else {
                return;
            };
            sizes.extend(scale(value.text.parse().ok()).map(|scale| Size {
                launch: index,
                key,
                value,
                span,
                scale,
            }));
        };
        // A launcher that starts one process for several GPUs leaves them to its program.
        let per_gpu = shape.gpus > 0
            && launch
                .workers_per_node()
                .is_none_or(|each| each.n > 1 || shape.gpus == 1);
        if let Some(launcher) = launch.worker_launcher() {
            let spreads = launcher.rendezvous.backend != Backend::Standalone
                && (launch.step.is_some() || launcher.reaches_nodes());
            add(Key::Launcher(Role::Nodes), &|_| {
                spreads.then_some(Scale::NODES)
            });
            add(Key::Launcher(Role::TotalWorkers), &|_| {
                Some(Scale {
                    nodes: spreads || launcher.kind == LauncherKind::Composer,
                    gpus: per_gpu,
                })
            });
            add(Key::Launcher(Role::WorkersPerNode), &|_| {
                per_gpu.then_some(Scale::GPUS)
            });
        }
        if let Some(step) = job.step_of(launch) {
            let task_per_gpu = has_task_per_gpu(job, &step.layout)
                && launch.launcher.is_none()
                && (shape.gpus > 1 || !launch.is_housekeeping())
                && (shape.gpus == 1
                    || step.layout.tasks.is_none_or(|tasks| tasks.n != shape.nodes));
            let covers = step
                .layout
                .nodes
                .is_some_and(|nodes| nodes.n == shape.nodes);
            for name in step.options.settings.iter().map(|setting| setting.name()) {
                let scale = scale_of(name, task_per_gpu).map(|scale| Scale {
                    nodes: scale.nodes && covers,
                    ..scale
                });
                add(Key::Step(name), &|count| {
                    scale.filter(|_| count.is_some() || matches!(name, "nodes" | "ntasks" | "np"))
                });
            }
        }
        if launch.is_housekeeping() {
            continue;
        }
        let listed = names::listed().map(|name| -> &'a str { name });
        for name in listed.chain(other_options(launch)) {
            add(Key::Setting(name), &|count| {
                scale_by_name(name, count?, shape)
            });
        }
        // The copies of a model take whatever workers its other sizes leave.
        for (_, training) in job
            .trainings()
            .filter(|(own, _)| std::ptr::eq(*own, launch))
        {
            let rest = training.trainer.names.iter().filter(|own| {
                Some(own.0) == training.trainer.rest
                    && matches!(own.0, Quantity::Data | Quantity::Shard)
            });
            rest.flat_map(|own| own.1)
                .for_each(|name| add(Key::Setting(name), &|count| count.map(|_| Scale::BOTH)));
        }
        let set = environments(launch)
            .flat_map(|own| own.variables.iter())
            .filter(|own| own.1.span != Span::NOWHERE);
        for name in BTreeSet::from_iter(set.map(|own| own.0)) {
            add(Key::Variable(name), &|count| {
                scale_by_name(name, count?, shape)
                    .or(is_task_cpus(job, name, count?, shape).then_some(Scale::GPUS))
            });
        }
    }
    sizes
}
