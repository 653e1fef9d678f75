//! Cuts a list of commands into tokens: whole simple commands, and the keywords around them.

use super::ast::{Block, Command, Link, Redirect, Word};
use super::lexer::{Lexer, Parsed, fail, unexpected};
use super::redirects::PendingDocument;
use super::{MAX_STAGES, ParseError, statements};
use crate::shell::{Text, name_length};
use crate::text::source::Unreadable;

#[derive(Debug, Clone, Copy)]
pub enum Role<'a> {
    /// A command with no statements inside it.
    Leaf(Command<'a>),
    /// Starts a compound statement: its skeleton, and the statement with its blocks still empty.
    Open(&'static str, Command<'a>),
    /// `then`, `elif`, `else`, `do`, or the end of a `case` arm.
    Middle(&'static str),
    Patterns(&'a [Word<'a>]),
    Close(&'static str),
}

#[derive(Debug)]
pub struct Token<'a> {
    pub role: Role<'a>,
    pub text: Text<'a>,
    pub prefix: Prefix<'a>,
    pub redirects: Vec<Redirect<'a>>,
    pub link: Link,
}

/// What stands before a command.
#[derive(Debug, Default, Clone, Copy)]
pub struct Prefix<'a> {
    pub negated: bool,
    /// After `coproc`.
    pub in_background: bool,
    /// Where the first of `!`, `time` and `name()` starts.
    pub start: Option<usize>,
    pub function: Option<&'a str>,
}

/// The state of one list of commands: a script, or the inside of a substitution.
#[derive(Default)]
pub(super) struct List<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The compound statements that are open: each one's closing word and first token.
    pub open: Vec<(&'static str, Text<'a>)>,
    pub documents: Vec<PendingDocument<'a>>,
    prefix: Prefix<'a>,
    /// The last token is a command that no operator or line end has followed yet.
    after_command: bool,
    pub wants_patterns: bool,
    stages: usize,
}

impl List<'_> {
    /// Does this closing word start a line, as an argument of the command above?
    fn has_swallowed(&self, closer: &str) -> bool {
        let commands = self.tokens.iter().filter_map(|token| match token.role {
            Role::Leaf(Command::Simple { words, .. }) => Some(words),
            _ => None,
        });
        let starts_line = |word: &Text| {
            word.input.text[..word.range().start]
                .trim_end_matches([' ', '\t'])
                .ends_with('\n')
        };
        commands
            .flatten()
            .map(|word| word.text)
            .any(|word| word.as_str() == closer && starts_line(&word))
    }

    fn wants_command(&self) -> bool {
        self.prefix.function.is_some()
            || self
                .tokens
                .last()
                .is_some_and(|token| !token.link.ends_list())
    }

    fn inside(&self, closer: &str) -> bool {
        self.open.last().is_some_and(|open| open.0 == closer)
    }
}

/// The reserved words that `text` may start with.
fn keywords_for(text: &[u8]) -> &'static [&'static str] {
    match text.first() {
        Some(b'c') => &["case", "coproc"],
        Some(b'd') => &["do", "done"],
        Some(b'e') if text.get(1) == Some(&b's') => &["esac"],
        Some(b'e') if text.get(1) == Some(&b'l') => &["elif", "else"],
        Some(b'f') => &["fi", "for", "function"],
        Some(b'i') => &["if", "in"],
        Some(b's') => &["select"],
        Some(b't') => &["then", "time"],
        Some(b'u') => &["until"],
        Some(b'w') => &["while"],
        Some(b'{') => &["{"],
        Some(b'}') => &["}"],
        Some(b'!') => &["!"],
        Some(b'[') => &["[["],
        Some(b']') => &["]]"],
        _ => &[],
    }
}

impl<'a> Lexer<'a> {
    /// Reads commands up to the end of the input, or up to the `)` that closes the substitution at `opened`.
    pub fn block(&mut self, opened: Option<usize>) -> Parsed<'a, Block<'a>> {
        let room = if opened.is_some() {
            2
        } else {
            1 + self.bytes.len().min(1 << 14) / 48
        };
        let mut list = List {
            tokens: Vec::with_capacity(room),
            ..List::default()
        };
        loop {
            self.skip_blanks();
            match self.peek() {
                None => break,
                Some(b'\n') => {
                    self.at += 1;
                    if !list.documents.is_empty() {
                        self.read_documents(&mut list.documents, &mut list.tokens)?;
                    }
                    list.after_command = false;
                    if list.prefix.function.is_none() {
                        list.prefix = Prefix::default();
                    }
                }
                Some(b')') if opened.is_some() && list.open.is_empty() => break,
                _ if list.wants_patterns && !self.sees_word("esac") => self.patterns(&mut list)?,
                Some(b'&') if self.ahead(1) == Some(b'>') => self.command(&mut list)?,
                Some(b';' | b'&' | b'|') => self.operator(&mut list)?,
                _ => self.command(&mut list)?,
            }
        }
        if let Some((closer, opener)) = list.open.last() {
            let cause = match list.has_swallowed(closer) {
                true => format!("a backslash joins its `{closer}` to the line above"),
                false => format!("its `{closer}` is missing"),
            };
            return fail(*opener, format!("this statement never ends: {cause}"));
        }
        match opened {
            _ if list.wants_command() => self.unexpected(),
            Some(start) if !self.eat(")") => {
                self.unclosed(start, &self.input.text[start..start + 2])
            }
            _ => statements::block(self.arena, &mut &list.tokens[..]),
        }
    }

    pub(super) fn push(
        &mut self,
        list: &mut List<'a>,
        role: Role<'a>,
        text: Text<'a>,
        redirects: Vec<Redirect<'a>>,
    ) {
        list.after_command = matches!(role, Role::Leaf(_) | Role::Close(_));
        list.tokens.push(Token {
            role,
            text,
            prefix: std::mem::take(&mut list.prefix),
            redirects,
            link: Link::End,
        });
    }

    fn operator(&mut self, list: &mut List<'a>) -> Parsed<'a, ()> {
        let start = self.at;
        if self.sees(";;") || self.sees(";&") {
            if !list.inside("esac") || list.wants_command() {
                return self.unexpected();
            }
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
            list.wants_patterns = true;
            self.push(list, Role::Middle(";;"), self.since(start), Vec::new());
            return Ok(());
        }
        let Some(token) = list.tokens.last_mut().filter(|_| list.after_command) else {
            return self.unexpected();
        };
        let links = [
            ("&&", Link::And),
            ("||", Link::Or),
            ("|&", Link::Pipe),
            ("|", Link::Pipe),
            ("&", Link::Background),
        ];
        token.link = links
            .into_iter()
            .find(|link| self.eat(link.0))
            .map_or(Link::End, |link| link.1);
        self.at = self.at.max(start + 1);
        list.after_command = false;
        list.stages = if token.link == Link::Pipe {
            list.stages + 1
        } else {
            0
        };
        if list.stages >= MAX_STAGES {
            Err(Box::new(ParseError::Limit(Unreadable::LongPipeline)))
        } else {
            Ok(())
        }
    }

    fn command(&mut self, list: &mut List<'a>) -> Parsed<'a, ()> {
        self.size.add_command()?;
        let start = self.at;
        let keyword = match self.peek() {
            Some(b'(') => Some("("),
            Some(b')') => Some(")"),
            _ => keywords_for(self.unread())
                .iter()
                .copied()
                .find(|word| self.sees_word(word)),
        };
        if !list.wants_command() {
            list.stages = 0;
        }
        match keyword {
            Some(
                word @ ("then" | "elif" | "else" | "do" | "fi" | "done" | "esac" | "}" | ")" | "in"
                | "]]"),
            ) => self.inner_keyword(list, word),
            _ if list.after_command => self.unexpected(),
            Some("!" | "time" | "coproc" | "function") | None if list.prefix.function.is_some() => {
                self.unexpected()
            }
            Some("!") => {
                self.at += 1;
                list.prefix.negated ^= true;
                list.prefix.start.get_or_insert(start);
                Ok(())
            }
            Some(word @ ("time" | "coproc")) if self.runs_next_command(word) => {
                list.prefix.in_background |= word == "coproc";
                list.prefix.start.get_or_insert(start);
                Ok(())
            }
            Some("function") => {
                self.eat("function");
                self.bash_only(start, "`function`");
                self.skip_blanks();
                let name = self.required_word()?;
                self.skip_blanks();
                self.function_header(list, name, start)
            }
            Some("time") | None => self.simple(list),
            Some(word) => self.compound(list, word),
        }
    }

    /// Reads `time [-p]` or `coproc [NAME]`. With other options, `time` can only be meant as the program of that name.
    fn runs_next_command(&mut self, word: &str) -> bool {
        let blanks = [' ', '\t'];
        let rest = self.rest()[word.len()..].trim_start_matches(blanks);
        let after_name = rest[name_length(rest)..].trim_start_matches(blanks);
        let rest = match word {
            "coproc" if after_name.starts_with(['{', '(']) => after_name,
            "time" if rest.starts_with("-p ") => &rest[2..],
            "time" if rest.starts_with('-') => return false,
            _ => rest,
        };
        self.at = self.bytes.len() - rest.len();
        true
    }

    fn inner_keyword(&mut self, list: &mut List<'a>, word: &'static str) -> Parsed<'a, ()> {
        let closer = match word {
            "then" | "elif" | "else" => "fi",
            "do" => "done",
            _ => word,
        };
        if list.wants_command() || !list.inside(closer) {
            return self.unexpected();
        }
        let start = self.at;
        self.eat(word);
        let text = self.since(start);
        if word != closer {
            self.push(list, Role::Middle(word), text, Vec::new());
            return Ok(());
        }
        list.open.pop();
        list.wants_patterns = false;
        self.depth -= 1;
        self.finish(list, Role::Close(word), text)
    }

    /// Pushes a token that only redirections may follow.
    pub(super) fn finish(
        &mut self,
        list: &mut List<'a>,
        role: Role<'a>,
        mut text: Text<'a>,
    ) -> Parsed<'a, ()> {
        let mut redirects = Vec::new();
        self.skip_blanks();
        while self.redirect(&mut redirects, &mut list.documents, list.tokens.len())? {
            text = self.since(text.range().start);
            self.skip_blanks();
        }
        self.push(list, role, text, redirects);
        Ok(())
    }

    pub(super) fn function_header(
        &mut self,
        list: &mut List<'a>,
        name: Word<'a>,
        start: usize,
    ) -> Parsed<'a, ()> {
        let parenthesis = self.at;
        if self.eat("(") {
            self.skip_blanks();
            if !self.eat(")") {
                return unexpected(self.input.at(parenthesis..parenthesis + 1));
            }
        }
        list.prefix = Prefix {
            function: Some(name.text.as_str()),
            start: Some(start),
            ..Prefix::default()
        };
        Ok(())
    }
}
