//! Values that may be only partly known, and that remember where each piece came from.

use std::ops::Range;

use bumpalo::Bump;

use super::{Layers, Marks, Quote};
use crate::doubt::Doubts;
use crate::text::source::Span;

/// Something that the host can name but not spell, such as a host name. It never holds white space, and only a list holds commas.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Symbol {
    pub class: u8,
    pub index: u32,
    pub is_list: bool,
}

/// What is known of an unknown integer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub min: i64,
    pub max: i64,
    /// Its value in one chosen process, for numbers that differ between processes.
    pub sample: Option<i64>,
}

impl Bounds {
    pub const fn exact(n: i64) -> Bounds {
        Bounds {
            min: n,
            max: n,
            sample: Some(n),
        }
    }

    pub const fn between(min: i64, max: i64) -> Bounds {
        Bounds {
            min,
            max,
            sample: None,
        }
    }

    pub fn value(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Kind<'a> {
    /// Known text that stands in a file at the part's span.
    Written,
    /// Known text that the expression at the part's span produced.
    Computed,
    Symbol(Symbol),
    Number(&'a Bounds),
    /// One of these, depending on a branch that could not be decided.
    Either(&'a &'a [Value<'a>]),
    Unknown,
}

/// A written word, or a read of a variable, that a part passed through. The outermost comes first.
#[derive(Debug)]
pub struct Via<'a> {
    pub span: Span,
    pub layers: Layers,
    /// For a read, the assignment that it saw.
    pub assignment: Option<Span>,
    pub inner: Option<&'a Via<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Part<'a> {
    /// The text if it is known, and otherwise the shell text that stands for it.
    pub text: &'a str,
    pub kind: Kind<'a>,
    pub span: Span,
    pub marks: Marks,
    pub layers: Layers,
    pub via: Option<&'a Via<'a>>,
}

impl<'a> Part<'a> {
    pub const fn new(kind: Kind<'a>, text: &'a str, span: Span) -> Part<'a> {
        Part {
            text,
            kind,
            span,
            marks: Marks::NONE,
            layers: Layers::NONE,
            via: None,
        }
    }

    pub const fn computed(text: &'a str, span: Span) -> Part<'a> {
        Part::new(Kind::Computed, text, span)
    }

    pub const fn unknown(text: &'a str, span: Span) -> Part<'a> {
        Part::new(Kind::Unknown, text, span)
    }

    pub fn marked(self, marks: Marks) -> Part<'a> {
        Part {
            marks: self.marks | marks,
            ..self
        }
    }

    /// As a shell reads it, inside these quotes.
    pub fn quoted(self, quote: Quote) -> Part<'a> {
        Part {
            layers: self.layers.push(quote),
            ..self
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Written | Kind::Computed)
    }

    /// Could this hold white space, or be empty?
    pub fn is_shapeless(&self) -> bool {
        matches!(self.kind, Kind::Either(_) | Kind::Unknown)
    }

    pub fn symbol(&self) -> Option<Symbol> {
        if let Kind::Symbol(symbol) = self.kind {
            Some(symbol)
        } else {
            None
        }
    }

    /// Some of a known part's text. The span narrows only where text and file agree byte for byte.
    pub fn slice(&self, range: Range<usize>) -> Part<'a> {
        let mut part = Part {
            text: self.text.get(range.clone()).unwrap_or(""),
            ..*self
        };
        if matches!(self.kind, Kind::Written) && self.span.range().len() == self.text.len() {
            part.span.end = self.span.start + range.end as u32;
            part.span.start += range.start as u32;
        }
        part
    }

    pub fn vias(&self) -> impl Iterator<Item = &'a Via<'a>> + use<'a> {
        std::iter::successors(self.via, |via| via.inner)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Value<'a> {
    pub parts: &'a [Part<'a>],
    /// The parts' texts joined: the value itself if all are known, and otherwise fit only for showing.
    pub text: &'a str,
}

fn joined<'a>(arena: &'a Bump, parts: &[Part]) -> &'a str {
    let length = parts.iter().map(|part| part.text.len()).sum();
    let mut text = bumpalo::collections::String::with_capacity_in(length, arena);
    parts.iter().for_each(|part| text.push_str(part.text));
    text.into_bump_str()
}

impl<'a> Value<'a> {
    pub const EMPTY: Value<'static> = Value {
        parts: &[],
        text: "",
    };

    pub fn new(arena: &'a Bump, parts: &[Part<'a>]) -> Value<'a> {
        Value::from_parts(arena, arena.alloc_slice_copy(parts))
    }

    #[inline]
    pub fn from_parts(arena: &'a Bump, parts: &'a [Part<'a>]) -> Value<'a> {
        Value {
            parts,
            text: if let [only] = parts {
                only.text
            } else {
                joined(arena, parts)
            },
        }
    }

    pub fn of(arena: &'a Bump, part: Part<'a>) -> Value<'a> {
        Value::new(arena, &[part])
    }

    pub fn computed(arena: &'a Bump, text: &str, span: Span, marks: Marks) -> Value<'a> {
        Value::of(
            arena,
            Part::computed(arena.alloc_str(text), span).marked(marks),
        )
    }

    pub fn join(
        arena: &'a Bump,
        values: impl IntoIterator<Item = Value<'a>>,
        separator: &'a str,
    ) -> Value<'a> {
        let mut parts = Vec::new();
        for (index, value) in values.into_iter().enumerate() {
            if index > 0 && !separator.is_empty() {
                parts.push(Part::computed(separator, value.span().before()));
            }
            parts.extend(value.parts);
        }
        Value::new(arena, &parts)
    }

    pub fn map(self, arena: &'a Bump, change: impl FnMut(&Part<'a>) -> Part<'a>) -> Value<'a> {
        Value {
            parts: arena.alloc_slice_fill_iter(self.parts.iter().map(change)),
            text: self.text,
        }
    }

    pub fn marked(self, arena: &'a Bump, marks: Marks) -> Value<'a> {
        match self.parts {
            _ if marks == Marks::NONE => self,
            [] => Value::computed(arena, "", Span::NOWHERE, marks),
            _ => self.map(arena, |part| part.marked(marks)),
        }
    }

    /// Notes that more would follow this value if one of `doubts` failed. The note goes on its last word,
    /// where it survives being split into words or read by another shell.
    pub fn before_omitted(self, arena: &'a Bump, doubts: Doubts) -> Value<'a> {
        let marks = Marks::doubted(doubts) | Marks::BEFORE_OMITTED;
        let Some(last) = self
            .parts
            .iter()
            .rposition(|part| !part.text.trim_end().is_empty())
        else {
            return self.marked(arena, marks);
        };
        let part = self.parts[last];
        let word = if part.is_text() {
            part.text
                .trim_end()
                .rfind([' ', '\t', '\n'])
                .map_or(0, |blank| blank + 1)
        } else {
            0
        };
        let pieces = match word {
            0 => vec![part.marked(marks)],
            _ => vec![
                part.slice(0..word),
                part.slice(word..part.text.len()).marked(marks),
            ],
        };
        Value {
            parts: arena.alloc_slice_copy(
                &[&self.parts[..last], &pieces, &self.parts[last + 1..]].concat(),
            ),
            text: self.text,
        }
    }

    pub fn marks(self) -> Marks {
        self.parts
            .iter()
            .fold(Marks::NONE, |marks, part| marks | part.marks)
    }

    pub fn doubts(self) -> Doubts {
        self.marks().doubts()
    }

    pub fn has(self, marks: Marks) -> bool {
        self.marks().any(marks)
    }

    /// May this stand for several words, or none? An unknown joined to known text, as in `$DIR/file`, is taken for one.
    pub fn is_loose(self) -> bool {
        let known = || {
            self.parts
                .iter()
                .filter(|part| part.is_text() && !part.text.is_empty())
        };
        self.has(Marks::LOOSE)
            && (known().next().is_none() || known().any(|part| part.marks.any(Marks::LOOSE)))
    }

    pub fn part_with(self, marks: Marks) -> Option<&'a Part<'a>> {
        self.parts.iter().find(|part| part.marks.any(marks))
    }

    /// The text, if no part is unknown. It may rest on an assumption, or be one possibility of several.
    pub fn literal(self) -> Option<&'a str> {
        self.parts.iter().all(Part::is_text).then_some(self.text)
    }

    /// The text, if it holds on every way through the script, given its doubts.
    pub fn known(self) -> Option<&'a str> {
        self.literal().filter(|_| !self.has(Marks::PICKED))
    }

    /// The text, if there is no doubt about it.
    pub fn certain(self) -> Option<&'a str> {
        self.literal().filter(|_| !self.has(Marks::UNSURE))
    }

    /// The one part that is not empty, if there is exactly one.
    pub fn lone(self) -> Option<&'a Part<'a>> {
        let mut parts = self.parts.iter().filter(|part| !part.text.is_empty());
        parts.next().filter(|_| parts.next().is_none())
    }

    /// The variable's name, if this is just a variable that the script never sets.
    pub fn inherited_name(self) -> Option<&'a str> {
        let part = self.lone().filter(|part| {
            matches!(part.kind, Kind::Unknown) && part.marks.any(Marks::INHERITED)
        })?;
        let read = part.text.strip_prefix('$')?.trim_start_matches('{');
        let (name, rest) = read.split_at(super::name_length(read));
        let is_whole = matches!(rest, "" | "}" | ":-}" | "-}" | "[@]}" | "[*]}")
            || rest.trim_start_matches(':').starts_with('+');
        (!name.is_empty() && is_whole).then_some(name)
    }

    /// The integer that this is, or what is known of it.
    pub fn bounds(self) -> Option<Bounds> {
        match self.lone() {
            Some(Part {
                kind: Kind::Number(bounds),
                ..
            }) => Some(**bounds),
            _ => self.literal()?.trim().parse().ok().map(Bounds::exact),
        }
    }

    /// The known text before the first unknown part.
    pub fn prefix(self) -> &'a str {
        &self.text[..self
            .parts
            .iter()
            .take_while(|part| part.is_text())
            .map(|part| part.text.len())
            .sum()]
    }

    /// The known text after the last unknown part.
    pub fn suffix(self) -> &'a str {
        let length: usize = self
            .parts
            .iter()
            .rev()
            .take_while(|part| part.is_text())
            .map(|part| part.text.len())
            .sum();
        &self.text[self.text.len() - length..]
    }

    /// Where the value starts in a file.
    pub fn span(self) -> Span {
        self.parts
            .iter()
            .find(|part| !part.text.is_empty())
            .or(self.parts.first())
            .map_or(Span::NOWHERE, |p| p.span)
    }

    /// A range of the text. An unknown part is kept whole or left out.
    pub fn slice(self, arena: &'a Bump, range: Range<usize>) -> Value<'a> {
        if range.start == 0 && range.end >= self.text.len() {
            return self;
        }
        let mut parts = bumpalo::collections::Vec::new_in(arena);
        let mut start = 0;
        for part in self.parts {
            let end = start + part.text.len();
            if start < range.end && range.start < end {
                let inside = range.start.saturating_sub(start)..range.end.min(end) - start;
                parts.push(if part.is_text() {
                    part.slice(inside)
                } else {
                    *part
                });
            }
            start = end;
        }
        Value::from_parts(arena, parts.into_bump_slice())
    }

    pub fn from(self, arena: &'a Bump, start: usize) -> Value<'a> {
        self.slice(arena, start..self.text.len())
    }

    /// The pieces between known separators, empty ones included.
    pub fn split(self, arena: &'a Bump, is_separator: impl Fn(char) -> bool) -> Vec<Value<'a>> {
        let (mut pieces, mut current) = (Vec::new(), Vec::new());
        for part in self.parts {
            let mut start = 0;
            if part.is_text() {
                for (at, separator) in part.text.match_indices(&is_separator) {
                    current.extend((start < at).then(|| part.slice(start..at)));
                    pieces.push(Value::new(arena, &current));
                    current.clear();
                    start = at + separator.len();
                }
            }
            if start < part.text.len() {
                current.push(if start == 0 {
                    *part
                } else {
                    part.slice(start..part.text.len())
                });
            }
        }
        pieces.push(Value::new(arena, &current));
        pieces
    }

    /// The text before and after the first known `separator`.
    pub fn split_once(self, arena: &'a Bump, separator: char) -> Option<(Value<'a>, Value<'a>)> {
        let mut start = 0;
        for part in self.parts {
            if let Some(at) = part.text.find(separator).filter(|_| part.is_text()) {
                return Some((
                    self.slice(arena, 0..start + at),
                    self.from(arena, start + at + separator.len_utf8()),
                ));
            }
            start += part.text.len();
        }
        None
    }

    pub fn words(self, arena: &'a Bump) -> Vec<Value<'a>> {
        let mut words = self.split(arena, |c| c.is_ascii_whitespace());
        words.retain(|word| !word.text.is_empty());
        words
    }

    pub fn lines(self, arena: &'a Bump) -> Vec<Value<'a>> {
        let mut lines = self.split(arena, |c| c == '\n');
        lines.pop_if(|last| last.text.is_empty());
        lines
    }

    /// Are both sure to be the same text? Unknown parts are equal only if one expression gave both.
    pub fn same(self, other: Value<'a>) -> bool {
        let unknowns = |value: Value<'a>| {
            value
                .parts
                .iter()
                .filter(|p| !p.is_text())
                .map(|p| (p.span, p.text))
        };
        self.text == other.text && unknowns(self).eq(unknowns(other))
    }
}

/// One argument of a command, with the written word that gave it.
#[derive(Debug, Clone, Copy)]
pub struct Arg<'a> {
    pub value: Value<'a>,
    pub word: Span,
}

impl<'a> Arg<'a> {
    pub fn text(&self) -> &'a str {
        self.value.text
    }

    /// Where a reader would look for this argument: in the string that holds it, if it came through one.
    pub fn span(&self) -> Span {
        match self.value.parts {
            [first, ..]
                if matches!(first.kind, Kind::Written) && !self.word.contains(first.span) =>
            {
                let adjacent = |span: Span, part: &Part| {
                    if part.span.start == span.end {
                        span.to(part.span)
                    } else {
                        span
                    }
                };
                self.value.parts.iter().fold(first.span, adjacent)
            }
            _ => self.word,
        }
    }

    /// The name of the program that this word would run, if it is known.
    #[inline]
    pub fn program(&self) -> Option<&'a str> {
        match self.value.parts {
            [part] if part.is_text() => Some(super::base_name(part.text)),
            _ => self.pieced_program(),
        }
    }

    fn pieced_program(&self) -> Option<&'a str> {
        let tail = self
            .value
            .literal()
            .or_else(|| Some(self.value.suffix()).filter(|tail| tail.contains('/')));
        tail.or_else(|| self.looked_up()).map(super::base_name)
    }

    /// The name in `$(which NAME)`. The value stays unknown, since it is empty where there is no such program.
    pub fn looked_up(&self) -> Option<&'a str> {
        let text = self.value.lone()?.text;
        let command = text
            .strip_prefix("$(")
            .or(text.strip_prefix('`'))?
            .strip_suffix([')', '`'])?
            .trim();
        let name = ["which ", "command -v ", "type -P "]
            .iter()
            .find_map(|lookup| command.strip_prefix(lookup))?;
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
            .then_some(name)
    }

    pub fn is_loose(&self) -> bool {
        self.value.has(Marks::LOOSE)
    }
}
