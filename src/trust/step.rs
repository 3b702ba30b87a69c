//! The trust step for one Operand.

use super::certificates::{Assessment, Bundle, BundleCache, Timestamp, assess, empty_bundle};
use super::inputs::TrustInputs;
use super::mounting::client::{self, Variable};
use super::mounting::{Mounter, config_map, referenced_objects, rollout_warnings};
use super::sources::SourceLoader;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{BundleSummary, CertificateReport};
use crate::object::{Id, Lookup, Object, check_name};
use crate::yaml::Located;

#[derive(Default)]
pub(crate) struct TrustOutcome {
    pub certificates: Vec<CertificateReport>,
    pub bundle: Option<BundleSummary>,
    pub recheck_at: Option<Timestamp>,
}

/// What one run has worked out so far. Many Operands mount the same platform bundle.
#[derive(Default)]
pub(crate) struct TrustCache {
    sources: SourceLoader,
    bundles: BundleCache,
}

impl TrustCache {
    /// Adds the bundle's ConfigMap to `objects`, and mounts it in their workloads.
    pub fn mount(
        &mut self,
        inputs: &TrustInputs<'_>,
        objects: &mut Vec<Object>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> TrustOutcome {
        let mut found = Vec::new();
        let variables = inputs.variables(&mut found);
        if !inputs.has_sources() {
            diagnostics.append(&mut found);
            return TrustOutcome::default();
        }
        let drop_expired = inputs.blueprint.spec.trust.drop_expired;
        let contents = self.sources.load(inputs, objects, &mut found);
        let mut assessment = assess(&contents, inputs.now, drop_expired);
        found.append(&mut assessment.diagnostics);
        if drop_expired && inputs.now.is_none() {
            found.push(Diagnostic::error(Code::RequestInvalid, "`dropExpired` needs the time").help("give `now`"));
        }
        let mut summary = None;
        if !assessment.certificates.is_empty() {
            let bundle = self.bundles.get(&assessment.certificates);
            found.extend(check_name(&inputs.config_map_name()).map(|fault| fault.at(&inputs.located())));
            summary = (!has_errors(&found)).then(|| inputs.install(&bundle, &variables, objects, &mut found));
        } else if !has_errors(&found) {
            found.extend(inputs.check_empty(&assessment, objects));
        }
        let bundle = if has_errors(&found) { None } else { summary };
        diagnostics.append(&mut found);
        TrustOutcome { certificates: assessment.reports, bundle, recheck_at: assessment.recheck_at }
    }
}

impl TrustInputs<'_> {
    fn variables(&self, faults: &mut Vec<Diagnostic>) -> Vec<Variable> {
        match self.options.trust_clients.as_slice() {
            [] => {
                let located = self.blueprint.located.keys(&["trust", "clients"]);
                client::variables(&self.blueprint.spec.trust.clients, &located, faults)
            }
            clients => client::variables(clients, &Located::default(), faults),
        }
    }

    /// Optional sources may leave nothing to mount, unless that would take away a bundle that pods rely on.
    fn check_empty(&self, assessment: &Assessment, objects: &[Object]) -> Option<Diagnostic> {
        let name = self.config_map_name();
        let is_bundle = |id: &Id| id.kind == "ConfigMap" && id.name == name;
        let exists = !matches!(self.context.get(&Id::config_map(self.namespace(), &name)), Lookup::Absent)
            || self.operand.installed.objects.iter().filter_map(|id| Id::parse(id)).any(|id| is_bundle(&id))
            || objects.iter().any(|object| is_bundle(&object.id()));
        let fault = empty_bundle(assessment).at(&self.located());
        if assessment.reports.iter().any(|report| !report.optional) {
            Some(fault)
        } else if exists && !self.operand.spec.trust.allow_empty {
            let help =
                "the present bundle stays; restore a source, or set the Operand's `trust.allowEmpty` to unmount it";
            Some(fault.help(help))
        } else {
            None
        }
    }

    fn install(
        &self,
        bundle: &Bundle,
        variables: &[Variable],
        objects: &mut Vec<Object>,
        found: &mut Vec<Diagnostic>,
    ) -> BundleSummary {
        let mut summary = bundle.summary(self.now);
        let mounted = Mounter::new(self, &bundle.sha256, variables).mount_all(objects, found);
        let workloads = || mounted.iter().filter_map(|position| objects.get(*position));
        let manifests = referenced_objects(objects);
        found.extend(
            workloads().filter_map(|workload| rollout_warnings::check_claims(workload, &manifests, self.context)),
        );
        found.extend(workloads().filter_map(rollout_warnings::check_hook_order));
        summary.workloads = workloads().map(|workload| workload.id().to_string()).collect();
        summary.variables = variables.iter().map(|variable| variable.name.to_owned()).collect();

        let with_truststore = variables.contains(&client::JAVA);
        summary.config_map =
            config_map::write(self, bundle, with_truststore, &mounted, objects, found).map(|id| id.to_string());

        let is_private_only =
            self.options.private_only || self.operand.spec.trust.private_only || self.blueprint.spec.trust.private_only;
        if !summary.public_roots && !is_private_only && variables != [client::NODE] {
            let message = "the CA bundle has no well-known public root, so public sites may stop working";
            let help = "add the public roots as another source, or say that this is meant with `privateOnly` (`--private-only`)";
            found.push(Diagnostic::warning(Code::CaNoPublicRoots, message).help(help).at(&self.located()));
        }
        summary
    }
}
