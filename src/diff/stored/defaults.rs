//! What the API server stores for a field that is left out.

use super::fields::{FieldType, matches};
use crate::object::Reference;
use crate::yaml::Node;
use serde_json::Value;

/// A mapping, and the mappings that it is in.
pub(super) struct Ancestors<'a> {
    pub node: &'a Node,
    pub parent: Option<&'a Ancestors<'a>>,
}

impl<'a> Ancestors<'a> {
    pub fn child(&'a self, node: &'a Node) -> Self {
        Self {
            node,
            parent: Some(self),
        }
    }
}

/// The pattern of a mapping's path, and its defaults as JSON.
#[rustfmt::skip]
const DEFAULTS: &[(&str, &str)] = &[
    ("Pod|template.spec", r#"{"dnsPolicy":"ClusterFirst","restartPolicy":"Always","securityContext":{},"terminationGracePeriodSeconds":30,"schedulerName":"default-scheduler"}"#),
    ("Pod.spec", r#"{"enableServiceLinks":true,"priority":0,"preemptionPolicy":"PreemptLowerPriority"}"#),
    ("containers|initContainers", r#"{"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File"}"#),
    ("ports", r#"{"protocol":"TCP"}"#),
    ("livenessProbe|readinessProbe|startupProbe", r#"{"timeoutSeconds":1,"periodSeconds":10,"successThreshold":1,"failureThreshold":3}"#),
    ("httpGet", r#"{"path":"/","scheme":"HTTP"}"#),
    ("fieldRef", r#"{"apiVersion":"v1"}"#),
    ("resourceFieldRef", r#"{"divisor":"0"}"#),
    ("fileKeyRef", r#"{"optional":false}"#),
    ("volumes.configMap|secret|downwardAPI|projected", r#"{"defaultMode":420}"#),
    ("serviceAccountToken", r#"{"expirationSeconds":3600}"#),
    ("rbd", r#"{"pool":"rbd","user":"admin","keyring":"/etc/ceph/keyring"}"#),
    ("iscsi", r#"{"iscsiInterface":"default"}"#),
    ("azureDisk", r#"{"cachingMode":"ReadWrite","fsType":"ext4","kind":"Shared"}"#),
    ("scaleIO", r#"{"storageMode":"ThinProvisioned","fsType":"xfs"}"#),
    ("Deployment|StatefulSet|ReplicaSet|ReplicationController.spec", r#"{"replicas":1}"#),
    ("Deployment|StatefulSet|DaemonSet.spec", r#"{"revisionHistoryLimit":10}"#),
    ("Deployment.spec", r#"{"progressDeadlineSeconds":600}"#),
    ("strategy|updateStrategy", r#"{"type":"RollingUpdate","rollingUpdate":{}}"#),
    ("strategy.rollingUpdate", r#"{"maxSurge":"25%","maxUnavailable":"25%"}"#),
    ("DaemonSet.spec.updateStrategy.rollingUpdate", r#"{"maxSurge":0,"maxUnavailable":1}"#),
    ("updateStrategy.rollingUpdate", r#"{"partition":0}"#),
    ("StatefulSet.spec", r#"{"podManagementPolicy":"OrderedReady","persistentVolumeClaimRetentionPolicy":{}}"#),
    ("persistentVolumeClaimRetentionPolicy", r#"{"whenDeleted":"Retain","whenScaled":"Retain"}"#),
    ("Job.spec", r#"{"parallelism":1,"backoffLimit":6,"completionMode":"NonIndexed","suspend":false,"manualSelector":false,"podReplacementPolicy":"TerminatingOrFailed"}"#),
    ("onPodConditions", r#"{"status":"True"}"#),
    ("CronJob.spec", r#"{"concurrencyPolicy":"Allow","suspend":false,"successfulJobsHistoryLimit":3,"failedJobsHistoryLimit":1}"#),
    // The address family is the cluster's first, and so an assumption.
    ("Service.spec", r#"{"type":"ClusterIP","sessionAffinity":"None","sessionAffinityConfig":{},"internalTrafficPolicy":"Cluster","externalTrafficPolicy":"Cluster","allocateLoadBalancerNodePorts":true,"ipFamilyPolicy":"SingleStack","ipFamilies":["IPv4"]}"#),
    ("sessionAffinityConfig", r#"{"clientIP":{}}"#),
    ("clientIP", r#"{"timeoutSeconds":10800}"#),
    ("Secret", r#"{"type":"Opaque"}"#),
    ("PersistentVolume|PersistentVolumeClaim|volumeClaimTemplates|volumeClaimTemplate.spec", r#"{"volumeMode":"Filesystem"}"#),
    ("PersistentVolume.spec", r#"{"persistentVolumeReclaimPolicy":"Retain"}"#),
    ("StorageClass", r#"{"reclaimPolicy":"Delete","volumeBindingMode":"Immediate"}"#),
    ("CSIDriver.spec", r#"{"attachRequired":true,"podInfoOnMount":false,"storageCapacity":false,"requiresRepublish":false,"seLinuxMount":false,"fsGroupPolicy":"ReadWriteOnceWithFSType","volumeLifecycleModes":["Persistent"]}"#),
    ("PriorityClass", r#"{"preemptionPolicy":"PreemptLowerPriority"}"#),
    ("NetworkPolicy.spec", r#"{"policyTypes":["Ingress"]}"#),
    ("IngressClass.spec.parameters", r#"{"scope":"Cluster"}"#),
    ("roleRef|subjects", r#"{"apiGroup":"rbac.authorization.k8s.io"}"#),
    ("webhooks|matchConstraints|matchResources", r#"{"matchPolicy":"Equivalent","namespaceSelector":{},"objectSelector":{}}"#),
    ("webhooks ValidatingAdmissionPolicy.spec", r#"{"failurePolicy":"Fail","timeoutSeconds":10,"reinvocationPolicy":"Never"}"#),
    ("webhooks.rules resourceRules|excludeResourceRules", r#"{"scope":"*"}"#),
    ("clientConfig.service APIService.spec.service", r#"{"port":443}"#),
    ("CustomResourceDefinition.spec", r#"{"conversion":{"strategy":"None"}}"#),
    ("HorizontalPodAutoscaler.spec", r#"{"minReplicas":1,"targetCPUUtilizationPercentage":80,"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]}"#),
    ("behavior", r#"{"scaleUp":{},"scaleDown":{}}"#),
    ("scaleUp", r#"{"selectPolicy":"Max","stabilizationWindowSeconds":0,"policies":[{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}]}"#),
    ("scaleDown", r#"{"selectPolicy":"Max","policies":[{"type":"Percent","value":100,"periodSeconds":15}]}"#),
    ("FlowSchema.spec", r#"{"matchingPrecedence":1000}"#),
    ("limited", r#"{"nominalConcurrencyShares":30,"lendablePercent":0}"#),
    ("queuing", r#"{"handSize":8,"queues":64,"queueLengthLimit":50}"#),
    ("exactly|firstAvailable", r#"{"allocationMode":"ExactCount","count":1}"#),
];

/// `path` leads to the field, and `ancestors` start with the mapping that lacks it.
pub(super) fn default_of(
    path: &[&str],
    field_type: FieldType,
    ancestors: &Ancestors<'_>,
) -> Option<Node> {
    match field_type {
        FieldType::AlwaysPresent if !matches(path, "ReplicationController.spec.selector") => {
            Some(empty_mapping())
        }
        FieldType::Opaque => None,
        _ => dependent_default(path, ancestors),
    }
}

fn empty_mapping() -> Node {
    Node::from_entries(Vec::new())
}

fn fixed_default(path: &[&str]) -> Option<Node> {
    let (key, parent) = path.split_last()?;
    let mut rows = DEFAULTS
        .iter()
        .filter(|(patterns, json)| matches(parent, patterns) && json.contains(key));
    rows.find_map(|(_, json)| {
        serde_json::from_str::<Value>(json)
            .ok()?
            .get(key)
            .map(Node::from)
    })
}

/// The defaults that follow from other fields, and else the fixed ones.
fn dependent_default(path: &[&str], ancestors: &Ancestors<'_>) -> Option<Node> {
    let above = |levels| {
        std::iter::successors(Some(ancestors), |it| it.parent)
            .nth(levels)
            .map(|it| it.node)
    };
    let sibling = |key| ancestors.node.get(key).filter(|value| !value.is_null());
    let text = |key| ancestors.node.str_at(&[key]).unwrap_or_default();
    let list = |items: &[&str]| Node::list(items.iter().map(|item| Node::string(*item)));
    Some(match path {
        [.., "containers" | "initContainers", "imagePullPolicy"] => pull_policy(text("image")),
        [.., "volumes", "image", "pullPolicy"] => pull_policy(text("reference")),
        [.., "volumes", "emptyDir"] => {
            let has_source = ancestors
                .node
                .entries()
                .iter()
                .any(|entry| entry.value.is_map());
            if has_source {
                return None;
            } else {
                empty_mapping()
            }
        }
        // Pods alone get these two. Their templates do not.
        ["Pod", .., "ports", "hostPort"]
            if above(2)?.get("hostNetwork").and_then(Node::as_bool) == Some(true) =>
        {
            sibling("containerPort")?.clone()
        }
        ["Pod", "spec", _, "resources", "requests", name] => {
            above(1)?.at(&["limits", name])?.clone()
        }
        ["ReplicationController", "spec", "selector"] => {
            sibling("template")?.at(&["metadata", "labels"])?.clone()
        }
        ["StatefulSet", "spec", "updateStrategy", "rollingUpdate"] if !text("type").is_empty() => {
            return None;
        }
        ["Job", "spec", "backoffLimit"] if sibling("backoffLimitPerIndex").is_some() => {
            Node::from(&Value::from(i32::MAX))
        }
        ["Job", "spec", "podReplacementPolicy"] if sibling("podFailurePolicy").is_some() => {
            Node::string("Failed")
        }
        ["Service", "spec", "ports", "targetPort"] => sibling("port")?.clone(),
        ["Service", "spec", "clusterIPs"] => Node::list([sibling("clusterIP")?.clone()]),
        ["Service", "spec", "ipFamilyPolicy"]
            if text("clusterIP") == "None"
                && ancestors.node.entries_at(&["selector"]).is_empty() =>
        {
            Node::string("RequireDualStack")
        }
        ["PersistentVolumeClaim", "spec", "dataSource"] => sibling("dataSourceRef")?.clone(),
        ["PersistentVolumeClaim", "spec", "dataSourceRef"] => sibling("dataSource")?.clone(),
        ["NetworkPolicy", "spec", "policyTypes"]
            if !ancestors.node.items_at(&["egress"]).is_empty() =>
        {
            list(&["Ingress", "Egress"])
        }
        [_, "subjects", "apiGroup"] if text("kind") == "ServiceAccount" => return None,
        [
            "Namespace",
            "metadata",
            "labels",
            "kubernetes.io/metadata.name",
        ] => above(1)?.get("name")?.clone(),
        [.., "spec", "names", "singular"] => Node::string(text("kind").to_ascii_lowercase()),
        [.., "spec", "names", "listKind"] => Node::string([text("kind"), "List"].concat()),
        ["LimitRange", "spec", "limits", field, name]
            if above(1)?.str_at(&["type"]) == Some("Container") =>
        {
            let sources: &[&str] = match *field {
                "default" => &["max"],
                "defaultRequest" => &["default", "max", "min"],
                _ => &[],
            };
            sources
                .iter()
                .find_map(|source| above(1)?.at(&[source, name]))?
                .clone()
        }
        _ => fixed_default(path)?,
    })
}

pub(super) fn pull_policy(image: &str) -> Node {
    let is_latest = image
        .parse::<Reference>()
        .is_ok_and(|image| match image.tag() {
            Some(tag) => tag == "latest",
            None => image.digest().is_none(),
        });
    Node::string(if is_latest { "Always" } else { "IfNotPresent" })
}
