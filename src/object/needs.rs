//! The other objects that an object depends on.

use super::{CONTAINER_LISTS, Id, Object};
use crate::yaml::Node;
use std::collections::BTreeSet;

pub(crate) struct Need<'a> {
    pub id: Id,
    /// The object works without it.
    pub is_optional: bool,
    /// The name, where it is written.
    pub node: &'a Node,
}

const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) fn needs(object: &Object) -> Vec<Need<'_>> {
    let root = &object.root;
    let mut found = Vec::new();
    let mut add = |group, kind: &str, namespace: &str, holder: Option<_>, key| {
        let holder: &Node = holder?;
        let node = holder.get(key)?;
        let is_optional = holder
            .get("optional")
            .and_then(Node::as_bool)
            .unwrap_or_default();
        found.push(Need {
            id: Id::new(group, kind, namespace, node.as_str()?),
            is_optional,
            node,
        });
        Some(())
    };
    let own = object.namespace();
    if let Some(spec) = object.pod_spec() {
        for (kind, holder, key) in pod_needs(spec) {
            add("", kind, own, holder, key);
        }
    }
    if object.group() == RBAC {
        let kind = root.str_at(&["roleRef", "kind"]).unwrap_or_default();
        add(
            RBAC,
            kind,
            if kind == "Role" { own } else { "" },
            root.get("roleRef"),
            "name",
        );
    }
    let webhooks = root
        .items_at(&["webhooks"])
        .iter()
        .map(|webhook| webhook.at(&["clientConfig", "service"]));
    let service = match object.kind() {
        "APIService" => root.at(&["spec", "service"]),
        "CustomResourceDefinition" => {
            root.at(&["spec", "conversion", "webhook", "clientConfig", "service"])
        }
        _ => None,
    };
    for service in webhooks.chain([service]).flatten() {
        add(
            "",
            "Service",
            service.str_at(&["namespace"]).unwrap_or_default(),
            Some(service),
            "name",
        );
    }
    found
}

/// What the pods of `users` cannot start or work without: what they name, and their accounts' bindings and roles.
pub(crate) fn needs_of_pods<'a>(
    users: impl Iterator<Item = &'a Object>,
    all: &[Object],
) -> BTreeSet<Id> {
    let mut found: BTreeSet<Id> = users.flat_map(needs).map(|it| it.id).collect();
    for binding in all.iter().filter(|it| it.group() == RBAC) {
        let is_needed = |subject: &Node| {
            let field = |key| subject.str_at(&[key]).unwrap_or_default();
            let namespace = subject
                .str_at(&["namespace"])
                .unwrap_or(binding.namespace());
            found.contains(&Id::new("", field("kind"), namespace, field("name")))
        };
        if binding.root.items_at(&["subjects"]).iter().any(is_needed) {
            found.insert(binding.id());
            found.extend(needs(binding).into_iter().map(|it| it.id));
        }
    }
    found
}

/// The kind, the mapping that may name one, and the key of that name.
fn pod_needs(spec: &Node) -> Vec<(&'static str, Option<&Node>, &'static str)> {
    let mut found = vec![("ServiceAccount", Some(spec), "serviceAccountName")];
    found.extend(
        spec.items_at(&["imagePullSecrets"])
            .iter()
            .map(|secret| ("Secret", Some(secret), "name")),
    );
    for volume in spec.items_at(&["volumes"]) {
        found.push(("ConfigMap", volume.get("configMap"), "name"));
        found.push(("Secret", volume.get("secret"), "secretName"));
        found.push((
            "PersistentVolumeClaim",
            volume.get("persistentVolumeClaim"),
            "claimName",
        ));
        for source in volume.items_at(&["projected", "sources"]) {
            found.extend([
                ("ConfigMap", source.get("configMap"), "name"),
                ("Secret", source.get("secret"), "name"),
            ]);
        }
    }
    for container in CONTAINER_LISTS
        .iter()
        .flat_map(|list| spec.items_at(&[list]))
    {
        for source in container.items_at(&["envFrom"]) {
            found.extend([
                ("ConfigMap", source.get("configMapRef"), "name"),
                ("Secret", source.get("secretRef"), "name"),
            ]);
        }
        for source in container
            .items_at(&["env"])
            .iter()
            .filter_map(|variable| variable.get("valueFrom"))
        {
            found.extend([
                ("ConfigMap", source.get("configMapKeyRef"), "name"),
                ("Secret", source.get("secretKeyRef"), "name"),
            ]);
        }
    }
    found
}
