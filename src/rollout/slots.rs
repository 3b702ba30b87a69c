//! Who holds the slots of one rollout, and who gets the free ones.

use super::{Clearance, RolloutDemand, RolloutTurn};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Whether an installation counts towards `maxConcurrent`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub enum RolloutSlot {
    #[default]
    NotNeeded,
    /// It was given a free slot. There are never more of these than the limit.
    Held,
    /// It took a slot without asking, as it began to crash or its own edit took a shared change along. That holds up
    /// the others, but for a newer change it `awaits` one of that many slots.
    Extra { awaits: Option<usize> },
    /// It is in line for one of `limit` slots.
    Awaited { limit: usize },
}

impl RolloutSlot {
    pub(crate) fn is_held(self) -> bool {
        matches!(self, Self::Held | Self::Extra { .. })
    }

    /// The limit of the slots that it waits for.
    pub(crate) fn awaits(self) -> Option<usize> {
        match self {
            Self::Awaited { limit } => Some(limit),
            Self::Extra { awaits } => awaits,
            Self::NotNeeded | Self::Held => None,
        }
    }

    pub(crate) fn out_of_line(self) -> Self {
        match self {
            Self::Awaited { .. } => Self::NotNeeded,
            Self::Extra { .. } => Self::Extra { awaits: None },
            other => other,
        }
    }

    /// The slot that an answer leaves the installation with. No answer takes one away.
    pub(crate) fn after(self, demand: RolloutDemand, turn: &RolloutTurn) -> Self {
        match (self, demand, turn) {
            (Self::Held, ..) | (_, RolloutDemand::FreeSlot { .. }, RolloutTurn::Go(_)) => Self::Held,
            (_, RolloutDemand::ExtraSlot, _) => Self::Extra { awaits: None },
            (Self::Extra { .. }, _, RolloutTurn::Wait { limit, .. }) => Self::Extra { awaits: Some(*limit) },
            (_, _, RolloutTurn::Wait { limit, .. }) => Self::Awaited { limit: *limit },
            _ => self.out_of_line(),
        }
    }
}

/// One installation of a rollout.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub slot: RolloutSlot,
}

impl Member<'_> {
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The holders that keep it from a slot. A namespace has one slot at most, so that no tenant can take them all.
    pub fn obstacles<'a>(&self, limit: usize, holders: &[Member<'a>]) -> Vec<Member<'a>> {
        // Those with an extra slot may be broken by the last change, so they are the first to get the next.
        let counts = |other: &&Member| {
            (other.namespace, other.name) != (self.namespace, self.name)
                && (other.slot == RolloutSlot::Held || !self.slot.is_held())
        };
        let others = || holders.iter().filter(counts);
        let is_full = others().map(|other| other.namespace).collect::<BTreeSet<_>>().len() >= limit;
        others().filter(|other| is_full || other.namespace == self.namespace).copied().collect()
    }
}

pub(crate) fn turn(
    demand: RolloutDemand,
    asker: Member<'_>,
    holders: &[Member<'_>],
    clearance: Clearance,
) -> RolloutTurn {
    match demand {
        RolloutDemand::Unpausing => RolloutTurn::Paused,
        RolloutDemand::Nothing | RolloutDemand::ExtraSlot => RolloutTurn::Go(clearance),
        RolloutDemand::FreeSlot { limit } => match asker.obstacles(limit, holders) {
            holders if holders.is_empty() => RolloutTurn::Go(clearance),
            holders => {
                let neighbour = holders.iter().find(|holder| holder.namespace == asker.namespace).map(Member::key);
                RolloutTurn::Wait { limit, holders: Some(holders.len()), neighbour }
            }
        },
    }
}

/// Those of `waiting` that the free slots go to.
pub(crate) fn next_in_line<'a>(
    mut holders: Vec<Member<'a>>,
    waiting: impl Iterator<Item = Member<'a>>,
) -> Vec<Member<'a>> {
    let extra: Vec<Member> = holders.iter().filter(|holder| holder.slot.awaits().is_some()).copied().collect();
    let mut called = Vec::new();
    for member in extra.into_iter().chain(waiting.filter(|member| !member.slot.is_held())) {
        let Some(limit) = member.slot.awaits() else { continue };
        if member.obstacles(limit, &holders).is_empty() {
            holders.push(Member { slot: RolloutSlot::Held, ..member });
            called.push(member);
        } else if !member.slot.is_held() && holders.iter().all(|holder| holder.namespace != member.namespace) {
            // Every slot is taken, and the line may be long.
            break;
        }
    }
    called
}

#[cfg(test)]
mod tests {
    use super::*;
    use RolloutSlot::{Awaited, Extra, Held, NotNeeded};

    fn member(key: &str, slot: RolloutSlot) -> Member<'_> {
        let (namespace, name) = key.split_once('/').unwrap();
        Member { namespace, name, slot }
    }

    #[test]
    fn those_in_the_way_are_found() {
        let extra = Extra { awaits: None };
        for (case, own, holders, want) in [
            ("a slot is free", NotNeeded, vec![("b/x", Held)], vec![]),
            ("none is", NotNeeded, vec![("b/x", Held), ("c/x", extra)], vec!["b/x", "c/x"]),
            ("a neighbour holds one", NotNeeded, vec![("a/y", Held)], vec!["a/y"]),
            ("one tenant's edits count once", NotNeeded, vec![("b/x", extra), ("b/y", extra)], vec![]),
            ("a fix passes others that crash", extra, vec![("a/x", extra), ("b/x", Held), ("c/x", extra)], vec![]),
            ("but keeps to the limit", extra, vec![("b/x", Held), ("c/x", Held)], vec!["b/x", "c/x"]),
        ] {
            let holders: Vec<_> = holders.into_iter().map(|(key, slot)| member(key, slot)).collect();
            let obstacles = member("a/x", own).obstacles(2, &holders);
            assert_eq!(obstacles.iter().map(Member::key).collect::<Vec<_>>(), want, "{case}");
        }
    }

    #[test]
    fn free_slots_go_to_one_operand_of_each_namespace() {
        let waiting = ["a/y", "b/x", "b/y", "c/x", "d/x"].map(|key| member(key, Awaited { limit: 3 }));
        let called = next_in_line(vec![member("a/x", Held)], waiting.into_iter());
        assert_eq!(called.iter().map(Member::key).collect::<Vec<_>>(), ["b/x", "c/x"]);
    }
}
