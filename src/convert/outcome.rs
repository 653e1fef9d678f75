//! What a conversion gives or why it gives nothing, and how that is told to the user.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::job::Job;
use crate::lint::wording::plural;
use crate::lint::{self, Finding};
use crate::text::source::{Span, Unreadable};
use crate::text::yaml;

/// The place for what concerns the whole script.
pub const START: Span = Span {
    file: 0,
    start: 0,
    end: 0,
};
pub const BY_HAND: &str = "convert the launch by hand";

#[derive(Debug, Clone, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct Declined {
    pub line: usize,
    pub reason: String,
    /// What the user can do.
    pub help: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Declined(#[from] Declined),
    #[error(transparent)]
    Refused(#[from] Unreadable),
    /// The input is a spec with a mistake in it.
    #[error(transparent)]
    Spec(#[from] yaml::Error),
}

pub type Outcome<T> = Result<T, Declined>;

pub fn decline<T>(
    job: &Job,
    at: Span,
    reason: impl Into<String>,
    help: impl Into<String>,
) -> Outcome<T> {
    Err(Declined {
        line: job.line(at),
        reason: reason.into(),
        help: help.into(),
    })
}

/// `train.py:12`, for a place in any of the job's files.
pub fn place(job: &Job, span: Span) -> String {
    let file = job.file(span);
    format!("{}:{}", file.name, file.line_of(span.start as usize))
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Note {
    /// About this line of the original.
    Line(usize, String),
    General(String),
    /// What the result rests on, and could not be seen.
    Assumes(String),
    /// What must be installed where the job runs.
    Needs(String),
}

/// Each note once, though a loop meets the same text many times.
#[derive(Clone, Default)]
pub struct Notes {
    pub list: Vec<Note>,
    seen: FxHashSet<Note>,
}

impl Notes {
    pub fn add(&mut self, note: Note) {
        if self.seen.insert(note.clone()) {
            self.list.push(note);
        }
    }

    pub fn tell(&mut self, job: &Job, at: Span, text: impl Into<String>) {
        self.add(Note::Line(job.line(at), text.into()));
    }
}

pub struct Product {
    pub bytes: Vec<u8>,
    pub notes: Vec<Note>,
    /// The errors and warnings that were carried over.
    pub faults: Vec<Finding>,
}

impl Product {
    pub fn unchanged(job: &Job, bytes: &[u8], why: &str) -> Product {
        let notes = vec![Note::General(format!("{why}; nothing changed"))];
        Product {
            bytes: bytes.into(),
            notes,
            faults: lint::findings(job),
        }
    }

    pub fn summary(&self) -> Vec<String> {
        let mut notes: Vec<&Note> = self.notes.iter().collect();
        notes.sort_by_key(|note| match note {
            Note::Line(line, _) => (0, *line),
            Note::General(_) => (1, 0),
            Note::Assumes(_) => (2, 0),
            Note::Needs(_) => (3, 0),
        });
        let notes = notes.into_iter().map(|note| match note {
            Note::Line(line, text) => format!("line {line}: {text}"),
            Note::General(text) => text.clone(),
            Note::Assumes(text) => format!("assumes that {text}"),
            Note::Needs(text) => format!("needs {text}"),
        });
        let rules = Vec::from_iter(BTreeSet::from_iter(
            self.faults.iter().map(|fault| fault.rule.name),
        ));
        let faults = (!rules.is_empty()).then(|| {
            format!(
                "{} carried over: {}; see `sbatchlint check`",
                plural(self.faults.len(), "fault"),
                rules.join(", ")
            )
        });
        notes.chain(faults).collect()
    }
}

/// Gives the messages of a conversion the lines of the text that its input was made from.
pub fn renumbered(
    result: Result<Product, Error>,
    line_of: impl Fn(usize) -> usize,
) -> Result<Product, Error> {
    match result {
        Ok(mut product) => {
            for note in &mut product.notes {
                if let Note::Line(line, _) = note {
                    *line = line_of(*line);
                }
            }
            Ok(product)
        }
        Err(Error::Declined(declined)) => Err(Declined {
            line: line_of(declined.line),
            ..declined
        }
        .into()),
        Err(other) => Err(other),
    }
}
