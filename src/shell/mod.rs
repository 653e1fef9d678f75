//! What bash does: syntax, words, values and evaluation. Nothing here knows about Slurm.

mod arg;
pub mod eval;
mod input;
mod layers;
mod marks;
pub mod options;
mod part;
mod pattern;
pub mod quote;
pub mod syntax;
mod value;

use crate::text::bytes::ByteSet;
pub use arg::Arg;
pub use input::{HOLE, Input, Text};
pub use layers::{Layers, Quote};
pub use marks::Marks;
pub use part::{Bounds, Kind, Part, Symbol, Via};
pub use value::Value;

/// Is this a name that a variable may have?
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable name that starts `text`.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    const IN_NAME: ByteSet = ByteSet::alphanumeric_and(b"_");
    IN_NAME.run(text.as_bytes())
}

/// The last component of a path.
pub fn base_name(path: &str) -> &str {
    &path[path
        .bytes()
        .rposition(|byte| byte == b'/')
        .map_or(0, |slash| slash + 1)..]
}
