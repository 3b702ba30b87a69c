//! Stored revisions: one immutable ConfigMap each, in the system namespace.

use super::stored::StoredPolicy;
use super::writes::Write;
use crate::cluster::api::ApiObject;
use crate::cluster::inputs::CONFIG_MAP;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::model::{API_VERSION, POD_POLICY};
use crate::object::Id;
use crate::policy::{POLICY, REVISION, Revision};
use serde_json::json;
use std::rc::Rc;

const KEY: &str = "snapshot.json";

/// `None` for one that cannot be read.
pub(crate) struct StoredRevision(pub Option<Rc<Revision>>);

impl Trimmed for StoredRevision {
    fn trim(id: &Id, config_map: &ApiObject, store: &Store) -> Option<Self> {
        let labels = &config_map.metadata.labels;
        let (policy, revision) = (labels.get(POLICY)?, labels.get(REVISION)?);
        let restore = || {
            Revision::restore(
                revision,
                config_map.get("data")?.get(KEY)?.as_str()?,
                &id.namespace,
            )
        };
        (*id == id_of(store, policy, revision)).then(|| Self(restore().map(Rc::new)))
    }
}

pub(crate) fn table(system_namespace: &str) -> Table {
    Table::of::<StoredRevision>(
        Watch::of(CONFIG_MAP)
            .in_namespace(Some(system_namespace))
            .labelled(REVISION)
            .whole(),
    )
}

pub(super) fn id_of(store: &Store, policy: &str, revision: &str) -> Id {
    Id::config_map(
        &store.system_namespace,
        &format!("{policy}-revision-{revision}"),
    )
}

pub(crate) fn get(store: &Store, policy: &str, revision: Option<&str>) -> Option<Rc<Revision>> {
    store
        .get::<StoredRevision>(&id_of(store, policy, revision?))?
        .0
        .clone()
}

/// The stable revision, and those after it that workloads are still on.
pub(super) fn earlier(
    store: &Store,
    StoredPolicy { policy, status, .. }: &StoredPolicy,
) -> Vec<Rc<Revision>> {
    let ids = status
        .stable_revision
        .iter()
        .chain(&status.interim_revisions);
    ids.filter_map(|id| get(store, &policy.name, Some(id)))
        .collect()
}

pub(super) fn creation(id: &Id, revision: &Revision, policy_uid: &str) -> Write {
    let policy = &revision.policy.name;
    let owner =
        json!({"apiVersion": API_VERSION, "kind": POD_POLICY, "name": policy, "uid": policy_uid});
    let metadata =
        json!({"labels": {POLICY: policy, REVISION: revision.id}, "ownerReferences": [owner]});
    Write::create(
        id,
        json!({"metadata": metadata, "data": {KEY: revision.snapshot()}}),
    )
    .whole()
}
