//! Gives one pod template the bundle: a volume, mounts, variables and the hash. What is there already is kept.

use super::mount_path::{MountPath, choose_path, is_within, path_of};
use super::names::{FALLBACK_PATH, MOUNT_PATH};
use super::variables::{SOURCE_PURPOSE, follow_mount, point_at_bundle, without_bundle};
use crate::diagnostic::Code;
use crate::model::Blueprint;
use crate::model::clients::JAVA;
use crate::object::{
    BUNDLE_HASH, Object, PodEditor, TEMPLATE_CONTAINER_LISTS, empty_source, name_of,
    restore_renamed, source_of,
};
use crate::yaml::Node;

pub(super) struct Mounter<'a> {
    pub editor: PodEditor<'a>,
    /// The bundle's, and then the truststore's if that is another.
    pub config_maps: Vec<String>,
    pub volume: &'a str,
    pub sha256: &'a str,
    pub variables: &'a [&'static str],
    /// The containers that get the bundle. Empty means all.
    pub containers: &'a [String],
}

#[derive(Default)]
pub(super) struct Mounted {
    /// The workload's new tree.
    pub root: Node,
    /// Those that point at the bundle in at least one container.
    pub variables: Vec<String>,
    /// A phrase for each path at which it is mounted.
    pub paths: Vec<String>,
}

impl Mounter<'_> {
    /// `None` when a conflict, which is then reported, keeps the bundle from every container.
    pub fn mount(&mut self) -> Option<Mounted> {
        let workload = self.editor.workload;
        let (mut root, mut mounted) = (workload.root.clone(), Mounted::default());
        let template = workload.pod_template_in(&mut root)?;
        let is_rendered = template
            .at(&["metadata", "annotations", BUNDLE_HASH])
            .is_some();
        let spec = template.get_mut("spec")?;
        let volumes = self.add_volume(spec, is_rendered)?;
        for list in TEMPLATE_CONTAINER_LISTS {
            for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
                if is_chosen(container, self.containers) {
                    self.mount_in(container, volumes.items(), &mut mounted);
                }
            }
        }
        match template
            .ensure(&["metadata", "annotations"])
            .filter(|node| node.is_map() || node.is_null())
        {
            Some(annotations) => annotations.set(BUNDLE_HASH, Node::string(self.sha256)),
            None => {
                self.editor
                    .report_malformed(&workload.root, "the pod's annotations", "a mapping")
            }
        }
        (!mounted.paths.is_empty()).then_some(Mounted { root, ..mounted })
    }

    /// Returns the pod's volumes.
    fn add_volume(&mut self, spec: &mut Node, is_rendered: bool) -> Option<Node> {
        let volumes = self.editor.list_in(spec, "volumes")?;
        let reference = |name: &String| Node::map([("name", Node::string(name))]);
        let (field, source) = match self.config_maps.as_slice() {
            [only] => ("configMap", reference(only)),
            several => {
                let sources = several
                    .iter()
                    .map(|it| Node::map([("configMap", reference(it))]));
                ("projected", Node::map([("sources", Node::list(sources))]))
            }
        };
        match (volumes.items_mut().iter_mut()).find(|volume| name_of(volume) == self.volume) {
            None => volumes.push(Node::map([
                ("name", Node::string(self.volume)),
                (field, source),
            ])),
            Some(volume) if config_maps_in(volume) == self.config_maps => {}
            Some(volume)
                if (config_maps_in(volume).first()).is_some_and(|it| {
                    is_rendered || self.config_maps.iter().any(|ours| ours == it)
                }) =>
            {
                volume.retain_entries(|entry| entry.key == "name" || entry.key == field);
                volume.set(field, source)
            }
            Some(volume) => {
                let workload = self.editor.workload.id().label();
                let message = format!(
                    "{workload} has a volume `{}` of its own, and does not get the CA bundle",
                    self.volume
                );
                self.editor
                    .warn(Code::CaMountConflict, volume, message, "rename that volume");
                return None;
            }
        }
        Some(volumes.clone())
    }

    fn mount_in(
        &mut self,
        container: &mut Node,
        volumes: &[Node],
        mounted: &mut Mounted,
    ) -> Option<()> {
        let (path, other_path, phrase) = match choose_path(container, volumes, self.volume) {
            MountPath::Usual => (MOUNT_PATH, FALLBACK_PATH, format!("at {MOUNT_PATH}")),
            MountPath::Fallback(parent) => {
                let (name, volume, covered) =
                    (name_of(container), name_of(parent), path_of(parent));
                let phrase = format!(
                    "at {FALLBACK_PATH} in container `{name}`, whose volume `{volume}` covers {covered}"
                );
                (FALLBACK_PATH, MOUNT_PATH, phrase)
            }
            MountPath::Taken(other) => {
                let (label, volume, path) =
                    (self.editor.label(container), name_of(other), path_of(other));
                let message = format!(
                    "{label} mounts volume `{volume}` at {path}, and does not get the CA bundle"
                );
                self.editor.warn(
                    Code::CaMountConflict,
                    other,
                    message,
                    "remove that mount, or move it to another path",
                );
                return None;
            }
        };
        let mounts = self.editor.list_in(container, "volumeMounts")?;
        let volume = self.volume;
        let is_ours_at =
            |mount: &Node, path| name_of(mount) == volume && is_within(path_of(mount), path);
        if !mounts.items().iter().any(|mount| is_ours_at(mount, path)) {
            match mounts
                .items_mut()
                .iter_mut()
                .find(|mount| is_ours_at(mount, other_path))
            {
                Some(earlier) => earlier.set("mountPath", Node::string(path)),
                // A directory mount, as one with `subPath` never sees an update.
                None => mounts.push(Node::map([
                    ("name", Node::string(self.volume)),
                    ("mountPath", Node::string(path)),
                    ("readOnly", Node::boolean(true)),
                ])),
            }
        }
        follow_mount(container, other_path, path);
        for name in point_at_bundle(&mut self.editor, container, self.variables, path) {
            if !mounted.variables.iter().any(|it| it == name) {
                mounted.variables.push(name.into());
            }
        }
        if !mounted.paths.contains(&phrase) {
            mounted.paths.push(phrase);
        }
        Some(())
    }
}

/// The names of the ConfigMaps that a volume shows.
pub(super) fn config_maps_in(volume: &Node) -> Vec<&str> {
    let sources = [volume]
        .into_iter()
        .chain(volume.items_at(&["projected", "sources"]));
    sources
        .filter_map(|it| it.str_at(&["configMap", "name"]))
        .collect()
}

pub(super) fn is_chosen(container: &Node, chosen: &[String]) -> bool {
    chosen.is_empty() || chosen.iter().any(|name| name == name_of(container))
}

/// The workload's tree without what an earlier render added. `None` if it added nothing.
pub(super) fn unmount(workload: &Object, volume: &str) -> Option<Node> {
    workload.root.at(workload.pod_template_keys()?)?.at(&[
        "metadata",
        "annotations",
        BUNDLE_HASH,
    ])?;
    let mut root = workload.root.clone();
    let template = workload.pod_template_in(&mut root)?;
    let metadata = template.get_mut("metadata")?;
    metadata.get_mut("annotations")?.remove(BUNDLE_HASH);
    metadata
        .retain_entries(|entry| entry.key != "annotations" || !entry.value.entries().is_empty());
    remove_from(template.get_mut("spec")?, volume, &|it| {
        name_of(it) == volume
    });
    Some(root)
}

/// A Blueprint that names the volume may write it into its manifests, to fix where it stands. Where no bundle has been
/// mounted, it is taken out again.
pub(crate) fn drop_unused_bundle(blueprint: &Blueprint, objects: &mut [Object]) {
    let Some(volume) = &blueprint.spec.trust.volume else {
        return;
    };
    for workload in objects {
        let Some(keys) = workload.pod_template_keys() else {
            continue;
        };
        let is_bundle = |it: &Node| {
            name_of(it) == volume
                && it
                    .str_at(&["configMap", "name"])
                    .is_some_and(|name| name.ends_with("-ca-bundle"))
        };
        let is_unused = |template: &Node| {
            template
                .at(&["metadata", "annotations", BUNDLE_HASH])
                .is_none()
                && template
                    .items_at(&["spec", "volumes"])
                    .iter()
                    .any(is_bundle)
        };
        if workload.root.at(keys).is_some_and(is_unused) {
            workload
                .root
                .ensure(&[keys, &["spec"]].concat())
                .into_iter()
                .for_each(|spec| remove_from(spec, volume, &is_bundle));
        }
    }
}

/// A volume of the user's may share the name or the path. It keeps its mounts, and the variables that point into them.
fn remove_from(spec: &mut Node, volume: &str, is_bundle: &dyn Fn(&Node) -> bool) {
    rewrite_list(spec, "volumes", &|it| (!is_bundle(it)).then(|| it.clone()));
    let has_namesake = spec
        .items_at(&["volumes"])
        .iter()
        .any(|it| name_of(it) == volume);
    let is_at_our_path = |mount: &Node| [MOUNT_PATH, FALLBACK_PATH].contains(&path_of(mount));
    let is_ours =
        |mount: &Node| name_of(mount) == volume && (!has_namesake || is_at_our_path(mount));
    for list in TEMPLATE_CONTAINER_LISTS {
        for container in spec.get_mut(list).map(Node::items_mut).unwrap_or_default() {
            let had_ours = container.items_at(&["volumeMounts"]).iter().any(is_ours);
            rewrite_list(container, "volumeMounts", &|it| {
                (!is_ours(it)).then(|| it.clone())
            });
            let taken = container
                .items_at(&["volumeMounts"])
                .iter()
                .filter(|it| is_at_our_path(it));
            let taken = Vec::from_iter(taken.map(|it| path_of(it).to_owned()));
            if had_ours || taken.is_empty() {
                rewrite_list(container, "env", &|it| {
                    let value = it.str_at(&["value"]).unwrap_or_default();
                    match taken.iter().any(|path| value.contains(path)) {
                        true => Some(it.clone()),
                        false => own_part_of(it),
                    }
                });
                restore_renamed(container);
                remove_sources(container);
            }
        }
    }
}

fn remove_sources(container: &mut Node) {
    let (paths, java) = (format!("-{SOURCE_PURPOSE}-"), empty_source(JAVA));
    let has_options = container
        .items_at(&["env"])
        .iter()
        .any(|it| name_of(it) == JAVA);
    rewrite_list(container, "envFrom", &|entry| {
        let (_, name) = source_of(entry);
        let hash = name.rsplit_once(&paths).and_then(|(_, rest)| rest.get(..6));
        let is_ours = hash.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))
            || !has_options && name.contains(&java.suffix);
        (!is_ours).then(|| entry.clone())
    });
}

fn own_part_of(variable: &Node) -> Option<Node> {
    let mut own = variable.clone();
    match without_bundle(
        name_of(variable),
        variable.str_at(&["value"]).unwrap_or_default(),
    ) {
        Some(rest) if rest.is_empty() => return None,
        Some(rest) => own.set("value", Node::string(rest)),
        None => {}
    }
    Some(own)
}

/// A list that becomes empty is removed.
fn rewrite_list(parent: &mut Node, key: &str, rewrite: &dyn Fn(&Node) -> Option<Node>) {
    let items: Vec<Node> = parent.items_at(&[key]).iter().filter_map(rewrite).collect();
    if items.is_empty() {
        parent.remove(key);
    } else if items != parent.items_at(&[key]) {
        parent.set(key, Node::list(items));
    }
}
