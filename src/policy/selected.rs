//! Which workloads a revision selects, and which of them have pods that are out of date.

use super::pod_state::PodState;
use super::population::{Population, Shape};
use super::revision::Revision;
use crate::diagnostic::{Code, Diagnostic};
use crate::image::OverrideUse;
use crate::model::{Cause, Hold, PodPolicy};
use crate::object::{Id, Object};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct SelectedWorkloads {
    pub workloads: BTreeMap<Id, WorkloadState>,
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
    /// Why a pod does not run, and whether that pod has this revision.
    pub trouble: Option<(String, bool)>,
    shape: Rc<Shape>,
}

impl WorkloadState {
    /// The pod that `example` is about.
    pub fn pod(&self) -> Object {
        self.shape.pod()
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
    pub fn select(
        &self,
        revision: &Revision,
        others: &[&PodPolicy],
        system_namespace: &str,
    ) -> SelectedWorkloads {
        let (policy, mut selected) = (&revision.policy, SelectedWorkloads::default());
        let (mut used, mut judged, mut overlaps) =
            (OverrideUse::default(), HashSet::new(), BTreeMap::new());
        for (id, pod) in self.pods.iter().filter(|(_, pod)| !pod.is_terminating) {
            let Some(shape) = &pod.shape else { continue };
            let selects =
                |policy: &PodPolicy| self.is_selected(policy, id, shape, system_namespace);
            if !selects(policy) {
                continue;
            }
            let mut is_taken = false;
            for other in others
                .iter()
                .filter(|it| it.name != policy.name && it.is_enforced() && selects(it))
            {
                is_taken |= other.name < policy.name;
                overlaps.entry(&other.name).or_insert(&pod.workload);
            }
            if is_taken {
                continue;
            }
            let Some(example) = shape.state(revision) else {
                continue;
            };
            if judged.insert(Rc::as_ptr(shape)) {
                used.add(&example.overrides);
                selected
                    .diagnostics
                    .extend(example.warnings.iter().cloned());
            }
            selected.unfitted_pods += usize::from(example.is_unfitted);
            let state = selected
                .workloads
                .entry(pod.workload.clone())
                .or_insert_with(|| WorkloadState {
                    causes: BTreeSet::new(),
                    example: example.clone(),
                    hold: self.hold(&pod.workload, policy),
                    trouble: None,
                    shape: shape.clone(),
                });
            if state.causes.is_empty() && !example.causes.is_empty() {
                (state.example, state.shape) = (example.clone(), shape.clone());
            }
            state.causes.extend(&example.causes);
            if let Some(trouble) = pod
                .trouble
                .as_ref()
                .filter(|_| !matches!(state.trouble, Some((_, true))))
            {
                state.trouble = Some((trouble.clone(), example.has_revision));
            }
        }
        let mut seen = HashSet::new();
        selected
            .diagnostics
            .retain(|warning| seen.insert(warning.message.clone()));
        let mut own: Vec<_> = overlaps
            .into_iter()
            .map(|(other, workload)| overlap(policy, other, workload))
            .collect();
        selected.unused_overrides = revision.images.check_override_use(&used, &mut own);
        selected.diagnostics.splice(..0, own);
        selected
    }

    fn hold(&self, workload: &Id, policy: &PodPolicy) -> Option<(Hold, String)> {
        let own = match (&*workload.group, &*workload.kind) {
            ("apps", "Deployment" | "StatefulSet" | "DaemonSet") => {
                self.workloads.get(workload).and_then(|it| it.hold.clone())
            }
            ("batch", _) => Some((Hold::NextRun, "its next run gets the change".into())),
            ("", "Pod") => Some((
                Hold::NoRestart,
                "nothing would replace it, so create it again yourself".into(),
            )),
            _ => Some((
                Hold::UnknownKind,
                "Fitout restarts only Deployments, StatefulSets and DaemonSets".into(),
            )),
        };
        match policy.spec.restart {
            _ if !policy.is_enforced() => Some((Hold::Audit, "the PodPolicy only audits".into())),
            false => own.or(Some((
                Hold::NoRestart,
                "only new pods get the change, as `restart` is off".into(),
            ))),
            true => own,
        }
    }
}

fn overlap(policy: &PodPolicy, other: &str, workload: &Id) -> Diagnostic {
    let first = if policy.is_enforced() {
        other.min(&policy.name)
    } else {
        other
    };
    let message = format!(
        "the PodPolicy `{other}` selects {} too, and `{first}` applies",
        workload.label()
    );
    let help = "narrow the selectors of one of them; a pod gets only the first policy by name";
    Diagnostic::warning(Code::PolicyOverlap, message)
        .help(help)
        .at(&policy.located.key("namespaceSelector"))
}
