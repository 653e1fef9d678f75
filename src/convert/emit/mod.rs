//! Turns a plan into edits of the script, and leaves the rest of its text as it is.

mod adapter;
pub mod cleanup;
pub mod comments;
mod draft;
pub mod header;
pub mod launchers;
pub mod messages;
mod mpirun;
mod names;
mod other_steps;
mod outdated;
pub mod preparation;
pub mod splice;
pub mod steps;
mod variables;
mod worker;

use crate::convert::outcome::Outcome;
use crate::convert::plan::{Export, LaunchPlan, Plan, Route};
use crate::convert::read::mappings;
use crate::convert::words::{Place, Word, line};
use crate::convert::workload::Style;
use crate::job::{Job, Launch};
use crate::shell::Arg;
use crate::text::edit::Edit;
use crate::text::source::Span;
pub use draft::{Depth, Draft};

pub fn script<'j, 'a>(
    job: &'j Job<'a>,
    plan: &Plan<'_, 'a>,
    depth: Depth,
) -> Outcome<Draft<'j, 'a>> {
    let mut draft = Draft::new(job, depth);
    draft.notes = plan.notes.clone();
    // Effects can only be compared if both programs were read as far.
    draft.skims_program = match plan.launches.iter().any(|own| own.rests_on_program) {
        true => |_| false,
        false => |_| true,
    };
    header::write(&mut draft, &plan.header)?;
    for own in &plan.launches {
        launch(&mut draft, own, plan)?;
    }
    other_steps::pin(&mut draft, plan)?;
    variables::rewrite(&mut draft, plan)?;
    let spans = || draft.edits.iter().map(|edit| edit.span);
    draft.extent = spans()
        .min()
        .zip(spans().max())
        .map(|(first, last)| first.to(last));
    let removed = cleanup::after_relaunch(&mut draft, plan);
    outdated::after_relaunch(&mut draft, plan, &removed);
    messages::after_relaunch(&mut draft, plan);
    names::after_relaunch(&mut draft, plan);
    Ok(draft)
}

fn launch(draft: &mut Draft, plan: &LaunchPlan, whole: &Plan) -> Outcome<()> {
    let (route, source) = (&plan.route, plan.route.source);
    let start = source.call.args.len() - source.worker.len() - source.old.len();
    let site = splice::site(draft, source.call, &source.call.args[start])?;
    let adapter = plan.adapter.as_ref();
    let (adapter, definition) = adapter
        .map(|own| adapter::write(route, own, site.place))
        .unzip();
    let worker = worker::write(route, adapter)?;
    let mut old = &source.call.args[start..start + source.old.len() + worker.absorbed];
    let mut launcher = launchers::write(plan, &worker);

    let mut paragraphs =
        Vec::from_iter(Some(plan.address.definitions.join("\n")).filter(|text| !text.is_empty()));
    paragraphs.extend(launcher.preparation.take());
    paragraphs.extend(
        plan.exports
            .iter()
            .filter_map(|export| exported(draft, route, export, whole)),
    );
    paragraphs.extend(definition.flatten());

    let mut lines = launcher.lines(
        plan.forwarded_signal.zip(Some(route.to)),
        source.call.context.realm > 0 && matches!(site.place, Place::Script(_)),
    );
    if route.to == Style::Torchrun {
        launchers::end_options(source.worker, &mut lines);
    }
    lines.extend(worker.lines);
    // `-m` stays with its module, which may be in another string than the launcher.
    if let Some((last, rest)) = old.split_last()
        && last.text() == "-m"
        && rest
            .last()
            .is_some_and(|before| assignment_of(before) != assignment_of(last))
        && lines.pop_if(|own| *own == line("-m")).is_some()
    {
        old = rest;
    }
    let earliest = steps::write(
        draft,
        route,
        &whole.header,
        site,
        &mut lines,
        &mut paragraphs,
    )?;
    splice::splice(
        draft,
        source.call,
        old,
        Some((site, &lines)),
        route.environment(),
    )?;
    for edit in mappings::edits(route.job, &source.mappings) {
        draft.tell(
            edit.span,
            format!(
                "{} now gives the workers their ranks, so the script no longer does",
                route.to.name()
            ),
        );
        draft.edit(edit);
    }
    preparation::insert(draft, earliest.span.min(site.span), &paragraphs);
    Ok(())
}

/// The assignment in which an argument starts.
fn assignment_of(arg: &Arg) -> Option<Span> {
    let first = arg.value.parts.first()?;
    let mut assignments = first.vias().filter_map(|via| via.assignment);
    assignments.find(|own| own.contains(first.span))
}

/// Sets the variables for this command alone if later programs have their own, and otherwise returns a paragraph.
fn exported(draft: &mut Draft, route: &Route, export: &Export, plan: &Plan) -> Option<String> {
    let (job, own) = (route.job, route.job.call(route.launch.call));
    let gets_the_same = |other: &Launch| {
        plan.launches.iter().any(|own| {
            own.route.launch.call == other.call
                && own
                    .exports
                    .iter()
                    .any(|own| own.variables == export.variables)
        })
    };
    let has_later = job.launches.iter().any(|other| {
        other.call > own.index
            && job.call(other.call).span() != own.span()
            && !other.is_housekeeping()
            && !gets_the_same(other)
            && other.context.can_meet(own.context)
    });
    let settings = export
        .variables
        .iter()
        .map(|(name, value): &(_, Word)| format!("{name}={}", value.assigned()));
    if has_later && own.context.process == 0 {
        draft.edit(Edit::insert_before(
            own.span(),
            settings.map(|setting| setting + " ").collect::<String>(),
        ));
        return None;
    }
    Some(settings.fold(export.comment.clone(), |text, setting| {
        format!("{text}\nexport {setting}")
    }))
}
