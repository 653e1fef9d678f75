//! How `preflight` ends: the plan in a few lines, and one verdict.

use super::{allocation, launch, places, ray, shown, training, unknowns};
use crate::job::{Job, Launch};
use crate::lint::wording::plural;
use crate::lint::{Finding, Severity};

/// The launch with the most workers, or else the last that does any work.
fn main_launch<'j, 'a>(job: &'j Job<'a>) -> Option<&'j Launch<'a>> {
    let size = |launch: &&Launch| {
        (
            !launch.is_direct(),
            launch.workers().map_or(u64::MAX, |workers| workers.n),
        )
    };
    job.launches
        .iter()
        .filter(|launch| !launch.is_housekeeping() && !launch.starts_ray())
        .max_by_key(size)
}

pub fn short(job: &Job) -> String {
    let mut lines = vec![format!("{}: {}", job.subject.name, allocation(job))];
    let mut details = places(job);
    if let Some(own) = main_launch(job) {
        details.extend(launch::chain(job, own));
        details.extend((!own.is_direct()).then(|| launch::arithmetic(own)));
        details.extend(training::lines(job, own));
    }
    lines.extend(details.iter().map(|line| format!("  {line}")));
    shown(job, &lines)
}

/// "32 workers on 4 nodes".
fn size(job: &Job) -> String {
    let own = main_launch(job).filter(|launch| !job.is_opaque(launch));
    let nodes = own.and_then(Launch::nodes).or(job.allocation.nodes);
    let nodes = nodes.map_or("an open number of nodes".into(), |nodes| {
        plural(nodes.n, "node")
    });
    match (
        ray::cluster(job),
        own.and_then(|launch| Some((launch, launch.workers()?))),
    ) {
        (Some(cluster), _) => cluster,
        (None, Some((launch, _))) if launch.is_direct() => format!("1 process on {nodes}"),
        (None, Some((_, workers))) => format!("{} on {nodes}", plural(workers.n, "worker")),
        (None, None) => format!("a job on {nodes}"),
    }
}

/// Its first line says whether the job is sound. Any further lines say what was not checked.
pub fn verdict(job: &Job, findings: &[Finding]) -> String {
    let count = |severity: Severity| {
        let count = findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count();
        (count > 0).then(|| plural(count, severity.name()))
    };
    let faults: Vec<_> = [Severity::Error, Severity::Warning]
        .into_iter()
        .filter_map(count)
        .collect();
    let gaps = unknowns::with_unread(job);
    let exceptions = main_launch(job)
        .map(|own| launch::exceptions(job, own))
        .unwrap_or_default();
    let outcome = match (faults.join(" and "), gaps.is_empty()) {
        (faults, true) if !faults.is_empty() => format!("with {faults}"),
        (faults, false) if !faults.is_empty() => format!("with {faults}, and not checked in full:"),
        (_, false) => "with no fault found, but not checked in full:".into(),
        (_, true) if exceptions.is_empty() => "verified".into(),
        (_, true) => format!("verified, unless {}", exceptions.join(", or ")),
    };
    let lines: Vec<_> = std::iter::once(format!("{}, {outcome}", size(job)))
        .chain(super::indented(&gaps))
        .collect();
    shown(job, &lines).trim_end().into()
}
