//! The webhook configuration: one entry for each policy that is enforced, in the order of their names.

use super::cluster::Cluster;
use super::writes::{ApiWrite, Outbox};
use crate::controller::api::text_at;
use crate::model::{LabelSelector, NAMESPACE_NAME, Operator, PLATFORM_PREFIXES, PodPolicy, Requirement};
use crate::object::digest;
use crate::policy::SKIP;
use crate::yaml::set_json;
use serde_json::{Value, json};

pub(super) const CONFIGURATION: &str = "fitout-admission";
pub(super) const CONFIGURATION_KIND: (&str, &str) = ("admissionregistration.k8s.io", "MutatingWebhookConfiguration");
/// It owns the configuration, so that the garbage collector removes the webhook even if no replica is running.
pub(super) const POLICY_CRD: &str = "podpolicies.fitout.dev";
pub(super) const CRD_KIND: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");
const DIGEST: &str = "fitout.dev/digest";
const KEY: &str = "register the webhooks";

/// `client` is the `clientConfig` that reaches the replicas. Gives why the entries are not in place yet, if they are not.
///
/// The configuration is never created here. So the rights can name it, and uninstalling removes it for good.
pub(super) fn register(
    policies: &[&PodPolicy],
    cluster: &Cluster,
    client: &Value,
    outbox: &mut Outbox,
) -> Option<String> {
    let Some(live) = &cluster.webhooks else {
        return Some(format!(
            "the MutatingWebhookConfiguration `{CONFIGURATION}` is missing; apply `deploy/admission`"
        ));
    };
    // Deleting the system namespace ends the replicas, and nothing could remove their entries after that.
    let is_leaving = !cluster.population.namespaces.contains_key(cluster.system_namespace.as_str());
    let enforced = policies.iter().filter(|it| it.is_enforced() && !is_leaving);
    let entries: Value = enforced.map(|it| entry(it, client, &cluster.system_namespace)).collect();
    let mut wanted = json!({"metadata": {"annotations": {DIGEST: digest(&entries.to_string())}}, "webhooks": entries});
    if let Some(uid) = &cluster.policy_crd_uid {
        let (group, kind) = CRD_KIND;
        let owner = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "name": POLICY_CRD, "uid": uid});
        set_json(&mut wanted, &["metadata", "ownerReferences"], json!([owner]));
    }
    if holds(live, &wanted) {
        return None;
    }
    let path = format!("/apis/{}/v1/mutatingwebhookconfigurations/{CONFIGURATION}", CONFIGURATION_KIND.0);
    outbox.send(ApiWrite::merge(KEY.into(), path, text_at(live, "/metadata/resourceVersion"), wanted));
    Some(outbox.refusal(KEY).unwrap_or("the webhook is being registered").into())
}

fn entry(policy: &PodPolicy, client: &Value, system_namespace: &str) -> Value {
    let except = |selector: &LabelSelector, key: &str, value: &str| {
        let mut selector = selector.clone();
        let rule = Requirement { key: key.into(), operator: Some(Operator::NotIn), values: vec![value.into()] };
        selector.match_expressions.push(rule);
        selector
    };
    let (mut client, path) = (client.clone(), format!("/fit/{}", policy.name));
    match client.get("url").and_then(Value::as_str).map(|url| [url.trim_end_matches('/'), &path].concat()) {
        Some(url) => set_json(&mut client, &["url"], url.into()),
        None => set_json(&mut client, &["service", "path"], path.into()),
    }
    let rule = |operation: &str, resource: &str| json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": [resource]});
    let is_ordinary = PLATFORM_PREFIXES.map(|prefix| format!("!request.namespace.startsWith('{prefix}')")).join(" && ");
    let named = json!(policy.spec.namespace_selector.values_of(NAMESPACE_NAME));
    json!({
        "name": format!("{}.podpolicies.fitout.dev", policy.name),
        "clientConfig": client,
        "rules": [rule("CREATE", "pods"), rule("UPDATE", "pods/ephemeralcontainers")],
        "namespaceSelector": except(&policy.spec.namespace_selector, NAMESPACE_NAME, system_namespace),
        "objectSelector": except(&policy.spec.pod_selector, SKIP, "true"),
        "matchConditions": [{"name": "platform-by-name", "expression": format!("{is_ordinary} || request.namespace in {named}")}],
        "failurePolicy": policy.spec.failure_policy,
        // A later webhook may inject a sidecar.
        "reinvocationPolicy": "IfNeeded",
        "sideEffects": "None",
        "timeoutSeconds": 5,
        "admissionReviewVersions": ["v1"],
    })
}

/// The server drops what is empty and adds defaults, and some clouds add to every webhook's selectors.
fn holds(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(key, field)| holds(live.get(key).unwrap_or(&Value::Null), field)),
        Value::Array(items) => {
            items.iter().all(|item| live.as_array().into_iter().flatten().any(|own| holds(own, item)))
        }
        _ => live == wanted,
    }
}
