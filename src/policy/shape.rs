//! The part of a pod that fitting reads. Pods that are alike share one shape, and are compared with a revision once.

use super::circumstances::Circumstances;
use super::fit::annotation_bytes;
use super::parts::{Part, gains};
use super::pod_state::{PodState, Refitted};
use super::record::labels_of;
use super::revision::Revision;
use crate::model::Labels;
use crate::object::{Id, Object, TEMPLATE_CONTAINER_LISTS, account_of, name_of};
use crate::proxy::Services;
use crate::yaml::Node;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// For a shape and a policy, the states under this many revisions are remembered.
const MOST_STATES: usize = 3;
/// Others' annotations matter only if they may leave no room for the record.
const MANY_ANNOTATION_BYTES: usize = 128 << 10;

pub(crate) struct Shape {
    pub labels: Labels,
    pub(super) account: Box<str>,
    /// As JSON. A leader does without it where it can.
    text: OnceCell<Box<dyn AsRef<str>>>,
    circumstances: RefCell<Circumstances>,
    /// By revision, the latest last.
    states: RefCell<Vec<(String, Rc<PodState>)>>,
}

fn parse_pod(text: &str) -> Object {
    Object::generated(Node::from(
        &serde_json::from_str::<serde_json::Value>(text).unwrap_or_default(),
    ))
}

impl Shape {
    pub fn new(pod: &Object) -> Self {
        Self {
            labels: labels_of(pod),
            account: pod.root.get("spec").map_or("", account_of).into(),
            text: OnceCell::new(),
            circumstances: RefCell::default(),
            states: RefCell::default(),
        }
    }

    pub fn circumstances(&self) -> Circumstances {
        self.circumstances.borrow().clone()
    }

    pub(super) fn set_circumstances(&self, next: Circumstances) {
        let before = self.circumstances.borrow();
        (self.states.borrow_mut()).retain(|(_, state)| before.is_same_for(&state.policy, &next));
        drop(before);
        self.circumstances.replace(next);
    }

    pub fn keep(&self, text: impl AsRef<str> + 'static) {
        self.text.get_or_init(|| Box::new(text));
    }

    pub fn text(&self) -> Option<&str> {
        self.text.get().map(|text| (**text).as_ref())
    }

    pub fn pod(&self) -> Object {
        parse_pod(self.text().unwrap_or_default())
    }

    pub fn has_state(&self, revision: &Revision) -> bool {
        self.states
            .borrow()
            .iter()
            .any(|(id, _)| *id == revision.id)
    }

    /// `None` if it is not known, and there is no text to work it out from.
    pub fn state(&self, revision: &Revision) -> Option<Rc<PodState>> {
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

    /// The revisions that fit it together are all compared at once, or many would take quadratic time.
    pub fn compare(&self, text: &str, revision: &Revision) -> Rc<PodState> {
        let (pod, services, circumstances) =
            (parse_pod(text), Services::default(), self.circumstances());
        let refitted = Refitted::new(&pod, revision, &circumstances, &services);
        if circumstances.gives(revision) {
            for other in &circumstances.beside {
                if other.id != revision.id && !self.has_state(other) {
                    self.remember(other, refitted.state(other));
                }
            }
        }
        self.remember(revision, refitted.state(revision))
    }

    fn remember(&self, revision: &Revision, state: PodState) -> Rc<PodState> {
        let (state, mut states) = (Rc::new(state), self.states.borrow_mut());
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
    let is_crowded = annotation_bytes(pod) > MANY_ANNOTATION_BYTES;
    let metadata = Node::map([
        ("name", Node::string(workload.name.clone())),
        ("namespace", Node::string(workload.namespace.clone())),
        ("labels", field(&["metadata", "labels"])),
        (
            "annotations",
            only(&field(&["metadata", "annotations"]), &|key| {
                key.starts_with("fitout.dev/") || is_crowded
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
