//! Whether a planned workload can show that a change works, and whether it has.

use super::live::{Live, containers};
use super::{ManagedObject, SyncState};
use crate::cluster::api::{Failure, Reply, list_at, text_at};
use crate::cluster::clock::parse_time;
use crate::cluster::health::{Health, has_old_pods};
use crate::cluster::operand::owner::{controller_of, is_ours};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Store;
use crate::object::{BUNDLE_HASH, Id, digest};
use serde_json::{Value, json};

/// For each list. A namespace may have thousands, and they must fit in the core's memory.
const MOST_JOBS: &str = "50";

/// What is kept of the cluster's workload.
#[derive(Clone, PartialEq)]
pub(super) enum LiveWorkload {
    Running {
        wants_pods: bool,
        /// A new template would not replace its pods.
        is_held: bool,
        has_old_pods: bool,
        is_down: bool,
    },
    CronJob {
        template: String,
        applied_at: Option<i64>,
        last_success: Option<i64>,
        /// Its last run began after it was last applied, and has succeeded.
        is_last_run_good: bool,
        /// A Job that began before that is still running.
        has_old_pods: bool,
    },
}

/// A Job is never updated, so it is none of these.
fn is_rolling_kind(id: &Id) -> bool {
    matches!(
        (&*id.group, &*id.kind),
        (
            "apps",
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet"
        ) | ("apps.openshift.io", "DeploymentConfig")
            | ("", "ReplicationController")
            | ("batch", "CronJob")
            | ("argoproj.io", "Rollout")
    )
}

fn wants_pods(workload: &Value) -> bool {
    let count =
        (workload.pointer("/spec/replicas")).or(workload.pointer("/status/desiredNumberScheduled"));
    count.and_then(Value::as_i64) != Some(0)
}

fn is_held(workload: &Value) -> bool {
    workload.pointer("/spec/paused") == Some(&Value::Bool(true))
        || text_at(workload, "/spec/updateStrategy/type") == "OnDelete"
}

/// A hash of what a Job takes from its CronJob, without what other controllers add.
fn template_digest(template: Option<&Value>) -> String {
    let template = template.unwrap_or(&Value::Null);
    let fields = ["image", "command", "args", "env", "envFrom"];
    let containers = containers(template).map(|(.., it)| fields.map(|key| it.get(key)));
    let bundle = (template.pointer("/metadata/annotations")).and_then(|it| it.get(BUNDLE_HASH));
    digest(&json!([Vec::from_iter(containers), bundle]).to_string())
}

impl LiveWorkload {
    pub fn read(id: &Id, live: &Value) -> Option<Self> {
        if id.is("batch", "CronJob") {
            let time = |object, pointer| parse_time(text_at(object, pointer));
            let ours = (list_at(live, "/metadata/managedFields").iter()).find(|it| is_ours(it));
            let applied = ours.and_then(|entry| time(entry, "/time"));
            let (began, last_success) = (
                time(live, "/status/lastScheduleTime"),
                time(live, "/status/lastSuccessfulTime"),
            );
            return Some(Self::CronJob {
                template: template_digest(live.pointer("/spec/jobTemplate/spec/template")),
                is_last_run_good: applied.is_some() && began > applied && last_success >= began,
                applied_at: applied,
                has_old_pods: !list_at(live, "/status/active").is_empty()
                    && applied.is_none_or(|at| began <= Some(at)),
                last_success,
            });
        }
        is_rolling_kind(id).then(|| Self::Running {
            wants_pods: wants_pods(live),
            is_held: is_held(live),
            has_old_pods: has_old_pods(live),
            is_down: ["/status/availableReplicas", "/status/numberAvailable"]
                .iter()
                .all(|at| live.pointer(at).and_then(Value::as_i64) <= Some(0)),
        })
    }
}

impl ManagedObject {
    pub fn is_rolling_workload(&self) -> bool {
        is_rolling_kind(&self.id) && !self.create_only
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
