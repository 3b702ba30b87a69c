//! Whether a reviewer's store is recent. A watch that has fallen silent looks like a cluster in which nothing happens.

use crate::cluster::api::{list_at, text_at};
use crate::cluster::policy::{StoredPolicy, bundles::GRACE};
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::queue::Requeue;
use crate::cluster::runtime::Runtime;
use crate::cluster::store::number_of;
use crate::object::Id;
use std::cell::Cell;

/// In milliseconds.
const CHECK_EVERY: i64 = 5000;
/// A bundle that a revision named this long ago has not been removed yet.
const GOOD_FOR: i64 = GRACE - 10_000;
/// For the watch to report what the list has shown.
const LAG: i64 = 1000;

#[derive(Default)]
pub(super) struct Freshness {
    /// The store has all that the policies were at that time.
    confirmed_at: Cell<Option<i64>>,
}

impl Freshness {
    /// Returns whether the store is recent. If the API server calls a replica that does not hear from it, others may
    /// do better.
    pub fn note_review(&self, runtime: &Runtime) -> bool {
        let age = self.confirmed_at.get().map(|at| runtime.now() - at);
        runtime.condition.borrow_mut().is_cut_off = age > Some(GOOD_FOR);
        age.is_some_and(|age| age <= GOOD_FOR)
    }

    pub async fn check(&self, runtime: &Runtime, id: &Id) -> Requeue {
        let asked_at = runtime.now();
        let call = ApiCall::new(Verb::List, id, "v1alpha1").until(asked_at + CHECK_EVERY, asked_at);
        if let Ok(list) = runtime.call(call).await.and_then(|it| it.object()) {
            let listed = list_at(&list, "/items")
                .iter()
                .filter(|it| it.pointer("/metadata/deletionTimestamp").is_none());
            let listed = Vec::from_iter(listed.map(|it| {
                (
                    text_at(it, "/metadata/name"),
                    number_of(text_at(it, "/metadata/resourceVersion")),
                )
            }));
            let has_caught_up = || {
                let store = runtime.store();
                let stored = || {
                    store
                        .all::<StoredPolicy>()
                        .map(|(id, it)| (&*id.name, number_of(&it.version)))
                };
                let is_newer = |version| version > number_of(&list.metadata.resource_version);
                listed
                    .iter()
                    .all(|listed| stored().any(|it| it.0 == listed.0 && it.1 >= listed.1))
                    && stored()
                        .all(|it| is_newer(it.1) || listed.iter().any(|listed| listed.0 == it.0))
            };
            if has_caught_up() || runtime.sleep(id, runtime.now() + LAG).await && has_caught_up() {
                self.confirmed_at.set(Some(asked_at));
                runtime.condition.borrow_mut().is_cut_off = false;
            }
        }
        Requeue {
            at: Some(runtime.now() + CHECK_EVERY),
            ..Requeue::default()
        }
    }
}
