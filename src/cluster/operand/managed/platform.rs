//! Fields that a manifest has only so that the platform can fill them in.

use super::fields::Field;
use crate::cluster::api::{list_at, text_at};
use crate::object::Id;
use crate::yaml::set_json;
use serde_json::Value;

/// The keys of a ConfigMap that OpenShift injects a bundle into.
const INJECTED_KEYS: [&str; 2] = ["/data/ca-bundle.crt", "/data/service-ca.crt"];
const ACCOUNT_LISTS: [&str; 2] = ["imagePullSecrets", "secrets"];

/// Whether the platform is meant to set a field that another manager has set. `triggered` names the containers that
/// have an active image trigger.
pub(super) fn is_filled_in(id: &Id, manifest: &Value, field: &Field, triggered: &[String]) -> bool {
    let pointer = field.pointer.as_str();
    let asks_for_injection = ["/metadata/labels", "/metadata/annotations"]
        .into_iter()
        .any(|marks| {
            let mut keys = manifest
                .pointer(marks)
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|marks| marks.keys());
            keys.any(|key| key.contains("/inject-") && key.contains("ca"))
        });
    // `Cg==` is a line break, which stands in where the schema wants a value.
    let is_blank = matches!(text_at(manifest, pointer).trim(), "" | "Cg==");
    let is_bundle = pointer.ends_with("/caBundle")
        || (id.is("", "ConfigMap") && INJECTED_KEYS.contains(&pointer));
    let container = pointer
        .strip_suffix("/image")
        .map(|container| text_at(manifest, &format!("{container}/name")));
    (is_bundle && (asks_for_injection || is_blank))
        || (pointer == "/rules" && manifest.get("aggregationRule").is_some())
        || container.is_some_and(|name| triggered.iter().any(|triggered| triggered == name))
}

pub(super) fn leave_out(body: &mut Value, field: &Field) {
    if let Some((parent, key)) = field.pointer.rsplit_once('/') {
        body.pointer_mut(parent)
            .and_then(Value::as_object_mut)
            .map(|fields| fields.remove(key));
    }
}

/// Whether the whole object has to be read, for [`keep_added_secrets`].
pub(super) fn lists_secrets(id: &Id, manifest: &Value) -> bool {
    id.is("", "ServiceAccount") && ACCOUNT_LISTS.iter().any(|key| manifest.get(key).is_some())
}

/// An account's list of Secrets is replaced as a whole, so what others have added to it must be sent again. After a
/// change to the manifest, only OpenShift's own can be told from those that the old manifest had.
pub(super) fn keep_added_secrets(body: &mut Value, live: &Value, is_changed: bool) {
    let generated = format!("{}-dockercfg-", text_at(live, "/metadata/name"));
    for key in ACCOUNT_LISTS {
        let Some(planned) = body
            .get(key)
            .map(|list| list.as_array().cloned().unwrap_or_default())
        else {
            continue;
        };
        let is_added =
            |item: &&Value| !is_changed || text_at(item, "/name").starts_with(&generated);
        let found = list_at(live, &format!("/{key}"))
            .iter()
            .filter(|item| planned.contains(item) || is_added(item));
        let mut list: Vec<Value> = found.cloned().collect();
        list.extend(
            planned
                .iter()
                .filter(|item| !list.contains(item))
                .cloned()
                .collect::<Vec<_>>(),
        );
        set_json(body, &[key], list.into());
    }
}
