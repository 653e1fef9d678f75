use rustc_hash::FxHashMap;

use crate::lint::rules::prelude::*;

/// The first two folders of a path with more below them. One alone, such as `data/`, is too common to tell.
fn start(path: &str) -> Option<&str> {
    let mut slashes = (0..path.len()).filter(|&at| path.as_bytes()[at] == b'/');
    let end = slashes.nth(1)?;
    (!path.starts_with(['.', '/', '~']) && memchr::memchr2(b' ', b':', path.as_bytes()).is_none())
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
    let (mut absolute, mut relative) = (FxHashMap::default(), Vec::new());
    for call in job.program_calls().filter(|call| !has_own_root(call)) {
        for arg in call.args {
            let known = arg.value.prefix();
            if known.len() < "a/b/".len() || memchr::memchr(b'/', known.as_bytes()).is_none() {
                continue;
            }
            let offset = memchr::memchr(b'=', known.as_bytes()).map_or(0, |sign| sign + 1);
            let path = &known[offset..];
            match path.strip_prefix('/') {
                Some(below) => absolute.extend(start(below).map(|start| (start, arg.span()))),
                None => relative.extend(
                    start(path).map(|start| (start, call, arg.value.from(job.arena, offset))),
                ),
            }
        }
    }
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
