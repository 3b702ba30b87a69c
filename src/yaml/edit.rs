//! Changing a tree. A collection that is shared is copied first.

use super::node::{Entry, Node, Value};
use std::rc::Rc;

impl Node {
    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.value {
            Value::List(items) => Rc::make_mut(items),
            _ => &mut [],
        }
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        match &mut self.value {
            Value::Map(entries) => Rc::make_mut(entries),
            _ => &mut [],
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let position = self.entries().iter().position(|entry| entry.key == key)?;
        self.entries_mut()
            .get_mut(position)
            .map(|entry| &mut entry.value)
    }

    /// The item or the value at `position`.
    pub fn child_mut(&mut self, position: usize) -> Option<&mut Node> {
        if self.is_list() {
            return self.items_mut().get_mut(position);
        }
        self.entries_mut()
            .get_mut(position)
            .map(|entry| &mut entry.value)
    }

    /// Takes another value and keeps its position, so that diagnostics still point at the source.
    pub fn replace(&mut self, with: Node) {
        *self = Node {
            span: self.span,
            ..with
        };
    }

    /// Sets a key, adding it last when it is new. An empty value becomes a mapping first.
    pub fn set(&mut self, key: &str, value: Node) {
        self.set_after(None, key, value);
    }

    /// As [`Node::set`], but a new key follows `previous` when that is there.
    pub fn set_after(&mut self, previous: Option<&str>, key: &str, value: Node) {
        if let Some(existing) = self.get_mut(key) {
            existing.replace(value);
        } else if self.is_map() || self.is_null() {
            let entries = self.entries();
            let found = entries
                .iter()
                .position(|entry| Some(entry.key.as_str()) == previous);
            let (before, after) =
                entries.split_at(found.map_or(entries.len(), |position| position + 1));
            let added = [Entry::new(key, value)];
            self.value = Value::Map(
                before
                    .iter()
                    .cloned()
                    .chain(added)
                    .chain(after.iter().cloned())
                    .collect(),
            );
        }
    }

    /// The node under `keys`, with empty values added where they are missing. `None` when a parent is no mapping.
    pub fn ensure(&mut self, keys: &[&str]) -> Option<&mut Node> {
        keys.iter().try_fold(self, |node, key| {
            if node.get(key).is_none() {
                node.set(key, Node::null());
            }
            node.get_mut(key)
        })
    }

    /// Appends to a list. An empty value becomes a list first.
    pub fn push(&mut self, item: Node) {
        if self.is_list() || self.is_null() {
            self.value = Value::List(self.items().iter().cloned().chain([item]).collect());
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.retain_entries(|entry| entry.key != key);
    }

    pub fn retain_entries(&mut self, keep: impl Fn(&Entry) -> bool) {
        if !self.entries().iter().all(&keep) {
            self.value = Value::Map(
                self.entries()
                    .iter()
                    .filter(|entry| keep(entry))
                    .cloned()
                    .collect(),
            );
        }
    }
}
