//! One file, ConfigMap key or inline text: what it holds, and where.

use super::block_error::BlockError;
use super::read::{ParsedBlock, read};
use crate::diagnostic::{Locate, Location};
use crate::model::File;
use crate::object::Object;
use crate::yaml::Located;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub(in crate::trust) struct SourceContent {
    /// `ConfigMap NAMESPACE/NAME`, `inline`, or a path.
    pub source: Arc<str>,
    pub key: Option<Arc<str>>,
    pub optional: bool,
    pub entries: Rc<[ParsedBlock]>,
    /// One for each entry. They have no column, so that the line, which may hold a private key, is never quoted.
    pub locations: Vec<Location>,
    /// It is a value in a manifest, not a file of its own.
    pub embedded: bool,
}

impl SourceContent {
    /// How messages name it.
    pub fn label(&self) -> String {
        match (&self.key, self.embedded) {
            (Some(key), _) => format!("key `{key}` of {}", self.source),
            (None, true) => "the inline source".to_owned(),
            (None, false) => format!("`{}`", self.source),
        }
    }

    /// How messages name the place of an entry.
    pub fn describe(&self, entry: &ParsedBlock) -> String {
        entry.line.map_or_else(
            || self.label(),
            |line| format!("line {line} of {}", self.label()),
        )
    }

    /// Whether it holds nothing but white space and comments.
    pub fn is_blank(&self) -> bool {
        self.entries
            .iter()
            .all(|entry| matches!(entry.certificate, Err(BlockError::CommentedOut)))
    }
}

/// A name or key of a ConfigMap, for a message. A slip of indentation can put a whole private key in its place.
pub(in crate::trust) fn safe_name(name: &str) -> &str {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    if name.len() <= 253 && name.bytes().all(is_allowed) {
        name
    } else {
        "(invalid name)"
    }
}

/// Reads sources, and remembers what it has parsed. Many Operands mount the same platform bundle.
#[derive(Default)]
pub(in crate::trust) struct SourceReader {
    /// By the bytes of a source.
    parsed: HashMap<Vec<u8>, Rc<[ParsedBlock]>>,
}

impl SourceReader {
    /// One key of a ConfigMap or a Secret.
    pub fn read_key(
        &mut self,
        object: &Object,
        label: &str,
        key: &str,
        optional: bool,
    ) -> SourceContent {
        let located = object.located();
        let (plain, encoded) = match object.kind() {
            "Secret" => ("stringData", "data"),
            _ => ("data", "binaryData"),
        };
        match object.root.at(&[plain, key]) {
            Some(_) => self.read_text(label, Some(key), &located.keys(&[plain, key]), optional),
            None => self.read_binary_data(label, key, &located.keys(&[encoded, key]), optional),
        }
    }

    /// Equal bytes are parsed once in a run.
    fn entries(&mut self, bytes: &[u8]) -> Rc<[ParsedBlock]> {
        if let Some(entries) = self.parsed.get(bytes) {
            return entries.clone();
        }
        let entries: Rc<[ParsedBlock]> = read(bytes).into();
        self.parsed.insert(bytes.to_vec(), entries.clone());
        entries
    }

    pub fn read_file(&mut self, file: &File, optional: bool) -> SourceContent {
        let entries = self.entries(&file.content);
        let located = |entry: &ParsedBlock| Location {
            file: Some(file.path.clone()),
            line: entry.line,
            column: None,
        };
        let locations = entries.iter().map(located).collect();
        SourceContent {
            source: file.path.as_str().into(),
            key: None,
            optional,
            entries,
            locations,
            embedded: false,
        }
    }

    /// A string of a manifest.
    pub fn read_text(
        &mut self,
        source: &str,
        key: Option<&str>,
        value: &Located,
        optional: bool,
    ) -> SourceContent {
        let text = if value.node.is_null() {
            ""
        } else {
            value.node.text().unwrap_or_default()
        };
        let entries = match value.node.text() {
            Some(_) => self.entries(text.as_bytes()),
            None => Rc::from([ParsedBlock::error(BlockError::NoCertificate)]),
        };
        let embedded = value.embedded();
        let starts: Vec<usize> = [0]
            .into_iter()
            .chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1))
            .collect();
        let located = |entry: &ParsedBlock| {
            let start = entry
                .line
                .and_then(|line| starts.get(line as usize - 1).copied());
            let at = start.map_or_else(
                || value.location(),
                |start| {
                    let indent = text
                        .bytes()
                        .skip(start)
                        .take_while(|byte| matches!(byte, b' ' | b'\t'))
                        .count();
                    embedded.location(start + indent)
                },
            );
            Location {
                file: at.file.filter(|path| !path.is_empty()),
                line: at.line,
                column: None,
            }
        };
        let locations = entries.iter().map(located).collect();
        SourceContent {
            source: source.into(),
            key: key.map(|key| safe_name(key).into()),
            optional,
            entries,
            locations,
            embedded: true,
        }
    }

    /// A value of `binaryData`.
    fn read_binary_data(
        &mut self,
        source: &str,
        key: &str,
        value: &Located,
        optional: bool,
    ) -> SourceContent {
        let text = value.node.as_str().unwrap_or_default();
        let entries = match super::pem::decode(text.as_bytes()) {
            Some(bytes) => self.entries(&bytes),
            None if text.contains("PRIVATE KEY") => {
                Rc::from([ParsedBlock::error(BlockError::PrivateKey)])
            }
            None => Rc::from([ParsedBlock::error(BlockError::BinaryDataNotBase64)]),
        };
        let locations = vec![value.location(); entries.len()];
        SourceContent {
            source: source.into(),
            key: Some(safe_name(key).into()),
            optional,
            entries,
            locations,
            embedded: true,
        }
    }
}
