//! Mappings with `<<` or a repeated key.

use super::located::Located;
use super::node::{Entry, Node, Span};
use crate::diagnostic::{Code, Diagnostic, Locate};
use arcstr::Substr;
use std::collections::HashMap;
use std::rc::Rc;

/// Applies merges and repeats in the order written: kubectl lets the later entry win, even when it is a merge.
/// Each of `merges` has the number of entries that are written before it.
pub(super) fn untangle(
    written: Vec<Entry>,
    merges: Vec<(usize, Entry)>,
    mapping: &Located,
    quirks: &mut Vec<Diagnostic>,
) -> Result<Rc<[Entry]>, Box<Diagnostic>> {
    let mut ordered: Vec<(Entry, Option<Span>)> = Vec::new();
    let mut written = written.into_iter().enumerate().peekable();
    for (
        position,
        Entry {
            key_span, value, ..
        },
    ) in merges
    {
        ordered.extend(
            std::iter::from_fn(|| written.next_if(|(index, _)| *index < position))
                .map(|(_, entry)| (entry, None)),
        );
        let sources = if value.is_list() {
            value.items()
        } else {
            std::slice::from_ref(&value)
        };
        if !sources.iter().all(Node::is_map) {
            let fault =
                Diagnostic::error(Code::YamlValue, "`<<` needs a mapping, or a list of them");
            return Err(fault.at(&mapping.of(&value)).into());
        }
        // Within one list of merges, the earlier wins.
        ordered.extend(
            sources
                .iter()
                .rev()
                .flat_map(Node::entries)
                .map(|entry| (entry.clone(), Some(key_span))),
        );
    }
    ordered.extend(written.map(|(_, entry)| (entry, None)));

    let mut winners: HashMap<Substr, usize> = HashMap::new();
    for (index, (entry, merge)) in ordered.iter().enumerate() {
        if let Some((earlier, None)) = winners
            .insert(entry.key.clone(), index)
            .and_then(|index| ordered.get(index))
        {
            quirks.push(shadowed(mapping, earlier, entry, *merge));
        }
    }
    let kept = ordered
        .into_iter()
        .enumerate()
        .filter(|(index, (entry, _))| winners.get(&entry.key) == Some(index));
    Ok(kept.map(|(_, (entry, _))| entry).collect())
}

fn shadowed(mapping: &Located, earlier: &Entry, later: &Entry, merge: Option<Span>) -> Diagnostic {
    let located = |span| {
        mapping.of(&Node {
            span,
            ..Node::null()
        })
    };
    let line = |span| located(span).location().line.unwrap_or_default();
    let (key, first) = (&later.key, line(earlier.key_span));
    match merge {
        Some(span) => Diagnostic::warning(
            Code::YamlLateMerge,
            format!("`<<` overrides `{key}` on line {first}, as kubectl lets the later entry win"),
        )
        .help("write `<<` first in the mapping")
        .at(&located(span)),
        None => Diagnostic::warning(
            Code::YamlDuplicateKey,
            format!(
                "the key `{key}` is on line {first} and again on line {}",
                line(later.key_span)
            ),
        )
        .help("remove one; kubectl keeps the last")
        .at(&located(later.key_span)),
    }
}
