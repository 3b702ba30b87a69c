//! Who holds the slots of one rollout, and who gets the free ones.

use crate::object::Id;
use std::collections::{BTreeMap, BTreeSet};

/// Either kind counts towards `maxConcurrent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// It was given a free slot. There are never more of these than the limit.
    Granted,
    /// It took a slot without asking, as it began to crash or its own edit took a shared change along. That holds up
    /// the others, but for a newer change it needs a granted one.
    Extra,
}

/// What it needs before it may take its change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    /// It takes no shared change, or already has a slot to take it in.
    Nothing,
    /// Its own edit skips the line, and takes a shared change along.
    ExtraSlot,
    Unpausing,
    FreeSlot {
        limit: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    Go,
    Paused,
    /// These holders are in its way.
    Wait(Vec<Id>),
}

#[derive(Clone, Default)]
pub(crate) struct Slots {
    /// A namespace has one slot at most, so that no tenant can take them all.
    pub is_one_per_namespace: bool,
    pub holders: BTreeMap<Id, Slot>,
    /// Those that wait, each with the limit that it keeps to.
    pub line: BTreeMap<Id, usize>,
}

impl Slots {
    pub fn set(&mut self, id: &Id, slot: Option<Slot>) {
        match slot {
            Some(slot) => self.holders.insert(id.clone(), slot),
            None => self.holders.remove(id),
        };
    }

    /// Slots are looked at and taken in one step, so passes that overlap cannot exceed the limit. No answer takes one
    /// away.
    pub fn ask(&mut self, id: &Id, demand: Demand) -> Turn {
        self.line.remove(id);
        match demand {
            Demand::Nothing => {}
            Demand::Unpausing => return Turn::Paused,
            Demand::ExtraSlot => _ = self.holders.entry(id.clone()).or_insert(Slot::Extra),
            Demand::FreeSlot { limit } => {
                let obstacles = self.obstacles(id, limit);
                if !obstacles.is_empty() {
                    self.line.insert(id.clone(), limit);
                    return Turn::Wait(obstacles);
                }
                self.set(id, Some(Slot::Granted));
            }
        }
        Turn::Go
    }

    fn obstacles(&self, id: &Id, limit: usize) -> Vec<Id> {
        // Those with an extra slot may be broken by the last change, so they are the first to get the next.
        let passes_extras = self.holders.contains_key(id);
        let counted = self
            .holders
            .iter()
            .filter(|(other, slot)| *other != id && (**slot == Slot::Granted || !passes_extras));
        let others: Vec<&Id> = counted.map(|(other, _)| other).collect();
        let taken = match self.is_one_per_namespace {
            true => others
                .iter()
                .map(|other| &other.namespace)
                .collect::<BTreeSet<_>>()
                .len(),
            false => others.len(),
        };
        let is_in_way = |other: &&Id| {
            taken >= limit || self.is_one_per_namespace && other.namespace == id.namespace
        };
        others.into_iter().filter(is_in_way).cloned().collect()
    }

    /// Those in line that the free slots go to.
    pub fn next_in_line(&self) -> Vec<Id> {
        let mut trial = Self {
            holders: self.holders.clone(),
            line: BTreeMap::new(),
            ..*self
        };
        let with_slot = self
            .holders
            .keys()
            .filter_map(|id| self.line.get_key_value(id));
        let without = self
            .line
            .iter()
            .filter(|(id, _)| !self.holders.contains_key(id));
        let mut called = Vec::new();
        for (id, limit) in with_slot.chain(without) {
            match trial.ask(id, Demand::FreeSlot { limit: *limit }) {
                Turn::Go => called.push(id.clone()),
                // Every slot is taken, and the line may be long.
                _ if trial
                    .holders
                    .keys()
                    .all(|holder| holder.namespace != id.namespace) =>
                {
                    break;
                }
                _ => {}
            }
        }
        called
    }
}

#[cfg(test)]
mod tests {
    use super::Slot::{Extra, Granted};
    use super::*;

    fn slots(holders: &[(&str, Slot)]) -> Slots {
        let holders = holders.iter().map(|(key, slot)| (id(key), *slot)).collect();
        Slots {
            is_one_per_namespace: true,
            holders,
            line: BTreeMap::new(),
        }
    }

    fn id(key: &str) -> Id {
        Id::parse(&format!("/Thing/{key}")).unwrap()
    }

    #[test]
    fn those_in_the_way_are_found() {
        for (case, holders, want) in [
            ("a slot is free", vec![("b/x", Granted)], vec![]),
            (
                "none is",
                vec![("b/x", Granted), ("c/x", Extra)],
                vec!["b/x", "c/x"],
            ),
            ("a neighbour holds one", vec![("a/y", Granted)], vec!["a/y"]),
            (
                "one tenant's edits count once",
                vec![("b/x", Extra), ("b/y", Extra)],
                vec![],
            ),
            (
                "a fix passes others that crash",
                vec![("a/x", Extra), ("b/x", Granted), ("c/x", Extra)],
                vec![],
            ),
            (
                "but keeps to the limit",
                vec![("a/x", Extra), ("b/x", Granted), ("c/x", Granted)],
                vec!["b/x", "c/x"],
            ),
        ] {
            assert_eq!(
                slots(&holders).obstacles(&id("a/x"), 2),
                Vec::from_iter(want.into_iter().map(id)),
                "{case}"
            );
        }
    }

    #[test]
    fn free_slots_go_to_one_member_of_each_namespace_if_they_are_shared_out_so() {
        let mut slots = slots(&[("a/x", Granted)]);
        slots.line = ["a/y", "b/x", "b/y", "c/x", "d/x"]
            .map(|key| (id(key), 3))
            .into();
        assert_eq!(slots.next_in_line(), ["b/x", "c/x"].map(id));
        slots.is_one_per_namespace = false;
        assert_eq!(slots.next_in_line(), ["a/y", "b/x"].map(id));
    }
}
