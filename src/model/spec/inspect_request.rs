//! What `inspect_certificates` takes.

use super::file::File;
use serde::Deserialize;

/// Certificates to judge.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct InspectRequest {
    /// PEM, DER or PKCS#7 files, or manifests with ConfigMaps that hold them.
    pub files: Vec<File>,
    /// The time, in RFC 3339. Certificates are judged against it.
    #[serde(default)]
    pub now: Option<String>,
    /// Treat the files as optional sources: faults are warnings, and the good certificates are kept.
    #[serde(default)]
    pub optional: bool,
    /// Leave expired certificates out of the bundle.
    #[serde(default)]
    pub drop_expired: bool,
    /// Warnings fail.
    #[serde(default)]
    pub strict: bool,
    /// Diagnostic codes to accept: they become notes.
    #[serde(default)]
    pub allow: Vec<String>,
    /// A server to check against the bundle.
    #[serde(default)]
    pub verify: Option<Server>,
}

impl InspectRequest {
    pub fn new(files: Vec<File>) -> Self {
        Self {
            files,
            ..Self::default()
        }
    }
}

/// A TLS server, as a client meets it.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// The certificates that it sends, its own first.
    pub chain: File,
    /// The DNS name or IP address that clients connect to.
    pub host: String,
}
