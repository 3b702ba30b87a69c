//! A node together with where it is written.

use super::node::{Entry, Node};
use super::source::Source;
use crate::diagnostic::{Locate, Location, ValueLine};
use std::rc::Rc;

/// Stepping to a child that is not there stays at the parent, so a diagnostic always has the nearest line.
/// The default is nowhere: a flag, or something that Fitout made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Located {
    source: Option<Rc<Source>>,
    offset: u32,
    pub node: Node,
}

impl Located {
    pub fn new(source: &Rc<Source>, node: &Node) -> Self {
        Self {
            source: Some(source.clone()),
            offset: node.span.start,
            node: node.clone(),
        }
    }

    pub fn offset(source: &Rc<Source>, offset: usize) -> Self {
        Self {
            source: Some(source.clone()),
            offset: u32::try_from(offset).unwrap_or_default(),
            node: Node::null(),
        }
    }

    /// A node of the same source.
    pub fn of(&self, node: &Node) -> Self {
        let offset = if node.span.end == 0 {
            self.offset
        } else {
            node.span.start
        };
        Self {
            source: self.source.clone(),
            offset,
            node: node.clone(),
        }
    }

    /// The value under `key`. A collection is located at its key, which says more than its first line.
    pub fn key(&self, key: &str) -> Self {
        match self.node.entry(key) {
            Some(entry) if entry.value.text().is_none() => self.of_key(entry),
            Some(entry) => self.of(&entry.value),
            None => self.of(&Node::null()),
        }
    }

    pub fn keys(&self, keys: &[&str]) -> Self {
        keys.iter()
            .fold(self.clone(), |located, key| located.key(key))
    }

    pub fn index(&self, index: usize) -> Self {
        self.of(self.node.items().get(index).unwrap_or(&Node::null()))
    }

    /// An entry's value, located at its key.
    pub fn of_key(&self, entry: &Entry) -> Self {
        let value = self.of(&entry.value);
        if entry.key_span.end == 0 {
            value
        } else {
            Self {
                offset: entry.key_span.start,
                ..value
            }
        }
    }

    /// This string value, as a source to be read in turn.
    pub fn embedded(&self) -> Rc<Source> {
        match &self.source {
            Some(source) => source.embedded(&self.node),
            None => Source::new("", self.node.text().unwrap_or_default()),
        }
    }

    /// As [`Located::embedded`], for the value of a ConfigMap's `key`. Its diagnostics also count lines within it.
    pub fn embedded_under(&self, key: &str) -> Rc<Source> {
        self.source.as_ref().map_or_else(
            || self.embedded(),
            |source| source.embedded_under(Some(key), &self.node),
        )
    }

    pub(super) fn position(&self) -> Option<(&Rc<Source>, usize)> {
        Some((self.source.as_ref()?, self.offset as usize))
    }
}

impl Locate for Located {
    fn location(&self) -> Location {
        self.source
            .as_ref()
            .map(|source| source.location(self.offset as usize))
            .unwrap_or_default()
    }

    fn source_line(&self) -> Option<String> {
        self.source
            .as_ref()?
            .quotable_line(self.offset as usize)
            .map(str::to_owned)
    }

    fn value_line(&self) -> Option<ValueLine<'_>> {
        self.source.as_ref()?.value_line(self.offset as usize)
    }
}
