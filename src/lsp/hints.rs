//! The arithmetic of each launch, shown after it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::buffer::View;
use super::positions::{Position, Range};
use crate::report::plan;

pub fn within(view: View, range: Range) -> Option<Vec<Value>> {
    let job = view.job()?;
    let mut lines = BTreeMap::<usize, Vec<String>>::new();
    for launch in job.parallel_launches() {
        let sums = lines.entry(job.line(job.in_script(job.call(launch.call).span()).after())).or_default();
        let sum = plan::arithmetic(launch);
        if sums.len() < 3 && !sums.contains(&sum) {
            sums.push(sum);
        }
    }
    let hints = lines.into_iter().filter_map(|(line, mut sums)| {
        // A loop may launch something else on every turn.
        sums.iter_mut().skip(2).for_each(|sum| *sum = "…".into());
        let position = Position::at(view.file, view.file.line_range(line).end);
        (range.start.line..=range.end.line)
            .contains(&position.line)
            .then(|| json!({"position": position, "label": sums.join("; "), "paddingLeft": true}))
    });
    Some(hints.collect())
}
