//! What a script replaces in other files, read loosely: it may be shell, Python, Perl or R.

use std::ops::Range;

use memchr::memmem;

use super::spelling::is_like_a_mark;
use crate::shell::name_length;

/// No more patterns of one script are kept, and no longer lines read.
const MAX_PATTERNS: usize = 64;
const LONGEST_LINE: usize = 1000;
/// A shorter pattern is in too many lines by chance.
const SHORTEST_PATTERN: usize = 3;

/// Commands that take `s/old/new/`.
const EDITORS: [&str; 2] = ["sed ", "perl "];
/// Calls whose first argument is what they replace.
const REPLACERS: [&str; 3] = [".replace(", "re.sub(", "gsub("];
/// What fills in each `$NAME`, and each `{name}`.
const FILL_VARIABLES: [&str; 3] = ["envsubst", ".substitute(", ".safe_substitute("];
const FILL_BRACES: [&str; 3] = [".format(", ".format_map(", ".render("];

#[derive(Debug, Default, PartialEq)]
pub struct Edits {
    /// The plain text of each pattern.
    patterns: Vec<String>,
    /// It works out a pattern as it runs, as in `s/$key/$value/`.
    has_unknown_pattern: bool,
    fills_variables: bool,
    fills_braces: bool,
}

impl Edits {
    /// `None` for a script that replaces nothing.
    pub fn of(text: &str) -> Option<Edits> {
        let places = |signs: &'static [&str]| {
            (signs.iter()).flat_map(|sign| memmem::find_iter(text.as_bytes(), sign))
        };
        let mut edits = Edits {
            fills_variables: places(&FILL_VARIABLES).next().is_some(),
            fills_braces: places(&FILL_BRACES).next().is_some(),
            ..Edits::default()
        };
        let mut signs: Vec<usize> = places(&EDITORS).chain(places(&REPLACERS)).collect();
        signs.sort_unstable();
        let mut read_to = 0;
        for at in signs {
            if at >= read_to {
                let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
                read_to = start + edits.read_lines(&text[start..]);
            }
        }
        (edits != Edits::default()).then_some(edits)
    }

    /// Reads the first line, and those over which an editor's command goes on. Gives their length.
    fn read_lines(&mut self, text: &str) -> usize {
        let (mut length, mut is_editing) = (0, false);
        for line in text.split_inclusive('\n') {
            length += line.len();
            let line = line.trim();
            if !line.starts_with('#') && line.len() <= LONGEST_LINE {
                is_editing |= EDITORS.iter().any(|editor| line.contains(editor));
                if is_editing {
                    self.read_commands(line);
                }
                is_editing &= line.ends_with(['\\', ';']);
                self.read_calls(line);
            }
            if !is_editing {
                break;
            }
        }
        length
    }

    fn read_commands(&mut self, line: &str) {
        for (at, _) in line.match_indices('s') {
            let (before, after) = (&line[..at], &line[at + 1..]);
            let Some(rest) = after
                .strip_prefix(['/', '|', '#', '@', '%', ',', ':', '+', '~', '!', '?'])
                .filter(|_| before.ends_with([' ', '"', '\'', ';']))
            else {
                continue;
            };
            let Some((pattern, _)) = rest.split_once(&after[..1]) else {
                continue;
            };
            let is_quoted = before.matches('\'').count() % 2 == 1;
            let expands =
                |(at, _): (usize, &str)| !pattern[..at].ends_with('\\') && at + 1 < pattern.len();
            if !is_quoted && pattern.match_indices('$').any(expands) {
                self.has_unknown_pattern = true;
            } else {
                self.add(&plain_part(pattern));
            }
        }
    }

    fn read_calls(&mut self, line: &str) {
        for call in REPLACERS {
            for (at, _) in line.match_indices(call) {
                let argument = &line[at + call.len()..];
                let string = argument.strip_prefix('r').unwrap_or(argument);
                let written = ['"', '\'']
                    .into_iter()
                    .find_map(|quote| string.strip_prefix(quote)?.split_once(quote))
                    .filter(|(_, rest)| rest.trim_start().starts_with(','));
                match written {
                    Some((pattern, _)) => self.add(&plain_part(pattern)),
                    None => self.has_unknown_pattern = true,
                }
            }
        }
    }

    fn add(&mut self, pattern: &str) {
        if pattern.len() >= SHORTEST_PATTERN
            && pattern.contains(char::is_alphabetic)
            && self.patterns.len() < MAX_PATTERNS
            && !self.patterns.iter().any(|known| known == pattern)
        {
            self.patterns.push(pattern.into());
        }
    }

    /// Does it replace something of `place` in a job's line? `names_job` says whether it is seen to work on that job.
    pub fn touch(&self, line: &str, place: Range<usize>, names_job: impl Fn() -> bool) -> bool {
        let Some(text) = line
            .get(place.clone())
            .filter(|_| line.len() <= LONGEST_LINE)
        else {
            return false;
        };
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let replaces = |pattern: &String| {
            let mut found = memmem::find_iter(line.as_bytes(), pattern)
                .map(|at| at..at + pattern.len())
                .filter(|own| own.start < place.end && place.start < own.end);
            // What only a hole looks like is meant for this job, even if the script is given the job's name.
            found.any(|own| {
                let is_whole = !line[..own.start].ends_with(is_in_word)
                    && !line[own.end..].starts_with(is_in_word);
                is_whole && is_like_a_hole(pattern) || names_job()
            })
        };
        let has_variable = text
            .split('$')
            .skip(1)
            .any(|rest| name_length(rest.trim_start_matches('{')) > 0);
        let may_fill = self.fills_variables && has_variable
            || self.fills_braces && text.replace("${", "").contains('{')
            || self.has_unknown_pattern && text.split([' ', '=', ':', '/']).any(is_like_a_hole);
        self.patterns.iter().any(replaces) || may_fill && names_job()
    }
}

fn is_like_a_hole(word: &str) -> bool {
    /// Shorter words in capitals are as often values, such as `PASS`.
    const SHORTEST_BARE: usize = 5;
    word.starts_with(['$', '{', '<', '@'])
        || word.starts_with("__")
        || is_like_a_mark(word)
        || word.len() >= SHORTEST_BARE && word.chars().all(|c| c.is_ascii_uppercase())
}

/// The longest stretch of a regular expression that stands for itself.
fn plain_part(pattern: &str) -> String {
    let plain = pattern.replace("\\b", "").replace('\\', "");
    let parts = plain.split(['^', '*', '.', '[', ']', '(', ')', '+']);
    let longest = parts.max_by_key(|part| part.len());
    longest.unwrap_or("").trim_end_matches('$').into()
}
