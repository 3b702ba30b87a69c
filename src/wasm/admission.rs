//! The exports that the host of `fitout-admission` calls. When one throws, its instance must not be used again.

use super::to_js;
use crate::controller::admission;
use crate::object::Id;
use serde_json::Value;
use wasm_bindgen::prelude::*;

/// An object that cannot be read counts as deleted.
fn change(id: &str, object: Option<String>) -> Option<(Id, Option<Value>)> {
    Some((Id::parse(id)?, object.and_then(|json| serde_json::from_str(&json).ok())))
}

#[wasm_bindgen]
pub struct Reviewer(admission::Reviewer);

#[wasm_bindgen]
impl Reviewer {
    #[wasm_bindgen(constructor)]
    pub fn new(system_namespace: String) -> Self {
        Self(admission::Reviewer::new(system_namespace))
    }

    #[wasm_bindgen(unchecked_return_type = "AdmissionWatch[]")]
    pub fn watches(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.watches())
    }

    /// `id` is `group/Kind/namespace/name`, and `object` is JSON. Without it, the object has been deleted.
    pub fn observe(&mut self, id: &str, object: Option<String>) {
        if let Some((id, object)) = change(id, object) {
            self.0.observe(&id, object.as_ref());
        }
    }

    /// Takes an AdmissionReview, as JSON. Gives nothing when that cannot be read.
    #[wasm_bindgen(unchecked_return_type = "Reviewed | null")]
    pub fn review(&self, policy: &str, review: &str) -> Result<JsValue, JsValue> {
        to_js(&serde_json::from_str(review).ok().map(|review| self.0.review(policy, &review)))
    }
}

#[wasm_bindgen]
pub struct Leader(admission::Leader);

#[wasm_bindgen]
impl Leader {
    #[wasm_bindgen(constructor)]
    pub fn new(system_namespace: String) -> Self {
        Self(admission::Leader::new(system_namespace))
    }

    #[wasm_bindgen(unchecked_return_type = "AdmissionWatch[]")]
    pub fn watches(&self) -> Result<JsValue, JsValue> {
        to_js(&self.0.watches())
    }

    /// As for a `Reviewer`. `now` is in milliseconds since 1970.
    pub fn observe(&mut self, id: &str, object: Option<String>, now: f64) {
        if let Some((id, object)) = change(id, object) {
            self.0.observe(id, object.as_ref(), now as i64);
        }
    }

    /// Takes the webhooks' `clientConfig`, as JSON.
    #[wasm_bindgen(unchecked_return_type = "LeaderPass")]
    pub fn pass(&mut self, client: &str, now: f64) -> Result<JsValue, JsValue> {
        to_js(&self.0.pass(&serde_json::from_str(client).unwrap_or_default(), now as i64))
    }

    /// Takes the API server's answer to a write.
    pub fn answer(&mut self, key: &str, status: u16, text: &str) {
        self.0.answer(key, status, text);
    }
}
