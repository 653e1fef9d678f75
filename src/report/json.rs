//! One JSON array, with a finding on each line.

use serde::Serialize;

use super::is_unprintable;

pub const FRAME: [&str; 3] = ["[", ",", "\n]\n"];

/// One item of an array.
pub fn render(item: &impl Serialize) -> String {
    String::from("\n") + &escaped(&serde_json::to_string(item).unwrap_or_default())
}

/// A whole document, laid out for reading.
pub fn pretty(document: &impl Serialize) -> String {
    escaped(&serde_json::to_string_pretty(document).unwrap_or_default()) + "\n"
}

/// JSON lets some characters that steer a terminal stand bare; here they are escaped too.
fn escaped(json: &str) -> String {
    let is_bare = |c: char| c != '\n' && is_unprintable(c);
    let mut text = String::with_capacity(json.len());
    for piece in json.split_inclusive(is_bare) {
        let last = piece.chars().next_back().filter(|&c| is_bare(c));
        text += &piece[..piece.len() - last.map_or(0, char::len_utf8)];
        text.extend(last.map(|c| format!("\\u{:04x}", u32::from(c))));
    }
    text
}
