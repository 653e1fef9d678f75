//! Changes a script's launcher, in place.
//!
//! Each launch is read into a [`work::Work`], whatever starts it, and written from that in the new
//! style. The result is then analysed afresh, and is given out only if it is the same job.

mod adapter;
mod cleanup;
mod draft;
mod layout;
mod obstacles;
mod reads;
mod splice;
mod styles;
mod verify;
mod words;
mod work;

use bumpalo::Bump;

use super::{Converted, Declined, Error};
use crate::edit;
use crate::job::{Job, Language, Subject};
use crate::shell::Input;
use crate::shell::syntax::ParseError;
use crate::source::{self, Span};
use draft::Draft;
use splice::Depth;
use work::Work;

/// Checking a conversion compares each of these with each edit.
const MAX_COMMANDS: usize = 2000;
const MAX_ASSIGNMENTS: usize = 20_000;

/// A way of starting one worker for each GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    Torchrun,
    Srun,
    Accelerate,
    Deepspeed,
    Mpirun,
}

/// The variables that a program takes its rank from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Reads {
    /// RANK, LOCAL_RANK and WORLD_SIZE
    Torch,
    /// SLURM_PROCID, SLURM_LOCALID and SLURM_NTASKS
    Slurm,
}

type Outcome<T> = Result<T, Declined>;

fn decline<T>(job: &Job, at: Span, reason: impl Into<String>, help: impl Into<String>) -> Outcome<T> {
    Err(Declined { line: job.line(at), reason: reason.into(), help: help.into() })
}

/// `bytes` are the file behind `subject`. A script that already has the style comes back unchanged.
pub fn relaunch<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    bytes: &[u8],
    style: Style,
    reads: Option<Reads>,
) -> Result<Converted, Error> {
    let job = Job::analyse(arena, Subject { for_conversion: true, ..subject })?;
    let works = readable(&job).and_then(|()| work::find(&job, style, reads)).map_err(Error::Declined)?;
    if works.is_empty() {
        return Ok(Converted {
            bytes: bytes.to_vec(),
            summary: vec![format!("already uses {}; nothing changed", style.name())],
        });
    }
    // A launcher is best rewritten where it is written. Where that cannot work, the command that uses it may do.
    let depths = if works.iter().any(|work| work.launch.launcher.is_some()) {
        [Depth::Written, Depth::Command]
    } else {
        [Depth::Command, Depth::Written]
    };
    attempt(&job, &works, bytes, depths[0])
        .or_else(|_| attempt(&job, &works, bytes, depths[1]))
        .map_err(Error::Declined)
}

/// Declines a script that was not understood in full.
fn readable(job: &Job) -> Outcome<()> {
    let start = Span::new(0, 0..0);
    if let Some(ParseError::Syntax { at, message }) = &job.syntax.error {
        return decline(job, at.span(), format!("the script is not valid bash: {message}"), "repair it first");
    }
    let obstacles = [
        (job.language == Language::Other, "the script is not bash", "convert the launch by hand"),
        (
            job.raw.text.len() != job.subject.script.text.len(),
            "the file has Windows line ends or a byte order mark",
            "run `sbatchlint check --fix` first",
        ),
        (job.trace.exhausted, "the script is too long-running to follow in full", "convert the launch by hand"),
        (
            job.launches.len() > MAX_COMMANDS || job.trace.assignments.len() > MAX_ASSIGNMENTS,
            "the script runs too many commands or assignments to compare them all",
            "move the launch to a script of its own",
        ),
        (
            job.header.is_heterogeneous(),
            "the job is heterogeneous, so its nodes do not all do the same",
            "convert each component as a job of its own",
        ),
        (
            job.request.partial,
            "sbatch ignores or cannot read part of the header, or there is none",
            "repair what `sbatchlint check` finds in the header",
        ),
    ];
    obstacles
        .into_iter()
        .find(|obstacle| obstacle.0)
        .map_or(Ok(()), |(_, reason, help)| decline(job, start, reason, help))
}

fn attempt<'a>(job: &Job<'a>, works: &[Work<'_, 'a>], bytes: &[u8], depth: Depth) -> Outcome<Converted> {
    let mut draft = Draft::new(job, depth);
    let change = layout::rewrite_header(&mut draft, works)?;
    for work in works {
        styles::write(&mut draft, work, &change)?;
    }
    layout::pin_other_steps(&mut draft, works, &change)?;
    reads::rewrite(&mut draft, works, &change)?;
    cleanup::remove_unused(&mut draft);

    let at = job.launch_span(works[0].launch);
    let Some(bytes) = edit::apply(bytes, &draft.edits) else {
        return decline(
            job,
            at,
            "the launches share text that each needs changed in its own way",
            "give each launch its own command",
        );
    };
    let analysed = source::decode(&bytes).and_then(|text| {
        let file = job.arena.alloc_str(&text);
        Job::analyse(job.arena, Subject { file, script: Input::file(job.arena, 0, file), ..job.subject })
    });
    match analysed {
        Ok(result) => verify::same_job(&mut draft, &result, works)?,
        Err(refusal) => return decline(job, at, format!("the result would be {refusal}"), "shorten the script"),
    }
    Ok(Converted { bytes, summary: draft.summary })
}
