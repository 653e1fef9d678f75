//! Conversions. The result is the same job, or the conversion is declined with a reason.
//!
//! `read` makes workloads of a job's launches, `plan` decides what another launcher needs, `emit` writes that, and `verify`
//! analyses the result afresh. Each imports only from those before it. `relaunch`, `resize` and `spec` are built on them.

mod adapter;
pub mod compare;
mod emit;
mod forwarder;
mod outcome;
mod plan;
mod read;
mod relaunch;
mod resize;
pub mod spec;
mod verify;
mod words;
mod workload;

use bumpalo::Bump;

use crate::job::{self, Job, Subject};
use crate::slurm::schedulers;
use crate::text::edit::Changes;
use crate::text::{source, yaml};
use outcome::Product;
pub use outcome::{Declined, Error};
pub use resize::Resize;
use workload::Goal;
pub use workload::{Reads, Style};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Torchrun,
    /// One task for each GPU
    Srun,
    Accelerate,
    Deepspeed,
    /// Open MPI
    Mpirun,
    /// A YAML spec
    Yaml,
    /// The script that a spec stands for
    Sbatch,
}

impl Target {
    fn style(self) -> Option<Style> {
        match self {
            Target::Torchrun => Some(Style::Torchrun),
            Target::Srun => Some(Style::Srun),
            Target::Accelerate => Some(Style::Accelerate),
            Target::Deepspeed => Some(Style::Deepspeed),
            Target::Mpirun => Some(Style::Mpirun),
            Target::Yaml | Target::Sbatch => None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// `None` keeps the script's launcher.
    pub target: Option<Target>,
    pub resize: Resize,
    pub reads: Option<Reads>,
    /// The user says that accelerate has no default configuration where the job runs.
    pub no_accelerate_defaults: bool,
}

pub struct Converted {
    pub bytes: Vec<u8>,
    /// What changed, what the result needs, and the faults that it kept. May hold secrets.
    pub summary: Vec<String>,
}

/// `bytes` are the file behind `subject`; those that the conversion does not touch are kept exactly.
pub fn convert<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    bytes: &[u8],
    request: &Request,
) -> Result<Converted, Error> {
    let is_spec = spec::is_spec(subject.name, subject.file);
    if !is_spec
        && !subject.file.starts_with("#!")
        && !job::has_header(subject.file)
        && spec::resembles(subject.file)
    {
        return Err(yaml::Error {
            line: 1,
            message: "this looks like a spec; give it a name that ends in .yaml".into(),
        }
        .into());
    }
    if !is_spec
        && !job::has_header(subject.file)
        && let Some((line, scheduler)) = schedulers::first_foreign_directive(subject.file)
    {
        let reason = format!("this is a script for {scheduler}, not Slurm");
        let help = "rewrite its directives, its variables and its launch for Slurm first".into();
        return Err(Declined { line, reason, help }.into());
    }
    let product = if request.resize == Resize::default() {
        to_target(arena, subject, bytes, request)?
    } else {
        resized(arena, subject, bytes, request, is_spec)?
    };
    Ok(Converted {
        summary: product.summary(),
        bytes: product.bytes,
    })
}

fn to_target<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    bytes: &[u8],
    request: &Request,
) -> Result<Product, Error> {
    let is_spec = spec::is_spec(subject.name, subject.file);
    let (reads, has_accelerate_defaults) = (request.reads, !request.no_accelerate_defaults);
    match (request.target, request.target.and_then(Target::style)) {
        (Some(Target::Yaml), _) if is_spec => spec::tidy(arena, subject),
        (Some(Target::Yaml), _) => spec::from_script(subject, bytes),
        (_, style) if is_spec => spec::export(
            arena,
            subject,
            spec::Wishes {
                style,
                reads,
                has_accelerate_defaults,
            },
        ),
        (_, Some(style)) => {
            let goal = Goal {
                style,
                reads,
                has_accelerate_defaults,
                is_from_scratch: false,
                is_stated: false,
                may_enter_task: true,
            };
            relaunch::relaunch(arena, subject, bytes, goal)
        }
        (_, None) => Ok(Product::unchanged(
            &Job::analyse(arena, subject)?,
            bytes,
            "already a script",
        )),
    }
}

/// Resizes the script or the spec, and then converts the result. Messages keep the lines of the original.
fn resized<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    bytes: &[u8],
    request: &Request,
    is_spec: bool,
) -> Result<Product, Error> {
    let first = if is_spec {
        let wishes = spec::Wishes {
            style: None,
            reads: request.reads,
            has_accelerate_defaults: !request.no_accelerate_defaults,
        };
        spec::resize(arena, subject, &request.resize, wishes)?
    } else {
        resize::resize(arena, subject, bytes, &request.resize)?
    };
    let keeps_form = request.target == Some(Target::Sbatch) && !is_spec;
    if request.target.is_none() || keeps_form {
        return Ok(first);
    }
    let text = &*arena.alloc_str(&source::decode(&first.bytes)?);
    let changes = Changes::between(subject.file, text);
    let original = |line: usize| {
        let change = changes
            .0
            .iter()
            .find(|change| change.new_range().contains(&line.saturating_sub(1)));
        change.map_or(line, |own| {
            own.old_range().start + (line - own.new_range().start).min(own.old_range().len().max(1))
        })
    };
    let subject = Subject::file(arena, subject.name, text, subject.site, subject.repository);
    let second = outcome::renumbered(to_target(arena, subject, &first.bytes, request), original)?;
    Ok(Product {
        notes: [first.notes, second.notes].concat(),
        ..second
    })
}
