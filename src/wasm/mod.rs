//! The WebAssembly boundary: a request as the bytes of its JSON in, and an answer as its JSON out. Bad input is an answer too.

mod cluster;
mod console;
mod pages;

use crate::diagnostic::{Code, Diagnostic};
use crate::{Diff, Inspection, Plan, Rendered};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::mem::take;
use wasm_bindgen::prelude::*;

/// Smaller and faster than the standard library's.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[wasm_bindgen(typescript_custom_section)]
const ENCODED: &str = "/** An answer's JSON. Its `yaml`, if any, follows on the next line. */
export type Encoded<Answer> = string & { readonly answer?: Answer };";

fn answer<R: DeserializeOwned, A: Serialize>(
    request: Vec<u8>,
    run: impl Fn(&R) -> A,
    reject: impl Fn(Vec<Diagnostic>) -> A,
) -> String {
    answer_with_yaml(request, run, reject, |_| String::new())
}

/// Parsing here, and not in the bindings, honours unknown fields and leaks nothing on bad input. The manifests are
/// most of an answer, so `take_yaml` keeps them from being escaped and parsed.
fn answer_with_yaml<R: DeserializeOwned, A: Serialize>(
    request: Vec<u8>,
    run: impl Fn(&R) -> A,
    reject: impl Fn(Vec<Diagnostic>) -> A,
    take_yaml: impl Fn(&mut A) -> String,
) -> String {
    let to_json = |answer: A| serde_json::to_string(&answer).unwrap_or_default();
    // The package sends nothing when the request's JSON does not fit in a string.
    if request.is_empty() {
        return to_json(reject(vec![too_long("request")]));
    }
    let json = str::from_utf8(&request).unwrap_or_default();
    let parsed = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json));
    drop(request);
    let mut answer = parsed.map_or_else(
        |error| reject(vec![malformed(&error)]),
        |request| run(&request),
    );
    let mut encoded = take_yaml(&mut answer);
    let separator = if encoded.is_empty() { "" } else { "\n" };
    let head = to_json(answer) + separator;
    if head.len() + encoded.len() > LONGEST_STRING {
        return to_json(reject(vec![too_long("output")]));
    }
    encoded.reserve_exact(head.len());
    encoded.insert_str(0, &head);
    encoded
}

/// V8's limit, which is the lowest of the engines'. Decoding more throws, or gives an empty string.
const LONGEST_STRING: usize = (1 << 29) - 24;

fn too_long(what: &str) -> Diagnostic {
    Diagnostic::error(
        Code::LimitExceeded,
        format!("the {what} is longer than a JavaScript string can be, 512 MiB"),
    )
    .help("take fewer files or Operands at a time, or use the command line")
}

/// Makes the next call run in a new instance. The package calls it after a trap, so it must not allocate.
#[wasm_bindgen(js_name = discardInstance)]
pub fn discard_instance() {
    wasm_bindgen::handler::schedule_reinit();
}

/// The call that gets the new instance. One with an argument would have copied that into the old one's memory.
#[wasm_bindgen(js_name = renewInstance)]
pub fn renew_instance() {}

/// Whether the last call has needed the public roots, which are not in the .wasm. Supply them, and make it again.
#[wasm_bindgen(js_name = lackedPublicRoots)]
pub fn lacked_public_roots() -> bool {
    crate::trust::lacked_public_roots()
}

/// Takes the text that `public-roots.js` exports.
#[wasm_bindgen(js_name = supplyPublicRoots)]
pub fn supply_public_roots(text: &str) {
    crate::trust::supply_public_roots(text);
}

fn malformed(error: &serde_path_to_error::Error<serde_json::Error>) -> Diagnostic {
    // The position is in JSON that the caller never saw, and a quoted value may be a file's content.
    let text = error.to_string();
    let text = text
        .rsplit_once(" at line ")
        .map_or(text.as_str(), |(text, _)| text);
    let problem = match text.split_once('"').zip(text.rsplit_once('"')) {
        Some(((before, _), (_, after))) => [before.trim_end(), after].concat(),
        None => text.into(),
    };
    Diagnostic::error(
        Code::RequestInvalid,
        format!("the request is malformed: {problem}"),
    )
    .help("a request has `files: [{path, content}]`, and its options are the flags in camelCase")
}

#[wasm_bindgen(unchecked_return_type = "Encoded<Rendered>")]
pub fn render(request: Vec<u8>) -> String {
    let reject = |diagnostics| Rendered {
        ok: false,
        yaml: String::new(),
        diagnostics,
    };
    answer_with_yaml(request, crate::render, reject, |it| take(&mut it.yaml))
}

#[wasm_bindgen(unchecked_return_type = "Encoded<Plan>")]
pub fn plan(request: Vec<u8>) -> String {
    answer(request, crate::plan, |diagnostics| Plan {
        ok: false,
        diagnostics,
        operands: Vec::new(),
        recheck_at: None,
    })
}

#[wasm_bindgen(unchecked_return_type = "Encoded<Diff>")]
pub fn diff(request: Vec<u8>) -> String {
    let reject = |diagnostics| Diff {
        diagnostics,
        ..Diff::default()
    };
    answer(request, crate::diff, reject)
}

#[wasm_bindgen(js_name = inspectCertificates, unchecked_return_type = "Encoded<Inspection>")]
pub fn inspect_certificates(request: Vec<u8>) -> String {
    answer(request, crate::inspect_certificates, |diagnostics| {
        Inspection {
            diagnostics,
            ..Inspection::default()
        }
    })
}
