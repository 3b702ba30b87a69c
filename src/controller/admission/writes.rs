//! The leader's requests, and what came of the latest ones.

use crate::controller::api::{text_at, version_guard};
use crate::controller::outcome::shorten;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// In milliseconds. After a write, the watch has this long to show it before it is made again.
const SETTLING: i64 = 5000;
const RETRY_AFTER: i64 = 15_000;
/// A refusal that is not repeated is forgotten.
const REMEMBERED: i64 = 4 * RETRY_AFTER;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ApiWrite {
    /// The host gives it back with the answer.
    pub key: String,
    #[cfg_attr(feature = "wasm", tsify(type = "'POST' | 'PATCH' | 'DELETE'"))]
    pub method: &'static str,
    pub path: String,
    pub content_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The `resourceVersion` that a patch is meant for.
    #[serde(skip)]
    version: String,
}

/// Every name in a path comes from the API server, or is made of a hash, so none needs escaping.
impl ApiWrite {
    pub(super) fn key_to_create(namespace: &str, name: &str) -> String {
        format!("create ConfigMap {namespace}/{name}")
    }

    pub(super) fn create_config_map(namespace: &str, name: &str, mut content: Value) -> Self {
        for (keys, value) in [
            (&["apiVersion"][..], json!("v1")),
            (&["kind"], json!("ConfigMap")),
            (&["immutable"], json!(true)),
            (&["metadata", "name"], json!(name)),
        ] {
            crate::yaml::set_json(&mut content, keys, value);
        }
        let (key, path) = (Self::key_to_create(namespace, name), format!("/api/v1/namespaces/{namespace}/configmaps"));
        let body = Some(content.to_string());
        Self { key, method: "POST", path, content_type: "application/json", body, version: String::new() }
    }

    pub(super) fn delete_config_map(namespace: &str, name: &str) -> Self {
        let key = format!("delete ConfigMap {namespace}/{name}");
        let path = format!("/api/v1/namespaces/{namespace}/configmaps/{name}");
        Self { key, method: "DELETE", path, content_type: "application/json", body: None, version: String::new() }
    }

    /// It is refused if the object is no longer at `version`, so nothing is decided from a stale view.
    pub(super) fn merge(key: String, path: String, version: &str, mut patch: Value) -> Self {
        crate::yaml::set_json(&mut patch, &["metadata", "resourceVersion"], version.into());
        let (content_type, body) = ("application/merge-patch+json", Some(patch.to_string()));
        Self { key, method: "PATCH", path, content_type, body, version: version.into() }
    }

    pub(super) fn replace_status(key: String, path: String, version: &str, status: &Value) -> Self {
        let body = Some(json!([version_guard(version), {"op": "add", "path": "/status", "value": status}]).to_string());
        Self { key, method: "PATCH", path, content_type: "application/json-patch+json", body, version: version.into() }
    }
}

struct Attempt {
    at: i64,
    version: String,
    refusal: Option<String>,
}

#[derive(Default)]
pub(super) struct Outbox {
    attempts: BTreeMap<String, Attempt>,
    writes: Vec<ApiWrite>,
    pub now: i64,
}

impl Outbox {
    pub fn is_due(&self, key: &str, version: &str) -> bool {
        self.attempts.get(key).is_none_or(|last| match last.refusal {
            Some(_) => self.now - last.at >= RETRY_AFTER,
            None => last.version != version || self.now - last.at >= SETTLING,
        })
    }

    pub fn send(&mut self, write: ApiWrite) {
        if self.is_due(&write.key, &write.version) {
            let refusal = self.refusal(&write.key).map(String::from);
            self.attempts.insert(write.key.clone(), Attempt { at: self.now, version: write.version.clone(), refusal });
            self.writes.push(write);
        }
    }

    pub fn refusal(&self, key: &str) -> Option<&str> {
        self.attempts.get(key)?.refusal.as_deref()
    }

    /// A conflict, a missing object or a failing server is no refusal: the write is simply made again.
    pub fn answer(&mut self, key: &str, status: u16, text: &str) {
        let Some(attempt) = self.attempts.get_mut(key) else { return };
        let answer: Value = serde_json::from_str(text).unwrap_or_default();
        let is_refused = matches!(status, 400 | 403 | 413 | 422) || text_at(&answer, "/reason") == "AlreadyExists";
        if is_refused || status < 300 {
            attempt.refusal = is_refused.then(|| shorten(text_at(&answer, "/message")));
        }
    }

    pub fn count(&self) -> usize {
        self.writes.len()
    }

    /// Gives the writes of this pass, and whether any earlier one may have to be made again.
    pub fn take(&mut self) -> (Vec<ApiWrite>, bool) {
        let lifetime = |attempt: &Attempt| if attempt.refusal.is_some() { REMEMBERED } else { 2 * SETTLING };
        self.attempts.retain(|_, attempt| self.now - attempt.at < lifetime(attempt));
        (std::mem::take(&mut self.writes), !self.attempts.is_empty())
    }
}
