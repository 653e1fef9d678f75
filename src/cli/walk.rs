//! Finds the files that the arguments name.

use std::path::PathBuf;

use super::{Failure, files};
use crate::document;
use crate::job;

pub struct Entry {
    pub path: PathBuf,
    /// The user named this file, and not a folder above it.
    pub named: bool,
}

/// Each argument in turn, with a folder's files in the order of their names.
pub fn entries(paths: &[PathBuf]) -> impl Iterator<Item = Result<Entry, Failure>> {
    paths.iter().flat_map(|path| {
        let is_folder = !files::is_stdin(path) && path.is_dir();
        let walker = is_folder.then(|| {
            // Only the repository's own ignore files count, so that every machine checks the same files.
            let mut builder = ignore::WalkBuilder::new(path);
            builder.hidden(false).git_global(false).git_exclude(false).ignore(false).require_git(false);
            builder.filter_entry(|entry| entry.file_name() != ".git").sort_by_file_name(std::cmp::Ord::cmp).build()
        });
        let walked = walker.into_iter().flatten().filter_map(|entry| match entry {
            Ok(entry) => entry.file_type()?.is_file().then(|| Ok(Entry { path: entry.into_path(), named: false })),
            Err(error) => Some(Err(Failure::Message(error.to_string()))),
        });
        (!is_folder).then(|| Ok(Entry { path: path.clone(), named: true })).into_iter().chain(walked)
    })
}

impl Entry {
    /// The file's bytes, or `None` if it was met in a folder and its start shows that it is no job.
    pub fn read(&self) -> Result<Option<Vec<u8>>, Failure> {
        const START: usize = 16 * 1024;
        let name = files::name_of(&self.path);
        if self.named || job::is_job(&name, "") {
            return files::read(&self.path).map(Some);
        }
        if !document::is_candidate(&name) {
            return Ok(None);
        }
        let start = files::read_some(&self.path, START)?;
        let marked = memchr::memmem::find(&start, b"SBATCH").is_some() || start.starts_with(b"#!");
        match start.len() {
            _ if !marked || start.contains(&0) => Ok(None),
            START => {
                Ok(Some(files::read(&self.path)?).filter(|bytes| job::is_job("", &String::from_utf8_lossy(bytes))))
            }
            _ => Ok(Some(start)),
        }
    }
}
