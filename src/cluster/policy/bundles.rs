//! The copies of each bundle: one in every selected namespace, for as long as a revision or a pod needs it.

use super::writes::{Outbox, Write};
use crate::cluster::api::ApiObject;
use crate::cluster::inputs::CONFIG_MAP;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::object::Id;
use crate::policy::Population;
use crate::trust::PodBundle;
use serde_json::json;
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

const BUNDLE_LABEL: &str = "fitout.dev/policy-bundle";
/// For one pass. Each may take a megabyte.
const MOST_WRITES: usize = 20;
/// In milliseconds. A pod that was admitted a moment ago may not have reached the watch yet.
const GRACE: i64 = 30_000;

struct BundleCopy {
    /// Since when nothing has needed it.
    unused_since: Cell<Option<i64>>,
}

impl Trimmed for BundleCopy {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        (id.namespace != store.system_namespace && !object.is_deleted()).then(|| Self {
            unused_since: Cell::new(None),
        })
    }
}

pub(super) fn table() -> Table {
    Table::of::<BundleCopy>(Watch::of(CONFIG_MAP).labelled(BUNDLE_LABEL))
}

pub(super) fn exists(store: &Store, namespace: &str, bundle: &PodBundle) -> bool {
    store
        .get::<BundleCopy>(&Id::config_map(namespace, &bundle.config_map))
        .is_some()
}

/// How far the copies of one policy's bundles have come.
#[derive(Default)]
pub(super) struct Supply {
    /// The namespaces where a copy is yet to be created.
    pub missing: BTreeSet<String>,
    /// By namespace, why a copy cannot be created.
    pub refused: BTreeMap<String, String>,
}

impl Supply {
    /// Creates the copy if it is missing.
    pub fn add(&mut self, id: &Id, bundle: &PodBundle, store: &Store, outbox: &Outbox) {
        if store.get::<BundleCopy>(id).is_some() {
            return;
        }
        match outbox.refusal(id) {
            Some(refusal) => _ = self.refused.insert(id.namespace.to_string(), refusal),
            None => _ = self.missing.insert(id.namespace.to_string()),
        }
        if outbox.count() < MOST_WRITES && outbox.is_due(id, store.now) {
            let [data, binary_data] = bundle.content();
            let content = json!({"metadata": {"labels": {BUNDLE_LABEL: "true"}}, "data": data, "binaryData": binary_data});
            outbox.send(Write::create_config_map(id, content), store.now);
        }
    }
}

/// Deletes the copies that have long been neither `wanted` nor mounted. Returns whether others await that.
pub(super) fn collect(
    mut wanted: BTreeSet<Id>,
    population: &Population,
    store: &Store,
    outbox: &Outbox,
) -> bool {
    let mounted: BTreeSet<_> = population
        .pods
        .iter()
        .filter_map(|(id, pod)| Some((&id.namespace, pod.bundle.as_ref()?)))
        .collect();
    wanted.extend(
        mounted
            .into_iter()
            .map(|(namespace, name)| Id::config_map(namespace, name)),
    );
    let mut is_any_unused = false;
    for (id, copy) in store.all::<BundleCopy>() {
        let since = (!wanted.contains(id)).then(|| copy.unused_since.get().unwrap_or(store.now));
        copy.unused_since.set(since);
        is_any_unused |= since.is_some();
        if since.is_some_and(|since| store.now - since >= GRACE) && outbox.count() < MOST_WRITES {
            outbox.send(Write::delete(id), store.now);
        }
    }
    is_any_unused
}
