//! One attempt to bring a resource of a reconciled kind in line: it has one Operand, and shows that Operand's state.
//!
//! ```text
//! LoadingBlueprint ─> ReadingResource ─> ReadingOperand ─> WritingOperand ─> ReadingObjects ─> WritingStatus
//! ```
//!
//! Nothing is remembered here. The Operand's own pass does all the applying, so the resource's author can do no more
//! than an Operand's author can.

mod operand;
mod status;

pub(super) use operand::{RESOURCE_GENERATION, controlling_resource};

use super::account::Account;
use super::next::Next;
use crate::controller::api::{ApiCall, ObjectRef, Reply, Verb, text_at, version_guard};
use crate::controller::conditions::fault_event;
use crate::controller::inputs::{Input, LoadMethod};
use crate::controller::outcome::{EventTarget, OperandEvent, ResourceOutcome};
use crate::controller::protocol::{LoadRequest, LoadResult, PassEnding};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::model::Blueprint;
use crate::object::Object;
use crate::yaml::Node;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    ReadingResource,
    ReadingOperand,
    WritingOperand,
    ReadingObjects,
    WritingStatus,
}

pub(super) struct Acceptance {
    target: ObjectRef,
    blueprint: Blueprint,
    /// The kind's position in the Blueprint's `accepts`.
    position: usize,
    /// The Operand is left as it is while the Blueprint has a fault, as its mapping may be incomplete.
    faults: Vec<Diagnostic>,
    system_namespace: String,
    now: i64,
    phase: Phase,
    resource: Option<Value>,
    operand: Option<Value>,
    objects: Vec<Value>,
    outcome: ResourceOutcome,
    is_over: bool,
}

pub(super) fn load_request(blueprint: &str) -> LoadRequest {
    LoadRequest { target: Input::blueprint(blueprint).target, method: LoadMethod::Revalidate }
}

impl Acceptance {
    /// Fails with the pass's ending when the Blueprint no longer asks for this kind, which deletes nothing.
    pub fn new(id: &str, loaded: &[LoadResult], system_namespace: &str, now: i64) -> Result<Self, PassEnding> {
        if let Some(error) = loaded.iter().find_map(|result| result.error.as_ref()) {
            return Err(PassEnding::Failed(error.message.clone()));
        }
        let (target, mut faults) = (ObjectRef::new(id, ""), Vec::new());
        let text = loaded.iter().flat_map(|result| &result.objects).next().map_or("", |object| &object.text);
        let stored: Value = serde_json::from_str(text).map_err(|_| PassEnding::OperandGone)?;
        let blueprint = Blueprint::read(&Object::generated(Node::from(&stored)), &mut faults);
        let position = blueprint.spec.accepts.iter().position(|it| it.reconcile && target.is(&it.group, &it.kind));
        faults.retain(Diagnostic::is_error);
        Ok(Self {
            position: position.ok_or(PassEnding::OperandGone)?,
            system_namespace: system_namespace.to_owned(),
            phase: Phase::Starting,
            resource: None,
            operand: None,
            objects: Vec::new(),
            outcome: ResourceOutcome::default(),
            is_over: false,
            target,
            blueprint,
            faults,
            now,
        })
    }

    pub fn next(&mut self) -> Next {
        while !self.is_over {
            let (phase, calls) = match self.phase {
                Phase::Starting => (Phase::ReadingResource, vec![whole(0, Verb::Get, &self.target, None)]),
                Phase::ReadingResource => (
                    Phase::ReadingOperand,
                    Vec::from_iter(self.operand_target().map(|it| whole(0, Verb::Get, &it, None))),
                ),
                Phase::ReadingOperand => (Phase::WritingOperand, Vec::from_iter(self.write_operand())),
                Phase::WritingOperand => (Phase::ReadingObjects, self.read_objects()),
                Phase::ReadingObjects => (Phase::WritingStatus, Vec::from_iter(self.write_status())),
                Phase::WritingStatus => break,
            };
            self.phase = phase;
            if let Some(next) = Next::calls(calls) {
                return next;
            }
        }
        let notable = self.faults.iter().filter(|fault| fault.severity != Severity::Note);
        self.outcome.events.extend(notable.take(5).map(fault_event));
        Next::FinishResource(std::mem::take(&mut self.outcome))
    }

    pub fn answer(&mut self, reply: Reply) {
        match (self.phase, reply) {
            (Phase::ReadingResource, Reply::Object(resource)) => {
                let [api_version, uid] = ["/apiVersion", "/metadata/uid"].map(|at| text_at(&resource, at).to_owned());
                let ObjectRef { kind, namespace, name, .. } = self.target.clone();
                self.target = ObjectRef::new(&self.target.id, &api_version);
                self.outcome.target = Some(EventTarget { api_version, kind, namespace, name, uid });
                self.resource = Some(resource);
            }
            (Phase::ReadingOperand, Reply::Object(operand)) => self.operand = Some(operand),
            (Phase::WritingOperand, Reply::Object(operand)) => self.operand = Some(operand),
            (Phase::ReadingObjects, Reply::Object(object)) if self.has_applied(&object) => self.objects.push(object),
            (_, Reply::Object(_)) | (Phase::ReadingObjects, Reply::Unserved | Reply::WrongScope) => {}
            (Phase::WritingStatus, Reply::Refused(refusal)) if refusal.is_missing() || refusal.is_invalid() => {
                let message = format!(
                    "its status cannot be written: {}; its CRD needs a `status` subresource that takes it",
                    refusal.message
                );
                self.outcome.events.push(OperandEvent::new(true, "StatusRejected", &message));
            }
            (Phase::WritingOperand, Reply::Refused(refusal)) if refusal.is_invalid() || refusal.status == 403 => {
                let fault = Diagnostic::error(
                    Code::ApplyRejected,
                    format!("its Operand cannot be written: {}", refusal.message),
                );
                let help =
                    if refusal.is_invalid() { "undo the change" } else { "apply the roles that `fitout rbac` prints" };
                self.faults.push(fault.help(help));
                self.outcome.retry = true;
            }
            (_, Reply::Refused(refusal)) if refusal.is_missing() => {}
            (Phase::ReadingObjects, Reply::Refused(refusal)) if refusal.status == 403 => self.outcome.retry = true,
            (_, Reply::Refused(refusal)) => {
                (self.is_over, self.outcome.retry) = (true, true);
                self.outcome.failure = (!refusal.is_conflict()).then_some(refusal.message);
            }
            // A kind that is not served says nothing of whether the resource exists.
            (_, Reply::Unserved | Reply::WrongScope) => self.is_over = true,
        }
    }

    /// Only the kinds that an expression names are read, and never a Secret.
    fn read_objects(&mut self) -> Vec<ApiCall> {
        let texts: Vec<String> = self.status_expressions().map(|(_, expression)| expression.text()).collect();
        let Some(status) = self.operand.as_ref().filter(|_| self.resource.is_some()).and_then(|it| it.get("status"))
        else {
            return Vec::new();
        };
        let entries = status["inventory"].as_array().into_iter().flatten();
        let targets = entries.map(|entry| ObjectRef::new(text_at(entry, "/id"), text_at(entry, "/apiVersion")));
        let named = targets.filter(|it| !it.is("", "Secret") && texts.iter().any(|text| text.contains(&it.kind)));
        let calls = named.enumerate().map(|(index, target)| whole(index, Verb::Get, &target, None)).collect();
        Account::new(&self.system_namespace, text_at(status, "/serviceAccount")).impersonate(calls)
    }

    /// The inventory also lists what exists under a planned name and is someone else's.
    fn has_applied(&self, object: &Value) -> bool {
        let inventory = self.operand.as_ref().and_then(|operand| operand.pointer("/status/inventory")?.as_array());
        inventory.into_iter().flatten().any(|entry| entry["uid"] == text_at(object, "/metadata/uid"))
    }

    fn write_status(&mut self) -> Option<ApiCall> {
        let status = self.new_status()?;
        let resource = self.resource.as_ref().filter(|resource| resource["status"] != status)?;
        let patch = json!([
            version_guard(text_at(resource, "/metadata/resourceVersion")),
            {"op": "add", "path": "/status", "value": status},
        ]);
        Some(ApiCall::new(0, Verb::PatchStatus, &self.target, Some(&patch)))
    }
}

fn whole(index: usize, verb: Verb, target: &ObjectRef, body: Option<&Value>) -> ApiCall {
    ApiCall { metadata_only: false, ..ApiCall::new(index, verb, target, body) }
}
