//! A batch that the program shares out has to divide among the new workers.

use super::own_files;
use crate::convert::outcome::{Note, Notes, Outcome, decline, place};
use crate::convert::read::{program, sizes};
use crate::job::{Job, Launch};
use crate::text::source::Span;

/// Settings that count the samples of all workers, whatever the program. The last is detectron2's.
const GLOBAL: [&str; 3] = ["global_batch_size", "total_batch_size", "ims_per_batch"];
const OF_WORKER: [&str; 3] = ["batch_size", "local_batch_size", "micro_batch_size"];
/// What programs call the number of their workers.
const WORKERS: [&str; 4] = ["world_size", "num_tasks", "num_processes", "num_replicas"];

pub fn divides<'a>(
    job: &Job<'a>,
    launch: &Launch<'a>,
    (old, new): (u64, u64),
    notes: &mut Notes,
) -> Outcome<()> {
    // The rules judge the trainers that they know, whose other sizes count too.
    if old.is_multiple_of(new) || job.global_batch(launch).is_some() {
        return Ok(());
    }
    let shared = shared_out(job);
    let is_batch = |name: &str| {
        let name = plain(name);
        GLOBAL.contains(&&name[..]) || shared.as_ref().is_some_and(|own| own.0 == name)
    };
    let mut sizes = given(job, launch, &is_batch);
    if sizes.is_empty() {
        let entries = own_files::entries(job, launch, true).filter(|own| is_batch(own.name));
        sizes.extend(entries.filter_map(|own| Some((own.value.parse().ok()?, own.line()))));
    }
    if sizes.is_empty() {
        sizes = defaults(job, &is_batch);
    }
    // A batch that the script gives each worker is the unit in which the whole is shared.
    let is_of_worker = |name: &str| OF_WORKER.contains(&&plain(name)[..]) && !is_batch(name);
    let each = given(job, launch, &is_of_worker).first().map(|own| own.0);
    for each in [1].into_iter().chain(each) {
        let [was, now] = [old, new].map(|workers| workers.saturating_mul(each));
        let mut all = sizes.iter();
        if let Some((size, line)) =
            all.find(|own| own.0.is_multiple_of(was) && !own.0.is_multiple_of(now))
        {
            let unit = if each > 1 {
                format!(" in batches of {each}")
            } else {
                String::new()
            };
            let reason = format!(
                "the batch of {size} in {line} is shared among the workers, and does not divide among {new}{unit}"
            );
            let help = format!("change {line} to a multiple of {now}");
            return decline(job, job.launch_span(launch), reason, help);
        }
    }
    if let Some((_, span)) = shared.filter(|_| sizes.is_empty()) {
        notes.add(Note::Assumes(format!(
            "the batch that {} shares out divides among {new} workers",
            place(job, span)
        )));
    }
    Ok(())
}

/// `--train.batch-size` is `batch_size`.
fn plain(name: &str) -> String {
    let last = name.rsplit('.').next().unwrap_or(name);
    last.trim_start_matches(['-', '+'])
        .replace('-', "_")
        .to_ascii_lowercase()
}

/// The name of a batch that a line divides by the workers, as in `args.batch_size // world_size`.
fn shared_out(job: &Job) -> Option<(String, Span)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    program::mentions(job, "batch").find_map(|place| {
        let file = job.file(place);
        let (before, after) = (
            file.line_before(place.start as usize),
            file.line_after(place.end as usize),
        );
        let (start, end) = (
            &before[before.trim_end_matches(is_in_name).len()..],
            after.split(|c| !is_in_name(c)).next()?,
        );
        let rest = after[end.len()..].trim_start_matches(['"', '\'', ']', ' ']);
        let (divisor, name) = (rest.strip_prefix(['/', '%'])?, format!("{start}batch{end}"));
        let is_by_workers = GLOBAL.contains(&&name[..]) && rest.starts_with('%')
            || WORKERS.iter().any(|own| divisor.contains(own));
        (is_by_workers && name.contains("size") && !before.contains('#'))
            .then(|| (plain(&name), place))
    })
}

/// The sizes among the arguments, as `name=8` or `name 8`, with their lines.
fn given(job: &Job, launch: &Launch, is_batch: &dyn Fn(&str) -> bool) -> Vec<(u64, String)> {
    let args = launch.program.args;
    let size = |at: usize| {
        let (name, arg) = match args[at].text().split_once('=') {
            Some((name, _)) => (name, args[at]),
            None => (args[at].text(), *args.get(at + 1)?),
        };
        // As in `${BATCH:-8}`, the plain submission counts.
        let digits = arg.text().trim_end_matches('}').rsplit(['=', '-']).next()?;
        let written = arg.value.parts.last()?.span.or(arg.word);
        is_batch(name).then_some((digits.parse().ok()?, place(job, written)))
    };
    (0..args.len()).filter_map(size).collect()
}

/// The sizes that the program's constants and the defaults of its options give.
fn defaults(job: &Job, is_batch: &dyn Fn(&str) -> bool) -> Vec<(u64, String)> {
    let size = |mention: Span| {
        let file = job.file(mention);
        let line = file.line(file.line_of(mention.start as usize));
        let (at, digits) = sizes::numbers(line).next()?;
        is_batch(own_files::assigned_name(&line[..at])?)
            .then_some((digits.parse().ok()?, place(job, mention)))
    };
    program::mentions(job, "batch").filter_map(size).collect()
}
