//! The smallest edits to a text that turn one tree into another.

use super::emit;
use super::node::{Entry, Node, Style, Value};
use super::{scalar, splice};
use std::collections::HashMap;
use std::ops::Range;

pub(super) struct Patch {
    splices: Vec<(Range<usize>, String)>,
    /// It only swaps one-line scalars and adds lines after them, which cannot disturb anything else.
    pub is_simple: bool,
}

impl Patch {
    /// `None` when edits overlap or leave `body`, as they do through an alias.
    pub fn apply(mut self, text: &str, body: Range<usize>) -> Option<String> {
        // Stable, so that lines added at one offset stay in order: the innermost first.
        self.splices
            .sort_by_key(|(range, _)| (range.start, range.end));
        self.splices.dedup_by(|a, b| a == b && !a.0.is_empty());
        let mut out = String::with_capacity(body.len() + 64);
        let mut done = body.start;
        for (range, with) in &self.splices {
            out.push_str(text.get(done..range.start)?);
            out.push_str(with);
            done = range.end;
        }
        out.push_str(text.get(done..body.end)?);
        Some(out)
    }
}

/// What to do with an alias whose value changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aliases {
    Keep,
    Replace,
}

/// `None` when the text cannot be edited in place.
pub(super) fn between(
    text: &str,
    old: &Node,
    new: &Node,
    newline: &str,
    aliases: Aliases,
) -> Option<Patch> {
    let mut editor = Editor {
        text,
        newline,
        aliases,
        patch: Patch {
            splices: Vec::new(),
            is_simple: true,
        },
    };
    editor.node(old, new, Parent::Root)?;
    Some(editor.patch)
}

/// The offset at which the line after `offset` starts.
pub(super) fn next_line(text: &str, offset: usize) -> usize {
    let rest = text.as_bytes().get(offset..).unwrap_or_default();
    memchr::memchr(b'\n', rest).map_or(text.len(), |found| offset + found + 1)
}

pub(super) fn column(text: &str, offset: usize) -> usize {
    let before = text.as_bytes().get(..offset).unwrap_or_default();
    offset - memchr::memrchr(b'\n', before).map_or(0, |found| found + 1)
}

/// The offset after the last line that `node` has something on.
pub(super) fn after_lines(text: &str, node: &Node) -> usize {
    next_line(
        text,
        text.get(..node.span.end as usize)
            .unwrap_or_default()
            .trim_ascii_end()
            .len(),
    )
}

#[derive(Clone, Copy)]
enum Parent<'a> {
    Root,
    BlockEntry(&'a Entry),
    BlockItem,
    Flow,
}

struct Editor<'a> {
    text: &'a str,
    newline: &'a str,
    aliases: Aliases,
    patch: Patch,
}

fn range(node: &Node) -> Range<usize> {
    node.span.start as usize..node.span.end as usize
}

impl Editor<'_> {
    fn splice(&mut self, range: Range<usize>, with: String) {
        let with = if self.newline == "\n" {
            with
        } else {
            with.replace('\n', self.newline)
        };
        self.patch.splices.push((range, with));
    }

    fn splice_and_check(&mut self, range: Range<usize>, with: String) {
        self.patch.is_simple = false;
        self.splice(range, with);
    }

    fn is_one_line_scalar(&self, node: &Node) -> bool {
        matches!(
            node.style,
            Style::Plain | Style::SingleQuoted | Style::DoubleQuoted
        ) && !node.is_null()
            && self
                .text
                .get(range(node))
                .is_some_and(|written| !written.is_empty() && !written.contains('\n'))
    }

    fn node(&mut self, old: &Node, new: &Node, parent: Parent<'_>) -> Option<()> {
        match (&old.value, &new.value) {
            _ if old.shares(new) || old.style == Style::Alias && self.aliases == Aliases::Keep => {
                Some(())
            }
            (Value::Map(before), Value::Map(after)) if old.style != Style::Alias => {
                let kept: Vec<Option<&Entry>> = if before.len() <= 16 {
                    // Most keys are where they were.
                    let find = |(position, entry): (usize, &Entry)| {
                        let same = before.get(position).filter(|it| it.key == entry.key);
                        same.or_else(|| old.entry(&entry.key))
                    };
                    after.iter().enumerate().map(find).collect()
                } else {
                    let by_key: HashMap<&str, &Entry> = before
                        .iter()
                        .map(|entry| (entry.key.as_str(), entry))
                        .collect();
                    after
                        .iter()
                        .map(|entry| by_key.get(entry.key.as_str()).copied())
                        .collect()
                };
                if kept.iter().all(Option::is_none) {
                    self.whole(old, new, parent)
                } else {
                    self.mapping(old, after, &kept)
                }
            }
            (Value::List(before), Value::List(after))
                if old.style != Style::Alias && (1..=after.len()).contains(&before.len()) =>
            {
                self.list(old, after)
            }
            _ => self.whole(old, new, parent),
        }
    }

    /// `kept` has, for each new entry, the old one with its key.
    fn mapping(&mut self, old: &Node, after: &[Entry], kept: &[Option<&Entry>]) -> Option<()> {
        let is_flow = old.style == Style::Flow;
        let mut previous = kept.iter().flatten().next().copied()?;
        for (entry, kept) in after.iter().zip(kept) {
            if let Some(kept) = kept {
                self.node(
                    &kept.value,
                    &entry.value,
                    if is_flow {
                        Parent::Flow
                    } else {
                        Parent::BlockEntry(kept)
                    },
                )?;
            }
        }
        for (entry, kept) in after.iter().zip(kept) {
            match kept {
                Some(kept) => previous = kept,
                None if is_flow => self.add_inline(
                    previous.key_span.start,
                    &previous.value,
                    &emit::inline_entry(entry),
                ),
                None => {
                    let mut lines = String::new();
                    emit::entry(
                        &mut lines,
                        entry,
                        column(self.text, previous.key_span.start as usize),
                    );
                    // After a `?`, a key's column is not its mapping's.
                    self.patch.is_simple &= self.starts_line(previous.key_span.start as usize)
                        && self.text.as_bytes().get(previous.key_span.end as usize) == Some(&b':');
                    self.add_lines(&previous.value, lines);
                }
            }
        }
        if kept.iter().flatten().count() < old.entries().len() {
            self.remove_others(old, kept)?;
        }
        Some(())
    }

    fn remove_others(&mut self, old: &Node, kept: &[Option<&Entry>]) -> Option<()> {
        let mut kept: Vec<u32> = kept
            .iter()
            .flatten()
            .map(|entry| entry.key_span.start)
            .collect();
        kept.sort_unstable();
        let first_kept = *kept.first()? as usize;
        let mut previous_end = None;
        for entry in old.entries() {
            let start = entry.key_span.start as usize;
            if kept.binary_search(&entry.key_span.start).is_ok() {
                previous_end = Some(entry.value.span.end as usize);
                continue;
            }
            let opening = old.entries().first()?.key_span.start as usize;
            let removed = match previous_end {
                // The first key may share its line with a dash or a brace.
                None if old.style == Style::Flow || !self.starts_line(opening) => {
                    opening..first_kept
                }
                Some(end) if old.style == Style::Flow => {
                    end..*previous_end.insert(entry.value.span.end as usize)
                }
                _ => start - column(self.text, start)..after_lines(self.text, &entry.value),
            };
            self.splice_and_check(removed, String::new());
        }
        Some(())
    }

    fn list(&mut self, old: &Node, after: &[Node]) -> Option<()> {
        let is_flow = old.style == Style::Flow;
        for (before, after) in old.items().iter().zip(after) {
            self.node(
                before,
                after,
                if is_flow {
                    Parent::Flow
                } else {
                    Parent::BlockItem
                },
            )?;
        }
        let last = old.items().last()?;
        for item in after.iter().skip(old.items().len()) {
            if is_flow {
                self.add_inline(last.span.start, last, &emit::inline(item));
            } else {
                let dash = self.text.get(..last.span.start as usize)?.rfind('-')?;
                let mut lines = String::new();
                emit::item(&mut lines, item, column(self.text, dash));
                self.patch.is_simple = false;
                self.add_lines(last, lines);
            }
        }
        Some(())
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.text.get(..offset).is_some_and(|before| {
            let before = before.trim_end_matches([' ', '\t']);
            before.is_empty() || before.ends_with('\n')
        })
    }

    fn add_lines(&mut self, previous: &Node, lines: String) {
        let offset = after_lines(self.text, previous);
        let is_line_start = self
            .text
            .get(..offset)
            .is_some_and(|before| before.ends_with('\n'));
        self.patch.is_simple &=
            is_line_start && self.is_one_line_scalar(previous) && lines.lines().count() == 1;
        let is_ended = is_line_start
            || self
                .patch
                .splices
                .last()
                .is_some_and(|(range, with)| range.end == offset && with.ends_with('\n'));
        self.splice(
            offset..offset,
            if is_ended {
                lines
            } else {
                format!("\n{lines}")
            },
        );
    }

    /// Follows the layout of the previous member, which starts at `start`: on its own line or not.
    fn add_inline(&mut self, start: u32, previous: &Node, member: &str) {
        let (start, end) = (start as usize, previous.span.end as usize);
        let gap = match self.starts_line(start) {
            true => format!(
                "\n{}",
                self.text
                    .get(start - column(self.text, start)..start)
                    .unwrap_or_default()
            ),
            false => " ".into(),
        };
        self.splice_and_check(end..end, format!(",{gap}{member}"));
    }

    /// The edits inside a string that Fitout would lay out differently, were it to write all of it.
    fn edits_within(
        &self,
        old: &Node,
        new: &str,
        parent: Parent<'_>,
    ) -> Option<Vec<(Range<usize>, String)>> {
        let written = self.text.get(range(old))?;
        if old.style == Style::Alias
            || in_style_of(old, old, matches!(parent, Parent::Flow)) == written
        {
            return None;
        }
        splice::within_string(self.text, old, new)
    }

    /// Writes `new` in place of all of `old`.
    fn whole(&mut self, old: &Node, new: &Node, parent: Parent<'_>) -> Option<()> {
        if old == new {
            return Some(());
        }
        if let Some(edits) = new
            .as_str()
            .and_then(|new| self.edits_within(old, new, parent))
        {
            edits
                .into_iter()
                .for_each(|(range, with)| self.splice_and_check(range, with));
            return Some(());
        }
        let needs_lines = new.as_str().is_some_and(emit::fits_literal_block)
            || !new.entries().is_empty()
            || !new.items().is_empty();
        let is_in_line =
            self.is_one_line_scalar(old) || matches!(old.style, Style::Flow | Style::Alias);
        match parent {
            Parent::Root => return None,
            Parent::BlockEntry(entry) if needs_lines || !is_in_line => {
                let key_end = entry.key_span.end as usize;
                let colon = key_end + self.text.get(key_end..)?.find(':')? + 1;
                let mut lines = String::new();
                emit::after_colon(
                    &mut lines,
                    new,
                    column(self.text, entry.key_span.start as usize),
                );
                let end = after_lines(self.text, old).max(next_line(self.text, colon));
                // A comment after the old value moves to the key's line.
                let tail = self
                    .text
                    .get((old.span.end as usize).max(colon)..end)
                    .unwrap_or_default();
                if old.style != Style::BlockScalar && tail.trim_start().starts_with('#') {
                    lines.insert_str(lines.find('\n')?, tail.trim_end());
                }
                self.splice_and_check(colon..end, lines);
            }
            _ if self.is_one_line_scalar(old) && !needs_lines => {
                self.splice(
                    range(old),
                    in_style_of(old, new, matches!(parent, Parent::Flow)),
                );
            }
            _ => {
                let end = self
                    .text
                    .get(..old.span.end as usize)?
                    .trim_ascii_end()
                    .len();
                self.splice_and_check(old.span.start as usize..end, emit::inline(new));
            }
        }
        Some(())
    }
}

/// Keeps the quotes that the author chose, where they can hold the new text.
fn in_style_of(old: &Node, new: &Node, is_in_flow: bool) -> String {
    match (new.as_str(), old.style) {
        (Some(text), Style::SingleQuoted) if text.chars().all(scalar::is_printable) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        // In flow context a value that was no string may be JSON, which needs the quotes.
        (Some(text), Style::Plain)
            if !is_in_flow
                || old.as_str().is_some() && !text.contains([',', '[', ']', '{', '}', '?']) =>
        {
            emit::one_line_string(text)
        }
        _ => emit::inline(new),
    }
}
