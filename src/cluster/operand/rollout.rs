//! An Operand's part in a rollout, as its `status.rollout` stores it.

use crate::cluster::pacing::{Canary, Holder, Observation, Pace, Progress};
use crate::model::{OperandStatus, Proofs, RolloutStatus, RolloutTrial};

/// How long after it became ready a crash is still blamed on the change, in milliseconds.
const WATCHED_FOR: i64 = 10 * 60_000;

/// `None` until a first install has been applied in whole, as nothing runs yet that pacing could protect.
pub(super) fn last_rollout(status: &OperandStatus) -> Option<&RolloutStatus> {
    let is_undescribed = status.images.is_empty() && status.version.is_none();
    let is_interrupted = is_undescribed && status.inventory.iter().any(|entry| entry.uid.is_none());
    status
        .rollout
        .as_ref()
        .filter(|last| last.complete || last.holds_place || !is_interrupted)
}

/// The trial for which it holds a slot.
pub(super) fn held_trial(status: &OperandStatus) -> Option<&RolloutTrial> {
    let rollout = status.rollout.as_ref()?;
    rollout.trial.as_ref().filter(|_| rollout.holds_place)
}

pub(super) fn holder_of(trial: &RolloutTrial, progress: Progress) -> Holder {
    Holder {
        changes: trial.changes.as_slice().into(),
        earlier: trial.earlier.clone(),
        progress,
        is_behind: false,
        is_extra: trial.extra,
    }
}

pub(super) fn canary_of(rollout: &RolloutStatus) -> Option<Canary<'_>> {
    let trial = rollout.trial.as_ref()?;
    Some(Canary {
        changes: &trial.changes,
        holds_slot: rollout.holds_place,
        must_soak: trial.soaks,
        ready_since: trial.ready_since.clone(),
    })
}

pub(super) fn must_soak(rollout: &RolloutStatus, pace: Pace) -> bool {
    pace.soak > 0 && canary_of(rollout).is_some_and(|canary| canary.holds_slot && canary.must_soak)
}

pub(super) fn is_own_edit(last: &RolloutStatus, next: &RolloutStatus) -> bool {
    let edited = |(name, now)| last.sources.get(name).is_some_and(|before| before != now);
    last.generation != next.generation || next.sources.iter().any(edited)
}

/// Completes `next`, which describes the plan, into what is stored before the first write.
pub(super) fn begin(
    status: &OperandStatus,
    next: RolloutStatus,
    taken: Option<RolloutTrial>,
) -> RolloutStatus {
    let last = last_rollout(status);
    if let Some(last) = last.filter(|last| last.revision == next.revision) {
        return RolloutStatus {
            generation: next.generation,
            sources: next.sources,
            shared: next.shared,
            ..last.clone()
        };
    }
    // After its own edit, a crash is not blamed on a change that it has proven.
    let trial = taken.or_else(|| {
        Some(RolloutTrial {
            ready_since: None,
            workloads: None,
            ..held_trial(status)?.clone()
        })
    });
    RolloutStatus {
        holds_place: trial.is_some(),
        trial,
        never_ready: last.is_none_or(|last| last.never_ready),
        failed: last.is_some_and(|last| last.failed),
        ..next
    }
}

/// How an Operand stands once its plan is applied.
pub(super) struct Seen {
    pub progress: Progress,
    pub is_broken: bool,
    /// Changes when a workload is scaled or restarted.
    pub workloads: String,
    pub recovered_at: Option<i64>,
    pub ran: Vec<String>,
    pub has_latest_revision: bool,
    pub has_old_pods: bool,
    pub others_wait: bool,
}

/// Gives the progress with which it holds a slot, if it does.
pub(super) fn observe(
    rollout: &mut RolloutStatus,
    seen: Seen,
    proofs: &mut Proofs,
    pace: Pace,
    now: i64,
) -> Option<Progress> {
    (rollout.complete, rollout.failed) = (seen.progress == Progress::Ready, seen.is_broken);
    rollout.never_ready &= !rollout.complete;
    let (mut canary, last) = (canary_of(rollout)?, rollout.trial.as_ref()?);
    let was_broken = last.was_broken && !rollout.complete;
    let is_unscaled = last.workloads.as_ref() == Some(&seen.workloads);
    if canary.holds_slot && !is_unscaled {
        canary.ready_since = None;
    }
    // In a large fleet someone is always scaling up, and that must not stop the rollout.
    let has_relapsed = seen.progress == Progress::Crashing || is_unscaled;
    let observation = Observation {
        progress: if was_broken {
            Progress::Idle
        } else {
            seen.progress
        },
        recovered_at: seen.recovered_at,
        has_relapsed,
        ran: seen.ran,
        has_latest_revision: seen.has_latest_revision,
    };
    let mut earlier = last.earlier.clone();
    earlier.retain(|key| seen.has_old_pods && !proofs.is_proven(key));
    let held = canary.observe(&observation, proofs, pace, now);
    let held = held.or((!earlier.is_empty()).then_some(Progress::Idle));
    let is_trusted = rollout.complete && canary.ready_for_at(WATCHED_FOR) <= Some(now);
    let is_over = held.is_none() && (was_broken || is_trusted && !seen.others_wait && !pace.paused);
    let workloads = match rollout.complete {
        true => Some(seen.workloads),
        false => last.workloads.clone(),
    };
    let trial = RolloutTrial {
        extra: held.is_some() && (last.extra || !rollout.holds_place),
        earlier,
        soaks: canary.must_soak,
        was_broken: last.was_broken && held.is_some(),
        workloads: canary.ready_since.as_ref().and(workloads),
        ready_since: canary.ready_since,
        ..last.clone()
    };
    (rollout.holds_place, rollout.trial) = (held.is_some(), (!is_over).then_some(trial));
    held
}
