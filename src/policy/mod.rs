//! PodPolicies: what a pod gets as it is admitted, and which running pods differ from that.
//!
//! A [`Revision`] is a policy with its configuration and bundle, checked. It fits one pod at a time, and leaves a
//! record on the pod that is enough to undo that. So a running pod can be fitted afresh, and the two records compared.

mod blanks;
mod budget;
mod circumstances;
mod combination;
mod fit;
mod holds;
mod marker;
mod parts;
mod pod_state;
mod population;
mod record;
mod revision;
mod selected;
mod shape;
mod share;
mod snapshot;
mod update;
mod workload;

pub(crate) use budget::Budget;
pub(crate) use fit::{FittedPod, Surroundings};
pub(crate) use marker::{ROLLOUT_REVISION, marker_in, with_marker};
pub(crate) use parts::Part;
pub(crate) use pod_state::{PodFault, PodHealth};
pub(crate) use population::{Pod, Population, cron_job_of, is_skipped, workload_of};
pub(crate) use record::{POLICY, REVISION, Record, SKIP, labels_of, revision_of};
pub(crate) use revision::Revision;
pub(crate) use selected::{PodGroup, SelectedWorkloads, WorkloadState};
pub(crate) use shape::{Shape, shape_of};
pub(crate) use snapshot::CLUSTER_INPUTS;
pub(crate) use workload::{ARGO_ROLLOUT, WORKLOAD_KINDS, Workload, is_argo_rollout, pod_of};
