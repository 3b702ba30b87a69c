//! The copies of each bundle: one in every selected namespace, for as long as a revision or a pod needs it.

use super::writes::{ApiWrite, Outbox};
use crate::object::Id;
use crate::policy::Population;
use crate::trust::PodBundle;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const BUNDLE_LABEL: &str = "fitout.dev/policy-bundle";
/// Each may take a megabyte.
const MOST_WRITES: usize = 20;
/// In milliseconds. A pod that was admitted a moment ago may not have reached the watch yet.
const GRACE: i64 = 30_000;

#[derive(Default)]
pub(super) struct Bundles {
    /// Each with the time since when nothing has needed it.
    present: BTreeMap<Id, Option<i64>>,
}

/// How far the copies of one policy's bundles have come.
#[derive(Default)]
pub(super) struct Supply {
    /// The namespaces where a copy is yet to be created.
    pub missing: BTreeSet<String>,
    /// By namespace, why a copy cannot be created.
    pub refused: BTreeMap<String, String>,
}

impl Bundles {
    pub fn add(&mut self, id: Id) {
        self.present.insert(id, None);
    }

    pub fn remove(&mut self, id: &Id) {
        self.present.remove(id);
    }

    pub fn has(&self, namespace: &str, bundle: &PodBundle) -> bool {
        self.present.contains_key(&Id::config_map(namespace, &bundle.config_map))
    }

    /// Creates the copy if it is missing.
    pub fn supply(&self, id: &Id, bundle: &PodBundle, supply: &mut Supply, outbox: &mut Outbox) {
        if self.present.contains_key(id) {
            return;
        }
        let key = ApiWrite::key_to_create(&id.namespace, &id.name);
        match outbox.refusal(&key) {
            Some(refusal) => _ = supply.refused.insert(id.namespace.to_string(), refusal.into()),
            None => _ = supply.missing.insert(id.namespace.to_string()),
        }
        if outbox.count() < MOST_WRITES && outbox.is_due(&key, "") {
            let [data, binary_data] = bundle.content();
            let content =
                json!({"metadata": {"labels": {BUNDLE_LABEL: "true"}}, "data": data, "binaryData": binary_data});
            outbox.send(ApiWrite::create_config_map(&id.namespace, &id.name, content));
        }
    }

    /// Deletes the copies that have long been neither `wanted` nor mounted. Returns whether others await that.
    pub fn collect(&mut self, mut wanted: BTreeSet<Id>, population: &Population, outbox: &mut Outbox) -> bool {
        let mounted: BTreeSet<_> =
            population.pods.iter().filter_map(|(id, pod)| Some((&id.namespace, pod.bundle.as_ref()?))).collect();
        wanted.extend(mounted.into_iter().map(|(namespace, name)| Id::config_map(namespace, name)));
        for (id, unused_since) in &mut self.present {
            *unused_since = unused_since.or(Some(outbox.now)).filter(|_| !wanted.contains(id));
            if unused_since.is_some_and(|since| outbox.now - since >= GRACE) && outbox.count() < MOST_WRITES {
                outbox.send(ApiWrite::delete_config_map(&id.namespace, &id.name));
            }
        }
        self.present.values().any(Option::is_some)
    }
}
