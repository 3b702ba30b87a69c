//! One pod, as it is admitted.

use super::Fitter;
use crate::diagnostic::{Code, Diagnostic};
use crate::image::OverrideUse;
use crate::model::{ImageDecision, PodDecision};
use crate::object::{Object, TEMPLATE_CONTAINER_LISTS, name_of};
use crate::proxy::Proxy;
use crate::trust::PodBundle;
use crate::yaml::Node;
use std::collections::{BTreeMap, BTreeSet};

/// What is known of a pod's namespace.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub services: &'a BTreeSet<String>,
    /// The bundle's ConfigMap cannot be created there, so a pod that mounted it would never start.
    pub lacks_bundle: bool,
}

/// For each container, the variables that were set, with the value that each had before.
pub(crate) type Variables = BTreeMap<String, BTreeMap<String, Option<String>>>;

#[derive(Default)]
pub(crate) struct PodChanges {
    pub images: Vec<ImageDecision>,
    pub overrides: OverrideUse,
    pub pull_secrets: Option<PodDecision>,
    pub added_pull_secrets: Vec<String>,
    pub proxy: Option<PodDecision>,
    pub proxy_variables: Variables,
    pub trust: Option<PodDecision>,
    /// It should have the bundle, and its namespace has none.
    pub lacks_bundle: bool,
}

impl Fitter {
    pub fn fit_pod(
        &self,
        pod: &mut Object,
        bundle: Option<&PodBundle>,
        surroundings: Surroundings<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> PodChanges {
        let mut changes = PodChanges::default();
        (changes.images, changes.overrides) = self.images.resolve_pod(pod, faults);
        let own_secrets = pull_secrets_of(pod).len();
        changes.pull_secrets = self
            .pull_secrets
            .add(std::slice::from_mut(pod), &changes.images, &[], faults)
            .pop();
        changes.added_pull_secrets = pull_secrets_of(pod)
            .iter()
            .skip(own_secrets)
            .map(|it| name_of(it).into())
            .collect();
        if let Some(proxy) = &self.proxy {
            changes.set_proxy(proxy, pod, surroundings.services, faults);
        }
        if let Some(bundle) = bundle {
            changes.mount_bundle(bundle, pod, surroundings.lacks_bundle, faults);
        }
        changes
    }
}

impl PodChanges {
    fn set_proxy(
        &mut self,
        proxy: &Proxy,
        pod: &mut Object,
        services: &BTreeSet<String>,
        faults: &mut Vec<Diagnostic>,
    ) {
        // A pod that has the proxy already is not changed for its namespace's Services alone, as those come and go.
        let (before, mut without_services) = (pod.clone(), pod.clone());
        self.proxy = Some(proxy.set_in_pod(&mut without_services, &BTreeSet::new(), faults));
        if !changed_variables(&before, &without_services).is_empty() {
            self.proxy = Some(proxy.set_in_pod(pod, services, &mut Vec::new()));
            self.proxy_variables = changed_variables(&before, pod);
        }
    }

    fn mount_bundle(
        &mut self,
        bundle: &PodBundle,
        pod: &mut Object,
        lacks_bundle: bool,
        faults: &mut Vec<Diagnostic>,
    ) {
        let mut mounted = pod.clone();
        let decision = bundle.mount(&mut mounted, faults);
        self.lacks_bundle = decision.applied && lacks_bundle;
        if self.lacks_bundle {
            let message = format!(
                "the pod gets no CA bundle, as its ConfigMap cannot be created in `{}`",
                pod.namespace()
            );
            faults.push(
                Diagnostic::warning(Code::CaNotMounted, message)
                    .help("the PodPolicy's status says why"),
            );
        } else {
            (*pod, self.trust) = (mounted, Some(decision));
        }
    }
}

fn pull_secrets_of(pod: &Object) -> &[Node] {
    pod.root.items_at(&["spec", "imagePullSecrets"])
}

pub(crate) fn containers_of(pod: &Object) -> impl Iterator<Item = &Node> {
    TEMPLATE_CONTAINER_LISTS
        .iter()
        .flat_map(|list| pod.root.items_at(&["spec", list]))
}

/// Variables are changed where they stand, and added last.
fn changed_variables(before: &Object, after: &Object) -> Variables {
    let mut changed = Variables::new();
    for (old, new) in containers_of(before).zip(containers_of(after)) {
        for (position, variable) in new.items_at(&["env"]).iter().enumerate() {
            let own = old.items_at(&["env"]).get(position);
            if own != Some(variable) {
                let value = own.map(|own| own.str_at(&["value"]).unwrap_or_default().to_owned());
                changed
                    .entry(name_of(new).into())
                    .or_default()
                    .insert(name_of(variable).into(), value);
            }
        }
    }
    changed
}
