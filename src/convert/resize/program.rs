//! Checks that a program follows the new size, by what it does before and after, and by the counts in its files.

use super::batch;
use super::counts::Check;
use super::stale::{self, Stale};
use crate::convert::outcome::{Note, Notes, Outcome, decline, place};
use crate::convert::read::program;
use crate::convert::read::sizes::{self, Key, Scale, Shape};
use crate::doubt::Doubt;
use crate::job::program::Behaviour;
use crate::job::program::effects::Failure;
use crate::job::{Job, Launch};
use crate::lint::wording::{brief, plural};
use crate::shell::{Arg, base_name};
use crate::text::source::Span;

/// Hydra's groups that usually hold a trainer's counts.
const TRAINER_GROUPS: [&str; 2] = ["experiment=", "trainer="];

pub fn has_followed<'a>(
    job: &Job<'a>,
    resized: &Job<'a>,
    (old, new): (Shape, Shape),
    checks: &[Check],
    notes: &mut Notes,
) -> Outcome<()> {
    let pairs = job.launches.iter().zip(&resized.launches).enumerate();
    for (index, (before, after)) in pairs {
        if before.is_housekeeping() || !sizes::is_whole(job, before, old) {
            continue;
        }
        if !before.program.is_python() && job.is_opaque(before) {
            unread_script(job, before, (old, new), notes)?;
        }
        let (at, seen) = (job.launch_span(before), job.behaviour(before));
        let both = seen.zip(resized.behaviour(after));
        let is_understood = seen.is_some_and(|own| program::is_understood(job, own));
        if let Some((was, now)) = both
            && let Some((span, what)) = lag(was, now, old, new)
        {
            let line = place(resized, span);
            return decline(
                job,
                at,
                format!("at this size the program {what} ({line})"),
                format!("change {line}"),
            );
        }
        if let Some(failure) = both.and_then(|(was, now)| new_failure(was, now)) {
            let line = place(resized, failure.site.span);
            notes.add(Note::Assumes(format!(
                "the program does not reach {line}, which refuses the new size"
            )));
        }
        if let Some((was, now)) = before.workers().zip(after.workers()) {
            batch::divides(job, before, (was.n, now.n), notes)?;
        }
        if let Some(line) = own_gpu_list(job, before).filter(|_| new.gpus > old.gpus) {
            let reason =
                format!("the program lists its own GPUs ({line}), and may not see the new ones");
            return decline(job, at, reason, format!("remove {line}"));
        }
        if let Some(file) = offloading(job).filter(|_| Scale::BOTH.of(new) < Scale::BOTH.of(old)) {
            notes.add(Note::Assumes(format!(
                "the state that {file} offloads to the CPUs still fits, in less memory"
            )));
        }
        // Such a program was seen to take its group from the launch, so another count is likely a leftover.
        let takes_size = is_understood
            && seen
                .is_some_and(|own| !program::is_lightning(own) && !own.first().groups.is_empty());
        let is_settled = |stale: &Stale| {
            checks
                .iter()
                .any(|check| stale.span.contains(check.0.value.span()))
        };
        let counts = stale::all((job, before), (resized, after), old, new);
        for Stale {
            name,
            span,
            line,
            due,
        } in counts.into_iter().filter(|own| !is_settled(own))
        {
            if !takes_size || !span.in_script() && is_only_read(job, &name) {
                let reason = format!(
                    "`{name}` in {line} holds the old count, and may be what the program goes by"
                );
                let other_way = if span.in_script() {
                    ""
                } else {
                    ", or give it from the script"
                };
                return decline(
                    job,
                    at,
                    reason,
                    format!("change {line} to {due}{other_way}"),
                );
            }
            notes.add(Note::Assumes(format!(
                "`{name}` in {line} has no effect; it holds the old count"
            )));
        }
        let is_told = |scale| {
            checks.iter().any(|(size, _)| {
                size.launch == index && size.scale == scale && matches!(size.key, Key::Setting(_))
            })
        };
        let is_told_all = (old.nodes == new.nodes || is_told(Scale::NODES))
            && (old.gpus == new.gpus || is_told(Scale::GPUS));
        if !takes_size && !is_told_all && has_unknown_trainer(job, before) {
            let reason = "which configuration this program reads is not known, and it may count the nodes or the GPUs";
            return decline(
                job,
                at,
                reason,
                "name the configuration in the script, or give the counts as options",
            );
        }
        if let Some(Doubt::UnseenConfiguration(word)) = job.settings(before).gap() {
            notes.add(Note::Assumes(format!(
                "the configuration `{}`, which could not be read in full, counts no nodes or GPUs",
                brief(job.text(word))
            )));
        }
        let may_work = before.program.is_python() || !before.is_direct();
        if !is_understood && may_work && !job.is_opaque(before) {
            let name = before.program.entry_word().map(|word| word.text());
            let name = base_name(name.unwrap_or(before.program.name()));
            notes.add(Note::Assumes(format!(
                "`{}`, which could not be read in full, takes its size from the launch",
                brief(name)
            )));
        }
    }
    Ok(())
}

/// A script that runs once for several GPUs is likely to hold a launcher, and its count.
fn unread_script(
    job: &Job,
    launch: &Launch,
    (old, new): (Shape, Shape),
    notes: &mut Notes,
) -> Outcome<()> {
    let mut words = launch.program.words.iter().map(|word| word.text());
    let name = brief(base_name(
        words
            .find(|word| word.ends_with("sh") && word.contains('.'))
            .unwrap_or(launch.program.name()),
    ));
    let has_one_gpu = launch
        .workers_per_node()
        .is_some_and(|each| each.n == old.gpus);
    if old.gpus != new.gpus && !has_one_gpu {
        let reason = format!("`{name}` was not read, and may start a fixed number of workers");
        return decline(
            job,
            job.launch_span(launch),
            reason,
            "move its launch into this script, or resize it by hand",
        );
    }
    notes.add(Note::Assumes(format!(
        "`{name}`, which was not read, takes its size from the job"
    )));
    Ok(())
}

/// Where a program keeps to the old size, and how.
fn lag(was: &Behaviour, now: &Behaviour, old: Shape, new: Shape) -> Option<(Span, String)> {
    let spawned = |own: &Behaviour| {
        let spawn = own.first().spawns.first()?;
        Some((spawn.count.n? as u64, spawn.site.span))
    };
    let used = |own: &Behaviour| {
        let devices = own.samples.iter().flat_map(|(_, effects)| &effects.devices);
        let numbered = devices.filter(|device| !device.is_own_view);
        numbered
            .filter_map(|device| Some((device.index.n? as u64 + 1, device.site.span)))
            .max()
    };
    let fixed = |count: &dyn Fn(&Behaviour) -> Option<(u64, Span)>| {
        let ((before, _), (after, span)) = count(was).zip(count(now))?;
        (old.gpus > 1 && old.gpus != new.gpus && before == old.gpus && after == before)
            .then_some(span)
    };
    if let Some(span) = fixed(&spawned) {
        return Some((span, format!("still starts {}", plural(old.gpus, "worker"))));
    }
    if let Some(span) = fixed(&used) {
        return Some((span, format!("still uses {}", plural(old.gpus, "GPU"))));
    }
    let size = |own: &Behaviour| {
        let group = own.members().first()?.group;
        Some((group.size.n? as u64, group.site.span))
    };
    if let Some(((before, _), (after, span))) = size(was).zip(size(now))
        && [before, after] == [Scale::BOTH.of(old); 2]
        && after > 1
        && after != Scale::BOTH.of(new)
    {
        return Some((span, format!("still forms a group of {after}")));
    }
    let failure = new_failure(was, now).filter(|failure| !failure.site.is_conditional())?;
    Some((failure.site.span, "stops with an error".into()))
}

/// An error that only the new size leads to.
fn new_failure<'b>(was: &Behaviour, now: &'b Behaviour) -> Option<&'b Failure> {
    fn failures<'b>(own: &'b Behaviour) -> impl Iterator<Item = &'b Failure> {
        let all = own
            .samples
            .iter()
            .flat_map(|(_, effects)| effects.failure.iter().chain(&effects.possible_failures));
        all.filter(|failure| failure.class != "SystemExit")
    }
    // What lay beyond an earlier failure was not seen before.
    let was_followed = was
        .first()
        .failure
        .as_ref()
        .is_none_or(Failure::is_plain_exit);
    failures(now)
        .find(|own| was_followed && failures(was).all(|had| had.site.span != own.site.span))
}

/// Does the program take this key from its configuration, and never work it out itself?
fn is_only_read(job: &Job, key: &str) -> bool {
    let attribute = format!("cfg.{key}");
    let is_assigned = |place: Span| {
        job.file(place)
            .line_after(place.end as usize)
            .starts_with(" = ")
    };
    let getter = format!("cfg.get(\"{key}\"");
    (job.python_mentions(&attribute) || job.python_mentions(&getter))
        && !program::mentions(job, &attribute).any(is_assigned)
}

/// Where the program sets `CUDA_VISIBLE_DEVICES` to something that neither a rank nor the script gives.
fn own_gpu_list(job: &Job, launch: &Launch) -> Option<String> {
    const NAME: &str = "CUDA_VISIBLE_DEVICES";
    let is_set = job
        .behaviour(launch)?
        .first()
        .sets
        .iter()
        .any(|own| own == NAME);
    let is_given = (launch.program.args.iter()).any(|arg| arg.text().contains("0,1"));
    let is_fixed = |&place: &Span| {
        let file = job.file(place);
        let after = file.line_after(place.end as usize).to_ascii_lowercase();
        let value = after
            .trim_start_matches(['"', '\'', ']', ' '])
            .strip_prefix("= ");
        value.is_some_and(|value| {
            !["rank", "local", "range"]
                .iter()
                .any(|own| value.contains(own))
        }) && !file.line_before(place.start as usize).contains('#')
    };
    let span = program::mentions(job, NAME).find(is_fixed)?;
    (is_set && !is_given).then(|| place(job, span))
}

/// The configuration that keeps a model's state in the nodes' memory. That does not shrink with the job.
fn offloading<'j>(job: &'j Job) -> Option<&'j str> {
    let offloads = |text: &str| {
        let lines = Vec::from_iter(text.lines().chain([""]));
        let mut pairs = lines.array_windows();
        pairs.any(|[key, next]| {
            key.contains("offload_") && (key.contains("cpu") || next.contains("cpu"))
        })
    };
    let mut files = job.files[1..].iter();
    let file = files.find(|file| !file.name.ends_with(".py") && offloads(&file.text))?;
    Some(&file.name)
}

/// Does its trainer take counts from a file that was not found?
fn has_unknown_trainer(job: &Job, launch: &Launch) -> bool {
    let picks_group = launch.program.args.iter().any(|arg| {
        TRAINER_GROUPS
            .iter()
            .any(|group| arg.text().starts_with(group))
            && arg.value.known().is_none()
    });
    let is_unknown = |[name, path]: &[Arg; 2]| {
        let names_file = ["config", "cfg", "yaml"]
            .iter()
            .any(|own| name.text().contains(own));
        names_file
            && name.text().starts_with("--")
            && !name.text().contains('=')
            && path.value.suffix().is_empty()
    };
    let is_unread = job.settings(launch).files().any(|file| file.data.is_err())
        || launch.program.args.array_windows().any(is_unknown)
        || job.settings(launch).files().next().is_none()
            && (launch.program.args.iter()).any(|arg| arg.text().starts_with("--config-path"));
    let is_counted = job.behaviour(launch).is_some_and(|own| {
        program::is_lightning(own)
            && own
                .first()
                .groups
                .iter()
                .any(|group| group.size.n > Some(1))
    });
    picks_group || is_unread && job.python_mentions("lightning") && !is_counted
}
