//! The Operand as an object in the cluster: its identity and its stored status.

use super::accepted::RESOURCE_GENERATION;
use crate::controller::api::{ApiCall, ObjectRef, Reply, Verb};
use crate::model::{API_VERSION, GROUP, OperandStatus, migrate};
use crate::object::Id;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Clone)]
pub(super) struct LiveOperand {
    pub target: ObjectRef,
    pub generation: i64,
    /// Changes when its author edits it. That is its generation, unless it is kept for a resource.
    pub edition: i64,
    pub owner_references: Vec<Value>,
    pub blueprint: String,
    /// When its deletion was asked for.
    pub deleted_at: Option<String>,
    /// The cluster has its status in an old form, so the status must be stored even if the pass changes nothing.
    pub has_old_status: bool,
    pub uid: String,
    pub resource_version: String,
    pub finalizers: Vec<String>,
}

/// A status that does not have the form that this release writes.
pub(super) struct UnreadableStatus {
    pub stored: Value,
    pub cause: String,
}

/// Only these fields are parsed, so that no size or depth of `spec` can keep an Operand from getting a status.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    metadata: Metadata,
    spec: Spec,
    status: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    uid: String,
    resource_version: String,
    generation: i64,
    deletion_timestamp: Option<String>,
    finalizers: Vec<String>,
    annotations: BTreeMap<String, String>,
    owner_references: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    blueprint: String,
}

impl LiveOperand {
    pub fn read(json: &str) -> Result<(Self, Result<OperandStatus, UnreadableStatus>), serde_json::Error> {
        let Stored { metadata, spec, mut status } = serde_json::from_str(json)?;
        let id = format!("{GROUP}/Operand/{}/{}", metadata.namespace, metadata.name);
        let operand = Self {
            target: ObjectRef::new(&id, API_VERSION),
            generation: metadata.generation,
            edition: metadata
                .annotations
                .get(RESOURCE_GENERATION)
                .and_then(|it| it.parse().ok())
                .unwrap_or(metadata.generation),
            owner_references: metadata.owner_references,
            blueprint: spec.blueprint,
            deleted_at: metadata.deletion_timestamp,
            has_old_status: migrate::update_status(&mut status),
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            finalizers: metadata.finalizers,
        };
        Ok((operand, read_status(status)))
    }

    /// `NAMESPACE/NAME`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.target.namespace, self.target.name)
    }

    /// Stores a status, unless the Operand has been replaced by another of its name.
    pub fn set_status(&self, status: &OperandStatus) -> ApiCall {
        self.patch_status(vec![json!({"op": "add", "path": "/status", "value": status})])
    }

    /// Stores only the fields that say why the Operand is stalled, and leaves the rest of its status as it is.
    pub fn set_conditions(&self, status: &OperandStatus) -> ApiCall {
        self.patch_status(vec![
            json!({"op": "add", "path": "/status/observedGeneration", "value": status.observed_generation}),
            json!({"op": "add", "path": "/status/conditions", "value": status.conditions}),
            json!({"op": "add", "path": "/status/diagnostics", "value": status.diagnostics}),
        ])
    }

    fn patch_status(&self, mut operations: Vec<Value>) -> ApiCall {
        operations.insert(0, json!({"op": "test", "path": "/metadata/uid", "value": self.uid}));
        ApiCall::new(0, Verb::PatchStatus, &self.target, Some(&Value::Array(operations)))
    }
}

/// An absent status is an empty one. An unreadable one must never be taken for that, or its objects would be orphaned.
fn read_status(stored: Value) -> Result<OperandStatus, UnreadableStatus> {
    if stored.is_null() {
        return Ok(OperandStatus::default());
    }
    let cause = match OperandStatus::deserialize(&stored) {
        Ok(status) => match status.inventory.iter().find(|entry| Id::parse(&entry.id).is_none()) {
            Some(entry) => format!("`{}` in its inventory is not `group/Kind/namespace/name`", entry.id),
            None => return Ok(status),
        },
        Err(error) => error.to_string(),
    };
    Err(UnreadableStatus { stored, cause })
}

/// Why a write to the Operand itself failed, if it did.
pub(super) fn write_failure(reply: Reply) -> Option<String> {
    match reply {
        Reply::Object(_) => None,
        Reply::Refused(refusal) => Some(refusal.message),
        Reply::Unserved | Reply::WrongScope => Some("the server does not serve Operands".into()),
    }
}
