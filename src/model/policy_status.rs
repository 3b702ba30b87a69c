//! What `fitout-admission` reports on a PodPolicy. It also tells every replica which revision pods get.

use super::status::{BundleStatus, StatusCondition, StatusDiagnostic, status_types};
use serde::{Deserialize, Serialize};

status_types! {
    /// What pods get, and which workloads have it. Written by fitout-admission.
    #[serde(default)]
    pub struct PodPolicyStatus {
        /// The generation of the PodPolicy that the conditions describe.
        pub observed_generation: i64,
        /// `Ready`, `Reconciling` and `Stalled`.
        #[cfg_attr(
            feature = "cli",
            schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))
        )]
        pub conditions: Vec<StatusCondition>,
        /// Faults and remarks, the gravest first.
        pub diagnostics: Vec<StatusDiagnostic>,
        /// The last good revision.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub revision: Option<String>,
        /// What new pods get, unless their workload was restarted for `revision`. The two differ during a rollout.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub stable_revision: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bundle: Option<BundleStatus>,
        pub workloads: WorkloadCounts,
        /// The first 50 workloads that are not current, those that failed first.
        pub outdated: Vec<OutdatedWorkload>,
        /// How many running pods lack something because they were admitted without this policy, or with a fault.
        pub unfitted_pods: usize,
        /// The keys of the overrides that match no selected pod.
        pub unused_overrides: Vec<String>,
        /// Where the bundle's ConfigMap cannot be created. Pods there are admitted without it.
        pub namespaces_without_bundle: Vec<String>,
        /// Where the proxy's Secret or a ConfigMap of variables cannot be created. Pods there are admitted without those.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub namespaces_without_variables: Vec<String>,
        /// The restarts that are under way. Each is stored before its workload is changed.
        pub restarts: Vec<WorkloadRestart>,
        /// Hashes of the changes that have passed a soak in this revision.
        pub proven: Vec<String>,
    }

    /// The selected workloads that have pods, by state.
    #[serde(default)]
    pub struct WorkloadCounts {
        pub current: usize,
        pub waiting: usize,
        pub restarting: usize,
        pub failed: usize,
        /// They are out of date, and Fitout does not restart them.
        pub left: usize,
    }

    /// A workload whose pods differ from what they would get, or that is being restarted.
    pub struct OutdatedWorkload {
        /// `group/Kind/namespace/name`.
        pub id: String,
        /// `failed`, `restarting`, `waiting` or `left`.
        pub state: String,
        pub message: String,
    }

    #[serde(default)]
    pub struct WorkloadRestart {
        /// `group/Kind/namespace/name`.
        pub id: String,
        /// The value for the pod template's annotation: the revision, and a number if that is there already.
        pub marker: String,
        /// The workload's generation before the restart.
        pub generation: i64,
        pub attempts: i64,
        /// A hash of what changes in its pods.
        pub change: String,
        /// It counts towards `maxConcurrent`. A workload that did not work before does not.
        pub holds_slot: bool,
        /// Since when it has been ready, in RFC 3339.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ready_since: Option<String>,
    }
}
