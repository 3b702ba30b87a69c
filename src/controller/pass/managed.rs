//! One planned object: whether it differs from the cluster's, and the call that puts that right.

use super::health::{Health, has_health, health};
use crate::controller::api::{ApiCall, ObjectRef, Refusal, Reply, Verb, digest, text_at};
use crate::controller::outcome::shorten;
use crate::controller::owner;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{InventoryEntry, OWNER};
use crate::yaml::set_json;
use base64::Engine;
use serde_json::Value;

/// No object has this resourceVersion, and the server ignores it on creation: the apply creates, or fails.
const MUST_BE_NEW: &str = "1";
const MOST_CONFLICTS: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SyncState {
    Unread,
    /// It is missing, or is not what was planned.
    OutOfSync,
    /// It needs no write.
    Synced,
    /// Its kind is not served yet.
    Unserved,
    Failed,
}

/// The parts of the cluster's object that the pass needs.
struct Live {
    uid: String,
    resource_version: String,
    fields: Option<String>,
    replicas_manager: Option<String>,
    health: Health,
}

/// The Operand that the objects are for.
pub(super) struct Owner {
    /// `NAMESPACE/NAME`.
    pub key: String,
    pub namespace: String,
    /// Its Blueprint may render objects outside that namespace.
    pub cluster_scope: bool,
}

pub(super) struct ManagedObject {
    pub target: ObjectRef,
    pub digest: String,
    pub state: SyncState,
    /// The apply changed the cluster's object.
    pub written: bool,
    pub diagnostic: Option<Diagnostic>,
    manifest: Value,
    create_only: bool,
    /// What status says of it, brought up to date as the pass learns more.
    entry: InventoryEntry,
    live: Option<Live>,
    conflicts: u8,
}

impl ManagedObject {
    pub fn new(id: &str, mut manifest: Value, create_only: bool, owner: &Owner) -> Self {
        let target = ObjectRef::new(id, text_at(&manifest, "/apiVersion"));
        owner::mark(&mut manifest, &owner.key);
        drop_server_fields(&mut manifest);
        if target.is("", "Secret") {
            encode_string_data(&mut manifest);
        }
        Self {
            digest: digest(&manifest.to_string()),
            entry: InventoryEntry { id: id.to_owned(), ..InventoryEntry::default() },
            state: SyncState::Unread,
            written: false,
            diagnostic: None,
            live: None,
            conflicts: 0,
            target,
            manifest,
            create_only,
        }
    }

    /// Takes what status recorded of the object in an earlier pass.
    pub fn restore(&mut self, entry: &InventoryEntry) {
        self.entry = entry.clone();
    }

    pub fn entry(&self) -> InventoryEntry {
        InventoryEntry { api_version: self.target.api_version(), ..self.entry.clone() }
    }

    pub fn exists(&self) -> bool {
        self.live.is_some()
    }

    pub fn uid(&self) -> Option<&str> {
        self.live.as_ref().map(|live| live.uid.as_str())
    }

    pub fn resource_version(&self) -> Option<&str> {
        self.live.as_ref().map(|live| live.resource_version.as_str())
    }

    pub fn health(&self) -> Health {
        match (&self.live, self.state) {
            (_, SyncState::Unserved) => Health::Progressing("its CustomResourceDefinition is not served yet".into()),
            (Some(live), _) => live.health.clone(),
            (None, _) => self.entry.failure.as_ref().map_or(Health::Ready, |cause| {
                Health::Failed(format!("{cause}; it has been removed, and runs again when its manifest changes"))
            }),
        }
    }

    /// Whether it is the CRD or APIService that serves `target`'s group.
    pub fn defines(&self, target: &ObjectRef) -> bool {
        matches!(self.target.kind.as_str(), "CustomResourceDefinition" | "APIService")
            && text_at(&self.manifest, "/spec/group") == target.group
    }

    pub fn call(&self, index: usize, verb: Verb) -> ApiCall {
        let body = (verb != Verb::Get).then(|| self.body(verb));
        let metadata_only = !has_health(&self.target);
        ApiCall { metadata_only, ..ApiCall::new(index, verb, &self.target, body.as_ref()) }
    }

    fn body(&self, verb: Verb) -> Value {
        let mut body = self.manifest.clone();
        if self.live.as_ref().is_some_and(|live| live.replicas_manager.is_some()) {
            body.get_mut("spec").and_then(Value::as_object_mut).map(|spec| spec.remove("replicas"));
        }
        // The apply is forced, so it must fail if the object has changed since its owner and managers were checked.
        if verb == Verb::Apply {
            let version = self.resource_version().unwrap_or(MUST_BE_NEW);
            set_json(&mut body, &["metadata", "resourceVersion"], version.into());
        }
        body
    }

    /// Takes the answer to the call that its state asked for.
    pub fn answer(&mut self, reply: Reply, owner: &Owner) {
        match (self.state, reply) {
            (_, Reply::Unserved) => self.state = SyncState::Unserved,
            (_, Reply::WrongScope) => self.correct_scope(owner),
            (SyncState::Unread, Reply::Object(live)) => self.found(&live, owner),
            (SyncState::Unread, Reply::Refused(refusal)) if refusal.is_missing() => self.missing(),
            (SyncState::Unread, Reply::Refused(refusal)) => self.fail(refusal.diagnose("read", &self.target)),
            (_, Reply::Object(live)) => self.applied(&live),
            (_, Reply::Refused(refusal)) => self.refused(&refusal),
        }
    }

    /// Only an invalid manifest counts. Any other refusal may be for want of an object that an earlier stage creates.
    pub fn answer_dry_run(&mut self, reply: Reply) {
        if let Reply::Refused(refusal) = reply
            && refusal.is_invalid()
        {
            self.fail(refusal.diagnose("apply", &self.target));
        }
    }

    pub fn fail(&mut self, fault: Diagnostic) {
        (self.state, self.diagnostic) = (SyncState::Failed, Some(fault));
    }

    /// Without the CRD among the manifests, the plan has to guess that a kind is namespaced.
    fn correct_scope(&mut self, owner: &Owner) {
        if owner.cluster_scope && !self.target.namespace.is_empty() {
            self.target.namespace.clear();
            self.state = SyncState::Unread;
            return;
        }
        let (scope, help) = match self.target.namespace.as_str() {
            "" => ("namespaced", "give the manifest a namespace"),
            _ => ("cluster-scoped", "only a Blueprint with `scope: Cluster` may render it"),
        };
        let message = format!("cannot apply {}: its kind is {scope} in this cluster", self.target);
        self.fail(Diagnostic::error(Code::ApplyRejected, message).help(help));
    }

    fn missing(&mut self) {
        self.live = None;
        // A Job that was removed after it finished would run again if it were created again.
        let cleaned_up = self.target.is("batch", "Job")
            && self.manifest.pointer("/spec/ttlSecondsAfterFinished").is_some()
            && self.entry.digest.as_ref() == Some(&self.digest);
        if cleaned_up {
            self.state = SyncState::Synced;
        } else {
            self.entry = InventoryEntry { id: self.target.id.clone(), ..InventoryEntry::default() };
            self.state = SyncState::OutOfSync;
        }
    }

    fn found(&mut self, object: &Value, owner: &Owner) {
        if owner::owner(object) != Some(&owner.key) {
            return self.foreign(owner::owner(object), owner);
        }
        let live = self.summarise(object);
        if self.entry.uid.as_ref() != Some(&live.uid) {
            (self.entry.uid, self.entry.digest, self.entry.failure) = (Some(live.uid.clone()), None, None);
        }
        let current = self.entry.digest.as_ref() == Some(&self.digest);
        let intact = live.fields.is_some() && live.fields == self.entry.fields;
        let leave = self.create_only || object.pointer("/metadata/deletionTimestamp").is_some();
        self.state = if leave || (current && intact) { SyncState::Synced } else { SyncState::OutOfSync };
        self.diagnostic = self.replicas_note(&live);
        self.live = Some(live);
        if self.target.is("batch", "Job") {
            self.keep_job();
        } else if !current && self.state == SyncState::OutOfSync {
            // Until the apply is answered, the object may hold either manifest. Its `managedFields` may not tell which.
            self.entry.digest = None;
        }
    }

    /// A Job is never updated.
    fn keep_job(&mut self) {
        self.state = SyncState::Synced;
        self.entry.failure = match self.health() {
            Health::Failed(cause) => Some(shorten(&cause)),
            // A Job that is being deleted counts as progressing, so the recorded failure is kept.
            Health::Progressing(_) => self.entry.failure.take(),
            _ => None,
        };
        if self.entry.digest.get_or_insert_with(|| self.digest.clone()) != &self.digest {
            let message = format!("{} keeps its old manifest, as a Job's pod template cannot change", self.target);
            let help = "delete the Job to have it run again with the new one";
            self.diagnostic = Some(Diagnostic::warning(Code::JobNotUpdated, message).help(help));
        }
    }

    fn replicas_note(&self, live: &Live) -> Option<Diagnostic> {
        self.manifest.pointer("/spec/replicas")?;
        let manager = live.replicas_manager.as_ref()?;
        let message = format!("`replicas` of {} is left to `{manager}`, which has set it", self.target);
        Some(Diagnostic::note(Code::ReplicasLeftAlone, message))
    }

    fn foreign(&mut self, other: Option<&str>, owner: &Owner) {
        self.live = None;
        // The Operand's own namespace always exists before the Operand does.
        if self.create_only || (self.target.is("", "Namespace") && self.target.name == owner.namespace) {
            let message = format!("{} exists already, and is left as it is", self.target);
            (self.state, self.diagnostic) = (SyncState::Synced, Some(Diagnostic::note(Code::ObjectForeign, message)));
            return;
        }
        let (whose, help) = match other {
            Some(other) => (format!("belongs to Operand {other}"), "delete one of the two Operands".to_owned()),
            None => (
                "exists, and was not created for this Operand".to_owned(),
                format!("delete it, or hand it over with the annotation `{OWNER}: {}`", owner.key),
            ),
        };
        self.fail(Diagnostic::error(Code::ObjectForeign, format!("{} {whose}", self.target)).help(help));
    }

    fn applied(&mut self, object: &Value) {
        let live = self.summarise(object);
        self.written = self.resource_version() != Some(&live.resource_version);
        (self.entry.uid, self.entry.digest) = (Some(live.uid.clone()), Some(self.digest.clone()));
        self.entry.fields.clone_from(&live.fields);
        (self.state, self.live) = (SyncState::Synced, Some(live));
    }

    fn refused(&mut self, refusal: &Refusal) {
        if refusal.is_conflict() && self.conflicts < MOST_CONFLICTS {
            self.conflicts += 1;
            self.state = SyncState::Unread;
        } else {
            self.fail(refusal.diagnose("apply", &self.target));
        }
    }

    fn summarise(&self, object: &Value) -> Live {
        Live {
            uid: text_at(object, "/metadata/uid").to_owned(),
            resource_version: text_at(object, "/metadata/resourceVersion").to_owned(),
            fields: owner::fields_digest(object),
            replicas_manager: owner::replicas_manager(object).map(str::to_owned),
            health: health(&self.target, object),
        }
    }
}

/// A manifest that was saved from a cluster still has these, and an apply that carries them is refused.
fn drop_server_fields(manifest: &mut Value) {
    if let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_object_mut) {
        for field in ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"] {
            metadata.remove(field);
        }
    }
}

/// The server tracks no manager for the `data` that `stringData` becomes, so it would miss edits and removals.
fn encode_string_data(secret: &mut Value) {
    let Some(Value::Object(strings)) = secret.get("stringData").cloned() else { return };
    if !strings.values().all(Value::is_string) {
        return;
    }
    for (key, text) in strings {
        let encoded = base64::engine::general_purpose::STANDARD.encode(text.as_str().unwrap_or_default());
        set_json(secret, &["data", &key], encoded.into());
    }
    secret.as_object_mut().map(|fields| fields.remove("stringData"));
}
