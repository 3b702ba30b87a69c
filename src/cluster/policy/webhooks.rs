//! The webhook configuration: one entry for each policy that is enforced, in the order of their names, and
//! one for the probe.

use super::probe::{PROBE_ENTRY, PROBE_LABEL};
use super::stored::{Namespace, Whole, namespace_id};
use super::writes::{Outbox, Write};
use crate::cluster::api::{list_at, text_at};
use crate::cluster::store::{Store, Table};
use crate::cluster::watch::{Kind, Watch};
use crate::model::{
    LabelSelector, NAMESPACE_NAME, Operator, PLATFORM_PREFIXES, PodPolicy, Requirement,
};
use crate::object::{Id, digest};
use crate::policy::SKIP;
use crate::yaml::set_json;
use serde_json::{Value, json};

const CONFIGURATION: &str = "fitout-admission";
const CONFIGURATION_KIND: Kind = (
    "admissionregistration.k8s.io",
    "v1",
    "MutatingWebhookConfiguration",
);
/// It owns the configuration, so that the garbage collector removes the webhook even if no replica is running.
const POLICY_CRD: &str = "podpolicies.fitout.dev";
const CRD_KIND: Kind = ("apiextensions.k8s.io", "v1", "CustomResourceDefinition");
/// No other update of a pod waits for the webhook, such as that which removes a finalizer.
const HAS_NEW_IMAGE: &str = "request.operation != 'UPDATE' \
    || has(request.subResource) && request.subResource == 'ephemeralcontainers' \
    || object.spec.containers.map(c, c.image) != oldObject.spec.containers.map(c, c.image) \
    || has(object.spec.initContainers) && has(oldObject.spec.initContainers) \
    && object.spec.initContainers.map(c, c.image) != oldObject.spec.initContainers.map(c, c.image)";
const DIGEST: &str = "fitout.dev/digest";

pub(super) fn configuration_id() -> Id {
    Id::new(
        CONFIGURATION_KIND.0,
        CONFIGURATION_KIND.2,
        "",
        CONFIGURATION,
    )
}

pub(super) fn tables() -> [Table; 2] {
    [
        Watch::of(CONFIGURATION_KIND).named(CONFIGURATION).whole(),
        Watch::of(CRD_KIND).named(POLICY_CRD).optional(),
    ]
    .map(Table::of::<Whole>)
}

/// `client` is the `clientConfig` that reaches the replicas. Gives why the entries are not in place yet, if they are not.
///
/// The configuration is never created here. So the rights can name it, and uninstalling removes it for good.
pub(super) fn register(
    policies: &[&PodPolicy],
    client: &Value,
    store: &Store,
    outbox: &Outbox,
) -> Option<String> {
    let id = configuration_id();
    let Some(live) = store.get::<Whole>(&id) else {
        return Some(format!(
            "the MutatingWebhookConfiguration `{CONFIGURATION}` is missing; apply `deploy/admission`"
        ));
    };
    // Deleting the system namespace ends the replicas, and nothing could remove their entries after that.
    let is_leaving = store
        .get::<Namespace>(&namespace_id(&store.system_namespace))
        .is_none();
    let enforced = policies.iter().filter(|it| it.is_enforced() && !is_leaving);
    let mut entries = Vec::from_iter(enforced.map(|it| entry(it, client, &store.system_namespace)));
    let digest = digest(&json!(entries).to_string());
    if !entries.is_empty() {
        entries.push(probe_entry(&digest, client, &store.system_namespace));
    }
    let mut wanted = json!({"metadata": {"annotations": {DIGEST: digest}}, "webhooks": entries});
    if let Some(owners) = owners_for(&live.0, store) {
        set_json(&mut wanted, &["metadata", "ownerReferences"], owners);
    }
    if holds(&live.0, &wanted) {
        return None;
    }
    outbox.send(
        Write::merge(
            "register",
            &id,
            text_at(&live.0, "/metadata/resourceVersion"),
            wanted,
        ),
        store.now,
    );
    Some(
        outbox
            .refusal(&id)
            .unwrap_or("the webhook is being registered".into()),
    )
}

/// `None` leaves them as they are.
fn owners_for(live: &Value, store: &Store) -> Option<Value> {
    // OLM leaves CRDs behind, so there one of its roles is the owner. A second owner would keep the configuration.
    let mut owners = list_at(live, "/metadata/ownerReferences").iter();
    if owners.any(|it| text_at(it, "/kind") == "ClusterRole") {
        return None;
    }
    // Argo CD neither prunes nor deletes what has an owner, and it may keep the CRD.
    let mut managers = list_at(live, "/metadata/managedFields").iter();
    if managers.any(|it| text_at(it, "/manager") == "argocd-controller") {
        return Some(Value::Null);
    }
    let (group, version, kind) = CRD_KIND;
    let crd = store.get::<Whole>(&Id::new(group, kind, "", POLICY_CRD))?;
    let uid = text_at(&crd.0, "/metadata/uid");
    Some(
        json!([{"apiVersion": format!("{group}/{version}"), "kind": kind, "name": POLICY_CRD, "uid": uid}]),
    )
}

/// Of the entries that are in place, if there are any.
pub(super) fn live_digest(store: &Store) -> Option<String> {
    let live = store.get::<Whole>(&configuration_id())?;
    let probe = list_at(&live.0, "/webhooks")
        .iter()
        .find(|it| it["name"] == PROBE_ENTRY)?;
    Some(
        probe
            .pointer("/objectSelector/matchLabels")?
            .get(PROBE_LABEL)?
            .as_str()?
            .into(),
    )
}

fn client_for(name: &str, client: &Value) -> Value {
    let (mut client, path) = (client.clone(), format!("/fit/{name}"));
    let url = client.get("url").and_then(Value::as_str);
    match url.map(|url| [url.trim_end_matches('/'), &path].concat()) {
        Some(url) => set_json(&mut client, &["url"], url.into()),
        None => set_json(&mut client, &["service", "path"], path.into()),
    }
    client
}

fn rule(operation: &str, resource: &str) -> Value {
    json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": [resource]})
}

fn probe_entry(digest: &str, client: &Value, system_namespace: &str) -> Value {
    json!({
        "name": PROBE_ENTRY,
        "clientConfig": client_for("probe", client),
        "rules": [rule("CREATE", "pods")],
        "namespaceSelector": {"matchLabels": {NAMESPACE_NAME: system_namespace}},
        "objectSelector": {"matchLabels": {PROBE_LABEL: digest}},
        // The refusal then tells the leader the cause.
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "timeoutSeconds": 5,
        "admissionReviewVersions": ["v1"],
    })
}

fn entry(policy: &PodPolicy, client: &Value, system_namespace: &str) -> Value {
    let except = |selector: &LabelSelector, key: &str, value: &str| {
        let mut selector = selector.clone();
        let rule = Requirement {
            key: key.into(),
            operator: Some(Operator::NotIn),
            values: vec![value.into()],
        };
        selector.match_expressions.push(rule);
        selector
    };
    let is_ordinary = PLATFORM_PREFIXES
        .map(|prefix| format!("!request.namespace.startsWith('{prefix}')"))
        .join(" && ");
    let named = json!(policy.spec.namespace_selector.values_of(NAMESPACE_NAME));
    json!({
        "name": format!("{}.podpolicies.fitout.dev", policy.name),
        "clientConfig": client_for(&policy.name, client),
        "rules": [rule("CREATE", "pods"), rule("UPDATE", "pods"), rule("UPDATE", "pods/ephemeralcontainers")],
        "namespaceSelector": except(&policy.spec.namespace_selector, NAMESPACE_NAME, system_namespace),
        "objectSelector": except(&policy.spec.pod_selector, SKIP, "true"),
        "matchConditions": [
            {"name": "platform-by-name", "expression": format!("{is_ordinary} || request.namespace in {named}")},
            {"name": "new-image", "expression": HAS_NEW_IMAGE},
        ],
        "failurePolicy": policy.spec.failure_policy,
        // A later webhook may inject a sidecar.
        "reinvocationPolicy": "IfNeeded",
        // A reviewer creates a bundle that the namespace lacks.
        "sideEffects": "NoneOnDryRun",
        "timeoutSeconds": 5,
        "admissionReviewVersions": ["v1"],
    })
}

/// The server drops what is empty and adds defaults, and some clouds add to every webhook's selectors.
fn holds(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, field)| holds(live.get(key).unwrap_or(&Value::Null), field)),
        Value::Array(items) => items.iter().all(|item| {
            live.as_array()
                .into_iter()
                .flatten()
                .any(|own| holds(own, item))
        }),
        _ => live == wanted,
    }
}
