//! The edits of a conversion in the making, and what to tell the user about them.

use rustc_hash::FxHashSet;

use super::splice::Depth;
use crate::edit::Edit;
use crate::job::Job;
use crate::shell::syntax::ast;
use crate::source::Span;

pub struct Draft<'j, 'a> {
    pub job: &'j Job<'a>,
    pub depth: Depth,
    pub edits: Vec<Edit>,
    pub summary: Vec<String>,
    /// A loop meets the same text many times.
    made: FxHashSet<(Span, String)>,
    /// Lines that were put where every later launch comes after them.
    settled: FxHashSet<String>,
}

impl<'j, 'a> Draft<'j, 'a> {
    pub fn new(job: &'j Job<'a>, depth: Depth) -> Self {
        Draft {
            job,
            depth,
            edits: Vec::new(),
            summary: Vec::new(),
            made: FxHashSet::default(),
            settled: FxHashSet::default(),
        }
    }

    pub fn edit(&mut self, edit: Edit) {
        if self.made.insert((edit.span, edit.text.clone())) {
            self.edits.push(edit);
        }
    }

    pub fn tell(&mut self, line: impl Into<String>) {
        let line = line.into();
        if self.made.insert((Span::NOWHERE, line.clone())) {
            self.summary.push(line);
        }
    }

    /// Does an edit take this text away?
    pub fn replaces(&self, span: Span) -> bool {
        self.edits.iter().any(|edit| edit.span.start < edit.span.end && edit.span.contains(span))
    }

    /// Does an edit lie inside this text?
    pub fn touches(&self, span: Span) -> bool {
        self.edits.iter().any(|edit| span.contains(edit.span))
    }

    /// Where an offset of the old text is in the new.
    pub fn moved(&self, offset: u32) -> u32 {
        let earlier = self.edits.iter().filter(|edit| edit.span.end <= offset);
        earlier.fold(offset, |moved, edit| {
            (moved + edit.text.len() as u32).saturating_sub(edit.span.end - edit.span.start)
        })
    }

    /// Puts paragraphs above the statement that holds `site`, and above that statement's own comments.
    pub fn prepare(&mut self, site: Span, paragraphs: &[String]) {
        let file = &self.job.files[0];
        let starts_line = |start: usize| {
            let above = file.line(file.line_of(start).saturating_sub(1)).trim_end();
            file.line_before(start).trim().is_empty()
                && (above.trim_start().starts_with('#') || !above.ends_with(['\\', '|']) && !above.ends_with("&&"))
        };
        let mut start = site.start as usize;
        ast::walk(self.job.syntax.body, &mut |statement| {
            let span = statement.text.span();
            if file.whole_lines(span).contains(site) && span.start <= site.start && starts_line(span.start as usize) {
                start = span.start as usize;
            }
        });
        // Out of a loop too, unless the loop sets something that they use.
        if let Some(around) = self
            .job
            .syntax
            .body
            .iter()
            .find(|top| matches!(top.command, ast::Command::Loop { .. }) && top.text.span().contains(site))
            .map(|top| top.text.span())
        {
            let mut inside = self.job.trace.assignments.iter().filter(|set| around.contains(set.span));
            if starts_line(around.start as usize)
                && !inside.any(|set| {
                    paragraphs
                        .iter()
                        .any(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == set.name))
                })
            {
                start = around.start as usize;
            }
        }
        let indent = file.indent(start);
        let is_remark = |line: usize| line > 1 && file.line(line).trim_start().starts_with("# ");
        let line = (1..=file.line_of(start)).rev().find(|line| !is_remark(line - 1)).unwrap_or(1);

        let fresh = paragraphs.iter().filter(|paragraph| !self.settled.contains(*paragraph));
        let text: String = fresh
            .map(|paragraph| paragraph.lines().map(|line| format!("{indent}{line}\n")).collect::<String>() + "\n")
            .collect();
        if indent.is_empty() {
            self.settled.extend(paragraphs.iter().cloned());
        }
        let at = Span::new(0, file.line_range(line)).before();
        if !text.is_empty() && self.made.insert((at, paragraphs.concat())) {
            let above = file.line(line - 1).trim_end();
            let is_parted = above.is_empty()
                || ["do", "then", "else", "{", ")"].iter().any(|opener| above.ends_with(opener) && !indent.is_empty());
            self.edits.insert(0, Edit::replace(at, if is_parted { text } else { format!("\n{text}") }));
        }
    }
}
