//! What the controller reports on a Blueprint. Tenants may read it, so it names no Operand.

use super::status::{StatusCondition, StatusDiagnostic, status_types};
use serde::{Deserialize, Serialize};

status_types! {
    /// Whether it can be used, and how its Operands stand. Written by the controller.
    #[serde(default)]
    pub struct BlueprintStatus {
        /// The generation of the Blueprint that the conditions describe.
        pub observed_generation: i64,
        /// `Ready`, `Reconciling` and `Stalled`. They say whether the Blueprint itself has an error.
        #[cfg_attr(
            feature = "cli",
            schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))
        )]
        pub conditions: Vec<StatusCondition>,
        /// Its faults, the gravest first.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub diagnostics: Vec<StatusDiagnostic>,
        /// The kinds that it serves, each as `KIND.GROUP`. No other Blueprint can take one of them.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub reconciles: Vec<String>,
        /// Absent if the controller serves only one namespace.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub rollout: Option<BlueprintRollout>,
    }

    /// How many of its Operands are in each state.
    #[serde(default)]
    pub struct BlueprintRollout {
        /// `Complete`, `Progressing`, `Waiting` if a change is held back, `Stopped` if an Operand fails with a shared
        /// change, or `Stalled` if nothing is under way and some Operands are stalled.
        pub state: String,
        pub operands: i64,
        pub ready: i64,
        pub progressing: i64,
        pub waiting: i64,
        pub stalled: i64,
    }
}
