//! The CA bundle, the proxy and pull secrets, through the public API and against the programs that read the output.

#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "test helpers"
)]

mod commands;
mod formats;
mod hooks;
mod kubelet;
mod manifests;
mod mounting;
mod names;
mod no_proxy;
mod own_settings;
mod pki;
mod proxy;
mod proxy_password;
mod public_roots;
mod pull_secrets;
mod sources;
mod truststore;
mod verdicts;
mod verify;
mod workloads;

use fitout::{Diagnostic, File, InspectRequest, Inspection, Verdict, inspect_certificates};

const NOW: &str = "2030-06-01T00:00:00Z";

fn inspect_with(content: impl AsRef<[u8]>, change: impl FnOnce(&mut InspectRequest)) -> Inspection {
    let mut request = InspectRequest::new(vec![File::new("ca.pem", content.as_ref())]);
    request.now = Some(NOW.into());
    change(&mut request);
    inspect_certificates(&request)
}

fn inspect(content: impl AsRef<[u8]>) -> Inspection {
    inspect_with(content, |_| {})
}

fn inspect_optional(content: impl AsRef<[u8]>) -> Inspection {
    inspect_with(content, |request| request.optional = true)
}

/// Such as `warning ca-expired`.
fn codes(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics
        .iter()
        .map(|each| format!("{:?} {}", each.severity, each.code).to_lowercase())
        .collect()
}

fn verdicts(inspection: &Inspection) -> Vec<Verdict> {
    inspection
        .certificates
        .iter()
        .map(|report| report.verdict)
        .collect()
}

fn documents(yaml: &str) -> Vec<serde_json::Value> {
    let read = |document| serde::Deserialize::deserialize(document).unwrap();
    serde_yaml::Deserializer::from_str(yaml)
        .map(read)
        .filter(|value: &serde_json::Value| !value.is_null())
        .collect()
}
