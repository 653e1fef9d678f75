//! One JSON array, with a finding on each line.

use super::Diagnostic;

pub const FRAME: [&str; 3] = ["[", ",", "\n]\n"];

pub fn render(diagnostic: &Diagnostic) -> String {
    format!("\n{}", serde_json::to_string(diagnostic).unwrap_or_default())
}
