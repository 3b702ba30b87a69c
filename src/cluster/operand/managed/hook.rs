//! Running one of Helm's hooks. A Job or a Pod is created afresh and awaited, and any other kind is applied.

use super::{ManagedObject, Owner, SyncState};
use crate::cluster::api::{ApiObject, Failure, Reply, text_at};
use crate::cluster::events::shorten;
use crate::cluster::health::{Health, has_health, health};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::model::{HookState, InventoryEntry};
use crate::object::{HelmHook, Id};
use crate::yaml::set_json;
use serde_json::{Value, json};

/// On a Job or a Pod: which run it was created for. So a pass that follows a crash does not start it again.
const RUN: &str = "fitout.dev/hook-run";
const TTL: &str = "ttlSecondsAfterFinished";

pub(crate) fn is_awaited(id: &Id) -> bool {
    id.is("batch", "Job") || id.is("", "Pod")
}

/// With the cause of a failure.
pub(crate) fn hook_state(id: &Id, live: &Value) -> (HookState, Option<String>) {
    match health(id, live) {
        Health::Failed(cause) => (HookState::Failed, Some(shorten(&cause))),
        Health::Ready if id.kind == "Job" || text_at(live, "/status/phase") == "Succeeded" => {
            (HookState::Succeeded, None)
        }
        _ => (HookState::Running, None),
    }
}

/// Its pods go with it.
pub(crate) fn deletion(id: &Id, uid: &str) -> ApiCall {
    let options = json!({"propagationPolicy": "Background", "preconditions": {"uid": uid}});
    ApiCall::new(Verb::Delete, id, "v1").body(&options)
}

impl ManagedObject {
    /// Starts the run unless it has been started, and says how it stands.
    pub async fn run_hook(
        &mut self,
        run: &str,
        runtime: &Runtime,
        owner: &Owner,
    ) -> Result<(HookState, Option<String>), Failure> {
        use SyncState::{OutOfSync, Shared, Synced, Unprotected, Unread};
        self.state = Unread;
        if !is_awaited(&self.id) {
            let states = [Unread, Unprotected, Shared, OutOfSync];
            self.advance(&states, runtime, owner).await?;
            return Ok(match self.state {
                Synced => (HookState::Succeeded, None),
                _ => (HookState::Running, None),
            });
        }
        match owner.account.call(runtime, self.call(Verb::Get)).await? {
            Reply::Object(live) if !owner.owns(&live) => self.foreign(&live, owner),
            Reply::Object(live)
                if live
                    .metadata
                    .annotations
                    .get(RUN)
                    .is_some_and(|it| it == run) =>
            {
                self.record_run(&live);
                return Ok(hook_state(&self.id, &live));
            }
            Reply::Object(earlier) => {
                if self
                    .delete_hook(&earlier.metadata.uid, runtime, owner)
                    .await?
                {
                    self.start_hook(run, runtime, owner).await?;
                }
            }
            Reply::Refused(refusal) if refusal.is_missing() => {
                self.start_hook(run, runtime, owner).await?;
            }
            reply => self.answer(reply, owner, runtime.now()),
        }
        Ok((HookState::Running, None))
    }

    /// A hook may be a workload that goes on running, and its health then counts as any other's.
    pub async fn observe_hook(&mut self, runtime: &Runtime, owner: &Owner) -> Result<(), Failure> {
        if self.is_lasting_hook() && has_health(&self.id) {
            let reply = owner.account.call(runtime, self.call(Verb::Get)).await?;
            if let Reply::Object(live) = reply
                && owner.owns(&live)
            {
                self.set_whole(&live);
            }
        }
        Ok(())
    }

    /// After a rollback, it may still be as the change that was undone had it.
    pub fn is_outdated_hook(&self) -> bool {
        let follows_changes = self.hook.as_ref().is_some_and(HelmHook::follows_changes);
        self.is_lasting_hook() && follows_changes && !self.is_current()
    }

    fn is_lasting_hook(&self) -> bool {
        self.hook.is_some() && !is_awaited(&self.id) && self.entry.uid.is_some()
    }

    fn record_run(&mut self, live: &ApiObject) {
        self.applied(live);
        self.written = false;
    }

    /// It has no time to live until its success is stored, as its end might otherwise go unseen.
    async fn start_hook(
        &mut self,
        run: &str,
        runtime: &Runtime,
        owner: &Owner,
    ) -> Result<(), Failure> {
        let mut body = self.body(Verb::Create);
        set_json(&mut body, &["metadata", "annotations", RUN], run.into());
        if let Some(spec) = body.get_mut("spec").and_then(Value::as_object_mut) {
            spec.remove(TTL);
        }
        self.clear_live();
        self.state = SyncState::OutOfSync;
        match owner
            .account
            .call(runtime, self.call(Verb::Create).body(&body))
            .await?
        {
            // The pod of the run before takes a while to go.
            Reply::Refused(refusal) if refusal.is_conflict() => {}
            reply => self.answer(reply, owner, runtime.now()),
        }
        Ok(())
    }

    /// Returns whether the server has accepted it.
    pub async fn delete_hook(
        &mut self,
        uid: &str,
        runtime: &Runtime,
        owner: &Owner,
    ) -> Result<bool, Failure> {
        match owner.account.call(runtime, deletion(&self.id, uid)).await? {
            Reply::Refused(refusal) if !refusal.is_missing() && !refusal.is_conflict() => {
                self.fail(refusal.diagnose("delete", &self.id));
                Ok(false)
            }
            _ => Ok(true),
        }
    }

    /// A refusal only leaves the Job until the next change.
    pub async fn start_time_to_live(
        &self,
        runtime: &Runtime,
        owner: &Owner,
    ) -> Result<(), Failure> {
        if let Some(seconds) = self.manifest.get("spec").and_then(|spec| spec.get(TTL)) {
            let call = self
                .call(Verb::MergePatch)
                .body(&json!({"spec": {TTL: seconds}}));
            owner.account.call(runtime, call).await?;
        }
        Ok(())
    }

    /// For a hook whose delete policy has removed it.
    pub fn show_failure(&mut self, cause: Option<String>) {
        self.clear_live();
        self.entry.failure = cause;
    }

    /// Gives its entry, if it may exist, and forgets it.
    pub fn give_up_entry(&mut self) -> Option<InventoryEntry> {
        let entry = self.entry.uid.is_some().then(|| self.entry())?;
        self.clear_live();
        self.entry = InventoryEntry {
            id: entry.id.clone(),
            ..InventoryEntry::default()
        };
        Some(entry)
    }
}
