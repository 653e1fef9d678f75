//! Questions about the files that a job names.

use crate::job::Job;
use crate::job::files::Repository;
use crate::job::model::Named;
use crate::shell::Arg;

/// These may change a file's mode or its first line, or build it anew, without spelling its name.
const PREPARERS: [&str; 4] = ["chmod", "dos2unix", "make", "cmake"];

impl Job<'_> {
    /// May an earlier command have made the file fit to be executed?
    pub fn is_prepared(&self, named: &Named) -> bool {
        // `find` and `xargs` take the command as an argument.
        let mut words = self.trace.calls[..named.calls]
            .iter()
            .flat_map(|call| call.args)
            .filter_map(Arg::program);
        words.any(|word| PREPARERS.contains(&word))
    }

    /// Is no file of its repository executable, so that the modes there may just have been lost?
    pub fn lacks_modes(&self) -> bool {
        self.subject.repository.is_some_and(Repository::lacks_modes)
    }

    /// Does the repository have this folder, where the job may be submitted?
    pub fn has_folder(&self, path: &str) -> bool {
        self.subject
            .repository
            .is_some_and(|repository| repository.has_folder(path))
    }
}
