//! The work for an Operand that has gone. It needs only the Operand's [Inventory](crate::controller::inventory).
//!
//! ```text
//! reading the Inventory, the namespace, the Operand, its dependent and its CRD ─> CheckingAccount ─> Pruning ─> Waiting
//!                                              └─ orphaned, or gone with its CRD ─> Forgetting <───────┘
//! ```
//!
//! Nothing is deleted until the server has confirmed that the Operand is gone, and was meant to take its objects with
//! it. A server error, a refusal or another controller's finalizer then delays the end for the grace period at most, and
//! an event names whatever is left behind.

use super::account::Account;
use super::next::Next;
use super::operand::LiveOperand;
use super::prune::{self, PruneState, StaleObject};
use crate::controller::api::{ApiCall, ObjectRef, Reply, Verb, list_at, text_at};
use crate::controller::conditions::Readiness;
use crate::controller::inputs::Input;
use crate::controller::inventory::{dependent_of, inventory_of, operands_crd};
use crate::controller::outcome::{OperandEvent, OperandState, PassOutcome};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{InventoryEntry, InventoryObject, InventorySpec, InventoryStatus, OperandStatus};
use crate::rollout::clock::{format_time, parse_time};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    ReadingInventory,
    ReadingNamespace,
    ReadingOperand,
    ReadingDependent,
    ReadingCrd,
    CheckingAccount,
    Pruning,
    /// Saying what is in the way.
    Waiting,
    ForgettingInventory,
    /// Last, as an Inventory without its dependent asks for the objects to be deleted.
    ForgettingDependent,
}

pub(super) struct Deletion {
    /// `NAMESPACE/NAME`.
    key: String,
    uid: String,
    system_namespace: String,
    now: i64,
    phase: Phase,
    spec: InventorySpec,
    status: Option<InventoryStatus>,
    /// A new Operand of the same name, which waits for this work to end.
    successor: Option<LiveOperand>,
    /// The rights in a namespace go with it, and so does all that they were for.
    is_namespace_gone: bool,
    /// Why every object stays.
    reason_to_keep: Option<&'static str>,
    account_fault: Option<Diagnostic>,
    objects: Vec<StaleObject>,
    /// Set when the pass is to end early.
    outcome: Option<PassOutcome>,
}

impl Deletion {
    pub fn new(key: String, uid: String, system_namespace: &str, now: i64) -> Self {
        Self {
            system_namespace: system_namespace.to_owned(),
            phase: Phase::Starting,
            spec: InventorySpec::default(),
            status: None,
            successor: None,
            is_namespace_gone: false,
            reason_to_keep: None,
            account_fault: None,
            objects: Vec::new(),
            outcome: None,
            key,
            uid,
            now,
        }
    }

    pub fn next(&mut self) -> Next {
        if let Some(outcome) = self.outcome.take() {
            return Next::Finish(outcome);
        }
        let get = |target: &ObjectRef| ApiCall::new(0, Verb::Get, target, None);
        let delete = |target: &ObjectRef| ApiCall::new(0, Verb::Delete, target, None);
        let (phase, call) = match self.phase {
            Phase::Starting => (Phase::ReadingInventory, ApiCall { metadata_only: false, ..get(&self.inventory()) }),
            Phase::ReadingInventory => (Phase::ReadingNamespace, get(&ObjectRef::namespace(&self.operand().namespace))),
            Phase::ReadingNamespace if self.is_namespace_gone => (Phase::ReadingCrd, get(&operands_crd())),
            Phase::ReadingNamespace => (Phase::ReadingOperand, get(&self.operand())),
            Phase::ReadingOperand => (Phase::ReadingDependent, get(&self.dependent())),
            Phase::ReadingDependent => (Phase::ReadingCrd, get(&operands_crd())),
            Phase::ReadingCrd if self.reason_to_keep.is_none() => (Phase::CheckingAccount, self.account().check()),
            Phase::CheckingAccount | Phase::Pruning => match self.prune() {
                Some(next) => return next,
                None => (Phase::ForgettingInventory, delete(&self.inventory())),
            },
            Phase::ReadingCrd => (Phase::ForgettingInventory, delete(&self.inventory())),
            Phase::ForgettingInventory => (Phase::ForgettingDependent, delete(&self.dependent())),
            Phase::ForgettingDependent => return Next::Finish(removed(self.events())),
            Phase::Waiting => return Next::Finish(retry(self.obstacle())),
        };
        self.phase = phase;
        Next::Call(vec![call])
    }

    pub fn answer(&mut self, index: usize, reply: Reply) {
        let found = match (self.phase, reply) {
            (Phase::CheckingAccount, reply) => return self.account_fault = self.account().fault(reply),
            (Phase::Pruning, reply) => {
                let waits = self.is_within_grace_period();
                let Some(object) = self.objects.get_mut(index) else { return };
                return object.answer(reply, &self.key, |_| false, |_| waits);
            }
            // The garbage collector removes the dependent too, unless it was orphaned.
            (Phase::Waiting | Phase::ForgettingDependent, _) => return,
            (_, Reply::Object(object)) => Some(object),
            (_, Reply::Refused(refusal)) if !refusal.is_missing() => return self.stop(retry(Some(refusal.message))),
            (_, Reply::Refused(_) | Reply::Unserved | Reply::WrongScope) => None,
        };
        match (self.phase, found) {
            (Phase::ReadingInventory, Some(inventory)) => self.read_inventory(&inventory),
            (Phase::ReadingInventory, None) => self.stop(removed(Vec::new())),
            (Phase::ReadingNamespace, None) => {
                let namespace = self.operand().namespace;
                self.objects.retain(|object| object.target.namespace != namespace);
                self.is_namespace_gone = true;
            }
            // The watch has yet to report it.
            (Phase::ReadingOperand, Some(live)) if text_at(&live, "/metadata/uid") == self.uid => {
                self.stop(retry(None))
            }
            (Phase::ReadingOperand, Some(live)) => {
                self.successor = LiveOperand::read(&live.to_string()).ok().map(|(successor, _)| successor);
            }
            (Phase::ReadingDependent, Some(dependent))
                if list_at(&dependent, "/metadata/ownerReferences").is_empty() =>
            {
                self.reason_to_keep = Some("it was deleted with `--cascade=orphan`");
            }
            (Phase::ReadingCrd, crd) if !crd.as_ref().is_some_and(|crd| self.still_has(crd)) => {
                self.reason_to_keep = Some("it was deleted with its CustomResourceDefinition");
            }
            _ => {}
        }
    }

    fn stop(&mut self, outcome: PassOutcome) {
        self.outcome = Some(outcome);
    }

    fn inventory(&self) -> ObjectRef {
        inventory_of(&self.uid, &self.system_namespace)
    }

    fn operand(&self) -> ObjectRef {
        Input::operand(&self.key).target
    }

    fn dependent(&self) -> ObjectRef {
        dependent_of(&self.uid, &self.operand().namespace)
    }

    fn account(&self) -> Account {
        Account::new(&self.system_namespace, &self.spec.service_account)
    }

    fn still_has(&self, crd: &Value) -> bool {
        text_at(crd, "/metadata/uid") == self.spec.crd_uid && crd.pointer("/metadata/deletionTimestamp").is_none()
    }

    fn read_inventory(&mut self, inventory: &Value) {
        self.spec = match InventorySpec::deserialize(&inventory["spec"]) {
            Ok(spec) => spec,
            Err(error) => return self.stop(retry(Some(format!("cannot read {}: {error}", self.inventory())))),
        };
        self.status = InventoryStatus::deserialize(&inventory["status"]).ok();
        let stale = |InventoryObject { id, api_version, uid }| {
            StaleObject::new(InventoryEntry { id, api_version, uid, ..InventoryEntry::default() })
        };
        self.objects = std::mem::take(&mut self.spec.objects).into_iter().map(stale).collect();
    }

    fn is_within_grace_period(&self) -> bool {
        self.status.as_ref().is_none_or(|status| prune::is_within_grace_period(&status.waiting_since, self.now))
    }

    /// `None` when there is nothing more to delete or to wait for.
    fn prune(&mut self) -> Option<Next> {
        self.phase = Phase::Pruning;
        if self.account_fault.is_none()
            && let Some(calls) = Next::calls(self.account().impersonate(prune::calls(&self.objects)))
        {
            return Some(calls);
        }
        if !self.is_within_grace_period() {
            return None;
        }
        let obstacle = self.obstacle()?;
        self.phase = Phase::Waiting;
        Some(Next::calls(self.report(&obstacle)).unwrap_or(Next::Finish(retry(Some(obstacle)))))
    }

    /// What is in the way, if it may go by itself.
    fn obstacle(&self) -> Option<String> {
        match self.faults().find(|fault| matches!(fault.code, Code::ApiUnavailable | Code::ApplyForbidden)) {
            Some(fault) => Some(fault.message.clone()),
            None => Some(format!("{} waits for its finalizer", prune::terminating(&self.objects).next()?)),
        }
    }

    fn report(&self, obstacle: &str) -> Vec<ApiCall> {
        let waiting_since = self.status.as_ref().map_or_else(|| format_time(self.now), |it| it.waiting_since.clone());
        let since = parse_time(&waiting_since).unwrap_or(self.now);
        let status = InventoryStatus { waiting_since, message: obstacle.to_owned() };
        let mut calls = Vec::new();
        if self.status.as_ref() != Some(&status) {
            let patch = json!([{"op": "add", "path": "/status", "value": status}]);
            calls.push(ApiCall::new(0, Verb::PatchStatus, &self.inventory(), Some(&patch)));
        }
        if let Some(successor) = &self.successor {
            let mut status = OperandStatus::default();
            Readiness::deleting(obstacle).write(&mut status, successor.generation, since);
            calls.push(successor.set_conditions(&status));
        }
        calls
    }

    fn faults(&self) -> impl Iterator<Item = &Diagnostic> {
        self.account_fault.iter().chain(prune::failures(&self.objects))
    }

    fn events(&self) -> Vec<OperandEvent> {
        if let Some(reason) = self.reason_to_keep {
            return vec![OperandEvent::new(false, "Kept", &format!("kept every object, as {reason}"))];
        }
        let with = |wanted: fn(&PruneState) -> bool| {
            self.objects.iter().filter(move |object| wanted(&object.state)).map(|object| &object.target)
        };
        let mut events = Vec::new();
        events.extend(OperandEvent::about("Deleted", "deleted", with(|state| *state == PruneState::Deleted)));
        events.extend(OperandEvent::about("Kept", "kept", with(|state| *state == PruneState::Kept)));
        if let Some(fault) = self.faults().next() {
            let left = with(|state| !state.is_settled() && *state != PruneState::Terminating);
            let event = OperandEvent::about("LeftBehind", &format!("{}; left behind:", fault.message), left);
            events.extend(event.map(|event| OperandEvent { warning: true, ..event }));
        }
        events
    }
}

fn retry(failure: Option<String>) -> PassOutcome {
    PassOutcome { retry: true, failure, ..PassOutcome::default() }
}

fn removed(events: Vec<OperandEvent>) -> PassOutcome {
    PassOutcome { metrics: OperandState::Removed.into(), events, ..PassOutcome::default() }
}
