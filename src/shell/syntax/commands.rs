//! Cuts a list of commands into tokens: whole simple commands, and the keywords around them.

use super::ast::{Block, Command, Link, LoopHead, Redirect, Word};
use super::lexer::{Lexer, Parsed, fail, unexpected};
use super::redirects::PendingDocument;
use super::words::Mode;
use super::{MAX_STAGES, Oddity, ParseError, conditional, skeleton, statements};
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
struct List<'a> {
    tokens: Vec<Token<'a>>,
    /// The compound statements that are open: each one's closing word and first token.
    open: Vec<(&'static str, Text<'a>)>,
    documents: Vec<PendingDocument<'a>>,
    prefix: Prefix<'a>,
    /// The last token is a command that no operator or line end has followed yet.
    after_command: bool,
    wants_patterns: bool,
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

const DECLARATIONS: [&str; 8] = [
    "export", "declare", "local", "readonly", "typeset", "eval", "let", "alias",
];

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

    fn push(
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
    fn finish(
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

    fn compound(&mut self, list: &mut List<'a>, word: &'static str) -> Parsed<'a, ()> {
        let start = self.at;
        if let Some(expression) = self.double_parentheses(0)? {
            self.bash_only(start, "`((…))`");
            return self.finish(
                list,
                Role::Leaf(Command::Arithmetic(expression)),
                self.since(start),
            );
        }
        self.eat(word);
        let opener = self.since(start);
        let (shape, closer, command) = match word {
            "[[" => {
                self.bash_only(start, "`[[`");
                let words = self.test_words(start)?;
                return self.finish(list, Role::Leaf(Command::Test(words)), self.since(start));
            }
            "if" => (
                "if",
                "fi",
                Command::If {
                    arms: &[],
                    otherwise: &[],
                },
            ),
            "{" => ("{", "}", Command::Group(&[])),
            "(" => ("(", ")", Command::Subshell(&[])),
            "while" | "until" => {
                let head = self.arena.alloc(LoopHead::While {
                    until: word == "until",
                    test: &[],
                });
                ("while", "done", Command::Loop { head, body: &[] })
            }
            "case" => {
                self.skip_blanks();
                let subject = self.required_word()?;
                self.skip_lines();
                if !self.eat_word("in") {
                    return self.unexpected();
                }
                list.wants_patterns = true;
                ("case x in", "esac", Command::Case { subject, arms: &[] })
            }
            _ => {
                let head = self.arena.alloc(self.for_head()?);
                self.skip_lines();
                let command = Command::Loop { head, body: &[] };
                if self.eat_word("{") {
                    (skeleton::FOR_IN_BRACES, "}", command)
                } else {
                    (skeleton::FOR, "done", command)
                }
            }
        };
        self.descend()?;
        list.open.push((closer, opener));
        self.push(list, Role::Open(shape, command), opener, Vec::new());
        Ok(())
    }

    fn for_head(&mut self) -> Parsed<'a, LoopHead<'a>> {
        self.skip_blanks();
        let start = self.at;
        let head = if self.eat("((") {
            let mut section = |end: &str| {
                let word = self.word(Mode::Arithmetic(b";"))?;
                if self.eat(end) {
                    Ok(word)
                } else {
                    self.unexpected()
                }
            };
            let head = LoopHead::Counted {
                start: section(";")?,
                test: section(";")?,
                step: section("))")?,
            };
            self.bash_only(start, "`for ((…))`");
            head
        } else {
            let name = self.required_word()?.text;
            self.skip_lines();
            let words = if self.eat_word("in") {
                Some(self.words_on_line()?)
            } else {
                None
            };
            LoopHead::Each { name, words }
        };
        self.skip_blanks();
        self.eat(";");
        Ok(head)
    }

    fn words_on_line(&mut self) -> Parsed<'a, &'a [Word<'a>]> {
        let mut words = Vec::new();
        self.skip_blanks();
        while !matches!(self.peek(), None | Some(b'\n' | b';')) {
            words.push(self.required_word()?);
            self.skip_blanks();
        }
        Ok(self.arena.alloc_slice_copy(&words))
    }

    fn patterns(&mut self, list: &mut List<'a>) -> Parsed<'a, ()> {
        let (start, mut words) = (self.at, Vec::new());
        self.eat("(");
        while words.is_empty() || self.eat("|") {
            self.skip_blanks();
            words.push(self.required_word()?);
            self.skip_blanks();
        }
        if !self.eat(")") {
            return self.unexpected();
        }
        list.wants_patterns = false;
        self.push(
            list,
            Role::Patterns(self.arena.alloc_slice_copy(&words)),
            self.since(start),
            Vec::new(),
        );
        Ok(())
    }

    fn test_words(&mut self, start: usize) -> Parsed<'a, &'a [Word<'a>]> {
        let mut words: Vec<Word> = Vec::new();
        loop {
            self.skip_lines();
            let at = self.at;
            let word = match words.last().and_then(Word::plain) {
                _ if self.peek().is_none() => return self.unclosed(start, "[["),
                _ if self.eat_word("]]") => break,
                Some("=~") => self.word(Mode::Regex)?,
                _ if ["&&", "||", "(", ")", "<", ">"]
                    .iter()
                    .any(|operator| self.eat(operator)) =>
                {
                    self.bare(at)
                }
                previous => {
                    let extglob = self.extglob;
                    self.extglob |= matches!(previous, Some("=" | "==" | "!="));
                    let word = self.required_word();
                    self.extglob = extglob;
                    word?
                }
            };
            words.push(word);
        }
        let operators: Vec<_> = words.iter().map(Word::plain).collect();
        match conditional::parse(&operators, conditional::DOUBLE_BRACKETS) {
            Some(_) => Ok(self.arena.alloc_slice_copy(&words)),
            None => fail(self.since(start), "bash cannot read this as a test".into()),
        }
    }

    fn function_header(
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

    fn simple(&mut self, list: &mut List<'a>) -> Parsed<'a, ()> {
        let (start, mut end) = (self.at, self.at);
        let (mut assignments, mut redirects) =
            (bumpalo::collections::Vec::new_in(self.arena), Vec::new());
        // A list that grew in the arena would be copied each time, since the words' pieces come after it.
        let mut words = std::mem::take(&mut self.spare_words);
        let mut declares = false;
        loop {
            match self.peek() {
                _ if self.redirect(&mut redirects, &mut list.documents, list.tokens.len())? => {}
                None | Some(b'\n' | b';' | b'&' | b'|' | b')') => break,
                Some(b'(')
                    if words.len() == 1 && assignments.is_empty() && redirects.is_empty() =>
                {
                    return self.function_header(list, words[0], start);
                }
                _ => match if words.is_empty() || declares {
                    self.assignment(true)?
                } else {
                    None
                } {
                    Some(assignment) if declares => words.push(self.as_word(assignment)),
                    Some(assignment) => assignments.push(assignment),
                    None => {
                        let word = self.required_word()?;
                        declares |= words.is_empty()
                            && word
                                .plain()
                                .is_some_and(|name| DECLARATIONS.contains(&name));
                        words.push(word);
                    }
                },
            }
            end = self.at;
            self.skip_blanks();
        }
        if let Some(first) = words.first() {
            let name = first.text.as_str();
            self.extglob |=
                name == "shopt" && words.iter().any(|word| word.plain() == Some("extglob"));
            if is_option(name) {
                let previous = list
                    .tokens
                    .last()
                    .filter(|token| matches!(token.role, Role::Leaf(_)));
                self.found.oddities.push(Oddity::OptionAsCommand {
                    word: first.text,
                    previous: previous.map(|t| t.text),
                });
            }
        }
        let command = Command::Simple {
            assignments: assignments.into_bump_slice(),
            words: self.arena.alloc_slice_copy(&words),
        };
        words.clear();
        self.spare_words = words;
        self.push(
            list,
            Role::Leaf(command),
            self.input.at(start..end),
            redirects,
        );
        Ok(())
    }
}

/// `--name`, or a setting such as Hydra's `model.depth=3`.
fn is_option(word: &str) -> bool {
    if name_length(word) == word.len() {
        return false;
    }
    let name = word.trim_start_matches(['-', '+']);
    let is_key = |key: &str| key.contains('.') && key.split('.').all(crate::shell::is_name);
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && (name.len() < word.len()
            || name.contains('=') && name.split('=').next().is_some_and(is_key))
}
