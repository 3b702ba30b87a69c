//! The ConfigMaps and Secrets that Fitout adds for workloads to refer to: their names, and their place in manifests.

use super::hooks::{HELM_TEMPLATE, HookGroup, early_wave, late_namespace};
use super::{Id, Object, check_name, digest, mentions, needs};
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::yaml::Node;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

/// On a companion: what it is for. The bundle's own ConfigMap has its hash instead.
pub(crate) const PURPOSE: &str = "fitout.dev/purpose";
pub(crate) const BUNDLE_HASH: &str = "fitout.dev/ca-bundle";
pub(crate) const BUNDLE_SUFFIX: &str = "ca-bundle";
/// What names start with where there is nothing to name them after.
const DEFAULT_PREFIX: &str = "fitout";

#[derive(Clone, Default)]
pub(crate) struct Companion {
    pub kind: &'static str,
    /// How its name ends in manifests. Companions that differ have different ones.
    pub suffix: String,
    /// Its name under a PodPolicy, where it is immutable. So the name changes with the content.
    pub shared_name: String,
    pub labels: Vec<(String, String)>,
    pub annotations: Vec<(&'static str, String)>,
    pub data: Node,
    pub binary_data: Node,
}

impl Companion {
    pub fn is_bundle(&self) -> bool {
        self.suffix == BUNDLE_SUFFIX
    }

    /// A ConfigMap for `envFrom`. `variant` tells it from others with the same purpose and variables.
    pub fn of_variables(purpose: &str, variant: &str, variables: &[(&str, String)]) -> Rc<Self> {
        let names: String = variables.iter().map(|(name, _)| *name).collect();
        let hash: String = digest(&(names + variant)).chars().take(6).collect();
        let data = Node::map(variables.iter().map(|(name, it)| (*name, Node::string(it))));
        Rc::new(Self {
            kind: "ConfigMap",
            suffix: format!("{purpose}-{hash}"),
            shared_name: format!("fitout-{purpose}-{}", digest(&data.to_json().to_string())),
            annotations: vec![(PURPOSE, purpose.into())],
            data,
            ..Self::default()
        })
    }

    pub fn purpose(&self) -> Option<&str> {
        let (_, purpose) = self.annotations.iter().find(|(key, _)| *key == PURPOSE)?;
        Some(purpose)
    }

    fn skeleton(&self, id: &Id) -> Node {
        let mut metadata = Node::map([("name", Node::string(id.name.clone()))]);
        if !id.namespace.is_empty() {
            metadata.set("namespace", Node::string(id.namespace.clone()));
        }
        if !self.labels.is_empty() {
            let labels = self.labels.iter().map(|(key, it)| (key, Node::string(it)));
            metadata.set("labels", Node::map(labels));
        }
        Node::map([
            ("apiVersion", Node::string("v1")),
            ("kind", Node::string(self.kind)),
            ("metadata", metadata),
        ])
    }

    fn fill(&self, root: &mut Node, ordering: &[(&'static str, String)]) {
        if let Some(annotations) = root.ensure(&["metadata", "annotations"]) {
            for (key, value) in self.annotations.iter().chain(ordering) {
                annotations.set(key, Node::string(value));
            }
        }
        for (key, content) in [("data", &self.data), ("binaryData", &self.binary_data)] {
            if content.is_null() {
                root.remove(key);
            } else {
                root.set(key, content.clone());
            }
        }
    }
}

/// One object to write.
struct Wanted {
    companion: Rc<Companion>,
    hooks: Option<HookGroup>,
    /// The positions of the objects that refer to it.
    users: Vec<usize>,
}

/// The companions of one installation.
pub(crate) struct Companions {
    /// What names start with, by namespace.
    prefixes: BTreeMap<String, String>,
    /// For every other namespace.
    prefix: String,
    /// Helm puts an object with no namespace in the release's, and does not tell a post-renderer which that is. If
    /// another workload names it, two objects of one name would meet there and fail the install.
    may_collide: bool,
    pub copies_for_hooks: bool,
    /// The namespace and the suffix of each companion of which one copy serves hooks and other workloads.
    shared: RefCell<Vec<(String, &'static str)>>,
    wanted: RefCell<BTreeMap<Id, Wanted>>,
}

impl Companions {
    pub fn named(name: &str, objects: &[Object]) -> Self {
        let workloads = || objects.iter().filter(|it| it.pod_template_keys().is_some());
        Self {
            prefixes: BTreeMap::new(),
            prefix: name.into(),
            may_collide: workloads().any(|it| !it.namespace().is_empty())
                && workloads().any(|it| it.namespace().is_empty() && helm_template(it).is_some()),
            copies_for_hooks: true,
            shared: RefCell::default(),
            wanted: RefCell::default(),
        }
    }

    /// For manifests that have no name. No two applications in a namespace have the same Helm release or workload, so
    /// the names come from one. `indirect_workloads` are the positions of the objects whose pods another controller makes.
    pub fn named_after_workloads(objects: &[Object], indirect_workloads: &[usize]) -> Self {
        let mut companions = Self::named(DEFAULT_PREFIX, objects);
        let rendered = objects.iter().filter(|it| is_companion(it));
        let rendered: HashSet<Id> = rendered.map(Object::id).collect();
        let indirect = indirect_workloads.iter().filter_map(|it| objects.get(*it));
        let direct = objects.iter().filter(|it| it.pod_template_keys().is_some());
        // Manifests that mount the bundle by hand, under the name that needs no workload, keep that name.
        let default = format!("{DEFAULT_PREFIX}-{BUNDLE_SUFFIX}");
        let used = direct.clone().flat_map(needs).map(|need| need.id);
        let used: HashSet<Id> = used.filter(|id| id.kind == "ConfigMap").collect();
        if used.iter().any(|id| *id.name == default)
            || (indirect.clone()).any(|it| mentions(&it.root, &|text| text == default))
        {
            return companions;
        }
        let release = direct.clone().filter_map(release_of).min();
        let mut candidates: Vec<_> = direct
            .chain(indirect.clone())
            .map(|it| (it, prefix_of(it)))
            .collect();
        if candidates.is_empty() {
            candidates.extend(
                objects
                    .iter()
                    .filter(|it| !is_companion(it))
                    .map(|it| (it, prefix_of(it))),
            );
        }
        // An object with no namespace may end up beside one that names it, so their names differ.
        let after_release = |workload: &Object| match workload.namespace() {
            "" => release.clone(),
            namespace => Some([release.as_deref()?, namespace].join("-")),
        };
        let more = (candidates.iter()).filter_map(|(it, _)| Some((*it, after_release(it)?)));
        candidates.extend(Vec::from_iter(more));
        candidates.retain(|(_, prefix)| prefix.len() < 200 && check_name(prefix).is_none());
        let mut named_by_hand = HashSet::new();
        indirect.for_each(|it| {
            it.root
                .visit_strings(&mut |_, _, text| _ = named_by_hand.insert(text))
        });
        // A name that a custom resource or an earlier render uses must stay. Then comes the one least likely to go.
        candidates.sort_by_cached_key(|(workload, prefix)| {
            let is_lasting = workload.group() == "apps" && HookGroup::of(workload).is_none();
            let name = format!("{prefix}-{BUNDLE_SUFFIX}");
            let is_earlier = |id: &Id| {
                let rest = id.name.strip_prefix(prefix.as_str());
                id.namespace == workload.namespace() && rest.is_some_and(|it| it.starts_with('-'))
            };
            (
                !named_by_hand.contains(name.as_str()),
                Reverse(rendered.iter().any(is_earlier).then_some(prefix.len())),
                after_release(workload).as_ref() != Some(prefix),
                !is_lasting,
                workload.name().len(),
                prefix.clone(),
            )
        });
        let own: HashSet<Id> = objects.iter().map(Object::id).chain(used).collect();
        for (rank, (workload, prefix)) in candidates.into_iter().enumerate() {
            let namespace = workload.namespace();
            let id = Id::config_map(namespace, &format!("{prefix}-{BUNDLE_SUFFIX}"));
            let is_taken = own.contains(&id) && !rendered.contains(&id);
            let prefix = prefix + if is_taken { "-fitout" } else { "" };
            if rank == 0 {
                companions.prefix.clone_from(&prefix);
            }
            companions
                .prefixes
                .entry(namespace.into())
                .or_insert(prefix);
        }
        companions.may_collide = false;
        companions
    }

    /// The name of the companion with this suffix in a namespace.
    pub fn name_in(&self, namespace: &str, suffix: &str) -> String {
        let prefix = self.prefixes.get(namespace).unwrap_or(&self.prefix);
        let is_in_release = self.may_collide && namespace.is_empty();
        let end = if is_in_release { "-release" } else { "" };
        format!("{prefix}-{suffix}{end}")
    }

    /// `None` unless the workload is a hook that needs copies of its own.
    pub fn hooks_of(&self, user: &Object) -> Option<HookGroup> {
        HookGroup::of(user).filter(|_| self.copies_for_hooks)
    }

    pub fn share_with_hooks(&self, namespace: &str, suffix: &'static str) {
        self.shared.borrow_mut().push((namespace.into(), suffix));
    }

    /// Which copy of a companion this workload is to use. `None` is the ordinary one.
    pub(super) fn copy_for(&self, user: &Object, suffix: &str) -> Option<HookGroup> {
        if (self.shared.borrow().iter()).any(|it| it.0 == user.namespace() && it.1 == suffix) {
            return Some(HookGroup::RELEASE);
        }
        self.hooks_of(user)
    }

    /// The name that this workload is to use.
    pub fn name_for(&self, user: &Object, suffix: &str) -> String {
        let copy = self.copy_for(user, suffix).map(HookGroup::suffix);
        self.name_in(user.namespace(), suffix) + &copy.unwrap_or_default()
    }

    pub(super) fn has(&self, namespace: &str, name: &str) -> bool {
        let is_wanted = |kind| {
            self.wanted
                .borrow()
                .contains_key(&Id::new("", kind, namespace, name))
        };
        is_wanted("ConfigMap") || is_wanted("Secret")
    }

    /// Has the companion written ahead of the object at `position`.
    pub fn add(
        &self,
        companion: &Rc<Companion>,
        namespace: &str,
        hooks: Option<HookGroup>,
        position: usize,
    ) -> Id {
        let copy = hooks.map(HookGroup::suffix).unwrap_or_default();
        let name = self.name_in(namespace, &companion.suffix) + &copy;
        let (id, mut wanted) = (
            Id::new("", companion.kind, namespace, &name),
            self.wanted.borrow_mut(),
        );
        let new = || Wanted {
            companion: companion.clone(),
            hooks,
            users: Vec::new(),
        };
        wanted
            .entry(id.clone())
            .or_insert_with(new)
            .users
            .push(position);
        id
    }

    /// Puts each companion ahead of its first user, so that it is applied before they restart.
    pub fn write(self, objects: &mut Vec<Object>, faults: &mut Vec<Diagnostic>) {
        let mut added = Vec::new();
        for (id, wanted) in self.wanted.into_inner() {
            let users = wanted.users.iter().filter_map(|it| objects.get(*it));
            let users: Vec<&Object> = users.collect();
            let ordering = match wanted.hooks {
                Some(group) => {
                    let is_its = |it: &&Object| it.is("", "Namespace") && it.name() == id.namespace;
                    let namespace = objects.iter().find(is_its);
                    faults.extend(namespace.and_then(|it| late_namespace(it, &users)));
                    group.annotations(&users)
                }
                None => Vec::from_iter(early_wave(&users)),
            };
            faults.extend(check_name(&id.name));
            match (objects.iter_mut()).find(|it| it.name() == id.name && it.id() == id) {
                Some(earlier) if is_companion(earlier) => {
                    wanted.companion.fill(&mut earlier.root, &ordering)
                }
                Some(other) => faults.push(name_taken(other)),
                None => {
                    let mut root = wanted.companion.skeleton(&id);
                    wanted.companion.fill(&mut root, &ordering);
                    added.push((wanted.users.into_iter().min(), Object::generated(root)));
                }
            }
        }
        // From the last to the first, so that the positions of those still to come stay true.
        added.sort_by_key(|(position, _)| *position);
        for (position, object) in added.into_iter().rev() {
            objects.insert(position.unwrap_or_default(), object);
        }
    }
}

/// Removes the companions of an earlier render that `before` referred to, and that nothing refers to now.
pub(crate) fn drop_replaced_companions(before: &HashSet<Id>, objects: &mut Vec<Object>) {
    if !before.is_empty() {
        let used = used_companions(objects);
        objects.retain(|it| !before.contains(&it.id()) || used.contains(&it.id()));
    }
}

/// Those that hold variables or a truststore. Others may mount a bundle by hand.
pub(crate) fn used_companions(objects: &[Object]) -> HashSet<Id> {
    let rendered = objects.iter().filter(|it| it.annotation(PURPOSE).is_some());
    let rendered: HashSet<Id> = rendered.map(Object::id).collect();
    if rendered.is_empty() {
        return rendered;
    }
    let used = objects.iter().flat_map(needs).map(|need| need.id);
    used.filter(|id| rendered.contains(id)).collect()
}

pub(crate) fn is_companion(object: &Object) -> bool {
    matches!(object.kind(), "ConfigMap" | "Secret")
        && (object.annotation(PURPOSE).is_some() || object.annotation(BUNDLE_HASH).is_some())
}

/// Workloads of two kinds may share a name.
fn prefix_of(workload: &Object) -> String {
    let id = workload.id();
    let name = id.name.trim_end_matches(['-', '.']);
    match workload.kind() {
        "Deployment" => name.into(),
        kind => format!("{name}-{}", kind.to_ascii_lowercase()),
    }
}

/// `RELEASE-CHART`, which stays as workloads come and go. A label counts only if the workload is named after it, as
/// some charts give every release the same one.
fn release_of(workload: &Object) -> Option<String> {
    let label = |key| workload.root.str_at(&["metadata", "labels", key]);
    let release = label("app.kubernetes.io/instance").or_else(|| label("release"))?;
    // `helm template` says this when it is given no name.
    if release == "release-name" || !workload.name().starts_with(release) {
        return None;
    }
    let template = helm_template(workload)?;
    Some([release, template.split_once('/')?.0].join("-"))
}

/// Helm 4 gives a post-renderer the template's path in an annotation, and Helm 3 in a comment.
fn helm_template(workload: &Object) -> Option<String> {
    let text = workload.text();
    let comment = || {
        text.lines()
            .find_map(|line| line.strip_prefix("# Source: "))
    };
    workload
        .annotation(HELM_TEMPLATE)
        .or_else(comment)
        .map(String::from)
}

fn name_taken(other: &Object) -> Diagnostic {
    let message = format!(
        "the manifests have a {} of their own, and Fitout needs that name",
        other.id().label()
    );
    let fault = Diagnostic::error(Code::CaConfigMapTaken, message);
    fault.fix(Fix::RenameBundle).at(&other.located().location())
}
