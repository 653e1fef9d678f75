//! `sbatchlint plan`.

use bumpalo::Bump;

use super::args::{Plan, PlanFormat};
use super::{Exit, Failure, files, print};
use crate::config::Resolver;
use crate::report::plan;

pub fn run(args: &Plan) -> Result<Exit, Failure> {
    let settings = Resolver::new(args.site.overrides()).settings_for(&args.path).map_err(Failure::Message)?;
    files::with_document(&args.path, &files::read(&args.path)?, &settings, |document| {
        let arena = Bump::new();
        let job = document.analyse(&arena).map_err(|error| Failure::about(document.name, error))?;
        print(if args.format == PlanFormat::Json { format!("{:#}\n", plan::json(&job)) } else { plan::text(&job) })
    })
}
