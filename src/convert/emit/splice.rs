//! Replaces words of a command where they are written, be that in the command, a string or an array.

use rustc_hash::FxHashSet;

use super::{Depth, Draft};
use crate::convert::outcome::{Outcome, decline};
use crate::convert::read::branches;
use crate::convert::words::{Line, Place, Word};
use crate::job::{Environment, Job};
use crate::shell::eval::Call;
use crate::shell::{Arg, Kind, Marks, Part, Quote, Via};
use crate::text::edit::Edit;
use crate::text::source::{SourceFile, Span};

/// A longer line is broken.
const WIDTH: usize = 80;

/// The place at which an argument starts.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub span: Span,
    pub place: Place,
}

fn place_of(via: &Via) -> Option<Place> {
    if via.layers.is_empty() {
        Some(Place::Plain)
    } else {
        via.layers.single().map(Place::Script)
    }
}

fn first_part<'a>(arg: &Arg<'a>) -> Option<&'a Part<'a>> {
    arg.value.parts.iter().find(|part| !part.text.is_empty())
}

/// Where to write so that the new words come just before `arg`.
pub fn site(draft: &Draft, call: &Call, arg: &Arg) -> Outcome<Site> {
    let found = first_part(arg)
        .filter(|part| !part.marks.any(Marks::PICKED))
        .and_then(|part| {
            let word = |via: &Via| {
                Some(Site {
                    span: via.span,
                    place: place_of(via)?,
                })
            };
            let own_word = part
                .vias()
                .next()
                .filter(|via| via.assignment.is_none() && via.span == arg.word);
            let starts_word = || {
                call.args
                    .iter()
                    .find(|other| other.word == arg.word)
                    .and_then(first_part)
                    .is_some_and(|first| first.span == part.span)
            };
            let in_command = own_word.filter(|_| starts_word()).and_then(word);
            // The word that holds the text itself: this one, or an item of an array.
            let holder = part.vias().find(|via| {
                via.assignment.is_none()
                    && via.span.contains(part.span)
                    && via.span.start + 1 >= part.span.start
            });
            let is_phrase = || {
                draft
                    .job
                    .file(part.span)
                    .line_after(part.span.end as usize)
                    .starts_with(' ')
                    || part.text.len() < arg.text().len()
            };
            let in_string = matches!(part.kind, Kind::Written)
                && part.layers.single() == Some(Quote::Double)
                && is_phrase();
            match (draft.depth, holder) {
                (Depth::Command, _) => in_command,
                _ if in_string && !arg.word.contains(part.span) => Some(Site {
                    span: part.span,
                    place: Place::Split,
                }),
                (_, Some(holder))
                    if draft
                        .job
                        .text(holder.span)
                        .trim_matches(['"', '\''])
                        .starts_with(part.text) =>
                {
                    word(holder)
                }
                _ => in_command,
            }
        });
    match found.filter(|site| site.span.in_script()) {
        Some(site) => Ok(site),
        None if !arg.word.in_script() => decline(
            draft.job,
            arg.word,
            format!("`{}` is written in another file", arg.text()),
            "move the launch into this script",
        ),
        None if branches::is_undecided(arg) => {
            branches::undecided(draft.job, arg, "is where the new launch would go")
        }
        None => decline(
            draft.job,
            arg.word,
            format!(
                "`{}` is put together in a way that leaves no place to write at",
                arg.text()
            ),
            "write the command out, or keep it in an array",
        ),
    }
}

/// Takes `old` out of `call`, and writes `new` at `site`. With no site, it only takes out.
pub fn splice(
    draft: &mut Draft,
    call: &Call,
    old: &[Arg],
    new: Option<(Site, &[Line])>,
    environment: &Environment,
) -> Outcome<()> {
    let (job, file) = (draft.job, &draft.job.files[0]);
    let mut ranges = written_ranges(job, call, old, new.map(|(site, _)| site.span));
    if let Some(outside) = ranges.iter().find(|range| !range.in_script()) {
        return decline(
            job,
            outside.or(call.span()),
            "part of the launch is written in another file, or in a branch",
            "move the launch into this script",
        );
    }
    if let Some((site, lines)) = new {
        let held = ranges
            .iter()
            .position(|range| range.contains(site.span.before()));
        let target = held.map_or(site.span.before(), |at| ranges.remove(at));
        let line = file.whole_lines(target.before()).to(target.before());
        let earlier = draft.edits.iter().filter(|edit| {
            line.contains(edit.span) && edit.span.end <= target.start && !edit.text.contains('\n')
        });
        let added = earlier
            .map(|edit| edit.text.len().saturating_sub(edit.span.range().len()))
            .sum();
        let Some(text) = lay_out(file, (target, added), site.place, lines, environment) else {
            return decline(
                job,
                site.span,
                "the new launch needs quotes, which have no effect in this string",
                "keep the command in an array",
            );
        };
        let after = &file.text[target.end as usize..];
        let continued = after.trim_start_matches(' ').strip_prefix("\\\n");
        let next = continued.map(|rest| rest.trim_start_matches([' ', '\t']));
        // An interpreter stays on one line with its script.
        let (text, taken) =
            match next.filter(|next| ends_with_program(lines) && !next.starts_with(['\n', '#'])) {
                Some(next) => (text + " ", after.len() - next.len()),
                None if text.ends_with('\n') && after.starts_with(' ') => (text, 1),
                None => (text, 0),
            };
        let target = Span {
            end: target.end + taken as u32,
            ..target
        };
        draft.edit(if text.is_empty() {
            Edit::delete(with_gap(file, target))
        } else {
            Edit::replace(target, text)
        });
    }
    ranges
        .into_iter()
        .for_each(|range| draft.edit(Edit::delete(with_gap(file, range))));
    Ok(())
}

/// The smallest ranges of text that give exactly these arguments.
fn written_ranges(job: &Job, call: &Call, old: &[Arg], site: Option<Span>) -> Vec<Span> {
    let is_old = |arg: &&Arg| {
        old.iter()
            .any(|own| own.word == arg.word && own.value.span() == arg.value.span())
    };
    // A word or a variable stays if it also carries words that stay, or the new ones.
    let kept = call
        .args
        .iter()
        .filter(|arg| !is_old(arg))
        .flat_map(|arg| arg.value.parts)
        .filter(|part| !part.text.is_empty());
    let mut carriers: FxHashSet<Span> = kept.flat_map(Part::vias).map(|via| via.span).collect();
    if let Some((part, site)) = old.first().and_then(first_part).zip(site) {
        let is_unit = part
            .vias()
            .nth(1)
            .is_some_and(|read| site.contains(read.span))
            && part.vias().next().is_some_and(|word| word.span == site);
        carriers.extend(
            part.vias()
                .map(|via| via.span)
                .filter(|span| *span != site && !is_unit),
        );
    }
    let parts = || {
        old.iter()
            .flat_map(|arg| arg.value.parts)
            .filter(|part| !part.text.is_empty())
    };
    let free = |part: &Part<'_>| {
        part.vias()
            .filter(|via| !carriers.contains(&via.span))
            .map(|via| (via.span, via.assignment))
            .collect::<Vec<_>>()
    };
    let mut sites: Vec<Span> = parts()
        .map(|part| free(part).first().map_or(part.span, |via| via.0))
        .collect();
    // A variable that holds nothing but old words goes as a whole, even if another shell has parsed its text since.
    for part in parts() {
        let vias = free(part);
        let own = vias.first().map_or(part.span, |via| via.0);
        if let Some((read, Some(assignment))) = vias
            .iter()
            .find(|via| via.1.is_some_and(|assignment| assignment.contains(own)))
        {
            sites.retain(|site| !assignment.contains(*site));
            sites.push(*read);
        }
    }
    sites.sort();
    let mut ranges: Vec<Span> = Vec::new();
    for site in sites {
        let is_filler = |last: &Span| {
            site.start <= last.end
                || job
                    .text(Span {
                        start: last.end,
                        ..site.before()
                    })
                    .chars()
                    .all(|c| " \t\n\\\"'=:".contains(c))
        };
        match ranges.last_mut() {
            Some(last) if last.file == site.file && is_filler(last) => *last = last.to(site),
            _ => ranges.push(site),
        }
    }
    ranges
        .into_iter()
        .map(|range| balanced(job, range))
        .collect()
}

/// Takes in the quote that closes one inside the range.
fn balanced(job: &Job, range: Span) -> Span {
    let after = job.file(range).line_after(range.end as usize);
    let closer = ["\\\"", "\"", "'"]
        .into_iter()
        .find(|quote| after.starts_with(quote) && job.text(range).matches(quote).count() % 2 == 1);
    Span {
        end: range.end + closer.map_or(0, str::len) as u32,
        ..range
    }
}

/// The range with the blanks and continuations that part it from the next word, or else from the one before.
fn with_gap(file: &SourceFile, range: Span) -> Span {
    let (before, after) = (
        &file.text[..range.start as usize],
        &file.text[range.end as usize..],
    );
    let mut rest = after.trim_start_matches([' ', '\t']);
    let starts_line = file.line_before(range.start as usize).trim().is_empty();
    if starts_line
        && let Some(next) = rest.strip_prefix("\\\n").or(rest
            .strip_prefix('\n')
            .filter(|_| !before.trim_end().ends_with('\\')))
    {
        rest = next.trim_start_matches([' ', '\t']);
    }
    if rest.len() < after.len() && !rest.starts_with('\n') {
        return Span {
            end: range.end + (after.len() - rest.len()) as u32,
            ..range
        };
    }
    let kept = before.trim_end_matches([' ', '\t']);
    Span {
        start: kept
            .strip_suffix("\\\n")
            .unwrap_or(kept)
            .trim_end_matches([' ', '\t'])
            .len() as u32,
        ..range
    }
}

/// Does the program's own name belong on the last of these lines?
fn ends_with_program(lines: &[Line]) -> bool {
    let first = lines.last().and_then(|line| line.first()).map(Word::plain);
    first.is_some_and(|first| {
        first == "--"
            || ["python", "-m", "--module"]
                .iter()
                .any(|start| first.starts_with(start))
    })
}

/// Is this line neither a continuation nor an item of an array?
fn starts_command(file: &SourceFile, at: usize) -> bool {
    let above = file.text[..at].trim_end();
    let mut paragraph = above
        .lines()
        .rev()
        .take_while(|line| !line.trim().is_empty());
    let bracket = paragraph.find_map(|line| line.matches(['(', ')']).next_back());
    !above.ends_with('\\') && bracket != Some("(")
}

/// The new words as text: on one line if they fit, and otherwise one line each, indented like the lines that follow.
/// `added` is how much longer other edits make the line before them.
fn lay_out(
    file: &SourceFile,
    (target, added): (Span, usize),
    place: Place,
    lines: &[Line],
    environment: &Environment,
) -> Option<String> {
    let spell = |line: &Line| {
        Some(
            line.iter()
                .map(|word| word.written(place, environment))
                .collect::<Option<Vec<_>>>()?
                .join(" "),
        )
    };
    let texts = lines.iter().map(spell).collect::<Option<Vec<_>>>()?;
    let (start, is_insertion) = (target.start as usize, target.range().is_empty());
    let (before, after) = (
        file.line_before(start),
        file.line_after(target.end as usize),
    );
    let column = before.len() + added;
    let width = column + texts.iter().map(|text| text.len() + 1).sum::<usize>();
    let next_length = |rest: &str| rest.trim_start().lines().next().map_or(0, str::len);
    // A program on the next line joins its interpreter.
    let tail = match after.trim() {
        "\\" if ends_with_program(lines) => {
            next_length(&file.text[target.end as usize + after.len()..])
        }
        _ => after.len(),
    };
    // One option on each line is the script's own style, and another script may rewrite it line by line.
    let was_listed = texts.len() > 2 && file.slice(target).matches("\\\n").count() > 1;
    if texts.len() < 2 || width + tail <= WIDTH && !was_listed {
        return Some(
            texts.join(" ")
                + if is_insertion && !texts.is_empty() {
                    " "
                } else {
                    ""
                },
        );
    }
    let (own, next) = (
        file.indent(start),
        file.indent(file.line_range(file.line_of(start)).end + 1),
    );
    let goes_on = file.line_after(start).ends_with('\\') || file.slice(target).contains('\n');
    let indent = if goes_on {
        next.into()
    } else if before.trim().is_empty() && !own.is_empty() && !starts_command(file, start) {
        own.into()
    } else {
        format!("{own}    ")
    };
    let in_array = place == Place::Plain
        && file
            .slice(target)
            .lines()
            .rev()
            .skip(1)
            .any(|line| !line.ends_with('\\'));
    let separator = format!("{}\n{indent}", if in_array { "" } else { " \\" });
    // Outside a string, a quote opens the next word.
    let ends_string = place != Place::Plain && after.trim_start().starts_with(['"', '\'']);
    let breaks_after = !ends_with_program(lines)
        && !ends_string
        && !after.trim_start().starts_with(['\\', ')'])
        && !after.trim().is_empty();
    let lead = if column + texts[0].len() > WIDTH
        && before.ends_with(' ')
        && !before.trim().is_empty()
        && place == Place::Plain
        && !in_array
    {
        &separator[1..]
    } else {
        ""
    };
    Some(
        lead.to_owned()
            + &texts.join(&separator)
            + match (breaks_after, is_insertion) {
                (true, true) => &separator,
                // The blank that follows the old words makes up the indent.
                (true, false) => separator.strip_suffix([' ', '\t']).unwrap_or(&separator),
                (false, true) => " ",
                (false, false) => "",
            },
    )
}
