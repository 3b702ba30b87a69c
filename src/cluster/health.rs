//! Whether an object has rolled out, from its status.

use super::api::{list_at, text_at};
use super::order::{Stage, stage};
use crate::object::Id;
use crate::policy::is_argo_rollout;
use serde_json::Value;

const UNSEEN: &str = "its controller has not seen the change yet";

/// From the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Health {
    Ready,
    /// It goes no further until someone acts.
    Pending(String),
    Progressing(String),
    Failed(String),
}

/// Whether the kind's status says anything. Of the others, only the metadata is read.
pub(super) fn has_health(id: &Id) -> bool {
    id.kind == "CustomResourceDefinition" || stage(id) >= Stage::Workloads
}

pub(super) fn health(id: &Id, live: &Value) -> Health {
    if live.pointer("/metadata/deletionTimestamp").is_some() {
        return Health::Progressing("it is being deleted, and will then be created afresh".into());
    }
    if !has_health(id) {
        return Health::Ready;
    }
    // Custom resources need not report the generation that they have seen.
    let reports = matches!(&*id.group, "apps" | "apps.openshift.io")
        || live
            .pointer("/status/observedGeneration")
            .is_some_and(Value::is_i64);
    if (reports || is_argo_rollout(id)) && is_unseen(live) {
        return Health::Progressing(UNSEEN.into());
    }
    match (&*id.group, &*id.kind) {
        ("apps", "Deployment") | ("apps.openshift.io", "DeploymentConfig") => deployment(live),
        _ if is_argo_rollout(id) => argo_rollout(live),
        ("apps", "StatefulSet") => stateful_set(live),
        ("apps", "DaemonSet") => daemon_set(live),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => available(live, replicas(live)),
        ("batch", "Job") => job(live),
        ("", "Pod") => pod(live),
        ("apiextensions.k8s.io", _) => awaited(live, "Established", "it is not established yet"),
        ("apiregistration.k8s.io", _) => awaited(live, "Available", "it is not available yet"),
        _ => by_convention(live),
    }
}

/// Whether a workload may still have pods from an earlier template.
pub(super) fn has_old_pods(live: &Value) -> bool {
    let count = |own, daemons| number(live, own) + number(live, daemons);
    is_unseen(live)
        || count("/status/updatedReplicas", "/status/updatedNumberScheduled")
            < count("/status/replicas", "/status/currentNumberScheduled")
}

/// An Argo Rollout gives the generation that it has seen as text.
fn is_unseen(live: &Value) -> bool {
    let as_text = text_at(live, "/status/observedGeneration").parse().ok();
    as_text.unwrap_or(number(live, "/status/observedGeneration"))
        < number(live, "/metadata/generation")
}

fn number(live: &Value, pointer: &str) -> i64 {
    live.pointer(pointer).and_then(Value::as_i64).unwrap_or(0)
}

fn replicas(live: &Value) -> i64 {
    live.pointer("/spec/replicas")
        .and_then(Value::as_i64)
        .unwrap_or(1)
}

fn condition<'a>(live: &'a Value, kind: &str, status: &str) -> Option<&'a Value> {
    let conditions = list_at(live, "/status/conditions");
    conditions
        .iter()
        .find(|found| text_at(found, "/type") == kind && text_at(found, "/status") == status)
}

fn message(condition: &Value) -> String {
    let parts = ["/message", "/reason", "/type"].map(|pointer| text_at(condition, pointer));
    parts
        .into_iter()
        .find(|part| !part.is_empty())
        .unwrap_or_default()
        .to_owned()
}

fn awaited(live: &Value, kind: &str, otherwise: &str) -> Health {
    condition(live, kind, "True")
        .map_or_else(|| Health::Progressing(otherwise.into()), |_| Health::Ready)
}

fn counted(found: i64, wanted: i64, state: &str) -> Health {
    if found >= wanted {
        Health::Ready
    } else {
        Health::Progressing(format!("{found} of {wanted} pods are {state}"))
    }
}

fn available(live: &Value, wanted: i64) -> Health {
    counted(
        number(live, "/status/availableReplicas"),
        wanted,
        "available",
    )
}

fn deployment(live: &Value) -> Health {
    let (wanted, updated) = (replicas(live), number(live, "/status/updatedReplicas"));
    let old = number(live, "/status/replicas") - updated;
    let progress = match counted(updated, wanted, "updated") {
        Health::Ready if old > 0 => Health::Progressing(format!("old pods still run: {old}")),
        Health::Ready => available(live, wanted),
        unfinished => unfinished,
    };
    let failure = condition(live, "Progressing", "False")
        .or_else(|| condition(live, "ReplicaFailure", "True"));
    match (progress, failure) {
        (Health::Ready, _) => Health::Ready,
        _ if live.pointer("/spec/paused") == Some(&Value::Bool(true)) => {
            Health::Pending("it is paused".into())
        }
        (_, Some(failure)) => Health::Failed(message(failure)),
        (progress, None) => progress,
    }
}

fn argo_rollout(live: &Value) -> Health {
    let message = || text_at(live, "/status/message").to_owned();
    match text_at(live, "/status/phase") {
        "Degraded" => Health::Failed(message()),
        "Paused" => Health::Pending("it is paused".into()),
        "Progressing" => Health::Progressing(message()),
        _ => deployment(live),
    }
}

fn updated(live: &Value, found: i64, wanted: i64) -> Health {
    match counted(found, wanted, "updated") {
        Health::Progressing(count) if text_at(live, "/spec/updateStrategy/type") == "OnDelete" => {
            Health::Pending(format!(
                "{count}, and the others change only when they are deleted"
            ))
        }
        progress => progress,
    }
}

fn stateful_set(live: &Value) -> Health {
    let wanted = replicas(live);
    let held_back =
        number(live, "/spec/updateStrategy/rollingUpdate/partition").clamp(0, wanted.max(0));
    let found = number(live, "/status/updatedReplicas");
    match updated(live, found, wanted - held_back).max(available(live, wanted)) {
        Health::Ready if found < wanted => {
            Health::Pending(format!("its partition holds back {held_back} pods"))
        }
        progress => progress,
    }
}

fn daemon_set(live: &Value) -> Health {
    let wanted = number(live, "/status/desiredNumberScheduled");
    let available = counted(number(live, "/status/numberAvailable"), wanted, "available");
    updated(live, number(live, "/status/updatedNumberScheduled"), wanted).max(available)
}

fn job(live: &Value) -> Health {
    match (
        condition(live, "Failed", "True"),
        condition(live, "Suspended", "True"),
    ) {
        (Some(failure), _) => Health::Failed(message(failure)),
        (None, Some(_)) => Health::Pending("it is suspended".into()),
        (None, None) => awaited(live, "Complete", "it has not finished"),
    }
}

fn pod(live: &Value) -> Health {
    match text_at(live, "/status/phase") {
        "Succeeded" => Health::Ready,
        "Failed" => Health::Failed("it has failed".into()),
        _ => awaited(live, "Ready", "it is not ready"),
    }
}

fn by_convention(live: &Value) -> Health {
    let is_stale = |condition: &Value| {
        let seen = condition.get("observedGeneration").and_then(Value::as_i64);
        text_at(condition, "/type") == "Ready"
            && seen.is_some_and(|seen| seen < number(live, "/metadata/generation"))
    };
    if let Some(stalled) = condition(live, "Stalled", "True") {
        return Health::Failed(message(stalled));
    }
    if list_at(live, "/status/conditions").iter().any(is_stale) {
        return Health::Progressing(UNSEEN.into());
    }
    [
        ("Reconciling", "True"),
        ("Ready", "False"),
        ("Ready", "Unknown"),
    ]
    .into_iter()
    .find_map(|(kind, status)| condition(live, kind, status))
    .map_or(Health::Ready, |unfinished| {
        Health::Progressing(message(unfinished))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn judge(kind: &str, spec: &Value, mut status: Value) -> Health {
        status
            .as_object_mut()
            .unwrap()
            .entry("observedGeneration")
            .or_insert(json!(2));
        let live = json!({"metadata": {"generation": 2}, "spec": spec, "status": status});
        health(&Id::parse(&format!("{kind}/a/b")).unwrap(), &live)
    }

    fn progressing(text: &str) -> Health {
        Health::Progressing(text.into())
    }

    #[test]
    fn a_deployment_is_ready_only_when_every_pod_is_new_and_available() {
        let count = |all, updated, available| json!({"replicas": all, "updatedReplicas": updated, "availableReplicas": available});
        let stale = json!({"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2});
        let late = json!({"conditions": [{"type": "Progressing", "status": "False", "message": "timed out"}]});
        for (spec, status, want) in [
            (json!({"replicas": 2}), count(2, 2, 2), Health::Ready),
            (json!({"replicas": 0}), json!({}), Health::Ready),
            (
                json!({"replicas": 2}),
                stale,
                progressing("its controller has not seen the change yet"),
            ),
            (
                json!({"replicas": 2}),
                count(3, 1, 2),
                progressing("1 of 2 pods are updated"),
            ),
            (
                json!({"replicas": 1}),
                count(2, 1, 1),
                progressing("old pods still run: 1"),
            ),
            (
                json!({}),
                count(1, 1, 0),
                progressing("0 of 1 pods are available"),
            ),
            (
                json!({"paused": true}),
                count(1, 0, 1),
                Health::Pending("it is paused".into()),
            ),
            (json!({"paused": true}), count(1, 1, 1), Health::Ready),
            (json!({}), late, Health::Failed("timed out".into())),
        ] {
            assert_eq!(
                judge("apps/Deployment", &spec, status.clone()),
                want,
                "{spec} {status}"
            );
        }
    }

    #[test]
    fn pods_that_wait_for_a_person_are_pending_and_not_done() {
        let on_delete = json!({"replicas": 2, "updateStrategy": {"type": "OnDelete"}});
        let partition =
            json!({"replicas": 2, "updateStrategy": {"rollingUpdate": {"partition": 1}}});
        let half = json!({"updatedReplicas": 1, "availableReplicas": 2});
        let nodes =
            json!({"desiredNumberScheduled": 2, "updatedNumberScheduled": 1, "numberAvailable": 2});
        assert!(matches!(
            judge("apps/StatefulSet", &on_delete, half.clone()),
            Health::Pending(_)
        ));
        assert!(matches!(
            judge("apps/StatefulSet", &partition, half.clone()),
            Health::Pending(_)
        ));
        assert!(matches!(
            judge("apps/DaemonSet", &on_delete, nodes.clone()),
            Health::Pending(_)
        ));
        assert_eq!(
            judge("apps/StatefulSet", &json!({"replicas": 2}), half),
            progressing("1 of 2 pods are updated")
        );
        assert_eq!(
            judge("apps/DaemonSet", &json!({}), nodes),
            progressing("1 of 2 pods are updated")
        );
    }

    #[test]
    fn other_kinds_are_judged_by_their_conditions() {
        let has = |kind, status| json!({"conditions": [{"type": kind, "status": status, "reason": "Why"}]});
        let ready_at = |seen| json!({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": seen}]});
        for (kind, status, want) in [
            ("batch/Job", json!({}), progressing("it has not finished")),
            ("batch/Job", has("Complete", "True"), Health::Ready),
            (
                "batch/Job",
                has("Failed", "True"),
                Health::Failed("Why".into()),
            ),
            ("batch/CronJob", json!({}), Health::Ready),
            (
                "/PersistentVolumeClaim",
                json!({"phase": "Pending"}),
                Health::Ready,
            ),
            (
                "apiextensions.k8s.io/CustomResourceDefinition",
                json!({}),
                progressing("it is not established yet"),
            ),
            (
                "apps.openshift.io/DeploymentConfig",
                has("Progressing", "False"),
                Health::Failed("Why".into()),
            ),
            ("example.com/Widget", json!({}), Health::Ready),
            ("example.com/Widget", ready_at(1), progressing(UNSEEN)),
            ("example.com/Widget", ready_at(2), Health::Ready),
            (
                "example.com/Widget",
                has("Ready", "False"),
                progressing("Why"),
            ),
            (
                "example.com/Widget",
                has("Stalled", "True"),
                Health::Failed("Why".into()),
            ),
        ] {
            assert_eq!(
                judge(kind, &json!({}), status.clone()),
                want,
                "{kind} {status}"
            );
        }
    }
}
