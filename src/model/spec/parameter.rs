//! Parameters, and the part of JSON Schema that describes them.

use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::{Located, Node};
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Parameter {
    /// A type, or a list of them. Default: the type that `default` or the limits imply.
    #[serde(deserialize_with = "one_or_several")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "types_schema"))]
    pub r#type: Vec<ValueType>,
    /// The guarded fields that it may supply: serviceAccountName, serviceAccount, rules, roleRef or subjects.
    pub supplies: Vec<String>,
    /// For people; Fitout does not read it.
    pub description: Option<String>,
    /// The value when an Operand gives none. Without one, the value is null.
    pub default: Option<Json>,
    /// The only values allowed.
    pub r#enum: Vec<Json>,
    /// A regular expression that a string must match somewhere; anchor it with ^ and $.
    pub pattern: Option<String>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    /// The schema of each item of a list.
    #[cfg_attr(feature = "cli", schemars(with = "Option<Json>"))]
    pub items: Option<Box<Parameter>>,
    /// The schemas of a map's known keys. Other keys are refused, unless additionalProperties is set.
    #[cfg_attr(feature = "cli", schemars(with = "BTreeMap<String, Json>"))]
    pub properties: BTreeMap<String, Parameter>,
    /// The schema of a map's other values.
    #[cfg_attr(feature = "cli", schemars(with = "Option<Json>"))]
    pub additional_properties: Option<Box<Parameter>>,
    /// `true` if it must be given, or the list of the keys that a map must have.
    #[cfg_attr(feature = "cli", schemars(schema_with = "required_schema"))]
    pub required: Required,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Json")]
pub(crate) struct Required {
    pub itself: bool,
    keys: Vec<String>,
}

impl TryFrom<Json> for Required {
    type Error = &'static str;

    fn try_from(written: Json) -> Result<Self, Self::Error> {
        let (itself, keys) = match written {
            Json::Null => (false, Some(Vec::new())),
            Json::Bool(itself) => (itself, Some(Vec::new())),
            list => (false, Vec::deserialize(list).ok()),
        };
        let keys = keys.ok_or("it must be true, false or a list of keys")?;
        Ok(Self { itself, keys })
    }
}

#[cfg(feature = "cli")]
fn required_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"anyOf": [{"type": "boolean"}, {"type": "array", "items": {"type": "string"}}]})
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum ValueType {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

/// Images go through `containers`, and nothing may supply a kind, a namespace or a marker.
const SUPPLIABLE: [&str; 5] = [
    "serviceAccountName",
    "serviceAccount",
    "rules",
    "roleRef",
    "subjects",
];

fn one_or_several<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<ValueType>, D::Error> {
    let names = match Json::deserialize(deserializer)? {
        Json::Null => Vec::new(),
        Json::Array(names) => names,
        name => vec![name],
    };
    names
        .iter()
        .map(|name| ValueType::deserialize(name).map_err(serde::de::Error::custom))
        .collect()
}

#[cfg(feature = "cli")]
fn types_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let one = generator.subschema_for::<ValueType>();
    schemars::json_schema!({"anyOf": [one, {"type": "array", "items": one}]})
}

impl ValueType {
    fn of(value: &Json) -> Option<Self> {
        Some(match value {
            Json::Null => return None,
            Json::Bool(_) => Self::Boolean,
            Json::Number(number) if number.is_f64() => Self::Number,
            Json::Number(_) => Self::Integer,
            Json::String(_) => Self::String,
            Json::Array(_) => Self::Array,
            Json::Object(_) => Self::Object,
        })
    }

    fn phrase(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Integer => "a whole number",
            Self::Number => "a number",
            Self::Boolean => "true or false",
            Self::Array => "a list",
            Self::Object => "a mapping",
        }
    }
}

/// Checks the value that `parameters`, a mapping, gives to `name`.
pub(crate) fn check_given(
    declared: &BTreeMap<String, Parameter>,
    name: &str,
    value: &Json,
    parameters: &Located,
    faults: &mut Vec<Diagnostic>,
) {
    match declared.get(name) {
        Some(_) if value.is_null() => {}
        Some(parameter) => parameter.check(name, value, &parameters.key(name), faults),
        None => {
            let fault = Diagnostic::error(
                Code::ParameterUnknown,
                format!("the Blueprint has no parameter `{name}`"),
            );
            let fault = fault
                .help("declare it in the Blueprint's `parameters`")
                .suggest(name, declared.keys().map(String::as_str));
            faults.push(fault.at(&parameters.key(name)));
        }
    }
}

impl Parameter {
    /// In an expression a `number` is a double, even when it is whole, as it is in Kubernetes' own CEL.
    pub fn with_doubles(&self, value: Json) -> Json {
        let convert = |schema: Option<&Self>, value| match schema {
            Some(schema) => schema.with_doubles(value),
            None => value,
        };
        match value {
            Json::Number(number) if self.r#type == [ValueType::Number] => number.as_f64().into(),
            Json::Array(items) => items
                .into_iter()
                .map(|item| convert(self.items.as_deref(), item))
                .collect(),
            Json::Object(fields) => {
                let schema = |key: &str| {
                    self.properties
                        .get(key)
                        .or(self.additional_properties.as_deref())
                };
                fields
                    .into_iter()
                    .map(|(key, value)| (key.clone(), convert(schema(&key), value)))
                    .collect()
            }
            other => other,
        }
    }

    pub(super) fn check_declaration(
        &self,
        name: &str,
        located: &Located,
        faults: &mut Vec<Diagnostic>,
    ) {
        if let Some(Err(error)) = self.pattern.as_deref().map(regex_lite::Regex::new) {
            let fault = Diagnostic::error(
                Code::FieldInvalid,
                format!("the pattern of `{name}` is not a regular expression: {error}"),
            );
            faults.push(fault.at(&located.key("pattern")));
        }
        for field in self
            .supplies
            .iter()
            .filter(|field| !SUPPLIABLE.contains(&field.as_str()))
        {
            let fault = Diagnostic::error(
                Code::FieldInvalid,
                format!("a parameter cannot be allowed to supply `{field}`"),
            );
            faults.push(
                fault
                    .help(format!("it can be one of {}", SUPPLIABLE.join(", ")))
                    .at(&located.key("supplies")),
            );
        }
        if !self.required.keys.is_empty() && !self.expected_types().contains(&ValueType::Object) {
            let message = format!("`required` lists keys, but `{name}` is not a mapping");
            let fault = Diagnostic::error(Code::FieldInvalid, message)
                .help("to require the parameter itself, write `required: true`");
            faults.push(fault.at(&located.key("required")));
        }
        if let Some(default) = &self.default {
            self.check(name, default, &located.key("default"), faults);
        }
        let single = [
            ("items", &self.items),
            ("additionalProperties", &self.additional_properties),
        ];
        let single = single
            .into_iter()
            .filter_map(|(key, schema)| Some((schema.as_deref()?, located.key(key))));
        for (schema, located) in single.chain(
            self.properties
                .iter()
                .map(|(key, schema)| (schema, located.keys(&["properties", key]))),
        ) {
            if schema.default.is_some() {
                let fault = Diagnostic::error(
                    Code::FieldInvalid,
                    format!("a default inside `{name}` would have no effect"),
                );
                faults.push(
                    fault
                        .help("give the default for the whole parameter")
                        .at(&located.key("default")),
                );
            }
            schema.check_declaration(name, &located, faults);
        }
    }

    fn check(&self, name: &str, value: &Json, located: &Located, faults: &mut Vec<Diagnostic>) {
        if let Some(rule) = self.broken_rule(value) {
            let fault = Diagnostic::error(
                Code::ParameterInvalid,
                format!("the parameter `{name}` must {rule}"),
            );
            return faults.push(
                fault
                    .help("change the value, or the parameter's schema in the Blueprint")
                    .at(located),
            );
        }
        if let (Some(items), Some(schema)) = (value.as_array(), &self.items) {
            for (index, item) in items.iter().enumerate() {
                schema.check(
                    &format!("{name}[{index}]"),
                    item,
                    &located.index(index),
                    faults,
                );
            }
        }
        for entry in located.node.entries() {
            let key = entry.key.as_str();
            match (
                self.properties
                    .get(key)
                    .or(self.additional_properties.as_deref()),
                value.get(key),
            ) {
                (Some(schema), Some(value)) => schema.check(
                    &format!("{name}.{key}"),
                    value,
                    &located.of_key(entry),
                    faults,
                ),
                (None, _) if !self.properties.is_empty() => {
                    let fault = Diagnostic::error(
                        Code::ParameterInvalid,
                        format!("the parameter `{name}` has no field `{key}`"),
                    );
                    faults.push(
                        fault
                            .suggest(key, self.properties.keys().map(String::as_str))
                            .at(&located.of_key(entry)),
                    );
                }
                _ => {}
            }
        }
    }

    /// A limit on numbers must not be got round by giving a string.
    fn implied_type(&self) -> Option<ValueType> {
        let is_object = !self.properties.is_empty()
            || !self.required.keys.is_empty()
            || self.additional_properties.is_some();
        (self.default.as_ref().and_then(ValueType::of))
            .or(self.pattern.as_ref().map(|_| ValueType::String))
            .or(self.minimum.or(self.maximum).map(|_| ValueType::Number))
            .or(self.items.as_ref().map(|_| ValueType::Array))
            .or(is_object.then_some(ValueType::Object))
    }

    fn expected_types(&self) -> Vec<ValueType> {
        if self.r#type.is_empty() {
            Vec::from_iter(self.implied_type())
        } else {
            self.r#type.clone()
        }
    }

    /// The first rule that the value itself breaks, as the end of "it must ...".
    fn broken_rule(&self, value: &Json) -> Option<String> {
        let found = ValueType::of(value);
        let expected = self.expected_types();
        let is_other = |expected: &ValueType| {
            found != Some(*expected)
                && (*expected, found) != (ValueType::Number, Some(ValueType::Integer))
        };
        if !expected.is_empty() && expected.iter().all(is_other) {
            let phrases: Vec<_> = expected.into_iter().map(ValueType::phrase).collect();
            return Some(format!(
                "be {}, but is {}",
                phrases.join(" or "),
                Node::from(value).describe()
            ));
        }
        if !self.r#enum.is_empty() && !self.r#enum.contains(value) {
            return Some(format!("be one of {}", Json::from(self.r#enum.as_slice())));
        }
        let mismatches = |pattern: &&String| {
            value.as_str().is_some_and(|text| {
                regex_lite::Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
            })
        };
        let number = value.as_f64();
        (self
            .pattern
            .as_ref()
            .filter(mismatches)
            .map(|pattern| format!("match `{pattern}`")))
        .or_else(|| {
            self.minimum
                .filter(|least| number.is_some_and(|n| n < *least))
                .map(|least| format!("be at least {least}"))
        })
        .or_else(|| {
            self.maximum
                .filter(|most| number.is_some_and(|n| n > *most))
                .map(|most| format!("be at most {most}"))
        })
        .or_else(|| {
            let marked = self.properties.iter().filter(|(_, it)| it.required.itself);
            (self.required.keys.iter())
                .chain(marked.map(|(key, _)| key))
                .find(|key| value.is_object() && value.get(key).is_none())
                .map(|key| format!("have `{key}`"))
        })
    }
}
