//! Brings the counts in comments and messages up to date. A comment that cannot follow is dropped.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::convert::emit::{Draft, comments, messages};
use crate::convert::read::sizes::{self, Scale, Shape};
use crate::text::edit::Edit;
use crate::text::source::Span;

const NUMBERS: [&str; 9] = [
    "single", "one", "two", "three", "four", "five", "six", "seven", "eight",
];
/// A sentence with one of these draws something from its count, which a new number would make false.
const DERIVED: [&str; 10] = [
    "batch",
    "hour",
    "minute",
    "day",
    "took",
    "avoid",
    "because",
    "speed",
    "same ",
    "effective",
];
/// A figure beside one of these was worked out for the old number of workers.
const OF_ALL_WORKERS: [&str; 5] = [
    "speedup",
    "speed-up",
    "effective",
    "global batch",
    "total batch",
];
/// With these it works a number out, which holds only if every one of its numbers is a count.
const ARITHMETIC: [&str; 7] = ["=", "*", "×", " x ", "→", "->", "total"];
/// One with any of these words is about the cluster or about other jobs, and holds at any size.
const GENERAL: [&str; 11] = [
    "has",
    "have",
    "up",
    "upto",
    "between",
    "max",
    "maximum",
    "recommend",
    "default",
    "if",
    "serial",
];

pub fn mend(draft: &mut Draft, old: Shape, new: Shape) {
    let beside = directive_changes(draft);
    let is_false = |text: &str, _| {
        let words = comments::words(&text.replace('-', " "));
        let is_stale = match beside.get(text) {
            // It tells of an option that is gone.
            Some(Beside::Renamed) => return true,
            Some(Beside::Number(was, _)) => {
                words.iter().any(|word| number(word) == Some(*was)) && *was > 1
            }
            // Its own directive stays as it is, so a count of each node's does too.
            Some(Beside::Other)
                if old.gpus == new.gpus && !words.iter().any(|word| word.starts_with("node")) =>
            {
                return false;
            }
            _ => false,
        };
        !words.iter().any(|word| GENERAL.contains(&&word[..]))
            && (is_stale
                || is_for_all_workers(text, old, new)
                || names_old_count(&words, old, new)
                || labels_old_count(text, old, new))
    };
    let reworded = |text: &str, _| {
        let small = text.to_ascii_lowercase();
        let has_number_word = comments::words(&text.replace('-', " "))
            .iter()
            .any(|word| NUMBERS.contains(&&word[..]));
        let has = |signs: &[&str]| signs.iter().any(|sign| small.contains(sign));
        let numbers = || sizes::numbers(text).map(|(at, digits)| (at, at + digits.len()));
        let is_fraction = |at: usize| {
            text[..at].ends_with(char::is_numeric) && text[at + 1..].starts_with(char::is_numeric)
        };
        let has_other = || numbers().any(|(start, end)| count_at(text, start..end).is_none());
        if has_number_word
            || has(&DERIVED)
            || text.match_indices('/').any(|(at, _)| is_fraction(at))
            || has(&ARITHMETIC) && has_other()
        {
            return None;
        }
        let own = match beside.get(text) {
            Some(Beside::Renamed) => return None,
            Some(&Beside::Number(was, now)) => with_new_value(text, (was, now)),
            _ => None,
        };
        own.or_else(|| with_new_counts(text, old, new))
    };
    comments::mend(draft, is_false, reworded);
    comments::point_to(draft, |text| {
        let words = comments::words(&text.replace('-', " "));
        let sets_count = text
            .trim_start_matches(['#', ' '])
            .starts_with("SBATCH --ntasks");
        old.gpus != new.gpus && (comments::is_usage(text) || sets_count)
            || old.nodes == 1 && beside.contains_key(text) && names_old_count(&words, old, new)
    });
    printed_batches(draft, old, new);
    messages::mend(
        draft,
        |text| is_false(text, false) && !is_for_all_workers(text, old, new),
        |text| reworded(text, false),
    );
    tell_of_names(draft, old, new);
}

/// Does it give a speed-up, or work the whole batch out with the old number of workers?
fn is_for_all_workers(text: &str, old: Shape, new: Shape) -> bool {
    let (small, workers) = (text.to_ascii_lowercase(), Scale::BOTH.of(old));
    let is_factor = |(at, digits): (usize, &str)| {
        digits.parse() == Ok(workers) && is_factor_at(text, at..at + digits.len())
    };
    workers != Scale::BOTH.of(new)
        && OF_ALL_WORKERS.iter().any(|own| small.contains(own))
        && (sizes::numbers(text).any(is_factor)
            || small.contains("speed") && small.contains(|c: char| c.is_ascii_digit()))
}

fn is_factor_at(text: &str, digits: Range<usize>) -> bool {
    let signs = ['*', '×', 'x'];
    text[..digits.start].trim_end().ends_with(signs)
        || text[digits.end..].trim_start().starts_with(signs)
}

/// Mends `echo "Effective batch: $((BATCH * 4))"`, or points to it where a node's GPUs no longer stand for the job's.
fn printed_batches(draft: &mut Draft, old: Shape, new: Shape) {
    let job = draft.job;
    let echoes = job
        .trace
        .calls
        .iter()
        .filter(|call| call.name() == "echo" && call.redirects.is_empty());
    for span in echoes
        .map(|call| call.span())
        .filter(|span| span.in_script())
    {
        let text = job.text(span);
        let small = text.to_ascii_lowercase();
        if Scale::BOTH.of(old) == Scale::BOTH.of(new)
            || draft.touches(span)
            || !OF_ALL_WORKERS.iter().any(|own| small.contains(own))
        {
            continue;
        }
        let factors = Vec::from_iter(sizes::numbers(text).filter(|&(at, digits)| {
            digits.parse() == Ok(Scale::BOTH.of(old)) && is_factor_at(text, at..at + digits.len())
        }));
        match factors[..] {
            [(at, digits)] if text[..at].contains("$((") && text[at..].contains("))") => {
                let (start, due) = (span.start as usize + at, Scale::BOTH.of(new));
                draft.tell(span, format!("this message now counts {due} workers"));
                draft.edit(Edit::replace(
                    Span::new(0, start..start + digits.len()),
                    due.to_string(),
                ));
            }
            [] if old.nodes == new.nodes || old.nodes > 1 || !text.contains("GPU") => {}
            _ => draft.tell(span, messages::MAY_NOT_HOLD),
        }
    }
}

/// Points to names such as `train_4gpu`. They stay, since earlier results may be found by them.
fn tell_of_names(draft: &mut Draft, old: Shape, new: Shape) {
    let file = &draft.job.files[0];
    let small = file.text.to_ascii_lowercase();
    for (noun, scales) in [
        ("gpu", &[Scale::GPUS, Scale::BOTH][..]),
        ("node", &[Scale::NODES]),
    ] {
        for (at, _) in small.match_indices(noun) {
            let before = file.line_before(at);
            let digits = &before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
            let is_stale =
                |own: &Scale| digits.parse() == Ok(own.of(old)) && own.of(new) != own.of(old);
            let is_sites = ["partition", "-p ", "qos", "constraint"]
                .iter()
                .any(|own| before.contains(own));
            if scales.iter().any(is_stale)
                && !is_sites
                && !before.trim_start_matches("#SBATCH").contains('#')
            {
                let told = format!(
                    "a name here still says `{digits}{noun}`; it is left for you to change"
                );
                draft.tell(Span::new(0, at..at), told);
            }
        }
    }
}

/// What becomes of the directive that a comment stands beside.
enum Beside {
    /// One number changes: before, and after.
    Number(u64, u64),
    /// It becomes another option.
    Renamed,
    Other,
}

fn directive_changes(draft: &Draft) -> FxHashMap<String, Beside> {
    let job = draft.job;
    let commented = job
        .header
        .directives
        .iter()
        .filter_map(|own| Some((own.line.span(), own.comment?.span())));
    let entry = |(line, comment): (Span, Span)| {
        let mut edits = draft
            .edits
            .iter()
            .filter(|edit| line.contains(edit.span) && edit.span.start < edit.span.end);
        let only = edits.next().filter(|_| edits.next().is_none());
        let name = |text: &str| text.split(['=', ' ']).next().map(String::from);
        let change = match only.map(|edit| (job.text(edit.span), &edit.text[..])) {
            Some((was, now)) if let (Ok(was), Ok(now)) = (was.parse(), now.parse()) => {
                Beside::Number(was, now)
            }
            Some((was, now)) if was.starts_with('-') && name(was) != name(now) => Beside::Renamed,
            _ => Beside::Other,
        };
        (job.text(comment).into(), change)
    };
    commented.map(entry).collect()
}

/// Reads `4`, `4x`, `40gb` and `four`.
fn number(word: &str) -> Option<u64> {
    let spelt = NUMBERS
        .iter()
        .position(|own| *own == word)
        .map(|at| at.max(1) as u64);
    spelt.or(word.trim_end_matches(['x', 'g', 'm', 'b']).parse().ok())
}

/// As in `a100`, `h200s` and `mi250x`.
fn is_gpu_model(word: &str) -> bool {
    const SERIES: [&str; 10] = ["a", "b", "h", "l", "p", "v", "gb", "gh", "mi", "rtx"];
    let digits = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count();
    SERIES
        .iter()
        .filter_map(|series| word.strip_prefix(series))
        .any(|rest| (2..=4).contains(&digits(rest)))
}

/// What a number may count, by the words that follow it.
fn counted(words: &[String]) -> Option<&'static [Scale]> {
    let nouns = ["node", "gpu", "task", "process", "worker", "rank"];
    let noun_in = |word: &str| {
        let word = if is_gpu_model(word) { "gpu" } else { word };
        nouns.iter().position(|noun| word.starts_with(noun))
    };
    let near = words
        .iter()
        .take(2)
        .take_while(|word| number(word).is_none());
    // In "2 A100 nodes", the model only says of which kind they are.
    let found = near
        .enumerate()
        .filter_map(|(at, word)| Some((at, noun_in(word)?, is_gpu_model(word))));
    let (at, noun, _) = found.min_by_key(|&(.., is_model)| is_model)?;
    let mut rest = words[at + 1..].iter().take(3).map(String::as_str);
    let is_share = rest.any(|word| matches!(word, "per" | "each"));
    match (noun, is_share, rest.next()) {
        (0, ..) => Some(&[Scale::NODES]),
        // As in "2 nodes with 8 GPUs each".
        (_, true, Some("node") | None) if !words.ends_with(&["per".into()]) => Some(&[Scale::GPUS]),
        // "1 task for each GPU" holds at any size.
        (_, true, _) => None,
        _ => Some(&[Scale::GPUS, Scale::BOTH]),
    }
}

/// What a number may count, by a label before it such as `Nodes:` or `GPUs per node =`.
fn labelled(before: &str) -> Option<&'static [Scale]> {
    let label = before.trim_end().strip_suffix([':', '='])?;
    let last = label.rsplit([',', '|', '(', '"']).next()?;
    let words = comments::words(&last.replace(['-', '_'], " "));
    let has = |word: &str| words.iter().any(|own| own == word);
    match (has("gpus"), has("per")) {
        (true, true) => has("node").then_some(&[Scale::GPUS]),
        (true, false) if has("total") => Some(&[Scale::BOTH]),
        (true, false) => Some(&[Scale::GPUS, Scale::BOTH]),
        _ => (words.last()? == "nodes").then_some(&[Scale::NODES]),
    }
}

/// What the number at this place of a sentence may count.
fn count_at(text: &str, digits: Range<usize>) -> Option<&'static [Scale]> {
    let after = text[digits.end..].replace('-', " ");
    let stands_alone = !after.trim_start().starts_with(char::is_alphanumeric);
    let label = labelled(&text[..digits.start]).filter(|_| stands_alone);
    label.or_else(|| counted(&comments::words(&after)))
}

fn labels_old_count(text: &str, old: Shape, new: Shape) -> bool {
    sizes::numbers(text).any(|(at, digits)| {
        let is_stale =
            |own: &Scale| digits.parse() == Ok(own.of(old)) && own.of(new) != own.of(old);
        labelled(&text[..at]).is_some_and(|scales| scales.iter().any(is_stale))
    })
}

/// Does a comment give a number of nodes, GPUs or workers that no longer holds?
fn names_old_count(words: &[String], old: Shape, new: Shape) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        let Some((count, scales)) = number(word).zip(counted(&words[at + 1..])) else {
            return false;
        };
        // "A single process" is seldom meant as the job's count.
        (count > 1 || scales.len() == 1)
            && scales
                .iter()
                .any(|own| own.of(old) == count && own.of(new) != count)
    })
}

/// A directive's comment with the new value, if the old is its only number.
fn with_new_value(text: &str, (was, now): (u64, u64)) -> Option<String> {
    let (before, after) = text.split_once(&was.to_string())?;
    let is_alone = !format!("{before}{after}").contains(|c: char| c.is_ascii_digit())
        && !before.ends_with(char::is_alphabetic);
    is_alone.then(|| format!("{before}{now}{}", with_ending(after, was, now)))
}

/// What follows a count, with its noun in the singular or the plural.
fn with_ending(after: &str, was: u64, now: u64) -> String {
    let start = after.len() - after.trim_start().len();
    let end = after[start..]
        .find(|c: char| !c.is_alphabetic())
        .map_or(after.len(), |at| start + at);
    let is_noun = ["node", "gpu", "task", "cpu", "core"]
        .contains(&after[start..end].to_ascii_lowercase().trim_end_matches('s'));
    if !is_noun || start == 0 || (was == 1) == (now == 1) {
        return after.into();
    }
    let ending = if now == 1 { "" } else { "s" };
    format!(
        "{}{ending}{}",
        after[..end].trim_end_matches('s'),
        &after[end..]
    )
}

/// The sentence with new numbers, if it is plain what each of its counts stands for.
fn with_new_counts(text: &str, old: Shape, new: Shape) -> Option<String> {
    let mut result = text.to_owned();
    // The 4 of `4x H100` is a number too.
    let parted = text.replace("x ", "  ");
    for (at, digits) in Vec::from_iter(sizes::numbers(&parted)).into_iter().rev() {
        let after = result[at + digits.len()..].to_owned();
        let Some(scales) = count_at(text, at..at + digits.len()) else {
            continue;
        };
        let count: u64 = digits.parse().ok()?;
        let dues = Vec::from_iter(
            scales
                .iter()
                .filter(|own| own.of(old) == count)
                .map(|own| own.of(new)),
        );
        let rest = match dues[..] {
            [due] => format!("{due}{}", with_ending(&after, count, due)),
            [due, total] if due == total => format!("{due}{}", with_ending(&after, count, due)),
            // On one node, its GPUs were the job's too.
            [due, _] if due > 1 && !text.contains("1x ") => {
                let (gpus, rest) = split_after_gpus(&after)?;
                format!("{due}{gpus} per node{rest}")
            }
            _ => return None,
        };
        result.replace_range(at.., &rest);
    }
    (result != text).then_some(result)
}

/// Parts what follows a count after its ` GPUs`, `x H100` or `x H100 GPUs`.
fn split_after_gpus(after: &str) -> Option<(&str, &str)> {
    let model = after.trim_start_matches(['x', ' ']);
    let rest = model.trim_start_matches(char::is_alphanumeric);
    let has_model = is_gpu_model(&model[..model.len() - rest.len()].to_ascii_lowercase());
    let rest = match has_model {
        true if rest.is_empty() || rest.starts_with([')', ',']) => rest,
        true => rest.strip_prefix(" GPUs")?,
        false => after.strip_prefix(" GPUs")?,
    };
    Some(after.split_at(after.len() - rest.len()))
}
