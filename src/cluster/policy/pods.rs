//! The cluster's pods for one pass of the leader, each compared with the revisions that select it.

use super::stored::{Namespace, StoredPolicy, StoredWorkload, tree_of};
use super::{accounts, revisions};
use crate::cluster::api::{Failure, list_at};
use crate::cluster::protocol::ApiCall;
use crate::cluster::runtime::Runtime;
use crate::cluster::store::Store;
use crate::model::Labels;
use crate::object::Id;
use crate::policy::{Pod, Population, Revision, shape_of};
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How many bytes of pods one step may fit afresh. Reviews wait while it runs.
const FITTED_AT_ONCE: usize = 50_000;

pub(super) fn namespaces(store: &Store) -> BTreeMap<String, Labels> {
    store
        .all::<Namespace>()
        .map(|(id, it)| (id.name.to_string(), it.0.clone()))
        .collect()
}

pub(super) fn population(store: &Store) -> Population {
    Population {
        namespaces: namespaces(store),
        workloads: store
            .all::<StoredWorkload>()
            .map(|(id, it)| (id.clone(), it.workload.clone()))
            .collect(),
        pods: store
            .all::<Pod>()
            .map(|(id, pod)| (id.clone(), pod))
            .collect(),
        templates: (store.all::<StoredWorkload>())
            .filter_map(|(id, it)| Some((id.clone(), it.template.clone()?)))
            .collect(),
        budgets: store
            .all()
            .map(|(id, budget)| (id.clone(), budget))
            .collect(),
        accounts: accounts::limits(store),
    }
}

/// Tells each pod what the other policies give it, and whether its images are to be left alone.
pub(super) fn set_circumstances(population: &Population, store: &Store) {
    let (mut pairs, mut kept) = (Vec::new(), Vec::new());
    for (id, stored) in store.all::<StoredPolicy>() {
        let get = |revision: &Option<String>| revisions::get(store, &id.name, revision.as_deref());
        pairs.extend(get(&stored.status.stable_revision).zip(get(&stored.status.revision)));
        kept.extend(
            (stored.status.owners_keeping_images.iter()).filter_map(|it| Id::parse(&it.id)),
        );
    }
    let given = Vec::from_iter(
        pairs
            .iter()
            .map(|(stable, latest)| (stable.clone(), &latest.policy)),
    );
    population.set_circumstances(&given, &kept, &store.system_namespace);
}

/// Works out what is not known yet. Pods that are alike are fitted once.
pub(super) async fn compare(
    runtime: &Runtime,
    population: &Population,
    revisions: &[Rc<Revision>],
) -> Result<(), Failure> {
    let mut fitted = FITTED_AT_ONCE;
    for (id, shape, workload) in population.shapes() {
        let is_due = |revision: &&Rc<Revision>| {
            !shape.has_state(revision)
                && population.is_selected(
                    &revision.policy,
                    id,
                    shape,
                    &runtime.setup.system_namespace,
                )
        };
        if !revisions.iter().any(|revision| is_due(&revision)) {
            continue;
        }
        let text = match shape.text() {
            Some(text) => Some(text.to_owned()),
            None => (read_one(runtime, id, "v1").await?)
                .map(|live| shape_of(&tree_of(id, &live), workload)),
        };
        // The pod has gone.
        let Some(text) = text else { continue };
        if fitted >= FITTED_AT_ONCE {
            fitted = 0;
            let guarded = runtime.guard(id.to_string()).await;
            guarded.map_err(|_| {
                "fitting the running pods takes more memory or time than it may".to_owned()
            })?;
        }
        fitted += text.len();
        revisions
            .iter()
            .filter(is_due)
            .for_each(|revision| drop(shape.compare(&text, revision)));
        if runtime.store().memory.has_room() {
            shape.keep(runtime.store().memory.text(text));
        }
    }
    Ok(())
}

pub(super) async fn read_one(
    runtime: &Runtime,
    id: &Id,
    version: &str,
) -> Result<Option<Value>, Failure> {
    let call = ApiCall::list_of_one(id, version).whole();
    let list = runtime.call(call).await?.object()?;
    Ok(list_at(&list, "/items").first().cloned())
}
