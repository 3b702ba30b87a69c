//! A cluster's namespaces, workloads and pods, in as little memory as will do. Pods that are alike share one shape.

use super::fit::Surroundings;
use super::pod_state::PodState;
use super::record::{ROLLOUT_REVISION, Record, SKIP};
use super::revision::Revision;
use crate::model::{Hold, Labels, NAMESPACE_NAME, OWNER, PodPolicy};
use crate::object::{Id, Object, TEMPLATE_CONTAINER_LISTS, name_of};
use crate::proxy::Services;
use crate::yaml::Node;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// For a shape and a policy, the states under this many revisions are remembered.
const MOST_STATES: usize = 3;

#[derive(Default)]
pub(crate) struct Population {
    pub namespaces: BTreeMap<String, Labels>,
    pub workloads: BTreeMap<Id, Workload>,
    pub pods: BTreeMap<Id, Rc<Pod>>,
}

#[derive(Clone)]
pub(crate) struct Workload {
    /// Why a new pod template would not replace its pods, or is not for Fitout to write.
    pub hold: Option<(Hold, String)>,
    /// The value of [`ROLLOUT_REVISION`] in its pod template.
    pub marker: Option<String>,
}

impl Workload {
    pub fn read(object: &Object) -> Self {
        let marker = object.root.str_at(&[
            "spec",
            "template",
            "metadata",
            "annotations",
            ROLLOUT_REVISION,
        ]);
        Self {
            hold: hold_of(object),
            marker: marker.map(String::from),
        }
    }
}

pub(crate) struct Pod {
    pub workload: Id,
    /// The names of the bundle's ConfigMap, and of the other objects that it was given.
    pub companions: Vec<String>,
    pub is_terminating: bool,
    /// Why it does not run.
    pub trouble: Option<String>,
    /// Absent when it is opted out.
    pub shape: Option<Rc<Shape>>,
}

impl Pod {
    /// `share` gives the shape that has this text.
    pub fn read(workload: Id, object: &Object, share: impl FnOnce(String) -> Rc<Shape>) -> Self {
        let shape = (!is_skipped(object)).then(|| share(shape_of(object, &workload)));
        let record = Record::of(object).unwrap_or_default();
        let is_terminating = object
            .root
            .str_at(&["metadata", "deletionTimestamp"])
            .is_some();
        Self {
            workload,
            companions: record.bundle.into_iter().chain(record.sources).collect(),
            is_terminating,
            trouble: None,
            shape,
        }
    }
}

/// The part of a pod that fitting reads.
pub(crate) struct Shape {
    pub labels: Labels,
    /// As JSON. A leader does without it where it can.
    text: OnceCell<Box<dyn AsRef<str>>>,
    /// By revision, the latest last.
    states: RefCell<Vec<(String, Rc<PodState>)>>,
}

fn pod_of(text: &str) -> Object {
    Object::generated(Node::from(
        &serde_json::from_str::<serde_json::Value>(text).unwrap_or_default(),
    ))
}

impl Shape {
    pub fn new(labels: Labels) -> Self {
        Self {
            labels,
            text: OnceCell::new(),
            states: RefCell::default(),
        }
    }

    pub fn keep(&self, text: impl AsRef<str> + 'static) {
        self.text.get_or_init(|| Box::new(text));
    }

    pub fn text(&self) -> Option<&str> {
        self.text.get().map(|text| (**text).as_ref())
    }

    pub(super) fn pod(&self) -> Object {
        pod_of(self.text().unwrap_or_default())
    }

    pub fn has_state(&self, revision: &Revision) -> bool {
        self.states
            .borrow()
            .iter()
            .any(|(id, _)| *id == revision.id)
    }

    /// `None` if it is not known, and there is no text to work it out from.
    pub(super) fn state(&self, revision: &Revision) -> Option<Rc<PodState>> {
        let known = self
            .states
            .borrow()
            .iter()
            .find(|(id, _)| *id == revision.id)
            .map(|(_, state)| state.clone());
        known.or_else(|| Some(self.compare(self.text()?, revision)))
    }

    pub fn compare(&self, text: &str, revision: &Revision) -> Rc<PodState> {
        let (pod, mut states) = (pod_of(text), self.states.borrow_mut());
        let fitted = revision.fit(&pod, Surroundings::with(&Services::default()));
        let state = Rc::new(PodState::new(&pod, fitted, revision));
        // One for each policy that selects the pod, and those of a policy's earlier revisions make way.
        let own = |(_, state): &(String, Rc<PodState>)| state.policy == revision.policy.name;
        if let Some(oldest) = states
            .iter()
            .position(own)
            .filter(|_| states.iter().filter(|it| own(it)).count() >= MOST_STATES)
        {
            states.remove(oldest);
        }
        states.push((revision.id.clone(), state.clone()));
        state
    }
}

impl Population {
    pub fn is_selected(
        &self,
        policy: &PodPolicy,
        pod: &Id,
        shape: &Shape,
        system_namespace: &str,
    ) -> bool {
        let selects =
            |labels: &Labels| policy.selects_namespace(&pod.namespace, labels, system_namespace);
        let has_namespace = match self.namespaces.get(&*pod.namespace) {
            Some(labels) => selects(labels),
            None => selects(&[(NAMESPACE_NAME.into(), pod.namespace.to_string())].into()),
        };
        has_namespace && policy.spec.pod_selector.matches(&shape.labels)
    }
}

pub(crate) fn labels_of(object: &Object) -> Labels {
    let entries = object.root.entries_at(&["metadata", "labels"]).iter();
    entries
        .map(|entry| {
            (
                entry.key.to_string(),
                entry.value.text().unwrap_or_default().to_owned(),
            )
        })
        .collect()
}

/// A mirror pod only shows what a kubelet runs from a file, so changing it would change nothing.
pub(crate) fn is_skipped(pod: &Object) -> bool {
    ["labels", "annotations"]
        .iter()
        .any(|field| pod.root.at(&["metadata", field, SKIP]).and_then(Node::text) == Some("true"))
        || pod.annotation("kubernetes.io/config.mirror").is_some()
}

fn controller_of(object: &Object) -> Option<&Node> {
    let owners = object.root.items_at(&["metadata", "ownerReferences"]);
    owners
        .iter()
        .find(|owner| owner.get("controller").and_then(Node::as_bool) == Some(true))
}

/// A Deployment names each ReplicaSet after itself and the template's hash, so ReplicaSets need not be read.
/// `None` for a pod that has ended.
pub(crate) fn workload_of(pod: &Object, id: &Id) -> Option<Id> {
    if matches!(
        pod.root.str_at(&["status", "phase"]),
        Some("Succeeded" | "Failed")
    ) {
        return None;
    }
    let Some(owner) = controller_of(pod) else {
        return Some(id.clone());
    };
    let [version, kind, name] =
        ["apiVersion", "kind", "name"].map(|key| owner.str_at(&[key]).unwrap_or_default());
    let hash = pod
        .root
        .str_at(&["metadata", "labels", "pod-template-hash"])
        .filter(|_| kind == "ReplicaSet");
    Some(
        match hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-')) {
            Some(deployment) => Id::new("apps", "Deployment", &id.namespace, deployment),
            None => Id::new(
                version.split_once('/').map_or("", |(group, _)| group),
                kind,
                &id.namespace,
                name,
            ),
        },
    )
}

fn hold_of(workload: &Object) -> Option<(Hold, String)> {
    let at = |keys: &[&str]| workload.root.at(&[&["spec"], keys].concat());
    let owner = controller_of(workload).map(|owner| {
        format!(
            "{} {}",
            owner.str_at(&["kind"]).unwrap_or_default(),
            name_of(owner)
        )
    });
    if let Some(owner) = owner.or_else(|| Some(format!("Operand {}", workload.annotation(OWNER)?)))
    {
        return Some((
            Hold::UnknownKind,
            format!("{owner} controls it, so restart it through that"),
        ));
    }
    let (hold, reason) = if at(&["paused"]).and_then(Node::as_bool) == Some(true) {
        (Hold::Paused, "it is paused")
    } else if at(&["updateStrategy", "type"]).and_then(Node::as_str) == Some("OnDelete") {
        (Hold::OnDelete, "its pods change only when they are deleted")
    } else if at(&["updateStrategy", "rollingUpdate", "partition"]).and_then(Node::as_i64) > Some(0)
    {
        (Hold::Partition, "its partition holds pods back")
    } else {
        return None;
    };
    Some((hold, reason.into()))
}

/// Leaves out what differs among a workload's pods, such as the name of the token's volume.
pub(crate) fn shape_of(pod: &Object, workload: &Id) -> String {
    let only = |node: &Node, keep: &dyn Fn(&str) -> bool| {
        Node::from_entries(
            node.entries()
                .iter()
                .filter(|entry| keep(&entry.key))
                .cloned()
                .collect(),
        )
    };
    let without_token = |parent: &mut Node, key: &str| {
        let items = parent
            .items_at(&[key])
            .iter()
            .filter(|item| !name_of(item).starts_with("kube-api-access-"));
        parent.set(key, Node::list(items.cloned().collect::<Vec<_>>()));
    };
    let field = |keys: &[&str]| pod.root.at(keys).cloned().unwrap_or_default();
    const SPEC: [&str; 8] = [
        "serviceAccountName",
        "automountServiceAccountToken",
        "initContainers",
        "containers",
        "volumes",
        "imagePullSecrets",
        "nodeSelector",
        "os",
    ];
    const CONTAINER: [&str; 7] = [
        "name",
        "image",
        "command",
        "args",
        "env",
        "envFrom",
        "volumeMounts",
    ];
    let is_for_windows = crate::object::mentions(&field(&["spec", "affinity"]), &|text| {
        text.ends_with("kubernetes.io/os")
    });
    let mut spec = only(&field(&["spec"]), &|key| {
        SPEC.contains(&key) || key == "affinity" && is_for_windows
    });
    without_token(&mut spec, "volumes");
    for list in TEMPLATE_CONTAINER_LISTS {
        for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
            *container = only(container, &|key| CONTAINER.contains(&key));
            without_token(container, "volumeMounts");
        }
    }
    let metadata = Node::map([
        ("name", Node::string(workload.name.clone())),
        ("namespace", Node::string(workload.namespace.clone())),
        ("labels", field(&["metadata", "labels"])),
        (
            "annotations",
            only(&field(&["metadata", "annotations"]), &|key| {
                key.starts_with("fitout.dev/")
            }),
        ),
    ]);
    Node::map([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string("Pod")),
        ("metadata", metadata),
        ("spec", spec),
    ])
    .to_json()
    .to_string()
}
