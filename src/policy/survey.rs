//! Which workloads a revision selects, and which of them have pods that are out of date.

use super::population::{Population, Shape};
use super::revision::Revision;
use super::verdict::Verdict;
use crate::diagnostic::{Code, Diagnostic};
use crate::image::OverrideUse;
use crate::model::{Cause, Hold, Labels, NAMESPACE_NAME, PodPolicy};
use crate::object::{Id, Object};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Survey {
    pub workloads: BTreeMap<Id, Standing>,
    pub unfitted_pods: usize,
    pub unused_overrides: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// How the selected pods of one workload stand.
pub(crate) struct Standing {
    /// Empty when all are current.
    pub causes: BTreeSet<Cause>,
    /// For a pod that is out of date, if there is one.
    pub verdict: Rc<Verdict>,
    /// Why it is not restarted.
    pub hold: Option<(Hold, String)>,
    /// Why a pod does not run, and whether that pod has this revision.
    pub trouble: Option<(String, bool)>,
    shape: Rc<Shape>,
}

impl Standing {
    /// The pod that `verdict` is about.
    pub fn pod(&self) -> Object {
        self.shape.pod()
    }

    /// Such as "CA bundle, image (web: a:1 -> a:2)".
    pub fn changes(&self) -> String {
        let images = self.verdict.images.iter().map(|[container, from, to]| format!("{container}: {from} -> {to}"));
        let images = images.collect::<Vec<_>>().join(", ");
        let word = |cause: &Cause| match cause {
            Cause::Image if !images.is_empty() => format!("image ({images})"),
            _ => cause.in_words().into(),
        };
        self.causes.iter().map(word).collect::<Vec<_>>().join(", ")
    }
}

impl Population {
    /// `rivals` are the other policies. `None` when more than `budget` pods would have to be fitted; those that were
    /// are remembered for the next try.
    pub fn survey(
        &self,
        revision: &Revision,
        rivals: &[&PodPolicy],
        system_namespace: &str,
        budget: &mut usize,
    ) -> Option<Survey> {
        let (policy, mut survey) = (&revision.policy, Survey::default());
        let (mut used, mut judged, mut overlaps) = (OverrideUse::default(), HashSet::new(), BTreeMap::new());
        for (id, pod) in self.pods.iter().filter(|(_, pod)| !pod.is_terminating) {
            let Some(shape) = &pod.shape else { continue };
            let unknown;
            let labels = match self.namespaces.get(&*id.namespace) {
                Some(labels) => labels,
                None => {
                    unknown = Labels::from([(NAMESPACE_NAME.into(), id.namespace.to_string())]);
                    &unknown
                }
            };
            let selects = |policy: &PodPolicy| {
                policy.selects_namespace(&id.namespace, labels, system_namespace)
                    && policy.spec.pod_selector.matches(&shape.labels)
            };
            if !selects(policy) {
                continue;
            }
            let mut is_taken = false;
            for rival in rivals.iter().filter(|it| it.name != policy.name && it.is_enforced() && selects(it)) {
                is_taken |= rival.name < policy.name;
                overlaps.entry(&rival.name).or_insert(&pod.workload);
            }
            if is_taken {
                continue;
            }
            let verdict = shape.verdict(revision, budget)?;
            if judged.insert(Rc::as_ptr(shape)) {
                used.add(&verdict.overrides);
                survey.diagnostics.extend(verdict.warnings.iter().cloned());
            }
            survey.unfitted_pods += usize::from(verdict.is_unfitted);
            let standing = survey.workloads.entry(pod.workload.clone()).or_insert_with(|| Standing {
                causes: BTreeSet::new(),
                verdict: verdict.clone(),
                hold: self.hold(&pod.workload, policy),
                trouble: None,
                shape: shape.clone(),
            });
            if standing.causes.is_empty() && !verdict.causes.is_empty() {
                (standing.verdict, standing.shape) = (verdict.clone(), shape.clone());
            }
            standing.causes.extend(&verdict.causes);
            if let Some(trouble) = pod.trouble.as_ref().filter(|_| !matches!(standing.trouble, Some((_, true)))) {
                standing.trouble = Some((trouble.clone(), verdict.has_revision));
            }
        }
        let mut seen = HashSet::new();
        survey.diagnostics.retain(|warning| seen.insert(warning.message.clone()));
        let mut own: Vec<_> = overlaps.into_iter().map(|(rival, workload)| overlap(policy, rival, workload)).collect();
        survey.unused_overrides = revision.images.check_override_use(&used, &mut own);
        survey.diagnostics.splice(..0, own);
        Some(survey)
    }

    fn hold(&self, workload: &Id, policy: &PodPolicy) -> Option<(Hold, String)> {
        let own = match (&*workload.group, &*workload.kind) {
            ("apps", "Deployment" | "StatefulSet" | "DaemonSet") => {
                self.workloads.get(workload).and_then(|it| it.hold.clone())
            }
            ("batch", _) => Some((Hold::NextRun, "its next run gets the change".into())),
            ("", "Pod") => Some((Hold::NoRestart, "nothing would replace it, so create it again yourself".into())),
            _ => Some((Hold::UnknownKind, "Fitout restarts only Deployments, StatefulSets and DaemonSets".into())),
        };
        match policy.spec.restart {
            _ if !policy.is_enforced() => Some((Hold::Audit, "the PodPolicy only audits".into())),
            false => own.or(Some((Hold::NoRestart, "only new pods get the change, as `restart` is off".into()))),
            true => own,
        }
    }
}

fn overlap(policy: &PodPolicy, rival: &str, workload: &Id) -> Diagnostic {
    let first = if policy.is_enforced() { rival.min(&policy.name) } else { rival };
    let message = format!("the PodPolicy `{rival}` selects {} too, and `{first}` applies", workload.label());
    let help = "narrow the selectors of one of them; a pod gets only the first policy by name";
    Diagnostic::warning(Code::PolicyOverlap, message).help(help).at(&policy.located.key("namespaceSelector"))
}
