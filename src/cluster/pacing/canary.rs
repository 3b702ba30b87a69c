//! Watching a member that has taken a shared change, until the change is proven.
//!
//! ```text
//! rolling out ── ready ──> soaking ──> all is proven ──> slot given back
//!      ^                     │ a dip     │ no pod has run a part of it     │ a crash
//!      │                     │           └──> idle, with the slot          │
//!      └─────────────────────┴─────────────────────────────────────────────┘
//! ```

use super::Pace;
use crate::cluster::clock::{format_time, parse_time};
use crate::cluster::health::Health;
use crate::model::{Proofs, RolloutChange};
use crate::policy::PodFault;

/// A Deployment's default progress deadline, in milliseconds. Other workloads have none of their own.
pub(crate) const DEADLINE: i64 = 10 * 60_000;
/// Stored times are rounded down to whole seconds.
const ROUNDING: i64 = 1000;

/// Whether it is not expected to become ready by itself. It has made no progress since `stalled_since`.
pub(crate) fn is_broken(health: &Health, stalled_since: Option<i64>, now: i64) -> bool {
    match health {
        Health::Ready | Health::Pending(_) => false,
        Health::Progressing(_) => stalled_since.is_some_and(|since| now - since >= DEADLINE),
        Health::Failed(_) => true,
    }
}

/// What a member's pods say of the change that it has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    RollingOut,
    Ready,
    /// They can say nothing, as there are none, they are not being replaced, or they did not work before.
    Idle,
    /// It goes no further, and no pod shows that the change is the cause.
    Stuck,
    CannotPull,
    Crashing,
}

impl Progress {
    /// Of a member that is not ready. `fault` is that of a pod with the change.
    pub fn of_unready(
        health: &Health,
        fault: Option<PodFault>,
        is_broken: bool,
        is_down: bool,
    ) -> Self {
        match fault {
            Some(PodFault::CannotPull) => Self::CannotPull,
            Some(PodFault::Crashing) => Self::Crashing,
            Some(PodFault::Unready) if is_broken => Self::Crashing,
            _ if matches!(health, Health::Pending(_)) => Self::Idle,
            // Whatever the cause, the next member must not go down the same way.
            _ if is_broken && is_down => Self::Crashing,
            _ if is_broken => Self::Stuck,
            _ => Self::RollingOut,
        }
    }

    pub fn is_failing(self) -> bool {
        matches!(self, Self::CannotPull | Self::Crashing)
    }

    /// It will give its slot back by itself.
    pub fn is_moving(self) -> bool {
        matches!(self, Self::RollingOut | Self::Ready)
    }
}

pub(crate) struct Observation {
    pub progress: Progress,
    /// When a container last restarted or a workload last came back, if that is known.
    pub recovered_at: Option<i64>,
    /// It is unready for a cause that the change may be, and not because it is being scaled.
    pub has_relapsed: bool,
    /// The keys of the changes that its pods have, or that a Job has succeeded with.
    pub ran: Vec<String>,
    /// Otherwise what it fails with may have been corrected since.
    pub has_latest_revision: bool,
}

pub(crate) struct Canary<'a> {
    pub changes: &'a [RolloutChange],
    pub holds_slot: bool,
    pub must_soak: bool,
    /// In RFC 3339.
    pub ready_since: Option<String>,
}

impl Canary<'_> {
    /// Gives the progress with which it holds its slot, if it still does.
    pub fn observe(
        &mut self,
        seen: &Observation,
        proofs: &mut Proofs,
        pace: Pace,
        now: i64,
    ) -> Option<Progress> {
        if seen.progress == Progress::Ready {
            self.see_ready(seen.recovered_at, now);
        } else if self.holds_slot || seen.has_relapsed {
            self.must_soak |= seen.progress.is_failing() || !self.holds_slot;
            (self.holds_slot, self.ready_since) = (true, None);
        }
        if !self.holds_slot {
            return None;
        }
        match seen.progress {
            Progress::Ready if self.soak_ends_at(pace).is_none_or(|end| end <= now) => {
                seen.ran.iter().for_each(|key| proofs.prove(key));
                self.wait_for_proof(proofs, pace)
            }
            // With no pod to watch, there is nothing to soak.
            Progress::Ready if seen.ran.is_empty() => self.wait_for_proof(proofs, pace),
            Progress::Idle => self.wait_for_proof(proofs, pace),
            progress => {
                if progress.is_failing() && seen.has_latest_revision {
                    self.note_failure(seen, proofs);
                }
                Some(progress)
            }
        }
    }

    fn note_failure(&self, seen: &Observation, proofs: &mut Proofs) {
        for change in self.changes.iter().filter(|it| seen.ran.contains(&it.key)) {
            if seen.progress == Progress::Crashing || change.is_image() {
                proofs.note_failure(&change.key);
            }
        }
    }

    fn wait_for_proof(&mut self, proofs: &mut Proofs, pace: Pace) -> Option<Progress> {
        if !pace.waits_for_pods {
            self.changes.iter().for_each(|it| proofs.prove(&it.key));
        }
        self.holds_slot = self.changes.iter().any(|it| !proofs.is_proven(&it.key));
        self.holds_slot.then_some(Progress::Idle)
    }

    /// A dip that no pass has seen starts the time afresh too.
    fn see_ready(&mut self, recovered_at: Option<i64>, now: i64) {
        let first_seen = self
            .ready_since
            .as_deref()
            .and_then(parse_time)
            .unwrap_or(now);
        self.ready_since = Some(format_time(
            first_seen.max(recovered_at.unwrap_or(first_seen)).min(now),
        ));
    }

    /// When it will have been ready for this many milliseconds.
    pub fn ready_for_at(&self, duration: i64) -> Option<i64> {
        Some(parse_time(self.ready_since.as_deref()?)? + ROUNDING + duration)
    }

    pub fn soak_ends_at(&self, pace: Pace) -> Option<i64> {
        if self.holds_slot && self.must_soak && pace.soak > 0 {
            self.ready_for_at(pace.soak)
        } else {
            None
        }
    }
}
