//! Finds the counts of nodes, GPUs and workers in a sentence, and gives it new ones.

use std::ops::Range;

use crate::convert::emit::comments;
use crate::convert::read::sizes::{self, Scale, Shape};

pub const NUMBERS: [&str; 9] = [
    "single", "one", "two", "three", "four", "five", "six", "seven", "eight",
];

/// Reads `4`, `4x`, `40gb` and `four`.
pub fn number(word: &str) -> Option<u64> {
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
        let word = match word {
            _ if is_gpu_model(word) => "gpu",
            // As in `p5.48xlarge`.
            _ if word.ends_with("xlarge") => "node",
            _ => word,
        };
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
pub fn count_at(text: &str, digits: Range<usize>) -> Option<&'static [Scale]> {
    let after = text[digits.end..].replace('-', " ");
    let stands_alone = !after.trim_start().starts_with(char::is_alphanumeric);
    let label = labelled(&text[..digits.start]).filter(|_| stands_alone);
    label.or_else(|| counted(&comments::words(&after)))
}

pub fn labels_old_count(text: &str, old: Shape, new: Shape) -> bool {
    sizes::numbers(text).any(|(at, digits)| {
        let is_stale =
            |own: &Scale| digits.parse() == Ok(own.of(old)) && own.of(new) != own.of(old);
        labelled(&text[..at]).is_some_and(|scales| scales.iter().any(is_stale))
    })
}

/// Does a comment give a number of nodes, GPUs or workers that no longer holds?
pub fn names_old_count(words: &[String], old: Shape, new: Shape) -> bool {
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

/// As in `两卡` or `单机`, or any count that a noun in another script follows directly.
pub fn counts_in_other_script(text: &str, old: Shape, new: Shape) -> bool {
    const NUMERALS: [(char, u64); 6] = [
        ('单', 1),
        ('两', 2),
        ('双', 2),
        ('三', 3),
        ('四', 4),
        ('八', 8),
    ];
    let nouns = [
        ("卡", Scale::BOTH),
        ("机", Scale::NODES),
        ("节点", Scale::NODES),
    ];
    nouns.into_iter().any(|(noun, scale)| {
        let is_old = |before: &str| {
            let before = before.trim_end_matches([' ', '个', '张', '台']);
            let digits = &before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
            let spelt = NUMERALS.iter().find(|own| before.ends_with(own.0));
            digits.parse().ok().or(spelt.map(|own| own.1)) == Some(scale.of(old))
        };
        scale.of(old) != scale.of(new)
            && text.match_indices(noun).any(|(at, _)| is_old(&text[..at]))
    }) || sizes::numbers(text).any(|(at, digits)| {
        let is_old = |own: &Scale| {
            digits.parse() == Ok(own.of(old)) && own.of(old) > 1 && own.of(new) != own.of(old)
        };
        text[at + digits.len()..].starts_with(|c: char| c.is_alphabetic() && !c.is_ascii())
            && [Scale::GPUS, Scale::BOTH].iter().any(is_old)
    })
}

/// A directive's comment with the new value, if the old is its only number.
pub fn with_new_value(text: &str, (was, now): (u64, u64)) -> Option<String> {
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
pub fn with_new_counts(text: &str, old: Shape, new: Shape) -> Option<String> {
    let mut result = text.to_owned();
    // The 4 of `4x H100` is a number too.
    let parted = text.replace("x ", "  ");
    for (at, digits) in Vec::from_iter(sizes::numbers(&parted)).into_iter().rev() {
        let after = result[at + digits.len()..].to_owned();
        let is_of_cluster = text[..at].contains(" has ") || text[..at].contains(" have ");
        let Some(scales) = count_at(text, at..at + digits.len()).filter(|_| !is_of_cluster) else {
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
