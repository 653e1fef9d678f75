//! The configuration that Hydra hands to a program. Each part is looked up when the program asks for it.

use super::{Evaluator, Recorder};
use crate::job::program::invocation::Configured;
use crate::python::{Call, Kind, Value};
use crate::text::bytes::{is_within, last_dotted};
use crate::text::source::Span;

/// The name under which the evaluator knows the whole. That of a part has its keys after it.
pub const WHOLE: &str = "omegaconf.cfg";

/// After this many changes, all of it counts as changed.
const MAX_CHANGES: usize = 32;

/// The methods of a map, and the functions of `OmegaConf`, that change it.
const CHANGERS: [&str; 7] = [
    "update",
    "merge_with",
    "merge_with_dotlist",
    "merge_with_cli",
    "unsafe_merge",
    "pop",
    "setdefault",
];

/// `None` for a map, which stays known by its name, and for any other library's attribute.
pub fn attribute<'a>(
    python: &mut Evaluator<'a, '_, '_>,
    path: &'a str,
    span: Span,
) -> Option<Value<'a>> {
    let key = path.strip_prefix(WHOLE)?.strip_prefix('.')?;
    let host = &mut python.host;
    let (owner, name) = path.rsplit_once('.')?;
    if CHANGERS.contains(&name) {
        change(host, owner);
    }
    if host.changed.iter().any(|part| is_within(path, part)) {
        return Some(Value::UNKNOWN);
    }
    let (value, doubts) = match (host.invocation.configuration)(key) {
        Configured::Map => return None,
        Configured::Unknown => return Some(Value::UNKNOWN),
        Configured::Integer(n, doubts) => (n.into(), doubts),
        Configured::Truth(truth, doubts) => (truth.into(), doubts),
        Configured::Text(text, doubts) => (Value::from(&*host.arena.alloc_str(&text)), doubts),
    };
    host.doubts |= doubts;
    // There are more ways to change a configuration than are followed.
    host.unseen.get_or_insert(span);
    Some(value)
}

pub fn change<'a>(host: &mut Recorder<'a, '_, '_>, path: &'a str) {
    if !is_within(path, WHOLE) || host.changed.iter().any(|part| is_within(path, part)) {
        return;
    }
    let is_full = host.changed.len() == MAX_CHANGES;
    host.changed.push(if is_full { WHOLE } else { path });
}

/// Notes `OmegaConf.update(cfg, …)` and its kin.
pub fn note_call<'a>(python: &mut Evaluator<'a, '_, '_>, path: &str, call: &Call<'a>) {
    let name = last_dotted(path);
    if let Some(Kind::Library(part)) = call.args.first().map(|first| first.kind)
        && CHANGERS.contains(&name)
    {
        change(&mut python.host, part);
    }
}
