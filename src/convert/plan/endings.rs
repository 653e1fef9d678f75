//! How a launch is warned, stopped and judged: signals and exit statuses, which each launcher treats in its own way.

use super::Route;
use crate::convert::outcome::{BY_HAND, Outcome, decline};
use crate::convert::read::{environment, program};
use crate::convert::workload::Style;
use crate::job::Job;
use crate::shell::eval::{Call, Found, Read};
use crate::slurm::values;
use crate::text::source::Span;

/// A status is followed through this many variables.
const MAX_HOPS: usize = 4;

pub fn check(route: &Route) -> Outcome<()> {
    let (job, old, new) = (route.job, route.old_name(), route.to.name());
    // Both run the same code.
    if route.from.is_elastic() && route.to.is_elastic() || route.goal.is_from_scratch {
        return Ok(());
    }
    let mut calls = job.trace.calls.iter().filter(|call| passes_signal_on(call));
    if let Some(call) = calls.find(|call| !environment::is_forwarding(job, call)) {
        let reason = format!(
            "this sends a signal on, which {new} would not hand to the workers as {old} does"
        );
        return decline(job, call.span(), reason, BY_HAND);
    }
    let own = job.call(route.launch.call).span();
    let is_batch_shell = job.text(own).starts_with("exec ")
        && job
            .header
            .options()
            .known("signal")
            .is_some_and(|text| text.starts_with("B:"));
    let is_timed = route.launch.wrappers.iter().any(|wrapper| {
        wrapper.name == "timeout" && wrapper.words.iter().any(|word| word.text().contains("USR"))
    });
    if is_batch_shell || is_timed {
        return decline(
            job,
            own,
            format!(
                "this launch gets a signal, which {new} would not hand to the workers as {old} does"
            ),
            BY_HAND,
        );
    }
    let mut statuses = job
        .trace
        .reads
        .iter()
        .filter(|read| matches!(read.name, "?" | "PIPESTATUS") && follows_launch(route, read));
    match statuses.find_map(|read| telling_use(route, read, 0)) {
        Some(span) => {
            let reason = format!(
                "this tells one failure from another, and {new} does not report the workers' exit status as {old} does"
            );
            decline(
                job,
                span,
                reason,
                "have the program leave a file, and test for that",
            )
        }
        None => Ok(()),
    }
}

fn passes_signal_on(call: &Call) -> bool {
    let is_warning = call
        .args
        .iter()
        .any(|arg| arg.text().contains("USR") || arg.text().starts_with("--signal"));
    let is_handler = call.context.trap.is_some_and(|trap| !trap.on_exit);
    matches!(call.name(), "kill" | "pkill" | "killall") && (is_warning || is_handler)
        || call.name() == "scancel" && is_warning
}

/// May this read of `$?` give the launch's status?
fn follows_launch(route: &Route, read: &Read) -> bool {
    let (job, launch) = (route.job, route.launch);
    if read.calls_before <= launch.call
        || read.context.realm != 0
            && (route.launcher().is_none() || read.calls_before <= launch.program_call)
    {
        return false;
    }
    let earlier = job.trace.calls[launch.call..read.calls_before].iter();
    let mut others = earlier
        .rev()
        .filter(|call| call.context.realm == read.context.realm && !call.context.in_substitution);
    let is_piped = |call: &Call| {
        call.context.outermost == job.call(launch.call).context.outermost
            && launch.context.piped_into.is_some()
    };
    read.context.trap.is_some()
        || others.next().is_none_or(|last| {
            let is_launch = last.index == launch.call || last.index == route.source.call.index;
            is_launch
                || matches!(last.name(), "wait" | "tee" | "return")
                || is_piped(last)
                || last.context.condition != read.context.condition
        })
}

/// Where a status is used for more than a message, an `exit`, or a comparison with 0.
fn telling_use(route: &Route, read: &Read, hops: usize) -> Option<Span> {
    let job: &Job = route.job;
    let file = job.file(read.span);
    let (before, after) = (
        file.line_before(read.span.start as usize),
        file.line_after(read.span.end as usize),
    );
    let before = before.trim_end_matches([' ', '"']);
    if job.is_only_printed(read) || before.ends_with("exit") || before.ends_with("return") {
        return None;
    }
    if let Some(name) = job.assigned_from(read).filter(|_| hops < MAX_HOPS) {
        let later = job
            .trace
            .reads
            .iter()
            .filter(|own| own.name == name && matches!(own.found, Found::Set(_)));
        return later
            .filter(|own| own.calls_before >= read.calls_before)
            .find_map(|own| telling_use(route, own, hops + 1));
    }
    let has_timeout = route
        .launch
        .wrappers
        .iter()
        .any(|wrapper| wrapper.name == "timeout" && wrapper.step.is_none());
    let mut words = after
        .split([' ', '"', '\'', ']', ')', ';'])
        .filter(|word| !word.is_empty());
    match (words.next(), words.next()) {
        (Some("-eq" | "-ne" | "-gt" | "=" | "==" | "!=" | ">"), Some("0")) => None,
        // That is the status of `timeout` itself.
        (_, Some("124")) if has_timeout => None,
        _ => Some(read.span),
    }
}

/// Without `B:`, Slurm sends the warning that `--signal` asks for to srun's tasks, and to no other process.
/// A launcher that takes the workers' place there has to outlive it, and hand it on.
pub fn signal_to_forward(route: &Route) -> Outcome<Option<&'static str>> {
    let Route {
        job,
        launch,
        from,
        to,
        goal,
        ..
    } = *route;
    let Some(setting) = job.header.options().get("signal") else {
        return Ok(None);
    };
    let Some(signal) = setting
        .known()
        .and_then(values::signal)
        .filter(|signal| !signal.to_batch_shell)
    else {
        return Ok(None);
    };
    let refuse = |reason: String, help| {
        if goal.is_from_scratch {
            Ok(())
        } else {
            decline(job, setting.span(), reason, help)
        }
    };
    if route.has_srun() != route.has_srun_after() {
        let change = if route.has_srun() {
            "would no longer reach all the workers"
        } else {
            "would start to reach the workers"
        };
        refuse(
            format!("this signal goes to srun's tasks, and {change}"),
            "remove it, or keep srun",
        )?;
    }
    let was_survived =
        from == Style::Srun || launch.wrappers.iter().any(environment::outlives_signal);
    if !to.starts_workers() || !was_survived {
        return Ok(None);
    }
    // The launchers handle TERM, INT and their like themselves, by ending the workers.
    let name = ["USR1", "USR2"]
        .into_iter()
        .find(|name| values::signal_number(name) == Some(signal.number));
    if name.is_none() {
        refuse(
            format!(
                "this signal would also reach {}, which may then end the workers",
                to.name()
            ),
            "use USR1 or USR2",
        )?;
    }
    let lost = format!(
        "Lightning saves a checkpoint and requeues on this signal only under plain srun, not under {}",
        to.name()
    );
    match job
        .behaviour(launch)
        .filter(|behaviour| program::is_understood(job, behaviour))
    {
        _ if from != Style::Srun => {}
        Some(behaviour) if program::is_lightning(behaviour) => {
            refuse(lost, "keep srun, or remove --signal")?
        }
        Some(behaviour) if behaviour.first().is_whole() && !program::handles_signals(job) => {
            let reason = format!(
                "this signal ends the workers, which set no handler, and under {} they would ignore it",
                to.name()
            );
            refuse(reason, "remove --signal, or handle it in the program")?
        }
        Some(_) => {}
        None if has_sign_of_lightning(route) => refuse(
            format!("{lost}, and the program seems to use it"),
            "keep srun, or remove --signal",
        )?,
        None => {}
    }
    Ok(name)
}

/// Lightning's manual asks for this very signal.
fn has_sign_of_lightning(route: &Route) -> bool {
    let text = route.job.files[0].text.to_ascii_lowercase();
    ["lightning", "trainer.", "--num_nodes", "sigusr1@90"]
        .iter()
        .any(|sign| text.contains(sign))
        || route.job.python_mentions("lightning")
}
