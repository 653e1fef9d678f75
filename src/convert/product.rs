//! What a conversion gives, and how that is told to the user.

use std::collections::BTreeSet;

use crate::job::Job;
use crate::lint::wording::plural;
use crate::lint::{self, Finding};

pub struct Product {
    pub bytes: Vec<u8>,
    pub notes: Vec<Note>,
    /// The errors and warnings that were carried over.
    pub faults: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Note {
    /// About this line of the original.
    Line(usize, String),
    /// What must be installed where the job runs.
    Needs(String),
    General(String),
}

impl Product {
    pub fn unchanged(job: &Job, bytes: &[u8], why: &str) -> Product {
        let notes = vec![Note::General(format!("{why}; nothing changed"))];
        Product { bytes: bytes.into(), notes, faults: lint::findings(job) }
    }

    pub fn summary(&self) -> Vec<String> {
        let notes = self.notes.iter().map(|note| match note {
            Note::Line(line, text) => format!("line {line}: {text}"),
            Note::Needs(text) => format!("needs {text}"),
            Note::General(text) => text.clone(),
        });
        let rules = Vec::from_iter(BTreeSet::from_iter(self.faults.iter().map(|fault| fault.rule.name)));
        let faults = (!rules.is_empty()).then(|| {
            format!("{} carried over: {}; see `sbatchlint check`", plural(self.faults.len(), "fault"), rules.join(", "))
        });
        notes.chain(faults).collect()
    }
}
