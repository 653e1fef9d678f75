//! Conversions. The result is the same job, or the conversion is declined with a reason.

pub mod relaunch;

use bumpalo::Bump;

use crate::job::Subject;
use crate::source::Refusal;
pub use relaunch::{Reads, Style};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Torchrun,
    /// One task for each GPU
    Srun,
    Accelerate,
    Deepspeed,
    /// Open MPI
    Mpirun,
}

#[derive(Debug, Clone, Copy)]
pub struct Request {
    pub target: Target,
    pub reads: Option<Reads>,
}

pub struct Converted {
    pub bytes: Vec<u8>,
    /// What changed, and what the result needs. May hold secrets.
    pub summary: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Declined {
    pub line: usize,
    pub reason: String,
    /// What the user can do.
    pub help: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {}: {}", .0.line, .0.reason)]
    Declined(Declined),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// `bytes` are the file behind `subject`; those that the conversion does not touch are kept exactly.
pub fn convert<'a>(arena: &'a Bump, subject: Subject<'a>, bytes: &[u8], request: Request) -> Result<Converted, Error> {
    let style = match request.target {
        Target::Torchrun => Style::Torchrun,
        Target::Srun => Style::Srun,
        Target::Accelerate => Style::Accelerate,
        Target::Deepspeed => Style::Deepspeed,
        Target::Mpirun => Style::Mpirun,
    };
    relaunch::relaunch(arena, subject, bytes, style, request.reads)
}
