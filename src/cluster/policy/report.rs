//! A PodPolicy's state, as counts, a list, conditions and metrics.

use super::BUSY_POLL;
use super::restarts::{Phase, Restarts};
use super::stored::StoredPolicy;
use crate::cluster::clock::parse_time;
use crate::cluster::conditions::{Readiness, State};
use crate::cluster::events::shorten;
use crate::cluster::pacing::{Progress, WAY_ON};
use crate::cluster::protocol::Sample;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{BundleStatus, OutdatedWorkload, PodPolicyStatus, WorkloadCounts};
use crate::object::Id;
use crate::policy::{Revision, SelectedWorkloads};
use std::rc::Rc;

const MOST_LISTED: usize = 50;

pub(super) fn describe(
    status: &mut PodPolicyStatus,
    restarts: &Restarts<'_>,
    earlier: &[Rc<Revision>],
) {
    let (revision, selected, states) = (
        restarts.members.latest,
        restarts.members.selected,
        &restarts.phases,
    );
    let of_state = |wanted| {
        states
            .iter()
            .filter(move |(_, (state, _))| *state == wanted)
    };
    status.workloads = WorkloadCounts {
        current: selected
            .workloads
            .keys()
            .filter(|id| !states.contains_key(id))
            .count(),
        waiting: of_state(Phase::Waiting).count(),
        restarting: of_state(Phase::Restarting).count(),
        failed: of_state(Phase::Failed).count(),
        left: of_state(Phase::Left).count(),
    };
    let names = [
        (Phase::Failed, "failed"),
        (Phase::Restarting, "restarting"),
        (Phase::Waiting, "waiting"),
        (Phase::Left, "left"),
    ];
    let listed = names.into_iter().flat_map(|(state, name)| {
        of_state(state).map(move |(id, (_, text))| OutdatedWorkload {
            id: id.to_string(),
            state: name.into(),
            message: shorten(text),
        })
    });
    status.outdated = listed.take(MOST_LISTED).collect();
    describe_bundles(status, revision, selected, earlier);
    status.unfitted_pods = if revision.policy.is_enforced() {
        selected.unfitted_pods
    } else {
        0
    };
    status.unused_overrides = selected
        .unused_overrides
        .iter()
        .take(MOST_LISTED)
        .cloned()
        .collect();
}

/// A bundle outlives its revision for as long as a pod has it, so what status says of it is kept.
fn describe_bundles(
    status: &mut PodPolicyStatus,
    latest: &Revision,
    selected: &SelectedWorkloads,
    earlier: &[Rc<Revision>],
) {
    let named = |it: &Revision| {
        let bundle = it.bundle.as_ref()?;
        Some((
            bundle.name().to_owned(),
            BundleStatus::from(&bundle.summary),
        ))
    };
    let (next, reported) = (
        named(latest),
        status.bundle_name.take().zip(status.bundle.take()),
    );
    let is_older = |(name, _): &(String, _)| {
        selected.companions.contains(name) && next.as_ref().is_none_or(|(next, _)| next != name)
    };
    let older = reported
        .into_iter()
        .chain(earlier.iter().filter_map(|it| named(it)))
        .find(is_older);
    status.next_bundle = older.as_ref().and(next.clone()).map(|(_, bundle)| bundle);
    (status.bundle_name, status.bundle) = older.or(next).unzip();
}

/// What keeps the latest revision from becoming stable, if only proof that nothing is about to give does.
fn missing_proof(status: &PodPolicyStatus, restarts: &Restarts<'_>) -> Option<String> {
    status
        .released
        .as_ref()
        .filter(|it| Some(&it.revision) == status.revision.as_ref())?;
    let mut suspects = restarts.suspects().peekable();
    if suspects.peek().is_none() && !status.proofs.tried.is_empty() {
        return Some("a change has failed in a workload that no longer has it, and no pod has proven it since".into());
    }
    let (id, ..) = suspects.find(|(_, holder, _)| holder.progress == Progress::Idle)?;
    Some(format!(
        "a change waits for proof from the new pods of {}",
        id.label()
    ))
}

pub(super) fn unproven(status: &PodPolicyStatus, restarts: &Restarts<'_>) -> Option<Diagnostic> {
    Some(Diagnostic::note(Code::ChangeUnproven, missing_proof(status, restarts)?).help(WAY_ON))
}

pub(super) fn unreachable(why: &str) -> Diagnostic {
    Diagnostic::error(Code::WebhookUnreachable, why).help(
        "nothing is restarted until this is mended; check the firewall from the control plane to the replicas' port 8443, \
         and that the roles in `deploy/admission` are applied",
    )
}

pub(super) fn restarting(status: &PodPolicyStatus) -> Vec<Id> {
    let listed = status.outdated.iter().filter(|it| it.state == "restarting");
    listed.filter_map(|it| Id::parse(&it.id)).collect()
}

/// Whether it has been ready with this revision.
pub(super) fn was_ready(stored: &StoredPolicy, status: &PodPolicyStatus) -> bool {
    let mut conditions = stored.status.conditions.iter();
    stored.status.stable_revision == status.stable_revision
        && conditions.any(|it| it.kind == "Ready" && it.status == "True")
}

pub(super) fn readiness(status: &PodPolicyStatus, restarts: &Restarts<'_>) -> Readiness {
    let readiness = of_rollout(status, restarts);
    match &restarts.members.latest.absent_configuration {
        Some(id) if readiness.state == State::Ready => readiness.lacking_configuration(id),
        _ => readiness,
    }
}

fn of_rollout(status: &PodPolicyStatus, restarts: &Restarts<'_>) -> Readiness {
    let WorkloadCounts {
        current,
        waiting,
        restarting,
        failed,
        left,
    } = status.workloads;
    let ready = |message: &str| Readiness::new(State::Ready, "RolledOut", message);
    if !restarts.members.latest.policy.is_enforced() {
        let message = format!("{left} of {} workloads would change", left + current);
        return Readiness::new(State::Ready, "Audited", &message);
    }
    let is_failure = |(id, (phase, _)): &(&Id, &(Phase, String))| {
        *phase == Phase::Failed && restarts.slots.holders.contains_key(id)
    };
    if let Some((id, (_, why))) = restarts.phases.iter().find(is_failure) {
        return Readiness::new(
            State::Blocked,
            "RolloutFailed",
            &format!("{}: {why}", id.label()),
        );
    }
    let is_released = status
        .released
        .as_ref()
        .is_some_and(|it| Some(&it.revision) == status.revision.as_ref());
    let is_pending = waiting > 0 || status.stable_revision != status.revision && !is_released;
    if let Some((reason, message)) = restarts.pace.stop(false).filter(|_| is_pending) {
        return Readiness::new(State::Waiting, reason, &message);
    }
    match missing_proof(status, restarts) {
        Some(proof) if restarting == 0 => {
            Readiness::new(State::Waiting, "Unproven", &format!("{proof}; {WAY_ON}"))
        }
        _ if is_pending || restarting > 0 => {
            let message = format!("workloads restarting: {restarting}; waiting: {waiting}");
            Readiness::new(State::Progressing, "RollingOut", &message)
        }
        _ if failed > 0 => ready(&format!(
            "workloads that did not work before, and still do not: {failed}"
        )),
        _ if left > 0 => ready(&format!(
            "new pods are fitted; workloads that keep their old pods: {left}"
        )),
        _ => ready("all is rolled out"),
    }
}

/// When time alone may change how the rollout stands.
pub(super) fn next_look(status: &PodPolicyStatus, restarts: &Restarts<'_>) -> Option<i64> {
    let is_moving = status.workloads.restarting + restarts.slots.count_moving() > 0;
    let is_waiting = status.workloads.waiting > 0 && restarts.pace.stop(false).is_none();
    let awaits_pods = status.restarts.iter().any(|it| it.podless_since.is_some());
    let soon = (is_moving || is_waiting || awaits_pods).then_some(restarts.members.now + BUSY_POLL);
    soon.or(restarts.pace.opens_at())
}

pub(super) fn gauges(policy: &str, status: &PodPolicyStatus) -> Vec<Sample> {
    let WorkloadCounts {
        current,
        waiting,
        restarting,
        failed,
        left,
    } = status.workloads;
    let counts = [
        ("current", current),
        ("waiting", waiting),
        ("restarting", restarting),
        ("failed", failed),
        ("left", left),
    ];
    let expiry = status
        .bundle
        .as_ref()
        .and_then(|bundle| parse_time(bundle.next_expiry.as_deref()?));
    let is_stalled = status
        .conditions
        .iter()
        .any(|it| it.kind == "Stalled" && it.status == "True");
    let is_unreachable =
        (status.diagnostics.iter()).any(|it| it.code == Code::WebhookUnreachable.as_str());
    let values = [
        ("stalled", Some(f64::from(is_stalled))),
        ("webhook_unreachable", Some(f64::from(is_unreachable))),
        ("unfitted_pods", Some(status.unfitted_pods as f64)),
        (
            "unused_overrides",
            Some(status.unused_overrides.len() as f64),
        ),
        (
            "certificate_expiry_timestamp_seconds",
            expiry.map(|at| (at / 1000) as f64),
        ),
    ];
    let own = values.into_iter().filter_map(|(name, value)| {
        Some(Sample::new(
            &format!("fitout_policy_{name}"),
            &[policy],
            value?,
        ))
    });
    own.chain(counts.map(|(state, count)| {
        Sample::new("fitout_policy_workloads", &[policy, state], count as f64)
    }))
    .collect()
}
