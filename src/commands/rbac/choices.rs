//! Everything that a placeholder can stand for, over all the Operands that a Blueprint allows.

use crate::expression::{Evaluator, Expression};
use crate::model::{Blueprint, PLAN_VARIABLES, Parameter, ValueType};
use crate::object::placeholder::{self, OPEN, SPLICE};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

/// More combinations than this count as unlimited.
const MOST: usize = 1024;

/// By what follows `fitout.`. A name is absent if an Operand's author, or the cluster, may give it any value.
pub(super) struct Choices(BTreeMap<String, Vec<Value>>);

impl Choices {
    pub fn of(blueprint: &Blueprint) -> Self {
        let spec = &blueprint.spec;
        let mut known = BTreeMap::new();
        if !spec
            .allowed_namespaces
            .iter()
            .any(|pattern| pattern.contains(['*', '?']))
        {
            known.insert(
                "namespace".to_owned(),
                spec.allowed_namespaces
                    .iter()
                    .map(|name| json!(name))
                    .collect(),
            );
        }
        known.extend(
            spec.version
                .as_ref()
                .map(|version| ("version".to_owned(), vec![json!(version)])),
        );
        for (name, parameter) in &spec.parameters {
            known.extend(
                of_parameter(parameter).map(|values| (format!("parameters.{name}"), values)),
            );
        }
        let mut choices = Self(known);
        for (name, expression) in &blueprint.logic.values {
            let results = choices.results_of(expression);
            choices
                .0
                .extend(results.map(|results| (format!("values.{name}"), results)));
        }
        choices
    }

    /// An Operand for which the expression fails is blocked, so it needs no rights.
    fn results_of(&self, expression: &Expression) -> Option<Vec<Value>> {
        let uses = &expression.uses;
        let names: Vec<String> = uses
            .parameters_and_values()
            .chain(uses.variables.iter().cloned())
            .collect();
        let flags = product(
            uses.feature_flags
                .iter()
                .map(|flag| Some(vec![Value::Null, json!(flag)])),
        );
        let inputs = names.iter().map(|name| match name.as_str() {
            "featureFlags" => flags
                .clone()
                .map(|sets| sets.into_iter().map(Value::Array).collect()),
            name => self.0.get(name).cloned(),
        });
        let mut results = Vec::new();
        for combination in product(inputs)? {
            let result = evaluator(names.iter().map(String::as_str).zip(combination))
                .evaluate(expression, "");
            results.extend(result.ok().filter(|result| !results.contains(result)));
        }
        Some(results)
    }

    /// What `written` can become, with lists flattened. Null stands for nothing. `None` if it can become anything.
    pub fn items(&self, written: &Value) -> Option<Vec<Value>> {
        match written {
            Value::Array(items) => Some(
                items
                    .iter()
                    .map(|item| self.items(item))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            ),
            Value::String(text) => match placeholder::whole(text) {
                Some(name) => Some(
                    self.0
                        .get(name.trim_end_matches(SPLICE))?
                        .iter()
                        .flat_map(flatten)
                        .collect(),
                ),
                None => self.texts(text),
            },
            other => Some(vec![other.clone()]),
        }
    }

    fn texts(&self, text: &str) -> Option<Vec<Value>> {
        let mut pieces = text.split(OPEN);
        let mut parts = vec![Some(vec![json!(pieces.next())])];
        for piece in pieces {
            let (name, after) = piece.split_once('}')?;
            // A null inside a text blocks the Operand.
            parts.push(
                self.0
                    .get(name)
                    .map(|values| values.iter().filter(|it| !it.is_null()).cloned().collect()),
            );
            parts.push(Some(vec![json!(after)]));
        }
        let as_text = |part: &Value| part.as_str().map_or_else(|| part.to_string(), String::from);
        Some(
            product(parts)?
                .iter()
                .map(|parts| json!(parts.iter().map(as_text).collect::<String>()))
                .collect(),
        )
    }
}

fn flatten(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) if items.is_empty() => vec![Value::Null],
        Value::Array(items) => items.clone(),
        other => vec![other.clone()],
    }
}

fn of_parameter(parameter: &Parameter) -> Option<Vec<Value>> {
    let is_boolean = match parameter.r#type.as_slice() {
        [] => parameter.default.as_ref().is_some_and(Value::is_boolean),
        types => types == [ValueType::Boolean],
    };
    let mut values = match &parameter.items {
        _ if !parameter.r#enum.is_empty() => parameter.r#enum.clone(),
        _ if is_boolean => vec![json!(false), json!(true)],
        // The fullest list grants whatever a shorter one does.
        Some(items) if !items.r#enum.is_empty() => vec![json!([]), json!(items.r#enum)],
        _ => return None,
    };
    if parameter.default.is_none() {
        values.push(Value::Null);
    }
    Some(values)
}

fn evaluator<'a>(inputs: impl Iterator<Item = (&'a str, Value)>) -> Evaluator {
    let (mut evaluator, mut parameters) = (Evaluator::new(), Map::new());
    for (name, value) in inputs {
        match name.split_once('.') {
            Some(("parameters", name)) => _ = parameters.insert(name.to_owned(), value),
            Some((_, name)) => {
                evaluator.set_value(name, &value);
                if !PLAN_VARIABLES.contains(&name) {
                    evaluator.set(name, &value);
                }
            }
            None => evaluator.set(name, &value),
        }
    }
    evaluator.set("parameters", &Value::Object(parameters));
    evaluator
}

/// Every way to take one value from each list.
fn product(lists: impl IntoIterator<Item = Option<Vec<Value>>>) -> Option<Vec<Vec<Value>>> {
    lists
        .into_iter()
        .try_fold(vec![Vec::new()], |starts: Vec<Vec<Value>>, list| {
            let list = list?;
            if starts.len().saturating_mul(list.len()) > MOST {
                return None;
            }
            let longer = starts.iter().flat_map(|start| {
                list.iter()
                    .map(|value| [&start[..], std::slice::from_ref(value)].concat())
            });
            Some(longer.collect())
        })
}
