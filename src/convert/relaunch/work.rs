//! The one model that every launcher is read into and written from.

use super::adapter::{self, Contract};
use super::words::{Piece, Word};
use super::{Outcome, Reads, Style, decline};
use crate::job::marks::{self, Thing};
use crate::job::{Backend, Environment, Job, Launch, Launcher, LauncherKind, Starter, Step, WrapperKind, programs};
use crate::lint::wording::plural;
use crate::shell::eval::Call;
use crate::shell::{Arg, Marks, Value};

/// Where the workers meet.
#[derive(Debug, Clone, Copy)]
pub enum Meeting<'a> {
    /// At this address. `drawn` says that the launchers draw their ranks there.
    At { host: Option<Value<'a>>, port: Option<Value<'a>>, drawn: bool },
    /// Wherever the program likes: the script does not say.
    Own,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A whole command, interpreter and all.
    Command,
    /// A Python script, or a module, that a launcher supplied the interpreter for.
    Script,
    Module,
}

pub struct Work<'j, 'a> {
    pub launch: &'j Launch<'a>,
    pub step: Option<&'j Step<'a>>,
    pub from: Style,
    pub to: Style,
    pub workers: u64,
    /// How the script spells `workers`, if that is a default which the user may override at submission.
    pub overridable_workers: Option<String>,
    pub one_node: bool,
    pub meeting: Meeting<'a>,
    pub contract: Contract,
    /// The call that holds `old` and then `worker`.
    pub call: &'j Call<'a>,
    /// The launcher, with any adapters around it.
    pub old: &'a [Arg<'a>],
    /// What each worker runs. Never empty.
    pub worker: &'a [Arg<'a>],
    pub form: Form,
}

fn style_of(job: &Job, launch: &Launch) -> Option<Style> {
    Some(match (launch.launcher.as_ref().map(|launcher| launcher.kind), job.step_of(launch)) {
        (Some(LauncherKind::Torchrun), _) => Style::Torchrun,
        (Some(LauncherKind::Accelerate), _) => Style::Accelerate,
        (Some(LauncherKind::Deepspeed), _) => Style::Deepspeed,
        (None, Some(step)) if step.starter == Starter::Srun => Style::Srun,
        (None, Some(_)) => Style::Mpirun,
        _ => return None,
    })
}

/// The launches to convert. None means that the script has the style already.
pub fn find<'j, 'a>(job: &'j Job<'a>, to: Style, reads: Option<Reads>) -> Outcome<Vec<Work<'j, 'a>>> {
    let (mut works, mut obstacle, mut has_style) = (Vec::new(), None, false);
    let has_launcher = job.launches.iter().any(|launch| launch.worker_launcher().is_some());
    for launch in job
        .launches
        .iter()
        .filter(|launch| !programs::is_housekeeping(launch.program_name()) || launch.launcher.is_some())
    {
        let Some(from) = style_of(job, launch) else { continue };
        if from == to && !launch.launcher.as_ref().is_some_and(Launcher::is_legacy) {
            has_style = true;
        } else if launch.launcher.is_some() {
            works.push(read(job, launch, from, to, reads)?);
        } else {
            // A step that is not one Python worker for each GPU is some other part of the job, and stays as it is.
            match is_group(job, launch, has_launcher) {
                Ok(()) => works.push(read(job, launch, from, to, reads)?),
                Err(declined) => obstacle = obstacle.or(Some(declined)),
            }
        }
    }
    if works.iter().any(|work| work.launch.workers().is_none_or(|workers| workers.n > 1)) {
        works
            .retain(|work| work.launch.launcher.is_some() || work.launch.workers().is_none_or(|workers| workers.n > 1));
    }
    match obstacle {
        _ if !works.is_empty() || has_style => Ok(works),
        Some(declined) => Err(declined),
        None => decline(
            job,
            job.launches.last().map_or(crate::source::Span::new(0, 0..0), |launch| job.launch_span(launch)),
            "no srun, mpirun or launcher starts workers here",
            "`sbatchlint plan` shows what was found",
        ),
    }
}

fn is_group(job: &Job, launch: &Launch, has_launcher: bool) -> Outcome<()> {
    let (at, name) = (job.launch_span(launch), launch.program_name());
    if job.step_of(launch).is_some_and(Step::is_multi_program) {
        return decline(
            job,
            at,
            "this step runs different programs in different tasks",
            "give each program a step of its own",
        );
    }
    let is_script = name.ends_with(".sh") || launch.wrappers.iter().any(|wrapper| wrapper.kind == WrapperKind::Script);
    let has_python = programs::runs_python(launch.program)
        || launch.program.iter().take(6).any(|arg| arg.program().is_some_and(programs::is_python));
    if !has_python && !is_script {
        return decline(
            job,
            at,
            format!("`{name}` is not known to be a Python program, or a script that starts one"),
            "name the interpreter in the command",
        );
    }
    let Some(tasks) = launch
        .layout
        .tasks_per_node
        .filter(|tasks| tasks.sure || launch.layout.nodes.is_some_and(|nodes| nodes.n == 1) || tasks.n == 1)
    else {
        return decline(
            job,
            at,
            "the number of tasks on each node is not known, or may be uneven",
            "give --nodes and --ntasks-per-node",
        );
    };
    match launch.layout.gpus_per_node {
        Some(gpus) if gpus.n != tasks.n => decline(
            job,
            at,
            format!(
                "each node has {} for {}, so a task is not the worker of one GPU",
                plural(tasks.n, "task"),
                plural(gpus.n, "GPU")
            ),
            "start one task for each GPU; a program that starts its own workers needs no launcher",
        ),
        // One task on a node may well start a launcher that cannot be seen.
        _ if tasks.n == 1 && (!has_python || has_launcher) => decline(
            job,
            at,
            format!("`{name}` runs once on each node, and may start workers itself"),
            "put its launch into this script",
        ),
        _ => Ok(()),
    }
}

fn read<'j, 'a>(
    job: &'j Job<'a>,
    launch: &'j Launch<'a>,
    from: Style,
    to: Style,
    reads: Option<Reads>,
) -> Outcome<Work<'j, 'a>> {
    let (at, step) = (job.launch_span(launch), job.step_of(launch));
    let Some(workers) = launch
        .launcher
        .as_ref()
        .map_or(launch.layout.tasks_per_node, |launcher| launcher.workers)
        .filter(|workers| workers.n > 0)
    else {
        return decline(job, at, "the number of workers on each node is not known", "write it as a number");
    };
    super::obstacles::is_convertible(job, launch, to)?;
    let workers_word = overridable_count(job, launch, to)?;
    let (call, old, worker) = words(job, launch)?;
    let form = match launch.launcher.as_ref().map(|launcher| &launcher.options) {
        Some(options) if options.has("module") => Form::Module,
        Some(options) if !options.has("no_python") => Form::Script,
        _ => Form::Command,
    };
    let contract = adapter::contract(job, launch, from, reads);
    // With no --nodes in the header, a script that goes by Slurm's count may be submitted to several.
    let follows_slurm = launch
        .launcher
        .as_ref()
        .is_none_or(|launcher| launcher.nodes.is_some_and(|nodes| nodes.value.has(marks::NODE_COUNT)));
    let one_node = launch.nodes().is_some_and(|nodes| nodes.n == 1 && (nodes.sure || !follows_slurm));
    let meeting = if contract.own_meeting { Meeting::Own } else { meeting(job, launch, worker) };
    Ok(Work {
        launch,
        step,
        from,
        to,
        workers: workers.n,
        overridable_workers: workers_word,
        one_node,
        meeting,
        contract,
        call,
        old,
        worker,
        form,
    })
}

/// A count such as `${GPUS:-4}` must stay a variable, which only a launcher's own option can take.
fn overridable_count(job: &Job, launch: &Launch, to: Style) -> Outcome<Option<String>> {
    let counts = ["nproc_per_node", "num_gpus", "num_processes"];
    let setting = launch.launcher.as_ref().and_then(|launcher| launcher.options.any_of(&counts));
    let Some(setting) = setting.filter(|setting| setting.value().has(Marks::DEFAULT)) else { return Ok(None) };
    match Word::spelling(job, setting.value()).map(|word| word.0).as_deref() {
        Some([Piece::Batch(text)]) if to.holds_port() && setting.name() != "num_processes" => Ok(Some(text.clone())),
        _ => decline(
            job,
            setting.span(),
            format!("the number of workers can be overridden at submission, and {} would need it fixed", to.name()),
            "write it as a number",
        ),
    }
}

/// The call that holds the launch's words, the words that go, and those of the worker.
fn words<'j, 'a>(job: &'j Job<'a>, launch: &Launch<'a>) -> Outcome<(&'j Call<'a>, &'a [Arg<'a>], &'a [Arg<'a>])> {
    let adapters: Vec<_> = launch.wrappers.iter().filter(|wrapper| adapter::is_adapter(wrapper)).collect();
    let (mut call, mut first, mut last) = match (&launch.launcher, job.step_of(launch)) {
        (Some(launcher), _) => (launcher.call, launcher.words.first(), launcher.words.last()),
        (None, step) => {
            // The launcher goes inside whatever chooses the software, and outside everything else.
            let own = launch.wrappers.iter().filter(|wrapper| wrapper.step == launch.step);
            let outer: Vec<_> = own
                .take_while(|wrapper| {
                    matches!(wrapper.kind, WrapperKind::Container | WrapperKind::Software | WrapperKind::Plain)
                })
                .collect();
            let inside =
                outer.into_iter().rfind(|wrapper| wrapper.kind != WrapperKind::Plain && !wrapper.words.is_empty());
            (
                step.map_or(launch.call, |step| step.call),
                None,
                inside.map_or(step.and_then(|step| step.words.last()), |wrapper| wrapper.words.last()),
            )
        }
    };
    if let Some(outermost) = adapters.first().filter(|wrapper| !wrapper.under_launcher) {
        (call, first) = (outermost.call, outermost.words.first());
    }
    if let Some(innermost) = adapters.last().filter(|wrapper| wrapper.under_launcher || launch.launcher.is_none()) {
        last = innermost.words.last();
    }
    let call = job.call(call);
    let is = |word: Option<&Arg<'a>>, arg: &Arg<'a>| {
        word.is_some_and(|word| {
            std::ptr::eq(word.text(), arg.text()) || word.value.span() == arg.value.span() && word.text() == arg.text()
        })
    };
    // A word that a branch chose stands for several, so the worker is found from the end.
    let after_last = call.args.iter().rposition(|arg| is(last, arg)).map(|at| at + 1);
    let end = after_last.or(job
        .step_of(launch)
        .filter(|_| first.is_none())
        .and_then(|step| call.args.len().checked_sub(step.command.len())));
    let start = if first.is_some() { call.args.iter().position(|arg| is(first, arg)) } else { end };
    match start.zip(end).filter(|&(start, end)| start <= end && end < call.args.len()) {
        Some((start, end)) => Ok((call, &call.args[start..end], &call.args[end..])),
        None => decline(
            job,
            call.span(),
            "the launch has no program, or depends on a branch that cannot be decided",
            "write the command out",
        ),
    }
}

fn meeting<'a>(job: &Job<'a>, launch: &Launch<'a>, worker: &[Arg<'a>]) -> Meeting<'a> {
    if let Some(launcher) = &launch.launcher {
        let alone = launcher.backend == Backend::Standalone;
        let (host, port) = (launcher.host.filter(|_| !alone), launcher.port.filter(|port| port.value.text != "0"));
        return Meeting::At {
            host: host.map(|host| host.value),
            port: port.map(|port| port.value),
            drawn: launcher.backend == Backend::Dynamic,
        };
    }
    let from_batch_shell = |name: &str| {
        let (value, span) = launch.environment.exported(name)?;
        let is_steady = !value.has(marks::BY_NODE | marks::BY_PROCESS | Marks::PICKED)
            && launch.environment.get(name).is_some_and(|variable| !variable.doubtful);
        (is_steady && !job.trace.assignments.iter().any(|set| set.span == span && set.context.realm > 0))
            .then_some(value)
    };
    // A program that is handed an address may open it itself, whatever the variables say.
    let has_address = worker.iter().any(|arg| {
        arg.text().contains("tcp://")
            || ["_port", "-port"].iter().any(|end| arg.text().split('=').next().is_some_and(|name| name.ends_with(end)))
    });
    match (from_batch_shell("MASTER_ADDR"), from_batch_shell("MASTER_PORT")) {
        (host @ Some(_), port @ Some(_)) if !has_address => Meeting::At { host, port, drawn: false },
        _ => Meeting::Own,
    }
}

impl<'a> Work<'_, 'a> {
    pub fn spell(&self, job: &Job, value: Value) -> Outcome<Word> {
        Word::spelling(job, value).map_or_else(
            || {
                decline(
                    job,
                    value.span().or(self.call.span()),
                    format!("`{}` cannot be written again elsewhere", value.text),
                    "put it in a variable",
                )
            },
            Ok,
        )
    }

    /// The address, if rank 0 is sure to run there.
    pub fn rank_zero_host(&self) -> Option<Value<'a>> {
        match self.meeting {
            Meeting::At { host, drawn, .. } => {
                host.filter(|host| !drawn || Thing::leading(*host) == Some(Thing::Node(0)))
            }
            Meeting::Own => None,
        }
    }

    /// The script's variables as they are before any launcher adds its own.
    pub fn environment(&self) -> &Environment<'a> {
        self.launch.launcher.as_ref().map_or(&self.launch.environment, |launcher| &launcher.environment)
    }

    /// How many tasks each node has afterwards.
    pub fn tasks_after(&self) -> u64 {
        if self.to.starts_workers() { 1 } else { self.workers }
    }

    /// Does it go through srun or mpirun afterwards?
    pub fn has_step_after(&self) -> bool {
        self.step.is_some() || !self.one_node || !self.to.starts_workers()
    }
}
