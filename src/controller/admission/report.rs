//! A PodPolicy's state, as counts, a list and conditions.

use super::pacing::{State, States};
use crate::controller::conditions::Readiness;
use crate::controller::outcome::{OperandState, shorten};
use crate::model::{OutdatedWorkload, PodPolicyStatus, WorkloadCounts};
use crate::policy::{Revision, Survey};

const MOST_LISTED: usize = 50;

pub(super) fn describe(status: &mut PodPolicyStatus, revision: &Revision, survey: &Survey, states: &States) {
    let of_state = |wanted| states.iter().filter(move |(_, (state, _))| *state == wanted);
    status.workloads = WorkloadCounts {
        current: survey.workloads.keys().filter(|id| !states.contains_key(id)).count(),
        waiting: of_state(State::Waiting).count(),
        restarting: of_state(State::Restarting).count(),
        failed: of_state(State::Failed).count(),
        left: of_state(State::Left).count(),
    };
    let names = [
        (State::Failed, "failed"),
        (State::Restarting, "restarting"),
        (State::Waiting, "waiting"),
        (State::Left, "left"),
    ];
    let listed = names.into_iter().flat_map(|(state, name)| {
        of_state(state).map(move |(id, (_, text))| OutdatedWorkload {
            id: id.to_string(),
            state: name.into(),
            message: shorten(text),
        })
    });
    status.outdated = listed.take(MOST_LISTED).collect();
    status.bundle = revision.bundle.as_ref().map(|bundle| (&bundle.summary).into());
    status.unfitted_pods = if revision.policy.is_enforced() { survey.unfitted_pods } else { 0 };
    status.unused_overrides = survey.unused_overrides.iter().take(MOST_LISTED).cloned().collect();
}

pub(super) fn readiness(
    status: &PodPolicyStatus,
    revision: &Revision,
    states: &States,
    is_under_way: bool,
) -> Readiness {
    let WorkloadCounts { current, waiting, restarting, failed, left } = status.workloads;
    let failure = states.iter().find(|(_, (state, _))| *state == State::Failed).filter(|_| is_under_way);
    let (state, reason, message) = match failure {
        _ if !revision.policy.is_enforced() => {
            (OperandState::Ready, "Audited", format!("{left} of {} workloads would change", left + current))
        }
        Some((id, (_, why))) => (OperandState::Blocked, "RolloutFailed", format!("{}: {why}", id.label())),
        None if revision.pace.paused && (is_under_way || status.stable_revision != status.revision) => {
            (OperandState::Waiting, "Paused", "a change is held back: `policy.rollout.paused` is set".into())
        }
        None if is_under_way => {
            (OperandState::Progressing, "RollingOut", format!("workloads restarting: {restarting}; waiting: {waiting}"))
        }
        None if failed > 0 => (
            OperandState::Ready,
            "RolledOut",
            format!("workloads that did not work before, and still do not: {failed}"),
        ),
        None if left > 0 => (
            OperandState::Ready,
            "RolledOut",
            format!("new pods are fitted; workloads that keep their old pods: {left}"),
        ),
        None => (OperandState::Ready, "RolledOut", "all is rolled out".into()),
    };
    Readiness::new(state, reason, &message)
}
