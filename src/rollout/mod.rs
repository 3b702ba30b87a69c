//! Pacing: which installations may take a change now.
//!
//! The decision has two halves. [`demand`] looks at one installation alone, and says whether its change needs a slot.
//! [`turn`] then looks at those that hold the slots.

use crate::model::{OperandStatus, RolloutStatus};
use serde::{Deserialize, Serialize};

/// Whether an installation counts towards `maxConcurrent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum RolloutSlot {
    #[default]
    NotNeeded,
    Held,
    /// It is in line for one of `limit` slots.
    Awaited {
        limit: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub max_concurrent: usize,
    pub paused: bool,
}

/// What an installation needs before it may apply its plan. `holds` says whether it has a slot once it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum RolloutDemand {
    Nothing { holds: bool },
    Unpausing,
    FreeSlot { limit: usize, holds: bool },
}

/// Whether an installation may apply its plan now, or else why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum RolloutTurn {
    Go {
        holds: bool,
    },
    Paused,
    /// All of the `limit` slots are held.
    Full {
        limit: usize,
    },
    /// Another installation in the namespace holds a slot. One tenant must not be able to take them all.
    NamespaceBusy {
        limit: usize,
    },
}

impl RolloutSlot {
    pub(crate) fn held_if(holds: bool) -> Self {
        if holds { Self::Held } else { Self::NotNeeded }
    }
}

impl RolloutTurn {
    /// The slot that this answer leaves the installation with.
    pub(crate) fn slot(self) -> RolloutSlot {
        match self {
            Self::Go { holds } => RolloutSlot::held_if(holds),
            Self::Paused => RolloutSlot::NotNeeded,
            Self::Full { limit } | Self::NamespaceBusy { limit } => RolloutSlot::Awaited { limit },
        }
    }
}

pub(crate) fn holds_slot(status: &OperandStatus) -> bool {
    status.rollout.as_ref().is_some_and(|rollout| rollout.holds_place)
}

/// What it takes to go from `last`, which was applied, to `next`.
pub(crate) fn demand(last: Option<&RolloutStatus>, next: &RolloutStatus, policy: Policy) -> RolloutDemand {
    // A first install has nothing running to protect.
    let Some(last) = last else { return RolloutDemand::Nothing { holds: false } };
    if last.revision == next.revision {
        return RolloutDemand::Nothing { holds: last.holds_place };
    }
    if policy.paused {
        return RolloutDemand::Unpausing;
    }
    if last.holds_place || is_own_edit(last, next) {
        return RolloutDemand::Nothing { holds: last.holds_place };
    }
    // An installation that was failing before the change cannot test it, and would never give its slot back.
    RolloutDemand::FreeSlot { limit: policy.max_concurrent, holds: last.complete }
}

/// An edited ConfigMap in the installation's namespace counts only when nothing shared has changed too. The platform
/// may rewrite one in every namespace at once, and that must not let a shared change skip the queue.
fn is_own_edit(last: &RolloutStatus, next: &RolloutStatus) -> bool {
    let edited = |(name, now)| last.sources.get(name).is_some_and(|before| before != now);
    last.generation != next.generation || (last.shared == next.shared && next.sources.iter().any(edited))
}

/// `holders` has the namespace of each other installation that holds a slot in the same rollout.
pub(crate) fn turn(demand: RolloutDemand, namespace: &str, holders: &[&str]) -> RolloutTurn {
    match demand {
        RolloutDemand::Unpausing => RolloutTurn::Paused,
        RolloutDemand::FreeSlot { limit, .. } if holders.len() >= limit => RolloutTurn::Full { limit },
        RolloutDemand::FreeSlot { limit, .. } if holders.contains(&namespace) => RolloutTurn::NamespaceBusy { limit },
        RolloutDemand::FreeSlot { holds, .. } | RolloutDemand::Nothing { holds } => RolloutTurn::Go { holds },
    }
}

/// One installation of a rollout.
pub(crate) struct Member<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub slot: RolloutSlot,
}

/// The waiting members that the free slots go to, by namespace and name.
pub(crate) fn next_in_line(mut members: Vec<Member<'_>>) -> Vec<Member<'_>> {
    let holds = |member: &&Member| member.slot == RolloutSlot::Held;
    let mut holders: Vec<&str> = members.iter().filter(holds).map(|member| member.namespace).collect();
    members.sort_by_key(|member| (member.namespace, member.name));
    members.retain(|member| {
        let RolloutSlot::Awaited { limit } = member.slot else { return false };
        let answer = turn(RolloutDemand::FreeSlot { limit, holds: true }, member.namespace, &holders);
        let goes = answer.slot() == RolloutSlot::Held;
        if goes {
            holders.push(member.namespace);
        }
        goes
    });
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO: Policy = Policy { max_concurrent: 2, paused: false };
    const HOLD: RolloutTurn = RolloutTurn::Go { holds: true };
    const PASS: RolloutTurn = RolloutTurn::Go { holds: false };
    const FULL: RolloutTurn = RolloutTurn::Full { limit: 2 };

    fn rollout(revision: &str, change: impl FnOnce(&mut RolloutStatus)) -> RolloutStatus {
        let sources = [("ca".to_owned(), "1".to_owned())].into();
        let mut rollout =
            RolloutStatus { revision: revision.into(), generation: 1, sources, complete: true, ..Default::default() };
        change(&mut rollout);
        rollout
    }

    #[test]
    fn a_shared_change_waits_for_a_slot() {
        let (ready, failing) = (rollout("old", |_| ()), rollout("old", |last| last.complete = false));
        let holder = rollout("old", |last| (last.complete, last.holds_place) = (false, true));
        let full = ["b", "c"];
        for (case, last, others, want) in [
            ("a slot is free", Some(&ready), &full[..1], HOLD),
            ("none is", Some(&ready), &full[..], FULL),
            ("a neighbour holds one", Some(&ready), &["a"][..], RolloutTurn::NamespaceBusy { limit: 2 }),
            ("it was not ready", Some(&failing), &full[..1], PASS),
            ("it was not ready, and the rollout has stopped", Some(&failing), &full[..], FULL),
            ("a holder gets a newer revision", Some(&holder), &full[..], HOLD),
            ("a first install", None, &full[..], PASS),
        ] {
            assert_eq!(turn(demand(last, &rollout("new", |_| ()), TWO), "a", others), want, "{case}");
        }
    }

    #[test]
    fn its_own_edit_skips_the_queue_unless_paused() {
        let (last, full) = (rollout("old", |_| ()), ["b", "c"]);
        let source = |name: &str| rollout("new", |next| drop(next.sources.insert(name.into(), "2".into())));
        for (case, next, running, paused) in [
            ("its spec", rollout("new", |next| next.generation = 2), PASS, RolloutTurn::Paused),
            ("a ConfigMap in its namespace", source("ca"), PASS, RolloutTurn::Paused),
            ("a source that the Blueprint adds", source("other"), FULL, RolloutTurn::Paused),
            (
                "a ConfigMap, beside a shared change",
                RolloutStatus { shared: "2".into(), ..source("ca") },
                FULL,
                RolloutTurn::Paused,
            ),
            ("drift repair", rollout("old", |_| ()), PASS, PASS),
        ] {
            assert_eq!(turn(demand(Some(&last), &next, TWO), "a", &full), running, "{case}");
            assert_eq!(turn(demand(Some(&last), &next, Policy { paused: true, ..TWO }), "a", &full), paused, "{case}");
        }
    }

    #[test]
    fn free_slots_go_to_one_operand_of_each_namespace() {
        let waiting = [("d", "x"), ("b", "y"), ("b", "x"), ("a", "y"), ("c", "x")];
        let slot = RolloutSlot::Awaited { limit: 3 };
        let mut members = Vec::from(waiting.map(|(namespace, name)| Member { namespace, name, slot }));
        members.push(Member { namespace: "a", name: "x", slot: RolloutSlot::Held });
        let called: Vec<_> = next_in_line(members).iter().map(|member| (member.namespace, member.name)).collect();
        assert_eq!(called, [("b", "x"), ("c", "x")]);
    }
}
