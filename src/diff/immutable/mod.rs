//! The updates that the API server of Kubernetes 1.34 refuses.

mod pods;
mod volumes;

use super::pair::{Pair, is_updated};
use super::stored::is_built_in;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::yaml::Node;

/// Kinds, and their fields that never change.
const FIXED_FIELDS: &[(&str, &str)] = &[
    ("Deployment DaemonSet ReplicaSet", "spec.selector"),
    (
        "StatefulSet",
        "spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy",
    ),
    (
        "Job",
        "spec.selector spec.completionMode spec.podFailurePolicy spec.backoffLimitPerIndex spec.managedBy spec.successPolicy",
    ),
    ("Secret", "type"),
    (
        "RoleBinding ClusterRoleBinding",
        "roleRef.kind roleRef.name",
    ),
    (
        "StorageClass",
        "provisioner parameters reclaimPolicy volumeBindingMode",
    ),
    ("VolumeAttributesClass", "driverName parameters"),
    ("CSIDriver", "spec.attachRequired spec.volumeLifecycleModes"),
    ("CSIStorageCapacity", "nodeTopology storageClassName"),
    ("PriorityClass", "value preemptionPolicy"),
    ("RuntimeClass", "handler"),
    ("IngressClass", "spec.controller"),
    ("EndpointSlice", "addressType"),
    ("IPAddress", "spec.parentRef"),
    ("ControllerRevision", "data"),
    ("CustomResourceDefinition", "spec.scope spec.names.kind"),
    (
        "ResourceClaim ResourceClaimTemplate VolumeAttachment PodCertificateRequest",
        "spec",
    ),
    ("ResourceSlice", "spec.driver spec.nodeName spec.pool.name"),
    ("ClusterTrustBundle", "spec.signerName"),
    ("LeaseCandidate", "spec.leaseName"),
    ("StorageVersionMigration", "spec.resource"),
    ("Node", "spec.externalID"),
];

/// The first field that changes and may not.
pub(super) fn refused_field(pair: &Pair) -> Option<String> {
    if !pair.differs || !is_updated(&pair.new) || !is_built_in(&pair.new) {
        return None;
    }
    let kind = pair.new.kind();
    let fixed = FIXED_FIELDS
        .iter()
        .find(|(kinds, _)| kinds.split(' ').any(|it| it == kind));
    let field =
        fixed.and_then(|(_, fields)| fields.split(' ').find(|field| pair.differs_at(field)));
    let field = field.or_else(|| match kind {
        "Job" => pods::of_job(pair),
        "Service" => of_service(pair),
        "ConfigMap" | "Secret"
            if pair.old.root.get("immutable").and_then(Node::as_bool) == Some(true) =>
        {
            ["data", "binaryData", "immutable"]
                .into_iter()
                .find(|field| pair.differs_at(field))
        }
        "ResourceQuota" => {
            let [old, new] = pair.items_at("spec.scopes");
            let are_same_set =
                old.iter().all(|it| new.contains(it)) && new.iter().all(|it| old.contains(it));
            (!are_same_set).then_some("spec.scopes")
        }
        "ServiceCIDR" => {
            let [old, new] = pair.items_at("spec.cidrs");
            (!new.starts_with(old)).then_some("spec.cidrs")
        }
        "Node" => ["spec.providerID", "spec.podCIDR", "spec.podCIDRs"]
            .into_iter()
            .find(|it| pair.replaces_value_at(it)),
        "CustomResourceDefinition" => drops_stored_version(pair).then_some("spec.versions"),
        _ => None,
    });
    field.map(String::from).or_else(|| match kind {
        "Pod" => pods::of_pod(pair),
        "PersistentVolumeClaim" => volumes::of_claim(pair),
        "PersistentVolume" => volumes::of_volume(pair),
        _ => None,
    })
}

pub(super) fn warning(pair: &Pair, field: &str) -> Diagnostic {
    let rule = match (pair.new.kind(), field) {
        (_, "spec.resources.requests.storage") => "cannot shrink",
        (_, "spec.versions") => "cannot lose the version that its resources are stored in",
        ("Pod", "spec.tolerations") => "can only gain items",
        ("Pod", "spec.schedulingGates") => "can only lose items",
        ("Pod", "spec.activeDeadlineSeconds") => "can only be lowered",
        _ => "cannot change once it exists",
    };
    let help = match pair.new.kind() {
        _ if field == "spec.versions" => {
            "keep that version, with `storage: false`, until they have been migrated"
        }
        "CustomResourceDefinition" => {
            "undo the change, as deleting the definition deletes all of its resources"
        }
        "PersistentVolumeClaim" | "PersistentVolume" => {
            "undo the change, or give it a new name and copy the data; deleting it may destroy the data"
        }
        "StatefulSet" if field != "spec.selector" => {
            "undo the change, or first run `kubectl delete --cascade=orphan` on it, which keeps its pods and claims"
        }
        _ => "delete the object before you apply the change, or give it a new name",
    };
    let message = format!("`{field}` of {} {rule}", pair.new.id().label());
    Diagnostic::warning(Code::ChangeImmutable, message)
        .help(help)
        .at(&pair.new.located().location())
}

fn of_service(service: &Pair) -> Option<&'static str> {
    let texts = |field| service.at(field).map(|value| value.and_then(Node::as_str));
    let both = |field, value| texts(field) == [Some(value); 2];
    if texts("spec.type").contains(&Some("ExternalName")) {
        return None;
    }
    let is_balanced = both("spec.type", "LoadBalancer");
    // With one family written, the other is the default. A second family may come and go.
    let [old_family, new_family] = service
        .items_at("spec.ipFamilies")
        .map(|families| families.first().and_then(Node::as_str).unwrap_or("IPv4"));
    let [old_address, new_address] = service.items_at("spec.clusterIPs").map(<[Node]>::first);
    let rules = [
        ("spec.clusterIP", service.differs_at("spec.clusterIP")),
        (
            "spec.clusterIPs",
            old_address.is_some() && old_address != new_address,
        ),
        (
            "spec.ipFamilies",
            old_family != new_family && !both("spec.clusterIP", "None"),
        ),
        (
            "spec.loadBalancerClass",
            is_balanced && service.differs_at("spec.loadBalancerClass"),
        ),
        (
            "spec.healthCheckNodePort",
            is_balanced
                && both("spec.externalTrafficPolicy", "Local")
                && service.differs_at("spec.healthCheckNodePort"),
        ),
    ];
    rules
        .into_iter()
        .find(|(_, is_refused)| *is_refused)
        .map(|(field, _)| field)
}

fn drops_stored_version(definition: &Pair) -> bool {
    let [old, new] = definition.items_at("spec.versions");
    let stored = old
        .iter()
        .find(|version| version.get("storage").and_then(Node::as_bool) == Some(true));
    stored.is_some_and(|stored| {
        new.iter()
            .all(|version| version.get("name") != stored.get("name"))
    })
}
