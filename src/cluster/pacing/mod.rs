//! Pacing: a bad shared change reaches at most `maxConcurrent` Operands or workloads.
//!
//! The [`Slots`] say who may take a change now. A [`Canary`] has taken it, and says when its slot is given back. Neither
//! knows what it paces: each reconciler turns its objects into an [`Observation`], and stores the result in its status.

mod canary;
mod slots;

pub(super) use canary::{Canary, Observation, Progress, Verdict};
pub(super) use slots::{Demand, Slot, Slots, Turn};

use crate::model::RolloutPolicy;

/// Forgetting one costs only another soak.
const MOST_PROVEN: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pace {
    pub max_concurrent: usize,
    pub paused: bool,
    /// In milliseconds.
    pub soak: i64,
}

impl From<&RolloutPolicy> for Pace {
    fn from(policy: &RolloutPolicy) -> Self {
        let soak = policy.soak.as_millis().min(1 << 50) as i64;
        Self {
            max_concurrent: policy.max_concurrent as usize,
            paused: policy.paused,
            soak,
        }
    }
}

/// Brings the hashes of the changes that have passed a soak up to date. The latest is last.
pub(super) fn record_verdict(proven: &mut Vec<String>, change: &str, verdict: Verdict) {
    proven.retain(|other| other != change);
    if verdict == Verdict::Proven {
        proven.push(change.to_owned());
    }
    proven.drain(..proven.len().saturating_sub(MOST_PROVEN));
}
