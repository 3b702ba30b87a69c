//! The objects beside a pod that it refers to by name, as far as Fitout can see them.

use super::companions::{Companion, Companions};
use super::{Context, Id, Lookup, Object, mentions, name_of};
use crate::yaml::Node;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Where the companions of a pod come from.
#[derive(Clone, Copy)]
pub(crate) enum Supplier<'a> {
    /// They are added to the manifests.
    Manifests(&'a Companions),
    /// Only these exist in the pod's namespace.
    Namespace(&'a [Rc<Companion>]),
}

/// What all the workloads of one installation, or one pod that is admitted, are fitted among.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub supplier: Supplier<'a>,
    /// The context of plain manifests. No cluster is given those, so no other host has to load the same objects.
    pub given: Option<&'a Context>,
}

pub(crate) struct Neighbours<'a> {
    by_id: HashMap<Id, &'a Object>,
    /// The names of the ServiceAccounts that are given a role.
    bound_accounts: HashSet<&'a str>,
    pub setting: Setting<'a>,
}

impl<'a> Neighbours<'a> {
    pub fn new(objects: &'a [Object], setting: Setting<'a>) -> Self {
        let (mut by_id, mut bound_accounts) = (HashMap::new(), HashSet::new());
        for object in objects {
            match object.kind() {
                "ConfigMap" | "Secret" | "PersistentVolumeClaim" | "ServiceAccount" => {
                    by_id.insert(object.id(), object);
                }
                "RoleBinding" | "ClusterRoleBinding" => {
                    let subjects = object.root.items_at(&["subjects"]).iter();
                    let accounts =
                        subjects.filter(|it| it.str_at(&["kind"]) == Some("ServiceAccount"));
                    bound_accounts.extend(accounts.map(name_of));
                }
                _ => {}
            }
        }
        Self {
            by_id,
            bound_accounts,
            setting,
        }
    }

    /// Among the manifests. One with no namespace is taken to end up beside the pod.
    pub fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        let find = |namespace| self.by_id.get(&Id::new("", kind, namespace, name)).copied();
        find(namespace).or_else(|| find(""))
    }

    /// Among the manifests, or else in the context of plain manifests.
    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&'a Object> {
        self.get(kind, namespace, name).or_else(|| {
            let id = Id::new("", kind, namespace, name);
            match self.setting.given?.get_near(&id) {
                Lookup::Found(object) => Some(object),
                _ => None,
            }
        })
    }

    /// Whether the pod has a token, of an account that has a role or that Fitout cannot see.
    pub fn may_call_api_server(&self, namespace: &str, spec: &Node) -> bool {
        let name = account_of(spec);
        let account = self.get("ServiceAccount", namespace, name);
        let automounts = [Some(spec), account.map(|it| &it.root)]
            .into_iter()
            .find_map(|it| it?.get("automountServiceAccountToken")?.as_bool());
        let has_token = || {
            automounts != Some(false)
                || mentions(spec, &|text| text.contains("kubernetes.io/serviceaccount"))
        };
        (self.bound_accounts.contains(name) || account.is_none() && name != "default")
            && has_token()
    }
}

/// The name of a pod's ServiceAccount.
pub(crate) fn account_of(spec: &Node) -> &str {
    ["serviceAccountName", "serviceAccount"]
        .iter()
        .find_map(|key| spec.str_at(&[key]).filter(|name| !name.is_empty()))
        .unwrap_or("default")
}
