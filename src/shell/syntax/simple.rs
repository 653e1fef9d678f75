//! Reads a simple command: its assignments, words and redirections.

use super::Oddity;
use super::ast::Command;
use super::commands::{List, Role};
use super::lexer::{Lexer, Parsed};
use crate::shell::name_length;

const DECLARATIONS: [&str; 8] = [
    "export", "declare", "local", "readonly", "typeset", "eval", "let", "alias",
];

impl<'a> Lexer<'a> {
    pub(super) fn simple(&mut self, list: &mut List<'a>) -> Parsed<'a, ()> {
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
