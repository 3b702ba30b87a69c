//! Changes that the API server refuses.

use super::pair::Pair;
use super::template::{differing_paths, is_container_image};
use crate::capability::is_create_only;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::yaml::Node;

pub(super) fn check(pair: &Pair<'_>) -> Option<Diagnostic> {
    let message = format!("`{}` of {} cannot change once it exists", refused_field(pair)?, pair.new.id().label());
    let help = "delete the object before you apply the change, or give it a new name";
    Some(Diagnostic::warning(Code::ChangeImmutable, message).help(help).at(&pair.new.located().location()))
}

/// The first field that changes and may not.
pub(super) fn refused_field(pair: &Pair<'_>) -> Option<&'static str> {
    if pair.old.root == pair.new.root || pair.is_made_afresh() || is_create_only(pair.new) {
        return None;
    }
    let is_set = |keys| pair.old.root.at(keys).and_then(Node::as_bool) == Some(true);
    let fields: &[&'static str] = match (pair.new.group(), pair.new.kind()) {
        ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => &["spec.selector"],
        ("apps", "StatefulSet") => &["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates"],
        ("batch", "Job") if is_set(&["spec", "suspend"]) && only_reschedules(pair) => &[],
        ("batch", "Job") => &["spec.template"],
        ("", "Pod") if !updates_in_place(pair) => &["spec"],
        ("", "ConfigMap" | "Secret") if is_set(&["immutable"]) => &["data", "binaryData", "stringData"],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => &["roleRef.kind", "roleRef.name"],
        _ => &[],
    };
    fields.iter().copied().find(|field| pair.differs_at(&field.split('.').collect::<Vec<_>>()))
}

fn only_reschedules(job: &Pair<'_>) -> bool {
    let [old, new] = [job.old, job.new].map(|job| job.root.at(&["spec", "template"]));
    differing_paths(old, new).iter().all(|path| {
        matches!(
            path.as_slice(),
            ["metadata", ..] | ["spec", "nodeSelector" | "tolerations" | "affinity" | "schedulingGates", ..]
        )
    })
}

fn updates_in_place(pod: &Pair<'_>) -> bool {
    differing_paths(Some(&pod.old.root), Some(&pod.new.root)).iter().all(|path| match path.as_slice() {
        ["spec", "tolerations" | "activeDeadlineSeconds" | "schedulingGates", ..] => true,
        ["spec", ..] => is_container_image(path),
        _ => true,
    })
}
