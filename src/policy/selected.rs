//! Which workloads a revision selects, and which of them have pods that are out of date.

use super::parts::Part;
use super::pod_state::{PodHealth, PodState};
use super::population::Population;
use super::revision::Revision;
use super::shape::Shape;
use crate::diagnostic::Diagnostic;
use crate::image::OverrideUse;
use crate::model::{Cause, Hold};
use crate::object::Id;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct SelectedWorkloads {
    pub workloads: BTreeMap<Id, WorkloadState>,
    /// Those with no pods.
    pub idle: BTreeMap<Id, Rc<Shape>>,
    /// The names of the bundles that the pods have, and of their other companions.
    pub companions: BTreeSet<String>,
    pub unfitted_pods: usize,
    pub unused_overrides: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// How the selected pods of one workload stand.
pub(crate) struct WorkloadState {
    /// Empty when all are current.
    pub causes: BTreeSet<Cause>,
    /// For a pod that is out of date, if there is one.
    pub example: Rc<PodState>,
    /// Why it is not restarted.
    pub hold: Option<(Hold, String)>,
    /// What one of its pods lacks that a restart by Fitout would not bring.
    pub shortfall: Option<Box<str>>,
    /// What any of its pods lacks.
    pub new_parts: Vec<Part>,
    /// Its pods, by the revision that they were admitted under.
    pub groups: BTreeMap<String, PodGroup>,
    shape: Rc<Shape>,
}

#[derive(Clone)]
pub(crate) struct PodGroup {
    pub is_current: bool,
    /// That of the worst.
    pub health: PodHealth,
    state: Rc<PodState>,
}

impl PodGroup {
    pub fn merge(self, other: Self) -> Self {
        let restarted_at = self.health.restarted_at.max(other.health.restarted_at);
        let failing_since = (self.health.failing_since.into_iter())
            .chain(other.health.failing_since)
            .min();
        let has_restarted_often =
            self.health.has_restarted_often || other.health.has_restarted_often;
        let rank = |it: &Self| (it.health.trouble.is_some(), it.health.fault);
        let is_current = self.is_current && other.is_current;
        let mut worst = if rank(&other) > rank(&self) {
            other
        } else {
            self
        };
        (worst.is_current, worst.health.restarted_at) = (is_current, restarted_at);
        (worst.health.failing_since, worst.health.has_restarted_often) =
            (failing_since, has_restarted_often);
        worst
    }

    /// The keys of the parts that its pods already have.
    pub fn keys(&self) -> Vec<String> {
        let parts = &self.state.parts;
        let is_had = |it: &&Part| {
            parts
                .iter()
                .all(|other| !other.is_new || other.key() != it.key())
        };
        parts.iter().filter(is_had).map(Part::key).collect()
    }
}

impl WorkloadState {
    /// That of the pod that `example` is about.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn is_failing(&self) -> bool {
        self.groups.values().any(|it| it.health.trouble.is_some())
    }

    fn add(&mut self, health: &PodHealth, shape: &Rc<Shape>, state: Rc<PodState>) {
        if self.causes.is_empty() && !state.causes.is_empty() {
            (self.example, self.shape) = (state.clone(), shape.clone());
        }
        self.causes.extend(&state.causes);
        if self.shortfall.is_none() {
            self.shortfall.clone_from(&state.shortfall);
        }
        for part in state.parts.iter().filter(|it| it.is_new) {
            if !self.new_parts.contains(part) {
                self.new_parts.push(*part);
            }
        }
        let group = PodGroup {
            is_current: state.causes.is_empty(),
            health: health.clone(),
            state: state.clone(),
        };
        match self.groups.get_mut(&state.revision) {
            Some(known) => *known = known.clone().merge(group),
            None => _ = self.groups.insert(state.revision.clone(), group),
        }
    }

    /// Such as "CA bundle, image (web: a:1 -> a:2)".
    pub fn changes(&self) -> String {
        let images = self
            .example
            .images
            .iter()
            .map(|[container, from, to]| format!("{container}: {from} -> {to}"));
        let images = images.collect::<Vec<_>>().join(", ");
        let word = |cause: &Cause| match cause {
            Cause::Image if !images.is_empty() => format!("image ({images})"),
            _ => cause.in_words().into(),
        };
        self.causes.iter().map(word).collect::<Vec<_>>().join(", ")
    }
}

impl Population {
    /// A pod is left out if its shape has neither a text nor a state under this revision.
    pub fn select(&self, revision: &Revision, system_namespace: &str) -> SelectedWorkloads {
        let (policy, mut selected) = (&revision.policy, SelectedWorkloads::default());
        let (mut used, mut judged, no_pod) =
            (OverrideUse::default(), HashSet::new(), PodHealth::default());
        for (id, shape, workload) in self.shapes() {
            let pod = self.pods.get(id);
            if !self.is_selected(policy, id, shape, system_namespace)
                || pod.is_none() && selected.workloads.contains_key(id)
            {
                continue;
            }
            // An audit is also of the pods that are yet to come.
            if pod.is_none() && policy.is_enforced() {
                selected.idle.insert(id.clone(), shape.clone());
                continue;
            }
            let Some(example) = shape.state(revision) else {
                continue;
            };
            if judged.insert(Rc::as_ptr(shape)) {
                used.add(&example.overrides);
                selected
                    .companions
                    .extend(example.bundle.as_deref().map(String::from));
                selected
                    .companions
                    .extend(pod.iter().flat_map(|it| it.companions.iter().cloned()));
                selected
                    .diagnostics
                    .extend(example.warnings.iter().cloned());
            }
            selected.unfitted_pods += usize::from(example.is_unfitted);
            let state = selected
                .workloads
                .entry(workload.clone())
                .or_insert_with(|| WorkloadState {
                    causes: BTreeSet::new(),
                    example: example.clone(),
                    hold: self.hold(workload, &shape.labels, revision),
                    shortfall: None,
                    new_parts: Vec::new(),
                    groups: BTreeMap::new(),
                    shape: shape.clone(),
                });
            state.add(pod.map_or(&no_pod, |it| &it.health), shape, example);
        }
        let (mut seen, mut own) = (HashSet::new(), Vec::new());
        selected
            .diagnostics
            .retain(|warning| seen.insert(warning.message.clone()));
        selected.unused_overrides = revision.images.check_override_use(&used, &mut own);
        selected.diagnostics.splice(..0, own);
        selected
    }
}
