//! Reads a command's options where some of its words are unknown, or were chosen by a branch.

use super::world::{JobShell, MAX_CHAIN};
use super::{Starter, launchers, programs, wrappers};
use crate::shell::options::{Grammar, Options};
use crate::shell::{Arg, Kind, Part};

/// Replaces the word at `at`, which a branch chose, by the words of one possibility.
pub fn unfold<'a>(shell: &JobShell<'a>, args: &'a [Arg<'a>], at: usize) -> Option<&'a [Arg<'a>]> {
    let arg = args.get(at).filter(|arg| matches!(arg.value.lone(), Some(Part { kind: Kind::Either(_), .. })))?;
    let picked = shell.pick(arg.value, |choice| !choice.prefix().trim().is_empty());
    if picked.same(arg.value) {
        return None;
    }
    let words = if arg.is_loose() { picked.words(shell.arena) } else { vec![picked] };
    let words: Vec<_> = words.into_iter().map(|value| Arg { value, ..*arg }).collect();
    Some(shell.arena.alloc_slice_copy(&[&args[..at], &words, &args[at + 1..]].concat()))
}

/// Reads the options after the first `skip` words. Returns the words through the options, the options, and the rest.
pub fn options<'a>(
    shell: &JobShell<'a>,
    grammar: &Grammar,
    mut args: &'a [Arg<'a>],
    skip: usize,
) -> (&'a [Arg<'a>], Options<'a>, &'a [Arg<'a>]) {
    let mut options = Options { end: skip, ..Options::default() };
    for _ in 0..MAX_CHAIN {
        grammar.resume(shell.arena, args, &mut options);
        let Some(next) = args.get(options.end).filter(|_| !options.terminated) else { break };
        let later = &args[options.end + 1..];
        if let Some(unfolded) = unfold(shell, args, options.end) {
            args = unfolded;
        } else if next.is_loose()
            && next.value.prefix().is_empty()
            && next.program().is_none()
            && may_be_options(next, later)
        {
            options.unread.push(*next);
            options.end += 1;
        } else if is_value_of_unknown_option(&options, args)
            && !later.is_empty()
            && !starts_command(&args[options.end..])
        {
            options.end += 1;
        } else {
            break;
        }
    }
    let (words, rest) = args.split_at(options.end.min(args.len()));
    (words, options, rest)
}

fn is_value_of_unknown_option(options: &Options, args: &[Arg]) -> bool {
    let previous = options.end.checked_sub(1).and_then(|at| args.get(at));
    let unknown = options
        .mistakes
        .last()
        .zip(previous)
        .is_some_and(|(mistake, previous)| std::ptr::eq(mistake.arg.text(), previous.text()));
    unknown && previous.is_some_and(|previous| !previous.text().contains('='))
}

/// An unknown word stands for options, and not for the program, if its name says so or a command is still to come.
fn may_be_options(word: &Arg, later: &[Arg]) -> bool {
    !later.is_empty()
        && (programs::holds_options(word.text())
            || (0..later.len().min(40)).any(|at| starts_command(&later[at..]) && !later[at].text().ends_with(".py")))
}

/// Do these words start with something that can only be a command?
pub fn starts_command(args: &[Arg]) -> bool {
    let name = args.first().and_then(Arg::program).unwrap_or("");
    programs::is_python(name)
        || name.ends_with(".py")
        || Starter::named(name).is_some()
        || launchers::recognise(args).is_some()
        || wrappers::is_wrapper(args)
}
