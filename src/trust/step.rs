//! The trust step for one Operand or one PodPolicy.

use super::certificates::{Assessment, Bundle, BundleCache, Timestamp, assess, empty_bundle};
use super::inputs::{BundleInputs, TrustInputs};
use super::mounting::{PodBundle, client, install};
use super::sources::SourceLoader;
use crate::diagnostic::{Code, Diagnostic, Fix, has_errors};
use crate::model::{BundleSummary, CertificateReport, PodDecision};
use crate::object::{Id, Lookup, Object};
use crate::yaml::Located;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct TrustOutcome {
    pub certificates: Vec<CertificateReport>,
    pub bundle: Option<BundleSummary>,
    pub workloads: Vec<PodDecision>,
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
        indirect_workloads: &[usize],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> TrustOutcome {
        let (wanted, mut found) = (BundleInputs::of_operand(inputs), Vec::new());
        let variables = wanted.variables(&mut found);
        let (bundle, mut outcome) = self.bundle(
            &wanted,
            objects,
            || inputs.must_keep_bundle(objects),
            &mut found,
        );
        if let Some(bundle) = bundle {
            let (summary, workloads) = install(
                inputs,
                &bundle,
                &variables,
                objects,
                indirect_workloads,
                &mut found,
            );
            found.extend(wanted.check_public_roots(&summary));
            if !has_errors(&found) {
                (outcome.bundle, outcome.workloads) = (Some(summary), workloads);
            }
        }
        diagnostics.append(&mut found);
        outcome
    }

    /// The bundle for a PodPolicy.
    pub fn for_pods(
        inputs: &BundleInputs<'_>,
        containers: &[String],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> (Option<PodBundle>, TrustOutcome) {
        let mut found = Vec::new();
        let variables = inputs.variables(&mut found);
        let (bundle, outcome) = Self::default().bundle(inputs, &[], || false, &mut found);
        let bundle =
            bundle.map(|bundle| PodBundle::new(inputs, bundle, variables, containers, &mut found));
        found.extend(
            bundle
                .as_ref()
                .and_then(|bundle| inputs.check_public_roots(&bundle.summary)),
        );
        diagnostics.append(&mut found);
        (bundle, outcome)
    }

    /// Reads and judges the sources. There is no bundle once `found` has an error.
    fn bundle(
        &mut self,
        inputs: &BundleInputs<'_>,
        objects: &[Object],
        must_keep_bundle: impl FnOnce() -> bool,
        found: &mut Vec<Diagnostic>,
    ) -> (Option<Rc<Bundle>>, TrustOutcome) {
        if !inputs.has_sources() {
            return (None, TrustOutcome::default());
        }
        let contents = self.sources.load(inputs, objects, found);
        let mut assessment = assess(&contents, inputs.now, inputs.drop_expired);
        found.append(&mut assessment.diagnostics);
        if inputs.drop_expired && inputs.now.is_none() {
            found.push(
                Diagnostic::error(Code::RequestInvalid, "`dropExpired` needs the time")
                    .help("give `now`"),
            );
        }
        let mut bundle = None;
        if !has_errors(found) {
            match assessment.certificates.as_slice() {
                [] => found.extend(inputs.check_empty(&assessment, must_keep_bundle())),
                certificates => bundle = Some(self.bundles.get(certificates)),
            }
        }
        let (certificates, recheck_at) = (assessment.reports, assessment.recheck_at);
        (
            bundle,
            TrustOutcome {
                certificates,
                recheck_at,
                ..TrustOutcome::default()
            },
        )
    }
}

impl TrustInputs<'_> {
    /// Whether the Operand has a bundle already, and has not agreed to lose it.
    fn must_keep_bundle(&self, objects: &[Object]) -> bool {
        let name = self.config_map_name();
        let is_bundle = |id: &Id| id.kind == "ConfigMap" && id.name == name;
        let installed = &self.operand.installed.objects;
        let is_in_cluster = || {
            !matches!(
                self.context.get(&Id::config_map(self.namespace(), &name)),
                Lookup::Absent
            )
        };
        let exists = installed.is_empty() && is_in_cluster()
            || installed
                .iter()
                .filter_map(|id| Id::parse(id))
                .any(|id| is_bundle(&id))
            || objects.iter().any(|object| is_bundle(&object.id()));
        exists && !self.operand.spec.trust.allow_empty
    }
}

impl BundleInputs<'_> {
    fn variables(&self, faults: &mut Vec<Diagnostic>) -> Vec<&'static str> {
        match self.options.trust_clients.as_slice() {
            [] => client::variables(self.clients, &self.located_clients, faults),
            clients => client::variables(clients, &Located::default(), faults),
        }
    }

    /// Optional sources may leave nothing to mount, unless that would take away a bundle that pods rely on.
    fn check_empty(&self, assessment: &Assessment, must_keep_bundle: bool) -> Option<Diagnostic> {
        let fault = empty_bundle(assessment).at(&self.at);
        if assessment.reports.iter().any(|report| !report.optional) {
            Some(fault)
        } else if must_keep_bundle {
            let help = "the present bundle stays; restore a source, or set the Operand's `trust.allowEmpty` to unmount it";
            Some(fault.help(help))
        } else {
            None
        }
    }

    fn check_public_roots(&self, summary: &BundleSummary) -> Option<Diagnostic> {
        let is_private_only = self.options.private_only || self.private_only;
        (!summary.public_roots && !is_private_only && summary.variables != [client::NODE]).then(
            || {
                let message =
                    "the CA bundle has no well-known public root, so public sites may stop working";
                Diagnostic::warning(Code::CaNoPublicRoots, message)
                    .fix(Fix::AddPublicRoots)
                    .at(&self.at)
            },
        )
    }
}
