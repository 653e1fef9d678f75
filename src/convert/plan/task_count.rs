//! Finds whatever else could see the job's task count. The script's plain reads of it are rewritten, and the rest declines.

use super::{HeaderChange, Route};
use crate::convert::outcome::{Notes, Outcome, decline, place};
use crate::convert::read::branches::{self, LAUNCH_WORDS};
use crate::convert::read::{environment, program};
use crate::convert::workload::Style;
use crate::job::Job;
use crate::shell::eval::{Call, Handler};
use crate::shell::syntax::ast::{self, Command};
use crate::text::source::Span;
use crate::tools::commands;

pub const BY_TASK_COUNT: [&str; 7] = [
    "SLURM_NTASKS",
    "SLURM_NPROCS",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_TASKS_PER_NODE",
    "SLURM_CPUS_PER_TASK",
    "SLURM_GPUS_PER_TASK",
    "SLURM_TRES_PER_TASK",
];
/// With these a filter picks the task count out of `env`, `scontrol`, `squeue` or `sacct`.
const PATTERNS: [&str; 6] = [
    "ntasks",
    "numtasks",
    "nprocs",
    "cpus_per",
    "cpus/task",
    "tasks_per",
];
const WRITE_IT: &str = "write the number that is meant";

/// Returns the launches that do not run as the job stands, and can stay as they are.
pub fn check(
    job: &Job,
    routes: &[Route],
    header: &HeaderChange,
    notes: &mut Notes,
) -> Outcome<Vec<Span>> {
    if !header.changes_tasks() && !header.recounts_gpus {
        let words: &[&str] = match routes[0].from {
            Style::Torchrun if routes[0].to == Style::Torchrun => &["torch.distributed.launch"],
            Style::Torchrun => &["torchrun", "torch.distributed."],
            Style::Accelerate => &["accelerate launch"],
            Style::Deepspeed => &["deepspeed "],
            Style::Srun | Style::Mpirun => &[routes[0].from.name()],
        };
        return Ok(branches::unreached(job, words));
    }
    if let Some(&span) = branches::unreached(job, &LAUNCH_WORDS).first() {
        let reason = "this launch does not run as the job stands, so it cannot be fitted to the new task count";
        return decline(job, span, reason, "remove the code, or make it run");
    }
    if let Some((span, name)) = unread_mention(job, routes) {
        return decline(
            job,
            span,
            format!("{name} changes with the task count, and is not simply read here"),
            WRITE_IT,
        );
    }
    job.program_calls()
        .filter(|call| call.context.realm == 0)
        .try_for_each(|call| other_command(job, call))?;
    for launch in job.launches.iter().filter(|launch| launch.is_direct()) {
        let behaviour = job.behaviour(launch);
        let read = BY_TASK_COUNT
            .iter()
            .find_map(|name| Some((name, *program::uses(job, behaviour?, name).first()?)));
        if let Some((name, span)) = read {
            let reason = format!(
                "this program reads {name} ({}), which changes with the task count",
                place(job, span)
            );
            return decline(
                job,
                job.launch_span(launch),
                reason,
                "give it the old value in front of the command",
            );
        }
    }
    if let Some(&unseen) = job.trace.unseen.first() {
        notes.tell(
            job,
            unseen,
            "this was not followed, and is assumed not to depend on the task count",
        );
    }
    Ok(Vec::new())
}

/// A variable's name that the shell does not expand: in `printenv NAME`, in another language, or in code that never runs.
fn unread_mention(job: &Job, routes: &[Route]) -> Option<(Span, &'static str)> {
    let text = &job.files[0].text;
    let reads = job
        .trace
        .reads
        .iter()
        .filter(|read| BY_TASK_COUNT.contains(&read.name))
        .map(|read| read.span);
    let mut harmless: Vec<Span> = reads
        .chain(job.syntax.comments.iter().map(|comment| comment.span()))
        .collect();
    harmless.extend(
        routes
            .iter()
            .flat_map(|route| environment::adapter_spans(route.launch)),
    );
    harmless.extend(
        job.trace
            .exit
            .map(|exit| Span::new(0, exit.end as usize..text.len())),
    );
    for block in [job.syntax.body]
        .into_iter()
        .chain(job.trace.scripts.iter().copied())
    {
        ast::walk(block, &mut |statement| {
            let Command::Simple {
                words: [name, ..], ..
            } = statement.command
            else {
                return;
            };
            let own = statement.text.as_str();
            let is_message =
                matches!(name.plain(), Some("echo" | "printf")) && !own.contains(['`', '(']);
            let is_label = !own.contains(['\\', '\''])
                || statement.redirects.is_empty() && statement.link != ast::Link::Pipe;
            harmless.extend((is_message && is_label).then(|| statement.text.span()));
        });
    }
    harmless.retain(|span| span.in_script());
    harmless.sort_unstable();
    let mut mentions: Vec<(Span, &str)> = BY_TASK_COUNT
        .iter()
        .flat_map(|name| {
            text.match_indices(name)
                .map(|(at, _)| (Span::new(0, at..at + name.len()), *name))
        })
        .filter(|(span, _)| {
            !text[span.end as usize..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        })
        .collect();
    mentions.sort_unstable();
    let (mut harmless, mut covered) = (harmless.into_iter().peekable(), 0);
    mentions.into_iter().find(|(span, _)| {
        while let Some(next) = harmless.next_if(|next| next.start <= span.start) {
            covered = covered.max(next.end);
        }
        covered < span.end
    })
}

fn other_command(job: &Job, call: &Call) -> Outcome<()> {
    let name = call.name();
    let has_pattern = || {
        call.args.iter().any(|arg| {
            PATTERNS
                .iter()
                .any(|pattern| arg.text().to_ascii_lowercase().contains(pattern))
        })
    };
    let filters = matches!(name, "grep" | "awk" | "sed" | "squeue" | "sacct")
        && call.context.in_substitution
        && has_pattern();
    if filters || name == "envsubst" && call.args.len() == 1 {
        return decline(
            job,
            call.span(),
            format!("`{name}` may read the job's task count, which changes"),
            WRITE_IT,
        );
    }
    let is_followed = job.steps.iter().any(|step| step.call == call.index)
        || job.launches.iter().any(|launch| {
            launch
                .wrappers
                .iter()
                .any(|wrapper| wrapper.call == call.index)
        });
    let names_step = || {
        call.args[1..]
            .iter()
            .flat_map(|arg| arg.text().split_whitespace())
            .any(|word| matches!(word, "srun" | "mpirun"))
    };
    let is_inert =
        commands::is_housekeeping(name) && name != "find" || call.handler != Handler::Program;
    // A remote shell is told its hosts, and hands none of the job's variables on.
    let counts_tasks =
        commands::reaches_other_nodes(name) && !matches!(name, "ssh" | "pdsh" | "clush");
    if !is_followed && !is_inert && (counts_tasks || names_step()) {
        return decline(
            job,
            call.span(),
            format!("`{name}` may start tasks by the job's task count, which changes"),
            "convert this script by hand",
        );
    }
    Ok(())
}
