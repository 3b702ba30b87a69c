//! Gives pod templates the bundle: a volume, mounts, variables and the hash. What is there already is kept.

use super::client::Variable;
use super::names::{HASH_ANNOTATION, MOUNT_PATH, VOLUME};
use super::referenced::{ObjectsById, referenced_objects};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::object::{Id, Object};
use crate::trust::inputs::TrustInputs;
use crate::yaml::Node;

/// Ephemeral containers cannot be part of a template.
const LISTS: [&str; 2] = ["initContainers", "containers"];

pub(in crate::trust) struct Mounter<'a> {
    inputs: &'a TrustInputs<'a>,
    config_map: String,
    sha256: &'a str,
    variables: &'a [Variable],
}

/// One workload, as it was before this step.
struct Workload<'a> {
    workload: &'a Object,
    manifests: &'a ObjectsById<'a>,
    found: &'a mut Vec<Diagnostic>,
}

impl Workload<'_> {
    fn conflict(&mut self, code: Code, node: &Node, message: String, help: String) {
        self.found.push(Diagnostic::warning(code, message).help(help).at(&self.workload.locate(node).location()));
    }

    fn label(&self, container: &Node) -> String {
        format!("container `{}` of {}", name_of(container), self.workload.id().label())
    }
}

impl<'a> Mounter<'a> {
    pub fn new(inputs: &'a TrustInputs<'a>, sha256: &'a str, variables: &'a [Variable]) -> Self {
        Self { inputs, config_map: inputs.config_map_name(), sha256, variables }
    }

    /// Returns the positions of the objects that mount the bundle.
    pub fn mount_all(&self, objects: &mut [Object], found: &mut Vec<Diagnostic>) -> Vec<usize> {
        self.check_scope(objects, found);
        let manifests = &referenced_objects(objects);
        let edited: Vec<(usize, Node)> = (objects.iter().enumerate())
            .filter_map(|(position, workload)| {
                Some((position, self.mount(&mut Workload { workload, manifests, found })?))
            })
            .collect();
        let positions = edited.iter().map(|(position, _)| *position).collect();
        for (position, root) in edited {
            if let Some(object) = objects.get_mut(position) {
                object.root = root;
            }
        }
        positions
    }

    /// Warns where the bundle was surely meant to go, and does not.
    fn check_scope(&self, objects: &[Object], found: &mut Vec<Diagnostic>) {
        let specs = objects.iter().filter_map(|object| object.root.at(object.pod_template_keys()?)?.get("spec"));
        let names: Vec<&str> =
            specs.flat_map(|spec| LISTS.iter().flat_map(|list| spec.items_at(&[list]))).map(name_of).collect();
        let warning = |message: String| Diagnostic::warning(Code::CaNotMounted, message);
        let by_hand = format!("mount ConfigMap `{}` at {MOUNT_PATH} yourself", self.config_map);
        if names.is_empty() {
            found.push(warning("no workload mounts the CA bundle".into()).help(&by_hand).at(&self.inputs.located()));
        }
        let located = self.inputs.blueprint.located.keys(&["trust", "containers"]);
        for (index, name) in self.inputs.blueprint.spec.trust.containers.iter().enumerate() {
            if !names.contains(&name.as_str()) {
                let unknown = warning(format!("`trust.containers` names `{name}`, and no container has that name"));
                found.push(unknown.suggest(name, names.iter().copied()).at(&located.index(index).location()));
            }
        }
        for object in objects
            .iter()
            .filter(|object| object.pod_template_keys().is_none() && !object.apparent_pod_templates().is_empty())
        {
            let message = format!("the pods that {} describes do not get the CA bundle", object.id().label());
            found.push(warning(message).help(&by_hand).at(&object.located().location()));
        }
    }

    /// The workload's new tree, if any of its containers mounts the bundle.
    fn mount(&self, target: &mut Workload<'_>) -> Option<Node> {
        let keys = target.workload.pod_template_keys()?;
        let mut root = target.workload.root.clone();
        let template = keys.iter().try_fold(&mut root, |node, key| node.get_mut(key))?;
        let is_ours = template.at(&["metadata", "annotations", HASH_ANNOTATION]).is_some();
        let spec = template.get_mut("spec")?;
        let chosen = &self.inputs.blueprint.spec.trust.containers;
        let is_chosen = |container: &Node| chosen.is_empty() || chosen.iter().any(|name| name == name_of(container));
        if !LISTS.iter().flat_map(|list| spec.items_at(&[list])).any(is_chosen) {
            return None;
        }
        self.add_volume(spec, is_ours, target)?;
        let mut is_mounted = false;
        for list in LISTS {
            for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
                if is_chosen(container) && add_mount(container, target).is_some() {
                    self.add_variables(container, target);
                    is_mounted = true;
                }
            }
        }
        let annotations = template.ensure(&["metadata", "annotations"]).filter(|node| node.is_map() || node.is_null());
        match annotations {
            Some(annotations) => annotations.set(HASH_ANNOTATION, Node::string(self.sha256)),
            None => target.found.push(malformed(
                target.workload,
                &target.workload.root,
                "the pod's annotations",
                "a mapping",
            )),
        }
        is_mounted.then_some(root)
    }

    fn add_volume(&self, spec: &mut Node, is_ours: bool, target: &mut Workload<'_>) -> Option<()> {
        let volumes = list_in(spec, "volumes", target)?;
        let source = Node::map([("name", Node::string(&self.config_map))]);
        match volumes.items_mut().iter_mut().find(|volume| name_of(volume) == VOLUME) {
            None => volumes.push(Node::map([("name", Node::string(VOLUME)), ("configMap", source)])),
            Some(volume) if volume.str_at(&["configMap", "name"]) == Some(&self.config_map) => {}
            Some(volume) if is_ours && volume.get("configMap").is_some() => volume.set("configMap", source),
            Some(volume) => {
                let workload = target.workload.id().label();
                let message = format!("{workload} has a volume `{VOLUME}` of its own, and does not get the CA bundle");
                target.conflict(Code::CaMountConflict, volume, message, "rename that volume".into());
                return None;
            }
        }
        Some(())
    }

    fn add_variables(&self, container: &mut Node, target: &mut Workload<'_>) -> Option<()> {
        for Variable { name, value } in self.variables {
            let own = container.items_at(&["env"]).iter().rfind(|variable| name_of(variable) == *name);
            if own.and_then(|own| own.str_at(&["value"])).is_some_and(|own| holds_words(own, value)) {
                continue;
            }
            match own.or_else(|| self.importer(container, name, target)) {
                Some(node) => {
                    let message = format!("{} sets {name} itself, and keeps its own value", target.label(container));
                    let help = format!("remove it to use the CA bundle, or give it `{value}`");
                    target.conflict(Code::CaVariableConflict, node, message, help);
                }
                None => list_in(container, "env", target)?
                    .push(Node::map([("name", Node::string(*name)), ("value", Node::string(*value))])),
            }
        }
        Some(())
    }

    /// The `envFrom` entry that is known to set a variable. An `env` entry of ours would override it.
    fn importer<'n>(&self, container: &'n Node, variable: &str, target: &Workload<'_>) -> Option<&'n Node> {
        let sets = |import: &Node, field, kind| {
            let key = variable.strip_prefix(import.str_at(&["prefix"]).unwrap_or_default())?;
            let id = Id::new("", kind, target.workload.namespace(), import.str_at(&[field, "name"])?);
            // Only the manifests count: hosts differ in what else they load, and must give the same result.
            let source = target.manifests.get(&id)?;
            ["data", "stringData"].iter().find_map(|field| source.root.at(&[field, key]).map(drop))
        };
        (container.items_at(&["envFrom"]).iter()).find(|import| {
            sets(import, "configMapRef", "ConfigMap").or_else(|| sets(import, "secretRef", "Secret")).is_some()
        })
    }
}

/// A directory mount, as one with `subPath` never sees an update.
fn add_mount(container: &mut Node, target: &mut Workload<'_>) -> Option<()> {
    let label = target.label(container);
    let mounts = list_in(container, "volumeMounts", target)?;
    let in_the_way = |mount: &&Node| {
        let path = mount.str_at(&["mountPath"]).unwrap_or_default();
        path.strip_prefix(MOUNT_PATH).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if let Some(other) = mounts.items().iter().filter(in_the_way).find(|mount| name_of(mount) != VOLUME) {
        let message =
            format!("{label} mounts volume `{}` at {MOUNT_PATH}, and does not get the CA bundle", name_of(other));
        target.conflict(Code::CaMountConflict, other, message, "remove that mount, or move it to another path".into());
        return None;
    }
    if !mounts.items().iter().any(|mount| in_the_way(&mount)) {
        let (name, path) = (Node::string(VOLUME), Node::string(MOUNT_PATH));
        mounts.push(Node::map([("name", name), ("mountPath", path), ("readOnly", Node::boolean(true))]));
    }
    Some(())
}

/// The list under `key`, which is added when it is missing.
fn list_in<'n>(parent: &'n mut Node, key: &str, target: &mut Workload<'_>) -> Option<&'n mut Node> {
    let list = parent.ensure(&[key])?;
    if !list.is_list() && !list.is_null() {
        target.found.push(malformed(target.workload, list, &format!("`{key}`"), "a list"));
        return None;
    }
    Some(list)
}

fn malformed(workload: &Object, node: &Node, field: &str, expected: &str) -> Diagnostic {
    let message = format!("the CA bundle cannot be added to {}: {field} must be {expected}", workload.id().label());
    Diagnostic::error(Code::ObjectInvalid, message)
        .help(format!("write it as {expected}"))
        .at(&workload.locate(node).location())
}

fn name_of(node: &Node) -> &str {
    node.str_at(&["name"]).unwrap_or_default()
}

/// Java's options may have ours among them.
fn holds_words(text: &str, words: &str) -> bool {
    words.split(' ').all(|word| text.split_whitespace().any(|own| own == word))
}
