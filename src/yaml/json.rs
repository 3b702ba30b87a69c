//! Between the tree and JSON.

use super::node::{Node, Value};
use super::scalar::{self, Kind};
use serde::{Serialize, Serializer};

/// What the cluster receives, with keys in the order written.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Map(entries) => out.collect_map(
                entries
                    .iter()
                    .map(|entry| (entry.key.as_str(), &entry.value)),
            ),
            Value::List(items) => out.collect_seq(items.iter()),
            Value::Scalar(text) if self.kind == Kind::String => out.serialize_str(text),
            Value::Scalar(_) => self.to_json().serialize(out),
        }
    }
}

impl Node {
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Map(entries) => entries
                .iter()
                .map(|entry| (entry.key.as_str(), entry.value.to_json()))
                .collect(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Scalar(text) => match (self.kind, scalar::canonical(self.kind, text)) {
                (Kind::Null, _) => serde_json::Value::Null,
                (Kind::Bool, _) => self.as_bool().into(),
                (Kind::String, _) => text.as_str().into(),
                (_, number) => (number.parse::<i64>().map(Into::into))
                    .or_else(|_| number.parse::<u64>().map(Into::into))
                    .unwrap_or_else(|_| scalar::float(text).into()),
            },
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.text().and_then(|_| self.to_json().as_i64())
    }
}

impl From<&serde_json::Value> for Node {
    fn from(value: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match value {
            Json::Null => Node::null(),
            Json::Bool(value) => Node::boolean(*value),
            Json::Number(number) => Node::scalar(
                if number.is_f64() {
                    Kind::Float
                } else {
                    Kind::Integer
                },
                number.to_string(),
            ),
            Json::String(text) => Node::string(text),
            Json::Array(items) => Node::list(items.iter().map(Node::from)),
            Json::Object(entries) => {
                Node::map(entries.iter().map(|(key, value)| (key, Node::from(value))))
            }
        }
    }
}

/// Sets a field, making the maps on the way to it. What is neither a map nor null is left for the server to refuse.
pub(crate) fn set_json(object: &mut serde_json::Value, keys: &[&str], value: serde_json::Value) {
    let Some((key, rest)) = keys.split_first() else {
        return *object = value;
    };
    if object.is_null() {
        *object = serde_json::Map::new().into();
    }
    if let Some(map) = object.as_object_mut() {
        set_json(
            map.entry(*key).or_insert(serde_json::Value::Null),
            rest,
            value,
        );
    }
}

pub(crate) fn list_at<'a>(object: &'a serde_json::Value, pointer: &str) -> &'a [serde_json::Value] {
    let list = object.pointer(pointer).and_then(|it| it.as_array());
    list.map_or(&[], Vec::as_slice)
}
