//! One tree for YAML, JSON and TOML, in which every value knows its place in the text.
//!
//! These are other programs' files. So a text is malformed only if the program's own parser would refuse it too.

mod json;
mod toml;
mod yaml;

use std::ops::Range;

use bumpalo::Bump;

/// A larger file is data, and no configuration.
pub const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 64;
/// How many mappings one look-up searches, where YAML's `<<` merges them.
const MAX_MERGED: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Json,
    Toml,
}

impl Format {
    pub fn of(name: &str) -> Option<Format> {
        let formats = [
            ("yaml", Format::Yaml),
            ("yml", Format::Yaml),
            ("json", Format::Json),
            ("toml", Format::Toml),
        ];
        let longest = &name.as_bytes()[name.len().saturating_sub(".yaml".len())..];
        let ending = &longest[longest.iter().rposition(|&byte| byte == b'.')? + 1..];
        formats
            .into_iter()
            .find(|(own, _)| ending.eq_ignore_ascii_case(own.as_bytes()))
            .map(|(_, format)| format)
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::Yaml => "YAML",
            Format::Json => "JSON",
            Format::Toml => "TOML",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    Malformed(Flaw),
    TooLarge,
    TooDeep,
    /// It may well be right, in a form that our parser does not take.
    Unsupported,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub offset: usize,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    /// A number, a truth value, or YAML's text without quotes.
    Plain,
    Quoted,
    List,
    /// Its children are keys and values in turn.
    Map,
}

/// A node as a document holds it. A YAML alias is a copy that shares its children, so nothing is ever expanded.
#[derive(Debug, Clone, Copy)]
struct Stored {
    kind: Kind,
    place: (usize, usize),
    /// A range of the document's `texts` or, for a list or a map, of its `nodes`.
    content: (usize, usize),
}

/// A map of more keys and values than this is followed in `nodes` by a copy in the order of its keys, which is searched.
const MAX_SCANNED: usize = 128;

const EMPTY: Stored = Stored {
    kind: Kind::Null,
    place: (0, 0),
    content: (0, 0),
};

#[derive(Debug, Default)]
pub struct Document {
    /// The root comes last.
    nodes: Vec<Stored>,
    texts: String,
    /// What a strict parser refuses in JSON that a lenient one reads, such as a comment or a comma at the end.
    pub liberty: Option<Flaw>,
}

pub fn parse(text: &str, format: Format) -> Result<Document, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let mut document = Document::default();
    let root = match format {
        Format::Yaml => yaml::read(text, &mut document),
        Format::Json => json::read(text, &mut document),
        Format::Toml => toml::read(text, &mut document),
    }?;
    document.nodes.push(root);
    Ok(document)
}

impl Document {
    pub fn root(&self) -> Node<'_> {
        Node {
            nodes: &self.nodes,
            texts: &self.texts,
            own: *self.nodes.last().unwrap_or(&EMPTY),
        }
    }

    /// The root of a copy that lasts as long as the arena.
    pub fn root_in<'a>(&self, arena: &'a Bump) -> Node<'a> {
        Node {
            nodes: arena.alloc_slice_copy(&self.nodes),
            texts: arena.alloc_str(&self.texts),
            own: self.root().own,
        }
    }

    fn scalar(&mut self, kind: Kind, text: &str, place: Range<usize>) -> Stored {
        let start = self.texts.len();
        self.texts.push_str(text);
        Stored {
            kind,
            place: (place.start, place.end),
            content: (start, self.texts.len()),
        }
    }

    fn collection(&mut self, kind: Kind, children: &[Stored], place: Range<usize>) -> Stored {
        let start = self.nodes.len();
        self.nodes.extend(children);
        let end = self.nodes.len();
        if kind == Kind::Map && children.len() > MAX_SCANNED {
            self.nodes.extend(children);
            let (pairs, _) = self.nodes[end..].as_chunks_mut::<2>();
            pairs.sort_by_key(|&[own, _]| {
                Node {
                    nodes: &[],
                    texts: &self.texts,
                    own,
                }
                .text()
            });
        }
        Stored {
            kind,
            place: (place.start, place.end),
            content: (start, end),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'d> {
    nodes: &'d [Stored],
    texts: &'d str,
    own: Stored,
}

impl<'d> Node<'d> {
    pub fn kind(self) -> Kind {
        self.own.kind
    }

    /// Its bytes in the text, with any quotes.
    pub fn place(self) -> Range<usize> {
        self.own.place.0..self.own.place.1
    }

    /// What a scalar says, without quotes or escapes.
    pub fn text(self) -> Option<&'d str> {
        matches!(self.kind(), Kind::Plain | Kind::Quoted)
            .then(|| &self.texts[self.own.content.0..self.own.content.1])
    }

    fn children(self, kind: Kind) -> &'d [Stored] {
        if self.kind() == kind {
            &self.nodes[self.own.content.0..self.own.content.1]
        } else {
            &[]
        }
    }

    pub fn items(self) -> impl DoubleEndedIterator<Item = Node<'d>> + ExactSizeIterator {
        self.children(Kind::List)
            .iter()
            .map(move |&own| Node { own, ..self })
    }

    /// The keys and values that a map spells out itself.
    pub fn entries(self) -> impl DoubleEndedIterator<Item = (Node<'d>, Node<'d>)> {
        let (pairs, _) = self.children(Kind::Map).as_chunks();
        pairs
            .iter()
            .map(move |&[key, value]| (Node { own: key, ..self }, Node { own: value, ..self }))
    }

    /// Of two keys alike the last counts, as in Python.
    fn own_value(self, key: &str) -> Option<Node<'d>> {
        let length = self.children(Kind::Map).len();
        if length <= MAX_SCANNED {
            return self
                .entries()
                .rfind(|entry| entry.0.text() == Some(key))
                .map(|entry| entry.1);
        }
        let (sorted, _) = self.nodes[self.own.content.1..][..length].as_chunks();
        let text = |own| Node { own, ..self }.text();
        let &[found, own] =
            sorted[..sorted.partition_point(|&[own, _]| text(own) <= Some(key))].last()?;
        (text(found) == Some(key)).then_some(Node { own, ..self })
    }

    /// The value of a key, which may come from a map that this one merges.
    pub fn get(self, key: &str) -> Option<Node<'d>> {
        let (mut map, mut waiting) = (self, Vec::new());
        for _ in 0..MAX_MERGED {
            if let Some(value) = map.own_value(key) {
                return Some(value);
            }
            match map.own_value("<<") {
                Some(list) if list.kind() == Kind::List => {
                    waiting.extend(list.items().take(MAX_MERGED).rev())
                }
                merged => waiting.extend(merged),
            }
            map = waiting.pop()?;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_map_answers_as_a_small_one_does() {
        for size in [3, MAX_SCANNED] {
            let keys: String = (0..size).rev().map(|n| format!("k{n}: {n}\n")).collect();
            let document = parse(
                &format!("k1: first\n[a]: b\n{keys}<<: {{more: 7}}\n"),
                Format::Yaml,
            )
            .unwrap();
            let values =
                ["k0", "k1", "more", "a", "k", "z"].map(|key| document.root().get(key)?.text());
            assert_eq!(values, [Some("0"), Some("1"), Some("7"), None, None, None]);
        }
    }
}
