//! The tree. Collections are shared until written to, so a copy costs nothing and an alias costs no memory.

use super::scalar::{self, Kind};
use arcstr::Substr;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Byte offsets in a source. A node that Fitout made has an empty span at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

/// How a node was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Style {
    #[default]
    Plain,
    SingleQuoted,
    DoubleQuoted,
    BlockScalar,
    Block,
    Flow,
    Alias,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// The text is kept for every kind, so `0644` and `2.30` keep their spelling. Most are slices of their source.
    Scalar(Substr),
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(super) value: Value,
    /// Meaningful for scalars only.
    pub(super) kind: Kind,
    pub(super) style: Style,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// As the cluster receives it.
    pub key: Substr,
    pub key_span: Span,
    pub value: Node,
}

/// The way from a collection to one of its members, during a walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Node {
    pub(super) fn scalar(kind: Kind, text: impl Into<Substr>) -> Self {
        Self {
            value: Value::Scalar(text.into()),
            kind,
            style: Style::Plain,
            span: Span::default(),
        }
    }

    pub(super) fn collection(value: Value) -> Self {
        Self {
            value,
            kind: Kind::Null,
            style: Style::Block,
            span: Span::default(),
        }
    }

    pub fn null() -> Self {
        Self::scalar(Kind::Null, "null")
    }

    pub fn string(text: impl Into<Substr>) -> Self {
        Self::scalar(Kind::String, text)
    }

    pub fn boolean(value: bool) -> Self {
        Self::scalar(Kind::Bool, if value { "true" } else { "false" })
    }

    pub fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Self::collection(Value::List(items.into_iter().collect()))
    }

    pub fn map<K: Into<Substr>>(entries: impl IntoIterator<Item = (K, Node)>) -> Self {
        Self::collection(Value::Map(
            entries
                .into_iter()
                .map(|(key, value)| Entry::new(key, value))
                .collect(),
        ))
    }

    pub fn from_entries(entries: Vec<Entry>) -> Self {
        Self::collection(Value::Map(entries.into()))
    }

    /// A scalar of any kind, as it was written.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn as_str(&self) -> Option<&str> {
        self.text().filter(|_| self.kind == Kind::String)
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.text()
            .filter(|_| self.kind == Kind::Bool)
            .and_then(scalar::boolean)
    }

    pub fn is_null(&self) -> bool {
        self.text().is_some() && self.kind == Kind::Null
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Whether it is a scalar that was written without quotes.
    pub fn is_unquoted(&self) -> bool {
        self.text().is_some() && self.style == Style::Plain
    }

    /// What it is, for a message. Never the value, which may be secret.
    pub fn describe(&self) -> &'static str {
        match (&self.value, self.kind) {
            (Value::Map(_), _) => "a mapping",
            (Value::List(_), _) => "a list",
            (_, Kind::Null) => "empty",
            (_, Kind::Bool) => "a boolean",
            (_, Kind::Integer | Kind::Float) => "a number",
            (_, Kind::String) => "a string",
        }
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless it is a mapping.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, keys: &[&str]) -> Option<&str> {
        self.at(keys).and_then(Node::as_str)
    }

    pub fn items_at(&self, keys: &[&str]) -> &[Node] {
        self.at(keys).map(Node::items).unwrap_or_default()
    }

    pub fn entries_at(&self, keys: &[&str]) -> &[Entry] {
        self.at(keys).map(Node::entries).unwrap_or_default()
    }

    /// The values of a mapping or the items of a list, each with the step that leads to it.
    pub fn children(&self) -> impl Iterator<Item = (Step<'_>, &Node)> {
        let values = self
            .entries()
            .iter()
            .map(|entry| (Step::Key(&entry.key), &entry.value));
        values.chain(
            self.items()
                .iter()
                .enumerate()
                .map(|(index, item)| (Step::Index(index), item)),
        )
    }

    /// Calls `visit` with the path and text of every string value.
    pub fn visit_strings<'a>(&'a self, visit: &mut impl FnMut(&[Step<'a>], &'a Node, &'a str)) {
        self.visit_from(&mut Vec::with_capacity(16), visit);
    }

    fn visit_from<'a>(
        &'a self,
        path: &mut Vec<Step<'a>>,
        visit: &mut impl FnMut(&[Step<'a>], &'a Node, &'a str),
    ) {
        let mut descend = |step, child: &'a Node| {
            path.push(step);
            child.visit_from(path, visit);
            path.pop();
        };
        match &self.value {
            Value::Map(entries) => entries
                .iter()
                .for_each(|entry| descend(Step::Key(&entry.key), &entry.value)),
            Value::List(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| descend(Step::Index(index), item)),
            Value::Scalar(text) if self.kind == Kind::String => visit(path, self, text),
            Value::Scalar(_) => {}
        }
    }

    /// Whether both are known to be equal without a look inside.
    pub(super) fn shares(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::Map(a), Value::Map(b)) => Rc::ptr_eq(a, b),
            (Value::List(a), Value::List(b)) => Rc::ptr_eq(a, b),
            (Value::Scalar(a), Value::Scalar(b)) => self.kind == other.kind && a == b,
            _ => false,
        }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::null()
    }
}

impl Entry {
    pub fn new(key: impl Into<Substr>, value: Node) -> Self {
        Self {
            key: key.into(),
            key_span: Span::default(),
            value,
        }
    }
}

/// Equal when the cluster would receive the same: spelling, style and key order do not count.
impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.shares(other)
            || match (&self.value, &other.value) {
                (Value::Map(a), Value::Map(b)) => a.len() == b.len() && same_entries(a, b),
                (Value::List(a), Value::List(b)) => a == b,
                (Value::Scalar(a), Value::Scalar(b)) => {
                    self.kind != Kind::String
                        && other.kind != Kind::String
                        && scalar::canonical(self.kind, a) == scalar::canonical(other.kind, b)
                }
                _ => false,
            }
    }
}

fn same_entries(a: &[Entry], b: &[Entry]) -> bool {
    if a.iter().zip(b).all(|(a, b)| a.key == b.key) {
        return a.iter().zip(b).all(|(a, b)| a.value == b.value);
    }
    let by_key: HashMap<&str, &Node> = b
        .iter()
        .map(|entry| (entry.key.as_str(), &entry.value))
        .collect();
    a.iter()
        .all(|entry| by_key.get(entry.key.as_str()) == Some(&&entry.value))
}

pub(super) fn has_repeated_key(entries: &[Entry]) -> bool {
    // Most mappings are too small to repay a hash set.
    if entries.len() <= 16 {
        return entries.iter().enumerate().any(|(index, entry)| {
            entries
                .iter()
                .take(index)
                .any(|other| other.key == entry.key)
        });
    }
    let mut seen = HashSet::with_capacity(entries.len());
    !entries.iter().all(|entry| seen.insert(&entry.key))
}
