//! Comparing a planned object with the cluster's: whose it is, and whether it has to be applied.

use super::fields::{self, Field};
use super::live::{self, Live};
use super::{ManagedObject, Owner, SyncState, contest, foreign, platform, takeover};
use crate::cluster::api::ApiObject;
use crate::cluster::events::shorten;
use crate::cluster::health::Health;
use crate::cluster::operand::keep::Protection;
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Found;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::InventoryEntry;
use serde_json::Value;

impl ManagedObject {
    /// The store will do for an object that is as Fitout left it. Anything else has to be read whole.
    pub(super) fn read_store(&mut self, runtime: &Runtime, owner: &Owner) -> bool {
        let Found::Present(live) = runtime.store().find::<Live>(&self.id) else {
            return false;
        };
        let (found, manifest) = (&live.identity, &self.manifest);
        let is_untouched = self.conflicts == 0
            && !found.has_owner_references
            && live.operand().as_ref() == Some(&owner.id)
            && self.entry.uid.as_ref() == Some(&found.uid)
            && self.is_intact(&live);
        let is_enough = match self.is_current() {
            true => found.images == live::images_digest(manifest),
            false => {
                !(found.is_shared
                    || takeover::refuses_rolling_update(manifest)
                    || platform::lists_secrets(&self.id, manifest))
            }
        };
        if is_untouched && is_enough {
            self.set_live(live);
            self.compare(runtime.now());
        }
        is_untouched && is_enough
    }

    pub(super) fn missing(&mut self, owner: &Owner) {
        self.clear_live();
        if self.refuse_lost_secret(owner) {
            return;
        }
        // A Job that was removed after it finished would run again if it were created again.
        let cleaned_up = self.id.is("batch", "Job")
            && self
                .manifest
                .pointer("/spec/ttlSecondsAfterFinished")
                .is_some()
            && self.is_current();
        if cleaned_up {
            self.state = SyncState::Synced;
        } else {
            self.entry = InventoryEntry {
                id: self.entry.id.clone(),
                ..InventoryEntry::default()
            };
            self.state = SyncState::OutOfSync;
        }
    }

    pub(super) fn found(&mut self, object: &ApiObject, owner: &Owner, now: i64) {
        if !owner.owns(object) {
            return self.foreign(object, owner);
        }
        self.set_whole(object);
        if self.entry.uid.as_ref() != Some(&object.metadata.uid) {
            let (id, uid) = (self.entry.id.clone(), Some(object.metadata.uid.clone()));
            self.entry = InventoryEntry {
                id,
                uid,
                ..InventoryEntry::default()
            };
        }
        self.protection = Protection::of(
            &self.id,
            object,
            &owner.id,
            owner.resource.as_ref().and_then(|it| it["uid"].as_str()),
        );
        if self.protection.is_some() && !self.is_protected {
            self.state = SyncState::Unprotected;
            return;
        }
        self.compare(now);
        if self.state == SyncState::Synced {
            return;
        }
        if self.is_current() {
            self.count_drift(object, now);
        }
        if self.gives_way() {
            self.state = SyncState::Synced;
        } else if !self.has_taken_over {
            self.managers = takeover::managers_before_apply(
                &self.id,
                object,
                &self.manifest,
                !self.is_current(),
            );
            self.state = if self.managers.is_some() {
                SyncState::Shared
            } else {
                SyncState::OutOfSync
            };
        }
    }

    /// Finds out whether the object, which is the Operand's, has to be applied.
    fn compare(&mut self, now: i64) {
        let Some(live) = self.live.clone() else {
            return;
        };
        self.diagnostic = self.replicas_note(&live);
        if self.id.is("batch", "Job") {
            self.keep_job();
        } else if self.create_only
            || live.identity.is_deleted
            || self.is_current() && self.is_intact(&live) && self.generated.lacking.is_empty()
        {
            self.state = SyncState::Synced;
            self.entry
                .repairs
                .take_if(|repairs| !contest::is_recent(repairs, now));
        } else {
            self.state = SyncState::OutOfSync;
            // Until the apply is answered, the object may hold either manifest. Its `managedFields` may not tell which.
            self.entry.digest.take_if(|digest| *digest != self.digest);
        }
    }

    /// Our share of the fields also changes when others set what is theirs to set, and that is no drift.
    fn count_drift(&mut self, object: &Value, now: i64) {
        if self.drift.is_some() {
            return;
        }
        let is_theirs = |field: &Field| {
            self.filled_in.contains(field)
                || field.pointer == "/spec/replicas"
                || self.service_account.is_some()
        };
        let lost: Vec<Field> = fields::lost(object, &self.manifest)
            .into_iter()
            .filter(|it| !is_theirs(it))
            .collect();
        let planned = self.manifest.pointer("/spec/template");
        let is_removed = planned
            .is_some_and(|planned| fields::lacks_any(object.pointer("/spec/template"), planned));
        if !lost.is_empty() || is_removed {
            self.entry.repairs = Some(contest::count(self.entry.repairs.as_ref(), &lost, now));
            self.drift = Some(lost);
        }
    }

    fn is_contested(&self) -> bool {
        self.drift.is_some()
            && self
                .entry
                .repairs
                .as_ref()
                .is_some_and(contest::is_given_up)
    }

    /// Only a change to a pod template is costly to put back.
    pub(super) fn gives_way(&self) -> bool {
        let is_in_template = |lost: &Vec<Field>| {
            lost.is_empty()
                || lost
                    .iter()
                    .any(|it| it.pointer.starts_with("/spec/template/"))
        };
        self.is_contested() && self.drift.as_ref().is_some_and(is_in_template)
    }

    /// What to report that does not keep the other objects from being applied.
    pub fn findings(&self) -> impl Iterator<Item = Diagnostic> {
        let lost = self.drift.as_ref().filter(|_| self.is_contested());
        let contest = lost.map(|lost| contest::diagnose(&self.id, lost, self.gives_way()));
        contest.into_iter().chain(
            self.pods
                .as_ref()
                .filter(|_| self.is_unready())
                .and_then(|pods| pods.diagnostic()),
        )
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
            let message = format!(
                "{} keeps its old manifest, as a Job's pod template cannot change",
                self.id.label()
            );
            let help = "delete the Job to have it run again with the new one";
            self.diagnostic = Some(Diagnostic::warning(Code::JobNotUpdated, message).help(help));
        }
    }

    fn replicas_note(&self, live: &Live) -> Option<Diagnostic> {
        self.manifest.pointer("/spec/replicas")?;
        let manager = live.identity.replicas_manager.as_ref()?;
        let message = format!(
            "`replicas` of {} is left to `{manager}`, which has set it",
            self.id.label()
        );
        Some(Diagnostic::note(Code::ReplicasLeftAlone, message))
    }

    pub(super) fn foreign(&mut self, object: &Value, owner: &Owner) {
        self.clear_live();
        // The Operand's own namespace always exists before the Operand does.
        if self.create_only || (self.id.is("", "Namespace") && self.id.name == owner.id.namespace) {
            let message = format!("{} exists already, and is left as it is", self.id.label());
            (self.state, self.diagnostic) = (
                SyncState::Synced,
                Some(Diagnostic::note(Code::ObjectForeign, message)),
            );
            return;
        }
        self.fail(foreign::diagnose(&self.id, object, &owner.id));
    }
}
