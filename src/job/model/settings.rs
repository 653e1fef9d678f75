//! A program's settings, in layers: its options and Hydra's overrides lie over its configuration files.

use bumpalo::Bump;

use super::{Configuration, Launch, Purpose};
use crate::doubt::Doubt;
use crate::job::files::Data;
use crate::shell::Arg;
use crate::slurm::{Asked, Count};
use crate::text::bytes::{ByteSet, Sieve, is_within};
use crate::text::source::Span;
use crate::tools::commands::holds_options;

/// How many references such as `${trainer.devices}` are followed to reach a value.
const MAX_REFERENCES: usize = 4;

/// A file with one of these keys takes more settings from files that only its program can find.
const INCLUDES: [&str; 6] = [
    "_base_", "base", "extends", "include", "includes", "inherit",
];

#[derive(Debug, Clone, Copy)]
pub struct Setting<'a> {
    /// `None` for an option without a value, and for a list or a map.
    pub value: Option<Arg<'a>>,
    pub span: Span,
    pub is_option: bool,
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    arena: &'a Bump,
    words: &'a [Arg<'a>],
    files: &'a [Configuration<'a>],
    purpose: Purpose,
    /// The names among the words. Most names that are asked for are not given.
    names: &'a Sieve,
}

/// The name in `--name`, `--name=value` or `name=value`.
fn name_in(word: &str) -> Option<&str> {
    // A path is no name, and this spares reading on.
    const IN_NAME: ByteSet = ByteSet::all_but(b"=/");
    let bytes = word.as_bytes();
    let start = bytes.iter().position(|byte| !matches!(byte, b'-' | b'+'))?;
    let end = start + IN_NAME.run(&bytes[start..]);
    let is_named = bytes
        .get(end)
        .map_or(bytes[0] == b'-', |&next| next == b'=');
    word.get(start..end).filter(|_| is_named)
}

/// Options take `-` and `_` alike.
fn is_same_name(spelt: &str, name: &str) -> bool {
    let same = |(spelt, own): (u8, u8)| spelt == own || spelt == b'-' && own == b'_';
    spelt.len() == name.len() && spelt.bytes().zip(name.bytes()).all(same)
}

impl<'a> Settings<'a> {
    /// With no files, these are the settings that the program's words give.
    pub fn new(arena: &'a Bump, launch: &Launch<'a>, files: &'a [Configuration<'a>]) -> Self {
        Settings {
            arena,
            words: launch.program.words,
            files,
            purpose: Purpose::Settings,
            names: launch.inputs.names.unwrap_or(&Sieve::EMPTY),
        }
    }

    /// The names among a program's words.
    pub fn names_in(words: &[Arg]) -> Sieve {
        let mut names = Sieve::EMPTY;
        let given = words.iter().filter_map(|word| name_in(word.text()));
        given.for_each(|name| names.add(name));
        names
    }

    /// Those in the file that the same program hands to DeepSpeed.
    pub fn of_deepspeed(self) -> Self {
        Settings {
            words: &[],
            purpose: Purpose::DeepSpeed,
            ..self
        }
    }

    pub fn files(self) -> impl DoubleEndedIterator<Item = &'a Configuration<'a>> {
        self.files
            .iter()
            .filter(move |file| file.purpose == self.purpose)
    }

    /// What may hold more settings: a file that was not read in full, or a word that may stand for any options.
    pub fn gap(self) -> Option<Doubt> {
        let is_partial = |data: Data| INCLUDES.iter().any(|key| data.get(key).is_some());
        if let Some(file) = self
            .files()
            .find(|file| file.data.ok().is_none_or(is_partial))
        {
            return Some(Doubt::UnseenConfiguration(file.word.span()));
        }
        let is_open = |&&[before, word]: &&[Arg; 2]| {
            let is_value = before.text().starts_with('-')
                && !before.text().contains('=')
                && !holds_options(word.text());
            word.value.is_loose() && word.value.known().is_none() && !is_value
        };
        let doubt = |[_, word]: &[Arg; 2]| match word.value.inherited_name() {
            Some(_) => Doubt::Unset(word.value.span()),
            None => Doubt::UnseenCode(word.span()),
        };
        // A variable that nothing sets is the least of these.
        self.words
            .array_windows()
            .filter(is_open)
            .map(doubt)
            .min_by_key(|doubt| matches!(doubt, Doubt::Unset(_)))
    }

    pub fn get(self, name: &str) -> Option<Setting<'a>> {
        let mut setting = self.as_written(name)?;
        for _ in 0..MAX_REFERENCES {
            let text = setting.value.and_then(|value| value.value.known());
            let target =
                text.and_then(|text| self.as_written(text.strip_prefix("${")?.strip_suffix('}')?));
            let Some(target) = target else { break };
            setting = target;
        }
        Some(setting)
    }

    #[inline]
    fn may_have(&self, name: &str) -> bool {
        self.names.may_hold(name) || !self.files.is_empty()
    }

    fn as_written(self, name: &str) -> Option<Setting<'a>> {
        self.option(name).or_else(|| {
            // A null in a later file takes an earlier value back.
            let data = self.in_files(name).filter(|data| !data.is_null())?;
            Some(Setting {
                value: data.arg(),
                span: data.span(),
                is_option: false,
            })
        })
    }

    /// What the last file that has this name says.
    fn in_files(self, name: &str) -> Option<Data<'a>> {
        self.files()
            .rev()
            .find_map(|file| file.data.ok()?.written_at(file.own_key(name)?))
    }

    /// Does this name hold further settings?
    pub fn is_map(self, name: &str) -> bool {
        let is_package = |file: &Configuration| is_within(file.package, name);
        match self.in_files(name) {
            Some(data) => data.is_map() && self.option(name).is_none(),
            None => self.files().any(is_package),
        }
    }

    /// The last `--name value`, `--name=value` or `name=value`.
    fn option(self, name: &str) -> Option<Setting<'a>> {
        if !self.names.may_hold(name) {
            return None;
        }
        self.words
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, word)| word.text().len() >= name.len())
            .find_map(|(at, word)| {
                let bare = &word.text()[word
                    .text()
                    .bytes()
                    .take_while(|byte| matches!(byte, b'-' | b'+'))
                    .count()..];
                let (spelt, rest) = bare
                    .split_at_checked(name.len())
                    .filter(|(spelt, _)| is_same_name(spelt, name))?;
                let value = match rest.bytes().next() {
                    Some(b'=') => {
                        let start = word.text().len() - bare.len() + spelt.len() + 1;
                        Some(Arg {
                            value: word.value.from(self.arena, start),
                            ..*word
                        })
                    }
                    None if word.text().starts_with('-') => self
                        .words
                        .get(at + 1)
                        .copied()
                        .filter(|next| !next.text().starts_with("--")),
                    _ => return None,
                };
                let span = match value {
                    Some(value) if rest.is_empty() && value.word != word.word => {
                        word.span().to(value.span())
                    }
                    Some(value) if rest.is_empty() => value.span(),
                    _ => word.span(),
                };
                Some(Setting {
                    value,
                    span,
                    is_option: true,
                })
            })
    }

    /// The number under the first of these names that is given. One that is left to the framework counts as not given.
    pub fn count(self, names: &[&str]) -> Asked {
        let mut names = names.iter().filter(|name| self.may_have(name));
        let Some(setting) = names.find_map(|name| self.get(name)) else {
            return Asked::No;
        };
        let Some(Arg { value, .. }) = setting.value else {
            return Asked::Unknown;
        };
        if matches!(value.known(), Some("auto" | "-1" | "null" | "None")) {
            return Asked::No;
        }
        Count::of(value, setting.span, |text| {
            text.strip_suffix(".0")
                .unwrap_or(text)
                .parse()
                .ok()
                .filter(|&n| n > 0)
        })
        .map_or(Asked::Unknown, Asked::Yes)
    }

    /// Is any of these given, and not as false?
    pub fn has_any(self, names: &[&str]) -> bool {
        let is_off = |value: Arg| value.text().eq_ignore_ascii_case("false");
        names
            .iter()
            .filter(|name| self.may_have(name))
            .filter_map(|name| self.as_written(name))
            .any(|setting| !setting.value.is_some_and(is_off))
    }
}
