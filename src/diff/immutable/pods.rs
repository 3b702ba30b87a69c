//! The little that may change in a Pod, and in a Job's template.

use crate::diff::pair::Pair;
use crate::diff::template::{differing_paths, is_container_image};
use crate::yaml::Node;
use std::collections::HashSet;

const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

pub(super) fn of_job(job: &Pair) -> Option<&'static str> {
    let [_, mode] = job.at("spec.completionMode");
    let [[_, completions], [_, parallelism]] = ["spec.completions", "spec.parallelism"]
        .map(|field| job.at(field).map(|number| number?.as_i64()));
    let is_scaled =
        mode.and_then(Node::as_str) == Some("Indexed") && completions == parallelism.or(Some(1));
    if job.differs_at("spec.completions") && !is_scaled {
        return Some("spec.completions");
    }
    let is_suspended = job
        .old
        .root
        .at(&["spec", "suspend"])
        .and_then(Node::as_bool)
        == Some(true);
    let [old_affinity, new_affinity] = job.at("spec.template.spec.affinity");
    let [old, new] = job.at("spec.template");
    let is_allowed = |path: &Vec<&str>| match path.as_slice() {
        ["metadata", "labels" | "annotations", ..]
        | [
            "spec",
            "nodeSelector" | "tolerations" | "schedulingGates",
            ..,
        ] => is_suspended,
        ["spec", "affinity", ..] => {
            is_suspended && have_same_pod_affinity([old_affinity, new_affinity])
        }
        _ => false,
    };
    (!differing_paths(old, new).iter().all(is_allowed)).then_some("spec.template")
}

pub(super) fn of_pod(pod: &Pair) -> Option<String> {
    let is_gated = !pod
        .old
        .root
        .items_at(&["spec", "schedulingGates"])
        .is_empty();
    let paths = differing_paths(Some(&pod.old.root), Some(&pod.new.root));
    let mut checked = HashSet::new();
    let is_allowed = |path: &[&str], field: &str| match path {
        ["metadata", "annotations", key] => {
            !key.starts_with(APP_ARMOR) && *key != "kubernetes.io/config.mirror"
        }
        ["spec", "tolerations", ..] => keeps_tolerations(pod.items_at(field)),
        ["spec", "schedulingGates", ..] => {
            let [old, new] = pod.items_at(field);
            new.iter().all(|gate| old.contains(gate))
        }
        ["spec", "activeDeadlineSeconds"] => match pod.at(field).map(|seconds| seconds?.as_i64()) {
            [Some(old), new] => new.is_some_and(|new| new <= old),
            _ => true,
        },
        ["spec", "nodeSelector", key] => {
            is_gated && pod.old.root.at(&["spec", "nodeSelector", key]).is_none()
        }
        ["spec", "affinity", ..] => {
            let is_for_nodes = pod.differs_at("spec.affinity.nodeAffinity")
                && have_same_pod_affinity(pod.at(field));
            is_gated && is_for_nodes && only_narrows_nodes(pod)
        }
        ["spec", ..] => is_container_image(path),
        _ => true,
    };
    for path in &paths {
        let field = path.iter().copied().take(2).collect::<Vec<_>>().join(".");
        // A rule for a whole field is checked once, however many of its parts differ.
        let is_whole = matches!(
            path.as_slice(),
            ["spec", "tolerations" | "schedulingGates" | "affinity", ..]
        );
        if (!is_whole || checked.insert(field.clone())) && !is_allowed(path, &field) {
            return Some(if is_whole { field } else { path.join(".") });
        }
    }
    None
}

fn have_same_pod_affinity(affinities: [Option<&Node>; 2]) -> bool {
    ["podAffinity", "podAntiAffinity"].iter().all(|key| {
        let [old, new] = affinities.map(|affinity| affinity?.get(key));
        old == new
    })
}

/// Only `tolerationSeconds` may change in a toleration that exists.
fn keeps_tolerations([old, new]: [&[Node]; 2]) -> bool {
    fn identity(toleration: &Node) -> [&str; 4] {
        ["key", "operator", "value", "effect"]
            .map(|key| toleration.str_at(&[key]).unwrap_or_default())
    }
    let kept: HashSet<_> = new.iter().map(identity).collect();
    old.iter()
        .all(|toleration| kept.contains(&identity(toleration)))
}

/// Whether each required term keeps its requirements, and at most gains more after them.
fn only_narrows_nodes(pod: &Pair) -> bool {
    let [old, new] =
        pod.items_at("spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
    let is_narrowed = |(old, new): (&Node, &Node)| {
        ["matchExpressions", "matchFields"]
            .iter()
            .all(|key| new.items_at(&[key]).starts_with(old.items_at(&[key])))
    };
    old.is_empty() || old.len() == new.len() && old.iter().zip(new).all(is_narrowed)
}
