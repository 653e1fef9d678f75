//! `check --update-baseline` and `--prune-baseline`.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::PathBuf;

use super::walk::{self, Walker};
use super::{Failure, files, tell};
use crate::config::baseline::{Draft, Records, Slot};
use crate::lint::wording::plural;

/// The baselines of this run, as they are to become. Files that are not checked keep their entries.
pub struct Revision(BTreeMap<PathBuf, Draft>);

impl Revision {
    /// Starts with the baseline of each argument, so that one is written even if no script is left.
    pub fn new(walker: &Walker, paths: &[PathBuf]) -> Result<Revision, Failure> {
        let mut revision = Revision(BTreeMap::new());
        for path in paths {
            let inside = if walk::is_folder(path) { path.join(crate::config::FILE_NAME) } else { path.clone() };
            if let Some(slot) = walker.resolver().baseline_for(&inside).map_err(Failure::Settings)? {
                revision.of(&slot)?;
            }
        }
        Ok(revision)
    }

    fn of(&mut self, slot: &Slot) -> Result<&mut Draft, Failure> {
        Ok(match self.0.entry(slot.baseline.path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Draft::new(&slot.baseline).map_err(Failure::Settings)?),
        })
    }

    pub fn record(&mut self, recorded: Vec<(Slot, Records)>) -> Result<(), Failure> {
        for (slot, records) in recorded {
            self.of(&slot)?.set(slot.script, records);
        }
        Ok(())
    }

    pub fn write(self) -> Result<(), Failure> {
        if self.0.is_empty() {
            return Err(Failure::Message(
                "no baseline is named; give --baseline FILE, or `baseline:` in .sbatchlint.yaml".into(),
            ));
        }
        for (path, mut draft) in self.0 {
            draft.forget_deleted();
            let (text, read) = (draft.text(), draft.baseline.as_read.as_deref());
            if read != Some(&text) {
                files::write(&path, text.as_bytes(), read.map(str::as_bytes))?;
            }
            tell(format_args!("{} holds {}.", draft.baseline.name, plural(draft.count(), "finding")));
        }
        Ok(())
    }
}
