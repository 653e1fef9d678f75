//! Declines a script, or a launch in it, that was not understood in full.

use crate::convert::outcome::{BY_HAND, Outcome, START, decline, place};
use crate::job::{Job, Language, Launch, Launcher, Reach, Tasks, Wrapper, WrapperKind};
use crate::lint::wording::{brief, plural};
use crate::shell::options::Options;
use crate::shell::syntax::ParseError;
use crate::shell::syntax::ast::{self, Command};
use crate::shell::{Arg, Marks};
use crate::slurm::FlawKind;
use crate::text::source::Span;
use crate::tools::launchers;

/// Checking a conversion compares each of these with each edit.
const MAX_COMMANDS: usize = 2000;
const MAX_ASSIGNMENTS: usize = 20_000;
const REMOTE_SHELLS: [&str; 4] = ["ssh", "rsh", "pdsh", "clush"];

pub fn is_understood(job: &Job) -> Outcome<()> {
    if let Some(ParseError::Syntax { at, message }) = &job.syntax.error {
        return decline(
            job,
            at.span(),
            format!("the script is not valid bash: {message}"),
            "repair it first",
        );
    }
    let obstacles = [
        (
            job.language == Language::Other,
            "the script is not bash",
            BY_HAND,
        ),
        (
            job.raw.text.len() != job.subject.script.text.len(),
            "the file has Windows line ends or a byte order mark",
            "run `sbatchlint check --fix` first",
        ),
        (
            job.trace.exhausted,
            "the script is too long-running to follow in full",
            BY_HAND,
        ),
        (
            job.launches.len() > MAX_COMMANDS || job.trace.assignments.len() > MAX_ASSIGNMENTS,
            "the script runs too many commands or assignments to compare them all",
            "move the launch to a script of its own",
        ),
        (
            job.header.is_heterogeneous(),
            "the job is heterogeneous, so its nodes do not all do the same",
            "convert each component as a job of its own",
        ),
    ];
    match obstacles.into_iter().find(|obstacle| obstacle.0) {
        Some((_, reason, help)) => decline(job, START, reason, help),
        None if job.request.partial => unread_header(job),
        None => has_no_remote_launcher(job),
    }
}

/// A launcher that ssh starts is not followed, and belongs to the job even if it takes another size to reach it.
fn has_no_remote_launcher(job: &Job) -> Outcome<()> {
    let mut remote = None;
    ast::walk(job.syntax.body, &mut |statement| {
        if let Command::Simple {
            words: [name, ..], ..
        } = statement.command
            && let Some(name) = name.plain().filter(|name| REMOTE_SHELLS.contains(name))
            && statement
                .text
                .as_str()
                .split([' ', '\t', '\n', '"', '\''])
                .any(launchers::is_launcher)
        {
            remote = remote.or(Some((statement.text.span(), name)));
        }
    });
    remote.map_or(Ok(()), |(at, name)| {
        decline(
            job,
            at,
            format!("{name} starts a launcher on other nodes, which is not followed"),
            "start the launchers with one srun",
        )
    })
}

fn unread_header(job: &Job) -> Outcome<()> {
    let header = &job.header;
    let ignored = header
        .flaws
        .iter()
        .find(|flaw| !matches!(flaw.kind, FlawKind::OldMarker | FlawKind::CutAtHash));
    let unknown = header.options().unread.first().map(|word| word.word);
    let (at, what, help) = match (header.refusals.first(), ignored, unknown) {
        (Some(refusal), ..) => (refusal.span, "cannot read", "repair it, or fill it in"),
        (_, Some(flaw), _) => (
            flaw.line.span(),
            "does not take as a directive",
            "make it one, or remove it",
        ),
        (.., Some(word)) => (word, "would get a template's hole in", "fill it in"),
        _ => {
            return decline(
                job,
                START,
                "the script has no #SBATCH lines, so its nodes and GPUs are not known",
                "add them",
            );
        }
    };
    let line = brief(job.files[0].line(job.line(at)));
    decline(
        job,
        at,
        format!("the job's size is not sure, because of a line that sbatch {what}: `{line}`"),
        help,
    )
}

/// Declines a launcher that another script starts, since only this one is ever written.
pub fn is_in_script(job: &Job, launch: &Launch) -> Outcome<()> {
    let name = launch.launcher.as_deref().map(|own| own.name_word());
    match name.filter(|name| name.word.file != 0 && name.value.span().file != 0) {
        Some(name) => decline(
            job,
            name.word,
            format!(
                "the launcher is started in another file ({})",
                place(job, name.word)
            ),
            "move the launch into this script",
        ),
        None => Ok(()),
    }
}

/// Does a loop start this launch's launcher once on each node?
pub fn is_loop_over_nodes(launch: &Launch) -> bool {
    let told = launch
        .launcher
        .as_deref()
        .and_then(|launcher| launcher.node_count);
    launch.is_partial_group
        && launch.context.in_loop.is_some()
        && told
            .zip(launch.layout.nodes)
            .is_some_and(|(told, run)| told.n == run.n)
}

/// Declines a launch that is not one whole group of workers.
pub fn is_whole_launch(job: &Job, launch: &Launch) -> Outcome<()> {
    let (at, step) = (job.launch_span(launch), job.step_of(launch));
    if launch.is_partial_group && !is_loop_over_nodes(launch)
        || step.is_some_and(|step| step.parent.is_some() || step.is_multi_program())
    {
        return decline(
            job,
            at,
            match launch.context.background {
                true => {
                    "this launch runs in the background, and may be one of several side by side"
                }
                false => "this launch is one of several that run side by side",
            },
            "start the workers with one srun",
        );
    }
    if let Some(word) = step
        .and_then(|step| step.words.first())
        .filter(|own| job.text(own.word).contains(":+"))
    {
        let reason = "the script can run this without srun too, and the new launch could not";
        return decline(job, word.word, reason, "write the two cases out in an `if`");
    }
    let has_program =
        (launch.program.words.first()).is_some_and(|own| !own.text().trim().is_empty());
    if !has_program && job.is_cut_short(launch.call) {
        let reason = "a broken line continuation has cut short this launch before its program";
        return decline(
            job,
            at,
            reason,
            "first repair what `sbatchlint check` reports",
        );
    }
    let Some(launcher) = launch.launcher.as_deref() else {
        let Tasks::Passing(test) = launch.tasks else {
            return Ok(());
        };
        return decline(
            job,
            test,
            "only the tasks that pass this test run the program",
            BY_HAND,
        );
    };
    let name = launcher.name();
    if launcher.is_indirect() {
        let reason = "the launcher is not run by its name, its path or a plain `python -m`";
        return decline(
            job,
            at,
            reason,
            format!("write `{name}` alone, or with its folder"),
        );
    }
    if let Some(name) = launcher.variant() {
        return decline(
            job,
            at,
            format!("`{name}` is not the standard launcher, and may do more"),
            BY_HAND,
        );
    }
    if launcher
        .nodes
        .is_some_and(|nodes| nodes.value.text.contains(':'))
        && launcher.node_count.is_none()
    {
        return decline(
            job,
            at,
            "an elastic number of nodes has no equivalent",
            "give --nnodes one number",
        );
    }
    all_options_read(job, &launcher.options, "write it out, or remove it")?;
    if launcher.reach.value == Reach::OneProcess {
        return decline(
            job,
            at,
            "accelerate starts one plain process here, with no ranks",
            "run the program with python",
        );
    }
    has_configuration(job, launcher)?;
    let nodes = if step.is_some() || launcher.reaches_nodes() {
        launch.nodes()
    } else {
        job.allocation.nodes
    };
    let reason = match (nodes, launcher.node_count, launch.copies_per_node()) {
        (None, ..) | (.., None) => {
            let reason =
                "the header and the step do not show how many nodes and tasks start the launcher";
            let help =
                "give the header --nodes, even for one node, and the launcher one task on each";
            return decline(job, at, reason, help);
        }
        (_, None, _) => format!("the script does not show how many nodes {name} is told of"),
        (Some(real), Some(told), _) if real.n != told.n => {
            format!(
                "{name} is told of {}, and the job gives it {}",
                plural(told.n, "node"),
                real.n
            )
        }
        (Some(real), ..) if real.n > 1 && launcher.reach.value == Reach::NoHosts => {
            format!("{name} has no list of hosts, so each node trains alone")
        }
        (Some(real), ..) if real.n > 1 && step.is_none() && !launcher.reaches_nodes() => {
            format!("{name} runs on the first node alone, since no srun starts it on the others")
        }
        (.., Some(copies)) if copies.n != 1 => {
            format!(
                "{name} starts {} times on each node, where once is right",
                copies.n
            )
        }
        _ => return Ok(()),
    };
    decline(
        job,
        at,
        reason,
        "start it once on each node that it is told of, with --nodes and --ntasks-per-node=1",
    )
}

/// Declines at the first word that was not understood as an option.
pub fn all_options_read(job: &Job, options: &Options, help: &str) -> Outcome<()> {
    match options
        .mistakes
        .first()
        .map(|mistake| mistake.arg)
        .or(options.unread.first().copied())
    {
        Some(word) => decline(
            job,
            word.span(),
            format!(
                "`{}` is not an option that can be carried over",
                word.text()
            ),
            help,
        ),
        None => Ok(()),
    }
}

/// Declines unless a launcher can go after these wrappers, which then run once on each node.
pub fn can_run_once_per_node(job: &Job, launch: &Launch, wrappers: &[&Wrapper]) -> Outcome<()> {
    let Some(last) = wrappers.last() else {
        return Ok(());
    };
    let at = last
        .words
        .first()
        .map_or(job.launch_span(launch), Arg::span);
    let first = launch.program.words.first();
    let is_last = launch
        .wrappers
        .last()
        .is_some_and(|own| std::ptr::eq(own, *last));
    let names_python = launch
        .program
        .interpreter
        .is_some_and(|word| Some(word.word) != last.options.get("module").map(|m| m.arg.word));
    if is_last && last.name == "uv" && !names_python {
        let reason =
            "uv chooses how to run this script, and may install what the script itself asks for";
        return decline(job, at, reason, "write `uv run python …`");
    }
    let is_unsure =
        !last.options.is_complete() || last.words.iter().any(|word| word.value.has(Marks::LOOSE));
    let is_runnable = names_python
        || first.is_some_and(|word| [".py", ".sh"].iter().any(|end| word.text().ends_with(end)));
    if is_last && is_unsure && !is_runnable {
        return decline(
            job,
            at,
            format!(
                "it is not sure where {}'s own words end and its command starts",
                last.name
            ),
            "quote its variables",
        );
    }
    match wrappers.iter().find(|wrapper| {
        wrapper.kind == WrapperKind::Plain
            && !matches!(wrapper.name, "env" | "time" | "stdbuf" | "nice")
    }) {
        Some(own) => decline(
            job,
            at,
            format!(
                "`{}` runs for each worker, and would run once for each node",
                own.name
            ),
            "put it after the container or environment",
        ),
        None => Ok(()),
    }
}

/// Declines a launcher whose configuration is named, and was not read.
pub fn has_configuration(job: &Job, launcher: &Launcher) -> Outcome<()> {
    if let Some(file) = launcher
        .options
        .get("config_file")
        .filter(|_| launcher.configuration.is_none())
    {
        let reason = format!(
            "accelerate's configuration `{}` cannot be read from here",
            brief(file.value().text)
        );
        return decline(job, file.span(), reason, "name a file of this repository");
    }
    Ok(())
}

/// srun can start deepspeed on each node only with `--no_ssh`.
pub fn has_deepspeed_without_ssh(job: &Job, at: Span) -> Outcome<()> {
    match job
        .repository_files()
        .requires_older(&["deepspeed"], [0, 14, 5])
    {
        true => decline(
            job,
            at,
            "the repository requires a deepspeed from before 0.14.5, which reaches other nodes only with ssh",
            "raise that requirement, or convert to torchrun",
        ),
        false => Ok(()),
    }
}
