//! How one running pod compares with what a revision would give it.

use super::fit::FittedPod;
use super::record::{POLICY, REVISION, Record};
use super::revision::Revision;
use crate::diagnostic::{Diagnostic, Severity};
use crate::image::OverrideUse;
use crate::model::Cause;
use crate::object::Object;

pub(crate) struct PodState {
    pub policy: String,
    /// Empty when it is current.
    pub causes: Vec<Cause>,
    /// For each container that would get another image: its name, what it runs, and what it would run.
    pub images: Vec<[String; 3]>,
    /// It was admitted under this very revision.
    pub has_revision: bool,
    /// It lacks something because no policy saw it, or because of a fault.
    pub is_unfitted: bool,
    pub overrides: OverrideUse,
    pub warnings: Vec<Diagnostic>,
}

impl PodState {
    pub fn new(pod: &Object, fitted: FittedPod, revision: &Revision) -> Self {
        let running = Record::of(pod);
        let is_whole = running.as_ref().is_some_and(|record| !record.partial);
        let has_revision = pod.annotation(POLICY) == Some(&revision.policy.name)
            && pod.annotation(REVISION) == Some(&revision.id);
        let running = running.unwrap_or_default();
        // A later webhook may have changed the pod. A restart would only give the same result again.
        let causes = if has_revision && is_whole {
            Vec::new()
        } else {
            running.differences(&fitted.record)
        };
        let changes = fitted
            .images
            .iter()
            .filter(|_| causes.contains(&Cause::Image))
            .filter_map(|image| {
                let own = running
                    .images
                    .values()
                    .find(|[from, _]| *from == image.from);
                let now = running
                    .images
                    .get(&image.container)
                    .or(own)
                    .map_or(&image.from, |[_, to]| to);
                (*now != image.to).then(|| [image.container.clone(), now.clone(), image.to.clone()])
            });
        Self {
            policy: revision.policy.name.clone(),
            images: changes.collect(),
            is_unfitted: fitted.record.partial || !is_whole && !causes.is_empty(),
            overrides: fitted.overrides,
            warnings: fitted
                .diagnostics
                .into_iter()
                .filter(|it| it.severity == Severity::Warning)
                .collect(),
            causes,
            has_revision,
        }
    }
}
