//! The labels that a new version changes on every object.

use super::{Diff, LabelChange};
use crate::object::{Id, Object};

const VERSION_LABELS: [&str; 3] = ["app.kubernetes.io/version", "chart", "helm.sh/chart"];

impl Diff {
    /// Lists the version labels that change, and gives `old` with their new values. A pod template's are not among them.
    pub(super) fn take_version_labels(&mut self, id: &Id, old: &Object, new: &Object) -> Object {
        let mut relabelled = old.clone();
        for key in VERSION_LABELS {
            let path = ["metadata", "labels", key];
            let (Some(from), Some(to)) = (old.root.str_at(&path), new.root.str_at(&path)) else {
                continue;
            };
            if from == to {
                continue;
            }
            if let Some((own, value)) = relabelled.root.ensure(&path).zip(new.root.at(&path)) {
                own.clone_from(value);
            }
            self.add_label(LabelChange {
                key: key.into(),
                from: from.into(),
                to: to.into(),
                objects: vec![id.to_string()],
            });
        }
        relabelled
    }

    pub(crate) fn add_label(&mut self, change: LabelChange) {
        let found = self.labels.binary_search_by(|it| {
            (&it.key, &it.from, &it.to).cmp(&(&change.key, &change.from, &change.to))
        });
        match found.map(|at| self.labels.get_mut(at)) {
            Ok(Some(known)) => known.objects.extend(change.objects),
            Ok(None) => {}
            Err(at) => self.labels.insert(at, change),
        }
    }
}
