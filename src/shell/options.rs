//! The one option parser, shared by sbatch, srun, the launchers and the wrappers.

use bumpalo::Bump;

use super::{Arg, Marks, Value};
use crate::text::source::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Value,
    /// A value only if it is attached, as in `--nice=5`.
    Optional,
    Two,
    /// A name and a value, as two words or as one with `=`.
    Pair,
}

/// One row of an option table.
#[derive(Debug)]
pub struct Flag {
    /// The main name, then the others. One letter is a short option.
    pub names: &'static [&'static str],
    /// The first of the names, where a search finds it without following a pointer.
    main: &'static str,
    pub takes: Takes,
    /// The grammars that have this option, as bits.
    pub present: u32,
    /// A bit for each name, which lets a search pass over most rows without reading their names.
    digest: u64,
}

/// The same for names that differ only in `-` and `_`.
const fn digest(name: &str) -> usize {
    match name.as_bytes() {
        [] => 0,
        [first, ..] => (*first as usize + 7 * name.len()) % 64,
    }
}

/// For each digest, the rows of a long table that have such a name, as bits.
pub type Rows = [[u64; 4]; 64];

pub const fn rows_of(flags: &[Flag]) -> Rows {
    let (mut rows, mut row) = ([[0; 4]; 64], 0);
    while row < flags.len() {
        let mut digests = flags[row].digest;
        while digests != 0 {
            rows[digests.trailing_zeros() as usize][row / 64] |= 1 << (row % 64);
            digests &= digests - 1;
        }
        row += 1;
    }
    rows
}

impl Flag {
    pub const fn new(names: &'static [&'static str], takes: Takes) -> Flag {
        let (mut bits, mut at) = (0, 0);
        while at < names.len() {
            bits |= 1 << digest(names[at]);
            at += 1;
        }
        Flag {
            names,
            main: names[0],
            takes,
            present: u32::MAX,
            digest: bits,
        }
    }

    /// For a row that only some grammars have.
    pub const fn only_in(self, present: u32) -> Flag {
        Flag { present, ..self }
    }

    pub const fn switch(names: &'static [&'static str]) -> Flag {
        Flag::new(names, Takes::Nothing)
    }

    pub const fn value(names: &'static [&'static str]) -> Flag {
        Flag::new(names, Takes::Value)
    }

    pub fn name(&self) -> &'static str {
        self.main
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// GNU getopt_long: prefixes, bundled letters, and a value is whatever comes next.
    Getopt,
    /// Python's argparse: a word that looks like an option is never a value.
    Argparse {
        prefixes: bool,
        either_separator: bool,
    },
    /// Like getopt, but a long name is never shortened.
    Exact,
    /// Long names after one dash or two, as mpirun has them.
    OneDash,
}

#[derive(Debug, Clone, Copy)]
pub struct Grammar {
    pub flags: &'static [Flag],
    pub dialect: Dialect,
    /// Picks the rows of `flags` that apply.
    pub selector: u32,
    pub rows: Option<&'static Rows>,
}

pub enum Lookup {
    Found(&'static Flag),
    Ambiguous(Vec<&'static str>),
    Missing,
}

#[derive(Debug, Clone, Copy)]
pub struct Setting<'a> {
    pub flag: &'static Flag,
    /// The name as it was typed, without dashes.
    pub typed: &'a str,
    pub arg: Arg<'a>,
    pub value: Option<Arg<'a>>,
    /// The positions in the argument list of the option's first word, and of the word after its last.
    pub words: (usize, usize),
}

impl<'a> Setting<'a> {
    pub fn name(&self) -> &'static str {
        self.flag.name()
    }

    pub fn value(&self) -> Value<'a> {
        self.value.map_or(Value::EMPTY, |arg| arg.value)
    }

    /// The value's text, if it is good enough for a warning.
    pub fn known(&self) -> Option<&'a str> {
        self.value().known()
    }

    pub fn is_detached(&self) -> bool {
        self.words.1 > self.words.0 + 1
    }

    /// The option with its value, where the two stand together.
    pub fn span(&self) -> Span {
        let name = self.arg.span();
        let near = |value: &Span| {
            value.file == name.file && value.start >= name.start && value.start <= name.end + 8
        };
        let value = self.value.and_then(|value| {
            [value.word, value.span()]
                .into_iter()
                .find(|s| near(s) && !s.contains(name))
        });
        value.map_or(name, |value| name.to(value))
    }
}

#[derive(Debug, Clone)]
pub enum Trouble {
    Unknown,
    Ambiguous(Vec<&'static str>),
    MissingValue,
    UnwantedValue,
}

#[derive(Debug, Clone)]
pub struct Mistake<'a> {
    pub trouble: Trouble,
    /// The name as it was typed, without dashes.
    pub typed: &'a str,
    pub arg: Arg<'a>,
}

impl<'a> Mistake<'a> {
    /// The option as it was typed, with its dashes and without its value.
    pub fn shown(&self) -> &'a str {
        self.arg.text().split('=').next().unwrap_or("")
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options<'a> {
    pub settings: Vec<Setting<'a>>,
    pub mistakes: Vec<Mistake<'a>>,
    /// Unknown words among the options. Each may hold any option at all.
    pub unread: Vec<Arg<'a>>,
    /// Variables among the options that nothing sets, and that are taken to hold nothing.
    pub unset: Vec<Arg<'a>>,
    /// The position of the first word that is not an option.
    pub end: usize,
    /// The options ended with `--`.
    pub terminated: bool,
}

impl<'a> Options<'a> {
    /// The setting that counts: the last one.
    pub fn get(&self, name: &str) -> Option<&Setting<'a>> {
        self.settings.iter().rfind(|setting| setting.name() == name)
    }

    pub fn any_of(&self, names: &[&str]) -> Option<&Setting<'a>> {
        self.settings
            .iter()
            .rfind(|setting| names.contains(&setting.name()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn known(&self, name: &str) -> Option<&'a str> {
        self.get(name)?.known()
    }

    /// Were all the options understood, so that one that is absent here is really absent?
    pub fn is_complete(&self) -> bool {
        self.unread.is_empty() && self.mistakes.is_empty()
    }
}

impl Grammar {
    pub const fn new(flags: &'static [Flag], dialect: Dialect) -> Grammar {
        Grammar {
            flags,
            dialect,
            selector: u32::MAX,
            rows: None,
        }
    }

    pub fn flags(&self) -> impl DoubleEndedIterator<Item = &'static Flag> + use<> {
        let selector = self.selector;
        self.flags
            .iter()
            .filter(move |flag| flag.present & selector != 0)
    }

    pub fn long_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.flags()
            .flat_map(|flag| flag.names)
            .copied()
            .filter(|name| name.len() > 1)
    }

    fn starts_with(&self, name: &str, typed: &str) -> bool {
        match self.dialect {
            Dialect::Argparse {
                either_separator: true,
                ..
            } => {
                typed.len() <= name.len()
                    && name
                        .bytes()
                        .zip(typed.bytes())
                        .all(|(a, b)| a == b || (a, b) == (b'_', b'-'))
            }
            _ => name.starts_with(typed),
        }
    }

    /// Later rows win, so that a table can give an option's newer shape after its older one.
    pub fn exact(&self, typed: &str) -> Option<&'static Flag> {
        let digest = digest(typed);
        let is_typed = |name: &&str| name.len() == typed.len() && self.starts_with(name, typed);
        let is_it =
            |flag: &&Flag| flag.present & self.selector != 0 && flag.names.iter().any(is_typed);
        let Some(rows) = self.rows else {
            let mut flags = self.flags.iter();
            return flags.rfind(|flag| flag.digest >> digest & 1 == 1 && is_it(flag));
        };
        for (block, mut bits) in rows[digest].into_iter().enumerate().rev() {
            while let Some(bit) = bits.checked_ilog2() {
                let flag = &self.flags[block * 64 + bit as usize];
                if is_it(&flag) {
                    return Some(flag);
                }
                bits ^= 1 << bit;
            }
        }
        None
    }

    pub fn long(&self, typed: &str) -> Lookup {
        if let Some(flag) = self
            .exact(typed)
            .filter(|_| typed.len() > 1 || self.dialect == Dialect::OneDash)
        {
            return Lookup::Found(flag);
        }
        if !matches!(
            self.dialect,
            Dialect::Getopt | Dialect::Argparse { prefixes: true, .. }
        ) || typed.is_empty()
        {
            return Lookup::Missing;
        }
        let mut names: Vec<_> = self
            .long_names()
            .filter(|name| self.starts_with(name, typed))
            .collect();
        names.dedup();
        match names[..] {
            [] => Lookup::Missing,
            [only] => self.exact(only).map_or(Lookup::Missing, Lookup::Found),
            _ => Lookup::Ambiguous(names),
        }
    }

    /// Reads the options at the start of `args`, up to the first word that is not one.
    pub fn parse<'a>(&self, arena: &'a Bump, args: &[Arg<'a>]) -> Options<'a> {
        let mut options = Options::default();
        self.resume(arena, args, &mut options);
        options
    }

    /// Carries on from `options.end`.
    pub fn resume<'a>(&self, arena: &'a Bump, args: &[Arg<'a>], options: &mut Options<'a>) {
        while let Some(arg) = args.get(options.end) {
            let prefix = arg.value.prefix();
            if arg.text() == "--" {
                options.end += 1;
                options.terminated = true;
                return;
            }
            if !prefix.starts_with('-') || arg.text() == "-" {
                return;
            }
            let mut reader = Reader {
                grammar: self,
                arena,
                args,
                first: options.end,
                options,
            };
            reader.options.end += 1;
            match prefix.strip_prefix("--") {
                Some(name) => reader.long(name, 2),
                None if self.dialect == Dialect::OneDash => reader.long(&prefix[1..], 1),
                None => reader.letters(prefix),
            }
        }
    }
}

/// Reads one option word and its value.
struct Reader<'r, 'a> {
    grammar: &'r Grammar,
    arena: &'a Bump,
    args: &'r [Arg<'a>],
    first: usize,
    options: &'r mut Options<'a>,
}

impl<'a> Reader<'_, 'a> {
    fn arg(&self) -> Arg<'a> {
        self.args[self.first]
    }

    fn mistake(&mut self, trouble: Trouble, typed: &'a str) {
        self.options.mistakes.push(Mistake {
            trouble,
            typed,
            arg: self.arg(),
        });
    }

    fn long(&mut self, known: &'a str, dashes: usize) {
        let (typed, attached) = match known.bytes().position(|byte| byte == b'=') {
            Some(at) => (&known[..at], Some(dashes + at + 1)),
            None if self.arg().value.literal().is_none() => {
                return self.options.unread.push(self.arg());
            }
            None => (known, None),
        };
        match self.grammar.long(typed) {
            Lookup::Found(flag) if flag.takes == Takes::Nothing && attached.is_some() => {
                self.mistake(Trouble::UnwantedValue, typed);
            }
            Lookup::Found(flag) => self.finish(flag, typed, attached),
            Lookup::Ambiguous(names) => self.mistake(Trouble::Ambiguous(names), typed),
            Lookup::Missing => self.mistake(Trouble::Unknown, typed),
        }
    }

    fn letters(&mut self, known: &'a str) {
        for (at, letter) in known.char_indices().skip(1) {
            let mut rest = at + letter.len_utf8();
            let Some(flag) = self.grammar.exact(&known[at..rest]) else {
                return self.mistake(Trouble::Unknown, known[1..].split('=').next().unwrap_or(""));
            };
            let typed = &known[at..rest];
            if flag.takes != Takes::Nothing {
                rest += usize::from(
                    self.grammar.dialect != Dialect::Getopt && known[rest..].starts_with('='),
                );
                return self.finish(
                    flag,
                    typed,
                    (rest < self.arg().text().len()).then_some(rest),
                );
            }
            self.finish(flag, typed, None);
        }
    }

    fn finish(&mut self, flag: &'static Flag, typed: &'a str, attached: Option<usize>) {
        let arg = self.arg();
        let mut value = attached.map(|start| Arg {
            value: arg.value.from(self.arena, start),
            ..arg
        });
        if value.is_none() && matches!(flag.takes, Takes::Value | Takes::Two | Takes::Pair) {
            let is_option = |next: &Arg| {
                let text = next.value.prefix();
                text.len() > 1
                    && text.starts_with('-')
                    && text[1..].parse::<f64>().is_err()
                    && !text.contains(' ')
            };
            let argparse = matches!(self.grammar.dialect, Dialect::Argparse { .. });
            let Some(next) = self
                .args
                .get(self.options.end)
                .filter(|next| !(argparse && is_option(next)))
            else {
                return self.mistake(Trouble::MissingValue, typed);
            };
            value = Some(*next);
            let takes_two = flag.takes == Takes::Two
                || flag.takes == Takes::Pair && !next.value.prefix().contains('=');
            self.options.end = self
                .args
                .len()
                .min(self.options.end + 1 + usize::from(takes_two));
        }
        // An option that only one branch gives is a possibility, and so is its value.
        let picked = arg
            .value
            .parts
            .first()
            .map_or(Marks::NONE, |name| name.marks.only(Marks::PICKED));
        let value = value.map(|arg| Arg {
            value: arg.value.marked(self.arena, picked),
            ..arg
        });
        self.options.settings.push(Setting {
            flag,
            typed,
            arg,
            value,
            words: (self.first, self.options.end),
        });
    }
}
