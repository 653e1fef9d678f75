//! The rules, by group. A rule asks the `Job`, returns early on anything unknown, and reports.

pub mod comments;

use super::Rule;

pub static GROUPS: &[&[Rule]] = &[comments::RULES];
