//! The controller of PodDisruptionBudgets. Each budget selects the pods of the Deployment that has its name.

use super::deployments::Deployment;
use super::pods::Api;
use serde_json::{Value, json};

pub fn budget_id(key: &str) -> String {
    format!("policy/PodDisruptionBudget/{key}")
}

pub fn budget(key: &str, min_available: usize) -> Value {
    let (_, name) = key.split_once('/').unwrap();
    let spec = json!({"minAvailable": min_available, "selector": {"matchLabels": {"app": name}}});
    json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": spec})
}

/// Brings the budget's status up to date, and gives the disruptions that it allows.
pub fn sync(api: &mut Api, key: &str, deployment: &Deployment) -> Option<usize> {
    let id = budget_id(key);
    let live = api.host.server.objects.get(&id)?;
    let (desired, healthy) = (
        live["spec"]["minAvailable"].as_u64().unwrap() as usize,
        deployment.ready(),
    );
    let allowed = healthy.saturating_sub(desired);
    let status = json!({
        "observedGeneration": live["metadata"]["generation"], "disruptionsAllowed": allowed,
        "currentHealthy": healthy, "desiredHealthy": desired, "expectedPods": deployment.pods().count(),
    });
    if live["status"] != status {
        api.host.edit(&id, |live| live["status"] = status);
    }
    Some(allowed)
}
