//! The webhook configuration: one entry for each policy that is enforced, in the order of their names.

use super::stored::{Namespace, Whole, namespace_id};
use super::writes::{Outbox, Write};
use crate::cluster::api::text_at;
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
    let entries: Value = enforced
        .map(|it| entry(it, client, &store.system_namespace))
        .collect();
    let mut wanted = json!({"metadata": {"annotations": {DIGEST: digest(&entries.to_string())}}, "webhooks": entries});
    let (group, version, kind) = CRD_KIND;
    if let Some(crd) = store.get::<Whole>(&Id::new(group, kind, "", POLICY_CRD)) {
        let uid = text_at(&crd.0, "/metadata/uid");
        let owner = json!({"apiVersion": format!("{group}/{version}"), "kind": kind, "name": POLICY_CRD, "uid": uid});
        set_json(
            &mut wanted,
            &["metadata", "ownerReferences"],
            json!([owner]),
        );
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
    let (mut client, path) = (client.clone(), format!("/fit/{}", policy.name));
    match client
        .get("url")
        .and_then(Value::as_str)
        .map(|url| [url.trim_end_matches('/'), &path].concat())
    {
        Some(url) => set_json(&mut client, &["url"], url.into()),
        None => set_json(&mut client, &["service", "path"], path.into()),
    }
    let rule = |operation: &str, resource: &str| json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": [resource]});
    let is_ordinary = PLATFORM_PREFIXES
        .map(|prefix| format!("!request.namespace.startsWith('{prefix}')"))
        .join(" && ");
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
