//! Small helpers for messages.

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'c>(typed: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    within(typed, 1 + typed.len().min(60) / 5, candidates)
}

/// The nearest candidate that is at most `most` edits away.
pub fn within<'c>(typed: &str, most: usize, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let near =
        candidates.into_iter().filter(|candidate| typed.len() <= 80 && candidate.len().abs_diff(typed.len()) <= most);
    near.map(|candidate| (strsim::osa_distance(typed, candidate), candidate))
        .filter(|pair| pair.0 <= most)
        .min()
        .map(|pair| pair.1)
}

/// "; did you mean `x`?", or nothing.
pub fn did_you_mean<'c>(typed: &str, candidates: impl IntoIterator<Item = &'c str>) -> String {
    nearest(typed, candidates).map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

/// "1 node", "2 nodes".
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!(
        "{count} {noun}{}",
        if count == 1 {
            ""
        } else if noun.ends_with(['x', 'h', 's']) {
            "es"
        } else {
            "s"
        }
    )
}

/// The start of a text, on one line. It is cut between words only, since half a token would escape the redactor.
pub fn brief(text: &str) -> String {
    let mut short = String::new();
    for word in text.split_whitespace().filter(|word| *word != "\\") {
        if short.len() + word.len() > 70 {
            return short + "…";
        }
        short = if short.is_empty() { word.into() } else { short + " " + word };
    }
    short
}
