//! The bundle of a PodPolicy: one immutable ConfigMap that is named for its content, and its mount in single pods.

use super::client::JAVA;
use super::mount::{Mounter, unmount};
use super::names::{BUNDLE_KEY, HASH_ANNOTATION, TRUSTSTORE_KEY, VOLUME};
use super::selection::{own_variables, pod_left_out, skipped};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{BundleSummary, PodDecision};
use crate::object::{Object, PodEditor, ReferencedObjects, digest, name_of};
use crate::trust::certificates::Bundle;
use crate::trust::inputs::BundleInputs;
use crate::yaml::Node;
use std::rc::Rc;

pub(crate) struct PodBundle {
    bundle: Rc<Bundle>,
    variables: Vec<&'static str>,
    containers: Vec<String>,
    pub config_map: String,
    pub summary: BundleSummary,
}

impl PodBundle {
    pub(in crate::trust) fn new(
        inputs: &BundleInputs<'_>,
        bundle: Rc<Bundle>,
        variables: Vec<&'static str>,
        containers: &[String],
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let has_truststore = variables.contains(&JAVA);
        faults.extend(
            bundle
                .over_limit(has_truststore)
                .map(|fault| fault.at(&inputs.at)),
        );
        let names = variables.iter().copied().map(String::from).collect();
        Self {
            config_map: format!(
                "fitout-ca-{}",
                digest(&format!("{} {has_truststore}", bundle.sha256))
            ),
            summary: BundleSummary {
                variables: names,
                ..bundle.summary(inputs.now)
            },
            containers: containers.to_vec(),
            bundle,
            variables,
        }
    }

    pub fn pem(&self) -> Node {
        self.bundle.pem_node()
    }

    /// The `data` and `binaryData` of its ConfigMap.
    pub fn content(&self) -> [Node; 2] {
        let truststore = self
            .variables
            .contains(&JAVA)
            .then(|| (TRUSTSTORE_KEY, self.bundle.truststore_node()));
        [Node::map([(BUNDLE_KEY, self.pem())]), Node::map(truststore)]
    }

    pub fn mount(&self, pod: &mut Object, faults: &mut Vec<Diagnostic>) -> PodDecision {
        if pod.annotation(HASH_ANNOTATION).is_some() {
            return skipped(pod, "its manifest has a CA bundle from Fitout already");
        }
        if let Some(reason) = pod_left_out(pod, &self.containers, faults) {
            return skipped(pod, reason);
        }
        let mut variables = own_variables(pod, faults).unwrap_or_else(|| self.variables.clone());
        if variables.contains(&JAVA) && !self.variables.contains(&JAVA) {
            variables.retain(|variable| *variable != JAVA);
            let message = format!(
                "{} asks for a Java truststore, and the PodPolicy makes none",
                pod.id().label()
            );
            faults.push(
                Diagnostic::warning(Code::CaNotMounted, message)
                    .help("add `java` to its `trust.clients`"),
            );
        }
        let referenced = &ReferencedObjects::new(&[]);
        let mut mounter = Mounter {
            editor: PodEditor {
                workload: pod,
                referenced,
                addition: "the CA bundle",
                faults,
            },
            volume: VOLUME,
            config_map: &self.config_map,
            sha256: &self.bundle.sha256,
            variables: &variables,
            containers: &self.containers,
        };
        let Some(mounted) = mounter.mount() else {
            return skipped(pod, "a volume or mount of its own is in the way");
        };
        pod.root = mounted.root;
        let reason = format!(
            "mounts `{}` {}",
            self.config_map,
            mounted.paths.join(" and ")
        );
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
        container
            .items_at(&["volumeMounts"])
            .iter()
            .any(|mount| name_of(mount) == VOLUME)
    }
}
