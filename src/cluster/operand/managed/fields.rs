//! Who manages which of a manifest's fields, from the live object's `managedFields`.

use crate::cluster::api::{list_at, text_at};
use crate::cluster::operand::owner::is_ours;
use serde_json::Value;

/// A field of a manifest.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    /// Into the manifest, as a JSON pointer.
    pub pointer: String,
    /// For people, as in `spec.containers[name=app].image`.
    pub label: String,
    pub manager: String,
}

/// The manifest's fields that one entry of `managedFields` has.
pub(super) fn managed_by(entry: &Value, manifest: &Value) -> Vec<Field> {
    let root = Field {
        pointer: String::new(),
        label: String::new(),
        manager: text_at(entry, "/manager").to_owned(),
    };
    let mut found = Vec::new();
    collect(&entry["fieldsV1"], manifest, &root, &mut found);
    found
}

/// The manifest's fields that another manager has set to a value of its own. Those that agree are managed by both.
pub(super) fn lost(live: &Value, manifest: &Value) -> Vec<Field> {
    let (ours, others): (Vec<_>, Vec<_>) = list_at(live, "/metadata/managedFields")
        .iter()
        .partition(|it| is_ours(it));
    let kept: Vec<Field> = ours
        .iter()
        .flat_map(|entry| managed_by(entry, manifest))
        .collect();
    let theirs = others.iter().flat_map(|entry| managed_by(entry, manifest));
    theirs
        .filter(|field| kept.iter().all(|own| own.pointer != field.pointer))
        .collect()
}

fn collect(set: &Value, node: &Value, at: &Field, found: &mut Vec<Field>) {
    let Some(members) = set.as_object() else {
        return;
    };
    if members.is_empty() {
        found.push(at.clone());
    }
    for (member, inner) in members {
        let step = match member.split_once(':') {
            Some(("f", key)) => node.get(key).map(|child| {
                let dot = if at.label.is_empty() { "" } else { "." };
                (
                    child,
                    key.replace('~', "~0").replace('/', "~1"),
                    format!("{dot}{key}"),
                )
            }),
            Some(("k", keys)) => find_item(node, keys),
            _ => None,
        };
        if let Some((child, token, label)) = step {
            let (pointer, label) = (
                format!("{}/{token}", at.pointer),
                format!("{}{label}", at.label),
            );
            collect(
                inner,
                child,
                &Field {
                    pointer,
                    label,
                    manager: at.manager.clone(),
                },
                found,
            );
        }
    }
}

/// A manifest may leave out a key that has a default, as a port's `protocol`.
fn find_item<'a>(list: &'a Value, keys: &str) -> Option<(&'a Value, String, String)> {
    let keys: serde_json::Map<String, Value> = serde_json::from_str(keys).ok()?;
    let has_keys = |item: &Value| {
        keys.iter()
            .all(|(key, value)| item.get(key).is_none_or(|own| own == value))
    };
    let (index, item) = list
        .as_array()?
        .iter()
        .enumerate()
        .find(|(_, item)| has_keys(item))?;
    let label = item["name"]
        .as_str()
        .map_or_else(|| format!("[{index}]"), |name| format!("[name={name}]"));
    Some((item, index.to_string(), label))
}

/// Whether something that `planned` names is missing. Values are not compared, as the server normalises them.
pub(super) fn lacks_any(live: Option<&Value>, planned: &Value) -> bool {
    match (planned, live) {
        (Value::Object(fields), _) => fields
            .iter()
            .any(|(key, inner)| lacks_any(live.and_then(|it| it.get(key)), inner)),
        (Value::Array(items), _) => items.iter().enumerate().any(|(index, item)| {
            let found = live
                .and_then(Value::as_array)
                .and_then(|list| match item.get("name") {
                    Some(name) => list.iter().find(|other| other.get("name") == Some(name)),
                    None => list.get(index),
                });
            lacks_any(found, item)
        }),
        // The server does not store what is empty, false or zero.
        (Value::String(text), None) => !text.is_empty(),
        (_, None) => {
            planned.as_bool() == Some(true) || planned.as_i64().is_some_and(|number| number != 0)
        }
        (_, Some(_)) => false,
    }
}
