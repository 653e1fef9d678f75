//! Looks for the files that commands name, at the moment at which they name them.

mod hydra;
mod inputs;
mod overrides;

use super::JobShell;
use crate::doubt::Doubts;
use crate::job::files::place::Place;
use crate::job::files::{Data, Evidence, Files, Found, MAX_PATHS, Role, Route, Sought, Unread};
use crate::job::model::{Named, Outcome};
use crate::shell::eval::Handler;
use crate::shell::{Arg, Input, Marks, Value};
use crate::text::data::Format;
use crate::text::source::Span;
use crate::tools::wrappers::WrapperKind;
pub use inputs::{gap, inputs};

/// Parsing this much of what the script wrote costs one step of the shell's budget.
const BYTES_FOR_A_STEP: usize = 8;

/// The folder in which a command starts, here in the script.
pub fn working_folder<'a>(shell: &mut JobShell<'a>) -> Value<'a> {
    let (folder, arena) = (shell.folder(Span::NOWHERE), shell.arena);
    let start = shell
        .host
        .header
        .options()
        .get("chdir")
        .map(|option| option.value());
    match (
        start,
        shell.variable("PWD").and_then(|changed| changed.value()),
    ) {
        // The shell's own `$PWD` stands for the folder that the job starts in, which `--chdir` moves.
        (Some(start), changed) if changed.is_none() || folder.text.starts_with("$PWD") => {
            Value::join(
                arena,
                [
                    start,
                    Value::new(arena, folder.parts.get(1..).unwrap_or(&[])),
                ],
                "",
            )
        }
        _ => folder,
    }
}

fn python_path<'a>(shell: &JobShell<'a>) -> Option<Value<'a>> {
    shell.variable("PYTHONPATH")?.value()
}

/// Opens a shell script that the job sources or runs. Its code becomes part of the job.
pub fn script<'a>(shell: &mut JobShell<'a>, role: Role, word: Arg<'a>) -> Option<&'a Input<'a>> {
    let found = find(shell, role, word)?;
    // A conversion must not rest on a guess, and under sbatch the script's own folder is not the repository's.
    let is_vague =
        (word.value.marks() | working_folder(shell).marks()).any(Marks::PICKED | Marks::OWN_PATH);
    let doubts = match found.route {
        Route::Submitted | Route::Nearest if !is_vague => Doubts::NONE,
        Route::Checkout if !is_vague && !shell.host.subject.for_conversion => found.route.doubts(),
        _ => return None,
    };
    let opened = shell.host.files.open(found.path, word.word).ok()?;
    if role == Role::Sourced {
        shell.context.unseen |= doubts;
    }
    Some(shell.host.files.code(opened, doubts))
}

/// Reads a configuration. A file whose name does not tell its format is taken for YAML, which covers JSON.
pub fn configuration<'a>(
    shell: &mut JobShell<'a>,
    role: Role,
    word: Arg<'a>,
) -> Result<Data<'a>, Unread<'a>> {
    let format = Format::of(word.value.suffix()).unwrap_or(Format::Yaml);
    let (data, marks) = match shell.written(word.value) {
        Some(text) if shell.spend(text.text.len() / BYTES_FOR_A_STEP) => {
            (Data::written(shell.arena, text, format), Marks::NONE)
        }
        Some(_) => return Err(Unread::TooLarge),
        None if shell.is_replaced(word.value) => return Err(Unread::Edited),
        None => {
            let found = find(shell, role, word).ok_or(Unread::Unseen)?;
            let marks = (word.value.marks() | working_folder(shell).marks()).only(Marks::UNSURE);
            (
                shell.host.files.data(found.path, format, word.span()),
                marks | Marks::doubted(found.route.doubts()),
            )
        }
    };
    if let Err(Unread::Malformed { span, message, .. }) = data
        && !marks.any(Marks::PICKED)
    {
        note(
            shell,
            role,
            word,
            Outcome::Unread(Unread::Malformed {
                span,
                message,
                doubts: marks.doubts(),
            }),
        );
    }
    data.map(|data| data.marked(marks))
}

/// Finds a file that the job has not replaced, and notes it if it is missing or is to be executed.
fn find<'a>(shell: &mut JobShell<'a>, role: Role, word: Arg<'a>) -> Option<Found<'a>> {
    if shell.is_replaced(word.value) || shell.host.subject.repository.is_none() {
        return None;
    }
    let (path, folder) = (word.value, working_folder(shell));
    let starts_elsewhere = path
        .prefix()
        .chars()
        .next()
        .is_none_or(|first| matches!(first, '/' | '~'));
    let files = &mut shell.host.files;
    let (found, belongs_here) = match role {
        // A bare name is looked for on PATH, and a compiled program is seldom in a repository.
        Role::Command if !(path.text.contains('/') && is_script(path.text)) => {
            (files.find_submitted(path, folder), false)
        }
        // What is sourced from elsewhere is mostly the site's or the user's.
        Role::Sourced if starts_elsewhere && !Place::of(path, folder)?.is_relative => {
            (files.find_in_checkout(path, folder), false)
        }
        _ => (files.find(path, folder), true),
    };
    let may_be_missing = belongs_here && found.is_none_or(|found| found.route == Route::Searched);
    if (may_be_missing || role == Role::Command) && is_new(shell, role, word) {
        let missing = may_be_missing.then(|| {
            seek(shell, role, word, |files, sought| {
                files.missing(sought, found)
            })
        });
        // An image or a mount may put a file of the repository anywhere.
        let missing = missing
            .flatten()
            .filter(|own| own.evidence != Evidence::Namesake || !is_contained(shell));
        let command = || {
            let (files, found) = (&shell.host.files, found.filter(|_| role == Role::Command)?);
            // The first line matters only in a script, and a compiled program may be large.
            Some(Outcome::Command(
                found,
                if is_script(found.path) {
                    files.peek(found.path)
                } else {
                    files.file(found.path)
                }?,
            ))
        };
        if let Some(outcome) = missing.map(Outcome::Missing).or_else(command) {
            push(shell, role, word, outcome);
        }
    }
    found
}

fn is_contained(shell: &JobShell) -> bool {
    shell
        .host
        .chain
        .wrappers
        .iter()
        .any(|wrapper| wrapper.kind == WrapperKind::Container)
}

fn is_script(path: &str) -> bool {
    [".sh", ".bash", ".py", ".pl", ".R", ".jl"]
        .iter()
        .any(|ending| path.ends_with(ending))
}

/// Finds what `python -m` runs, and notes it if it is missing.
fn find_module<'a>(shell: &mut JobShell<'a>, word: Arg<'a>) -> Option<Found<'a>> {
    let (folder, python_path) = (working_folder(shell), python_path(shell));
    let found = shell
        .host
        .files
        .find_module(word.value.literal()?, folder, python_path);
    if found.is_none()
        && is_new(shell, Role::Module, word)
        && let Some(missing) = seek(shell, Role::Module, word, |files, sought| {
            files.missing_module(sought, python_path)
        })
    {
        push(shell, Role::Module, word, Outcome::Missing(missing));
    }
    found
}

fn seek<'a, T>(
    shell: &mut JobShell<'a>,
    role: Role,
    word: Arg<'a>,
    ask: impl FnOnce(&mut Files<'a>, &Sought<'_, 'a>) -> T,
) -> T {
    let folder = working_folder(shell);
    let (chain, calls) = (
        &shell.host.chain,
        shell
            .trace
            .calls
            .split_last()
            .map_or(&[][..], |(_, earlier)| earlier),
    );
    let is_running = |call: usize| {
        chain.origin == Some(call) || chain.wrappers.iter().any(|wrapper| wrapper.call == call)
    };
    let earlier = || {
        calls
            .iter()
            .filter(|call| call.handler != Handler::Function && !is_running(call.index))
            .collect()
    };
    ask(
        &mut shell.host.files,
        &Sought {
            role,
            path: word.value,
            folder,
            earlier: &earlier,
        },
    )
}

/// A file is looked into once, however often a loop names it.
fn is_new<'a>(shell: &mut JobShell<'a>, role: Role, word: Arg<'a>) -> bool {
    let noted = &mut shell.host.noted;
    noted.len() < MAX_PATHS && noted.insert((word.span(), word.text(), role))
}

fn note<'a>(shell: &mut JobShell<'a>, role: Role, word: Arg<'a>, outcome: Outcome<'a>) {
    if is_new(shell, role, word) {
        push(shell, role, word, outcome);
    }
}

fn push<'a>(shell: &mut JobShell<'a>, role: Role, word: Arg<'a>, outcome: Outcome<'a>) {
    let (context, calls, folder) = (
        shell.lasting_context(),
        shell.trace.calls.len(),
        working_folder(shell),
    );
    // A container may have another working folder, or another file at that path.
    let elsewhere = Doubts::SAME_FILE.when(is_contained(shell));
    let doubts = word.value.doubts() | folder.doubts() | shell.host.chain.doubts | elsewhere;
    shell.host.named.push(Named {
        role,
        word,
        context,
        calls,
        doubts,
        outcome,
    });
}
