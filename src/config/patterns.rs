//! Lists of paths, written as in `.gitignore`.

use std::path::Path;
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::slurm::cluster::scalar;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Patterns {
    #[schemars(with = "Vec<String>")]
    patterns: Vec<Pattern>,
    /// Compiling costs more than checking a script, so it waits for a path that may match.
    #[serde(skip)]
    compiled: OnceLock<Gitignore>,
}

#[derive(Debug)]
struct Pattern {
    text: String,
    /// Every path that matches holds this.
    clue: String,
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        scalar::parsed(from, |text| {
            // To git `./jobs` matches nothing, which nobody means.
            let text = text.strip_prefix("./").map_or(text.into(), |rest| format!("/{rest}"));
            globset::Glob::new(&text).map_err(|error| format!("`{text}` is not a pattern: {}", error.kind()))?;
            let plain = text.split(['[', '{', '\\']).next().unwrap_or("");
            let clue = plain.split(['*', '?', '/', '!', ' ']).max_by_key(|piece| piece.len()).unwrap_or("").into();
            Ok(Pattern { text, clue })
        })
    }
}

impl Patterns {
    /// Does the list name this relative path, or a folder above it?
    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        let text = path.to_string_lossy();
        !path.has_root()
            && self.patterns.iter().any(|pattern| text.contains(&pattern.clue))
            && self.compiled.get_or_init(|| self.compile()).matched_path_or_any_parents(path, is_folder).is_ignore()
    }

    /// Could a `!` pattern bring back a file from a folder that the list names?
    pub fn has_exceptions(&self) -> bool {
        self.patterns.iter().any(|pattern| pattern.text.starts_with('!'))
    }

    fn compile(&self) -> Gitignore {
        let mut builder = GitignoreBuilder::new(".");
        for pattern in &self.patterns {
            // Each was found to be good when it was read.
            let _ = builder.add_line(None, &pattern.text);
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}
