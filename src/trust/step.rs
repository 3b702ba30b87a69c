//! The trust step for one Operand or one PodPolicy.

use super::certificates::{Assessment, Bundle, BundleCache, Timestamp, assess, empty_bundle};
use super::inputs::{BundleInputs, TrustInputs};
use super::mounting::{Destination, PodBundle, install, needs_cluster_ca};
use super::sources::SourceLoader;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::clients::Clients;
use crate::model::{BundleSummary, CertificateReport, PodDecision};
use crate::object::{BUNDLE_SUFFIX, Companions, Id, Lookup, Neighbours, Object, Setting, Supplier};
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
    /// Mounts the bundle in the workloads among `objects`, and adds its ConfigMap to the `companions`.
    pub fn mount(
        &mut self,
        inputs: &TrustInputs<'_>,
        clients: &Clients,
        companions: &Companions,
        objects: &mut [Object],
        indirect_workloads: &[usize],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> TrustOutcome {
        let (name, mut found) = (
            companions.name_in(inputs.namespace(), BUNDLE_SUFFIX),
            Vec::new(),
        );
        let wanted = BundleInputs::of_operand(inputs, clients, &name);
        if !wanted.has_sources() {
            return TrustOutcome::default();
        }
        let setting = Setting {
            supplier: Supplier::Manifests(companions),
            given: inputs.blueprint.is_implicit.then_some(inputs.context),
        };
        let neighbours = Neighbours::new(objects, setting);
        let is_cluster_ca_needed = objects
            .iter()
            .filter(|it| it.pod_template_keys().is_some())
            .any(|workload| {
                let own = Clients::of_workload(workload, &mut Vec::new());
                needs_cluster_ca(workload, own.as_ref().unwrap_or(clients), &neighbours)
            });
        let must_keep_bundle = || inputs.must_keep_bundle(&name, objects);
        let (bundle, mut outcome) = self.bundle(
            &wanted,
            objects,
            is_cluster_ca_needed,
            must_keep_bundle,
            &mut found,
        );
        if let Some(bundle) = bundle {
            let destination = Destination {
                inputs,
                clients,
                companions,
                neighbours: &neighbours,
            };
            let (summary, workloads, edited) = install(
                destination,
                &bundle,
                objects,
                indirect_workloads,
                &mut found,
            );
            for (position, root) in edited {
                if let Some(object) = objects.get_mut(position) {
                    object.root = root;
                }
            }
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
        let (mut found, needs_cluster_ca) = (Vec::new(), inputs.clients.overrides_sessions());
        let (bundle, outcome) =
            Self::default().bundle(inputs, &[], needs_cluster_ca, || false, &mut found);
        let bundle = bundle.map(|bundle| PodBundle::new(inputs, bundle, containers, &mut found));
        diagnostics.append(&mut found);
        (bundle, outcome)
    }

    /// Reads and judges the sources. There is no bundle once `found` has an error.
    fn bundle(
        &mut self,
        inputs: &BundleInputs<'_>,
        objects: &[Object],
        needs_cluster_ca: bool,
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
                own => {
                    let additions = inputs.additions(&assessment, needs_cluster_ca, found);
                    bundle = Some(self.bundles.get(own, additions));
                }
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
    fn must_keep_bundle(&self, name: &str, objects: &[Object]) -> bool {
        let is_bundle = |id: &Id| id.kind == "ConfigMap" && id.name == name;
        let installed = &self.operand.installed.objects;
        let is_in_cluster = || {
            !matches!(
                self.context.get(&Id::config_map(self.namespace(), name)),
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
}
