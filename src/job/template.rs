//! Templates: scripts with holes that some other program fills.

use bumpalo::Bump;

use crate::shell::syntax::placeholder_length;
use crate::shell::{Input, Part, Value, name_length};

/// The script with each `{{ x }}`, `{x}`, `@X@` and `<%= x %>` unknown, and each `{% … %}` and `{# … #}` left out.
pub fn with_holes<'a>(arena: &'a Bump, script: &'a Input<'a>) -> &'a Input<'a> {
    punch(arena, script, &['{', '@', '<'], hole)
}

/// The script with each `<stand-in>` unknown, and each `{{ x }}` and its kin too.
pub fn with_stand_ins<'a>(arena: &'a Bump, script: &'a Input<'a>) -> &'a Input<'a> {
    punch(arena, with_holes(arena, script), &['<'], |text, _| Some((placeholder_length(text)?, true)))
}

/// Is this text one hole, such as `@options@`?
pub fn is_hole(text: &str) -> bool {
    text.starts_with(['{', '@', '<']) && hole(text, false).is_some_and(|(length, _)| length == text.len())
}

/// Is there a hole in a directive, or on a line of its own?
pub fn has_hole_in_header(script: &str) -> bool {
    let has_hole = |line: &str| {
        let mut starts = line.match_indices(['{', '@', '<']).map(|(at, _)| line.split_at(at));
        starts.any(|(before, text)| hole(text, before.ends_with('$')).is_some() || placeholder_length(text).is_some())
    };
    script.lines().any(|line| line.starts_with("#SBATCH") && has_hole(line) || is_hole(line))
}

fn punch<'a>(
    arena: &'a Bump,
    script: &'a Input<'a>,
    starts: &[char],
    hole: fn(&str, bool) -> Option<(usize, bool)>,
) -> &'a Input<'a> {
    let (text, mut parts, mut written, mut at) = (script.text, Vec::new(), 0, 0);
    while let Some(found) = text[at..].find(starts) {
        at += found;
        let Some((length, is_value)) = hole(&text[at..], text[..at].ends_with('$')) else {
            at += 1;
            continue;
        };
        let place = script.at(at..at + length);
        parts.extend(script.at(written..at).parts());
        parts.extend(is_value.then(|| Part::unknown(place.shown(arena), place.span())));
        at += length;
        written = at;
    }
    parts.extend(script.at(written..text.len()).parts());
    Input::new(arena, Value::new(arena, &parts))
}

/// The length of the hole that starts `text`, and whether it stands for a value.
fn hole(text: &str, after_dollar: bool) -> Option<(usize, bool)> {
    let near = &text[..text.floor_char_boundary(1000)];
    let through = |closer: &str| near[2..].find(closer).map(|at| at + 2 + closer.len());
    match near.get(..2)? {
        "{{" => through("}}").map(|length| (length, true)),
        "<%" => through("%>").map(|length| (length, near[2..].starts_with('='))),
        "{%" => through("%}").map(|length| (length, false)),
        "{#" if !after_dollar => through("#}").map(|length| (length, false)),
        _ if near.starts_with('<') => None,
        _ => {
            let (name, closer) = (name_length(&near[1..]), if near.starts_with('@') { '@' } else { '}' });
            (name > 0 && !after_dollar && near[1 + name..].starts_with(closer)).then_some((name + 2, true))
        }
    }
}
