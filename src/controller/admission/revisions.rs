//! Stored revisions: one immutable ConfigMap each, in the system namespace.

use super::writes::ApiWrite;
use crate::controller::api::text_at;
use crate::model::{API_VERSION, POD_POLICY};
use crate::policy::{POLICY, REVISION, Revision};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::rc::Rc;

const KEY: &str = "snapshot.json";

#[derive(Default)]
pub(super) struct Revisions {
    /// By the ConfigMap's name. `None` for one that cannot be read.
    stored: BTreeMap<String, Option<Rc<Revision>>>,
}

pub(super) fn name_of(policy: &str, id: &str) -> String {
    format!("{policy}-revision-{id}")
}

impl Revisions {
    /// Returns whether the ConfigMap is a revision.
    pub fn observe(&mut self, config_map: &Value) -> bool {
        let label = |key| config_map.pointer("/metadata/labels")?.get(key)?.as_str();
        let (name, namespace) = (text_at(config_map, "/metadata/name"), text_at(config_map, "/metadata/namespace"));
        let Some((_, id)) = label(POLICY).zip(label(REVISION)).filter(|(policy, id)| name == name_of(policy, id))
        else {
            return false;
        };
        let restore = || Revision::restore(id, config_map.get("data")?.get(KEY)?.as_str()?, namespace).map(Rc::new);
        self.stored.insert(name.into(), restore());
        true
    }

    pub fn forget(&mut self, name: &str) {
        self.stored.remove(name);
    }

    pub fn get(&self, policy: &str, id: Option<&str>) -> Option<&Rc<Revision>> {
        self.stored.get(&name_of(policy, id?))?.as_ref()
    }

    /// Deletes those that are not `wanted`, and those that cannot be read, so that they are stored afresh.
    pub fn deletions<'a>(&'a self, wanted: &'a [String], namespace: &'a str) -> impl Iterator<Item = ApiWrite> + 'a {
        let stale = self.stored.iter().filter(|(name, revision)| revision.is_none() || !wanted.contains(name));
        stale.map(move |(name, _)| ApiWrite::delete_config_map(namespace, name))
    }
}

pub(super) fn creation(revision: &Revision, policy_uid: &str, namespace: &str) -> ApiWrite {
    let policy = &revision.policy.name;
    let owner = json!({"apiVersion": API_VERSION, "kind": POD_POLICY, "name": policy, "uid": policy_uid});
    let metadata = json!({"labels": {POLICY: policy, REVISION: revision.id}, "ownerReferences": [owner]});
    let content = json!({"metadata": metadata, "data": {KEY: revision.snapshot()}});
    ApiWrite::create_config_map(namespace, &name_of(policy, &revision.id), content)
}
