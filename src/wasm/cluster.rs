//! What the controller calls. The npm entry point exports none of it.

use crate::controller::{self, ClusterPlace, Pass};
use serde::Serialize;
use serde_json::from_str;
use wasm_bindgen::prelude::*;

fn to_js(value: &impl Serialize) -> Result<JsValue, JsError> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

/// Takes a `ClusterWatchInput`.
#[wasm_bindgen(js_name = clusterWatchList, unchecked_return_type = "ClusterWatchList")]
pub fn watch_list(input: &str) -> Result<JsValue, JsError> {
    to_js(&controller::watch_list(&from_str(input)?))
}

/// Takes the `ClusterPlace`s of one Blueprint's Operands.
#[wasm_bindgen(js_name = clusterNextInLine)]
pub fn next_in_line(places: &str) -> Result<Vec<String>, JsError> {
    Ok(controller::next_in_line(from_str(places)?))
}

/// Takes a `ClusterInput`.
#[wasm_bindgen(js_name = clusterPass)]
pub fn pass(input: String) -> Result<ClusterPass, JsError> {
    let parsed = from_str(&input)?;
    drop(input);
    Ok(ClusterPass(Pass::new(parsed)?))
}

/// One attempt to bring an Operand up to date: do what `next` says until it finishes.
#[wasm_bindgen]
pub struct ClusterPass(Pass);

#[wasm_bindgen]
impl ClusterPass {
    #[wasm_bindgen(unchecked_return_type = "ClusterTarget[]")]
    pub fn needs(&self) -> Result<JsValue, JsError> {
        to_js(&self.0.needs)
    }

    pub fn claims(&self) -> Vec<String> {
        self.0.claims()
    }

    #[wasm_bindgen(js_name = next, unchecked_return_type = "ClusterStep")]
    pub fn step(&mut self) -> Result<JsValue, JsError> {
        to_js(&self.0.next())
    }

    /// Takes `ClusterPlace`s.
    #[wasm_bindgen(unchecked_return_type = "ClusterPlace")]
    pub fn admit(&mut self, others: &str) -> Result<JsValue, JsError> {
        to_js(&self.0.admit(&from_str::<Vec<ClusterPlace>>(others)?))
    }

    /// Takes `ClusterClaim`s.
    pub fn contest(&mut self, claims: &str) -> Result<(), JsError> {
        self.0.contest(&from_str::<Vec<_>>(claims)?);
        Ok(())
    }

    /// Takes a `ClusterAnswer`.
    pub fn answer(&mut self, slot: usize, answer: &str) -> Result<(), JsError> {
        self.0.answer(slot, from_str(answer)?);
        Ok(())
    }
}
