//! Goes through an Operand's objects, and gives the bundle to each that can take it.

use super::client::JAVA;
use super::config_map::ConfigMaps;
use super::mount::{Mounter, unmount};
use super::names::{BUNDLE_KEY, MOUNT_PATH};
use super::rollout_warnings::check_claims;
use super::selection::{
    check_container_names, left_out, opted_out, own_variables, skip_value, skipped,
};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{BundleSummary, PodDecision};
use crate::object::{Id, Object, PodEditor, ReferencedObjects, Scope, mentions};
use crate::trust::certificates::Bundle;
use crate::trust::inputs::TrustInputs;
use crate::yaml::Node;

/// `variables` are those of workloads that choose no clients of their own. `indirect_workloads` are the positions of
/// the objects whose pods another controller makes.
pub(in crate::trust) fn install(
    inputs: &TrustInputs<'_>,
    bundle: &Bundle,
    variables: &[&'static str],
    objects: &mut Vec<Object>,
    indirect_workloads: &[usize],
    faults: &mut Vec<Diagnostic>,
) -> (BundleSummary, Vec<PodDecision>) {
    check_container_names(inputs, objects, faults);
    let (mut exclusions, mut workloads) = (Vec::new(), Vec::new());
    for object in objects.iter() {
        let is_workload = object.pod_template_keys().is_some();
        let exclusion = if is_workload {
            left_out(inputs, object, faults)
        } else {
            None
        };
        workloads.extend((is_workload && exclusion.is_none()).then_some(object));
        exclusions.push(exclusion);
    }
    let mut installer = Installer {
        inputs,
        sha256: &bundle.sha256,
        default_variables: variables,
        referenced: &ReferencedObjects::new(objects),
        config_maps: ConfigMaps::new(inputs, &workloads),
        variables: variables.to_vec(),
        summary: bundle.summary(inputs.now),
        edited: Vec::new(),
        faults,
    };
    let mut decisions = Vec::new();
    for ((position, object), exclusion) in objects.iter().enumerate().zip(exclusions) {
        match exclusion {
            Some(exclusion) => decisions.push(installer.leave_out(position, object, exclusion)),
            None if object.pod_template_keys().is_some() => {
                decisions.push(installer.mount(position, object))
            }
            None if indirect_workloads.contains(&position) => {
                decisions.push(installer.advise(position, object))
            }
            None => {}
        }
    }
    let Installer {
        config_maps,
        variables,
        mut summary,
        edited,
        ..
    } = installer;
    if decisions.is_empty() {
        let help = format!(
            "mount ConfigMap `{}` at {MOUNT_PATH} yourself",
            inputs.config_map_name()
        );
        faults.push(
            Diagnostic::warning(Code::CaNotMounted, "no workload mounts the CA bundle")
                .help(help)
                .at(&inputs.located()),
        );
    }
    for (position, root) in edited {
        if let Some(object) = objects.get_mut(position) {
            object.root = root;
        }
    }
    summary.config_map = config_maps
        .write(bundle, variables.contains(&JAVA), objects, faults)
        .map(|id| id.to_string());
    summary.variables = variables.into_iter().map(String::from).collect();
    (summary, decisions)
}

fn volume_name<'a>(inputs: &TrustInputs<'a>) -> &'a str {
    inputs
        .blueprint
        .spec
        .trust
        .volume
        .as_deref()
        .unwrap_or(super::names::VOLUME)
}

/// `'a` borrows the objects, which are edited only after the last decision.
struct Installer<'a, 'i> {
    inputs: &'i TrustInputs<'i>,
    sha256: &'a str,
    default_variables: &'a [&'static str],
    referenced: &'a ReferencedObjects<'a>,
    config_maps: ConfigMaps<'i>,
    /// The default ones, and those that any workload has chosen.
    variables: Vec<&'static str>,
    summary: BundleSummary,
    edited: Vec<(usize, Node)>,
    faults: &'a mut Vec<Diagnostic>,
}

impl Installer<'_, '_> {
    fn mount(&mut self, position: usize, workload: &Object) -> PodDecision {
        let own = own_variables(workload, self.faults);
        let variables = own.as_deref().unwrap_or(self.default_variables);
        let (config_map, hooks) = self.config_maps.choose(workload);
        let editor = PodEditor {
            workload,
            referenced: self.referenced,
            addition: "the CA bundle",
            faults: self.faults,
        };
        let containers = &self.inputs.blueprint.spec.trust.containers;
        let mut mounter = Mounter {
            editor,
            volume: volume_name(self.inputs),
            config_map: &config_map,
            sha256: self.sha256,
            variables,
            containers,
        };
        let Some(mounted) = mounter.mount() else {
            return skipped(workload, "a volume or mount of its own is in the way");
        };
        self.faults
            .extend(check_claims(workload, self.referenced, self.inputs.context));
        self.config_maps.add_user(
            position,
            Id::config_map(workload.namespace(), &config_map),
            hooks,
        );
        self.edited.push((position, mounted.root));
        for variable in variables {
            if !self.variables.contains(variable) {
                self.variables.push(variable);
            }
        }
        let copy = if hooks.is_some() {
            ", a copy that exists whenever this hook runs,"
        } else {
            ""
        };
        let clients = if own.is_some() {
            "; `fitout.dev/trust-clients` chooses its variables"
        } else {
            ""
        };
        let reason = format!(
            "mounts `{config_map}`{copy} {}{clients}",
            mounted.paths.join(" and ")
        );
        let id = workload.id().to_string();
        self.summary.workloads.push(id.clone());
        PodDecision::applied(id, mounted.variables, reason, workload.located().location())
    }

    fn leave_out(
        &mut self,
        position: usize,
        workload: &Object,
        decision: PodDecision,
    ) -> PodDecision {
        match unmount(workload, volume_name(self.inputs)) {
            Some(root) => self.edited.push((position, root)),
            None => _ = self.supply_if_named(position, workload),
        }
        decision
    }

    /// For an object whose pods Fitout cannot edit.
    fn advise(&mut self, position: usize, object: &Object) -> PodDecision {
        if self.supply_if_named(position, object) {
            return skipped(object, "it names the bundle's ConfigMap itself");
        }
        if let Some(decision) = opted_out(self.inputs, object, self.faults) {
            return decision;
        }
        let message = format!(
            "the pods that {} describes do not get the CA bundle",
            object.id().label()
        );
        let help = format!(
            "use its own settings to mount ConfigMap `{}` and point SSL_CERT_FILE at the key `{BUNDLE_KEY}`, or let a \
             PodPolicy fit its pods",
            self.config_maps.ordinary_name(object),
        );
        let warning = Diagnostic::warning(Code::CaNotMounted, message)
            .help(help)
            .flag_help(format!(
                "then accept this with `--trust-skip {}`",
                skip_value(object)
            ));
        self.faults.push(warning.at(&object.located().location()));
        skipped(object, "another controller makes its pods")
    }

    /// An object that mounts the bundle by hand needs the ConfigMap in its namespace too.
    fn supply_if_named(&mut self, position: usize, object: &Object) -> bool {
        let name = self.config_maps.ordinary_name(object).to_owned();
        let is_named = mentions(&object.root, &|text| text == name);
        if is_named && self.inputs.scopes.of(object) == Scope::Namespaced {
            self.config_maps
                .add_user(position, Id::config_map(object.namespace(), &name), None);
        }
        is_named
    }
}
