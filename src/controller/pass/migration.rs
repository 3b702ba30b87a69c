//! The work for an Operand that a release left with a finalizer, which is replaced by an Inventory.
//!
//! That release also left owner references on the data that it adopted. They are removed here, as the Operand may be
//! blocked or paused for long, or on its way out already.

use super::account::Account;
use super::next::Next;
use super::operand::{LiveOperand, write_failure};
use super::prune::{self, StaleObject};
use super::recorder::Recorder;
use crate::controller::api::{ApiCall, Reply, Verb, version_guard};
use crate::controller::conditions::{Readiness, summarise};
use crate::controller::outcome::PassOutcome;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OperandStatus;
use crate::model::migrate::FINALIZER;
use crate::rollout::slot_of;
use serde_json::json;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    CheckingAccount,
    Protecting,
    Recording,
    RemovingFinalizer,
    Reporting,
}

pub(super) struct Migration {
    operand: LiveOperand,
    status: OperandStatus,
    account: Account,
    account_fault: Option<Diagnostic>,
    objects: Vec<StaleObject>,
    recorder: Recorder,
    now: i64,
    phase: Phase,
    failure: Option<String>,
}

impl Migration {
    pub fn is_needed(operand: &LiveOperand) -> bool {
        operand.finalizers.iter().any(|name| name == FINALIZER)
    }

    /// With an empty `status`, it only removes the finalizer.
    pub fn new(operand: LiveOperand, mut status: OperandStatus, system_namespace: &str, now: i64) -> Self {
        // An Operand with no Inventory keeps its objects.
        if operand.deleted_at.is_some() && operand.finalizers.iter().any(|name| name == "orphan") {
            status.inventory.clear();
        }
        Self {
            account: Account::new(system_namespace, status.service_account.as_deref().unwrap_or_default()),
            account_fault: None,
            objects: status.inventory.iter().cloned().map(StaleObject::new).collect(),
            recorder: Recorder::new(&operand, None, system_namespace),
            phase: Phase::Starting,
            failure: None,
            operand,
            status,
            now,
        }
    }

    pub fn next(&mut self) -> Next {
        let (phase, calls) = match self.phase {
            Phase::Starting if !self.objects.is_empty() => (Phase::CheckingAccount, vec![self.account.check()]),
            Phase::CheckingAccount | Phase::Protecting => match self.protections() {
                calls if calls.is_empty() => self.record(),
                calls => (Phase::Protecting, calls),
            },
            Phase::Starting | Phase::Recording => self.record(),
            Phase::RemovingFinalizer | Phase::Reporting => {
                let retry = self.phase == Phase::Reporting || self.failure.is_some();
                let (slot, failure) = (slot_of(&self.status), self.failure.take());
                let look_again_after = (!retry).then_some(0);
                return Next::Finish(PassOutcome { slot, retry, failure, look_again_after, ..PassOutcome::default() });
            }
        };
        self.phase = phase;
        Next::Call(calls)
    }

    pub fn answer(&mut self, index: usize, reply: Reply) {
        match (self.phase, self.objects.get_mut(index)) {
            (Phase::CheckingAccount, _) => self.account_fault = self.account.fault(reply),
            (Phase::Protecting, Some(object)) => object.answer(reply, &self.operand.key(), |_| false, |_| false),
            (Phase::Recording, _) => self.recorder.answer(reply),
            _ => self.failure = write_failure(reply),
        }
    }

    fn protections(&self) -> Vec<ApiCall> {
        match self.account_fault {
            Some(_) => Vec::new(),
            None => self.account.impersonate(prune::preparations(&self.objects)),
        }
    }

    fn record(&mut self) -> (Phase, Vec<ApiCall>) {
        if let Some(call) = self.recorder.next(&self.status) {
            return (Phase::Recording, vec![call]);
        }
        // A lasting fault in an object is left to the next pass, which meets it again and reports it.
        let of_objects = self.account_fault.iter().chain(prune::failures(&self.objects));
        let passing = of_objects.filter(|fault| fault.code == Code::ApiUnavailable);
        let faults: Vec<Diagnostic> = self.recorder.fault.iter().chain(passing).cloned().collect();
        if let Some(readiness) = Readiness::of_faults(&faults) {
            readiness.write(&mut self.status, self.operand.generation, self.now);
            self.status.diagnostics = summarise(&faults);
            return (Phase::Reporting, vec![self.operand.set_conditions(&self.status)]);
        }
        let others: Vec<&String> = self.operand.finalizers.iter().filter(|name| *name != FINALIZER).collect();
        let patch = json!([
            version_guard(&self.operand.resource_version),
            {"op": "add", "path": "/metadata/finalizers", "value": others},
        ]);
        (Phase::RemovingFinalizer, vec![ApiCall::new(0, Verb::Patch, &self.operand.target, Some(&patch))])
    }
}
