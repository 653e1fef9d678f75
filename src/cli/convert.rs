//! `sbatchlint convert`.

use std::path::Path;

use bumpalo::Bump;

use super::args::Convert;
use super::{Exit, Failure, files, print, tell};
use crate::config::Resolver;
use crate::convert::{self, Error, Request, Target};
use crate::document::Kind;
use crate::report;
use crate::secrets::Redactor;

pub fn run(args: &Convert) -> Result<Exit, Failure> {
    let settings = Resolver::new(args.site.overrides()).settings_for(&args.path).map_err(Failure::Message)?;
    if args.in_place && files::is_stdin(&args.path) {
        return Err(Failure::Message("--in-place cannot rewrite standard input".into()));
    }
    let bytes = files::read(&args.path)?;
    files::with_document(&args.path, &bytes, &settings, |document| {
        let (arena, name) = (Bump::new(), document.name);
        let redactor = Redactor::new([document.text]);
        let changes_form = (document.kind() == Kind::Spec) != (args.to == Target::Yaml);
        if changes_form && (args.in_place || args.output.as_ref().is_some_and(|output| is_same(output, &args.path))) {
            let (from, to) = if args.to == Target::Yaml { ("script", "spec") } else { ("spec", "script") };
            return Err(Failure::about(
                name,
                format!("this would replace the {from} with a {to}; give -o another file"),
            ));
        }
        let converted = match convert::convert(
            &arena,
            document.subject(&arena),
            &bytes,
            Request { target: args.to, reads: args.program_reads },
        ) {
            Ok(converted) => converted,
            Err(Error::Declined(declined)) => {
                tell(redactor.mask(&format!("{name}:{}: not converted: {}", declined.line, declined.reason)));
                tell(redactor.mask(&format!("  help: {}", declined.help)));
                return Ok(Exit::Found);
            }
            Err(error) => return Err(Failure::about(name, redactor.mask(&error.to_string()))),
        };
        match &args.output {
            Some(output) => files::write(output, &converted.bytes, None)?,
            None if args.in_place && converted.bytes == bytes => {}
            None if args.in_place => files::write(&args.path, &converted.bytes, Some(&bytes))?,
            None if args.diff => drop(print(report::diff(name, &bytes, &converted.bytes))?),
            None => drop(print(&converted.bytes)?),
        }
        converted.summary.iter().for_each(|line| tell(redactor.mask(&format!("{name}: {line}"))));
        Ok(Exit::Clean)
    })
}

/// Do both paths lead to one file, through any kind of link?
fn is_same(a: &Path, b: &Path) -> bool {
    !files::is_stdin(b) && b.is_file() && a.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}
