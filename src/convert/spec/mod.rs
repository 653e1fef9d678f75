//! The YAML spec: a job as data. `lift_*` make one from a script and `write` prints it; `read`, `render` and
//! `restyle` go the other way.

mod align;
mod lift_blocks;
mod lift_header;
mod lift_launch;
mod lift_steps;
mod model;
mod nodes;
mod read;
mod render;
mod render_header;
mod restyle;
mod sheet;
mod verify;
mod words;
mod write;

use bumpalo::Bump;

use super::{Converted, Declined, Error, Reads, Style};
use crate::job::{Job, STANDARD_INPUT, Subject};
use crate::lint::wording::plural;
use crate::source::{MAX_BYTES, Refusal, SourceFile};
use lift_steps::{Lifter, shell_text};
use model::{Spec, Step, Text};
pub use restyle::Script;

pub fn schema() -> serde_json::Value {
    schemars::schema_for!(Spec).to_value()
}

/// Is this file to be read as a spec?
pub fn is_spec(name: &str, text: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| ["yaml", "yml"].iter().any(|yaml| ending.eq_ignore_ascii_case(yaml)))
        || name == STANDARD_INPUT && !text.starts_with("#!") && resembles(text)
}

/// Was this YAML meant as a spec, even a broken one? Other tools' files share a key or two with it.
pub fn resembles(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let has = |keys: &[&str], is_nested: bool| {
        keys.iter().flat_map(|key| text.match_indices(key)).any(|(at, key)| {
            let (before, after) = (text[..at].trim_end_matches('"'), text[at + key.len()..].trim_start_matches('"'));
            let is_inner = before.ends_with([' ', '{', ',']) && (is_nested || text.starts_with('{'));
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

/// The script that a spec stands for, in the `style` given or else its own.
pub fn to_script<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    style: Option<Style>,
    reads: Option<Reads>,
) -> Result<Script<'a>, Error> {
    let spec = read::read(subject.file)?;
    let rendered = render::render(arena, &spec, subject.file)?;
    if rendered.script.text.len() > MAX_BYTES {
        return Err(Refusal::TooLarge.into());
    }
    restyle::restyle(arena, subject, rendered, style, reads)
}

/// A spec in its canonical layout.
pub fn tidy(arena: &Bump, text: &str) -> Result<Converted, Error> {
    let spec = read::read(text)?;
    render::render(arena, &spec, arena.alloc_str(text))?;
    Ok(Converted { bytes: write::write(&spec).into_bytes(), summary: Vec::new() })
}

/// The spec of a script.
pub fn from_script<'a>(arena: &'a Bump, subject: Subject<'a>, bytes: &[u8]) -> Result<Converted, Error> {
    let decline = |at: usize, reason: &str, help: &str| {
        let line = SourceFile::new(subject.name, subject.file).line_of(at);
        Err(Error::Declined(Declined { line, reason: reason.into(), help: help.into() }))
    };
    if let Err(error) = std::str::from_utf8(bytes) {
        return decline(error.valid_up_to(), "this line is not UTF-8, which YAML must be", "save the script as UTF-8");
    }
    if let Some(at) = subject.file.find("\r\n").or(subject.file.starts_with('\u{feff}').then_some(0)) {
        return decline(at, "sbatch refuses DOS line ends and a byte order mark", "run `sbatchlint check --fix` first");
    }
    if subject.script.text != subject.file {
        let at = subject.script.text.find(crate::shell::HOLE).unwrap_or(0);
        return decline(at, "a template is not a job yet", "fill it in, and convert the result");
    }
    if let Some((formula, _)) = nodes::formulas(subject.file).flatten().next() {
        return decline(formula.start, "a spec would take `${{ nodes }}` for its own formula", "write the number");
    }
    let job = Job::analyse(arena, subject)?;
    let mut failure = ("the script", 0);
    // The most structure that still gives the same job.
    for (header_as_data, body_as_steps) in [(true, true), (false, true), (true, false), (false, false)] {
        let spec = lift(&job, header_as_data, body_as_steps);
        let text = &*arena.alloc_str(&write::write(&spec));
        let Ok(read) = read::read(text) else {
            let at = subject.file.find(|c| !write::is_printable(c) && c != '\n');
            failure = at.map_or(failure, |at| ("the control character on this line", at));
            continue;
        };
        let Ok(rendered) = render::render(arena, &read, text) else { continue };
        let again = Subject::file(arena, subject.name, rendered.script.text, subject.site, subject.neighbours);
        if let Some(difference) = verify::difference(&job, &Job::analyse(arena, again)?) {
            failure = difference;
            continue;
        }
        let mut summary = vec![format!("a spec of {}", plural(spec.steps.len(), "step"))];
        if !body_as_steps || !verify::is_parsed(&job) {
            summary.push("the body could not be taken apart, and is kept as one `shell` step".into());
        }
        if !spec.verbatim.is_empty() {
            summary.push(format!("{} kept under `verbatim`", plural(spec.verbatim.len(), "directive")));
        }
        return Ok(Converted { bytes: text.into(), summary });
    }
    decline(
        failure.1,
        &format!("a spec would not keep {} as it is", failure.0),
        "write it more plainly, or keep the script",
    )
}

fn lift(job: &Job, header_as_data: bool, body_as_steps: bool) -> Spec {
    let (mut spec, text) = (Spec::default(), job.subject.file);
    let start = lift_header::lift(job, &mut spec, header_as_data);
    if body_as_steps && verify::is_parsed(job) {
        (spec.steps, spec.closing) = Lifter::new(job, spec.nodes()).steps(job.syntax.body, start..text.len(), 0);
    } else if !text[start..].trim().is_empty() {
        spec.steps.push(Step { shell: Some(Text::new(shell_text(&text[start..], true))), ..Step::default() });
    }
    spec
}
