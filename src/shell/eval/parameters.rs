//! The operators of `${…}`.

use super::expand::{Chunk, Chunks};
use super::lookup::Lookup;
use super::{Found, Host, Rewrite, Shell};
use crate::doubt::Doubt;
use crate::shell::syntax::ast::{Operator, Parameter, Word};
use crate::shell::{Kind, Marks, Part, Text, Value, is_name};

impl<'a, H: Host<'a>> Shell<'a, H> {
    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter<'a>,
        quoted: bool,
        text: Text<'a>,
        out: &mut Chunks<'a>,
    ) {
        let index = parameter.index.map(|index| {
            let keyed = matches!(index.text.as_str(), "@" | "*")
                || self.variable(parameter.name).is_some_and(|v| v.associative);
            if keyed {
                self.expand(&index)
            } else {
                self.arithmetic(&index, index.text)
            }
        });
        let subscripts = self.trace.subscripts.len();
        let mut lookup = self.look_up(parameter.name, index, text);
        let guarded = matches!(parameter.operator, Operator::Fallback { .. });
        if guarded {
            self.trace.subscripts.truncate(subscripts);
        }
        self.record(
            parameter.name,
            text,
            lookup.found,
            lookup.items.first().copied().unwrap_or_default(),
            (guarded, false),
        );
        if let Some(read) = self.trace.reads.last_mut() {
            read.is_edited = !matches!(parameter.operator, Operator::None);
        }
        if matches!(parameter.operator, Operator::Length) {
            self.trace.measured.push(parameter.name);
        }
        if parameter.indirect {
            lookup = self.indirect(parameter.name, lookup, text);
        }
        let assignment = if let Found::Set(span) = lookup.found {
            Some(span)
        } else {
            None
        };
        let mut items = lookup.items;
        match parameter.operator {
            Operator::None => {}
            Operator::Fallback { sign, colon, word } => {
                match self.fallback(parameter.name, &lookup, (sign, colon), &word, text) {
                    Fallback::Own => {}
                    Fallback::Value(value) => items = self.arena.alloc([value]),
                    Fallback::Word(marks) => {
                        return self.fallback_word(&word, marks, quoted, text, out);
                    }
                }
            }
            Operator::Length if lookup.is_list => {
                return self.emit(self.count(items, text), quoted, (text, None), out);
            }
            Operator::Slice { offset, length } if lookup.is_list => {
                let range = self.range(
                    items.len(),
                    &offset,
                    length,
                    usize::from(parameter.index.is_none()),
                );
                items = match range
                    .filter(|(range, _)| !items[..range.start].iter().any(|item| item.is_loose()))
                {
                    Some((range, _)) => &items[range],
                    None => self.arena.alloc([self
                        .unknown(text.shown(self.arena), text.span(), Marks::NONE)
                        .marked(self.arena, Marks::LOOSE)]),
                };
            }
            operator => {
                let own = if items.is_empty() && !lookup.is_list {
                    &[Value::EMPTY]
                } else {
                    items
                };
                let changed: Vec<_> = own
                    .iter()
                    .map(|&item| self.transform(item, operator, text))
                    .collect();
                items = self.arena.alloc_slice_copy(&changed);
            }
        }
        let joined = parameter.name == "*" || index.is_some_and(|index| index.text == "*");
        if !lookup.is_list || joined && quoted {
            let value = match items {
                [only] => *only,
                _ => {
                    let separators = self.separators();
                    Value::join(
                        self.arena,
                        items.iter().copied(),
                        &separators[..separators.ceil_char_boundary(1)],
                    )
                }
            };
            return self.emit(value, quoted, (text, assignment), out);
        }
        for (position, &item) in items.iter().enumerate() {
            out.extend((position > 0).then_some(Chunk::Gap));
            self.emit(item, quoted, (text, assignment), out);
        }
    }

    /// `${!name}`, or an array's keys.
    fn indirect(&mut self, name: &'a str, lookup: Lookup<'a>, text: Text<'a>) -> Lookup<'a> {
        let known = !lookup.items.iter().any(|item| item.is_loose());
        if lookup.is_list && known {
            let keys = self.variable(name).and_then(|variable| variable.keys);
            let key = |at: usize| {
                keys.and_then(|keys| keys.get(at))
                    .map_or(at.to_string(), |key| key.to_string())
            };
            let items = self.arena.alloc_slice_fill_with(lookup.items.len(), |at| {
                self.text(&key(at), text.span(), Marks::NONE)
            });
            return Lookup { items, ..lookup };
        }
        match lookup
            .items
            .first()
            .and_then(|target| target.known())
            .filter(|target| is_name(target) && !lookup.is_list)
        {
            Some(target) => {
                let found = self.look_up(target, None, text);
                self.record(
                    target,
                    text,
                    found.found,
                    found.items.first().copied().unwrap_or_default(),
                    (true, false),
                );
                found
            }
            None => {
                let unknown =
                    Part::unknown(text.shown(self.arena), text.span()).marked(Marks::LOOSE);
                Lookup {
                    items: self.arena.alloc([Value::of(self.arena, unknown)]),
                    is_set: None,
                    ..lookup
                }
            }
        }
    }

    fn fallback(
        &mut self,
        name: &'a str,
        lookup: &Lookup<'a>,
        (sign, colon): (u8, bool),
        word: &Word<'a>,
        text: Text<'a>,
    ) -> Fallback<'a> {
        let own = lookup.items.first().copied().unwrap_or_default();
        let filled = own
            .parts
            .iter()
            .any(|part| !part.is_shapeless() && !part.text.is_empty());
        let usable = match lookup.is_set {
            Some(true) if colon && !filled => own.literal().map(|_| false),
            is_set => is_set,
        };
        // A default stands for a variable from outside, as an assumption.
        let from_outside = own.lone().is_some_and(|part| {
            matches!(part.kind, Kind::Unknown) && part.marks.any(Marks::INHERITED)
        }) || !is_name(name) && usable.is_none();
        let marks = match (sign, usable) {
            (b'?', None | Some(false)) if usable.is_none() || self.mode.is_plain_submission => {
                if !filled {
                    let is_lacking = usable.is_some() || own.marks().any(Marks::INHERITED);
                    self.trace
                        .required
                        .extend(self.trace.reads.len().checked_sub(1).filter(|_| is_lacking));
                    self.give_from_outside(name);
                }
                return Fallback::Value(self.unknown(
                    text.shown(self.arena),
                    text.span(),
                    Marks::REQUIRED,
                ));
            }
            (b'-', None) if word.pieces.is_empty() && own.inherited_name().is_some() => {
                return Fallback::Own;
            }
            (b'+', None) if let Some(doubts) = self.assume_unset(own) => {
                return Fallback::Value(self.text("", text.span(), Marks::doubted(doubts)));
            }
            (b'?', _) | (b'-' | b'=', Some(true)) => return Fallback::Own,
            (b'+', Some(false)) => return Fallback::Value(Value::EMPTY),
            (_, Some(_)) => own.marks().only(Marks::UNSURE),
            (b'-' | b'=', None) if from_outside && !word.pieces.is_empty() => {
                let unset = self
                    .trace
                    .doubts
                    .add(Doubt::Unset(own.span().or(text.span())));
                Marks::doubted(unset | self.context.unseen) | Marks::DEFAULT
            }
            (_, None) => {
                let other = if sign == b'+' { Value::EMPTY } else { own };
                let choices = [other, self.expand(word)];
                let part = Part {
                    text: text.shown(self.arena),
                    marks: Marks::NONE,
                    ..self.choice(choices, text.span())
                };
                if sign == b'=' && is_name(name) {
                    self.assign(name, Value::of(self.arena, part), text.span());
                }
                return Fallback::Value(Value::of(self.arena, part));
            }
        };
        if sign != b'=' || !is_name(name) {
            return Fallback::Word(marks);
        }
        let value = self.expand(word).marked(self.arena, marks);
        self.assign(name, value, text.span());
        Fallback::Value(value)
    }

    fn fallback_word(
        &mut self,
        word: &Word<'a>,
        marks: Marks,
        quoted: bool,
        text: Text<'a>,
        out: &mut Chunks<'a>,
    ) {
        self.with_chunks(word.pieces, |shell, chunks| {
            shell.emit(Value::EMPTY, quoted, (text, None), out);
            for &chunk in chunks {
                match chunk {
                    Chunk::Gap => out.push(chunk),
                    Chunk::Bare(part) | Chunk::Open(part) | Chunk::Quoted(part) => {
                        let value = Value::of(shell.arena, part.marked(marks));
                        shell.emit(
                            value,
                            quoted || matches!(chunk, Chunk::Quoted(_)),
                            (text, None),
                            out,
                        );
                    }
                }
            }
        });
    }

    /// The range that `:offset:length` picks from `size` things, of which the first has the number `base`.
    fn range(
        &mut self,
        size: usize,
        offset: &Word<'a>,
        length: Option<Word<'a>>,
        base: usize,
    ) -> Option<(std::ops::Range<usize>, Marks)> {
        let (offset, length) = (
            self.arithmetic(offset, offset.text),
            length.map(|length| self.arithmetic(&length, length.text)),
        );
        let size = size as i64;
        let start = match offset.bounds()?.value()? {
            offset if offset < -size => size,
            offset if offset < 0 => size + offset,
            offset => (offset - base as i64).clamp(0, size),
        };
        let end = match length {
            None => size,
            Some(length) => length.bounds()?.value().map(|length| {
                if length < 0 {
                    size + length
                } else {
                    start.saturating_add(length)
                }
            })?,
        };
        Some((
            start as usize..end.clamp(start, size) as usize,
            offset.marks() | length.map_or(Marks::NONE, Value::marks),
        ))
    }

    fn transform(&mut self, value: Value<'a>, operator: Operator<'a>, text: Text<'a>) -> Value<'a> {
        let span = text.span();
        let own = value.literal().filter(|own| self.spend(1 + own.len()));
        let result = match operator {
            Operator::Length => own.map(|own| (own.chars().count().to_string(), Marks::NONE)),
            Operator::Trim {
                end,
                longest,
                pattern,
            } => self
                .pattern(&pattern)
                .zip(own)
                .and_then(|((pattern, marks), own)| {
                    Some((own[pattern.trim(own, end, longest)?].to_string(), marks))
                }),
            Operator::Replace {
                mode,
                pattern: from,
                with,
            } => {
                let (pattern, with) = (self.pattern(&from), self.expand(&with));
                self.trace.rewrites.push(Rewrite {
                    span,
                    input: value.marks(),
                    from: from.text.as_str(),
                    to: with.text,
                });
                (|| {
                    let ((pattern, marks), own, to) = (
                        pattern?,
                        own?,
                        with.literal().filter(|to| !to.contains('&'))?,
                    );
                    let kept = |end| {
                        pattern
                            .trim(own, end, true)
                            .filter(|kept| kept.len() < own.len() || from.pieces.is_empty())
                    };
                    let replaced = match mode {
                        b'#' => kept(false)
                            .map_or(own.to_string(), |kept| format!("{to}{}", &own[kept])),
                        b'%' => {
                            kept(true).map_or(own.to_string(), |kept| format!("{}{to}", &own[kept]))
                        }
                        _ => pattern.replace(own, to, mode == b'/')?,
                    };
                    Some((replaced, marks | with.marks()))
                })()
            }
            Operator::Slice { offset, length } => {
                let range =
                    self.range(own.map_or(0, |own| own.chars().count()), &offset, length, 0);
                own.zip(range).map(|(own, (range, marks))| {
                    (
                        own.chars().take(range.end).skip(range.start).collect(),
                        marks,
                    )
                })
            }
            Operator::Case { upper, all } => own.map(|own| {
                let (changed, rest) = own.split_at(if all {
                    own.len()
                } else {
                    own.ceil_char_boundary(1)
                });
                (
                    if upper {
                        changed.to_uppercase()
                    } else {
                        changed.to_lowercase()
                    } + rest,
                    Marks::NONE,
                )
            }),
            _ => None,
        };
        match result {
            Some((result, marks)) => self.text(&result, span, marks | value.marks()),
            None => self.unknown(text.shown(self.arena), span, value.marks()),
        }
    }
}

enum Fallback<'a> {
    Own,
    Value(Value<'a>),
    /// The operator's word, which keeps its own quoting.
    Word(Marks),
}
