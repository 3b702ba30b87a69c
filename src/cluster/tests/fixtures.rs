//! The objects that the controller's tests start from, and what they ask of a host.

use super::host::{Host, body_of};
use super::server::{Server, merge};
use crate::cluster::RoleName;
use serde_json::{Value, json};

pub const BLUEPRINT: &str = "fitout.dev/Blueprint//app";
pub const CRD: &str = "apiextensions.k8s.io/CustomResourceDefinition//operands.fitout.dev";
pub const CONFIG: &str = "/ConfigMap/sys/app-config";
/// The watches on applied objects.
pub const APPLIED: &str = "fitout.dev/managed";
pub const DEPLOYMENT: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '${fitout.name}'},
    spec: {selector: {matchLabels: {app: web}}, template: {spec: {containers: [{name: c, image: 'web:1'}]}}}}";

pub fn operand_id(key: &str) -> String {
    format!("fitout.dev/Operand/{key}")
}

pub fn deployment_id(key: &str) -> String {
    format!("apps/Deployment/{key}")
}

pub fn blueprint(manifest: &str) -> Value {
    let components = json!([{"name": "all", "manifests": ["a.yaml"]}]);
    let spec = json!({"allowedNamespaces": ["*"], "components": components, "files": {"a.yaml": manifest}});
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "spec": spec})
}

pub fn operand(key: &str) -> Value {
    let metadata = json!({"uid": key.replace('/', "-")});
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Operand", "metadata": metadata, "spec": {"blueprint": "app"}})
}

pub fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data})
}

impl Host {
    pub fn new(manifest: &str) -> Self {
        Self::with_spec(manifest, json!({}))
    }

    pub fn with_spec(manifest: &str, spec: Value) -> Self {
        let (mut server, mut blueprint) = (Server::default(), blueprint(manifest));
        merge(&mut blueprint["spec"], &spec);
        for id in [
            CRD,
            "/Namespace//sys",
            "/Namespace//a",
            "/ServiceAccount/sys/fitout-applier",
        ] {
            server.put(id, json!({}));
        }
        server.put(BLUEPRINT, blueprint);
        Self::of(RoleName::Controller, server)
    }

    /// With a ready Deployment for each key.
    pub fn fleet(keys: &[&str]) -> Self {
        let mut host = Self::new(DEPLOYMENT);
        host.install(keys);
        keys.iter().for_each(|key| host.roll_out(key));
        host
    }

    pub fn install(&mut self, keys: &[&str]) {
        keys.iter()
            .for_each(|key| self.server.put(&operand_id(key), operand(key)));
        self.settle();
    }

    pub fn roll_out(&mut self, key: &str) {
        self.report_pods(key, 1);
        self.settle();
    }

    /// As its controller does while so many pods run, one of them updated.
    pub fn report_pods(&mut self, key: &str, count: i64) {
        let generation = &self.get(&deployment_id(key))["metadata"]["generation"];
        let status = json!({"observedGeneration": generation, "replicas": count, "updatedReplicas": 1, "availableReplicas": 1});
        self.patch(&deployment_id(key), json!({"status": status}));
    }

    pub fn override_image(&mut self, image: &str) {
        let data = json!({"policy": "rollout: {maxConcurrent: 2, soak: 0s}", "image-overrides": format!("web: {image}")});
        self.server.put(CONFIG, config_map(data));
    }

    pub fn image(&self, key: &str) -> &str {
        self.get(&deployment_id(key))["spec"]["template"]["spec"]["containers"][0]["image"]
            .as_str()
            .unwrap()
    }

    pub fn running<'a>(&self, keys: &[&'a str], image: &str) -> Vec<&'a str> {
        keys.iter()
            .copied()
            .filter(|key| self.image(key) == image)
            .collect()
    }

    pub fn status(&self, key: &str) -> &Value {
        &self.get(&operand_id(key))["status"]
    }

    pub fn reason(&self, key: &str) -> &str {
        self.status(key)["conditions"][0]["reason"]
            .as_str()
            .unwrap_or_default()
    }

    pub fn message(&self, key: &str) -> &str {
        self.status(key)["conditions"][0]["message"]
            .as_str()
            .unwrap_or_default()
    }

    /// The Kubernetes events in a namespace, the latest last.
    pub fn events(&self, namespace: &str) -> Vec<Value> {
        self.calls
            .iter()
            .filter(|it| it.target.kind == "Event" && it.target.namespace == namespace)
            .map(body_of)
            .collect()
    }

    pub fn logged(&self, message: &str) -> Option<&Value> {
        self.logs
            .iter()
            .rfind(|line| line["message"].as_str().unwrap().ends_with(message))
    }

    pub fn script(&mut self, answers: &[(u16, &Value)]) {
        self.scripted = Some(
            answers
                .iter()
                .map(|(code, body)| (*code, body.to_string()))
                .collect(),
        );
    }
}
