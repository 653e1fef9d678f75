//! Reads a job's launches as workloads, each with the place where the script writes it.

mod accelerate;
pub mod branches;
pub mod count;
pub mod environment;
pub mod mappings;
mod outline;
pub mod program;
pub mod rank_argument;
mod rendezvous;
pub mod script;
mod select;
pub mod sizes;
pub mod task;

use std::cell::OnceCell;

use crate::convert::outcome::{Notes, Outcome, decline};
use crate::convert::workload::{Form, Goal, RankArgument, Rendezvous, Style, Workload};
use crate::job::program::Behaviour;
use crate::job::{Job, Launch, Step, WrapperKind, marks};
use crate::shell::eval::Call;
use crate::shell::{Arg, Marks};
use crate::text::source::Span;
use crate::tools::launchers::Role;
pub use accelerate::is_setting as is_accelerate_setting;
use outline::Outline;
pub use outline::has_unread_modules;
pub use rendezvous::{is_always_local, is_first_node, is_local, names_address};

/// A workload, and the words that give it.
pub struct Source<'j, 'a> {
    pub workload: Workload<'a>,
    pub launch: &'j Launch<'a>,
    pub step: Option<&'j Step<'a>>,
    /// What its program does, if that could be read well enough to go by.
    pub behaviour: Option<&'j Behaviour<'a>>,
    /// What its repository shows, if the program is there and could not be read well enough.
    pub outline: Option<Outline>,
    /// The variables that a program which was read may take in files that were not.
    named_beside: Vec<&'static str>,
    /// The call that holds `old` and then `worker`.
    pub call: &'j Call<'a>,
    /// The launcher, with any adapters around it.
    pub old: &'a [Arg<'a>],
    /// What each worker runs. Never empty.
    pub worker: &'a [Arg<'a>],
    /// The launcher goes inside the task's own shell.
    pub is_inline: bool,
    /// The task's own commands that copy ranks, and that go.
    pub mappings: Vec<Span>,
}

impl Source<'_, '_> {
    /// May its program, which was read, use a variable in code that the reading did not reach?
    pub fn may_also_read(&self, job: &Job, name: &str) -> bool {
        self.behaviour.is_some_and(|own| {
            self.named_beside.contains(&name) || program::unreached_use(job, own, name).is_some()
        })
    }
}

/// The launches to convert. None means that the script has the style already.
pub fn sources<'j, 'a>(
    job: &'j Job<'a>,
    goal: Goal,
    notes: &mut Notes,
) -> Outcome<Vec<Source<'j, 'a>>> {
    script::is_understood(job)?;
    let outline = OnceCell::new();
    select::launches(job, goal.style)?
        .into_iter()
        .map(|(launch, style)| source(job, launch, style, goal, &outline, notes))
        .collect()
}

fn source<'j, 'a>(
    job: &'j Job<'a>,
    launch: &'j Launch<'a>,
    style: Style,
    goal: Goal,
    outline: &OnceCell<Option<Outline>>,
    notes: &mut Notes,
) -> Outcome<Source<'j, 'a>> {
    script::is_in_script(job, launch)?;
    branches::is_one_launch(job, launch)?;
    script::is_whole_launch(job, launch)?;
    let (workers, step) = (count::per_node(job, launch)?, job.step_of(launch));
    let found = program::found(job, launch, notes);
    // Before 2.0, Lightning goes by Slurm's variables even under a launcher.
    let behaviour = found.filter(|behaviour| {
        program::is_understood(job, behaviour)
            && (style != Style::Srun || !job.needs_old_lightning(launch))
    });
    // A launcher is part of the software that a task chooses, so it may not exist further out.
    let inline = task::inline(job, launch).filter(|inline| {
        goal.style.starts_workers()
            && goal.may_enter_task
            && (behaviour.is_some()
                || goal.reads.is_some()
                || !inline.mappings.is_empty()
                || task::activation(job, launch).is_some())
    });
    let (is_inline, mut mappings) = (inline.is_some(), Vec::new());
    let (call, old, worker) = match inline {
        Some(inline) => {
            mappings = inline.mappings;
            (inline.call, &[][..], launch.program.words)
        }
        None => words(job, launch)?,
    };
    let form = match launch.launcher.as_deref() {
        Some(launcher) if launcher.option(Role::Module).is_some() => Form::Module,
        Some(launcher) if launcher.option(Role::NoPython).is_none() => Form::Script,
        _ => Form::Command,
    };
    let mut environment = environment::read(job, launch, style, (call.index, &mappings))?;
    if let Some(launcher) = launch
        .launcher
        .as_deref()
        .filter(|_| style == Style::Accelerate)
    {
        environment.settings = accelerate::variables(job, launch, launcher, goal, notes)?;
    }
    if let Some(found) = found.filter(|_| environment.rank_argument.is_some()) {
        if rank_argument::is_unused(job, launch, found) {
            let told = "the program makes no use of --local_rank, and no longer gets it";
            notes.tell(job, job.launch_span(launch), told);
            environment.rank_argument = None;
        } else if rank_argument::takes_underscore(job) {
            environment.rank_argument = Some(RankArgument::Underscore);
        }
    }
    let rendezvous = if environment.has_own_port {
        Rendezvous::Own
    } else {
        rendezvous::read(job, launch, worker)?
    };
    let is_on_one_node = stays_on_one_node(job, launch, rendezvous, goal)
        || launch.nodes().is_some_and(|nodes| nodes.n == 1)
            && found.is_some_and(program::needs_one_node);
    let is_alone = is_inline
        || !task::runs_unknown_code(
            job,
            launch,
            launch
                .launcher
                .as_deref()
                .map_or(call.index, |own| own.call),
        );
    let goes_by_program = is_alone && goal.reads.is_none();
    let changes_variables = !style.is_elastic() || !goal.style.is_elastic();
    let outline = (goes_by_program && changes_variables && found.is_some() && behaviour.is_none())
        .then(|| outline.get_or_init(|| Outline::read(job, launch)).clone())
        .flatten();
    let behaviour = behaviour.filter(|_| goes_by_program);
    let workload = Workload {
        style,
        workers,
        is_on_one_node,
        rendezvous,
        environment,
        form,
    };
    Ok(Source {
        workload,
        launch,
        step,
        behaviour,
        outline,
        named_beside: match behaviour.is_some() && changes_variables {
            true => outline::named_beside(job),
            false => Vec::new(),
        },
        call,
        old,
        worker,
        is_inline,
        mappings,
    })
}

/// Would it still run on one node, were the job submitted with `--nodes=2`?
fn stays_on_one_node(job: &Job, launch: &Launch, rendezvous: Rendezvous, goal: Goal) -> bool {
    let is_fixed = match (launch.launcher.as_deref(), job.step_of(launch)) {
        (_, None) => true,
        (Some(launcher), _) => !launcher.nodes.is_some_and(|nodes| {
            // What a command has counted, or a submission may override, is no constant either.
            let is_counted =
                nodes.span.in_script() && count::computed(nodes.value).next().is_some();
            nodes.value.has(marks::NODE_COUNT | Marks::DEFAULT) || is_counted
        }),
        (None, Some(step)) => {
            let is_written = |name| {
                step.options
                    .get(name)
                    .is_some_and(|own| !job.text(own.span()).contains("SLURM_"))
            };
            // A trainer that is told of one node refuses more.
            let settings = job.settings(launch);
            let is_told = |name| {
                settings.get(name).is_some_and(|own| {
                    own.value.is_some_and(|one| {
                        job.text(one.value.span()) == "1" && !one.value.has(Marks::DEFAULT)
                    })
                })
            };
            ["nodes", "ntasks", "np"].into_iter().any(is_written)
                || ["num_nodes", "trainer.num_nodes"].into_iter().any(is_told)
                || job.request.tasks.or(job.request.gpus).is_given()
        }
    };
    let meets_locally =
        matches!(rendezvous, Rendezvous::At { host: Some(host), .. } if is_always_local(job, host));
    launch.nodes().is_some_and(|nodes| {
        nodes.n == 1 && (is_fixed || meets_locally || goal.is_from_scratch && nodes.is_sure())
    })
}

/// The call that holds the launch's words, the words that go, and those of the worker.
fn words<'j, 'a>(
    job: &'j Job<'a>,
    launch: &Launch<'a>,
) -> Outcome<(&'j Call<'a>, &'a [Arg<'a>], &'a [Arg<'a>])> {
    let adapters: Vec<_> = launch
        .wrappers
        .iter()
        .filter(|wrapper| environment::is_ours(wrapper))
        .collect();
    let (mut call, mut first, mut last) = match (&launch.launcher, job.step_of(launch)) {
        (Some(launcher), _) => (launcher.call, launcher.words.first(), launcher.words.last()),
        (None, step) => {
            // The launcher goes inside whatever chooses the software, and outside everything else.
            let own = launch
                .wrappers
                .iter()
                .filter(|wrapper| wrapper.step == launch.step);
            let outer: Vec<_> = own
                .take_while(|wrapper| {
                    matches!(
                        wrapper.kind,
                        WrapperKind::Container | WrapperKind::Software | WrapperKind::Plain
                    )
                })
                .collect();
            let inside = outer.iter().rposition(|wrapper| {
                wrapper.kind != WrapperKind::Plain && !wrapper.words.is_empty()
            });
            script::can_run_once_per_node(job, launch, &outer[..inside.map_or(0, |at| at + 1)])?;
            let last = inside.map_or(step.and_then(|step| step.words.last()), |at| {
                outer[at].words.last()
            });
            (step.map_or(launch.call, |step| step.call), None, last)
        }
    };
    if let Some(outermost) = adapters.first().filter(|wrapper| !wrapper.under_launcher) {
        (call, first) = (outermost.call, outermost.words.first());
    }
    if let Some(innermost) = adapters
        .last()
        .filter(|wrapper| wrapper.under_launcher || launch.launcher.is_none())
    {
        last = innermost.words.last();
    }
    let call = job.call(call);
    let is = |word: Option<&Arg<'a>>, arg: &Arg<'a>| {
        word.is_some_and(|word| {
            std::ptr::eq(word.text(), arg.text())
                || word.value.span() == arg.value.span() && word.text() == arg.text()
        })
    };
    // A word that a branch chose stands for several, so the worker is found from the end.
    let after_last = call
        .args
        .iter()
        .rposition(|arg| is(last, arg))
        .map(|at| at + 1);
    let end = after_last.or(job
        .step_of(launch)
        .filter(|_| first.is_none())
        .and_then(|step| call.args.len().checked_sub(step.command.len())));
    let start = if first.is_some() {
        call.args.iter().position(|arg| is(first, arg))
    } else {
        end
    };
    match start
        .zip(end)
        .filter(|&(start, end)| start <= end && end < call.args.len())
    {
        Some((start, end)) => Ok((call, &call.args[start..end], &call.args[end..])),
        None if launch.program.words.is_empty() => {
            decline(job, call.span(), "the launch has no program", "give it one")
        }
        None => decline(
            job,
            call.span(),
            "a branch that cannot be decided chooses the launch's words",
            "write the command out",
        ),
    }
}
