//! Choosing the image for each slot, and writing it.

use super::binding::Bindings;
use super::contest::{Contest, assumed_registry};
use super::slots::Slot;
use super::suspects::Suspects;
use super::usage::Usage;
use super::versions::Standing;
use super::{Member, Rules, invalid_reference};
use crate::diagnostic::{Code, Diagnostic, Locate, Severity};
use crate::model::{Blueprint, ImageDecision, ImagePlace, ImageRule, ImageStep, Operand, Outcome, Purpose, Suspect};
use crate::object::{Object, Reference};
use crate::yaml::Node;

#[derive(Default)]
pub(crate) struct Resolution {
    pub images: Vec<ImageDecision>,
    pub suspects: Vec<Suspect>,
}

impl Rules {
    pub fn resolve(
        &self,
        members: &mut [Member<'_>],
        blueprint: &Blueprint,
        operand: &Operand,
        faults: &mut Vec<Diagnostic>,
    ) -> Resolution {
        let bindings = Bindings::new(self, blueprint, operand, faults);
        let slots_of = |member: &Member<'_>| {
            self.finder(member.component).map(|finder| finder.slots(member.object)).unwrap_or_default()
        };
        let slots: Vec<Vec<Slot>> = members.iter().map(slots_of).collect();
        let (mut usage, mut suspects) = (Usage::new(self, blueprint), Suspects::new(self));
        let mut images = Vec::new();
        for (member, slots) in members.iter_mut().zip(&slots) {
            for slot in slots {
                let contest = self.contest(slot, member, &bindings);
                usage.record(&contest, member.component, slot);
                if member.is_kept
                    && let Some(decision) = self.decide(&contest, member.object, blueprint, &mut suspects, faults)
                {
                    if let Some(holder) =
                        (decision.to != decision.from).then(|| member.object.root.follow_mut(&slot.holder)).flatten()
                    {
                        holder.set_after(Some("name"), slot.key, Node::string(&decision.to));
                    }
                    images.push(decision);
                }
                if member.is_kept {
                    usage.check_binding(&contest, faults);
                }
            }
        }
        bindings.check_used(&usage.inventory.containers, faults);
        usage.report(faults);
        let kept = members.iter().zip(&slots).filter(|(member, _)| member.is_kept);
        let suspects = kept.flat_map(|(member, slots)| suspects.find(member.object, slots, faults)).collect();
        Resolution { images, suspects }
    }

    fn contest<'a>(&'a self, slot: &'a Slot, member: &Member<'_>, bindings: &'a Bindings<'a>) -> Contest<'a> {
        let written: Option<Reference> = slot.value.as_str().and_then(|text| text.parse().ok());
        let bound = bindings.bind(slot, member.component, written.as_ref());
        let name = bound.name.map(|(name, _)| name);
        let entry = name.and_then(|name| self.catalogue.get(name));
        let default = entry.and_then(|(_, entry)| Some((entry.image.as_ref()?, &entry.place)));
        let mut overrides = self.overrides.matching(name, default.map(|(image, _)| image).or(written.as_ref()));
        if let Some((pin, _)) = bound.pin {
            overrides.extend(self.overrides.matching(None, Some(pin)));
            overrides.sort_by_key(|(position, _)| *position);
            overrides.dedup_by_key(|(position, _)| *position);
        }
        overrides.retain(|(_, found)| found.covers(&slot.container));
        let node = if slot.value.is_null() { member.object.root.follow(&slot.holder) } else { None };
        Contest { slot, place: member.object.place_of(node.unwrap_or(&slot.value)), written, bound, default, overrides }
    }

    fn decide(
        &self,
        contest: &Contest<'_>,
        object: &Object,
        blueprint: &Blueprint,
        suspects: &mut Suspects<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<ImageDecision> {
        let candidates = contest.candidates();
        let Some(winner) = candidates.iter().rfind(|candidate| candidate.standing == Standing::Current) else {
            // A binding to a broken entry has been reported.
            faults.extend(contest.bound.name.is_none().then(|| self.no_image(contest, object, blueprint)));
            return None;
        };
        contest.review(&candidates, winner, faults);
        let mut steps: Vec<ImageStep> =
            candidates.iter().map(|candidate| candidate.step(std::ptr::eq(candidate, winner))).collect();
        let mirrored = self.mirror(&winner.image, &mut steps, faults);
        let image = mirrored.as_ref().unwrap_or(&winner.image);
        let (pull_order, fault) = self.policy.check(image, self.mirrors.hold(image));
        faults.extend(fault.map(|fault| fault.at(&winner.place)));
        faults.extend((image.is_short() && !pull_order.is_empty()).then(|| assumed_registry(image).at(&winner.place)));
        suspects.record(contest.written.as_ref(), image);
        let slot = contest.slot;
        Some(ImageDecision {
            object: object.id().to_string(),
            container: slot.container.to_string(),
            place: slot.place,
            variable: slot.variable.as_ref().map(ToString::to_string),
            name: contest.bound.name.map(|(name, _)| name.into()),
            from: slot.value.as_str().unwrap_or_default().into(),
            to: image.as_str().into(),
            steps,
            pull_order,
        })
    }

    fn mirror(&self, image: &Reference, steps: &mut Vec<ImageStep>, faults: &mut Vec<Diagnostic>) -> Option<Reference> {
        let (mirror, result) = self.mirrors.rewrite(image)?;
        let mirrored = result.map_err(|fault| faults.push(*fault)).ok()?;
        if image.is_short() {
            faults.push(assumed_registry(image).at(&mirror.place));
        }
        let (reason, at) = (format!("the mirror of `{}`", mirror.source), mirror.place.location());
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
    fn no_image(&self, contest: &Contest<'_>, object: &Object, blueprint: &Blueprint) -> Diagnostic {
        let Contest { slot, place, .. } = contest;
        let text = slot.value.text().filter(|_| !slot.value.is_null()).unwrap_or_default();
        let (fault, is_excusable) = match text.parse::<Reference>() {
            // Plain manifests may be patches, and OpenShift's triggers fill in a blank image.
            _ if slot.value.text().is_some() && text.trim().is_empty() => (
                Diagnostic::error(
                    Code::ImageMissing,
                    format!("{} of {} has no image", slot.label(), object.id().label()),
                )
                .help("give it one, or bind it to a catalogue entry"),
                blueprint.is_implicit || object.kind() == "DeploymentConfig",
            ),
            // A later step may fill in a variable.
            Err(error) if slot.value.as_str().is_some() => (
                invalid_reference(text, error),
                (slot.place == ImagePlace::Variable || ["$", "{{"].iter().any(|mark| text.contains(mark)))
                    && !self.policy.restricts(),
            ),
            _ => (invalid_reference(text, format!("it is {}", slot.value.describe())), false),
        };
        let is_excusable = is_excusable || blueprint.purpose == Purpose::Search;
        Diagnostic { severity: if is_excusable { Severity::Warning } else { Severity::Error }, ..fault.at(place) }
    }
}
