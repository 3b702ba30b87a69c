//! The workloads among one Operand's objects.

use super::Fitter;
use super::indirect_workloads::find_indirect_workloads;
use crate::diagnostic::Diagnostic;
use crate::model::{ImageDecision, PodDecision, ProxySummary};
use crate::object::{
    BUNDLE_SUFFIX, Companions, Id, Object, Setting, Supplier, drop_replaced_companions,
    used_companions,
};
use crate::proxy::set_proxy;
use crate::trust::{TrustCache, TrustInputs, TrustOutcome, drop_unused_bundle};

pub(crate) struct WorkloadChanges {
    pub pull_secrets: Vec<PodDecision>,
    pub proxy: Option<ProxySummary>,
    pub trust: TrustOutcome,
}

impl Fitter {
    /// The `images` have been chosen already, as manifests hold them outside pod specs too.
    pub fn fit_workloads(
        &self,
        objects: &mut Vec<Object>,
        images: &[ImageDecision],
        may_name_images: &[&str],
        inputs: &TrustInputs<'_>,
        trust_cache: &mut TrustCache,
        faults: &mut Vec<Diagnostic>,
    ) -> WorkloadChanges {
        let indirect = &find_indirect_workloads(objects, images, may_name_images);
        let is_plain = inputs.blueprint.is_implicit;
        let has_companions = self.proxy.is_some() || inputs.has_sources();
        let mut companions = if is_plain && inputs.options.name.is_none() && has_companions {
            Companions::named_after_workloads(objects, indirect)
        } else {
            Companions::named(&inputs.operand.name, objects)
        };
        companions.copies_for_hooks =
            !has_installed_hook_without_copy(inputs, &companions, objects);
        let setting = Setting {
            supplier: Supplier::Manifests(&companions),
            given: is_plain.then_some(inputs.context),
        };
        let earlier = used_companions(objects);

        let accounts = inputs.context;
        let pull_secrets =
            (self.pull_secrets).add(objects, images, indirect, setting, accounts, faults);
        let proxy = (self.proxy.as_ref())
            .map(|it| set_proxy(it, &self.clients, objects, indirect, setting, faults));
        let trust = trust_cache.mount(
            inputs,
            &self.clients,
            &companions,
            objects,
            indirect,
            faults,
        );
        // This moves the positions in `indirect`.
        companions.write(objects, faults);
        drop_unused_bundle(inputs.blueprint, objects);
        drop_replaced_companions(&earlier, objects);
        WorkloadChanges {
            pull_secrets,
            proxy,
            trust,
        }
    }
}

/// The controller applies a hook like any other object. A Job that it installed with the ordinary ConfigMap works, and
/// its template cannot be changed.
fn has_installed_hook_without_copy(
    inputs: &TrustInputs<'_>,
    companions: &Companions,
    objects: &[Object],
) -> bool {
    let is_installed = |id: Id| inputs.operand.installed.objects.contains(&id.to_string());
    let lacks_copy = |hook: &Object| {
        let has = |name: String| is_installed(Id::config_map(hook.namespace(), &name));
        is_installed(hook.id())
            && has(companions.name_in(hook.namespace(), BUNDLE_SUFFIX))
            && !has(companions.name_for(hook, BUNDLE_SUFFIX))
    };
    let is_hook =
        |it: &&Object| it.pod_template_keys().is_some() && companions.hooks_of(it).is_some();
    !inputs.blueprint.is_implicit && objects.iter().filter(is_hook).any(lacks_copy)
}
