//! Reads a command's words where some of them are unknown, unset, or chosen by a branch.

use super::{JobShell, MAX_CHAIN};
use crate::doubt::{Doubt, Doubts};
use crate::job::model::Starter;
use crate::shell::options::{Grammar, Options};
use crate::shell::{Arg, Kind, Marks, Part};
use crate::tools::interpreter::{is_python, is_python_file};
use crate::tools::{commands, launchers, wrappers};

/// A command is looked for among this many of the words ahead.
pub const LOOK_AHEAD: usize = 40;

/// The words of a command, with its first word settled as far as it can be.
pub fn command<'a>(shell: &mut JobShell<'a>, args: &'a [Arg<'a>]) -> &'a [Arg<'a>] {
    let args = unfold(shell, args, 0).unwrap_or(args);
    // As in `$PROFILER python …`, which is Python alone unless someone asks for more.
    match args {
        [first, rest @ ..] if first.is_loose() && is_command(rest) && vanishes(shell, first) => {
            rest
        }
        _ => args,
    }
}

/// Is this word a variable that nothing sets? The launch then rests on its being empty.
fn vanishes<'a>(shell: &mut JobShell<'a>, word: &Arg<'a>) -> bool {
    let doubts = shell.assume_unset(word.value);
    shell.host.chain.doubts |= doubts.unwrap_or_default();
    doubts.is_some()
}

/// Replaces the word at `at`, which a branch chose, by the words of one possibility.
fn unfold<'a>(shell: &mut JobShell<'a>, args: &'a [Arg<'a>], at: usize) -> Option<&'a [Arg<'a>]> {
    let arg = args.get(at).filter(|arg| {
        matches!(
            arg.value.lone(),
            Some(Part {
                kind: Kind::Either(_),
                ..
            })
        )
    })?;
    let picked = shell.pick(arg.value, |choice| !choice.prefix().trim().is_empty());
    if picked.same(arg.value) {
        return None;
    }
    picked_branch(shell, arg);
    let words = if arg.is_loose() {
        picked.words(shell.arena)
    } else {
        vec![picked]
    };
    let words: Vec<_> = words
        .into_iter()
        .map(|value| Arg { value, ..*arg })
        .collect();
    Some(
        shell
            .arena
            .alloc_slice_copy(&[&args[..at], &words, &args[at + 1..]].concat()),
    )
}

/// Notes that the launch is followed with just one of the values that a branch may give this word.
pub fn picked_branch(shell: &mut JobShell, word: &Arg) {
    let reason = "a branch that cannot be decided chooses these words, and only one of its outcomes is followed";
    shell.host.own_up(word.word, reason.into());
    shell.host.chain.doubts |= shell
        .trace
        .doubts
        .add(Doubt::Other("another branch is taken"));
}

/// What comes after a command's options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// This many words, such as an image, and then a command.
    Command(usize),
    /// A script or a module.
    Script,
}

/// Reads the options after the first `skip` words. Returns the words through the options, the options, and the rest.
pub fn options<'a>(
    shell: &mut JobShell<'a>,
    grammar: &Grammar,
    (mut args, skip): (&'a [Arg<'a>], usize),
    operands: Operands,
) -> (&'a [Arg<'a>], Options<'a>, &'a [Arg<'a>]) {
    let mut options = Options {
        end: skip,
        ..Options::default()
    };
    for _ in 0..MAX_CHAIN {
        grammar.resume(shell.arena, args, &mut options);
        let Some(next) = args.get(options.end).filter(|_| !options.terminated) else {
            break;
        };
        let rest = &args[options.end..];
        if let Some(unfolded) = unfold(shell, args, options.end) {
            args = unfolded;
            continue;
        } else if may_be_options(rest, operands) {
            // A script that runs unseen code and then hands a launcher a variable most likely gets it from there.
            let is_from_unseen = operands == Operands::Script && !shell.context.unseen.is_empty();
            if !is_from_unseen && vanishes(shell, next) {
                options.unset.push(*next)
            } else {
                options.unread.push(*next)
            }
        } else if !follows_unknown_option(&options, args) || !is_value(rest, operands) {
            break;
        }
        options.end += 1;
    }
    let (words, rest) = args.split_at(options.end.min(args.len()));
    // That these are the command's options rests on their names, and on there being no others. Values carry their own doubts.
    let names = words[..skip.min(words.len())]
        .iter()
        .chain(options.settings.iter().map(|setting| &setting.arg));
    let named: Doubts = names
        .filter_map(|word| {
            word.value
                .parts
                .last()
                .filter(|_| !word.text().contains('='))
                .or(word.value.parts.first())
        })
        .map(|part| part.marks.doubts())
        .collect();
    shell.host.chain.doubts |= named | Marks::omissions(words);
    (words, options, rest)
}

/// Owns up to the unknown words among the options of `tool`, which decide how many processes start.
pub fn own_up_to_unread(shell: &mut JobShell, tool: &str, options: &Options) {
    for word in &options.unread {
        shell.host.own_up(
            word.span(),
            format!(
                "`{}` may hold any of {tool}'s options, and its value is not known",
                word.text()
            ),
        );
    }
}

fn follows_unknown_option(options: &Options, args: &[Arg]) -> bool {
    let previous = options
        .end
        .checked_sub(1)
        .and_then(|at| args.get(at))
        .filter(|word| !word.text().contains('='));
    options
        .mistakes
        .last()
        .zip(previous)
        .is_some_and(|(mistake, previous)| std::ptr::eq(mistake.arg.text(), previous.text()))
}

/// Is the first of `rest` the value of an option that the table lacks? Only if the operands are complete without it.
fn is_value(rest: &[Arg], operands: Operands) -> bool {
    let [word, later @ ..] = rest else {
        return false;
    };
    let looks_runnable = is_command(rest)
        || word.text().starts_with("./")
        || [".py", ".sh"].iter().any(|end| word.text().ends_with(end));
    let is_before_option = later
        .first()
        .is_some_and(|next| next.text().starts_with('-'));
    !looks_runnable
        && match operands {
            Operands::Command(1..) if is_before_option => true,
            Operands::Command(count) => {
                command_ahead(later).is_some_and(|at| at == count || is_before_option)
            }
            Operands::Script => later
                .iter()
                .take(LOOK_AHEAD)
                .any(|word| is_python_file(word.text()) || word.text() == "-m"),
        }
}

/// An unknown word stands for options if its name says so, or if the operands are complete without it.
fn may_be_options(rest: &[Arg], operands: Operands) -> bool {
    let [word, later @ ..] = rest else {
        return false;
    };
    if !word.is_loose()
        || !word.value.prefix().is_empty()
        || word.program().is_some()
        || later.is_empty()
        || word.value.has(Marks::REQUIRED) && operands != Operands::Command(0)
    {
        return false;
    }
    let needed = if let Operands::Command(count) = operands {
        count
    } else {
        0
    };
    match command_ahead(later) {
        Some(at) => at >= needed,
        None => commands::holds_options(word.text()),
    }
}

fn command_ahead(words: &[Arg]) -> Option<usize> {
    (0..words.len().min(LOOK_AHEAD)).find(|&at| is_command(&words[at..]))
}

pub fn is_wrapper(args: &[Arg]) -> bool {
    args.first()
        .and_then(Arg::program)
        .is_some_and(wrappers::is_shell)
        || wrappers::recognise(args).is_some()
}

/// Do these words start with something that can only be a command?
fn is_command(args: &[Arg]) -> bool {
    let name = args.first().and_then(Arg::program);
    name.is_some_and(|name| {
        is_python(name)
            || Starter::named(name).is_some()
            || is_wrapper(args)
            || launchers::recognise(args).is_some()
    })
}

/// The same, or with a Python script.
pub fn is_runnable(args: &[Arg]) -> bool {
    is_command(args) || args.first().is_some_and(|word| is_python_file(word.text()))
}
