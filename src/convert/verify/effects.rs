//! Compares what a program does under its new launcher with what it did.

use std::collections::BTreeSet;

use super::comparison::differs;
use crate::convert::outcome::Outcome;
use crate::convert::plan::{LaunchPlan, Route};
use crate::convert::read::program;
use crate::convert::workload::{Style, Variable};
use crate::job::program::effects::{Effects, Source};
use crate::job::program::{Behaviour, Worker};
use crate::job::{Job, Launch, Subject};
use crate::text::source::Span;

const OTHER_RANK: &str = "would get another rank";

/// A program's behaviour, with the job whose files it points into.
type Seen<'j, 'a> = (&'j Job<'a>, &'j Behaviour<'a>);

pub fn same_effects<'a>(
    plan: &LaunchPlan<'_, 'a>,
    new: &Job<'a>,
    after: &Launch<'a>,
) -> Outcome<()> {
    let route = &plan.route;
    let Some(before) = route.source.behaviour else {
        return match route.goal.reads.is_none() && seems_regrouped(route, new) {
            true => differs(
                route.job,
                route.span(),
                &format!("the program {OTHER_RANK}"),
            ),
            false => Ok(()),
        };
    };
    let difference = match (new.behaviour(after), plan.rests_on_program) {
        (Some(after), true) => difference(plan, (route.job, before), (new, after)),
        (None, true) => Some("could no longer be found".into()),
        (after, false) => after
            .filter(|after| is_regrouped(before, after))
            .map(|_| OTHER_RANK.into()),
    };
    difference.map_or(Ok(()), |what| {
        differs(route.job, route.span(), &format!("the program {what}"))
    })
}

/// A conversion does not rest on a wrapper or a program that `check` reads under an assumption. It may be declined for one.
fn seems_regrouped<'a>(route: &Route<'_, 'a>, new: &Job<'a>) -> bool {
    let (old, launch) = (route.job, route.launch);
    let has_group = |own: &Behaviour| !own.first().groups.is_empty();
    if route.keeps_tasks()
        || !old.is_opaque(launch) && !old.behaviour(launch).is_some_and(has_group)
    {
        return false;
    }
    let as_checked = |job: &Job<'a>| {
        let subject = Subject {
            for_conversion: false,
            skims_program: |_| false,
            ..job.subject
        };
        Job::analyse(job.arena, subject).ok()
    };
    as_checked(old)
        .zip(as_checked(new))
        .is_some_and(|(old, new)| {
            let mut pairs = old.behaviours().zip(new.behaviours());
            pairs.any(|((_, before), (_, after))| {
                before.entry == after.entry && is_regrouped(before, after)
            })
        })
}

fn difference(plan: &LaunchPlan, old: Seen, new: Seen) -> Option<String> {
    let (route, before, after) = (&plan.route, old.1, new.1);
    let opens_port = plan
        .adapter
        .as_ref()
        .is_some_and(|adapter| adapter.opens_port);
    let has_fault = |own: &Behaviour| {
        own.failure().is_some()
            || own
                .first()
                .lightning
                .is_some_and(|(_, fault)| fault.is_some())
    };
    let checks = [
        (
            // What lies beyond an error was not seen, and may need more.
            has_fault(after) && (!has_fault(before) || !route.keeps_tasks()),
            "would stop with an error",
        ),
        (
            after.first().uses_mpi && !before.first().uses_mpi && route.to != Style::Mpirun,
            "would ask MPI for its rank",
        ),
        (
            route.to.is_elastic()
                && !route.from.is_elastic()
                && !opens_port
                && program::has_own_address(new.0, after),
            "would look for a port that nobody opens",
        ),
        (
            after.first().complaints.len() > before.first().complaints.len(),
            "would refuse its arguments",
        ),
    ];
    if let Some((_, what)) = checks.into_iter().find(|check| check.0) {
        return Some(what.into());
    }
    // One that stopped for want of a variable has nothing to compare with.
    if before.failure().is_some() {
        return (after.duplicate_rank().is_some() || after.wrong_size().is_some())
            .then(|| "would not form one group".into());
    }
    let was_bound = route.workload.environment.has_own_gpu;
    let is_bound = was_bound
        && (route.to == Style::Srun
            || plan
                .adapter
                .as_ref()
                .is_some_and(|adapter| adapter.picks_gpu));
    for (worker, was, now) in pairs(before, after) {
        if !same_groups(was, now, route.to) {
            return Some(OTHER_RANK.into());
        }
        if !same_devices(worker, was, now, [was_bound, is_bound]) {
            return Some("would use another GPU".into());
        }
    }
    let is_hidden = |name| {
        plan.adapter
            .as_ref()
            .is_some_and(|adapter| adapter.hidden.contains(&name))
    };
    let is_gained = |own: &&Variable| {
        route
            .workload
            .environment
            .given
            .iter()
            .all(|given| given.name != own.name)
            && !is_hidden(own.name)
    };
    let is_exported = |own: &&Variable| {
        route
            .environment()
            .exported(own.name)
            .is_some_and(|(_, span)| span != Span::NOWHERE)
    };
    let gained = route
        .to
        .variables()
        .iter()
        .filter(|_| route.to != Style::Srun)
        .filter(is_gained);
    let mut changed = plan
        .lost
        .iter()
        .chain(gained)
        .filter(|own| !is_exported(own));
    changed
        .find(|variable| is_noticed(variable, plan, old, new))
        .map(|variable| format!("would read another {}", variable.name))
}

/// The workers that were read both before and after.
fn pairs<'b>(
    before: &'b Behaviour,
    after: &'b Behaviour,
) -> impl Iterator<Item = (Worker, &'b Effects, &'b Effects)> {
    before.samples.iter().filter_map(|(worker, was)| {
        let (_, now) = after.samples.iter().find(|own| own.0 == *worker)?;
        Some((*worker, was, now))
    })
}

/// The rank and the size that a worker has in each of its groups.
fn groups(effects: &Effects) -> BTreeSet<(Option<i64>, Option<i64>)> {
    let groups = effects.groups.iter();
    groups.map(|group| (group.rank.n, group.size.n)).collect()
}

/// Even the fullest adapter leaves the new launcher's own variables, which a program may prefer to the old ones.
fn is_regrouped(before: &Behaviour, after: &Behaviour) -> bool {
    let known = |effects: &Effects| {
        Some(groups(effects)).filter(|own| {
            !own.is_empty() && own.iter().all(|(rank, size)| rank.and(*size).is_some())
        })
    };
    before.failure().is_none()
        && pairs(before, after).any(|(_, was, now)| {
            known(was)
                .zip(known(now))
                .is_some_and(|(was, now)| was != now)
        })
}

fn same_groups(was: &Effects, now: &Effects, to: Style) -> bool {
    // Under torchrun, Lightning takes the launcher's ranks and the table records no group.
    if was.lightning.is_some()
        && now.lightning.is_some()
        && (was.groups.is_empty() || now.groups.is_empty())
    {
        let is_one_of_many =
            |effects: &Effects| effects.groups.iter().all(|group| group.size.n != Some(1));
        return is_one_of_many(was)
            && is_one_of_many(now)
            && (to != Style::Srun || !now.groups.is_empty() || now.read("SLURM_NTASKS").is_none());
    }
    // A default that happens to be the job's size would not follow it.
    let takes_size = |effects: &Effects| {
        effects.uses_mpi || effects.groups.iter().all(|own| own.size.source.is_some())
    };
    groups(was) == groups(now) && (takes_size(now) || !takes_size(was))
}

/// `is_bound` says whether the worker sees only its own GPU, before and after.
fn same_devices(worker: Worker, was: &Effects, now: &Effects, is_bound: [bool; 2]) -> bool {
    // Among the node's GPUs. An index beyond the one GPU that it sees shows which the program meant.
    let places = |effects: &Effects, is_bound: bool| {
        BTreeSet::from_iter(
            effects
                .devices
                .iter()
                .filter_map(|device| match device.index.n? {
                    0 if is_bound && !device.is_own_view => Some((worker.local as i64, None)),
                    index => Some((index, device.view.clone().filter(|_| device.is_own_view))),
                }),
        )
    };
    let (before, after) = (places(was, is_bound[0]), places(now, is_bound[1]));
    // With more GPUs in sight, it has to be seen to pick one.
    let is_shown = is_bound[0] == is_bound[1] || after.iter().any(|place| place.1.is_none());
    is_shown && before == after
}

/// Does the program take the value of a variable that changes, for more than finding the rank that it finds anyway?
fn is_noticed(variable: &Variable, plan: &LaunchPlan, old: Seen, new: Seen) -> bool {
    let (name, (job, after)) = (variable.name, new);
    let is_lost = plan.lost.contains(variable);
    let is_set_by_program = after.first().sets.iter().any(|own| own == name);
    if is_lost && !is_set_by_program && plan.route.source.may_also_read(old.0, name) {
        return true;
    }
    // A library that used to fill it in now finds it there.
    if !is_lost && old.1.first().sets.iter().any(|own| own == name) {
        return false;
    }
    let mut uses = program::uses(job, after, name);
    // As in `get("RANK", get("SLURM_PROCID"))`.
    let has_fallback = |span: &Span| {
        let line = job
            .file(*span)
            .line(job.file(*span).line_of(span.start as usize));
        let names = crate::convert::words::names_in(line);
        names
            .filter_map(Variable::named)
            .any(|other| other.meaning == variable.meaning && other.name != name)
    };
    uses.retain(|span| !has_fallback(span));
    // If it gave the rank in one place and is still read in another, it serves two purposes.
    let had_one_use = program::uses(old.0, old.1, name).len() == 1;
    let is_accounted = uses.len() == 1
        && (feeds(old.1, name) && had_one_use || feeds(after, name) || is_set_by_program);
    !uses.is_empty() && !program::uses(old.0, old.1, name).is_empty() && !is_accounted
}

/// Does a variable give a group its rank or its size, or a process its GPU?
fn feeds(behaviour: &Behaviour, name: &str) -> bool {
    behaviour.samples.iter().any(|(_, effects)| {
        let groups = effects
            .groups
            .iter()
            .flat_map(|group| [&group.rank, &group.size]);
        let mut numbers = groups.chain(effects.devices.iter().map(|device| &device.index));
        numbers.any(
            |number| matches!(&number.source, Some(Source::Variable(read)) if read.name == name),
        ) || effects.lightning.is_some_and(|(site, _)| {
            effects
                .read(name)
                .is_some_and(|read| read.span == site.span)
        })
    })
}
