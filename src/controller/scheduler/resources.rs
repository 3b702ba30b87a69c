//! When a resource of a reconciled kind gets a pass: after it has changed, and after each pass of its Operand.
//!
//! Resources share the work queue with Operands. A resource's key there is its id, which no Operand's key can equal.

use super::Scheduler;
use super::passes::backoff;
use crate::controller::api::ObjectRef;
use crate::controller::outcome::{EventTarget, OperandEvent, ResourceOutcome};
use crate::controller::protocol::{Action, Lane, PassEnding, PassId, PassPurpose, PassStart};
use crate::controller::watch::ReconciledKind;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Resources {
    kinds: Vec<ReconciledKind>,
    /// By id. One that is gone stays until a pass has confirmed that.
    records: BTreeMap<String, ResourceRecord>,
    running: BTreeMap<PassId, String>,
}

#[derive(Default)]
struct ResourceRecord {
    /// Its UID and generation. `None` once it has been deleted.
    version: Option<String>,
    target: Option<EventTarget>,
    /// The last pass's own, which are not recorded twice.
    events: Vec<OperandEvent>,
    failures: u32,
}

impl Resources {
    pub fn has(&self, key: &str) -> bool {
        self.records.contains_key(key)
    }

    pub fn is_running(&self, pass: PassId) -> bool {
        self.running.contains_key(&pass)
    }

    fn kind_of(&self, id: &str) -> Option<&ReconciledKind> {
        let resource = ObjectRef::new(id, "");
        self.kinds.iter().find(|it| resource.is(&it.group, &it.kind))
    }

    /// The ids of the resources that would have this Operand.
    fn of_operand(&self, operand: &str) -> Vec<String> {
        let (namespace, name) = operand.split_once('/').unwrap_or_default();
        let ids = self.kinds.iter().flat_map(|it| {
            let cluster_scoped = (it.namespace.as_deref() == Some(namespace)).then_some("");
            [namespace]
                .into_iter()
                .chain(cluster_scoped)
                .map(move |own| format!("{}/{}/{own}/{name}", it.group, it.kind))
        });
        ids.filter(|id| self.has(id)).collect()
    }
}

impl Scheduler {
    /// Any Blueprint has changed, and may map its resources differently now.
    pub(super) fn set_reconciled(&mut self, kinds: Vec<ReconciledKind>) {
        let before = std::mem::replace(&mut self.resources.kinds, kinds);
        for id in Vec::from_iter(self.resources.records.keys().cloned()) {
            match self.resources.kind_of(&id) {
                Some(kind) if before.contains(kind) => {}
                Some(_) => self.actions.push(Action::Enqueue { operand: id, lane: Lane::Urgent }),
                None => {
                    self.resources.records.remove(&id);
                    self.actions.push(Action::ClearTimer { operand: id });
                }
            }
        }
    }

    pub(super) fn resource_changed(&mut self, id: String, version: Option<String>) {
        let record = self.resources.records.entry(id.clone()).or_default();
        if version.is_none() || record.version != version {
            (record.version, record.failures) = (version, 0);
            self.actions.push(Action::Enqueue { operand: id, lane: Lane::Urgent });
        }
    }

    /// The Operand has had a pass with these events, or has gone.
    pub(super) fn tell_resources(&mut self, operand: &str, events: &[OperandEvent]) {
        for id in self.resources.of_operand(operand) {
            // After a conflict the Operand is someone else's, and so are its events.
            let is_own = |record: &&ResourceRecord| record.events.iter().all(|event| event.reason != "OperandConflict");
            let target = self.resources.records.get(&id).filter(is_own).and_then(|record| record.target.clone());
            self.actions.extend(
                target
                    .filter(|_| !events.is_empty())
                    .map(|target| Action::RecordEvents { target, events: events.to_vec() }),
            );
            self.actions.push(Action::Enqueue { operand: id, lane: Lane::Urgent });
        }
    }

    pub(super) fn resource_dequeued(&mut self, id: String) {
        let Some(blueprint) = self.resources.kind_of(&id).map(|kind| kind.blueprint.clone()) else {
            return self.actions.push(Action::Done { operand: id, report: None });
        };
        self.last_pass = self.last_pass.wrapping_add(1);
        self.resources.running.insert(self.last_pass, id.clone());
        let start =
            PassStart { operand: id, purpose: PassPurpose::Accept, expected: vec![blueprint], has_inventory: false };
        self.actions.push(Action::StartPass { pass: self.last_pass, start });
    }

    pub(super) fn resource_pass_ended(&mut self, pass: PassId, ending: PassEnding) {
        let Some(id) = self.resources.running.remove(&pass) else { return };
        let mut outcome = match ending {
            PassEnding::Accepted(outcome) => *outcome,
            PassEnding::Failed(error) => ResourceOutcome { retry: true, failure: Some(error), ..Default::default() },
            _ => Default::default(),
        };
        if let Some(error) = outcome.failure.take() {
            self.actions.push(Action::Warn {
                operand: id.clone(),
                message: "a resource's pass failed".into(),
                error: Some(error),
            });
        }
        match self.resources.records.get_mut(&id) {
            Some(record) if record.version.is_some() || outcome.retry => {
                let after = if outcome.retry { backoff(record.failures).min(self.resync) } else { self.resync };
                record.failures = if outcome.retry { record.failures.saturating_add(1) } else { 0 };
                self.actions.push(Action::SetTimer { operand: id.clone(), after, latest: None });
                if let Some(target) = outcome.target {
                    let events: Vec<_> =
                        outcome.events.iter().filter(|event| !record.events.contains(event)).cloned().collect();
                    (record.target, record.events) = (Some(target.clone()), outcome.events);
                    self.actions.extend((!events.is_empty()).then_some(Action::RecordEvents { target, events }));
                }
            }
            _ => {
                self.resources.records.remove(&id);
                self.actions.push(Action::ClearTimer { operand: id.clone() });
            }
        }
        self.actions.push(Action::Done { operand: id, report: None });
    }
}
