//! The images of a plan: all of them, those to mirror, or the users of one.

use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::input::Inputs;
use crate::model::{ImageDecision, Outcome, Purpose, Request};
use crate::object::Reference;
use crate::plan::Run;
use serde::Serialize;
use std::collections::BTreeSet;

/// Which images [`images`] is asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImageQuery {
    /// Only the places that run this repository, in any spelling; with a tag or digest, only that one.
    pub repository: Option<String>,
    /// The list is for filling a mirror, so the configuration's `policy` is not enforced.
    pub for_mirroring: bool,
}

/// Every place that runs an image. With an error there are none.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ImageList {
    pub ok: bool,
    pub diagnostics: Vec<Diagnostic>,
    pub images: Vec<ImageDecision>,
}

impl ImageList {
    /// What to copy into a mirror: each image before `image-mirrors`, with its registry and a tag or digest.
    pub fn upstream(&self) -> BTreeSet<String> {
        let in_full =
            |image: Reference| [image.normalized(), if image.suffix().is_empty() { ":latest" } else { "" }].concat();
        self.images.iter().filter_map(|decision| winner(decision)?.parse().ok()).map(in_full).collect()
    }
}

/// The resolved images.
pub fn images(request: &Request, query: &ImageQuery) -> ImageList {
    let mut inputs = Inputs::read(request);
    let wanted = query.repository.as_ref().and_then(|text| {
        let fault = |error| {
            Diagnostic::error(Code::RequestInvalid, format!("`{text}` is not a repository: {error}"))
                .help("write `registry/repository`, with or without a tag or digest")
        };
        text.parse::<Reference>().map_err(|error| inputs.diagnostics.push(fault(error))).ok()
    });
    for loaded in &mut inputs.blueprints {
        loaded.blueprint.purpose = match (query.for_mirroring, &wanted) {
            (true, _) => Purpose::Mirroring,
            (_, Some(_)) => Purpose::Search,
            _ => Purpose::Install,
        };
    }
    let Run { mut diagnostics, operands } = Run::new(&inputs, request);
    let ok = !has_errors(&diagnostics);
    let mut images: Vec<_> = operands.into_iter().filter(|_| ok).flat_map(|fitted| fitted.plan.images).collect();
    if let Some(wanted) = wanted {
        images.retain(|decision| runs(decision, &wanted));
        // A dump is full of other strings that look like images.
        let path = wanted.repository().rsplit('/').next().unwrap_or_default();
        diagnostics.retain(|found| found.severity != Severity::Note || found.message.contains(path));
    }
    ImageList { ok, diagnostics, images }
}

fn winner(decision: &ImageDecision) -> Option<&str> {
    decision.steps.iter().find(|step| step.outcome == Outcome::Won).map(|step| step.image.as_str())
}

/// A copy in a mirror is the same image.
fn runs(decision: &ImageDecision, wanted: &Reference) -> bool {
    let names =
        winner(decision).into_iter().chain([&decision.to].into_iter().chain(&decision.pull_order).map(String::as_str));
    names.filter_map(|text| text.parse::<Reference>().ok()).any(|image| {
        let tag = image.tag().or(image.digest().is_none().then_some("latest"));
        image.repository() == wanted.repository()
            && match wanted.digest() {
                Some(digest) => image.digest() == Some(digest),
                None => wanted.tag().is_none_or(|wanted| tag == Some(wanted)),
            }
    })
}
