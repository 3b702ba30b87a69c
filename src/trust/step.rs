//! The trust step for one Operand.

use super::bundle::{Bundle, empty_bundle};
use super::client::{self, Variable};
use super::mount::Mounter;
use super::timestamp::Timestamp;
use super::verdict::{Judgement, judge};
use super::{TrustCache, config_map, stall};
use crate::diagnostic::{Code, Diagnostic, Locate, Location, has_errors};
use crate::model::{Blueprint, BundleSummary, CertificateReport, Operand, Options};
use crate::object::{Context, Id, Lookup, Object, check_name};
use crate::yaml::Located;
use std::collections::HashMap;

pub(crate) struct Task<'a> {
    pub blueprint: &'a Blueprint,
    pub operand: &'a Operand,
    pub options: &'a Options,
    pub context: &'a Context,
    pub system_namespace: &'a str,
    pub now: Option<Timestamp>,
}

#[derive(Default)]
pub(crate) struct Trusted {
    pub certificates: Vec<CertificateReport>,
    pub bundle: Option<BundleSummary>,
    pub recheck_at: Option<Timestamp>,
}

pub(super) type Index<'a> = HashMap<Id, &'a Object>;

/// The objects that pods refer to by name.
pub(super) fn index(objects: &[Object]) -> Index<'_> {
    let is_named = |object: &&Object| matches!(object.kind(), "ConfigMap" | "Secret" | "PersistentVolumeClaim");
    objects.iter().filter(is_named).map(|object| (object.id(), object)).collect()
}

impl TrustCache {
    /// Adds the bundle's ConfigMap to `objects`, and mounts it in their workloads.
    pub fn mount(&mut self, task: &Task<'_>, objects: &mut Vec<Object>, diagnostics: &mut Vec<Diagnostic>) -> Trusted {
        let mut found = Vec::new();
        let variables = task.variables(&mut found);
        if !task.has_sources() {
            diagnostics.append(&mut found);
            return Trusted::default();
        }
        let drop_expired = task.blueprint.spec.trust.drop_expired;
        let inputs = self.inputs(task, objects, &mut found);
        let mut judgement = judge(&inputs, task.now, drop_expired);
        found.append(&mut judgement.diagnostics);
        if drop_expired && task.now.is_none() {
            found.push(Diagnostic::error(Code::RequestInvalid, "`dropExpired` needs the time").help("give `now`"));
        }
        let mut summary = None;
        if !judgement.certificates.is_empty() {
            let bundle = self.bundle(&judgement.certificates);
            found.extend(check_name(&task.config_map_name()).map(|fault| fault.at(&task.located())));
            summary = (!has_errors(&found)).then(|| task.install(&bundle, &variables, objects, &mut found));
        } else if !has_errors(&found) {
            found.extend(task.emptiness(&judgement, objects));
        }
        let bundle = summary.filter(|_| !has_errors(&found));
        diagnostics.append(&mut found);
        Trusted { certificates: judgement.reports, bundle, recheck_at: judgement.recheck_at }
    }
}

impl Task<'_> {
    pub(super) fn namespace(&self) -> &str {
        self.operand.namespace.as_deref().unwrap_or_default()
    }

    pub(super) fn config_map_name(&self) -> String {
        format!("{}-ca-bundle", self.operand.name)
    }

    /// Where a remark about the whole bundle points.
    pub(super) fn located(&self) -> Location {
        let is_own = !self.operand.spec.trust.sources.is_empty();
        if is_own { &self.operand.located } else { &self.blueprint.located }.key("trust").location()
    }

    fn has_sources(&self) -> bool {
        !(self.blueprint.spec.trust.sources.is_empty()
            && self.operand.spec.trust.sources.is_empty()
            && self.options.ca_bundle.is_empty()
            && self.options.optional_ca_bundle.is_empty())
    }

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
    fn emptiness(&self, judgement: &Judgement, objects: &[Object]) -> Option<Diagnostic> {
        let name = self.config_map_name();
        let is_bundle = |id: &Id| id.kind == "ConfigMap" && id.name == name;
        let exists = !matches!(self.context.get(&Id::config_map(self.namespace(), &name)), Lookup::Absent)
            || self.operand.installed.objects.iter().filter_map(|id| Id::parse(id)).any(|id| is_bundle(&id))
            || objects.iter().any(|object| is_bundle(&object.id()));
        let fault = empty_bundle(judgement).at(&self.located());
        if judgement.reports.iter().any(|report| !report.optional) {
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
        let manifests = index(objects);
        found.extend(workloads().filter_map(|workload| stall::on_claim(workload, &manifests, self.context)));
        found.extend(workloads().filter_map(stall::on_order));
        summary.workloads = workloads().map(|workload| workload.id().to_string()).collect();
        summary.variables = variables.iter().map(|variable| variable.name.to_owned()).collect();

        let with_truststore = variables.contains(&client::JAVA);
        summary.config_map =
            config_map::write(self, bundle, with_truststore, &mounted, objects, found).map(|id| id.to_string());

        let is_meant =
            self.options.private_only || self.operand.spec.trust.private_only || self.blueprint.spec.trust.private_only;
        if !summary.public_roots && !is_meant && variables != [client::NODE] {
            let message = "the CA bundle has no well-known public root, so public sites may stop working";
            let help = "add the public roots as another source, or say that this is meant with `privateOnly` (`--private-only`)";
            found.push(Diagnostic::warning(Code::CaNoPublicRoots, message).help(help).at(&self.located()));
        }
        summary
    }
}
