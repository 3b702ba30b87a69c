//! The order in which kinds are applied. They are deleted in reverse.

use crate::object::Id;

/// Objects of one stage are written together, once the stages before it are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Definitions,
    /// What admission looks up, and what bindings name.
    Identities,
    /// What pods use, so that a new pod never starts with an old bundle or without its network policy.
    Settings,
    Workloads,
    Others,
    /// Last, as they would intercept the other writes before their own pods run.
    Interceptors,
}

pub(super) fn stage(id: &Id) -> Stage {
    match (&*id.group, &*id.kind) {
        ("", "Namespace") | ("apiextensions.k8s.io", _) => Stage::Definitions,
        ("", "ServiceAccount" | "ResourceQuota" | "LimitRange")
        | ("rbac.authorization.k8s.io", "Role" | "ClusterRole")
        | ("scheduling.k8s.io" | "storage.k8s.io" | "node.k8s.io" | "security.openshift.io", _) => {
            Stage::Identities
        }
        ("", "Pod" | "ReplicationController") | ("apps" | "batch" | "apps.openshift.io", _) => {
            Stage::Workloads
        }
        ("" | "rbac.authorization.k8s.io", _) | ("networking.k8s.io", "NetworkPolicy") => {
            Stage::Settings
        }
        ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Stage::Interceptors,
        _ => Stage::Others,
    }
}
