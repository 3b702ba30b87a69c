//! `fitout images --check`: whether all of each image is where a node would pull it from.

use super::answer::{Failures, Fault, Manifest, Registries, Repository, for_each};
use super::oci::Document;
use super::platforms::{Lacking, Platform};
use super::remarks::{HOW_TO_COPY, foreign_layers, platform_missing};
use super::tree::{Reader, Tree};
use crate::commands::images::{Listing, digest_tag, source, winner};
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::model::{Options, Purpose, Request};
use crate::object::Reference;
use crate::plan::apply_strictness;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ImageCheck {
    pub ok: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// Each different image, in order. A fault in the input leaves none.
    pub images: Vec<CheckedImage>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckedImage {
    /// As the fitted manifests have it.
    pub image: String,
    pub status: Presence,
    /// The place that the status is about: where it was found, or else the first that a node tries.
    pub place: String,
    /// The digest that the registry gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Present,
    Missing,
    /// The registry has its manifest, and lacks a layer or a platform.
    Incomplete,
    /// The registry lacks the digest, and has another under the tag.
    Differs,
    Refused,
    Unreachable,
    /// It is in the cluster's own registry.
    Skipped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Every place that a node would try.
    All,
    /// On a connected cluster, only the mirrors.
    Mirrors,
}

/// An image, and where a node would look for it.
struct Pull {
    /// As the fitted manifests have it.
    image: String,
    places: Vec<Reference>,
    /// The digest that the lock has for its tag.
    locked: Option<String>,
}

/// What one place has of an image.
struct Attempt {
    place: Reference,
    /// Of the manifest that a node asks for first.
    digest: Option<String>,
    contents: Result<(Tree, Option<Lacking>), Fault>,
    /// The digest under the image's tag, when that is not the image's own.
    other_digest: Option<String>,
}

pub fn check_images(
    request: &Request,
    platforms: &[Platform],
    registries: &dyn Registries,
) -> ImageCheck {
    let listing = Listing::new(request, request.options.clone(), Purpose::Install);
    let mut remarks = Vec::from_iter(listing.warn_of_suspects());
    let (images, faults) = check_listing(&listing, platforms, registries, Scope::All);
    remarks.extend(faults);
    let diagnostics = listing.conclude(remarks);
    ImageCheck {
        ok: !has_errors(&diagnostics),
        diagnostics,
        images,
    }
}

pub(super) fn check_listing(
    listing: &Listing,
    platforms: &[Platform],
    registries: &dyn Registries,
    scope: Scope,
) -> (Vec<CheckedImage>, Vec<Diagnostic>) {
    let pulls = pulls(listing, scope);
    let attempts = for_each(registries, "Checking", &pulls, |pull| {
        pull.attempts(platforms, registries)
    });
    let (mut remarks, mut failures) = (Vec::new(), Failures::default());
    let judge = |(pull, attempts): (&Pull, Vec<Attempt>)| {
        pull.judge(&attempts, &listing.options, &mut failures, &mut remarks)
    };
    let images = pulls.iter().zip(attempts).map(judge).collect();
    remarks.extend(failures.diagnostics(HOW_TO_COPY));
    (images, remarks)
}

fn pulls(listing: &Listing, scope: Scope) -> Vec<Pull> {
    let (mut pulls, mirrors) = (BTreeMap::new(), listing.mirrors());
    let is_in_mirror = |image: &Reference| mirrors.iter().any(|known| known.hold(image));
    for fitted in listing.operands() {
        let is_disconnected =
            listing.options.disconnected || fitted.configuration.policy.disconnected;
        for decision in &fitted.plan.images {
            let (Ok(image), Some(name)) = (decision.to.parse::<Reference>(), winner(decision))
            else {
                continue;
            };
            let mut places: Vec<Reference> = decision
                .pull_order
                .iter()
                .filter_map(|place| place.parse().ok())
                .collect();
            // This machine may reach the source, but the nodes cannot.
            if is_disconnected && !is_in_mirror(&image) {
                places.retain(|place| *place != image);
            }
            let key = (image.normalized().to_owned(), places.len());
            if places.is_empty() {
                places.push(image);
            }
            if scope == Scope::Mirrors && !is_disconnected {
                places.retain(is_in_mirror);
                if places.is_empty() {
                    continue;
                }
            }
            places.retain(|place| !place.is_in_cluster());
            let locked = source(decision).filter(|_| name.digest().is_none());
            pulls.entry(key).or_insert(Pull {
                image: decision.to.clone(),
                places,
                locked: locked.and_then(|it| it.digest().map(String::from)),
            });
        }
    }
    pulls.into_values().collect()
}

impl Pull {
    /// Each place up to the first that has the manifest. A node asks no other for what that one lacks.
    fn attempts(&self, platforms: &[Platform], registries: &dyn Registries) -> Vec<Attempt> {
        let mut attempts: Vec<Attempt> = Vec::new();
        for place in &self.places {
            attempts.push(self.attempt(place, platforms, registries));
            if attempts.iter().any(|attempt| attempt.digest.is_some()) {
                break;
            }
        }
        attempts
    }

    fn judge(
        &self,
        attempts: &[Attempt],
        options: &Options,
        failures: &mut Failures,
        remarks: &mut Vec<Diagnostic>,
    ) -> CheckedImage {
        let image = self.image.clone();
        let found = attempts.iter().find(|attempt| attempt.digest.is_some());
        let Some(shown) = found.or(attempts.first()) else {
            let message =
                format!("`{image}` is not checked, as only the cluster can reach its own registry");
            remarks.push(
                Diagnostic::warning(Code::RegistryUnreachable, message).help("check it from a pod"),
            );
            return CheckedImage {
                place: image.clone(),
                image,
                status: Presence::Skipped,
                digest: None,
            };
        };
        // A node goes on to the next place, so a failure matters less when one of those has the image.
        let severity = if shown.contents.is_ok() {
            Severity::Warning
        } else {
            Severity::Error
        };
        for attempt in attempts {
            match (&attempt.contents, &attempt.other_digest) {
                (Err(Fault::Missing), Some(other)) => {
                    remarks.push(differs(severity, &attempt.place, other))
                }
                (Err(fault), _) => failures.add(severity, &attempt.place, fault),
                (Ok(_), _) => {}
            }
        }
        let status = match (&shown.contents, &shown.other_digest) {
            (Ok((tree, lacking)), _) => {
                let moved = shown
                    .other_digest
                    .as_ref()
                    .filter(|_| self.locked.is_some());
                remarks.extend(moved.map(|other| tag_moved(&shown.place, other)));
                remarks.extend(foreign_layers(&shown.place, tree));
                let fault = lacking.iter().map(|it| platform_missing(&shown.place, it));
                let faults = apply_strictness(fault.collect(), options);
                let is_whole = !has_errors(&faults);
                remarks.extend(faults);
                if is_whole {
                    Presence::Present
                } else {
                    Presence::Incomplete
                }
            }
            (Err(Fault::Missing), Some(_)) => Presence::Differs,
            (Err(Fault::Missing), None) => Presence::Missing,
            (Err(Fault::Incomplete(_)), _) => Presence::Incomplete,
            (Err(Fault::Refused { .. }), _) => Presence::Refused,
            (Err(Fault::Unreachable { .. }), _) => Presence::Unreachable,
        };
        CheckedImage {
            image,
            status,
            place: shown.place.normalized().into(),
            digest: shown.digest.clone().or(shown.other_digest.clone()),
        }
    }

    fn attempt(
        &self,
        place: &Reference,
        platforms: &[Platform],
        registries: &dyn Registries,
    ) -> Attempt {
        let repository = &Repository::of(place);
        let reader = Reader {
            registries,
            repository,
        };
        let mut root = registries.document(&Manifest::pulled(place));
        let under = |tag: &str| registries.digest(&repository.at(tag)).ok();
        let mut other_digest = None;
        match (place.tag(), place.digest(), &root, &self.locked) {
            (Some(tag), Some(digest), Ok(_) | Err(Fault::Missing), _) => {
                let has_another_tag = || root.is_ok() && under(&digest_tag(digest)).is_some();
                other_digest = under(tag).filter(|found| found != digest && !has_another_tag());
            }
            // Nodes pull it by its tag, so the lock holds only if that has the locked image.
            (_, None, Ok(found), Some(locked)) if found.digest.as_str() != locked => {
                let is_included = reader.document(locked).is_ok_and(|it| found.includes(&it));
                other_digest = (!is_included).then(|| found.digest.to_string());
            }
            _ => {}
        }
        let digest = root.as_ref().ok().map(|root| root.digest.to_string());
        if place.digest().is_none() && other_digest.is_some() {
            root = Err(Fault::Missing);
        }
        let inspect = |root: Document| {
            let tree = reader.verify(&root, platforms)?;
            Ok((tree, reader.lacking(&root, platforms)?))
        };
        Attempt {
            place: place.clone(),
            digest,
            contents: root.and_then(inspect),
            other_digest,
        }
    }
}

fn differs(severity: Severity, place: &Reference, other: &str) -> Diagnostic {
    let message = format!(
        "`{}` does not have the locked or named digest of `{}`: the tag stands for {other}",
        place.registry(),
        place.normalized()
    );
    Diagnostic::new(severity, Code::RegistryDigestDiffers, message).help(HOW_TO_COPY)
}

fn tag_moved(place: &Reference, other: &str) -> Diagnostic {
    let message = format!(
        "`{}` is there, but its tag now stands for {other}",
        place.normalized()
    );
    Diagnostic::warning(Code::RegistryDigestDiffers, message).help(
        "a registry may delete what has no tag; copy the image again, or take the new one with `fitout lock --update`",
    )
}
