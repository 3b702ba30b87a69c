//! A watch that lags could hide a crash, so the API server confirms a workload's pods before its soak ends.

use super::pods::read_pod;
use super::stored::StoredPolicy;
use crate::cluster::api::{ApiObject, Failure};
use crate::cluster::pacing::{Canary, Pace};
use crate::cluster::runtime::{Runtime, each};
use crate::object::Id;
use crate::policy::Pod;
use std::collections::BTreeSet;

/// Of one workload. A bad change shows in any of them.
const MOST_PODS: usize = 10;

/// Brings the store up to date with the pods of the workloads whose soak is over, and gives those workloads.
pub(super) async fn confirm(
    runtime: &Runtime,
    policy: &StoredPolicy,
    pace: Pace,
) -> Result<BTreeSet<Id>, Failure> {
    let soaked = policy.status.restarts.iter().filter(|restart| {
        let end = Canary::from(*restart).soak_ends_at(pace);
        end.is_some_and(|end| end <= runtime.now())
    });
    let workloads: BTreeSet<Id> = soaked.filter_map(|it| Id::parse(&it.id)).collect();
    let pods_of = |workload: &Id| {
        let store = runtime.store();
        let own = store
            .all::<Pod>()
            .filter(|(_, pod)| pod.workload == *workload && !pod.is_terminating);
        Vec::from_iter(own.take(MOST_PODS).map(|(id, _)| id.clone()))
    };
    let refresh = async |id: Id| {
        let text = read_pod(runtime, &id).await?.map(|pod| pod.to_string());
        match text.and_then(|text| ApiObject::read(text, true).ok()) {
            Some(pod) => runtime.store.borrow_mut().answered(&id, &pod),
            None => runtime.store.borrow_mut().forget(&id),
        }
        Ok(())
    };
    each(Vec::from_iter(workloads.iter().flat_map(pods_of)), refresh).await?;
    Ok(workloads)
}
