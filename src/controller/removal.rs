//! The pass for an Operand that is being deleted. It needs only status, and always ends.

use super::api::Reply;
use super::prune::{self, Fate, Leftover};
use super::step::{ClusterEvent, ClusterOutcome, ClusterState, ClusterStep};
use super::subject::{Account, Subject, write_failure};
use crate::diagnostic::{Code, Diagnostic};
use crate::rollout::{ClusterPlace, holds_place};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Start,
    Account,
    Prune,
    Release,
}

pub(super) struct Removal {
    subject: Subject,
    account: Account,
    leftovers: Vec<Leftover>,
    blueprint_missing: bool,
    patient: bool,
    phase: Phase,
    account_fault: Option<Diagnostic>,
    failure: Option<String>,
}

impl Removal {
    pub fn new(subject: Subject, system_namespace: &str, blueprint_missing: bool, now: &str) -> Self {
        Self {
            account: Account::new(system_namespace, subject.status.service_account.as_deref().unwrap_or_default()),
            leftovers: subject.status.inventory.iter().cloned().map(Leftover::new).collect(),
            patient: subject.deleted_at.as_deref().is_some_and(|since| prune::is_patient(since, now)),
            phase: Phase::Start,
            account_fault: None,
            failure: None,
            subject,
            blueprint_missing,
        }
    }

    pub fn next(&mut self) -> ClusterStep {
        match self.phase {
            Phase::Start if !self.subject.is_held() => self.finish(ClusterState::Removed, Vec::new()),
            Phase::Start if !self.leftovers.is_empty() => {
                self.phase = Phase::Account;
                ClusterStep::Call { calls: vec![self.account.check()] }
            }
            Phase::Release if self.failure.is_some() => self.finish(ClusterState::Progressing, Vec::new()),
            Phase::Release => self.finish(ClusterState::Removed, self.events()),
            _ => self.prune(),
        }
    }

    fn prune(&mut self) -> ClusterStep {
        self.phase = Phase::Prune;
        let calls = if self.account_fault.is_none() { prune::calls(&self.leftovers) } else { Vec::new() };
        if !calls.is_empty() {
            return ClusterStep::Call { calls: self.account.sign(calls) };
        }
        let passing = self.faults().find(|fault| fault.code == Code::ApiUnavailable).map(|fault| fault.message.clone());
        let passing = passing
            .or_else(|| Some(format!("{} waits for its finalizer", prune::terminating(&self.leftovers).next()?)));
        if self.patient && passing.is_some() {
            self.failure = passing;
            return self.finish(ClusterState::Progressing, Vec::new());
        }
        self.phase = Phase::Release;
        ClusterStep::Call { calls: vec![self.subject.hold(false)] }
    }

    pub fn answer(&mut self, slot: usize, reply: Reply) {
        match (self.phase, self.leftovers.get_mut(slot)) {
            (Phase::Account, _) => self.account_fault = self.account.fault(reply),
            (Phase::Prune, Some(leftover)) => leftover.answer(reply, &self.subject.key(), |_| false, |_| self.patient),
            _ => self.failure = write_failure(reply),
        }
    }

    fn faults(&self) -> impl Iterator<Item = &Diagnostic> {
        self.account_fault.iter().chain(prune::failures(&self.leftovers))
    }

    fn events(&self) -> Vec<ClusterEvent> {
        let with = |wanted: fn(&Fate) -> bool| {
            self.leftovers.iter().filter(move |leftover| wanted(&leftover.fate)).map(|leftover| &leftover.target)
        };
        let mut events = Vec::new();
        if self.blueprint_missing {
            let message = format!("Blueprint {} is gone, so status alone said what to delete", self.subject.blueprint);
            events.push(ClusterEvent::new(true, "BlueprintMissing", &message));
        }
        events.extend(ClusterEvent::about("Deleted", "deleted", with(|fate| *fate == Fate::Deleted)));
        events.extend(ClusterEvent::about("Kept", "kept", with(|fate| *fate == Fate::Spared)));
        if let Some(fault) = self.faults().next() {
            let left = with(|fate| matches!(fate, Fate::Unread | Fate::Failed(_)));
            let event = ClusterEvent::about("LeftBehind", &format!("{}; left behind:", fault.message), left);
            events.extend(event.map(|event| ClusterEvent { warning: true, ..event }));
        }
        events
    }

    fn finish(&self, state: ClusterState, events: Vec<ClusterEvent>) -> ClusterStep {
        let place = ClusterPlace {
            namespace: self.subject.target.namespace.clone(),
            name: self.subject.target.name.clone(),
            holds: state != ClusterState::Removed && holds_place(&self.subject.status),
            waits_for: None,
        };
        let (retry, failure) = (self.failure.is_some(), self.failure.clone());
        ClusterStep::Finish { outcome: ClusterOutcome { state, place, events, retry, failure, ..Default::default() } }
    }
}
