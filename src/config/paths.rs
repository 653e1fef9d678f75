//! Paths worked out from their text, without asking the file system where that will do.

use std::path::{Component, Path, PathBuf};

/// `path` as seen from the absolute folder `base`, without `.` and `..`.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let is_plain = |name: &[u8]| !matches!(name, b"" | b"." | b"..");
    let bytes = path.as_os_str().as_encoded_bytes();
    let below_root = bytes.strip_prefix(b"/").unwrap_or(bytes);
    if below_root.split(|&byte| byte == b'/').all(is_plain) {
        return base.join(path);
    }
    let mut whole = PathBuf::with_capacity(base.as_os_str().len() + path.as_os_str().len() + 1);
    whole.push(base);
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(whole.pop()),
            _ => whole.push(part),
        }
    }
    whole
}

/// The same for a file of settings. No shell expands the `~` of `--cluster=~/site.yaml`, nor one in a configuration.
pub fn of_settings(base: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => absolute(&home, rest),
        None => absolute(base, path),
    }
}

/// The way from `folder` to `file`, both absolute.
pub fn relative(folder: &Path, file: &Path) -> PathBuf {
    if let Ok(inside) = file.strip_prefix(folder) {
        return inside.into();
    }
    // One of them may have been reached through a link, as home folders on clusters often are.
    let real = |folder: &Path| folder.canonicalize().unwrap_or_else(|_| folder.into());
    let file = file
        .parent()
        .zip(file.file_name())
        .map_or(file.into(), |(parent, name)| real(parent).join(name));
    let folder = real(folder);
    let shared = folder
        .components()
        .zip(file.components())
        .take_while(|(a, b)| a == b)
        .count();
    folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared))
        .collect()
}
