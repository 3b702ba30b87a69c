//! The way from a position in a string's value to its position in the file, where it has indentation and escapes.

use crate::yaml::node::Style;
use std::str::CharIndices;

/// Pairs of offsets, in the value and in its written form, at each point where the two shift against each other.
/// No style changes anything but white space and escapes, so the visible characters pair up. Empty when they do not,
/// as for an alias or a filled-in placeholder.
pub(super) fn align(value: &str, written: &str, style: Style) -> Vec<(usize, usize)> {
    let mut written_offsets = visible_offsets(written, style).into_iter();
    let mut shifts: Vec<(usize, usize)> = Vec::new();
    for (inside, _) in value
        .char_indices()
        .filter(|(_, c)| !c.is_ascii_whitespace())
    {
        let Some(outside) = written_offsets.next() else {
            return Vec::new();
        };
        if shifts.last().is_none_or(|(last_inside, last_outside)| {
            inside - last_inside != outside - last_outside
        }) {
            shifts.push((inside, outside));
        }
    }
    if written_offsets.next().is_some() {
        Vec::new()
    } else {
        shifts
    }
}

/// White space has no place of its own in the file. This gives the next visible character on its line, or else the
/// last one before it.
pub(super) fn nearest_visible(value: &str, offset: usize) -> usize {
    let (before, after) = value.split_at(value.floor_char_boundary(offset));
    let rest = after.trim_start_matches([' ', '\t']);
    if rest.starts_with(|c: char| !c.is_ascii_whitespace()) {
        return value.len() - rest.len();
    }
    before
        .trim_ascii_end()
        .char_indices()
        .next_back()
        .map_or(0, |(last, _)| last)
}

/// Where each character of the value that is not white space is written.
fn visible_offsets(written: &str, style: Style) -> Vec<usize> {
    let mut offsets = Vec::new();
    let mut characters = written.char_indices();
    if matches!(style, Style::SingleQuoted | Style::DoubleQuoted) {
        characters.next();
        characters.next_back();
    }
    while let Some((offset, c)) = characters.next() {
        let is_visible = match (style, c) {
            (Style::DoubleQuoted, '\\') => read_escape(&mut characters),
            (Style::SingleQuoted, '\'') => characters.next().is_some(),
            _ => !c.is_ascii_whitespace(),
        };
        if is_visible {
            offsets.push(offset);
        }
    }
    offsets
}

/// Reads what follows a backslash, and says whether it stands for a visible character.
fn read_escape(characters: &mut CharIndices<'_>) -> bool {
    let digits = match characters.next().map_or(' ', |(_, c)| c) {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        c => return !c.is_ascii_whitespace() && !matches!(c, 'n' | 'r' | 't' | 'f'),
    };
    let code = characters.take(digits).fold(0u32, |code, (_, digit)| {
        code << 4 | digit.to_digit(16).unwrap_or(0)
    });
    // JSON spells some characters as two escapes, and the first stands for both.
    let is_second_half = (0xDC00..0xE000).contains(&code);
    !is_second_half && char::from_u32(code).is_none_or(|c| !c.is_ascii_whitespace())
}
