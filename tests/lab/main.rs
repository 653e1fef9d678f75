//! The tests on real Slurm. They need root and `tests/lab/slurm-lab up`, so they are ignored by default.

#[path = "../suite/common.rs"]
mod common;
mod frameworks;
mod jobs;
mod profile;
mod signals;
mod steps;
mod submissions;
