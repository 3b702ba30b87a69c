//! One pass over a resource: write its Operand, read the objects that its status shows, and write that status.

use super::dropped::dropped_fields;
use super::{Resource, reconciled_kinds};
use crate::cluster::api::{ApiObject, Failure, Reply, list_at, text_at, version_guard};
use crate::cluster::blueprints::{self, Parsed, blueprint_id};
use crate::cluster::conditions::fault_event;
use crate::cluster::events::{InvolvedObject, ObjectEvent};
use crate::cluster::operand::{Account, StatusValues, controller_of, read_operand};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Found;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::input::missing_namespace;
use crate::model::Blueprint;
use crate::object::Id;
use serde_json::{Value, json};
use std::rc::Rc;

pub(super) struct Pass<'a> {
    pub runtime: &'a Runtime,
    pub id: &'a Id,
    parsed: Rc<Parsed>,
    /// The kind's position in the Blueprint's `accepts`.
    pub position: usize,
    /// The Operand is left as it is while the Blueprint has a fault, as its mapping may be incomplete.
    pub faults: Vec<Diagnostic>,
    pub resource: Option<ApiObject>,
    pub operand: Option<ApiObject>,
    pub objects: Vec<ApiObject>,
    /// `None` until its Operand has been planned.
    pub values: Option<StatusValues>,
    pub retry: bool,
    status_fault: Option<ObjectEvent>,
}

impl<'a> Pass<'a> {
    /// `None` when no Blueprint asks for the kind any more, which deletes nothing.
    pub async fn new(runtime: &'a Runtime, id: &'a Id) -> Result<Option<Self>, Failure> {
        let Some(kind) = reconciled_kinds(runtime)
            .into_iter()
            .find(|it| id.is(&it.group, &it.kind))
        else {
            return Ok(None);
        };
        let Ok(parsed) = blueprints::load(runtime, &blueprint_id(&kind.blueprint), false).await?
        else {
            return Ok(None);
        };
        let position = parsed
            .loaded
            .blueprint
            .spec
            .accepts
            .iter()
            .position(|it| it.reconcile && id.is(&it.group, &it.kind));
        let (faults, (resource, operand, objects, retry, status_fault)) =
            (parsed.errors.clone(), Default::default());
        Ok(position.map(|position| Self {
            runtime,
            id,
            parsed,
            position,
            faults,
            resource,
            operand,
            objects,
            values: None,
            retry,
            status_fault,
        }))
    }

    pub fn blueprint(&self) -> &Blueprint {
        &self.parsed.loaded.blueprint
    }

    pub async fn run(&mut self) -> Result<(), Failure> {
        let operand_id = self.operand_id();
        match &operand_id {
            Some(id) => self.operand = read_operand(self.runtime, id).await?,
            None => self.faults.push(missing_namespace(&self.id.kind)),
        }
        if !self.read_resource().await? || self.resource.as_ref().is_some_and(ApiObject::is_deleted)
        {
            return Ok(());
        }
        self.guard().await?;
        if let Some(call) = operand_id.and_then(|id| self.write_operand(&id)) {
            match self.runtime.call(call).await? {
                Reply::Refused(refusal) if refusal.is_conflict() => {
                    self.retry = true;
                    return Ok(());
                }
                Reply::Refused(refusal) if refusal.is_invalid() || refusal.status == 403 => {
                    let help = if refusal.is_invalid() {
                        "undo the change"
                    } else {
                        "apply the roles that `fitout rbac` prints"
                    };
                    let message = format!("its Operand cannot be written: {}", refusal.message);
                    self.faults
                        .push(Diagnostic::error(Code::ApplyRejected, message).help(help));
                    self.retry = true;
                }
                reply => self.operand = reply.found()?.or(self.operand.take()),
            }
        }
        if self.resource.is_some() {
            self.read_objects().await?;
            self.guard().await?;
            self.write_status().await?;
        }
        Ok(())
    }

    /// Returns false if the kind is not served, which says nothing of whether the resource exists.
    async fn read_resource(&mut self) -> Result<bool, Failure> {
        let owner = self
            .operand
            .as_ref()
            .and_then(|operand| controller_of(&operand.metadata.owner_references));
        // An Operand is made or deleted only on the server's word.
        if let Found::Present(stored) = self.runtime.store().find::<Resource>(self.id)
            && owner.is_some_and(|owner| owner["uid"] == *stored.uid)
        {
            self.resource = stored
                .text
                .as_ref()
                .and_then(|text| ApiObject::read(text.as_ref().into(), true).ok());
        }
        if self.resource.is_none() {
            match self
                .runtime
                .call(ApiCall::new(Verb::Get, self.id, "").whole())
                .await?
            {
                Reply::Unserved | Reply::WrongScope => return Ok(false),
                reply => self.resource = reply.found()?,
            }
        }
        if self
            .resource
            .iter()
            .chain(&self.operand)
            .any(|object| object.is_null())
        {
            return Err("it is nested too deeply to be read".to_owned().into());
        }
        Ok(true)
    }

    /// The Blueprint's expressions are about to be evaluated.
    async fn guard(&self) -> Result<(), Failure> {
        let generation = self
            .resource
            .as_ref()
            .map_or(0, |resource| resource.metadata.generation);
        let guarded = self
            .runtime
            .guard(format!("{}@{generation}.{}", self.id, self.parsed.version))
            .await;
        guarded.map_err(|_| {
            "reading it takes more memory or time than the controller allows"
                .to_owned()
                .into()
        })
    }

    /// Only the kinds that an expression names are read, and never a Secret.
    async fn read_objects(&mut self) -> Result<(), Failure> {
        let texts: Vec<String> = self
            .status_expressions()
            .map(|(_, expression)| expression.text())
            .collect();
        let Some(operand) = &self.operand else {
            return Ok(());
        };
        let account = Account::new(
            &self.runtime.setup.system_namespace,
            text_at(operand, "/status/serviceAccount"),
        );
        for entry in list_at(operand, "/status/inventory") {
            let is_named =
                |id: &Id| !id.is("", "Secret") && texts.iter().any(|text| text.contains(&*id.kind));
            let Some(id) = Id::parse(text_at(entry, "/id")).filter(is_named) else {
                continue;
            };
            match account
                .call(
                    self.runtime,
                    ApiCall::new(Verb::Get, &id, text_at(entry, "/apiVersion")).whole(),
                )
                .await?
            {
                Reply::Unserved | Reply::WrongScope => {}
                Reply::Refused(refusal) if refusal.status == 403 => self.retry = true,
                // The inventory also lists what exists under a planned name and is someone else's.
                reply => self.objects.extend(
                    reply
                        .found()?
                        .filter(|object| entry["uid"] == *object.metadata.uid),
                ),
            }
        }
        Ok(())
    }

    async fn write_status(&mut self) -> Result<(), Failure> {
        let status = self.new_status();
        let Some(resource) = self
            .resource
            .as_ref()
            .filter(|resource| resource.get("status").unwrap_or(&Value::Null) != &status)
        else {
            return Ok(());
        };
        let patch = json!([version_guard(&resource.metadata.resource_version), {"op": "add", "path": "/status", "value": status}]);
        let call = ApiCall::new(Verb::PatchStatus, self.id, text_at(resource, "/apiVersion"))
            .whole()
            .body(&patch);
        match self.runtime.call(call).await? {
            Reply::Refused(refusal) if refusal.is_conflict() => self.retry = true,
            Reply::Refused(refusal) if refusal.is_missing() || refusal.is_invalid() => {
                let advice = "its CRD needs a `status` subresource that takes it";
                let message = format!(
                    "its status cannot be written: {}; {advice}",
                    refusal.message
                );
                self.status_fault = Some(ObjectEvent::new(true, "StatusRejected", &message));
            }
            reply => {
                let stored = reply.object()?;
                let stored = stored.get("status").unwrap_or(&Value::Null);
                self.status_fault = dropped_fields(&status, stored);
            }
        }
        Ok(())
    }

    pub fn involved_object(&self) -> Option<InvolvedObject> {
        let resource = self.resource.as_ref()?;
        let (api_version, uid) = (
            text_at(resource, "/apiVersion").to_owned(),
            resource.metadata.uid.clone(),
        );
        Some(InvolvedObject {
            id: self.id.clone(),
            api_version,
            uid,
        })
    }

    pub fn events(&self) -> Vec<ObjectEvent> {
        let notable = self
            .faults
            .iter()
            .filter(|fault| fault.severity != Severity::Note);
        self.status_fault
            .iter()
            .cloned()
            .chain(notable.take(5).map(fault_event))
            .collect()
    }
}
