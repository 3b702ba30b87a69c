//! The bundle of a PodPolicy: one immutable ConfigMap that is named for its content, and its mount in single pods.

use super::cluster_ca::safe_variables;
use super::config_map;
use super::mount::{Mounter, unmount};
use super::names::{BUNDLE_KEY, MOUNT_PATH, VOLUME};
use super::selection::{pod_left_out, skipped};
use super::variables::source;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::clients::{Clients, JAVA, WGET};
use crate::model::{BundleSummary, PodDecision};
use crate::object::{
    BUNDLE_HASH, Companion, Neighbours, Object, PodEditor, digest, empty_source, name_of,
};
use crate::trust::certificates::Bundle;
use crate::trust::inputs::BundleInputs;
use crate::yaml::Node;
use std::rc::Rc;

pub(crate) struct PodBundle {
    bundle: Rc<Bundle>,
    clients: Clients,
    containers: Vec<String>,
    pub config_map: Rc<Companion>,
    pub summary: BundleSummary,
}

impl PodBundle {
    pub(in crate::trust) fn new(
        inputs: &BundleInputs<'_>,
        bundle: Rc<Bundle>,
        containers: &[String],
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let variables = &inputs.clients.trust_variables;
        let too_large = bundle.over_limit(variables.contains(&JAVA));
        faults.extend(too_large.map(|fault| fault.at(&inputs.at)));
        Self {
            config_map: config_map::for_pods(&bundle, variables),
            summary: BundleSummary {
                variables: variables.iter().copied().map(String::from).collect(),
                ..bundle.summary(inputs.now)
            },
            clients: inputs.clients.clone(),
            containers: containers.to_vec(),
            bundle,
        }
    }

    /// With the certificates, clients and containers of them all. `None` if that is too much for a ConfigMap.
    pub fn union(all: &[&Self]) -> Option<Self> {
        let bundle = Bundle::union(&Vec::from_iter(all.iter().map(|it| &*it.bundle)));
        let mut clients = all.first()?.clients.clone();
        for variable in all.iter().flat_map(|it| &it.clients.trust_variables) {
            if !clients.trust_variables.contains(variable) {
                clients.trust_variables.push(variable);
            }
        }
        clients.is_default = all.iter().all(|it| it.clients.is_default);
        let is_for_some = all.iter().all(|it| !it.containers.is_empty());
        let containers = all
            .iter()
            .flat_map(|it| &it.containers)
            .filter(|_| is_for_some);
        let is_too_large = bundle.over_limit(clients.trust_variables.contains(&JAVA));
        is_too_large.is_none().then(|| Self {
            config_map: config_map::for_pods(&bundle, &clients.trust_variables),
            summary: bundle.summary(None),
            containers: containers.cloned().collect(),
            clients,
            bundle: bundle.into(),
        })
    }

    /// Its name, a slash, and a hash of who is to use it.
    pub fn fingerprint(&self) -> String {
        let Self {
            clients,
            containers,
            ..
        } = self;
        let users = digest(&format!("{:?} {containers:?}", clients.trust_variables));
        format!("{}/{users}", self.name())
    }

    /// What a ConfigMap holds that has only its certificates.
    pub fn as_data(&self) -> Node {
        Node::map([(BUNDLE_KEY, self.bundle.pem_node())])
    }

    pub fn name(&self) -> &str {
        &self.config_map.shared_name
    }

    /// The certificates of its sources.
    pub fn own_pem(&self) -> String {
        self.bundle.own_pem()
    }

    pub fn added_roots(&self) -> String {
        self.bundle.added_roots()
    }

    pub fn has_cluster_ca(&self) -> bool {
        self.bundle.has_cluster_ca
    }

    /// The `envFrom` sources that pods may need beside it.
    pub fn sources(&self) -> Vec<Rc<Companion>> {
        let variables = &self.clients.trust_variables;
        let paths = (variables != &[JAVA]).then(|| source(variables, MOUNT_PATH));
        let java = variables.contains(&JAVA).then(|| empty_source(JAVA));
        paths.into_iter().chain(java).collect()
    }

    pub fn mount(
        &self,
        pod: &mut Object,
        neighbours: &Neighbours<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> PodDecision {
        if pod.annotation(BUNDLE_HASH).is_some() {
            return skipped(pod, "its manifest has a CA bundle from Fitout already");
        }
        if let Some(reason) = pod_left_out(pod, &self.containers, faults) {
            return skipped(pod, reason);
        }
        let own = Clients::of_workload(pod, faults);
        let clients = own.as_ref().unwrap_or(&self.clients);
        let mut variables = safe_variables(pod, clients, &self.bundle, neighbours, faults);
        for (variable, file, client) in [
            (JAVA, "a Java truststore", "java"),
            (WGET, "settings for wget", "wget"),
        ] {
            if variables.contains(&variable) && !self.clients.trust_variables.contains(&variable) {
                variables.retain(|it| *it != variable);
                let message = format!(
                    "{} asks for {file}, and the PodPolicy makes none",
                    pod.id().label()
                );
                let help = format!("add `{client}` to its `trust.clients`");
                faults.push(Diagnostic::warning(Code::CaNotMounted, message).help(help));
            }
        }
        let mut mounter = Mounter {
            editor: PodEditor::new(pod, neighbours, "the CA bundle", faults),
            volume: VOLUME,
            config_maps: vec![self.name().into()],
            sha256: &self.bundle.sha256,
            variables: &variables,
            containers: &self.containers,
        };
        let Some(mounted) = mounter.mount() else {
            return skipped(pod, "a volume or mount of its own is in the way");
        };
        pod.root = mounted.root;
        let reason = format!("mounts `{}` {}", self.name(), mounted.paths.join(" and "));
        PodDecision::applied(
            pod.id().to_string(),
            mounted.variables,
            reason,
            pod.located().location(),
        )
    }

    pub fn unmount(pod: &mut Object) {
        if let Some(root) = unmount(pod, VOLUME) {
            pod.root = root;
        }
    }

    /// Whether the container has the bundle's mount.
    pub fn is_in(container: &Node) -> bool {
        (container.items_at(&["volumeMounts"]).iter()).any(|mount| name_of(mount) == VOLUME)
    }
}
