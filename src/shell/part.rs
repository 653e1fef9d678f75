//! The pieces that values are made of, each with its place and what is known of it.

use std::ops::Range;

use super::{Layers, Marks, Quote, Value};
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
