//! What the leader and the reviewers keep of each kind that they watch.

use crate::cluster::api::ApiObject;
use crate::cluster::health::{Health, health};
use crate::cluster::pods::failure_of;
use crate::cluster::store::{Store, Trimmed};
use crate::diagnostic::Diagnostic;
use crate::model::{Labels, NAMESPACE_NAME, PodPolicy, PodPolicyStatus};
use crate::object::{Id, Object, digest};
use crate::policy::{Pod, Revision, Shape, Workload, labels_of, workload_of};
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
        Some(Self {
            policy: PodPolicy::read(&object, &mut Vec::new()),
            uid: metadata.uid.clone(),
            version: metadata.resource_version.clone(),
            generation: metadata.generation,
            status: live
                .get("status")
                .and_then(|it| PodPolicyStatus::deserialize(it).ok())
                .unwrap_or_default(),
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
    pub version: String,
    pub generation: i64,
    pub health: Health,
    /// When it last became ready or ceased to be, as far as this leader has seen.
    pub since: Option<i64>,
}

impl Trimmed for StoredWorkload {
    fn trim(id: &Id, live: &ApiObject, store: &Store) -> Option<Self> {
        let health = health(id, live);
        let is_ready = health == Health::Ready;
        let since = match store.get::<Self>(id) {
            Some(before) if (before.health == Health::Ready) == is_ready => before.since,
            None if is_ready => None,
            _ => Some(store.now),
        };
        let (version, generation) = (
            live.metadata.resource_version.clone(),
            live.metadata.generation,
        );
        Some(Self {
            workload: Workload::read(&object_of(id, live)?),
            version,
            generation,
            health,
            since,
        })
    }
}

/// A pod's spec is kept only if a policy selects the pod, and there is room. Otherwise it is read when it is needed.
impl Trimmed for Pod {
    fn trim(id: &Id, live: &ApiObject, store: &Store) -> Option<Self> {
        let object = tree_of(id, live);
        let mut pod = Self::read(workload_of(&object, id)?, &object, |text| {
            let shape = store
                .memory
                .share(digest(&text), || Shape::new(labels_of(&object)));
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
        pod.trouble = failure_of(live);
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
