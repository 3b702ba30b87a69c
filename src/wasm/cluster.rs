//! The export that the controller and `fitout-admission` call. The npm entry point does not export it.

use crate::cluster;
use wasm_bindgen::prelude::*;

/// Give `step` each event, and carry out the actions that it returns.
#[wasm_bindgen]
pub struct Program(cluster::Program);

#[wasm_bindgen]
impl Program {
    /// Takes a `Setup`, as JSON.
    #[wasm_bindgen(constructor)]
    pub fn new(setup: &str) -> Result<Self, JsError> {
        Ok(Self(cluster::Program::new(serde_json::from_str(setup)?)))
    }

    /// Takes an `Event` as JSON, its body, and the time in milliseconds since 1970. Gives `Action[]` as JSON. After it
    /// has thrown, the instance must not be used again.
    pub fn step(&mut self, event: &str, body: String, now: f64) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.0.step(
            serde_json::from_str(event)?,
            body,
            now as i64,
        ))?)
    }
}
