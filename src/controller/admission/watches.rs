//! What the reviewers and the leader watch.

use super::bundles::BUNDLE_LABEL;
use super::webhooks::{CONFIGURATION, CONFIGURATION_KIND, CRD_KIND, POLICY_CRD};
use crate::model::{GROUP, POD_POLICY};
use crate::object::{Id, Object};
use crate::policy::{CLUSTER_INPUTS, REVISION};
use crate::yaml::Node;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct AdmissionWatch {
    pub name: String,
    pub group: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_selector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_selector: Option<String>,
    pub metadata_only: bool,
    /// The cluster need not have the kind.
    pub optional: bool,
    /// The work goes on without it if the account has never been allowed to watch it.
    pub may_be_forbidden: bool,
}

fn of(group: &str, kind: &str) -> AdmissionWatch {
    AdmissionWatch { name: kind.into(), group: group.into(), kind: kind.into(), ..AdmissionWatch::default() }
}

fn metadata_of(kind: &str) -> AdmissionWatch {
    AdmissionWatch { metadata_only: true, ..of("", kind) }
}

pub(super) fn for_reviewer(system_namespace: &str) -> Vec<AdmissionWatch> {
    let (namespace, label_selector) = (Some(system_namespace.into()), Some(REVISION.into()));
    let revisions = AdmissionWatch { name: "revisions".into(), namespace, label_selector, ..of("", "ConfigMap") };
    vec![of(GROUP, POD_POLICY), revisions, metadata_of("Namespace"), metadata_of("Service")]
}

pub(super) fn for_leader(system_namespace: &str) -> Vec<AdmissionWatch> {
    let (group, kind) = CONFIGURATION_KIND;
    let own = [
        of(GROUP, POD_POLICY),
        AdmissionWatch { namespace: Some(system_namespace.into()), ..of("", "ConfigMap") },
        AdmissionWatch {
            name: "bundles".into(),
            label_selector: Some(BUNDLE_LABEL.into()),
            ..metadata_of("ConfigMap")
        },
        AdmissionWatch { field_selector: Some(format!("metadata.name={CONFIGURATION}")), ..of(group, kind) },
        AdmissionWatch {
            field_selector: Some(format!("metadata.name={POLICY_CRD}")),
            metadata_only: true,
            may_be_forbidden: true,
            ..of(CRD_KIND.0, CRD_KIND.1)
        },
        metadata_of("Namespace"),
        of("", "Pod"),
    ];
    let workloads = ["Deployment", "StatefulSet", "DaemonSet"].map(|kind| of("apps", kind));
    let settings = CLUSTER_INPUTS.map(|(group, kind)| AdmissionWatch { optional: true, ..of(group, kind) });
    own.into_iter().chain(workloads).chain(settings).collect()
}

/// The items of a list, and metadata alone, do not say their kind.
pub(super) fn object_of(id: &Id, json: &Value) -> Object {
    let mut root = Node::from(json);
    if root.str_at(&["kind"]) != Some(&id.kind) {
        let version = match &*id.group {
            "" => "v1".into(),
            GROUP => format!("{GROUP}/v1alpha1"),
            group => format!("{group}/v1"),
        };
        root.set("apiVersion", Node::string(version));
        root.set("kind", Node::string(id.kind.clone()));
    }
    Object::generated(root)
}
