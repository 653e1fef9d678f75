//! The arguments of a command.

use super::{Kind, Marks, Part, Value};
use crate::text::source::Span;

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
