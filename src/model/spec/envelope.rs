//! The checks that Fitout's own objects and its configuration share.

use crate::diagnostic::{Code, Diagnostic};
use crate::object::Object;
use crate::yaml::{Located, deserialize};

pub(crate) const GROUP: &str = "fitout.dev";
pub(crate) const API_VERSION: &str = "fitout.dev/v1alpha1";

/// Reports keys outside `known`: in Fitout's own objects and configuration, a typo must not pass for a default.
pub(crate) fn check_keys(
    located: &Located,
    name: &str,
    known: &[&str],
    faults: &mut Vec<Diagnostic>,
) {
    for entry in located
        .node
        .entries()
        .iter()
        .filter(|entry| !known.contains(&entry.key.as_str()))
    {
        let fault = Diagnostic::error(
            Code::FieldUnknown,
            format!("{name} has no field `{}`", entry.key),
        );
        faults.push(
            fault
                .suggest(&entry.key, known.iter().copied())
                .at(&located.of_key(entry)),
        );
    }
}

/// The checks that every object of Fitout's own, and its configuration, must pass.
pub(crate) fn check_envelope(object: &Object, body: &[&str], faults: &mut Vec<Diagnostic>) {
    #[rustfmt::skip]
    const METADATA: &[&str] = &[
        "name", "namespace", "labels", "annotations", "generateName", "uid", "resourceVersion", "generation", "selfLink",
        "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields",
    ];
    let located = object.located();
    faults.extend(
        object
            .document
            .iter()
            .flat_map(|document| document.quirks_as_errors()),
    );
    check_keys(
        &located,
        &format!("the {}", object.kind()),
        &[&["apiVersion", "kind", "metadata"], body].concat(),
        faults,
    );
    check_keys(&located.key("metadata"), "`metadata`", METADATA, faults);
}

pub(super) fn read_spec<T: serde::de::DeserializeOwned + Default>(
    object: &Object,
    faults: &mut Vec<Diagnostic>,
) -> (T, Located) {
    check_envelope(object, &["spec", "status"], faults);
    if object.api_version() != API_VERSION {
        let fault = Diagnostic::error(
            Code::FieldInvalid,
            format!("this release does not read `{}`", object.api_version()),
        );
        faults.push(
            fault
                .help(format!("use `{API_VERSION}`"))
                .at(&object.located().key("apiVersion")),
        );
    }
    let located = object.located().key("spec");
    (deserialize(&located, "spec", faults), located)
}

/// Reports a field that is absent or empty. One of the wrong type has been reported already.
pub(super) fn require(parent: &Located, key: &str, help: &str, faults: &mut Vec<Diagnostic>) {
    let node = parent.key(key).node;
    let is_empty =
        node.is_null() || node.as_str() == Some("") || node.is_list() && node.items().is_empty();
    if is_empty && (parent.node.is_map() || parent.node.is_null()) {
        faults.push(
            Diagnostic::error(Code::FieldMissing, format!("`{key}` is required"))
                .help(help)
                .at(parent),
        );
    }
}
