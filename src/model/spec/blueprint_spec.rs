//! The fields of a Blueprint's `spec`.

use super::parameter::Parameter;
use super::trust::BlueprintTrust;
use crate::yaml::as_written;
use serde::Deserialize;
use std::collections::BTreeMap;

/// What can be installed, and what an Operand may choose.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["components", "allowedNamespaces"])))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct BlueprintSpec {
    /// The version of the software, which scoped overrides are compared with.
    #[serde(deserialize_with = "as_written")]
    pub version: Option<String>,
    /// Where to read the version. If that package is not installed, `version` is used.
    pub version_from: Option<VersionFrom>,
    /// Catalogue files: a map of names to images, a ConfigMap holding images.json, or image-references.
    pub images_from: Vec<String>,
    /// Catalogue entries, laid over imagesFrom.
    pub images: BTreeMap<String, String>,
    /// `PodSpecs` leaves out the images in arguments, variables, ConfigMaps, Secrets and custom resources. Default: Everywhere.
    pub image_search: BlueprintImageSearch,
    /// Fields that hold images, each as KIND:PATH.
    pub image_paths: Vec<String>,
    /// References, or fields as KIND:PATH, that are not to be taken for images.
    pub image_ignore: Vec<String>,
    /// The values that an Operand may set.
    pub parameters: BTreeMap<String, Parameter>,
    /// Values that are worked out in CEL, in order.
    pub values: Vec<NamedValue>,
    /// What must be true of each Operand. One that fails is blocked.
    pub validations: Vec<Validation>,
    /// The manifests, in groups that are selected together.
    pub components: Vec<Component>,
    /// The optional parts.
    pub capabilities: Option<CapabilityList>,
    /// The configuration ConfigMap in the system namespace. Default: the Blueprint's name with `-config`.
    pub config_map: Option<String>,
    /// The certificate authorities that every Operand trusts.
    pub trust: BlueprintTrust,
    /// The namespaces in which it may be installed; `*` matches any text.
    pub allowed_namespaces: Vec<String>,
    /// The namespaces of the manifests that move to the Operand's. Default: the one that holds the workloads.
    pub home_namespaces: Vec<String>,
    /// `Cluster` lets it render objects outside the Operand's namespace.
    pub scope: BlueprintScope,
    /// The account in the system namespace that the controller applies as. Default: fitout-applier.
    pub service_account: Option<String>,
    /// A ConfigMap that has this label, with the value "true", is watched as one with fitout.dev/watch is.
    pub watch_label: Option<String>,
    /// Other kinds that count as Operands.
    pub accepts: Vec<Accepted>,
    /// Paths and their text. `fitout pack` fills it.
    pub files: BTreeMap<String, String>,
    /// More files, each compressed with gzip and written in base64. `fitout pack` uses it when `files` would be too large.
    pub compressed_files: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["clusterServiceVersion"])))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct VersionFrom {
    /// The OLM package whose ClusterServiceVersion gives the version.
    pub cluster_service_version: String,
    /// The namespace that the package is installed in. An installation elsewhere then does not count.
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(crate) enum BlueprintImageSearch {
    PodSpecs,
    #[default]
    Everywhere,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(crate) enum BlueprintScope {
    #[default]
    Namespace,
    Cluster,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["name", "manifests"])))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Component {
    pub name: String,
    /// Files or folders, relative to the Blueprint's file.
    pub manifests: Vec<String>,
    /// Exact container names, and the catalogue entries that they run.
    pub containers: BTreeMap<String, Binding>,
    /// Patterns of variables that hold images, beside RELATED_IMAGE_*.
    pub image_env: Vec<String>,
    /// It is installed only when all of this holds.
    pub when: Condition,
    /// It is left out when all of this holds.
    pub unless: Condition,
    /// Exactly one of the components that name this group must be selected.
    pub one_of: Option<String>,
    /// It is applied once these components are ready. One that is not selected counts as ready.
    pub depends_on: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["expression"])))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Validation {
    /// CEL that must give true.
    pub expression: String,
    /// What the Operand's author is told if it does not.
    pub message: Option<String>,
    /// CEL that gives the message. If it fails, `message` is used.
    pub message_expression: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Binding {
    /// The catalogue entry that it runs by default.
    pub name: Option<String>,
    /// Other entries that an Operand may choose.
    pub choices: Vec<String>,
    /// Whether an Operand may give an image of its own.
    pub pinnable: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Condition {
    /// The platform is one of these.
    pub platforms: Vec<String>,
    /// All of these are enabled.
    pub capabilities: Vec<String>,
    /// All of these are on.
    pub feature_flags: Vec<String>,
    /// Each of these has the value given.
    pub parameters: BTreeMap<String, serde_json::Value>,
    /// This CEL expression is true.
    pub expression: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CapabilityList {
    /// A built-in list, in place of `known`.
    pub preset: Option<Preset>,
    pub known: Vec<KnownCapability>,
    /// The feature flag that must be on to disable a capability at first install.
    pub gate: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(crate) enum Preset {
    OpenShift,
    HyperShift,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["name"])))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct KnownCapability {
    pub name: String,
    /// Whether it is on unless an Operand disables it. Default: true.
    pub default: Option<bool>,
    /// The capabilities that must be on with it.
    pub requires: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["kind"])))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Accepted {
    pub group: String,
    pub kind: String,
    /// Fields of an Operand's spec, and the paths that they are read from. The first path that is present wins.
    pub fields: BTreeMap<String, Vec<String>>,
    /// The controller keeps an Operand for each resource of this kind.
    pub reconcile: bool,
    /// For a cluster-scoped kind, the namespace that it installs into.
    pub namespace: Option<String>,
    /// Paths in the resource's status, each with the CEL expression that gives its value.
    pub status: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["name", "expression"])))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NamedValue {
    /// Manifests use it as ${fitout.values.NAME}, and later expressions as values.NAME.
    pub name: String,
    /// CEL.
    pub expression: String,
}
