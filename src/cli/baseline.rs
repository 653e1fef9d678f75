//! `check --update-baseline` and `--prune-baseline`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::walk::{self, Walker};
use super::{Failure, files, tell};
use crate::config::baseline::{Baseline, Marks, Slot};
use crate::lint::wording::plural;

/// The baselines of this run, as they are to become. Files that are not checked keep their entries.
pub struct Revision(BTreeMap<PathBuf, Baseline>);

impl Revision {
    /// Starts with the baseline of each argument, so that one is written even if no script is left.
    pub fn new(walker: &Walker, paths: &[PathBuf]) -> Result<Revision, Failure> {
        let mut revision = Revision(BTreeMap::new());
        for path in paths {
            let inside = if walk::is_folder(path) { path.join(crate::config::FILE_NAME) } else { path.clone() };
            if let Some(slot) = walker.resolver().baseline_for(&inside).map_err(Failure::Settings)? {
                revision.of(&slot);
            }
        }
        Ok(revision)
    }

    fn of(&mut self, slot: &Slot) -> &mut Baseline {
        self.0.entry(slot.baseline.path.clone()).or_insert_with(|| Baseline::clone(&slot.baseline))
    }

    pub fn record(&mut self, recorded: Vec<(Slot, Marks)>) {
        for (slot, marks) in recorded {
            self.of(&slot).set(slot.script, marks);
        }
    }

    pub fn write(self) -> Result<(), Failure> {
        if self.0.is_empty() {
            return Err(Failure::Message(
                "no baseline is named; give --baseline FILE, or `baseline:` in .sbatchlint.yaml".into(),
            ));
        }
        for (path, mut baseline) in self.0 {
            baseline.forget_deleted();
            let (text, read) = (baseline.text(), baseline.as_read.as_deref());
            if read != Some(&text) {
                files::write(&path, text.as_bytes(), read.map(str::as_bytes))?;
            }
            tell(format_args!("{} holds {}.", baseline.name, plural(baseline.count(), "finding")));
        }
        Ok(())
    }
}
