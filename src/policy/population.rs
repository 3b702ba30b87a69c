//! A cluster's namespaces, workloads and pods, in as little memory as will do. Pods that are alike share one shape.

use super::fit::Surroundings;
use super::record::{ROLLOUT_REVISION, Record, SKIP};
use super::revision::Revision;
use super::verdict::Verdict;
use crate::model::{Hold, Labels, NAMESPACE_NAME, OWNER};
use crate::object::{Id, Object, TEMPLATE_CONTAINER_LISTS, digest, name_of};
use crate::yaml::Node;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// The verdicts of this many revisions are remembered for a shape.
const MOST_VERDICTS: usize = 6;

#[derive(Default)]
pub(crate) struct Population {
    pub namespaces: BTreeMap<String, Labels>,
    pub workloads: BTreeMap<Id, Workload>,
    pub pods: BTreeMap<Id, Pod>,
    shapes: HashMap<String, Rc<Shape>>,
}

pub(crate) struct Workload {
    /// Why a new pod template would not replace its pods, or is not for Fitout to write.
    pub hold: Option<(Hold, String)>,
    /// The value of [`ROLLOUT_REVISION`] in its pod template.
    pub marker: Option<String>,
}

pub(crate) struct Pod {
    pub workload: Id,
    /// The name of the bundle's ConfigMap.
    pub bundle: Option<String>,
    pub is_terminating: bool,
    /// Why it does not run.
    pub trouble: Option<String>,
    /// Absent when it is opted out.
    pub(super) shape: Option<Rc<Shape>>,
}

/// The part of a pod that fitting reads.
pub(super) struct Shape {
    pub labels: Labels,
    /// As JSON, which takes far less memory than a tree.
    text: Box<str>,
    /// By revision, the latest last.
    verdicts: RefCell<Vec<(String, Rc<Verdict>)>>,
}

impl Shape {
    pub fn pod(&self) -> Object {
        Object::generated(Node::from(&serde_json::from_str::<serde_json::Value>(&self.text).unwrap_or_default()))
    }

    /// `None` when it would have to be worked out, and `budget` has run out.
    pub fn verdict(&self, revision: &Revision, budget: &mut usize) -> Option<Rc<Verdict>> {
        let mut verdicts = self.verdicts.borrow_mut();
        if let Some((_, known)) = verdicts.iter().find(|(id, _)| *id == revision.id) {
            return Some(known.clone());
        }
        *budget = budget.checked_sub(1)?;
        let pod = self.pod();
        let fitted = revision.fit(&pod, Surroundings { services: &BTreeSet::new(), lacks_bundle: false });
        let verdict = Rc::new(Verdict::new(&pod, fitted, revision));
        if verdicts.len() == MOST_VERDICTS {
            verdicts.remove(0);
        }
        verdicts.push((revision.id.clone(), verdict.clone()));
        Some(verdict)
    }
}

impl Population {
    /// Takes a Namespace, a Pod or a workload, and passes over anything else.
    pub fn add(&mut self, id: Id, object: &Object) {
        match (&*id.group, &*id.kind) {
            ("", "Namespace") => {
                let mut labels = labels_of(object);
                labels.insert(NAMESPACE_NAME.into(), id.name.to_string());
                self.namespaces.insert(id.name.to_string(), labels);
            }
            ("", "Pod") if matches!(object.root.str_at(&["status", "phase"]), Some("Succeeded" | "Failed")) => {
                self.remove(&id)
            }
            ("", "Pod") => self.add_pod(workload_of(object, &id), id, object),
            ("apps", "Deployment" | "StatefulSet" | "DaemonSet") => {
                let marker = object.root.str_at(&["spec", "template", "metadata", "annotations", ROLLOUT_REVISION]);
                self.workloads.insert(id, Workload { hold: hold_of(object), marker: marker.map(String::from) });
            }
            _ => {}
        }
    }

    pub fn add_pod(&mut self, workload: Id, id: Id, object: &Object) {
        let shape = (!is_skipped(object)).then(|| {
            let text = shape_of(object, &workload).to_json().to_string();
            let shape = self.shapes.entry(digest(&text));
            let new = || Shape { labels: labels_of(object), text: text.into(), verdicts: RefCell::default() }.into();
            shape.or_insert_with(new).clone()
        });
        let bundle = Record::of(object).and_then(|record| record.bundle);
        let is_terminating = object.root.str_at(&["metadata", "deletionTimestamp"]).is_some();
        self.pods.insert(id, Pod { workload, bundle, is_terminating, trouble: None, shape });
    }

    pub fn remove(&mut self, id: &Id) {
        match &*id.kind {
            "Namespace" => _ = self.namespaces.remove(&*id.name),
            "Pod" => _ = self.pods.remove(id),
            _ => _ = self.workloads.remove(id),
        }
    }

    pub fn drop_unused_shapes(&mut self) {
        self.shapes.retain(|_, shape| Rc::strong_count(shape) > 1);
    }
}

pub(crate) fn labels_of(object: &Object) -> Labels {
    let entries = object.root.entries_at(&["metadata", "labels"]).iter();
    entries.map(|entry| (entry.key.to_string(), entry.value.text().unwrap_or_default().to_owned())).collect()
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
    owners.iter().find(|owner| owner.get("controller").and_then(Node::as_bool) == Some(true))
}

/// A Deployment names each ReplicaSet after itself and the template's hash, so ReplicaSets need not be read.
fn workload_of(pod: &Object, id: &Id) -> Id {
    let Some(owner) = controller_of(pod) else { return id.clone() };
    let [version, kind, name] = ["apiVersion", "kind", "name"].map(|key| owner.str_at(&[key]).unwrap_or_default());
    let hash = pod.root.str_at(&["metadata", "labels", "pod-template-hash"]).filter(|_| kind == "ReplicaSet");
    match hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-')) {
        Some(deployment) => Id::new("apps", "Deployment", &id.namespace, deployment),
        None => Id::new(version.split_once('/').map_or("", |(group, _)| group), kind, &id.namespace, name),
    }
}

fn hold_of(workload: &Object) -> Option<(Hold, String)> {
    let at = |keys: &[&str]| workload.root.at(&[&["spec"], keys].concat());
    let owner = controller_of(workload)
        .map(|owner| format!("{} {}", owner.str_at(&["kind"]).unwrap_or_default(), name_of(owner)));
    if let Some(owner) = owner.or_else(|| Some(format!("Operand {}", workload.annotation(OWNER)?))) {
        return Some((Hold::UnknownKind, format!("{owner} controls it, so restart it through that")));
    }
    let (hold, reason) = if at(&["paused"]).and_then(Node::as_bool) == Some(true) {
        (Hold::Paused, "it is paused")
    } else if at(&["updateStrategy", "type"]).and_then(Node::as_str) == Some("OnDelete") {
        (Hold::OnDelete, "its pods change only when they are deleted")
    } else if at(&["updateStrategy", "rollingUpdate", "partition"]).and_then(Node::as_i64) > Some(0) {
        (Hold::Partition, "its partition holds pods back")
    } else {
        return None;
    };
    Some((hold, reason.into()))
}

/// Leaves out what differs among a workload's pods, such as the name of the token's volume.
fn shape_of(pod: &Object, workload: &Id) -> Node {
    let only = |node: &Node, keep: &dyn Fn(&str) -> bool| {
        Node::from_entries(node.entries().iter().filter(|entry| keep(&entry.key)).cloned().collect())
    };
    let without_token = |parent: &mut Node, key: &str| {
        let items = parent.items_at(&[key]).iter().filter(|item| !name_of(item).starts_with("kube-api-access-"));
        parent.set(key, Node::list(items.cloned().collect::<Vec<_>>()));
    };
    let field = |keys: &[&str]| pod.root.at(keys).cloned().unwrap_or_default();
    const SPEC: [&str; 6] = ["initContainers", "containers", "volumes", "imagePullSecrets", "nodeSelector", "os"];
    const CONTAINER: [&str; 6] = ["name", "image", "command", "args", "env", "volumeMounts"];
    let is_for_windows =
        crate::object::mentions(&field(&["spec", "affinity"]), &|text| text.ends_with("kubernetes.io/os"));
    let mut spec = only(&field(&["spec"]), &|key| SPEC.contains(&key) || key == "affinity" && is_for_windows);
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
        ("annotations", only(&field(&["metadata", "annotations"]), &|key| key.starts_with("fitout.dev/"))),
    ]);
    Node::map([
        ("apiVersion", Node::string("v1")),
        ("kind", Node::string("Pod")),
        ("metadata", metadata),
        ("spec", spec),
    ])
}
