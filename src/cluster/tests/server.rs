//! An API server in memory. It checks versions and keeps a history for watches, and validates nothing.

use crate::cluster::clock::format_time;
use crate::cluster::{ApiCall, Verb, WatchSpec};
use crate::object::Id;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::rc::Rc;

/// `None` while the object does not exist.
type Version = Option<Rc<Value>>;

#[derive(Clone, Default)]
pub struct Server {
    /// By id.
    pub objects: BTreeMap<String, Rc<Value>>,
    /// Each write: the id, and the object before and after. Its position, counted from 1, is its version.
    pub history: Vec<(String, Version, Version)>,
}

fn selects(watch: &WatchSpec, id: &str, object: &Value) -> bool {
    let mut parts = id.split('/');
    parts.next() == Some(&watch.group)
        && parts.next() == Some(&watch.kind)
        && (watch.namespace.is_empty() || parts.next() == Some(&watch.namespace))
        && watch
            .field_selector
            .split_terminator(',')
            .all(|term| has_field(object, term))
        && watch
            .label_selector
            .split_terminator(',')
            .all(|term| has_label(object, term))
}

fn has_label(object: &Value, term: &str) -> bool {
    let labels = &object["metadata"]["labels"];
    match (term.strip_prefix('!'), term.split_once('=')) {
        (Some(key), _) => labels.get(key).is_none(),
        (_, Some((key, value))) => labels[key] == value,
        _ => labels.get(term).is_some(),
    }
}

fn has_field(object: &Value, term: &str) -> bool {
    let (path, wanted) = term.split_once('=').unwrap();
    let is_equal = match path.trim_end_matches('!') {
        // A Job's selector and its field have different names.
        "status.successful" => {
            wanted.parse() == Ok(object["status"]["succeeded"].as_i64().unwrap_or(0))
        }
        path => {
            path.split('.')
                .fold(object, |node, key| &node[key])
                .as_str()
                .unwrap_or_default()
                == wanted
        }
    };
    is_equal != path.ends_with('!')
}

fn shaped(object: &Value, metadata_only: bool) -> String {
    if metadata_only {
        json!({"metadata": object["metadata"]}).to_string()
    } else {
        object.to_string()
    }
}

pub fn merge(object: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(fields) => {
            for (key, inner) in fields {
                match object.as_object_mut() {
                    Some(own) if inner.is_null() => drop(own.remove(key)),
                    _ => merge(&mut object[key], inner),
                }
            }
        }
        None => *object = patch.clone(),
    }
}

/// Carries out a JSON patch that only adds, replaces and removes fields.
pub fn apply_operations(object: &mut Value, operations: &[Value]) {
    for operation in operations {
        let keys = operation["path"].as_str().unwrap().split('/').skip(1);
        let mut keys: Vec<String> = keys
            .map(|key| key.replace("~1", "/").replace("~0", "~"))
            .collect();
        let last = keys.pop().unwrap();
        let parent = keys.iter().fold(&mut *object, |node, key| &mut node[key]);
        if operation["op"] == "remove" {
            parent.as_object_mut().unwrap().remove(&last);
        } else {
            parent[last] = operation["value"].clone();
        }
    }
}

impl Server {
    pub fn put(&mut self, id: &str, mut object: Value) {
        let (before, parts) = (self.objects.get(id).cloned(), Id::parse(id).unwrap());
        let old = before.as_deref().unwrap_or(&Value::Null);
        let generation = old["metadata"]["generation"].as_i64().unwrap_or(0)
            + i64::from(before.is_none() || old["spec"] != object["spec"]);
        let uid = [&object["metadata"]["uid"], &old["metadata"]["uid"]]
            .into_iter()
            .find(|uid| !uid.is_null())
            .cloned();
        let metadata = json!({
            "namespace": &*parts.namespace, "name": &*parts.name, "generation": generation,
            "uid": uid.unwrap_or(json!(format!("uid-{}", self.history.len()))),
            "resourceVersion": (self.history.len() + 1).to_string(),
        });
        merge(&mut object["metadata"], &metadata);
        let object = Rc::new(object);
        self.objects.insert(id.to_owned(), object.clone());
        self.history.push((id.to_owned(), before, Some(object)));
    }

    pub fn remove(&mut self, id: &str) -> Rc<Value> {
        let object = self.objects.remove(id).unwrap();
        self.history
            .push((id.to_owned(), Some(object.clone()), None));
        object
    }

    /// The objects whose ids begin so.
    pub fn with_prefix<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a Rc<Value>)> {
        self.objects
            .range(prefix.to_owned()..)
            .take_while(move |(id, _)| id.starts_with(prefix))
    }

    pub fn list(&self, watch: &WatchSpec) -> String {
        let prefix = format!("{}/{}/", watch.group, watch.kind);
        let items = self
            .with_prefix(&prefix)
            .filter(|(id, object)| selects(watch, id, object));
        let items: Vec<String> = items
            .map(|(_, object)| shaped(object, watch.metadata_only))
            .collect();
        format!(
            r#"{{"metadata":{{"resourceVersion":"{}"}},"items":[{}]}}"#,
            self.history.len(),
            items.join(",")
        )
    }

    pub fn concerns(&self, watch: &WatchSpec, position: usize) -> bool {
        let (id, before, after) = &self.history[position];
        before
            .iter()
            .chain(after)
            .any(|object| selects(watch, id, object))
    }

    /// What the watch is told of the write at this position, if anything.
    pub fn line(&self, watch: &WatchSpec, position: usize) -> Option<String> {
        let (id, before, after) = &self.history[position];
        let selected =
            |object: &Option<Rc<Value>>| object.clone().filter(|object| selects(watch, id, object));
        let (kind, mut object) = selected(after)
            .map(|it| ("MODIFIED", it))
            .or(selected(before).map(|it| ("DELETED", it)))?;
        if kind == "DELETED" {
            Rc::make_mut(&mut object)["metadata"]["resourceVersion"] =
                json!((position + 1).to_string());
        }
        Some(format!(
            r#"{{"type":"{kind}","object":{}}}"#,
            shaped(&object, watch.metadata_only)
        ))
    }

    pub fn call(&mut self, call: &ApiCall, now: i64) -> (u16, String) {
        let (id, target) = (&call.target.id, &call.target);
        let mut body: Value = serde_json::from_str(call.body.as_deref().unwrap_or("null")).unwrap();
        let live = self.objects.get(id).map(|live| Value::clone(live));
        let guards = [
            &body["metadata"]["resourceVersion"],
            &body["preconditions"]["resourceVersion"],
            &body[0]["value"],
        ];
        let guard = guards
            .into_iter()
            .take(if body[0]["op"] == "replace" { 3 } else { 2 })
            .find(|it| !it.is_null());
        match (call.verb, live) {
            (Verb::List, _) => {
                let query = |key| {
                    call.query
                        .iter()
                        .find(|(own, _)| own == key)
                        .map(|(_, it)| it.clone())
                        .unwrap_or_default()
                };
                let (index, name, version, metadata_only) = Default::default();
                let (group, kind, namespace) = (
                    target.group.clone(),
                    target.kind.clone(),
                    target.namespace.clone(),
                );
                let (field_selector, label_selector) =
                    (query("fieldSelector"), query("labelSelector"));
                let watch = WatchSpec {
                    index,
                    name,
                    group,
                    version,
                    kind,
                    namespace,
                    field_selector,
                    label_selector,
                    metadata_only,
                };
                return (200, self.list(&watch));
            }
            // It stands in for the reviewer, which the tests run apart from the server.
            (Verb::Create, _) if call.query.iter().any(|(key, _)| key == "dryRun") => {
                body["metadata"]["labels"]["fitout.dev/probe-seen"] = json!("true");
                return (201, body.to_string());
            }
            (Verb::DryRun, _) => return (200, "{}".into()),
            (Verb::Create, Some(_)) => {
                return (409, json!({"reason": "AlreadyExists"}).to_string());
            }
            (Verb::Create, None) => {
                body["metadata"]["creationTimestamp"] = json!(format_time(now));
                self.put(id, body);
            }
            (_, Some(live))
                if guard.is_some_and(|it| *it != live["metadata"]["resourceVersion"]) =>
            {
                return (409, "{}".into());
            }
            (Verb::Apply, live) => {
                body["metadata"]["managedFields"] =
                    json!([{"manager": "fitout", "operation": "Apply"}]);
                let mut live = live.unwrap_or_else(
                    || json!({"metadata": {"creationTimestamp": format_time(now)}}),
                );
                body["status"] = live["status"].take();
                body["metadata"]["creationTimestamp"] =
                    live["metadata"]["creationTimestamp"].take();
                // An apply leaves what others have set, such as `kubectl rollout pause`.
                if live["spec"]["paused"] == true && body["spec"].get("paused").is_none() {
                    body["spec"]["paused"] = json!(true);
                }
                self.put(id, body);
            }
            (_, None) => return (404, "{}".into()),
            (Verb::Get | Verb::Discover, _) => {}
            (Verb::Delete, _) => return (200, self.remove(id).to_string()),
            (Verb::MergePatch, Some(mut live)) => {
                merge(&mut live, &body);
                self.put(id, live);
            }
            (Verb::Patch | Verb::PatchStatus, Some(mut live)) => {
                apply_operations(&mut live, body.as_array().unwrap());
                self.put(id, live);
            }
        }
        (200, shaped(&self.objects[id], call.metadata_only))
    }
}
