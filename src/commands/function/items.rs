//! The items of a ResourceList, as the files of a request.

use crate::input::DEFAULT_SYSTEM_NAMESPACE;
use crate::model::{Blueprint, File, GROUP, Options, Request};
use crate::object::{DEFAULT_NAMESPACE, Object, Scopes};
use crate::yaml::{Document, Node};
use std::collections::{HashMap, HashSet};

pub(super) struct Items {
    /// In the order given, each with the name of its file in the request.
    pub all: Vec<(String, Object)>,
    /// A local Blueprint renders objects of its own, and the other items pass through.
    pub has_blueprint: bool,
}

pub(super) fn is_local(object: &Object) -> bool {
    let marker = object.root.at(&[
        "metadata",
        "annotations",
        "config.kubernetes.io/local-config",
    ]);
    marker
        .and_then(Node::text)
        .is_some_and(|text| text != "false")
}

/// Whether it is another tool's file, such as a Kustomization, a Kptfile or a `skaffold.yaml`. kpt sends every file
/// of a package that has a `kind`, and these never reach a cluster.
pub(super) fn is_tool_settings(item: &Document) -> bool {
    let object = Object::generated(item.root.clone());
    let is_typed = !object.kind().is_empty() && !object.api_version().is_empty();
    // An object of a kind that clusters serve must have a name, and lacking one is an error.
    let has_name = ["name", "generateName"]
        .iter()
        .any(|key| item.root.at(&["metadata", key]).is_some());
    let is_never_applied = || !has_name && Scopes::default().known(&object).is_none();
    is_typed
        && (matches!(object.group(), "kustomize.config.k8s.io" | "skaffold")
            || object.is("kpt.dev", "Kptfile")
            || object.root.get("items").is_none() && is_never_applied())
}

impl Items {
    pub fn new(objects: Vec<Object>) -> Self {
        let has_blueprint = objects
            .iter()
            .any(|object| is_local(object) && object.is(GROUP, "Blueprint"));
        let mut counts: HashMap<String, usize> = HashMap::new();
        let named = objects.into_iter().map(|object| {
            let label = object.id().label().replace('/', ":");
            let count = *counts
                .entry(label.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            (
                if count == 1 {
                    label
                } else {
                    format!("{label} ({count})")
                },
                object,
            )
        });
        Self {
            all: named.collect(),
            has_blueprint,
        }
    }

    pub fn request(&self, mut options: Options, now: String) -> Request {
        let (local, others): (Vec<_>, Vec<_>) =
            self.all.iter().partition(|(_, object)| is_local(object));
        let blueprints = local
            .iter()
            .filter(|(_, object)| object.is(GROUP, "Blueprint"));
        let blueprints =
            blueprints.map(|(_, object)| Blueprint::read(&as_written(object), &mut Vec::new()));
        let configurations: HashSet<String> = blueprints
            .chain([Blueprint::implicit()])
            .map(|it| it.config_map())
            .collect();
        let system = options
            .system_namespace
            .as_deref()
            .unwrap_or(DEFAULT_SYSTEM_NAMESPACE);
        let context = local.iter().map(|(name, object)| {
            File::new(
                name,
                in_system_namespace(as_written(object), &configurations, system)
                    .text()
                    .as_bytes(),
            )
        });
        let context: Vec<File> = context.collect();
        if self.has_blueprint {
            return Request {
                files: context,
                options,
                now: Some(now),
                ..Request::default()
            };
        }
        // Blueprints and Operands that are not local are on their way to a controller.
        options.plain |= others.iter().any(|(_, object)| object.group() == GROUP);
        let files = others
            .iter()
            .map(|(name, object)| File::new(name, object.text().as_bytes()))
            .collect();
        Request {
            files,
            context,
            options,
            now: Some(now),
            ..Request::default()
        }
    }
}

/// What a field was before kustomize first changed it.
fn original<'a>(object: &'a Object, record: &str) -> Option<&'a str> {
    object
        .annotation(&format!("internal.config.kubernetes.io/{record}"))?
        .split(',')
        .next()
}

/// `namePrefix` renames local objects too, after which nothing would find them.
fn as_written(object: &Object) -> Object {
    let mut restored = object.clone();
    if let Some((name, metadata)) =
        original(object, "previousNames").zip(restored.root.get_mut("metadata"))
    {
        metadata.set("name", Node::string(name));
    }
    restored
}

/// kustomize's `namespace` moves local objects too. This puts the system namespace's ConfigMaps back.
fn in_system_namespace(
    mut object: Object,
    configurations: &HashSet<String>,
    system: &str,
) -> Object {
    let was_in_system = original(&object, "previousNamespaces").is_some_and(|namespace| {
        namespace == system
            || namespace == DEFAULT_NAMESPACE && configurations.contains(object.name())
    });
    if was_in_system
        && object.is("", "ConfigMap")
        && let Some(metadata) = object.root.get_mut("metadata")
    {
        metadata.set("namespace", Node::string(system));
    }
    object
}
