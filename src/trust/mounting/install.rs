//! Goes through an Operand's objects, and gives the bundle to each that can take it.

use super::cluster_ca::safe_variables;
use super::config_map::ConfigMaps;
use super::helm_release::make_room;
use super::mount::{Mounter, unmount};
use super::names::{BUNDLE_KEY, MOUNT_PATH};
use super::rollout_warnings::check_claims;
use super::selection::{check_container_names, left_out, opted_out, skip_value, skipped};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::clients::{Clients, JAVA};
use crate::model::{BundleSummary, PodDecision};
use crate::object::{
    BUNDLE_SUFFIX, Companions, Id, Neighbours, Object, PodEditor, Scope, mentions,
};
use crate::trust::certificates::Bundle;
use crate::trust::inputs::TrustInputs;
use crate::yaml::Node;

/// The installation that gets a bundle.
#[derive(Clone, Copy)]
pub(in crate::trust) struct Destination<'a> {
    pub inputs: &'a TrustInputs<'a>,
    /// For workloads that choose none of their own.
    pub clients: &'a Clients,
    pub companions: &'a Companions,
    pub neighbours: &'a Neighbours<'a>,
}

/// Also gives the new tree of each object that changes, by its position. `indirect_workloads` are the positions of the
/// objects whose pods another controller makes.
pub(in crate::trust) fn install(
    destination: Destination<'_>,
    bundle: &Bundle,
    objects: &[Object],
    indirect_workloads: &[usize],
    faults: &mut Vec<Diagnostic>,
) -> (BundleSummary, Vec<PodDecision>, Vec<(usize, Node)>) {
    let Destination {
        inputs,
        clients,
        companions,
        ..
    } = destination;
    check_container_names(inputs, objects, faults);
    let variables = all_variables(clients, objects);
    let labels = inputs.blueprint.spec.trust.labels.iter();
    let labels = labels.map(|(key, it)| {
        (
            key.clone(),
            it.replace("${fitout.name}", &inputs.operand.name),
        )
    });
    let config_maps = ConfigMaps::for_manifests(bundle, &variables, labels.collect());
    faults.extend(
        config_maps
            .check_size(bundle)
            .map(|fault| fault.at(&inputs.located())),
    );
    let without_java = config_maps.truststore.is_some()
        && clients.is_default
        && !make_room(objects, bundle, companions, faults);
    let mut installer = Installer {
        without_java,
        destination,
        bundle,
        config_maps,
        summary: bundle.summary(inputs.now),
        supplied: Vec::new(),
        edited: Vec::new(),
        faults,
    };
    let mut decisions = Vec::new();
    for (position, object) in objects.iter().enumerate() {
        if object.pod_template_keys().is_some() {
            decisions.push(match left_out(inputs, object, installer.faults) {
                Some(decision) => installer.leave_out(position, object, decision),
                None => installer.mount(position, object),
            });
        } else if indirect_workloads.contains(&position) {
            decisions.push(installer.advise(position, object));
        }
    }
    if installer.supplied.is_empty() {
        installer.supply(inputs.namespace(), objects.len());
    }
    let Installer {
        mut summary,
        supplied,
        edited,
        ..
    } = installer;
    if decisions.is_empty() {
        let name = companions.name_in(inputs.namespace(), BUNDLE_SUFFIX);
        let help = format!("mount ConfigMap `{name}` at {MOUNT_PATH} yourself");
        let warning = Diagnostic::warning(Code::CaNotMounted, "no workload mounts the CA bundle");
        faults.push(warning.help(help).at(&inputs.located()));
    }
    // The ordinary one, in the Operand's namespace if it is there.
    let rank = |id: &&Id| {
        (
            id.name.ends_with("-hooks"),
            id.namespace != inputs.namespace(),
        )
    };
    summary.config_map = supplied.iter().min_by_key(rank).map(Id::to_string);
    summary.variables = variables.into_iter().map(String::from).collect();
    (summary, decisions, edited)
}

/// The default ones, those that any workload chooses, and those that an earlier render has left, whose files must stay.
fn all_variables(clients: &Clients, objects: &[Object]) -> Vec<&'static str> {
    let mut variables = clients.trust_variables.clone();
    for workload in objects.iter().filter(|it| it.pod_template_keys().is_some()) {
        let own = Clients::of_workload(workload, &mut Vec::new()).unwrap_or_default();
        variables.extend(own.trust_variables);
    }
    variables.extend(
        objects
            .iter()
            .flat_map(super::recognize::variables_served_by),
    );
    let mut seen = std::collections::HashSet::new();
    variables.retain(|name| seen.insert(*name));
    variables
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

struct Installer<'a> {
    destination: Destination<'a>,
    bundle: &'a Bundle,
    config_maps: ConfigMaps,
    /// Workloads go without Java's truststore, unless they ask for it.
    without_java: bool,
    summary: BundleSummary,
    /// Each ConfigMap that holds the bundle.
    supplied: Vec<Id>,
    edited: Vec<(usize, Node)>,
    faults: &'a mut Vec<Diagnostic>,
}

impl Installer<'_> {
    fn mount(&mut self, position: usize, workload: &Object) -> PodDecision {
        let Destination {
            inputs,
            clients,
            companions,
            neighbours,
        } = self.destination;
        let own = Clients::of_workload(workload, self.faults);
        let mut variables = safe_variables(
            workload,
            own.as_ref().unwrap_or(clients),
            self.bundle,
            neighbours,
            self.faults,
        );
        if own.is_none() && self.without_java {
            variables.retain(|name| *name != JAVA);
        }
        let mut editor = PodEditor::new(workload, neighbours, "the CA bundle", self.faults);
        let truststore = (self.config_maps.truststore.iter()).filter(|_| variables.contains(&JAVA));
        let wanted = [&self.config_maps.bundle].into_iter().chain(truststore);
        let mut mounter = Mounter {
            config_maps: wanted.filter_map(|it| editor.use_companion(it)).collect(),
            editor,
            volume: volume_name(inputs),
            sha256: &self.bundle.sha256,
            variables: &variables,
            containers: &inputs.blueprint.spec.trust.containers,
        };
        let Some(mounted) = mounter.mount() else {
            return skipped(workload, "a volume or mount of its own is in the way");
        };
        mounter.editor.keep_companions(position);
        self.faults
            .extend(check_claims(workload, neighbours, inputs.context));
        self.edited.push((position, mounted.root));
        let (config_map, hooks) = (
            companions.name_for(workload, BUNDLE_SUFFIX),
            companions.hooks_of(workload),
        );
        self.supplied
            .push(Id::config_map(workload.namespace(), &config_map));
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
        match unmount(workload, volume_name(self.destination.inputs)) {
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
        if let Some(decision) = opted_out(self.destination.inputs, object, self.faults) {
            return decision;
        }
        let message = format!(
            "the pods that {} describes do not get the CA bundle",
            object.id().label()
        );
        let help = format!(
            "use its own settings to mount ConfigMap `{}` and point SSL_CERT_FILE at the key `{BUNDLE_KEY}`, or let a \
             PodPolicy fit its pods",
            self.destination
                .companions
                .name_in(object.namespace(), BUNDLE_SUFFIX),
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
        let name = self
            .destination
            .companions
            .name_in(object.namespace(), BUNDLE_SUFFIX);
        let is_named = mentions(&object.root, &|text| text == name);
        if is_named && self.destination.inputs.scopes.of(object) == Scope::Namespaced {
            self.supply(object.namespace(), position);
        }
        is_named
    }

    fn supply(&mut self, namespace: &str, position: usize) {
        let add = |companion| {
            self.destination
                .companions
                .add(companion, namespace, None, position)
        };
        self.config_maps.truststore.as_ref().map(add);
        self.supplied.push(add(&self.config_maps.bundle));
    }
}
