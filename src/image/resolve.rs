//! Choosing the image for each field, and writing it.

use super::binding::{Bindings, ResolvedBinding};
use super::candidates::{Candidate, Candidates, assumed_registry};
use super::search::{Found, ImageField, write};
use super::suspects::Suspects;
use super::triggers::{check_not_undone, trigger_of};
use super::usage::RuleUsage;
use super::versions::Applicability;
use super::{ComponentObject, Rules, invalid_reference};
use crate::diagnostic::{Code, Diagnostic, Fix, Locate, Severity};
use crate::model::{
    Blueprint, ImageDecision, ImagePlace, ImageRule, ImageStep, Operand, Outcome, Purpose, Suspect,
};
use crate::object::{Object, Reference};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Resolution {
    pub images: Vec<ImageDecision>,
    pub suspects: Vec<Suspect>,
    /// When locking: the images that could come into use.
    pub choices: Vec<Reference>,
}

impl Rules {
    pub fn resolve(
        &self,
        members: &mut [ComponentObject<'_>],
        blueprint: &Blueprint,
        operand: &Operand,
        faults: &mut Vec<Diagnostic>,
    ) -> Resolution {
        let bindings = Bindings::new(self, blueprint, operand, faults);
        let find = |member: &ComponentObject<'_>| {
            self.finder(member.component)
                .map(|finder| finder.find(member.object))
        };
        let found: Vec<Found> = members
            .iter()
            .map(|member| find(member).unwrap_or_default())
            .collect();
        let (mut usage, mut suspects) = (
            RuleUsage::new(self, blueprint),
            Suspects::new(self, blueprint),
        );
        let (mut images, mut repositories) = (Vec::new(), BTreeSet::new());
        for (member, found) in members
            .iter_mut()
            .zip(&found)
            .filter(|(_, found)| !found.images.is_empty())
        {
            let (object, triggers) = (
                member.object.id().to_string(),
                member.object.image_triggers(),
            );
            let mut results = Vec::with_capacity(found.images.len());
            for field in &found.images {
                let written = field.text().parse().ok();
                let bound = bindings.bind(field, member.component, written.as_ref());
                let candidates = self.candidates(field, written, bound);
                usage.record(&candidates, member.component, field);
                let trigger = trigger_of(field, &triggers);
                if !member.is_kept || is_filled_in_later(&candidates, trigger.is_some()) {
                    continue;
                }
                if let Some((decision, [chosen, image])) = self.decide(&candidates, &object, faults)
                {
                    faults.extend(
                        trigger.and_then(|trigger| check_not_undone(field, &image, trigger)),
                    );
                    suspects.record(candidates.written.as_ref(), &image);
                    if self.mirrors.has_rules() {
                        let spellings = chosen.on_docker_hub().into_iter().chain([chosen]);
                        repositories.extend(spellings.map(|it| it.repository().to_owned()));
                    }
                    images.push(decision);
                    results.push((field, image));
                } else if candidates.bound.name.is_none() {
                    // A binding to a broken entry has been reported.
                    faults.push(self.no_image(field, member.object, blueprint));
                }
                usage.check_binding(&candidates, faults);
            }
            write(member.object, &results, faults);
        }
        let mut remarks = Vec::new();
        for (member, found) in members
            .iter()
            .zip(&found)
            .filter(|(member, _)| member.is_kept)
        {
            found
                .doubts
                .iter()
                .for_each(|doubt| suspects.review(doubt, member.object, &mut remarks));
        }
        bindings.check_used(&usage.manifests.containers, faults);
        usage.report(&suspects.named_by_overrides, faults);
        self.declared.report_unused(
            &members
                .iter()
                .map(|member| &*member.object)
                .collect::<Vec<_>>(),
            faults,
        );
        self.mirrors.report_near_misses(&repositories, faults);
        faults.extend(remarks);
        let choices = if blueprint.purpose == Purpose::Locking {
            self.choices()
        } else {
            Vec::new()
        };
        Resolution {
            images,
            suspects: suspects.found,
            choices,
        }
    }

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

    /// The decision, with the image before and after the mirror. `None` when there is no candidate.
    pub(super) fn decide(
        &self,
        candidates: &Candidates<'_>,
        object: &str,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<(ImageDecision, [Reference; 2])> {
        let ranked = candidates.ranked();
        let winner = ranked
            .iter()
            .rfind(|candidate| candidate.applicability == Applicability::Current)?;
        candidates.review(&ranked, winner, faults);
        let mut steps: Vec<ImageStep> = ranked
            .iter()
            .map(|candidate| candidate.step(std::ptr::eq(candidate, winner)))
            .collect();
        let (locked, step) = self.locked(winner, candidates.field, faults).unzip();
        steps.extend(step);
        let chosen = locked.as_ref().unwrap_or(&winner.image);
        let mirrored = self.mirror(chosen, &mut steps, faults);
        let image = mirrored.as_ref().unwrap_or(chosen);
        let (pull_order, fault) = self.policy.check(image, self.mirrors.hold(image));
        faults.extend(fault.map(|fault| fault.at(&winner.located)));
        faults.extend(
            (image.is_short() && !pull_order.is_empty())
                .then(|| assumed_registry(image).at(&winner.located)),
        );
        let field = candidates.field;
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
            mirrored: self.mirrors.hold(image) || !pull_order.is_empty(),
            pull_order,
        };
        Some((decision, [chosen.clone(), image.clone()]))
    }

    fn locked(
        &self,
        winner: &Candidate,
        field: &ImageField,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<(Reference, ImageStep)> {
        let locked = self
            .lock
            .as_ref()?
            .apply(&winner.image, &winner.located, faults)?;
        if !field.holds_digest() {
            let message = format!(
                "`{}` cannot be locked, as its parts have no field for a digest",
                winner.image
            );
            faults.push(
                Diagnostic::error(Code::ImageNotLockable, message)
                    .fix(Fix::AddDigestField)
                    .at(&field.located),
            );
            return None;
        }
        Some(locked)
    }

    fn mirror(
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
            at,
        });
        Some(mirrored)
    }

    /// The manifest's text is no reference, and nothing replaces it.
    fn no_image(&self, field: &ImageField, object: &Object, blueprint: &Blueprint) -> Diagnostic {
        let (located, value) = (&field.located, &field.located.node);
        let text = if value.is_null() {
            ""
        } else {
            value.text().unwrap_or_default()
        };
        let (fault, is_excusable) = match text.parse::<Reference>() {
            // Plain manifests may be patches.
            _ if value.text().is_some() && text.trim().is_empty() => (
                Diagnostic::error(
                    Code::ImageMissing,
                    format!("{} of {} has no image", field.label(), object.id().label()),
                )
                .help("give it one, or bind it to a catalogue entry"),
                blueprint.is_implicit || object.kind() == "DeploymentConfig",
            ),
            // A later step may fill in a variable.
            Err(error) if value.as_str().is_some() => (
                invalid_reference(text, error),
                (field.place == ImagePlace::Variable
                    || ["$", "{{"].iter().any(|mark| text.contains(mark)))
                    && !self.policy.restricts(),
            ),
            _ => (
                invalid_reference(text, format!("it is {}", value.describe())),
                false,
            ),
        };
        let is_excusable = is_excusable || blueprint.purpose == Purpose::Search;
        Diagnostic {
            severity: if is_excusable {
                Severity::Warning
            } else {
                Severity::Error
            },
            ..fault.at(located)
        }
    }
}

/// Whether the text only holds the place for an image that OpenShift's trigger or Istio's injector will write.
fn is_filled_in_later(candidates: &Candidates<'_>, has_trigger: bool) -> bool {
    let Candidates { field, bound, .. } = candidates;
    let is_placeholder = has_trigger && field.text().trim().is_empty()
        || field.is_container() && field.text() == "auto";
    is_placeholder && bound.pin.is_none() && (bound.name.is_none() || bound.is_inferred)
}
