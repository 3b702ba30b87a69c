//! The Secrets that are CA sources. Only their certificates are kept.

use super::stored::StoredPolicy;
use crate::cluster::api::ApiObject;
use crate::cluster::inputs::SECRET;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::model::File;
use crate::object::{Id, check_name};
use crate::trust::without_secrets;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

/// As the pipeline reads it.
pub(super) struct CaSecret(pub File);

impl Trimmed for CaSecret {
    fn trim(id: &Id, live: &ApiObject, _: &Store) -> Option<Self> {
        let values = live
            .get("data")
            .and_then(Value::as_object)
            .into_iter()
            .flatten();
        let data = Map::from_iter(values.map(|(key, value)| {
            let bytes = STANDARD
                .decode(value.as_str().unwrap_or_default())
                .unwrap_or_default();
            (key.clone(), STANDARD.encode(without_secrets(&bytes)).into())
        }));
        let metadata = json!({"name": &*id.name, "namespace": &*id.namespace});
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data});
        Some(Self(File::new(id.label(), secret.to_string())))
    }
}

pub(super) fn ids(policy: &StoredPolicy, system_namespace: &str) -> Vec<Id> {
    let names = policy
        .policy
        .spec
        .trust
        .sources
        .iter()
        .filter_map(|it| it.secret.as_ref());
    let mut ids = Vec::new();
    for id in names
        .filter(|it| check_name(it).is_none())
        .map(|it| Id::new("", "Secret", system_namespace, it))
    {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

pub(super) fn tables(store: &Store) -> Vec<Table> {
    let all = store
        .all::<StoredPolicy>()
        .flat_map(|(_, it)| ids(&it, &store.system_namespace));
    all.map(|id| Table::of::<CaSecret>(secret_watch(&id.namespace, &id.name)))
        .collect()
}

pub(super) fn secret_watch(namespace: &str, name: &str) -> Watch {
    Watch::of(SECRET)
        .in_namespace(Some(namespace))
        .named(name)
        .whole()
        .optional()
}
