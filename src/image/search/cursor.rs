//! A node during the search, with the way that led to it.

use super::field::Site;
use super::names::{self, Naming, ends_with_word};
use crate::object::{FieldPath, Segment};
use crate::yaml::{Located, Node, Step};
use std::ops::Range;

pub(super) const MOST_PROPERTIES: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub node: &'a Node,
    /// The parent, the step from it, and that step's position.
    pub from: Option<(&'a Cursor<'a>, Step<'a>, usize)>,
    /// The text that the node was read from: the manifest, or a string in it.
    pub origin: &'a Located,
    /// How many strings it is inside.
    pub embedding: usize,
}

impl<'a> Cursor<'a> {
    pub fn children(&'a self) -> impl Iterator<Item = Cursor<'a>> {
        let children = self.node.children().enumerate();
        children.map(|(position, (step, node))| Cursor {
            node,
            from: Some((self, step, position)),
            ..*self
        })
    }

    pub fn child(&'a self, key: &str) -> Option<Cursor<'a>> {
        self.children().find(|child| child.key() == Some(key))
    }

    /// The value under `key` of a mapping that describes one thing. In a large one, which is a table of many,
    /// a look-up for each entry would take quadratic time.
    pub fn property(&self, key: &str) -> Option<&'a Node> {
        if self.node.entries().len() > MOST_PROPERTIES {
            None
        } else {
            self.node.get(key)
        }
    }

    pub fn parent(&self) -> Option<&'a Cursor<'a>> {
        self.from.map(|(parent, ..)| parent)
    }

    /// Itself, then each parent up to the object.
    pub fn ancestors(&self) -> impl Iterator<Item = &Cursor<'a>> {
        std::iter::successors(Some(self), |cursor| cursor.parent())
    }

    pub fn key(&self) -> Option<&'a str> {
        match self.from {
            Some((_, Step::Key(key), _)) => Some(key),
            _ => None,
        }
    }

    /// Its key, or that of the list that it is in.
    pub fn nearest_key(&self) -> &'a str {
        self.ancestors().find_map(Cursor::key).unwrap_or_default()
    }

    /// For the `value` of a variable, a parameter or a patch: the name that stands beside it.
    pub fn variable(&self) -> Option<&'a str> {
        let pair = self.parent()?.node;
        let is_value = matches!(self.key(), Some("value" | "default"));
        is_value.then(|| pair.str_at(&["name"]).or_else(|| pair.str_at(&["path"])))?
    }

    /// For an item of a list: the flag before it, if that has no value yet.
    pub fn flag(&self) -> Option<&'a str> {
        let (list, _, position) = self.from?;
        let previous = list.node.items().get(position.checked_sub(1)?)?.as_str()?;
        (previous.starts_with('-') && !previous.contains(['=', ' '])).then_some(previous)
    }

    /// For a `default` in a schema: the property that gets it.
    fn defaulted_property(&self) -> Option<&'a str> {
        let property = self.parent()?;
        let is_default =
            self.key() == Some("default") && property.parent()?.key() == Some("properties");
        is_default.then(|| property.key())?
    }

    pub fn name(&self) -> &'a str {
        self.variable()
            .or_else(|| self.flag())
            .or_else(|| self.defaulted_property())
            .unwrap_or_else(|| self.nearest_key())
    }

    /// What its own name says, or else that of the mapping that it is in, as with `images: {web: ...}`.
    pub fn naming(&self) -> (Naming, &'a str) {
        let (own, holder) = (
            self.name(),
            self.ancestors()
                .find(|it| it.key().is_some())
                .and_then(|it| it.parent()),
        );
        match (names::naming(own), holder) {
            (Naming::None, Some(holder))
                if own == "name" && holder.node.str_at(&["kind"]) == Some("DockerImage") =>
            {
                (Naming::Exact, "DockerImage")
            }
            (Naming::None, Some(holder))
                if names::naming(holder.name()) == Naming::Exact
                    || names::has_word(holder.name(), "images") =>
            {
                (Naming::Loose, holder.name())
            }
            (naming, _) => (naming, own),
        }
    }

    pub fn is_container(&self) -> bool {
        let has = |key| self.property(key).is_some();
        has("image")
            && (ends_with_word(
                self.nearest_key(),
                "container containers step steps sidecar sidecars script",
            ) || self.nearest_key() == "stepTemplate"
                || has("name") && (has("command") || has("args")))
    }

    /// The steps from the object down to it.
    pub fn trail(&self) -> Vec<(Step<'a>, &'a Node)> {
        let mut trail: Vec<_> = self
            .ancestors()
            .filter_map(|it| Some((it.from?.1, it.node)))
            .collect();
        trail.reverse();
        trail
    }

    pub fn named_path(&self) -> FieldPath {
        self.trail()
            .into_iter()
            .map(|(step, node)| Segment::named(step.into(), node))
            .collect()
    }

    pub fn site(&self, range: Option<Range<usize>>) -> Site {
        let mut positions: Vec<usize> =
            self.ancestors().filter_map(|it| Some(it.from?.2)).collect();
        positions.reverse();
        Site {
            positions,
            range,
            base64_depth: None,
        }
    }

    pub fn located(&self) -> Located {
        self.origin.of(self.node)
    }
}
