//! Drops the comments that a conversion makes false.

use super::Draft;
use super::preparation::first_remark;
use crate::convert::words::names_in;
use crate::job;
use crate::lint::wording::brief;
use crate::text::edit::Edit;
use crate::text::source::Span;

const MAY_NOT_HOLD: &str = "see whether this comment still holds";
/// A sentence that starts with one of these is about some other way to run the job, or about any job, and stays true.
const CONDITIONS: [&str; 7] = [
    "if",
    "when",
    "or",
    "alternatively",
    "otherwise",
    "unless",
    "specify",
];
/// A sentence that starts with one of these falls with the one before it.
const CONCLUSIONS: [&str; 4] = ["Therefore", "So ", "Thus", "Hence"];
/// A comment with this many plain words in a row is a sentence, however it starts.
const PLAIN_WORDS: usize = 4;

/// The `lines` that assign `name`, with the comment above them if it names the variable or would be left with no code.
pub fn with_own(draft: &Draft, lines: Span, name: &str) -> Span {
    let file = &draft.job.files[0];
    let first = first_remark(file, file.line_of(lines.start as usize));
    let remark = Span {
        start: file.line_range(first).start as u32,
        ..lines.before()
    };
    let text = file.slice(remark);
    // A ruled heading is for a whole section.
    let is_prose = text.lines().all(|line| {
        line.contains(char::is_alphanumeric) && job::pragma(line.trim_start()).is_none()
    });
    let mut below =
        (file.line_of(lines.end as usize)..).map(|line| Span::new(0, file.line_range(line)));
    let is_orphaned = below
        .find(|line| line.range().is_empty() || !draft.replaces(*line))
        .is_some_and(|line| file.slice(line).trim().is_empty());
    let goes = is_prose && (is_orphaned || names_in(text).any(|word| word == name));
    if goes
        && !draft.touches(Span {
            end: remark.end.saturating_sub(1),
            ..remark
        })
    {
        remark.to(lines)
    } else {
        lines
    }
}

/// Names, numbers, options and dotted modules, in small letters.
pub fn words(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))
        .map(|word| word.trim_end_matches('.'));
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Does a comment show how to submit the job with other counts?
pub fn is_usage(comment: &str) -> bool {
    let counts = ["--gres", "--gpus", "--ntasks", "GPUS=", "NPROC="];
    comment.contains("sbatch ") && counts.iter().any(|own| comment.contains(own))
}

/// Points to the comments that stay, and that their owner should judge.
pub fn point_to(draft: &mut Draft, is_doubtful: impl Fn(&str) -> bool) {
    let job = draft.job;
    let alone = job.syntax.comments.iter().map(|own| own.span());
    let beside = job
        .header
        .directives
        .iter()
        .filter_map(|own| Some(own.comment?.span()));
    for comment in alone
        .filter(|own| job.header.directive_at(*own).is_none())
        .chain(beside)
    {
        if is_doubtful(job.text(comment)) && !overlaps_edit(draft, comment) {
            draft.tell(comment, MAY_NOT_HOLD);
        }
    }
}

/// A sentence without its closing remark in brackets, as in `# Start training (one task per GPU)`.
pub fn without_aside(text: &str) -> Option<String> {
    let (main, _) = text.trim_end().strip_suffix(')')?.split_once(" (")?;
    (words(main).len() > 1 && text.matches('(').count() == 1).then(|| main.trim_end().into())
}

/// Drops each sentence that `is_false`, unless it can be `reworded`. Both are also told whether it stands by a directive that changes.
pub fn mend(
    draft: &mut Draft,
    is_false: impl Fn(&str, bool) -> bool,
    reworded: impl Fn(&str, bool) -> Option<String>,
) {
    let (job, file) = (draft.job, &draft.job.files[0]);
    let changes = |draft: &Draft, line: Span| {
        draft
            .edits
            .iter()
            .any(|edit| line.contains(edit.span) && edit.span.start < edit.span.end)
    };
    for (line, comment) in job
        .header
        .directives
        .iter()
        .filter_map(|own| Some((own.line.span(), own.comment?.span())))
    {
        let is_changed = changes(draft, line);
        if is_false(job.text(comment), is_changed) {
            match reworded(job.text(comment), is_changed) {
                Some(new) => {
                    keep_column(draft, line, comment);
                    reword(draft, comment, new);
                }
                None => remove(draft, comment),
            }
        } else if is_changed {
            keep_column(draft, line, comment);
        }
    }
    let is_alone = |span: Span| file.line_before(span.start as usize).trim().is_empty();
    let is_prose =
        |span: &Span| job.header.directive_at(*span).is_none() && !is_code(job.text(*span));
    let comments: Vec<Span> = job
        .syntax
        .comments
        .iter()
        .map(|comment| comment.span())
        .filter(is_prose)
        .collect();
    let goes_on = |above: &Span, below: &Span| {
        let next = job.text(*below).trim_start_matches(['#', ' ', '\t']);
        let starts_small = next.starts_with(|c: char| !c.is_uppercase() && c.is_alphanumeric());
        is_alone(*above)
            && is_alone(*below)
            && job.line(*above) + 1 == job.line(*below)
            && job.text(*above).contains(char::is_alphanumeric)
            && (starts_small && !job.text(*above).trim_end().ends_with(['.', '#', '-'])
                || CONCLUSIONS.iter().any(|word| next.starts_with(word)))
    };
    for sentence in comments
        .chunk_by(goes_on)
        .map(|lines| lines[0].to(lines[lines.len() - 1]))
    {
        let text = job.text(sentence);
        let below = Span::new(0, file.line_range(file.line_of(sentence.end as usize) + 1));
        let is_beside_change =
            is_alone(sentence) && job.header.directive_at(below).is_some() && changes(draft, below);
        if words(text)
            .first()
            .is_some_and(|first| CONDITIONS.contains(&&first[..]))
            || !is_false(text, is_beside_change)
        {
            continue;
        }
        // Half a sentence cannot go, and the heading of a line that is switched off is still true of it.
        let above = file.line(job.line(sentence) - 1).trim_start();
        let is_answered = words(job.text(below))
            .first()
            .is_some_and(|first| first == "otherwise");
        let is_fragment = is_answered
            || above.starts_with("# ")
                && above.contains(char::is_alphanumeric)
                && !above.trim_end().ends_with('.')
                && text
                    .trim_start_matches(['#', ' '])
                    .starts_with(char::is_lowercase);
        let heads_code = job.text(below).trim_start().starts_with('#')
            && is_code(job.text(below).trim_start())
            && job.header.directive_at(below).is_none();
        if let Some(new) = reworded(text, is_beside_change).filter(|_| !heads_code) {
            reword(draft, sentence, new);
        } else if is_alone(sentence) && (is_fragment || heads_code) {
            draft.tell(sentence, MAY_NOT_HOLD);
        } else {
            remove(draft, sentence);
        }
    }
}

fn overlaps_edit(draft: &Draft, span: Span) -> bool {
    let mut edits = draft.edits.iter();
    edits.any(|edit| edit.span.start < span.end && span.start < edit.span.end)
}

fn reword(draft: &mut Draft, comment: Span, new: String) {
    if !overlaps_edit(draft, comment) {
        draft.tell(comment, format!("this comment now reads `{}`", brief(&new)));
        draft.edit(Edit::replace(comment, new));
    }
}

/// Is this a line that someone has switched off, or one that is meant for a program?
fn is_code(comment: &str) -> bool {
    let text = comment.trim_start_matches(['#', ' ', '\t']).trim_end();
    let first = text.split(' ').next().unwrap_or("");
    // As in `--wait=60: give the others a minute`.
    let is_plain = |word: &&str| {
        word.trim_end_matches([':', ',', '.'])
            .chars()
            .all(|c| c.is_ascii_lowercase())
    };
    let own = Vec::from_iter(text.split(" #").next().unwrap_or(text).split_whitespace());
    let explains = first.starts_with("--") && first.ends_with(':')
        || own
            .array_windows::<PLAIN_WORDS>()
            .any(|row| row.iter().all(is_plain));
    let is_command = [
        "srun",
        "sbatch",
        "mpirun",
        "torchrun",
        "python",
        "accelerate",
        "deepspeed",
        "export",
        "echo",
    ]
    .iter()
    .any(|name| first.starts_with(name));
    comment.starts_with("#!")
        || job::pragma(comment).is_some()
        || first.starts_with(['-', '$']) && first.len() > 1 && !explains
        || first == "SBATCH" && !explains
        || first.contains('=') && first.contains(char::is_alphanumeric) && !explains
        || text.ends_with('\\')
        || is_command
            && [" -", ".py", "=", "$"]
                .iter()
                .any(|sign| text.contains(sign))
}

fn remove(draft: &mut Draft, comment: Span) {
    let (job, file) = (draft.job, &draft.job.files[0]);
    if draft.replaces(comment) || job::pragma(job.text(comment)).is_some() {
        return;
    }
    let before = file.line_before(comment.start as usize);
    let gap = (before.len() - before.trim_end().len()) as u32;
    let span = if before.trim().is_empty() {
        file.whole_lines(comment)
    } else {
        Span {
            start: comment.start - gap,
            ..comment
        }
    };
    if !overlaps_edit(draft, span) {
        draft.edit(Edit::delete(span));
        draft.tell(
            comment,
            format!(
                "dropped the comment `{}`, which may no longer hold",
                brief(job.text(comment))
            ),
        );
    }
}

/// Keeps a directive's comment in line with those around it.
fn keep_column(draft: &mut Draft, line: Span, comment: Span) {
    let before = draft.job.files[0].line_before(comment.start as usize);
    let gap = before.len() - before.trim_end_matches(' ').len();
    let own =
        (draft.edits.iter()).filter(|edit| line.contains(edit.span) && edit.span.end > line.start);
    let growth: isize = own
        .map(|edit| edit.text.len() as isize - edit.span.range().len() as isize)
        .sum();
    if gap > 2 && growth != 0 && !draft.replaces(comment) {
        let blanks = Span {
            start: comment.start - gap as u32,
            ..comment.before()
        };
        draft.edit(Edit::replace(
            blanks,
            " ".repeat(gap.saturating_add_signed(-growth).max(1)),
        ));
    }
}
