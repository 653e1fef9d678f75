//! The program at the end of a launch.

use bumpalo::Bump;

use crate::shell::{Arg, Value};
use crate::tools::interpreter::{self, Form, is_python, is_python_file};
use crate::tools::threaded::{SCRIPTS, Script};

/// What a process runs.
#[derive(Debug, Clone, Copy)]
pub enum Entry<'a> {
    /// A Python file.
    Script(Arg<'a>),
    /// `python -m`.
    Module(Arg<'a>),
    /// `python -c`.
    Code(Arg<'a>),
    /// Any other command.
    Command(Arg<'a>),
    /// A launcher or an interpreter that was given nothing.
    Missing,
}

#[derive(Debug, Clone, Copy)]
pub struct Program<'a> {
    /// All of it. Under a launcher that supplies the interpreter, it starts with the script, or with `-m`.
    pub words: &'a [Arg<'a>],
    /// Python, if the script names it.
    pub interpreter: Option<Arg<'a>>,
    pub entry: Entry<'a>,
    /// The words after the entry.
    pub args: &'a [Arg<'a>],
}

impl<'a> Program<'a> {
    /// Reads a whole command.
    pub fn parse(arena: &'a Bump, words: &'a [Arg<'a>]) -> Program<'a> {
        let Some((&first, args)) = words.split_first() else {
            return Program::of_script(words);
        };
        let name = first.program();
        let own = interpreter::entry(words).filter(|&(form, _, text)| match name {
            Some(name) => is_python(name),
            // As in `$PYTHON train.py`.
            None => {
                form == Form::Module
                    || form == Form::Script && is_python_file(text) && !is_python_file(first.text())
            }
        });
        let Some((form, at, text)) = own else {
            return match name {
                Some(name) if is_python(name) => Program {
                    words,
                    interpreter: Some(first),
                    entry: Entry::Missing,
                    args,
                },
                _ if is_python_file(first.text()) => Program::of_script(words),
                _ => Program {
                    words,
                    interpreter: None,
                    entry: Entry::Command(first),
                    args,
                },
            };
        };
        let word = Arg {
            value: words[at]
                .value
                .from(arena, words[at].text().len() - text.len()),
            ..words[at]
        };
        let entry = match form {
            Form::Script => Entry::Script(word),
            Form::Module => Entry::Module(word),
            Form::Code => Entry::Code(word),
        };
        Program {
            words,
            interpreter: Some(first),
            entry,
            args: &words[at + 1..],
        }
    }

    /// A script with its arguments, for which a launcher supplies the interpreter.
    pub fn of_script(words: &'a [Arg<'a>]) -> Program<'a> {
        let entry = words
            .first()
            .map_or(Entry::Missing, |script| Entry::Script(*script));
        Program {
            words,
            interpreter: None,
            entry,
            args: words.get(1..).unwrap_or(&[]),
        }
    }

    /// The same for `-m`, a module and its arguments.
    pub fn of_module(words: &'a [Arg<'a>]) -> Program<'a> {
        let entry = words
            .get(1)
            .map_or(Entry::Missing, |module| Entry::Module(*module));
        Program {
            words,
            interpreter: None,
            entry,
            args: words.get(2..).unwrap_or(&[]),
        }
    }

    /// The script or input file of a program that `tools::threaded` knows, with its language.
    pub fn tool_script(&self) -> Option<(&'static Script, Arg<'a>)> {
        let name = self.name();
        let language = SCRIPTS
            .iter()
            .find(|language| language.programs.contains(&name))?;
        Some((
            language,
            *self.args.iter().find(|arg| {
                language
                    .endings
                    .iter()
                    .any(|ending| arg.text().ends_with(ending))
            })?,
        ))
    }

    /// Is this value among its words, whole or as part of one?
    pub fn is_given(&self, value: Value) -> bool {
        self.words
            .iter()
            .any(|word| word.text().contains(value.text))
    }

    pub fn is_python(&self) -> bool {
        self.interpreter.is_some() || !matches!(self.entry, Entry::Command(_) | Entry::Missing)
    }

    /// The word that names the script, the module or the command.
    pub fn entry_word(&self) -> Option<Arg<'a>> {
        match self.entry {
            Entry::Script(word)
            | Entry::Module(word)
            | Entry::Code(word)
            | Entry::Command(word) => Some(word),
            Entry::Missing => None,
        }
    }

    /// Its first word, without a folder.
    pub fn name(&self) -> &'a str {
        self.words
            .first()
            .map_or("", |word| word.program().unwrap_or(word.text()))
    }

    /// The value of one of its own options, as `--name value`, `--name=value` or Hydra's `name=value`.
    pub fn argument(&self, arena: &'a Bump, wanted: impl Fn(&str) -> bool) -> Option<Arg<'a>> {
        self.args.iter().enumerate().rev().find_map(|(at, arg)| {
            let sign = arg.value.prefix().bytes().position(|byte| byte == b'=');
            let (name, attached) = sign.map_or((arg.text(), false), |at| (&arg.text()[..at], true));
            match (wanted(name.trim_start_matches(['-', '+'])), attached) {
                (true, true) => Some(Arg {
                    value: arg.value.from(arena, name.len() + 1),
                    ..*arg
                }),
                (true, false) if name.starts_with('-') => self.args.get(at + 1).copied(),
                _ => None,
            }
        })
    }
}
