//! What the settings step reports.

use crate::diagnostic::Location;
use serde::Serialize;

/// Where one key of a `fitout.dev/data-from` ConfigMap came from. Values are not repeated here.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct SettingDecision {
    pub object: String,
    pub key: String,
    /// The id of the ConfigMap that won.
    pub source: String,
    #[serde(flatten)]
    pub at: Location,
}
