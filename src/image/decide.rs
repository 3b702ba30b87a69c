//! The image of one field: the winner, then the lock, the mirror and the policy.

use super::Rules;
use super::binding::ResolvedBinding;
use super::candidates::{Candidate, Candidates, assumed_registry};
use super::search::ImageField;
use super::versions::Applicability;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate, Severity};
use crate::model::{ImageDecision, ImagePlace, ImageRule, ImageStep, Outcome};
use crate::object::Reference;

impl Rules {
    pub(super) fn candidates<'a>(
        &'a self,
        field: &'a ImageField,
        written: Option<Reference>,
        bound: ResolvedBinding<'a>,
    ) -> Candidates<'a> {
        let name = bound.name.map(|(name, _)| name);
        let entry = name.and_then(|name| self.catalogue.get(name));
        let default = entry.and_then(|(_, entry)| Some((entry.image.as_ref()?, &entry.located)));
        let mut overrides = self
            .overrides
            .matching(name, default.map(|(image, _)| image).or(written.as_ref()));
        if let Some((pin, _)) = bound.pin {
            overrides.extend(self.overrides.matching(None, Some(pin)));
            overrides.sort_by_key(|(position, _)| *position);
            overrides.dedup_by_key(|(position, _)| *position);
        }
        overrides.retain(|(_, found)| found.covers(&field.container));
        Candidates {
            field,
            written,
            bound,
            default,
            overrides,
        }
    }

    pub(super) fn decide(
        &self,
        candidates: &Candidates<'_>,
        object: &str,
        names_stream: &dyn Fn(&Reference) -> bool,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<(ImageDecision, [Reference; 2])> {
        let stages = Stages {
            lock: Some(self),
            mirror: Some(self),
            all: &[self],
        };
        stages.decide(candidates, object, names_stream, faults)
    }
}

/// Whose lock and mirrors apply. Each of `all` judges the result.
pub(super) struct Stages<'a> {
    pub lock: Option<&'a Rules>,
    pub mirror: Option<&'a Rules>,
    pub all: &'a [&'a Rules],
}

impl Stages<'_> {
    /// The decision, with the image before and after the mirror. `None` when there is no candidate.
    pub fn decide(
        &self,
        candidates: &Candidates<'_>,
        object: &str,
        names_stream: &dyn Fn(&Reference) -> bool,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<(ImageDecision, [Reference; 2])> {
        faults.extend(candidates.undecided());
        let ranked = candidates.ranked();
        let winner = ranked
            .iter()
            .rfind(|candidate| candidate.applicability == Applicability::Current)?;
        candidates.review(&ranked, winner, faults);
        let mut steps: Vec<ImageStep> = ranked
            .iter()
            .map(|candidate| candidate.step(std::ptr::eq(candidate, winner)))
            .collect();
        let field = candidates.field;
        let is_stream = names_stream(&winner.image);
        let is_local = is_stream || field.is_never_pulled;
        let (mut chosen, mut pull_order) = (winner.image.clone(), Vec::new());
        let mut image = chosen.clone();
        let mut is_in_mirror = false;
        if !is_local {
            chosen = (self.lock)
                .and_then(|it| it.locked(winner, field, &mut steps, faults))
                .unwrap_or(chosen);
            image = (self.mirror)
                .and_then(|it| it.mirror(&chosen, &mut steps, faults))
                .unwrap_or_else(|| chosen.clone());
            is_in_mirror = self.all.iter().any(|it| it.mirrors.hold(&image));
            for rules in self.all {
                let fault;
                (pull_order, fault) = rules.policy.check(&image, is_in_mirror);
                faults.extend(fault.map(|fault| fault.at(&winner.located)));
            }
            faults.extend(
                (image.is_short() && !pull_order.is_empty())
                    .then(|| assumed_registry(&image).at(&winner.located)),
            );
        } else if !is_stream {
            let refusals = (self.all.iter()).filter_map(|it| it.policy.check_allowed(&image));
            faults.extend(refusals.map(|fault| fault.at(&winner.located)));
        }
        let decision = ImageDecision {
            object: object.into(),
            path: field.path.to_string(),
            container: field.container.to_string(),
            place: field.place,
            variable: field.variable.as_ref().map(ToString::to_string),
            name: candidates.bound.name.map(|(name, _)| name.into()),
            from: field.text().into(),
            to: image.as_str().into(),
            steps,
            mirrored: is_in_mirror || !pull_order.is_empty(),
            pull_order,
            local: is_local,
        };
        Some((decision, [chosen, image]))
    }
}

impl Rules {
    /// The image with its digest, if the field can hold that. The step has it anyway, as it says what to copy.
    fn locked(
        &self,
        winner: &Candidate,
        field: &ImageField,
        steps: &mut Vec<ImageStep>,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Reference> {
        let (locked, step) = self
            .lock
            .as_ref()?
            .apply(&winner.image, &winner.located, faults)?;
        steps.push(step);
        if field.holds_digest() {
            return Some(locked);
        }
        if field.place != ImagePlace::Extra {
            let message = format!(
                "`{}` cannot be locked, as its parts have no field for a digest",
                winner.image
            );
            // Behind an air gap, the mirror's tag holds what was copied to it, which is the locked image.
            let is_held = self.policy.is_disconnected() && self.mirrors.rewrite(&locked).is_some();
            let severity = if is_held {
                Severity::Note
            } else {
                Severity::Error
            };
            faults.push(
                Diagnostic::new(severity, Code::ImageNotLockable, message)
                    .fix(Fix::AddDigestField)
                    .at(&field.located),
            );
        }
        None
    }

    pub(super) fn mirror(
        &self,
        image: &Reference,
        steps: &mut Vec<ImageStep>,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Reference> {
        let (mirror, result) = self.mirrors.rewrite(image)?;
        let mirrored = result.map_err(|fault| faults.push(*fault)).ok()?;
        if image.is_short() {
            faults.push(assumed_registry(image).at(&mirror.located));
        }
        let (reason, at) = (
            format!("the mirror of `{}`", mirror.source),
            mirror.located.location(),
        );
        steps.push(ImageStep {
            rule: ImageRule::Mirror,
            outcome: Outcome::Applied,
            image: mirrored.as_str().into(),
            reason,
            policy: None,
            at,
        });
        Some(mirrored)
    }
}
