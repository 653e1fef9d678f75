//! The numbers in a program's own files, which are searched line by line.

use std::collections::BTreeSet;

use crate::job::{Job, Launch};
use crate::shell::base_name;

const ENDINGS: [&str; 4] = [".yaml", ".yml", ".json", ".toml"];
/// A name that more files have says nothing of which is meant.
const MAX_NAMESAKES: usize = 3;

/// A line of a configuration, as in `name: value`.
pub struct Entry<'j> {
    pub name: &'j str,
    pub value: &'j str,
    path: &'j str,
    number: usize,
}

impl Entry<'_> {
    /// As in `train.yaml:12`.
    pub fn line(&self) -> String {
        format!("{}:{}", self.path, self.number)
    }
}

/// Those of the configurations that were not read, as in `open("config.yaml")` or an installed command's argument.
/// With `all`, those of the others too.
pub fn entries<'j, 'a>(
    job: &'j Job<'a>,
    launch: &Launch<'a>,
    all: bool,
) -> impl Iterator<Item = Entry<'j>> {
    let files = job.repository_files();
    let mut texts: Vec<(&str, &str)> = (named(job, launch).into_iter())
        .filter_map(|path| Some((path, files.peek(path)?.text())))
        .collect();
    let read = job.files.iter().map(|own| (&own.name[..], &own.text[..]));
    texts.extend(read.filter(|own| all && is_configuration(own.0)));
    texts.into_iter().flat_map(|(path, text)| {
        text.lines().zip(1..).filter_map(move |(line, number)| {
            let (key, rest) = line.split_once([':', '='])?;
            Some(Entry {
                name: key.trim().trim_matches('"'),
                value: rest.split([',', '#']).next()?.trim(),
                path,
                number,
            })
        })
    })
}

fn is_configuration(name: &str) -> bool {
    ENDINGS.iter().any(|own| name.ends_with(own))
}

/// The paths, from the top of the repository, of the unread configurations that its code or its arguments name.
fn named<'a>(job: &Job<'a>, launch: &Launch<'a>) -> BTreeSet<&'a str> {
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
        is_configuration(name).then_some(name)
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

/// The constant or the option to which a line's start gives a value.
pub fn assigned_name(start: &str) -> Option<&str> {
    let target = start
        .trim()
        .strip_suffix('=')
        .filter(|_| !start.contains('#'))?
        .trim_end();
    if target.ends_with("default") {
        let (_, option) = target.split_once("--")?;
        return option.split(['"', '\'']).next();
    }
    let name = target.trim_end_matches(": int");
    name.chars()
        .all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
        .then_some(name)
}
