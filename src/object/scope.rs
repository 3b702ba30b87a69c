//! Which kinds live in a namespace.

use super::Object;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Namespaced,
    Cluster,
}

use Scope::{Cluster, Namespaced};

/// Each known group, the scope of most of its kinds, and the kinds that have the other.
#[rustfmt::skip]
const GROUPS: &[(&str, Scope, &[&str])] = &[
    ("", Namespaced, &["ComponentStatus", "Namespace", "Node", "PersistentVolume"]),
    ("apps", Namespaced, &[]),
    ("admissionregistration.k8s.io", Cluster, &[]),
    ("apiextensions.k8s.io", Cluster, &[]),
    ("apiregistration.k8s.io", Cluster, &[]),
    ("authentication.k8s.io", Cluster, &[]),
    ("authorization.k8s.io", Cluster, &["LocalSubjectAccessReview"]),
    ("autoscaling", Namespaced, &[]),
    ("batch", Namespaced, &[]),
    ("certificates.k8s.io", Cluster, &["PodCertificateRequest"]),
    ("coordination.k8s.io", Namespaced, &[]),
    ("discovery.k8s.io", Namespaced, &[]),
    ("events.k8s.io", Namespaced, &[]),
    ("extensions", Namespaced, &["PodSecurityPolicy"]),
    ("flowcontrol.apiserver.k8s.io", Cluster, &[]),
    ("internal.apiserver.k8s.io", Cluster, &[]),
    ("networking.k8s.io", Namespaced, &["IPAddress", "IngressClass", "ServiceCIDR"]),
    ("node.k8s.io", Cluster, &[]),
    ("policy", Namespaced, &["PodSecurityPolicy"]),
    ("rbac.authorization.k8s.io", Namespaced, &["ClusterRole", "ClusterRoleBinding"]),
    ("resource.k8s.io", Cluster, &["ResourceClaim", "ResourceClaimTemplate"]),
    ("scheduling.k8s.io", Namespaced, &["PriorityClass"]),
    ("storage.k8s.io", Cluster, &["CSIStorageCapacity"]),
    ("storagemigration.k8s.io", Cluster, &[]),
    ("snapshot.storage.k8s.io", Cluster, &["VolumeSnapshot"]),
    ("gateway.networking.k8s.io", Namespaced, &["GatewayClass"]),
    ("cert-manager.io", Namespaced, &["ClusterIssuer"]),
    ("monitoring.coreos.com", Namespaced, &[]),
    ("operators.coreos.com", Namespaced, &["OLMConfig", "Operator"]),
    ("apps.openshift.io", Namespaced, &[]),
    ("build.openshift.io", Namespaced, &[]),
    ("cloudcredential.openshift.io", Namespaced, &[]),
    ("config.openshift.io", Cluster, &["ImagePolicy"]),
    ("console.openshift.io", Cluster, &[]),
    ("image.openshift.io", Namespaced, &["Image", "ImageSignature"]),
    ("machineconfiguration.openshift.io", Cluster, &[]),
    ("oauth.openshift.io", Cluster, &[]),
    ("operator.openshift.io", Cluster, &["IngressController"]),
    ("project.openshift.io", Cluster, &[]),
    ("quota.openshift.io", Cluster, &["AppliedClusterResourceQuota"]),
    ("route.openshift.io", Namespaced, &[]),
    ("security.openshift.io", Namespaced, &["RangeAllocation", "SecurityContextConstraints"]),
    ("template.openshift.io", Namespaced, &["BrokerTemplateInstance"]),
    ("user.openshift.io", Cluster, &[]),
    ("fitout.dev", Namespaced, &["Blueprint"]),
];

/// The built-in table, under whatever CRDs are at hand.
#[derive(Clone, Default)]
pub(crate) struct Scopes {
    /// By kind, then group.
    defined: HashMap<String, Vec<(String, Scope)>>,
}

impl Scopes {
    pub fn learn<'a>(&mut self, objects: impl IntoIterator<Item = &'a Object>) {
        for crd in objects
            .into_iter()
            .filter(|object| object.is("apiextensions.k8s.io", "CustomResourceDefinition"))
        {
            let field = |keys| crd.root.str_at(keys).unwrap_or_default();
            let scope = if field(&["spec", "scope"]) == "Cluster" {
                Cluster
            } else {
                Namespaced
            };
            self.defined
                .entry(field(&["spec", "names", "kind"]).into())
                .or_default()
                .push((field(&["spec", "group"]).into(), scope));
        }
    }

    pub fn known(&self, object: &Object) -> Option<Scope> {
        let (group, kind) = (object.group(), object.kind());
        let defined = self
            .defined
            .get(kind)
            .and_then(|groups| groups.iter().rfind(|(name, _)| name == group));
        defined.map(|(_, scope)| *scope).or_else(|| {
            let (_, usual, others) = GROUPS.iter().find(|(name, ..)| *name == group)?;
            Some(if (*usual == Cluster) != others.contains(&kind) {
                Cluster
            } else {
                Namespaced
            })
        })
    }

    /// What is known, or else the best guess: most kinds are namespaced.
    pub fn of(&self, object: &Object) -> Scope {
        let seems_cluster_wide = || {
            object.namespace().is_empty()
                && object.kind().starts_with("Cluster")
                && object.kind() != "Cluster"
        };
        self.known(object).unwrap_or_else(|| {
            if seems_cluster_wide() {
                Cluster
            } else {
                Namespaced
            }
        })
    }
}
