//! `--where`: who runs an image. Whatever cannot be ruled out is a warning, as silence would read as "not affected".

use super::listing::{Listing, chosen_step};
use super::names::listed;
use super::wanted::Wanted;
use crate::diagnostic::{Code, Diagnostic, Locate, Location, Severity};
use crate::model::{ImageDecision, ImagePlace, ImageRule, Request};
use crate::object::{Object, Reference};
use std::collections::{BTreeMap, HashMap, HashSet};

const STATUS_LISTS: [&str; 3] = [
    "initContainerStatuses",
    "containerStatuses",
    "ephemeralContainerStatuses",
];

/// One place that holds an image, with every name that the image has there.
struct Place {
    decision: ImageDecision,
    at: Location,
    names: Vec<Reference>,
    /// A Pod's status gives the digest that it runs.
    has_running_digest: bool,
}

impl Place {
    /// The dump and the image. Within one cluster, the Pods speak for the workloads that have their image.
    fn image_in_dump(&self) -> (Option<&str>, &str) {
        (self.at.file.as_deref(), &self.decision.from)
    }
}

pub(super) fn find(
    listing: &Listing,
    mut wanted: Wanted,
    request: &Request,
    remarks: &mut Vec<Diagnostic>,
) -> Vec<ImageDecision> {
    if !listing.is_ok() {
        return Vec::new();
    }
    wanted.add_copies(&listing.mirrors());
    let (users, others): (Vec<Place>, Vec<Place>) = places(listing)
        .into_iter()
        .partition(|place| place.names.iter().any(|name| wanted.is(name)));
    let mut possible_users = doubts(&wanted, &users, &others);
    possible_users.extend(matching_suspects(listing, &wanted));
    possible_users.extend(matching_prefixes(listing, &wanted));
    if users.is_empty() && possible_users.is_empty() {
        remarks.push(no_user(&wanted, &others));
    }
    remarks.extend(possible_users);
    remarks.extend(empty_dumps(listing, request));
    users.into_iter().map(|place| place.decision).collect()
}

/// A dump is full of other strings that look like images, and two clusters have the same objects.
pub(super) fn is_relevant(diagnostic: &Diagnostic, wanted: &str) -> bool {
    let name = wanted
        .rsplit('/')
        .next()
        .and_then(|last| last.split([':', '@']).next())
        .unwrap_or_default();
    match (diagnostic.severity, diagnostic.code) {
        (Severity::Note, Code::ObjectDuplicate) => false,
        (Severity::Note, Code::ImageNotInUse) => true,
        (Severity::Note, _) => diagnostic.message.contains(name),
        _ => true,
    }
}

fn places(listing: &Listing) -> Vec<Place> {
    let mut live: HashMap<(Option<String>, String), Vec<&Object>> = HashMap::new();
    for object in listing
        .operands()
        .iter()
        .flat_map(|fitted| &fitted.objects)
        .filter(|object| is_live(object))
    {
        live.entry((object.located().location().file, object.id().to_string()))
            .or_default()
            .push(object);
    }
    let place = |decision: &ImageDecision| {
        let written = decision
            .steps
            .iter()
            .find(|step| step.rule == ImageRule::Manifest);
        let at = written.map(|step| step.at.clone()).unwrap_or_default();
        let objects = live
            .get(&(at.file.clone(), decision.object.clone()))
            .map(Vec::as_slice)
            .unwrap_or_default();
        let mut decision = decision.clone();
        let mut names = decision.pull_order.clone();
        if objects.is_empty() {
            names.extend(chosen_step(&decision).map(|step| step.image.clone()));
        } else if decision.to != decision.from {
            // It runs what the dump says, whatever an override or a lock would make of that.
            (decision.to, names) = (decision.from.clone(), Vec::new());
        }
        names.push(decision.to.clone());
        let running: Vec<Reference> = objects
            .iter()
            .flat_map(|object| running_images(object, &decision))
            .collect();
        let has_running_digest = running.iter().any(|image| image.digest().is_some());
        let names = names
            .iter()
            .filter_map(|name| name.parse().ok())
            .chain(running)
            .collect();
        Place {
            decision,
            at,
            names,
            has_running_digest,
        }
    };
    // An extra image says nothing about who runs it.
    let written = listing
        .decisions()
        .filter(|it| it.place != ImagePlace::Extra);
    written.map(place).collect()
}

/// Whether it was read from a cluster.
fn is_live(object: &Object) -> bool {
    object.root.at(&["metadata", "uid"]).is_some()
        || STATUS_LISTS
            .iter()
            .any(|list| !object.root.items_at(&["status", list]).is_empty())
}

/// What a Pod's status says that the container runs.
fn running_images(object: &Object, decision: &ImageDecision) -> Vec<Reference> {
    if !matches!(
        decision.place,
        ImagePlace::Container | ImagePlace::InitContainer | ImagePlace::EphemeralContainer
    ) {
        return Vec::new();
    }
    let statuses = STATUS_LISTS
        .iter()
        .flat_map(|list| object.root.items_at(&["status", list]));
    let own = statuses.filter(|status| status.str_at(&["name"]) == Some(&decision.container));
    let texts = own
        .flat_map(|status| [status.str_at(&["image"]), status.str_at(&["imageID"])])
        .flatten();
    // A bare `sha256:` is the id that the node has for the image, and no registry's digest.
    let names = texts
        .map(|text| text.trim_start_matches("docker-pullable://"))
        .filter(|text| !text.starts_with("sha256:"));
    names.filter_map(|name| name.parse().ok()).collect()
}

/// A command that failed leaves a dump with nothing in it.
fn empty_dumps(listing: &Listing, request: &Request) -> Vec<Diagnostic> {
    let objects = listing.operands().iter().flat_map(|fitted| &fitted.objects);
    let filled: HashSet<String> = objects
        .filter_map(|object| object.located().location().file)
        .collect();
    let empty = request
        .files
        .iter()
        .filter(|file| listing.is_plain() && !filled.contains(&file.path));
    let warn = |path: &str| {
        Diagnostic::warning(
            Code::ImageUseUncertain,
            "the file holds no object, so it says nothing about its cluster",
        )
        .help("dump the cluster again")
        .at(&Location::of_file(path))
    };
    empty.map(|file| warn(&file.path)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    UnknownDigest,
    UnknownTag,
    SimilarName,
}

/// One warning for each image that may be the wanted one, and each file.
fn doubts(wanted: &Wanted, users: &[Place], others: &[Place]) -> Vec<Diagnostic> {
    let known: HashSet<_> = users
        .iter()
        .chain(others)
        .filter(|place| place.has_running_digest)
        .map(Place::image_in_dump)
        .collect();
    let doubt_about = |place: &Place| {
        let is_digest_known = place.names.iter().any(|name| name.digest().is_some());
        if wanted.digest.is_some() && (is_digest_known || known.contains(&place.image_in_dump())) {
            return None;
        }
        let image: Reference = place.decision.to.parse().ok()?;
        if !wanted.may_have_version(&image) {
            None
        } else if place.names.iter().any(|name| wanted.has_repository(name)) {
            Some(if wanted.digest.is_some() {
                Doubt::UnknownDigest
            } else {
                Doubt::UnknownTag
            })
        } else if wanted.has_similar_path(&image) || users.is_empty() && wanted.resembles(&image) {
            Some(Doubt::SimilarName)
        } else {
            None
        }
    };
    let mut groups: BTreeMap<(Doubt, Option<&str>, &str), (&Location, usize)> = BTreeMap::new();
    for (doubt, place) in others
        .iter()
        .filter_map(|place| Some((doubt_about(place)?, place)))
    {
        groups
            .entry((doubt, place.at.file.as_deref(), &place.decision.to))
            .or_insert((&place.at, 0))
            .1 += 1;
    }
    let warn = |((doubt, _, image), (at, count)): ((Doubt, _, &str), (&Location, usize))| {
        let (why, help) = match doubt {
            Doubt::UnknownDigest => (
                "its digest is not known",
                "dump the Pods too, as their status has the digest",
            ),
            Doubt::UnknownTag => (
                "it is named by digest alone",
                "ask for the tag's digest, or for the whole repository",
            ),
            Doubt::SimilarName => (
                "it has a similar name",
                "if it is a copy, give the mirror with `--mirror` or `--with`; or ask for it by this name",
            ),
        };
        let places = if count > 1 {
            format!(", here and in {} more,", count - 1)
        } else {
            String::new()
        };
        let message = format!("`{image}`{places} may be `{}`: {why}", wanted.text);
        Diagnostic::warning(Code::ImageUseUncertain, message)
            .help(help)
            .at(at)
    };
    groups.into_iter().map(warn).collect()
}

fn matching_suspects(listing: &Listing, wanted: &Wanted) -> Vec<Diagnostic> {
    let may_be_wanted = |image: Reference| {
        wanted.is(&image) || wanted.has_repository(&image) && wanted.lacks_version(&image)
    };
    let suspects = listing.suspects().filter(|suspect| {
        suspect.image.parse().is_ok_and(may_be_wanted) || wanted.starts_with(&suspect.image)
    });
    let warnings = suspects.map(|suspect| {
        let message = format!(
            "`{}` is written in `{}`, which may hold an image",
            suspect.image, suspect.path
        );
        Diagnostic::warning(Code::ImageUseUncertain, message)
            .help("if it does, declare it with `--image-path KIND:PATH`")
            .at(&suspect.at)
    });
    warnings.collect()
}

fn matching_prefixes(listing: &Listing, wanted: &Wanted) -> Vec<Diagnostic> {
    let prefixes = listing
        .prefixes()
        .filter(|prefix| wanted.starts_with(&prefix.from));
    let warnings = prefixes.map(|prefix| {
        let message = format!(
            "`{}` is written in `{}`, and the software may make `{}` of it",
            prefix.from, prefix.path, wanted.text
        );
        Diagnostic::warning(Code::ImageUseUncertain, message)
            .help("dump the Pods too, as they name whole images")
            .at(&prefix.at)
    });
    warnings.collect()
}

/// Says how much was searched.
fn no_user(wanted: &Wanted, others: &[Place]) -> Diagnostic {
    let Wanted { text, .. } = wanted;
    let images: HashSet<&str> = others
        .iter()
        .map(|place| place.decision.to.as_str())
        .collect();
    if images.is_empty() {
        return Diagnostic::warning(
            Code::ImageUseUncertain,
            format!("the input has no image to compare with `{text}`"),
        )
        .help("dump the workloads with `kubectl get deploy,sts,ds,cronjob,pod -A -o yaml`");
    }
    if wanted.digest.is_some()
        && others
            .iter()
            .flat_map(|place| &place.names)
            .all(|name| name.digest().is_none())
    {
        return Diagnostic::warning(
            Code::ImageUseUncertain,
            format!("the input has no digest to compare with `{text}`"),
        )
        .help("dump the Pods too, as their status has the digests");
    }
    let files = listed(others.iter().filter_map(|place| place.at.file.as_deref()));
    Diagnostic::note(
        Code::ImageNotInUse,
        format!(
            "`{text}` is not among the images of {files} ({} in all)",
            images.len()
        ),
    )
}
