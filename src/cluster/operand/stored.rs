//! The Operand as an object in the cluster: its identity and its stored status.

use super::owner::RESOURCE_GENERATION;
use crate::cluster::api::{
    ApiObject, Failure, MOST_CONFLICTS, Reply, list_at, text_at, version_guard,
};
use crate::cluster::memory::Text;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Found, Store, Trimmed};
use crate::cluster::watch::Kind;
use crate::model::{API_VERSION, GROUP, OperandStatus, RolloutTrial, migrate};
use crate::object::Id;
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) const OPERAND: Kind = (GROUP, "v1alpha1", "Operand");

/// An annotation. Each new value has a failed hook run again.
pub(super) const RETRY_HOOKS: &str = "fitout.dev/retry-hooks";

pub(crate) struct StoredOperand {
    pub uid: String,
    pub generation: i64,
    pub is_deleted: bool,
    pub(super) retry: Option<String>,
    text: Option<Text>,
    /// What is known of an Operand before its first pass. Later versions have none.
    pub(super) first_sight: Option<Box<FirstSight>>,
}

pub(super) struct FirstSight {
    pub blueprint: String,
    /// The trial for which it holds a slot.
    pub held: Option<RolloutTrial>,
    /// Absent until it is installed.
    pub revision: Option<String>,
    /// Its status is not of its present spec.
    pub is_edited: bool,
    /// One of its objects for each kind that it has.
    pub kinds: Vec<Id>,
}

impl Trimmed for StoredOperand {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        let (uid, generation) = (object.metadata.uid.clone(), object.metadata.generation);
        let first_sight = store
            .get::<Self>(id)
            .is_none_or(|before| before.uid != uid)
            .then(|| {
                let Head { spec, status } = Head::of(object);
                let ids = list_at(&status, "/inventory")
                    .iter()
                    .filter_map(|it| Id::parse(it["id"].as_str()?));
                let mut kinds: Vec<Id> = ids.collect();
                kinds.sort();
                kinds.dedup_by(|a, b| a.is(&b.group, &b.kind));
                let holds_slot = status.pointer("/rollout/holdsPlace") == Some(&Value::Bool(true));
                let trial = || {
                    let stored = status.pointer("/rollout/trial");
                    stored
                        .and_then(|it| RolloutTrial::deserialize(it).ok())
                        .unwrap_or_default()
                };
                let is_edited = status.get("observedGeneration") != Some(&generation.into());
                Box::new(FirstSight {
                    blueprint: spec.blueprint,
                    held: holds_slot.then(trial),
                    revision: status
                        .get("rollout")
                        .map(|it| text_at(it, "/shared").into()),
                    is_edited,
                    kinds,
                })
            });
        let text = store.memory.text_if_room(|| object.without_managers());
        Some(Self {
            uid,
            generation,
            is_deleted: object.is_deleted(),
            retry: object.metadata.annotations.get(RETRY_HOOKS).cloned(),
            text,
            first_sight,
        })
    }
}

pub(crate) async fn read_operand(runtime: &Runtime, id: &Id) -> Result<Option<ApiObject>, Failure> {
    let found = runtime.store().find::<StoredOperand>(id);
    let known = match found {
        Found::Absent => return Ok(None),
        Found::Present(stored) => stored
            .text
            .as_ref()
            .and_then(|text| ApiObject::read(text.as_ref().into(), true).ok()),
        Found::Unknown => None,
    };
    match known {
        Some(object) => Ok(Some(object)),
        None => runtime
            .call(ApiCall::new(Verb::Get, id, API_VERSION).whole())
            .await?
            .found(),
    }
}

/// Only these fields are parsed, so that no size or depth of `spec` can keep an Operand from getting a status.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    spec: Spec,
    status: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    blueprint: String,
}

impl Head {
    fn of(object: &ApiObject) -> Self {
        let unreadable = |error: serde_json::Error| Self {
            status: error.to_string().into(),
            ..Self::default()
        };
        serde_json::from_str(&object.text).unwrap_or_else(unreadable)
    }
}

pub(super) struct LiveOperand {
    pub id: Id,
    pub blueprint: String,
    /// Changes when its author edits it. That is its generation, unless it is kept for a resource.
    pub edition: i64,
    /// The cluster has its status in an old form, so the status must be stored even if the pass changes nothing.
    pub has_old_status: bool,
    object: ApiObject,
}

impl std::ops::Deref for LiveOperand {
    type Target = ApiObject;

    fn deref(&self) -> &ApiObject {
        &self.object
    }
}

/// A status that does not have the form that this release writes.
pub(super) struct UnreadableStatus {
    pub stored: Value,
    pub cause: String,
}

impl LiveOperand {
    pub fn read(id: &Id, object: ApiObject) -> (Self, Result<OperandStatus, UnreadableStatus>) {
        let Head { spec, mut status } = Head::of(&object);
        let of_resource = object
            .metadata
            .annotations
            .get(RESOURCE_GENERATION)
            .and_then(|it| it.parse().ok());
        let edition = of_resource.unwrap_or(object.metadata.generation);
        let has_old_status = migrate::update_status(&mut status);
        (
            Self {
                id: id.clone(),
                blueprint: spec.blueprint,
                edition,
                has_old_status,
                object,
            },
            read_status(status),
        )
    }

    /// Stores a status. It goes over an edit of the spec or the metadata, and never over another status.
    pub async fn set_status(
        &mut self,
        runtime: &Runtime,
        status: &OperandStatus,
    ) -> Result<(), Failure> {
        let call = ApiCall::new(Verb::PatchStatus, &self.id, API_VERSION).whole();
        let mut version = self.metadata.resource_version.clone();
        for _ in 0..MOST_CONFLICTS {
            let patch =
                json!([version_guard(&version), {"op": "add", "path": "/status", "value": status}]);
            match runtime.call(call.clone().body(&patch)).await? {
                Reply::Refused(refusal) if refusal.is_conflict() => {}
                reply => {
                    // The pass goes on describing the spec that it has planned.
                    let (generation, written) = (self.metadata.generation, reply.object()?);
                    (self.object, self.has_old_status) = (written, false);
                    self.object.metadata.generation = generation;
                    return Ok(());
                }
            }
            let latest = runtime
                .call(ApiCall {
                    verb: Verb::Get,
                    ..call.clone()
                })
                .await?
                .object()?;
            if latest.metadata.uid != self.metadata.uid
                || Head::of(&latest).status != Head::of(&self.object).status
            {
                break;
            }
            version = latest.metadata.resource_version;
        }
        Err("the Operand has changed during its pass".to_owned().into())
    }

    /// Stores only the fields that say why the Operand is stalled, and leaves the rest of its status as it is.
    pub async fn set_conditions(
        &self,
        runtime: &Runtime,
        status: &OperandStatus,
    ) -> Result<(), Failure> {
        let patch = json!([
            version_guard(&self.metadata.resource_version),
            {"op": "add", "path": "/status/observedGeneration", "value": status.observed_generation},
            {"op": "add", "path": "/status/conditions", "value": status.conditions},
            {"op": "add", "path": "/status/diagnostics", "value": status.diagnostics},
        ]);
        let call = ApiCall::new(Verb::PatchStatus, &self.id, API_VERSION)
            .whole()
            .body(&patch);
        runtime.call(call).await?.object().map(drop)
    }
}

/// An absent status is an empty one. An unreadable one must never be taken for that, or its objects would be orphaned.
fn read_status(stored: Value) -> Result<OperandStatus, UnreadableStatus> {
    if stored.is_null() {
        return Ok(OperandStatus::default());
    }
    let cause = match OperandStatus::deserialize(&stored) {
        Ok(status) => match status
            .inventory
            .iter()
            .find(|entry| Id::parse(&entry.id).is_none())
        {
            Some(entry) => format!(
                "`{}` in its inventory is not `group/Kind/namespace/name`",
                entry.id
            ),
            None => return Ok(status),
        },
        Err(error) => error.to_string(),
    };
    Err(UnreadableStatus { stored, cause })
}
