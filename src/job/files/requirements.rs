//! The releases of libraries that a repository says it needs.

use super::Files;
use super::place::joined;

/// Where a project names its libraries.
const LISTS: [&str; 11] = [
    "requirements.txt",
    "environment.yml",
    "environment.yaml",
    "env.yml",
    "env.yaml",
    "pyproject.toml",
    "setup.py",
    "Dockerfile",
    "INSTALL.md",
    "docs/INSTALL.md",
    "README.md",
];

/// Major, minor and patch.
type Release = [u32; 3];

impl Files<'_> {
    /// Does the project nearest to the script hold a library, under one of its `names`, to a release before this one?
    pub fn requires_older(&self, names: &[&str], release: Release) -> bool {
        self.in_requirements(|text| newest_allowed(text, names))
            .is_some_and(|newest| newest < release)
    }

    /// Does it name that release of the library or a later one, if only as a lower bound?
    pub fn requires_at_least(&self, names: &[&str], release: Release) -> bool {
        self.in_requirements(|text| newest_named(text, names))
            .is_some_and(|newest| newest >= release)
    }

    /// The first answer that one of the project's lists gives.
    fn in_requirements(&self, ask: impl Fn(&str) -> Option<Release>) -> Option<Release> {
        let folders = self
            .repository
            .into_iter()
            .flat_map(|repository| repository.bases());
        let mut lists = folders.flat_map(|folder| {
            LISTS
                .iter()
                .filter_map(|name| self.peek(&joined(folder, name)))
        });
        lists.find_map(|list| ask(&list.text().to_ascii_lowercase()))
    }
}

/// The newest release that a text allows, by `torch==1.13`, `torch<2` or `pytorch 1.6`. A lower bound says nothing.
fn newest_allowed(text: &str, names: &[&str]) -> Option<Release> {
    after_mentions(text, names).filter_map(release_in).max()
}

/// The same, where `torch>=2.1` counts too.
fn newest_named(text: &str, names: &[&str]) -> Option<Release> {
    after_mentions(text, names)
        .filter_map(|rest| release_in(rest.trim_start_matches([' ', '>'])))
        .max()
}

fn after_mentions<'t>(text: &'t str, names: &[&'t str]) -> impl Iterator<Item = &'t str> {
    let starts_word =
        |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || "-_".contains(c));
    names
        .iter()
        .flat_map(|name| text.match_indices(name))
        .filter(move |&(at, _)| starts_word(at))
        .map(|(at, name)| &text[at + name.len()..])
}

/// Reads what follows a library's name.
fn release_in(text: &str) -> Option<Release> {
    let version = text.trim_start_matches([' ', '=', '<', '~', ':', '"', '^']);
    let sign = text[..text.len() - version.len()].trim();
    let version = &version[..version
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(version.len())];
    let parts: Vec<u32> = version
        .split('.')
        .map_while(|own| own.parse().ok())
        .collect();
    // In prose, a bare number after the name is seldom a release.
    if parts.len() < 1 + usize::from(sign.is_empty()) {
        return None;
    }
    // What is left open may be anything.
    let (mut release, mut fixed) = ([u32::MAX; 3], parts.len().min(3));
    match sign {
        "<" => fixed = parts[..fixed].iter().rposition(|&part| part > 0)? + 1,
        "~=" | "^" => fixed = (fixed - 1).max(1),
        _ => {}
    }
    release[..fixed].copy_from_slice(&parts[..fixed]);
    release[fixed - 1] -= u32::from(sign == "<");
    Some(release)
}

#[cfg(test)]
mod tests {
    use super::newest_allowed;

    #[test]
    fn only_an_upper_bound_counts() {
        let release = |text| newest_allowed(text, &["torch", "pytorch"]);
        assert_eq!(release("torch==0.14.4"), Some([0, 14, 4]));
        assert_eq!(release("torch<0.15.0"), Some([0, 14, u32::MAX]));
        assert_eq!(release("torch~=0.14.4"), Some([0, 14, u32::MAX]));
        let newest = |text| release(text).map(|own| own[0]);
        assert_eq!(newest("torch==1.12.1+cu113\ntorchvision==0.13"), Some(1));
        assert_eq!(newest("- pytorch 1.8.0"), Some(1));
        assert_eq!(newest("torch<2.0"), Some(1));
        assert_eq!(newest("torch<2.4"), Some(2));
        assert_eq!(newest("pytorch 1.13, or pytorch 2.1"), Some(2));
        assert_eq!(
            newest("torch>=1.9\nfacenet-pytorch==1.0\npytorch-lightning==1.9\npytorch 1 gpu"),
            None
        );
    }
}
