//! An Operand's part in a rollout, as its `status.rollout` stores it.

use crate::cluster::pacing::{Canary, Demand, Observation, Pace, Progress, Slot, Verdict};
use crate::model::{OperandStatus, RolloutStatus, RolloutTrial};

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

pub(super) fn slot_of(status: &OperandStatus) -> Option<Slot> {
    let rollout = status
        .rollout
        .as_ref()
        .filter(|rollout| rollout.holds_place)?;
    Some(if is_extra(rollout) {
        Slot::Extra
    } else {
        Slot::Granted
    })
}

pub(super) fn canary_of(rollout: &RolloutStatus) -> Option<Canary> {
    let trial = rollout.trial.as_ref()?;
    Some(Canary {
        holds_slot: rollout.holds_place,
        must_soak: trial.soaks,
        ready_since: trial.ready_since.clone(),
    })
}

pub(super) fn must_soak(rollout: &RolloutStatus, pace: Pace) -> bool {
    pace.soak > 0 && canary_of(rollout).is_some_and(|canary| canary.holds_slot && canary.must_soak)
}

fn is_extra(rollout: &RolloutStatus) -> bool {
    rollout.trial.as_ref().is_some_and(|trial| trial.extra)
}

/// What it takes to go from what was applied to `next`.
pub(super) fn demand(status: &OperandStatus, next: &RolloutStatus, pace: Pace) -> Demand {
    match last_rollout(status) {
        None => Demand::Nothing,
        Some(last) if last.revision == next.revision => Demand::Nothing,
        Some(_) if pace.paused => Demand::Unpausing,
        Some(last) if last.holds_place && !is_extra(last) => Demand::Nothing,
        Some(last) if last.shared == next.shared && is_own_edit(last, next) => Demand::Nothing,
        // A ConfigMap may be rewritten in every namespace at once, so only the spec can take a shared change along.
        Some(last) if last.generation != next.generation => Demand::ExtraSlot,
        Some(_) => Demand::FreeSlot {
            limit: pace.max_concurrent,
        },
    }
}

fn is_own_edit(last: &RolloutStatus, next: &RolloutStatus) -> bool {
    let edited = |(name, now)| last.sources.get(name).is_some_and(|before| before != now);
    last.generation != next.generation || next.sources.iter().any(edited)
}

/// An Operand that is about to apply its plan.
pub(super) struct Start<'a> {
    pub status: &'a OperandStatus,
    pub demand: Demand,
    /// Another Operand has run the same change through its soak.
    pub is_proven: bool,
    /// How its objects stand before the change.
    pub before: Progress,
}

impl Start<'_> {
    /// Completes `next`, which describes the plan, into what is stored before the first write.
    pub fn record(&self, next: RolloutStatus) -> RolloutStatus {
        let Some(last) = last_rollout(self.status) else {
            return RolloutStatus {
                never_ready: true,
                ..next
            };
        };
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
        let (never_ready, failed) = (
            last.never_ready && is_unready,
            (last.failed && is_unready) || self.before == Progress::Failed,
        );
        // One that does not work cannot test the change, and would never give its slot back.
        let takes_slot = self.demand != Demand::Nothing && !never_ready && !failed;
        let trial = (last.holds_place || takes_slot).then(|| RolloutTrial {
            soaks: !self.is_proven,
            extra: match self.demand {
                Demand::Nothing => is_extra(last),
                demand => demand == Demand::ExtraSlot,
            },
            ..RolloutTrial::default()
        });
        RolloutStatus {
            holds_place: trial.is_some(),
            trial,
            never_ready,
            failed,
            ..next
        }
    }
}

/// How an Operand stands once its plan is applied.
pub(super) struct Seen {
    pub progress: Progress,
    /// Changes when a workload is scaled or restarted.
    pub workloads: String,
    pub recovered_at: Option<i64>,
    /// A container keeps exiting.
    pub is_crashing: bool,
    pub others_wait: bool,
}

pub(super) fn observe(
    rollout: &mut RolloutStatus,
    seen: Seen,
    pace: Pace,
    now: i64,
) -> Option<Verdict> {
    let Seen {
        progress,
        recovered_at,
        ..
    } = seen;
    (rollout.complete, rollout.failed) =
        (progress == Progress::Ready, progress == Progress::Failed);
    rollout.never_ready &= !rollout.complete;
    let (mut canary, last) = (canary_of(rollout)?, rollout.trial.take()?);
    // In a large fleet someone is always scaling up, and that must not stop the rollout.
    let is_crashing = seen.is_crashing || last.workloads.as_ref() == Some(&seen.workloads);
    let verdict = canary.observe(
        &Observation {
            progress,
            recovered_at,
            is_crashing,
        },
        pace,
        now,
    );
    rollout.holds_place = canary.holds_slot;
    let is_trusted =
        rollout.complete && !canary.holds_slot && canary.ready_for_at(WATCHED_FOR) <= Some(now);
    let is_over = progress == Progress::Pending || is_trusted && !seen.others_wait && !pace.paused;
    rollout.trial = (!is_over).then(|| RolloutTrial {
        soaks: canary.must_soak,
        extra: canary.holds_slot && (last.extra || verdict == Some(Verdict::Relapsed)),
        workloads: canary.ready_since.as_ref().and(if rollout.complete {
            Some(seen.workloads)
        } else {
            last.workloads
        }),
        ready_since: canary.ready_since,
    });
    verdict
}

#[cfg(test)]
mod tests {
    use super::*;
    use Demand::{ExtraSlot, Nothing, Unpausing};

    const TWO: Pace = Pace {
        max_concurrent: 2,
        paused: false,
        soak: 0,
    };
    const FREE_SLOT: Demand = Demand::FreeSlot { limit: 2 };

    fn status(last: &RolloutStatus) -> OperandStatus {
        OperandStatus {
            rollout: Some(last.clone()),
            ..Default::default()
        }
    }

    fn rollout(revision: &str, change: impl FnOnce(&mut RolloutStatus)) -> RolloutStatus {
        let sources = [("ca".to_owned(), "1".to_owned())].into();
        let mut rollout = RolloutStatus {
            revision: revision.into(),
            generation: 1,
            sources,
            ..Default::default()
        };
        change(&mut rollout);
        rollout
    }

    #[test]
    fn its_own_edit_skips_the_queue_unless_paused() {
        let last = rollout("old", |_| ());
        let source = |name: &str| {
            rollout("new", |next| {
                drop(next.sources.insert(name.into(), "2".into()))
            })
        };
        let spec = rollout("new", |next| next.generation = 2);
        let beside_shared = |next: &RolloutStatus| RolloutStatus {
            shared: "2".into(),
            ..next.clone()
        };
        for (case, next, running, paused) in [
            ("its spec", spec.clone(), Nothing, Unpausing),
            (
                "its spec, beside a shared change",
                beside_shared(&spec),
                ExtraSlot,
                Unpausing,
            ),
            (
                "a ConfigMap that it names",
                source("ca"),
                Nothing,
                Unpausing,
            ),
            (
                "a ConfigMap, beside a shared change",
                beside_shared(&source("ca")),
                FREE_SLOT,
                Unpausing,
            ),
            (
                "a source that the Blueprint adds",
                source("other"),
                FREE_SLOT,
                Unpausing,
            ),
            (
                "a new release of Fitout",
                rollout("new", |_| ()),
                FREE_SLOT,
                Unpausing,
            ),
            ("drift repair", rollout("old", |_| ()), Nothing, Nothing),
        ] {
            assert_eq!(demand(&status(&last), &next, TWO), running, "{case}");
            assert_eq!(
                demand(
                    &status(&last),
                    &next,
                    Pace {
                        paused: true,
                        ..TWO
                    }
                ),
                paused,
                "{case}"
            );
            assert_eq!(
                demand(
                    &OperandStatus::default(),
                    &next,
                    Pace {
                        paused: true,
                        ..TWO
                    }
                ),
                Nothing,
                "{case}"
            );
        }
    }

    #[test]
    fn only_a_slot_within_the_limit_takes_a_newer_change_at_once() {
        let holder = |extra| {
            rollout("old", |it| {
                (it.holds_place, it.trial) = (
                    true,
                    Some(RolloutTrial {
                        extra,
                        ..Default::default()
                    }),
                )
            })
        };
        let next = rollout("new", |_| ());
        assert_eq!(
            [false, true].map(|extra| demand(&status(&holder(extra)), &next, TWO)),
            [Nothing, FREE_SLOT]
        );
    }

    #[test]
    fn only_what_has_never_worked_or_has_failed_holds_no_slot() {
        let (plain, new) = (
            rollout("old", |_| ()),
            rollout("old", |it| it.never_ready = true),
        );
        let (failed, holder) = (
            rollout("old", |it| it.failed = true),
            rollout("old", |it| it.holds_place = true),
        );
        for (case, last, before, holds) in [
            ("ready", &plain, Progress::Ready, true),
            ("in a dip", &plain, Progress::Unready, true),
            ("failed just now", &plain, Progress::Failed, false),
            ("failed", &failed, Progress::Unready, false),
            ("recovered while it waited", &failed, Progress::Ready, true),
            ("never ready", &new, Progress::Unready, false),
            ("first ready while it waited", &new, Progress::Ready, true),
            (
                "failed by the last shared change",
                &holder,
                Progress::Failed,
                true,
            ),
        ] {
            let start = Start {
                status: &status(last),
                demand: FREE_SLOT,
                is_proven: false,
                before,
            };
            assert_eq!(
                start.record(rollout("new", |_| ())).holds_place,
                holds,
                "{case}"
            );
        }
    }
}
