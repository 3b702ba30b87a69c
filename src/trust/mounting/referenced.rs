//! Finds the objects that pods refer to by name.

use crate::object::{Id, Object};
use std::collections::HashMap;

pub(in crate::trust) type ObjectsById<'a> = HashMap<Id, &'a Object>;

pub(in crate::trust) fn referenced_objects(objects: &[Object]) -> ObjectsById<'_> {
    let is_named = |object: &&Object| matches!(object.kind(), "ConfigMap" | "Secret" | "PersistentVolumeClaim");
    objects.iter().filter(is_named).map(|object| (object.id(), object)).collect()
}
