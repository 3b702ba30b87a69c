//! What the leader and the reviewers keep of each kind that they watch.

use crate::cluster::api::ApiObject;
use crate::cluster::events::InvolvedObject;
use crate::cluster::health::{Health, has_old_pods, health};
use crate::cluster::pod_health::health_of;
use crate::cluster::store::{Store, Trimmed};
use crate::diagnostic::Diagnostic;
use crate::model::{Labels, NAMESPACE_NAME, PodPolicy, PodPolicyStatus, migrate};
use crate::object::{Id, Object, digest};
use crate::policy::{
    Budget, Pod, Revision, Shape, WORKLOAD_KINDS, Workload, is_argo_rollout, is_skipped, pod_of,
    shape_of, workload_of,
};
use crate::yaml::Node;
use serde::Deserialize;
use serde_json::Value;
use std::cell::RefCell;
use std::rc::Rc;

pub(crate) struct StoredPolicy {
    /// Without its status.
    pub object: Object,
    pub policy: PodPolicy,
    pub uid: String,
    pub version: String,
    pub generation: i64,
    pub status: PodPolicyStatus,
    pub(super) checked: RefCell<Option<Rc<Checked>>>,
    /// The Secret that its configuration last named for the proxy.
    pub(super) secret: RefCell<Option<Id>>,
}

/// The revision that a policy's inputs last made.
#[derive(Default)]
pub(super) struct Checked {
    /// Absent after an error.
    pub revision: Option<Rc<Revision>>,
    pub diagnostics: Vec<Diagnostic>,
    pub fingerprint: String,
    pub expires_at: Option<i64>,
}

impl Trimmed for StoredPolicy {
    fn trim(id: &Id, live: &ApiObject, store: &Store) -> Option<Self> {
        let (mut object, metadata) = (object_of(id, live)?, &live.metadata);
        object.root.remove("status");
        let stored = live
            .get("status")
            .and_then(|it| PodPolicyStatus::deserialize(it).ok());
        let mut status = stored.unwrap_or_default();
        migrate::update_policy_status(&mut status);
        Some(Self {
            policy: PodPolicy::read(&object, &mut Vec::new()),
            uid: metadata.uid.clone(),
            version: metadata.resource_version.clone(),
            generation: metadata.generation,
            status,
            checked: store
                .get::<Self>(id)
                .map(|before| before.checked.clone())
                .unwrap_or_default(),
            secret: store
                .get::<Self>(id)
                .map(|before| before.secret.clone())
                .unwrap_or_default(),
            object,
        })
    }
}

/// One that is being deleted counts as gone.
pub(crate) struct Namespace(pub Labels);

impl Trimmed for Namespace {
    fn trim(id: &Id, object: &ApiObject, _: &Store) -> Option<Self> {
        let mut labels = object.metadata.labels.clone();
        labels.insert(NAMESPACE_NAME.into(), id.name.to_string());
        (!object.is_deleted()).then_some(Self(labels))
    }
}

pub(crate) fn namespace_id(name: &str) -> Id {
    Id::new("", "Namespace", "", name)
}

pub(super) struct StoredWorkload {
    pub workload: Workload,
    /// The pods that it would make, while it has none.
    pub template: Option<Rc<Shape>>,
    /// Its status says that it has pods.
    pub counts_pods: bool,
    uid: String,
    pub version: String,
    pub generation: i64,
    pub health: Health,
    pub has_old_pods: bool,
    /// It is an Argo Rollout that has yet to finish a restart.
    pub is_restarting: bool,
    /// When it last became ready, ceased to be or made progress, as far as this leader has seen.
    pub since: Option<i64>,
    /// How many of its pods are updated, and the most that have been available since that last changed.
    counts: (i64, i64),
    /// Its controller says by itself when its rollout has stopped making progress.
    has_deadline: bool,
}

impl StoredWorkload {
    pub fn stalled_since(&self) -> Option<i64> {
        self.since
            .filter(|_| !(self.has_deadline && self.has_old_pods))
    }

    pub fn involved(&self, id: &Id) -> InvolvedObject {
        let kinds = WORKLOAD_KINDS.into_iter();
        let mut versions =
            kinds.filter_map(|(group, version, kind)| id.is(group, kind).then_some(version));
        InvolvedObject {
            id: id.clone(),
            api_version: format!("{}/{}", id.group, versions.next().unwrap_or_default()),
            uid: self.uid.clone(),
        }
    }
}

impl Trimmed for StoredWorkload {
    fn trim(id: &Id, live: &ApiObject, store: &Store) -> Option<Self> {
        let count = |keys: [&str; 2]| {
            let mut numbers = keys
                .iter()
                .filter_map(|key| live.get("status")?.get(key)?.as_i64());
            numbers.next().unwrap_or(0)
        };
        let (health, object) = (health(id, live), object_of(id, live)?);
        let is_ready = health == Health::Ready;
        let mut counts = (
            count(["updatedReplicas", "updatedNumberScheduled"]),
            count(["availableReplicas", "numberAvailable"]),
        );
        let since = match store.get::<Self>(id) {
            None if is_ready => None,
            Some(before) if is_ready && before.health == Health::Ready => before.since,
            // A pod that comes and goes is no progress.
            Some(before)
                if !is_ready
                    && before.health != Health::Ready
                    && before.counts.0 == counts.0
                    && before.counts.1 >= counts.1 =>
            {
                counts = before.counts;
                before.since
            }
            _ => Some(store.now),
        };
        let mut template = None;
        let counts_pods = count(["replicas", "currentNumberScheduled"]) > 0;
        if !counts_pods {
            let pod = pod_of(&object, id).filter(|pod| !is_skipped(pod) && store.memory.has_room());
            template = pod.map(|pod| {
                let shape = Shape::new(&pod);
                shape.keep(store.memory.text(shape_of(&pod, id)));
                shape.into()
            });
        }
        let restart_at = live.pointer("/spec/restartAt");
        Some(Self {
            workload: Workload::read(&object),
            template,
            counts_pods,
            uid: live.metadata.uid.clone(),
            version: live.metadata.resource_version.clone(),
            generation: live.metadata.generation,
            health,
            has_old_pods: !id.is("batch", "CronJob") && has_old_pods(live),
            is_restarting: restart_at.is_some()
                && restart_at != live.pointer("/status/restartedAt"),
            since,
            counts,
            has_deadline: id.kind == "Deployment" || is_argo_rollout(id),
        })
    }
}

impl Trimmed for Budget {
    fn trim(id: &Id, live: &ApiObject, _: &Store) -> Option<Self> {
        Some(Self::read(&tree_of(id, live)))
    }
}

/// A pod's spec is kept only if a policy selects the pod, and there is room. Otherwise it is read when it is needed.
impl Trimmed for Pod {
    fn trim(id: &Id, live: &ApiObject, store: &Store) -> Option<Self> {
        let object = tree_of(id, live);
        let Some(workload) = workload_of(&object, id) else {
            // Only one with a revision that is on trial is of use.
            let is_on_trial = |pod: &Self| {
                pod.revisions_succeeded_with().any(|revision| {
                    let mut statuses = store.all::<StoredPolicy>();
                    statuses.all(|(_, it)| it.status.stable_revision.as_deref() != Some(revision))
                })
            };
            return Self::succeeded(&object, id).filter(is_on_trial);
        };
        let mut pod = Self::read(workload, &object, |text| {
            let shape = store.memory.share(digest(&text), || Shape::new(&object));
            let namespace = store.get::<Namespace>(&namespace_id(&id.namespace));
            let is_selected = store.all::<StoredPolicy>().any(|(_, stored)| {
                let selects = |Namespace(labels): &Namespace| {
                    stored
                        .policy
                        .selects_namespace(&id.namespace, labels, &store.system_namespace)
                };
                namespace.as_deref().is_some_and(selects)
                    && stored.policy.spec.pod_selector.matches(&shape.labels)
            });
            if is_selected && store.memory.has_room() {
                shape.keep(store.memory.text(text));
            }
            shape
        });
        pod.health = health_of(live);
        pod.seen_at = store
            .get::<Self>(id)
            .map_or(store.now, |before| before.seen_at);
        Some(pod)
    }
}

/// A small object that is kept as it is.
pub(super) struct Whole(pub Value);

impl Trimmed for Whole {
    fn trim(_: &Id, object: &ApiObject, _: &Store) -> Option<Self> {
        (!object.is_deleted()).then(|| Self(Value::clone(object)))
    }
}

/// `None` for one that is being deleted.
fn object_of(id: &Id, live: &ApiObject) -> Option<Object> {
    (!live.is_deleted()).then(|| tree_of(id, live))
}

/// The items of a list do not say their kind.
pub(super) fn tree_of(id: &Id, json: &Value) -> Object {
    let mut root = Node::from(json);
    if root.get("kind").is_none() {
        root.set(
            "apiVersion",
            Node::string(format!("{}/v1", id.group).trim_start_matches('/')),
        );
        root.set("kind", Node::string(id.kind.clone()));
    }
    root.get_mut("metadata")
        .into_iter()
        .for_each(|metadata| metadata.remove("managedFields"));
    Object::generated(root)
}
