//! Compares the converted script with the original. This is what makes a conversion a promise.

mod comparison;
mod effects;

use std::cell::LazyCell;

use crate::convert::emit::Draft;
use crate::convert::outcome::{Declined, Notes, Outcome, decline};
use crate::convert::plan::Plan;
use crate::convert::plan::header::number;
use crate::job::{Job, Launch};
use crate::lint::{self, Effect, Finding, Severity};
use crate::shell::syntax::ParseError;
use crate::text::source::Span;
use comparison::{Comparison, SIMPLIFY, differs};
pub use effects::same_effects;

/// Returns the launch of `new` that each of the plan's has become.
pub fn same_job<'n, 'a>(
    draft: &Draft<'_, 'a>,
    new: &'n Job<'a>,
    plan: &Plan<'_, 'a>,
    first: Span,
) -> Outcome<Vec<&'n Launch<'a>>> {
    let planned = |launch: &Launch<'a>| {
        plan.launches
            .iter()
            .find(|own| std::ptr::eq(own.route.launch, launch))
    };
    let old = draft.job;
    if let Some(ParseError::Syntax { .. }) = new.syntax.error {
        return differs(old, first, "its quoting would break");
    }
    can_start_steps(old, new)?;
    let hardware = |job: &Job| {
        [
            job.allocation.nodes,
            job.allocation.gpus,
            job.allocation.cpus.filter(|_| !job.request.exclusive),
        ]
        .map(number)
    };
    if hardware(old) != hardware(new) || new.trace.exhausted {
        return differs(old, first, "it would hold other nodes, GPUs or CPUs");
    }

    let kept: Vec<&Launch> = old
        .launches
        .iter()
        .filter(|launch| planned(launch).is_some() || !draft.replaces(old.call(launch.call).span()))
        .collect();
    if kept.len() != new.launches.len() {
        return differs(old, first, "it would start other programs");
    }
    let (compare, mut converted) = (Comparison { draft }, Vec::new());
    for (before, after) in kept.into_iter().zip(&new.launches) {
        match planned(before) {
            Some(own) => {
                compare.converted(own, new, after)?;
                converted.push(after);
            }
            None => compare.untouched(before, after)?,
        }
    }
    if let Some(call) = compare.changed_command(new) {
        return differs(
            old,
            call.span(),
            &format!("`{}` would get other arguments", call.name()),
        );
    }
    Ok(converted)
}

/// With an image in its header, the whole script runs in a container, where srun seldom works.
pub fn can_start_steps(old: &Job, new: &Job) -> Outcome<()> {
    match old.header.options().get("container-image") {
        Some(image) if old.steps.is_empty() && !new.steps.is_empty() => decline(
            old,
            image.span(),
            "the script runs in this container, which is not known to have the srun that the result needs",
            "move the container's options from the header to an srun",
        ),
        _ => Ok(()),
    }
}

fn is_grave(fault: &&Finding) -> bool {
    fault.severity == Severity::Error || !matches!(fault.effect, Effect::Waste | Effect::None)
}

/// A launch that is at fault seldom fails in the same way under another launcher, so the help names its fault.
pub fn with_fault(old: &Job, declined: Declined) -> Declined {
    let faults = (declined.help == SIMPLIFY).then(|| lint::findings(old));
    let is_of_launch = |fault: &&Finding| {
        let mut places = fault
            .labels
            .iter()
            .map(|label| label.span)
            .chain([fault.span]);
        old.header.directive_at(fault.span).is_none()
            && places.any(|place| {
                old.launches.iter().any(|own| {
                    old.call(own.call).span().contains(place) || old.launch_span(own) == place
                })
            })
    };
    match faults.iter().flatten().filter(is_grave).find(is_of_launch) {
        Some(fault) => Declined {
            help: format!(
                "first repair the {} fault that `sbatchlint check` reports on line {}",
                fault.rule.name,
                old.line(fault.span)
            ),
            ..declined
        },
        None => declined,
    }
}

/// The first of the result's `faults` that may spoil the job, and is of a kind that the original was free of.
pub fn new_fault<'f>(old: &Job, faults: &'f [Finding]) -> Option<&'f Finding> {
    let had = LazyCell::new(|| lint::findings(old));
    faults
        .iter()
        .filter(is_grave)
        .find(|fault| !has_kind(&had, fault))
}

fn has_kind(findings: &[Finding], fault: &Finding) -> bool {
    findings.iter().any(|own| own.rule.name == fault.rule.name)
}

/// Refuses a result with a new kind of fault, and tells of the original's faults that it is free of.
pub fn compare_faults(old: &Job, faults: &[Finding], at: Span, notes: &mut Notes) -> Outcome<()> {
    let had = lint::findings(old);
    if let Some(fault) = faults
        .iter()
        .filter(is_grave)
        .find(|own| !has_kind(&had, own))
    {
        return differs(old, at, &fault.message);
    }
    for fault in had
        .iter()
        .filter(is_grave)
        .filter(|own| !has_kind(faults, own))
    {
        let told = format!(
            "the {} fault is gone, so the job may now do what it did not",
            fault.rule.name
        );
        notes.tell(old, old.in_script(fault.span), told);
    }
    Ok(())
}

/// Is `new` the same job, where the edits only moved words about?
pub fn is_untouched<'a>(draft: &Draft<'_, 'a>, new: &Job<'a>) -> bool {
    let (old, compare) = (draft.job, Comparison { draft });
    let words = |launch: &Launch<'a>| {
        launch
            .launcher
            .as_deref()
            .map_or(&[][..], |launcher| launcher.words)
    };
    let is_same = |(before, after): (&Launch<'a>, &Launch<'a>)| {
        compare.untouched(before, after).is_ok() && compare.same_words(words(before), words(after))
    };
    let messages = |job: &Job<'a>| {
        job.trace
            .calls
            .iter()
            .filter(|call| matches!(call.name(), "echo" | "printf"))
            .map(|call| call.args)
            .collect::<Vec<_>>()
    };
    new.syntax.error.is_none()
        && old.launches.len() == new.launches.len()
        && old.launches.iter().zip(&new.launches).all(is_same)
        && compare.changed_command(new).is_none()
        && messages(old)
            .into_iter()
            .zip(messages(new))
            .all(|(before, after)| compare.same_words(before, after))
}
