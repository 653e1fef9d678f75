//! The holes and stand-ins among a script's commands. The parser finds the `<name>` that stands outside quotes.
//!
//! Programs take braces and marks in their arguments too. So these count everywhere only in a file that shows itself
//! to be a template, and otherwise only as a whole value.

use rustc_hash::FxHashSet;

use super::Hole;
use super::spelling::{self, Spelling, asks_to_be_replaced};
use crate::shell::syntax::ast::{self, Command};
use crate::shell::syntax::{Script, placeholder_length};
use crate::shell::{Input, Text, name_length};
use crate::text::bytes::Stems;
use crate::tools::credentials;

/// Commands that print text or fill templates themselves.
const TEXT_TOOLS: [&str; 15] = [
    "echo", "printf", "sed", "awk", "gawk", "perl", "grep", "egrep", "jq", "xargs", "parallel",
    "find", "mktemp", "tr", "ls",
];

/// Nobody writes an example longer than this, and the search for quotes would not take linear time.
const LONGEST_COMMAND: usize = 8192;

/// What any template may use, whether or not its header does.
const USUAL: [Spelling; 4] = [
    Spelling::Braces,
    Spelling::Expression,
    Spelling::Statement,
    Spelling::Fenced('@'),
];

pub fn holes(script: &Input, syntax: &Script, in_header: &[Hole], is_declared: bool) -> Vec<Hole> {
    let has_statements = || {
        let bytes = script.text.as_bytes();
        memchr::memchr_iter(b'%', bytes).any(|at| matches!(bytes[..at], [.., b'\n', b'{' | b'<']))
    };
    let is_template = is_declared
        || in_header
            .iter()
            .any(|hole| hole.spelling.is_for_a_program())
        || has_statements();
    let mut holes = if is_template {
        in_template(script.text, in_header, is_declared)
    } else {
        Vec::new()
    };
    holes.retain(|hole| !is_in_comment(syntax, hole));
    let (mut assigned, mut newly_assigned) = (FxHashSet::default(), Vec::new());
    ast::walk(syntax.body, &mut |statement| {
        let Command::Simple { assignments, words } = statement.command else {
            return;
        };
        let assignments = || {
            assignments
                .iter()
                .chain(words.iter().filter_map(|word| word.assignment()))
        };
        newly_assigned.extend(assignments().map(|assignment| assignment.name));
        if !may_hold_hole(statement.text.as_str()) {
            return;
        }
        let first = holes.len();
        assigned.extend(newly_assigned.drain(..));
        in_command(statement.text, &assigned, &mut holes);
        if holes.len() > first {
            let found = holes.split_off(first);
            // Where a key would go, a stand-in is the right thing to commit.
            let keys =
                assignments().filter(|assignment| credentials::held_by(assignment.name).is_some());
            let keys: Vec<_> = keys.map(|assignment| assignment.text.range()).collect();
            let runs_text_tool = spelling::words(statement.text.as_str())
                .any(|(_, word)| TEXT_TOOLS.contains(&word));
            let is_key = |hole: &Hole| keys.iter().any(|key| key.contains(&hole.range.start));
            holes.extend(
                found
                    .into_iter()
                    .filter(|hole| !runs_text_tool && !is_key(hole)),
            );
        }
    });
    holes
}

fn is_in_comment(syntax: &Script, hole: &Hole) -> bool {
    let earlier = &syntax.comments[..syntax
        .comments
        .partition_point(|comment| comment.range().start < hole.range.start)];
    earlier
        .last()
        .is_some_and(|comment| comment.range().contains(&hole.range.start))
}

fn in_template(text: &str, in_header: &[Hole], is_declared: bool) -> Vec<Hole> {
    let mut spellings: Vec<Spelling> = USUAL.into();
    for hole in in_header {
        if !spellings.contains(&hole.spelling) {
            spellings.push(hole.spelling);
        }
    }
    let is_capitals = |hole: &Hole| !text[hole.range.clone()].contains(char::is_lowercase);
    let counts = |hole: &Hole| match hole.spelling {
        // Python has `__name__`.
        Spelling::Fenced('_' | '%') if is_declared && is_capitals(hole) => true,
        spelling => spellings.contains(&spelling),
    };
    let mut holes: Vec<Hole> = spelling::marked(text).filter(counts).collect();

    let tags = in_header
        .iter()
        .filter(|hole| hole.spelling == Spelling::Tag);
    let tags: FxHashSet<&str> = tags
        .map(|hole| &text[hole.range.clone()])
        .filter(|tag| !tag.starts_with('$'))
        .collect();
    let is_use = |range: &std::ops::Range<usize>| !text[range.end..].starts_with('=');
    let uses = spelling::words(text).filter(|(range, word)| tags.contains(word) && is_use(range));
    holes.extend(uses.map(|(range, _)| Hole {
        range,
        spelling: Spelling::Tag,
    }));

    if is_declared {
        let angles = text
            .match_indices('<')
            .filter_map(|(at, _)| Some(at..at + placeholder_length(&text[at..])?));
        holes.extend(angles.map(|range| Hole {
            range,
            spelling: Spelling::Angles,
        }));
    }
    holes
}

/// A quick look, which spares nearly every command the search.
fn may_hold_hole(command: &str) -> bool {
    // The marks that can start a whole value.
    const MARKS: [&str; 9] = [" {", "={", "\"{", "{{", "<", "@", "%", "#", "__"];
    static SIGNS: Stems = Stems::new(&MARKS).and(&spelling::ASKING);
    command.starts_with('{') || SIGNS.any_in(command)
}

/// `assigned` are the variables that the script has set so far.
fn in_command(command: Text, assigned: &FxHashSet<&str>, holes: &mut Vec<Hole>) {
    let (text, start) = (command.as_str(), command.range().start);
    let mut add = |range: std::ops::Range<usize>, spelling| {
        let before = &text[..range.start];
        // Single quotes hold the code of other languages, and so does a here-document inside a substitution.
        let is_code = before.matches('\'').count() % 2 == 1
            || before
                .split_once("<<")
                .is_some_and(|(_, rest)| rest.contains('\n'));
        // `${NAME:?…}` holds a message.
        let is_message = before
            .rsplit_once(":?")
            .is_some_and(|(_, rest)| !rest.contains('}'));
        if !is_code && !is_message {
            holes.push(Hole {
                range: start + range.start..start + range.end,
                spelling,
            });
        }
    };
    if text.len() > LONGEST_COMMAND {
        return;
    }
    let is_whole_value = |range: &std::ops::Range<usize>| {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        (before.is_empty() || before.ends_with([' ', '=']))
            && (after.is_empty() || after.starts_with([' ', '\n']))
            || before.ends_with("=\"") && after.starts_with('"')
    };
    let is_in_string = |at: usize| text[..at].trim_end_matches('"').matches('"').count() % 2 == 1;
    for hole in spelling::marked(text)
        .filter(|hole| is_whole_value(&hole.range) && !is_in_string(hole.range.start))
    {
        let is_capitals = !text[hole.range.clone()].contains(char::is_lowercase);
        let is_quoted = text[..hole.range.start].ends_with('"');
        let counts = match hole.spelling {
            Spelling::Expression => true,
            Spelling::Braces => !is_quoted,
            _ => is_capitals && hole.spelling != Spelling::Bang,
        };
        if counts {
            add(hole.range, hole.spelling);
        }
    }
    for (range, word) in spelling::words(text).filter(|(_, word)| may_ask(word)) {
        let variable = word
            .strip_prefix('$')
            .map(|name| name.trim_start_matches('{'));
        let counts = match variable.map(|name| name.split_at(name_length(name))) {
            Some((name, "" | "}")) => {
                !assigned.contains(name) && word.contains('{') == word.contains('}')
            }
            Some(_) => false,
            // The name in an assignment or an option is no value, and dots in a string are prose.
            None if text[range.end..].starts_with('=')
                || word.starts_with('-')
                || word.contains('$') =>
            {
                false
            }
            None if word.contains(['y', 'Y']) => true,
            None => {
                is_whole_value(&range)
                    && !is_in_string(range.start)
                    && !word.contains(char::is_lowercase)
            }
        };
        if counts && asks_to_be_replaced(word) {
            add(range, Spelling::Words);
        }
    }
    for (open, close) in [('<', '>'), ('[', ']')] {
        let is_prose = |range: &std::ops::Range<usize>| {
            let inside = text[range.start + 1..range.end - 1].to_ascii_lowercase();
            let is_plain = inside
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || " _-./".contains(c));
            let starts = if open == '<' {
                &["your", "path", "insert"][..]
            } else {
                &["your"]
            };
            is_plain && starts.iter().any(|start| inside.starts_with(start))
        };
        if let Some(range) = spelling::between(text, open, close).filter(is_prose) {
            add(range, Spelling::Words);
        }
    }
}

/// A quick look, which spares nearly every word the full test.
fn may_ask(word: &str) -> bool {
    word.starts_with(['X', 'T', 'F', 'C', 'R', '.', '?', '*', '\u{2026}'])
        || word
            .as_bytes()
            .array_windows()
            .any(|letters| matches!(letters, b"our" | b"OUR"))
}
