//! What git would commit, worked out from the files of a repository. Git itself is never run.
//!
//! Only `.gitignore` files inside the repository count. `.git/info/exclude` and the user's own list differ between
//! machines, and results must not.

use std::cell::{OnceCell, RefCell};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;
use gix_index::entry::Mode;
use gix_index::hash::Kind as Hash;
use rustc_hash::FxHashMap;

/// Git's own limit for a file of patterns.
const MAX_IGNORE_BYTES: u64 = 100 << 20;

/// The top of the repository that holds this absolute folder. A worktree or a submodule is a repository of its own.
pub fn root_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_root(folder))
}

pub fn is_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Asks the disk once for each folder whether it is the top of a repository.
#[derive(Default)]
pub struct Roots(FxHashMap<OsString, bool>);

impl Roots {
    pub fn has(&mut self, folder: &Path) -> bool {
        let known = self.0.get(folder.as_os_str()).copied();
        known.unwrap_or_else(|| *self.0.entry(folder.into()).or_insert(is_root(folder)))
    }
}

/// Reads nothing until it is asked, and each file once. Every path that it takes is absolute, with no links in it.
pub struct Repository {
    root: PathBuf,
    /// The `.gitignore` of each folder that was asked about.
    ignore_lists: RefCell<FxHashMap<Vec<u8>, Search>>,
    nested: RefCell<Roots>,
    /// `None` if nothing is tracked.
    index: OnceCell<Result<Option<gix_index::File>, String>>,
}

impl Repository {
    /// The repository around a folder. Outside any, the folder stands for one in which nothing is tracked.
    pub fn around(folder: &Path) -> Repository {
        Repository::at(root_of(folder).unwrap_or(folder))
    }

    pub fn at(root: &Path) -> Repository {
        Repository {
            root: root.into(),
            ignore_lists: RefCell::default(),
            nested: RefCell::default(),
            index: OnceCell::new(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Is this file in the repository, and tracked or not ignored? The index is read only for an ignored file.
    pub fn would_commit(&self, file: &Path) -> bool {
        let Some(inside) = bytes_below(&self.root, file) else {
            return false;
        };
        let whole = file.as_os_str().as_bytes();
        let (mut end, mut is_ignored) = (whole.len() - inside.len(), false);
        for name in inside.split(|&byte| byte == b'/') {
            let (path, is_folder) = (
                as_path(&whole[..end + name.len()]),
                end + name.len() < whole.len(),
            );
            end += name.len() + 1;
            is_ignored = is_ignored || self.has_rule_against(path, is_folder);
            if name == b".git" {
                return false;
            }
            if is_folder && self.nested.borrow_mut().has(path) {
                return (!is_ignored || self.is_tracked(path))
                    && Repository::at(path).would_commit(file);
            }
        }
        !is_ignored || self.is_tracked(file)
    }

    /// Does an ignore rule name this very path? What lies in an ignored folder is ignored too, whatever this says.
    pub fn has_rule_against(&self, path: &Path, is_folder: bool) -> bool {
        let inside = bytes_below(&self.root, path).unwrap_or_default();
        let mut lists = self.ignore_lists.borrow_mut();
        let starts_name = |&at: &usize| at == 0 || inside[at - 1] == b'/';
        // The nearest list that names the path decides.
        for start in (0..inside.len()).rev().filter(starts_name) {
            let (folder, rest) = inside.split_at(start);
            if !lists.contains_key(folder) {
                lists.insert(folder.into(), ignore_list(&self.root.join(as_path(folder))));
            }
            if let Some(rule) = lists[folder].pattern_matching_relative_path(
                rest.into(),
                Some(is_folder),
                Case::Sensitive,
            ) {
                return !rule.pattern.is_negative();
            }
        }
        false
    }

    /// Is this file or submodule in the index, or a file in this folder? It reads the whole index.
    pub fn is_tracked(&self, path: &Path) -> bool {
        let Some(inside) = bytes_below(&self.root, path).map(Into::into) else {
            return false;
        };
        self.index().is_some_and(|index| {
            index.entry_index_by_path(inside).is_ok() || index.path_is_directory(inside)
        })
    }

    /// Every tracked file and submodule, from the root, in git's order. It reads the whole index.
    pub fn tracked(&self) -> impl Iterator<Item = &Path> {
        let paths = self
            .index()
            .into_iter()
            .flat_map(|index| index.entries().iter().map(|entry| entry.path(index)));
        paths.map(|path| as_path(path))
    }

    /// Are files tracked, and none as executable? An upload through a web page or from Windows loses every mode.
    pub fn lacks_modes(&self) -> bool {
        let entries = self.index().map_or(&[][..], |index| index.entries());
        !entries.is_empty() && entries.iter().all(|own| own.mode != Mode::FILE_EXECUTABLE)
    }

    /// Why the index could not be read, if it was needed. Nothing counts as tracked then.
    pub fn index_error(&self) -> Option<&str> {
        self.index.get()?.as_ref().err().map(String::as_str)
    }

    fn index(&self) -> Option<&gix_index::File> {
        self.index
            .get_or_init(|| read_index(&self.root))
            .as_ref()
            .ok()?
            .as_ref()
    }
}

/// The rest of `path` after `folder`. `Path::strip_prefix` would take both apart, which is most of the time of a walk.
fn bytes_below<'p>(folder: &Path, path: &'p Path) -> Option<&'p [u8]> {
    let folder = folder.as_os_str().as_bytes();
    match path.as_os_str().as_bytes().strip_prefix(folder)? {
        [b'/', rest @ ..] => Some(rest),
        rest => (rest.is_empty() || folder.ends_with(b"/")).then_some(rest),
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn ignore_list(folder: &Path) -> Search {
    let (path, mut list) = (folder.join(".gitignore"), Search::default());
    // Git follows no link here.
    if path
        .symlink_metadata()
        .is_ok_and(|file| file.is_file() && file.len() <= MAX_IGNORE_BYTES)
        && let Ok(bytes) = fs::read(&path)
    {
        // It fails only when it is given a root.
        let _ = list.add_patterns_buffer(&bytes, path, None, Default::default());
    }
    list
}

/// Opening a FIFO would wait for ever.
fn text_of(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read_to_string(path).ok())?
}

fn read_index(root: &Path) -> Result<Option<gix_index::File>, String> {
    // In a worktree or a submodule, `.git` is a file that names the real folder.
    let dot_git = root.join(".git");
    let named =
        text_of(&dot_git).and_then(|text| Some(root.join(text.strip_prefix("gitdir:")?.trim())));
    let git_folder = named.unwrap_or(dot_git);
    let path = git_folder.join("index");
    if !path.is_file() {
        return Ok(None);
    }
    // Worktrees share the configuration, which says how long the index's hashes are.
    let shared = git_folder.join(
        text_of(&git_folder.join("commondir"))
            .unwrap_or_default()
            .trim(),
    );
    let configuration = text_of(&shared.join("config"))
        .unwrap_or_default()
        .to_ascii_lowercase()
        .replace(' ', "");
    let hash = if configuration.contains("objectformat=sha256") {
        Hash::Sha256
    } else {
        Hash::Sha1
    };
    let options = gix_index::decode::Options {
        thread_limit: Some(1),
        ..Default::default()
    };
    let skip_checksum = true;
    let index = gix_index::File::at(&path, hash, skip_checksum, options);
    index
        .map(Some)
        .map_err(|error| format!("{}: cannot read git's index: {error}", path.display()))
}
