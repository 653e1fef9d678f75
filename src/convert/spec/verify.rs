//! Proves that a spec renders to the job that it was made from.

use super::lift_header::{canonical, family};
use super::words;
use crate::job::{Job, Language};
use crate::source::lines;

/// The first thing that differs, and its offset in the old script.
pub fn difference(old: &Job, new: &Job) -> Option<(&'static str, usize)> {
    if header(old) != header(new) {
        return Some(("the header", old.header.directives.first().map_or(0, |first| first.line.range().start)));
    }
    first_other(&code(old), &code(new))
        .map(|at| ("this command", at))
        .or_else(|| first_other(&comments(old), &comments(new)).map(|at| ("this comment", at)))
        .or_else(|| first_other(&launches(old), &launches(new)).map(|at| ("this launch", at)))
}

fn first_other<T: PartialEq>(old: &[(T, usize)], new: &[(T, usize)]) -> Option<usize> {
    let same = old.iter().zip(new).take_while(|(old, new)| old.0 == new.0).count();
    (same < old.len().max(new.len())).then(|| old.get(same).or(old.last()).map_or(0, |entry| entry.1))
}

fn header<'a>(job: &Job<'a>) -> impl PartialEq + use<'a> {
    let (text, held) = (job.subject.script.text, &job.allocation);
    let components = job.header.components.iter().map(|options| {
        let mut settings: Vec<_> =
            options.settings.iter().map(|setting| (setting.name(), canonical(setting))).collect();
        settings.sort_by_key(|setting| family(setting.0));
        let mut mistakes: Vec<_> = options.mistakes.iter().map(|mistake| mistake.arg.text()).collect();
        mistakes.sort_unstable();
        (settings, mistakes)
    });
    (
        text.split('\n').next().and_then(|line| line.strip_prefix("#!")).map(str::trim),
        components.collect::<Vec<_>>(),
        job.header.refusals.is_empty(),
        text.lines().filter(|line| words::is_foreign(line)).collect::<Vec<_>>(),
        [held.nodes, held.tasks, held.gpus, held.cpus].map(|count| count.map(|count| count.n)),
    )
}

pub fn is_parsed(job: &Job) -> bool {
    job.language != Language::Other && job.syntax.error.is_none()
}

fn code<'a>(job: &Job<'a>) -> Vec<(&'a str, usize)> {
    if is_parsed(job) {
        return words::tokens(job.syntax.body);
    }
    let start = job.header.first_command.map(|line| line.range().start);
    start.map(|start| (job.subject.script.text[start..].trim(), start)).into_iter().collect()
}

/// Sorted, since options take their comments along.
fn comments<'a>(job: &Job<'a>) -> Vec<(&'a str, usize)> {
    let text = job.subject.script.text;
    let body = job.header.first_command.map_or(text.len(), |line| line.range().start);
    let header = lines(&text[..body])
        .filter(|(start, line)| !words::is_directive(line) && (*start > 0 || !line.starts_with("#!")));
    let marked = job.header.directives.iter().filter_map(|directive| directive.comment);
    let others = marked.chain(job.syntax.comments.iter().copied().filter(|comment| comment.range().start >= body));
    let all = header.chain(others.map(|comment| (comment.range().start, comment.as_str())));
    let mut all: Vec<_> = all.map(|(start, line)| (line.trim(), start)).filter(|(line, _)| !line.is_empty()).collect();
    all.sort_unstable();
    all
}

fn launches<'a>(job: &Job<'a>) -> Vec<(impl PartialEq + use<'a>, usize)> {
    let describe = |launch| {
        let what = (job.launcher_name(launch), launch.workers().map(|workers| workers.n), launch.program_name());
        (what, job.in_script(job.call(launch.call).span()).start as usize)
    };
    job.parallel_launches().map(describe).collect()
}
