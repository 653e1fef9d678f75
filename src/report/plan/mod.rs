//! What a job will do, for people and as JSON.

pub mod against;
mod json;
mod launch;
pub mod overview;
mod picture;
mod ray;
mod training;
mod unknowns;
mod verdict;

use super::printable;
use crate::job::{Job, Launch};
use crate::lint::wording::plural;
use crate::slurm::{Count, values};
pub use json::Json;
pub use launch::arithmetic;
pub use verdict::{short, verdict};

/// More launches than this would not fit on a screen.
const MAX_LAUNCHES: usize = 12;
/// And more programs than these would not fit on a line.
const MAX_NAMES: usize = 6;

fn counted(count: Option<Count>, noun: &str) -> String {
    count.map_or(format!("? {noun}s"), |count| plural(count.n, noun))
}

/// 0 only if the job is known to get none.
fn gpus(job: &Job) -> Option<u64> {
    // Some sites give whole nodes unasked, and a script that uses GPUs without asking is for such a site.
    let uses_some = job.steps.iter().any(|step| step.request.asks_for_gpus())
        || job
            .launches
            .iter()
            .any(|launch| launch.worker_launcher().is_some());
    let has_none = !job.request.asks_for_gpus()
        && !job.request.exclusive
        && !job.request.partial
        && !uses_some;
    job.allocation
        .gpus
        .map(|gpus| gpus.n)
        .or(has_none.then_some(0))
}

pub fn gpu_hours(job: &Job) -> Option<f64> {
    let runs = job.header.array().map_or(1, |array| array.count.max(1));
    Some(job.allocation.gpus?.n as f64 * job.time_minutes()? as f64 * runs as f64 / 60.0)
}

/// The whole plan, fit for showing. For a script that submits jobs, theirs follow.
pub fn text(job: &Job) -> String {
    let mut text = if job.only_submits() {
        shown(job, &indented(&unknowns::with_unread(job)))
    } else {
        own_text(job)
    };
    for (submitted, next) in job.submitted_jobs().take(MAX_LAUNCHES) {
        let heading = format!(
            "{}, line {}, submits",
            job.subject.name,
            job.line(submitted.word)
        );
        text += &format!(
            "{}{}{}",
            if text.is_empty() { "" } else { "\n" },
            shown(job, &[heading]),
            job.redactor().mask(&own_text(&next))
        );
    }
    text + &more(job.submitted.len()).map_or(String::new(), |more| format!("\n{more}\n"))
}

fn own_text(job: &Job) -> String {
    let mut lines = vec![format!("{}: {}", job.subject.name, allocation(job))];
    lines.extend(indented(&places(job)));
    lines.extend(ray::cluster(job).map(|cluster| format!("  starts {cluster}")));
    let heading = |own: &Launch| {
        (
            launch::place(job, own),
            launch::branch(job, own),
            arithmetic(own),
        )
    };
    let launches: Vec<&Launch> = job
        .launches
        .iter()
        .filter(|own| !own.is_direct() || is_read(own))
        .collect();
    let runs: Vec<_> = launches.chunk_by(|a, b| heading(a) == heading(b)).collect();
    for run in runs.iter().take(MAX_LAUNCHES) {
        let (place, branch, _) = heading(run[0]);
        let turns = if run.len() > 1 {
            format!(", {} times", run.len())
        } else {
            String::new()
        };
        let heading = format!(
            "{place}{turns}{}",
            branch.map_or(String::new(), |branch| format!(", when {branch}"))
        );
        lines.push(String::new());
        if run[0].is_housekeeping() {
            lines.push(format!(
                "{heading}: {}, in {}",
                launch::chain(job, run[0])[0],
                counted(run[0].layout.tasks, "task")
            ));
        } else {
            lines.push(heading);
            lines.extend(
                launch::lines(job, run[0])
                    .into_iter()
                    .map(|line| format!("  {line}")),
            );
        }
    }
    lines.extend(
        more(runs.len())
            .into_iter()
            .flat_map(|more| [String::new(), more]),
    );
    if job.parallel_launches().next().is_none() {
        let names: Vec<_> = job
            .launches
            .iter()
            .take(MAX_NAMES)
            .map(|launch| launch.program.name())
            .collect();
        let programs = if names.is_empty() {
            "the script".into()
        } else {
            names.join(", ")
        };
        lines.extend([
            String::new(),
            format!("No srun or launcher: only the first node runs {programs}."),
        ]);
    }
    let unknowns = unknowns::with_unread(job);
    if !unknowns.is_empty() {
        lines.extend([String::new(), "unchecked".into()]);
        lines.extend(indented(&unknowns));
    }
    shown(job, &lines)
}

/// Were files read for it? Then there is something to show even of a program that the batch shell simply runs.
fn is_read(launch: &Launch) -> bool {
    launch.inputs.entry.is_some() || !launch.inputs.configurations.is_empty()
}

fn more(count: usize) -> Option<String> {
    (count > MAX_LAUNCHES)
        .then(|| format!("and {} more; --format json lists all", count - MAX_LAUNCHES))
}

fn indented(lines: &[String]) -> Vec<String> {
    let shown = lines
        .iter()
        .take(MAX_LAUNCHES)
        .cloned()
        .chain(more(lines.len()));
    shown.map(|line| format!("  {line}")).collect()
}

/// Where the job runs, and where its logs go.
fn places(job: &Job) -> Vec<String> {
    let told = |name| {
        job.header
            .options()
            .get(name)
            .map(|option| option.value().text)
    };
    let queue = ["partition", "account", "qos", "constraint"]
        .into_iter()
        .filter_map(|name| Some(format!("{name} {}", told(name)?)));
    let mut lines: Vec<_> = Some(queue.collect::<Vec<_>>().join(", "))
        .filter(|queue| !queue.is_empty())
        .into_iter()
        .collect();
    let errors = told("error").filter(|_| told("error") != told("output"));
    let errors = errors.map_or(String::new(), |path| format!(", errors to {path}"));
    let here = if job.subject.submission.is_real() {
        "this folder"
    } else {
        "the folder of submission"
    };
    lines.push(format!(
        "starts in {}, and logs to {}{errors}",
        told("chdir").unwrap_or(here),
        log(job)
    ));
    lines
}

/// The pattern for the name of the file that takes standard output.
fn log<'a>(job: &Job<'a>) -> &'a str {
    let default = if job.header.options().has("array") {
        "slurm-%A_%a.out"
    } else {
        "slurm-%j.out"
    };
    job.header
        .options()
        .get("output")
        .map_or(default, |option| option.value().text)
}

/// One launch's part of the plan, fit for showing.
pub fn launch<'a>(job: &Job<'a>, launch: &Launch<'a>) -> String {
    shown(job, &launch::lines(job, launch))
}

fn shown(job: &Job, lines: &[String]) -> String {
    let redactor = job.redactor();
    lines
        .iter()
        .map(|line| printable(&redactor.mask(line)) + "\n")
        .collect()
}

fn allocation(job: &Job) -> String {
    let (held, options) = (&job.allocation, job.header.options());
    let mut text = format!(
        "{}, {}",
        counted(held.nodes, "node"),
        counted(held.tasks, "task")
    );
    if job.request.asks_for_gpus() || held.gpus.is_some() {
        text += &format!(", {}", counted(held.gpus, "GPU"));
    }
    text += &if job.request.exclusive {
        ", whole nodes".into()
    } else {
        format!(", {}", counted(held.cpus, "CPU"))
    };
    if let Some(memory) = options
        .known("mem")
        .and_then(values::megabytes)
        .filter(|&size| size > 0)
    {
        text += &format!(", {} a node", values::spell_megabytes(memory));
    }
    if let Some(array) = job.header.array() {
        text += &format!(", in each of {}", plural(array.count, "array task"));
    }
    text += &job.time_minutes().map_or(String::new(), |minutes| {
        format!(", for {}", values::spell_minutes(minutes))
    });
    text + &gpu_hours(job).map_or(String::new(), |hours| {
        format!(" ({} GPU-hours)", (hours * 10.0).round() / 10.0)
    })
}
