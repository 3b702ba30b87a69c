//! An object from a cluster's dump as the old side. It also holds what the server and others have set, and that stays.
//!
//! As when the controller adopts it, its former author is whoever manages some of what the manifest writes.

use super::apply::move_string_data;
use super::fields::matches;
use crate::diff::items::paired_items;
use crate::model::migrate::{UNKNOWN_MANAGER, is_former_author};
use crate::object::Object;
use crate::yaml::{Entry, Node};
use serde_json::Value;

/// Taking an object over leaves these to their managers.
const KEPT: &str = "metadata.finalizers|ownerReferences spec.replicas";
/// Without `managedFields`, these are taken to be the work of others.
const USUALLY_ADDED: &str = "ServiceAccount.secrets|imagePullSecrets Job.spec.selector Route.spec.host \
    Ingress.spec.ingressClassName Pod.spec.nodeName caBundle";
/// Likewise the labels and annotations that start with one of these.
const ADDED_KEYS: &str = "kubectl.kubernetes.io/last-applied- kubectl.kubernetes.io/restartedAt deployment.kubernetes.io/ \
    deprecated.daemonset. autoscaling.alpha.kubernetes.io/ batch.kubernetes.io/ controller-uid job-name meta.helm.sh/ \
    openshift.io/sa.scc. openshift.io/host.generated openshift.io/internal-registry- \
    service.alpha.openshift.io/serving-cert-signed-by service.beta.openshift.io/serving-cert-signed-by";

/// What an apply does with a manager's fields that the manifest lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It removes them.
    Fitout,
    /// It removes them, but for [`KEPT`].
    Author,
    /// It leaves them.
    Other,
}

/// What one manager has of a node.
type Set<'a> = (Role, &'a Node);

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
    let sets = sets_of(old, &new);
    let root = written(&old.root, Some(&new.root), sets.as_deref(), &[new.kind()]);
    old.root = root.unwrap_or_else(Node::null);
}

/// `None` if the dump does not tell.
fn sets_of<'a>(old: &'a Object, new: &Object) -> Option<Vec<Set<'a>>> {
    let managers = old.root.items_at(&["metadata", "managedFields"]);
    let of_object = managers.iter().filter(|it| it.get("subresource").is_none());
    let is_adopted = (of_object.clone()).any(|it| it.str_at(&["manager"]) == Some("fitout"));
    // Taking over removes neither a Secret's keys nor anything from storage.
    let holds_data = new.is("", "Secret") || new.id().is_storage();
    let set_of = |manager: &'a Node| {
        let set = manager.get("fieldsV1")?;
        let mut content = set.entries().iter().filter(|it| it.key != "f:metadata");
        let role = match manager.str_at(&["manager"]) {
            Some("fitout") => Role::Fitout,
            _ if holds_data => Role::Other,
            Some(UNKNOWN_MANAGER) => Role::Author,
            _ if is_former_author(new.group(), &manager.to_json()) => Role::Author,
            _ if !is_adopted && content.any(|it| overlaps(it, &new.root)) => Role::Author,
            _ => Role::Other,
        };
        Some((role, set))
    };
    (holds_data || !managers.is_empty()).then(|| of_object.filter_map(set_of).collect())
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

/// The part of `old` that the apply replaces or removes.
fn written<'a>(
    old: &Node,
    new: Option<&Node>,
    sets: Option<&[Set<'a>]>,
    path: &[&str],
) -> Option<Node> {
    let has = |role| sets.into_iter().flatten().any(|it| it.0 == role);
    let stays = || {
        path.len() == 3 && matches(path, KEPT)
            || sets.map_or_else(|| is_usually_added(path), |_| !has(Role::Author))
    };
    if new.is_none() && !has(Role::Fitout) && stays() {
        return None;
    }
    // A set without members is managed as a whole, and so replaced as a whole, whoever has it.
    let is_whole = (sets.into_iter().flatten())
        .any(|(role, set)| set.entries().is_empty() && (*role != Role::Other || new.is_some()));
    if is_whole || new == Some(old) || old.children().next().is_none() {
        return Some(old.clone());
    }
    let rest = if old.is_map() {
        let of_entry = |Entry { key, value, .. }: &Entry| {
            let member = format!("f:{key}");
            let inner = |(role, set): &Set<'a>| Some((*role, set.get(&member)?));
            let sets = sets.map(|sets| Vec::from_iter(sets.iter().filter_map(inner)));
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
        let members = sets.into_iter().flatten().flat_map(|(role, set)| {
            (set.entries().iter()).filter_map(|it| Some((key_of_item(it)?, (*role, &it.value))))
        });
        let members = Vec::from_iter(members);
        Node::list(paired_items(old, new).filter_map(|(item, other)| {
            let own = members.iter().filter(|(key, _)| has_key(item, key));
            let own = Vec::from_iter(own.map(|(_, set)| *set));
            // Where no manager tells how the list is merged, only items with a name are taken to be kept apart.
            let is_merged = sets.is_some() && (!members.is_empty() || item.get("name").is_some());
            written(item, other, is_merged.then_some(own.as_slice()), path)
        }))
    };
    (new.is_some() || rest.children().next().is_some()).then_some(rest)
}
