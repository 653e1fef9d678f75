//! The numbers in the script that a count is made of.

use super::names::scale_by_name;
use super::{Scale, Shape};
use crate::job::Job;
use crate::shell::eval::{Found, Read};
use crate::shell::{Kind, Value};
use crate::text::source::Span;

/// A count is traced back through this many variables.
const MAX_HOPS: usize = 8;

/// A variable whose name holds one of these stands for a count, wherever else it is used.
const HINTS: [&str; 9] = [
    "node", "gpu", "proc", "world", "task", "machine", "device", "rank", "cpu",
];

/// The runs of digits in a text that are no part of a name.
pub fn numbers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let placed = words.map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word));
    placed.filter(|(_, word)| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The numbers in the script that a count is made of, each with what it follows.
pub fn literals(job: &Job, shape: Shape, value: Value, scale: Scale) -> Vec<(Span, Scale)> {
    let mut found = Vec::new();
    trace(job, shape, (value, scale), 0, &mut found);
    found
}

fn trace(
    job: &Job,
    shape: Shape,
    (value, scale): (Value, Scale),
    hops: usize,
    found: &mut Vec<(Span, Scale)>,
) {
    let Some(part) = value
        .lone()
        .filter(|part| part.span.in_script() && hops < MAX_HOPS)
    else {
        return;
    };
    let text = job.text(part.span);
    if matches!(part.kind, Kind::Written) {
        found.extend(
            (text == part.text && text.starts_with(|c| matches!(c, '1'..='9')))
                .then_some((part.span, scale)),
        );
        return;
    }
    let mut left = scale;
    let mut reads: Vec<&Read> = job
        .trace
        .reads
        .iter()
        .filter(|read| part.span.contains(read.span))
        .collect();
    reads.sort_by_key(|read| read.span);
    reads.dedup_by_key(|read| read.span);
    for read in reads {
        let count = read.value.text.parse().ok();
        let own = match read.found {
            Found::Provided if read.name.contains("NODES") || read.name.contains("NODELIST") => {
                Some(Scale::NODES)
            }
            Found::Provided if read.name.contains("_NODE") => Some(Scale::GPUS),
            Found::Provided => read.name.starts_with("SLURM_").then_some(left),
            _ => count.and_then(|count| {
                scale_by_name(read.name, count, shape).or(by_value(count, left, shape))
            }),
        };
        let Some(own) = own else { continue };
        left = left.without(own);
        if read.found != Found::Provided {
            trace(job, shape, (read.value, own), hops + 1, found);
        }
    }
    // What a command prints follows the job by itself.
    for (at, digits) in numbers(text).filter(|_| text.contains('*')) {
        let Some(own) = digits
            .parse()
            .ok()
            .and_then(|count| by_value(count, left, shape))
        else {
            continue;
        };
        left = left.without(own);
        let start = part.span.start as usize + at;
        found.push((Span::new(0, start..start + digits.len()), own));
    }
}

/// Is this number that of a variable which is used several times, and whose name does not say that it is a count?
pub fn is_shared(job: &Job, number: Span) -> bool {
    let Some(set) = job
        .trace
        .assignments
        .iter()
        .find(|set| set.span.contains(number) && set.value.span() == number)
    else {
        return false;
    };
    let mut reads = job
        .trace
        .reads
        .iter()
        .filter(|read| read.found == Found::Set(set.span) && !job.is_only_printed(read))
        .map(|read| read.span);
    let is_named = HINTS
        .iter()
        .any(|hint| set.name.to_ascii_lowercase().contains(hint));
    !is_named
        && reads
            .next()
            .is_some_and(|first| reads.any(|other| other != first))
}

/// Which of the factors that are `left` a number is.
fn by_value(count: u64, left: Scale, shape: Shape) -> Option<Scale> {
    [(left.nodes, Scale::NODES), (left.gpus, Scale::GPUS)]
        .into_iter()
        .find(|(is_left, own)| *is_left && own.of(shape) == count)
        .map(|own| own.1)
}

/// A node's GPUs, written as a number wherever it stands: `$((SLURM_NNODES * 4))`, `$((SLURM_CPUS_PER_TASK / 4))`, `slots=4`.
pub fn idioms(job: &Job, shape: Shape) -> Vec<Span> {
    let file = &job.files[0];
    let number = shape.gpus.to_string();
    let places = numbers(&file.text)
        .filter(|(_, digits)| shape.gpus > 1 && *digits == number)
        .map(|(at, digits)| Span::new(0, at..at + digits.len()));
    let is_idiom = |span: &Span| {
        let (before, after) = (
            file.line_before(span.start as usize),
            file.line_after(span.end as usize),
        );
        let factor = |sign: char| {
            before
                .trim_end()
                .strip_suffix(sign)
                .map(|rest| rest.trim_end_matches([' ', '}', '\\']))
        };
        let next = after
            .trim_start()
            .strip_prefix('*')
            .map(|rest| rest.trim_start_matches([' ', '$', '{']));
        let names = ["SLURM_NNODES", "SLURM_JOB_NUM_NODES"];
        !before.trim_start().starts_with('#')
            && (before.ends_with("slots=")
                || ["SLURM_GPUS_ON_NODE:-", "SLURM_GPUS_PER_NODE:-"]
                    .iter()
                    .any(|fallback| before.ends_with(fallback))
                || factor('*').is_some_and(|rest| names.iter().any(|name| rest.ends_with(name)))
                    && !after.trim_start().starts_with('*')
                || next.is_some_and(|rest| names.iter().any(|name| rest.starts_with(name)))
                    && before.trim_end().ends_with('(')
                || factor('/').is_some_and(|rest| {
                    rest.ends_with("SLURM_CPUS_PER_TASK") || rest.ends_with("SLURM_CPUS_ON_NODE")
                }))
    };
    places.filter(is_idiom).collect()
}
