//! Sorting a command line's words among a parser's parameters.

use super::{Arity, Complaint, Fault, Parameter, Parser};
use crate::python::{Symbol, Value, is_known};
use crate::text::source::Span;
use crate::text::suggest;

/// A shorter name is too like too many others to be called a slip.
const SHORTEST_NEAR_MISS: usize = 5;

/// One use of a parameter.
pub struct Use<'a> {
    pub parameter: usize,
    pub flag: &'a str,
    pub words: Vec<Value<'a>>,
}

#[derive(Default)]
pub struct Reading<'a> {
    pub uses: Vec<Use<'a>>,
    /// Words that nothing took, in their order.
    pub extras: Vec<Value<'a>>,
    /// The subcommand's word, and all that follow it.
    pub command: &'a [Value<'a>],
    pub complaints: Vec<Complaint>,
    /// An unknown word stands where it could be any options at all.
    pub is_loose: bool,
}

enum Word<'a> {
    Bare,
    /// The parameter, its flag, and a value in the same word.
    Option(usize, &'a str, Option<&'a str>),
    Ambiguous(Vec<&'a str>),
    Unrecognised,
    /// Its start is not known.
    Unknown,
}

impl Arity {
    fn range(self) -> (usize, usize) {
        match self {
            Arity::Zero => (0, 0),
            Arity::One => (1, 1),
            Arity::Exactly(n) => (n, n),
            Arity::Optional => (0, 1),
            Arity::AtLeastOne => (1, usize::MAX),
            Arity::Any | Arity::Remainder | Arity::Unknown => (0, usize::MAX),
        }
    }
}

/// Is `typed` `name` with one letter added, dropped or swapped with the next, or with `-` for `_`? A changed letter
/// or ending is no sign of a slip: `top_p` and `top_k` are both real.
fn is_slip_for(typed: &str, name: &str) -> bool {
    if typed.len() == name.len() && typed.replace('-', "_") == name.replace('-', "_") {
        return true;
    }
    let common = typed
        .bytes()
        .zip(name.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let (a, b) = (&typed.as_bytes()[common..], &name.as_bytes()[common..]);
    let is_inserted = |long: &[u8], short: &[u8]| {
        !short.is_empty() && long.get(1..) == Some(short) && !long[0].is_ascii_digit()
    };
    let is_swapped = matches!((a, b), ([w, x, own @ ..], [y, z, theirs @ ..]) if w == z && x == y && own == theirs);
    name.len() >= SHORTEST_NEAR_MISS
        && common > 0
        && (is_inserted(a, b) || is_inserted(b, a) || is_swapped)
}

impl<'a> Parser<'a> {
    /// Where two parameters have one flag, the later comes first.
    fn flags(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let parameters = self.parameters.iter().enumerate().rev();
        parameters.flat_map(|(at, parameter)| parameter.flags.iter().map(move |&flag| (at, flag)))
    }

    fn classify(&self, word: Value<'a>) -> Word<'a> {
        let Some(text) = word.text() else {
            return Word::Unknown;
        };
        if !text.starts_with('-') || text == "-" {
            return if text.strip_prefix(Symbol::ANY.letter()) == Some("") {
                Word::Unknown
            } else {
                Word::Bare
            };
        }
        let (name, attached) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(value)));
        if let Some((at, flag)) = self.flags().find(|own| own.1 == name) {
            return Word::Option(at, flag, attached);
        }
        if !is_known(name) {
            return Word::Unknown;
        }
        if let Some(bare) = name.strip_prefix("--")
            && self.likely.contains(bare)
            && self.likely.split(' ').any(|likely| likely == bare)
        {
            return Word::Unrecognised;
        }
        let is_long = name.starts_with("--");
        let mut found: Vec<_> = self
            .flags()
            .filter(|own| own.1.starts_with(name) && !(self.exact_names && is_long))
            .collect();
        found.dedup_by_key(|own| own.0);
        let short = self
            .flags()
            .find(|own| !is_long && own.1.len() == 2 && text.starts_with(own.1));
        match (&found[..], short) {
            ([], Some((at, flag))) => Word::Option(at, flag, Some(&text[2..])),
            ([], None) if text[1..].parse::<f64>().is_ok() || text.contains(' ') => Word::Bare,
            ([], None) => Word::Unrecognised,
            ([(at, flag), ..], _) if found.iter().all(|own| own.1 == *flag) => {
                Word::Option(*at, flag, attached)
            }
            _ => Word::Ambiguous(found.iter().rev().map(|own| own.1).collect()),
        }
    }

    /// `span` is the call that parses.
    pub(super) fn read(&self, words: &'a [Value<'a>], span: Span) -> Reading<'a> {
        let positionals = || {
            self.parameters
                .iter()
                .filter(|parameter| parameter.flags.is_empty())
        };
        let needed: usize = positionals().fold(0, |sum, parameter| {
            sum.saturating_add(parameter.arity.range().0)
        });
        let has_remainder = positionals().any(|parameter| parameter.arity == Arity::Remainder);
        let (mut reading, mut bare, mut rest) = (Reading::default(), Vec::new(), words);
        let (mut extras, mut after_unrecognised) = (Vec::new(), false);
        while let Some((&word, after)) = rest.split_first() {
            let at = words.len() - rest.len();
            if word.text() == Some("--")
                || has_remainder && !bare.is_empty() && bare.len() >= needed
            {
                bare.extend(at + usize::from(word.text() == Some("--"))..words.len());
                break;
            }
            let kind = self.classify(word);
            match kind {
                // The words after an option that unseen code may have added are most likely its values.
                Word::Bare | Word::Unknown if after_unrecognised && self.open => extras.push(at),
                Word::Bare if self.commands.is_some() && bare.len() >= needed => {
                    reading.command = rest;
                    break;
                }
                Word::Bare => bare.push(at),
                Word::Unknown => reading.is_loose = true,
                Word::Unrecognised => extras.push(at),
                Word::Ambiguous(ref flags) => {
                    let fault =
                        Fault::Ambiguous(flags.iter().map(|&flag| flag.to_owned()).collect());
                    reading
                        .complaints
                        .extend((!self.open).then(|| about_word(fault, word, span)));
                }
                Word::Option(parameter, flag, attached) => {
                    rest = self.take(
                        &mut reading,
                        Use {
                            parameter,
                            flag,
                            words: Vec::new(),
                        },
                        (word, attached),
                        after,
                    );
                    after_unrecognised = false;
                    continue;
                }
            }
            after_unrecognised |= matches!(kind, Word::Unrecognised);
            rest = after;
        }
        let values: Vec<Value> = bare.iter().map(|&at| words[at]).collect();
        let left = self.distribute(&mut reading, &values, needed);
        extras.extend(&bare[bare.len() - left..]);
        extras.sort_unstable();
        reading.extras = extras.into_iter().map(|at| words[at]).collect();
        reading
    }

    /// Gives an option its words, and returns those that are left.
    fn take(
        &self,
        reading: &mut Reading<'a>,
        mut used: Use<'a>,
        (word, attached): (Value<'a>, Option<&'a str>),
        after: &'a [Value<'a>],
    ) -> &'a [Value<'a>] {
        let parameter = &self.parameters[used.parameter];
        let (least, most) = parameter.arity.range();
        let is_value = |word: &&Value<'a>| {
            parameter.arity == Arity::Remainder
                || word.text() != Some("--")
                    && matches!(self.classify(**word), Word::Bare | Word::Unknown)
        };
        let taken = if attached.is_some() {
            0
        } else {
            after.iter().take(most).take_while(is_value).count()
        };
        used.words.extend(
            attached
                .map(|text| Value::from(text).derived(word.origin))
                .into_iter()
                .chain(after[..taken].to_vec()),
        );
        // An unknown word may stand for several, and `-ab` may be two switches.
        let may_be_more = used.words.iter().any(|word| word.known_text().is_none());
        reading.is_loose |= most == 0 && attached.is_some() && !used.flag.starts_with("--");
        let fault = match used.words.len() {
            n if n < least && !may_be_more => Some(Fault::NoValue),
            n if n > most && used.flag.starts_with("--") => Some(Fault::TakesNoValue),
            _ => None,
        };
        // In an open parser, what looks like an abbreviation may be the whole name of an unseen option.
        if !self.open || word.text().is_some_and(|text| text.starts_with(used.flag)) {
            reading
                .complaints
                .extend(fault.map(|fault| about(parameter, fault, word)));
            reading.uses.push(used);
        }
        &after[taken..]
    }

    /// Gives the positional arguments their words, and says how many are left.
    fn distribute(
        &self,
        reading: &mut Reading<'a>,
        mut bare: &[Value<'a>],
        mut needed: usize,
    ) -> usize {
        for (at, parameter) in self
            .parameters
            .iter()
            .enumerate()
            .filter(|(_, own)| own.flags.is_empty())
        {
            let (least, most) = parameter.arity.range();
            needed = needed.saturating_sub(least);
            let (words, rest) = bare.split_at(
                bare.len()
                    .saturating_sub(needed)
                    .clamp(least, most)
                    .min(bare.len()),
            );
            bare = rest;
            if words.len() >= least.max(1) {
                reading.uses.push(Use {
                    parameter: at,
                    flag: "",
                    words: words.to_vec(),
                });
            }
        }
        bare.len()
    }

    /// What a parser that allows no extras says of them.
    pub(super) fn refuse(&self, reading: &Reading<'a>, span: Span) -> Vec<Complaint> {
        let mut complaints = Vec::new();
        for &word in &reading.extras {
            let Some(name) = word
                .text()
                .and_then(|text| text.split('=').next())
                .filter(|name| name.starts_with('-'))
            else {
                continue;
            };
            let (typed, own) = (name.trim_start_matches('-'), self.flags().map(|own| own.1));
            let fault = if !self.open {
                let inside = || {
                    self.flags()
                        .map(|own| own.1)
                        .find(|flag| typed.len() >= SHORTEST_NEAR_MISS && flag.ends_with(typed))
                };
                Some(Fault::Unknown(
                    suggest::nearest(name, own)
                        .or_else(inside)
                        .map(str::to_owned),
                ))
            } else if let start = typed.replace('-', "_")
                && self.likely.contains(&start)
                && self.likely.split(' ').any(|own| own.starts_with(&start))
            {
                None
            } else {
                let mut names = own
                    .filter_map(|flag| flag.strip_prefix("--"))
                    .chain(self.likely.split(' '));
                names
                    .find(|name| is_slip_for(typed, name))
                    .map(|name| Fault::NearMiss(format!("--{name}")))
            };
            complaints.extend(fault.map(|fault| about_word(fault, word, span)));
        }
        if complaints.is_empty() && !self.open && !reading.is_loose {
            let extra = reading
                .extras
                .iter()
                .find(|word| word.known_text().is_some());
            complaints.extend(extra.map(|&word| about_word(Fault::Extra, word, span)));
        }
        complaints
    }
}

pub fn about(parameter: &Parameter, fault: Fault, word: Value) -> Complaint {
    Complaint {
        fault,
        name: parameter.shown().to_owned(),
        origin: word.origin,
        span: parameter.span,
    }
}

pub fn about_word(fault: Fault, word: Value, span: Span) -> Complaint {
    let text = word.text().unwrap_or("");
    let name = text
        .split_once('=')
        .filter(|_| text.starts_with('-'))
        .map_or(text, |(name, _)| name);
    Complaint {
        fault,
        name: name.to_owned(),
        origin: word.origin,
        span,
    }
}
