//! Where in a container the bundle can be mounted.

use super::names::{FALLBACK_PATH, MOUNT_PATH};
use crate::object::name_of;
use crate::yaml::Node;

/// The kubelet makes the directory for a nested mount in these volumes. In any other, the runtime has to: that fails
/// if the volume is read-only, and leaves a stray directory in it otherwise.
const NESTABLE_VOLUMES: [&str; 4] = ["configMap", "secret", "projected", "downwardAPI"];

pub(super) enum MountPath<'a> {
    Usual,
    /// The volume of this mount covers the usual path.
    Fallback(&'a Node),
    /// This mount or device is at or under the bundle's path.
    Taken(&'a Node),
}

pub(super) fn choose_path<'a>(container: &'a Node, volumes: &[Node], ours: &str) -> MountPath<'a> {
    let mounts = || {
        container
            .items_at(&["volumeMounts"])
            .iter()
            .filter(|mount| name_of(mount) != ours)
    };
    let devices = container.items_at(&["volumeDevices"]);
    let at_or_under = |path| (mounts().chain(devices)).find(|it| is_within(path_of(it), path));
    if let Some(mount) = at_or_under(MOUNT_PATH) {
        return MountPath::Taken(mount);
    }
    let above = mounts()
        .filter(|mount| !path_of(mount).is_empty() && is_within(MOUNT_PATH, path_of(mount)));
    match above.max_by_key(|mount| segments(path_of(mount)).count()) {
        Some(parent) if !can_nest_in(parent, volumes) => {
            at_or_under(FALLBACK_PATH).map_or(MountPath::Fallback(parent), MountPath::Taken)
        }
        _ => MountPath::Usual,
    }
}

pub(super) fn path_of(mount: &Node) -> &str {
    (mount
        .str_at(&["mountPath"])
        .or(mount.str_at(&["devicePath"])))
    .unwrap_or_default()
}

pub(super) fn is_within(path: &str, directory: &str) -> bool {
    let mut path = segments(path);
    segments(directory).all(|segment| path.next() == Some(segment))
}

/// The kubelet takes `etc/ssl` and `/etc//ssl/` for `/etc/ssl`.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/')
        .filter(|segment| !matches!(*segment, "" | "."))
}

/// The kubelet makes the directory at the top of the volume, where a mount with a `subPath` does not see it.
fn can_nest_in(mount: &Node, volumes: &[Node]) -> bool {
    let has_sub_path = ["subPath", "subPathExpr"]
        .iter()
        .any(|key| mount.str_at(&[key]).is_some_and(|it| !it.is_empty()));
    let is_nestable = |volume: &Node| {
        NESTABLE_VOLUMES
            .iter()
            .any(|kind| volume.get(kind).is_some_and(Node::is_map))
    };
    !has_sub_path
        && volumes
            .iter()
            .any(|volume| name_of(volume) == name_of(mount) && is_nestable(volume))
}
