//! The objects that move, for looking up whether a reference means one of them.

use super::destination::{Move, Rename, is_system};
use crate::object::{Object, Scope};
use crate::yaml::Node;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const ACCOUNT: &str = "ServiceAccount";

/// The service account that it is, or runs as.
pub(super) fn account_of(object: &Object) -> Option<&str> {
    match object.pod_template_keys() {
        Some(keys) => object
            .root
            .at(keys)?
            .str_at(&["spec", "serviceAccountName"]),
        None => object.is("", ACCOUNT).then(|| object.name()),
    }
}

/// The Secret that cert-manager or OpenShift makes for it, in its namespace.
fn secret_made_for(object: &Object) -> Option<&str> {
    match object.kind() {
        "Certificate" => object.root.str_at(&["spec", "secretName"]),
        "Service" => object.annotation("service.beta.openshift.io/serving-cert-secret-name"),
        _ => None,
    }
}

pub(super) struct MovedObjects<'a> {
    pub plan: &'a Move<'a>,
    objects: &'a [&'a Object],
    /// By name: the kind and the namespace, as written, of each object that the manifests define or bring about.
    by_name: OnceCell<BTreeMap<&'a str, Vec<(&'a str, &'a str)>>>,
    /// The kinds of the defined objects that move.
    kinds: OnceCell<BTreeSet<&'a str>>,
    /// The old namespaces that are the name of the software too.
    software_names: OnceCell<BTreeSet<&'a str>>,
}

impl<'a> MovedObjects<'a> {
    pub fn new(objects: &'a [&'a Object], plan: &'a Move<'a>) -> Self {
        Self {
            plan,
            objects,
            by_name: OnceCell::new(),
            kinds: OnceCell::new(),
            software_names: OnceCell::new(),
        }
    }

    /// The namespaces, as written, that have an object with this name. An empty `kind` means any.
    fn namespaces_with(&self, kind: &str, name: &str) -> Vec<&'a str> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for object in self.objects {
                let own = self.plan.scopes.of(object) == Scope::Namespaced;
                let own = own.then(|| object.name());
                for (kind, name) in [
                    (object.kind(), own),
                    (ACCOUNT, account_of(object)),
                    ("Secret", secret_made_for(object)),
                ] {
                    if let Some(name) = name {
                        by_name
                            .entry(name)
                            .or_default()
                            .push((kind, object.namespace()));
                    }
                }
            }
            by_name
        });
        let named = by_name.get(name).into_iter().flatten();
        named
            .filter(|(its, _)| kind.is_empty() || kind.eq_ignore_ascii_case(its))
            .map(|(_, namespace)| *namespace)
            .collect()
    }

    /// Whether the object `name` of the namespace `rename.from` is one that moves. An empty `kind` means any.
    pub fn has(&self, kind: &str, name: &str, rename: &Rename) -> bool {
        let namespaces = self.namespaces_with(kind, name);
        if self.plan.is_implied(rename) {
            return namespaces.contains(&"") && !namespaces.contains(&rename.from.as_str());
        }
        let goes_along = |namespace: &&str| match self.plan.destination(namespace) {
            // Nothing says where it is installed, so the mapping does.
            "" => true,
            destination => destination == rename.to && destination != *namespace,
        };
        kind == ACCOUNT && matches!(name, "default" | "*") || namespaces.iter().any(goes_along)
    }

    /// As [`Self::has`], or else the manifests define nothing of this kind and so expect it beside them. Where they
    /// define some, one that they do not define is someone else's.
    pub fn has_or_expects(&self, kind: &str, name: &str, rename: &Rename) -> bool {
        self.has(kind, name, rename) || !self.has_kind(kind) && !self.plan.is_implied(rename)
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        let moves =
            |namespace: &str| namespace.is_empty() || self.plan.destination(namespace) != namespace;
        let moving = || {
            self.objects
                .iter()
                .filter(|object| moves(object.namespace()))
                .map(|object| object.kind())
        };
        self.kinds.get_or_init(|| moving().collect()).contains(kind)
    }

    /// Whether this account, or a workload that runs as it, has no namespace.
    pub fn has_account_without_namespace(&self, name: &str) -> bool {
        self.namespaces_with(ACCOUNT, name).contains(&"")
    }

    /// Whether the manifests leave the old namespace, so that a mention of it is stale.
    pub fn is_vacated(&self, rename: &Rename) -> bool {
        !self.plan.is_implied(rename)
            || !is_system(&rename.from)
                && self
                    .objects
                    .iter()
                    .all(|object| object.namespace() != rename.from)
    }

    /// Whether objects or their labels are named like the old namespace, which is then a common word in them.
    pub fn is_software_name(&self, rename: &Rename) -> bool {
        let names = self.software_names.get_or_init(|| {
            let is_in_use = |name: &&str| {
                self.objects
                    .iter()
                    .any(|object| is_named_like(object, name))
            };
            self.plan
                .searched()
                .map(|rename| rename.from.as_str())
                .filter(is_in_use)
                .collect()
        });
        names.contains(rename.from.as_str())
    }

    /// The value of a label on the Namespace object of `rename.from`.
    pub fn namespace_label(&self, rename: &Rename, key: &str) -> Option<&'a str> {
        let namespace = self
            .objects
            .iter()
            .find(|object| object.is("", "Namespace") && object.name() == rename.from);
        namespace?
            .root
            .at(&["metadata", "labels", key])
            .and_then(Node::as_str)
    }
}

fn is_named_like(object: &Object, name: &str) -> bool {
    let labels = object.root.entries_at(&["metadata", "labels"]);
    !object.is("", "Namespace")
        && (object
            .name()
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            || labels.iter().any(|label| {
                label.value.as_str() == Some(name) && !label.key.contains("namespace")
            }))
}
