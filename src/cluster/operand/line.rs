//! The Operands of one Blueprint that hold or await a slot, and what those that wait are told.

use super::spread::Spread;
use crate::cluster::conditions::{Readiness, State};
use crate::cluster::pacing::{Claim, Pace, Progress, Slots, Turn, WAY_ON};
use crate::cluster::protocol::LogLevel;
use crate::cluster::queue::Lane;
use crate::cluster::runtime::Runtime;
use crate::model::Proofs;
use crate::object::Id;
use serde_json::json;
use std::collections::BTreeSet;

/// Those that wait count the holders in their status. That is renewed no more often than this, in milliseconds.
const RECOUNT_AFTER: i64 = 2000;
/// In a longer line they give no count and get no event, as each would cost every one of them a request.
const LONGEST_COUNTING_LINE: usize = 20;

#[derive(Default)]
pub(super) struct Line {
    pub slots: Slots,
    pub spread: Spread,
    /// The revision whose inputs the API server has last confirmed.
    pub confirmed: String,
    /// The holders that were counted for the first Operand to wait, and when.
    counted: (Vec<Id>, i64),
    /// Those whose status counts holders.
    counting: BTreeSet<Id>,
    /// Those that wait were last told that no holder can prove the change.
    told_unproven: bool,
    /// What idle holders wait for, as it stood when they last looked: the number of proofs, and whether anyone wants more.
    shown_to_idle: (usize, bool),
    /// The holders that the log last named.
    logged: Vec<Id>,
}

impl Line {
    pub fn new() -> Self {
        let mut line = Self::default();
        line.slots.is_one_per_namespace = true;
        line
    }

    /// Why the Operand may not go, unless it may. It is told no other tenant's name.
    pub fn ask(
        &mut self,
        id: &Id,
        claim: &Claim,
        pace: Pace,
        is_healing: bool,
        now: i64,
    ) -> Option<Readiness> {
        if let Some((reason, message)) = pace.stop(is_healing) {
            self.slots.leave_line(id);
            return Some(Readiness::new(State::Waiting, reason, &message));
        }
        self.slots.expects_claims = self.spread.expects_claims(Some(id));
        let holders = match self.slots.ask(id, claim) {
            Turn::Go => return None,
            Turn::Wait(holders) => holders,
            Turn::Follow => Vec::new(),
        };
        let is_long = self.slots.line_length() > LONGEST_COUNTING_LINE + 1;
        if self.slots.line_length() == 1 {
            self.counted = (self.holders(), now);
        }
        let cause = self.cause(id, &holders, claim.limit, is_long);
        let message = format!("a change is held back: {cause}");
        let readiness = Readiness::new(State::Waiting, "Waiting", &message);
        if is_long {
            self.counting.remove(id);
            return Some(readiness.without_event());
        }
        self.counting.insert(id.clone());
        Some(readiness)
    }

    fn cause(&self, id: &Id, holders: &[Id], limit: usize, is_long: bool) -> String {
        let neighbour = holders.iter().find(|it| it.namespace == id.namespace);
        match (holders.len(), neighbour) {
            (0, _) => {
                "it runs no working pod that could prove it, so it follows the Operands that do"
                    .into()
            }
            _ if self.are_idle(holders.iter()) => format!(
                "the Operands that have it run no working pod with it, and no Job of their CronJobs has succeeded \
                 with it; {WAY_ON}"
            ),
            _ if is_long => {
                format!(
                    "it is in a long line for the {limit} slots of `policy.rollout.maxConcurrent`"
                )
            }
            (_, Some(neighbour)) => format!(
                "another Operand in this namespace has yet to roll out: {}",
                neighbour.namespaced_name()
            ),
            (count, None) => {
                let subject = if count == 1 {
                    "Operand has"
                } else {
                    "Operands have"
                };
                format!(
                    "{count} other {subject} yet to roll out, and `policy.rollout.maxConcurrent` is {limit}"
                )
            }
        }
    }

    fn are_idle<'a>(&self, mut holders: impl Iterator<Item = &'a Id>) -> bool {
        holders
            .all(|id| (self.slots.holders.get(id)).is_some_and(|it| it.progress == Progress::Idle))
    }

    pub fn is_proven(&self, own: &Id) -> bool {
        self.spread.is_proven(&self.slots, Some(own))
    }

    /// What has failed under an earlier edit may be gone from this one. If it is not, its holders still show it.
    pub fn note_edit(&mut self, edit: String) {
        if self.spread.edit != edit {
            (self.spread.edit, self.spread.working) = (edit, None);
            self.slots.proofs.tried.clear();
        }
    }

    /// Its inputs have changed.
    pub fn expect(&mut self, id: &Id) {
        self.spread.unplanned.insert(id.clone());
        self.spread.working = None;
        (self.slots.holders.get_mut(id).into_iter()).for_each(|it| it.is_behind = true);
    }

    pub fn leave(&mut self, id: &Id) {
        self.slots.holders.remove(id);
        self.slots.leave_line(id);
        self.spread.unplanned.remove(id);
        self.spread.unaffected.remove(id);
        self.spread.want_nothing(id);
    }

    fn holders(&self) -> Vec<Id> {
        self.slots.holders.keys().cloned().collect()
    }

    /// Queues those for which the last pass has changed something.
    pub fn move_on(&mut self, blueprint: &str, runtime: &Runtime) {
        self.slots.expects_claims = self.spread.expects_claims(None);
        self.call_idle(runtime);
        self.call_next(blueprint, runtime);
        if self.spread.is_proven(&self.slots, None) {
            self.settle(runtime);
        }
    }

    fn settle(&mut self, runtime: &Runtime) {
        for id in std::mem::take(&mut self.spread.unaffected) {
            runtime.queue().add(&id, Lane::Routine);
        }
        if self.spread.working.is_some() {
            self.spread.stable.clone_from(&self.spread.working);
        }
        if self.slots.holders.is_empty() && !self.spread.is_any_wanting() {
            self.slots.proofs = Proofs::default();
        }
    }

    /// Nothing happens to an idle holder's own objects when another proves its change.
    fn call_idle(&mut self, runtime: &Runtime) {
        let is_wanted = self.slots.expects_claims || self.spread.is_any_wanting();
        let news = (self.slots.proofs.proven.len(), is_wanted);
        if self.shown_to_idle != news {
            self.shown_to_idle = news;
            let idle = (self.slots.holders.iter()).filter(|(_, it)| it.progress == Progress::Idle);
            idle.for_each(|(id, _)| runtime.enqueue(id));
        }
    }

    /// Queues those that the free slots go to, or else those whose status no longer says what they wait for.
    fn call_next(&mut self, blueprint: &str, runtime: &Runtime) {
        self.counting.retain(|id| self.slots.is_waiting(id));
        if self.slots.line_length() == 0 {
            return self.logged.clear();
        }
        let (called, holders, now) = (self.slots.next_in_line(), self.holders(), runtime.now());
        called.iter().for_each(|id| runtime.enqueue(id));
        let remind = |id: &Id| runtime.queue().add(id, Lane::Routine);
        let is_unproven = called.is_empty() && !holders.is_empty() && self.are_idle(holders.iter());
        if std::mem::replace(&mut self.told_unproven, is_unproven) != is_unproven {
            self.slots.waiting().for_each(remind);
        } else if called.is_empty()
            && now - self.counted.1 >= RECOUNT_AFTER
            && self.counted.0 != holders
        {
            self.counted = (holders.clone(), now);
            self.counting.iter().for_each(remind);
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
