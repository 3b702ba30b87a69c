//! `fitout lock`: which tags to look up, and the file that their digests make.

use super::answer::{Failures, Manifest, Registries};
use crate::commands::images::{Listing, listed};
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::image::Lock;
use crate::model::{Outcome, Purpose, Request};
use crate::object::Reference;
use crate::yaml::{Node, to_yaml};
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "# Written by `fitout lock`: each tag, and the digest that it stood for.\n";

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

/// The lock for every tag that the request uses or could choose. Each is looked up where it is published, before any
/// mirror, so that one lock serves every site.
pub fn lock(request: &Request, update: &Update, registries: &dyn Registries) -> LockFile {
    let listing = Listing::new(request, request.options.clone(), Purpose::Locking);
    let mut remarks = Vec::from_iter(listing.warn_of_suspects());
    let mut digests = BTreeMap::new();
    let mut tags = tags_in_use(&listing);
    if let Update::Only(names) = update {
        digests = existing_entries(&listing, &mut remarks);
        let stale = entries_to_update(names, digests.keys().chain(&tags), &mut remarks);
        tags.retain(|tag| !digests.contains_key(tag));
        tags.extend(stale);
    }
    if listing.is_ok() && !has_errors(&remarks) {
        look_up(&tags, registries, &mut digests, &mut remarks);
    }
    let diagnostics = listing.conclude(remarks);
    let entries = Node::map(
        digests
            .into_iter()
            .map(|(tag, digest)| (tag, Node::string(digest))),
    );
    let text = if has_errors(&diagnostics) {
        String::new()
    } else {
        [HEADER, &to_yaml(&entries)].concat()
    };
    LockFile { text, diagnostics }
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
fn existing_entries(listing: &Listing, faults: &mut Vec<Diagnostic>) -> BTreeMap<String, String> {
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

fn look_up(
    tags: &BTreeSet<String>,
    registries: &dyn Registries,
    digests: &mut BTreeMap<String, String>,
    faults: &mut Vec<Diagnostic>,
) {
    let images: Vec<Reference> = tags.iter().filter_map(|tag| tag.parse().ok()).collect();
    let manifests: Vec<Manifest> = images.iter().map(Manifest::pulled).collect();
    let mut failures = Failures::default();
    for (image, answer) in images.iter().zip(registries.digests(&manifests)) {
        match answer {
            Ok(digest) => _ = digests.insert(image.normalized().into(), digest),
            Err(fault) => failures.add(Severity::Error, image, &fault),
        }
    }
    faults.extend(
        failures
            .diagnostics("correct the name or the tag, or replace the image with `--overrides`"),
    );
}
