//! PodPolicies: what a pod gets as it is admitted, and which running pods differ from that.
//!
//! A [`Revision`] is a policy with its configuration and bundle, checked. It fits one pod at a time, and leaves a
//! record on the pod that is enough to undo that. So a running pod can be fitted afresh, and the two records compared.

mod budget;
mod fit;
mod holds;
mod parts;
mod pod_state;
mod population;
mod record;
mod revision;
mod selected;
mod snapshot;
mod workload;

pub(crate) use budget::Budget;
pub(crate) use fit::Surroundings;
pub(crate) use parts::Part;
pub(crate) use pod_state::{PodFault, PodHealth};
pub(crate) use population::{
    Pod, Population, Shape, cron_job_of, is_skipped, labels_of, shape_of, workload_of,
};
pub(crate) use record::{POLICY, REVISION, ROLLOUT_REVISION, Record, SKIP};
pub(crate) use revision::Revision;
pub(crate) use selected::{PodGroup, SelectedWorkloads, WorkloadState};
pub(crate) use snapshot::CLUSTER_INPUTS;
pub(crate) use workload::{ARGO_ROLLOUT, WORKLOAD_KINDS, Workload, is_argo_rollout, pod_of};
