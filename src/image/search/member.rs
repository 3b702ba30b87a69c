//! A value with a name: an entry of a mapping, a variable or a flag.

use super::cursor::Cursor;
use super::field::Part;
use std::ops::Range;

#[derive(Clone)]
pub(super) struct Member<'a> {
    pub name: &'a str,
    pub cursor: Cursor<'a>,
    /// The value's bytes, for a flag that shares its string with it.
    pub range: Option<Range<usize>>,
}

impl<'a> Member<'a> {
    pub fn of_entry(cursor: Cursor<'a>) -> Option<Self> {
        cursor.node.text()?;
        Some(Self {
            name: cursor.key()?,
            cursor,
            range: None,
        })
    }

    pub fn under(holder: &'a Cursor<'a>, key: &str) -> Option<Self> {
        Self::of_entry(holder.child(key)?)
    }

    pub fn text(&self) -> &str {
        let node = self.cursor.node;
        let text = if node.is_null() || node.as_bool().is_some() {
            ""
        } else {
            node.text().unwrap_or_default()
        };
        self.range
            .clone()
            .map_or(text, |range| text.get(range).unwrap_or_default())
    }

    pub fn part(&self) -> Part {
        Part {
            name: self.name.into(),
            site: self.cursor.site(self.range.clone()),
            text: self.text().into(),
            is_shared: false,
        }
    }

    /// Its value, if that is `true` or `false`.
    pub fn switch(&self) -> Option<Part> {
        let text = self
            .cursor
            .node
            .as_bool()
            .map_or(self.text().into(), |is_on| is_on.to_string());
        matches!(text.as_str(), "true" | "false").then(|| Part {
            text,
            ..self.part()
        })
    }
}
