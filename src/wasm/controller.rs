//! The export that the controller's host calls. The npm entry point does not export it.

use crate::controller;
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// The controller's decisions. Give `step` each event, and carry out the actions that it returns.
#[wasm_bindgen]
pub struct Controller(controller::Controller);

#[wasm_bindgen]
impl Controller {
    /// Takes a `Setup`, as JSON.
    #[wasm_bindgen(constructor)]
    pub fn new(setup: &str) -> Result<Self, JsError> {
        Ok(Self(controller::Controller::new(serde_json::from_str(setup)?)))
    }

    /// Takes an `Event`, as JSON, and the time in milliseconds since 1970. Every error comes back as an action, so
    /// when this throws, the instance has trapped.
    #[wasm_bindgen(unchecked_return_type = "Action[]")]
    pub fn step(&mut self, event: String, now: f64) -> Result<JsValue, JsError> {
        let actions = self.0.step_json(event, now as i64);
        Ok(actions.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
    }
}
