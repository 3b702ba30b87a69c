//! What the steps that add to pods report: the CA bundle, the proxy and pull secrets.

use crate::diagnostic::Location;
use serde::Serialize;

/// What one step added to the pods of one object, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct PodDecision {
    /// The id of the workload, or of the resource that describes pods.
    pub object: String,
    /// Whether any of its containers got the addition.
    pub applied: bool,
    /// The variables that were set, or the pull secrets that were added.
    pub names: Vec<String>,
    /// A phrase that says how, or why not.
    pub reason: String,
    /// Where the object is written, or the annotation that opts it out.
    #[serde(flatten)]
    pub at: Location,
}

impl PodDecision {
    pub(crate) fn applied(
        object: String,
        names: Vec<String>,
        reason: String,
        at: Location,
    ) -> Self {
        Self {
            object,
            applied: true,
            names,
            reason,
            at,
        }
    }

    pub(crate) fn skipped(object: String, reason: &str, at: Location) -> Self {
        Self {
            object,
            applied: false,
            names: Vec::new(),
            reason: reason.into(),
            at,
        }
    }
}

/// The proxy that pods use. A password is shown as `***`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ProxySummary {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub http_proxy: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub https_proxy: Option<String>,
    /// What every pod reaches directly. Each also gets the Services of its namespace, and its container's own entries.
    pub no_proxy: Vec<String>,
    /// A phrase that says where the addresses come from.
    pub reason: String,
    #[serde(flatten)]
    pub at: Location,
    pub workloads: Vec<PodDecision>,
}
