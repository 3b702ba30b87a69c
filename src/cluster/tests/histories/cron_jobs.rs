//! The controllers of CronJobs and Jobs. A CronJob is due only when the history says so.

use super::MINUTE;
use super::changes::Inputs;
use super::pods::{Api, Pod, State, owner_reference};
use crate::cluster::clock::format_time;
use crate::cluster::tests::server::merge;
use crate::object::Id;
use serde_json::{Value, json};

/// A Job's `activeDeadlineSeconds`. Without one, a pod that cannot pull its image would stay for ever.
pub const JOB_DEADLINE: i64 = MINUTE;

#[derive(Clone)]
struct Job {
    id: String,
    /// `None` once the deadline has ended it.
    pod: Option<Pod>,
}

impl Job {
    fn delete(&self, api: &mut Api) {
        api.host.server.remove(&self.id);
        self.pod.iter().for_each(|pod| pod.delete(api));
    }
}

/// It runs one Job at a time, and keeps the last that succeeded and the last that failed.
#[derive(Clone)]
pub struct CronJob {
    id: Id,
    pub inputs: Inputs,
    /// Whether a Job has succeeded since the template changed, and none has failed after that.
    pub has_succeeded: bool,
    template: Value,
    is_active_job_current: bool,
    active: Option<Job>,
    succeeded: Option<Job>,
    failed: Option<Job>,
}

impl CronJob {
    pub fn new(id: &str) -> Self {
        Self {
            id: Id::parse(id).unwrap(),
            inputs: Inputs::default(),
            has_succeeded: false,
            template: Value::Null,
            is_active_job_current: false,
            active: None,
            succeeded: None,
            failed: None,
        }
    }

    pub fn observe(&mut self, live: &Value) {
        let template = &live["spec"]["jobTemplate"];
        if *template != self.template {
            self.inputs = Inputs::of(&template["spec"]["template"]["spec"]);
            self.template = template.clone();
            (self.has_succeeded, self.is_active_job_current) = (false, false);
        }
    }

    pub fn running_pod(&self) -> Option<&Pod> {
        self.active.as_ref()?.pod.as_ref()
    }

    pub fn succeeded_pod(&self) -> Option<&Pod> {
        self.succeeded.as_ref()?.pod.as_ref()
    }

    pub fn next_event(&self, now: i64) -> Option<i64> {
        let pod = self.running_pod()?;
        pod.next_event(now).or(Some(pod.created_at + JOB_DEADLINE))
    }

    pub fn delete_jobs(&self, api: &mut Api) {
        let jobs = [&self.active, &self.succeeded, &self.failed];
        jobs.into_iter().flatten().for_each(|job| job.delete(api));
    }

    pub fn start_job(&mut self, api: &mut Api) {
        if self.active.is_some() {
            return;
        }
        let (own_id, namespace, now) = (
            self.id.to_string(),
            &*self.id.namespace,
            format_time(api.host.now),
        );
        let name = format!("{}-{}", self.id.name, api.host.server.history.len());
        let owner = owner_reference(
            "batch/v1",
            "CronJob",
            &self.id.name,
            &api.host.get(&own_id)["metadata"]["uid"],
        );
        let labels = json!({"batch.kubernetes.io/controller-uid": name, "batch.kubernetes.io/job-name": name, "job-name": name});
        let selector = json!({"matchLabels": {"batch.kubernetes.io/controller-uid": name}});
        let mut job = self.template.clone();
        let additions = json!({
            "apiVersion": "batch/v1", "kind": "Job",
            "metadata": {"uid": name, "creationTimestamp": now, "ownerReferences": owner},
            "spec": {"selector": selector, "template": {"metadata": {"labels": labels}}},
            "status": {"active": 1, "startTime": now},
        });
        merge(&mut job, &additions);
        let mut pod = job["spec"]["template"].clone();
        // The API server gives a Job that has no labels those of its pods.
        if job["metadata"].get("labels").is_none() {
            job["metadata"]["labels"] = pod["metadata"]["labels"].clone();
        }
        pod["metadata"]["ownerReferences"] =
            owner_reference("batch/v1", "Job", &name, &json!(name));

        let id = format!("batch/Job/{namespace}/{name}");
        api.host.server.put(&id, job);
        let active = json!([{"apiVersion": "batch/v1", "kind": "Job", "namespace": namespace, "name": name, "uid": name}]);
        api.host.patch(
            &own_id,
            json!({"status": {"active": active, "lastScheduleTime": now}}),
        );
        let pod = Some(Pod::create(api, namespace, pod));
        (self.active, self.is_active_job_current) = (Some(Job { id, pod }), true);
    }

    pub fn sync(&mut self, api: &mut Api, is_broken: bool) {
        let Some(Job { pod: Some(pod), .. }) = &mut self.active else {
            return;
        };
        pod.run(api, is_broken);
        let (state, has_ended) = (pod.state, pod.has_ended());
        if !has_ended && api.host.now < pod.created_at + JOB_DEADLINE {
            return;
        }
        let (mut job, now) = (self.active.take().unwrap(), format_time(api.host.now));
        if !has_ended {
            job.pod.take().unwrap().delete(api);
        }
        let condition = |kind: &str, reason: &str| json!([{"type": kind, "status": "True", "reason": reason, "lastTransitionTime": now}]);
        let mut own_status = json!({"active": null});
        let (mut status, kept) = if state == State::Succeeded {
            own_status["lastSuccessfulTime"] = json!(now);
            let conditions = condition("Complete", "CompletionsReached");
            (
                json!({"succeeded": 1, "completionTime": now, "conditions": conditions}),
                &mut self.succeeded,
            )
        } else {
            let reason = if has_ended {
                "BackoffLimitExceeded"
            } else {
                "DeadlineExceeded"
            };
            (
                json!({"failed": 1, "conditions": condition("Failed", reason)}),
                &mut self.failed,
            )
        };
        status["active"] = Value::Null;
        api.host.patch(&job.id, json!({"status": status}));
        api.host
            .patch(&self.id.to_string(), json!({"status": own_status}));
        kept.replace(job).inspect(|older| older.delete(api));
        self.has_succeeded = state == State::Succeeded && self.is_active_job_current;
    }
}
