//! Answers the API server's question about one pod, from memory. The answer is always yes.

use super::revisions::Revisions;
use super::watches::{self, AdmissionWatch, object_of};
use crate::controller::api::{list_at, text_at};
use crate::controller::outcome::shorten;
use crate::diagnostic::Severity;
use crate::model::{Labels, POD_POLICY, PodPolicyStatus};
use crate::object::{Id, Object};
use crate::policy::{POLICY, REVISION, ROLLOUT_REVISION, Record, Revision, Surroundings, is_skipped, labels_of};
use crate::yaml::Node;
use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const MOST_WARNINGS: usize = 5;

#[derive(Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Reviewed {
    /// An AdmissionReview, as JSON.
    pub response: String,
    /// `fitted`, `skipped` or `fault`.
    pub result: &'static str,
}

#[derive(Default)]
struct Answer {
    patch: Vec<Value>,
    warnings: Vec<String>,
    is_fitted: bool,
    is_faulty: bool,
}

#[derive(Default)]
pub(crate) struct Reviewer {
    system_namespace: String,
    policies: BTreeMap<String, PodPolicyStatus>,
    revisions: Revisions,
    namespaces: BTreeMap<String, Labels>,
    services: BTreeMap<String, BTreeSet<String>>,
}

impl Reviewer {
    pub fn new(system_namespace: String) -> Self {
        Self { system_namespace, ..Self::default() }
    }

    pub fn watches(&self) -> Vec<AdmissionWatch> {
        watches::for_reviewer(&self.system_namespace)
    }

    /// Without `object`, it has been deleted.
    pub fn observe(&mut self, id: &Id, object: Option<&Value>) {
        let name = id.name.to_string();
        match (&*id.kind, object) {
            (POD_POLICY, Some(policy)) => {
                let status = policy.get("status").and_then(|status| PodPolicyStatus::deserialize(status).ok());
                self.policies.insert(name, status.unwrap_or_default());
            }
            (POD_POLICY, None) => _ = self.policies.remove(&name),
            ("ConfigMap", Some(revision)) => _ = self.revisions.observe(revision),
            ("ConfigMap", None) => self.revisions.forget(&name),
            ("Namespace", Some(namespace)) => _ = self.namespaces.insert(name, labels_of(&object_of(id, namespace))),
            ("Namespace", None) => _ = (self.namespaces.remove(&name), self.services.remove(&name)),
            ("Service", Some(_)) => _ = self.services.entry(id.namespace.to_string()).or_default().insert(name),
            ("Service", None) => _ = self.services.get_mut(&*id.namespace).map(|names| names.remove(&name)),
            _ => {}
        }
    }

    pub fn review(&self, policy: &str, review: &Value) -> Reviewed {
        let request = review.get("request").unwrap_or(&Value::Null);
        let Answer { patch, warnings, is_fitted, is_faulty } = self.answer(policy, request).unwrap_or_else(|problem| {
            Answer { warnings: vec![format!("the pod is not fitted: {problem}")], is_faulty: true, ..Answer::default() }
        });
        let warnings = warnings.iter().take(MOST_WARNINGS).map(|text| shorten(&format!("PodPolicy {policy}: {text}")));
        let mut response =
            json!({"uid": request.get("uid"), "allowed": true, "warnings": warnings.collect::<Vec<_>>()});
        if let Some(fields) = response.as_object_mut().filter(|_| !patch.is_empty()) {
            let encoded = base64::engine::general_purpose::STANDARD.encode(Value::from(patch).to_string());
            fields.extend([("patchType".into(), "JSONPatch".into()), ("patch".into(), encoded.into())]);
        }
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
        let result = match (is_faulty, is_fitted) {
            (true, _) => "fault",
            (_, true) => "fitted",
            _ => "skipped",
        };
        Reviewed { response: review.to_string(), result }
    }

    fn answer(&self, policy: &str, request: &Value) -> Result<Answer, &'static str> {
        let object =
            request.get("object").filter(|it| it.pointer("/spec/containers").is_some()).ok_or("it is no pod")?;
        let (mut pod, namespace) = (Object::generated(Node::from(object)), text_at(request, "/namespace"));
        pod.root.ensure(&["metadata"]).ok_or("it has no metadata")?.set("namespace", Node::string(namespace));
        // The webhook of a policy that was just deleted may still be registered.
        let Some(status) = self.policies.get(policy) else { return Ok(Answer::default()) };
        if namespace == self.system_namespace || is_skipped(&pod) || self.is_taken(&pod, policy) {
            return Ok(Answer::default());
        }
        let [latest, stable] =
            [&status.revision, &status.stable_revision].map(|id| self.revisions.get(policy, id.as_deref()));
        if latest.is_some_and(|latest| !latest.policy.is_enforced()) {
            return Ok(Answer::default());
        }
        let is_canary =
            pod.annotation(ROLLOUT_REVISION).and_then(|it| it.split('-').next()) == status.revision.as_deref();
        let revision = if is_canary { latest.or(stable) } else { stable.or(latest) }.ok_or("no revision is loaded")?;
        let no_services = BTreeSet::new();
        let surroundings = Surroundings {
            services: self.services.get(namespace).unwrap_or(&no_services),
            lacks_bundle: status.namespaces_without_bundle.iter().any(|name| name == namespace),
        };
        Ok(match text_at(request, "/subResource") {
            "ephemeralcontainers" => {
                let known = list_at(request, "/oldObject/spec/ephemeralContainers").len();
                fit_ephemeral(revision, &pod, known, surroundings)
            }
            _ => fit_new(revision, &pod, surroundings),
        })
    }

    /// Whether a policy with an earlier name selects the pod.
    fn is_taken(&self, pod: &Object, policy: &str) -> bool {
        self.policies.iter().take_while(|(name, _)| name.as_str() < policy).any(|(name, status)| {
            let Some(Revision { policy: other, .. }) =
                self.revisions.get(name, status.revision.as_deref()).map(|it| &**it)
            else {
                return false;
            };
            // The watch may not have shown a new namespace yet, but the other webhook has been called by now.
            let has_namespace = self.namespaces.get(pod.namespace()).map_or_else(
                || pod.annotation(POLICY) == Some(name),
                |labels| other.selects_namespace(pod.namespace(), labels, &self.system_namespace),
            );
            other.is_enforced() && has_namespace && other.spec.pod_selector.matches(&labels_of(pod))
        })
    }
}

/// Gives the fitted pod, and an answer that has no patch yet.
fn fit(revision: &Revision, pod: &Object, surroundings: Surroundings<'_>) -> (Object, Answer) {
    let fitted = revision.fit(pod, surroundings);
    let warnings = fitted.diagnostics.into_iter().filter(|it| it.severity == Severity::Warning).map(|it| it.message);
    let answer =
        Answer { warnings: warnings.collect(), is_fitted: true, is_faulty: fitted.record.partial, patch: Vec::new() };
    (fitted.pod, answer)
}

fn fit_new(revision: &Revision, pod: &Object, surroundings: Surroundings<'_>) -> Answer {
    let (fitted, answer) = fit(revision, pod, surroundings);
    // Asked again after another webhook, which may have added to the lists. Their order is left alone.
    let same = |key| pod.annotation(key) == fitted.annotation(key);
    if same(POLICY) && same(REVISION) && Record::of(pod) == Record::of(&fitted) && images_of(pod).eq(images_of(&fitted))
    {
        return answer;
    }
    let fields = [
        ["metadata", "annotations"],
        ["spec", "initContainers"],
        ["spec", "containers"],
        ["spec", "volumes"],
        ["spec", "imagePullSecrets"],
    ];
    let changed = fields.iter().filter(|keys| pod.root.at(*keys) != fitted.root.at(*keys));
    let operation = |keys: &[&str; 2]| match (format!("/{}", keys.join("/")), fitted.root.at(keys)) {
        (path, Some(value)) => json!({"op": "add", "path": path, "value": value}),
        (path, None) => json!({"op": "remove", "path": path}),
    };
    Answer { patch: changed.map(operation).collect(), ..answer }
}

fn images_of(pod: &Object) -> impl Iterator<Item = Option<&Node>> {
    let containers = ["initContainers", "containers"].into_iter().flat_map(|list| pod.root.items_at(&["spec", list]));
    containers.map(|container| container.get("image"))
}

/// Only the containers after the `known` ones may change. The pod cannot gain a volume.
fn fit_ephemeral(revision: &Revision, pod: &Object, known: usize, surroundings: Surroundings<'_>) -> Answer {
    let added = pod.root.items_at(&["spec", "ephemeralContainers"]).get(known..).unwrap_or_default();
    let mut alone = pod.clone();
    alone.root.set("spec", Node::map([("containers", Node::list(added.iter().cloned()))]));
    if let Some(annotations) = alone.root.ensure(&["metadata", "annotations"]) {
        annotations.retain_entries(|entry| ["fitout.dev/proxy", "fitout.dev/trust"].contains(&entry.key.as_str()));
        if Record::of(pod).is_none_or(|record| record.bundle.is_none()) {
            annotations.set("fitout.dev/trust", Node::string("false"));
        }
    }
    let (fitted, answer) = fit(revision, &alone, Surroundings { lacks_bundle: false, ..surroundings });
    let containers = fitted.root.items_at(&["spec", "containers"]).iter().zip(known..);
    let replace = |(container, index)| json!({"op": "replace", "path": format!("/spec/ephemeralContainers/{index}"), "value": container});
    Answer { patch: containers.map(replace).collect(), ..answer }
}
