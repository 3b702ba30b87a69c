//! How one running pod compares with what a revision would give it.

use super::fit::FittedPod;
use super::parts::{Part, parts_of};
use super::record::{POLICY, REVISION, Record};
use super::revision::Revision;
use crate::diagnostic::{Diagnostic, Severity};
use crate::image::OverrideUse;
use crate::model::Cause;
use crate::object::Object;
use std::rc::Rc;

/// Why a pod is not ready, from what says least about its image and settings to what says most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PodFault {
    /// It is not scheduled, or waits for something that it mounts.
    NotStarted,
    Unready,
    CannotPull,
    Crashing,
}

#[derive(Clone, Default)]
pub(crate) struct PodHealth {
    pub fault: Option<PodFault>,
    /// Why a container does not run.
    pub trouble: Option<Rc<str>>,
    /// When a container last restarted, in milliseconds since 1970.
    pub restarted_at: Option<i64>,
    pub failing_since: Option<i64>,
    pub has_restarted_often: bool,
}

pub(crate) struct PodState {
    pub policy: String,
    /// Empty when it is current.
    pub causes: Vec<Cause>,
    /// For each container that would get another image: its name, what it runs, and what it would run.
    pub images: Vec<[String; 3]>,
    /// The revision of this policy that it was admitted under. Empty if there is none.
    pub revision: String,
    pub parts: Box<[Part]>,
    /// It lacks something because no policy saw it, or because of a fault.
    pub is_unfitted: bool,
    pub overrides: OverrideUse,
    pub warnings: Vec<Diagnostic>,
}

impl PodState {
    pub fn new(pod: &Object, fitted: FittedPod, revision: &Revision) -> Self {
        let running = Record::of(pod);
        let is_whole = running.as_ref().is_some_and(|record| !record.partial);
        let is_own = pod.annotation(POLICY) == Some(&revision.policy.name);
        let admitted = if is_own {
            pod.annotation(REVISION)
        } else {
            None
        };
        let has_revision = admitted == Some(&revision.id);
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
            parts: parts_of(&fitted, &running, &causes),
            is_unfitted: fitted.record.partial || !is_whole && !causes.is_empty(),
            overrides: fitted.overrides,
            warnings: fitted
                .diagnostics
                .into_iter()
                .filter(|it| it.severity == Severity::Warning)
                .collect(),
            causes,
            revision: admitted.unwrap_or_default().into(),
        }
    }
}
