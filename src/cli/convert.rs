//! `sbatchlint convert`.

use std::path::Path;

use bumpalo::Bump;

use super::args::Convert;
use super::write::{Terms, write};
use super::{Exit, Failure, files, print, tell, tell_of_masks};
use crate::config::Resolver;
use crate::convert::{self, Error, Request, Resize, Target, spec};
use crate::report;

pub fn run(args: &Convert) -> Result<Exit, Failure> {
    let settings = Resolver::new(args.site.overrides())
        .settings_for(&args.path)
        .map_err(Failure::Message)?;
    if args.in_place && files::is_stdin(&args.path) {
        return Err(Failure::Message(
            "--in-place cannot rewrite standard input".into(),
        ));
    }
    let resize = Resize {
        nodes: args.nodes,
        gpus_per_node: args.gpus_per_node,
        time: args.time.clone(),
        partition: args.partition.clone(),
    };
    let request = Request {
        target: args.to,
        resize,
        reads: args.program_reads,
        no_accelerate_defaults: args.no_accelerate_defaults,
    };
    let bytes = files::read(&args.path)?;
    files::with_document(&args.path, &bytes, &settings, |document| {
        let (arena, name) = (Bump::new(), document.name);
        document
            .check_limits()
            .map_err(|refusal| Failure::about(name, refusal))?;
        let redactor = document.redactor(&Bump::new());
        let (to_spec, output) = (
            args.to.map_or_else(
                || spec::is_spec(name, &String::from_utf8_lossy(&bytes)),
                |to| to == Target::Yaml,
            ),
            args.output.as_ref().filter(|path| !files::is_stdin(path)),
        );
        let replaced = output.or(args.in_place.then_some(&args.path));
        if let Some(path) = replaced.filter(|path| holds_spec(path) == Some(!to_spec)) {
            let (from, to) = if to_spec {
                ("script", "spec")
            } else {
                ("spec", "script")
            };
            let cause = format!("this would replace the {from} with a {to}; give -o another file");
            return Err(Failure::about(&files::name_of(path), cause));
        }
        let converted = match convert::convert(&arena, document.subject(&arena), &bytes, &request) {
            Ok(converted) => converted,
            Err(Error::Declined(declined)) => {
                tell(redactor.mask(&format!(
                    "{name}:{}: not converted: {}",
                    declined.line, declined.reason
                )));
                tell(redactor.mask(&format!("  help: {}", declined.help)));
                return Ok(Exit::Found);
            }
            Err(error) => return Err(Failure::about(name, redactor.mask(&error.to_string()))),
        };
        match output {
            Some(output) => {
                let source = Some(&*args.path).filter(|path| !files::is_stdin(path));
                write(
                    output,
                    &converted.bytes,
                    Terms {
                        expected: None,
                        source,
                    },
                )?
            }
            None if args.in_place && converted.bytes == bytes => {}
            None if args.in_place => write(&args.path, &converted.bytes, Terms::replacing(&bytes))?,
            None if args.diff => {
                let diff = report::diff(name, &bytes, &converted.bytes, &redactor);
                print(&diff.text)?;
                tell_of_masks(name, &diff);
            }
            None => drop(print(&converted.bytes)?),
        }
        converted
            .summary
            .iter()
            .for_each(|line| tell(redactor.mask(&format!("{name}: {line}"))));
        Ok(Exit::Clean)
    })
}

/// Whether a file holds a spec or a script. `None` if it is missing or empty, so that nothing can be lost.
fn holds_spec(path: &Path) -> Option<bool> {
    let bytes = files::read(path)
        .ok()
        .filter(|bytes| !bytes.trim_ascii().is_empty())?;
    let text = String::from_utf8_lossy(&bytes);
    Some(
        !text.starts_with("#!")
            && (spec::is_spec(&files::name_of(path), &text) || spec::resembles(&text)),
    )
}
