//! One JSON array, with a finding on each line.

use super::is_unprintable;

pub const FRAME: [&str; 3] = ["[", ",", "\n]\n"];

/// One item of an array. JSON lets some characters that steer a terminal stand bare; here they are escaped too.
pub fn render(item: &impl serde::Serialize) -> String {
    let text = serde_json::to_string(item).unwrap_or_default();
    let mut line = String::from("\n");
    for piece in text.split_inclusive(is_unprintable) {
        let last = piece.chars().next_back().filter(|&c| is_unprintable(c));
        line += &piece[..piece.len() - last.map_or(0, char::len_utf8)];
        line.extend(last.map(|c| format!("\\u{:04x}", u32::from(c))));
    }
    line
}
