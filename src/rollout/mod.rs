//! Pacing: a bad shared change reaches at most `maxConcurrent` installations.
//!
//! The decision has three parts. [`demand`] looks at one installation alone, and says whether its change needs a slot.
//! [`turn`] looks at those that hold the slots. [`observe`] says, once the change is applied, when the slot is given
//! back.

pub(crate) mod clock;
mod slots;
mod trial;

pub use slots::RolloutSlot;
pub(crate) use slots::{Member, next_in_line, turn};
pub(crate) use trial::{Observation, Progress, observe, soak_ends_at};

use crate::model::{OperandStatus, RolloutStatus, RolloutTrial};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub max_concurrent: usize,
    pub paused: bool,
    /// In milliseconds.
    pub soak: i64,
}

/// What an installation needs before it may apply its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub enum RolloutDemand {
    /// It takes no shared change, or already has a slot to take it in.
    Nothing,
    /// Its own edit skips the queue, and takes a shared change along.
    ExtraSlot,
    Unpausing,
    FreeSlot {
        limit: usize,
    },
}

/// Whether an installation may apply its plan now, or else why not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub enum RolloutTurn {
    Go(Clearance),
    Paused,
    /// `holders` counts those in its way, and is absent in a long line. It is told no other tenant's name.
    Wait {
        limit: usize,
        holders: Option<usize>,
        /// One of them that is in its own namespace, as `NAMESPACE/NAME`.
        neighbour: Option<String>,
    },
}

/// What an installation that may go has to know of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Clearance {
    /// Another installation has run the same change through its soak.
    pub is_proven: bool,
    pub others_wait: bool,
}

pub(crate) fn slot_of(status: &OperandStatus) -> RolloutSlot {
    match &status.rollout {
        Some(rollout) if rollout.holds_place && is_extra(rollout) => RolloutSlot::Extra { awaits: None },
        Some(rollout) if rollout.holds_place => RolloutSlot::Held,
        _ => RolloutSlot::NotNeeded,
    }
}

fn is_extra(rollout: &RolloutStatus) -> bool {
    rollout.trial.as_ref().is_some_and(|trial| trial.extra)
}

/// What it takes to go from `last`, which was applied, to `next`. A first install has no `last`.
pub(crate) fn demand(last: Option<&RolloutStatus>, next: &RolloutStatus, policy: Policy) -> RolloutDemand {
    match last {
        None => RolloutDemand::Nothing,
        Some(last) if last.revision == next.revision => RolloutDemand::Nothing,
        Some(_) if policy.paused => RolloutDemand::Unpausing,
        Some(last) if last.holds_place && !is_extra(last) => RolloutDemand::Nothing,
        Some(last) if last.shared == next.shared && is_own_edit(last, next) => RolloutDemand::Nothing,
        // A ConfigMap may be rewritten in every namespace at once, so only the spec can take a shared change along.
        Some(last) if last.generation != next.generation => RolloutDemand::ExtraSlot,
        Some(_) => RolloutDemand::FreeSlot { limit: policy.max_concurrent },
    }
}

fn is_own_edit(last: &RolloutStatus, next: &RolloutStatus) -> bool {
    let edited = |(name, now)| last.sources.get(name).is_some_and(|before| before != now);
    last.generation != next.generation || next.sources.iter().any(edited)
}

/// An installation that is about to apply its plan.
pub(crate) struct Start<'a> {
    pub last: Option<&'a RolloutStatus>,
    pub demand: RolloutDemand,
    pub clearance: Clearance,
    /// How its objects stand before the change.
    pub before: Progress,
}

impl Start<'_> {
    /// Completes `next`, which describes the plan, into what is stored before the first write.
    pub fn record(&self, next: RolloutStatus) -> RolloutStatus {
        let Some(last) = self.last else { return RolloutStatus { never_ready: true, ..next } };
        if last.revision == next.revision {
            return RolloutStatus {
                generation: next.generation,
                sources: next.sources,
                shared: next.shared,
                ..last.clone()
            };
        }
        // What status says may be old, as an installation that waits is not looked at.
        let is_unready = self.before != Progress::Ready;
        let (never_ready, failed) =
            (last.never_ready && is_unready, (last.failed && is_unready) || self.before == Progress::Failed);
        // One that does not work cannot test the change, and would never give its slot back.
        let takes_slot = self.demand != RolloutDemand::Nothing && !never_ready && !failed;
        let trial = (last.holds_place || takes_slot).then(|| RolloutTrial {
            soaks: !self.clearance.is_proven,
            extra: match self.demand {
                RolloutDemand::Nothing => is_extra(last),
                demand => demand == RolloutDemand::ExtraSlot,
            },
            ..RolloutTrial::default()
        });
        RolloutStatus { holds_place: trial.is_some(), trial, never_ready, failed, ..next }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RolloutDemand::{ExtraSlot, Nothing, Unpausing};

    const TWO: Policy = Policy { max_concurrent: 2, paused: false, soak: 0 };
    const FREE_SLOT: RolloutDemand = RolloutDemand::FreeSlot { limit: 2 };

    fn rollout(revision: &str, change: impl FnOnce(&mut RolloutStatus)) -> RolloutStatus {
        let sources = [("ca".to_owned(), "1".to_owned())].into();
        let mut rollout = RolloutStatus { revision: revision.into(), generation: 1, sources, ..Default::default() };
        change(&mut rollout);
        rollout
    }

    #[test]
    fn its_own_edit_skips_the_queue_unless_paused() {
        let last = rollout("old", |_| ());
        let source = |name: &str| rollout("new", |next| drop(next.sources.insert(name.into(), "2".into())));
        let spec = rollout("new", |next| next.generation = 2);
        let beside_shared = |next: &RolloutStatus| RolloutStatus { shared: "2".into(), ..next.clone() };
        for (case, next, running, paused) in [
            ("its spec", spec.clone(), Nothing, Unpausing),
            ("its spec, beside a shared change", beside_shared(&spec), ExtraSlot, Unpausing),
            ("a ConfigMap that it names", source("ca"), Nothing, Unpausing),
            ("a ConfigMap, beside a shared change", beside_shared(&source("ca")), FREE_SLOT, Unpausing),
            ("a source that the Blueprint adds", source("other"), FREE_SLOT, Unpausing),
            ("a new release of Fitout", rollout("new", |_| ()), FREE_SLOT, Unpausing),
            ("drift repair", rollout("old", |_| ()), Nothing, Nothing),
        ] {
            assert_eq!(demand(Some(&last), &next, TWO), running, "{case}");
            assert_eq!(demand(Some(&last), &next, Policy { paused: true, ..TWO }), paused, "{case}");
            assert_eq!(demand(None, &next, Policy { paused: true, ..TWO }), Nothing, "{case}");
        }
    }

    #[test]
    fn only_a_slot_within_the_limit_takes_a_newer_change_at_once() {
        let holder = |extra| {
            rollout("old", |it| (it.holds_place, it.trial) = (true, Some(RolloutTrial { extra, ..Default::default() })))
        };
        let next = rollout("new", |_| ());
        assert_eq!([false, true].map(|extra| demand(Some(&holder(extra)), &next, TWO)), [Nothing, FREE_SLOT]);
    }

    #[test]
    fn only_what_has_never_worked_or_has_failed_holds_no_slot() {
        let (plain, new) = (rollout("old", |_| ()), rollout("old", |it| it.never_ready = true));
        let (failed, holder) = (rollout("old", |it| it.failed = true), rollout("old", |it| it.holds_place = true));
        for (case, last, before, holds) in [
            ("ready", &plain, Progress::Ready, true),
            ("in a dip", &plain, Progress::Unready, true),
            ("failed just now", &plain, Progress::Failed, false),
            ("failed", &failed, Progress::Unready, false),
            ("recovered while it waited", &failed, Progress::Ready, true),
            ("never ready", &new, Progress::Unready, false),
            ("first ready while it waited", &new, Progress::Ready, true),
            ("failed by the last shared change", &holder, Progress::Failed, true),
        ] {
            let start = Start { last: Some(last), demand: FREE_SLOT, clearance: Clearance::default(), before };
            assert_eq!(start.record(rollout("new", |_| ())).holds_place, holds, "{case}");
        }
    }
}
