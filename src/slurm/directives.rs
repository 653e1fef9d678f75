//! Finds the directive lines of a script and cuts them into words, exactly as sbatch does.

use bumpalo::Bump;

use super::Releases;
use crate::shell::{Arg, HOLE, Input, Text, Value};
use crate::text::bytes::ByteSet;
use crate::text::source::{Span, lines};

/// sbatch looks for other schedulers' directives until it has passed this many lines of code.
const COMMANDS_SEARCHED: usize = 100;

/// A line that sbatch obeys.
#[derive(Debug, Clone)]
pub struct Directive<'a> {
    pub line: Text<'a>,
    /// The line's span.
    pub span: Span,
    pub words: Vec<Arg<'a>>,
    /// A trailing comment, from its `#`.
    pub comment: Option<Text<'a>>,
    /// It starts a new component of a heterogeneous job.
    pub separates: bool,
    /// The releases that refuse something in it.
    pub(super) refused: Releases,
}

impl<'a> Directive<'a> {
    /// The line, up to its comment.
    pub fn uncommented(&self) -> Text<'a> {
        let line = self.line;
        self.comment.map_or(line, |comment| {
            line.slice(0..comment.range().start - line.range().start)
        })
    }
}

/// Something about a line that sbatch reads otherwise than a person would.
#[derive(Debug, Clone, Copy)]
pub struct Flaw<'a> {
    pub kind: FlawKind,
    pub at: Text<'a>,
    pub line: Text<'a>,
}

impl<'a> Flaw<'a> {
    /// What stands on the line before its first option, such as `#SBACTH`.
    pub fn marker(&self) -> Text<'a> {
        let line = self.line.as_str();
        self.line
            .slice(0..line.split('-').next().unwrap_or(line).trim_end().len())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlawKind {
    /// A directive below the first command.
    Late,
    Indented,
    /// `#sbatch`, `#SBACTH` and the like.
    NearMiss,
    /// `#SLURM`, which is obeyed like `#SBATCH`.
    OldMarker,
    /// `#PBS` or `#BSUB`.
    Foreign,
    UnclosedQuote,
    LeadingColon,
    /// A `#` in the middle of a word, which starts a comment all the same.
    CutAtHash,
    /// Words dropped after an empty word or `hetjob`.
    RestDropped,
}

#[derive(Debug, Default)]
pub struct Scan<'a> {
    pub directives: Vec<Directive<'a>>,
    pub flaws: Vec<Flaw<'a>>,
    /// A line of the header starts with unknown text, which may be a directive.
    pub has_unknown_line: bool,
    /// The line at which sbatch stops looking.
    pub first_command: Option<Text<'a>>,
}

fn is_blank(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\x0b'
}

/// Was this line meant as a directive, though sbatch does not take it for one?
pub fn is_near_miss(line: &str) -> bool {
    if line.starts_with("#SBATCH ") {
        return false;
    }
    let line = line.trim_start_matches(|c| is_blank(c) || c == '\u{feff}');
    let body = line.trim_start_matches(['#', '!', '$', ' ']);
    let (marker, rest) = body.split_at(body.bytes().take_while(u8::is_ascii_alphabetic).count());
    let lead = &line[..line.len() - body.len()];
    if !(5..=7).contains(&marker.len())
        || !rest.trim_start().starts_with('-')
        || lead.bytes().filter(|&byte| byte == b'#').count() > 1
    {
        return false;
    }
    match lead {
        // With a blank or without a `#`, the lower-case word is the sbatch command.
        "#" => marker != "SBATCH" && is_slip(&marker.to_ascii_uppercase()),
        _ => marker == "SBATCH",
    }
}

/// Some sites have a wrapper with a marker of its own, which differs in the first letter.
fn is_slip(marker: &str) -> bool {
    strsim::osa_distance(marker, "SBATCH") <= 1 && (marker.starts_with(['S', 'B']))
}

pub fn scan<'a>(arena: &'a Bump, input: &'a Input<'a>, releases: Releases) -> Scan<'a> {
    let mut scan = Scan::default();
    let mut commands = 0;
    for (start, text) in lines(input.text) {
        let line = input.at(start..start + text.len());
        let mut flag = |kind| {
            scan.flaws.push(Flaw {
                kind,
                at: line,
                line,
            })
        };
        let content = text.trim_start_matches(is_blank);
        let in_header = scan.first_command.is_none();
        if in_header && content.starts_with(HOLE) {
            scan.has_unknown_line = true;
        } else if !content.starts_with('#') && !content.is_empty() {
            if in_header && is_near_miss(text) {
                flag(FlawKind::NearMiss);
            }
            // A damaged shebang is refused outright, and the header below it is still worth reading.
            if start > 0 || !content.contains('!') {
                scan.first_command.get_or_insert(line);
            }
            commands += 1;
        } else if content.starts_with("#SBATCH") && (!in_header || content.len() < text.len()) {
            if content["#SBATCH".len()..].trim_start().starts_with('-') {
                flag(if in_header {
                    FlawKind::Indented
                } else {
                    FlawKind::Late
                });
            }
        } else if text.starts_with("#PBS") || text.starts_with("#BSUB") {
            if commands <= COMMANDS_SEARCHED {
                flag(FlawKind::Foreign);
            }
        } else if in_header {
            let old = text.starts_with("#SLURM");
            if old || is_near_miss(text) {
                flag(if old {
                    FlawKind::OldMarker
                } else {
                    FlawKind::NearMiss
                });
            }
            if old || text.starts_with("#SBATCH") {
                let directive = read(
                    arena,
                    line,
                    if old { "#SLURM" } else { "#SBATCH" }.len(),
                    releases,
                    &mut scan.flaws,
                );
                scan.directives.push(directive);
            }
        }
    }
    scan
}

/// Cuts a line into words, from offset `at`.
pub fn read<'a>(
    arena: &'a Bump,
    line: Text<'a>,
    mut at: usize,
    releases: Releases,
    flaws: &mut Vec<Flaw<'a>>,
) -> Directive<'a> {
    let text = line.as_str();
    let mut directive = Directive {
        line,
        span: line.span(),
        words: Vec::new(),
        comment: None,
        separates: false,
        refused: Releases::NONE,
    };
    let mut flag = |kind, range| {
        flaws.push(Flaw {
            kind,
            at: line.slice(range),
            line,
        })
    };
    loop {
        at = text.len() - text[at..].trim_start_matches(is_blank).len();
        let start = at;
        match text.as_bytes().get(at) {
            None => return directive,
            Some(b'#') => {
                return Directive {
                    comment: Some(line.slice(at..text.len())),
                    ..directive
                };
            }
            Some(b':') => {
                flag(FlawKind::LeadingColon, at..at + 1);
                return directive;
            }
            _ => {}
        }
        let (mut parts, mut run, mut quote, mut escaped) =
            (bumpalo::collections::Vec::new_in(arena), at, None, false);
        const PLAIN: ByteSet = ByteSet::all_but(b" \t\n\x0b\x0c\r#\"'\\");
        at += PLAIN.run(&text.as_bytes()[at..]);
        while let Some(&byte) = text.as_bytes().get(at) {
            let blank =
                is_blank(byte as char) && !(escaped && releases.overlaps(Releases::since(2405)));
            if quote.is_none() && (blank || byte == b'#' && !escaped) {
                break;
            }
            let is_quote = matches!(byte, b'"' | b'\'') && quote.is_none_or(|open| open == byte);
            let dropped = !escaped && (is_quote || byte == b'\\');
            if dropped {
                parts.extend(line.slice(run..at).parts());
                run = at + 1;
                quote = if is_quote {
                    quote.xor(Some(byte))
                } else {
                    quote
                };
            }
            escaped = dropped && byte == b'\\';
            at += 1;
        }
        match line.slice(run..at).in_file() {
            Some(part) => parts.push(part),
            None => parts.extend(line.slice(run..at).parts()),
        }
        if quote.is_some() {
            flag(FlawKind::UnclosedQuote, start..at);
            return directive;
        }
        let value = Value::from_parts(arena, parts.into_bump_slice());
        let separator = ["hetjob", "packjob"]
            .iter()
            .any(|word| value.text.eq_ignore_ascii_case(word));
        if value.text.is_empty() || separator {
            directive.separates = separator && directive.words.is_empty();
            if text[at..]
                .trim_start_matches(is_blank)
                .starts_with(|c| c != '#')
            {
                flag(FlawKind::RestDropped, start..text.len());
            }
            return directive;
        }
        directive.words.push(Arg {
            value,
            word: line.slice(start..at).span(),
        });
        if text[at..]
            .strip_prefix('#')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphanumeric()))
        {
            flag(
                FlawKind::CutAtHash,
                start..at + text[at..].find(is_blank).unwrap_or(text.len() - at),
            );
        }
    }
}
