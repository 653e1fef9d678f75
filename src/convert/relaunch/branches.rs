//! Words whose value depends on a branch that cannot be decided.
//!
//! The analysis goes on with one of the possibilities, and a conversion must hold for all of them.

use rustc_hash::FxHashSet;

use super::styles::STEP_COUNTS;
use super::{Outcome, decline};
use crate::job::{Job, Launch, Starter};
use crate::lint::wording::brief;
use crate::shell::{Arg, Kind, Marks, Value};
use crate::slurm::Tool;

/// The values that this may have.
pub fn possibilities(value: Value) -> Vec<Value> {
    let (mut open, mut found, mut seen) = (vec![value], Vec::new(), FxHashSet::default());
    while let Some(value) = open.pop() {
        match value.lone().map(|part| part.kind) {
            // Branches share their earlier choices, which would otherwise double with each one.
            Some(Kind::Either(choices)) if seen.insert(choices.as_ptr()) => open.extend(choices.iter()),
            Some(Kind::Either(_)) => {}
            _ => found.push(value),
        }
    }
    found
}

pub fn is_undecided(arg: &Arg) -> bool {
    arg.value.has(Marks::PICKED) || arg.value.parts.iter().any(|part| matches!(part.kind, Kind::Either(_)))
}

/// Declines at an undecided word. `role` says what it is to the launch.
pub fn undecided<T>(job: &Job, arg: &Arg, role: &str) -> Outcome<T> {
    decline(
        job,
        arg.word,
        format!("`{}` {role}, and its value depends on a branch that cannot be decided", brief(job.text(arg.word))),
        "give it one value, or write the launch out in each branch",
    )
}

/// Declines if another way through the script may give the launcher other options, or srun other counts.
pub fn is_one_launch(job: &Job, launch: &Launch) -> Outcome<()> {
    let picked = |arg: &&Arg| arg.value.has(Marks::PICKED);
    let others = |call: usize, arg: &Arg| -> Vec<Value> {
        let written = job.call(call).args.iter().filter(|own| own.word == arg.word && is_undecided(own));
        written.flat_map(|own| possibilities(own.value)).collect()
    };
    if let Some(launcher) = &launch.launcher {
        let may_be_option =
            |arg: &&Arg| others(launcher.call, arg).iter().any(|other| other.prefix().trim_start().starts_with('-'));
        let program = launcher.operands.first().filter(picked).filter(may_be_option);
        if let Some(arg) = launcher.words.iter().find(picked).or(program) {
            return undecided(job, arg, "may hold the launcher's options");
        }
    }
    let Some(step) = job.step_of(launch).filter(|step| step.starter == Starter::Srun) else { return Ok(()) };
    let counts = |arg: &Arg, value: Value| {
        let words: Vec<_> = value.words(job.arena).into_iter().map(|value| Arg { value, word: arg.word }).collect();
        let options = Tool::Srun.grammar(job.releases()).parse(job.arena, &words);
        options.any_of(&STEP_COUNTS).is_some()
    };
    let may_count = |arg: &&Arg| others(step.call, arg).into_iter().any(|other| counts(arg, other));
    step.words.iter().filter(picked).find(may_count).map_or(Ok(()), |arg| undecided(job, arg, "may hold srun's counts"))
}
