//! Taking images from where they are published to their mirrors. `copy` does it at once; `save` and `load` do it with
//! an archive in between.

mod blobs;
mod cargo;
mod fetch;
mod manifests;

pub(super) use cargo::{Cargo, Reach};
pub(super) use fetch::Image;

use super::answer::{Failures, Fault, Manifest, Registries, Repository, for_each};
use super::check::{Scope, check_listing};
use super::oci::{Descriptor, Digest, Document};
use super::platforms::Platform;
use super::remarks::CORRECT_THE_NAME;
use crate::commands::images::{Copy, listed};
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::model::Request;
use std::collections::BTreeSet;

/// Whoever writes to registries.
pub trait Sender: Sync {
    /// Whether the blob can be read. An archive may leave out what an earlier one carried.
    fn has(&self, blob: &Digest) -> bool;

    /// Announces how much is about to be sent.
    fn expect(&self, bytes: u64);

    /// Mounts the blob from `holder`, which is in the same registry, or else uploads it.
    fn send_blob(
        &self,
        blob: &Descriptor,
        from: &Repository,
        to: &Repository,
        holder: Option<&Repository>,
    ) -> Result<Delivery, SendFault>;

    fn send_document(&self, document: &Document, to: &Manifest) -> Result<(), Fault>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Uploaded,
    Mounted,
}

#[derive(Clone, Debug)]
pub enum SendFault {
    Source(Fault),
    Destination(Fault),
}

#[derive(Clone, Debug, Default)]
pub struct Transfer {
    /// The lock of what was carried. It is empty after an error.
    pub lock: String,
    pub summary: Summary,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub images: usize,
    /// Signatures and attestations.
    pub attachments: usize,
    pub blobs: usize,
    pub bytes: u64,
    /// Blobs that did not have to travel.
    pub skipped_blobs: usize,
}

impl Transfer {
    pub fn is_done(&self) -> bool {
        !has_errors(&self.diagnostics)
    }

    pub(super) fn refused(diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            diagnostics,
            ..Self::default()
        }
    }

    pub(super) fn ended(lock: String, summary: Summary, diagnostics: Vec<Diagnostic>) -> Self {
        let is_done = !has_errors(&diagnostics);
        Self {
            lock: if is_done { lock } else { String::new() },
            summary,
            diagnostics,
        }
    }
}

/// Locks the images, copies each to its mirror, and checks that nodes can pull them.
pub fn copy(
    request: &Request,
    platforms: &[Platform],
    registries: &dyn Registries,
    sender: &dyn Sender,
) -> Transfer {
    match Cargo::gather(
        request,
        request.options.clone(),
        platforms,
        Reach::Both(registries),
    ) {
        Ok(cargo) => deliver(cargo, platforms, registries, sender),
        Err(diagnostics) => Transfer::refused(diagnostics),
    }
}

/// An image, and its place in a mirror.
struct Push<'a> {
    image: &'a Image,
    copy: &'a Copy,
    to: Repository,
}

pub(super) fn deliver(
    cargo: Cargo,
    platforms: &[Platform],
    registries: &dyn Registries,
    sender: &dyn Sender,
) -> Transfer {
    let Cargo {
        images,
        copies,
        lock,
        listing,
        mut remarks,
        mut missing,
    } = cargo;
    let pushes = Vec::from_iter(copies.iter().filter_map(|copy| {
        let image = images.get(&Manifest::pulled(&copy.source))?;
        let to = Repository::of(&copy.destination);
        Some(Push { image, copy, to })
    }));
    let sent = match blobs::send(&pushes, registries, sender) {
        Ok(sent) => sent,
        Err(refusal) => return Transfer::refused(listing.conclude(refusal)),
    };
    let outcomes = for_each(registries, "Tagging", &pushes, |push| {
        sent.outcome_of(push)?;
        manifests::send(push, platforms, registries, sender).map_err(SendFault::Destination)
    });
    let mut failures = Failures::default();
    for (push, outcome) in pushes.iter().zip(&outcomes) {
        let (image, fault) = match outcome {
            Ok(()) => continue,
            Err(SendFault::Source(fault)) => (&push.copy.name, fault),
            Err(SendFault::Destination(fault)) => (&push.copy.target, fault),
        };
        failures.add(Severity::Error, image, fault);
        missing.insert(push.copy.name.normalized().into());
    }
    remarks.extend(failures.diagnostics(CORRECT_THE_NAME));
    if missing.is_empty() {
        let (_, faults) = check_listing(&listing, platforms, registries, Scope::Mirrors);
        // What is said about the source has been said already.
        let is_repeat = |it: &Diagnostic| {
            matches!(
                it.code,
                Code::ImagePlatformMissing | Code::ImageLayerForeign
            )
        };
        remarks.extend(faults.into_iter().filter(|it| !is_repeat(it)));
    }
    remarks.extend(incomplete(&missing, "the mirror"));
    let summary = Summary {
        images: BTreeSet::from_iter(pushes.iter().map(|it| it.copy.target.normalized())).len(),
        attachments: images.values().map(|it| it.attachments.len()).sum(),
        ..sent.summary
    };
    let mut diagnostics = listing.conclude(remarks);
    diagnostics.iter_mut().for_each(stress_the_nodes_part);
    Transfer::ended(lock, summary, diagnostics)
}

/// A note shows no help, and without this one the copy is of no use. It comes after `--strict`, as no flag settles it.
fn stress_the_nodes_part(diagnostic: &mut Diagnostic) {
    if diagnostic.code == Code::ImageNotRewritten {
        let help = "give the nodes what `-o containerd` or `-o mirror-sets` prints, with `fitout load` or `fitout images`";
        *diagnostic = Diagnostic {
            severity: Severity::Warning,
            ..diagnostic.clone()
        }
        .help(help);
    }
}

/// The last word of a run that has failed.
pub(super) fn incomplete(missing: &BTreeSet<String>, place: &str) -> Vec<Diagnostic> {
    let lacks = |image: &String| {
        let message = format!("{place} lacks {}", listed([image.as_str()]));
        Diagnostic::error(Code::TransferIncomplete, message)
            .help("put right the cause above, and run the same command again: it goes on where this run stopped")
    };
    missing.iter().map(lacks).collect()
}
