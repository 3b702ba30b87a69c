//! Who owns an object, and which of its fields.

use super::api::{digest, list_at, text_at};
use crate::model::OWNER;
use crate::yaml::set_json;
use serde_json::Value;

/// Lets a watch select the objects that have an owner.
pub(super) const MANAGED_LABEL: &str = "fitout.dev/managed";
pub(super) const FIELD_MANAGER: &str = "fitout";

pub(super) fn owner(object: &Value) -> Option<&str> {
    object.pointer("/metadata/annotations")?.get(OWNER)?.as_str()
}

pub(super) fn controller_of(references: &[Value]) -> Option<&Value> {
    references.iter().find(|reference| reference["controller"] == true)
}

/// What the status of `own` calls the Operand `other`, both as `NAMESPACE/NAME`. Another tenant's is not named.
pub(super) fn describe_other(other: &str, own: &str) -> String {
    if other.split('/').next() == own.split('/').next() {
        format!("Operand {other}")
    } else {
        "an Operand of another namespace".to_owned()
    }
}

/// The annotation holds no UID, so an Operand that is created again under the same name adopts its objects.
pub(super) fn mark(manifest: &mut Value, operand: &str) {
    set_json(manifest, &["metadata", "annotations", OWNER], operand.into());
    set_json(manifest, &["metadata", "labels", MANAGED_LABEL], "true".into());
}

pub(super) fn is_ours(entry: &Value) -> bool {
    text_at(entry, "/manager") == FIELD_MANAGER && text_at(entry, "/operation") == "Apply"
}

/// The other field manager that has set `replicas`, such as an autoscaler or `kubectl scale`.
pub(super) fn replicas_manager(live: &Value) -> Option<&str> {
    list_at(live, "/metadata/managedFields")
        .iter()
        .find(|entry| !is_ours(entry) && entry.pointer("/fieldsV1/f:spec/f:replicas").is_some())
        .map(|entry| text_at(entry, "/manager"))
}

/// Changes whenever someone else changes or removes a field that was applied.
///
/// The server takes such a field out of our entry in `managedFields`. So drift shows in the metadata alone,
/// whatever defaults and webhooks did to the values, and without reading a Secret's data.
pub(super) fn fields_digest(live: &Value) -> Option<String> {
    let ours = list_at(live, "/metadata/managedFields").iter().find(|entry| is_ours(entry))?;
    Some(digest(&format!("{ours}{}", replicas_manager(live).is_some())))
}
