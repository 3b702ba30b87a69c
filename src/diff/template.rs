//! How two pod templates differ, and which step is behind each difference.

use super::images::ObjectImages;
use crate::model::Cause;
use crate::object::CONTAINER_LISTS;
use crate::proxy::is_proxy_part;
use crate::trust::is_bundle_part;
use crate::yaml::Node;
use std::collections::{BTreeSet, HashMap, HashSet};

/// These mean the same whether they are absent or `{}`, unlike `affinity`, say.
const PLAIN_MAPS: [&str; 7] = [
    "metadata",
    "labels",
    "annotations",
    "nodeSelector",
    "resources",
    "limits",
    "requests",
];

/// One field that differs. Items of a list are named by their `name` where they have one.
struct Difference<'a> {
    path: Vec<&'a str>,
    nodes: [Option<&'a Node>; 2],
}

#[derive(Default)]
pub(super) struct TemplateChange {
    pub causes: BTreeSet<Cause>,
    pub fields: Vec<String>,
}

impl TemplateChange {
    /// Adds what differs between two pod templates of an object that has these `images`.
    pub fn add(&mut self, old: Option<&Node>, new: Option<&Node>, images: &ObjectImages<'_>) {
        let [before, after] =
            [&images.old, &images.new].map(|side| side.iter().map(|it| it.image).collect());
        for difference in differences(old, new) {
            let cause = difference.known_cause().unwrap_or_else(|| {
                let words = WordChange::between(difference.nodes, [&before, &after]);
                if words.replaces_image {
                    self.causes.insert(Cause::Image);
                }
                if words.is_only_images {
                    Cause::Image
                } else {
                    Cause::Template
                }
            });
            self.causes.insert(cause);
            if cause == Cause::Template {
                self.fields.push(difference.path.join("."));
            }
        }
    }
}

/// How a value differs that may name images among other words, as a list of arguments or a script does.
struct WordChange {
    is_only_images: bool,
    replaces_image: bool,
}

impl WordChange {
    fn between(
        [old, new]: [Option<&Node>; 2],
        [old_images, new_images]: [&HashSet<&str>; 2],
    ) -> Self {
        let [old, new] = [old, new].map(|node| {
            node.map(|node| node.to_json().to_string())
                .unwrap_or_default()
        });
        let [old, new] = [&old, &new].map(|json| words(json));
        let is_only_images = old != new
            && old.len() == new.len()
            && old.iter().zip(&new).all(|(old, new)| {
                old == new || old_images.contains(old) && new_images.contains(new)
            });
        let has_own = |words: &[&str], own: &HashSet<&str>, other: &HashSet<&str>| {
            words
                .iter()
                .any(|word| own.contains(word) && !other.contains(word))
        };
        let replaces_image =
            has_own(&old, old_images, new_images) && has_own(&new, new_images, old_images);
        Self {
            is_only_images,
            replaces_image,
        }
    }
}

/// Splits JSON into the words that could be images, and the characters and escapes between them.
fn words(mut json: &str) -> Vec<&str> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"._-/:@".contains(c);
    let mut found = Vec::new();
    while let Some(first) = json.chars().next() {
        let length = match first {
            '\\' => 2,
            _ => json
                .find(is_separator)
                .unwrap_or(json.len())
                .max(first.len_utf8()),
        };
        let (word, rest) = json.split_at_checked(length).unwrap_or((json, ""));
        found.push(word);
        json = rest;
    }
    found
}

/// The paths of the fields that differ.
pub(super) fn differing_paths<'a>(
    old: Option<&'a Node>,
    new: Option<&'a Node>,
) -> Vec<Vec<&'a str>> {
    differences(old, new)
        .into_iter()
        .map(|difference| difference.path)
        .collect()
}

pub(super) fn is_container_image(path: &[&str]) -> bool {
    matches!(path, ["spec", list, _, "image"] if CONTAINER_LISTS.contains(list))
}

impl Difference<'_> {
    /// The cause, when the path tells it.
    fn known_cause(&self) -> Option<Cause> {
        Some(match self.path.as_slice() {
            [
                "metadata",
                "annotations",
                crate::config::SETTINGS_HASH | crate::config::RESTART_ON_HASH,
            ] => Cause::Settings,
            path if is_proxy_part(path, self.nodes) => Cause::Proxy,
            path if is_bundle_part(path, self.nodes.into_iter().flatten()) => Cause::CaBundle,
            ["spec", "imagePullSecrets", ..] => Cause::PullSecrets,
            ["spec", "volumes", _, "image", "reference"] => Cause::Image,
            path if is_container_image(path) => Cause::Image,
            _ => return None,
        })
    }
}

fn differences<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare([old, new], &mut Vec::new(), &mut found);
    found
}

fn compare<'a>(
    nodes: [Option<&'a Node>; 2],
    path: &mut Vec<&'a str>,
    found: &mut Vec<Difference<'a>>,
) {
    let nodes @ [old, new] = nodes.map(|node| node.filter(|node| !node.is_null()));
    if old == new {
        return;
    }
    let is_plain_map = match path.as_slice() {
        ["spec", "securityContext"] => true,
        // Unlike a container's, a pod's own `resources` are stored even when they are empty.
        ["spec", "resources"] => false,
        path => path.last().is_some_and(|key| PLAIN_MAPS.contains(key)),
    };
    let members = if nodes
        .iter()
        .all(|node| node.map_or(is_plain_map, Node::is_map))
    {
        let entries = |node: Option<&'a Node>| node.map(Node::entries).unwrap_or_default();
        Some(nodes.map(|node| {
            entries(node)
                .iter()
                .map(|entry| (entry.key.as_str(), &entry.value))
                .collect()
        }))
    } else if nodes.iter().flatten().all(|node| node.is_list()) {
        named_items(nodes.map(|node| node.map(Node::items).unwrap_or_default()))
    } else {
        None
    };
    let Some(members) = members else {
        if !are_alike_lists(nodes) {
            found.push(Difference {
                path: path.clone(),
                nodes,
            });
        }
        return;
    };
    let by_name = members
        .each_ref()
        .map(|members| members.iter().copied().collect::<HashMap<_, _>>());
    for name in by_name
        .iter()
        .flat_map(HashMap::keys)
        .copied()
        .collect::<BTreeSet<_>>()
    {
        path.push(name);
        compare(
            by_name.each_ref().map(|members| members.get(name).copied()),
            path,
            found,
        );
        path.pop();
    }
}

fn are_alike_lists(nodes: [Option<&Node>; 2]) -> bool {
    let [Some(old), Some(new)] =
        nodes.map(|node| node.filter(|node| node.is_list()).map(Node::items))
    else {
        return false;
    };
    old.len() == new.len()
        && old
            .iter()
            .zip(new)
            .all(|(old, new)| differences(Some(old), Some(new)).is_empty())
}

/// The items by name, unless names do not tell them apart or their order changed, which rolls pods too.
fn named_items(lists: [&[Node]; 2]) -> Option<[Vec<(&str, &Node)>; 2]> {
    fn name_of(item: &Node) -> Option<(&str, &Node)> {
        Some((
            item.str_at(&["mountPath"])
                .or_else(|| item.str_at(&["name"]))?,
            item,
        ))
    }
    let [old, new] = lists.map(|items| items.iter().map(name_of).collect::<Option<Vec<_>>>());
    let (old, new) = (old?, new?);
    let [in_old, in_new] =
        [&old, &new].map(|items| items.iter().map(|(name, _)| *name).collect::<HashSet<_>>());
    let [old_order, new_order] = [&old, &new].map(|items| {
        items
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| in_old.contains(name) && in_new.contains(name))
    });
    (in_old.len() == old.len() && in_new.len() == new.len() && old_order.eq(new_order))
        .then_some([old, new])
}
