//! The managed ConfigMap.

use super::names::{BUNDLE_KEY, HASH_ANNOTATION, TRUSTSTORE_KEY};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::object::{Id, Object};
use crate::trust::certificates::Bundle;
use crate::trust::inputs::TrustInputs;
use crate::yaml::Node;

/// Client-side apply copies the object, as JSON, into annotations that may hold this much.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// About ten certificates short of that.
const APPLY_WARNING_BYTES: usize = 240 << 10;

/// Puts the bundle in each namespace of the `mounted` workloads, ahead of the first, so that it is applied before
/// they roll. Returns its id, in the Operand's namespace if it is there.
pub(in crate::trust) fn write(
    inputs: &TrustInputs<'_>,
    bundle: &Bundle,
    mut with_truststore: bool,
    mounted: &[usize],
    objects: &mut Vec<Object>,
    found: &mut Vec<Diagnostic>,
) -> Option<Id> {
    let name = inputs.config_map_name();
    let mut wanted: Vec<(usize, Id)> = Vec::new();
    for (position, workload) in mounted.iter().filter_map(|position| Some((*position, objects.get(*position)?))) {
        if wanted.iter().all(|(_, id)| id.namespace != workload.namespace()) {
            wanted.push((position, Id::config_map(workload.namespace(), &name)));
        }
    }
    if wanted.is_empty() {
        wanted.push((objects.len(), Id::config_map(inputs.namespace(), &name)));
    }
    // Containers of an earlier render still point at its truststore.
    with_truststore |=
        objects.iter().any(|object| object.name() == name && object.root.at(&["binaryData", TRUSTSTORE_KEY]).is_some());
    found.extend(
        bundle
            .over_limit(with_truststore)
            .or_else(|| apply_warning(bundle, with_truststore))
            .map(|it| it.at(&inputs.located())),
    );

    for (position, id) in wanted.iter().rev() {
        match objects.iter_mut().find(|object| object.name() == name && object.id() == *id) {
            Some(earlier) if earlier.annotation(HASH_ANNOTATION).is_some() => {
                fill(&mut earlier.root, bundle, with_truststore)
            }
            Some(other) => {
                let message =
                    format!("the manifests have a {} of their own, and the CA bundle needs that name", id.label());
                let fault = Diagnostic::error(Code::CaConfigMapTaken, message);
                found.push(
                    fault.help("rename it, or choose another name with `--name`").at(&other.located().location()),
                );
            }
            None => {
                let mut root = skeleton(id);
                fill(&mut root, bundle, with_truststore);
                objects.insert(*position, Object::generated(root));
            }
        }
    }
    wanted.into_iter().map(|(_, id)| id).min_by_key(|id| id.namespace != inputs.namespace())
}

fn skeleton(id: &Id) -> Node {
    let mut metadata = Node::map([("name", Node::string(id.name.clone()))]);
    if !id.namespace.is_empty() {
        metadata.set("namespace", Node::string(id.namespace.clone()));
    }
    Node::map([("apiVersion", Node::string("v1")), ("kind", Node::string("ConfigMap")), ("metadata", metadata)])
}

fn fill(root: &mut Node, bundle: &Bundle, with_truststore: bool) {
    if let Some(annotations) = root.ensure(&["metadata", "annotations"]) {
        annotations.set(HASH_ANNOTATION, Node::string(&bundle.sha256));
    }
    root.set("data", Node::map([(BUNDLE_KEY, bundle.pem_node())]));
    if with_truststore {
        root.set("binaryData", Node::map([(TRUSTSTORE_KEY, bundle.truststore_node())]));
    }
}

fn apply_warning(bundle: &Bundle, with_truststore: bool) -> Option<Diagnostic> {
    let truststore = if with_truststore { bundle.truststore().len().div_ceil(3) * 4 } else { 0 };
    let bytes = bundle.pem.len() + memchr::memchr_iter(b'\n', bundle.pem.as_bytes()).count() + truststore;
    (bytes >= APPLY_WARNING_BYTES).then(|| {
        let message =
            format!("the CA bundle takes {bytes} bytes, and client-side apply fails at {MAX_ANNOTATION_BYTES}");
        Diagnostic::warning(Code::CaBundleLarge, message)
            .help("apply with `kubectl apply --server-side`, as the controller does")
    })
}
