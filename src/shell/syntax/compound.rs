//! Reads the heads of compound statements, and the tests in `[[…]]`.

use super::ast::{Command, LoopHead, Word};
use super::commands::{List, Role};
use super::lexer::{Lexer, Parsed, fail};
use super::words::Mode;
use super::{conditional, skeleton};

impl<'a> Lexer<'a> {
    pub(super) fn compound(&mut self, list: &mut List<'a>, word: &'static str) -> Parsed<'a, ()> {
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

    pub(super) fn patterns(&mut self, list: &mut List<'a>) -> Parsed<'a, ()> {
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
}
