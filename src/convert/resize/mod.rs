//! Gives a job other nodes, GPUs, time or another partition, and changes every count that depends on them.

mod batch;
mod comments;
mod counts;
mod header;
mod one_node;
mod own_files;
mod program;
mod sentences;
mod shell;
mod spread;
mod stale;

use bumpalo::Bump;

use super::compare::{self, working_launches};
use super::emit::{self, Depth, Draft};
use super::outcome::{Error, Note, Outcome, Product, START, decline, place};
use super::read::sizes::{self, Scale, Shape};
use super::read::{count, script};
use super::verify;
use crate::job::{Job, Launcher, LauncherKind, Subject};
use crate::lint::wording::plural;
use crate::lint::{self, Finding};

/// What is to change. The rest stays.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Resize {
    pub nodes: Option<u64>,
    pub gpus_per_node: Option<u64>,
    /// As sbatch spells it.
    pub time: Option<String>,
    pub partition: Option<String>,
}

pub fn resize<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    bytes: &[u8],
    wanted: &Resize,
) -> Result<Product, Error> {
    let keeps_size =
        wanted.nodes.or(wanted.gpus_per_node).is_none() && subject.site.cluster.is_none();
    let job = Job::analyse(
        arena,
        Subject {
            for_conversion: true,
            skims_program: if keeps_size { |_| true } else { |_| false },
            ..subject
        },
    )?;
    let mut draft = Draft::new(&job, Depth::Written);
    header::write_options(&mut draft, wanted)?;
    let shapes = header::shapes(&job, wanted)?;
    let mut checks = Vec::new();
    if let Some((old, new)) = shapes {
        script::is_understood(&job)?;
        can_grow(&job, old, new)?;
        shell::can_follow(&job, old, new)?;
        header::write_counts(&mut draft, old, new)?;
        let spread = spread::write(&mut draft, old, new)?;
        if old.nodes == 1 && new.nodes > 1 {
            working_launches(&job)
                .filter(|launch| sizes::is_whole(&job, launch, old))
                .try_for_each(|launch| one_node::can_leave(&job, launch))?;
        }
        checks = counts::write(&mut draft, old, new, &spread)?;
        comments::mend(&mut draft, old, new);
    } else {
        emit::comments::mend(
            &mut draft,
            |text, is_beside| is_beside && text.contains(|c: char| c.is_ascii_digit()),
            |_, _| None,
        );
    }
    if draft.edits.is_empty() {
        return Ok(Product::unchanged(&job, bytes, "already has this size"));
    }
    let (bytes, resized) = draft.apply(bytes, START)?;
    verify::can_start_steps(&job, &resized)?;
    if let Some((old, new)) = shapes {
        has_shape(&job, &resized, old, new)?;
        counts::verify(&job, &resized, &checks)?;
    }
    let faults = lint::findings(&resized);
    if let Some(fault) = verify::new_fault(&job, &faults) {
        return Err(at_fault(&draft, &resized, fault).into());
    }
    if let Some((old, new)) = shapes {
        shell::has_followed(&job, &resized, old, new)?;
        program::has_followed(&job, &resized, (old, new), &checks, &mut draft.notes)?;
    }
    let mut notes = draft.notes.list;
    notes.extend(summary(&job, &resized));
    Ok(Product {
        bytes,
        notes,
        faults,
    })
}

/// Declines a job whose program would not use what it gains.
fn can_grow(job: &Job, old: Shape, new: Shape) -> Outcome<()> {
    let work: Vec<_> = working_launches(job)
        .filter(|launch| sizes::is_whole(job, launch, old))
        .collect();
    let Some(first) = work.first() else {
        let gap = job.unchecked().into_iter().next();
        let (at, why) = gap.map_or((START, "none runs on all the job's nodes".into()), |gap| {
            (gap.span, gap.reason)
        });
        return decline(
            job,
            at,
            format!("no launch is known to follow the job's size: {why}"),
            "resize it by hand",
        );
    };
    let hides_nodes = |launcher: &&Launcher| {
        launcher.kind == LauncherKind::Colossalai && launcher.node_count.is_none()
    };
    if let Some(launcher) = job
        .launches
        .iter()
        .filter_map(|launch| launch.worker_launcher())
        .find(hides_nodes)
    {
        return decline(
            job,
            launcher.span(),
            "colossalai takes its nodes from a list of hosts, or from options that are not followed",
            "resize it by hand",
        );
    }
    // Unless an option wins over it, the file says how many workers there are.
    let launchers = work.iter().filter_map(|launch| launch.launcher.as_deref());
    launchers
        .filter(|launcher| count::option(launcher).is_none())
        .try_for_each(|launcher| script::has_configuration(job, launcher))?;
    let at = job.launch_span(first);
    if new.nodes > old.nodes && work.iter().all(|launch| launch.is_direct()) {
        return decline(
            job,
            at,
            "this program runs on the first node alone, and nothing starts it on others",
            "start it with srun or a launcher",
        );
    }
    for launch in work.iter().filter(|launch| {
        launch.launcher.is_none() && launch.workers().is_some_and(|workers| workers.n == 1)
    }) {
        let is_alone = match job.behaviour(launch) {
            Some(behaviour) => {
                behaviour.first().is_whole()
                    && behaviour.first().groups.is_empty()
                    && !behaviour.first().tells_workers_apart
                    && behaviour.first().lookups.is_empty()
            }
            None => !launch
                .environment
                .exports_any(&["MASTER_ADDR", "MASTER_PORT"]),
        };
        let gains_tasks =
            new.nodes > 1 || sizes::has_task_per_gpu(job, &launch.layout) && new.gpus > old.gpus;
        if is_alone && gains_tasks && !launch.is_direct() {
            let reason = "nothing shows that copies of this program work together, so each might do all the work";
            return decline(
                job,
                job.launch_span(launch),
                reason,
                "start it with a launcher, or resize it by hand",
            );
        }
    }
    Ok(())
}

/// Checks the hardware, and that each launch has grown with it.
fn has_shape(job: &Job, resized: &Job, old: Shape, new: Shape) -> Outcome<()> {
    let in_loop = job
        .launches
        .iter()
        .find(|launch| launch.context.in_loop.is_some());
    if let Some(launch) = in_loop.filter(|_| job.launches.len() != resized.launches.len()) {
        let reason = "this loop has another number of turns at the new size, so the result cannot be compared";
        return decline(job, job.launch_span(launch), reason, "resize it by hand");
    }
    if resized.syntax.error.is_some()
        || Shape::of(resized) != Some(new)
        || job.launches.len() != resized.launches.len()
    {
        return decline(
            job,
            START,
            "the resized script would get other hardware, or start other programs",
            "resize it by hand",
        );
    }
    for (before, after) in job
        .launches
        .iter()
        .zip(&resized.launches)
        .filter(|(own, _)| sizes::is_whole(job, own, old) && !own.is_direct())
    {
        let Some((workers, each)) = before.workers().zip(
            before
                .workers_per_node()
                .or(before.launcher.as_deref().and_then(|own| own.workers)),
        ) else {
            continue;
        };
        let gpus = old.gpus > 0 && (each.n > 1 || old.gpus == 1 && !before.is_housekeeping());
        let due = Scale { nodes: true, gpus }.apply(workers.n, old, new);
        let told = after
            .launcher
            .as_deref()
            .and_then(|launcher| launcher.node_count);
        let was_told = before.launcher.as_deref().and_then(|own| own.node_count);
        if let Some(was) = was_told
            .filter(|was| was.n != old.nodes && told.is_some_and(|told| told.n != new.nodes))
        {
            let reason = format!(
                "the launcher is told of {} already, and the job has {}",
                plural(was.n, "node"),
                old.nodes
            );
            return decline(
                job,
                job.launch_span(before),
                reason,
                "first repair what `sbatchlint check` reports",
            );
        }
        if after.workers().map(|workers| workers.n) != due && !before.is_housekeeping()
            || told.is_some_and(|told| told.n != new.nodes)
        {
            let reason = format!(
                "this launch would not get {}, since one of its counts cannot be traced to a number",
                plural(due.unwrap_or(0), "worker")
            );
            return decline(
                job,
                job.launch_span(before),
                reason,
                "give its counts as numbers, or as Slurm's variables",
            );
        }
    }
    Ok(())
}

/// A fault that only the resized job has, at the place that must change.
fn at_fault(draft: &Draft, resized: &Job, fault: &Finding) -> super::Declined {
    let (job, file) = (draft.job, &draft.job.files[0]);
    let starts =
        (1..=file.line_of(file.text.len())).map(|line| (line, file.line_range(line).start as u32));
    let line = starts
        .take_while(|(_, start)| draft.moved(*start) <= fault.span.start)
        .last()
        .map_or(job.line(START), |own| own.0);
    let elsewhere = fault
        .labels
        .iter()
        .map(|label| label.span)
        .find(|span| !span.in_script());
    let help = elsewhere.map_or(fault.help.clone(), |span| {
        format!("change {}; {}", place(resized, span), fault.help)
    });
    super::Declined {
        line,
        reason: format!("at this size, {}", fault.message),
        help,
    }
}

/// The workers and the batch, before and after.
fn summary(job: &Job, resized: &Job) -> Vec<Note> {
    let shown = |text: &Option<String>| text.clone().unwrap_or("unknown".into());
    let launches: Vec<_> = working_launches(job).collect();
    let differences = compare::differences(job, resized);
    let mut notes = Vec::new();
    for (index, launch) in launches.iter().enumerate() {
        let changed = |what: &str| {
            differences
                .iter()
                .find(|own| own.launch == Some(index) && own.what == what)
        };
        let Some(workers) = changed("workers") else {
            continue;
        };
        let batch = match (changed("global batch"), job.global_batch(launch)) {
            (Some(batch), _) => format!("global batch {} -> {}", shown(&batch.before), shown(&batch.after)),
            (None, Some(batch)) => format!("global batch stays {}", batch.n),
            (None, None) => {
                "the global batch is not known, and changes with them if the program counts it for each worker".into()
            }
        };
        let spawns = job
            .behaviour(launch)
            .is_some_and(|own| !own.first().spawns.is_empty());
        let what = if spawns {
            "programs that start their own workers"
        } else {
            "workers"
        };
        let note = Note::Line(
            job.line(job.launch_span(launch)),
            format!(
                "{what} {} -> {}; {batch}",
                shown(&workers.before),
                shown(&workers.after)
            ),
        );
        notes.extend((!notes.contains(&note)).then_some(note));
    }
    notes
}
