//! One file of a repository. It is read and parsed once, however many jobs name it.

use std::any::Any;
use std::fs::Metadata;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::Unread;
use super::code::{Reading, Shared};
use crate::shell::syntax::Code;
use crate::text::data::{self, Document, Format};
use crate::text::source::{self, MAX_BYTES};

/// A shell script is kept for this many readings, if it is no longer than this. A tree is some fifty times its text.
const MAX_READINGS: usize = 8;
const LONGEST_KEPT: usize = 256 << 10;

pub struct File {
    path: String,
    size: u64,
    pub is_executable: bool,
    text: OnceLock<Result<Arc<str>, Unread<'static>>>,
    /// As each `Format`.
    data: [OnceLock<Result<Document, data::Error>>; 3],
    /// As shell code. Jobs that open their files in another order each need a tree of their own.
    code: [OnceLock<Box<(Reading, Shared)>>; MAX_READINGS],
    parsed: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.path)
    }
}

impl File {
    pub(super) fn new(path: String, metadata: &Metadata) -> File {
        let is_executable = metadata.mode() & 0o111 != 0;
        let (text, data, code, parsed) = Default::default();
        File {
            path,
            size: metadata.len(),
            is_executable,
            text,
            data,
            code,
            parsed,
        }
    }

    /// From the top of the repository.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Empty until it has been opened.
    pub fn text(&self) -> &str {
        self.text
            .get()
            .and_then(|text| text.as_deref().ok())
            .unwrap_or("")
    }

    /// Reads it, unless that is done. Its size is added to `held`.
    pub(super) fn read(&self, root: &Path, held: &AtomicUsize) -> Result<&str, Unread<'static>> {
        let text = self.text.get_or_init(|| {
            if self.size > MAX_BYTES as u64 {
                return Err(Unread::TooLarge);
            }
            let mut bytes = Vec::with_capacity(self.size as usize + 1);
            let file = std::fs::File::open(root.join(&self.path));
            file.and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
                .map_err(|_| Unread::NotText)?;
            held.fetch_add(bytes.len(), Ordering::Relaxed);
            Ok(source::decode(&bytes).map_err(|_| Unread::NotText)?.into())
        });
        text.as_deref().map_err(|unread| *unread)
    }

    pub(super) fn data(&self, format: Format) -> &Result<Document, data::Error> {
        self.data[format as usize].get_or_init(|| data::parse(self.text(), format))
    }

    fn shared_text(&self) -> Arc<str> {
        let text = self.text.get().cloned();
        text.and_then(Result::ok).unwrap_or_default()
    }

    /// Its tree as shell code, whose size is added to `held`. `None` if that is not kept.
    pub(super) fn code(&self, reading: Reading, held: &AtomicUsize) -> Option<&Code<'_>> {
        let parse = || {
            let (shared, bytes) = Shared::parse(self.shared_text(), reading);
            held.fetch_add(bytes, Ordering::Relaxed);
            Box::new((reading, shared))
        };
        let places = (self.text().len() <= LONGEST_KEPT).then_some(&self.code)?;
        let mut kept = places.iter().map(|place| place.get_or_init(parse));
        Some(kept.find(|kept| kept.0 == reading)?.1.borrow_dependent())
    }

    /// What `parse` makes of the text. A file keeps one such result, so a second of another type gives `None`.
    pub fn parsed<T: Any + Send + Sync>(&self, parse: impl FnOnce(Arc<str>) -> T) -> Option<&T> {
        self.parsed
            .get_or_init(|| Box::new(parse(self.shared_text())))
            .downcast_ref()
    }
}
