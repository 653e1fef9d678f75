//! Finds where the script depends on the job's size without stating a count.

use std::collections::BTreeSet;

use crate::convert::compare::working_launches;
use crate::convert::outcome::{Outcome, decline};
use crate::convert::read::sizes::{self, Shape};
use crate::job::program::Behaviour;
use crate::job::{Job, Launch, Tasks};
use crate::lint::wording::plural;
use crate::shell::eval::Read;
use crate::shell::options::Setting;
use crate::slurm::Count;
use crate::slurm::variables::canonical;
use crate::text::source::Span;

/// Declines what no edit of a count can follow.
pub fn can_follow(job: &Job, old: Shape, new: Shape) -> Outcome<()> {
    let repeated = working_launches(job).find(|launch| {
        sizes::is_whole(job, launch, old)
            && launch.worker_launcher().is_some()
            && launch.copies_per_node().is_some_and(|copies| copies.n > 1)
    });
    if let Some(launch) = repeated {
        let reason = "each node starts this launcher several times";
        return decline(
            job,
            job.launch_span(launch),
            reason,
            "give it one task on each node",
        );
    }
    for launch in working_launches(job)
        .filter(|launch| sizes::is_whole(job, launch, old) && old.gpus != new.gpus)
    {
        if let Tasks::Passing(test) = launch.tasks {
            let reason = "only the tasks that pass this test run the program, so its workers may not follow the GPUs";
            return decline(job, test, reason, "resize it by hand");
        }
        if let Some(each) = launch
            .worker_launcher()
            .and_then(|own| own.workers)
            .filter(|each| each.n > old.gpus || old.gpus > 1 && uses_one_gpu(job, launch, *each))
        {
            let reason = format!(
                "each node has {} for {}, so the workers do not follow the GPUs",
                plural(each.n, "worker"),
                plural(old.gpus, "GPU")
            );
            return decline(
                job,
                job.launch_span(launch),
                reason,
                "make the two agree first",
            );
        }
    }
    let uses_whole_node = |launch: &&Launch| {
        let each = launch.workers_per_node();
        !sizes::is_whole(job, launch, old)
            && each.is_some_and(|each| each.n == old.gpus && each.n > 1)
    };
    if let Some(launch) = working_launches(job)
        .find(uses_whole_node)
        .filter(|_| old.gpus != new.gpus)
    {
        let reason =
            "this launch runs on some of the job's nodes, with a worker for each of the old GPUs";
        return decline(job, job.launch_span(launch), reason, "resize it by hand");
    }
    if let Some(at) = share_of_node(job).filter(|_| old.gpus != new.gpus) {
        let reason = "this shares something out by the nodes alone, so it may take the GPUs of each for granted";
        return decline(job, at, reason, "divide by the number of workers");
    }
    let steps = working_launches(job).filter_map(|launch| job.step_of(launch));
    let lists_slots = |own: &&Setting| own.typed != "f" && own.value().text.contains(':');
    if let Some(hosts) = steps
        .filter_map(|step| step.options.get("host"))
        .find(lists_slots)
    {
        let reason = "this lists the old hosts and their slots";
        let help = "remove it, since mpirun takes those from Slurm";
        return decline(job, hosts.span(), reason, help);
    }
    match test_of_gpu_count(job.subject.file, old.gpus).filter(|_| old.gpus != new.gpus) {
        Some(at) => decline(
            job,
            at,
            "this may test the number of GPUs",
            "remove it, or resize the job by hand",
        ),
        None => Ok(()),
    }
}

/// As in `$((4096 / SLURM_NNODES))`. Slurm's totals and the script's own give a node's count instead.
fn share_of_node(job: &Job) -> Option<Span> {
    let divides_constant = |read: &&Read| {
        let before = job.file(read.span).line_before(read.span.start as usize);
        let dividend = before.trim_end().strip_suffix('/');
        dividend.is_some_and(|own| {
            own.trim_end().ends_with(|c: char| c.is_ascii_digit()) && own.ends_with(' ')
        })
    };
    let mut counts =
        (job.trace.reads.iter()).filter(|read| canonical(read.name) == "SLURM_JOB_NUM_NODES");
    counts.find(divides_constant).map(|read| read.span)
}

/// Is it a launcher's only worker on a node, in a program that shows no sign of using more GPUs?
fn uses_one_gpu(job: &Job, launch: &Launch, each: Count) -> bool {
    let stays_alone = |own: &Behaviour| {
        let first = own.first();
        !first.groups.is_empty() && first.spawns.is_empty() && !first.drives_several_gpus
    };
    each.n == 1 && !job.spreads_work(launch, each) && job.behaviour(launch).is_some_and(stays_alone)
}

/// An assertion, or a comparison with `gpus`, in a script that counts its GPUs as it runs. The evaluator cannot see
/// into inline code, nor know what such a count gives.
fn test_of_gpu_count(text: &str, gpus: u64) -> Option<Span> {
    const COUNTERS: [&str; 2] = ["device_count", "nvidia-smi"];
    const COMPARISONS: [&str; 10] = [
        "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "==", "!=", ">=", "<",
    ];
    COUNTERS.iter().find(|counter| text.contains(*counter))?;
    let is_with_gpus = |&(at, operator): &(usize, &str)| {
        let rest = text[at + operator.len()..].trim_start_matches([' ', '"', '\'']);
        rest.split(|c: char| !c.is_ascii_digit())
            .next()
            .is_some_and(|number| number.parse() == Ok(gpus))
    };
    let comparisons = COMPARISONS
        .iter()
        .flat_map(|operator| text.match_indices(operator))
        .filter(is_with_gpus);
    let (at, test) = comparisons.chain(text.match_indices("assert ")).next()?;
    Some(Span::new(0, at..at + test.len()))
}

/// Declines a script that deals its GPUs out by number, as a loop does, and would not deal out the new ones.
pub fn has_followed(job: &Job, resized: &Job, old: Shape, new: Shape) -> Outcome<()> {
    let (Some((before, at)), Some((after, _))) = (named_gpus(job), named_gpus(resized)) else {
        return Ok(());
    };
    let are_all = |ids: &BTreeSet<u64>, shape: Shape| ids.iter().copied().eq(0..shape.gpus);
    let are_held = |ids: &BTreeSet<u64>, shape: Shape| ids.iter().all(|&id| id < shape.gpus);
    if are_all(&before, old) && !are_all(&after, new)
        || are_held(&before, old) && !are_held(&after, new)
    {
        let reason = format!(
            "this picks among {} GPUs by number, and each node would have {}",
            old.gpus, new.gpus
        );
        return decline(
            job,
            at,
            reason,
            "take the numbers from $SLURM_GPUS_ON_NODE, or change them first",
        );
    }
    Ok(())
}

/// The GPUs that the script's own lists name in all, and the last such list.
fn named_gpus(job: &Job) -> Option<(BTreeSet<u64>, Span)> {
    let (mut ids, mut last) = (BTreeSet::new(), None);
    let lists = job
        .trace
        .assignments
        .iter()
        .filter(|set| set.name.ends_with("_VISIBLE_DEVICES"));
    for set in lists.filter(|set| set.span != Span::NOWHERE) {
        ids.extend(
            set.value
                .known()?
                .split(',')
                .filter_map(|id| id.trim().parse::<u64>().ok()),
        );
        last = Some(set.span);
    }
    Some((ids, last?))
}
