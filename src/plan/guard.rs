//! What a parameter may not supply. An Operand's author is not trusted with what runs, or with what rights.

use crate::config::RESTART_ON;
use crate::image::FieldFinder;
use crate::yaml::Node;
use std::collections::BTreeSet;

pub(super) fn is_image_variable(keys: &[String], node: &Node, finder: &FieldFinder) -> bool {
    keys.last().is_some_and(|key| key == "env")
        && node
            .str_at(&["name"])
            .is_some_and(|name| finder.is_image_variable(name))
}

/// What `supplied`, standing under `keys`, would provide that it may not. `allowed` are the fields in `supplies`.
pub(super) fn forbidden(
    keys: &mut Vec<String>,
    supplied: &Node,
    finder: &FieldFinder,
    allowed: &BTreeSet<String>,
) -> Option<&'static str> {
    // A ConfigMap's keys become variables through `envFrom`, and custom resources have fields such as `baseImage`.
    let is_image_key = |key: &String| {
        finder.is_image_variable(key) || key.ends_with("Image") && supplied.as_str().is_some()
    };
    if is_image_variable(keys, supplied, finder) || keys.last().is_some_and(is_image_key) {
        return Some("an image");
    }
    guarded(keys, allowed)
        .or_else(|| {
            supplied
                .items()
                .iter()
                .find_map(|item| forbidden(keys, item, finder, allowed))
        })
        .or_else(|| {
            supplied.entries().iter().find_map(|entry| {
                keys.push(entry.key.to_string());
                let found = forbidden(keys, &entry.value, finder, allowed);
                keys.pop();
                found
            })
        })
}

fn guarded(keys: &[String], allowed: &BTreeSet<String>) -> Option<&'static str> {
    // A Template's objects, and a List's items, are objects in turn.
    let keys: Vec<&str> = keys
        .iter()
        .map(String::as_str)
        .skip_while(|key| matches!(*key, "objects" | "items"))
        .collect();
    Some(match keys.as_slice() {
        ["kind" | "apiVersion"] => "a kind",
        // It can name only a ConfigMap of the Operand's own namespace.
        ["metadata", "annotations", RESTART_ON] => return None,
        [.., "labels" | "annotations", key] if key.starts_with("fitout.dev/") => {
            "a `fitout.dev/` marker"
        }
        [.., "annotations", key]
            if key.contains("release.openshift.io/")
                || key.starts_with("capability.openshift.io/") =>
        {
            "a release annotation"
        }
        ["metadata", "annotations", key] if key.starts_with("helm.sh/hook") => "a hook",
        ["metadata", "namespace"] => "a namespace",
        [.., "annotations", "image.openshift.io/triggers"] => "an image",
        [.., "labels", key] if key.starts_with("rbac.authorization.k8s.io/") => "a role",
        [.., "annotations", "kubernetes.io/service-account.name"] => "a service account",
        ["data" | "stringData", _]
        | [
            ..,
            "labels" | "annotations" | "matchLabels" | "nodeSelector",
            _,
        ] => return None,
        [.., "image"] | [.., "image", "reference"] => "an image",
        [.., key @ ("serviceAccountName" | "serviceAccount")]
        | [key @ ("rules" | "roleRef" | "subjects"), ..]
            if allowed.contains(*key) =>
        {
            return None;
        }
        [.., "serviceAccountName" | "serviceAccount"] => "a service account",
        ["rules" | "aggregationRule" | "roleRef", ..]
        | [.., "permissions" | "clusterPermissions", "rules"] => "a role",
        [
            "subjects" | "users" | "groups" | "userNames" | "groupNames",
            ..,
        ] => "a subject",
        _ => return None,
    })
}
