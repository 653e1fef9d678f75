//! The YAML spec: a job as data. `lift*` make one from a script and `write` prints it; `read`, `render` and
//! `restyle` go the other way.

mod align;
mod builder;
mod formulas;
mod lift;
mod lift_blocks;
mod lift_header;
mod lift_launch;
mod lift_steps;
mod model;
mod read;
mod render;
mod render_header;
mod resize;
mod restyle;
mod unfold;
mod verify;
mod words;
mod write;

use bumpalo::Bump;

use super::outcome::{Error, Product};
use crate::job::{Job, STANDARD_INPUT, Subject};
use crate::lint;
use crate::text::source::{MAX_BYTES, Unreadable};
pub(super) use lift::from_script;
use model::Spec;
pub(super) use resize::resize;
pub use restyle::{Script, Wishes};

pub fn schema() -> serde_json::Value {
    schemars::schema_for!(Spec).to_value()
}

/// Is this file to be read as a spec?
pub fn is_spec(name: &str, text: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        ["yaml", "yml"]
            .iter()
            .any(|yaml| ending.eq_ignore_ascii_case(yaml))
    }) || name == STANDARD_INPUT && !text.starts_with("#!") && resembles(text)
}

/// Was this YAML meant as a spec, even a broken one? Other tools' files share a key or two with it.
pub fn resembles(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let has = |keys: &[&str], is_nested: bool| {
        keys.iter()
            .flat_map(|key| text.match_indices(key))
            .any(|(at, key)| {
                let (before, after) = (
                    text[..at].trim_end_matches('"'),
                    text[at + key.len()..].trim_start_matches('"'),
                );
                let is_inner =
                    before.ends_with([' ', '{', ',']) && (is_nested || text.starts_with('{'));
                after.starts_with(':') && (is_inner || before.is_empty() || before.ends_with('\n'))
            })
    };
    let signs = [
        has(&["version"], false),
        has(&["steps"], false),
        has(&["resources", "slurm"], false),
        has(&["launch", "modules", "export", "shell", "nodes"], true),
    ];
    signs.iter().filter(|sign| **sign).count() >= 3
}

/// The script that a spec stands for, with the launcher that is wished for or else its own.
pub fn to_script<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    wishes: Wishes,
) -> Result<Script<'a>, Error> {
    let spec = read::read(subject.file)?;
    let rendered = render::render(arena, &spec, subject.file)?;
    if rendered.script.text.len() > MAX_BYTES {
        return Err(Unreadable::TooLarge.into());
    }
    restyle::restyle(arena, subject, rendered, wishes)
}

/// The same as a conversion's result.
pub(super) fn export<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    wishes: Wishes,
) -> Result<Product, Error> {
    let Script { input, notes } = to_script(arena, subject, wishes)?;
    let faults = Job::analyse(
        arena,
        Subject {
            script: input,
            ..subject
        },
    )
    .map(|job| lint::findings(&job));
    Ok(Product {
        bytes: input.text.into(),
        notes,
        faults: faults.unwrap_or_default(),
    })
}

/// A spec in its canonical layout. One whose launcher cannot be changed can still be tidied.
pub(super) fn tidy<'a>(arena: &'a Bump, subject: Subject<'a>) -> Result<Product, Error> {
    let spec = read::read(subject.file)?;
    render::render(arena, &spec, subject.file)?;
    let faults = export(arena, subject, Wishes::default())
        .map(|script| script.faults)
        .unwrap_or_default();
    Ok(Product {
        bytes: write::write(&spec).into_bytes(),
        notes: Vec::new(),
        faults,
    })
}
