//! Changing some words of a string where they are written, so that its quotes, escapes and line breaks stay.

use super::node::{Node, Style};
use std::ops::Range;

fn ends_word(c: char) -> bool {
    c.is_ascii_whitespace() || c == ','
}

fn visible_count(text: &str) -> usize {
    text.chars().filter(|c| !c.is_ascii_whitespace()).count()
}

/// The edits to `text` that make the string `old` read as `new`. `None` unless the two differ only inside words.
pub(super) fn within_string(
    text: &str,
    old: &Node,
    new: &str,
) -> Option<Vec<(Range<usize>, String)>> {
    let mut written = visible_characters(text, old)?;
    let (mut old_words, mut new_words) = (
        old.as_str()?.split_inclusive(ends_word),
        new.split_inclusive(ends_word),
    );
    let mut edits = Vec::new();
    loop {
        let (before, after) = match (old_words.next(), new_words.next()) {
            (None, None) => return Some(edits),
            (before, after) => before.zip(after)?,
        };
        if before == after {
            written.by_ref().take(visible_count(before)).for_each(drop);
            continue;
        }
        let ranges: Vec<Range<usize>> = written.by_ref().take(visible_count(before)).collect();
        let (kept, removed, added) = difference(before, after)?;
        let (first, count) = (visible_count(kept), visible_count(removed));
        let start = ranges
            .get(first)
            .map(|next| next.start)
            .or(ranges.last().map(|last| last.end))?;
        let end = if count == 0 {
            start
        } else {
            ranges.get(first + count - 1)?.end
        };
        edits.push((start..end, escaped(added, old.style)?));
    }
}

/// What two words start with, and what each has between that and their common end.
fn difference<'a>(before: &'a str, after: &'a str) -> Option<(&'a str, &'a str, &'a str)> {
    let is_same = |(a, b): &(char, char)| a == b;
    let start: usize = before
        .chars()
        .zip(after.chars())
        .take_while(is_same)
        .map(|(c, _)| c.len_utf8())
        .sum();
    let (kept, before, after) = (
        before.get(..start)?,
        before.get(start..)?,
        after.get(start..)?,
    );
    let ends = before.chars().rev().zip(after.chars().rev());
    let end: usize = ends.take_while(is_same).map(|(c, _)| c.len_utf8()).sum();
    let (removed, added) = (
        before.get(..before.len() - end)?,
        after.get(..after.len() - end)?,
    );
    (!removed.contains(ends_word) && !added.contains(ends_word)).then_some((kept, removed, added))
}

fn escaped(added: &str, style: Style) -> Option<String> {
    let is_inert = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte);
    match style {
        _ if !added.bytes().all(|byte| byte.is_ascii_graphic()) => None,
        Style::DoubleQuoted => Some(added.replace('\\', "\\\\").replace('"', "\\\"")),
        Style::SingleQuoted => Some(added.replace('\'', "''")),
        Style::BlockScalar => Some(added.into()),
        _ => added.bytes().all(is_inert).then(|| added.into()),
    }
}

/// Where each character of a string is written, leaving out white space: only that is folded, indented or trimmed.
fn visible_characters(text: &str, string: &Node) -> Option<impl Iterator<Item = Range<usize>>> {
    let style = string.style;
    let quote = usize::from(matches!(style, Style::SingleQuoted | Style::DoubleQuoted));
    let (mut offset, end) = (
        string.span.start as usize + quote,
        (string.span.end as usize).checked_sub(quote)?,
    );
    Some(std::iter::from_fn(move || {
        loop {
            let mut rest = text.get(offset..end)?.chars();
            let (length, is_visible) = match (style, rest.next()?) {
                (Style::SingleQuoted, '\'') => (2, true),
                (Style::DoubleQuoted, '\\') => match rest.next()? {
                    'x' => (4, true),
                    'u' => (6, true),
                    'U' => (10, true),
                    other => (2, !other.is_ascii_whitespace() && !"nrtf".contains(other)),
                },
                (_, c) => (c.len_utf8(), !c.is_ascii_whitespace()),
            };
            offset += length;
            if is_visible {
                return Some(offset - length..offset);
            }
        }
    }))
}
