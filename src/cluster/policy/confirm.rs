//! Watches lag apart from each other, so the API server confirms what would let a change go further.

use super::pods::read_one;
use super::stored::{Namespace, StoredPolicy, StoredWorkload, namespace_id};
use crate::cluster::api::{ApiObject, Failure};
use crate::cluster::pacing::{Canary, Pace};
use crate::cluster::runtime::{Runtime, each};
use crate::cluster::store::Store;
use crate::object::Id;
use crate::policy::{Pod, WORKLOAD_KINDS};
use std::collections::BTreeSet;

/// Of one workload's pods, and of the workloads that seem to have lost theirs.
const MOST_READ: usize = 10;

/// Brings the store up to date. Gives the workloads whose soak is over, and whose pods it has read since.
pub(super) async fn confirm(
    runtime: &Runtime,
    policy: &StoredPolicy,
    pace: Pace,
) -> Result<BTreeSet<Id>, Failure> {
    let soaked = policy.status.restarts.iter().filter(|restart| {
        let end = Canary::from(*restart).soak_ends_at(pace);
        end.is_some_and(|end| end <= runtime.now())
    });
    let soaked: BTreeSet<Id> = soaked.filter_map(|it| Id::parse(&it.id)).collect();
    let mut doubtful = Vec::from_iter(soaked.iter().flat_map(|it| pods_of(&runtime.store(), it)));
    if policy.status.stable_revision != policy.status.revision {
        doubtful.extend(without_pods(&runtime.store(), policy));
    }
    each(doubtful, async |id| refresh(runtime, &id).await).await?;
    Ok(soaked)
}

fn pods_of(store: &Store, workload: &Id) -> Vec<Id> {
    let own =
        (store.all::<Pod>()).filter(|(_, pod)| pod.workload == *workload && !pod.is_terminating);
    own.take(MOST_READ).map(|(id, _)| id.clone()).collect()
}

/// Their status counts pods that have gone. Until it is current, nothing shows that the change concerns them.
fn without_pods(store: &Store, StoredPolicy { policy, .. }: &StoredPolicy) -> Vec<Id> {
    let mut with_pods = BTreeSet::new();
    with_pods.extend(
        store
            .all::<Pod>()
            .filter(|(_, it)| !it.is_terminating)
            .map(|(_, it)| it.workload.clone()),
    );
    let is_selected = |id: &Id| {
        let namespace = store.get::<Namespace>(&namespace_id(&id.namespace));
        namespace.is_some_and(|it| {
            policy.selects_namespace(&id.namespace, &it.0, &store.system_namespace)
        })
    };
    let lost = (store.all::<StoredWorkload>())
        .filter(|(id, it)| it.counts_pods && !with_pods.contains(id) && is_selected(id));
    lost.take(MOST_READ).map(|(id, _)| id.clone()).collect()
}

async fn refresh(runtime: &Runtime, id: &Id) -> Result<(), Failure> {
    let kind = WORKLOAD_KINDS
        .into_iter()
        .find(|(group, _, kind)| id.is(group, kind));
    let found = read_one(runtime, id, kind.map_or("v1", |(_, version, _)| version)).await?;
    match found.and_then(|it| ApiObject::read(it.to_string(), true).ok()) {
        Some(object) => runtime.store.borrow_mut().answered(id, &object),
        None => runtime.store.borrow_mut().forget(id),
    }
    Ok(())
}
