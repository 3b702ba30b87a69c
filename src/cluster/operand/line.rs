//! The Operands of one Blueprint that hold or await a slot, and what those that wait are told.

use crate::cluster::conditions::{Readiness, State};
use crate::cluster::pacing::{Demand, Slots, Turn};
use crate::cluster::protocol::LogLevel;
use crate::cluster::queue::Lane;
use crate::cluster::runtime::Runtime;
use crate::object::Id;
use serde_json::json;
use std::collections::BTreeSet;

/// Those that wait count the holders in their status. That is renewed no more often than this, in milliseconds.
const RECOUNT_AFTER: i64 = 2000;
/// In a longer line they give no count and get no event, as each would cost every one of them a request.
const LONGEST_COUNTING_LINE: usize = 20;

pub(super) struct Line {
    pub slots: Slots,
    /// After a restart none is known, so the next wave soaks again.
    pub proven: Vec<String>,
    /// The hash of the shared inputs that the API server has last confirmed.
    pub confirmed: String,
    /// The holders that were counted for the first Operand to wait, and when.
    counted: (Vec<Id>, i64),
    /// Those whose status counts holders.
    counting: BTreeSet<Id>,
    /// The holders that the log last named.
    logged: Vec<Id>,
}

impl Default for Line {
    fn default() -> Self {
        let (proven, confirmed, counted, counting, logged) = Default::default();
        Self {
            slots: Slots {
                is_one_per_namespace: true,
                ..Slots::default()
            },
            proven,
            confirmed,
            counted,
            counting,
            logged,
        }
    }
}

impl Line {
    /// Why the Operand may not go, unless it may. It is told no other tenant's name.
    pub fn ask(&mut self, id: &Id, demand: Demand, now: i64) -> Option<Readiness> {
        let waiting = self.slots.line.len();
        let held_back = |reason, cause: &str| {
            Readiness::new(
                State::Waiting,
                reason,
                &format!("a change is held back: {cause}"),
            )
        };
        let (holders, limit) = match (self.slots.ask(id, demand), demand) {
            (Turn::Wait(holders), Demand::FreeSlot { limit }) => (holders, limit),
            (Turn::Go, _) => return None,
            _ => return Some(held_back("Paused", "`policy.rollout.paused` is set")),
        };
        if waiting == 0 {
            self.counted = (self.holders(), now);
        }
        if waiting > LONGEST_COUNTING_LINE {
            self.counting.remove(id);
            let cause = format!(
                "it is in a long line for the {limit} slots of `policy.rollout.maxConcurrent`"
            );
            return Some(held_back("Waiting", &cause).without_event());
        }
        self.counting.insert(id.clone());
        let cause = match holders
            .iter()
            .find(|holder| holder.namespace == id.namespace)
        {
            Some(neighbour) => {
                format!(
                    "another Operand in this namespace has yet to roll out: {}",
                    neighbour.namespaced_name()
                )
            }
            None => {
                let subject = if holders.len() == 1 {
                    "Operand has"
                } else {
                    "Operands have"
                };
                format!(
                    "{} other {subject} yet to roll out, and `policy.rollout.maxConcurrent` is {limit}",
                    holders.len()
                )
            }
        };
        Some(held_back("Waiting", &cause))
    }

    pub fn leave(&mut self, id: &Id) {
        self.slots.set(id, None);
        self.slots.line.remove(id);
    }

    fn holders(&self) -> Vec<Id> {
        self.slots.holders.keys().cloned().collect()
    }

    /// Queues those that the free slots go to, or else those whose status counts holders that have made way for others.
    pub fn call_next(&mut self, blueprint: &str, runtime: &Runtime) {
        self.counting.retain(|id| self.slots.line.contains_key(id));
        if self.slots.line.is_empty() {
            return self.logged.clear();
        }
        let (called, holders, now) = (self.slots.next_in_line(), self.holders(), runtime.now());
        called.iter().for_each(|id| runtime.enqueue(id));
        if called.is_empty() && now - self.counted.1 >= RECOUNT_AFTER && self.counted.0 != holders {
            self.counted = (holders.clone(), now);
            self.counting
                .iter()
                .for_each(|id| runtime.queue().add(id, Lane::Routine));
        }
        // Only an administrator may read the names of other tenants' Operands.
        if !holders.is_empty() && self.logged != holders {
            let names: Vec<String> = holders.iter().map(Id::namespaced_name).collect();
            runtime.log(
                LogLevel::Info,
                "Operands wait for slots",
                json!({"blueprint": blueprint, "holders": names}),
            );
            self.logged = holders;
        }
    }
}
