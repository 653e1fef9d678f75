//! `sbatchlint completions` and `sbatchlint man`.

use clap::CommandFactory;

use super::args::Cli;
use super::{Exit, Failure, print};

pub fn completions(shell: clap_complete::Shell) -> Result<Exit, Failure> {
    let mut text = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sbatchlint", &mut text);
    print(text)
}

pub fn page() -> Result<Exit, Failure> {
    let mut text = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut text)?;
    print(text)
}
