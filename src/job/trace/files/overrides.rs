//! The overrides on a command line for which Hydra finds no key and no file.

use super::JobShell;
use super::hydra::{Composition, file_name};
use crate::job::files::Data;
use crate::job::files::place::joined;
use crate::job::model::{Configuration, Program, RefusedOverride};
use crate::shell::Arg;
use crate::text::bytes::{is_within, last_dotted};
use crate::text::suggest;

/// No more of a program's arguments are looked at.
const MAX_ARGUMENTS: usize = 256;

pub(super) fn refused<'a>(
    shell: &JobShell<'a>,
    composition: &Composition<'a>,
    program: Program<'a>,
) -> Vec<RefusedOverride<'a>> {
    if !composition.is_plain {
        return Vec::new();
    }
    let args = &program.args[..program.args.len().min(MAX_ARGUMENTS)];
    // An unknown word may add any key, or choose any file.
    let is_whole = composition.layers.iter().all(|file| file.data.is_ok())
        && args
            .iter()
            .all(|arg| arg.value.known().is_some() || name_in(arg).is_some());
    let refusal = |word: &Arg<'a>| {
        let name =
            name_in(word).filter(|name| !name.trim_start_matches('+').starts_with("hydra"))?;
        let group = name.trim_start_matches('+');
        let folder = joined(&composition.folder, group);
        let (choice, near) = if shell.host.files.is_folder(&folder) {
            let choice = word.value.known()?.get(name.len() + 1..)?;
            (Some(choice), missing_choice(shell, &folder, choice)?)
        } else if is_whole && name == group && !name.contains('/') && !is_added(args, name) {
            (None, missing_key(&composition.layers, name)?)
        } else {
            return None;
        };
        Some(RefusedOverride {
            word: *word,
            name: group,
            choice,
            near,
            doubts: composition.entry.route.doubts() | word.value.doubts(),
        })
    };
    args.iter().filter_map(refusal).collect()
}

/// The name in `name=value`, with any `+` before it.
fn name_in<'a>(arg: &Arg<'a>) -> Option<&'a str> {
    let (name, _) = arg.value.prefix().split_once('=')?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+_./-".contains(c);
    (name.chars().all(is_plain) && name.starts_with(|c| c != '-' && c != '.' && c != '/'))
        .then_some(name)
}

/// May another override make this key, by adding it or by giving a whole map above it?
fn is_added(args: &[Arg], key: &str) -> bool {
    args.iter().filter_map(name_in).any(|name| {
        let bare = name.trim_start_matches('+');
        name != bare && (is_within(key, bare) || is_within(bare, key))
    })
}

/// `Some` if the group's folder surely lacks this file, with the name of one that is near.
fn missing_choice<'a>(shell: &JobShell<'a>, folder: &str, choice: &str) -> Option<Option<&'a str>> {
    let files = &shell.host.files;
    // Anything else is a list, a map, a sweep or a reference.
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    if choice.is_empty()
        || choice == "null"
        || !choice.chars().all(is_name)
        || choice.contains("..")
    {
        return None;
    }
    let path = joined(folder, &file_name(choice));
    let names = files.names_in(folder);
    let mut others = names
        .iter()
        .filter_map(|name| name.strip_suffix(".yaml"))
        .peekable();
    if files.is_file(&path) || files.may_lack(&path) || others.peek().is_none() {
        return None;
    }
    Some(suggest::nearest(choice, others).map(|near| &*shell.arena.alloc_str(near)))
}

/// `Some` if no file has this key, with a key beside it that is near.
///
/// Any end of the key counts in any file, so that a package which is not worked out rightly hides a fault at worst.
fn missing_key<'a>(layers: &[Configuration<'a>], key: &str) -> Option<Option<&'a str>> {
    let files = || layers.iter().filter_map(|file| file.data.ok());
    let ends = || std::iter::successors(Some(key), |end| Some(end.split_once('.')?.1));
    let last = last_dotted(key);
    let is_package = layers
        .iter()
        .any(|file| file.package.split('.').any(|name| name == last));
    // What a list or a reference holds is not known by its keys.
    let is_hidden = |data: Data, end: &str| {
        let mut above = end
            .match_indices('.')
            .filter_map(|(at, _)| data.get(&end[..at]));
        above.any(|outer| !outer.is_map())
    };
    let has_it =
        |data: Data| ends().any(|end| data.written_at(end).is_some() || is_hidden(data, end));
    if is_package || files().any(has_it) {
        return None;
    }
    let holder = |file: &Configuration<'a>| {
        let inside = file.own_key(key)?;
        let data = file.data.ok()?;
        inside
            .rsplit_once('.')
            .map_or(Some(data), |(outer, _)| data.get(outer))
    };
    let beside = layers.iter().filter_map(holder).flat_map(Data::entries);
    Some(suggest::nearest(last, beside.map(|(name, _)| name)))
}
