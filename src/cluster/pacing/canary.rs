//! Watching what has taken a shared change, until that can be trusted.
//!
//! ```text
//! rolling out ── ready ──> soaking, unless the change is proven ──> slot given back
//!      ^                        │ a dip                                 │ a crash
//!      └────────────────────────┴───────────────────────────────────────┘
//! ```

use super::Pace;
use crate::cluster::clock::{format_time, parse_time};
use crate::cluster::health::Health;

/// A Deployment's default progress deadline, in milliseconds. Other workloads have none of their own.
const DEADLINE: i64 = 10 * 60_000;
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

impl Progress {
    pub fn of(health: &Health, unready_since: Option<i64>, now: i64) -> Self {
        match health {
            Health::Ready => Self::Ready,
            Health::Pending(_) => Self::Pending,
            Health::Progressing(_) if unready_since.is_none_or(|since| now - since < DEADLINE) => {
                Self::Unready
            }
            Health::Progressing(_) | Health::Failed(_) => Self::Failed,
        }
    }
}

pub(crate) struct Observation {
    pub progress: Progress,
    /// When a container last restarted or a workload last came back, if that is known.
    pub recovered_at: Option<i64>,
    /// It is unready for a cause that the change may be, and not because it is being scaled.
    pub is_crashing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It has run the change through the soak.
    Proven,
    /// It has begun to crash after it gave its slot back, and has taken one again.
    Relapsed,
}

#[derive(Default)]
pub(crate) struct Canary {
    pub holds_slot: bool,
    /// No other has proven the change.
    pub must_soak: bool,
    /// In RFC 3339.
    pub ready_since: Option<String>,
}

impl Canary {
    pub fn observe(&mut self, seen: &Observation, pace: Pace, now: i64) -> Option<Verdict> {
        match seen.progress {
            Progress::Pending => self.holds_slot = false,
            Progress::Ready => {
                self.see_ready(seen.recovered_at, now);
                if self.holds_slot && self.soak_ends_at(pace).is_none_or(|end| end <= now) {
                    self.holds_slot = false;
                    return self.must_soak.then_some(Verdict::Proven);
                }
            }
            Progress::Unready | Progress::Failed if self.holds_slot => self.ready_since = None,
            Progress::Unready | Progress::Failed if seen.is_crashing => {
                *self = Self {
                    holds_slot: true,
                    must_soak: true,
                    ready_since: None,
                };
                return Some(Verdict::Relapsed);
            }
            Progress::Unready | Progress::Failed => {}
        }
        None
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
