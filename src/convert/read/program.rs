//! What a launch's program needs of its launcher, as far as its code shows.

use std::ops::Range;

use crate::convert::outcome::{Note, Notes};
use crate::job::files::Route;
use crate::job::program::Behaviour;
use crate::job::program::effects::{Effects, Group, Read};
use crate::job::{Job, Launch};
use crate::lint::wording::brief;
use crate::python::Reach;
use crate::text::source::{SourceFile, Span};

/// With these a program hands the reading of ranks to a library.
pub const RANK_READERS: [&str; 4] = [
    "SLURMEnvironment",
    "ClusterEnvironment",
    "JobEnvironment",
    "TorchDistributedEnvironment",
];

/// A program with one of these may choose where its workers meet.
pub const OWN_ADDRESS: [&str; 3] = ["MASTER_PORT", "tcp://", "TCPStore"];

/// A longer line of a program is data, and is not searched.
pub const LONGEST_LINE: usize = 400;

/// A program that names one of these may form its group in a call that was not seen.
const GROUP_FORMERS: [&str; 6] = [
    "Trainer",
    "accelerate",
    "deepspeed",
    "init_process_group",
    "Fabric",
    "mmengine",
];

pub fn is_lightning(behaviour: &Behaviour) -> bool {
    behaviour.first().lightning.is_some()
}

/// What a launch's program does, unless only its name suggests which file it is.
pub fn found<'j, 'a>(
    job: &'j Job<'a>,
    launch: &Launch<'a>,
    notes: &mut Notes,
) -> Option<&'j Behaviour<'a>> {
    let (entry, word) = launch.inputs.entry.zip(launch.program.entry_word())?;
    if matches!(entry.route, Route::Nearest | Route::Searched) {
        notes.add(Note::Assumes(format!(
            "`{}` is {}",
            brief(word.text()),
            entry.path
        )));
    }
    job.behaviour(launch)
        .filter(|_| entry.route != Route::Namesake)
}

/// Was it followed far enough to know how each worker gets its rank?
pub fn is_understood(job: &Job, behaviour: &Behaviour) -> bool {
    let forms_none = || !GROUP_FORMERS.iter().any(|name| has_code(job, name));
    let is_clear = |effects: &Effects| {
        let has_rank = !effects.groups.is_empty()
            && effects
                .groups
                .iter()
                .all(|group| group.rank.n.is_some() && group.size.n.is_some());
        effects.gaps.is_empty()
            && (has_rank
                || effects.lightning.is_some()
                || effects.groups.is_empty() && effects.is_whole() && forms_none())
    };
    let is_followed = behaviour.failure().is_some()
        || behaviour
            .samples
            .iter()
            .all(|(_, effects)| is_clear(effects));
    behaviour.reach == Reach::Everything
        && is_followed
        && !RANK_READERS.iter().any(|name| job.python_mentions(name))
}

fn lookups<'b>(behaviour: &'b Behaviour) -> impl Iterator<Item = &'b Read> {
    behaviour
        .samples
        .iter()
        .flat_map(|(_, effects)| &effects.lookups)
}

/// Where it first looks for a variable, be it only to see whether it is set.
pub fn lookup(behaviour: &Behaviour, name: &str) -> Option<Span> {
    lookups(behaviour)
        .find(|read| read.name == name)
        .map(|read| read.span)
}

/// The places where it takes a variable's value.
pub fn uses(job: &Job, behaviour: &Behaviour, name: &str) -> Vec<Span> {
    let is_test = |span: Span| {
        let (text, after) = (job.text(span), job.file(span).line_after(span.end as usize));
        !text.contains(['[', '('])
            || after.starts_with(" is not None") && !after.contains(" else ")
            || after.starts_with(" is None")
    };
    let takes_value = |read: &&Read| read.name == name && !is_test(read.span);
    let mut spans: Vec<Span> = lookups(behaviour)
        .filter(takes_value)
        .map(|read| read.span)
        .collect();
    spans.sort_unstable();
    spans.dedup();
    spans
}

/// Where the program names a variable in code that was not reached, but may run: a callback, or a dataset's method.
pub fn unreached_use(job: &Job, behaviour: &Behaviour, name: &str) -> Option<Span> {
    let is_environ = |text: &str| text.contains("environ") || text.contains("getenv");
    // A library's reads are recorded at its call, and say nothing of the code around that.
    let own_reads = || lookups(behaviour).filter(|read| is_environ(job.text(read.span)));
    // As in `for name in NAMES: os.environ.get(name)`.
    let is_read_indirectly =
        own_reads().any(|read| read.name == name && !job.text(read.span).contains(name));
    job.python_places(name).find(|&place| {
        let (file, at) = (job.file(place), place.start as usize);
        let (before, after) = (file.line_before(at), file.line_after(at + name.len()));
        let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
        if !is_quoted || before.contains('#') || after[1..].starts_with("] =") {
            return false;
        }
        let function = Span::new(place.file, function_around(file, at));
        let is_reached = own_reads().any(|read| function.contains(read.span))
            || is_read_indirectly && !is_environ(before);
        !is_reached && !is_never_named(job, job.text(function))
    })
}

/// From the `def` or `class` above a place to the next one.
fn function_around(file: &SourceFile, at: usize) -> Range<usize> {
    let starts_one = |line: &usize| {
        let text = file.line(*line).trim_start();
        ["def ", "async def ", "class ", "if __name__"]
            .iter()
            .any(|start| text.starts_with(start))
    };
    let (own, last) = (file.line_of(at), file.line_of(file.text.len()));
    let start = |line| file.line_range(line).start;
    let first = (1..=own).rev().find(starts_one).map_or(0, start);
    first
        ..(own + 1..=last)
            .find(starts_one)
            .map_or(file.text.len(), start)
}

/// Is this a module's function whose name stands nowhere else? A method may be called by a library.
fn is_never_named(job: &Job, function: &str) -> bool {
    let name = function
        .strip_prefix("def ")
        .and_then(|rest| rest.split('(').next());
    name.is_some_and(|name| job.python_places(name).nth(1).is_none())
}

/// Does it open or reach an address that `MASTER_ADDR` and `MASTER_PORT` do not give it?
pub fn has_own_address(job: &Job, behaviour: &Behaviour) -> bool {
    let may_open_store = job.python_mentions("tcp://") || job.python_mentions("TCPStore");
    behaviour.samples.iter().any(|(_, effects)| {
        let is_chosen = effects
            .groups
            .iter()
            .any(|group| group.host.is_some() || group.port.is_some());
        let is_elsewhere = may_open_store
            && effects.groups.iter().any(|group| group.size.n != Some(1))
            && effects.lightning.is_none()
            && effects
                .read("MASTER_PORT")
                .is_none_or(|read| read.is_set == Some(false));
        is_chosen || is_elsewhere
    })
}

/// Does it choose its port with no regard to `MASTER_PORT`?
pub fn has_own_port(job: &Job, behaviour: &Behaviour) -> bool {
    let groups = &behaviour.first().groups;
    !groups.is_empty()
        && groups.iter().all(|group| group.port.is_some())
        && lookup(behaviour, "MASTER_PORT").is_none()
        && unreached_use(job, behaviour, "MASTER_PORT").is_none()
}

/// Is it written for one node, whatever it is told? Then it has never run on two.
pub fn needs_one_node(behaviour: &Behaviour) -> bool {
    behaviour.first().lightning_needs_one_node || meets_locally(behaviour)
}

/// Does it meet on its own node, whatever it is told?
pub fn meets_locally(behaviour: &Behaviour) -> bool {
    let is_local = |group: &Group| {
        let host = group.host.as_ref();
        host.is_some_and(|host| matches!(&host.text[..], "localhost" | "127.0.0.1"))
    };
    let groups = &behaviour.first().groups;
    !groups.is_empty()
        && groups.iter().all(is_local)
        && lookup(behaviour, "MASTER_ADDR").is_none()
        && [
            "SLURM_NNODES",
            "SLURM_JOB_NUM_NODES",
            "SLURM_NODELIST",
            "SLURM_JOB_NODELIST",
        ]
        .iter()
        .all(|name| lookup(behaviour, name).is_none())
}

/// Does a line of its code hold this, outside a comment?
pub fn has_code(job: &Job, text: &str) -> bool {
    let before = |place: Span| job.file(place).line_before(place.start as usize);
    job.python_places(text)
        .any(|place| !before(place).contains('#'))
}

pub fn handles_signals(job: &Job) -> bool {
    ["signal(", "add_signal_handler(", "faulthandler.register("]
        .iter()
        .any(|call| has_code(job, call))
}

/// The places of this text that are worth a closer look: those on ordinary lines, and no more than a program has.
pub fn mentions(job: &Job, text: &str) -> impl Iterator<Item = Span> {
    const MAX_MENTIONS: usize = 2048;
    let is_ordinary = |place: &Span| {
        let file = job.file(*place);
        file.line_range(file.line_of(place.start as usize)).len() <= LONGEST_LINE
    };
    job.python_places(text)
        .filter(is_ordinary)
        .take(MAX_MENTIONS)
}
