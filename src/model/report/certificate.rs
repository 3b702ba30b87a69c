//! What the trust step reports, and what `inspect_certificates` answers.

use crate::diagnostic::{Diagnostic, Location};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// One block of a CA source, and what became of it.
///
/// The certificate's own fields are absent when the block is not a certificate. Their text is shared, as one
/// platform bundle is reported for every Operand that mounts it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct CertificateReport {
    pub verdict: Verdict,
    /// Whether this block is in the bundle. Of equal certificates, only the first is.
    pub included: bool,
    /// Everything that was found wrong, as a phrase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The fingerprint, in lowercase hex.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issuer: Option<Arc<str>>,
    /// In RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Arc<str>>,
    /// In RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_after: Option<Arc<str>>,
    /// Such as `RSA 2048` or `ECDSA P-256`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_type: Option<Arc<str>>,
    /// `ConfigMap NAMESPACE/NAME`, `inline`, or a file's path.
    pub source: Arc<str>,
    /// The ConfigMap's key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Arc<str>>,
    /// The line within the key's value or the inline text, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value_line: Option<u32>,
    /// Whether the source is optional, so that its faults are warnings.
    pub optional: bool,
    #[serde(flatten)]
    pub at: Location,
}

/// What was found about a block. When several apply, the last in this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Kept,
    /// It was written in a way that some client would not have read.
    Repaired,
    NotACa,
    WeakKey,
    NotYetValid,
    /// It expires within 30 days.
    Expiring,
    Expired,
    Duplicate,
    /// It is not a certificate, or is one that must not be trusted.
    Refused,
}

/// A bundle in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct BundleSummary {
    /// Of the PEM text, in lowercase hex. Pod templates carry it as `fitout.dev/ca-bundle`.
    pub sha256: String,
    /// How many certificates its sources give.
    pub count: usize,
    /// The size of the PEM text.
    pub bytes: usize,
    /// How many of the certificates have expired.
    pub expired: usize,
    /// Whether it holds a set of public roots.
    pub public_roots: bool,
    /// How many of Mozilla's roots Fitout has added, as the sources hold no such set.
    pub added_roots: usize,
    /// Whether Fitout has added the API server's CA.
    pub cluster_ca: bool,
    /// When the next of the public roots in its sources expires, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_public_expiry: Option<String>,
    /// When the next of its sources' other certificates expires, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_expiry: Option<String>,
    /// The next ten to expire, the soonest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upcoming: Vec<UpcomingExpiry>,
    /// The id of the managed ConfigMap. Absent when nothing mounts the bundle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_map: Option<String>,
    /// The ids of the objects that mount it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<String>,
    /// The names of the variables that point at it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
}

/// A certificate that has yet to expire.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UpcomingExpiry {
    pub subject: String,
    /// In RFC 3339.
    pub not_after: String,
}

/// A verdict for every block, and the bundle that they make.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    /// There is no error. A server that the bundle does not trust is one.
    pub ok: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// In the order of the input.
    pub certificates: Vec<CertificateReport>,
    /// The bundle. Empty unless `ok`.
    pub pem: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle: Option<BundleSummary>,
    /// The answer to `verify`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    /// The next moment, in RFC 3339, at which a verdict changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recheck_at: Option<String>,
}

/// Whether a bundle trusts a server.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Verification {
    pub trusted: bool,
    pub host: String,
    /// Why not. The diagnostic `ca-server-untrusted` has the details.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Distrust>,
    /// When trusted: the subjects, from the server's certificate up to the root.
    pub path: Vec<String>,
}

/// Why a bundle does not trust a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Distrust {
    Expired,
    NotYetValid,
    WrongHost,
    /// The chain ends in a root that the bundle does not hold.
    UnknownRoot,
    /// Neither the chain nor the bundle holds an issuer: an intermediate is missing, or the root.
    MissingIssuer,
    BadSignature,
    /// A certificate breaks some other rule, such as a name constraint.
    Invalid,
    /// The chain uses an algorithm that Fitout cannot check.
    Unsupported,
}
