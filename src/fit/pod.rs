//! One pod, as it is admitted.

use super::{AllowedSecrets, Fitter};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::image::{OverrideUse, PolicyRules, overlap, resolve_pod};
use crate::model::clients::is_trust_variable;
use crate::model::{ImageDecision, ImageRule, PodDecision};
use crate::object::{
    Companion, Neighbours, Object, RENAMED, Setting, Supplier, TEMPLATE_CONTAINER_LISTS,
    drop_shadowed, name_of, needs,
};
use crate::proxy::{Proxy, Services};
use crate::trust::PodBundle;
use crate::yaml::Node;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// What is known of a pod's namespace, account and owner.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub services: &'a Services,
    /// The bundle's ConfigMap cannot be created there, so a pod that mounted it would never start.
    pub lacks_bundle: bool,
    /// The bundle of several policies cannot be created there, and that of this one exists.
    pub only_bundle: Option<&'a str>,
    /// The same as `lacks_bundle`, for the proxy's Secret and the `envFrom` sources.
    pub lacks_variables: bool,
    pub allowed_secrets: Option<&'a AllowedSecrets>,
    /// Its owner replaces a pod whose images have been changed.
    pub keeps_images: bool,
}

impl<'a> Surroundings<'a> {
    /// Nothing is missing there.
    pub fn with(services: &'a Services) -> Self {
        Self {
            services,
            lacks_bundle: false,
            only_bundle: None,
            lacks_variables: false,
            allowed_secrets: None,
            keeps_images: false,
        }
    }
}

/// For each container, the variables that were set, with the value that each had before.
pub(crate) type Variables = BTreeMap<String, BTreeMap<String, Option<String>>>;

#[derive(Default)]
pub(crate) struct PodChanges {
    pub images: Vec<ImageDecision>,
    /// For each policy.
    pub overrides: Vec<OverrideUse>,
    pub pull_secrets: Option<PodDecision>,
    pub added_pull_secrets: Vec<String>,
    /// One of its images is pulled from a mirror.
    pub needs_pull_secrets: bool,
    pub proxy: Option<PodDecision>,
    pub proxy_variables: Variables,
    pub trust: Option<PodDecision>,
    /// The names of the Secret and the `envFrom` sources that it now refers to.
    pub sources: BTreeSet<String>,
    /// It should have something that its namespace lacks.
    pub is_partial: bool,
    /// What it goes without, and would after a restart too.
    pub shortfall: Option<String>,
}

impl Fitter {
    pub fn pull_secrets(&self) -> &BTreeSet<String> {
        &self.pull_secrets.names
    }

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
}

/// What the policies that select a pod give it together.
pub(crate) struct PodFitter<'a> {
    /// With their names, and in that order.
    pub policies: Vec<(&'a str, &'a Fitter)>,
    pub bundle: Option<&'a PodBundle>,
    /// [`Fitter::sources`], for that bundle and the first proxy.
    pub sources: &'a [Rc<Companion>],
}

impl PodFitter<'_> {
    pub fn fit(
        &self,
        pod: &mut Object,
        surroundings: Surroundings<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> PodChanges {
        let (sources, allowed) = (self.sources, surroundings.allowed_secrets);
        let is_forbidden = |it: &Companion| {
            it.kind == "Secret" && allowed.is_some_and(|all| !all.allows_reading(&it.shared_name))
        };
        let usable =
            (sources.iter()).filter(|it| !surroundings.lacks_variables && !is_forbidden(it));
        let usable = Vec::from_iter(usable.cloned());
        let setting = Setting {
            supplier: Supplier::Namespace(&usable),
            given: None,
        };
        let (mut changes, neighbours) = (PodChanges::default(), Neighbours::new(&[], setting));
        let own_needs = names_needed_by(pod);
        self.set_images(pod, surroundings, &mut changes, faults);
        self.add_pull_secrets(pod, allowed, &mut changes);
        if self.bundle.is_some() || self.policies.iter().any(|(_, it)| it.proxy.is_some()) {
            drop_shadowed_variables(pod);
        }
        if let Some((fitter, proxy)) = self.proxy(faults) {
            let before = pod.clone();
            let (decision, lacks_login) = proxy.set_in_pod(
                pod,
                &fitter.clients,
                &neighbours,
                surroundings.services,
                faults,
            );
            changes.proxy = Some(decision);
            changes.proxy_variables = changed_variables(&before, pod);
            match allowed.zip(sources.iter().find(|it| is_forbidden(it))) {
                _ if !lacks_login => {}
                Some((allowed, login)) => {
                    let why = allowed.refusal(&login.shared_name, "secrets");
                    changes.go_without(
                        Code::ProxyNotSet,
                        format!("the pod gets no proxy, as {why}"),
                        faults,
                    );
                }
                None => {
                    let what = "the pod gets no proxy, as its Secret";
                    changes.lack(Code::ProxyNotSet, what, pod, faults);
                }
            }
        }
        if let Some(bundle) = self.bundle {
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

    fn set_images(
        &self,
        pod: &mut Object,
        surroundings: Surroundings<'_>,
        changes: &mut PodChanges,
        faults: &mut Vec<Diagnostic>,
    ) {
        let refusal = |fitter: &Fitter| {
            let allowed = surroundings.allowed_secrets?;
            let name =
                (fitter.pull_secrets().iter()).find(|it| !allowed.allows_pulling_with(it))?;
            Some(allowed.refusal(name, "imagePullSecrets"))
        };
        let first_refusal = self.policies.iter().find_map(|(_, it)| refusal(it));
        let resolve = |pod: &mut Object, ignores_logins: bool, faults: &mut Vec<Diagnostic>| {
            let rules = self.policies.iter().map(|(policy, fitter)| PolicyRules {
                policy,
                rules: &fitter.images,
                can_log_in: ignores_logins || refusal(fitter).is_none(),
            });
            resolve_pod(&Vec::from_iter(rules), pod, faults)
        };
        if !surroundings.keeps_images && first_refusal.is_none() {
            (changes.images, changes.overrides) = resolve(pod, true, faults);
            return;
        }
        let wanted;
        (wanted, changes.overrides) = resolve(&mut pod.clone(), true, &mut Vec::new());
        if !surroundings.keeps_images {
            changes.images = resolve(pod, false, faults).0;
        }
        let is_given = |it: &ImageDecision| changes.images.iter().any(|own| own.to == it.to);
        let Some(ImageDecision { to, .. }) =
            wanted.iter().find(|it| it.from != it.to && !is_given(it))
        else {
            return;
        };
        let (code, why) = match first_refusal.filter(|_| !surroundings.keeps_images) {
            Some(why) => (Code::PullSecretNotAdded, why),
            None => (
                Code::ImagesKept,
                "its owner replaces a pod whose image is changed; give it that image through its own settings".into(),
            ),
        };
        changes.go_without(
            code,
            format!("the pod does not get `{to}`, as {why}"),
            faults,
        );
    }

    /// A pod cannot gain one later, when its image is changed or it is debugged, so it gets them whatever it runs.
    fn add_pull_secrets(
        &self,
        pod: &mut Object,
        allowed: Option<&AllowedSecrets>,
        changes: &mut PodChanges,
    ) -> Option<()> {
        let names = self.policies.iter().flat_map(|(_, it)| it.pull_secrets());
        let mut names = BTreeSet::from_iter(names.cloned());
        names.retain(|name| allowed.is_none_or(|it| it.allows_pulling_with(name)));
        names.first()?;
        // A node does not use a pod's secrets for the mirrors of a mirror set.
        let mirrored = changes.images.iter().find(|it| {
            let is_rewritten = it.steps.iter().any(|step| step.rule == ImageRule::Mirror);
            it.mirrored && (it.pull_order.is_empty() || is_rewritten)
        });
        let reason = match mirrored {
            Some(image) => format!("it runs the mirrored image `{}`", image.to),
            None => "a container that is added to it later may need it".into(),
        };
        changes.needs_pull_secrets = mirrored.is_some();
        let own = pull_secrets_of(pod);
        let added = names
            .iter()
            .filter(|name| own.iter().all(|it| name_of(it) != *name));
        changes.added_pull_secrets = added.cloned().collect();
        let added =
            (changes.added_pull_secrets.iter()).map(|it| Node::map([("name", Node::string(it))]));
        let all = Node::list(Vec::from_iter(own.iter().cloned().chain(added)));
        if !changes.added_pull_secrets.is_empty() {
            pod.root.get_mut("spec")?.set("imagePullSecrets", all);
        }
        let (id, at) = (pod.id().to_string(), pod.located().location());
        changes.pull_secrets = Some(PodDecision::applied(id, Vec::from_iter(names), reason, at));
        Some(())
    }

    fn proxy(&self, faults: &mut Vec<Diagnostic>) -> Option<(&Fitter, &Proxy)> {
        let mut all =
            (self.policies.iter()).filter_map(|(name, it)| Some((*name, *it, it.proxy.as_ref()?)));
        let (winner, fitter, proxy) = all.next()?;
        let losers = all.filter(|(.., other)| other.fingerprint() != proxy.fingerprint());
        faults.extend(losers.map(|(loser, ..)| overlap(winner, loser, "a proxy")));
        Some((fitter, proxy))
    }
}

impl PodChanges {
    fn go_without(&mut self, code: Code, message: String, faults: &mut Vec<Diagnostic>) {
        faults.push(Diagnostic::warning(code, &message));
        (self.is_partial, self.shortfall) = (true, Some(message));
    }

    fn lack(&mut self, code: Code, what: &str, pod: &Object, faults: &mut Vec<Diagnostic>) {
        let message = format!("{what} cannot be created in `{}`", pod.namespace());
        faults.push(Diagnostic::warning(code, message).help("the PodPolicy's status says why"));
        self.is_partial = true;
    }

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
            let what = "the pod gets no CA bundle, as its ConfigMap";
            self.lack(Code::CaNotMounted, what, pod, faults);
        } else {
            (*pod, self.trust) = (mounted, Some(decision));
        }
    }
}

/// Undoing a variable would bring the entry before it into effect.
fn drop_shadowed_variables(pod: &mut Object) -> Option<()> {
    let is_ours =
        |name: &str| is_trust_variable(name) || name.contains("_PROXY") || name.ends_with("_proxy");
    let spec = pod.root.get_mut("spec")?;
    for list in TEMPLATE_CONTAINER_LISTS {
        let containers = spec.get_mut(list).map(Node::items_mut).unwrap_or_default();
        containers
            .iter_mut()
            .for_each(|it| drop_shadowed(it, &is_ours));
    }
    Some(())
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
