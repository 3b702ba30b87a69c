//! What is kept of an applied workload.

use crate::cluster::api::{list_at, text_at};
use crate::cluster::clock::parse_time;
use crate::cluster::health::has_old_pods;
use crate::cluster::operand::owner::is_ours;
use crate::object::{BUNDLE_HASH, Id, digest};
use serde_json::{Value, json};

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
pub(super) fn is_rolling_kind(id: &Id) -> bool {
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

pub(super) fn wants_pods(workload: &Value) -> bool {
    let count =
        (workload.pointer("/spec/replicas")).or(workload.pointer("/status/desiredNumberScheduled"));
    count.and_then(Value::as_i64) != Some(0)
}

pub(super) fn is_held(workload: &Value) -> bool {
    workload.pointer("/spec/paused") == Some(&Value::Bool(true))
        || text_at(workload, "/spec/updateStrategy/type") == "OnDelete"
}

/// A hash of what a Job takes from its CronJob, without what other controllers add.
pub(super) fn template_digest(template: Option<&Value>) -> String {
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

/// Each container, with the JSON pointer of its list.
pub(super) fn containers(object: &Value) -> impl Iterator<Item = (String, usize, &Value)> {
    let pods = [
        "/spec",
        "/spec/template/spec",
        "/spec/jobTemplate/spec/template/spec",
    ];
    let lists = pods
        .into_iter()
        .flat_map(|pod| [format!("{pod}/initContainers"), format!("{pod}/containers")]);
    lists.flat_map(|list| {
        list_at(object, &list)
            .iter()
            .enumerate()
            .map(move |(index, it)| (list.clone(), index, it))
    })
}
