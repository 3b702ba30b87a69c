//! Taking fields over from other managers. An apply removes only what Fitout manages, so this has to come first.

use super::fields::managed_by;
use crate::cluster::api::{list_at, text_at};
use crate::cluster::operand::owner::{FIELD_MANAGER, is_ours};
use crate::model::migrate;
use crate::object::Id;
use crate::yaml::set_json;
use serde_json::{Value, json};

/// The `managedFields` that the live object needs before the manifest is applied, if they differ from its own.
pub(super) fn managers_before_apply(
    id: &Id,
    live: &Value,
    manifest: &Value,
    is_changed: bool,
) -> Option<Value> {
    let before = list_at(live, "/metadata/managedFields");
    let (ours, mut entries): (Vec<Value>, Vec<Value>) = before.iter().cloned().partition(is_ours);
    let is_adopted = ours.is_empty();
    let mut ours = ours.into_iter().next().unwrap_or_else(|| {
        json!({"manager": FIELD_MANAGER, "operation": "Apply", "apiVersion": manifest.get("apiVersion"), "fieldsType": "FieldsV1", "fieldsV1": {}})
    });
    let mut taken = json!({});
    // Taking a field over removes it if the manifest lacks it. That must not happen to a Secret's keys or to storage.
    let holds_data = id.is("", "Secret") || id.is_storage();
    let movable = entries.iter_mut().filter(|entry| {
        !holds_data
            && entry.get("subresource").is_none()
            && entry.get("apiVersion") == ours.get("apiVersion")
    });
    for entry in movable {
        // Taking a former author's fields may restart pods, so it waits for a paced change.
        let is_former_author = is_changed && migrate::is_former_author(&id.group, entry);
        if (is_adopted && wrote_content(entry, manifest))
            || is_former_author
            || entry["manager"] == migrate::UNKNOWN_MANAGER
        {
            take_content(entry, manifest, &mut taken);
        }
    }
    if let Some((strategy, settings)) = unwanted_rolling_update(live, manifest) {
        let path = [
            "fieldsV1",
            "f:spec",
            &format!("f:{strategy}"),
            "f:rollingUpdate",
        ];
        entries
            .iter_mut()
            .for_each(|entry| drop(remove(entry, &path)));
        let mut set = json!({".": {}});
        settings
            .keys()
            .for_each(|key| set_json(&mut set, &[&format!("f:{key}")], json!({})));
        set_json(&mut taken, &path[1..], set);
    }
    let had = ours.clone();
    merge(ours.get_mut("fieldsV1")?, &taken);
    entries.retain(|entry| {
        entry["fieldsV1"]
            .as_object()
            .is_some_and(|set| !set.is_empty())
    });
    entries.insert(0, ours.clone());
    let is_same = ours == had
        && entries
            .iter()
            .skip(1)
            .eq(before.iter().filter(|entry| !is_ours(entry)));
    (!is_same).then_some(Value::Array(entries))
}

/// A manager that only added something, as `kubectl rollout restart` does, keeps it.
fn wrote_content(entry: &Value, manifest: &Value) -> bool {
    managed_by(entry, manifest)
        .iter()
        .any(|field| !field.pointer.starts_with("/metadata"))
}

/// Finalizers and owner references stay with their manager. So does a `replicas` that would otherwise fall back to 1.
fn take_content(entry: &mut Value, manifest: &Value, taken: &mut Value) {
    let Some(set) = entry.get_mut("fieldsV1") else {
        return;
    };
    let mut moved = std::mem::replace(set, json!({}));
    let replicas = manifest
        .pointer("/spec/replicas")
        .is_none()
        .then_some(&["f:spec", "f:replicas"][..]);
    let staying = [
        &["f:metadata", "f:finalizers"][..],
        &["f:metadata", "f:ownerReferences"],
        &["f:status"],
    ];
    for path in staying.into_iter().chain(replicas) {
        if let Some(fields) = remove(&mut moved, path) {
            set_json(set, path, fields);
        }
    }
    merge(taken, &moved);
}

/// Whether the manifest has a strategy that [`unwanted_rolling_update`] has to be checked for.
pub(super) fn refuses_rolling_update(manifest: &Value) -> bool {
    ["/spec/strategy/type", "/spec/updateStrategy/type"]
        .iter()
        .any(|at| matches!(text_at(manifest, at), "Recreate" | "OnDelete"))
}

/// The server fills `rollingUpdate` in, and then refuses it beside any other type of strategy.
fn unwanted_rolling_update<'a>(
    live: &'a Value,
    manifest: &Value,
) -> Option<(&'static str, &'a serde_json::Map<String, Value>)> {
    ["strategy", "updateStrategy"].into_iter().find_map(|key| {
        let wanted = manifest.get("spec")?.get(key)?;
        let settings = live
            .get("spec")?
            .get(key)?
            .get("rollingUpdate")?
            .as_object()?;
        (matches!(text_at(wanted, "/type"), "Recreate" | "OnDelete")
            && wanted["rollingUpdate"].is_null())
        .then_some((key, settings))
    })
}

/// Removes a member of a field set, and each parent that has no other. An empty parent would be a field itself.
fn remove(set: &mut Value, path: &[&str]) -> Option<Value> {
    let (first, rest) = path.split_first()?;
    let members = set.as_object_mut()?;
    if rest.is_empty() {
        return members.remove(*first);
    }
    let inner = members.get_mut(*first)?;
    let removed = remove(inner, rest)?;
    if *inner == json!({}) {
        members.remove(*first);
    }
    Some(removed)
}

fn merge(set: &mut Value, other: &Value) {
    let (Some(members), Some(others)) = (set.as_object_mut(), other.as_object()) else {
        return;
    };
    for (member, inner) in others {
        merge(members.entry(member).or_insert_with(|| json!({})), inner);
    }
}
