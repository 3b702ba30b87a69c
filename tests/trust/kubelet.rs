//! The variables that a container ends up with, by the kubelet's rules.

use crate::manifests::Output;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use std::collections::BTreeMap;

pub const API_SERVER: &str = "203.0.113.1";

/// `others` are the ConfigMaps and Secrets that the cluster has, and that Fitout has not seen.
pub fn environment(output: &Output, workload: &str, others: &[Value]) -> BTreeMap<String, String> {
    let data = |kind: &str, name: &Value| -> BTreeMap<String, String> {
        let mut objects = output.objects.iter().chain(others);
        let found = objects.find(|it| it["kind"] == kind && it["metadata"]["name"] == *name);
        let entries = found.unwrap_or_else(|| panic!("no {kind} {name}"))["data"]
            .as_object()
            .unwrap();
        let decode = |text: &str| match kind {
            "Secret" => String::from_utf8(STANDARD.decode(text).unwrap()).unwrap(),
            _ => text.to_owned(),
        };
        entries
            .iter()
            .map(|(key, it)| (key.clone(), decode(it.as_str().unwrap())))
            .collect()
    };
    let container = output.container(workload);
    let mut found = BTreeMap::from([("KUBERNETES_SERVICE_HOST".to_owned(), API_SERVER.to_owned())]);
    for source in container["envFrom"].as_array().into_iter().flatten() {
        found.extend(match source.get("secretRef") {
            Some(reference) => data("Secret", &reference["name"]),
            None => data("ConfigMap", &source["configMapRef"]["name"]),
        });
    }
    for variable in container["env"].as_array().into_iter().flatten() {
        let expand = |text: String, (name, value): (&String, &String)| {
            text.replace(&format!("$({name})"), value)
        };
        let value = match variable.pointer("/valueFrom/secretKeyRef") {
            Some(it) => data("Secret", &it["name"])[it["key"].as_str().unwrap()].clone(),
            None => found
                .iter()
                .fold(variable["value"].as_str().unwrap().to_owned(), expand),
        };
        found.insert(variable["name"].as_str().unwrap().into(), value);
    }
    found
}

pub fn secret(name: &str, pairs: &[(&str, &str)]) -> Value {
    let data = pairs
        .iter()
        .map(|(key, value)| (key.to_string(), Value::from(STANDARD.encode(value))));
    crate::manifests::object("v1", "Secret", name, "data", Value::Object(data.collect()))
}
