//! The exports that only the console plugin calls.

use super::answer;
use crate::diagnostic::Diagnostic;
use crate::model::Request;
use crate::pages::edited::{Edit, SourceContent};
use crate::pages::relay::{Relayed, Turn};
use crate::pages::{forecast, pods, sources};
use serde_json::Value;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(unchecked_return_type = "Encoded<ObjectRef[]>")]
pub fn needs(request: Vec<u8>) -> String {
    answer(request, crate::cluster::needs, |_| Vec::new())
}

fn failed<T>(faults: Vec<Diagnostic>) -> Turn<T> {
    Turn::Failed(faults.into_iter().map(|it| it.message).collect())
}

/// Takes what the page has read of the cluster, and the edit.
#[wasm_bindgen(unchecked_return_type = "Encoded<Turn<Forecast>>")]
pub fn forecast(request: Vec<u8>) -> String {
    let run =
        |(relayed, edit): &(Relayed, Edit)| relayed.run(|it| forecast::forecast(it, relayed, edit));
    answer(request, run, failed)
}

/// Takes a source and its object.
#[wasm_bindgen(js_name = sourceContent, unchecked_return_type = "Encoded<SourceContent>")]
pub fn source_content(request: Vec<u8>) -> String {
    answer(request, Edit::content, |_| SourceContent::default())
}

/// Takes a Blueprint or a PodPolicy, and the system namespace.
#[wasm_bindgen(js_name = sharedSources, unchecked_return_type = "Encoded<SharedSource[]>")]
pub fn shared_sources(request: Vec<u8>) -> String {
    let run = |(owner, system): &(Value, String)| sources::shared_sources(owner, system);
    answer(request, run, |_| Vec::new())
}

/// Takes a request of Blueprints, and a namespace.
#[wasm_bindgen(js_name = allowedBlueprints, unchecked_return_type = "Encoded<string[]>")]
pub fn allowed_blueprints(request: Vec<u8>) -> String {
    let run =
        |(request, namespace): &(Request, String)| sources::allowed_blueprints(request, namespace);
    answer(request, run, |_| Vec::new())
}

/// Takes a list of pods.
#[wasm_bindgen(js_name = runningWorkloads, unchecked_return_type = "Encoded<RunningWorkload[]>")]
pub fn running_workloads(request: Vec<u8>) -> String {
    answer(
        request,
        |all: &Vec<Value>| pods::running_workloads(all),
        |_| Vec::new(),
    )
}
