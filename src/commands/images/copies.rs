//! What to copy into a mirror, and where to, in the forms that skopeo, crane and oc-mirror all take.

use super::listing::{chosen_step, listed};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::image::KnownMirrors;
use crate::model::ImageDecision;
use crate::object::Reference;
use std::collections::{BTreeMap, BTreeSet};

/// The image before `image-mirrors`, unless it is in the cluster's own registry.
pub(super) fn source(decision: &ImageDecision) -> Option<Reference> {
    chosen_step(decision)?
        .image
        .parse::<Reference>()
        .ok()
        .filter(|image| !image.is_in_cluster())
}

/// In full, with its digest or else its tag. skopeo refuses a name that has both, and oc-mirror before 4.22 writes the
/// wrong kind of mirror set for it.
pub(super) fn pull_spec(image: &Reference) -> String {
    match image.digest() {
        Some(digest) => format!("{}@{digest}", image.repository()),
        None => format!("{}:{}", image.repository(), image.tag().unwrap_or("latest")),
    }
}

/// The first place that a node tries, other than the source.
fn destination(decision: &ImageDecision, source: &Reference) -> Option<Reference> {
    let places = decision.pull_order.iter().chain([&decision.to]);
    places
        .filter_map(|place| place.parse::<Reference>().ok())
        .find(|place| place != source)
}

/// The tag that a copy would set. A name with only a digest sets none.
fn tag_name(destination: &Reference) -> Option<String> {
    match (destination.tag(), destination.digest()) {
        (Some(tag), _) => Some(format!("{}:{tag}", destination.repository())),
        (None, None) => Some(pull_spec(destination)),
        (None, Some(_)) => None,
    }
}

pub(super) fn pairs(
    decisions: &[ImageDecision],
    mirrors: &[KnownMirrors],
    faults: &mut Vec<Diagnostic>,
) -> Vec<(String, String)> {
    let (mut copies, mut unmirrored) = (Vec::new(), Vec::new());
    for (decision, source) in decisions
        .iter()
        .filter_map(|decision| Some((decision, source(decision)?)))
    {
        match destination(decision, &source) {
            Some(destination) => copies.push((pull_spec(&source), destination)),
            None if mirrors.iter().any(|known| known.hold(&source)) => {}
            None => unmirrored.push(source),
        }
    }
    if !unmirrored.is_empty() {
        let images = listed(unmirrored.iter().map(Reference::normalized));
        let severity = if copies.is_empty() {
            Severity::Error
        } else {
            Severity::Warning
        };
        let message = format!("the list leaves out what no mirror covers: {images}");
        let help = "add `--mirror '*=HOST'`, or give mirror sets with `--with`; a digest mirror set serves a tag only with `--lock`";
        faults.push(Diagnostic::new(severity, Code::ImageListIncomplete, message).help(help));
    }
    faults.extend(overwritten_tags(&copies));
    let sources_by_tag = sources_by_tag(&copies);
    let pair = |(source, destination): &(String, Reference)| {
        // The tag keeps the copy from the registry's garbage collection. Where two images want it, the later copy
        // would take it from the earlier, so those that have a digest go by that alone.
        let own_tag = tag_name(destination)
            .filter(|tag| sources_by_tag.get(tag).is_some_and(|all| all.len() == 1));
        (
            source.clone(),
            own_tag.unwrap_or_else(|| pull_spec(destination)),
        )
    };
    copies
        .iter()
        .map(pair)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

fn sources_by_tag<'a>(
    copies: impl IntoIterator<Item = &'a (String, Reference)>,
) -> BTreeMap<String, BTreeSet<&'a str>> {
    let mut sources: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for (source, destination) in copies {
        if let Some(tag) = tag_name(destination) {
            sources.entry(tag).or_default().insert(source);
        }
    }
    sources
}

/// Two images that nodes would pull by one tag of the mirror.
fn overwritten_tags(copies: &[(String, Reference)]) -> impl Iterator<Item = Diagnostic> {
    let by_tag = sources_by_tag(
        copies
            .iter()
            .filter(|(_, destination)| destination.digest().is_none()),
    );
    by_tag
        .into_iter()
        .filter(|(_, sources)| sources.len() > 1)
        .map(|(tag, sources)| {
            let message = format!(
                "several images would be copied to `{tag}`: {}",
                listed(sources)
            );
            Diagnostic::error(Code::ImageMirrorInvalid, message)
                .help("give each source a path of its own in the mirror")
        })
}
