//! What a plan could not work out.

use rustc_hash::FxHashSet;

use crate::job::{Job, Unchecked};
use crate::lint::wording::brief;
use crate::shell::syntax::ParseError;

pub fn gap(job: &Job, gap: &Unchecked) -> String {
    format!("line {}: {}", job.line(gap.span), gap.reason)
}

/// A line for each Python program that was not found.
pub fn unread(job: &Job) -> impl Iterator<Item = String> {
    job.unread_programs().map(|word| {
        format!(
            "line {}: the program `{}` is not in this repository, so it was not read",
            job.line(word.word),
            brief(word.text())
        )
    })
}

/// What could not be worked out, and the programs that were not read.
pub fn with_unread(job: &Job) -> Vec<String> {
    list(job).into_iter().chain(unread(job)).collect()
}

/// What could not be worked out of the script, and why.
pub fn list(job: &Job) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(refusal) = job.header.refusals.first() {
        lines.push(match refusal.span.in_script() {
            true => {
                format!(
                    "line {}: sbatch refuses this directive; `sbatchlint check` says why",
                    job.line(refusal.span)
                )
            }
            false => "part of sbatch's command line was not understood".into(),
        });
    }
    if let Some(ParseError::Syntax { at, message }) = &job.syntax.error {
        lines.push(format!(
            "line {}: nothing below the header was read, because {message}",
            job.line(at.span())
        ));
    }
    let general = [
        (
            job.header.is_heterogeneous(),
            "the job is heterogeneous, and only its first component is shown",
        ),
        (
            job.allocation.nodes.is_none(),
            "the header leaves the number of nodes open",
        ),
        (
            job.allocation.nodes.is_some_and(|nodes| !nodes.is_sure())
                && job.subject.submission.options.is_none(),
            "the header gives no --nodes, so one node is assumed",
        ),
        (
            job.request.exclusive && job.allocation.gpus.is_none(),
            "the header asks for whole nodes, and only a cluster profile can say how many GPUs that is",
        ),
        (
            job.allocation.tasks.is_some_and(|tasks| tasks.is_sure())
                && job
                    .allocation
                    .spans_nodes()
                    .is_some_and(|nodes| nodes.is_sure())
                && job
                    .allocation
                    .tasks_per_node
                    .is_some_and(|each| !each.is_sure()),
            "the header gives only a total of tasks, which Slurm need not spread as evenly as this",
        ),
    ];
    lines.extend(
        general
            .iter()
            .filter(|entry| entry.0)
            .map(|entry| entry.1.to_string()),
    );
    let unseen = job
        .trace
        .unseen
        .iter()
        .filter(|span| !job.text(**span).is_empty());
    lines.extend(unseen.map(|&span| {
        format!(
            "line {}: `{}` was not followed, and may set any variable",
            job.line(span),
            brief(job.text(span))
        )
    }));
    lines.extend(job.unchecked().iter().map(|own| gap(job, own)));
    let mut seen = FxHashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
    lines
}
