//! What to copy into a mirror, and where to, in the forms that skopeo, crane and oc-mirror all take.

use super::listing::{chosen_step, winning_step};
use super::names::listed;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::image::KnownMirrors;
use crate::model::{ImageDecision, ImagePlace};
use crate::object::Reference;
use std::collections::{BTreeMap, BTreeSet};

/// One image that a mirror needs.
#[derive(Clone, Debug)]
#[cfg_attr(
    not(feature = "cli"),
    expect(dead_code, reason = "only a transfer reads all of it")
)]
pub(crate) struct Copy {
    /// As it won, before the lock.
    pub name: Reference,
    pub source: Reference,
    /// Where nodes pull it from.
    pub destination: Reference,
    /// The destination's repository, with the tag that the copy gets. Registries delete what has none.
    pub target: Reference,
    /// No manifest names it, so nodes ask for it by the name that it has at its source.
    pub is_extra: bool,
}

impl Copy {
    /// Whether it is named by a digest of its own, and not by that of the lock.
    #[cfg(feature = "cli")]
    pub fn is_pinned(&self) -> bool {
        self.name.digest().is_some()
    }

    fn is_pulled_by_tag(&self) -> bool {
        self.destination.digest().is_none()
    }
}

/// The image before the lock and `image-mirrors`.
pub(crate) fn winner(decision: &ImageDecision) -> Option<Reference> {
    winning_step(decision)?.image.parse().ok()
}

/// The tag of an image that has none of its own. cosign and the referrers' lists have taken `sha256-`.
pub(crate) fn digest_tag(digest: &str) -> String {
    let hex = digest.split_once(':').map_or(digest, |(_, hex)| hex);
    format!("digest-{hex:.64}")
}

/// The image before `image-mirrors`, unless it is in the cluster's own registry.
pub(crate) fn source(decision: &ImageDecision) -> Option<Reference> {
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
        .find(|place| place.repository() != source.repository())
}

/// The tag that a copy would set. A name with only a digest sets none.
fn tag_name(destination: &Reference) -> Option<String> {
    match (destination.tag(), destination.digest()) {
        (Some(tag), _) => Some(format!("{}:{tag}", destination.repository())),
        (None, None) => Some(pull_spec(destination)),
        (None, Some(_)) => None,
    }
}

/// Each different copy that `decisions` need, in order.
pub(crate) fn copies<'a>(
    decisions: impl IntoIterator<Item = &'a ImageDecision>,
    mirrors: &[KnownMirrors],
    faults: &mut Vec<Diagnostic>,
) -> Vec<Copy> {
    let (mut copies, mut unmirrored) = (BTreeMap::new(), Vec::new());
    for decision in decisions {
        let (Some(name), Some(source)) = (winner(decision), source(decision)) else {
            continue;
        };
        match destination(decision, &source) {
            Some(destination) => {
                let is_extra = decision.place == ImagePlace::Extra;
                let names = [&source, &destination, &name].map(|it| it.normalized().to_owned());
                let copy = Copy {
                    is_extra,
                    name,
                    source,
                    target: destination.clone(),
                    destination,
                };
                copies.insert((names, is_extra), copy);
            }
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
    let mut copies = Vec::from_iter(copies.into_values());
    choose_tags(&mut copies, faults);
    copies
}

pub(super) fn pairs(copies: &[Copy]) -> Vec<(String, String)> {
    let pair = |copy: &Copy| (pull_spec(&copy.source), pull_spec(&copy.target));
    Vec::from_iter(BTreeSet::from_iter(copies.iter().map(pair)))
}

fn sources_by_tag<'a>(
    copies: impl Iterator<Item = &'a Copy>,
) -> BTreeMap<String, BTreeSet<String>> {
    let mut sources: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for copy in copies {
        if let Some(tag) = tag_name(&copy.destination) {
            sources
                .entry(tag)
                .or_default()
                .insert(pull_spec(&copy.source));
        }
    }
    sources
}

/// Where two images want one tag, the later copy would take it from the earlier. So it goes to the one that nodes pull
/// by tag, and the others get a tag that is made from their digest.
fn choose_tags(copies: &mut [Copy], faults: &mut Vec<Diagnostic>) {
    let wanted_by = sources_by_tag(copies.iter());
    let needed_by = sources_by_tag(copies.iter().filter(|copy| copy.is_pulled_by_tag()));
    for (tag, sources) in needed_by.iter().filter(|(_, sources)| sources.len() > 1) {
        let sources = listed(sources.iter().map(String::as_str));
        let message = format!("several images would be copied to `{tag}`: {sources}");
        faults.push(
            Diagnostic::error(Code::ImageMirrorInvalid, message)
                .help("give each source a path of its own in the mirror"),
        );
    }
    for copy in copies {
        let is_ours = |tag: &String| {
            copy.is_pulled_by_tag() || wanted_by.get(tag).is_some_and(|all| all.len() == 1)
        };
        let target = tag_name(&copy.destination).filter(is_ours).or_else(|| {
            let tag = digest_tag(copy.destination.digest()?);
            Some(format!("{}:{tag}", copy.destination.repository()))
        });
        if let Some(target) = target.and_then(|target| target.parse().ok()) {
            copy.target = target;
        }
    }
}
