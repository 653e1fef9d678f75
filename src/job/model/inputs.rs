//! The files that a job names.

use crate::doubt::Doubts;
use crate::job::files::{Data, File, Found, Missing, Opened, Role, Unread};
use crate::shell::Arg;
use crate::shell::eval::Context;
use crate::text::bytes::Sieve;
use crate::text::source::{self, Span};
use crate::tools::threaded::Script;

/// The files that a program's own words name: its code and its configuration.
#[derive(Debug, Clone, Copy, Default)]
pub struct Inputs<'a> {
    /// The names that the program's words set.
    pub names: Option<&'a Sieve>,
    /// The Python file that runs.
    pub entry: Option<Found<'a>>,
    /// The script or input file of a program that `tools::threaded` knows.
    pub script: Option<ToolScript<'a>>,
    /// In the order in which they apply: a later one wins.
    pub configurations: &'a [Configuration<'a>],
    /// Hydra composes them into the one configuration that the program gets.
    pub is_composed: bool,
    pub refused_overrides: &'a [RefusedOverride<'a>],
}

/// A `name=value` for which Hydra finds nothing to override.
#[derive(Debug, Clone, Copy)]
pub struct RefusedOverride<'a> {
    pub word: Arg<'a>,
    pub name: &'a str,
    /// The file that it chooses, if the name is that of a group.
    pub choice: Option<&'a str>,
    /// A key or a choice that is nearly the same.
    pub near: Option<&'a str>,
    pub doubts: Doubts,
}

#[derive(Debug, Clone, Copy)]
pub struct ToolScript<'a> {
    pub language: &'static Script,
    pub opened: Opened<'a>,
    pub doubts: Doubts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It holds the program's own settings.
    Settings,
    DeepSpeed,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Configuration<'a> {
    pub purpose: Purpose,
    /// The word that names it.
    pub word: Arg<'a>,
    /// The path of keys under which its own keys count, as in a group of Hydra's.
    pub package: &'a str,
    pub data: Result<Data<'a>, Unread<'a>>,
}

/// A file of which there is something to say, wherever the job names it.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub role: Role,
    pub word: Arg<'a>,
    pub context: &'a Context<'a>,
    /// How many calls the job had made by then, the one that names it included.
    pub calls: usize,
    /// What it rests on that the word reaches a command as a path from the working folder.
    pub doubts: Doubts,
    pub outcome: Outcome<'a>,
}

#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    /// It is there, and the job executes it.
    Command(Found<'a>, &'a File),
    /// There is reason to think that the repository should have it.
    Missing(Missing<'a>),
    Unread(Unread<'a>),
}

impl<'a> ToolScript<'a> {
    /// Its lines without their comments.
    pub fn code(self) -> impl Iterator<Item = (Span, &'a str)> {
        source::lines(self.opened.file.text()).filter_map(move |(start, line)| {
            let code = line.split(self.language.comment).next()?.trim_end();
            let (indent, code) = (code.len() - code.trim_start().len(), code.trim_start());
            let span = Span::new(
                self.opened.number,
                start + indent..start + indent + code.len(),
            );
            (!code.is_empty()).then_some((span, code))
        })
    }
}

impl Configuration<'_> {
    /// What this file calls a key of the whole configuration. `None` if the key lies outside its package.
    pub fn own_key<'k>(&self, key: &'k str) -> Option<&'k str> {
        match self.package {
            "" => Some(key),
            package => key.strip_prefix(package)?.strip_prefix('.'),
        }
    }
}
