//! Tables that describe other people's tools. Each tool is described once, for the rules, `plan`, the editor and the
//! converter alike.

pub mod commands;
pub mod containers;
pub mod credentials;
pub mod interpreter;
pub mod launchers;
pub mod memory;
pub mod mpirun;
pub mod nccl;
pub mod paths;
pub mod python;
pub mod sites;
pub mod threaded;
pub mod trainers;
pub mod wrappers;

use crate::slurm::descriptions::Table;

/// What the options that jobs commonly use do, each under `tool/option`.
pub const OPTION_DESCRIPTIONS: Table = Table(include_str!("option_descriptions.txt"));
