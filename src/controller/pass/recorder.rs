//! Keeps an Operand's [Inventory](crate::controller::inventory) in step with its status.
//!
//! The Inventory is written before the status that lists the same objects. So the status says what an existing
//! Inventory holds, and a pass need not read it.

use super::operand::LiveOperand;
use crate::controller::api::{ApiCall, MUST_BE_NEW, ObjectRef, Reply, Verb, text_at};
use crate::controller::inventory::{NAMESPACE_LABEL, dependent_of, inventory_of, operands_crd};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{API_VERSION, InventoryObject, InventorySpec, OWNER, OperandStatus};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Idle,
    CreatingDependent,
    ReadingCrd,
    /// An Operand that went before its dependent was there may have been orphaned, and must get no Inventory.
    RereadingOperand,
    Writing,
}

/// The account, and the objects.
type Contents = (String, Vec<InventoryObject>);

pub(super) struct Recorder {
    operand: LiveOperand,
    inventory: ObjectRef,
    /// What the Inventory holds, or will once the call in flight is answered. `None` if it or the dependent is missing.
    recorded: Option<Contents>,
    crd_uid: String,
    step: Step,
    pub fault: Option<Diagnostic>,
}

fn contents(status: &OperandStatus) -> Contents {
    let objects = status.inventory.iter().map(|entry| InventoryObject {
        id: entry.id.clone(),
        api_version: entry.api_version.clone(),
        uid: entry.uid.clone(),
    });
    (status.service_account.clone().unwrap_or_default(), objects.collect())
}

impl Recorder {
    /// `recorded` is the stored status, if the Inventory and the dependent both exist.
    pub fn new(operand: &LiveOperand, recorded: Option<&OperandStatus>, system_namespace: &str) -> Self {
        Self {
            inventory: inventory_of(&operand.uid, system_namespace),
            operand: operand.clone(),
            recorded: recorded.map(contents),
            crd_uid: String::new(),
            step: Step::Idle,
            fault: None,
        }
    }

    /// The next call on the way to an Inventory that matches `status`. `None` when it does, or after a fault.
    pub fn next(&mut self, status: &OperandStatus) -> Option<ApiCall> {
        let wanted = contents(status);
        let is_current = self.recorded.as_ref().map_or(wanted.1.is_empty(), |recorded| *recorded == wanted);
        if is_current || self.fault.is_some() {
            return None;
        }
        let (step, verb, body) = match (&self.recorded, self.step) {
            (Some(_), _) => (Step::Writing, Verb::Patch, Some(update(&wanted))),
            // How one was deleted is settled by then, and its namespace may take no new object.
            (None, Step::Idle) if self.operand.deleted_at.is_none() => {
                (Step::CreatingDependent, Verb::Apply, Some(self.dependent()))
            }
            (None, Step::Idle | Step::CreatingDependent | Step::Writing) => (Step::ReadingCrd, Verb::Get, None),
            (None, Step::ReadingCrd) => (Step::RereadingOperand, Verb::Get, None),
            (None, Step::RereadingOperand) => (Step::Writing, Verb::Apply, Some(self.new_inventory(wanted.clone()))),
        };
        self.step = step;
        if step == Step::Writing {
            self.recorded = Some(wanted);
        }
        Some(ApiCall::new(0, verb, &self.target(), body.as_ref()))
    }

    pub fn answer(&mut self, reply: Reply) {
        match (self.step, reply) {
            (Step::CreatingDependent, Reply::Refused(refusal)) if refusal.is_conflict() => {}
            (Step::ReadingCrd, Reply::Object(crd)) => self.crd_uid = text_at(&crd, "/metadata/uid").to_owned(),
            (Step::RereadingOperand, Reply::Object(live)) if self.is_unchanged(&live) => {}
            (Step::RereadingOperand, Reply::Object(_)) => self.fail(Code::ApiUnavailable, "it has been deleted"),
            (_, Reply::Object(_)) => {}
            (_, Reply::Refused(refusal)) if refusal.status == 403 => self.fail(Code::ApplyForbidden, &refusal.message),
            (_, Reply::Refused(refusal)) if refusal.is_invalid() => self.fail(Code::ApplyRejected, &refusal.message),
            (_, Reply::Refused(refusal)) => self.fail(Code::ApiUnavailable, &refusal.message),
            (_, Reply::Unserved | Reply::WrongScope) => self.fail(Code::KindNotServed, "the cluster has no such kind"),
        }
    }

    fn target(&self) -> ObjectRef {
        match self.step {
            Step::CreatingDependent => dependent_of(&self.operand.uid, &self.operand.target.namespace),
            Step::ReadingCrd => operands_crd(),
            Step::RereadingOperand => self.operand.target.clone(),
            Step::Idle | Step::Writing => self.inventory.clone(),
        }
    }

    fn is_unchanged(&self, live: &Value) -> bool {
        text_at(live, "/metadata/uid") == self.operand.uid
            && text_at(live, "/metadata/deletionTimestamp") == self.operand.deleted_at.as_deref().unwrap_or_default()
    }

    fn fail(&mut self, code: Code, cause: &str) {
        let fault = Diagnostic::error(code, format!("cannot record what is installed, at {}: {cause}", self.target()));
        let is_setup = matches!(code, Code::ApplyForbidden | Code::KindNotServed);
        self.fault = Some(if is_setup { fault.help("apply the CRDs and roles in `deploy`") } else { fault });
    }

    fn metadata(&self, target: &ObjectRef) -> Value {
        json!({
            "namespace": target.namespace,
            "name": target.name,
            "labels": {NAMESPACE_LABEL: self.operand.target.namespace},
            "annotations": {OWNER: self.operand.key()},
        })
    }

    /// It is only ever created, as a later write could undo an orphaning.
    fn dependent(&self) -> Value {
        let LiveOperand { uid, target, .. } = &self.operand;
        let mut metadata = self.metadata(&dependent_of(uid, &target.namespace));
        let owner = json!({"apiVersion": API_VERSION, "kind": "Operand", "name": target.name, "uid": uid});
        crate::yaml::set_json(&mut metadata, &["ownerReferences"], json!([owner]));
        crate::yaml::set_json(&mut metadata, &["resourceVersion"], MUST_BE_NEW.into());
        json!({"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": metadata, "revision": 1, "data": {}})
    }

    fn new_inventory(&self, (service_account, objects): Contents) -> Value {
        let spec =
            InventorySpec { operand: self.operand.key(), crd_uid: self.crd_uid.clone(), service_account, objects };
        json!({"apiVersion": API_VERSION, "kind": "Inventory", "metadata": self.metadata(&self.inventory), "spec": spec})
    }
}

fn update((service_account, objects): &Contents) -> Value {
    json!([
        {"op": "add", "path": "/spec/serviceAccount", "value": service_account},
        {"op": "add", "path": "/spec/objects", "value": objects},
    ])
}
