//! The shapes that users write, and those that decisions report.

mod blueprint;
mod certificate;
mod configuration;
mod file;
mod operand;
mod parameter;
mod report;
mod request;
#[cfg(feature = "cli")]
mod schema;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
mod status;
mod trust;
mod version;

pub use certificate::*;
pub use file::File;
pub use report::*;
pub use request::{Options, Request};
#[cfg(feature = "cli")]
pub use schema::*;
#[cfg(any(feature = "cli", target_arch = "wasm32", test))]
pub(crate) use status::*;

pub(crate) use blueprint::{
    Accepted, Binding, Blueprint, BlueprintScope, CapabilityList, Component, Condition, Preset, Purpose,
};
pub(crate) use configuration::Configuration;
pub(crate) use operand::{CapabilityChoice, ImageChoice, Operand};
pub(crate) use parameter::check_given;
pub(crate) use trust::TrustSource;
pub(crate) use version::parse_version;
#[cfg(feature = "cli")]
pub(crate) use {blueprint::BlueprintSpec, operand::OperandSpec};

use crate::diagnostic::{Code, Diagnostic};
use crate::object::Object;
use crate::yaml::{Located, from_place};

pub(crate) const GROUP: &str = "fitout.dev";
pub(crate) const API_VERSION: &str = "fitout.dev/v1alpha1";
/// On a managed object: `namespace/name` of its Operand.
pub(crate) const OWNER: &str = "fitout.dev/owner";

/// Reports keys outside `known`: in Fitout's own objects and configuration, a slip must not pass for a default.
pub(crate) fn check_keys(located: &Located, name: &str, known: &[&str], faults: &mut Vec<Diagnostic>) {
    for entry in located.node.entries().iter().filter(|entry| !known.contains(&entry.key.as_str())) {
        let fault = Diagnostic::error(Code::FieldUnknown, format!("{name} has no field `{}`", entry.key));
        faults.push(fault.suggest(&entry.key, known.iter().copied()).at(&located.of_key(entry)));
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
    faults.extend(object.document.iter().flat_map(|document| document.quirks_as_errors()));
    check_keys(
        &located,
        &format!("the {}", object.kind()),
        &[&["apiVersion", "kind", "metadata"], body].concat(),
        faults,
    );
    check_keys(&located.key("metadata"), "`metadata`", METADATA, faults);
}

fn read_spec<T: serde::de::DeserializeOwned + Default>(object: &Object, faults: &mut Vec<Diagnostic>) -> (T, Located) {
    check_envelope(object, &["spec", "status"], faults);
    if object.api_version() != API_VERSION {
        let fault =
            Diagnostic::error(Code::FieldInvalid, format!("this release does not read `{}`", object.api_version()));
        faults.push(fault.help(format!("use `{API_VERSION}`")).at(&object.located().key("apiVersion")));
    }
    let located = object.located().key("spec");
    (from_place(&located, "spec", faults), located)
}
