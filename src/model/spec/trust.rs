//! What Blueprints and Operands say about certificate authorities.

use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct BlueprintTrust {
    pub sources: Vec<TrustSource>,
    /// The clients whose variables are set: openssl, go, python, node, curl, wget, git, aws, grpc, java. Default: all.
    pub clients: Vec<String>,
    /// The containers that get the bundle. Default: all.
    pub containers: Vec<String>,
    /// Leave expired certificates out of the bundle.
    pub drop_expired: bool,
    /// Do not add Mozilla's public roots to the bundle.
    pub private_only: bool,
    /// The name of the bundle's volume. Default: fitout-ca-bundle. A manifest may then hold the volume, its mounts and
    /// its variables itself, and loses them where there is no bundle.
    pub volume: Option<String>,
    /// Labels for the bundle's ConfigMap. A value may hold ${fitout.name}.
    pub labels: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct OperandTrust {
    /// Added to the Blueprint's.
    pub sources: Vec<TrustSource>,
    /// Do not add Mozilla's public roots to the bundle.
    pub private_only: bool,
    /// Unmount the bundle when optional sources leave no certificate. By default the last bundle stays.
    pub allow_empty: bool,
}

/// A ConfigMap, a Secret, or inline PEM.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct TrustSource {
    /// A ConfigMap in the Operand's namespace.
    pub config_map: Option<String>,
    /// In a PodPolicy only: a Secret in the system namespace.
    pub secret: Option<String>,
    /// The keys to read. Default: a Secret's ca.crt; a ConfigMap's ca-bundle.crt, or all its keys if it is optional.
    pub keys: Vec<String>,
    /// Certificates in PEM.
    pub inline: Option<String>,
    /// It may be absent, and a fault in it is a warning.
    pub optional: bool,
    /// In a Blueprint only: the ConfigMap is in the system namespace.
    pub system: bool,
    /// If set, it must be the Operand's own. It lets an accepted kind's request for another namespace be refused.
    pub namespace: Option<String>,
}
