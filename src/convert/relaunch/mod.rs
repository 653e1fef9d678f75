//! Changes a script's launcher, in place.

use bumpalo::Bump;

use super::{Converted, Declined, Error};
use crate::job::Subject;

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

pub fn relaunch<'a>(_: &'a Bump, _: Subject<'a>, _: &[u8], _: Style, _: Option<Reads>) -> Result<Converted, Error> {
    Err(Error::Declined(Declined {
        line: 1,
        reason: "changing the launcher is not built yet".into(),
        help: String::new(),
    }))
}
