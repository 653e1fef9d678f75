//! Checks that a program follows the new size, by what it does before and after, and by the counts in its files.

use super::counts::Check;
use super::{batch, own_files};
use crate::convert::outcome::{Note, Notes, Outcome, decline, place};
use crate::convert::read::program;
use crate::convert::read::sizes::{self, Key, Scale, Shape};
use crate::doubt::Doubt;
use crate::job::files::Data;
use crate::job::program::Behaviour;
use crate::job::program::effects::Failure;
use crate::job::{Job, Launch};
use crate::lint::wording::{brief, plural};
use crate::shell::{Arg, base_name};
use crate::text::source::Span;

/// Counts are looked for this many maps deep in a configuration.
const MAX_DEPTH: usize = 4;
/// Hydra's groups that usually hold a trainer's counts.
const TRAINER_GROUPS: [&str; 2] = ["experiment=", "trainer="];

/// A count that the resize has not changed.
struct Stale {
    name: String,
    /// `NOWHERE` in a file that only the program opens.
    span: Span,
    /// As in `train.yaml:12`.
    line: String,
    due: u64,
}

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
        let mut counts = in_configuration(job, before, old, new);
        counts.extend(seen.map_or(Vec::new(), |_| in_code(job, before, old, new)));
        counts.extend(in_own_files(job, before, old, new));
        counts.extend(in_options((job, before), (resized, after), old, new));
        for Stale {
            name,
            span,
            line,
            due,
        } in counts.into_iter().filter(|own| !is_settled(own))
        {
            if !takes_size {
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
        if !is_understood && !job.is_opaque(before) {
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

/// The configuration that keeps a model's state in the nodes' memory. That does not shrink with the job.
fn offloading<'j>(job: &'j Job) -> Option<&'j str> {
    let offloads = |text: &str| {
        let mut keys = text.match_indices("offload_");
        keys.any(|(at, _)| text[at..].lines().take(2).any(|line| line.contains("cpu")))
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
        || launch.program.args.array_windows().any(is_unknown);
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

/// The new value of a count with this name, if it changes.
fn due(name: &str, text: &str, old: Shape, new: Shape) -> Option<u64> {
    let count = text.parse().ok()?;
    let due = sizes::scale_by_name(name, count, old)?.apply(count, old, new)?;
    (due != count).then_some(due)
}

fn stale(
    job: &Job,
    name: &str,
    (text, span): (&str, Span),
    old: Shape,
    new: Shape,
) -> Option<Stale> {
    due(name, text, old, new).map(|due| Stale {
        name: name.into(),
        span,
        line: place(job, span),
        due,
    })
}

/// Options that still hold the old count, under names that are too vague to rewrite them.
fn in_options<'a>(
    (job, before): (&Job<'a>, &Launch<'a>),
    (resized, after): (&Job<'a>, &Launch<'a>),
    old: Shape,
    new: Shape,
) -> Vec<Stale> {
    let kept = |name: &'a str| {
        let (value, span) = Key::Setting(name).value(job, before)?;
        let (now, _) = Key::Setting(name).value(resized, after)?;
        let count = value.text.parse().ok().filter(|_| now.text == value.text)?;
        let due = sizes::scale_by_hint(name, count, old)?.apply(count, old, new)?;
        // A name that is known has been settled by now.
        (due != count && sizes::scale_by_name(name, count, old).is_none()).then(|| Stale {
            name: name.into(),
            span,
            line: place(job, span),
            due,
        })
    };
    let short = |([name, value], [_, now]): (&[Arg; 2], &[Arg; 2])| {
        let count = value
            .text()
            .parse()
            .ok()
            .filter(|_| now.text() == value.text())?;
        let due = sizes::scale_by_letter(name.text(), count, old)?.apply(count, old, new)?;
        (due != count).then(|| Stale {
            name: name.text().into(),
            span: value.span(),
            line: place(job, value.span()),
            due,
        })
    };
    let pairs = (before.program.args.array_windows()).zip(after.program.args.array_windows());
    let long = sizes::other_options(before).filter_map(kept);
    long.chain(pairs.filter_map(short)).collect()
}

fn in_own_files<'a>(job: &Job<'a>, launch: &Launch<'a>, old: Shape, new: Shape) -> Vec<Stale> {
    let settings = job.settings(launch);
    let is_given = |name: &str| {
        let dotted = format!("trainer.{name}");
        settings.get(name).or(settings.get(&dotted)).is_some()
    };
    let stale = |entry: own_files::Entry| {
        let due = due(entry.name, entry.value, old, new).filter(|_| !is_given(entry.name))?;
        Some(Stale {
            name: entry.name.into(),
            span: Span::NOWHERE,
            line: entry.line(),
            due,
        })
    };
    let entries = own_files::entries(job, launch, false);
    entries.filter_map(stale).collect()
}

fn in_configuration<'a>(job: &Job<'a>, launch: &Launch<'a>, old: Shape, new: Shape) -> Vec<Stale> {
    let settings = job.settings(launch);
    let files = settings
        .files()
        .filter_map(|file| Some((file.package.to_owned(), file.data.ok()?, 0)));
    let (mut open, mut found): (Vec<(String, Data, usize)>, Vec<Stale>) =
        (files.collect(), Vec::new());
    while let Some((path, data, depth)) = open.pop() {
        // Under `hydra` are the settings of its own launchers, which a batch script does not use.
        for (key, inner) in data
            .entries()
            .filter(|(key, _)| depth < MAX_DEPTH && *key != "hydra")
        {
            let name = if path.is_empty() {
                key.into()
            } else {
                format!("{path}.{key}")
            };
            // LightningCLI's file may have a section for each subcommand, which the options leave out.
            let is_in_force = || {
                let option = name
                    .strip_prefix("fit.")
                    .and_then(|rest| settings.get(rest));
                option
                    .or(settings.get(&name))
                    .is_some_and(|own| own.span == inner.span())
            };
            let Some(word) = inner.arg() else {
                let listed = inner.items().count().to_string();
                let is_of_gpus = ["devices", "gpus", "gpu_ids"].contains(&key) && old.gpus > 1;
                let count =
                    stale(job, "devices", (&listed, inner.span()), old, new).filter(|_| is_of_gpus);

                found.extend(count.filter(|_| is_in_force()).map(|own| Stale {
                    name: name.clone(),
                    ..own
                }));
                open.push((name, inner, depth + 1));
                continue;
            };
            let count = stale(job, &name, (word.text(), inner.span()), old, new);
            found.extend(count.filter(|_| is_in_force()));
        }
    }
    found
}

/// Constants and the defaults of options, as in `N_GPUS = 4` and `add_argument("--gpus", default=4)`. A 1 is any default.
fn in_code<'a>(job: &Job<'a>, launch: &Launch<'a>, old: Shape, new: Shape) -> Vec<Stale> {
    let mut found = Vec::new();
    for (number, file) in job.python_files() {
        for (at, digits) in sizes::numbers(&file.text).filter(|(_, digits)| *digits != "1") {
            let span = Span::new(number, at..at + digits.len());
            let is_count = [old.nodes, old.gpus, old.nodes.saturating_mul(old.gpus)]
                .map(Ok)
                .contains(&digits.parse());
            let name = is_count
                .then(|| file.line_before(at))
                .and_then(|start| own_files::assigned_name(start).or(divisor_name(start)));
            let is_given =
                |name: &&str| job.settings(launch).get(&name.replace('-', "_")).is_some();
            found.extend(
                name.filter(|name| !is_given(name))
                    .and_then(|name| stale(job, name, (digits, span), old, new)),
            );
        }
    }
    found
}

/// What the number after `world_size // ` or `rank % ` stands for.
fn divisor_name(start: &str) -> Option<&'static str> {
    let dividend = start.trim_end().strip_suffix(['/', '%'])?;
    let name = dividend
        .trim_end_matches(['/', ' ', '(', ')'])
        .to_ascii_lowercase();
    let counts_workers = name.ends_with("world_size") || name.ends_with("rank");
    (counts_workers && !start.contains('#')).then_some("gpus_per_node")
}
