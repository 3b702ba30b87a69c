//! The JSON patches that turn a pod into the fitted one.

use crate::object::{Object, TEMPLATE_CONTAINER_LISTS};
use crate::policy::{POLICY, REVISION, Record};
use crate::yaml::Node;
use serde_json::{Value, json};

pub(super) fn of_new(pod: &Object, fitted: &Object) -> Vec<Value> {
    // Asked again after another webhook, which may have added to the lists. Their order is left alone.
    let same = |key| pod.annotation(key) == fitted.annotation(key);
    if same(POLICY)
        && same(REVISION)
        && Record::of(pod) == Record::of(fitted)
        && images_of(pod).eq(images_of(fitted))
    {
        return Vec::new();
    }
    between(pod, fitted)
}

pub(super) fn between(pod: &Object, fitted: &Object) -> Vec<Value> {
    let fields = [
        ["metadata", "annotations"],
        ["spec", "initContainers"],
        ["spec", "containers"],
        ["spec", "volumes"],
        ["spec", "imagePullSecrets"],
    ];
    let changed = (fields.iter()).filter(|keys| pod.root.at(*keys) != fitted.root.at(*keys));
    let operation = |keys: &[&str; 2]| match (format!("/{}", keys.join("/")), fitted.root.at(keys))
    {
        (path, Some(value)) => json!({"op": "add", "path": path, "value": value}),
        (path, None) => json!({"op": "remove", "path": path}),
    };
    changed.map(operation).collect()
}

fn images_of(pod: &Object) -> impl Iterator<Item = Option<&Node>> {
    let containers =
        (TEMPLATE_CONTAINER_LISTS.into_iter()).flat_map(|list| pod.root.items_at(&["spec", list]));
    containers.map(|container| container.get("image"))
}

pub(super) fn of_ephemeral(position: usize, container: &Node) -> Value {
    json!({"op": "replace", "path": format!("/spec/ephemeralContainers/{position}"), "value": container})
}
