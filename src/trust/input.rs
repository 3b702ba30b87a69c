//! One file, ConfigMap key or inline text: what it holds, and where.

use super::TrustCache;
use super::fault::Fault;
use super::read::{Entry, read};
use crate::diagnostic::{Locate, Location};
use crate::model::File;
use crate::yaml::Located;
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct Input {
    /// `ConfigMap NAMESPACE/NAME`, `inline`, or a path.
    pub source: Arc<str>,
    pub key: Option<Arc<str>>,
    pub optional: bool,
    pub entries: Rc<[Entry]>,
    /// Bare locations, one for each entry: a source line may hold a key, and is never quoted.
    pub places: Vec<Location>,
    /// It is a value in a manifest, not a file of its own.
    pub embedded: bool,
}

impl Input {
    /// How messages name the place of an entry.
    pub fn describe(&self, entry: &Entry) -> String {
        let whole = match (&self.key, self.embedded) {
            (Some(key), _) => format!("key `{key}` of {}", self.source),
            (None, true) => "the inline source".to_owned(),
            (None, false) => format!("`{}`", self.source),
        };
        entry.line.map_or(whole.clone(), |line| format!("line {line} of {whole}"))
    }

    /// Whether it holds nothing but white space and comments.
    pub fn is_blank(&self) -> bool {
        self.entries.iter().all(|entry| matches!(entry.found, Err(Fault::CommentedOut)))
    }
}

/// A name or key of a ConfigMap, for a message. A slip of indentation can put a whole private key in its place.
pub(super) fn shown(name: &str) -> &str {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    if name.len() <= 253 && name.bytes().all(is_allowed) { name } else { "(invalid name)" }
}

impl TrustCache {
    /// Equal bytes are parsed once in a run.
    fn entries(&mut self, bytes: &[u8]) -> Rc<[Entry]> {
        if let Some(entries) = self.parsed.get(bytes) {
            return entries.clone();
        }
        let entries: Rc<[Entry]> = read(bytes).into();
        self.parsed.insert(bytes.to_vec(), entries.clone());
        entries
    }

    pub(super) fn file_input(&mut self, file: &File, optional: bool) -> Input {
        let entries = self.entries(&file.content);
        let located = |entry: &Entry| Location { file: Some(file.path.clone()), line: entry.line, column: None };
        let places = entries.iter().map(located).collect();
        Input { source: file.path.as_str().into(), key: None, optional, entries, places, embedded: false }
    }

    /// A string of a manifest.
    pub(super) fn text_input(&mut self, source: &str, key: Option<&str>, value: &Located, optional: bool) -> Input {
        let text = value.node.text().filter(|_| !value.node.is_null()).unwrap_or_default();
        let entries = match value.node.text() {
            Some(_) => self.entries(text.as_bytes()),
            None => Rc::from([Entry::fault(Fault::NoCertificate)]),
        };
        let embedded = value.embedded();
        let starts: Vec<usize> =
            [0].into_iter().chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1)).collect();
        let located = |entry: &Entry| {
            let start = entry.line.and_then(|line| starts.get(line as usize - 1).copied());
            let at = start.map_or_else(
                || value.location(),
                |start| {
                    let indent = text.bytes().skip(start).take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                    embedded.location(start + indent)
                },
            );
            Location { file: at.file.filter(|path| !path.is_empty()), line: at.line, column: None }
        };
        let places = entries.iter().map(located).collect();
        Input {
            source: source.into(),
            key: key.map(|key| shown(key).into()),
            optional,
            entries,
            places,
            embedded: true,
        }
    }

    /// A value of `binaryData`.
    pub(super) fn binary_input(&mut self, source: &str, key: &str, value: &Located, optional: bool) -> Input {
        let text = value.node.as_str().unwrap_or_default();
        let entries = match super::pem::decode(text.as_bytes()) {
            Some(bytes) => self.entries(&bytes),
            None if text.contains("PRIVATE KEY") => Rc::from([Entry::fault(Fault::PrivateKey)]),
            None => Rc::from([Entry::fault(Fault::BinaryDataNotBase64)]),
        };
        let places = vec![value.location(); entries.len()];
        Input { source: source.into(), key: Some(shown(key).into()), optional, entries, places, embedded: true }
    }
}
