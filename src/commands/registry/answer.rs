//! Questions for registries, their answers, and the diagnostics that failures become.

use crate::commands::images::listed;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::object::Reference;
use std::collections::BTreeMap;

/// A manifest in a registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Manifest {
    /// The host, with its port. Docker Hub is `docker.io`.
    pub registry: String,
    pub path: String,
    /// A tag or a digest.
    pub version: String,
}

impl Manifest {
    pub(super) fn new(image: &Reference, version: &str) -> Self {
        let (registry, path) = image.repository().split_once('/').unwrap_or_default();
        Self {
            registry: registry.into(),
            path: path.into(),
            version: version.into(),
        }
    }

    /// The one that a node asks for.
    pub(super) fn pulled(image: &Reference) -> Self {
        Self::new(image, image.digest().or(image.tag()).unwrap_or("latest"))
    }
}

/// The manifest's digest.
pub type Answer = Result<String, Fault>;

/// Why there is no digest. No text in it holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Missing,
    Refused { reason: String, help: String },
    Unreachable { reason: String, help: String },
}

/// Whoever talks to registries.
pub trait Registries {
    /// One answer for each manifest, in their order.
    fn digests(&self, manifests: &[Manifest]) -> Vec<Answer>;
}

/// Failures, gathered so that a registry that is down gets one message, and not one for each image.
#[derive(Default)]
pub(super) struct Failures(BTreeMap<(Severity, String, Fault), Vec<String>>);

impl Failures {
    pub fn add(&mut self, severity: Severity, image: &Reference, fault: &Fault) {
        let key = (severity, image.registry().into(), fault.clone());
        self.0
            .entry(key)
            .or_default()
            .push(image.normalized().into());
    }

    /// `help_if_missing` says what to do about an image that its registry does not have.
    pub fn diagnostics(&self, help_if_missing: &str) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for ((severity, registry, fault), images) in &self.0 {
            let mut add = |code, message, help: &str| {
                diagnostics.push(Diagnostic::new(*severity, code, message).help(help))
            };
            let all = || listed(images.iter().map(String::as_str));
            match fault {
                Fault::Missing => images.iter().for_each(|image| {
                    add(
                        Code::RegistryImageMissing,
                        format!("`{registry}` does not have `{image}`"),
                        help_if_missing,
                    )
                }),
                Fault::Refused { reason, help } => add(
                    Code::RegistryRefused,
                    format!("`{registry}` refuses {}: {reason}", all()),
                    help,
                ),
                Fault::Unreachable { reason, help } => add(
                    Code::RegistryUnreachable,
                    format!("`{registry}` gives no answer about {}: {reason}", all()),
                    help,
                ),
            }
        }
        diagnostics
    }
}
