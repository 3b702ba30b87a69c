//! Why an override matches nothing: a typo, a fix that is in place already, or another application's.

use super::Rules;
use super::overrides::{Override, Target};
use super::search::ImageField;
use super::versions::is_minor;
use crate::diagnostic::{Code, Diagnostic, Fix, nearest};
use crate::model::Blueprint;
use crate::object::Reference;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// What the manifests have, selected or not.
pub(super) struct ManifestImages<'a> {
    pub rules: &'a Rules,
    blueprint: &'a Blueprint,
    /// Name and component.
    pub containers: BTreeSet<(&'a str, usize)>,
    /// Normalized, by repository.
    images: BTreeMap<String, BTreeSet<String>>,
    /// The results of all overrides, normalized, before and after the mirror.
    results: HashSet<String>,
}

fn results_of(rules: &Rules, found: &Override) -> impl Iterator<Item = Reference> {
    let mirrored = rules
        .mirrors
        .rewrite(&found.image)
        .and_then(|(_, result)| result.ok());
    std::iter::once(found.image.clone()).chain(mirrored)
}

fn familiar(image: &str) -> &str {
    image
        .trim_start_matches("docker.io/")
        .trim_start_matches("library/")
}

fn last_part(repository: &str) -> &str {
    repository.rsplit('/').next().unwrap_or_default()
}

impl<'a> ManifestImages<'a> {
    pub fn new(rules: &'a Rules, blueprint: &'a Blueprint) -> Self {
        let results = rules
            .overrides
            .all
            .iter()
            .flat_map(|found| results_of(rules, found));
        let results = results.map(|image| image.normalized().into()).collect();
        Self {
            rules,
            blueprint,
            containers: BTreeSet::new(),
            images: BTreeMap::new(),
            results,
        }
    }

    pub fn add(&mut self, component: usize, field: &'a ImageField, image: Option<&Reference>) {
        if field.is_container() {
            self.containers.insert((&field.container, component));
        }
        let is_known = |image: &Reference| {
            self.images
                .get(image.repository())
                .is_some_and(|known| known.contains(image.normalized()))
        };
        if let Some(image) = image.filter(|image| !self.results.is_empty() && !is_known(image)) {
            self.images
                .entry(image.repository().into())
                .or_default()
                .insert(image.normalized().into());
        }
    }

    pub fn is_result(&self, normalized: &str) -> bool {
        self.results.contains(normalized)
    }

    pub fn has_version_from(&self) -> bool {
        self.blueprint.spec.version_from.is_some()
    }

    pub fn has_container(&self, found: &Override) -> bool {
        found.container.as_deref().is_none_or(|name| {
            self.containers
                .range((name, 0)..=(name, usize::MAX))
                .next()
                .is_some()
        })
    }

    /// Whether an Operand could choose what it names.
    pub fn is_offered(&self, found: &Override) -> bool {
        let Target::Name(name) = &found.target else {
            return false;
        };
        let mut bindings = self
            .blueprint
            .spec
            .components
            .iter()
            .flat_map(|component| &component.containers);
        bindings.any(|(container, offer)| {
            found.covers(container)
                && offer
                    .name
                    .iter()
                    .chain(&offer.choices)
                    .any(|offered| offered == name)
        })
    }

    /// Says why `found` matches nothing. `may_search` allows the slow search for a near match.
    pub fn explain(&self, found: &Override, may_search: bool) -> Diagnostic {
        let (key, code) = (&found.key, Code::ImageOverrideUnused);
        let is_chained =
            |other: &Override| !std::ptr::eq(other, found) && found.names(&other.image);
        if let Some(container) = &found.container
            && !self.has_container(found)
        {
            let message = format!(
                "the override `{key}` is for the container `{container}`, and there is none"
            );
            return Diagnostic::error(code, message)
                .suggest(container, self.containers.iter().map(|(name, _)| *name));
        }
        match (self.applied_already(found, may_search), &found.target, &found.container) {
            (Some(remark), ..) => remark,
            (_, _, Some(container)) => {
                Diagnostic::error(code, format!("the container `{container}` does not run `{key}`"))
                    .fix(Fix::AllowUnusedOverride)
            }
            (_, Target::Name(name), _) => {
                Diagnostic::warning(code, format!("the override `{key}` has no effect, as no container runs `{name}`"))
                    .fix(Fix::BindContainer)
            }
            _ if may_search && self.rules.overrides.all.iter().any(is_chained) => Diagnostic::warning(
                code,
                format!("the override `{key}` names the result of another, and overrides do not chain"),
            )
            .help("change the other override"),
            _ => {
                let message = format!("the override `{key}` names no catalogue entry, and no image that would run");
                match may_search.then(|| self.near_match(found)).flatten() {
                    Some(near) => Diagnostic::error(code, message).did_you_mean(&near),
                    None => Diagnostic::error(code, message).fix(Fix::RemoveOverride),
                }
            }
        }
    }

    /// Plain manifests may be Fitout's own output, in which only the result is left. They may also be half patched,
    /// with a typo in the key.
    fn applied_already(&self, found: &Override, may_search: bool) -> Option<Diagnostic> {
        if !self.blueprint.is_implicit {
            return None;
        }
        let is_there = |result: &Reference| {
            self.images
                .get(result.repository())
                .is_some_and(|images| found.is_rename() || images.contains(result.normalized()))
        };
        let result = results_of(self.rules, found).find(is_there)?;
        let message = format!(
            "the override `{}` matches no image, but its result is there already",
            found.key
        );
        let Target::Repository(key) = &found.target else {
            return Some(Diagnostic::note(Code::ImageOverrideUnused, message));
        };
        let is_near = |repository: &str| {
            repository == key.repository()
                || may_search && strsim::osa_distance(repository, key.repository()) <= 2
        };
        let near = self
            .images
            .iter()
            .filter(|(repository, _)| is_near(repository));
        let unfixed = near
            .flat_map(|(repository, images)| images.iter().map(move |image| (repository, image)))
            .find(|(_, image)| !self.is_result(image));
        match unfixed {
            None => Some(Diagnostic::note(Code::ImageOverrideUnused, message)),
            Some((repository, image))
                if repository == key.repository()
                    || found.is_rename() && repository == result.repository() =>
            {
                Some(
                    Diagnostic::warning(Code::ImageOverrideUnused, message).help(format!(
                        "`{}` is not changed: did you mean that?",
                        familiar(image)
                    )),
                )
            }
            Some(_) => None,
        }
    }

    /// Its key, with the nearest name of the catalogue.
    pub fn near_name(&self, found: &Override) -> Option<String> {
        let (name, minor) = found
            .key
            .rsplit_once('-')
            .filter(|(_, minor)| is_minor(minor))
            .unwrap_or((&found.key, ""));
        let near = nearest(name, self.rules.catalogue.names())?;
        Some([near, minor].join("-").trim_end_matches('-').into())
    }

    fn near_match(&self, found: &Override) -> Option<String> {
        let catalogue = &self.rules.catalogue;
        if let Some(near) = self.near_name(found) {
            return Some(near);
        }
        let Target::Repository(key) = &found.target else {
            return None;
        };
        // The catalogue's image runs in place of the manifest's, so its name is the key to use.
        if let Some(entry) = catalogue.entries_for(key).first() {
            return Some(entry.clone());
        }
        nearest_image(&found.key, key, &self.images)
    }
}

/// `images` are normalized, by repository.
pub(super) fn nearest_image(
    written: &str,
    key: &Reference,
    images: &BTreeMap<String, BTreeSet<String>>,
) -> Option<String> {
    if let Some(same_repository) = images.get(key.repository()) {
        return same_repository
            .first()
            .map(|image| familiar(image).into())
            .filter(|image| image != written);
    }
    let repositories = || images.keys().map(String::as_str);
    let part = nearest(last_part(key.repository()), repositories().map(last_part))?;
    let candidates = repositories().filter(|repository| last_part(repository) == part);
    candidates
        .min_by_key(|repository| strsim::osa_distance(repository, key.repository()))
        .map(|repository| familiar(repository).into())
}
