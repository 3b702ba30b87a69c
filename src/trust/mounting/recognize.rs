//! Recognizes what the trust step added to manifests, so that a diff can name the bundle as a cause.

use super::names::{
    BUNDLE_KEY, FALLBACK_PATH, HASH_ANNOTATION, MOUNT_PATH, TRUSTSTORE_KEY, VOLUME,
};
use super::variables::without_bundle;
use crate::object::Object;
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
        ["metadata", "annotations", HASH_ANNOTATION] | ["spec", "volumes", VOLUME, ..] => true,
        ["spec", "volumes", _] => values.all(|it| {
            it.str_at(&["configMap", "name"])
                .is_some_and(|name| name.ends_with("-ca-bundle"))
        }),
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

/// The object's tree. For the managed ConfigMap, with one line for each certificate in place of pages of base64.
pub(crate) fn abridge_bundle(object: &Object) -> Node {
    let mut root = object.root.clone();
    if !object.is("", "ConfigMap") || object.annotation(HASH_ANNOTATION).is_none() {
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
