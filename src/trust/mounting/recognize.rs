//! Recognizes what the trust step added to manifests, so that a diff can name the bundle as a cause.

use super::client::wgetrc;
use super::mount::config_maps_in;
use super::names::{BUNDLE_KEY, FALLBACK_PATH, MOUNT_PATH, TRUSTSTORE_KEY, VOLUME};
use super::variables::{SOURCE_PURPOSE, without_bundle};
use crate::model::clients::{JAVA, WGET};
use crate::object::{BUNDLE_HASH, EMPTY_SOURCE, Object, is_companion, source_of};
use crate::trust::certificates::sha256_hex;
use crate::yaml::Node;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Whether the field of a pod template at `path` is the bundle's. Items of lists are named, mounts by their path.
pub(crate) fn is_bundle_part<'a>(
    path: &[&str],
    mut values: impl Iterator<Item = &'a Node>,
) -> bool {
    match path {
        ["metadata", "annotations", BUNDLE_HASH] | ["spec", "volumes", VOLUME, ..] => true,
        ["spec", "volumes", _] => values.all(|it| {
            config_maps_in(it)
                .first()
                .is_some_and(|name| name.ends_with("-ca-bundle"))
        }),
        ["spec", _, _, "envFrom"] => {
            let is_ours = |entry: &&Node| {
                [SOURCE_PURPOSE, EMPTY_SOURCE]
                    .iter()
                    .any(|it| source_of(entry).1.contains(it))
            };
            let own: Vec<Vec<&Node>> = values
                .map(|it| it.items().iter().filter(|entry| !is_ours(entry)).collect())
                .collect();
            matches!(own.as_slice(), [old, new] if old == new)
        }
        ["spec", _, _, "volumeMounts", MOUNT_PATH | FALLBACK_PATH, ..] => true,
        ["spec", _, _, "env", name] => values.all(|variable| {
            variable
                .str_at(&["value"])
                .is_some_and(|value| without_bundle(name, value).is_some())
        }),
        // The bundle's path moved, or Java's options were added to the container's own.
        ["spec", _, _, "env", name, "value"] => {
            let texts: Vec<&str> = values.filter_map(Node::as_str).collect();
            let own_part =
                |text: &str| without_bundle(name, text).unwrap_or_else(|| text.trim().into());
            texts
                .iter()
                .any(|text| without_bundle(name, text).is_some())
                && own_part(texts.first().unwrap_or(&""))
                    == texts.get(1).map(|text| own_part(text)).unwrap_or_default()
        }
        _ => false,
    }
}

/// For the ConfigMap of an earlier render: the variables that need a file beside the bundle, which it has.
pub(super) fn variables_served_by(object: &Object) -> Vec<&'static str> {
    let has = |field, key| is_ours(object) && object.root.at(&[field, key]).is_some();
    let files = [
        (JAVA, "binaryData", TRUSTSTORE_KEY),
        (WGET, "data", wgetrc(MOUNT_PATH).0),
    ];
    files
        .into_iter()
        .filter(|(_, field, key)| has(field, key))
        .map(|(name, ..)| name)
        .collect()
}

/// The object's tree. For the managed ConfigMap, with one line for each certificate in place of pages of base64.
pub(crate) fn abridge_bundle(object: &Object) -> Node {
    let mut root = object.root.clone();
    if !is_ours(object) {
        return root;
    }
    if let Some(pem) = root
        .get_mut("data")
        .and_then(|data| data.get_mut(BUNDLE_KEY))
        && let Some(lines) = pem.as_str().and_then(fingerprints)
    {
        *pem = Node::string(lines);
    }
    if let Some(store) = root
        .get_mut("binaryData")
        .and_then(|data| data.get_mut(TRUSTSTORE_KEY))
    {
        *store = Node::string(format!(
            "(sha256 {})",
            sha256_hex(store.text().unwrap_or_default().as_bytes())
        ));
    }
    root
}

fn is_ours(object: &Object) -> bool {
    object.is("", "ConfigMap") && is_companion(object)
}

fn fingerprints(pem: &str) -> Option<String> {
    let line = |block: &str| {
        let der = STANDARD
            .decode(
                block
                    .strip_prefix("-----BEGIN CERTIFICATE-----")?
                    .replace('\n', ""),
            )
            .ok()?;
        Some(format!("(certificate {})\n", sha256_hex(&der)))
    };
    pem.split_terminator("-----END CERTIFICATE-----\n")
        .map(line)
        .collect()
}
