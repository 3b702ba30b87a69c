//! What the core answers.

use crate::diagnostic::{Diagnostic, Location};
use crate::model::{
    BundleSummary, Capabilities, CertificateReport, ClusterFact, ComponentDecision,
    ComponentDependencies, Excluded, ImageDecision, ImagePrefix, NamespaceMove, PodDecision,
    PolicySummary, ProxySummary, SettingDecision, Suspect, ValidationDecision, ValueDecision,
};
use serde::Serialize;

/// The fitted manifests.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Rendered {
    pub ok: bool,
    /// Empty unless `ok`.
    pub yaml: String,
    pub diagnostics: Vec<Diagnostic>,
}

/// Every decision, with its reason. It holds no manifest, and so no Secret's value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub ok: bool,
    pub diagnostics: Vec<Diagnostic>,
    pub operands: Vec<OperandPlan>,
    /// The next moment, in RFC 3339, at which a certificate's verdict changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recheck_at: Option<String>,
}

/// The decisions for one installation.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct OperandPlan {
    /// The kind that it was read from, when that is one of the Blueprint's `accepts` and not Operand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub name: String,
    pub namespace: String,
    pub blueprint: String,
    /// It has an error, and so no objects. What runs must stay as it is.
    pub blocked: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved: Option<NamespaceMove>,
    pub objects: Vec<PlannedObject>,
    /// Objects that the manifests ask to have removed.
    pub deletions: Vec<PlannedObject>,
    pub excluded: Vec<Excluded>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<ValueDecision>,
    /// The components that have a condition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<ComponentDecision>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<ComponentDependencies>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validations: Vec<ValidationDecision>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cluster: Vec<ClusterFact>,
    pub images: Vec<ImageDecision>,
    /// Settings that hold only the start of an image.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prefixes: Vec<ImagePrefix>,
    /// Also when the Operand is blocked, as they may be the cause.
    pub suspects: Vec<Suspect>,
    pub capabilities: Capabilities,
    pub settings: Vec<SettingDecision>,
    /// A verdict for every block of every CA source, also when the Operand is blocked.
    pub certificates: Vec<CertificateReport>,
    /// The CA bundle, when there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle: Option<BundleSummary>,
    /// For each object that leads to pods: how they get the bundle, or why they do not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trust: Vec<PodDecision>,
    /// The proxy, when one is asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<ProxySummary>,
    /// When pull secrets are given: which pods get them, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pull_secrets: Vec<PodDecision>,
    /// For a PodPolicy. It has no namespace, Blueprint or objects, and its other decisions are for new pods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<PolicySummary>,
}

/// An object of the result, and where its manifest is written.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PlannedObject {
    /// `group/Kind/namespace/name`.
    pub id: String,
    pub api_version: String,
    /// It is created when missing, and never updated.
    pub create_only: bool,
    /// For one of Helm's hooks in a Blueprint, the phases in which it runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hook: Vec<String>,
    /// The keys of a Secret that get random values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generates: Vec<String>,
    #[serde(flatten)]
    pub at: Location,
}
