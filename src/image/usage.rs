//! Whether each override names something, and just one thing. A hot-fix that misses must never pass in silence.

use super::Rules;
use super::overrides::{Override, Target};
use super::resolve::Contest;
use super::slots::Slot;
use super::versions::Standing;
use crate::diagnostic::{Code, Diagnostic, nearest};
use crate::model::Blueprint;
use crate::object::Reference;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Looking for a near match costs a pass over every image, so only the first few get one.
const SUGGESTIONS: usize = 20;

pub(super) struct Usage<'a> {
    rules: &'a Rules,
    blueprint: &'a Blueprint,
    /// For each override, the tags and digests that it would replace.
    matched: Vec<Option<BTreeSet<String>>>,
    /// The images of the manifests, normalized, by repository.
    images: BTreeMap<String, BTreeSet<String>>,
    /// The results of all overrides, normalized, before and after the mirror.
    results: HashSet<String>,
    /// Component and name.
    pub containers: BTreeSet<(usize, &'a str)>,
}

impl<'a> Usage<'a> {
    pub fn new(rules: &'a Rules, blueprint: &'a Blueprint) -> Self {
        let overrides = &rules.overrides.all;
        let results = overrides
            .iter()
            .flat_map(|found| results_of(rules, found))
            .map(|image| image.normalized().into())
            .collect();
        let matched = vec![None; overrides.len()];
        let mut usage =
            Self { rules, blueprint, matched, images: BTreeMap::new(), results, containers: BTreeSet::new() };
        // An Operand may choose any of these, so an override for one is in use even if this Operand does not.
        for image in rules.catalogue.images().filter(|_| !overrides.is_empty()) {
            for (position, found) in rules.overrides.matching(None, Some(image)) {
                usage.add_match(position, Some(image).filter(|_| found.container.is_none()));
            }
        }
        usage
    }

    fn add_image(&mut self, image: &Reference) {
        if !self.images.get(image.repository()).is_some_and(|known| known.contains(image.normalized())) {
            self.images.entry(image.repository().into()).or_default().insert(image.normalized().into());
        }
    }

    fn add_match(&mut self, position: usize, image: Option<&Reference>) {
        let is_fixed = |image: &&Reference| self.results.contains(image.normalized());
        if let Some(matched) = self.matched.get_mut(position) {
            let replaced = image
                .filter(|image| !is_fixed(image))
                .map(|image| image.tag().map_or(image.suffix().into(), |tag| format!(":{tag}")));
            matched.get_or_insert_default().extend(replaced);
        }
    }

    pub fn record(&mut self, contest: &Contest<'_>, component: usize, slot: &'a Slot) {
        if slot.is_container() {
            self.containers.insert((component, &slot.container));
        }
        if let Some(written) = contest.written.as_ref().filter(|_| !self.matched.is_empty()) {
            self.add_image(written);
        }
        for (position, found) in &contest.overrides {
            self.add_match(*position, contest.base().filter(|base| found.names(base)));
        }
    }

    /// An image that fits several entries gets none. That is an error if it thereby misses a hot-fix.
    pub fn check_rivals(&self, contest: &Contest<'_>, is_kept: bool, faults: &mut Vec<Diagnostic>) {
        const LISTED: usize = 4;
        let rivals = contest.bound.rivals;
        let Some(image) = contest.written.as_ref().filter(|_| is_kept && !rivals.is_empty()) else { return };
        if self.results.contains(image.normalized()) {
            return;
        }
        let is_overridden = |name: &String| {
            self.rules.overrides.matching(Some(name), None).iter().any(|(_, found)| found.standing == Standing::Current)
        };
        let names = rivals.iter().take(LISTED).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        let message = format!("`{image}` fits {} catalogue entries ({names}), so it is bound to none", rivals.len());
        let fault = if rivals.iter().any(is_overridden) {
            Diagnostic::error(Code::ImageBindingAmbiguous, message)
        } else {
            Diagnostic::warning(Code::ImageBindingAmbiguous, message)
        };
        faults.push(
            fault.help("bind the container by name, with the Blueprint's `containers` or `--bind`").at(&contest.place),
        );
    }

    pub fn report(&self, faults: &mut Vec<Diagnostic>) {
        let mut unused = 0;
        for (found, matched) in self.rules.overrides.all.iter().zip(&self.matched) {
            let fault = match matched {
                _ if found.standing == Standing::Lapsed => Some(
                    Diagnostic::warning(Code::ImageOverrideLapsed, format!("{} has lapsed", found.label()))
                        .help("remove it if this release has the fix; otherwise add one for this version"),
                ),
                Some(tags) if self.has_container(found) => ambiguity(found, tags),
                _ if self.is_applied_already(found) || self.is_offered(found) => None,
                _ => {
                    unused += 1;
                    Some(self.unused(found, unused <= SUGGESTIONS))
                }
            };
            faults.extend(fault.map(|fault| fault.at(&found.place)));
        }
    }

    fn has_container(&self, found: &Override) -> bool {
        found.container.is_none() || self.containers.iter().any(|(_, name)| found.covers(name))
    }

    fn is_offered(&self, found: &Override) -> bool {
        let Target::Name(name) = &found.target else { return false };
        let mut bindings = self.blueprint.spec.components.iter().flat_map(|component| &component.containers);
        bindings.any(|(container, offer)| {
            found.covers(container) && offer.name.iter().chain(&offer.choices).any(|offered| offered == name)
        })
    }

    /// Plain manifests may be Fitout's own output, in which only the result is left.
    fn is_applied_already(&self, found: &Override) -> bool {
        let is_only_result = |result: &Reference| {
            self.images.get(result.repository()).is_some_and(|images| {
                found.is_rename() || images.contains(result.normalized()) && !is_slip_for(found, result, images.len())
            })
        };
        self.blueprint.is_implicit
            && self.has_container(found)
            && results_of(self.rules, found).any(|result| is_only_result(&result))
    }

    fn unused(&self, found: &Override, with_suggestion: bool) -> Diagnostic {
        let key = &found.key;
        let allow = "if the file serves other applications too, pass `--allow image-override-unused`";
        let is_result = |other: &Override| !std::ptr::eq(other, found) && found.names(&other.image);
        match (&found.target, &found.container) {
            (_, Some(container)) if !self.has_container(found) => {
                let known: BTreeSet<&str> = self.containers.iter().map(|(_, name)| *name).collect();
                Diagnostic::error(
                    Code::ImageOverrideUnused,
                    format!("the override `{key}` is for the container `{container}`, and there is none"),
                )
                .suggest(container, known)
            }
            (_, Some(container)) => Diagnostic::error(
                Code::ImageOverrideUnused,
                format!("the container `{container}` does not run `{key}`"),
            )
            .help(allow),
            (Target::Name(name), _) => Diagnostic::warning(
                Code::ImageOverrideUnused,
                format!("the override `{key}` has no effect, as no container runs `{name}`"),
            )
            .help("bind a container to it, with the Blueprint's `containers` or `--bind`"),
            _ if with_suggestion && self.rules.overrides.all.iter().any(is_result) => Diagnostic::warning(
                Code::ImageOverrideUnused,
                format!("the override `{key}` names the result of another, and overrides do not chain"),
            )
            .help("change the other override"),
            _ => {
                let near = with_suggestion.then(|| self.near_match(found)).flatten();
                Diagnostic::error(
                    Code::ImageOverrideUnused,
                    format!("the override `{key}` names no catalogue entry and no image"),
                )
                .help(
                    near.map_or_else(
                        || format!("correct or remove it; {allow}"),
                        |near| format!("did you mean `{near}`?"),
                    ),
                )
            }
        }
    }

    fn near_match(&self, found: &Override) -> Option<String> {
        let short = |image: &'_ str| image.trim_start_matches("docker.io/").trim_start_matches("library/").to_owned();
        let (name, minor) = found
            .key
            .rsplit_once('-')
            .filter(|(_, minor)| super::versions::is_minor(minor))
            .unwrap_or((&found.key, ""));
        if let Some(near) = nearest(name, self.rules.catalogue.names()) {
            return Some([near, minor].join("-").trim_end_matches('-').into());
        }
        let Target::Repository(key) = &found.target else { return None };
        let last_part = |repository: &'_ str| repository.rsplit('/').next().unwrap_or_default().to_owned();
        if let Some(same_repository) = self.images.get(key.repository()) {
            return same_repository.first().map(|image| short(image));
        }
        let parts: Vec<String> = self.images.keys().map(|repository| last_part(repository)).collect();
        let part = nearest(&last_part(key.repository()), parts.iter().map(String::as_str))?;
        self.images.keys().find(|repository| last_part(repository) == part).map(|repository| short(repository))
    }
}

fn results_of(rules: &Rules, found: &Override) -> impl Iterator<Item = Reference> {
    let mirrored = rules.mirrors.rewrite(&found.image).and_then(|(_, result)| result.ok());
    std::iter::once(found.image.clone()).chain(mirrored)
}

fn ambiguity(found: &Override, tags: &BTreeSet<String>) -> Option<Diagnostic> {
    let is_broad = matches!(&found.target, Target::Repository(key) if key.suffix().is_empty()) && !found.is_rename();
    // No tag and `latest` are one image.
    let tags: BTreeSet<&str> = tags.iter().map(|tag| if tag.is_empty() { ":latest" } else { tag }).collect();
    (is_broad && tags.len() > 1).then(|| {
        let listed = tags.iter().take(4).map(|tag| format!("`{tag}`")).collect::<Vec<_>>().join(", ");
        Diagnostic::error(
            Code::ImageOverrideAmbiguous,
            format!("the override `{}` would replace {} different tags: {listed}", found.key, tags.len()),
        )
        .help("put the tag in the key, or add `container`")
    })
}

/// With `ap: app:2`, and both `app:1` and `app:2` present, the fix has not been applied: the key is a slip.
fn is_slip_for(found: &Override, result: &Reference, images: usize) -> bool {
    images > 1 && matches!(&found.target, Target::Repository(key) if key.repository() != result.repository())
}
