//! The rules, by group. A rule asks the `Job`, returns early on anything unknown, and reports.

mod cluster;
pub mod comments;

use super::Rule;

pub static GROUPS: &[&[Rule]] = &[cluster::RULES, comments::RULES];
