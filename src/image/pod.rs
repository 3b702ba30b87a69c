//! The images of one pod, under the rules of every policy that selects it. An override need not match in any one pod.

use super::Rules;
use super::binding::ResolvedBinding;
use super::candidates::Candidates;
use super::decide::Stages;
use super::overrides::Target;
use super::search::{FieldFinder, ImageField, write};
use super::unmatched::nearest_image;
use super::usage::{SUGGESTIONS, ambiguity, version_of};
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::model::{ImageDecision, ImagePlace, ImageRule, ImageSearch};
use crate::object::{Object, Reference};
use std::collections::{BTreeMap, BTreeSet};

/// For the position of each override that matched, the tags and digests that it replaces.
#[derive(Clone, Default)]
pub(crate) struct OverrideUse(BTreeMap<usize, BTreeSet<String>>);

impl OverrideUse {
    pub fn add(&mut self, other: &Self) {
        for (position, tags) in &other.0 {
            self.0
                .entry(*position)
                .or_default()
                .extend(tags.iter().cloned());
        }
    }

    fn note(&mut self, candidates: &Candidates<'_>) {
        for (position, found) in &candidates.overrides {
            let replaced = (candidates.written.iter())
                .filter(|image| found.result_for(Some(image)) != **image);
            self.0
                .entry(*position)
                .or_default()
                .extend(replaced.map(version_of));
        }
    }
}

/// The rules of one policy.
#[derive(Clone, Copy)]
pub(crate) struct PolicyRules<'a> {
    pub policy: &'a str,
    pub rules: &'a Rules,
    /// Otherwise the pod is kept from its mirrors.
    pub can_log_in: bool,
}

/// Two policies set the same thing, and the first by name applies.
pub(crate) fn overlap(winner: &str, loser: &str, what: &str) -> Diagnostic {
    let message =
        format!("the PodPolicies `{winner}` and `{loser}` both set {what}, and `{winner}` applies");
    Diagnostic::warning(Code::PolicyOverlap, message)
        .help("set it in only one of them, or narrow their selectors")
}

/// `policies` are in the order of their names. Also gives how each one's overrides were used.
///
/// Only what a node pulls counts. An image that the pod hands to other pods is fitted when those are admitted.
pub(crate) fn resolve_pod(
    policies: &[PolicyRules<'_>],
    pod: &mut Object,
    faults: &mut Vec<Diagnostic>,
) -> (Vec<ImageDecision>, Vec<OverrideUse>) {
    let mut used = Vec::from_iter(policies.iter().map(|_| OverrideUse::default()));
    let mut fields: Vec<ImageField> = Vec::new();
    for PolicyRules { rules, .. } in policies {
        let finder = FieldFinder::new(
            std::iter::empty(),
            ImageSearch::PodSpecs,
            rules.declared.clone(),
        );
        let mut found = finder.in_pod_specs(pod);
        // Istio's injector replaces `auto`.
        found.retain(|field| field.place != ImagePlace::Variable && field.text() != "auto");
        found.retain(|field| fields.iter().all(|known| known.path != field.path));
        fields.append(&mut found);
    }
    let id = pod.id().to_string();
    let (mut images, mut results) = (Vec::new(), Vec::new());
    for field in &fields {
        let mut candidates = Vec::from_iter(policies.iter().map(|it| {
            (it.rules).candidates(field, field.text().parse().ok(), ResolvedBinding::default())
        }));
        (used.iter_mut().zip(&candidates)).for_each(|(used, own)| used.note(own));
        let is_locked_out = |image: &Reference| {
            policies
                .iter()
                .any(|it| !it.can_log_in && it.rules.mirrors.hold(image))
        };
        for own in candidates
            .iter_mut()
            .filter(|it| it.overridden().as_ref().is_some_and(is_locked_out))
        {
            own.overrides.clear();
        }
        if let Some((decision, image)) = decide(policies, &candidates, &id, faults) {
            images.push(decision);
            results.push((field, image.to_string()));
        }
    }
    write(pod, &results, faults);
    (images, used)
}

/// The override, the lock and the mirror may each come from another policy.
fn decide(
    policies: &[PolicyRules<'_>],
    candidates: &[Candidates<'_>],
    object: &str,
    faults: &mut Vec<Diagnostic>,
) -> Option<(ImageDecision, Reference)> {
    let all = Vec::from_iter(policies.iter().map(|it| it.rules));
    let written = candidates.first()?.written.as_ref();
    let overridden = candidates.iter().map(Candidates::overridden);
    let what = || format!("an override of `{}`", written.map_or("", |it| it.name()));
    let chosen = first(policies, overridden, what, faults);
    let image = chosen.as_ref().map(|(_, image)| image).or(written)?;

    let locked = all.iter().map(|rules| {
        let lock = rules.lock.as_ref()?;
        Some(lock.apply(image, &Default::default(), &mut Vec::new())?.0)
    });
    let locker = first(
        policies,
        locked,
        || format!("a digest for `{image}`"),
        faults,
    )
    .map(|(position, _)| position)
    .or_else(|| all.iter().position(|it| it.lock.is_some()));

    let is_in_mirror = all.iter().any(|it| it.mirrors.hold(image));
    let mirrored = policies.iter().map(|it| {
        let (mirror, result) = it.rules.mirrors.rewrite(image).filter(|_| it.can_log_in)?;
        (!is_in_mirror || !mirror.is_catch_all()).then_some(result.ok())
    });
    let what = || format!("a mirror for `{}`", image.registry());
    let mirrorer = first(policies, mirrored, what, faults).map(|(position, _)| position);

    let chooser = chosen.as_ref().map_or(0, |(position, _)| *position);
    let rules_at = |position: Option<usize>| all.get(position?).copied();
    let stages = Stages {
        lock: rules_at(locker),
        mirror: rules_at(mirrorer),
        all: &all,
    };
    let (mut decision, [_, image]) =
        stages.decide(candidates.get(chooser)?, object, &|_| false, faults)?;
    for step in decision.steps.iter_mut().filter(|_| policies.len() > 1) {
        let position = match step.rule {
            ImageRule::Override | ImageRule::ScopedOverride => Some(chooser),
            ImageRule::Lock => locker,
            ImageRule::Mirror => mirrorer,
            ImageRule::Manifest | ImageRule::Default | ImageRule::Pin => None,
        };
        step.policy = position.and_then(|it| Some(policies.get(it)?.policy.into()));
    }
    Some((decision, image))
}

/// The first of the policies' `results` that there is, with its position. Each later one that differs is reported.
fn first<T: PartialEq>(
    policies: &[PolicyRules<'_>],
    results: impl Iterator<Item = Option<T>>,
    what: impl Fn() -> String,
    faults: &mut Vec<Diagnostic>,
) -> Option<(usize, T)> {
    let all = results.zip(policies).enumerate();
    let mut given = all.filter_map(|(position, (result, it))| Some((position, result?, it.policy)));
    let (position, result, winner) = given.next()?;
    let losers = given.filter(|(_, other, _)| *other != result);
    faults.extend(losers.map(|(.., loser)| overlap(winner, loser, &what())));
    Some((position, result))
}

impl Rules {
    /// Reports the overrides that match nothing, and gives their keys. One that would replace several tags is an error.
    pub fn check_override_use(
        &self,
        used: &OverrideUse,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<String> {
        let mut unused = Vec::new();
        for (position, found) in self.overrides.all.iter().enumerate() {
            let fault = used.0.get(&position).map_or_else(
                || {
                    unused.push(found.key.clone());
                    let message = format!(
                        "the override `{}` names no image of a selected pod",
                        found.key
                    );
                    Some(
                        Diagnostic::warning(Code::ImageOverrideUnused, message)
                            .fix(Fix::MatchPodImage { near: None }),
                    )
                },
                |tags| ambiguity(found, tags),
            );
            faults.extend(fault.map(|fault| fault.at(&found.key_located)));
        }
        unused
    }

    /// Adds the nearest of `images` to what [`Self::check_override_use`] has said of each override that names none of them.
    pub fn suggest_images(&self, images: &BTreeSet<String>, faults: &mut [Diagnostic]) {
        let images = Vec::<Reference>::from_iter(images.iter().filter_map(|it| it.parse().ok()));
        let mut known = BTreeMap::<String, BTreeSet<String>>::new();
        for image in &images {
            let tags = known.entry(image.repository().into()).or_default();
            tags.insert(image.normalized().into());
        }
        let unused = faults
            .iter_mut()
            .filter(|it| it.code == Code::ImageOverrideUnused);
        for fault in unused.take(SUGGESTIONS) {
            let mut all = self.overrides.all.iter();
            if let Some(found) = all.find(|it| it.key_located.location() == fault.at)
                && let Target::Repository(key) = &found.target
                && !images.iter().any(|it| key.covers(it))
                && let Some(near) = nearest_image(&found.key, key, &known)
            {
                *fault = fault.clone().fix(Fix::MatchPodImage { near: Some(near) });
            }
        }
    }
}
