//! `fitout images --check`: whether each image is where a node would pull it from.
//!
//! The next question depends on the last answer, so the check goes in rounds. Each round judges every image by the
//! answers so far, and asks together for those that are lacking.

use super::answer::{Answer, Failures, Fault, Manifest, Registries};
use crate::commands::images::{Listing, chosen_step};
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::model::{ImageDecision, ImageRule, Purpose, Request};
use crate::object::Reference;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const HOW_TO_COPY: &str =
    "`fitout images -o pairs` lists what to copy; copy with `skopeo copy --all --preserve-digests`";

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
    /// The registry lacks the digest, and has another under the tag.
    Differs,
    Refused,
    Unreachable,
    /// It is in the cluster's own registry.
    Skipped,
}

type Answers = BTreeMap<Manifest, Answer>;

/// An image, and where a node would look for it.
struct Pull<'a> {
    decision: &'a ImageDecision,
    places: Vec<Reference>,
}

/// What one place has of an image.
struct Attempt<'a> {
    place: &'a Reference,
    answer: &'a Answer,
    /// The digest under the image's tag, when that is not the image's own.
    other_digest: Option<&'a str>,
}

pub fn check_images(request: &Request, registries: &dyn Registries) -> ImageCheck {
    let listing = Listing::new(request, request.options.clone(), Purpose::Install);
    let pulls = pulls(&listing);
    let mut answers = Answers::new();
    loop {
        let open: BTreeSet<Manifest> = pulls
            .iter()
            .filter_map(|pull| pull.attempts(&answers).err())
            .collect();
        if open.is_empty() {
            break;
        }
        let open = Vec::from_iter(open);
        let given = registries
            .digests(&open)
            .into_iter()
            .chain(std::iter::repeat(Err(Fault::Missing)));
        answers.extend(open.into_iter().zip(given));
    }
    let (mut remarks, mut failures) = (
        Vec::from_iter(listing.warn_of_suspects()),
        Failures::default(),
    );
    let judge = |pull: &Pull<'_>| {
        pull.judge(
            &pull.attempts(&answers).unwrap_or_default(),
            &mut failures,
            &mut remarks,
        )
    };
    let images = pulls.iter().map(judge).collect();
    remarks.extend(failures.diagnostics(HOW_TO_COPY));
    let diagnostics = listing.conclude(remarks);
    ImageCheck {
        ok: !has_errors(&diagnostics),
        diagnostics,
        images,
    }
}

fn pulls(listing: &Listing) -> Vec<Pull<'_>> {
    let (mut pulls, mirrors) = (BTreeMap::new(), listing.mirrors());
    for fitted in listing.operands() {
        let is_disconnected =
            listing.options.disconnected || fitted.configuration.policy.disconnected;
        for decision in &fitted.plan.images {
            let Ok(image) = decision.to.parse::<Reference>() else {
                continue;
            };
            let mut places: Vec<Reference> = decision
                .pull_order
                .iter()
                .filter_map(|place| place.parse().ok())
                .collect();
            // This machine may reach the source, but the nodes cannot.
            if is_disconnected && !mirrors.iter().any(|known| known.hold(&image)) {
                places.retain(|place| *place != image);
            }
            let key = (image.normalized().to_owned(), places.len());
            if places.is_empty() {
                places.push(image);
            }
            places.retain(|place| !place.is_in_cluster());
            pulls.entry(key).or_insert(Pull { decision, places });
        }
    }
    pulls.into_values().collect()
}

impl Pull<'_> {
    /// Each place up to the first that has the image; or else the manifest to ask for next.
    fn attempts<'a>(&'a self, answers: &'a Answers) -> Result<Vec<Attempt<'a>>, Manifest> {
        let mut attempts = Vec::new();
        for place in &self.places {
            let attempt = attempt(place, answers)?;
            let is_found = attempt.answer.is_ok();
            attempts.push(attempt);
            if is_found {
                break;
            }
        }
        Ok(attempts)
    }

    fn judge(
        &self,
        attempts: &[Attempt<'_>],
        failures: &mut Failures,
        remarks: &mut Vec<Diagnostic>,
    ) -> CheckedImage {
        let image = self.decision.to.clone();
        let found = attempts.iter().find(|attempt| attempt.answer.is_ok());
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
        let severity = if found.is_some() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let is_locked = chosen_step(self.decision).is_some_and(|step| step.rule == ImageRule::Lock);
        for attempt in attempts {
            match (attempt.answer, attempt.other_digest) {
                (Err(Fault::Missing), Some(other)) => {
                    remarks.push(differs(severity, attempt.place, other))
                }
                (Err(fault), _) => failures.add(severity, attempt.place, fault),
                (Ok(_), Some(other)) if is_locked => remarks.push(tag_moved(attempt.place, other)),
                (Ok(_), _) => {}
            }
        }
        let (status, digest) = match (shown.answer, shown.other_digest) {
            (Ok(digest), _) => (Presence::Present, Some(digest.as_str())),
            (Err(Fault::Missing), Some(other)) => (Presence::Differs, Some(other)),
            (Err(Fault::Missing), None) => (Presence::Missing, None),
            (Err(Fault::Refused { .. }), _) => (Presence::Refused, None),
            (Err(Fault::Unreachable { .. }), _) => (Presence::Unreachable, None),
        };
        CheckedImage {
            image,
            status,
            place: shown.place.normalized().into(),
            digest: digest.map(String::from),
        }
    }
}

/// A node pulls by digest when it has one. The tag is asked for first, as that one answer usually settles both.
fn attempt<'a>(place: &'a Reference, answers: &'a Answers) -> Result<Attempt<'a>, Manifest> {
    let answer_about = |manifest: Manifest| answers.get(&manifest).ok_or(manifest);
    let mut other_digest = None;
    if let (Some(tag), Some(digest)) = (place.tag(), place.digest()) {
        let answer = answer_about(Manifest::new(place, tag))?;
        match answer {
            Ok(found) if found != digest => other_digest = Some(found.as_str()),
            Err(Fault::Missing) => {}
            _ => {
                return Ok(Attempt {
                    place,
                    answer,
                    other_digest,
                });
            }
        }
    }
    Ok(Attempt {
        place,
        answer: answer_about(Manifest::pulled(place))?,
        other_digest,
    })
}

fn differs(severity: Severity, place: &Reference, other: &str) -> Diagnostic {
    let message = format!(
        "`{}` does not have `{}`: the tag stands for {other}",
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
