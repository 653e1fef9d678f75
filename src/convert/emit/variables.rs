//! Rewrites the uses of Slurm's variables whose meaning changes with the task count.

use super::Draft;
use super::steps::inherits_cpus;
use crate::convert::outcome::{Outcome, decline};
use crate::convert::plan::task_count::BY_TASK_COUNT;
use crate::convert::plan::{HeaderChange, Plan};
use crate::job::{Job, marks};
use crate::shell::eval::{Found, Handler, Read};
use crate::shell::is_name;
use crate::shell::syntax::ast::{self, Link, Stream};
use crate::slurm::variables::canonical;
use crate::text::edit::Edit;
use crate::text::source::Span;

pub fn rewrite(draft: &mut Draft, plan: &Plan) -> Outcome<()> {
    let (job, change, routes) = (draft.job, &plan.header, || {
        plan.launches.iter().map(|own| &own.route)
    });
    let follows_header = routes().all(|route| inherits_cpus(draft, route.environment()));
    for read in job
        .trace
        .reads
        .iter()
        .filter(|read| read.found == Found::Provided && read.name.starts_with("SLURM_"))
    {
        // Inside a former task the adapter keeps the old values; inside a launcher's task, nothing does.
        let route = routes().find(|route| {
            route
                .launch
                .step
                .is_some_and(|step| step as u32 + 1 == read.context.realm)
        });
        let is_gone = read.name == "SLURM_GPUS_PER_TASK"
            && change.recounts_gpus
            && change.gpus_per_task.is_none();
        let changes = match route {
            Some(route) => {
                let is_in_worker = read.calls_before > route.source.call.index
                    && read.calls_before <= route.launch.program_call;
                route.launcher().is_some() && route.tasks_after() > 1 && !is_in_worker
            }
            None => {
                read.context.realm == 0
                    && (change.changes_tasks() || is_gone)
                    && BY_TASK_COUNT.contains(&read.name)
            }
        };
        let Some(meaning) = changes
            .then(|| old_meaning(read, change, route.is_some()))
            .flatten()
        else {
            continue;
        };
        if draft.replaces(read.span)
            || is_message(job, read) && !is_gone
            || follows_header && job.assigned_from(read) == Some("SRUN_CPUS_PER_TASK")
        {
            continue;
        }
        if !read.span.in_script() || read.value.has(marks::ABSENT) || meaning.is_empty() {
            return decline(
                job,
                read.span,
                format!("{} would change its value here", read.name),
                "write the number that is meant",
            );
        }
        draft.edit(replacement(draft, read, &meaning));
        draft.tell(
            read.span,
            format!("{} is rewritten so that it keeps its value", read.name),
        );
    }
    Ok(())
}

/// Does this read only go into the job's log, and not into a file or a pipe that something may read?
fn is_message(job: &Job, read: &Read) -> bool {
    let writes = |redirects: &[ast::Redirect]| {
        redirects.iter().any(|own| {
            matches!(own.stream, Stream::Write | Stream::Append | Stream::Divert)
                && !own.text.as_str().ends_with("&2")
        })
    };
    let mut is_kept = job.trace.calls.iter().any(|call| {
        (call.handler == Handler::Function || call.name() == "exec") && writes(call.redirects)
    });
    for block in [job.syntax.body]
        .into_iter()
        .chain(job.trace.scripts.iter().copied())
    {
        ast::walk(block, &mut |statement| {
            is_kept |= statement.text.span().contains(read.span)
                && (writes(statement.redirects) || statement.link == Link::Pipe);
        });
    }
    // A label such as `CPUs:` is about the job, and one such as `CPUs per task:` stays true.
    let label = job.file(read.span).line_before(read.span.start as usize);
    let is_of_tasks =
        read.name != "SLURM_CPUS_PER_TASK" || label.to_ascii_lowercase().contains("task");
    !is_kept
        && is_of_tasks
        && job.is_only_printed(read)
        && !job
            .file(read.span)
            .line_before(read.span.start as usize)
            .contains("printf -v")
}

/// Arithmetic for what the variable used to be. It is empty if there is none, and `None` if nothing changes.
fn old_meaning(read: &Read, change: &HeaderChange, in_task: bool) -> Option<String> {
    let old = || {
        read.value
            .known()
            .filter(|text| !text.contains('('))
            .unwrap_or("")
            .to_owned()
    };
    let tasks = if in_task { 1 } else { change.old_tasks };
    Some(match canonical(read.name) {
        "SLURM_PROCID" => "SLURM_NODEID".into(),
        "SLURM_NTASKS" | "SLURM_STEP_NUM_TASKS" if tasks == 1 => "SLURM_JOB_NUM_NODES".into(),
        "SLURM_NTASKS" => format!("SLURM_JOB_NUM_NODES * {tasks}"),
        "SLURM_CPUS_PER_TASK" => match change
            .old_cpus
            .zip(change.cpus)
            .filter(|_| change.changes_tasks())
        {
            Some((old, new)) if new.is_multiple_of(old) => {
                format!("SLURM_CPUS_PER_TASK / {}", new / old)
            }
            Some((old, new)) if old.is_multiple_of(new) => {
                format!("SLURM_CPUS_PER_TASK * {}", old / new)
            }
            None if change.cpus.is_none() && !in_task => return None,
            _ => old(),
        },
        "SLURM_LOCALID"
        | "SLURM_NTASKS_PER_NODE"
        | "SLURM_TASKS_PER_NODE"
        | "SLURM_GPUS_PER_TASK" => old(),
        "SLURM_TRES_PER_TASK" => String::new(),
        _ => return None,
    })
}

fn replacement(draft: &Draft, read: &Read, meaning: &str) -> Edit {
    let file = &draft.job.files[0];
    let before = file.line_before(read.span.start as usize);
    let escape = if file.slice(read.span).starts_with('\\') {
        "\\"
    } else {
        ""
    };
    if let Some(whole) = undone(draft.job, read, meaning) {
        return Edit::replace(whole, format!("${}", read.name));
    }
    let in_arithmetic = read.bare
        || before
            .rfind("$((")
            .is_some_and(|open| !before[open..].contains("))"));
    let is_raised = file
        .line_after(read.span.end as usize)
        .trim_start()
        .starts_with("**");
    // `NODES * 1` is just that.
    let factor = before.trim_end().strip_suffix('*').map(str::trim_end);
    if let Some(rest) = factor.filter(|rest| meaning == "1" && !rest.ends_with('*'))
        && in_arithmetic
        && !is_raised
    {
        let start = read.span.start - (before.len() - rest.len()) as u32;
        return Edit::delete(Span { start, ..read.span });
    }
    let text = match (meaning.contains(' '), is_name(meaning)) {
        (true, _) if before.trim_end().ends_with("$((") && !is_raised => meaning.into(),
        (true, _) if in_arithmetic => format!("({meaning})"),
        (true, _) => format!("{escape}$(({meaning}))"),
        (_, true) if !read.bare => file.slice(read.span).replacen(read.name, meaning, 1),
        _ => meaning.into(),
    };
    Edit::replace(read.span, text)
}

/// The whole of `$((X / 4))`, if `meaning` is `X * 4` and so undoes it. The 4 may be in a variable.
fn undone(job: &Job, read: &Read, meaning: &str) -> Option<Span> {
    let file = &job.files[0];
    let (before, after) = (
        file.line_before(read.span.start as usize),
        file.line_after(read.span.end as usize),
    );
    let start = before.trim_end().strip_suffix("$((")?.len();
    // The name would run on into a letter or a digit.
    let ends_word = |next: &str| !next.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let (rest, _) = after.split_once("))").filter(|own| ends_word(own.1))?;
    let (sign, factor) = meaning.strip_prefix(read.name)?.trim().split_once(' ')?;
    let operand = rest
        .trim()
        .strip_prefix(if sign == "*" { '/' } else { '*' })?;
    let whole = Span {
        start: read.span.start - (before.len() - start) as u32,
        end: read.span.end + (rest.len() + "))".len()) as u32,
        ..read.span
    };
    let holds_factor = |own: &Read| {
        whole.contains(own.span) && job.text(own.span) == operand.trim() && own.value.text == factor
    };
    (operand.trim() == factor || job.trace.reads.iter().any(holds_factor)).then_some(whole)
}
