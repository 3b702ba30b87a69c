//! The workloads among one Operand's objects.

use super::Fitter;
use super::indirect_workloads::find_indirect_workloads;
use crate::diagnostic::Diagnostic;
use crate::model::{ImageDecision, PodDecision, ProxySummary, Suspect};
use crate::object::Object;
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
        suspects: &[Suspect],
        trust_inputs: &TrustInputs<'_>,
        trust_cache: &mut TrustCache,
        faults: &mut Vec<Diagnostic>,
    ) -> WorkloadChanges {
        let indirect = &find_indirect_workloads(objects, images, suspects);
        let pull_secrets = self.pull_secrets.add(objects, images, indirect, faults);
        let proxy = self
            .proxy
            .as_ref()
            .map(|proxy| set_proxy(proxy, objects, indirect, faults));
        // This step comes last, as it inserts ConfigMaps and so moves the positions in `indirect`.
        let trust = trust_cache.mount(trust_inputs, objects, indirect, faults);
        drop_unused_bundle(trust_inputs.blueprint, objects);
        WorkloadChanges {
            pull_secrets,
            proxy,
            trust,
        }
    }
}
