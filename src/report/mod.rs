//! Everything that is shown: findings in each format, plans and diffs.

mod concise;
mod diagnostic;
mod human;
mod json;
pub mod plan;
mod summary;

use std::io::{self, Write};

use crate::lint::Checked;
use crate::secrets::Redactor;
pub use diagnostic::{Diagnostic, Place, diagnostics};
pub use summary::Summary;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum Format {
    /// The lines involved, with labels and help
    #[default]
    Human,
    /// One line for each finding
    Concise,
    /// One JSON array
    Json,
}

impl Format {
    /// One text for each finding. This is apart from printing so that files can be rendered in parallel.
    pub fn render(self, checked: &Checked, colour: bool) -> Vec<String> {
        let diagnostics = diagnostics(checked);
        match self {
            Format::Human => human::render(checked, &diagnostics, colour),
            Format::Concise => diagnostics.iter().map(concise::render).collect(),
            Format::Json => diagnostics.iter().map(json::render).collect(),
        }
    }

    /// What comes before all the findings, between two, and after all.
    fn frame(self) -> [String; 3] {
        match self {
            Format::Human | Format::Concise => Default::default(),
            Format::Json => json::FRAME.map(String::from),
        }
    }
}

/// Writes rendered findings as they come, so that memory does not grow with their number.
pub struct Printer<W> {
    out: W,
    frame: [String; 3],
    started: bool,
}

impl<W: Write> Printer<W> {
    pub fn new(format: Format, mut out: W) -> io::Result<Self> {
        let frame = format.frame();
        out.write_all(frame[0].as_bytes())?;
        Ok(Printer { out, frame, started: false })
    }

    pub fn print(&mut self, rendered: &str) -> io::Result<()> {
        let separator = if std::mem::replace(&mut self.started, true) { &self.frame[1][..] } else { "" };
        write!(self.out, "{separator}{rendered}")
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(self.frame[2].as_bytes())?;
        self.out.flush()
    }
}

/// Could this character steer a terminal, or reorder the text around it?
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Users' text, made to stay text on one line of a terminal or a log.
pub fn printable(text: &str) -> String {
    if !text.contains(is_unprintable) {
        return text.to_owned();
    }
    let spell = |c: char| match c {
        crate::source::INVALID_BYTE => "\u{fffd}".into(),
        _ if is_unprintable(c) => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}

/// The same for text of several lines, which keeps its line ends and tabs.
pub fn printable_lines(text: &str) -> String {
    let keep = |piece: &str| {
        let body = piece.trim_end_matches(['\n', '\t']);
        printable(body) + &piece[body.len()..]
    };
    text.split_inclusive(['\n', '\t']).map(keep).collect()
}

/// A diff that is fit for showing.
pub fn diff(name: &str, old: &[u8], new: &[u8]) -> String {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    printable_lines(&Redactor::new([&*old, &*new]).mask(&crate::edit::diff(&printable(name), &old, &new)))
}
