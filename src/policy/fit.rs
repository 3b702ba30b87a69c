//! Fits one pod: images, pull secrets, the proxy and the bundle.

use super::record::{Record, Variables};
use super::revision::Revision;
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::image::OverrideUse;
use crate::model::{ImageDecision, ImagePlace, PodDecision};
use crate::object::{Object, TEMPLATE_CONTAINER_LISTS, digest, name_of};
use crate::trust::PodBundle;
use crate::yaml::Node;
use std::collections::BTreeSet;

/// What is known of a pod's namespace.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub services: &'a BTreeSet<String>,
    /// The bundle's ConfigMap cannot be created there, so a pod that mounted it would never start.
    pub lacks_bundle: bool,
}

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
        let mut record = Record::default();

        let (images, overrides) = self.images.resolve_pod(&mut pod, &mut faults);
        for ImageDecision { container, place, from, to, .. } in images.iter().filter(|it| it.from != it.to) {
            let key = if *place == ImagePlace::Volume { format!("volumes/{container}") } else { container.clone() };
            record.images.insert(key, [from.clone(), to.clone()]);
        }
        let own_secrets = pull_secrets_of(&pod).len();
        let pull_secrets = self.pull_secrets.add(std::slice::from_mut(&mut pod), &images, &[], &mut faults).pop();
        record.pull_secrets = pull_secrets_of(&pod).iter().skip(own_secrets).map(|it| name_of(it).into()).collect();
        let proxy = self.set_proxy(&mut pod, surroundings.services, &mut record, &mut faults);
        let trust = self.mount_bundle(&mut pod, surroundings.lacks_bundle, &mut record, &mut faults);

        faults.retain(|fault| fault.code != Code::PullSecretNotAdded);
        let only_reports =
            |code| matches!(code, Code::ImageRegistryRefused | Code::ImageNotMirrored | Code::ImageNotLocked);
        faults
            .iter_mut()
            .filter(|it| it.is_error() && only_reports(it.code))
            .for_each(|it| it.severity = Severity::Warning);
        if has_errors(&faults) {
            faults.retain(Diagnostic::is_error);
            for fault in &mut faults {
                (fault.severity, fault.message) =
                    (Severity::Warning, format!("the pod is not fitted: {}", fault.message));
            }
            let record = Record { partial: true, ..earlier };
            let (images, pull_secrets, proxy, trust) = Default::default();
            return FittedPod {
                pod: given.clone(),
                record,
                images,
                overrides,
                pull_secrets,
                proxy,
                trust,
                diagnostics: faults,
            };
        }
        record.write(&mut pod, &self.policy.name, &self.id);
        FittedPod { pod, record, images, overrides, pull_secrets, proxy, trust, diagnostics: faults }
    }

    fn set_proxy(
        &self,
        pod: &mut Object,
        services: &BTreeSet<String>,
        record: &mut Record,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<PodDecision> {
        let (proxy, before) = (self.proxy.as_ref()?, pod.clone());
        // A pod that has the proxy already is not changed for its namespace's Services alone, as those come and go.
        let mut bare = pod.clone();
        let decision = proxy.set_in_pod(&mut bare, &BTreeSet::new(), faults);
        record.proxy_variables = changed_variables(&before, &bare);
        if record.proxy_variables.is_empty() {
            return Some(decision);
        }
        let decision = proxy.set_in_pod(pod, services, &mut Vec::new());
        (record.proxy, record.proxy_variables) = (proxy.fingerprint(), changed_variables(&before, pod));
        Some(decision)
    }

    fn mount_bundle(
        &self,
        pod: &mut Object,
        lacks_bundle: bool,
        record: &mut Record,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<PodDecision> {
        let (bundle, mut mounted) = (self.bundle.as_ref()?, pod.clone());
        let decision = bundle.mount(&mut mounted, faults);
        if decision.applied && lacks_bundle {
            record.partial = true;
            let message =
                format!("the pod gets no CA bundle, as its ConfigMap cannot be created in `{}`", pod.namespace());
            faults.push(Diagnostic::warning(Code::CaNotMounted, message).help("the PodPolicy's status says why"));
            return None;
        }
        if decision.applied {
            *pod = mounted;
            let users = containers_of(pod).filter(|container| PodBundle::is_in(container)).map(name_of);
            let mounts: BTreeSet<&str> = users.chain(decision.names.iter().map(String::as_str)).collect();
            record.mounts = Some(digest(&Vec::from_iter(mounts).join(" ")));
            record.bundle = Some(bundle.config_map.clone());
        }
        Some(decision)
    }
}

fn pull_secrets_of(pod: &Object) -> &[Node] {
    pod.root.items_at(&["spec", "imagePullSecrets"])
}

fn containers_of(pod: &Object) -> impl Iterator<Item = &Node> {
    TEMPLATE_CONTAINER_LISTS.iter().flat_map(|list| pod.root.items_at(&["spec", list]))
}

/// Variables are changed where they stand, and added last.
fn changed_variables(before: &Object, after: &Object) -> Variables {
    let mut changed = Variables::new();
    for (old, new) in containers_of(before).zip(containers_of(after)) {
        for (position, variable) in new.items_at(&["env"]).iter().enumerate() {
            let own = old.items_at(&["env"]).get(position);
            if own != Some(variable) {
                let value = own.map(|own| own.str_at(&["value"]).unwrap_or_default().to_owned());
                changed.entry(name_of(new).into()).or_default().insert(name_of(variable).into(), value);
            }
        }
    }
    changed
}
