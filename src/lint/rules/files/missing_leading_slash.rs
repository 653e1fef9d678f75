use rustc_hash::FxHashMap;

use crate::lint::rules::prelude::*;
use crate::text::bytes::ByteSet;

const IN_NAME: ByteSet = ByteSet::all_but(b"=/");

/// The first two folders of a path with more below them. One alone, such as `data/`, is too common to tell.
fn start(path: &str) -> Option<&str> {
    let mut slashes = (0..path.len()).filter(|&at| path.as_bytes()[at] == b'/');
    let end = slashes.nth(1)?;
    (!path.starts_with(['.', '/', '~'])
        && memchr::memchr3(b' ', b':', b'=', path.as_bytes()).is_none())
    .then(|| &path[..end])
}

pub fn check(report: &mut Report) {
    let job = report.job;
    // These are given paths that start elsewhere on purpose.
    let has_own_root = |call: &Call| {
        matches!(
            call.name(),
            "tar" | "zip" | "unzip" | "rsync" | "git" | "echo" | "grep"
        )
    };
    let (mut absolute, mut relative) = (Vec::new(), Vec::new());
    for call in job.program_calls().filter(|call| !has_own_root(call)) {
        for arg in call
            .args
            .iter()
            .filter(|arg| arg.text().len() >= "a/b/".len())
        {
            let known = arg.value.prefix();
            // The name of an option or a setting may come first.
            let name = IN_NAME.run(known.as_bytes());
            let offset = match known.as_bytes().get(name) {
                None => continue,
                Some(b'=') => name + 1,
                Some(_) => 0,
            };
            let path = &known[offset..];
            match path.strip_prefix('/') {
                Some(below) => absolute.push((below, arg)),
                None => relative.extend(
                    start(path).map(|start| (start, call, arg.value.from(job.arena, offset))),
                ),
            }
        }
    }
    if relative.is_empty() {
        return;
    }
    let absolute: FxHashMap<_, _> = absolute
        .into_iter()
        .filter_map(|(below, arg)| Some((start(below)?, arg.span())))
        .collect();
    for (start, call, path) in relative {
        let Some(&other) = absolute.get(start).filter(|_| !job.has_folder(start)) else {
            continue;
        };
        report
            .fault(
                Effect::Crash,
                path.span(),
                format!("`{start}/…` starts at the working folder, and not at `/{start}`"),
            )
            .assuming(Doubt::Meant)
            .also(other, "starts with a slash")
            .help("add the slash")
            .unsafe_fix(
                job.text(path.span())
                    .starts_with(start)
                    .then(|| Edit::insert_before(path.span(), "/")),
            )
            .within(job, call.context);
    }
}
