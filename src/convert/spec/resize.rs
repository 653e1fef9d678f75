//! Gives a spec another size.

use bumpalo::Bump;

use super::model::{Resource, Spec, Text};
use super::restyle::{self, Wishes};
use super::{from_script, read, to_script, write};
use crate::convert::compare;
use crate::convert::outcome::{Error, Product};
use crate::convert::resize::{self, Resize};
use crate::job::{Job, Subject};
use crate::text::source::SourceFile;

/// The spec's script is resized as any other. The result is the old spec with new resources if that stands for the same
/// job, and otherwise the spec of the new script.
pub fn resize<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    wanted: &Resize,
    wishes: Wishes,
) -> Result<Product, Error> {
    let with_text = |text: &str| {
        Subject::file(
            arena,
            subject.name,
            arena.alloc_str(text),
            subject.site,
            subject.repository,
        )
    };
    let (file, old) = (
        SourceFile::new(subject.name, subject.file),
        to_script(arena, subject, wishes)?.input,
    );
    let resized = resize::resize(arena, with_text(old.text), old.text.as_bytes(), wanted);
    let product = restyle::with_spec_lines(resized, old, &file)?;
    if product.bytes == old.text.as_bytes() {
        return Ok(Product {
            bytes: subject.file.into(),
            ..product
        });
    }
    let script = with_text(&String::from_utf8_lossy(&product.bytes));
    let due = Job::analyse(arena, script)?;

    let mut spec = read::read(subject.file)?;
    set_resources(&mut spec, &due, wanted);
    let edited = write::write(&spec);
    let own = to_script(arena, with_text(&edited), wishes).ok();
    let own = own.and_then(|own| Job::analyse(arena, with_text(own.input.text)).ok());
    let bytes = if own.is_some_and(|own| is_same(&own, &due)) {
        edited.into_bytes()
    } else {
        from_script(script, &product.bytes)?.bytes
    };
    Ok(Product { bytes, ..product })
}

/// Gives the resources that are plain values those of the resized job. Formulas follow by themselves.
fn set_resources(spec: &mut Spec, due: &Job, wanted: &Resize) {
    let options = due.header.options();
    for (resource, is_wanted) in [
        (Resource::Nodes, wanted.nodes.is_some()),
        (Resource::Time, wanted.time.is_some()),
    ] {
        if is_wanted {
            spec.resources.entry(resource).or_default();
        }
    }
    for (resource, text) in spec
        .resources
        .iter_mut()
        .filter(|own| !own.1.value.contains("${{"))
    {
        let value = match resource {
            Resource::CpusPerNode => due.allocation.cpus_per_node.map(|cpus| cpus.n.to_string()),
            _ => options.known(&resource.option()).map(String::from),
        };
        text.value = value.unwrap_or_else(|| text.value.clone());
    }
    if let Some(partition) = &wanted.partition {
        let option = format!("partition={partition}");
        match spec
            .slurm
            .iter_mut()
            .rfind(|own| own.value.starts_with("partition="))
        {
            Some(own) => own.value = option,
            None => spec.slurm.push(Text::new(option)),
        }
    }
}

fn is_same(own: &Job, due: &Job) -> bool {
    let comments = |job: &Job| -> Vec<String> {
        let all = job
            .syntax
            .comments
            .iter()
            .map(|comment| job.text(comment.span()));
        all.filter(|text| !text.starts_with("#SBATCH"))
            .map(String::from)
            .collect()
    };
    compare::differences(own, due).is_empty() && comments(own) == comments(due)
}
