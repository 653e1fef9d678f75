//! What a task does besides running its launcher or its program.

use super::{environment, mappings};
use crate::convert::workload::Variable;
use crate::job::{Job, Launch, Tasks, WrapperKind};
use crate::shell::Arg;
use crate::shell::eval::{Call, Found, Handler, Read};
use crate::shell::syntax::ast::{Command, Statement, Stream};
use crate::text::source::Span;
use crate::tools::commands;
use crate::tools::interpreter;

/// Something in the task for which it matters whether a node does it once, or once for each worker.
pub fn side_effect(job: &Job, launch: &Launch) -> Option<Span> {
    let own = job.call(
        launch
            .launcher
            .as_deref()
            .map_or(launch.program_call, |launcher| launcher.call),
    );
    let is_launch = |call: &Call| {
        call.index == own.index
            || launch
                .wrappers
                .iter()
                .any(|wrapper| wrapper.call == call.index)
            || (own.index..=launch.program_call).contains(&call.index)
    };
    let overwrites = |call: &Call| {
        let mut written = call
            .redirects
            .iter()
            .filter(|redirect| redirect.stream == Stream::Write);
        written
            .find(|redirect| !redirect.target.text.as_str().starts_with("/dev/"))
            .map(|redirect| redirect.text.span())
    };
    let in_task = job
        .trace
        .calls
        .iter()
        .filter(|call| call.context.realm > 0 && call.context.realm == own.context.realm);
    let mut commands = in_task.filter_map(|call| {
        if call.context.in_substitution {
            return (call.name() == "nproc").then(|| call.span());
        }
        let acts = call.handler == Handler::Program
            && !is_launch(call)
            && !commands::can_run_side_by_side(call.name())
            && !environment::is_forwarding(job, call);
        overwrites(call).or(acts.then(|| call.span()))
    });
    let mut around = launch
        .wrappers
        .iter()
        .filter(|wrapper| !wrapper.under_launcher && wrapper.kind == WrapperKind::Plain);
    let profiler = around
        .find(|wrapper| commands::is_profiler(wrapper.name))
        .and_then(|wrapper| wrapper.words.first());
    commands.next().or(profiler.map(Arg::span))
}

/// Does every task start this launch? One that fails at `cd … &&` or `source … &&` fails the job under any launcher.
pub fn always_starts(job: &Job, launch: &Launch) -> bool {
    let (outside, before) = (
        job.call(launch.call).context.condition,
        job.calls_between(launch.call, launch.program_call),
    );
    let prepares = |statement: &Statement| match statement.command {
        // These leave no call in the trace.
        Command::Simple { words, .. }
            if words
                .first()
                .is_none_or(|word| word.plain() == Some("export")) =>
        {
            true
        }
        _ => before
            .iter()
            .rfind(|call| call.span() == statement.text.span())
            .is_some_and(|call| commands::activates(call) || call.name() == "cd"),
    };
    let mut tests = launch
        .context
        .conditions()
        .take_while(|test| Some(*test) != outside);
    launch.tasks == Tasks::All
        && tests.all(|test| {
            !test.commands.is_empty()
                && test
                    .commands
                    .iter()
                    .all(|own| test.holds != own.negated && prepares(own))
        })
}

/// The first command with which a task chooses its software, on the way to the program.
pub fn activation<'j, 'a>(job: &'j Job<'a>, launch: &Launch) -> Option<&'j Call<'a>> {
    let before = job
        .trace
        .calls
        .get(launch.call + 1..launch.program_call)
        .filter(|_| launch.launcher.is_none())?;
    before.iter().find(|call| commands::activates(call))
}

/// Does anything but the program and known tools run in the worker, and so perhaps read its variables?
pub fn runs_unknown_code(job: &Job, launch: &Launch, first_call: usize) -> bool {
    let realm = launch.context.realm;
    let later = job.trace.calls[first_call + 1..].iter();
    let mut calls = later.take_while(|call| {
        realm > 0 && call.context.realm == realm || call.index <= launch.program_call
    });
    let is_link = |call: &Call| {
        call.index == launch.program_call
            || launch.wrappers.iter().any(|own| own.call == call.index)
    };
    let is_unknown = |call: &Call| {
        call.handler == Handler::Program
            && !is_link(call)
            && !commands::is_housekeeping(call.name())
            && !environment::is_forwarding(job, call)
            || job
                .trace
                .unseen
                .iter()
                .any(|span| call.span().contains(*span))
    };
    calls.any(is_unknown)
        || launch
            .wrappers
            .iter()
            .any(|wrapper| wrapper.kind == WrapperKind::Unknown)
}

/// A place for a launcher inside the task's own shell, as in `bash -c 'source …; python …'`.
pub struct Inline<'j, 'a> {
    pub call: &'j Call<'a>,
    /// The commands that copy Slurm's ranks into torch's variables, and that a launcher makes needless, with any file that holds them.
    pub mappings: Vec<Span>,
}

/// The program's own call, if a launcher can go there. What stands before it then runs once on each node, and must not care.
pub fn inline<'j, 'a>(job: &'j Job<'a>, launch: &Launch) -> Option<Inline<'j, 'a>> {
    let (call, realm) = (job.call(launch.program_call), launch.context.realm);
    let is_inline = launch.launcher.is_none()
        && launch.wrappers.last()?.kind == WrapperKind::Shell
        && !launch.wrappers.iter().any(environment::is_ours)
        && call.args.len() >= launch.program.words.len()
        && call.span().in_script()
        && launch
            .program
            .words
            .first()?
            .program()
            .is_some_and(interpreter::is_python);
    if !is_inline {
        return None;
    }
    let is_rank = |name: &str| name.starts_with("MASTER_") || Variable::named(name).is_some();
    let sets: Vec<_> = job
        .trace
        .assignments
        .iter()
        .filter(|set| set.context.realm == realm && is_rank(set.name))
        .collect();
    let mut mappings = mappings::all(job, call, &sets)?;
    mappings.dedup();
    let differs = |read: &Read| {
        let by_worker = Variable::named(read.name)
            .is_some_and(|variable| !variable.is_about_nodes())
            || read.found == Found::Provided
                && matches!(
                    read.name,
                    "CUDA_VISIBLE_DEVICES" | "RANDOM" | "$" | "BASHPID"
                );
        read.context.realm == realm
            && by_worker
            && !mappings.iter().any(|mapping| mapping.contains(read.span))
    };
    let is_alike = || {
        side_effect(job, launch).is_none()
            && !job.trace.reads.iter().any(differs)
            && !runs_unknown_code(job, launch, launch.call)
    };
    let is_alone = launch
        .layout
        .tasks_per_node
        .is_some_and(|tasks| tasks.n == 1)
        && mappings.is_empty();
    (is_alone || is_alike()).then_some(Inline { call, mappings })
}
