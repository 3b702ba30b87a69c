//! The fields of a status that the API server has dropped, as the CRD's schema lacks them.

use crate::cluster::events::ObjectEvent;
use serde_json::Value;
use std::collections::BTreeSet;

pub(super) fn dropped_fields(written: &Value, stored: &Value) -> Option<ObjectEvent> {
    let mut paths = BTreeSet::new();
    collect("status", written, stored, &mut paths);
    let message = format!(
        "the API server drops {}, which the schema in the resource's CRD lacks",
        Vec::from_iter(paths.iter().map(|path| format!("`{path}`"))).join(", ")
    );
    (!paths.is_empty()).then(|| ObjectEvent::new(true, "StatusDropped", &message))
}

fn collect(path: &str, written: &Value, stored: &Value, paths: &mut BTreeSet<String>) {
    let fields = written.as_object().into_iter().flatten();
    for (key, value) in fields.filter(|(_, value)| !value.is_null()) {
        let path = format!("{path}.{key}");
        match stored.get(key) {
            Some(stored) => collect(&path, value, stored, paths),
            None => _ = paths.insert(path),
        }
    }
    if let (Value::Array(written), Value::Array(stored)) = (written, stored) {
        for (written, stored) in written.iter().zip(stored) {
            collect(&format!("{path}[]"), written, stored, paths);
        }
    }
}
