//! Where a path points, as far as the script says.

use std::path::Path;

use crate::job::marks::Resource;
use crate::shell::{Value, base_name};
use crate::text::bytes::split;

/// A longer path is not looked for.
const MAX_COMPONENTS: usize = 32;

/// The known end of a path, with `.` and `..` worked out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// It starts at the folder from which the job is submitted.
    pub is_relative: bool,
    /// It starts at `/`.
    pub is_absolute: bool,
    /// How many folders it first climbs.
    pub up: usize,
    /// The names after that, with slashes between them.
    path: String,
    /// How many names those are.
    pub depth: usize,
}

impl Place {
    /// `path`, for a process that works in `folder`.
    pub fn of(path: Value, folder: Value) -> Option<Place> {
        match path.literal() {
            Some("") => None,
            Some(text) if !text.starts_with(['/', '~']) => Place::of_folder(folder)?.join(text),
            _ => Place::of_folder(path),
        }
    }

    /// A path that needs no working folder, such as that of the working folder itself.
    pub fn of_folder(path: Value) -> Option<Place> {
        let (unknowns, known) = (
            path.parts.iter().filter(|part| !part.is_text()).count(),
            path.suffix(),
        );
        let is_relative = match Resource::leading(path) {
            Some(Resource::SubmitFolder) => {
                unknowns == 1 && known.chars().next().is_none_or(|next| next == '/')
            }
            _ => unknowns == 0 && !known.starts_with(['/', '~']),
        };
        // Behind an unknown part, the first name is only the end of one.
        let whole = if unknowns == 0 {
            known
        } else {
            known.split_once('/').map_or("", |(_, whole)| whole)
        };
        Place {
            is_relative,
            is_absolute: unknowns == 0 && known.starts_with('/'),
            up: 0,
            path: String::new(),
            depth: 0,
        }
        .join(whole)
    }

    pub fn relative(path: &str) -> Option<Place> {
        Place {
            is_relative: true,
            is_absolute: false,
            up: 0,
            path: String::new(),
            depth: 0,
        }
        .join(path)
    }

    /// What is left of it and of `path` without the names in which both end.
    pub fn start_before<'p>(&self, mut path: &'p str) -> (Place, &'p str) {
        let mut start = self.clone();
        while !path.is_empty() && start.name() == Some(base_name(path)) {
            start.pop();
            path = parent(path);
        }
        (start, path)
    }

    /// The rest of it, if it starts as `start` does.
    pub fn after(&self, start: &Place) -> Option<&str> {
        let rest = self.tail(self.depth.checked_sub(start.depth)?);
        let before = self.path[..self.path.len() - rest.len()].trim_end_matches('/');
        ((self.is_relative, self.up, before) == (start.is_relative, start.up, &start.path))
            .then_some(rest)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its last name.
    pub fn name(&self) -> Option<&str> {
        (self.depth > 0).then(|| base_name(&self.path))
    }

    /// Drops its last name.
    pub fn pop(&mut self) {
        self.path.truncate(parent(&self.path).len());
        self.depth = self.depth.saturating_sub(1);
    }

    pub fn join(mut self, path: &str) -> Option<Place> {
        self.path.reserve(path.len() + 1);
        for name in split(path, b'/') {
            match name {
                "" | "." => {}
                ".." if self.depth > 0 => self.pop(),
                ".." => self.up += 1,
                _ if self.depth == MAX_COMPONENTS => return None,
                _ => {
                    self.path.extend((self.depth > 0).then_some('/'));
                    self.path += name;
                    self.depth += 1;
                }
            }
        }
        Some(self)
    }

    /// The rest of an absolute path that starts with `folder`.
    pub fn inside(&self, folder: &Path) -> Option<String> {
        let path = Path::new("/").join(&self.path);
        Some(
            path.strip_prefix(folder)
                .ok()
                .filter(|_| self.is_absolute)?
                .to_str()?
                .into(),
        )
    }

    /// Its last `length` names.
    pub fn tail(&self, length: usize) -> &str {
        let dropped = split(&self.path, b'/').take(self.depth.saturating_sub(length));
        let start: usize = dropped.map(|name| name.len() + 1).sum();
        self.path.get(start..).unwrap_or("")
    }

    /// Its path from the top of the repository, if it starts at the folder `base` there and stays inside.
    pub fn below(&self, base: &str) -> Option<String> {
        Some(joined(ancestors(base).nth(self.up)?, &self.path))
    }
}

/// A folder of the repository, and each one above it. The top is the empty path.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(folder), |folder| {
        (!folder.is_empty()).then(|| parent(folder))
    })
}

pub fn parent(path: &str) -> &str {
    &path[..(path.len() - base_name(path).len()).saturating_sub(1)]
}

pub fn joined(folder: &str, path: &str) -> String {
    let mut whole = String::with_capacity(folder.len() + 1 + path.len()) + folder;
    if !folder.is_empty() && !path.is_empty() {
        whole.push('/');
    }
    whole + path
}
