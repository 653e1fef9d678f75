//! What can be told from a script's text before it is evaluated: its language, and whether it is a job.

use bumpalo::Bump;

use super::template::{self, Unfilled};
use super::{Language, STANDARD_INPUT, Subject, Submission, assumed};
use crate::shell::syntax::{self, ParseError, Script};
use crate::shell::{Input, Text, Value};
use crate::slurm::first_line::Shebang;
use crate::slurm::{self, FlawKind, Header};
use crate::text::source::Unreadable;

/// How far into a script in another language a directive is taken for one: if no quote comes before it, and in any case.
const NEAR_TOP: usize = 1000;
const VERY_NEAR_TOP: usize = 400;
/// A comment that starts at a later `#` of its line is not read.
const MAX_HASHES: usize = 8;

/// A script as it is parsed, with what it leaves to be filled in unknown.
pub(super) struct Parsed<'a> {
    pub script: &'a Input<'a>,
    pub syntax: Script<'a>,
    pub header: Header<'a>,
    pub submission: Submission<'a>,
    pub unfilled: Unfilled,
}

pub(super) fn read<'a>(arena: &'a Bump, subject: &Subject<'a>) -> Result<Parsed<'a>, Unreadable> {
    let mut parsed = parse(arena, subject, without_windows_marks(arena, subject.script))?;
    let mut unfilled = Unfilled::default();
    for _ in 0..template::PASSES {
        let punched = unfilled.find(arena, parsed.script, &parsed.header, &parsed.syntax);
        // A conversion hands stand-ins on as they are written.
        let Some(script) = punched.filter(|_| !subject.for_conversion) else {
            break;
        };
        parsed = parse(arena, subject, script)?;
    }
    Ok(Parsed { unfilled, ..parsed })
}

fn parse<'a>(
    arena: &'a Bump,
    subject: &Subject<'a>,
    script: &'a Input<'a>,
) -> Result<Parsed<'a>, Unreadable> {
    let (site, language) = (subject.site, language(script.text).0);
    let syntax = if language == Language::Other {
        Script::default()
    } else {
        syntax::parse(arena, script)
    };
    if let Some(ParseError::Limit(refusal)) = syntax.error {
        return Err(refusal);
    }
    let (given, submission) = assumed::submission(arena, &Subject { script, ..*subject }, &syntax);
    let mut header = Header::read(arena, script, site.releases, &given, &site.options);
    // A directive inside a string or a here-document belongs to some other script.
    let has_header = !header.directives.is_empty();
    header.flaws.retain(|flaw| {
        flaw.kind != FlawKind::Late || is_comment(flaw.line, &syntax, language, has_header)
    });
    Ok(Parsed {
        script,
        syntax,
        header,
        submission,
        unfilled: Unfilled::default(),
    })
}

/// Each of these gets a finding of its own, and the rest of the script is read as it was meant.
fn without_windows_marks<'a>(arena: &'a Bump, script: &'a Input<'a>) -> &'a Input<'a> {
    let mut start = script.text.len() - script.text.trim_start_matches('\u{feff}').len();
    if start == 0 && memchr::memchr(b'\r', script.text.as_bytes()).is_none() {
        return script;
    }
    let mut parts = Vec::new();
    for end in script
        .text
        .match_indices("\r\n")
        .map(|(at, _)| at)
        .chain([script.text.len()])
    {
        parts.extend(script.at(start..end).parts());
        start = end + 1;
    }
    Input::new(arena, Value::new(arena, &parts))
}

fn is_comment(line: Text, syntax: &Script, language: Language, has_header: bool) -> bool {
    let end = line.range().end;
    match language {
        // Without a parser for the language, only a header that follows a line or two of code can be told from a string.
        Language::Other => {
            end < NEAR_TOP && !line.input.text[..end].contains(['"', '\''])
                || has_header && end < VERY_NEAR_TOP
        }
        _ => syntax.has_comment_ending_at(end),
    }
}

/// Is a file of this name a job script, whatever it holds?
pub fn has_job_name(name: &str) -> bool {
    name.ends_with(".sbatch") || name.ends_with(".slurm") || name == STANDARD_INPUT
}

/// Does this text hold a directive, or a near miss of one? Its lines may end in carriage returns alone.
pub fn has_header(text: &str) -> bool {
    text.lines().chain(text.split('\r')).any(|line| {
        line.trim_start_matches([' ', '\t', '\u{feff}'])
            .starts_with("#SBATCH")
            || slurm::is_near_miss(line)
    })
}

/// The interpreter's language, and the options that the first line gives it.
pub(super) fn language(text: &str) -> (Language, Vec<&str>) {
    let Some(shebang) = Shebang::of(text) else {
        return (Language::Bash, Vec::new());
    };
    let language = match shebang.interpreter() {
        Some("sh" | "dash") => Language::Sh,
        Some(name) if !name.starts_with("bash") => Language::Other,
        _ => Language::Bash,
    };
    let letters = shebang.options().filter(|option| !option.starts_with("--"));
    (language, letters.collect())
}

/// A quick look, which spares most scripts the reading of their comments.
pub fn has_pragma(text: &str) -> bool {
    text.contains("sbatchlint")
}

/// What follows `# sbatchlint:` on a line. The colon may be left out before a rule in brackets.
pub fn pragma(line: &str) -> Option<&str> {
    let comments = line
        .match_indices('#')
        .take(MAX_HASHES)
        .filter(|&(at, _)| !line[..at].ends_with(['"', '\'']));
    comments
        .filter_map(|(at, _)| line[at + 1..].trim_start().strip_prefix("sbatchlint"))
        .find_map(|rest| {
            let is_bare = rest.starts_with(" ignore[") || rest.starts_with(" ignore-file[");
            rest.strip_prefix(if is_bare { ' ' } else { ':' })
                .map(str::trim_start)
        })
}

/// Does the `#!` line make bash read the user's start-up files?
pub(super) fn reads_profile(text: &str) -> bool {
    let is_login = |option: &str| {
        option == "--login" || !option.starts_with("--") && option.contains(['l', 'i'])
    };
    Shebang::of(text).is_some_and(|shebang| shebang.options().any(is_login))
}
