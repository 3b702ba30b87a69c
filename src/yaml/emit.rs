//! Writing values as YAML that kubectl reads back unchanged.

use super::node::{Entry, Node, Value};
use super::scalar::{self, Kind};
use std::fmt::Write;

/// Parsers give up on a key that is longer, unless `?` introduces it.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// A whole document, in block style.
pub(crate) fn to_yaml(node: &Node) -> String {
    let mut out = String::new();
    match &node.value {
        Value::Map(entries) if !entries.is_empty() => {
            entries.iter().for_each(|each| entry(&mut out, each, 0))
        }
        Value::List(items) if !items.is_empty() => {
            items.iter().for_each(|each| item(&mut out, each, 0))
        }
        _ => out = inline(node) + "\n",
    }
    out
}

fn pad(out: &mut String, indent: usize) {
    out.extend(std::iter::repeat_n(' ', indent));
}

/// Whole lines for one entry of a block mapping.
pub(super) fn entry(out: &mut String, entry: &Entry, indent: usize) {
    pad(out, indent);
    entry_from_key(out, entry, indent);
}

fn entry_from_key(out: &mut String, entry: &Entry, indent: usize) {
    let key = one_line_string(&entry.key);
    if key.len() > LONGEST_SIMPLE_KEY {
        let _ = writeln!(out, "? {key}");
        pad(out, indent);
    } else {
        out.push_str(&key);
    }
    out.push(':');
    after_colon(out, &entry.value, indent);
}

/// What follows the colon of a key at `indent`, to the end of its last line.
pub(super) fn after_colon(out: &mut String, node: &Node, indent: usize) {
    match &node.value {
        Value::Map(entries) if !entries.is_empty() => {
            out.push('\n');
            entries.iter().for_each(|each| entry(out, each, indent + 2));
        }
        Value::List(items) if !items.is_empty() => {
            out.push('\n');
            items.iter().for_each(|each| item(out, each, indent));
        }
        Value::Scalar(text) if node.kind == Kind::String && fits_literal_block(text) => {
            out.push_str(if text.ends_with('\n') {
                " |\n"
            } else {
                " |-\n"
            });
            for line in text.lines() {
                pad(out, if line.is_empty() { 0 } else { indent + 2 });
                out.push_str(line);
                out.push('\n');
            }
        }
        _ => {
            let _ = writeln!(
                out,
                " {}",
                node.as_str().map_or_else(|| inline(node), one_line_string)
            );
        }
    }
}

/// Whole lines for one item of a block list.
pub(super) fn item(out: &mut String, node: &Node, indent: usize) {
    pad(out, indent);
    out.push('-');
    match node.entries().split_first() {
        Some((first, rest)) => {
            out.push(' ');
            entry_from_key(out, first, indent + 2);
            rest.iter().for_each(|each| entry(out, each, indent + 2));
        }
        None => after_colon(out, node, if node.is_list() { indent + 2 } else { indent }),
    }
}

pub(super) fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\t', '\n'])
        && !text.ends_with("\n\n")
        && text
            .lines()
            .all(|line| line.is_empty() || !line.trim().is_empty())
        && text
            .chars()
            .all(|c| c == '\n' || c == '\t' || scalar::is_printable(c))
}

pub(super) fn one_line_string(text: &str) -> String {
    if scalar::is_safe_unquoted(text) {
        text.into()
    } else {
        double_quoted(text)
    }
}

/// Valid as JSON too.
pub(super) fn double_quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if scalar::is_printable(c) => out.push(c),
            _ => out.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    out + "\""
}

/// One line in flow style, which suits any context. Numbers and booleans keep their spelling.
pub(super) fn inline(node: &Node) -> String {
    match &node.value {
        Value::Map(entries) => format!(
            "{{{}}}",
            entries
                .iter()
                .map(inline_entry)
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Value::List(items) => format!(
            "[{}]",
            items.iter().map(inline).collect::<Vec<_>>().join(", ")
        ),
        Value::Scalar(text) => match node.kind {
            Kind::String => double_quoted(text),
            Kind::Null => "null".into(),
            _ => text.to_string(),
        },
    }
}

pub(super) fn inline_entry(entry: &Entry) -> String {
    format!("{}: {}", double_quoted(&entry.key), inline(&entry.value))
}
