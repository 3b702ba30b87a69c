//! Every change of the bundle restarts its workloads. This warns of a rollout that may never finish.

use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::object::{Context, Id, Lookup, Neighbours, Object};
use crate::yaml::Node;

/// A rolling update starts a new pod before it stops the old one, which holds the volume on its node.
pub(super) fn check_claims(
    workload: &Object,
    manifests: &Neighbours<'_>,
    context: &Context,
) -> Option<Diagnostic> {
    let spec = workload
        .root
        .get("spec")
        .filter(|spec| workload.is("apps", "Deployment") && keeps_an_old_pod(spec))?;
    let (claim, mode) = spec
        .items_at(&["template", "spec", "volumes"])
        .iter()
        .find_map(|volume| {
            let name = volume.str_at(&["persistentVolumeClaim", "claimName"])?;
            let id = Id::new("", "PersistentVolumeClaim", workload.namespace(), name);
            let claim = match (
                manifests.get(&id.kind, &id.namespace, name),
                context.get(&id),
            ) {
                (Some(claim), _) | (None, Lookup::Found(claim)) => claim,
                _ => return None,
            };
            let modes: Vec<&str> = claim
                .root
                .items_at(&["spec", "accessModes"])
                .iter()
                .filter_map(Node::as_str)
                .collect();
            let mode = *modes.first()?;
            modes
                .iter()
                .all(|mode| mode.starts_with("ReadWriteOnce"))
                .then_some((name, mode))
        })?;
    let label = workload.id().label();
    let message = format!(
        "a new CA bundle may never finish rolling out to {label}, as its claim `{claim}` is {mode}"
    );
    let warning =
        Diagnostic::warning(Code::CaRollStalls, message).help("set `strategy: {type: Recreate}`");
    Some(warning.at(&workload.located().keys(&["spec", "strategy"]).location()))
}

fn keeps_an_old_pod(spec: &Node) -> bool {
    const DEFAULT_PERCENT: i64 = 25;
    let replicas = spec.get("replicas").and_then(Node::as_i64).unwrap_or(1);
    let limit = spec.at(&["strategy", "rollingUpdate", "maxUnavailable"]);
    let percent = limit
        .and_then(|limit| limit.as_str()?.strip_suffix('%')?.parse().ok())
        .unwrap_or(DEFAULT_PERCENT);
    let mut unavailable = limit
        .and_then(Node::as_i64)
        .unwrap_or(replicas.saturating_mul(percent) / 100);
    if matches!(
        spec.at(&["strategy", "rollingUpdate", "maxSurge"])
            .and_then(Node::text),
        Some("0" | "0%")
    ) {
        // With no room to add a pod, Kubernetes stops one first.
        unavailable = unavailable.max(1);
    }
    spec.str_at(&["strategy", "type"]) != Some("Recreate") && unavailable < replicas
}
