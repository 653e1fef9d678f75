//! The folders of a repository. Each is listed once, and then answers for all the names in it.
//!
//! Most paths that are tried lead nowhere, and on a cluster's file system each question is slow.

use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::checkout::{MAX_WALKED, lock};
use super::place::parent;
use crate::shell::base_name;
use crate::text::bytes::split;

/// Its paths start at the top of the repository.
pub(super) struct Folders {
    root: PathBuf,
    known: Mutex<FxHashMap<String, Arc<Folder>>>,
    held: Arc<AtomicUsize>,
}

#[derive(Default)]
struct Folder {
    /// It is a link, or lies below one.
    is_linked: bool,
    /// `None` if it cannot be listed, or has more than `MAX_WALKED` names.
    listing: OnceLock<Option<Listing>>,
}

#[derive(Clone)]
pub(super) struct Listing {
    /// In order.
    pub names: Arc<[String]>,
    pub kinds: Arc<[FileType]>,
}

fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
}

impl Folders {
    pub fn new(root: &Path, held: &Arc<AtomicUsize>) -> Folders {
        Folders {
            root: root.into(),
            known: Mutex::new(FxHashMap::from_iter([Default::default()])),
            held: held.clone(),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.folder(path).is_some()
    }

    pub fn listing(&self, path: &str) -> Option<Listing> {
        self.listed(&*self.folder(path)?, path).cloned()
    }

    /// What is at a path, without following a link at its end.
    pub fn kind(&self, path: &str) -> Option<FileType> {
        self.kind_in(&*self.folder(parent(path))?, path)
    }

    /// Does the way to this name's folder stay inside the repository, with no link and no `..`?
    pub fn is_direct(&self, path: &str) -> bool {
        let folder = self.folder(parent(path));
        split(path, b'/').all(is_plain_name) && folder.is_some_and(|folder| !folder.is_linked)
    }

    /// A link may lead anywhere, and a submodule that is not checked out is an empty folder.
    pub fn is_opaque(&self, path: &str) -> bool {
        let is_empty = || self.listing(path).is_some_and(|all| all.names.is_empty());
        self.kind(path)
            .is_some_and(|kind| kind.is_symlink() || is_empty())
    }

    fn folder(&self, path: &str) -> Option<Arc<Folder>> {
        let mut known = lock(&self.known);
        if let Some(folder) = known.get(path) {
            return Some(folder.clone());
        }
        let (mut folder, mut start) = (known.get("")?.clone(), 0);
        for name in split(path, b'/') {
            let way = &path[..start + name.len()];
            start = way.len() + 1;
            if let Some(next) = known.get(way) {
                folder = next.clone();
                continue;
            }
            let kind = self.kind_in(&folder, way)?;
            if !(kind.is_dir() || kind.is_symlink() && self.root.join(way).is_dir()) {
                return None;
            }
            folder = Arc::new(Folder {
                is_linked: folder.is_linked || kind.is_symlink(),
                listing: OnceLock::new(),
            });
            self.held
                .fetch_add(way.len() + size_of::<Folder>(), Ordering::Relaxed);
            known.insert(way.into(), folder.clone());
        }
        Some(folder)
    }

    /// `folder` is the one that `path` lies in.
    fn kind_in(&self, folder: &Folder, path: &str) -> Option<FileType> {
        let name = base_name(path);
        match self.listed(folder, parent(path)) {
            Some(Listing { names, kinds }) if is_plain_name(name) => {
                Some(kinds[names.binary_search_by(|own| own.as_str().cmp(name)).ok()?])
            }
            _ => Some(self.root.join(path).symlink_metadata().ok()?.file_type()),
        }
    }

    fn listed<'f>(&self, folder: &'f Folder, path: &str) -> Option<&'f Listing> {
        folder.listing.get_or_init(|| self.list(path)).as_ref()
    }

    fn list(&self, path: &str) -> Option<Listing> {
        let mut entries = Vec::new();
        for entry in self.root.join(path).read_dir().ok()? {
            let entry = entry.ok().filter(|_| entries.len() < MAX_WALKED)?;
            let name = entry.file_name().into_string();
            let name = name.unwrap_or_else(|name| name.to_string_lossy().into_owned());
            entries.push((name, entry.file_type().ok()?));
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let sizes = entries.iter().map(|own| own.0.len() + size_of_val(own));
        self.held.fetch_add(sizes.sum(), Ordering::Relaxed);
        Some(Listing {
            kinds: entries.iter().map(|entry| entry.1).collect(),
            names: entries.into_iter().map(|entry| entry.0).collect(),
        })
    }
}
