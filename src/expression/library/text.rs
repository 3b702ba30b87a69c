//! Text. A position counts code points.

use super::function::{
    Function, INT, LIST, Operands, Outcome, STRING, charge_text, global, index, method, string,
    strings,
};
use cel::common::types::CelString;

pub(super) const FUNCTIONS: &[Function] = &[
    method("charAt", &[STRING, INT], |it| {
        let (_, rest) = split_at(it, 1)?;
        string(rest.chars().next().map(String::from).unwrap_or_default())
    }),
    method("indexOf", &[STRING, STRING, INT], index_of).last_optional(),
    method("lastIndexOf", &[STRING, STRING], |it| {
        last_index_in(it.text(0), it.text(1))
    }),
    method("lastIndexOf", &[STRING, STRING, INT], last_index_from),
    method("lowerAscii", &[STRING], |it| {
        string(it.text(0).to_ascii_lowercase())
    }),
    method("upperAscii", &[STRING], |it| {
        string(it.text(0).to_ascii_uppercase())
    }),
    method("trim", &[STRING], |it| string(it.text(0).trim())),
    method("replace", &[STRING, STRING, STRING, INT], replace).last_optional(),
    method("split", &[STRING, STRING, INT], split).last_optional(),
    method("substring", &[STRING, INT], |it| string(split_at(it, 1)?.1)),
    method("substring", &[STRING, INT, INT], |it| {
        let ((skipped, _), (wanted, _)) = (split_at(it, 1)?, split_at(it, 2)?);
        let part = wanted.strip_prefix(skipped);
        string(part.ok_or("the start is after the end")?)
    }),
    method("join", &[LIST, STRING], join).last_optional(),
    global("strings.quote", &[STRING], quote),
];

/// Splits the target at the position that the operand `at` gives.
fn split_at<'a>(it: Operands<'a, '_>, at: usize) -> Result<(&'a str, &'a str), String> {
    let text = it.text(0);
    let mut rest = text.chars();
    if let Some(last) = it.position(at, text.chars().count())?.checked_sub(1) {
        rest.nth(last);
    }
    let rest = rest.as_str();
    Ok((text.strip_suffix(rest).unwrap_or_default(), rest))
}

fn index_of<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (skipped, rest) = split_at(it, 2)?;
    let found = rest.split_once(it.text(1));
    index(found.map(|(before, _)| skipped.chars().count() + before.chars().count()))
}

fn last_index_in<'v>(text: &str, wanted: &str) -> Outcome<'v> {
    let found = text.rsplit_once(wanted);
    index(found.map(|(before, _)| before.chars().count()))
}

fn last_index_from<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (text, wanted) = (it.text(0), it.text(1));
    let (before, rest) = split_at(it, 2)?;
    // Kubernetes finds nothing from the very end.
    if rest.is_empty() && !wanted.is_empty() {
        return index(None);
    }
    let end = text.floor_char_boundary(before.len() + wanted.len());
    last_index_in(text.get(..end).unwrap_or(text), wanted)
}

fn replace<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (text, old, new, limit) = (it.text(0), it.text(1), it.text(2), it.limit(3));
    charge_text(text.matches(old).take(limit).count(), new.len() + 4)?;
    string(text.replacen(old, new, limit))
}

fn split<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (text, separator, limit) = (it.text(0), it.text(1), it.limit(2));
    if !separator.is_empty() {
        return strings(&mut text.splitn(limit, separator));
    }
    // Rust also finds the empty separator at both ends.
    let count = limit.min(text.chars().count());
    strings(&mut text.splitn(count + 1, separator).skip(1))
}

fn join<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    let (items, separator) = (it.list(0), it.text(1));
    charge_text(items.len(), separator.len())?;
    let mut parts = Vec::new();
    for item in items {
        let part = item.downcast_ref::<CelString>();
        parts.push(part.ok_or("each item must be a string")?.inner());
    }
    string(parts.join(separator))
}

fn quote<'v>(it: Operands<'_, 'v>) -> Outcome<'v> {
    charge_text(2, it.text(0).len())?;
    let mut quoted = String::from('"');
    for c in it.text(0).chars() {
        let mut escapes = "\x07\x08\x0c\n\r\t\x0b\\\""
            .chars()
            .zip("abfnrtv\\\"".chars());
        match escapes.find(|(plain, _)| *plain == c) {
            Some((_, letter)) => quoted.extend(['\\', letter]),
            None => quoted.push(c),
        }
    }
    string(quoted + "\"")
}
