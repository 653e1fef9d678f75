//! `sbatchlint plan`.

use bumpalo::Bump;

use super::args::{Plan, PlanFormat};
use super::walk::{self, Entry, Walker};
use super::{Exit, Failure, complain, files, print};
use crate::config::Resolver;
use crate::report::json;
use crate::report::plan::{self, overview};

pub fn run(args: &Plan) -> Result<Exit, Failure> {
    let path = match &args.paths[..] {
        [path] if !walk::is_folder(path) => path,
        _ => return rows(args),
    };
    let settings = Resolver::new(args.site.overrides()).settings_for(path).map_err(Failure::Settings)?;
    files::with_document(path, &files::read(path)?, &settings, |document| {
        let arena = Bump::new();
        let job = document.analyse(&arena).map_err(|error| Failure::about(document.name, error))?;
        print(if args.format == PlanFormat::Json { json::pretty(&plan::json(&job)) } else { plan::text(&job) })
    })
}

fn rows(args: &Plan) -> Result<Exit, Failure> {
    let (mut rows, mut exit) = (Vec::new(), Exit::Clean);
    for entry in Walker::new(args.site.overrides()).entries(&args.paths) {
        match entry.and_then(|entry| row(&entry)) {
            Ok(row) => rows.extend(row),
            Err(failure @ Failure::Settings(_)) => return Err(failure),
            Err(failure) => {
                complain(&failure);
                exit = Exit::Failed;
            }
        }
    }
    print(if args.format == PlanFormat::Json {
        json::pretty(&serde_json::json!(rows))
    } else {
        overview::text(&rows)
    })?;
    Ok(exit)
}

fn row(entry: &Entry) -> Result<Option<overview::Row>, Failure> {
    let Some(bytes) = entry.read()? else { return Ok(None) };
    files::with_document(&entry.path, &bytes, &entry.resolved.settings, |document| {
        let arena = Bump::new();
        let job = document.is_relevant(false).then(|| document.analyse(&arena)).transpose();
        Ok(job.map_err(|error| Failure::about(document.name, error))?.map(|job| overview::Row::new(&job)))
    })
}
