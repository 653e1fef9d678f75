//! Finds the old counts that a resize has left in a program's options, its configuration and its code.

use super::own_files;
use crate::convert::outcome::place;
use crate::convert::read::program::LONGEST_LINE;
use crate::convert::read::sizes::{self, Key, Shape};
use crate::job::files::Data;
use crate::job::{Job, Launch};
use crate::shell::Arg;
use crate::text::source::Span;

/// Counts are looked for this many maps deep in a configuration.
const MAX_DEPTH: usize = 4;

/// A count that the resize has not changed.
pub struct Stale {
    pub name: String,
    /// `NOWHERE` in a file that only the program opens.
    pub span: Span,
    /// As in `train.yaml:12`.
    pub line: String,
    pub due: u64,
}

pub fn all<'a>(
    (job, before): (&Job<'a>, &Launch<'a>),
    after: (&Job<'a>, &Launch<'a>),
    old: Shape,
    new: Shape,
) -> Vec<Stale> {
    let mut counts = in_configuration(job, before, old, new);
    if job.behaviour(before).is_some() {
        counts.extend(in_code(job, before, old, new));
    }
    counts.extend(in_own_files(job, before, old, new));
    counts.extend(in_options((job, before), after, old, new));
    counts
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
    let paired = |([name, value], [_, now]): (&[Arg; 2], &[Arg; 2])| {
        let count = value
            .text()
            .parse()
            .ok()
            .filter(|_| now.text() == value.text())?;
        let scale = sizes::scale_by_letter(name.text(), count, old).or(sizes::scale_by_key(
            name.text(),
            count,
            old,
        ));
        let due = scale?.apply(count, old, new)?;
        // One of Slurm's variables that stays as it is counts something else.
        (due != count && !job.text(value.word).contains("SLURM_")).then(|| Stale {
            name: name.text().into(),
            span: value.span(),
            line: place(job, value.span()),
            due,
        })
    };
    let pairs = (before.program.args.array_windows()).zip(after.program.args.array_windows());
    let long = sizes::other_options(before).filter_map(kept);
    long.chain(pairs.filter_map(paired)).collect()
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
                .filter(|start| start.len() <= LONGEST_LINE)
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
