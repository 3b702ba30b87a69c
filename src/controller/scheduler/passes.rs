//! The scheduler's side of a pass: starting it, answering its questions, and timing the next one.

use super::record::{Claims, Record};
use super::rivals::RivalSearch;
use super::{RunningPass, Scheduler};
use crate::controller::outcome::{OperandState, PassOutcome};
use crate::controller::protocol::{
    Action, Lane, OperandId, PassEnding, PassId, PassMessage, PassPurpose, PassReport, PassStart, RivalClaim,
    SchedulerDecision,
};
use crate::rollout::RolloutTurn;
use crate::rollout::clock::parse_time;

/// Times are in milliseconds. The pause before a retry doubles with each failure in a row.
const FIRST_BACKOFF: u32 = 250;
const LONGEST_BACKOFF: u32 = 60_000;
/// Answering each change at once would have two controllers restart pods as fast as they can.
const PAUSE_IN_A_FIGHT: u32 = 15_000;
/// A plan's time is in whole seconds, so a recheck waits this much longer to be sure that the moment has passed.
const RECHECK_MARGIN: i64 = 1000;

pub(super) fn backoff(failures: u32) -> u32 {
    FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(failures)).min(LONGEST_BACKOFF)
}

impl Scheduler {
    pub(super) fn dequeued(&mut self, operand: String) {
        if let Some(departed) = self.departed(&operand) {
            let purpose = PassPurpose::Delete { uid: departed.uid.clone() };
            self.start_pass(departed, purpose, Vec::new());
        } else if let Some(record) = self.operands.get_mut(&operand)
            && record.begin_pass()
        {
            let (id, failures, expected) = (record.id.clone(), record.failures, record.expected_inputs());
            self.start_pass(id, PassPurpose::Reconcile { failures }, expected);
        } else {
            self.actions.push(Action::Done { operand, report: None });
        }
    }

    fn start_pass(&mut self, operand: OperandId, purpose: PassPurpose, expected: Vec<String>) -> PassId {
        let id = self.last_pass.wrapping_add(1);
        self.last_pass = id;
        let has_inventory = self.inventories.is_complete(&operand.uid);
        let start = PassStart { operand: operand.key(), purpose: purpose.clone(), expected, has_inventory };
        self.actions.push(Action::StartPass { pass: id, start });
        self.running.push(RunningPass { id, operand, purpose, waiting: Vec::new() });
        id
    }

    /// `None` if the Operand has been deleted during its pass, or replaced by another of its name.
    fn record_of(&mut self, operand: &OperandId) -> Option<&mut Record> {
        self.operands.get_mut(&operand.key()).filter(|record| record.id.uid == operand.uid)
    }

    fn take_running(&mut self, pass: PassId) -> Option<RunningPass> {
        let position = self.running.iter().position(|running| running.id == pass)?;
        Some(self.running.swap_remove(position))
    }

    pub(super) fn receive(&mut self, pass: PassId, message: PassMessage, now: i64) {
        let Some(running) = self.running.iter().find(|running| running.id == pass) else {
            return self.actions.push(Action::Reject { message: format!("pass {pass} is not under way") });
        };
        let operand = running.operand.clone();
        match (message, self.record_of(&operand)) {
            (PassMessage::Needs(needs), Some(record)) => record.needs = needs,
            (PassMessage::Planned { inputs, claims }, Some(record)) => {
                record.add_seen(inputs);
                record.set_claims(claims);
            }
            (PassMessage::Needs(_) | PassMessage::Planned { .. }, None) => {}
            (PassMessage::AskTurn { demand, change }, record) => {
                // One that has been deleted meanwhile could never give a slot back.
                let turn = match record {
                    Some(_) => self.rollout(&operand.blueprint).decide(&operand, demand, &change, now),
                    None => RolloutTurn::Paused,
                };
                self.actions.push(Action::ResumePass { pass, decision: SchedulerDecision::Turn(turn) });
            }
            (PassMessage::AskRivals(ids), _) => {
                self.search(RivalSearch::new(pass, &operand.key(), ids, &self.operands, &self.cluster_scoped));
            }
            (PassMessage::Ended(ending), _) => self.ended(pass, ending, now),
        }
    }

    /// Goes on with the search until it is finished, or has to wait for a candidate's claims.
    fn search(&mut self, mut search: RivalSearch) {
        while let Some(key) = search.candidates.pop() {
            let Some(record) = self.operands.get_mut(&key) else { continue };
            let listing = match &record.claims {
                Claims::Known(claims) => {
                    search.compare(&key, claims);
                    continue;
                }
                Claims::Listing(pass) => *pass,
                Claims::Unknown => {
                    let (operand, expected) = (record.id.clone(), record.expected_inputs());
                    self.start_pass(operand, PassPurpose::ListClaims, expected)
                }
            };
            if let Some(record) = self.operands.get_mut(&key) {
                record.claims = Claims::Listing(listing);
            }
            if let Some(running) = self.running.iter_mut().find(|running| running.id == listing) {
                return running.waiting.push(search);
            }
        }
        // Status does not name a rival in another namespace, so the log does.
        if let Some(RivalClaim { id, operand: rival }) = search.found.first()
            && let Some(asker) = self.running.iter().find(|running| running.id == search.asker)
        {
            self.warn(&asker.operand.clone(), &format!("{id} is also rendered for Operand {rival}"), None);
        }
        self.actions.push(Action::ResumePass { pass: search.asker, decision: SchedulerDecision::Rivals(search.found) });
    }

    /// The Operand whose plan caused a trap is told so in its status. Other passes that it cut short are retried.
    pub(super) fn trapped(&mut self, pass: PassId, culprit: bool, error: String, now: i64) {
        let is_reconcile =
            |running: &RunningPass| running.id == pass && matches!(running.purpose, PassPurpose::Reconcile { .. });
        if culprit
            && self.running.iter().any(is_reconcile)
            && let Some(RunningPass { operand, .. }) = self.take_running(pass)
        {
            self.warn(&operand, "a plan went past a limit", Some(error));
            self.start_pass(operand, PassPurpose::ReportTrap, Vec::new());
        } else {
            self.ended(pass, PassEnding::Failed(error), now);
        }
    }

    fn ended(&mut self, pass: PassId, ending: PassEnding, now: i64) {
        let Some(running) = self.take_running(pass) else { return };
        if running.purpose == PassPurpose::ListClaims {
            // An Operand that cannot be planned claims nothing. It is checked against the others once it can be.
            return self.claims_listed(running, if let PassEnding::Claims(ids) = ending { ids } else { Vec::new() });
        }
        let operand = running.operand;
        if let PassPurpose::Delete { .. } = running.purpose {
            return self.deletion_ended(operand, ending);
        }
        let outcome = match ending {
            PassEnding::Finished(outcome) => {
                self.remember(&operand, &outcome, now);
                *outcome
            }
            PassEnding::Failed(error) => {
                // A failing Operand leaves the line, so that it keeps no free slot from the next one.
                let rollout = self.rollout(&operand.blueprint);
                rollout.set_slot(&operand.key(), rollout.slot(&operand.key()).out_of_line());
                PassOutcome { retry: true, failure: Some(error), ..PassOutcome::default() }
            }
            PassEnding::OperandGone | PassEnding::Claims(_) | PassEnding::Accepted(_) => {
                PassOutcome { metrics: OperandState::Removed.into(), ..PassOutcome::default() }
            }
        };
        self.set_timer(&operand, &outcome, now);
        self.call_next_in_line(&operand.blueprint, now);
        self.finish(operand, outcome);
    }

    fn deletion_ended(&mut self, operand: OperandId, ending: PassEnding) {
        let outcome = match ending {
            PassEnding::Finished(outcome) => *outcome,
            PassEnding::Failed(error) => PassOutcome { retry: true, failure: Some(error), ..PassOutcome::default() },
            _ => PassOutcome { retry: true, ..PassOutcome::default() },
        };
        let key = operand.key();
        if outcome.retry {
            let after = backoff(self.inventories.count_failure(&operand.uid)).min(self.resync);
            self.actions.push(Action::SetTimer { operand: key, after, latest: None });
        } else {
            self.inventories.remove(&operand.uid);
            self.actions.push(Action::ClearTimer { operand: key.clone() });
            self.enqueue_deletion(key.clone());
            self.enqueue_due(key, Lane::Urgent);
        }
        self.finish(operand, outcome);
    }

    fn finish(&mut self, operand: OperandId, outcome: PassOutcome) {
        self.tell_resources(&operand.key(), &outcome.events);
        let (key, PassOutcome { metrics, failure, events, .. }) = (operand.key(), outcome);
        let report = PassReport { operand, state: metrics.state, failure, events };
        self.actions.push(Action::Done { operand: key, report: Some(report) });
    }

    fn claims_listed(&mut self, running: RunningPass, claims: Vec<String>) {
        // If the Operand has changed meanwhile, the list serves the searches that waited for it, and is not kept.
        if let Some(record) = self.record_of(&running.operand)
            && matches!(record.claims, Claims::Listing(pass) if pass == running.id)
        {
            record.claims = Claims::Known(claims.clone());
        }
        for mut search in running.waiting {
            search.compare(&running.operand.key(), &claims);
            self.search(search);
        }
    }

    fn remember(&mut self, operand: &OperandId, outcome: &PassOutcome, now: i64) {
        let Some(record) = self.record_of(operand) else { return };
        record.metrics = Some(outcome.metrics.clone());
        record.add_seen(outcome.seen.clone());
        if outcome.repaired {
            record.count_repair(now);
            if record.is_in_fight(now) {
                self.warn(operand, "something keeps changing applied objects, so repairs slow down", None);
            }
        }
        let rollout = self.rollout(&operand.blueprint);
        rollout.set_slot(&operand.key(), outcome.slot);
        if let Some((change, is_proven)) = &outcome.verdict {
            rollout.judge(change, *is_proven);
        }
    }

    fn set_timer(&mut self, operand: &OperandId, outcome: &PassOutcome, now: i64) {
        let resync = self.resync;
        let Some(record) = self.record_of(operand) else { return };
        let after = if outcome.retry { backoff(record.failures).min(resync) } else { resync };
        record.failures = if outcome.retry { record.failures.saturating_add(1) } else { 0 };
        let recheck = outcome.recheck_at.as_deref().and_then(parse_time);
        let recheck = recheck.and_then(|at| u32::try_from(at.saturating_sub(now).max(0) + RECHECK_MARGIN).ok());
        let fight = record.is_in_fight(now).then_some(PAUSE_IN_A_FIGHT);
        let latest = [recheck, fight, outcome.look_again_after].into_iter().flatten().min();
        self.actions.push(Action::SetTimer { operand: operand.key(), after, latest });
    }

    fn warn(&mut self, operand: &OperandId, message: &str, error: Option<String>) {
        self.actions.push(Action::Warn { operand: operand.key(), message: message.to_owned(), error });
    }
}
