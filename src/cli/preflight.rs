//! `sbatchlint preflight`: a real call of sbatch, judged by this shell and this machine.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use bumpalo::Bump;

use super::args::{PlanFormat, Preflight};
use super::{Exit, Failure, files, print};
use crate::config::{Overrides, Resolver};
use crate::document::Document;
use crate::job::Subject;
use crate::job::files::Repository;
use crate::job::model::Submission;
use crate::job::secrets::Redactor;
use crate::lint;
use crate::report::{self, Format, json, plan};
use crate::shell::{Arg, Marks, Value, base_name};
use crate::slurm::Releases;
use crate::slurm::command_line::{self, CommandLine};
use crate::text::source::{self, Span};

/// A file system that has not answered by then is taken for dead.
const PATIENCE: Duration = Duration::from_secs(5);
/// The name under which the command of `--wrap` is shown.
const WRAPPED: &str = "<wrap>";

pub fn run(args: Preflight) -> Result<Exit, Failure> {
    let timeout = || {
        Failure::Message(format!(
            "a file system gave no answer in {} s, so the job was not checked",
            PATIENCE.as_secs()
        ))
    };
    // A message may quote a word of the command line.
    let masked =
        |failure: Failure| Failure::Message(Redactor::default().mask(&failure.to_string()));
    let (exit, text) = within(PATIENCE, move || judge(&args))?
        .ok_or_else(timeout)?
        .map_err(masked)?;
    print(text).map(|_| exit)
}

/// The result of `work`, unless it takes longer. A call into a dead mount cannot be interrupted, only left behind.
fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>, Failure> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new()
        .stack_size(super::STACK_BYTES)
        .spawn(move || sender.send(work()).is_ok());
    thread.map_err(|error| Failure::about("cannot start a thread", error))?;
    Ok(receiver.recv_timeout(patience).ok())
}

fn judge(args: &Preflight) -> Result<(Exit, String), Failure> {
    let arena = Bump::new();
    let value = |text: &str| Value::computed(&arena, text, Span::NOWHERE, Marks::NONE);
    let word = |text: &str| Arg {
        value: value(text),
        word: Span::NOWHERE,
    };
    let words: Vec<_> = args
        .command
        .iter()
        .map(|own| word(&own.to_string_lossy()))
        .collect();
    let Some((_, words)) = words
        .split_first()
        .filter(|(program, _)| base_name(program.text()) == "sbatch")
    else {
        return Err(Failure::Message(
            "preflight takes a command line that starts with `sbatch`".into(),
        ));
    };
    let line = CommandLine::read(
        &arena,
        words,
        args.site.slurm.unwrap_or(Releases::ALL),
        |word| Path::new(word.text()).is_file(),
    );
    if line.options.any_of(&["help", "usage", "version"]).is_some() {
        return Ok((Exit::Clean, String::new()));
    }
    let Some((path, bytes)) = script(args, &line)? else {
        return Ok((Exit::Clean, String::new()));
    };
    let name = files::name_of(&path);
    let text = source::decode(&bytes).map_err(|refusal| Failure::about(&name, refusal))?;
    let overrides = Overrides {
        select: args.select.clone(),
        ignore: args.ignore.clone(),
        ..args.site.overrides()
    };
    let settings = Resolver::new(overrides)
        .settings_for(&path)
        .map_err(Failure::Settings)?;

    let environment: Vec<_> = std::env::vars_os()
        .map(|(name, own)| {
            (
                name.to_string_lossy().into_owned(),
                own.to_string_lossy().into_owned(),
            )
        })
        .collect();
    let given = command_line::options_in_variables(settings.site.releases, |name| {
        Some(&environment.iter().find(|own| own.0 == name)?.1)
    });
    let options: Vec<_> = given
        .iter()
        .map(|option| word(option))
        .chain(line.words.iter().copied())
        .collect();
    let variables = arena.alloc_slice_fill_iter(
        environment
            .iter()
            .map(|(name, own)| (name.as_str(), value(own))),
    );
    let arguments: Vec<_> = line
        .operands
        .iter()
        .skip(1)
        .map(|word| word.value)
        .collect();
    let folder =
        std::env::current_dir().map_err(|error| Failure::about("the working folder", error))?;
    let submission = Submission {
        options: Some(&options),
        arguments: Some(&arguments),
        variables,
        folder: Some(&folder),
    };

    let repository = Repository::submitted_here(&path);
    let document = Document {
        name: &name,
        text: &text,
        settings: &settings,
        repository: Some(&repository),
    };
    document
        .check_limits()
        .map_err(|refusal| Failure::about(&name, refusal))?;
    // sbatch takes the file as it stands, whatever it is called.
    let subject = Subject {
        submission,
        ..Subject::file(&arena, &name, &text, &settings.site, Some(&repository))
    };
    let failure = |refusal| Failure::about(&name, refusal);
    let checked = lint::check(&arena, subject, &[subject], &settings.selection).map_err(failure)?;
    let exit = if checked
        .findings
        .iter()
        .any(|finding| finding.severity >= args.fail_on)
    {
        Exit::Found
    } else {
        Exit::Clean
    };
    let is_silent = args.quiet && checked.findings.is_empty();
    let Some(job) = checked.job.as_deref().filter(|_| !is_silent) else {
        return Ok((exit, String::new()));
    };
    let verdict = plan::verdict(job, &checked.findings);
    if args.format == PlanFormat::Json {
        let answer = serde_json::json!({"findings": report::diagnostics(&checked), "plan": plan::Json(job), "verdict": verdict});
        return Ok((exit, json::pretty(&answer)));
    }
    let colour = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let plan = if args.quiet {
        String::new()
    } else {
        plan::short(job) + "\n"
    };
    Ok((
        exit,
        format!(
            "{}{plan}{verdict}\n",
            Format::Human.render(&checked, colour).concat()
        ),
    ))
}

/// The script's path and bytes. `None` if they are sbatch's to read, and not ours.
fn script(args: &Preflight, line: &CommandLine) -> Result<Option<(PathBuf, Vec<u8>)>, Failure> {
    let path = match (
        line.options.get("wrap"),
        line.operands.first().map(Arg::text),
    ) {
        (Some(_), Some(word)) => {
            return Err(Failure::Message(format!(
                "sbatch refuses `{word}`: with --wrap it takes no script and no arguments"
            )));
        }
        (Some(command), None) => {
            return Ok(Some((
                WRAPPED.into(),
                format!("#!/bin/sh\n{}\n", command.value().text).into(),
            )));
        }
        (None, Some(":")) => {
            return Err(Failure::Message(
                "a heterogeneous job on the command line is not understood, so it was not checked"
                    .into(),
            ));
        }
        (None, Some(path)) => PathBuf::from(path),
        (None, None) if let Some(mistake) = line.options.mistakes.last() => {
            return Err(Failure::Message(format!(
                "sbatch refuses `{}`, and is given no script",
                mistake.shown()
            )));
        }
        (None, None) => PathBuf::from("-"),
    };
    // In front of sbatch, a pipe must reach it unread.
    if args.quiet && (files::is_stdin(&path) || path.exists() && !path.is_file()) {
        return Ok(None);
    }
    if files::is_stdin(&path) && io::stdin().is_terminal() {
        return Err(Failure::Message("sbatch is given no script".into()));
    }
    Ok(Some((path.clone(), files::read(&path)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_never_ends_is_left_behind() {
        let (_keeps_it_waiting, receiver) = mpsc::channel::<()>();
        assert!(
            within(Duration::from_millis(1), move || receiver.recv())
                .unwrap()
                .is_none()
        );
        assert_eq!(within(Duration::MAX, || 7).unwrap(), Some(7));
    }
}
