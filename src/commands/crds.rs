//! The CustomResourceDefinitions, generated from the types that read the objects.

use crate::model::{
    BlueprintSpec, BlueprintStatus, GROUP, InventorySpec, InventoryStatus, OperandSpec,
    OperandStatus, PodPolicySpec, PodPolicyStatus, inlined_schema, migrate,
};
use crate::yaml::set_json;
use schemars::JsonSchema;
use serde_json::{Map, Value, json};

/// The CRDs of Blueprint, Operand, PodPolicy and Inventory, as YAML.
pub fn crds() -> String {
    let documents = [blueprint(), operand(), pod_policy(), inventory()]
        .map(|crd| serde_yaml::to_string(&crd).unwrap_or_default());
    format!(
        "# Written by `fitout crds`. Do not edit.\n{}",
        documents.join("---\n")
    )
}

fn blueprint() -> Value {
    let mut spec = schema::<BlueprintSpec>();
    add_rule(
        &mut spec,
        &[],
        "!has(self.scope) || self.scope != 'Cluster' || !('*' in self.allowedNamespaces)",
        "a Blueprint with scope Cluster may not be open to every namespace",
    );
    let columns = [
        column("Version", ".spec.version", 0),
        column("Ready", &ready("status"), 0),
        column("Reason", &ready("reason"), 0),
        json!({"name": "Operands", "type": "integer", "jsonPath": ".status.rollout.operands"}),
        column("Rollout", ".status.rollout.state", 0),
        age(),
        column("Scope", ".spec.scope", 1),
        column("Message", &ready("message"), 1),
    ];
    let mut status = schema::<BlueprintStatus>();
    set_json(&mut status, &["default"], json!({"observedGeneration": -1}));
    let about = "Software that can be installed, and what each installation may choose.";
    definition(
        "Blueprint",
        "Cluster",
        about,
        json!({"spec": spec, "status": status}),
        &columns,
    )
}

fn operand() -> Value {
    let mut spec = schema::<OperandSpec>();
    add_rule(
        &mut spec,
        &["properties", "blueprint"],
        "self == oldSelf",
        "blueprint cannot be changed",
    );
    set_json(
        &mut spec,
        &["properties", "blueprint", "minLength"],
        1.into(),
    );
    set_json(
        &mut spec,
        &["properties", "blueprint", "maxLength"],
        253.into(),
    );
    // A rule on the field itself would not run when the field is added or removed.
    add_rule(
        &mut spec,
        &[],
        "has(self.capabilities) == has(oldSelf.capabilities) && (!has(self.capabilities) || self.capabilities == oldSelf.capabilities)",
        "capabilities cannot be changed, added or removed: create a new Operand instead",
    );
    for list in ["enabled", "disabled"] {
        let path = ["properties", "capabilities", "properties", list];
        set_json(
            &mut spec,
            &[&path[..], &["x-kubernetes-list-type"]].concat(),
            "set".into(),
        );
        set_json(&mut spec, &[&path[..], &["maxItems"]].concat(), 256.into());
        set_json(
            &mut spec,
            &[&path[..], &["items", "maxLength"]].concat(),
            253.into(),
        );
    }
    let choice = ["properties", "containers", "additionalProperties"];
    add_rule(
        &mut spec,
        &choice,
        "!(has(self.name) && has(self.image))",
        "set name or image, not both",
    );
    set_json(
        &mut spec,
        &["properties", "containers", "maxProperties"],
        256.into(),
    );
    // Each may cost the controller a request in every pass.
    set_json(
        &mut spec,
        &["properties", "trust", "properties", "sources", "maxItems"],
        64.into(),
    );

    let columns = [
        column("Blueprint", ".spec.blueprint", 0),
        column("Version", ".status.version", 0),
        column("Ready", &ready("status"), 0),
        column("Reason", &ready("reason"), 0),
        age(),
        column("CA expiry", ".status.bundle.nextExpiry", 1),
        column("Message", &ready("message"), 1),
    ];
    // Without a default, tools that follow conditions take an Operand that nobody has looked at for a finished one.
    let mut status = schema::<OperandStatus>();
    set_json(&mut status, &["default"], json!({"observedGeneration": -1}));
    migrate::declare_old_fields(&mut status);
    let about = "One installation of a Blueprint.";
    definition(
        "Operand",
        "Namespaced",
        about,
        json!({"spec": spec, "status": status}),
        &columns,
    )
}

fn pod_policy() -> Value {
    let mut status = schema::<PodPolicyStatus>();
    set_json(&mut status, &["default"], json!({"observedGeneration": -1}));
    let count = |name: &str, field: &str| json!({"name": name, "type": "integer", "jsonPath": format!(".status.workloads.{field}")});
    let columns = [
        column("Mode", ".spec.mode", 0),
        column("Revision", ".status.revision", 0),
        column("Ready", &ready("status"), 0),
        column("Reason", &ready("reason"), 0),
        count("Current", "current"),
        count("Waiting", "waiting"),
        count("Left", "left"),
        age(),
        column("CA expiry", ".status.bundle.nextExpiry", 1),
        column("Message", &ready("message"), 1),
    ];
    let properties = json!({"spec": schema::<PodPolicySpec>(), "status": status});
    definition(
        "PodPolicy",
        "Cluster",
        "Fits pods that others own, as they are admitted.",
        properties,
        &columns,
    )
}

fn inventory() -> Value {
    let columns = [
        column("Operand", ".spec.operand", 0),
        column("Waiting for", ".status.message", 0),
        age(),
    ];
    let properties =
        json!({"spec": schema::<InventorySpec>(), "status": schema::<InventoryStatus>()});
    let about = "The objects of one Operand, by which the controller cleans up after it.";
    let mut crd = definition("Inventory", "Namespaced", about, properties, &columns);
    // Users neither write nor back these up, so `kubectl get fitout` leaves them out.
    crd.pointer_mut("/spec/names")
        .and_then(Value::as_object_mut)
        .map(|names| names.remove("categories"));
    crd
}

fn ready(field: &str) -> String {
    format!(".status.conditions[?(@.type==\"Ready\")].{field}")
}

fn definition(
    kind: &str,
    scope: &str,
    about: &str,
    mut properties: Value,
    columns: &[Value],
) -> Value {
    let singular = kind.to_lowercase();
    let plural = singular
        .strip_suffix('y')
        .map_or_else(|| format!("{singular}s"), |stem| format!("{stem}ies"));
    let subresources = if properties.get("status").is_some() {
        json!({"status": {}})
    } else {
        json!({})
    };
    for (field, of_type) in [
        ("apiVersion", "string"),
        ("kind", "string"),
        ("metadata", "object"),
    ] {
        set_json(&mut properties, &[field, "type"], of_type.into());
    }
    // With `spec` optional, removing it and adding it again would get round the rules on changes.
    let schema = json!({"type": "object", "description": about, "required": ["spec"], "properties": properties});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{GROUP}")},
        "spec": {
            "group": GROUP,
            "names": {"kind": kind, "singular": singular, "plural": plural, "categories": ["fitout"]},
            "scope": scope,
            "versions": [{
                "name": "v1alpha1",
                "served": true,
                "storage": true,
                "additionalPrinterColumns": columns,
                "subresources": subresources,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}

fn column(name: &str, path: &str, priority: u8) -> Value {
    let mut column = json!({"name": name, "type": "string", "jsonPath": path});
    // The server drops a zero, and the CRD would then never equal its manifest.
    if priority > 0 {
        set_json(&mut column, &["priority"], priority.into());
    }
    column
}

fn age() -> Value {
    json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"})
}

fn add_rule(schema: &mut Value, path: &[&str], rule: &str, message: &str) {
    let path = [path, &["x-kubernetes-validations"]].concat();
    let rules = schema
        .pointer(&format!("/{}", path.join("/")))
        .and_then(Value::as_array);
    let rules = rules
        .into_iter()
        .flatten()
        .cloned()
        .chain([json!({"rule": rule, "message": message})])
        .collect();
    set_json(schema, &path, rules);
}

fn schema<T: JsonSchema>() -> Value {
    structural(&inlined_schema::<T>())
}

/// Keeps what Kubernetes accepts. It prunes nulls and unknown fields itself, and a default would be stored.
fn structural(schema: &Value) -> Value {
    let mut kept = Map::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let value = match (key.as_str(), value) {
            ("type" | "enum", Value::Array(choices)) => {
                let mut real = choices
                    .iter()
                    .filter(|choice| !choice.is_null() && *choice != "null")
                    .cloned();
                if key == "type" {
                    real.next().unwrap_or_default()
                } else {
                    real.collect()
                }
            }
            ("properties", Value::Object(fields)) => fields
                .iter()
                .map(|(name, field)| (name.clone(), structural(field)))
                .collect(),
            ("additionalProperties", Value::Bool(false))
            | ("$schema" | "title" | "default" | "anyOf", _) => continue,
            ("format", _) if value == "uint" => continue,
            ("items" | "additionalProperties", inner) => structural(inner),
            _ => value.clone(),
        };
        kept.insert(key.clone(), value);
    }
    if !kept.contains_key("type") {
        kept.extend(
            ["x-kubernetes-preserve-unknown-fields", "nullable"]
                .map(|key| (key.to_owned(), true.into())),
        );
    }
    kept.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_shipped_crds_are_current() {
        let shipped = std::fs::read_to_string(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/deploy/base/crds.yaml"
        ))
        .unwrap();
        assert!(
            shipped == super::crds(),
            "run `cargo run -- crds > deploy/base/crds.yaml`"
        );
    }
}
