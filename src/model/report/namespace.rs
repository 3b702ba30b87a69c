//! What the namespace step reports.

use serde::Serialize;

/// The namespace move, when there was one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct NamespaceMove {
    /// The home namespaces.
    pub from: Vec<String>,
    pub to: String,
    /// The moves to other namespaces, which `namespaceMap` asks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<NamespaceMove>,
}
