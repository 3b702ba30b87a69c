//! How one running pod compares with what a revision would give it.

use super::circumstances::Circumstances;
use super::fit::{FittedPod, Surroundings};
use super::parts::{Part, parts_of};
use super::record::{POLICY, Record, revision_of};
use super::revision::Revision;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::image::OverrideUse;
use crate::model::Cause;
use crate::object::Object;
use crate::proxy::Services;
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
    /// The name of the policy's own bundle, if the pod has that as a part of another.
    pub bundle: Option<Box<str>>,
    /// What it lacks that a restart by Fitout would not bring.
    pub shortfall: Option<Box<str>>,
    pub overrides: OverrideUse,
    pub warnings: Vec<Diagnostic>,
}

/// A running pod, and what it would be if it were fitted now.
pub(super) struct Refitted<'a> {
    pod: &'a Object,
    running: Record,
    /// Its record lacks nothing.
    is_whole: bool,
    fitted: FittedPod,
    surroundings: Surroundings<'a>,
}

impl<'a> Refitted<'a> {
    pub fn new(
        pod: &'a Object,
        revision: &Revision,
        circumstances: &'a Circumstances,
        services: &'a Services,
    ) -> Self {
        let (surroundings, running) = (circumstances.surroundings(services), Record::of(pod));
        Self {
            pod,
            is_whole: running.as_ref().is_some_and(|record| !record.partial),
            running: running.unwrap_or_default(),
            fitted: revision.fit(pod, &circumstances.beside, surroundings).1,
            surroundings,
        }
    }

    /// For any of the revisions that have fitted it together.
    pub fn state(&self, revision: &Revision) -> PodState {
        let Self {
            pod,
            ref running,
            is_whole,
            ref fitted,
            surroundings,
        } = *self;
        let name = &revision.policy.name;
        let (admitted, share) = (revision_of(pod, name), fitted.share_of(name));
        let mut causes = running.differences(&fitted.record);
        // A pod that pulls nothing from a mirror has them only in case it is changed.
        causes.retain(|it| *it != Cause::PullSecrets || fitted.needs_pull_secrets);
        let had_others =
            !running.shares.is_empty() || admitted.is_none() && pod.annotation(POLICY).is_some();
        if admitted == Some(&revision.id) && is_whole {
            // A later webhook may have changed the pod. A restart would only give the same result again.
            causes.clear();
        } else if had_others || admitted.is_none() && fitted.policies.len() > 1 || share.is_none() {
            let before = running.shares.get(name).cloned().unwrap_or_default();
            causes.retain(|cause| share.is_some_and(|it| it.differs_in(&before, *cause)));
        } else if fitted.policies.len() > 1 && !causes.is_empty() {
            let own = running.differences(&revision.fit(pod, &[], surroundings).1.record);
            causes.retain(|cause| own.contains(cause));
        }
        let is_own = |it: &&str| share.is_some_and(|share| share.images.contains_key(*it));
        let altered = fitted.missed(pod, running).find(is_own).filter(|_| causes.is_empty()).map(|container| {
            format!("the image of `{container}` was changed after the pod was fitted; set it again, or replace the pod")
        });
        let shortfall = fitted.shortfall.clone().or(altered);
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
        PodState {
            policy: revision.policy.name.clone(),
            images: changes.collect(),
            parts: parts_of(revision, fitted, running, &causes),
            is_unfitted: fitted.record.partial
                || shortfall.is_some()
                || !is_whole && !causes.is_empty(),
            shortfall: shortfall.map(Box::from),
            bundle: (running.shares.get(name))
                .and_then(|it| Some(it.bundle.as_ref()?.split_once('/')?.0.into())),
            overrides: fitted.overrides_of(name).cloned().unwrap_or_default(),
            warnings: fitted
                .diagnostics
                .iter()
                .filter(|it| it.severity == Severity::Warning)
                .filter(|it| {
                    it.code != Code::PolicyOverlap || it.message.contains(&format!("`{name}`"))
                })
                .cloned()
                .collect(),
            causes,
            revision: admitted.unwrap_or_default().into(),
        }
    }
}
