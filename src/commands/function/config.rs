//! Options from a `functionConfig`: its `spec`, or the `data` of the ConfigMap that kpt makes of its arguments.

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{File, Options, check_keys};
use crate::yaml::{Located, Node, deserialize};

#[rustfmt::skip]
const LISTS: &[&str] = &[
    "fromNamespace", "namespaceMap", "namespacePath", "bind", "imageEnv", "imagePath", "ignoreImage", "extraImage",
    "mirror", "pullSecret", "enable", "disable", "featureGate", "trustClients", "trustSkip", "noProxy", "allow",
];
const NOT_TEXT: [&str; 5] = [
    "plain",
    "disconnected",
    "privateOnly",
    "strict",
    "majorVersion",
];

/// The options, and `now` if it is given.
pub(super) fn read(config: &Located, faults: &mut Vec<Diagnostic>) -> (Options, Option<String>) {
    let section = if config.node.str_at(&["kind"]) == Some("ConfigMap") {
        "data"
    } else {
        "spec"
    };
    check_keys(
        config,
        "the functionConfig",
        &["apiVersion", "kind", "metadata", section],
        faults,
    );
    let mut given = config.key(section);
    // A function may run where it has no files, so these hold text. As a mapping, `2.30` would arrive as `2.3`.
    let [images, overrides, lock, ca_bundle, optional_ca_bundle, now] = [
        "images",
        "overrides",
        "lock",
        "caBundle",
        "optionalCaBundle",
        "now",
    ]
    .map(|key| {
        let value = given.key(key);
        given.node.remove(key);
        if !value.node.is_null() && value.node.as_str().is_none() {
            let message = format!(
                "`{section}.{key}` must be text, but is {}",
                value.node.describe()
            );
            faults.push(
                Diagnostic::error(Code::FieldType, message)
                    .help(format!("put it under `{key}: |`"))
                    .at(&value),
            );
        }
        value
            .node
            .as_str()
            .map(|text| File::new(format!("functionConfig.{key}"), text))
    });
    for entry in given.node.entries_mut() {
        if let Some(typed) = entry
            .value
            .as_str()
            .and_then(|text| typed(&entry.key, text))
        {
            entry.value.replace(typed);
        }
    }
    let options = Options {
        images,
        overrides: Vec::from_iter(overrides),
        lock,
        ca_bundle: Vec::from_iter(ca_bundle),
        optional_ca_bundle: Vec::from_iter(optional_ca_bundle),
        ..deserialize(&given, section, faults)
    };
    (
        options,
        now.and_then(|now| String::from_utf8(now.content).ok()),
    )
}

/// A ConfigMap holds only strings, so lists take commas, as on the command line.
fn typed(key: &str, text: &str) -> Option<Node> {
    if LISTS.contains(&key) {
        Some(Node::list(
            text.split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(Node::string),
        ))
    } else if NOT_TEXT.contains(&key) {
        serde_json::from_str(text)
            .ok()
            .map(|value: serde_json::Value| Node::from(&value))
    } else {
        None
    }
}
