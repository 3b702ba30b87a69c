//! One pod, as it is admitted.

use super::Fitter;
use super::pull_secrets::Accounts;
use crate::diagnostic::{Code, Diagnostic};
use crate::image::OverrideUse;
use crate::model::{ImageDecision, PodDecision};
use crate::object::{Companion, Neighbours, Object, RENAMED, Setting, Supplier, name_of, needs};
use crate::proxy::Services;
use crate::trust::PodBundle;
use crate::yaml::Node;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// What is known of a pod's namespace.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub services: &'a Services,
    /// The bundle's ConfigMap cannot be created there, so a pod that mounted it would never start.
    pub lacks_bundle: bool,
    /// The same for the proxy's Secret and the `envFrom` sources.
    pub lacks_variables: bool,
}

impl<'a> Surroundings<'a> {
    /// Nothing is missing there.
    pub fn with(services: &'a Services) -> Self {
        Self {
            services,
            lacks_bundle: false,
            lacks_variables: false,
        }
    }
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
    /// The names of the Secret and the `envFrom` sources that it now refers to.
    pub sources: BTreeSet<String>,
    /// It should have something that its namespace lacks.
    pub is_partial: bool,
}

impl Fitter {
    /// What a namespace needs beside the bundle's ConfigMap.
    pub fn sources(&self, bundle: Option<&PodBundle>) -> Vec<Rc<Companion>> {
        let mut sources = bundle.map(PodBundle::sources).unwrap_or_default();
        sources.extend(
            self.proxy
                .iter()
                .flat_map(|it| it.companions(&self.clients)),
        );
        let mut seen = BTreeSet::new();
        sources.retain(|it| seen.insert(it.shared_name.clone()));
        sources
    }

    /// `sources` are [`Self::sources`].
    pub fn fit_pod(
        &self,
        pod: &mut Object,
        bundle: Option<&PodBundle>,
        sources: &[Rc<Companion>],
        surroundings: Surroundings<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> PodChanges {
        let setting = Setting {
            supplier: Supplier::Namespace(if surroundings.lacks_variables {
                &[]
            } else {
                sources
            }),
            given: None,
        };
        let (mut changes, neighbours) = (PodChanges::default(), Neighbours::new(&[], setting));
        let (own_secrets, own_needs) = (pull_secrets_of(pod).len(), names_needed_by(pod));
        (changes.images, changes.overrides) = self.images.resolve_pod(pod, faults);
        let pods = std::slice::from_mut(pod);
        changes.pull_secrets = (self.pull_secrets)
            .add(
                pods,
                &changes.images,
                &[],
                setting,
                Accounts::Applied,
                faults,
            )
            .pop();
        let added = pull_secrets_of(pod).iter().skip(own_secrets);
        changes.added_pull_secrets = added.map(|it| name_of(it).into()).collect();
        if let Some(proxy) = &self.proxy {
            let before = pod.clone();
            let (decision, lacks_login) = proxy.set_in_pod(
                pod,
                &self.clients,
                &neighbours,
                surroundings.services,
                faults,
            );
            (changes.proxy, changes.is_partial) = (Some(decision), lacks_login);
            changes.proxy_variables = changed_variables(&before, pod);
        }
        if let Some(bundle) = bundle {
            changes.mount_bundle(bundle, pod, &neighbours, surroundings.lacks_bundle, faults);
        }
        let (names, needed) = (
            sources.iter().map(|it| &it.shared_name),
            names_needed_by(pod),
        );
        changes.sources = names
            .filter(|it| needed.contains(*it) && !own_needs.contains(*it))
            .cloned()
            .collect();
        changes.is_partial |= surroundings.lacks_variables
            && pod
                .containers()
                .any(|it| !it.items_at(&["envFrom"]).is_empty());
        changes
    }
}

impl PodChanges {
    fn mount_bundle(
        &mut self,
        bundle: &PodBundle,
        pod: &mut Object,
        neighbours: &Neighbours<'_>,
        lacks_bundle: bool,
        faults: &mut Vec<Diagnostic>,
    ) {
        let mut mounted = pod.clone();
        let decision = bundle.mount(&mut mounted, neighbours, faults);
        if decision.applied && lacks_bundle {
            self.is_partial = true;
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

fn names_needed_by(pod: &Object) -> BTreeSet<String> {
    needs(pod)
        .iter()
        .map(|need| need.id.name.to_string())
        .collect()
}

fn pull_secrets_of(pod: &Object) -> &[Node] {
    pod.root.items_at(&["spec", "imagePullSecrets"])
}

/// A variable from `valueFrom` has no value before, as it lives on under another name.
fn changed_variables(before: &Object, after: &Object) -> Variables {
    let mut changed = Variables::new();
    for (old, new) in before.containers().zip(after.containers()) {
        let old = old.items_at(&["env"]);
        for variable in new.items_at(&["env"]) {
            let name = name_of(variable);
            if !old.contains(variable) && !name.starts_with(RENAMED) {
                let own = old
                    .iter()
                    .rfind(|it| name_of(it) == name)
                    .filter(|it| it.get("valueFrom").is_none());
                let value = own.map(|own| own.str_at(&["value"]).unwrap_or_default().to_owned());
                changed
                    .entry(name_of(new).into())
                    .or_default()
                    .insert(name.into(), value);
            }
        }
    }
    changed
}
