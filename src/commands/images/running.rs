//! The images that a cluster's pods run, each under the workload that owns the pod.

use super::listing::Listing;
use super::{ImageList, ImageQuery, list};
use crate::diagnostic::{Code, Diagnostic, Location, Severity, has_errors};
use crate::image::KnownMirrors;
use crate::input::Inputs;
use crate::model::{ImageDecision, ImagePlace, Purpose, Request};
use crate::policy::workload_of;
use std::collections::{HashMap, HashSet};

/// The request's manifests are pods. `mirrors` are those that they may have been fitted with.
pub(crate) fn running_images(
    request: &Request,
    query: &ImageQuery,
    mirrors: &[KnownMirrors],
) -> ImageList {
    let mut list = match query.repository {
        Some(_) => list(request, query, mirrors),
        None => all(request),
    };
    let inputs = Inputs::read(request);
    let pods = inputs
        .blueprints
        .iter()
        .flat_map(|it| it.components.iter().flatten());
    let owners: HashMap<_, _> = pods
        .filter_map(|pod| {
            Some((
                pod.id().to_string(),
                workload_of(pod, &pod.id())?.to_string(),
            ))
        })
        .collect();
    let mut seen = HashSet::new();
    list.images.retain_mut(|image| {
        image.object = owners.get(&image.object).cloned().unwrap_or_default();
        seen.insert([&image.object, &image.path, &image.to].map(String::clone))
    });
    // A list that was forbidden is not an empty one.
    if (list.diagnostics.iter()).any(|it| it.code == Code::ClusterPartlyRead) {
        list.diagnostics.retain(|it| it.code != Code::InputEmpty);
    }
    let text = request.files.first().map(|file| &file.path);
    let is_about_dump = |it: &Diagnostic| {
        it.code == Code::ImageUseUncertain && it.at.file.is_some() && it.at.line.is_none()
    };
    list.diagnostics.retain(|it| !is_about_dump(it));
    for fault in &mut list.diagnostics {
        // Nobody can open the text that the pods were written to.
        if fault.at.file.as_ref() == text {
            (fault.at, fault.source_line) = (Location::default(), None);
        }
        if fault.code == Code::InputEmpty {
            (fault.message, fault.help, fault.fix) = ("no pod was found".into(), None, None);
        }
    }
    list
}

fn all(request: &Request) -> ImageList {
    let listing = Listing::new(request, request.options.clone(), Purpose::Search);
    let written = listing
        .decisions()
        .filter(|it| it.place != ImagePlace::Extra);
    // A pod runs what its spec says, whatever an override or a mirror would make of that.
    let images = written
        .map(|it| ImageDecision {
            to: it.from.clone(),
            ..it.clone()
        })
        .collect();
    let mut diagnostics = listing.conclude(Vec::new());
    diagnostics.retain(|it| it.severity != Severity::Note || it.code == Code::ClusterPartlyRead);
    ImageList {
        ok: !has_errors(&diagnostics),
        diagnostics,
        images,
        pairs: Vec::new(),
        has_several_dumps: false,
    }
}
