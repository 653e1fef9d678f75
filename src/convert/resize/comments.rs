//! Brings the counts in comments and messages up to date. A comment that cannot follow is dropped.

use rustc_hash::FxHashMap;

use super::sentences::{
    NUMBERS, count_at, counts_in_other_script, labels_old_count, names_old_count, number,
    with_new_counts, with_new_value,
};
use crate::convert::emit::{Draft, comments, messages};
use crate::convert::read::sizes::{self, Scale, Shape};
use crate::text::edit::Edit;
use crate::text::source::Span;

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
const ON_ONE_NODE: [&str; 4] = [
    "on a single node",
    "on this single node",
    "on one node",
    "on the single node",
];
/// With these it works a number out, which holds only if every one of its numbers is a count.
const ARITHMETIC: [&str; 7] = ["=", "*", "×", " x ", "→", "->", "total"];
/// One with any of these words is about the cluster or about other jobs, and holds at any size.
const GENERAL: [&str; 9] = [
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
    let old_options = changed_options(draft);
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
        // What a node has is a fact about the cluster.
        let has = words
            .iter()
            .position(|word| word == "has" || word == "have");
        let claimed = &words[..has.unwrap_or(words.len())];
        !words.iter().any(|word| GENERAL.contains(&&word[..]))
            && (is_stale && has.is_none()
                || is_for_all_workers(text, old, new)
                || names_old_count(claimed, old, new)
                || labels_old_count(text, old, new)
                || counts_in_other_script(text, old, new)
                || old_options.iter().any(|own| quotes(text, own)))
    };
    let with_numbers = |text: &str| {
        let small = text.to_ascii_lowercase();
        let has_number_word = comments::words(&text.replace('-', " "))
            .iter()
            .any(|word| NUMBERS.contains(&&word[..]))
            && !(old.nodes == new.nodes && ON_ONE_NODE.iter().any(|own| text.contains(own)));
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
    let reworded = |text: &str, _| {
        let phrase = ON_ONE_NODE
            .iter()
            .find(|own| text.contains(*own) && text.contains("GPU"));
        let on_each = phrase
            .filter(|_| old.gpus == new.gpus)
            .map(|own| text.replace(own, "on each node"));
        let is_true = |new: &String| !is_false(new, false);
        (with_numbers(text).filter(|new| !old_options.iter().any(|own| quotes(new, own))))
            .or(on_each.filter(is_true))
            .or(comments::without_aside(text)
                .filter(|own| !beside.contains_key(text) || !own.contains(char::is_numeric))
                .filter(is_true))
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
        with_numbers,
    );
    tell_of_names(draft, old, new);
}

/// Each `--name=number` whose number changes.
fn changed_options(draft: &Draft) -> Vec<String> {
    let (job, file) = (draft.job, &draft.job.files[0]);
    let option = |edit: &Edit| {
        let before = file
            .line_before(edit.span.start as usize)
            .strip_suffix(['=', ' '])?;
        let (name, number) = (before.rsplit(' ').next()?, job.text(edit.span));
        (name.starts_with("--") && number.parse::<u64>().is_ok())
            .then(|| format!("{name}={number}"))
    };
    let mut options: Vec<String> = draft.edits.iter().filter_map(option).collect();
    options.sort_unstable();
    options.dedup();
    options
}

fn quotes(text: &str, option: &str) -> bool {
    let mut rests = text.split(option).skip(1);
    rests.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Does it give a speed-up, or work the whole batch out with the old number of workers?
fn is_for_all_workers(text: &str, old: Shape, new: Shape) -> bool {
    let small = text.to_ascii_lowercase();
    is_about_changed_workers(text, old, new)
        && (worker_factors(text, old).next().is_some()
            || small.contains("speed") && small.contains(|c: char| c.is_ascii_digit()))
}

fn is_about_changed_workers(text: &str, old: Shape, new: Shape) -> bool {
    let small = text.to_ascii_lowercase();
    Scale::BOTH.of(old) != Scale::BOTH.of(new)
        && OF_ALL_WORKERS.iter().any(|own| small.contains(own))
}

/// Each place where the old number of workers is a factor.
fn worker_factors(text: &str, old: Shape) -> impl Iterator<Item = (usize, &str)> {
    let signs = ['*', '×', 'x'];
    sizes::numbers(text).filter(move |&(at, digits)| {
        digits.parse() == Ok(Scale::BOTH.of(old))
            && (text[..at].trim_end().ends_with(signs)
                || text[at + digits.len()..].trim_start().starts_with(signs))
    })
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
        if !is_about_changed_workers(text, old, new) || draft.touches(span) {
            continue;
        }
        match Vec::from_iter(worker_factors(text, old))[..] {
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
