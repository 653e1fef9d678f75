//! Python's own command line.

use crate::shell::Arg;

pub fn is_python(name: &str) -> bool {
    name.strip_prefix("python")
        .is_some_and(|version| version.bytes().all(|b| b.is_ascii_digit() || b == b'.'))
}

/// Does this name end in `.py`? Python does not mind capitals there.
pub fn is_python_file(name: &str) -> bool {
    matches!(name.as_bytes(), [.., b'.', b'p' | b'P', b'y' | b'Y'])
}

/// How Python is given what it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Script,
    /// `-m`.
    Module,
    /// `-c`.
    Code,
}

/// What the interpreter at the start of `args` runs: its form, the position of its word, and its text in that word.
pub fn entry<'a>(args: &[Arg<'a>]) -> Option<(Form, usize, &'a str)> {
    let mut at = 1;
    loop {
        let word = args.get(at)?.text();
        let Some(letters) = args[at]
            .value
            .prefix()
            .strip_prefix('-')
            .filter(|letters| !letters.is_empty())
        else {
            return Some((Form::Script, at, word));
        };
        at += 1;
        if letters.starts_with('-') {
            at += usize::from(letters == "-check-hash-based-pycs");
            continue;
        }
        // These letters take a value: the rest of the word, or else the next word.
        let Some(last) = letters.find(['m', 'c', 'W', 'X']) else {
            continue;
        };
        let attached = &word[last + 2..];
        let form = match letters.as_bytes()[last] {
            b'm' => Form::Module,
            b'c' => Form::Code,
            _ => {
                at += usize::from(attached.is_empty());
                continue;
            }
        };
        return Some(if attached.is_empty() {
            (form, at, args.get(at)?.text())
        } else {
            (form, at - 1, attached)
        });
    }
}
