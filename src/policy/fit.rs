//! Fits one pod, and records on it what was done.

use super::blanks::blanks_of;
use super::combination::Combination;
use super::record::{Record, Share, image_key};
use super::revision::Revision;
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::fit::PodChanges;
use crate::image::OverrideUse;
use crate::model::{ImageDecision, PodDecision};
use crate::object::{Companion, Object, digest, name_of};
use crate::proxy::Proxy;
use crate::trust::PodBundle;
use crate::yaml::Node;
use std::collections::BTreeSet;
use std::rc::Rc;

pub(crate) use crate::fit::Surroundings;

/// The API server's limit for all of an object's annotations.
const MOST_ANNOTATION_BYTES: usize = 256 << 10;
/// As JSON. etcd takes 1.5 MiB, and a pod's status and managed fields need room too.
const MOST_POD_BYTES: usize = 1 << 20;
/// For one pod. The API server calls the webhook of each in turn, and each call fits the pod with all.
const MOST_POLICIES: usize = 100;

#[derive(Default)]
pub(crate) struct FittedPod {
    pub record: Record,
    /// The names of the policies.
    pub policies: Vec<String>,
    /// One for each of the policies, as with `overrides`.
    shares: Vec<Share>,
    overrides: Vec<OverrideUse>,
    pub images: Vec<ImageDecision>,
    pub pull_secrets: Option<PodDecision>,
    pub needs_pull_secrets: bool,
    pub proxy: Option<PodDecision>,
    pub trust: Option<PodDecision>,
    /// What its namespace must have for it to start.
    pub companions: Vec<Rc<Companion>>,
    /// What it goes without, and would after a restart too.
    pub shortfall: Option<String>,
    /// Warnings and notes. No pod is refused.
    pub diagnostics: Vec<Diagnostic>,
}

impl FittedPod {
    fn with_too_many_policies(earlier: Record) -> Self {
        let message =
            format!("the pod is not fitted: more than {MOST_POLICIES} PodPolicies select it");
        let warning = Diagnostic::warning(Code::LimitExceeded, &message)
            .help("merge some, or narrow their selectors");
        Self {
            record: Record {
                partial: true,
                ..earlier
            },
            shortfall: Some(message),
            diagnostics: vec![warning],
            ..Self::default()
        }
    }

    /// Absent if the policy is no member of the combination.
    pub(super) fn share_of(&self, policy: &str) -> Option<&Share> {
        self.shares.get(self.position_of(policy)?)
    }

    pub(super) fn overrides_of(&self, policy: &str) -> Option<&OverrideUse> {
        self.overrides.get(self.position_of(policy)?)
    }

    fn position_of(&self, policy: &str) -> Option<usize> {
        self.policies.iter().position(|it| it == policy)
    }

    /// The containers of the running pod with an image that a policy would change, and that no webhook has seen.
    pub fn missed<'a>(
        &'a self,
        pod: &'a Object,
        running: &'a Record,
    ) -> impl Iterator<Item = &'a str> {
        let is_missed = |container: &&Node| {
            let recorded = running
                .images
                .get(name_of(container))
                .map(|[_, to]| to.as_str());
            self.record.images.contains_key(name_of(container))
                && container.str_at(&["image"]) != recorded
        };
        pod.containers().filter(is_missed).map(name_of)
    }
}

impl Revision {
    /// Fits the pod together with the revisions of the other policies that select it. A pod that was fitted before is
    /// first made what it was. After an error it stays as it is. Each revision in `beside` gives the same result.
    pub fn fit(
        &self,
        given: &Object,
        beside: &[Rc<Self>],
        surroundings: Surroundings<'_>,
    ) -> (Object, FittedPod) {
        let earlier = Record::of(given).unwrap_or_default();
        if beside.len() > MOST_POLICIES {
            return (given.clone(), FittedPod::with_too_many_policies(earlier));
        }
        let combination = Combination::with_only(self, beside, surroundings.only_bundle);
        let (mut pod, mut faults) = (given.clone(), Vec::from_iter(combination.check_bundles()));
        earlier.undo(&mut pod);
        let blanks = blanks_of(&pod);
        let mut changes = combination
            .fitter()
            .fit(&mut pod, surroundings, &mut faults);
        let mut record = combination.record_of(&pod, &changes);
        if record.bundle.is_some() {
            record.blanks = blanks;
        }
        let shares = combination.shares(&changes.images, &record);
        let policies = Vec::from_iter(combination.members.iter().map(|it| it.policy.name.clone()));
        if policies.len() > 1 {
            (record.shares).extend(policies.iter().cloned().zip(shares.iter().cloned()));
        }
        record.write(&mut pod, &combination.names());

        let too_large = check_size(&pod);
        let shortfall = too_large
            .as_ref()
            .map(|it| format!("the pod is not fitted: {}", it.message));
        faults.extend(too_large);
        for fault in faults.iter_mut().filter(|fault| fault.is_error()) {
            if matches!(
                fault.code,
                Code::ImageRegistryRefused | Code::ImageNotMirrored | Code::ImageNotLocked
            ) {
                fault.severity = Severity::Warning;
            }
        }
        let unfitted = FittedPod {
            overrides: std::mem::take(&mut changes.overrides),
            policies,
            ..FittedPod::default()
        };
        if has_errors(&faults) {
            faults.retain(Diagnostic::is_error);
            for fault in &mut faults {
                fault.severity = Severity::Warning;
                fault.message = format!("the pod is not fitted: {}", fault.message);
            }
            let share = |policy| earlier.shares.get(policy).cloned().unwrap_or_default();
            let unfitted = FittedPod {
                shares: unfitted.policies.iter().map(share).collect(),
                record: Record {
                    partial: true,
                    ..earlier
                },
                shortfall,
                diagnostics: faults,
                ..unfitted
            };
            return (given.clone(), unfitted);
        }
        let mounted = combination.bundle().filter(|_| record.bundle.is_some());
        let sources =
            (combination.sources().iter()).filter(|it| record.sources.contains(&it.shared_name));
        let fitted = FittedPod {
            companions: mounted
                .map(|it| &it.config_map)
                .into_iter()
                .chain(sources)
                .cloned()
                .collect(),
            record,
            shares,
            images: changes.images,
            pull_secrets: changes.pull_secrets,
            needs_pull_secrets: changes.needs_pull_secrets,
            proxy: changes.proxy,
            trust: changes.trust,
            shortfall: changes.shortfall,
            diagnostics: faults,
            ..unfitted
        };
        (pod, fitted)
    }
}

pub(super) fn annotation_bytes(pod: &Object) -> usize {
    let annotations = pod.root.entries_at(&["metadata", "annotations"]).iter();
    annotations
        .map(|it| it.key.len() + it.value.text().map_or(0, str::len))
        .sum()
}

fn check_size(pod: &Object) -> Option<Diagnostic> {
    // Only its variables, which each container gets, can make it much larger.
    let bytes = || pod.root.to_json().to_string().len();
    let message = if annotation_bytes(pod) > MOST_ANNOTATION_BYTES {
        format!(
            "its annotations would take more than the {MOST_ANNOTATION_BYTES} bytes that Kubernetes allows"
        )
    } else if pod.containers().nth(10).is_some() && bytes() > MOST_POD_BYTES {
        format!("it would take more than {MOST_POD_BYTES} bytes, which is near the limit of etcd")
    } else {
        return None;
    };
    Some(Diagnostic::error(Code::PodTooLarge, message).help("make the pod smaller"))
}

impl Combination<'_> {
    fn shares(&self, images: &[ImageDecision], record: &Record) -> Vec<Share> {
        let proxied = self.members.iter().position(|it| it.proxy.is_some());
        let members = self.members.iter().enumerate();
        let share = |(position, it): (usize, &&Revision)| {
            let mut share = Share::new(it, proxied == Some(position), images, record);
            share
                .bundle
                .take_if(|_| self.only_bundle.is_some_and(|only| only != it.policy.name));
            share
        };
        members.map(share).collect()
    }

    fn record_of(&self, pod: &Object, changes: &PodChanges) -> Record {
        let mut record = Record {
            pull_secrets: changes.added_pull_secrets.clone(),
            proxy_variables: changes.proxy_variables.clone(),
            sources: changes.sources.clone(),
            partial: changes.is_partial
                || self.only_bundle.is_some()
                    && changes.trust.as_ref().is_some_and(|it| it.applied),
            ..Record::default()
        };
        record.note_proxy_values(pod);
        for image in changes.images.iter().filter(|it| it.from != it.to) {
            let change = [image.from.clone(), image.to.clone()];
            record.images.insert(image_key(image), change);
        }
        if !record.proxy_variables.is_empty() {
            let proxy = self.members.iter().find_map(|it| it.proxy.as_ref());
            record.proxy = proxy.and_then(Proxy::fingerprint);
        }
        if let (Some(bundle), Some(decision)) = (self.bundle(), &changes.trust)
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
