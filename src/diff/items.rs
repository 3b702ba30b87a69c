//! Which items of two lists are versions of each other.

use crate::yaml::Node;
use std::collections::HashMap;

fn name_of(item: &Node) -> Option<(&str, Option<&str>)> {
    let name = item
        .str_at(&["name"])
        .or_else(|| item.str_at(&["metadata", "name"]));
    // A StatefulSet's claim template is the same with and without its kind.
    let kind = item
        .str_at(&["kind"])
        .filter(|kind| *kind != "PersistentVolumeClaim");
    Some((name.filter(|name| !name.is_empty())?, kind))
}

/// Each item of `list`, with the item of `other` that has its name, else its position.
pub(super) fn paired_items<'a>(
    list: &'a Node,
    other: Option<&'a Node>,
) -> impl Iterator<Item = (&'a Node, Option<&'a Node>)> {
    let others = other.map(Node::items).unwrap_or_default();
    let by_name: HashMap<_, _> = others
        .iter()
        .filter_map(|item| Some((name_of(item)?, item)))
        .collect();
    list.items().iter().enumerate().map(move |(index, item)| {
        let beside = others
            .get(index)
            .filter(|beside| name_of(beside) == name_of(item));
        (
            item,
            beside.or_else(|| by_name.get(&name_of(item)?).copied()),
        )
    })
}
