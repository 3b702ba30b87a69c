//! What the move leaves for the user. No message quotes a value, as it may be a Secret's.

use super::destination::Rename;
use super::mentions::{Mention, MentioningString, decode};
use super::moved::MovedObjects;
use super::words::Meaning;
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::object::{FieldPath, Object, Segment};
use crate::yaml::Located;
use std::collections::HashMap;

/// More warnings than this of one pattern become one.
const MOST_APART: usize = 3;

/// A string in which an old namespace is left.
struct Leftover<'a> {
    string: &'a MentioningString<'a>,
    mention: &'a Mention<'a>,
}

/// Warns of each string in which an old namespace is left.
pub(super) fn report_mentions(
    strings: &[MentioningString<'_>],
    moved: &MovedObjects<'_>,
    is_plain: bool,
    faults: &mut Vec<Diagnostic>,
) {
    let mut groups: Vec<Vec<Leftover<'_>>> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for string in strings {
        let is_left = |mention: &&Mention<'_>| {
            mention.meaning == Meaning::Doubtful && moved.is_vacated(mention.rename)
        };
        let Some(mention) = string.mentions.iter().find(is_left) else {
            continue;
        };
        let pattern = match label_key(&string.path) {
            Some(key) => format!("{} {key}", mention.rename.from),
            None => format!(
                "{} {} {}",
                mention.rename.from,
                string.object.id(),
                in_every_item(&string.path)
            ),
        };
        let position = *positions.entry(pattern).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.push(Leftover { string, mention }),
            None => groups.push(vec![Leftover { string, mention }]),
        }
    }
    for group in &groups {
        // Labels and the selectors that match them must change together.
        let is_label = group
            .iter()
            .any(|leftover| label_key(&leftover.string.path).is_some());
        let size = if is_label || group.len() > MOST_APART {
            group.len()
        } else {
            1
        };
        faults.extend(
            group
                .chunks(size)
                .filter_map(|leftovers| warning(leftovers, moved, is_plain)),
        );
    }
}

/// One warning, at the first of `leftovers`, with the flags that settle them all.
fn warning(
    leftovers: &[Leftover<'_>],
    moved: &MovedObjects<'_>,
    is_plain: bool,
) -> Option<Diagnostic> {
    let Leftover { string, mention } = leftovers.first()?;
    let (object, Rename { from, to }) = (string.object, mention.rename);
    let (subject, mut rules) = match label_key(&string.path) {
        Some(key) if leftovers.len() > 1 => {
            let rules = leftovers
                .iter()
                .map(|leftover| format!("*:{}", in_every_item(&leftover.string.path)));
            (format!("the label `{key}`"), rules.collect())
        }
        _ => {
            let path = if leftovers.len() > 1 {
                in_every_item(&string.path)
            } else {
                string.path.with_names(&object.root)
            };
            let slash = if object.name().is_empty() { "" } else { "/" };
            let rule = format!("{}{slash}{}:{path}", object.kind(), object.name());
            (
                format!("`{path}` of {}", moved.plan.id_after(object).label()),
                vec![rule],
            )
        }
    };
    rules.sort();
    rules.dedup();
    let times = if leftovers.len() > 1 {
        format!(", in {} places", leftovers.len())
    } else {
        String::new()
    };
    let has_placeholder = !is_plain && moved.plan.target == Some(to);
    let message = format!("{subject} still mentions the namespace `{from}`{times}");
    let fix = Fix::MoveMentions {
        paths: rules,
        to: to.to_string(),
        has_placeholder,
    };
    Some(
        Diagnostic::warning(Code::NamespaceMention, message)
            .fix(fix)
            .at(&locate(string, mention)),
    )
}

/// The label's key, when the path leads to a label of an object or a selector.
fn label_key(path: &FieldPath) -> Option<&str> {
    match path.segments() {
        [.., Segment::Key(labels), Segment::Key(key)]
            if matches!(labels.as_str(), "labels" | "matchLabels" | "selector") =>
        {
            Some(key)
        }
        _ => None,
    }
}

fn in_every_item(path: &FieldPath) -> FieldPath {
    let widen = |segment: &Segment| {
        if matches!(segment, Segment::Index(_)) {
            Segment::Any
        } else {
            segment.clone()
        }
    };
    path.segments().iter().map(widen).collect()
}

/// In a text of several lines, the line of the mention.
fn locate(string: &MentioningString<'_>, mention: &Mention<'_>) -> Located {
    let located = string.object.locate(string.node);
    if string.node.text().is_some_and(|text| text.contains('\n')) && string.node.span.end > 0 {
        return Located::offset(&located.embedded(), mention.offset);
    }
    located
}

/// A certificate is signed, so the Service names in it cannot follow. Charts often make one for their webhook.
pub(super) fn report_certificates(
    object: &Object,
    moved: &MovedObjects<'_>,
    faults: &mut Vec<Diagnostic>,
) {
    if !object.is("", "Secret") || moved.plan.searched().next().is_none() {
        return;
    }
    for section in ["data", "stringData"] {
        for entry in object.root.entries_at(&[section]) {
            let written = entry.value.as_str().unwrap_or_default();
            let decoded = if section == "data" {
                decode(written)
            } else {
                None
            };
            let Some(certificate) = first_certificate(decoded.as_deref().unwrap_or(written)) else {
                continue;
            };
            // DNS names are plain ASCII inside a certificate.
            let is_named = |rename: &&Rename| {
                memchr::memmem::find(&certificate, format!(".{}.svc", rename.from).as_bytes())
                    .is_some()
            };
            if let Some(Rename { from, to }) = moved.plan.searched().find(is_named) {
                let (path, label) = (
                    FieldPath::default().keys(&[section, &entry.key]),
                    moved.plan.id_after(object).label(),
                );
                let message = format!(
                    "`{path}` of {label} is a certificate for a Service in the namespace `{from}`"
                );
                let fix = Fix::ReissueCertificate {
                    namespace: to.to_string(),
                };
                faults.push(
                    Diagnostic::warning(Code::NamespaceMention, message)
                        .fix(fix)
                        .at(&object.locate(&entry.value)),
                );
            }
        }
    }
}

fn first_certificate(text: &str) -> Option<Vec<u8>> {
    use base64::Engine;
    let (encoded, _) = text
        .split_once("-----BEGIN CERTIFICATE-----")?
        .1
        .split_once('-')?;
    base64::engine::general_purpose::STANDARD
        .decode(encoded.split_whitespace().collect::<String>())
        .ok()
}
