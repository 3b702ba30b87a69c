//! An object from a cluster's dump as the old side. It also holds what the server and others have set, and that stays.
//!
//! As when the controller adopts it, its former author is whoever manages some of what the manifest writes.

use super::apply::move_string_data;
use super::fields::matches;
use crate::diff::items::paired_items;
use crate::object::Object;
use crate::yaml::{Entry, Node};
use serde_json::Value;

/// These stay, whoever has written them.
const KEPT: &str = "metadata.finalizers|ownerReferences spec.replicas";
/// Without `managedFields`, these are taken to be the work of others.
const USUALLY_ADDED: &str = "ServiceAccount.secrets|imagePullSecrets Job.spec.selector Route.spec.host \
    Ingress.spec.ingressClassName Pod.spec.nodeName caBundle";
/// Likewise the labels and annotations that start with one of these.
const ADDED_KEYS: &str = "kubectl.kubernetes.io/last-applied- kubectl.kubernetes.io/restartedAt deployment.kubernetes.io/ \
    deprecated.daemonset. autoscaling.alpha.kubernetes.io/ batch.kubernetes.io/ controller-uid job-name meta.helm.sh/ \
    openshift.io/sa.scc. openshift.io/host.generated openshift.io/internal-registry- \
    service.alpha.openshift.io/serving-cert-signed-by service.beta.openshift.io/serving-cert-signed-by";

fn is_dumped(object: &Object) -> bool {
    (["uid", "resourceVersion"].iter()).any(|key| object.root.at(&["metadata", key]).is_some())
}

/// Takes out of `old` what applying `new` leaves alone, so that neither version has it.
pub(super) fn drop_what_stays(old: &mut Object, new: &Object) {
    if !is_dumped(old) || is_dumped(new) {
        return;
    }
    let mut new = new.clone();
    if new.is("", "Secret") {
        move_string_data(&mut new);
    }
    let authors = authors_of(old, &new);
    let root = written(
        &old.root,
        Some(&new.root),
        authors.as_deref(),
        &[new.kind()],
    );
    old.root = root.unwrap_or_else(Node::null);
}

/// Their sets of fields. `None` if the dump does not tell.
fn authors_of<'a>(old: &'a Object, new: &Object) -> Option<Vec<&'a Node>> {
    let managers = old.root.items_at(&["metadata", "managedFields"]);
    let of_object = managers.iter().filter(|it| it.get("subresource").is_none());
    let own = (of_object.clone()).find(|it| it.str_at(&["manager"]) == Some("fitout"));
    if let Some(own) = own {
        return Some(Vec::from_iter(own.get("fieldsV1")));
    }
    // Taking over removes neither a Secret's keys nor anything from storage.
    if new.is("", "Secret") || new.id().is_storage() {
        return Some(Vec::new());
    }
    let is_author = |set: &&Node| {
        let mut content = set.entries().iter().filter(|it| it.key != "f:metadata");
        content.any(|member| overlaps(member, &new.root))
    };
    let sets = of_object.filter_map(|it| it.get("fieldsV1"));
    (!managers.is_empty()).then(|| sets.filter(is_author).collect())
}

/// Whether `parent` has some of the fields in this member of a set.
fn overlaps(member: &Entry, parent: &Node) -> bool {
    let inner = member.value.entries();
    let has_some = |node: &Node| inner.is_empty() || inner.iter().any(|it| overlaps(it, node));
    match member.key.strip_prefix("f:") {
        Some(key) => parent.get(key).is_some_and(has_some),
        None => key_of_item(member)
            .is_some_and(|key| (parent.items().iter()).any(|it| has_key(it, &key) && has_some(it))),
    }
}

/// A member names an item of a list as `k:{"name":"app"}`, or as `v:"text"`.
fn key_of_item(member: &Entry) -> Option<Node> {
    let json: Value = serde_json::from_str(member.key.split_once(':')?.1).ok()?;
    Some(Node::from(&json))
}

/// A manifest may leave out a key that has a default, as a port's `protocol`.
fn has_key(item: &Node, key: &Node) -> bool {
    let agrees = |it: &Entry| item.get(&it.key).is_none_or(|own| *own == it.value);
    item == key || key.is_map() && key.entries().iter().all(agrees)
}

fn is_usually_added(path: &[&str]) -> bool {
    match path {
        [.., "labels" | "annotations", key] => ADDED_KEYS.split(' ').any(|it| key.starts_with(it)),
        _ => matches(path, USUALLY_ADDED),
    }
}

/// The part of `old` that the apply replaces or removes. `sets` has what each author manages of it.
fn written(old: &Node, new: Option<&Node>, sets: Option<&[&Node]>, path: &[&str]) -> Option<Node> {
    let stays =
        || matches(path, KEPT) || sets.map_or_else(|| is_usually_added(path), <[_]>::is_empty);
    if new.is_none() && stays() {
        return None;
    }
    // A set without members is managed as a whole.
    let is_whole = sets.is_some_and(|sets| sets.iter().any(|it| it.entries().is_empty()));
    if is_whole || new == Some(old) || old.children().next().is_none() {
        return Some(old.clone());
    }
    let rest = if old.is_map() {
        let of_entry = |Entry { key, value, .. }: &Entry| {
            let member = format!("f:{key}");
            let sets =
                sets.map(|sets| Vec::from_iter(sets.iter().filter_map(|it| it.get(&member))));
            let (new, path) = (
                new.and_then(|it| it.get(key)),
                [path, &[key.as_str()]].concat(),
            );
            Some(Entry::new(
                key.clone(),
                written(value, new, sets.as_deref(), &path)?,
            ))
        };
        Node::from_entries(old.entries().iter().filter_map(of_entry).collect())
    } else {
        let members = sets.into_iter().flatten().flat_map(|it| it.entries());
        let members = Vec::from_iter(members.filter_map(|it| Some((key_of_item(it)?, &it.value))));
        Node::list(paired_items(old, new).filter_map(|(item, other)| {
            let own = members.iter().filter(|(key, _)| has_key(item, key));
            let own = Vec::from_iter(own.map(|(_, set)| *set));
            // Where no author tells how the list is merged, only items with a name are taken to be kept apart.
            let is_merged = sets.is_some() && (!members.is_empty() || item.get("name").is_some());
            written(item, other, is_merged.then_some(own.as_slice()), path)
        }))
    };
    (new.is_some() || rest.children().next().is_some()).then_some(rest)
}
