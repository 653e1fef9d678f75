//! `sbatchlint check`.

use std::io::{self, BufWriter, IsTerminal};
use std::path::Path;
use std::sync::OnceLock;

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::args::Check;
use super::baseline::Revision;
use super::entry::Entry;
use super::walk::{Found, Walker};
use super::write::{Terms, write};
use super::{Exit, Failure, Output, complain, files, print, tell, tell_of_masks};
use crate::config::baseline::{self, Records, Slot};
use crate::config::{self, Overrides};
use crate::convert::spec;
use crate::document::Relevance;
use crate::job::secrets::Redactor;
use crate::lint::{self, Checked, Finding, Selection};
use crate::report::{self, Format, Printer, Summary};

/// Files are taken this many at a time, which bounds memory and keeps the order stable.
const BATCH: usize = 2048;
/// Half a batch. Login nodes limit threads, so there are at most two, and none for a small run.
const FILES_FOR_A_THREAD: usize = 1024;
/// Enough for nearly any script. Room that is never touched costs nothing.
const ARENA_BYTES: usize = 2 << 20;
/// Once glibc has freed a block this large, it keeps freed memory for the next script, and does not hand it to the
/// kernel and fault it in again.
const KEPT_BYTES: usize = 8 << 20;

/// What some files gave.
#[derive(Default)]
struct Outcome {
    rendered: Vec<String>,
    failures: Vec<Failure>,
    summary: Summary,
    /// What the baseline is to hold for each file.
    recorded: Vec<(Slot, Records)>,
}

impl Outcome {
    fn fail(&mut self, failure: Failure) {
        self.failures.push(failure);
        self.summary.failed += 1;
    }
}

struct Run<'r> {
    args: &'r Check,
    colour: bool,
    /// The rules that the command line leaves on. A baseline's entries for the others are none of this run's business.
    asked: Selection,
    named: OnceLock<FxHashSet<&'r Path>>,
}

fn misuse(args: &Check) -> Option<&'static str> {
    let reads_stdin = args.paths.iter().any(|path| files::is_stdin(path));
    let misuses = [
        (
            args.fix && !args.diff && reads_stdin,
            "--fix cannot rewrite standard input; use --diff",
        ),
        (
            args.affected && reads_stdin,
            "--affected takes files, and not standard input",
        ),
        (
            args.unsafe_fixes && !args.fix && !args.diff,
            "--unsafe-fixes needs --fix or --diff",
        ),
        (
            (args.update_baseline || args.prune_baseline) && reads_stdin,
            "a baseline cannot record standard input",
        ),
        (
            args.statistics
                && !matches!(args.format, Format::Human | Format::Concise | Format::Json),
            "--statistics is shown as text, or with --format json",
        ),
    ];
    misuses
        .into_iter()
        .find(|misuse| misuse.0)
        .map(|misuse| misuse.1)
}

pub fn run(args: &Check) -> Result<Exit, Failure> {
    if let Some(message) = misuse(args) {
        return Err(Failure::Message(message.into()));
    }
    if Path::new(".sbatchlint.yml").exists() && !Path::new(config::FILE_NAME).exists() {
        tell(format_args!(
            "sbatchlint: .sbatchlint.yml is not read; name it {}",
            config::FILE_NAME
        ));
    }
    let asked = Selection {
        select: args.select.clone(),
        ignore: args.ignore.clone(),
        severities: Vec::new(),
    };
    let walker = Walker::new(Overrides {
        select: args.select.clone(),
        ignore: args.ignore.clone(),
        baseline: args.baseline.clone(),
        fail_on_unchecked: args.fail_on_unchecked,
        creates_baseline: args.update_baseline,
        ..args.site.overrides()
    });
    let run = Run {
        args,
        asked,
        named: OnceLock::new(),
        colour: io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
    };
    let mut revision = (args.update_baseline || args.prune_baseline)
        .then(|| Revision::new(&walker, &args.paths))
        .transpose()?;
    let mut printer = Printer::new(args.format, BufWriter::new(Output::new()));
    let entries: Box<dyn Iterator<Item = _>> = match args.affected {
        true => Box::new(super::affected::entries(&walker, &args.paths).into_iter()),
        false => Box::new(walker.entries(&args.paths)),
    };
    let (mut entries, mut summary) = (entries.peekable(), Summary::default());
    while entries.peek().is_some() {
        let mut batch = Vec::new();
        for entry in entries.by_ref().take(BATCH) {
            match entry {
                Ok(Found::Omitted(name, why)) => summary.skip(&name, Relevance::Omitted(why)),
                Ok(Found::Other) => summary.skipped += 1,
                Ok(Found::File(entry))
                    if args.no_baseline || !walker.resolver().has_met_baseline() =>
                {
                    batch.push((entry, None))
                }
                Ok(Found::File(entry)) => {
                    let slot = walker
                        .resolver()
                        .baseline_for(&entry.path)
                        .map_err(Failure::Settings)?;
                    batch.push((entry, slot));
                }
                Err(failure @ Failure::Settings(_)) => return Err(failure),
                Err(failure) => {
                    complain(&failure);
                    summary.failed += 1;
                }
            }
        }
        for outcome in run.in_parallel(&batch) {
            outcome
                .rendered
                .iter()
                .try_for_each(|text| printer.print(text))?;
            outcome.failures.iter().for_each(complain);
            summary.absorb(outcome.summary);
            if let Some(revision) = &mut revision {
                revision.record(outcome.recorded)?;
            }
        }
    }
    revision.map(Revision::write).transpose()?;
    match args.format {
        _ if !args.statistics => printer.finish()?,
        Format::Json => drop(print(report::json::pretty(&serde_json::json!(
            summary.statistics()
        )))?),
        _ => drop(print(
            summary
                .statistics()
                .iter()
                .map(|row| format!("{row}\n"))
                .collect::<String>(),
        )?),
    }
    let found = summary.has_any_from(args.fail_on) || args.diff && summary.fixed > 0;
    summary.omitted.lines("Not checked").for_each(tell);
    if args.diff {
        let more = if args.unsafe_fixes {
            ""
        } else {
            "; --unsafe-fixes adds the fixes that change a job"
        };
        tell(format_args!(
            "{} would be fixed{more}.",
            lint::wording::plural(summary.fixed, "finding")
        ));
    } else {
        tell(&summary);
    }
    Ok(if summary.failed > 0 {
        Exit::Failed
    } else if found {
        Exit::Found
    } else {
        Exit::Clean
    })
}

type Work = (Entry, Option<Slot>);

impl<'r> Run<'r> {
    fn in_parallel(&self, batch: &[Work]) -> Vec<Outcome> {
        if batch.len() <= FILES_FOR_A_THREAD + FILES_FOR_A_THREAD / 2 {
            return vec![self.in_turn(batch)];
        }
        std::thread::scope(|scope| {
            let start = |share| {
                (
                    share,
                    std::thread::Builder::new()
                        .stack_size(super::STACK_BYTES)
                        .spawn_scoped(scope, move || self.in_turn(share)),
                )
            };
            let threads: Vec<_> = batch.chunks(FILES_FOR_A_THREAD).map(start).collect();
            threads
                .into_iter()
                .map(|(share, thread)| {
                    thread
                        .ok()
                        .and_then(|thread| thread.join().ok())
                        .unwrap_or_else(|| self.in_turn(share))
                })
                .collect()
        })
    }

    fn in_turn(&self, batch: &[Work]) -> Outcome {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(KEPT_BYTES)));
        let (mut arena, mut outcome) = (Bump::with_capacity(ARENA_BYTES), Outcome::default());
        for (entry, slot) in batch {
            arena.reset();
            if let Err(failure) = self.file(&arena, entry, slot.as_ref(), &mut outcome) {
                outcome.fail(failure);
            }
        }
        outcome
    }

    fn file(
        &self,
        arena: &Bump,
        entry: &Entry,
        slot: Option<&Slot>,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let Some(mut bytes) = entry.read()? else {
            outcome.summary.skipped += 1;
            return Ok(());
        };
        let mut is_settled = self.args.fix;
        if self.args.fix || self.args.diff {
            let findings = |bytes: &[u8]| {
                checking(&Bump::new(), entry, entry.named, bytes, |checked| {
                    to_fix(checked, slot)
                })
                .map(Result::unwrap_or_default)
            };
            let fixed = lint::fix::apply(&bytes, self.args.unsafe_fixes, findings)?;
            if self.args.diff {
                outcome.summary.fixed += fixed.count;
                outcome.rendered.extend(
                    (fixed.count > 0)
                        .then(|| diff(entry, &bytes, &fixed.bytes))
                        .transpose()?,
                );
                return Ok(());
            }
            match (fixed.count > 0)
                .then(|| write(&entry.path, &fixed.bytes, Terms::replacing(&bytes)))
            {
                Some(Ok(())) => {
                    (bytes, outcome.summary.fixed) =
                        (fixed.bytes, outcome.summary.fixed + fixed.count)
                }
                // The file is as it was, so its findings are still shown.
                Some(Err(failure)) => {
                    is_settled = false;
                    outcome.fail(failure);
                }
                None => {}
            }
        }
        // A hook names its files, so the baseline must know the scripts that are checked only when they are named.
        let revises = slot.is_some() && (self.args.update_baseline || self.args.prune_baseline);
        let named = entry.named || revises && !spec::is_spec(&files::name_of(&entry.path), "");
        let checked = checking(arena, entry, named, &bytes, |mut checked| {
            checked.findings.retain(|finding| {
                !finding
                    .also_found_in
                    .as_ref()
                    .is_some_and(|job| self.comes_to(entry, job))
            });
            if let Some(slot) = slot {
                self.sift(&mut checked, slot, outcome);
            }
            if is_settled {
                lint::fix::explain_held_back(&mut checked.findings, self.args.unsafe_fixes);
            }
            if !self.args.statistics {
                outcome
                    .rendered
                    .extend(self.args.format.render(&checked, self.colour));
            }
            outcome.summary.count(&checked);
        })?;
        if let Some(slot) = slot.filter(|_| checked.is_err() && named) {
            self.sift(&mut Checked::default(), slot, outcome);
        }
        match checked {
            Ok(()) => outcome.summary.checked += 1,
            Err(relevance) => outcome
                .summary
                .skip(&files::name_of(&entry.path), relevance),
        }
        Ok(())
    }

    /// Does this run also check the job that `entry` submits? Then the job's own faults are reported there.
    fn comes_to(&self, entry: &Entry, job: &str) -> bool {
        !entry.named
            || Path::new(job)
                .ancestors()
                .any(|above| self.named().contains(above))
    }

    /// The paths on the command line, without their `./`.
    fn named(&self) -> &FxHashSet<&'r Path> {
        self.named.get_or_init(|| {
            let paths = self.args.paths.iter();
            paths
                .map(|path| path.strip_prefix(".").unwrap_or(path))
                .collect()
        })
    }

    /// Takes out the findings that the baseline holds, or is about to.
    fn sift(&self, checked: &mut Checked, slot: &Slot, outcome: &mut Outcome) {
        let (found, update) = (checked.findings.len(), self.args.update_baseline);
        let mut records = if update {
            baseline::records(checked)
        } else {
            Records::new()
        };
        let sifted = slot.sift(checked);
        let (unasked, gone): (Records, Records) = sifted
            .unmatched
            .into_iter()
            .partition(|record| !record.is_asked(&self.asked));
        if update {
            checked.findings.clear();
        } else {
            records = sifted.matched;
        }
        outcome.summary.baselined += found - checked.findings.len();
        if update || self.args.prune_baseline {
            outcome
                .recorded
                .push((slot.clone(), [records, unasked].concat()));
        } else {
            outcome.summary.stale += gone.len();
        }
    }
}

fn diff(entry: &Entry, old: &[u8], new: &[u8]) -> Result<String, Failure> {
    let learn = |bytes, redactor: &mut Redactor| {
        files::with_document(&entry.path, bytes, &entry.settings, |document| {
            redactor.learn_text(document.text);
            document
                .analyse(&Bump::new())
                .iter()
                .for_each(|job| redactor.learn_job(job));
            Ok(())
        })
    };
    // A fix may join a key to the command that shows it to be one.
    let (mut redactor, name) = (Redactor::default(), files::name_of(&entry.path));
    learn(old, &mut redactor)?;
    learn(new, &mut redactor)?;
    let diff = report::diff(&name, old, new, &redactor);
    tell_of_masks(&name, &diff);
    Ok(diff.text)
}

fn to_fix(mut checked: Checked, slot: Option<&Slot>) -> Vec<Finding> {
    let hidden = slot
        .map(|slot| slot.sift(&mut checked).hidden)
        .unwrap_or_default();
    checked.findings.extend(hidden);
    checked.findings
}

/// Checks the file if it is a job, and otherwise says what it is.
fn checking<T>(
    arena: &Bump,
    entry: &Entry,
    named: bool,
    bytes: &[u8],
    then: impl FnOnce(Checked) -> T,
) -> Result<Result<T, Relevance>, Failure> {
    files::with_document(&entry.path, bytes, &entry.settings, |document| match entry
        .relevance(&document, named)
    {
        Relevance::Job => Ok(Ok(then(
            document
                .check(arena)
                .map_err(|error| Failure::about(document.name, error))?,
        ))),
        other => Ok(Err(other)),
    })
}
