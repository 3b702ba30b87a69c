//! Watching an installation that has taken a shared change, until it can be trusted.
//!
//! ```text
//! rolling out ── ready ──> soaking, in the first wave ──> released ──> no longer watched
//!      ^                        │ a dip                      │ a crash
//!      └────────────────────────┴────────────────────────────┘
//! ```

use super::Policy;
use super::clock::{format_time, parse_time};
use crate::model::{RolloutStatus, RolloutTrial};

/// How long after it became ready a crash is still blamed on the change, in milliseconds.
const WATCHED_FOR: i64 = 10 * 60_000;
/// Stored times are rounded down to whole seconds.
const ROUNDING: i64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Ready,
    /// It waits for a person, so it is not rolling out.
    Pending,
    Unready,
    /// It is not expected to become ready by itself.
    Failed,
}

/// How an installation stands once its plan is applied.
pub(crate) struct Observation {
    pub progress: Progress,
    /// Changes when a workload is scaled or restarted.
    pub workloads: String,
    /// When a container last restarted or a workload last came back, if that is known.
    pub recovered_at: Option<i64>,
    /// A container keeps exiting.
    pub is_crashing: bool,
    pub others_wait: bool,
}

/// Brings `rollout` up to date. Returns whether the change has just passed its soak.
pub(crate) fn observe(rollout: &mut RolloutStatus, seen: Observation, policy: Policy, now: i64) -> bool {
    rollout.complete = seen.progress == Progress::Ready;
    rollout.never_ready &= !rollout.complete;
    rollout.failed = seen.progress == Progress::Failed;
    let Some(mut trial) = rollout.trial.take() else { return false };
    let mut has_soaked = false;
    match seen.progress {
        Progress::Pending => {
            rollout.holds_place = false;
            return false;
        }
        Progress::Ready => {
            let first_seen = trial.ready_since.as_deref().and_then(parse_time).unwrap_or(now);
            let since = first_seen.max(seen.recovered_at.unwrap_or(first_seen)).min(now);
            (trial.ready_since, trial.workloads) = (Some(format_time(since)), Some(seen.workloads));
            if rollout.holds_place && end_of_soak(&trial, policy).is_none_or(|end| end <= now) {
                (has_soaked, rollout.holds_place, trial.extra) = (trial.soaks, false, false);
            }
            if !rollout.holds_place && now - since >= WATCHED_FOR && !seen.others_wait && !policy.paused {
                return has_soaked;
            }
        }
        Progress::Unready | Progress::Failed => {
            // In a large fleet someone is always scaling up, and that must not stop the rollout.
            let is_crash = seen.is_crashing || trial.workloads.as_ref() == Some(&seen.workloads);
            if !rollout.holds_place && is_crash {
                (rollout.holds_place, trial.extra, trial.soaks) = (true, true, true);
            }
            if rollout.holds_place {
                (trial.ready_since, trial.workloads) = (None, None);
            }
        }
    }
    rollout.trial = Some(trial);
    has_soaked
}

fn end_of_soak(trial: &RolloutTrial, policy: Policy) -> Option<i64> {
    let since = parse_time(trial.ready_since.as_deref()?)?;
    (trial.soaks && policy.soak > 0).then(|| since + ROUNDING + policy.soak)
}

/// When a holder that is ready has to be looked at again.
pub(crate) fn soak_ends_at(rollout: &RolloutStatus, policy: Policy) -> Option<i64> {
    end_of_soak(rollout.trial.as_ref().filter(|_| rollout.holds_place)?, policy)
}
