//! Pacing: a bad shared change reaches at most `maxConcurrent` Operands or workloads, which are its members here.
//!
//! Three rules give that, for both kinds:
//!
//! 1. A member stays on a stored revision. It gets a change that is not proven only together with a slot.
//! 2. It keeps the slot until the change is proven, and only pods that ran the change prove it ([`Canary`]).
//! 3. A slot counts against everyone who would get what its holder has yet to prove ([`Slots`]).
//!
//! Nothing here knows what it paces. Each reconciler says what would change for a member and how its pods stand, and
//! stores the result.

mod canary;
mod proofs;
mod slots;

pub(super) use canary::{Canary, DEADLINE, Observation, Progress, is_broken};
pub(super) use slots::{Claim, Holder, Slots, Turn};

use super::clock::format_time;
use crate::model::{RolloutPolicy, WindowState};

/// What to do when nothing can prove a change.
pub(super) const WAY_ON: &str = "start a pod or let a Job succeed there, \
    or set `policy.rollout.waitForPods: false` to go on without that proof";

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pace {
    pub max_concurrent: usize,
    pub paused: bool,
    /// In milliseconds.
    pub soak: i64,
    pub window: WindowState,
    pub waits_for_pods: bool,
}

impl Pace {
    pub fn at(policy: &RolloutPolicy, now: i64) -> Self {
        Self {
            max_concurrent: policy.max_concurrent as usize,
            paused: policy.paused,
            soak: policy.soak.as_millis().min(1 << 50) as i64,
            window: policy.window_at(now),
            waits_for_pods: policy.wait_for_pods,
        }
    }

    pub fn opens_at(self) -> Option<i64> {
        match self.window {
            WindowState::Closed { opens_at } => Some(opens_at),
            WindowState::Always | WindowState::Open { .. } => None,
        }
    }

    /// The reason and the message, if no change may begin now. What a change has broken need not wait for a window.
    pub fn stop(self, is_healing: bool) -> Option<(&'static str, String)> {
        if self.paused {
            let message = "a change is held back: `policy.rollout.paused` is set";
            return Some(("Paused", message.into()));
        }
        if is_healing {
            return None;
        }
        let opens_at = format_time(self.opens_at()?);
        let message = format!("a change is held back until the next window opens, at {opens_at}");
        Some(("Waiting", message))
    }
}
