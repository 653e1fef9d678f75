//! Turns written words into values: quotes, substitutions and field splitting.

use super::{Host, Shell, braces};
use crate::shell::pattern::Pattern;
use crate::shell::syntax::ast::{Assigned, Block, Expansion, Piece, Word};
use crate::shell::{Arg, Kind, Marks, Part, Quote, Text, Value, Via, quote};
use crate::source::Span;

/// A stretch of an expanded word.
#[derive(Clone, Copy)]
pub(super) enum Chunk<'a> {
    /// Written without quotes: a pattern, but never split.
    Bare(Part<'a>),
    Quoted(Part<'a>),
    /// From an unquoted expansion: split, and a pattern.
    Open(Part<'a>),
    /// Between two items of `"$@"` or an array.
    Gap,
}

pub(super) type Chunks<'a> = Vec<Chunk<'a>>;

impl<'a, H: Host<'a>> Shell<'a, H> {
    /// Expands a word to one value, as in an assignment.
    pub(super) fn expand(&mut self, word: &Word<'a>) -> Value<'a> {
        let mut chunks = Vec::new();
        self.chunks(word.pieces, &mut chunks);
        let parts = self.arena.alloc_slice_fill_iter(chunks.iter().map(|chunk| match *chunk {
            Chunk::Bare(part) | Chunk::Quoted(part) | Chunk::Open(part) => {
                Part { marks: part.marks.without(Marks::LOOSE), ..part }
            }
            Chunk::Gap => Part::computed(" ", word.text.span()),
        }));
        Value::from_parts(self.arena, parts)
    }

    /// Expands words to arguments.
    pub(super) fn expand_all(&mut self, words: &[Word<'a>]) -> &'a [Arg<'a>] {
        let (mut args, mut chunks) = (Vec::with_capacity(words.len()), Vec::new());
        for word in words {
            match braces::expand(self.arena, word) {
                braces::Expanded::Unchanged => self.fields(word, word.pieces, &mut chunks, &mut args),
                braces::Expanded::Words(all) if self.spend(all.len()) => {
                    all.iter().for_each(|pieces| self.fields(word, pieces, &mut chunks, &mut args));
                }
                _ => {
                    let part = Part::unknown(word.text.shown(self.arena), word.text.span()).marked(Marks::LOOSE);
                    args.push(Arg { value: Value::of(self.arena, part), word: part.span });
                }
            }
        }
        self.spend(args.len());
        self.arena.alloc_slice_copy(&args)
    }

    fn fields(&mut self, word: &Word<'a>, pieces: &[Piece<'a>], chunks: &mut Chunks<'a>, args: &mut Vec<Arg<'a>>) {
        chunks.clear();
        self.chunks(pieces, chunks);
        let (arena, span) = (self.arena, word.text.span());
        let route = (self.routes && word.text.is_in_one_place()).then(|| word.text.layers());
        let separators =
            if chunks.iter().any(|chunk| matches!(chunk, Chunk::Open(_))) { self.separators() } else { "" };
        let mut field = bumpalo::collections::Vec::with_capacity_in(1, arena);
        let mut finish = |field: &mut bumpalo::collections::Vec<'a, Part<'a>>| {
            if field.is_empty() {
                return;
            }
            let parts = std::mem::replace(field, bumpalo::collections::Vec::new_in(arena)).into_bump_slice_mut();
            if let Some(layers) = route {
                parts
                    .iter_mut()
                    .for_each(|p| p.via = Some(arena.alloc(Via { span, layers, assignment: None, inner: p.via })));
            }
            args.push(Arg { value: Value::from_parts(arena, parts), word: span });
        };
        for chunk in chunks.iter() {
            match *chunk {
                Chunk::Gap => finish(&mut field),
                Chunk::Quoted(part) => field.push(part),
                Chunk::Bare(part) | Chunk::Open(part) if !part.is_text() => {
                    field.push(if part.is_shapeless() { part.marked(Marks::LOOSE) } else { part });
                }
                Chunk::Bare(part) => field.push(globbed(part)),
                Chunk::Open(part) => {
                    let mut start = 0;
                    for (at, separator) in part.text.match_indices(|c| separators.contains(c)) {
                        // Two commas enclose an empty field; two blanks do not.
                        let empty_counts =
                            field.is_empty() && !separator.trim().is_empty() && !part.text[..at].ends_with(' ');
                        field.extend((start < at || empty_counts).then(|| globbed(part.slice(start..at))));
                        finish(&mut field);
                        start = at + separator.len();
                    }
                    field.extend((start < part.text.len()).then(|| globbed(part.slice(start..part.text.len()))));
                }
            }
        }
        finish(&mut field);
    }

    pub(super) fn separators(&self) -> &'a str {
        self.variable("IFS").and_then(|variable| variable.value()?.literal()).unwrap_or(" \t\n")
    }

    pub(super) fn chunks(&mut self, pieces: &[Piece<'a>], out: &mut Chunks<'a>) {
        for (index, piece) in pieces.iter().enumerate() {
            match *piece {
                Piece::Text(text, Quote::Bare)
                    if index == 0 && (text.as_str() == "~" || text.as_str().starts_with("~/")) =>
                {
                    let home = self.variable("HOME").and_then(|home| home.value());
                    let home = home.unwrap_or_else(|| self.unknown("~", text.slice(0..1).span(), Marks::NONE));
                    out.extend(home.parts.iter().map(|&part| Chunk::Quoted(part)));
                    written(text.slice(1..text.as_str().len()), Quote::Bare, out);
                }
                Piece::Text(text, quote) => written(text, quote, out),
                Piece::Escape(text, quote) => out.extend(
                    text.slice(1..text.as_str().len())
                        .parts()
                        .map(|part| Chunk::Quoted(Part { span: text.span(), layers: part.layers.push(quote), ..part })),
                ),
                Piece::Made(made, text) => out.push(Chunk::Quoted(Part::computed(made, text.span()))),
                Piece::Expansion { what, quoted, text } => self.expansion(what, quoted, text, out),
                Piece::Assignment(assignment) => match assignment.value {
                    Assigned::Scalar(word) => {
                        written(
                            assignment.text.slice(0..word.text.range().start - assignment.text.range().start),
                            Quote::Bare,
                            out,
                        );
                        self.chunks(word.pieces, out);
                    }
                    Assigned::Array(_) => written(assignment.text, Quote::Single, out),
                },
            }
        }
    }

    fn expansion(&mut self, what: &Expansion<'a>, quoted: bool, text: Text<'a>, out: &mut Chunks<'a>) {
        let value = match *what {
            _ if !self.spend(1) => self.unknown(text.shown(self.arena), text.span(), Marks::NONE),
            Expansion::Parameter(parameter) => return self.parameter(&parameter, quoted, text, out),
            Expansion::Arithmetic(expression) => self.arithmetic(&expression, text),
            Expansion::Command(block) => {
                let output = self.substitute(block);
                let output = output.slice(self.arena, 0..output.text.trim_end_matches('\n').len());
                match output.parts {
                    [part] if part.is_shapeless() => self.unknown(text.shown(self.arena), text.span(), part.marks),
                    _ => output,
                }
            }
            Expansion::Process(block) => {
                let path = Value::of(self.arena, Part::unknown(text.shown(self.arena), text.span()));
                let content = self.substitute(block);
                self.trace.write(super::Write { path, content, span: text.span() });
                return out.push(Chunk::Quoted(path.parts[0]));
            }
            Expansion::Malformed => self.unknown(text.shown(self.arena), text.span(), Marks::NONE),
        };
        self.emit(value, quoted, (text, None), out);
    }

    /// Adds an expansion's value to a word. `route` is where it was written, and the assignment behind it.
    pub(super) fn emit(
        &mut self,
        value: Value<'a>,
        quoted: bool,
        route: (Text<'a>, Option<Span>),
        out: &mut Chunks<'a>,
    ) {
        self.spend(value.parts.len() / 4 + value.text.len() / 64);
        if quoted && value.parts.is_empty() {
            out.push(Chunk::Quoted(Part::computed("", route.0.span())));
        }
        for mut part in value.parts.iter().copied() {
            if self.routes {
                let (span, layers) = (route.0.span(), route.0.layers());
                part.via = Some(self.arena.alloc(Via {
                    span,
                    layers,
                    assignment: route.1.or(Some(Span::NOWHERE)),
                    inner: part.via,
                }));
            }
            out.push(if quoted { Chunk::Quoted(part) } else { Chunk::Open(part) });
        }
    }

    fn substitute(&mut self, block: Block<'a>) -> Value<'a> {
        let run = |shell: &mut Self| {
            (shell.context.in_substitution, shell.context.piped_into) = (true, None);
            shell.nested(|shell| shell.block(block))
        };
        self.capture(|shell| shell.isolated(run)).1
    }

    /// A word as a pattern, in which quoted text matches only itself.
    pub(super) fn pattern(&mut self, word: &Word<'a>) -> Option<(Pattern, Marks)> {
        let (mut chunks, mut text, mut marks) = (Vec::new(), String::new(), Marks::NONE);
        self.chunks(word.pieces, &mut chunks);
        for chunk in chunks {
            match chunk {
                Chunk::Bare(part) | Chunk::Open(part) if part.is_text() => {
                    (text, marks) = (text + part.text, marks | part.marks)
                }
                Chunk::Quoted(part) if part.is_text() => {
                    (text, marks) = (text + &quote::escape(part.text, "*?[]\\("), marks | part.marks)
                }
                _ => return None,
            }
        }
        Some((Pattern::new(&text)?, marks))
    }
}

fn written<'a>(text: Text<'a>, quote: Quote, out: &mut Chunks<'a>) {
    if text.range().is_empty() && quote != Quote::Bare {
        out.push(Chunk::Quoted(Part::new(Kind::Written, "", text.span())));
    }
    for mut part in text.parts() {
        part.layers = part.layers.push(quote);
        out.push(if quote == Quote::Bare { Chunk::Bare(part) } else { Chunk::Quoted(part) });
    }
}

/// An unquoted `*` may match any number of files. The text stands, as it does when none match.
fn globbed(part: Part) -> Part {
    if part.text.bytes().any(|byte| byte == b'*') { part.marked(Marks::LOOSE | Marks::ASSUMED) } else { part }
}
