//! Fits one pod, and records on it what was done.

use super::record::{Record, image_key};
use super::revision::Revision;
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::fit::PodChanges;
use crate::image::OverrideUse;
use crate::model::{ImageDecision, PodDecision};
use crate::object::{Object, digest, name_of};
use crate::proxy::Proxy;
use crate::trust::PodBundle;
use std::collections::BTreeSet;

pub(crate) use crate::fit::Surroundings;

pub(crate) struct FittedPod {
    pub pod: Object,
    pub record: Record,
    pub images: Vec<ImageDecision>,
    pub overrides: OverrideUse,
    pub pull_secrets: Option<PodDecision>,
    pub proxy: Option<PodDecision>,
    pub trust: Option<PodDecision>,
    /// Warnings and notes. No pod is refused.
    pub diagnostics: Vec<Diagnostic>,
}

impl Revision {
    /// A pod that was fitted before, by any policy, is first made what it was. After an error it stays as it is.
    pub fn fit(&self, given: &Object, surroundings: Surroundings<'_>) -> FittedPod {
        let (mut pod, mut faults) = (given.clone(), Vec::new());
        let earlier = Record::of(given).unwrap_or_default();
        earlier.undo(&mut pod);
        let mut changes = self.fitter.fit_pod(
            &mut pod,
            self.bundle.as_ref(),
            &self.sources,
            surroundings,
            &mut faults,
        );

        faults.retain(|fault| fault.code != Code::PullSecretNotAdded);
        for fault in faults.iter_mut().filter(|fault| fault.is_error()) {
            if matches!(
                fault.code,
                Code::ImageRegistryRefused | Code::ImageNotMirrored | Code::ImageNotLocked
            ) {
                fault.severity = Severity::Warning;
            }
        }
        let record = if has_errors(&faults) {
            faults.retain(Diagnostic::is_error);
            for fault in &mut faults {
                fault.severity = Severity::Warning;
                fault.message = format!("the pod is not fitted: {}", fault.message);
            }
            pod = given.clone();
            changes = PodChanges {
                overrides: changes.overrides,
                ..PodChanges::default()
            };
            Record {
                partial: true,
                ..earlier
            }
        } else {
            let record = self.record_of(&pod, &changes);
            record.write(&mut pod, &self.policy.name, &self.id);
            record
        };
        let PodChanges {
            images,
            overrides,
            pull_secrets,
            proxy,
            trust,
            ..
        } = changes;
        FittedPod {
            pod,
            record,
            images,
            overrides,
            pull_secrets,
            proxy,
            trust,
            diagnostics: faults,
        }
    }

    fn record_of(&self, pod: &Object, changes: &PodChanges) -> Record {
        let mut record = Record {
            pull_secrets: changes.added_pull_secrets.clone(),
            proxy_variables: changes.proxy_variables.clone(),
            sources: changes.sources.clone(),
            partial: changes.is_partial,
            ..Record::default()
        };
        for image in changes.images.iter().filter(|it| it.from != it.to) {
            let change = [image.from.clone(), image.to.clone()];
            record.images.insert(image_key(image), change);
        }
        if !record.proxy_variables.is_empty() {
            record.proxy = self.fitter.proxy.as_ref().and_then(Proxy::fingerprint);
        }
        if let (Some(bundle), Some(decision)) = (&self.bundle, &changes.trust)
            && decision.applied
        {
            let users = pod
                .containers()
                .filter(|container| PodBundle::is_in(container))
                .map(name_of);
            let mounts: BTreeSet<&str> = users
                .chain(decision.names.iter().map(String::as_str))
                .collect();
            record.mounts = Some(digest(&Vec::from_iter(mounts).join(" ")));
            record.bundle = Some(bundle.name().into());
        }
        record
    }
}
