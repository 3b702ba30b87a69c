//! Whether a planned workload can show that a change works, and whether it has.

use super::live::{Live, images_digest};
use super::live_workload::{
    LiveWorkload, containers, is_held, is_rolling_kind, template_digest, wants_pods,
};
use super::{ManagedObject, Owner, SyncState};
use crate::cluster::api::{Failure, Reply, list_at, text_at};
use crate::cluster::clock::parse_time;
use crate::cluster::health::Health;
use crate::cluster::operand::owner::controller_of;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Store;
use crate::object::{HelmHook, Id};
use serde_json::Value;

/// For each list. A namespace may have thousands, and they must fit in the core's memory.
const MOST_JOBS: &str = "50";

impl ManagedObject {
    pub fn is_rolling_workload(&self) -> bool {
        is_rolling_kind(&self.id)
            && !self.create_only
            && self.hook.as_ref().is_none_or(HelmHook::follows_changes)
    }

    pub fn images(&self) -> impl Iterator<Item = &str> {
        containers(&self.manifest).map(|(.., container)| text_at(container, "/image"))
    }

    fn live_workload(&self) -> Option<&LiveWorkload> {
        self.live.as_ref()?.workload.as_deref()
    }

    /// Whether applying it would start pods, as far as the store tells.
    pub fn will_run_pods(&self, store: &Store) -> bool {
        let live = store.get::<Live>(&self.id);
        let is_counted_by_others = self.manifest.pointer("/spec/replicas").is_none()
            || (live.as_ref()).is_some_and(|it| it.identity.replicas_manager.is_some());
        let (has_pods, is_held_now) = match live.as_ref().and_then(|it| it.workload.as_deref()) {
            Some(LiveWorkload::Running {
                wants_pods,
                is_held,
                ..
            }) => (*wants_pods, *is_held),
            _ => (true, false),
        };
        let has_pods = if is_counted_by_others {
            has_pods
        } else {
            wants_pods(&self.manifest)
        };
        has_pods && !is_held_now && !is_held(&self.manifest) && !self.id.is("batch", "CronJob")
    }

    /// Whether pods have run its manifest, given that it is ready.
    pub fn has_run(&self) -> bool {
        match self.live_workload() {
            _ if self.state != SyncState::Synced => false,
            Some(LiveWorkload::Running { wants_pods, .. }) => *wants_pods,
            Some(LiveWorkload::CronJob { .. }) => self.has_succeeded,
            None => false,
        }
    }

    pub fn has_old_pods(&self) -> bool {
        match self.live_workload() {
            Some(
                LiveWorkload::Running { has_old_pods, .. }
                | LiveWorkload::CronJob { has_old_pods, .. },
            ) => *has_old_pods,
            None => false,
        }
    }

    /// Given that it is not ready. Of a custom resource, nothing says that any of it still works.
    pub fn is_down(&self) -> bool {
        match self.live_workload() {
            Some(LiveWorkload::Running { is_down, .. }) => *is_down,
            _ => matches!(self.health(), Health::Failed(_)),
        }
    }

    /// Since when it has made no progress. A Deployment in a rollout has a deadline of its own.
    pub fn stalled_since(&self) -> Option<i64> {
        match &self.pods {
            _ if self.has_old_pods() && matches!(&*self.id.kind, "Deployment" | "Rollout") => None,
            Some(pods) => pods.failing_since,
            None => self.live.as_ref()?.unready_since,
        }
    }

    /// Whether it exists with the images of its manifest, whoever made it.
    pub async fn has_images_already(
        &self,
        runtime: &Runtime,
        owner: &Owner,
    ) -> Result<bool, Failure> {
        let reply = owner.account.call(runtime, self.call(Verb::Get)).await?;
        let planned = images_digest(&self.manifest);
        Ok(matches!(reply, Reply::Object(live) if images_digest(&live) == planned))
    }

    /// For a CronJob, finds out whether a Job has succeeded with its present template.
    pub async fn list_jobs(&mut self, runtime: &Runtime) -> Result<(), Failure> {
        let Some(LiveWorkload::CronJob {
            template,
            applied_at,
            is_last_run_good,
            ..
        }) = self.live_workload().cloned()
        else {
            return Ok(());
        };
        let jobs = ApiCall::new(
            Verb::List,
            &Id::new("batch", "Job", &self.id.namespace, ""),
            "v1",
        )
        .whole()
        .query("fieldSelector", "status.successful!=0")
        .query("limit", MOST_JOBS);
        let (mut page, mut has_jobs) = (jobs.clone(), false);
        while let Reply::Object(list) = runtime.call(page).await? {
            for job in list_at(&list, "/items") {
                let owner = controller_of(list_at(job, "/metadata/ownerReferences"));
                if owner.is_some_and(|it| it["uid"].as_str() == self.uid()) && is_complete(job) {
                    has_jobs = true;
                    let is_later =
                        parse_time(text_at(job, "/metadata/creationTimestamp")) >= applied_at;
                    self.has_succeeded |=
                        is_later && template_digest(job.pointer("/spec/template")) == template;
                }
            }
            match text_at(&list, "/metadata/continue") {
                token if !token.is_empty() && !self.has_succeeded => {
                    page = jobs.clone().query("continue", token)
                }
                _ => break,
            }
        }
        // Its Jobs may be removed as soon as they end.
        self.has_succeeded |= !has_jobs && is_last_run_good;
        Ok(())
    }
}

fn is_complete(job: &Value) -> bool {
    let mut conditions = list_at(job, "/status/conditions").iter();
    conditions.any(|it| it["type"] == "Complete" && it["status"] == "True")
}
