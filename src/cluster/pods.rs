//! Why a workload is not ready, from its pods.

use super::api::{Failure, Reply, list_at, text_at};
use super::clock::parse_time;
use super::pod_health::{
    Cause, container_trouble, containers, failing_since, health_of, images_in, in_words,
    is_running_unready, restarted_at,
};
use super::protocol::{ApiCall, Verb};
use super::runtime::Runtime;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::Id;
use crate::policy::PodFault;
use serde_json::Value;

/// For each list. A workload may have thousands of pods, and they must fit in the core's memory.
const MOST_PODS: &str = "50";

#[derive(Clone, Debug, PartialEq)]
struct Trouble {
    cause: Cause,
    pod: String,
    created_at: i64,
    /// The pod has the images of the present template.
    is_current: bool,
    summary: String,
    /// The node's or the scheduler's words. They change with each attempt.
    detail: String,
}

/// The pods of one workload.
#[derive(Clone, PartialEq)]
pub(super) struct Pods {
    workload: Id,
    selector: String,
    /// Those of its template.
    images: Vec<String>,
    /// For a StatefulSet, the revision that its pods should have and the first ordinal that should.
    update: Option<(String, i64)>,
    trouble: Option<Box<Trouble>>,
    /// A pod runs, and is not ready.
    has_unready: bool,
    has_crashing: bool,
    pub restarted_at: Option<i64>,
    /// Of the pod that has been failing for longest.
    pub failing_since: Option<i64>,
}

impl Pods {
    /// `None` for an object that has no pods.
    pub fn of(workload: &Id, live: &Value) -> Option<Self> {
        let selector = match (&*workload.group, &*workload.kind) {
            ("apps", _) | ("batch", "Job") | ("argoproj.io", "Rollout") => {
                label_selector(live.pointer("/spec/selector")?)
            }
            ("apps.openshift.io", _) | ("", "ReplicationController") => {
                equalities(live.pointer("/spec/selector")).join(",")
            }
            _ => return None,
        };
        let is_observed =
            live.pointer("/status/observedGeneration") == live.pointer("/metadata/generation");
        let revision = if is_observed {
            live.pointer("/status/updateRevision")
                .and_then(Value::as_str)
        } else {
            None
        };
        let partition = live
            .pointer("/spec/updateStrategy/rollingUpdate/partition")
            .and_then(Value::as_i64);
        let update = revision.map(|revision| (revision.to_owned(), partition.unwrap_or(0)));
        let workload = workload.clone();
        (!selector.is_empty()).then_some(Self {
            workload,
            selector,
            images: images_in(live.pointer("/spec/template").unwrap_or(&Value::Null))
                .map(String::from)
                .collect(),
            update,
            trouble: None,
            has_unready: false,
            has_crashing: false,
            restarted_at: None,
            failing_since: None,
        })
    }

    /// A refusal only leaves status with less to say.
    pub async fn list(&mut self, runtime: &Runtime) -> Result<(), Failure> {
        let pods = ApiCall::new(
            Verb::List,
            &Id::new("", "Pod", &self.workload.namespace, ""),
            "v1",
        )
        .whole();
        let pods = pods
            .query("labelSelector", &self.selector)
            .query("limit", MOST_PODS);
        // Those that have not started are asked for apart if there are many, so that they are found among any number.
        for phases in [
            "status.phase!=Succeeded,status.phase!=Failed",
            "status.phase=Pending",
        ] {
            let Reply::Object(list) = runtime
                .call(pods.clone().query("fieldSelector", phases))
                .await?
            else {
                break;
            };
            self.read(&list);
            if text_at(&list, "/metadata/continue").is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn read(&mut self, list: &Value) {
        for pod in list_at(list, "/items") {
            // Selectors may overlap. A Deployment's pods belong to ReplicaSets that are named after it.
            let is_own = list_at(pod, "/metadata/ownerReferences")
                .iter()
                .any(|owner| {
                    let name = text_at(owner, "/name");
                    match text_at(owner, "/kind") == self.workload.kind {
                        true => name == self.workload.name,
                        false => name
                            .rsplit_once('-')
                            .is_some_and(|(stem, _)| stem == self.workload.name),
                    }
                });
            if !is_own || pod.pointer("/metadata/deletionTimestamp").is_some() {
                continue;
            }
            self.restarted_at = self.restarted_at.max(restarted_at(pod));
            self.failing_since = self
                .failing_since
                .into_iter()
                .chain(failing_since(pod))
                .min();
            self.has_crashing |= health_of(pod).fault == Some(PodFault::Crashing);
            self.has_unready |= is_running_unready(pod);
            // The newest pod shows the latest change.
            let found = self
                .trouble
                .take()
                .into_iter()
                .chain(self.trouble_of(pod).map(Box::new));
            self.trouble =
                found.max_by_key(|it| (it.cause == Cause::Outdated, it.created_at, it.cause));
        }
    }

    fn trouble_of(&self, pod: &Value) -> Option<Trouble> {
        let condition = |kind| {
            list_at(pod, "/status/conditions")
                .iter()
                .find(|it| it["type"] == kind)
        };
        if condition("Ready").is_some_and(|ready| ready["status"] == "True") {
            return None;
        }
        let name = text_at(pod, "/metadata/name");
        let unscheduled = condition("PodScheduled")
            .filter(|it| it["status"] == "False")
            .map(|it| {
                let summary = format!(
                    "for `{}` cannot be scheduled",
                    text_at(pod, "/spec/containers/0/image")
                );
                (Cause::Unschedulable, summary, in_words(it))
            });
        let own = containers(pod)
            .filter_map(|container| container_trouble(pod, container))
            .max()
            .or(unscheduled);
        let (cause, summary, detail) = if self.is_outdated(pod) {
            let summary = "is not ready and has an earlier template, so it is not replaced until you delete it";
            (
                Cause::Outdated,
                summary.to_owned(),
                own.map(|(_, why, _)| format!("it {why}"))
                    .unwrap_or_default(),
            )
        } else {
            own?
        };
        let created_at =
            parse_time(text_at(pod, "/metadata/creationTimestamp")).unwrap_or_default();
        Some(Trouble {
            summary: format!("pod {name} {summary}"),
            pod: name.to_owned(),
            cause,
            created_at,
            is_current: (self.images.iter()).all(|image| images_in(pod).any(|own| own == image)),
            detail,
        })
    }

    fn is_outdated(&self, pod: &Value) -> bool {
        let ordinal = text_at(pod, "/metadata/name")
            .rsplit('-')
            .next()
            .and_then(|number| number.parse::<i64>().ok());
        self.update.as_ref().is_some_and(|(revision, partition)| {
            text_at(pod, "/metadata/labels/controller-revision-hash") != revision
                && ordinal >= Some(*partition)
        })
    }

    pub fn explanation(&self) -> Option<String> {
        let Trouble {
            summary, detail, ..
        } = self.trouble.as_deref()?;
        Some(if detail.is_empty() {
            summary.clone()
        } else {
            format!("{summary} ({detail})")
        })
    }

    pub fn fault(&self) -> Option<PodFault> {
        let trouble = self.trouble.as_ref().map(|trouble| match trouble.cause {
            // The image hides what else is wrong, which older pods show.
            Cause::CannotPull if self.has_crashing => PodFault::Crashing,
            // That says nothing against the image that it is to get.
            Cause::CannotPull if !trouble.is_current => PodFault::Unready,
            cause => cause.into(),
        });
        trouble.or(self.has_unready.then_some(PodFault::Unready))
    }

    /// It leaves the detail out, or each attempt would be another event.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        let Trouble {
            cause,
            pod,
            summary,
            ..
        } = self.trouble.as_deref()?;
        let kubectl = |verb: &str| format!("`kubectl {verb} {pod} -n {}`", self.workload.namespace);
        let (code, help) = match cause {
            Cause::Outdated => (Code::PodStuck, format!("run {}", kubectl("delete pod"))),
            Cause::CannotPull => (
                Code::PodFailing,
                "check the image's name, that the registry has it, and the pull secret".into(),
            ),
            Cause::Crashing => (
                Code::PodFailing,
                format!("{} shows what it printed", kubectl("logs")),
            ),
            _ => (
                Code::PodFailing,
                format!("{} says more", kubectl("describe pod")),
            ),
        };
        Some(Diagnostic::warning(code, format!("{}: {summary}", self.workload.label())).help(help))
    }
}

/// The server has checked the live object's labels, so none of them can change the selector's meaning.
fn label_selector(selector: &Value) -> String {
    let expressions = list_at(selector, "/matchExpressions")
        .iter()
        .map(|expression| {
            let values = list_at(expression, "/values")
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(",");
            match (
                text_at(expression, "/key"),
                text_at(expression, "/operator"),
            ) {
                (key, "Exists") => key.to_owned(),
                (key, "DoesNotExist") => format!("!{key}"),
                (key, operator) => format!("{key} {} ({values})", operator.to_ascii_lowercase()),
            }
        });
    equalities(selector.get("matchLabels"))
        .into_iter()
        .chain(expressions)
        .collect::<Vec<_>>()
        .join(",")
}

fn equalities(labels: Option<&Value>) -> Vec<String> {
    let labels = labels.and_then(Value::as_object).into_iter().flatten();
    labels
        .filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn explain(hash: &str, status: &Value) -> Option<String> {
        let live = json!({"spec": {"selector": {"matchLabels": {"a": "b"}}}, "status": {"updateRevision": "new"}});
        let mut pods = Pods::of(&Id::new("apps", "StatefulSet", "n", "db"), &live).unwrap();
        let pod = |owner: &str| {
            json!({
                "metadata": {"name": format!("{owner}-0"), "labels": {"controller-revision-hash": hash},
                    "ownerReferences": [{"kind": "StatefulSet", "name": owner}]},
                "spec": {"restartPolicy": "Always", "containers": [{"name": "c", "image": "db:2"}]},
                "status": status,
            })
        };
        pods.read(&json!({"items": [pod("db"), pod("db-other")]}));
        pods.explanation()
    }

    #[test]
    fn a_pod_in_trouble_is_named_with_its_image_and_the_reason() {
        let state = |state| json!({"containerStatuses": [{"name": "c", "restartCount": 2, "state": state}]});
        let waiting = |reason| state(json!({"waiting": {"reason": reason, "message": "why"}}));
        let unscheduled = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]});
        let killed = state(json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}}));
        for (status, want) in [
            (waiting("ContainerCreating"), None),
            (
                waiting("ErrImagePull"),
                Some("pod db-0 cannot pull `db:2` (ErrImagePull: why)"),
            ),
            (
                waiting("CrashLoopBackOff"),
                Some("pod db-0 keeps crashing with `db:2` (CrashLoopBackOff)"),
            ),
            (
                killed,
                Some(
                    "pod db-0 keeps crashing with `db:2` (CrashLoopBackOff, OOMKilled, exit code 137)",
                ),
            ),
            (
                waiting("RunContainerError"),
                Some("pod db-0 cannot start `db:2` (RunContainerError: why)"),
            ),
            (
                unscheduled,
                Some("pod db-0 for `db:2` cannot be scheduled (Unschedulable)"),
            ),
        ] {
            assert_eq!(explain("new", &status).as_deref(), want);
        }
        assert!(
            explain("old", &waiting("ErrImagePull"))
                .unwrap()
                .ends_with("delete it (it cannot pull `db:2`)")
        );
        assert_eq!(
            explain(
                "old",
                &json!({"conditions": [{"type": "Ready", "status": "True"}]})
            ),
            None
        );
    }

    #[test]
    fn a_selector_keeps_its_expressions() {
        let expressions = json!([{"key": "c", "operator": "NotIn", "values": ["d", "e"]}, {"key": "f", "operator": "DoesNotExist"}]);
        assert_eq!(
            label_selector(&json!({"matchLabels": {"a": "b"}, "matchExpressions": expressions})),
            "a=b,c notin (d,e),!f"
        );
    }
}
