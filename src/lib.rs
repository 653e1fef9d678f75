//! A linter and converter for Slurm batch scripts. Each module imports only from those listed after it.
//!
//! `cli` and `lsp`, `config`, `report`, `document`, `convert`, `lint`, `job`, `slurm`, `shell`, then
//! `edit`, `secrets`, `yaml`, `suggest` and `source`.

pub mod cli;
pub mod config;
pub mod convert;
pub mod document;
pub mod edit;
pub mod job;
pub mod lint;
pub mod lsp;
pub mod report;
pub mod secrets;
pub mod shell;
pub mod slurm;
pub mod source;
pub mod suggest;
pub mod yaml;
