//! One planned object: whether it differs from the cluster's, and the call that puts that right.

mod contest;
mod fields;
mod foreign;
mod live;
mod platform;
mod takeover;

use crate::controller::api::{
    ApiCall, MOST_CONFLICTS, MUST_BE_NEW, ObjectRef, Refusal, Reply, Verb, digest, list_at, text_at, version_guard,
};
use crate::controller::health::{Health, has_health};
use crate::controller::keep::{self, Protection};
use crate::controller::outcome::shorten;
use crate::controller::owner;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::InventoryEntry;
use crate::yaml::set_json;
use base64::Engine;
use fields::Field;
use live::Live;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SyncState {
    Unread,
    /// It has an owner reference or lacks a marker, so it could be deleted when it should be kept.
    Unprotected,
    /// Others manage fields that the apply has to remove.
    Shared,
    /// It is missing, or is not what was planned.
    OutOfSync,
    /// It needs no write.
    Synced,
    /// Its kind is not served yet.
    Unserved,
    Failed,
}

/// The Operand that the objects are for.
pub(super) struct Owner {
    /// `NAMESPACE/NAME`.
    pub key: String,
    pub namespace: String,
    /// Its Blueprint may render objects outside that namespace.
    pub cluster_scope: bool,
    /// Its owner reference to the resource that it is kept for.
    pub resource: Option<Value>,
}

impl Owner {
    /// What an earlier operator made for the resource is the Operand's too.
    fn owns(&self, object: &Value) -> bool {
        // The Operand's author can write any UID into the reference, so the kind and the name must match too.
        let is_same = |a: &Value, b: &Value| ["uid", "kind", "name"].iter().all(|key| a.get(key) == b.get(key));
        let is_resource =
            |it: &Value| it["controller"] == true && self.resource.as_ref().is_some_and(|own| is_same(own, it));
        owner::owner(object)
            .map_or_else(|| list_at(object, "/metadata/ownerReferences").iter().any(is_resource), |key| key == self.key)
    }
}

pub(super) struct ManagedObject {
    pub target: ObjectRef,
    pub digest: String,
    pub state: SyncState,
    /// The apply changed the cluster's object.
    pub written: bool,
    pub diagnostic: Option<Diagnostic>,
    /// The containers whose image OpenShift sets.
    pub triggered: Vec<String>,
    manifest: Value,
    create_only: bool,
    /// What status says of it, brought up to date as the pass learns more.
    entry: InventoryEntry,
    live: Option<Live>,
    /// The `managedFields` to write, in the state `Shared`.
    managers: Option<Value>,
    has_taken_over: bool,
    /// The patch to write, in the state `Unprotected`.
    protection: Option<Protection>,
    is_protected: bool,
    /// The fields that someone else had changed when it was read.
    drift: Option<Vec<Field>>,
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
            triggered: Vec::new(),
            managers: None,
            has_taken_over: false,
            protection: None,
            is_protected: false,
            drift: None,
            conflicts: 0,
            target,
            manifest,
            create_only,
        }
    }

    /// Takes what status recorded of the object in an earlier pass. An edit of the Operand ends any contest.
    pub fn restore(&mut self, entry: &InventoryEntry, is_edited: bool, now: i64) {
        self.entry = entry.clone();
        self.entry.repairs.take_if(|it| is_edited || !(contest::is_recent(it, now) || contest::is_given_up(it)));
    }

    /// Whether its metadata has to be patched before it is applied.
    pub fn needs_patch(&self) -> bool {
        matches!(self.state, SyncState::Unprotected | SyncState::Shared)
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
            (Some(_), _) if self.gives_way() => Health::Pending("another controller keeps changing it".into()),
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
        let call = match &self.protection {
            Some(protection) if self.state == SyncState::Unprotected => protection.call(index, &self.target),
            _ => ApiCall::new(index, verb, &self.target, (verb != Verb::Get).then(|| self.body(verb)).as_ref()),
        };
        let metadata_only = !has_health(&self.target) && !platform::lists_secrets(&self.target, &self.manifest);
        ApiCall { metadata_only, ..call }
    }

    fn body(&self, verb: Verb) -> Value {
        if verb == Verb::Patch {
            return json!([
                version_guard(self.resource_version().unwrap_or_default()),
                {"op": "replace", "path": "/metadata/managedFields", "value": self.managers},
            ]);
        }
        let mut body = self.manifest.clone();
        for field in self.live.iter().flat_map(|live| &live.filled_in) {
            platform::leave_out(&mut body, field);
        }
        if let Some(account) = self.live.as_ref().and_then(|live| live.account.as_ref()) {
            platform::keep_added_secrets(&mut body, account, self.entry.digest.as_ref() != Some(&self.digest));
        }
        if self.live.as_ref().is_some_and(|live| live.replicas_manager.is_some()) {
            body.get_mut("spec").and_then(Value::as_object_mut).map(|spec| spec.remove("replicas"));
        }
        if keep::is_declared(&self.target, &body) || self.live.as_ref().is_some_and(|live| live.is_kept) {
            body.get_mut("metadata").and_then(Value::as_object_mut).map(|fields| fields.remove("ownerReferences"));
        }
        // The apply is forced, so it must fail if the object has changed since its owner and managers were checked.
        if verb == Verb::Apply {
            let version = self.resource_version().unwrap_or(MUST_BE_NEW);
            set_json(&mut body, &["metadata", "resourceVersion"], version.into());
        }
        body
    }

    /// Takes the answer to the call that its state asked for.
    pub fn answer(&mut self, reply: Reply, owner: &Owner, now: i64) {
        match (self.state, reply) {
            (_, Reply::Unserved) => self.state = SyncState::Unserved,
            (_, Reply::WrongScope) => self.correct_scope(owner),
            (SyncState::Unread, Reply::Object(live)) => self.found(&live, owner, now),
            (SyncState::Unprotected, Reply::Object(live)) => {
                self.is_protected = true;
                self.found(&live, owner, now);
            }
            (SyncState::Shared, Reply::Object(live)) => {
                (self.has_taken_over, self.entry.fields) = (true, None);
                self.found(&live, owner, now);
            }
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

    fn found(&mut self, object: &Value, owner: &Owner, now: i64) {
        if !owner.owns(object) {
            return self.foreign(object, owner);
        }
        let live = Live::read(self, object);
        if self.entry.uid.as_ref() != Some(&live.uid) {
            self.entry =
                InventoryEntry { id: self.entry.id.clone(), uid: Some(live.uid.clone()), ..InventoryEntry::default() };
        }
        let current = self.entry.digest.as_ref() == Some(&self.digest);
        let intact = live.fields.is_some() && live.fields == self.entry.fields;
        let leave = self.create_only || object.pointer("/metadata/deletionTimestamp").is_some();
        self.state = if leave || (current && intact) { SyncState::Synced } else { SyncState::OutOfSync };
        self.diagnostic = self.replicas_note(&live);
        self.live = Some(live);
        self.protection =
            Protection::of(&self.target, object, &owner.key, owner.resource.as_ref().and_then(|it| it["uid"].as_str()));
        if self.protection.is_some() && !self.is_protected {
            self.state = SyncState::Unprotected;
            return;
        }
        if self.target.is("batch", "Job") {
            return self.keep_job();
        }
        if self.state == SyncState::Synced {
            self.entry.repairs.take_if(|repairs| !contest::is_recent(repairs, now));
            return;
        }
        if current {
            self.count_drift(object, now);
        } else {
            // Until the apply is answered, the object may hold either manifest. Its `managedFields` may not tell which.
            self.entry.digest = None;
        }
        if self.gives_way() {
            self.state = SyncState::Synced;
        } else if !self.has_taken_over {
            self.managers = takeover::managers_before_apply(&self.target, object, &self.manifest, !current);
            self.state = if self.managers.is_some() { SyncState::Shared } else { SyncState::OutOfSync };
        }
    }

    /// Our share of the fields also changes when others set what is theirs to set, and that is no drift.
    fn count_drift(&mut self, object: &Value, now: i64) {
        let Some(live) = self.live.as_ref().filter(|_| self.drift.is_none()) else { return };
        let is_theirs = |field: &Field| {
            live.filled_in.contains(field) || field.pointer == "/spec/replicas" || live.account.is_some()
        };
        let lost: Vec<Field> = fields::lost(object, &self.manifest).into_iter().filter(|it| !is_theirs(it)).collect();
        let planned = self.manifest.pointer("/spec/template");
        let is_removed = planned.is_some_and(|planned| fields::lacks_any(object.pointer("/spec/template"), planned));
        if !lost.is_empty() || is_removed {
            self.entry.repairs = Some(contest::count(self.entry.repairs.as_ref(), &lost, now));
            self.drift = Some(lost);
        }
    }

    fn is_contested(&self) -> bool {
        self.drift.is_some() && self.entry.repairs.as_ref().is_some_and(contest::is_given_up)
    }

    /// Only a change to a pod template is costly to put back.
    fn gives_way(&self) -> bool {
        let is_in_template =
            |lost: &Vec<Field>| lost.is_empty() || lost.iter().any(|it| it.pointer.starts_with("/spec/template/"));
        self.is_contested() && self.drift.as_ref().is_some_and(is_in_template)
    }

    /// What to report that does not keep the other objects from being applied.
    pub fn findings(&self) -> impl Iterator<Item = Diagnostic> {
        let lost = self.drift.as_ref().filter(|_| self.is_contested());
        let contest = lost.map(|lost| contest::diagnose(&self.target, lost, self.gives_way()));
        contest.into_iter().chain(self.pods().filter(|_| self.is_unready()).and_then(|pods| pods.diagnostic()))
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

    fn foreign(&mut self, object: &Value, owner: &Owner) {
        self.live = None;
        // The Operand's own namespace always exists before the Operand does.
        if self.create_only || (self.target.is("", "Namespace") && self.target.name == owner.namespace) {
            let message = format!("{} exists already, and is left as it is", self.target);
            (self.state, self.diagnostic) = (SyncState::Synced, Some(Diagnostic::note(Code::ObjectForeign, message)));
            return;
        }
        self.fail(foreign::diagnose(&self.target, object, &owner.key));
    }

    fn applied(&mut self, object: &Value) {
        let live = Live::read(self, object);
        self.written = self.resource_version() != Some(&live.resource_version);
        (self.entry.uid, self.entry.digest) = (Some(live.uid.clone()), Some(self.digest.clone()));
        self.entry.fields.clone_from(&live.fields);
        (self.state, self.live) = (SyncState::Synced, Some(live));
    }

    fn refused(&mut self, refusal: &Refusal) {
        if refusal.is_conflict() && self.conflicts < MOST_CONFLICTS {
            self.conflicts += 1;
            self.state = SyncState::Unread;
        } else if self.state == SyncState::Unprotected {
            self.fail(Protection::diagnose(refusal, &self.target));
        } else {
            self.fail(refusal.diagnose("apply", &self.target));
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
