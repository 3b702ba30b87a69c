//! The scheduler's side of pacing: handing out each Blueprint's slots.

use super::Scheduler;
use crate::controller::protocol::{Action, Lane, OperandId};
use crate::rollout::{self, Clearance, Member, RolloutDemand, RolloutSlot, RolloutTurn};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Forgetting one costs only another soak.
const MOST_PROVEN_CHANGES: usize = 64;
/// Those that wait count the holders in their status. That is renewed no more often than this, in milliseconds.
const RECOUNT_AFTER: i64 = 2000;
/// In a longer line they give no count, as each renewal costs every one of them a pass.
const LONGEST_COUNTING_LINE: usize = 20;

/// The slots of one Blueprint's Operands, by `NAMESPACE/NAME`.
#[derive(Default)]
pub(super) struct Rollout {
    holders: BTreeMap<String, RolloutSlot>,
    waiting: BTreeMap<String, RolloutSlot>,
    /// The changes that have passed a soak, the latest last. After a restart the next wave soaks again.
    proven: VecDeque<String>,
    /// The holders that were counted for the first Operand to wait, and when.
    counted: Option<(BTreeSet<String>, i64)>,
    /// Those whose status counts holders.
    counting: BTreeSet<String>,
    /// The holders that the log last named.
    logged: Vec<String>,
}

fn member<'a>((key, slot): (&'a String, &RolloutSlot)) -> Member<'a> {
    let (namespace, name) = key.split_once('/').unwrap_or_default();
    Member { namespace, name, slot: *slot }
}

impl Rollout {
    pub fn slot(&self, key: &str) -> RolloutSlot {
        self.holders.get(key).or_else(|| self.waiting.get(key)).copied().unwrap_or_default()
    }

    pub fn set_slot(&mut self, key: &str, slot: RolloutSlot) {
        for (members, belongs) in [(&mut self.holders, slot.is_held()), (&mut self.waiting, slot.awaits().is_some())] {
            if belongs {
                members.insert(key.to_owned(), slot)
            } else {
                members.remove(key)
            };
        }
    }

    fn holders(&self) -> Vec<Member<'_>> {
        self.holders.iter().map(member).collect()
    }

    pub fn decide(&mut self, operand: &OperandId, demand: RolloutDemand, change: &str, now: i64) -> RolloutTurn {
        let (key, is_proven) = (operand.key(), self.proven.iter().any(|proven| proven == change));
        let slot = self.slot(&key);
        let clearance = Clearance { is_proven, others_wait: self.waiting.keys().any(|other| *other != key) };
        let mut turn = rollout::turn(demand, member((&key, &slot)), &self.holders(), clearance);
        if matches!(turn, RolloutTurn::Wait { .. }) && (self.waiting.is_empty() || self.counted.is_none()) {
            self.counted = Some((self.holders.keys().cloned().collect(), now));
        }
        if let RolloutTurn::Wait { holders, .. } = &mut turn {
            if self.waiting.len() > LONGEST_COUNTING_LINE {
                *holders = None;
                self.counting.remove(&key);
            } else {
                self.counting.insert(key.clone());
            }
        }
        // A slot is given back only when the pass has ended, as its status is known by then.
        self.set_slot(&key, slot.after(demand, &turn));
        turn
    }

    pub fn judge(&mut self, change: &str, is_proven: bool) {
        self.proven.retain(|proven| proven != change);
        self.proven.extend(is_proven.then(|| change.to_owned()));
        self.proven.drain(..self.proven.len().saturating_sub(MOST_PROVEN_CHANGES));
    }

    /// The holders, if others wait for them and the log has not said so yet.
    fn take_unlogged(&mut self) -> Option<Vec<String>> {
        if self.waiting.is_empty() {
            self.logged.clear();
        }
        if self.waiting.is_empty() || self.holders.is_empty() || self.logged.iter().eq(self.holders.keys()) {
            return None;
        }
        self.logged = self.holders.keys().cloned().collect();
        Some(self.logged.clone())
    }

    /// Those whose status may count holders that have since made way for others.
    fn take_misinformed(&mut self, now: i64) -> Vec<String> {
        self.counting.retain(|key| self.waiting.contains_key(key));
        match &mut self.counted {
            Some((counted, at)) if now - *at >= RECOUNT_AFTER && !counted.iter().eq(self.holders.keys()) => {
                (*counted, *at) = (self.holders.keys().cloned().collect(), now);
                self.counting.iter().cloned().collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Scheduler {
    pub(super) fn rollout(&mut self, blueprint: &str) -> &mut Rollout {
        self.rollouts.entry(blueprint.to_owned()).or_default()
    }

    pub(super) fn call_next_in_line(&mut self, blueprint: &str, now: i64) {
        let rollout = self.rollout(blueprint);
        let called = rollout::next_in_line(rollout.holders(), rollout.waiting.iter().map(member));
        let called: Vec<String> = called.iter().map(Member::key).collect();
        let (keys, lane) =
            if called.is_empty() { (rollout.take_misinformed(now), Lane::Routine) } else { (called, Lane::Urgent) };
        if let Some(holders) = rollout.take_unlogged() {
            self.actions.push(Action::LogHolders { blueprint: blueprint.to_owned(), holders });
        }
        for operand in keys {
            self.enqueue_due(operand, lane);
        }
    }
}
