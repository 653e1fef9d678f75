//! Reading scripts.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::Failure;
use crate::document::{Document, Settings};
use crate::job::STANDARD_INPUT;
use crate::job::files::{Cache, Repository};
use crate::text::source::{self, MAX_BYTES};

pub const PAST_LIMIT: usize = MAX_BYTES + 1;

/// The files that jobs have named. A process is one run.
pub static CACHE: LazyLock<Arc<Cache>> = LazyLock::new(Arc::default);

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name_of(path: &Path) -> Cow<'_, str> {
    if is_stdin(path) {
        return STANDARD_INPUT.into();
    }
    let has_dot = path.as_os_str().as_encoded_bytes().starts_with(b".");
    let short = has_dot
        .then(|| path.strip_prefix(".").ok())
        .flatten()
        .filter(|rest| !rest.as_os_str().is_empty())
        .unwrap_or(path);
    let name = short
        .to_str()
        .map_or_else(|| short.to_string_lossy(), Cow::from);
    // A name often starts a line, and GitHub Actions obeys a line that starts with `::`.
    if name.trim_start().starts_with("::") {
        format!("./{name}").into()
    } else {
        name
    }
}

/// Reads at most `limit` bytes of what is known to be a regular file, of about `size` bytes.
pub fn read_regular(path: &Path, size: usize, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::with_capacity(size.min(limit) + 1);
    let read = File::open(path).and_then(|file| file.take(limit as u64).read_to_end(&mut bytes));
    read.map(|_| bytes)
        .map_err(|error| Failure::about(&name_of(path), error))
}

/// Reads enough of a script to tell whether it is past the limit.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_some(path, PAST_LIMIT)
}

/// Reads at most `limit` bytes of a file or of standard input.
pub fn read_some(path: &Path, limit: usize) -> Result<Vec<u8>, Failure> {
    let failure = |cause: &dyn std::fmt::Display| Failure::about(&name_of(path), cause);
    if is_stdin(path) {
        let mut bytes = Vec::new();
        let read = io::stdin().take(limit as u64).read_to_end(&mut bytes);
        return read.map(|_| bytes).map_err(|error| failure(&error));
    }
    match fs::metadata(path).map_err(|error| failure(&error))? {
        file if file.is_file() => read_regular(path, file.len() as usize, limit),
        other if other.is_dir() => Err(failure(&"is a folder")),
        // Opening a FIFO would wait for ever, and a device may never end.
        _ => Err(failure(&"is not a regular file; give `-` to read a pipe")),
    }
}

/// Gives `work` these bytes as the document at `path`.
pub fn with_document<T>(
    path: &Path,
    bytes: &[u8],
    settings: &Settings,
    work: impl FnOnce(Document) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let name = name_of(path);
    let text = source::decode(bytes).map_err(|refusal| Failure::about(&name, refusal))?;
    let repository = (!is_stdin(path)).then(|| Repository::around(path, &CACHE));
    work(Document {
        name: &name,
        text: &text,
        settings,
        repository: repository.as_ref(),
    })
}
