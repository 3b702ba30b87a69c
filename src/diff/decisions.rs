//! The decisions that differ: images, overrides, capabilities and certificates.

use super::images::{self, ObjectImages};
use super::{CapabilityChange, CertificateChange, Diff, OverrideChange, OverrideTurn};
use crate::model::{CertificateReport, ImageDecision, ImageRule, ImageStep, Outcome};
use crate::plan::FittedOperand;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// An Operand on the old side, and on the new.
type Update<'a> = (&'a FittedOperand, &'a FittedOperand);

impl Diff {
    pub(super) fn compare_images(&mut self, objects: &BTreeMap<&str, ObjectImages<'_>>) {
        let mut decisions = Vec::new();
        for (id, object) in objects {
            for (old, new) in object.pairs() {
                if old.image != new.image {
                    self.images.push(images::change(id, &old, &new));
                }
                decisions.extend(old.decision.zip(new.decision));
            }
        }
        self.overrides = overrides(&decisions);
    }

    pub(super) fn compare_operands(&mut self, old: &[&FittedOperand], new: &[&FittedOperand]) {
        let by_id: HashMap<_, &FittedOperand> =
            old.iter().map(|fitted| (&fitted.id, *fitted)).collect();
        let updates: Vec<Update<'_>> = new
            .iter()
            .filter_map(|new| Some((*by_id.get(&new.id)?, *new)))
            .collect();
        self.capabilities = capabilities(&updates);
        self.certificates.gained = gained(updates.iter().copied());
        self.certificates.lost = gained(updates.iter().map(|(old, new)| (*new, *old)));
    }
}

fn winning_override(decision: &ImageDecision) -> Option<&ImageStep> {
    let winner = decision
        .steps
        .iter()
        .find(|step| step.outcome == Outcome::Won)?;
    matches!(winner.rule, ImageRule::Override | ImageRule::ScopedOverride).then_some(winner)
}

fn overrides(pairs: &[(&ImageDecision, &ImageDecision)]) -> Vec<OverrideChange> {
    let mut grouped = BTreeMap::<_, (&ImageStep, BTreeSet<&str>)>::new();
    for (old, new) in pairs {
        let (before, after) = (winning_override(old), winning_override(new));
        // An override that is reworded, or renewed for the next version, goes on.
        if before.map(|step| &step.image) == after.map(|step| &step.image) {
            continue;
        }
        let stopped = before.map(|before| {
            let is_out_of_range = |step: &&ImageStep| {
                matches!(step.outcome, Outcome::Lapsed | Outcome::Pending)
                    && step.reason == before.reason
            };
            new.steps
                .iter()
                .find(is_out_of_range)
                .map_or((OverrideTurn::Ends, before), |step| {
                    (OverrideTurn::Lapses, step)
                })
        });
        for (turn, step) in stopped
            .into_iter()
            .chain(after.map(|step| (OverrideTurn::Begins, step)))
        {
            grouped
                .entry((turn, &step.reason, &step.image))
                .or_insert((step, BTreeSet::new()))
                .1
                .insert(&new.object);
        }
    }
    let changes = grouped
        .into_iter()
        .map(|((change, ..), (step, objects))| OverrideChange {
            change,
            image: step.image.clone(),
            reason: step.reason.clone(),
            objects: objects.into_iter().map(String::from).collect(),
            at: step.at.clone(),
        });
    changes.collect()
}

fn capabilities(updates: &[Update<'_>]) -> Vec<CapabilityChange> {
    let mut changes = BTreeMap::<_, Vec<String>>::new();
    for (old, new) in updates {
        let (before, after) = (&old.plan.capabilities, &new.plan.capabilities);
        for state in &after.known {
            let is_implicit = after.implicit.binary_search(&state.name).is_ok();
            if state.enabled != before.enabled.binary_search(&state.name).is_ok()
                || is_implicit && before.implicit.binary_search(&state.name).is_err()
            {
                changes
                    .entry((&state.name, state.enabled, is_implicit, &*state.reason))
                    .or_default()
                    .push(new.id.namespaced_name());
            }
        }
        for gone in before.enabled.iter().filter(|name| {
            after
                .known
                .binary_search_by(|it| it.name.cmp(name))
                .is_err()
        }) {
            changes
                .entry((gone, false, false, "the Blueprint no longer has it"))
                .or_default()
                .push(new.id.namespaced_name());
        }
    }
    let changes =
        changes.into_iter().map(
            |((name, enabled, implicit, reason), operands)| CapabilityChange {
                name: name.clone(),
                enabled,
                implicit,
                reason: reason.into(),
                operands,
            },
        );
    changes.collect()
}

/// The certificates in its CA bundle, by fingerprint.
fn bundled(fitted: &FittedOperand) -> HashMap<&str, &CertificateReport> {
    if fitted.plan.bundle.is_none() {
        return HashMap::new();
    }
    let included = fitted
        .plan
        .certificates
        .iter()
        .filter(|report| report.included);
    included
        .filter_map(|report| Some((report.sha256.as_deref()?, report)))
        .collect()
}

/// What the second of each pair trusts and the first does not, by subject.
fn gained<'a>(updates: impl Iterator<Item = Update<'a>>) -> Vec<CertificateChange> {
    let hash = |fitted: &'a FittedOperand| fitted.plan.bundle.as_ref().map(|bundle| &bundle.sha256);
    let mut changes = BTreeMap::<_, Vec<String>>::new();
    for (first, second) in updates.filter(|(first, second)| hash(first) != hash(second)) {
        let known = bundled(first);
        for (sha256, report) in bundled(second)
            .into_iter()
            .filter(|(sha256, _)| !known.contains_key(sha256))
        {
            let [subject, not_after] = [&report.subject, &report.not_after]
                .map(|text| text.as_deref().unwrap_or_default());
            changes
                .entry((subject, sha256, not_after))
                .or_default()
                .push(second.id.namespaced_name());
        }
    }
    let changes =
        changes.into_iter().map(
            |((subject, sha256, not_after), operands)| CertificateChange {
                sha256: sha256.into(),
                subject: subject.into(),
                not_after: not_after.into(),
                operands,
            },
        );
    changes.collect()
}
