//! Where applying a manifest over an older one gives something other than creating it would.
//!
//! Applying removes only the fields that the older manifest wrote. What the server derived from them stays.

use super::defaults::pull_policy;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::object::Object;
use crate::yaml::{Entry, Node};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::collections::{HashMap, HashSet};

/// Writes into both versions what the server would derive or keep. Warns where the result is not the one asked for.
pub(super) fn simulate(old: &mut Object, new: &mut Object) -> Vec<Diagnostic> {
    let mut warnings = Vec::from_iter(service_account(old, new));
    match new.kind() {
        "Secret" => {
            warnings.extend(empty_immutable_bytes(old, new, "data"));
            warnings.extend(string_data(old, new));
        }
        "ConfigMap" => warnings.extend(empty_immutable_bytes(old, new, "binaryData")),
        "Pod" => empty_pull_policies(new),
        "Service" => warnings.extend(allocated_values(old, new)),
        "Deployment" => warnings.extend(leftover_rolling_update(old, new, "strategy")),
        "StatefulSet" => {
            warnings.extend(leftover_rolling_update(old, new, "updateStrategy"));
            emptied_settings(old, new);
        }
        "StorageClass" => warnings.extend(empty_parameters(new)),
        "PersistentVolumeClaim" => keep_data_source(old, new),
        "Job" => {
            completions(old, new);
            labels_from_template(old, new);
        }
        "ReplicationController" => labels_from_template(old, new),
        _ => {}
    }
    warnings
        .into_iter()
        .map(|warning| warning.at(&new.located().location()))
        .collect()
}

fn ignored(what: &str, object: &Object, help: &str) -> Diagnostic {
    Diagnostic::warning(
        Code::ChangeIgnored,
        format!("{} keeps {what} when this is applied", object.id().label()),
    )
    .help(help)
}

fn written<'a>(object: &'a Object, keys: &[&str]) -> Option<&'a Node> {
    object
        .root
        .at(keys)
        .filter(|value| !value.is_null() && value.as_str() != Some(""))
}

fn write(object: &mut Object, keys: &[&str], value: Node) {
    if let Some(field) = object.root.ensure(keys) {
        field.replace(value);
    }
}

/// The server stores the account under its present key and its deprecated one, and fills in either from the other.
fn service_account(old: &mut Object, new: &mut Object) -> Option<Diagnostic> {
    let spec = [new.pod_template_keys()?, &["spec"]].concat();
    let [before, after] = [&*old, &*new].map(|object| {
        ["serviceAccountName", "serviceAccount"].map(|key| {
            object
                .root
                .at(&spec)?
                .get(key)
                .map(|name| name.as_str().unwrap_or_default())
        })
    });
    if before == after {
        return None;
    }
    let fallback = if spec == ["spec"] { "default" } else { "" };
    let chosen = |names: [Option<&str>; 2]| {
        names
            .into_iter()
            .flatten()
            .find(|name| !name.is_empty())
            .unwrap_or(fallback)
            .to_owned()
    };
    let (running, wanted) = (chosen(before), chosen(after));
    let applied = |before: Option<&str>, after| match (before, after) {
        (None, None) => Some(running.as_str()),
        _ => after,
    };
    let stored = chosen([applied(before[0], after[0]), applied(before[1], after[1])]);
    for (object, name) in [(&mut *old, &running), (&mut *new, &stored)] {
        let spec = object.root.ensure(&spec)?;
        spec.remove("serviceAccount");
        if name.is_empty() {
            spec.remove("serviceAccountName")
        } else {
            spec.set("serviceAccountName", Node::string(name))
        }
    }
    let wanted = if wanted.is_empty() {
        "default"
    } else {
        &wanted
    };
    let help = format!("write `serviceAccountName: {wanted}`");
    (!stored.is_empty() && stored != wanted)
        .then(|| ignored(&format!("the service account `{stored}`"), new, &help))
}

/// The server moves `stringData` into `data`, where a key that is later removed from `stringData` stays.
fn string_data(old: &mut Object, new: &mut Object) -> Option<Diagnostic> {
    let keys = |object: &Object, field| {
        object
            .root
            .entries_at(&[field])
            .iter()
            .map(|entry| entry.key.to_string())
            .collect::<HashSet<_>>()
    };
    let (was_data, is_data) = (
        keys(old, "data"),
        &keys(new, "data") | &keys(new, "stringData"),
    );
    move_string_data(old);
    move_string_data(new);
    let mut kept = old.root.entries_at(&["data"]).to_vec();
    kept.retain(|entry| {
        !was_data.contains(entry.key.as_str()) && !is_data.contains(entry.key.as_str())
    });
    let what = match kept.as_slice() {
        [] => return None,
        [only] => format!("the key `{}`", only.key),
        [first, rest @ ..] => format!("the key `{}` and {} more", first.key, rest.len()),
    };
    write(
        new,
        &["data"],
        Node::from_entries([new.root.entries_at(&["data"]), &kept].concat()),
    );
    Some(ignored(
        &what,
        new,
        "leaving a key out of `stringData` does not remove it; use `kubectl replace` once",
    ))
}

pub(super) fn move_string_data(secret: &mut Object) {
    let Some(strings) = secret
        .root
        .get("stringData")
        .filter(|strings| strings.is_map() || strings.is_null())
    else {
        return;
    };
    let replaced: HashSet<&str> = strings
        .entries()
        .iter()
        .map(|entry| entry.key.as_str())
        .collect();
    let mut data = secret.root.entries_at(&["data"]).to_vec();
    data.retain(|entry| !replaced.contains(entry.key.as_str()));
    for Entry { key, value, .. } in strings.entries() {
        let encoded = value
            .as_str()
            .map_or_else(|| value.clone(), |text| Node::string(STANDARD.encode(text)));
        data.push(Entry::new(key.clone(), encoded));
    }
    secret
        .root
        .set_after(Some("stringData"), "data", Node::from_entries(data));
    secret.root.remove("stringData");
}

/// A Service keeps its addresses and node ports for as long as its type has them.
fn allocated_values(old: &Object, new: &mut Object) -> Option<Diagnostic> {
    let service_type = new
        .root
        .str_at(&["spec", "type"])
        .unwrap_or_default()
        .to_owned();
    if service_type == "ExternalName" {
        return None;
    }
    if matches!(service_type.as_str(), "NodePort" | "LoadBalancer") {
        keep_node_ports(old, new);
    }
    let mut warning = None;
    for key in [
        "clusterIP",
        "clusterIPs",
        "ipFamilies",
        "ipFamilyPolicy",
        "healthCheckNodePort",
    ] {
        let (Some(value), None) = (written(old, &["spec", key]), written(new, &["spec", key]))
        else {
            continue;
        };
        write(new, &["spec", key], value.clone());
        match value.as_str() {
            Some("None") => {
                warning = Some((
                    "`clusterIP: None`",
                    "delete the Service first, to give it an address",
                ))
            }
            Some("PreferDualStack" | "RequireDualStack") => {
                warning = warning.or(Some((
                    "its `ipFamilyPolicy`",
                    "write `ipFamilyPolicy: SingleStack`",
                )));
            }
            _ => {}
        }
    }
    warning.map(|(what, help)| ignored(what, new, help))
}

fn keep_node_ports(old: &Object, new: &mut Object) {
    let name = |port: &Node| port.str_at(&["name"]).unwrap_or_default().to_owned();
    let node_port = |port: &Node| {
        port.get("nodePort")
            .filter(|number| number.as_i64().is_some_and(|n| n > 0))
            .cloned()
    };
    let allocated: HashMap<_, _> = old
        .root
        .items_at(&["spec", "ports"])
        .iter()
        .map(|port| (name(port), node_port(port)))
        .collect();
    let ports = new
        .root
        .get_mut("spec")
        .and_then(|spec| spec.get_mut("ports"))
        .map(Node::items_mut);
    for port in ports.unwrap_or_default() {
        if let (None, Some(Some(number))) = (node_port(port), allocated.get(&name(port))) {
            port.set("nodePort", number.clone());
        }
    }
}

/// No other strategy allows `rollingUpdate`, and server-side apply removes it only if the old manifest wrote it and
/// the new one leaves it out. Client-side apply always does.
fn leftover_rolling_update(old: &Object, new: &Object, key: &str) -> Option<Diagnostic> {
    let [old_type, new_type] =
        [old, new].map(|object| written(object, &["spec", key, "type"]).and_then(Node::as_str));
    let [old_settings, new_settings] =
        [old, new].map(|object| object.root.at(&["spec", key, "rollingUpdate"]));
    let is_stored = match old_type {
        None => true,
        // A StatefulSet that writes its strategy's type gets no default.
        Some("RollingUpdate") => {
            new.kind() == "Deployment" || old_settings.is_some_and(Node::is_map)
        }
        Some(_) => false,
    };
    let wanted = new_type.filter(|name| matches!(*name, "Recreate" | "OnDelete"))?;
    // Set to null, it keeps the keys that the server filled in.
    let defaulted: &[&str] = if key == "strategy" {
        &["maxSurge", "maxUnavailable"]
    } else {
        &["partition"]
    };
    let is_all_written = defaulted
        .iter()
        .all(|name| written(old, &["spec", key, "rollingUpdate", name]).is_some());
    if !is_stored || is_all_written || old_settings.is_some() && new_settings.is_none() {
        return None;
    }
    let message = format!(
        "server-side apply cannot change `spec.{key}.type` of {} to {wanted}",
        new.id().label()
    );
    let patch = format!(r#"{{"spec":{{"{key}":{{"type":"{wanted}","rollingUpdate":null}}}}}}"#);
    let help =
        format!("use client-side apply, or first run `kubectl patch` on it with `-p '{patch}'`");
    Some(Diagnostic::warning(Code::ChangeImmutable, message).help(help))
}

/// The server stores `parameters: {}` as nothing, and then takes the same `{}` for a change to them.
fn empty_parameters(class: &Object) -> Option<Diagnostic> {
    class
        .root
        .get("parameters")
        .filter(|parameters| parameters.is_map() && parameters.entries().is_empty())?;
    let message = format!(
        "{} cannot be updated while it has `parameters: {{}}`",
        class.id().label()
    );
    Some(Diagnostic::warning(Code::ChangeImmutable, message).help("leave `parameters` out"))
}

/// Likewise for an empty mapping of bytes in an immutable ConfigMap or Secret.
fn empty_immutable_bytes(old: &Object, new: &Object, key: &str) -> Option<Diagnostic> {
    let has_no_keys = |object: &Object| {
        [key, "stringData"]
            .iter()
            .all(|key| object.root.entries_at(&[key]).is_empty())
    };
    let is_immutable = old.root.get("immutable").and_then(Node::as_bool) == Some(true);
    (is_immutable && has_no_keys(old) && has_no_keys(new) && new.root.get(key)?.is_map()).then(
        || {
            let message = format!(
                "{} cannot be updated while it is immutable and has `{key}: {{}}`",
                new.id().label()
            );
            Diagnostic::warning(Code::ChangeImmutable, message).help(format!("leave `{key}` out"))
        },
    )
}

/// A pull policy that is written as `""` is filled in anew, from the new image. One that is left out stays.
fn empty_pull_policies(pod: &mut Object) {
    for key in ["containers", "initContainers"] {
        let containers = pod
            .root
            .get_mut("spec")
            .and_then(|spec| spec.get_mut(key))
            .map(Node::items_mut);
        for container in containers.unwrap_or_default() {
            if container.str_at(&["imagePullPolicy"]) == Some("") {
                container.set(
                    "imagePullPolicy",
                    pull_policy(container.str_at(&["image"]).unwrap_or_default()),
                );
            }
        }
    }
}

/// Server-side apply removes a mapping with its last key, and a StatefulSet then gets the defaults for the whole.
fn emptied_settings(old: &Object, new: &mut Object) {
    let loses = |keys: &[&str]| written(old, keys).is_some() && written(new, keys).is_none();
    let (loses_start, loses_type) = (
        loses(&["spec", "ordinals", "start"]),
        loses(&["spec", "updateStrategy", "type"]),
    );
    if loses_start && let Some(spec) = new.root.get_mut("spec") {
        spec.remove("ordinals");
    }
    const SETTINGS: &[&str] = &["spec", "updateStrategy", "rollingUpdate"];
    if loses_type && written(old, SETTINGS).is_none() && written(new, SETTINGS).is_none() {
        write(
            new,
            SETTINGS,
            Node::from(&serde_json::json!({"partition": 0})),
        );
    }
}

/// The server copies a claim's source between its two keys, so one that is removed comes back from the other.
fn keep_data_source(old: &Object, new: &mut Object) {
    let sources = |claim| {
        ["dataSource", "dataSourceRef"]
            .map(|key| written(claim, &["spec", key]).map(|it| (key, it.clone())))
    };
    if let ([Some((key, source)), None] | [None, Some((key, source))], [None, None]) =
        (sources(old), sources(new))
    {
        write(new, &["spec", key], source);
    }
}

/// A Job gets `completions: 1` only while it has no `parallelism` either, and a stored Job always has that.
fn completions(old: &mut Object, new: &mut Object) {
    const COMPLETIONS: &[&str] = &["spec", "completions"];
    let [before, after] = [&*old, &*new].map(|job| {
        ["completions", "parallelism"].map(|key| written(job, &["spec", key]).is_some())
    });
    let one = || Node::from(&serde_json::Value::from(1));
    match (before, after) {
        ([false, false], [true, _]) => write(old, COMPLETIONS, one()),
        ([_, true], [false, false]) => write(new, COMPLETIONS, one()),
        _ => {}
    }
}

/// An object with no labels gets those of its pod template, and they stay when it gains its own.
fn labels_from_template(old: &mut Object, new: &mut Object) {
    const LABELS: &[&str] = &["metadata", "labels"];
    let inherited = old
        .root
        .entries_at(&["spec", "template", "metadata", "labels"])
        .to_vec();
    if !old.root.entries_at(LABELS).is_empty() || new.root.entries_at(LABELS).is_empty() {
        return;
    }
    let own: HashSet<&str> = new
        .root
        .entries_at(LABELS)
        .iter()
        .map(|entry| entry.key.as_str())
        .collect();
    let kept = inherited
        .iter()
        .filter(|entry| !own.contains(entry.key.as_str()));
    let merged = kept.chain(new.root.entries_at(LABELS)).cloned().collect();
    write(new, LABELS, Node::from_entries(merged));
    write(old, LABELS, Node::from_entries(inherited));
}
