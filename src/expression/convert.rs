//! Between JSON and CEL's values.

use super::meter;
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelType, CelUInt,
};
use cel::common::value::Val;
use serde_json::Value as Json;
use std::collections::HashMap;

pub(super) fn to_cel<'v>(json: &Json) -> Box<dyn Val + 'v> {
    match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(value) => Box::new(CelBool::from(*value)),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Json::String(text) => Box::new(CelString::from(text.clone())),
        Json::Array(items) => Box::new(CelList::from(items.iter().map(to_cel).collect::<Vec<_>>())),
        Json::Object(fields) => {
            let fields: HashMap<_, _> = fields
                .iter()
                .map(|(key, value)| (CelMapKey::from(key.clone()), to_cel(value)))
                .collect();
            Box::new(CelMap::from(fields))
        }
    }
}

/// Keys come out sorted, so that the same input gives the same bytes.
pub(super) fn to_json(value: &dyn Val) -> Result<Json, String> {
    if let Some(list) = value.downcast_ref::<CelList>() {
        return list.iter().map(|item| to_json(item.as_ref())).collect();
    }
    if let Some(map) = value.downcast_ref::<CelMap>() {
        let mut fields = serde_json::Map::new();
        for (key, item) in meter::sorted_entries(map) {
            let CelMapKey::String(key) = key else {
                return Err("it gives a map with a key that is not a string".into());
            };
            fields.insert(key.inner().into(), to_json(item)?);
        }
        return Ok(fields.into());
    }
    scalar(value).ok_or_else(|| {
        let advice = match value.get_type().name() {
            "optional_type" => {
                return "it gives an optional value; end it with `.orValue(...)`".into();
            }
            "double" => return "it gives an infinite number or NaN, which JSON cannot hold".into(),
            "bytes" => "use `string(...)` or `base64.encode(...)`",
            "kubernetes.Quantity" => "use `.asInteger()` or `.asApproximateFloat()`",
            name if name.starts_with("kubernetes.") => "call one of its methods",
            _ => "use `string(...)`",
        };
        let name = value.get_type().name();
        format!("it gives a value of the type {name}, which JSON cannot hold; {advice}")
    })
}

fn scalar(value: &dyn Val) -> Option<Json> {
    Some(if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().into()
    } else if let Some(flag) = value.downcast_ref::<CelBool>() {
        (*flag.inner()).into()
    } else if let Some(number) = value.downcast_ref::<CelInt>() {
        (*number.inner()).into()
    } else if let Some(number) = value.downcast_ref::<CelUInt>() {
        (*number.inner()).into()
    } else if let Some(number) = value.downcast_ref::<CelDouble>() {
        serde_json::Number::from_f64(*number.inner())?.into()
    } else if let Some(of_type) = value.downcast_ref::<CelType>() {
        of_type.name().into()
    } else {
        value.downcast_ref::<CelNull>().map(|_| Json::Null)?
    })
}
