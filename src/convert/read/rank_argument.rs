//! What a program makes of the `--local_rank` that some launchers put among its arguments.

use super::{outline, program};
use crate::job::program::Behaviour;
use crate::job::program::effects::{Failure, Framework};
use crate::job::{Job, Launch};
use crate::python::{MAX_UNUSED_MODULES, Reach};
use crate::text::source::Span;

/// What programs call their parsed options.
const NAMESPACES: [&str; 8] = [
    "args", "opt", "opts", "options", "FLAGS", "config", "cfg", "params",
];

/// With one of these, a program may use an option without naming it, or has a parser that is not followed.
const INDIRECT_USES: [&str; 8] = [
    "sys.argv",
    "**vars(",
    ".__dict__)",
    "update(vars(",
    "setattr(self",
    "import fire",
    "import click",
    "absl",
];
/// Hugging Face's `TrainingArguments` overwrites its `local_rank` with the variable.
const TRAINING_ARGUMENTS: [&str; 4] = ["training_args", "train_args", "self.args", "trainer.args"];

/// Can the program do without it, since no line of its code takes the option's value?
pub fn is_unused(job: &Job, launch: &Launch, behaviour: &Behaviour) -> bool {
    only_trainer_takes_it(job, launch) || no_line_takes_it(job, behaviour)
}

/// Is `TrainingArguments` the only one that declares it?
fn only_trainer_takes_it(job: &Job, launch: &Launch) -> bool {
    let declarations = ["--local_rank", "--local-rank", "    local_rank:"];
    // Such programs take a lone argument for a file of settings.
    launch.program.args.len() > 1
        && ["HfArgumentParser", "TrainingArguments"]
            .iter()
            .all(|name| job.python_mentions(name))
        && !declarations.iter().any(|text| program::has_code(job, text))
}

fn no_line_takes_it(job: &Job, behaviour: &Behaviour) -> bool {
    let (first, has_trainer) = (behaviour.first(), job.python_mentions("HfArgumentParser"));
    let has_all_files = behaviour.reach == Reach::Everything
        && first.gaps.is_empty()
        && (job.python_files().count() < MAX_UNUSED_MODULES
            || !outline::is_beside(job, ".local_rank"))
        && (first.failure.as_ref().is_none_or(Failure::is_plain_exit)
            || !first.complaints.is_empty());
    let is_harmless = |line: &str| {
        let owners = line.match_indices(".local_rank").map(|(at, _)| &line[..at]);
        let takes_option = |owner: &str| {
            let is_trainers =
                has_trainer && TRAINING_ARGUMENTS.iter().any(|own| owner.ends_with(own));
            let is_assigned = line[owner.len()..].starts_with(".local_rank = ");
            !is_trainers && !is_assigned && !owner.ends_with("self")
        };
        // DeepSpeed compares any rank but -1 with the variable.
        let is_declared_idle = !line.contains("required")
            && (line.contains("-1") || !job.python_mentions("deepspeed"));
        if is_fallback(job, line) {
            return true;
        }
        let is_key = line.contains("\"local_rank\"") || line.contains("'local_rank'");
        match line.contains("--local") {
            true => line.contains("add_argument") && line.contains(')') && is_declared_idle,
            false => !is_key && !owners.into_iter().any(takes_option),
        }
    };
    let mut mentions = (job.python_lines("local_rank"))
        .chain(job.python_lines("local-rank"))
        .filter(|line| !line.trim_start().starts_with('#'));
    has_all_files
        && (first.parses_arguments || has_trainer)
        && !INDIRECT_USES
            .iter()
            .any(|sign| program::has_code(job, sign))
        && mentions.all(is_harmless)
}

/// As in OpenMMLab's `if 'LOCAL_RANK' not in os.environ: os.environ['LOCAL_RANK'] = str(args.local_rank)`.
fn is_fallback(job: &Job, line: &str) -> bool {
    let is_guarded = |place: Span| {
        let file = job.file(place);
        let number = file.line_of(place.start as usize);
        let test = file.line(number).trim().replace('"', "'");
        test == "if 'LOCAL_RANK' not in os.environ:" && std::ptr::eq(file.line(number + 1), line)
    };
    line.contains("LOCAL_RANK")
        && (line.contains("environ.setdefault(")
            || program::mentions(job, "not in os.environ").any(is_guarded))
}

/// Does it take its local rank from `LOCAL_RANK` or its group, whatever `--local_rank` says?
pub fn is_overridden(job: &Job, behaviour: &Behaviour) -> bool {
    let lines = || {
        job.python_lines(".local_rank").filter(|line| {
            let mut uses = line.match_indices(".local_rank");
            uses.any(|(at, _)| NAMESPACES.iter().any(|name| line[..at].ends_with(name)))
        })
    };
    let is_set_from = |source: &str| {
        lines().any(|line| {
            let assigned = line
                .split_once(".local_rank")
                .and_then(|(_, rest)| rest.trim_start().strip_prefix('='));
            assigned.is_some_and(|value| {
                value.contains(source) && !value.contains('=') && !line.contains('#')
            })
        })
    };
    // `TrainingArguments` overwrites its `local_rank` with the variable.
    let has_training_arguments =
        (behaviour.first().groups.iter()).any(|group| group.framework == Framework::Transformers);
    let is_from_variable = |line: &str| {
        line.contains("LOCAL_RANK")
            || has_training_arguments
                && ["training_args.local_rank", "self.args.local_rank"]
                    .iter()
                    .any(|own| line.contains(own))
    };
    let reads_variable = !program::uses(job, behaviour, "LOCAL_RANK").is_empty();
    !behaviour.first().devices.is_empty()
        && (is_set_from("get_rank(")
            || reads_variable && (is_set_from("LOCAL_RANK") || lines().all(is_from_variable)))
}

/// Is `--local_rank` right for it under any torch? A parser that ignores unknown options may have been going without.
pub fn takes_underscore(job: &Job) -> bool {
    let declares = |option: &str| {
        ["'", "\""]
            .iter()
            .any(|quote| job.python_mentions(&format!("{quote}{option}{quote}")))
    };
    declares("--local_rank")
        && (declares("--local-rank") || !job.python_mentions("parse_known_args"))
}

/// Does an option mean the same to its parser at the end of the arguments as at their start?
pub fn takes_options_last(job: &Job, launch: &Launch) -> bool {
    let is_ordered = ["REMAINDER", "add_subparsers", "sys.argv", "'...'"]
        .iter()
        .any(|sign| job.python_mentions(sign));
    let is_in_the_way = |text: &str| text == "--" || text.starts_with("--local");
    job.behaviour(launch)
        .is_some_and(|own| own.first().parses_arguments)
        && !is_ordered
        && !launch
            .program
            .args
            .iter()
            .any(|arg| is_in_the_way(arg.text()))
}
