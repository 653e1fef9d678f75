//! `sbatchlint check`.

use std::io::{self, BufWriter, IsTerminal};
use std::sync::Arc;

use bumpalo::Bump;

use super::args::Check;
use super::walk::{self, Entry};
use super::{Exit, Failure, complain, files, tell};
use crate::config::{Overrides, Resolver};
use crate::document::Settings;
use crate::lint::{self, Checked};
use crate::report::{self, Printer, Summary};

/// Files are taken this many at a time, which bounds memory and keeps the order stable.
const BATCH: usize = 2048;
/// Starting a thread costs more than checking a few files. Login nodes also limit threads.
const FILES_FOR_A_THREAD: usize = 1024;

/// What some files gave.
#[derive(Default)]
struct Outcome {
    rendered: Vec<String>,
    failures: Vec<Failure>,
    summary: Summary,
}

struct Run<'r> {
    args: &'r Check,
    colour: bool,
}

pub fn run(args: &Check) -> Result<Exit, Failure> {
    if args.fix && !args.diff && args.paths.iter().any(|path| files::is_stdin(path)) {
        return Err(Failure::Message("--fix cannot rewrite standard input; use --diff".into()));
    }
    if args.unsafe_fixes && !args.fix && !args.diff {
        return Err(Failure::Message("--unsafe-fixes needs --fix or --diff".into()));
    }
    let overrides = Overrides { select: args.select.clone(), ignore: args.ignore.clone(), ..args.site.overrides() };
    let mut resolver = Resolver::new(overrides);
    let run = Run { args, colour: io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none() };
    let mut printer = Printer::new(args.format, BufWriter::new(io::stdout().lock()))?;
    let (mut entries, mut summary) = (walk::entries(&args.paths).peekable(), Summary::default());
    while entries.peek().is_some() {
        let mut batch = Vec::new();
        for entry in entries.by_ref().take(BATCH) {
            match entry {
                Ok(entry) => batch.push((resolver.settings_for(&entry.path).map_err(Failure::Message)?, entry)),
                Err(failure) => {
                    complain(&failure);
                    summary.failed += 1;
                }
            }
        }
        for outcome in run.in_parallel(&batch) {
            outcome.rendered.iter().try_for_each(|text| printer.print(text))?;
            outcome.failures.iter().for_each(complain);
            summary.absorb(outcome.summary);
        }
    }
    printer.finish()?;
    let found = summary.has_any_from(args.fail_on) || args.diff && summary.fixed > 0;
    if args.diff {
        tell(format_args!("{} would be fixed.", lint::wording::plural(summary.fixed, "finding")));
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

type Work = (Arc<Settings>, Entry);

impl Run<'_> {
    fn in_parallel(&self, batch: &[Work]) -> Vec<Outcome> {
        if batch.len() < 2 * FILES_FOR_A_THREAD {
            return vec![self.in_turn(batch)];
        }
        std::thread::scope(|scope| {
            let start = |share| {
                (
                    share,
                    std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || self.in_turn(share)),
                )
            };
            let threads: Vec<_> = batch.chunks(FILES_FOR_A_THREAD).map(start).collect();
            threads
                .into_iter()
                .map(|(share, thread)| {
                    thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| self.in_turn(share))
                })
                .collect()
        })
    }

    fn in_turn(&self, batch: &[Work]) -> Outcome {
        let (mut arena, mut outcome) = (Bump::with_capacity(64 << 10), Outcome::default());
        for (settings, entry) in batch {
            arena.reset();
            if let Err(failure) = self.file(&arena, entry, settings, &mut outcome) {
                outcome.failures.push(failure);
                outcome.summary.failed += 1;
            }
        }
        outcome
    }

    fn file(&self, arena: &Bump, entry: &Entry, settings: &Settings, outcome: &mut Outcome) -> Result<(), Failure> {
        let Some(mut bytes) = entry.read()? else {
            outcome.summary.skipped += 1;
            return Ok(());
        };
        if self.args.fix || self.args.diff {
            let findings = |bytes: &[u8]| {
                checking(&Bump::new(), entry, bytes, settings, |checked| checked.findings)
                    .map(Option::unwrap_or_default)
            };
            let fixed = lint::fix::apply(&bytes, self.args.unsafe_fixes, findings)?;
            if fixed.count > 0 && !self.args.diff {
                files::write(&entry.path, &fixed.bytes, Some(&bytes))?;
            }
            outcome.summary.fixed += fixed.count;
            if self.args.diff {
                outcome.rendered.extend(
                    (fixed.count > 0).then(|| report::diff(&files::name_of(&entry.path), &bytes, &fixed.bytes)),
                );
                return Ok(());
            }
            bytes = fixed.bytes;
        }
        let checked = checking(arena, entry, &bytes, settings, |checked| {
            outcome.rendered.extend(self.args.format.render(&checked, self.colour));
            outcome.summary.count(&checked.findings);
            outcome.summary.untraced += checked.untraced;
        })?;
        *if checked.is_some() { &mut outcome.summary.checked } else { &mut outcome.summary.skipped } += 1;
        Ok(())
    }
}

/// `None` if the file is no job.
fn checking<T>(
    arena: &Bump,
    entry: &Entry,
    bytes: &[u8],
    settings: &Settings,
    then: impl FnOnce(Checked) -> T,
) -> Result<Option<T>, Failure> {
    files::with_document(&entry.path, bytes, settings, |document| {
        let checked = document.is_relevant(entry.named).then(|| document.check(arena)).transpose();
        Ok(checked.map_err(|error| Failure::about(document.name, error))?.map(then))
    })
}
