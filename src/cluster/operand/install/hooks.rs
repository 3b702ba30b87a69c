//! Helm's hooks over the course of one change, as `status.hooks` stores it.
//!
//! A hook runs once for each change. Its Job names the run that it is for, and is never deleted or replaced before its
//! end is stored. So after a crash either the status or the Job tells what has run.

use super::Install;
use crate::cluster::api::{Failure, Reply, list_at};
use crate::cluster::operand::managed::{ManagedObject, deletion, hook_state, is_awaited};
use crate::cluster::operand::prune::StaleObject;
use crate::cluster::operand::stored::RETRY_HOOKS;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{HookRun, HookState, HooksStatus};
use crate::object::{Id, Moment};
use serde_json::Value;

const MOST_PODS: &str = "50";

fn has_running_container(pod: &Value) -> bool {
    let lists = ["/status/initContainerStatuses", "/status/containerStatuses"];
    let mut containers = lists.into_iter().flat_map(|at| list_at(pod, at));
    containers.any(|it| it.pointer("/state/running").is_some())
}

impl Install<'_> {
    /// Brings `self.hooks` to the planned change. Gives a hook of an earlier change if that has to end first.
    pub(super) async fn begin_hooks(&mut self) -> Result<Option<Id>, Failure> {
        let revision = self.desired.rollout.revision.clone();
        if self
            .hooks
            .as_ref()
            .is_some_and(|it| it.revision != revision)
            && let Some(running) = self.end_earlier_hook().await?
        {
            return Ok(Some(running));
        }
        if self.desired.objects.iter().all(|it| it.hook.is_none()) {
            self.hooks = None;
            return Ok(None);
        }
        let mut hooks = self.hooks.take().unwrap_or_else(|| self.first_hooks());
        let retry = self.operand.metadata.annotations.get(RETRY_HOOKS);
        let has_failed = |run: &HookRun| run.state == HookState::Failed;
        if hooks.revision != revision {
            (hooks.revision, hooks.runs) = (revision, Vec::new());
            hooks.attempt = hooks.attempt.saturating_add(1);
        } else if retry.is_some()
            && retry != hooks.retry.as_ref()
            && hooks.runs.iter().any(has_failed)
        {
            hooks.runs.retain(|run| !has_failed(run));
            hooks.attempt = hooks.attempt.saturating_add(1);
        }
        hooks.retry = retry.cloned();
        self.hooks = Some(hooks);
        Ok(None)
    }

    /// What is installed already, by Fitout or by the operator before it, is upgraded.
    fn first_hooks(&self) -> HooksStatus {
        let is_adopted = self.desired.workloads().any(ManagedObject::exists);
        let finished = match &self.initial.rollout {
            Some(last) => Some(last.revision.clone()),
            None => is_adopted.then(String::new),
        };
        HooksStatus {
            revision: finished.clone().unwrap_or_default(),
            finished,
            ..HooksStatus::default()
        }
    }

    /// A migration must not be cut short, and one that has yet to start must not start later.
    async fn end_earlier_hook(&self) -> Result<Option<Id>, Failure> {
        let running = self.runs().find(|run| run.state == HookState::Running);
        let Some(id) = running
            .and_then(|run| Id::parse(&run.id))
            .filter(is_awaited)
        else {
            return Ok(None);
        };
        let (owner, get) = (
            &self.desired.owner,
            ApiCall::new(Verb::Get, &id, "v1").whole(),
        );
        let live = owner.account.call(self.runtime, get).await?.found()?;
        let Some(live) = live.filter(|it| owner.owns(it) && !it.is_deleted()) else {
            return Ok(None);
        };
        if hook_state(&id, &live).0 != HookState::Running {
            return Ok(None);
        }
        if self.is_at_work(&id, &live).await? {
            return Ok(Some(id));
        }
        let delete = deletion(&id, &live.metadata.uid);
        match owner.account.call(self.runtime, delete).await? {
            Reply::Refused(refusal) if !refusal.is_missing() => Ok(Some(id)),
            _ => Ok(None),
        }
    }

    /// Whether any of its containers runs. If its pods cannot be listed, one may.
    async fn is_at_work(&self, id: &Id, live: &Value) -> Result<bool, Failure> {
        if id.kind == "Pod" {
            return Ok(has_running_container(live));
        }
        let name = format!("job-name={}", id.name);
        let pods = ApiCall::new(Verb::List, &Id::new("", "Pod", &id.namespace, ""), "v1")
            .whole()
            .query("labelSelector", &name)
            .query(
                "fieldSelector",
                "status.phase!=Succeeded,status.phase!=Failed",
            )
            .query("limit", MOST_PODS);
        Ok(match self.runtime.call(pods).await? {
            Reply::Object(list) => list_at(&list, "/items").iter().any(has_running_container),
            _ => true,
        })
    }

    /// Once the first workloads run, a later change upgrades them, even if a `post-install` hook has yet to succeed.
    pub(super) fn note_deployment(&mut self) {
        let is_deployed = self.desired.workloads().any(ManagedObject::exists)
            && (self.desired.objects.iter()).all(|it| !self.is_due(it, Moment::Pre));
        if let Some(hooks) = &mut self.hooks
            && hooks.finished.is_none()
            && is_deployed
        {
            hooks.deployed.get_or_insert_with(|| hooks.revision.clone());
        }
    }

    fn runs(&self) -> impl Iterator<Item = &HookRun> {
        self.hooks.iter().flat_map(|hooks| &hooks.runs)
    }

    /// `None` unless the hooks of a change are due. Going back to the last finished change is a rollback, and has none.
    fn phase(&self, moment: Moment) -> Option<&'static str> {
        let hooks = self.hooks.as_ref()?;
        let is_due = hooks.finished.as_ref() != Some(&hooks.revision);
        let is_upgrade = hooks.finished.is_some()
            || moment == Moment::Pre
                && hooks
                    .deployed
                    .as_ref()
                    .is_some_and(|it| *it != hooks.revision);
        is_due.then(|| moment.phase(!is_upgrade))
    }

    fn run_of(&self, object: &ManagedObject, phase: &str) -> Option<&HookRun> {
        let id = object.id.to_string();
        self.runs().find(|run| run.phase == phase && run.id == id)
    }

    /// Whether it is a hook that has yet to succeed at this moment of the change.
    pub(super) fn is_due(&self, object: &ManagedObject, moment: Moment) -> bool {
        let (Some(hook), Some(phase)) = (&object.hook, self.phase(moment)) else {
            return false;
        };
        hook.phases.contains(&phase)
            && self
                .run_of(object, phase)
                .is_none_or(|run| run.state != HookState::Succeeded)
    }

    pub(super) fn is_ever_due(&self, object: &ManagedObject) -> bool {
        self.is_due(object, Moment::Pre) || self.is_due(object, Moment::Post)
    }

    pub(super) fn has_begun(&self, object: &ManagedObject, moment: Moment) -> bool {
        self.is_due(object, moment)
            && (self.phase(moment)).is_some_and(|phase| self.run_of(object, phase).is_some())
    }

    /// Returns whether it has succeeded.
    pub(super) async fn run_hook(
        &mut self,
        position: usize,
        moment: Moment,
    ) -> Result<bool, Failure> {
        let (Some(object), Some(phase)) = (self.desired.objects.get(position), self.phase(moment))
        else {
            return Ok(false);
        };
        let (id, before) = (object.id.clone(), self.run_of(object, phase).cloned());
        let is_removed = object
            .hook
            .as_ref()
            .is_some_and(|it| it.is_deleted_on_failure);
        let mut run = before.clone().unwrap_or_else(|| HookRun {
            id: id.to_string(),
            phase: phase.into(),
            ..HookRun::default()
        });
        if before.is_none() && is_awaited(&id) {
            // A later change must know of it, even if this pass goes no further.
            self.note_run(&run);
            self.save_progress().await?;
        }
        let name = self
            .hooks
            .as_ref()
            .map(|it| format!("{}-{phase}-{}", it.revision, it.attempt));
        let (runtime, owner) = (self.runtime, &self.desired.owner);
        let Some(object) = self.desired.objects.get_mut(position) else {
            return Ok(false);
        };
        // Any other that has failed runs again once it has been deleted.
        if !(is_removed && run.state == HookState::Failed) {
            (run.state, run.message) = object
                .run_hook(&name.unwrap_or_default(), runtime, owner)
                .await?;
        }
        let (uid, is_news) = (
            object.uid().map(String::from),
            before.as_ref() != Some(&run),
        );
        self.note_run(&run);
        if is_awaited(&id) && is_news && run.state != HookState::Running {
            self.save_progress().await?;
        }
        let owner = &self.desired.owner;
        match (self.desired.objects.get_mut(position), run.state) {
            (Some(object), HookState::Succeeded) => {
                object.start_time_to_live(runtime, owner).await?
            }
            (Some(object), HookState::Failed) if is_removed => {
                if let Some(uid) = uid {
                    object.delete_hook(&uid, runtime, owner).await?;
                }
                object.show_failure(run.message.clone());
            }
            _ => {}
        }
        Ok(run.state == HookState::Succeeded)
    }

    fn note_run(&mut self, run: &HookRun) {
        let Some(HooksStatus { runs, .. }) = &mut self.hooks else {
            return;
        };
        match runs
            .iter_mut()
            .find(|it| (&it.id, &it.phase) == (&run.id, &run.phase))
        {
            Some(known) => known.clone_from(run),
            None => runs.push(run.clone()),
        }
    }

    /// For when all of the change is applied. A hook may need an earlier one, so none is deleted before this.
    pub(super) async fn finish_hooks(&mut self) -> Result<(), Failure> {
        let Some(hooks) = &mut self.hooks else {
            return Ok(());
        };
        if hooks.finished.replace(hooks.revision.clone()).as_ref() != Some(&hooks.revision) {
            self.save_progress().await?;
        }
        for object in &mut self.desired.objects {
            if object.is_outdated_hook() {
                object
                    .run_hook("", self.runtime, &self.desired.owner)
                    .await?;
            }
            if object
                .hook
                .as_ref()
                .is_some_and(|it| it.is_deleted_on_success)
            {
                self.stale
                    .extend(object.give_up_entry().and_then(StaleObject::new));
            }
        }
        Ok(())
    }

    pub(super) fn hook_failure(&self) -> Option<Diagnostic> {
        let is_current = |hooks: &&HooksStatus| hooks.revision == self.desired.rollout.revision;
        let mut runs = self.hooks.as_ref().filter(is_current)?.runs.iter();
        let run = runs.find(|run| run.state == HookState::Failed)?;
        let message = format!(
            "the {} hook {} has failed, so the change goes no further: {}",
            run.phase,
            Id::parse(&run.id)?.label(),
            run.message.as_deref().unwrap_or_default()
        );
        let help = format!(
            "correct or undo the change; to run the hook again, give the Operand a new value for the annotation `{RETRY_HOOKS}`"
        );
        Some(Diagnostic::error(Code::HookFailed, message).help(help))
    }
}
