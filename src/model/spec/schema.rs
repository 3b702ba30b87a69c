//! JSON Schemas for editors, generated from the types that read the objects.

use super::blueprint_spec::BlueprintSpec;
use super::envelope::API_VERSION;
use super::operand::OperandSpec;
use super::pod_policy::PodPolicySpec;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// The JSON Schema (draft 7) of a Blueprint's file.
pub fn blueprint_schema() -> Value {
    of_object("Blueprint", inlined_schema::<BlueprintSpec>())
}

/// The JSON Schema (draft 7) of an Operand's file.
pub fn operand_schema() -> Value {
    of_object("Operand", inlined_schema::<OperandSpec>())
}

/// The JSON Schema (draft 7) of a PodPolicy's file.
pub fn pod_policy_schema() -> Value {
    of_object("PodPolicy", inlined_schema::<PodPolicySpec>())
}

/// With no `$ref`, which a CRD cannot hold.
pub(crate) fn inlined_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("$schema");
    schema.remove("title");
    schema.to_value()
}

fn of_object(kind: &str, spec: Value) -> Value {
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": kind,
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "additionalProperties": false,
        "properties": {
            "apiVersion": {"const": API_VERSION},
            "kind": {"const": kind},
            "metadata": {
                "type": "object",
                "required": ["name"],
                "properties": {"name": {"type": "string"}, "namespace": {"type": "string"}},
            },
            "spec": spec,
            "status": {"type": "object"},
        },
    })
}
