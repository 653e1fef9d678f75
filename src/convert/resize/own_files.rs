//! Finds the configuration files that a program opens, and that the analysis has not read.

use std::collections::BTreeSet;

use crate::job::{Job, Launch};
use crate::shell::base_name;

const ENDINGS: [&str; 4] = [".yaml", ".yml", ".json", ".toml"];
/// A name that more files have says nothing of which is meant.
const MAX_NAMESAKES: usize = 3;

/// The paths, from the top of the repository, of those that its code or its arguments name.
pub fn named<'a>(job: &Job<'a>, launch: &Launch<'a>) -> BTreeSet<&'a str> {
    let is_given_one = job.settings(launch).files().next().is_some();
    let mut names = BTreeSet::new();
    for place in ENDINGS.iter().flat_map(|own| job.python_places(own)) {
        let (file, at, end) = (job.file(place), place.start as usize, place.end as usize);
        let before = file.line_before(at);
        // What the script gives takes the place of an option's default.
        let is_unused = before.contains('#') || is_given_one && before.contains("default");
        if file.line_after(end).starts_with(['"', '\'']) && !is_unused {
            let stem = before.rsplit(['"', '\'', '}']).next().unwrap_or(before);
            names.insert((&file.name[..], &file.text[at - stem.len()..end]));
        }
    }
    let given = launch.program.args.iter().filter_map(|arg| {
        let known = arg.value.parts.last()?.text;
        let name = known.rsplit('=').next()?;
        ENDINGS
            .iter()
            .any(|own| name.ends_with(own))
            .then_some(name)
    });
    if !is_given_one {
        names.extend(given.map(|name| (&job.files[0].name[..], name)));
    }
    if names.is_empty() {
        return BTreeSet::new();
    }
    let all = job.repository_files().paths_ending_in(&ENDINGS);
    let folder = |path: &'a str| &path[..path.len() - base_name(path).len()];
    let mut found = BTreeSet::new();
    for (program, name) in names {
        let name = name.trim_start_matches(['.', '/']);
        // A name may start in a folder of the repository, or above its top.
        let is_named = |path: &&str| ends_in(path, name) || ends_in(name, path);
        let namesakes: Vec<&str> = all.iter().copied().filter(is_named).collect();
        match namesakes
            .iter()
            .find(|path| program.ends_with(&format!("{}{}", folder(path), base_name(program))))
        {
            Some(beside) => found.extend([*beside]),
            None if namesakes.len() <= MAX_NAMESAKES => found.extend(namesakes),
            None => {}
        }
    }
    found.retain(|path| job.files.iter().all(|file| !file.name.ends_with(path)));
    found
}

fn ends_in(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}
