//! A cluster's namespaces, workloads and pods, in as little memory as will do. Pods that are alike share one shape.

use super::budget::Budget;
use super::fit::Surroundings;
use super::parts::{Part, gains};
use super::pod_state::{PodHealth, PodState};
use super::record::{REVISION, Record, SKIP};
use super::revision::Revision;
use super::workload::{ARGO_ROLLOUT, Workload, controller_of};
use crate::model::{Labels, NAMESPACE_NAME, PodPolicy};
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
    /// The pods that each workload with none would make. Only a leader has these.
    pub templates: BTreeMap<Id, Rc<Shape>>,
    pub budgets: BTreeMap<Id, Rc<Budget>>,
}

pub(crate) struct Pod {
    pub workload: Id,
    /// The names of the bundle's ConfigMap, and of the other objects that it was given.
    pub companions: Vec<String>,
    /// It is being deleted, or has succeeded.
    pub is_terminating: bool,
    /// The revision that it has succeeded with.
    pub succeeded_with: Option<Box<str>>,
    pub health: PodHealth,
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
            succeeded_with: None,
            health: PodHealth::default(),
            shape,
        }
    }

    /// For a Job's pod that has succeeded with a revision.
    pub fn succeeded(object: &Object, id: &Id) -> Option<Self> {
        let has_succeeded = object.root.str_at(&["status", "phase"]) == Some("Succeeded");
        let revision = object.annotation(REVISION).filter(|_| has_succeeded)?;
        Some(Self {
            workload: cron_job_of(&owner_of(object, id))?,
            companions: Vec::new(),
            is_terminating: true,
            succeeded_with: Some(revision.into()),
            health: PodHealth::default(),
            shape: None,
        })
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

fn parse_pod(text: &str) -> Object {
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
        parse_pod(self.text().unwrap_or_default())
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

    pub fn parts(&self, revision: &Revision) -> Vec<Part> {
        let state = self.state(revision);
        state.map(|it| it.parts.to_vec()).unwrap_or_default()
    }

    /// What it gets from `revision`, and would not get from `stable`.
    pub fn gains(&self, revision: &Revision, stable: Option<&Revision>) -> Vec<Part> {
        gains(
            &self.parts(revision),
            stable.map(|it| self.parts(it)).as_deref(),
        )
    }

    pub fn compare(&self, text: &str, revision: &Revision) -> Rc<PodState> {
        let (pod, mut states) = (parse_pod(text), self.states.borrow_mut());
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
    fn pods_beside<'a>(&'a self, workload: &'a Id) -> impl Iterator<Item = &'a Pod> {
        (self
            .pods
            .range(Id::new("", "Pod", &workload.namespace, "")..))
        .take_while(|(id, _)| id.namespace == workload.namespace)
        .map(|(_, pod)| &**pod)
    }

    pub fn has_pods(&self, workload: &Id) -> bool {
        (self.pods_beside(workload)).any(|pod| pod.workload == *workload && !pod.is_terminating)
    }

    pub fn has_succeeded(&self, cron_job: &Id, revision: &str) -> bool {
        let is_proof = |pod: &Pod| {
            pod.workload == *cron_job && pod.succeeded_with.as_deref() == Some(revision)
        };
        cron_job.is("batch", "CronJob") && self.pods_beside(cron_job).any(is_proof)
    }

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

/// `None` for a pod that has ended.
pub(crate) fn workload_of(pod: &Object, id: &Id) -> Option<Id> {
    let phase = pod.root.str_at(&["status", "phase"]);
    (!matches!(phase, Some("Succeeded" | "Failed"))).then(|| owner_of(pod, id))
}

/// A Deployment or a Rollout names each ReplicaSet after itself and the template's hash, so ReplicaSets need not be read.
fn owner_of(pod: &Object, id: &Id) -> Id {
    let Some(owner) = controller_of(pod) else {
        return id.clone();
    };
    let [version, kind, name] =
        ["apiVersion", "kind", "name"].map(|key| owner.str_at(&[key]).unwrap_or_default());
    let parents = [
        ("rollouts-pod-template-hash", ARGO_ROLLOUT.0, ARGO_ROLLOUT.2),
        ("pod-template-hash", "apps", "Deployment"),
    ];
    let parent = parents.into_iter().find_map(|(label, group, parent_kind)| {
        let hash = pod.root.at(&["metadata", "labels", label])?.text()?;
        let stem = name.strip_suffix(hash)?.strip_suffix('-')?;
        (kind == "ReplicaSet").then(|| Id::new(group, parent_kind, &id.namespace, stem))
    });
    let group = version.split_once('/').map_or("", |(group, _)| group);
    parent.unwrap_or_else(|| Id::new(group, kind, &id.namespace, name))
}

/// A CronJob names each Job after itself and a number, and people who run one by hand mostly do alike.
pub(crate) fn cron_job_of(workload: &Id) -> Option<Id> {
    let (name, _) = workload.name.rsplit_once('-')?;
    let is_run = workload.is("batch", "Job");
    is_run.then(|| Id::new("batch", "CronJob", &workload.namespace, name))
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
