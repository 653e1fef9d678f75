//! Configuration files, whether the repository holds them or the script writes them.

use bumpalo::Bump;

use super::{Files, Unread};
use crate::doubt::Doubts;
use crate::shell::{Arg, HOLE, Input, Marks, Value};
use crate::text::data::{self, Document, Flaw, Format, Kind, Node};
use crate::text::source::Span;

/// Stands for an unknown part while a text is parsed. A digit is at home in a number, a string and a key.
const FILLER: &str = "1";

/// A part of a configuration.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    arena: &'a Bump,
    node: Node<'a>,
    input: &'a Input<'a>,
    /// What every value in the file rests on.
    marks: Marks,
    /// What only a lenient parser takes in the file, and where.
    pub liberty: Option<(Span, &'a str)>,
}

impl std::fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.span().fmt(f)
    }
}

impl<'a> Data<'a> {
    fn new(arena: &'a Bump, document: &Document, node: Node<'a>, input: &'a Input<'a>) -> Data<'a> {
        let liberty = document
            .liberty
            .as_ref()
            .filter(|_| !input.text.contains(HOLE))
            .map(|flaw| place_of(arena, flaw, input));
        Data {
            arena,
            node,
            input,
            marks: Marks::NONE,
            liberty,
        }
    }

    /// What the script has written to a file.
    pub fn written(
        arena: &'a Bump,
        text: Value<'a>,
        format: Format,
    ) -> Result<Data<'a>, Unread<'a>> {
        let input = Input::new(arena, text);
        // An unknown part on a line of its own may stand for any keys.
        if input
            .text
            .lines()
            .any(|line| line.trim_start().starts_with(HOLE))
        {
            return Err(Unread::Unseen);
        }
        match data::parse(&input.text.replace(HOLE, FILLER), format) {
            Ok(document) => Ok(Data::new(arena, &document, document.root_in(arena), input)),
            Err(data::Error::Malformed(_)) if text.known().is_none() => Err(Unread::Unseen),
            Err(error) => Err(unread(arena, &error, input)),
        }
    }

    fn at(self, node: Node<'a>) -> Data<'a> {
        Data { node, ..self }
    }

    /// Marks every value, as the path that led to the file is marked.
    pub fn marked(self, marks: Marks) -> Data<'a> {
        Data {
            marks: self.marks | marks,
            ..self
        }
    }

    /// The text of the whole file.
    pub fn source(self) -> &'a str {
        self.input.text
    }

    /// What it rests on that this is the file which the job reads.
    pub fn doubts(self) -> Doubts {
        self.marks.doubts()
    }

    pub fn span(self) -> Span {
        self.input.span(self.node.place())
    }

    /// What lies at a path of keys, such as `trainer.devices`. A null counts as absent.
    pub fn get(self, path: &str) -> Option<Data<'a>> {
        self.written_at(path).filter(|data| !data.is_null())
    }

    /// The same, null or not.
    pub fn written_at(self, path: &str) -> Option<Data<'a>> {
        let node = path.split('.').try_fold(self.node, Node::get)?;
        Some(self.at(node))
    }

    pub fn is_null(self) -> bool {
        self.node.kind() == Kind::Null
    }

    pub fn is_map(self) -> bool {
        self.node.kind() == Kind::Map
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Data<'a>)> {
        self.node
            .entries()
            .filter_map(move |(key, value)| Some((key.text()?, self.at(value))))
    }

    pub fn items(self) -> impl Iterator<Item = Data<'a>> {
        self.node.items().map(move |item| self.at(item))
    }

    /// A scalar, as if it were a word of a command. What the script put there keeps its origin, known or not.
    pub fn arg(self) -> Option<Arg<'a>> {
        let (text, written) = (self.node.text()?, self.input.at(self.node.place()));
        let inside = match written.as_str().as_bytes() {
            [b'"', .., b'"'] | [b'\'', .., b'\''] => written.slice(1..written.as_str().len() - 1),
            _ => written,
        };
        let value = if inside.as_str() == text || inside.as_str().contains(HOLE) {
            inside.value(self.arena)
        } else {
            Value::computed(
                self.arena,
                text,
                written.span(),
                written.value(self.arena).marks(),
            )
        };
        Some(Arg {
            value: value.marked(self.arena, self.marks),
            word: written.span(),
        })
    }
}

impl<'a> Files<'a> {
    /// The configuration at a path from the top of the repository. `at` is the place in the job that leads to it.
    pub fn data(&mut self, path: &str, format: Format, at: Span) -> Result<Data<'a>, Unread<'a>> {
        let (opened, arena) = (self.open(path, at)?, self.arena);
        let input = Input::file(arena, opened.number, opened.file.text());
        match opened.file.data(format) {
            Ok(document) => Ok(Data::new(arena, document, document.root(), input)),
            Err(error) => Err(unread(arena, error, input)),
        }
    }
}

fn unread<'a>(arena: &'a Bump, error: &data::Error, input: &'a Input<'a>) -> Unread<'a> {
    match error {
        data::Error::Malformed(_) if is_unfinished(input.text) => Unread::Unsupported,
        data::Error::Malformed(flaw) => {
            let (span, message) = place_of(arena, flaw, input);
            Unread::Malformed {
                span,
                message,
                doubts: Doubts::NONE,
            }
        }
        data::Error::TooLarge => Unread::TooLarge,
        data::Error::TooDeep => Unread::TooDeep,
        data::Error::Unsupported => Unread::Unsupported,
    }
}

/// The rest of the line from a flaw on, and what is wrong there.
fn place_of<'a>(arena: &'a Bump, flaw: &Flaw, input: &'a Input<'a>) -> (Span, &'a str) {
    // A flaw at the very end belongs to the last line that holds anything.
    let last = input.text.trim_end().len().saturating_sub(1);
    let start = input.text.floor_char_boundary(flaw.offset.min(last));
    let length = input.text[start..]
        .find(['\r', '\n'])
        .unwrap_or(input.text.len() - start);
    (
        input.span(start..start + length),
        arena.alloc_str(&flaw.message),
    )
}

/// Is this a template that something fills in first, or what stands in a checkout for a file that is kept elsewhere?
fn is_unfinished(text: &str) -> bool {
    // In YAML, `key: ${name}` is plain text. In JSON it is a hole.
    let has_variable = text.trim_start().starts_with('{') && text.contains(": $");
    text.trim().is_empty()
        || has_variable
        || ["{{", "{%", "<%", "git-lfs", "/annex/"]
            .iter()
            .any(|mark| text.contains(mark))
}
