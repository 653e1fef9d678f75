//! Rewrites the counts in the script's body.

use rustc_hash::FxHashMap;

use crate::convert::emit::Draft;
use crate::convert::outcome::{Outcome, decline, place};
use crate::convert::read::sizes::{self, Key, Scale, Shape, Size};
use crate::job::{Job, Launch, Launcher, LauncherKind};
use crate::shell::Value;
use crate::text::edit::Edit;
use crate::text::source::Span;
use crate::tools::launchers::Role;

/// A count, with what it must be afterwards.
pub type Check<'a> = (Size<'a>, u64);

/// `spread` are the launches whose launcher has got its counts anew.
pub fn write<'a>(
    draft: &mut Draft<'_, 'a>,
    old: Shape,
    new: Shape,
    spread: &[usize],
) -> Outcome<Vec<Check<'a>>> {
    let job = draft.job;
    let (mut claimed, mut checks) = (FxHashMap::<Span, u64>::default(), Vec::new());
    for size in sizes::all(job, old) {
        let name = size.key.name(&job.launches[size.launch]);
        let Ok(count) = size.value.text.parse::<u64>() else {
            follows_by_itself(job, &size, &name, (old, new))?;
            continue;
        };
        let Some(due) = size.scale.apply(count, old, new) else {
            return decline(
                job,
                size.span,
                format!("{name} is {count}, which gives no whole number at the new size"),
                "change it first",
            );
        };
        let literals = sizes::literals(job, old, size.value, size.scale);
        let is_told_anew = spread.contains(&size.launch)
            && matches!(size.key, Key::Launcher(role) if role != Role::WorkersPerNode || expansion(size.value).is_none());
        // What a variable stands for shows best in how a launcher uses it.
        let is_settled = matches!(size.key, Key::Variable(_))
            && literals
                .iter()
                .any(|own| size.span.contains(own.0) && claimed.contains_key(&own.0));
        // Each of a launcher's workers starts that many threads, and gains no CPUs.
        let is_for_each = name.ends_with("_NUM_THREADS")
            && due > count
            && job.launches[size.launch].launcher.is_some();
        if is_settled || is_told_anew || is_for_each {
            continue;
        }
        checks.push((size, due));
        // What another script takes from Slurm follows by itself.
        let is_computed = job.text(size.span).contains('$')
            && (matches!(size.key, Key::Variable(_)) || job.text(size.span).contains("SLURM_"));
        if !size.value.span().in_script() && due != count && !is_computed {
            override_file(draft, &size, &name, due)?;
            continue;
        }
        let dues: Option<Vec<_>> = literals
            .iter()
            .map(|&(span, scale)| {
                Some((span, scale.apply(job.text(span).parse().ok()?, old, new)?))
            })
            .collect();
        let is_free = |(span, due): &(Span, u64)| {
            claimed.get(span).is_none_or(|other| other == due)
                && (job.text(*span) == due.to_string() || !sizes::is_shared(job, *span))
        };
        let edits = match dues.filter(|dues| dues.iter().all(is_free)) {
            Some(dues) => dues,
            // One variable serves for two things, so this one gets a number of its own.
            None => Vec::from_iter(expansion(size.value).map(|span| (span, due))),
        };
        for (span, due) in edits {
            claimed.insert(span, due);
            replace(draft, span, &due.to_string());
        }
    }
    keyed(draft, old, new);
    if new.gpus != old.gpus {
        for span in sizes::idioms(job, old)
            .into_iter()
            .filter(|span| !claimed.contains_key(span))
        {
            replace(draft, span, &new.gpus.to_string());
        }
        lists(draft, old, new)?;
        outvote_default_file(draft, old, new, spread);
    }
    Ok(checks)
}

/// The counts that follow a key among the program's arguments, where they are written as numbers.
fn keyed(draft: &mut Draft, old: Shape, new: Shape) {
    let job = draft.job;
    let launches = job
        .launches
        .iter()
        .filter(|own| sizes::is_whole(job, own, old));
    for [key, value] in launches.flat_map(|own| own.program.args.array_windows()) {
        let count = job
            .text(value.word)
            .parse()
            .ok()
            .filter(|_| value.word.in_script());
        let due = count
            .and_then(|count| sizes::scale_by_key(key.text(), count, old)?.apply(count, old, new));
        if let Some(due) = due {
            replace(draft, value.word, &due.to_string());
        }
    }
}

/// accelerate with no count and no file of its own takes the user's default file, which may hold the old count.
fn outvote_default_file(draft: &mut Draft, old: Shape, new: Shape, spread: &[usize]) {
    let job = draft.job;
    for (index, launch) in job.launches.iter().enumerate() {
        let goes_by_default = |own: &&Launcher| {
            own.kind == LauncherKind::Accelerate
                && own
                    .options
                    .any_of(&["num_processes", "config_file"])
                    .is_none()
                && own.name_word().span().in_script()
        };
        let is_due = sizes::is_whole(job, launch, old) && !spread.contains(&index);
        if let Some(launcher) = launch
            .launcher
            .as_deref()
            .filter(goes_by_default)
            .filter(|_| is_due)
        {
            let after = launcher.name_word().span();
            let text = format!("--num_processes={}", Scale::BOTH.of(new));
            draft.edit(Edit::insert_after(after, format!(" {text}")));
            draft.tell(
                after,
                format!("added {text}, which wins over accelerate's default file"),
            );
        }
    }
}

fn replace(draft: &mut Draft, span: Span, text: &str) {
    let old = draft.job.text(span);
    if old != text && !draft.replaces(span) {
        let before = draft.job.files[0].line_before(span.start as usize);
        let name = before
            .trim_end_matches([' ', '"', '\''])
            .rsplit([' ', '\t'])
            .next()
            .filter(|name| name.contains(char::is_alphabetic));
        draft.tell(
            span,
            format!(
                "{}{old} is now {text}",
                name.map_or(String::new(), |name| format!("after `{name}`, "))
            ),
        );
        draft.edit(Edit::replace(span, text));
    }
}

/// The outermost variable or expression in the script that gives a value.
fn expansion(value: Value) -> Option<Span> {
    value
        .lone()?
        .vias()
        .find(|via| via.assignment.is_some() && via.span.in_script())
        .map(|via| via.span)
}

/// Declines a count that is not known, unless it is taken from the job.
fn follows_by_itself(
    job: &Job,
    size: &Size,
    name: &str,
    (old, new): (Shape, Shape),
) -> Outcome<()> {
    let sources = size.value.parts.iter().map(|part| job.text(part.span));
    let is_of_job = |text: &str| {
        ["SLURM_", "nvidia-smi", "device_count", "VISIBLE_DEVICES"]
            .iter()
            .any(|source| text.contains(source))
    };
    if size.scale.of(old) == size.scale.of(new)
        || matches!(size.value.text, "gpu" | "auto")
        || sources.into_iter().any(is_of_job)
    {
        return Ok(());
    }
    decline(
        job,
        size.span,
        format!(
            "{name} is `{}`, which is not one known number",
            size.value.text
        ),
        "write it as a number",
    )
}

/// A count in a configuration file gets an option in the script that wins over it.
fn override_file(draft: &mut Draft, size: &Size, name: &str, due: u64) -> Outcome<()> {
    let (job, launch) = (draft.job, &draft.job.launches[size.launch]);
    let (after, text) = match size.key {
        Key::Launcher(_) => (
            launch
                .launcher
                .as_deref()
                .map(|launcher| launcher.name_word().span()),
            format!("{name}={due}"),
        ),
        Key::Setting(_) if job.python_mentions("hydra.main") => {
            (last_word(launch), format!("{name}={due}"))
        }
        Key::Setting(_)
            if job.python_mentions("LightningCLI")
                || job
                    .trainings()
                    .any(|own| own.1.trainer.name == "torchtitan") =>
        {
            (last_word(launch), format!("--{name}={due}"))
        }
        _ => (None, String::new()),
    };
    let from = place(job, size.value.span());
    let Some(after) = after.filter(|span| span.in_script()) else {
        let reason = format!("{name} is set in {from}, and the script cannot override it");
        return decline(
            job,
            job.launch_span(launch),
            reason,
            format!("change {from} to {due}, or take it from the script"),
        );
    };
    draft.edit(Edit::insert_after(after, format!(" {text}")));
    draft.tell(after, format!("added {text}, which wins over {from}"));
    Ok(())
}

fn last_word(launch: &Launch) -> Option<Span> {
    launch.program.words.last().map(|word| word.word)
}

/// Lists with an item for each GPU or task of a node.
fn lists(draft: &mut Draft, old: Shape, new: Shape) -> Outcome<()> {
    let job = draft.job;
    let sets = job
        .trace
        .assignments
        .iter()
        .filter(|set| set.name.ends_with("_VISIBLE_DEVICES") && set.span.in_script());
    let mut lists: Vec<Value> = sets.map(|set| set.value).collect();
    for launch in job
        .launches
        .iter()
        .filter(|launch| sizes::is_whole(job, launch, old))
    {
        let settings = ["devices", "trainer.devices", "gpus", "gpu_ids"]
            .map(|name| job.settings(launch).get(name).and_then(|own| own.value));
        lists.extend(
            settings
                .into_iter()
                .flatten()
                .map(|own| own.value)
                .filter(|value| value.text.contains(',')),
        );
        lists.extend(
            launch
                .launcher
                .as_deref()
                .and_then(|launcher| launcher.options.get("gpu_ids"))
                .map(|own| own.value()),
        );
        let mut options = job
            .step_of(launch)
            .into_iter()
            .flat_map(|step| &step.options.settings);
        if let Some(own) = options.find(|own| {
            own.name().ends_with("-bind")
                && ["map_", "mask_"]
                    .iter()
                    .any(|kind| own.value().text.contains(kind))
        }) {
            return decline(
                job,
                own.span(),
                format!("this --{} lists the old tasks", own.name()),
                "remove it, resize, and write it anew",
            );
        }
    }
    let sequence = |count: u64| {
        (0..count)
            .map(|id| id.to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    for list in lists {
        let Some(items) = list
            .literal()
            .map(|text| text.trim_matches(['[', ']', ',']))
        else {
            continue;
        };
        if items.split(',').count() as u64 != Scale::GPUS.of(old)
            || !items.starts_with(|c: char| c.is_ascii_digit())
        {
            continue;
        }
        let start = list.text.find(items).unwrap_or(0);
        let span = list.slice(job.arena, start..start + items.len()).span();
        if items != sequence(old.gpus) || !span.in_script() || job.text(span) != items {
            return decline(
                job,
                span,
                format!("`{items}` lists the old GPUs"),
                "remove it, or change it first",
            );
        }
        replace(draft, span, &sequence(new.gpus));
    }
    Ok(())
}

/// Declines unless each count has come out as it must.
pub fn verify<'a>(job: &Job<'a>, resized: &Job<'a>, checks: &[Check<'a>]) -> Outcome<()> {
    for (size, due) in checks {
        let now = size
            .key
            .value(resized, &resized.launches[size.launch])
            .map(|(value, _)| value.text);
        if let Some(now) = now.filter(|now| now.parse() != Ok(*due)) {
            let name = size.key.name(&job.launches[size.launch]);
            return decline(
                job,
                size.span,
                format!(
                    "{name} would be {now} where {due} is due, and cannot be traced to a number"
                ),
                "write it as one",
            );
        }
    }
    Ok(())
}
