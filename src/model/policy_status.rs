//! What `fitout-admission` reports on a PodPolicy. It also tells every replica which revision pods get.

use super::status::{
    BundleStatus, Proofs, RolloutChange, StatusCondition, StatusDiagnostic, status_types,
};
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
        /// The last proven revision, which pods get until their workload's turn. Absent until the first is proven.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub stable_revision: Option<String>,
        /// The revisions between those two that workloads are still on.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub interim_revisions: Vec<String>,
        /// The bundle that pods have. Of several, it is the one that they have had for longest.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bundle: Option<BundleStatus>,
        /// The name of that bundle's ConfigMap.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bundle_name: Option<String>,
        /// The bundle of `revision`, if that is another.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub next_bundle: Option<BundleStatus>,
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
        /// The owners that keep replacing a pod whose image is changed. The images of their pods are left as they are.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub owners_keeping_images: Vec<PodOwner>,
        /// The restarts that are under way. Each is stored before its workload is changed.
        pub restarts: Vec<WorkloadRestart>,
        /// Hashes of the sets of images that have passed a soak in this revision.
        pub proven: Vec<String>,
        /// What is known of the changes since `stableRevision`.
        #[serde(skip_serializing_if = "Proofs::is_empty")]
        pub proofs: Proofs,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub released: Option<ReleasedRevision>,
    }

    #[serde(default)]
    pub struct PodOwner {
        /// `group/Kind/namespace/name`.
        pub id: String,
        /// It has also replaced a pod whose image was corrected because it could not be pulled, so no more are corrected.
        pub undoes_healing: bool,
    }

    /// A revision that is not stable yet, and that new pods get unless they would gain a change that is in doubt.
    #[serde(default)]
    pub struct ReleasedRevision {
        pub revision: String,
        /// The keys of the changes that are in doubt.
        pub withheld: Vec<String>,
        /// A workload has failed, so every change that is not proven is in doubt.
        pub proven_only: bool,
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
        /// The value for the pod template's annotation: the revision, and a number if it may have had that before.
        pub marker: String,
        /// The revision that its pods get, if `marker` names another.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub revision: Option<String>,
        /// The workload's generation before the restart.
        pub generation: i64,
        pub attempts: i64,
        /// The last attempt has not been written to the workload, so it does not count if that changes first.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub is_unsent: bool,
        /// A hash of what changes in its pods.
        pub change: String,
        /// What it gets, and pods have to prove.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub changes: Vec<RolloutChange>,
        /// It counts towards `maxConcurrent`.
        pub holds_slot: bool,
        /// It keeps its slot until it has been ready for `policy.rollout.soak`.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub soaks: bool,
        /// It did not work before, so its failure says nothing of the change.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub was_broken: bool,
        /// It is not restarted. The pods that it makes from now on get the revision.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub is_for_new_pods: bool,
        /// Since when it has been ready, in RFC 3339.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub ready_since: Option<String>,
        /// Since when it has had no pods, if it is known only by those.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub podless_since: Option<String>,
    }
}

impl Proofs {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl WorkloadRestart {
    pub fn revision(&self) -> &str {
        self.revision
            .as_deref()
            .unwrap_or(revision_in(&self.marker))
    }
}

/// The revision that the value of a pod template's annotation names.
pub(crate) fn revision_in(marker: &str) -> &str {
    marker
        .split_once('-')
        .map_or(marker, |(revision, _)| revision)
}
