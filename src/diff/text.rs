//! Two objects as a unified diff that is safe to post.
//!
//! Both are written afresh from their values, so comments, quoting and key order neither show nor count. A secret
//! becomes a fixed word, never a hash or a length, as short values can be guessed from those.

use super::items::paired_items;
use super::passwords::mask_passwords;
use crate::object::Object;
use crate::trust::abridge_bundle;
use crate::yaml::{Node, holds_secret, to_yaml};
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::group_diff_ops;
use similar::udiff::UnifiedHunkHeader;
use std::collections::HashMap;

const MASK: &str = "***";
const CONTEXT_LINES: usize = 3;

/// The hunks that turn `old` into `new`; empty when their values are equal. `None` is an object that does not exist.
pub(crate) fn object_diff(old: Option<&Object>, new: Option<&Object>) -> String {
    let [old, new] = [old, new].map(|object| object.map(abridge_bundle));
    let old = old.map(|old| {
        new.as_ref()
            .map_or_else(|| old.clone(), |new| aligned(&old, new))
    });
    let text = |own: &Option<Node>, other: &Option<Node>, changed| {
        own.as_ref()
            .map(|own| to_yaml(&masked(own, other.as_ref(), Secrecy::Shown, changed)))
            .unwrap_or_default()
    };
    let (before, after) = (
        text(&old, &new, "*** (before)"),
        text(&new, &old, "*** (after)"),
    );
    unified(&before, &after)
}

/// `similar::TextDiff` does this in one call, but links every algorithm that it has: a fifth of the Wasm.
pub(crate) fn unified(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut edits = Compact::new(Replace::new(Capture::new()), &old, &new);
    let Ok(()) = myers::diff(&mut edits, &old, 0..old.len(), &new, 0..new.len());
    let mut text = String::new();
    for hunk in group_diff_ops(edits.into_inner().into_inner().into_ops(), CONTEXT_LINES) {
        text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        let lines = hunk.iter().flat_map(|edit| edit.iter_changes(&old, &new));
        text.extend(lines.map(|line| format!("{}{}", line.tag(), line.value())));
    }
    text
}

/// `old` with the key order and the spelling of `new`.
fn aligned(old: &Node, new: &Node) -> Node {
    if old == new {
        return new.clone();
    }
    if old.is_list() {
        let items = paired_items(old, Some(new));
        return Node::list(items.map(|(item, other)| {
            other.map_or_else(|| item.clone(), |other| aligned(item, other))
        }));
    }
    let others: HashMap<&str, (usize, &Node)> = new
        .entries()
        .iter()
        .enumerate()
        .map(|(rank, entry)| (entry.key.as_str(), (rank, &entry.value)))
        .collect();
    // A key that is gone stays after the one that it followed.
    let mut rank = None;
    let ranked = old.entries().iter().map(|entry| {
        let other = others.get(entry.key.as_str());
        rank = other.map(|(rank, _)| *rank).or(rank);
        (
            rank,
            entry.key.as_str(),
            other.map_or_else(
                || entry.value.clone(),
                |(_, other)| aligned(&entry.value, other),
            ),
        )
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, ..)| *rank);
    if old.is_map() {
        Node::map(ranked.into_iter().map(|(_, key, value)| (key, value)))
    } else {
        old.clone()
    }
}

/// How much of a part of an object may be shown.
#[derive(Clone, Copy, PartialEq)]
enum Secrecy {
    Shown,
    Annotations,
    /// A Secret, at the top or inside another object. All but its identity is hidden, misspelt fields too.
    Secret,
    SecretMetadata,
    /// Keys show, and values do not.
    KeysOnly,
    Hidden,
}

impl Secrecy {
    fn under(self, key: &str) -> Self {
        match (self, key) {
            (Self::Secret, "apiVersion" | "kind" | "type" | "immutable") => Self::Shown,
            (Self::Secret, "metadata") => Self::SecretMetadata,
            (Self::Secret, _) | (Self::SecretMetadata, "annotations") => Self::KeysOnly,
            (Self::KeysOnly | Self::Hidden, _) => Self::Hidden,
            // Charts stamp pods with a hash of their Secrets.
            (Self::Annotations, _)
                if ["checksum", "hash", "last-applied"]
                    .iter()
                    .any(|word| key.contains(word)) =>
            {
                Self::Hidden
            }
            (_, "annotations") => Self::Annotations,
            _ => Self::Shown,
        }
    }
}

/// `changed` stands for a hidden value that differs in `other`.
fn masked(node: &Node, other: Option<&Node>, secrecy: Secrecy, changed: &str) -> Node {
    // Without a body it is a reference to a Secret.
    let is_secret = node
        .str_at(&["kind"])
        .is_some_and(|kind| kind.eq_ignore_ascii_case("Secret"))
        && ["metadata", "data", "stringData"]
            .iter()
            .any(|key| node.get(key).is_some());
    let secrecy = if secrecy == Secrecy::Shown && is_secret {
        Secrecy::Secret
    } else {
        secrecy
    };
    let is_hidden = secrecy == Secrecy::Hidden
        || secrecy == Secrecy::KeysOnly && !node.is_map() && !node.is_null();
    if is_hidden || node.as_str().is_some_and(holds_secret) {
        Node::string(if other.is_some_and(|other| other != node) {
            changed
        } else {
            MASK
        })
    } else if let Some(text) = node.as_str() {
        let other = other.and_then(Node::as_str).unwrap_or_default();
        mask_passwords(text, other, MASK, changed).map_or_else(|| node.clone(), Node::string)
    } else if node.is_list() {
        Node::list(
            paired_items(node, other)
                .map(|(item, other)| masked(item, other, Secrecy::Shown, changed)),
        )
    } else if node.is_map() {
        let others = other.map(Node::entries).unwrap_or_default();
        let others: HashMap<&str, &Node> = others
            .iter()
            .map(|entry| (entry.key.as_str(), &entry.value))
            .collect();
        Node::map(node.entries().iter().map(|entry| {
            let key = entry.key.as_str();
            let shown = mask_passwords(key, "", MASK, changed)
                .map_or_else(|| entry.key.clone(), Into::into);
            (
                shown,
                masked(
                    &entry.value,
                    others.get(key).copied(),
                    secrecy.under(key),
                    changed,
                ),
            )
        }))
    } else {
        node.clone()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn hunks_are_those_of_the_library(head in "([a-z]\n){0,9}", old in "([a-d]\n){0,30}", new in "([a-d]\n){0,30}") {
            let (old, new) = (format!("{head}{old}"), format!("{head}{new}"));
            prop_assert_eq!(super::unified(&old, &new), similar::TextDiff::from_lines(&old, &new).unified_diff().to_string());
        }
    }
}
