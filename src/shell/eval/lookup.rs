//! Reading variables, arrays and special parameters.

use super::trace::Subscript;
use super::{Found, Host, Read, Shell, Variable};
use crate::shell::{Kind, Marks, Part, Text, Value};
use crate::text::source::Span;

/// What a parameter holds, before any operator.
pub(super) struct Lookup<'a> {
    pub items: &'a [Value<'a>],
    /// `$@` or a whole array.
    pub is_list: bool,
    /// `None` if it may or may not be set.
    pub is_set: Option<bool>,
    pub found: Found,
}

impl<'a, H: Host<'a>> Shell<'a, H> {
    /// A variable's value as a program started here would get it, without leaving a trace.
    pub fn peek(&mut self, name: &'a str) -> Option<Value<'a>> {
        match self.variables.get(name) {
            Some(variable) => variable.value().filter(|_| variable.exported),
            None => H::variable(self, name, name, Span::NOWHERE)
                .filter(|value| !value.has(Marks::DROPPED)),
        }
    }

    /// Reads a name that stands in arithmetic or before `+=`.
    pub(super) fn read_plain(&mut self, name: &'a str, text: Text<'a>) -> Value<'a> {
        self.read_item(name, None, text)
    }

    pub(super) fn read_item(
        &mut self,
        name: &'a str,
        index: Option<Value<'a>>,
        text: Text<'a>,
    ) -> Value<'a> {
        let lookup = self.look_up(name, index, text);
        let value = lookup.items.first().copied().unwrap_or_default();
        self.record(name, text, lookup.found, value, (false, true));
        value
    }

    pub(super) fn record(
        &mut self,
        name: &'a str,
        text: Text<'a>,
        found: Found,
        value: Value<'a>,
        (guarded, bare): (bool, bool),
    ) {
        let (span, layers, calls_before) = (text.span(), text.layers(), self.trace.calls.len());
        let context = self.lasting_context();
        self.trace.reads.push(Read {
            name,
            span,
            layers,
            found,
            value,
            guarded,
            is_edited: false,
            bare,
            calls_before,
            context,
        });
    }

    /// `index` is `@` for the whole array.
    pub(super) fn look_up(
        &mut self,
        name: &'a str,
        index: Option<Value<'a>>,
        text: Text<'a>,
    ) -> Lookup<'a> {
        let (arena, shown, span) = (self.arena, text.shown(self.arena), text.span());
        let is_list =
            matches!(name, "@" | "*") || index.is_some_and(|index| matches!(index.text, "@" | "*"));
        let one = |value: Value<'a>, is_set, found| Lookup {
            items: arena.alloc([value]),
            is_list,
            is_set,
            found,
        };
        let unknown = |marks: Marks| {
            Value::of(
                arena,
                Part::unknown(shown, span).marked(if is_list {
                    marks | Marks::LOOSE
                } else {
                    marks
                }),
            )
        };
        let variable = match name {
            "@" | "*" => Variable {
                items: self.arguments(span),
                ..self.blank()
            },
            "#" => {
                return one(
                    self.count(self.arguments(span), text),
                    Some(true),
                    Found::Provided,
                );
            }
            "0" | "BASH_SOURCE" => {
                let own = if name == "0" {
                    self.variable("0").and_then(|name| name.value())
                } else {
                    self.sourced
                };
                return one(
                    own.unwrap_or_else(|| unknown(Marks::OWN_PATH)),
                    Some(true),
                    Found::Provided,
                );
            }
            "?" | "$" | "!" | "-" | "_" => {
                return one(unknown(Marks::NONE), Some(true), Found::Provided);
            }
            _ if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => {
                let position = self.text(
                    &name
                        .parse::<usize>()
                        .unwrap_or(usize::MAX)
                        .saturating_sub(1)
                        .to_string(),
                    span,
                    Marks::NONE,
                );
                let (items, is_set) = self.item(
                    name,
                    &Variable {
                        items: self.arguments(span),
                        ..self.blank()
                    },
                    position,
                    text,
                );
                return Lookup {
                    items,
                    is_list,
                    is_set,
                    found: Found::Provided,
                };
            }
            _ => match self.variables.get(name) {
                Some(variable) if self.sees(&variable) => variable,
                Some(hidden) if !hidden.items.is_empty() => {
                    let found = self
                        .context
                        .cleared
                        .map_or(Found::NotExported(hidden.span), Found::Dropped);
                    return one(unknown(Marks::INHERITED), None, found);
                }
                _ => match H::variable(self, name, shown, span) {
                    Some(value)
                        if let Some(option) =
                            self.context.cleared.filter(|_| value.has(Marks::DROPPED)) =>
                    {
                        return one(unknown(Marks::INHERITED), None, Found::Dropped(option));
                    }
                    Some(value) => {
                        return one(
                            value,
                            Some(true).filter(|_| !value.has(Marks::INHERITED)),
                            Found::Provided,
                        );
                    }
                    None if H::is_unset(self, name) => {
                        return Lookup {
                            items: &[],
                            is_list,
                            is_set: Some(false),
                            found: Found::Inherited,
                        };
                    }
                    None => return one(unknown(Marks::INHERITED), None, Found::Inherited),
                },
            },
        };
        let (mut items, mut is_set) = match index {
            _ if is_list => (variable.items, Some(!variable.items.is_empty())),
            Some(index) => self.item(name, &variable, index, text),
            None => (
                &variable.items[..variable.items.len().min(1)],
                Some(!variable.items.is_empty()),
            ),
        };
        // An unseen file may have changed it since.
        let marks = Marks::doubted(
            self.context
                .unseen
                .without(variable.set_after)
                .when(variable.span != Span::NOWHERE || variable.exported && name != "PWD"),
        );
        let nameless = |part: &Part| {
            part.text == "…" || matches!(part.kind, Kind::Number(bounds) if bounds.sample.is_some())
        };
        if marks != Marks::NONE || items.iter().flat_map(|item| item.parts).any(nameless) {
            let rename = |part: &Part<'a>| Part {
                text: if nameless(part) { shown } else { part.text },
                ..part.marked(marks)
            };
            items = arena.alloc_slice_fill_iter(
                items
                    .iter()
                    .map(|item| Value::from_parts(arena, item.map(arena, rename).parts)),
            );
        }
        if !is_list
            && let [item] = items
            && item.has(Marks::LOOSE)
        {
            items = arena.alloc([item.map(arena, |part| Part {
                marks: part.marks.without(Marks::LOOSE),
                ..*part
            })]);
        }
        if variable.doubtful || items.first().is_some_and(|item| item.is_loose()) {
            is_set = None;
        }
        let found = if variable.items.is_empty() && !is_list {
            Found::Unset
        } else {
            Found::Set(variable.span)
        };
        Lookup {
            items,
            is_list,
            is_set,
            found,
        }
    }

    fn item(
        &mut self,
        name: &'a str,
        array: &Variable<'a>,
        index: Value<'a>,
        text: Text<'a>,
    ) -> (&'a [Value<'a>], Option<bool>) {
        let sure = array
            .items
            .iter()
            .take_while(|item| !item.is_loose())
            .count();
        self.spend(array.items.len() / 16);
        let bounds = index
            .bounds()
            .filter(|_| array.keys.is_none() && !array.associative);
        let open = sure < array.items.len();
        if bounds.is_some_and(|bounds| bounds.value().is_none()) && !open {
            let context = self.lasting_context();
            self.trace.subscripts.push(Subscript {
                array: name,
                span: text.span(),
                context,
                length: sure,
                index,
            });
        }
        let position = match (array.keys, bounds.and_then(|bounds| bounds.sample)) {
            (Some(keys), _) => index.literal().map(|key| {
                keys.iter()
                    .position(|known| *known == key)
                    .unwrap_or(usize::MAX)
            }),
            (None, Some(at)) if at < 0 => (!open).then(|| {
                sure.checked_sub(at.unsigned_abs() as usize)
                    .unwrap_or(usize::MAX)
            }),
            (None, at) => at.map(|at| at as usize),
        };
        let marks = array
            .items
            .get(sure)
            .map_or(Marks::NONE, |item| item.marks());
        let (value, is_set) = match position {
            Some(at) if at < sure && index.literal().is_some() => (
                array.items[at].marked(self.arena, index.marks()),
                Some(true),
            ),
            // The item that one sample process gets. Only a symbol can stand for those of the others.
            Some(at)
                if at < sure
                    && array.items[at]
                        .lone()
                        .is_some_and(|part| part.symbol().is_some()) =>
            {
                (
                    array.items[at].marked(self.arena, index.marks()),
                    Some(true),
                )
            }
            Some(_) if !open && index.certain().is_some() => return (&[], Some(false)),
            _ => (
                self.unknown(text.shown(self.arena), text.span(), marks | index.marks()),
                None,
            ),
        };
        (self.arena.alloc([value]), is_set)
    }

    pub(super) fn count(&self, items: &[Value<'a>], text: Text<'a>) -> Value<'a> {
        let marks = items
            .iter()
            .fold(Marks::NONE, |marks, item| marks | item.marks());
        if items.iter().any(|item| item.is_loose()) {
            return self.unknown(text.shown(self.arena), text.span(), Marks::NONE);
        }
        self.text(
            &items.len().to_string(),
            text.span(),
            marks.only(Marks::UNSURE),
        )
    }
}
