//! What selection reports: the capabilities, and the objects that were left out.

use crate::diagnostic::Location;
use serde::Serialize;

/// An object that selection left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Excluded {
    pub id: String,
    pub reason: String,
    /// The disabled capabilities that it needs, when they are the reason.
    pub capabilities: Vec<String>,
    #[serde(flatten)]
    pub at: Location,
}

/// Which optional parts are on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Capabilities {
    /// Sorted by bytes.
    pub enabled: Vec<String>,
    /// The part of `enabled` that was not asked for: it was on before, or an installed object moved under it.
    pub implicit: Vec<String>,
    /// Every capability that exists, sorted by bytes.
    pub known: Vec<CapabilityState>,
}

/// Why one capability is on or off.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct CapabilityState {
    pub name: String,
    pub enabled: bool,
    /// Whether an Operand may list it as enabled or disabled.
    pub switchable: bool,
    pub requires: Vec<String>,
    pub reason: String,
    /// The ids of the objects that need it, and so are left out while it is off.
    pub objects: Vec<String>,
}

/// What one of a Blueprint's values came to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ValueDecision {
    pub name: String,
    pub expression: String,
    /// JSON. It is withheld if it depends on a parameter, and the Blueprint puts parameters in a Secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(flatten)]
    pub at: Location,
}

/// Whether a component that has a condition is installed, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ComponentDecision {
    pub name: String,
    pub selected: bool,
    pub reason: String,
    #[serde(flatten)]
    pub at: Location,
}

/// Whether one of a Blueprint's validations holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ValidationDecision {
    pub expression: String,
    pub holds: bool,
    #[serde(flatten)]
    pub at: Location,
}

/// What an expression has asked about the cluster.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ClusterFact {
    /// An API, `cluster.apis` or `cluster.version`.
    pub name: String,
    pub value: String,
    /// A phrase, such as "the cluster".
    pub source: String,
}

/// A selected component that waits for others.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ComponentDependencies {
    pub name: String,
    pub depends_on: Vec<String>,
}
