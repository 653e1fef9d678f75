//! The lexer's state, and moving through blanks and comments.

use bumpalo::Bump;

use super::ast::Word;
use super::{MAX_DEPTH, Oddity, ParseError, Script, Size};
use crate::shell::{Input, Text};
use crate::text::source::Unreadable;

pub type Parsed<'a, T> = Result<T, Box<ParseError<'a>>>;

pub struct Lexer<'a> {
    pub arena: &'a Bump,
    pub input: &'a Input<'a>,
    /// The input, cut short while a here-document's body is read.
    pub bytes: &'a [u8],
    pub at: usize,
    pub depth: usize,
    pub size: Size,
    /// The script has turned on extended patterns, so `!(…)` is a word.
    pub extglob: bool,
    /// How many unquoted `*`, `{` and `~` have been passed.
    pub wildcards: usize,
    /// The strings that run over several lines, with their quotes.
    pub long_strings: Vec<Text<'a>>,
    /// An empty list that the next command's words can use.
    pub spare_words: Vec<Word<'a>>,
    pub found: Script<'a>,
}

impl<'a> Lexer<'a> {
    pub fn new(arena: &'a Bump, input: &'a Input<'a>, depth: usize) -> Self {
        Lexer {
            arena,
            input,
            bytes: input.text.as_bytes(),
            at: 0,
            depth,
            size: Default::default(),
            extglob: false,
            wildcards: 0,
            long_strings: Vec::new(),
            spare_words: Vec::new(),
            found: Script::default(),
        }
    }

    pub fn script(mut self, size: &mut Size) -> Script<'a> {
        /// A usual script has fewer, and growing the list would cost more than reading them.
        const ROOM_FOR_COMMENTS: usize = 60;
        self.size = *size;
        self.found.comments.reserve(ROOM_FOR_COMMENTS);
        match self.block(None) {
            Ok(body) => self.found.body = body,
            Err(error) => self.found.error = Some(self.blame_open_quote(*error)),
        }
        *size = self.size;
        self.found
    }

    pub fn peek(&self) -> Option<u8> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> Option<u8> {
        self.bytes.get(self.at + distance).copied()
    }

    pub fn unread(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    pub fn rest(&self) -> &'a str {
        self.input.text.get(self.at..self.bytes.len()).unwrap_or("")
    }

    pub fn sees(&self, text: &str) -> bool {
        self.unread().starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += if seen { text.len() } else { 0 };
        seen
    }

    /// Is `word` next, as a whole unquoted word?
    pub fn sees_word(&self, word: &str) -> bool {
        self.sees(word) && self.ends_word(word.len())
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.sees_word(word) && self.eat(word)
    }

    pub fn ends_word(&self, mut distance: usize) -> bool {
        while (self.ahead(distance), self.ahead(distance + 1)) == (Some(b'\\'), Some(b'\n')) {
            distance += 2;
        }
        self.ahead(distance).is_none_or(is_metacharacter)
    }

    pub fn since(&self, start: usize) -> Text<'a> {
        self.input.at(start..self.at)
    }

    pub fn line_end(&self) -> usize {
        self.at + memchr::memchr(b'\n', self.unread()).unwrap_or(self.unread().len())
    }

    /// Skips blanks, continuations and a comment, but not the end of the line.
    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        self.at += self
            .unread()
            .iter()
            .take_while(|&&byte| byte == b' ')
            .count();
        if matches!(self.peek(), Some(b'\t' | b'\\' | b'#')) {
            self.skip_more_than_spaces();
        }
    }

    #[inline(never)]
    fn skip_more_than_spaces(&mut self) {
        let mut continuation = None;
        loop {
            match (self.peek(), self.ahead(1)) {
                (Some(b' ' | b'\t'), _) => self.at += 1,
                (Some(b'\\'), Some(b'\n')) => {
                    continuation = Some(self.input.at(self.at..self.at + 1));
                    self.at += 2;
                }
                (Some(b'\\'), None) => self.at += 1,
                (Some(b'#'), _) => {
                    let start = self.at;
                    self.at = self.line_end();
                    self.found.comments.push(self.since(start));
                    self.found
                        .oddities
                        .extend(continuation.map(Oddity::ContinuedIntoComment));
                }
                _ => return,
            }
        }
    }

    /// Skips blanks, comments and line ends.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.skip_blanks();
        }
    }

    pub fn bash_only(&mut self, start: usize, what: &'static str) {
        self.found
            .oddities
            .push(Oddity::BashOnly(self.since(start), what));
    }

    pub fn descend(&mut self) -> Parsed<'a, ()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            Err(Box::new(ParseError::Limit(Unreadable::TooDeep)))
        } else {
            Ok(())
        }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        self.descend()?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn unclosed<T>(&self, start: usize, opener: &str) -> Parsed<'a, T> {
        fail(
            self.input.at(start..start + opener.len()),
            format!("this `{opener}` is never closed"),
        )
    }

    /// Complains of whatever comes next.
    pub fn unexpected<T>(&self) -> Parsed<'a, T> {
        let rest = self.rest();
        let length = match rest.bytes().next() {
            None | Some(b'\n') => {
                let last = self
                    .input
                    .text
                    .floor_char_boundary(self.at.saturating_sub(1));
                return fail(
                    self.input.at(last..self.at),
                    "the line ends where bash needs another word".into(),
                );
            }
            Some(first) if is_metacharacter(first) => {
                rest.bytes().take(2).take_while(|&b| b == first).count()
            }
            _ => rest.bytes().take_while(|&b| !is_metacharacter(b)).count(),
        };
        unexpected(self.input.at(self.at..self.at + length))
    }
}

pub fn fail<'a, T>(at: Text<'a>, message: String) -> Parsed<'a, T> {
    Err(Box::new(ParseError::Syntax { at, message }))
}

pub fn unexpected<'a, T>(at: Text<'a>) -> Parsed<'a, T> {
    fail(
        at,
        format!(
            "bash does not expect `{}` here",
            at.as_str().chars().take(40).collect::<String>()
        ),
    )
}

pub fn is_metacharacter(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')'
    )
}
