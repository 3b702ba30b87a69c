//! Which changes pods have proven.

use crate::model::{Proofs, RolloutChange};

/// Of each list. Forgetting a proof costs only another soak.
const MOST_REMEMBERED: usize = 2000;
const IMAGE: &str = "image";

impl RolloutChange {
    /// Anything but an image. A later change of the same kind may still carry what was wrong with this one.
    pub(in crate::cluster) fn setting(kind: &str, key: String) -> Self {
        let group = kind.into();
        Self { key, group }
    }

    pub(in crate::cluster) fn is_image(&self) -> bool {
        self.group.starts_with(IMAGE)
    }
}

impl Proofs {
    /// The images that one edit has brought form a group, as one mistake can spoil them all.
    pub(in crate::cluster) fn image(&mut self, key: String, edit: &str) -> RolloutChange {
        let edit = self.edits.get(&key).map_or(edit, String::as_str).to_owned();
        if self.edits.len() < MOST_REMEMBERED && !self.is_proven(&key) {
            self.edits.insert(key.clone(), edit.clone());
        }
        let group = format!("{IMAGE} {edit}");
        RolloutChange { key, group }
    }

    pub(in crate::cluster) fn is_proven(&self, key: &str) -> bool {
        self.proven.contains(key)
    }

    pub(in crate::cluster) fn prove(&mut self, key: &str) {
        self.tried.retain(|tried| tried != key);
        self.edits.remove(key);
        if self.proven.len() >= MOST_REMEMBERED && !self.is_proven(key) {
            self.proven.pop_first();
        }
        self.proven.insert(key.into());
    }

    /// It stays in doubt even if those that have tried it are deleted.
    pub(super) fn note_failure(&mut self, key: &str) {
        if !self.is_proven(key) && self.tried.iter().all(|tried| tried != key) {
            self.tried.push(key.into());
        }
    }
}
