//! The copies of each bundle and its companions: one in every selected namespace, for as long as a revision or a pod
//! needs it.
//!
//! The leader may only create Secrets there. So each has an empty ConfigMap of its name, which owns it and stands for it.

use super::writes::{Outbox, Write};
use crate::cluster::api::{ApiObject, Failure, Reply};
use crate::cluster::inputs::CONFIG_MAP;
use crate::cluster::pod_health::CANNOT_START;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::Runtime;
use crate::cluster::store::{Store, Table, Trimmed};
use crate::cluster::watch::Watch;
use crate::object::{Companion, Id};
use crate::policy::{Pod, Population, Revision};
use crate::proxy::LOGIN_PURPOSE;
use serde_json::{Value, json};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const BUNDLE_LABEL: &str = "fitout.dev/policy-bundle";
/// In milliseconds. By then the leader has created the Secret for a ConfigMap, or has said that it cannot.
const SECRET_FOLLOWS: i64 = 5000;
/// For one pass. Each may take a megabyte.
const MOST_WRITES: usize = 20;
/// In milliseconds. A pod that was admitted a moment ago may not have reached the watch yet.
pub(crate) const GRACE: i64 = 30_000;

struct BundleCopy {
    uid: String,
    seen_at: i64,
    /// Since when nothing has needed it.
    unused_since: Cell<Option<i64>>,
    /// When the Secret that it stands for was last known to exist.
    secret_seen_at: Rc<Cell<Option<i64>>>,
}

impl Trimmed for BundleCopy {
    fn trim(id: &Id, object: &ApiObject, store: &Store) -> Option<Self> {
        // Someone who makes another ConfigMap from one takes the label along.
        let is_copy = id.name.starts_with("fitout-")
            && (id.namespace != store.system_namespace || id.name.contains(LOGIN_PURPOSE));
        let before = store
            .get::<Self>(id)
            .filter(|it| it.uid == object.metadata.uid);
        (is_copy && !object.is_deleted()).then(|| Self {
            uid: object.metadata.uid.clone(),
            seen_at: before.as_ref().map_or(store.now, |it| it.seen_at),
            unused_since: Cell::new(None),
            secret_seen_at: before
                .map(|it| it.secret_seen_at.clone())
                .unwrap_or_default(),
        })
    }
}

pub(crate) fn table() -> Table {
    Table::of::<BundleCopy>(Watch::of(CONFIG_MAP).labelled(BUNDLE_LABEL))
}

pub(super) fn exists(store: &Store, namespace: &str, companion: &Companion) -> bool {
    let copy = store.get::<BundleCopy>(&Id::config_map(namespace, &companion.shared_name));
    copy.is_some_and(|it| companion.kind != "Secret" || it.secret_seen_at.get().is_some())
}

pub(super) fn has_copy(store: &Store, namespace: &str, name: &str) -> bool {
    store
        .get::<BundleCopy>(&Id::config_map(namespace, name))
        .is_some()
}

/// As [`exists`], for a reviewer, which hears of no Secret.
pub(crate) fn is_settled(store: &Store, namespace: &str, companion: &Companion) -> bool {
    let copy = store.get::<BundleCopy>(&Id::config_map(namespace, &companion.shared_name));
    copy.is_some_and(|it| companion.kind != "Secret" || store.now - it.seen_at > SECRET_FOLLOWS)
}

pub(crate) fn config_map_of(companion: &Companion) -> Value {
    let metadata = json!({"labels": {BUNDLE_LABEL: "true"}});
    match companion.kind {
        "Secret" => json!({"metadata": metadata}),
        _ => {
            json!({"metadata": metadata, "data": companion.data, "binaryData": companion.binary_data})
        }
    }
}

/// `uid` is that of the ConfigMap that stands for it.
pub(crate) fn secret_of(name: &str, uid: &str, data: Option<&Value>) -> Value {
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid});
    json!({"metadata": {"labels": {BUNDLE_LABEL: "true"}, "ownerReferences": [reference]}, "data": data})
}

/// The data of the proxies' Secrets, by name. A stored revision has no password, so the system namespace keeps a copy.
#[derive(Default)]
pub(crate) struct Logins(BTreeMap<String, Value>);

impl Logins {
    pub fn reading(runtime: &Runtime, name: &str) -> ApiCall {
        let id = Id::new("", "Secret", &runtime.setup.system_namespace, name);
        ApiCall::new(Verb::Get, &id, "v1").whole()
    }

    pub(super) async fn of(
        &self,
        runtime: &Runtime,
        revisions: &[Rc<Revision>],
    ) -> Result<Self, Failure> {
        let mut logins = BTreeMap::new();
        let secrets = revisions
            .iter()
            .flat_map(|it| &it.sources)
            .filter(|it| it.kind == "Secret");
        let (stored, whole): (Vec<_>, Vec<_>) = secrets.partition(|it| it.data.is_null());
        logins.extend(
            whole
                .iter()
                .map(|it| (it.shared_name.clone(), it.data.to_json())),
        );
        for name in stored.iter().map(|it| &it.shared_name) {
            let mut data = logins.get(name).or(self.0.get(name)).cloned();
            if data.is_none()
                && let Reply::Object(found) = runtime.call(Self::reading(runtime, name)).await?
            {
                data = found.get("data").cloned();
            }
            logins.extend(data.map(|data| (name.clone(), data)));
        }
        Ok(Self(logins))
    }
}

/// How far the copies of one policy's bundles, or of its other companions, have come.
#[derive(Default)]
pub(super) struct Supply {
    /// The namespaces where a copy is yet to be created.
    pub missing: BTreeSet<String>,
    /// By namespace, why a copy cannot be created.
    pub refused: BTreeMap<String, String>,
}

impl Supply {
    /// Creates the copy if it is missing.
    pub fn add(
        &mut self,
        namespace: &str,
        companion: &Companion,
        logins: &Logins,
        store: &Store,
        outbox: &Outbox,
    ) {
        if exists(store, namespace, companion) {
            return;
        }
        let name = &companion.shared_name;
        let owner = store.get::<BundleCopy>(&Id::config_map(namespace, name));
        let id = Id::new(
            "",
            if owner.is_some() {
                "Secret"
            } else {
                "ConfigMap"
            },
            namespace,
            name,
        );
        let is_lost = owner.is_some() && !logins.0.contains_key(name);
        let lost =
            || is_lost.then(|| format!("the Secret `{name}` has gone from the system namespace"));
        match outbox.refusal(&id).or_else(lost) {
            Some(refusal) => _ = self.refused.insert(namespace.into(), refusal),
            None => _ = self.missing.insert(namespace.into()),
        }
        if is_lost || outbox.count() >= MOST_WRITES || !outbox.is_due(&id, store.now) {
            return;
        }
        let write = match owner {
            Some(owner) => Write::create(&id, secret_of(name, &owner.uid, logins.0.get(name)))
                .noting(owner.secret_seen_at.clone()),
            None => Write::create(&id, config_map_of(companion)),
        };
        outbox.send(write, store.now);
    }
}

/// No watch reports that a Secret has gone, so a pod that cannot start is the sign to create it again. Returns whether
/// there is such a pod.
pub(super) fn doubt_secrets(population: &Population, store: &Store) -> bool {
    let is_stuck = |pod: &Pod| {
        pod.health
            .trouble
            .as_ref()
            .is_some_and(|why| why.contains(CANNOT_START))
    };
    let named = (population.pods.iter().filter(|(_, pod)| is_stuck(pod))).flat_map(|(id, pod)| {
        let logins = pod
            .companions
            .iter()
            .filter(|name| name.contains(LOGIN_PURPOSE));
        logins.map(|name| Id::config_map(&id.namespace, name))
    });
    let copies: Vec<_> = named
        .filter_map(|id| store.get::<BundleCopy>(&id))
        .collect();
    for copy in &copies {
        copy.secret_seen_at.set(
            copy.secret_seen_at
                .get()
                .filter(|at| store.now - at < GRACE / 3),
        );
    }
    !copies.is_empty()
}

/// Deletes the copies that have long been neither `wanted` nor in use. Returns whether others await that.
pub(super) fn collect(
    mut wanted: BTreeSet<Id>,
    population: &Population,
    store: &Store,
    outbox: &Outbox,
) -> bool {
    let pods = population.pods.iter();
    let used: BTreeSet<_> = pods
        .flat_map(|(id, pod)| pod.companions.iter().map(|it| (&id.namespace, it)))
        .collect();
    wanted.extend(
        used.into_iter()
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
