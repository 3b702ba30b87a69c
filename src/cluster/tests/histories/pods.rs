//! Pods: how they are admitted, and what a kubelet reports of them.

use super::SECOND;
use super::changes::{Inputs, Quality};
use crate::cluster::clock::format_time;
use crate::cluster::tests::admission::{catch_up, review};
use crate::cluster::tests::host::Host;
use serde_json::{Value, json};

const STARTUP: i64 = 2 * SECOND;
/// How long a `Crashing` change lets a container be ready. The soak is longer.
const TIME_TO_CRASH: i64 = 7 * SECOND;
/// So a `Crashing` change fails a Job.
const JOB_LENGTH: i64 = 10 * SECOND;

/// The API server, with the program under test and the webhook, if there is one.
pub struct Api {
    pub host: Host,
    pub reviewer: Option<Host>,
    /// For so many pods, the reviewer's watches report nothing new.
    pub stale_reviews: usize,
}

impl Api {
    fn admit(&mut self, namespace: &str, pod: Value) -> Value {
        let Some(reviewer) = &mut self.reviewer else {
            return pod;
        };
        // One that has not listed yet is not ready, and gets no requests.
        if self.stale_reviews > 0 && reviewer.condition.is_ready {
            self.stale_reviews -= 1;
        } else {
            catch_up(reviewer, &mut self.host);
        }
        review(reviewer, &mut self.host, namespace, pod)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Starting,
    CannotPull,
    Ready,
    Crashing,
    Succeeded,
    Failed,
}

#[derive(Clone)]
pub struct Pod {
    pub id: String,
    pub inputs: Inputs,
    pub state: State,
    /// It crashes until then, through no fault of a change.
    pub down_until: i64,
    pub created_at: i64,
    runs_once: bool,
    restarts: usize,
    /// When it last became ready, or ceased to be.
    readiness_since: i64,
}

pub fn owner_reference(api_version: &str, kind: &str, name: &str, uid: &Value) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "name": name, "uid": uid, "controller": true}])
}

impl Pod {
    /// `template` has the pod's labels and its owner.
    pub fn create(api: &mut Api, namespace: &str, mut template: Value) -> Self {
        let now = api.host.now;
        let owner = template["metadata"]["ownerReferences"][0]["name"]
            .as_str()
            .unwrap();
        let id = format!("/Pod/{namespace}/{owner}-{}", api.host.server.history.len());
        (template["apiVersion"], template["kind"]) = (json!("v1"), json!("Pod"));
        let mut object = api.admit(namespace, template);
        let pod = Self {
            id,
            inputs: Inputs::of(&object["spec"]),
            state: State::Starting,
            down_until: 0,
            created_at: now,
            runs_once: object["spec"]["restartPolicy"] == "Never",
            restarts: 0,
            readiness_since: now,
        };
        object["metadata"]["creationTimestamp"] = json!(format_time(now));
        object["status"] = pod.status(now);
        api.host.server.put(&pod.id, object);
        pod
    }

    pub fn delete(&self, api: &mut Api) {
        api.host.server.remove(&self.id);
    }

    pub fn is_ready(&self) -> bool {
        self.state == State::Ready
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Succeeded | State::Failed)
    }

    /// When its state may next change by itself.
    pub fn next_event(&self, now: i64) -> Option<i64> {
        let started_at = self.created_at + STARTUP;
        let crashes_at = self.inputs.is_bad().then_some(started_at + TIME_TO_CRASH);
        let ends_at = self.runs_once.then_some(started_at + JOB_LENGTH);
        let times = [Some(started_at), Some(self.down_until), crashes_at, ends_at];
        times.into_iter().flatten().filter(|time| *time > now).min()
    }

    /// `is_broken` stands for a fault outside the pod, such as a database that is gone.
    pub fn run(&mut self, api: &mut Api, is_broken: bool) {
        let now = api.host.now;
        let state = self.state_at(now, is_broken);
        if state == self.state || self.has_ended() {
            return;
        }
        if state == State::Ready || self.is_ready() {
            self.readiness_since = now;
        }
        self.restarts += usize::from(state == State::Crashing || self.state == State::Crashing);
        self.state = state;
        api.host
            .edit(&self.id, |pod| pod["status"] = self.status(now));
    }

    fn state_at(&self, now: i64, is_broken: bool) -> State {
        let age = now - self.created_at - STARTUP;
        let is_down = is_broken
            || now < self.down_until
            || self.inputs.setting.quality == Quality::Broken
            || self.inputs.is_bad() && age >= TIME_TO_CRASH;
        match self.inputs.image.quality {
            _ if age < 0 => State::Starting,
            Quality::Broken => State::CannotPull,
            _ if is_down && self.runs_once => State::Failed,
            _ if is_down => State::Crashing,
            _ if self.runs_once && age >= JOB_LENGTH => State::Succeeded,
            _ => State::Ready,
        }
    }

    fn status(&self, now: i64) -> Value {
        let waiting = |reason: &str| json!({"waiting": {"reason": reason}});
        let ended =
            |code: i32| json!({"terminated": {"exitCode": code, "finishedAt": format_time(now)}});
        let (phase, state) = match self.state {
            State::Starting => ("Pending", waiting("ContainerCreating")),
            State::CannotPull => ("Pending", waiting("ErrImagePull")),
            State::Ready => (
                "Running",
                json!({"running": {"startedAt": format_time(now)}}),
            ),
            State::Crashing => ("Running", waiting("CrashLoopBackOff")),
            State::Succeeded => ("Succeeded", ended(0)),
            State::Failed => ("Failed", ended(1)),
        };
        let mut container = json!({"name": "c", "ready": self.is_ready(), "restartCount": self.restarts, "state": state});
        if self.restarts > 0 {
            container["lastState"] = ended(1);
        }
        let ready = json!({
            "type": "Ready", "status": if self.is_ready() { "True" } else { "False" },
            "lastTransitionTime": format_time(self.readiness_since),
        });
        json!({"phase": phase, "conditions": [ready], "containerStatuses": [container]})
    }
}
