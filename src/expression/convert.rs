//! Between JSON and CEL's values.

use cel::Value;
use cel::objects::Key;
use serde_json::Value as Json;
use std::collections::{BTreeMap, HashMap};

pub(super) fn to_cel(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(*value),
        Json::Number(number) => number.as_i64().map_or_else(
            || Value::Float(number.as_f64().unwrap_or_default()),
            Value::Int,
        ),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(to_cel).collect::<Vec<_>>().into()),
        Json::Object(fields) => {
            let fields: HashMap<Key, Value> = fields
                .iter()
                .map(|(key, value)| (key.as_str().into(), to_cel(value)))
                .collect();
            Value::Map(fields.into())
        }
    }
}

/// Keys come out sorted, so that the same input gives the same bytes.
pub(super) fn to_json(value: &Value) -> Result<Json, String> {
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(value) => (*value).into(),
        Value::Int(number) => (*number).into(),
        Value::UInt(number) => (*number).into(),
        Value::Float(number) if number.is_finite() => (*number).into(),
        Value::String(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        Value::Map(map) => {
            let fields = map.map.iter().map(|(key, value)| match key {
                Key::String(key) => Ok((key.as_str(), to_json(value)?)),
                _ => Err("it gives a map with a key that is not a string".to_owned()),
            });
            fields
                .collect::<Result<BTreeMap<_, _>, _>>()?
                .into_iter()
                .collect()
        }
        Value::Opaque(_) => {
            return Err(
                "it gives an optional value or a type; end an optional one with `.orValue(...)`"
                    .into(),
            );
        }
        _ => {
            return Err(
                "it gives something that YAML cannot hold, such as bytes or an infinite number"
                    .into(),
            );
        }
    })
}
