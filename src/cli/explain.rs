//! `sbatchlint explain`.

use super::{Exit, Failure, print};
use crate::lint;

pub fn run(name: Option<&str>) -> Result<Exit, Failure> {
    let listed: Vec<_> = lint::rules().filter(|rule| name.is_none_or(|name| name == rule.group)).collect();
    if let (Some(name), true) = (name, listed.is_empty()) {
        return print(lint::rule(name).map_err(Failure::Message)?.page);
    }
    let groups = listed.chunk_by(|a, b| a.group == b.group).map(|group| {
        let rows: String = group.iter().map(|rule| format!("  {:<28} {}\n", rule.name, rule.summary())).collect();
        format!("{}\n{rows}", group[0].group)
    });
    print(groups.collect::<Vec<_>>().join("\n"))
}
