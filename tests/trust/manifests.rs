//! Small manifests, and what they render to.

use crate::{NOW, codes, documents};
use fitout::{Cause, DiffRequest, File, Request, diff, render};
use serde_json::{Value, json};

/// A workload in `shop` with one container, `app`. Each of `container` and `pod` adds fields.
pub fn workload(kind: &str, name: &str, annotations: Value, container: Value, pod: Value) -> Value {
    let merged = |mut base: Value, more: Value| {
        base.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        base
    };
    let spec = merged(
        json!({"containers": [merged(json!({"name": "app", "image": "r.example/app:1"}), container)]}),
        pod,
    );
    json!({
        "apiVersion": if kind == "Job" { "batch/v1" } else { "apps/v1" },
        "kind": kind,
        "metadata": {"name": name, "namespace": "shop", "annotations": annotations},
        "spec": {"template": {"metadata": {"labels": {"app": name}}, "spec": spec}},
    })
}

pub fn web(container: Value, pod: Value) -> Value {
    workload("Deployment", "web", json!({}), container, pod)
}

pub fn annotated(kind: &str, name: &str, annotations: Value) -> Value {
    workload(kind, name, annotations, json!({}), json!({}))
}

pub fn object(api_version: &str, kind: &str, name: &str, field: &str, value: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}, field: value})
}

pub fn variables(pairs: &[(&str, &str)]) -> Value {
    pairs
        .iter()
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect()
}

pub fn plain(objects: &[Value]) -> Request {
    let text = objects
        .iter()
        .map(|object| serde_yaml::to_string(object).unwrap())
        .collect::<Vec<_>>()
        .join("---\n");
    let mut request = Request::new(vec![File::new("app.yaml", text)]);
    request.now = Some(NOW.into());
    request
}

pub fn with_ca(mut request: Request, pem: &str) -> Request {
    request.options.ca_bundle = vec![File::new("ca.pem", pem)];
    request.options.private_only = true;
    request
}

/// Adds a configuration for plain manifests that has one key.
pub fn configured(mut request: Request, key: &str, text: &str) -> Request {
    let text: String = text.lines().map(|line| format!("    {line}\n")).collect();
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: fitout-config, namespace: fitout-system}";
    request.context.push(File::new(
        "config.yaml",
        format!("{head}\ndata:\n  {key}: |\n{text}"),
    ));
    request
}

pub struct Output {
    pub objects: Vec<Value>,
    pub codes: Vec<String>,
}

impl Output {
    /// Also checks that rendering the result again changes nothing.
    pub fn of(request: &Request) -> Self {
        let rendered = render(request);
        if rendered.ok {
            let mut again = request.clone();
            again.files = vec![File::new("app.yaml", rendered.yaml.as_str())];
            assert_eq!(
                render(&again).yaml,
                rendered.yaml,
                "a second render differs"
            );
        }
        Self {
            objects: documents(&rendered.yaml),
            codes: codes(&rendered.diagnostics),
        }
    }

    pub fn get(&self, name: &str) -> &Value {
        let found = self
            .objects
            .iter()
            .find(|object| object["metadata"]["name"] == name);
        found.unwrap_or_else(|| panic!("no `{name}` in {:?}: {:?}", self.objects, self.codes))
    }

    pub fn pod(&self, name: &str) -> &Value {
        &self.get(name)["spec"]["template"]["spec"]
    }

    pub fn container(&self, name: &str) -> &Value {
        &self.pod(name)["containers"][0]
    }

    pub fn variable(&self, workload: &str, name: &str) -> Option<&str> {
        let variables = self.container(workload)["env"].as_array()?;
        variables.iter().find(|variable| variable["name"] == name)?["value"].as_str()
    }

    /// `NAMESPACE/NAME` of each.
    pub fn config_maps(&self) -> Vec<String> {
        let text = |object: &Value, key| {
            object["metadata"][key]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        let config_maps = self
            .objects
            .iter()
            .filter(|object| object["kind"] == "ConfigMap");
        config_maps
            .map(|object| format!("{}/{}", text(object, "namespace"), text(object, "name")))
            .collect()
    }
}

/// Why the one workload restarts.
pub fn causes(old: Request, new: Request) -> Vec<Cause> {
    let found = diff(&DiffRequest { old, new });
    assert_eq!(found.restarts.len(), 1, "{:?}", found.diagnostics);
    found.restarts[0].causes.clone()
}
