//! Questions that rules, plans and conversions ask of a job. Those here are about its files and its header.

mod cores;
mod counts;
mod files;
mod habits;
mod header;
mod launches;
mod machine;
mod memory;
mod programs;
mod reads;
mod script;
mod submission;
pub mod threads;
mod training;

use super::Job;
use crate::shell::options::{Options, Setting};
use crate::slurm::{Releases, Request, values};
use crate::text::source::{SourceFile, Span};

impl<'a> Job<'a> {
    pub fn releases(&self) -> Releases {
        self.subject.site.releases
    }

    pub fn file(&self, span: Span) -> &SourceFile<'a> {
        self.files.get(span.file as usize).unwrap_or(&self.files[0])
    }

    pub fn text(&self, span: Span) -> &str {
        self.files
            .get(span.file as usize)
            .map_or("", |file| file.slice(span))
    }

    /// `span` if it lies in the checked file, and otherwise the place there that led to it.
    pub fn in_script(&self, span: Span) -> Span {
        if span.in_script() {
            span
        } else {
            self.entries
                .get(span.file as usize)
                .copied()
                .unwrap_or(Span::NOWHERE)
        }
    }

    /// The line in the checked file.
    pub fn line(&self, span: Span) -> usize {
        self.files[0].line_of(self.in_script(span).start as usize)
    }

    /// Each part of the job with what it asks for, taken as it is written, which is how sbatch judges it.
    pub fn components(&self) -> impl Iterator<Item = (&Options<'a>, Request)> {
        self.header
            .components
            .iter()
            .enumerate()
            .map(|(index, options)| {
                let request = if index == 0 {
                    self.request
                } else {
                    Request::of_job(options, false)
                };
                (
                    options,
                    Request {
                        partial: !options.unread.is_empty(),
                        ..request
                    },
                )
            })
    }

    /// What to delete to take a setting out of the header: its line, if nothing else stands there.
    pub fn removal(&self, setting: &Setting) -> Option<Span> {
        let span = setting
            .value
            .map_or(setting.arg.word, |value| setting.arg.word.to(value.word));
        let directive = self.header.directive_at(span)?;
        let alone = directive.words.len() == setting.words.1 - setting.words.0;
        Some(if alone {
            self.files[0].whole_lines(span)
        } else {
            span
        })
    }

    pub fn time_minutes(&self) -> Option<u64> {
        self.header
            .options()
            .known("time")
            .and_then(values::minutes)
            .filter(|&minutes| minutes > 0)
    }
}
