//! `fitout lock`: which tags to look up, and the file that their digests make.

use super::answer::{Failures, Fault, Manifest, Registries, for_each};
use super::oci::Digest;
use super::remarks::{CORRECT_THE_NAME, HOW_TO_COPY};
use crate::commands::images::{Listing, listed};
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::image::{KnownMirrors, Lock};
use crate::model::{File, Options, Outcome, Purpose, Request};
use crate::object::Reference;
use crate::yaml::{Node, to_yaml};
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "# Written by `fitout lock`: each tag, and the digest that it stood for.\n";

/// Starts a comment that names an image which a transfer carried, and which needs no entry. `--since` reads these.
pub(super) const ALSO_CARRIED: &str = "# Carried by digest: ";

/// By tag, in full.
pub(super) type Digests = BTreeMap<String, String>;

/// Which entries of an existing lock to look up again.
#[derive(Clone, Debug)]
pub enum Update {
    /// Those of these repositories or tags, which may be none.
    Only(Vec<String>),
    /// All of them. Those that are no longer used are dropped.
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LockFile {
    /// Empty when there is an error.
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
}

/// The lock for every tag that the request uses or could choose. Each goes by the name that it is published under, so
/// that one lock serves every site.
pub fn lock(request: &Request, update: &Update, registries: &dyn Registries) -> LockFile {
    let listing = before_the_lock(request, &request.options);
    let (mut remarks, mut digests) = (Vec::new(), BTreeMap::new());
    let mut tags = tags_in_use(&listing);
    let judged = (request.options.disconnected && listing.is_ok()).then(|| {
        let options = under_lock(&request.options, &digests, &tags);
        Listing::new(
            request,
            Options {
                allow: [
                    options.allow.as_slice(),
                    &[Code::ImageNotLockable.to_string()],
                ]
                .concat(),
                ..options
            },
            Purpose::Locking,
        )
    });
    if let Update::Only(names) = update {
        digests = existing_entries(&listing, &mut remarks);
        let stale = entries_to_update(names, digests.keys().chain(&tags), &mut remarks);
        tags.retain(|tag| !digests.contains_key(tag));
        tags.extend(stale);
    }
    let listing = judged.unwrap_or(listing);
    remarks.extend(listing.warn_of_suspects());
    if listing.is_ok() && !has_errors(&remarks) {
        look_up(&tags, &listing, registries, &mut digests, &mut remarks);
    }
    let diagnostics = listing.conclude(remarks);
    let text = if has_errors(&diagnostics) {
        String::new()
    } else {
        lock_text(&digests, [])
    };
    LockFile { text, diagnostics }
}

/// The plan that says which tags there are. It is not disconnected, as a mirror set may serve an image only once that
/// has its digest.
pub(super) fn before_the_lock(request: &Request, options: &Options) -> Listing {
    let options = Options {
        disconnected: false,
        ..options.clone()
    };
    Listing::new(request, options, Purpose::Locking)
}

/// `options` with a lock of `digests`. Each of `tags` that those lack has a made-up one, so that the plan can be judged
/// before a registry is asked.
pub(super) fn under_lock(options: &Options, digests: &Digests, tags: &BTreeSet<String>) -> Options {
    let mut digests = digests.clone();
    for tag in tags {
        let made_up = Digest::of(tag.as_bytes()).to_string();
        digests.entry(tag.clone()).or_insert(made_up);
    }
    Options {
        lock: Some(File::new("images.lock", lock_text(&digests, []))),
        ..options.clone()
    }
}

pub(super) fn lock_text<'a>(
    digests: &Digests,
    carried_by_digest: impl IntoIterator<Item = &'a Reference>,
) -> String {
    let entries = digests
        .iter()
        .map(|(tag, it)| (tag.clone(), Node::string(it.clone())));
    let comments = carried_by_digest.into_iter().filter_map(|image| {
        Some(format!(
            "{ALSO_CARRIED}{}@{}\n",
            image.repository(),
            image.digest()?
        ))
    });
    let comments = String::from_iter(BTreeSet::from_iter(comments));
    [HEADER, &to_yaml(&Node::map(entries)), &comments].concat()
}

fn tags_in_use(listing: &Listing) -> BTreeSet<String> {
    let steps = listing.decisions().flat_map(|decision| &decision.steps);
    let winners = steps
        .filter(|step| step.outcome == Outcome::Won)
        .filter_map(|step| step.image.parse().ok());
    let choices = listing
        .one_per_configuration()
        .flat_map(|fitted| fitted.image_choices.iter().cloned());
    winners
        .chain(choices)
        .filter_map(|image: Reference| Lock::key(&image))
        .collect()
}

/// The entries of `--lock`, or of each Blueprint's configuration.
pub(super) fn existing_entries(listing: &Listing, faults: &mut Vec<Diagnostic>) -> Digests {
    let configurations = listing
        .one_per_configuration()
        .map(|fitted| &fitted.configuration);
    // The plan has found no fault in them.
    let locks =
        configurations.filter_map(|it| Lock::unenforced(it, &listing.options, &mut Vec::new()));
    let (mut entries, mut disputed) = (BTreeMap::new(), Vec::new());
    for (tag, digest) in locks.flat_map(Lock::entries) {
        if entries
            .insert(tag.clone(), digest.clone())
            .is_some_and(|other| other != digest)
        {
            disputed.push(tag);
        }
    }
    if !disputed.is_empty() {
        let message = format!(
            "the Blueprints' locks disagree about {}",
            listed(disputed.iter().map(String::as_str))
        );
        faults.push(
            Diagnostic::error(Code::ImageLockInvalid, message).help("lock one Blueprint at a time"),
        );
    }
    entries
}

fn entries_to_update<'a>(
    names: &[String],
    tags: impl Iterator<Item = &'a String>,
    faults: &mut Vec<Diagnostic>,
) -> Vec<String> {
    let tags: Vec<Reference> = tags.filter_map(|tag| tag.parse().ok()).collect();
    let mut stale = Vec::new();
    for name in names {
        let wanted = name.parse::<Reference>().ok();
        let is_named = |tag: &&Reference| {
            wanted
                .as_ref()
                .is_some_and(|wanted| *tag == wanted || tag.repository() == wanted.normalized())
        };
        let named: Vec<String> = tags
            .iter()
            .filter(is_named)
            .map(|tag| tag.normalized().into())
            .collect();
        if named.is_empty() && !tags.is_empty() {
            let fault = Diagnostic::error(
                Code::RequestInvalid,
                format!("the lock has no `{name}` to update"),
            );
            let known: BTreeSet<&str> = tags.iter().map(Reference::repository).collect();
            faults.push(
                fault
                    .help("name a repository or a tag that is in the lock")
                    .suggest(name, known),
            );
        }
        stale.extend(named);
    }
    stale
}

/// Where to ask about a tag, in order. With `--disconnected`, its own registry counts only if it has no mirror.
fn places_of(image: &Reference, mirrors: &[KnownMirrors], is_disconnected: bool) -> Vec<Reference> {
    let copies = mirrors.iter().flat_map(|known| known.copies_of(image));
    let mut places =
        Vec::from_iter(copies.filter_map(|it| [&it, image.suffix()].concat().parse().ok()));
    places.dedup();
    if places.is_empty() || !is_disconnected {
        places.insert(0, image.clone());
    }
    places
}

fn look_up(
    tags: &BTreeSet<String>,
    listing: &Listing,
    registries: &dyn Registries,
    digests: &mut Digests,
    faults: &mut Vec<Diagnostic>,
) {
    let (mirrors, is_disconnected) = (listing.mirrors(), listing.options.disconnected);
    let images = tags.iter().filter_map(|tag| tag.parse().ok());
    let images = Vec::from_iter(images.map(|it| (places_of(&it, &mirrors, is_disconnected), it)));
    let attempts = for_each(
        registries,
        "Asking registries",
        &images,
        |(places, image)| {
            let mut failed = Vec::new();
            for place in places {
                match registries.digest(&Manifest::pulled(place)) {
                    Ok(digest) => return (Some(digest), failed),
                    // The source has the last word on what it has.
                    Err(Fault::Missing) if place == image => return (None, vec![Fault::Missing]),
                    Err(fault) => failed.push(fault),
                }
            }
            (None, failed)
        },
    );
    let (mut at_sources, mut at_mirrors) = (Failures::default(), Failures::default());
    for ((places, image), (digest, failed)) in images.iter().zip(attempts) {
        let severity = if digest.is_some() {
            Severity::Warning
        } else {
            Severity::Error
        };
        if let (Some(place), Some(fault)) = (places.first(), failed.first()) {
            let failures = if place == image {
                &mut at_sources
            } else {
                &mut at_mirrors
            };
            failures.add(severity, place, fault);
        }
        digests.extend(digest.map(|digest| (image.normalized().into(), digest)));
    }
    faults.extend(at_sources.diagnostics(CORRECT_THE_NAME));
    faults.extend(at_mirrors.diagnostics(HOW_TO_COPY));
}
