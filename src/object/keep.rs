//! The objects that outlive their Operand, as far as a manifest can tell.

use super::generated::GENERATE;
use super::{Id, Object};

pub(crate) const KEEP: &str = "fitout.dev/keep";
const HELM_POLICY: &str = "helm.sh/resource-policy";

/// Whether a label or an annotation asks for its object to be kept. Only "false" does not, so a typo loses nothing.
pub(crate) fn is_keep_marker(key: &str, value: &str) -> bool {
    match key {
        KEEP => value != "false",
        GENERATE => true,
        HELM_POLICY => value.trim().eq_ignore_ascii_case("keep"),
        _ => false,
    }
}

impl Id {
    /// Whether it stands for stored bytes that the manifests cannot bring back.
    pub fn is_storage(&self) -> bool {
        matches!(
            (&*self.group, &*self.kind),
            ("", "PersistentVolumeClaim" | "PersistentVolume")
                | (
                    "snapshot.storage.k8s.io",
                    "VolumeSnapshot" | "VolumeSnapshotContent"
                )
        )
    }

    /// Whether deleting it would delete other objects, which need not be the Operand's.
    pub fn holds_objects(&self) -> bool {
        matches!(
            (&*self.group, &*self.kind),
            ("", "Namespace") | ("apiextensions.k8s.io", _)
        )
    }

    pub fn is_never_deleted(&self) -> bool {
        self.is_storage() || self.holds_objects()
    }
}

impl Object {
    pub fn is_never_deleted(&self) -> bool {
        let mut markers = ["labels", "annotations"]
            .into_iter()
            .flat_map(|key| self.root.entries_at(&["metadata", key]));
        self.id().is_never_deleted()
            || markers.any(|it| is_keep_marker(&it.key, it.value.text().unwrap_or_default()))
    }
}
