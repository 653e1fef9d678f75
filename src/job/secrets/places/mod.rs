//! The places in a text where a credential belongs.
//!
//! This reads words and not syntax, so that it also serves comments, strings, here-documents, specs, and scripts that
//! do not parse.

mod commands;
mod forms;

use std::cell::LazyCell;
use std::ops::Range;

use super::joint::{Joint, skip_blanks, value_after};
use crate::text::secrets::{IN_WORD, is_token, runs};
use crate::tools::credentials::{self, Holds, Tool};

/// No name of a credential is longer or shorter.
const NAME_LENGTHS: Range<usize> = 2..80;

#[derive(Default)]
pub struct Places {
    /// Where a value starts, and what it is taken for.
    pub values: Vec<(usize, Holds)>,
    /// Stretches in which whatever looks like a key is one.
    pub stretches: Vec<Range<usize>>,
    /// Secrets that their own form gives away.
    pub secrets: Vec<Range<usize>>,
}

/// What the words so far say about the command that they belong to.
#[derive(Default)]
struct Command {
    tool: Option<Tool>,
    is_login: bool,
    /// How many more words may be a bare key.
    words_to_key: usize,
    /// The same after a mere mention of one, where a variable is not followed.
    words_to_mention: usize,
}

/// The same for a line, which may be a pipeline.
#[derive(Default)]
struct Line {
    /// Where the values start that it prints, or gives as a here-string.
    input: Vec<usize>,
    is_printing: bool,
    /// What it takes its input for.
    reads: Option<Holds>,
    /// The word that ends its here-document.
    delimiter: Option<Range<usize>>,
    /// It is an entry of `.netrc`.
    is_netrc: bool,
}

struct Scanner<'t> {
    text: &'t str,
    places: Places,
    command: Command,
    line: Line,
    previous: &'t str,
    /// Where the last here-document or private key that was taken whole ends.
    block_end: usize,
}

pub fn find(text: &str) -> Places {
    let (places, command, line) = Default::default();
    let (mut scanner, mut end) = (
        Scanner {
            text,
            places,
            command,
            line,
            previous: "",
            block_end: 0,
        },
        0,
    );
    for word in runs(text, &IN_WORD) {
        // A blank, or a sign inside a word, says nothing. Most gaps are no more than that.
        let is_plain = match text.as_bytes()[end..word.start] {
            [b' '] => !scanner.line.is_printing,
            [b'/' | b'.' | b'=' | b':' | b','] | [b'=' | b'/' | b'}', b'$' | b'"' | b'/'] => true,
            [b' ', b'$' | b'"'] | [b'"', b' '] => !scanner.line.is_printing,
            _ => false,
        };
        if !is_plain {
            scanner.between(end..word.start, word.clone());
        }
        scanner.word(word.clone());
        (scanner.previous, end) = (&text[word.clone()], word.end);
    }
    scanner.end_line(text.len());
    scanner.places
}

/// Each name that is given a value, and where that starts.
pub fn assignments(text: &str) -> Vec<(&str, usize)> {
    let assignment = |range: Range<usize>| {
        let is_name = starts_word(text, range.start) && !text[range.end..].starts_with("://");
        let (start, joint) = is_name.then(|| value_after(text, range.end))??;
        (joint == Joint::Equals || joint == Joint::Colon && !is_prose(&text[start..]))
            .then(|| (&text[range], start))
    };
    runs(text, &IN_WORD).filter_map(assignment).collect()
}

fn starts_word(text: &str, at: usize) -> bool {
    matches!(
        text.as_bytes()[..at],
        [] | [.., b' ' | b'\t' | b'\n' | b'"' | b'\'' | b';' | b'(' | b'{']
    )
}

/// `password: see the wiki` gives no value.
fn is_prose(value: &str) -> bool {
    let after_word = value.trim_start_matches(char::is_alphabetic);
    after_word.len() < value.len()
        && after_word
            .strip_prefix(' ')
            .is_some_and(|next| next.starts_with(char::is_alphabetic))
}

impl Scanner<'_> {
    /// Reads what lies between two words.
    fn between(&mut self, gap: Range<usize>, next: Range<usize>) {
        // A line that starts with an option was meant to go on from the one above, with a backslash or not.
        let is_option = self.text.as_bytes()[next.start] == b'-' && next.len() > 1;
        let (may_go_on, text) = (is_option && self.line.delimiter.is_none(), self.text);
        let goes_on = LazyCell::new(|| may_go_on && text[gap.clone()].trim().is_empty());
        let mut at = gap.start;
        while at < gap.end {
            let rest = &self.text.as_bytes()[at..gap.end];
            let after_blanks = if matches!(rest[0], b' ' | b'\t' | b'\\') {
                skip_blanks(self.text, at)
            } else {
                at
            };
            if after_blanks > at {
                at = after_blanks;
                let starts_value = at >= gap.end || b"\"'$".contains(&self.text.as_bytes()[at]);
                self.line
                    .input
                    .extend((self.line.is_printing && starts_value).then_some(at));
                continue;
            }
            match rest {
                [b'\n', ..] if !*goes_on => self.end_line(at),
                [b'<', b'<', b'<', ..] => {
                    self.line.input.push(skip_blanks(self.text, at + 3));
                    at += 2;
                }
                [b'<', b'<', ..] => self.line.delimiter = Some(next.clone()),
                [b'>', ..] => self.redirection(at),
                [b';' | b'|', ..] | [b'&', b'&', ..] => {
                    (self.command, self.line.is_printing) = Default::default()
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// Text that goes to a file such as `~/.cache/huggingface/token` is a key.
    fn redirection(&mut self, at: usize) {
        self.line.is_printing = false;
        let target = self.text[at + 1..].trim_start_matches(' ');
        let path = target
            .split([' ', '\n', ';', '>', ')'])
            .next()
            .unwrap_or("");
        let mut names = path
            .rsplit('/')
            .next()
            .unwrap_or("")
            .trim_matches(['"', '\''])
            .split('.');
        if names.any(|name| name == "pgpass" || credentials::held_by(name).is_some()) {
            self.line.reads = self.line.reads.max(Some(Holds::Key));
        }
    }

    fn end_line(&mut self, at: usize) {
        let line = std::mem::take(&mut self.line);
        self.command = Command::default();
        let Some(holds) = line.reads else { return };
        // Only the last is the password in `printf '%s' VALUE`.
        let last = line.input.last().copied();
        self.places.values.extend(
            line.input
                .iter()
                .map(|&at| (at, if Some(at) == last { holds } else { Holds::Key })),
        );
        if let Some(delimiter) = line
            .delimiter
            .filter(|_| at >= self.block_end && at < self.text.len())
        {
            let delimiter = self.text[delimiter].trim_start_matches('-');
            let body = self.text[at + 1..]
                .split_inclusive('\n')
                .take_while(|line| line.trim() != delimiter);
            self.block_end = at + 1 + body.map(str::len).sum::<usize>();
            self.places
                .values
                .push((skip_blanks(self.text, at + 1), holds));
            self.places.stretches.push(at..self.block_end);
        }
    }

    fn word(&mut self, range: Range<usize>) {
        let (word, after) = (
            &self.text[range.clone()],
            &self.text.as_bytes()[range.end..],
        );
        // In `${1:-KEY}` the dash is the shell's.
        let bare = &word[word.bytes().take_while(|&byte| byte == b'-').count()..];
        if is_token(bare) {
            return self.token(range.end - bare.len()..range.end);
        }
        match after {
            [b':', b'/', b'/', ..] => return self.url(range.end + "://".len()),
            // `user:KEY@host` may stand without a scheme.
            [b'@', ..] if self.text[..range.start].ends_with(':') => {
                self.places.stretches.push(range.clone())
            }
            _ => {}
        }
        let held = credentials::held_by(word);
        self.command_word(word, range.clone(), held.is_some());
        let follows_scheme = self.previous.eq_ignore_ascii_case("authorization");
        if word == "-----BEGIN" {
            self.private_key(range.end);
        } else if (held.is_some() || follows_scheme)
            && (NAME_LENGTHS.contains(&bare.len()) || matches!(after, [b'=' | b':', ..]))
        {
            self.name(range, held, follows_scheme);
        }
    }

    /// A word that may name the credential that follows it.
    fn name(&mut self, range: Range<usize>, held: Option<Holds>, follows_scheme: bool) {
        let (name, before) = (&self.text[range.clone()], &self.text[..range.start]);
        let Some((start, joint)) = value_after(self.text, range.end) else {
            return;
        };
        let value = &self.text[start..];
        let is_option = name.starts_with('-') && starts_word(self.text, range.start);
        // In `Authorization: Basic VALUE` it is the scheme that names the value.
        let is_scheme = joint == Joint::Blank && follows_scheme;
        let holds = if is_scheme {
            Some(Holds::Password)
        } else {
            held
        };
        let Some(holds) = holds else { return };
        let is_surely_a_value = match joint {
            Joint::Equals => true,
            Joint::Blank if is_option && value.starts_with("--") => return,
            Joint::Colon => !is_prose(value),
            Joint::Blank => {
                let is_setting = matches!(self.previous, "set" | "setenv")
                    || self.line.is_netrc && name == "password";
                is_option && !value.starts_with('-') || is_scheme || is_setting
            }
            Joint::NextItem => is_option && !value.starts_with('-'),
        };
        // `$HF_TOKEN data` reads a variable, and names nothing.
        if !before.ends_with('$') || joint == Joint::Equals && self.text[..start].ends_with(' ') {
            self.places
                .values
                .push((start, if is_surely_a_value { holds } else { Holds::Key }));
        }
    }
}
