//! The exports that only the preview and the console plugin call.

use super::{LONGEST_STRING, answer, too_long};
use crate::Plan;
use crate::commands::preview::{self, Edits, Preview, Review};
use crate::controller::{self, Needs};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(unchecked_return_type = "Preview")]
pub fn preview(request: Vec<u8>) -> Result<JsValue, JsValue> {
    let reject = |diagnostics| Preview {
        plan: Plan { ok: false, diagnostics, operands: Vec::new(), recheck_at: None },
        yaml: String::new(),
    };
    let run = |request: &_| match preview::preview(request) {
        preview if preview.yaml.len() > LONGEST_STRING => reject(vec![too_long("output")]),
        preview => preview,
    };
    answer(request, run, reject)
}

#[wasm_bindgen(unchecked_return_type = "Edits")]
pub fn edits(request: Vec<u8>) -> Result<JsValue, JsValue> {
    answer(request, preview::edits, |_| Edits::default())
}

#[wasm_bindgen(unchecked_return_type = "Review")]
pub fn review(request: Vec<u8>) -> Result<JsValue, JsValue> {
    answer(request, preview::review, |diagnostics| Review {
        introduced: diagnostics.clone(),
        diagnostics,
        ..Review::default()
    })
}

#[wasm_bindgen(unchecked_return_type = "Needs")]
pub fn needs(request: Vec<u8>) -> Result<JsValue, JsValue> {
    answer(request, controller::needs, |_| Needs::default())
}
