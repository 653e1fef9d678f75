//! Reading a launch's Python program: what it does for a few of its workers, and where that disagrees with the launch.
//!
//! [`effects`] knows nothing of launches. [`Workers`] turns a launch into its input, and [`Behaviour`] holds the results.

mod compare;
mod configured;
pub mod effects;
mod host;
mod invocation;
mod workers;

use rustc_hash::FxHashSet;

use super::files::{Files, Found};
use super::{Launch, Launcher, Step, Subject, Unchecked};
use crate::doubt::Doubts;
use crate::python::Reach;
use crate::shell::options::Options;
use crate::slurm::{Count, Layout};
use crate::text::source::Span;
pub use compare::{Member, Process};
use effects::{Effects, LightningAge, LightningFault};
pub use host::effects;
pub use invocation::{Invocation, MpiWorld, Name, Setting, Text, Worker, WorkerCounts};
pub use workers::Workers;

/// One job has no more launches read than this.
const MAX_LAUNCHES: usize = 16;

/// The names under which requirements list these libraries.
const TORCH: [&str; 2] = ["torch", "pytorch"];
pub const LIGHTNING: [&str; 3] = ["lightning", "pytorch-lightning", "pytorch_lightning"];

/// What a launch's program does.
#[derive(Debug, Clone)]
pub struct Behaviour<'a> {
    /// The Python file that runs, from the top of the repository.
    pub entry: &'a str,
    /// What it rests on that this file is run, and like this.
    pub doubts: Doubts,
    pub team: WorkerCounts,
    /// The GPUs that one worker sees.
    pub gpus: Option<Count>,
    /// A few workers that stand for all. The first comes first.
    pub samples: Vec<(Worker, Effects)>,
    /// How far the program was read. Only `Reach::Everything` shows what it does not do.
    pub reach: Reach,
    /// The repository requires torch 2.0 or later. Only looked up for a program that refuses its arguments.
    pub has_new_torch: bool,
    /// It was read on past a `--local-rank` that its parser refuses, as it runs under a torch from before 2.0.
    pub assumes_old_torch: bool,
    /// The program may be written for a Lightning from before 2.0. Only looked up for one that Lightning refuses.
    pub may_have_old_lightning: bool,
}

/// Reads the program of each launch that runs a Python file of the repository. Gives the launches' indices too.
pub fn read_all<'a>(
    launches: &mut [Launch<'a>],
    steps: &[Step<'a>],
    (header, allocation): (&Options<'a>, Layout),
    files: &mut Files<'a>,
    subject: &Subject,
) -> Vec<(usize, Behaviour<'a>)> {
    let (mut read, mut behaviours) = (FxHashSet::default(), Vec::new());
    if !subject.reads_programs {
        return behaviours;
    }
    for (index, launch) in launches.iter_mut().enumerate() {
        let Some((word, found)) = launch.program.entry_word().zip(launch.inputs.entry) else {
            continue;
        };
        // A loop's first turn stands for the others.
        if !read.insert((word.word, found.path)) {
            continue;
        }
        if behaviours.len() == MAX_LAUNCHES {
            let reason = format!(
                "`{}` was not read, since only {MAX_LAUNCHES} launches of a job are",
                found.path
            );
            launch.unchecked.push(Unchecked {
                span: word.span(),
                reason,
            });
            continue;
        }
        let step = launch.step.and_then(|step| steps.get(step));
        let has_old_torch = launch.adds_local_rank() && files.requires_older(&TORCH, [2, 0, 0]);
        let workers = Workers {
            launch,
            step,
            header,
            allocation,
            site: &subject.site.variables,
            has_old_torch,
        };
        let mut behaviour = Behaviour::read(files, workers, found, subject);
        let complaints = &behaviour.first().complaints;
        if launch.adds_local_rank() && complaints.iter().any(|own| own.2 == Some(0)) {
            let workers = Workers {
                has_old_torch: true,
                ..workers
            };
            let is_legacy = launch.worker_launcher().is_some_and(Launcher::is_legacy);
            if subject.for_conversion {
                // A conversion keeps what the job did under the torch that it was written for.
                behaviour = Behaviour::of(files, workers, found, Reach::Everything);
            } else if is_legacy && !has_old_torch && !files.requires_at_least(&TORCH, [2, 0, 0]) {
                // The refusal is only a note then, and must not hide what the program does under that torch.
                let mut old = Behaviour::read(files, workers, found, subject);
                if old.first().complaints.is_empty() {
                    old.samples[0].1.complaints.clone_from(complaints);
                    old.assumes_old_torch = true;
                    behaviour = old;
                }
            }
        }
        behaviour.look_up_releases(files);
        launch.unchecked.extend(behaviour.gaps(word.span()));
        behaviours.push((index, behaviour));
    }
    behaviours
}

/// Python looks beside the entry file. `PYTHONPATH` or an installation usually adds a folder above that, or `src`.
fn roots(entry: &str) -> Vec<String> {
    let above = entry.rmatch_indices('/').map(|(at, _)| &entry[..at]);
    let mut roots: Vec<String> = above.chain([""]).map(String::from).collect();
    roots.extend((!entry.starts_with("src/")).then(|| "src".into()));
    roots
}

impl<'a> Behaviour<'a> {
    /// Most programs are sound, and a quick reading shows that. Whatever looks wrong is read again in full.
    fn read(
        files: &mut Files<'a>,
        workers: Workers<'_, 'a>,
        found: Found<'a>,
        subject: &Subject,
    ) -> Behaviour<'a> {
        let quick = (subject.skims_program)(workers.launch)
            .then(|| Behaviour::of(files, workers, found, Reach::Setup));
        let sound = quick.filter(|quick| !quick.is_suspect(workers.launch));
        sound.unwrap_or_else(|| Behaviour::of(files, workers, found, Reach::Everything))
    }

    pub fn of(
        files: &mut Files<'a>,
        workers: Workers<'_, 'a>,
        found: Found<'a>,
        reach: Reach,
    ) -> Behaviour<'a> {
        let (launch, team, gpus, roots) = (
            workers.launch,
            workers.team(),
            workers.gpus(),
            roots(found.path),
        );
        let at = launch
            .program
            .entry_word()
            .map_or(Span::NOWHERE, |word| word.span());
        let arena = files.arena;
        let configuration = |key: &str| configured::look_up(arena, launch, key);
        let mut samples: Vec<(Worker, Effects)> = Vec::new();
        for worker in team.samples() {
            if samples.len() == 2 && samples.iter().all(|own| own.1.is_in_place(own.0)) {
                break;
            }
            let environment = |name: &str| workers.variable(name, worker);
            let (args, mpi) = (workers.args(worker), workers.mpi());
            let invocation = Invocation {
                entry: found.path,
                at,
                roots: &roots,
                args,
                environment: &environment,
                worker,
                team,
                gpus,
                mpi,
                configuration: &configuration,
            };
            let is_alike = |first: &&Effects| {
                !first.tells_workers_apart && !first.asks_host_name && first.devices.is_empty()
            };
            let same = samples
                .first()
                .map(|first| &first.1)
                .filter(is_alike)
                .cloned();
            samples.push((
                worker,
                same.unwrap_or_else(|| effects(files, &invocation, reach)),
            ));
        }
        samples.sort_by_key(|(worker, _)| worker.rank);
        Behaviour {
            entry: found.path,
            doubts: launch.doubts | found.route.doubts(),
            team,
            gpus,
            samples,
            reach,
            has_new_torch: false,
            assumes_old_torch: false,
            may_have_old_lightning: false,
        }
    }

    /// Reads the repository's requirements, where a fault depends on them.
    fn look_up_releases(&mut self, files: &Files) {
        let first = &self.samples[0].1;
        self.has_new_torch =
            !first.complaints.is_empty() && files.requires_at_least(&TORCH, [2, 0, 0]);
        self.may_have_old_lightning = match (first.lightning, first.lightning_age) {
            (None | Some((_, None)), _) | (_, LightningAge::New) => false,
            (_, LightningAge::Old) => true,
            // Only `--ntasks` alone was usual then. The other faults were as bad as they are now.
            (Some((_, Some(LightningFault::NoTasksPerNode { .. }))), _) => {
                !files.requires_at_least(&LIGHTNING, [2, 0, 0])
            }
            _ => files.requires_older(&LIGHTNING, [2, 0, 0]),
        };
    }

    /// Why some of the program was not read.
    fn gaps(&self, span: Span) -> Vec<Unchecked> {
        let is_unexplained = |effects: &Effects| {
            effects.groups.is_empty() && effects.complaints.is_empty() && self.failure().is_none()
        };
        let mut gaps = self
            .samples
            .iter()
            .map(|(_, own)| own.gaps.clone())
            .max_by_key(Vec::len)
            .unwrap_or_default();
        if let Some(failure) = self
            .first()
            .failure
            .as_ref()
            .filter(|own| !own.is_plain_exit() && is_unexplained(self.first()))
        {
            gaps.push(Unchecked {
                span,
                reason: format!(
                    "`{}` was followed only to where it seems to raise {}",
                    self.entry, failure.class
                ),
            });
        }
        gaps
    }

    pub fn first(&self) -> &Effects {
        &self.samples[0].1
    }
}
