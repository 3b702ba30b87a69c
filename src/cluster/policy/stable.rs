//! Which revision a pod gets, and when the latest becomes the stable one.
//!
//! The leader writes these fields of a policy's status, and each reviewer reads them.

use super::restarts::Restarts;
use super::revisions;
use crate::cluster::pacing::{Pace, Progress};
use crate::cluster::store::Store;
use crate::model::{PodPolicyStatus, Proofs, ReleasedRevision, revision_in};
use crate::object::{Id, Object};
use crate::policy::{
    Part, ROLLOUT_REVISION, Revision, Surroundings, cron_job_of, is_argo_rollout, labels_of,
    marker_in, revision_of, workload_of,
};
use std::collections::BTreeSet;
use std::rc::Rc;

use super::stored::{Namespace, StoredPolicy, namespace_id};

/// Names the next revision. With `restart`, pods keep getting what they get until their workload's turn.
pub(super) fn publish(
    status: &mut PodPolicyStatus,
    next: &Revision,
    stable: Option<&Rc<Revision>>,
    now: i64,
) {
    let is_paced = next.policy.spec.restart && next.policy.is_enforced();
    let stable = stable
        .filter(|it| it.policy.is_enforced())
        .map(|it| it.id.clone());
    let is_held = next.policy.is_enforced()
        && stable.is_some()
        && Pace::at(&next.pace, now).stop(false).is_some();
    let former = status.revision.replace(next.id.clone());
    (status.interim_revisions)
        .extend(former.filter(|it| Some(it) != status.stable_revision.as_ref()));
    status.interim_revisions.retain(|id| *id != next.id);
    status.stable_revision = stable;
    status.proven.clear();
    status.proofs.tried.clear();
    if !is_paced {
        status.restarts.clear();
    }
    if !is_paced && !is_held || status.stable_revision == status.revision {
        make_stable(status);
    }
}

pub(super) fn make_stable(status: &mut PodPolicyStatus) {
    status.stable_revision.clone_from(&status.revision);
    (status.interim_revisions, status.released) = Default::default();
}

/// Lets new pods have the latest revision, as far as it is proven, once no workload is about to be restarted for it.
pub(super) fn advance(status: &mut PodPolicyStatus, restarts: &Restarts<'_>) {
    let Restarts { members, slots, .. } = restarts;
    if members.is_stable() {
        if slots.holders.is_empty() && restarts.wanted.is_empty() {
            status.proofs = Proofs::default();
        }
        return;
    }
    let mut withheld = BTreeSet::from_iter(restarts.suspects().map(|(.., key)| key));
    withheld.extend(
        restarts
            .wanted
            .iter()
            .filter(|key| !slots.is_trusted(key))
            .cloned(),
    );
    let tried = if restarts.pace.waits_for_pods {
        slots.proofs.tried.as_slice()
    } else {
        &[]
    };
    withheld.extend(tried.iter().cloned());
    // A first revision that changes nothing for anyone has nothing to wait for.
    let is_open = restarts.pace.stop(false).is_none()
        || members.stable.is_none() && restarts.wanted.is_empty();
    let is_done =
        restarts.may_restart && is_open && !restarts.has_restarts_due && slots.count_moving() == 0;
    let has_failed = !tried.is_empty()
        || restarts
            .suspects()
            .any(|(_, holder, _)| holder.progress != Progress::Idle);
    // Before the first there is no proven revision for new pods to get. So it waits only for those that have yet to get it.
    let is_first = members.stable.is_none()
        && !has_failed
        && restarts.followers == 0
        && slots.line_length() == 0
        && status
            .restarts
            .iter()
            .all(|it| it.is_for_new_pods || !it.holds_slot);
    if is_done && is_first {
        status.restarts.retain(|restart| !restart.is_for_new_pods);
    }
    if is_done && (withheld.is_empty() || is_first) {
        return make_stable(status);
    }
    let latest = &members.latest.id;
    if is_done
        || status
            .released
            .as_ref()
            .is_some_and(|it| it.revision == *latest)
    {
        status.released = Some(ReleasedRevision {
            revision: latest.clone(),
            withheld: withheld.into_iter().collect(),
            proven_only: has_failed,
        });
    }
    let markers = members
        .workloads
        .values()
        .filter_map(|it| it.workload.marker(&members.latest.policy.name));
    let used: BTreeSet<&str> = (markers.map(revision_in))
        .chain(status.restarts.iter().map(|it| it.revision()))
        .chain(status.released.iter().map(|it| it.revision.as_str()))
        .collect();
    let kept = status
        .interim_revisions
        .iter()
        .filter(|id| used.contains(id.as_str()));
    status.interim_revisions = kept.cloned().collect();
}

/// The policies whose latest revisions select the pod. That of `called` does, as the API server has called its webhook.
pub(crate) fn selecting(store: &Store, pod: &Object, called: &str) -> Vec<Rc<StoredPolicy>> {
    // The watch may not have shown a new namespace yet, but each webhook is called in its turn.
    let is_known = store
        .get::<Namespace>(&namespace_id(pod.namespace()))
        .is_some();
    let all = store.all::<StoredPolicy>().filter(|(id, it)| {
        let latest = || revisions::get(store, &id.name, it.status.revision.as_deref());
        id.name == called
            || (is_known || revision_of(pod, &id.name).is_some())
                && latest().is_some_and(|it| it.policy.is_enforced() && selects(store, &it, pod))
    });
    all.map(|(_, it)| it).collect()
}

/// What each of these policies gives a new pod.
pub(crate) fn revisions_for(
    store: &Store,
    policies: &[Rc<StoredPolicy>],
    pod: &Object,
    surroundings: Surroundings<'_>,
) -> Result<Vec<Rc<Revision>>, &'static str> {
    let stable = (policies.iter()).filter_map(|it| {
        revisions::get(store, &it.policy.name, it.status.stable_revision.as_deref())
    });
    let beside = Vec::from_iter(stable.filter(|it| policies.len() > 1 && selects(store, it, pod)));
    let given = policies
        .iter()
        .map(|it| revision_for(store, it, pod, &beside, surroundings));
    given.filter_map(Result::transpose).collect()
}

/// A pod gets a change that is not proven only if its workload holds a slot for that.
fn revision_for(
    store: &Store,
    StoredPolicy { policy, status, .. }: &StoredPolicy,
    pod: &Object,
    beside: &[Rc<Revision>],
    surroundings: Surroundings<'_>,
) -> Result<Option<Rc<Revision>>, &'static str> {
    let policy = &policy.name;
    let get = |id: Option<&str>| revisions::get(store, policy, id);
    let (latest, stable) = (
        get(status.revision.as_deref()),
        get(status.stable_revision.as_deref()),
    );
    if latest.as_ref().is_some_and(|it| !it.policy.is_enforced()) {
        return Ok(None);
    }
    if status.revision == status.stable_revision
        || status.stable_revision.is_some() && stable.is_none()
    {
        return latest.map(Some).ok_or("no revision is loaded");
    }
    let stable = stable.filter(|it| selects(store, it, pod));
    let candidate = |id: &str| {
        let is_kept = status.revision.as_deref() == Some(id)
            || status.interim_revisions.iter().any(|it| it == id);
        get(Some(id)).filter(|_| is_kept)
    };
    let marker = pod
        .annotation(ROLLOUT_REVISION)
        .and_then(|it| marker_in(it, policy));
    if let Some(own) = revision_in_slot(status, pod, marker).and_then(candidate) {
        return Ok(Some(own));
    }
    let gains_only = |revision: &Revision, is_allowed: &dyn Fn(&str) -> bool| {
        let gains = revision.gains(stable.as_deref(), pod, beside, surroundings);
        gains.iter().map(Part::key).all(|key| is_allowed(&key))
    };
    let is_proven = |key: &str| status.proofs.is_proven(key);
    let marked = marker
        .map(revision_in)
        .and_then(candidate)
        .filter(|it| gains_only(it, &is_proven));
    let released = || {
        let released = status.released.as_ref()?;
        let is_allowed = |key: &str| {
            released.withheld.iter().all(|it| it != key)
                && (is_proven(key) || !released.proven_only)
        };
        candidate(&released.revision).filter(|it| gains_only(it, &is_allowed))
    };
    Ok(marked.or_else(released).or(stable.clone()))
}

/// The pods of a Deployment's earlier template stay as they are, or a bad change could take all of them.
fn revision_in_slot<'a>(
    status: &'a PodPolicyStatus,
    pod: &Object,
    marker: Option<&str>,
) -> Option<&'a str> {
    let workload = workload_of(pod, &Id::new("", "Pod", pod.namespace(), ""))?;
    let id = cron_job_of(&workload).unwrap_or(workload);
    let text = id.to_string();
    let restart = status.restarts.iter().find(|it| it.id == text)?;
    let is_meant =
        restart.is_for_new_pods || is_argo_rollout(&id) || marker == Some(&restart.marker);
    is_meant.then(|| restart.revision())
}

/// The latest revision may select more than the stable one does.
fn selects(store: &Store, revision: &Revision, pod: &Object) -> bool {
    let (policy, name) = (&revision.policy, pod.namespace());
    let namespace = store.get::<Namespace>(&namespace_id(name));
    policy.spec.pod_selector.matches(&labels_of(pod))
        && namespace.is_none_or(|it| policy.selects_namespace(name, &it.0, &store.system_namespace))
}
