//! How two pod templates differ, and which step is behind each difference.

use super::Cause;
use crate::object::CONTAINER_LISTS;
use crate::plan::OperandPlan;
use crate::trust::is_bundle_part;
use crate::yaml::Node;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The API server reads these alike whether they are absent or `{}`. It does not so read `affinity`, say.
const PLAIN_MAPS: [&str; 7] = ["metadata", "labels", "annotations", "nodeSelector", "resources", "limits", "requests"];

/// The names of the variables that hold images.
pub(super) struct ImageVariables<'a>(HashSet<&'a str>);

impl<'a> ImageVariables<'a> {
    pub fn of(plans: impl Iterator<Item = &'a OperandPlan>) -> Self {
        let mut seen = HashSet::new();
        let plans = plans.filter(|plan| seen.insert(std::ptr::from_ref(*plan)));
        Self(plans.flat_map(|plan| &plan.images).filter_map(|image| image.variable.as_deref()).collect())
    }
}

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
    pub fn between(old: Option<&Node>, new: Option<&Node>, variables: &ImageVariables<'_>) -> Self {
        let mut change = Self::default();
        for difference in differences(old, new) {
            let cause = difference.cause(variables);
            change.causes.insert(cause);
            change.fields.extend((cause == Cause::Template).then(|| difference.path.join(".")));
        }
        change
    }
}

/// The paths at which the API server would see different values.
pub(super) fn differing_paths<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> Vec<Vec<&'a str>> {
    differences(old, new).into_iter().map(|difference| difference.path).collect()
}

pub(super) fn is_container_image(path: &[&str]) -> bool {
    matches!(path, ["spec", list, _, "image"] if CONTAINER_LISTS.contains(list))
}

impl Difference<'_> {
    fn cause(&self, variables: &ImageVariables<'_>) -> Cause {
        match self.path.as_slice() {
            ["metadata", "annotations", crate::config::SETTINGS_HASH] => Cause::Settings,
            path if is_bundle_part(path, self.nodes.into_iter().flatten()) => Cause::CaBundle,
            ["spec", "volumes", _, "image", "reference"] => Cause::Image,
            ["spec", _, _, "env", name, "value"] if variables.0.contains(name) => Cause::Image,
            path if is_container_image(path) => Cause::Image,
            _ => Cause::Template,
        }
    }
}

fn differences<'a>(old: Option<&'a Node>, new: Option<&'a Node>) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare([old, new], &mut Vec::new(), &mut found);
    found
}

fn compare<'a>(nodes: [Option<&'a Node>; 2], path: &mut Vec<&'a str>, found: &mut Vec<Difference<'a>>) {
    let nodes @ [old, new] = nodes.map(|node| node.filter(|node| !node.is_null()));
    if old == new {
        return;
    }
    let is_plain_map = path.last().is_some_and(|key| PLAIN_MAPS.contains(key)) || *path == ["spec", "securityContext"];
    let members = if nodes.iter().all(|node| node.map_or(is_plain_map, Node::is_map)) {
        let entries = |node: Option<&'a Node>| node.map(Node::entries).unwrap_or_default();
        Some(nodes.map(|node| entries(node).iter().map(|entry| (entry.key.as_str(), &entry.value)).collect()))
    } else if nodes.iter().flatten().all(|node| node.is_list()) {
        named_items(nodes.map(|node| node.map(Node::items).unwrap_or_default()))
    } else {
        None
    };
    let Some(members) = members else {
        if !are_alike_lists(nodes) {
            found.push(Difference { path: path.clone(), nodes });
        }
        return;
    };
    let by_name = members.each_ref().map(|members| members.iter().copied().collect::<HashMap<_, _>>());
    for name in by_name.iter().flat_map(HashMap::keys).copied().collect::<BTreeSet<_>>() {
        path.push(name);
        compare(by_name.each_ref().map(|members| members.get(name).copied()), path, found);
        path.pop();
    }
}

fn are_alike_lists(nodes: [Option<&Node>; 2]) -> bool {
    let [Some(old), Some(new)] = nodes.map(|node| node.filter(|node| node.is_list()).map(Node::items)) else {
        return false;
    };
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| differences(Some(old), Some(new)).is_empty())
}

/// The items by name, unless names do not tell them apart or their order changed, which rolls pods too.
fn named_items(lists: [&[Node]; 2]) -> Option<[Vec<(&str, &Node)>; 2]> {
    fn name_of(item: &Node) -> Option<(&str, &Node)> {
        Some((item.str_at(&["mountPath"]).or_else(|| item.str_at(&["name"]))?, item))
    }
    let [old, new] = lists.map(|items| items.iter().map(name_of).collect::<Option<Vec<_>>>());
    let (old, new) = (old?, new?);
    let [in_old, in_new] = [&old, &new].map(|items| items.iter().map(|(name, _)| *name).collect::<HashSet<_>>());
    let [old_order, new_order] = [&old, &new]
        .map(|items| items.iter().map(|(name, _)| *name).filter(|name| in_old.contains(name) && in_new.contains(name)));
    (in_old.len() == old.len() && in_new.len() == new.len() && old_order.eq(new_order)).then_some([old, new])
}
