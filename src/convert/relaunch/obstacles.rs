//! What keeps a launch from being the same job under another launcher.

use super::{Outcome, START, Style, decline};
use crate::job::{Job, Language, Launch, Launcher, Wrapper, WrapperKind, programs};
use crate::lint::wording::brief;
use crate::shell::Arg;
use crate::shell::eval::{Call, Handler};
use crate::shell::options::{Options, Setting};
use crate::shell::syntax::ParseError;
use crate::shell::syntax::ast::Stream;
use crate::source::Span;

const BY_HAND: &str = "convert the launch by hand";
/// Checking a conversion compares each of these with each edit.
const MAX_COMMANDS: usize = 2000;
const MAX_ASSIGNMENTS: usize = 20_000;

/// Declines a script that was not understood in full.
pub fn is_understood(job: &Job) -> Outcome<()> {
    if let Some(ParseError::Syntax { at, message }) = &job.syntax.error {
        return decline(job, at.span(), format!("the script is not valid bash: {message}"), "repair it first");
    }
    let obstacles = [
        (job.language == Language::Other, "the script is not bash", BY_HAND),
        (
            job.raw.text.len() != job.subject.script.text.len(),
            "the file has Windows line ends or a byte order mark",
            "run `sbatchlint check --fix` first",
        ),
        (job.trace.exhausted, "the script is too long-running to follow in full", BY_HAND),
        (
            job.launches.len() > MAX_COMMANDS || job.trace.assignments.len() > MAX_ASSIGNMENTS,
            "the script runs too many commands or assignments to compare them all",
            "move the launch to a script of its own",
        ),
        (
            job.header.is_heterogeneous(),
            "the job is heterogeneous, so its nodes do not all do the same",
            "convert each component as a job of its own",
        ),
        (
            job.request.partial,
            "sbatch ignores or cannot read part of the header, or there is none",
            "repair what `sbatchlint check` finds in the header",
        ),
    ];
    obstacles
        .into_iter()
        .find(|obstacle| obstacle.0)
        .map_or(Ok(()), |(_, reason, help)| decline(job, START, reason, help))
}

pub fn is_convertible(job: &Job, launch: &Launch, to: Style) -> Outcome<()> {
    let (at, step) = (job.launch_span(launch), job.step_of(launch));
    if launch.is_piece || step.is_some_and(|step| step.parent.is_some() || step.is_multi_program()) {
        return decline(job, at, "this launch is one of several that make up a group", "start the group with one srun");
    }
    if let Some(span) = launch
        .wrappers
        .iter()
        .find_map(|wrapper| wrapper.clears_environment())
        .or(step.and_then(|step| step.restricted))
    {
        return decline(
            job,
            span,
            "this keeps the script's variables from the workers, and their ranks travel in those",
            "remove it",
        );
    }
    let names_framework = |arg: &&Arg| {
        ["horovod", "mpi4py", "jax"]
            .iter()
            .any(|name| arg.text().split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == *name))
    };
    let plugin = step
        .and_then(|step| step.options.get("mpi"))
        .filter(|plugin| plugin.known() != Some("none") && launch.launcher.is_none());
    if let Some(span) = plugin.map(|plugin| plugin.span()).or(launch
        .program
        .iter()
        .find(names_framework)
        .filter(|_| launch.launcher.is_none())
        .map(Arg::span))
    {
        return decline(
            job,
            span,
            format!(
                "the program seems to find its peers through MPI or JAX, which {} does not serve in the same way",
                to.name()
            ),
            "if it does not, remove this",
        );
    }
    let is_macro = |arg: &&Arg| {
        arg.value.parts.iter().any(|part| {
            part.is_text() && ["$$", "${local_rank}", "$local_rank"].iter().any(|text| part.text.contains(text))
        })
    };
    if let Some(arg) = launch.program.iter().find(is_macro) {
        return decline(
            job,
            arg.span(),
            "torchrun and accelerate substitute `$$` and `${local_rank}` in arguments, and the others do not",
            BY_HAND,
        );
    }
    if to == Style::Deepspeed
        && launch.nodes().is_none_or(|nodes| nodes.n > 1)
        && let Some(container) = launch.containers().find(|container| !sees_working_folder(job, launch, container))
    {
        return decline(
            job,
            container.words.first().map_or(at, Arg::span),
            "deepspeed needs a hostfile in the working folder, which this container is not known to mount",
            "mount $PWD at the same path, or choose another launcher",
        );
    }
    launch.launcher.as_ref().map_or(Ok(()), |launcher| is_replaceable(job, launch, launcher, to))
}

fn is_replaceable(job: &Job, launch: &Launch, launcher: &Launcher, to: Style) -> Outcome<()> {
    let at = job.launch_span(launch);
    if !to.starts_workers()
        && launcher.workers.is_some_and(|workers| workers.n > 1)
        && let Some(span) = done_once_per_node(job, launch, launcher)
    {
        return decline(
            job,
            span,
            format!("`{}` happens once on each node, and would happen once for each worker", brief(job.text(span))),
            "move it to a step of its own, or remove it",
        );
    }
    if launcher.nodes.is_some_and(|nodes| nodes.value.text.contains(':')) && launcher.node_count.is_none() {
        return decline(job, at, "an elastic number of nodes has no equivalent", "give --nnodes one number");
    }
    all_options_read(job, &launcher.options, "write it out, or remove it")?;
    if !launcher.is_standard() {
        return decline(
            job,
            at,
            format!("`{}` is not the standard launcher, and may do more", launcher.words[0].text()),
            BY_HAND,
        );
    }
    let nodes = if launch.step.is_some() || launcher.reaches_nodes { launch.nodes() } else { job.allocation.nodes };
    let agrees = nodes.zip(launcher.node_count).is_some_and(|(nodes, told)| nodes.n == told.n);
    if !agrees || launch.copies_per_node().is_none_or(|copies| copies.n != 1) || !job.runs_in_every_task(launch) {
        return decline(
            job,
            at,
            "the launcher is not known to start once on each of the nodes that it is told of",
            "repair what `sbatchlint check` finds, and give --nodes and --ntasks-per-node=1",
        );
    }
    Ok(())
}

/// Declines at the first word that was not understood as an option.
pub fn all_options_read(job: &Job, options: &Options, help: &str) -> Outcome<()> {
    match options.mistakes.first().map(|mistake| mistake.arg).or(options.unread.first().copied()) {
        Some(word) => {
            decline(job, word.span(), format!("`{}` is not an option that can be carried over", word.text()), help)
        }
        None => Ok(()),
    }
}

/// Declines at an option of `owner` that `target` lacks.
pub fn no_equivalent<T>(job: &Job, setting: &Setting, owner: Style, target: Style) -> Outcome<T> {
    decline(
        job,
        setting.span(),
        format!("{} has no equivalent of {}'s --{}", target.name(), owner.name(), setting.name()),
        "remove it if the job can do without, and convert again",
    )
}

/// Apptainer mounts it unless told not to. The others mount only what they are given.
fn sees_working_folder(job: &Job, launch: &Launch, container: &Wrapper) -> bool {
    let is_apptainer = container.name.starts_with("singularity") || container.name.starts_with("apptainer");
    let mounts = job.step_of(launch).and_then(|step| step.options.get("container-mounts"));
    is_apptainer && !container.options.has("contain")
        || mounts.is_some_and(|mounts| job.text(mounts.span()).replace(['"', '{', '}'], "").contains("$PWD:$PWD"))
}

/// Something in the launcher's task that several tasks on one node could not safely all do.
fn done_once_per_node(job: &Job, launch: &Launch, launcher: &Launcher) -> Option<Span> {
    let own = job.call(launcher.call);
    let is_launch = |call: &Call| {
        call.index == own.index
            || launch.wrappers.iter().any(|wrapper| wrapper.call == call.index)
            || (own.index..=launch.program_call).contains(&call.index)
    };
    let overwrites = |call: &Call| {
        let mut written = call.redirects.iter().filter(|redirect| redirect.stream == Stream::Write);
        written
            .find(|redirect| !redirect.target.text.as_str().starts_with("/dev/"))
            .map(|redirect| redirect.text.span())
    };
    let in_task =
        job.trace.calls.iter().filter(|call| call.context.realm > 0 && call.context.realm == own.context.realm);
    let mut commands = in_task.filter(|call| !call.context.in_substitution).filter_map(|call| {
        let acts = call.handler == Handler::Program && !is_launch(call) && !programs::can_run_side_by_side(call.name());
        overwrites(call).or(acts.then(|| call.span()))
    });
    let mut around =
        launch.wrappers.iter().filter(|wrapper| !wrapper.under_launcher && wrapper.kind == WrapperKind::Plain);
    let profiler = around.find(|wrapper| programs::is_profiler(wrapper.name)).and_then(|wrapper| wrapper.words.first());
    commands.next().or(profiler.map(Arg::span))
}
