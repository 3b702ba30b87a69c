//! A PodPolicy's state, as counts, a list, conditions and metrics.

use super::restarts::{Phase, Phases};
use crate::cluster::clock::parse_time;
use crate::cluster::conditions::{Readiness, State};
use crate::cluster::events::shorten;
use crate::cluster::protocol::Sample;
use crate::model::{OutdatedWorkload, PodPolicyStatus, WorkloadCounts};
use crate::policy::{Revision, SelectedWorkloads};

const MOST_LISTED: usize = 50;

pub(super) fn describe(
    status: &mut PodPolicyStatus,
    revision: &Revision,
    selected: &SelectedWorkloads,
    states: &Phases,
) {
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
    status.bundle = revision
        .bundle
        .as_ref()
        .map(|bundle| (&bundle.summary).into());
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

pub(super) fn readiness(
    status: &PodPolicyStatus,
    revision: &Revision,
    states: &Phases,
    is_under_way: bool,
) -> Readiness {
    let WorkloadCounts {
        current,
        waiting,
        restarting,
        failed,
        left,
    } = status.workloads;
    let failure = states
        .iter()
        .find(|(_, (state, _))| *state == Phase::Failed)
        .filter(|_| is_under_way);
    let (state, reason, message) = match failure {
        _ if !revision.policy.is_enforced() => (
            State::Ready,
            "Audited",
            format!("{left} of {} workloads would change", left + current),
        ),
        Some((id, (_, why))) => (
            State::Blocked,
            "RolloutFailed",
            format!("{}: {why}", id.label()),
        ),
        None if revision.pace.paused
            && (is_under_way || status.stable_revision != status.revision) =>
        {
            (
                State::Waiting,
                "Paused",
                "a change is held back: `policy.rollout.paused` is set".into(),
            )
        }
        None if is_under_way => (
            State::Progressing,
            "RollingOut",
            format!("workloads restarting: {restarting}; waiting: {waiting}"),
        ),
        None if failed > 0 => (
            State::Ready,
            "RolledOut",
            format!("workloads that did not work before, and still do not: {failed}"),
        ),
        None if left > 0 => (
            State::Ready,
            "RolledOut",
            format!("new pods are fitted; workloads that keep their old pods: {left}"),
        ),
        None => (State::Ready, "RolledOut", "all is rolled out".into()),
    };
    Readiness::new(state, reason, &message)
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
    let values = [
        ("stalled", Some(f64::from(is_stalled))),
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
