//! The work for an Operand that is being deleted. It needs only the Operand's status.
//!
//! ```text
//! Starting ─> CheckingAccount ─> Pruning ─> RemovingFinalizer, or Waiting
//! ```
//!
//! The finalizer is always removed in the end. A server error, a refusal or another controller's finalizer delays that
//! for the grace period at most, and an event then names whatever is left behind.

use super::account::Account;
use super::next::Next;
use super::operand::{LiveOperand, write_failure};
use super::prune::{self, PruneState, StaleObject};
use crate::controller::api::Reply;
use crate::controller::conditions::Readiness;
use crate::controller::outcome::{OperandEvent, OperandState, PassOutcome};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OperandStatus;
use crate::rollout::{RolloutSlot, slot_of};

enum Phase {
    Starting,
    CheckingAccount,
    Pruning,
    /// Saying in status what is in the way.
    Waiting {
        reason: String,
    },
    RemovingFinalizer {
        failure: Option<String>,
    },
}

pub(super) struct Deletion {
    operand: LiveOperand,
    account: Account,
    objects: Vec<StaleObject>,
    slot: RolloutSlot,
    blueprint_missing: bool,
    within_grace_period: bool,
    account_fault: Option<Diagnostic>,
    /// The conditions that the Operand has.
    report: OperandStatus,
    now: i64,
    phase: Phase,
}

impl Deletion {
    pub fn new(
        operand: LiveOperand,
        status: &OperandStatus,
        system_namespace: &str,
        blueprint_missing: bool,
        now: i64,
    ) -> Self {
        let deleted_at = operand.deleted_at.as_deref().unwrap_or_default();
        Self {
            account: Account::new(system_namespace, status.service_account.as_deref().unwrap_or_default()),
            objects: status.inventory.iter().cloned().map(StaleObject::new).collect(),
            slot: slot_of(status),
            within_grace_period: prune::is_within_grace_period(deleted_at, now),
            account_fault: None,
            report: OperandStatus { conditions: status.conditions.clone(), ..OperandStatus::default() },
            phase: Phase::Starting,
            now,
            operand,
            blueprint_missing,
        }
    }

    pub fn next(&mut self) -> Next {
        match &self.phase {
            Phase::Starting if !self.operand.has_finalizer() => removed(Vec::new()),
            Phase::Starting if !self.objects.is_empty() => {
                self.phase = Phase::CheckingAccount;
                Next::Call(vec![self.account.check()])
            }
            Phase::Starting | Phase::CheckingAccount | Phase::Pruning => self.prune(),
            Phase::Waiting { reason: failure } | Phase::RemovingFinalizer { failure: Some(failure) } => {
                self.retry(failure.clone())
            }
            Phase::RemovingFinalizer { failure: None } => removed(self.events()),
        }
    }

    fn prune(&mut self) -> Next {
        self.phase = Phase::Pruning;
        if self.account_fault.is_none()
            && let Some(calls) = Next::calls(self.account.impersonate(prune::calls(&self.objects)))
        {
            return calls;
        }
        if self.within_grace_period
            && let Some(reason) = self.reason_to_wait()
        {
            let before = self.report.conditions.clone();
            Readiness::deleting(&reason).write(&mut self.report, self.operand.generation, self.now);
            if self.report.conditions == before {
                return self.retry(reason);
            }
            self.phase = Phase::Waiting { reason };
            return Next::Call(vec![self.operand.set_conditions(&self.report)]);
        }
        self.phase = Phase::RemovingFinalizer { failure: None };
        Next::Call(vec![self.operand.set_finalizer(false)])
    }

    /// What is in the way, if it may go by itself.
    fn reason_to_wait(&self) -> Option<String> {
        match self.faults().find(|fault| matches!(fault.code, Code::ApiUnavailable | Code::ApplyForbidden)) {
            Some(fault) => Some(fault.message.clone()),
            None => Some(format!("{} waits for its finalizer", prune::terminating(&self.objects).next()?)),
        }
    }

    pub fn answer(&mut self, index: usize, reply: Reply) {
        match (&mut self.phase, self.objects.get_mut(index)) {
            (Phase::CheckingAccount, _) => self.account_fault = self.account.fault(reply),
            (Phase::Pruning, Some(object)) => {
                object.answer(reply, &self.operand.key(), |_| false, |_| self.within_grace_period);
            }
            (Phase::RemovingFinalizer { failure }, _) => *failure = write_failure(reply),
            (Phase::Starting | Phase::Pruning | Phase::Waiting { .. }, _) => {}
        }
    }

    fn faults(&self) -> impl Iterator<Item = &Diagnostic> {
        self.account_fault.iter().chain(prune::failures(&self.objects))
    }

    fn events(&self) -> Vec<OperandEvent> {
        let with = |wanted: fn(&PruneState) -> bool| {
            self.objects.iter().filter(move |object| wanted(&object.state)).map(|object| &object.target)
        };
        let mut events = Vec::new();
        if self.blueprint_missing {
            let message = format!("Blueprint {} is gone, so status alone said what to delete", self.operand.blueprint);
            events.push(OperandEvent::new(true, "BlueprintMissing", &message));
        }
        events.extend(OperandEvent::about("Deleted", "deleted", with(|state| *state == PruneState::Deleted)));
        events.extend(OperandEvent::about("Kept", "kept", with(|state| *state == PruneState::Kept)));
        if let Some(fault) = self.faults().next() {
            let left = with(|state| matches!(state, PruneState::Unread | PruneState::Failed(_)));
            let event = OperandEvent::about("LeftBehind", &format!("{}; left behind:", fault.message), left);
            events.extend(event.map(|event| OperandEvent { warning: true, ..event }));
        }
        events
    }

    fn retry(&self, failure: String) -> Next {
        Next::Finish(PassOutcome { slot: self.slot, retry: true, failure: Some(failure), ..PassOutcome::default() })
    }
}

fn removed(events: Vec<OperandEvent>) -> Next {
    Next::Finish(PassOutcome { metrics: OperandState::Removed.into(), events, ..PassOutcome::default() })
}
