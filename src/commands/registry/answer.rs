//! Questions for registries, their answers, and the diagnostics that failures become.

use super::oci::{Descriptor, Digest, Document};
use crate::commands::images::listed;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::object::Reference;
use std::collections::BTreeMap;
use std::sync::OnceLock;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repository {
    /// The host, with its port. Docker Hub is `docker.io`.
    pub registry: String,
    pub path: String,
}

impl Repository {
    pub(super) fn of(image: &Reference) -> Self {
        let on_docker_hub = image.on_docker_hub();
        let name = on_docker_hub.as_ref().unwrap_or(image).repository();
        let (registry, path) = name.split_once('/').unwrap_or_default();
        Self {
            registry: registry.into(),
            path: path.into(),
        }
    }

    pub(super) fn at(&self, version: impl ToString) -> Manifest {
        Manifest {
            repository: self.clone(),
            version: version.to_string(),
        }
    }
}

impl std::fmt::Display for Repository {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.registry, self.path)
    }
}

/// A manifest in a registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Manifest {
    pub repository: Repository,
    /// A tag or a digest.
    pub version: String,
}

impl Manifest {
    /// The one that a node asks for.
    pub(super) fn pulled(image: &Reference) -> Self {
        Repository::of(image).at(image.digest().or(image.tag()).unwrap_or("latest"))
    }
}

/// The manifest's digest.
pub type Answer = Result<String, Fault>;

/// Why a registry did not do as it was asked. No text in it holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Missing,
    /// It has the image's manifest, and lacks this part.
    Incomplete(Digest),
    Refused {
        reason: String,
        help: String,
    },
    Unreachable {
        reason: String,
        help: String,
    },
}

impl Fault {
    /// The server does not keep to the protocol.
    pub fn unusable(reason: impl Into<String>) -> Self {
        Self::Unreachable {
            reason: reason.into(),
            help: "check that the host is a container registry, and that no gateway answers in its place".into(),
        }
    }

    /// For a fault in fetching `part` of an image that is known to exist.
    pub fn of_part(self, part: &Digest) -> Self {
        match self {
            Self::Missing => Self::Incomplete(part.clone()),
            other => other,
        }
    }
}

/// Whoever reads from registries. What is asked for by digest comes back verified.
pub trait Registries: Sync {
    fn digest(&self, manifest: &Manifest) -> Answer;

    fn document(&self, manifest: &Manifest) -> Result<Document, Fault>;

    fn has_blob(&self, repository: &Repository, blob: &Descriptor) -> Result<bool, Fault>;

    /// A blob that is as small as a manifest.
    fn configuration(&self, repository: &Repository, blob: &Descriptor) -> Result<Vec<u8>, Fault>;

    /// `None` if the registry has no referrers API.
    fn referrers(
        &self,
        repository: &Repository,
        subject: &Digest,
    ) -> Result<Option<Vec<Descriptor>>, Fault>;

    /// Calls `work` with each number below `count`, several at a time if it can. `title` says what is going on.
    fn run_each(&self, _title: &str, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work)
    }
}

/// The result of `work` for each item, in their order.
pub(super) fn for_each<T: Sync, R: Send + Sync>(
    registries: &dyn Registries,
    title: &str,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let slots: Vec<(&T, OnceLock<R>)> = items.iter().map(|it| (it, OnceLock::new())).collect();
    registries.run_each(title, slots.len(), &|position| {
        if let Some((item, slot)) = slots.get(position) {
            slot.get_or_init(|| work(item));
        }
    });
    let results = slots.into_iter();
    results
        .map(|(item, slot)| slot.into_inner().unwrap_or_else(|| work(item)))
        .collect()
}

/// Takes a missing thing for an answer.
pub(super) fn if_present<T>(answer: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match answer {
        Err(Fault::Missing) => Ok(None),
        other => other.map(Some),
    }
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
                Fault::Incomplete(part) => add(
                    Code::RegistryImageIncomplete,
                    format!("`{registry}` has only a part of {}: it lacks {part}", all()),
                    help_if_missing,
                ),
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
