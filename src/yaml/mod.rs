//! YAML as kubectl reads it: a tree with positions, and edits to its text.
//!
//! Decisions change a cheap copy of the tree. [`Document::text_for`] then compares the copy with what was read, and
//! rewrites only the bytes that differ.

mod de;
mod document;
mod edit;
mod embedded;
mod emit;
mod json;
mod located;
mod merge;
mod node;
mod parse;
mod patch;
mod quick;
mod scalar;
mod source;
mod splice;
mod split;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use de::{as_written, deserialize};
pub(crate) use document::{Document, Stream, read_documents, read_value};
pub(crate) use embedded::Embedded;
pub(crate) use emit::to_yaml;
pub(crate) use json::{list_at, set_json};
pub(crate) use located::Located;
pub(crate) use node::{Entry, Node, Step};
pub(crate) use parse::Keys;
pub(crate) use source::{MAX_FILE_BYTES, Source, holds_secret};
pub(crate) use text::{decode_text, decode_text_lossy};
