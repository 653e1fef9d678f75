//! The secrets in a text: what stands where a credential belongs, and what variables carry there.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::places;
use super::written::{self, Written};
use crate::text::secrets::{IN_KEY, IN_WORD, is_stand_in, is_token, looks_random, runs};
use crate::tools::credentials::{self, Holds};

/// Anything shorter is in too many other words to be hidden.
pub const SHORTEST_PASSWORD: usize = 4;
/// Shorter numbers are ports and counts.
const SHORTEST_PIN: usize = 6;
/// A value that starts this far from the end of the one before is not read again, which keeps the time linear.
const MAX_OVERLAP: usize = 512;

struct Scan<'t> {
    text: &'t str,
    found: Vec<Range<usize>>,
    /// The variables that flow into a credential, and have not been looked up yet.
    pending: Vec<(&'t str, Holds)>,
}

/// The ranges are in order, and do not overlap.
pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut places = places::find(text);
    let (mut scan, mut read_to) = (
        Scan {
            text,
            found: places.secrets,
            pending: Vec::new(),
        },
        0,
    );
    places.values.sort();
    for (start, holds) in places.values {
        if start + MAX_OVERLAP >= read_to {
            read_to = read_to.max(scan.value(text, start, holds));
        }
    }
    places
        .stretches
        .into_iter()
        .for_each(|stretch| scan.stretch(stretch));
    if !scan.pending.is_empty() {
        scan.follow_variables(&places::assignments(text));
    }
    scan.found.sort_by_key(|range| range.start);
    scan.found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps {
            kept.end.max(next.end)
        } else {
            kept.end
        };
        overlaps
    });
    scan.found.retain(|range| !range.is_empty());
    scan.found
}

impl<'t> Scan<'t> {
    fn follow_variables(&mut self, assignments: &[(&'t str, usize)]) {
        let mut by_name = FxHashMap::<&str, Vec<usize>>::default();
        assignments
            .iter()
            .enumerate()
            .for_each(|(index, (name, _))| by_name.entry(name).or_default().push(index));
        let mut seen = FxHashSet::default();
        while let Some((name, holds)) = self.pending.pop() {
            let own = by_name.get(name).filter(|_| seen.insert((name, holds)));
            for &index in own.into_iter().flatten() {
                let start = assignments[index].1;
                let next = assignments
                    .get(index + 1)
                    .map_or(self.text.len(), |next| next.1.max(start));
                self.value(
                    &self.text[..self.text.floor_char_boundary(next + MAX_OVERLAP)],
                    start,
                    holds,
                );
            }
        }
    }

    /// Takes the value at `start` for a credential, and gives its end.
    fn value(&mut self, text: &'t str, start: usize, holds: Holds) -> usize {
        let rest = &text[start..];
        if let Some(closing) = [("(", ')'), ("[", ']')]
            .iter()
            .find(|pair| rest.starts_with(pair.0))
        {
            let end = start + rest.find(closing.1).unwrap_or(rest.len());
            self.stretch(start..end);
            return end;
        }
        let mut value = written::value_at(text, start);
        let holds = match holds {
            Holds::Account => self.without_user(&mut value),
            // In a program, `token=args.token` and `password=ask()` name no text.
            _ if is_code(&text[start..value.end], &text[value.end..]) => Holds::Key,
            _ => holds,
        };
        // In `$HOME/key` the variable is a folder.
        let is_path = value
            .literals
            .iter()
            .any(|literal| is_path(&text[literal.clone()]));
        if !is_path {
            self.pending
                .extend(value.variables.iter().map(|variable| (variable.0, holds)));
        }
        for literal in value.literals {
            match holds == Holds::Password && !is_path && may_be_password(&text[literal.clone()]) {
                true => self.found.push(literal),
                false if is_path => {}
                false => self.keys_in(literal),
            }
        }
        let printed = value.commands.into_iter().filter(|at| {
            ["echo", "printf"]
                .iter()
                .any(|name| text[at.clone()].starts_with(name))
        });
        printed.for_each(|command| self.stretch(command));
        value.end
    }

    /// Leaves the password of `user:password`. With no password, the user may be a key.
    fn without_user(&mut self, value: &mut Written<'t>) -> Holds {
        let separator = |literal: &Range<usize>| {
            Some(literal.start + self.text[literal.clone()].find([':', '%', ','])?)
        };
        let Some(at) = value.literals.iter().find_map(separator) else {
            self.pending.extend(
                value
                    .variables
                    .iter()
                    .map(|variable| (variable.0, Holds::Account)),
            );
            return Holds::Key;
        };
        self.stretch(
            value.literals[0]
                .start
                .min(value.variables.first().map_or(at, |variable| variable.1))..at,
        );
        value.variables.retain(|variable| variable.1 > at);
        value.literals.retain(|literal| literal.end > at);
        value.literals[0].start = at + 1;
        Holds::Password
    }

    /// Takes whatever looks like a key in this stretch for one, and whatever a variable brings into it.
    fn stretch(&mut self, stretch: Range<usize>) {
        let text = &self.text[stretch.clone()];
        for after in text
            .split('$')
            .skip(1)
            .map(|after| after.trim_start_matches('{'))
        {
            self.pending
                .push((&after[..IN_WORD.run(after.as_bytes())], Holds::Key));
        }
        self.keys_in(stretch);
    }

    fn keys_in(&mut self, stretch: Range<usize>) {
        let text = &self.text[stretch.clone()];
        let keys = runs(text, &IN_KEY).filter(|run| looks_random(&text[run.clone()]));
        self.found
            .extend(keys.map(|key| stretch.start + key.start..stretch.start + key.end));
    }
}

fn is_code(value: &str, after: &str) -> bool {
    let is_dotted = value.contains(['.', '_'])
        && value
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'.' | b'_'));
    let names_secret = || credentials::held_by(value.rsplit('.').next().unwrap_or("")).is_some();
    after.starts_with('(')
        || value.starts_with("os.")
        || is_dotted && after.starts_with([',', ')']) && names_secret()
}

fn is_path(text: &str) -> bool {
    /// A key in base64 may start with a slash, but is long.
    const SHORTEST_BASE64: usize = 30;
    const ENDINGS: [&str; 8] = [
        ".txt", ".json", ".yaml", ".yml", ".pem", ".key", ".env", ".py",
    ];
    /// By chance, a key hardly has two such stretches without a capital between its slashes.
    const SHORTEST_FOLDER: usize = 4;
    let is_folder =
        |name: &&str| name.len() >= SHORTEST_FOLDER && !name.contains(char::is_uppercase);
    let has_folders = text.split('/').filter(is_folder).nth(1).is_some();
    let is_key = text.len() >= SHORTEST_BASE64
        && text.contains(char::is_uppercase)
        && !has_folders
        && looks_random(text);
    ["/", "~/", "./", "../"]
        .iter()
        .any(|start| text.starts_with(start))
        && !is_key
        || ENDINGS.iter().any(|end| text.ends_with(end))
}

fn may_be_password(text: &str) -> bool {
    const SETTINGS: [&str; 10] = [
        "true", "false", "none", "null", "empty", "dummy", "auto", "unset", "todo", "default",
    ];
    let is_number = text.len() < SHORTEST_PIN && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_hole = [("<", ">"), ("{", "}"), ("[", "]")]
        .iter()
        .any(|(open, close)| text.starts_with(open) && text.ends_with(close));
    let is_prompt = is_stand_in(text)
        && !text.contains(char::is_numeric)
        && !looks_random(text)
        && !is_token(text);
    let is_setting = SETTINGS.iter().any(|word| text.eq_ignore_ascii_case(word));
    text.len() >= SHORTEST_PASSWORD && !is_number && !is_hole && !is_prompt && !is_setting
}
