//! Choosing the image for each slot, and writing it.

use super::binding::Bindings;
use super::candidates::{Candidates, assumed_registry};
use super::fields::ImageField;
use super::suspects::Suspects;
use super::usage::RuleUsage;
use super::versions::Applicability;
use super::{ComponentObject, Rules, invalid_reference};
use crate::diagnostic::{Code, Diagnostic, Locate, Severity};
use crate::model::{Blueprint, ImageDecision, ImagePlace, ImageRule, ImageStep, Operand, Outcome, Purpose, Suspect};
use crate::object::{Object, Reference};
use crate::yaml::Node;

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
        let fields_of = |member: &ComponentObject<'_>| {
            self.finder(member.component).map(|finder| finder.fields(member.object)).unwrap_or_default()
        };
        let fields: Vec<Vec<ImageField>> = members.iter().map(fields_of).collect();
        let (mut usage, mut suspects) = (RuleUsage::new(self, blueprint), Suspects::new(self));
        let mut images = Vec::new();
        for (member, fields) in members.iter_mut().zip(&fields) {
            for field in fields {
                let candidates = self.candidates(field, member, &bindings);
                usage.record(&candidates, member.component, field);
                if member.is_kept
                    && let Some(decision) = self.decide(&candidates, member.object, blueprint, &mut suspects, faults)
                {
                    if let Some(holder) =
                        (decision.to != decision.from).then(|| field.holder.get_mut(&mut member.object.root)).flatten()
                    {
                        holder.set_after(Some("name"), field.key, Node::string(&decision.to));
                    }
                    images.push(decision);
                }
                if member.is_kept {
                    usage.check_binding(&candidates, faults);
                }
            }
        }
        bindings.check_used(&usage.inventory.containers, faults);
        usage.report(faults);
        let kept = members.iter().zip(&fields).filter(|(member, _)| member.is_kept);
        let suspects = kept.flat_map(|(member, fields)| suspects.find(member.object, fields, faults)).collect();
        let choices = if blueprint.purpose == Purpose::Locking { self.choices() } else { Vec::new() };
        Resolution { images, suspects, choices }
    }

    fn candidates<'a>(
        &'a self,
        field: &'a ImageField,
        member: &ComponentObject<'_>,
        bindings: &'a Bindings<'a>,
    ) -> Candidates<'a> {
        let written: Option<Reference> = field.value.as_str().and_then(|text| text.parse().ok());
        let bound = bindings.bind(field, member.component, written.as_ref());
        let name = bound.name.map(|(name, _)| name);
        let entry = name.and_then(|name| self.catalogue.get(name));
        let default = entry.and_then(|(_, entry)| Some((entry.image.as_ref()?, &entry.located)));
        let mut overrides = self.overrides.matching(name, default.map(|(image, _)| image).or(written.as_ref()));
        if let Some((pin, _)) = bound.pin {
            overrides.extend(self.overrides.matching(None, Some(pin)));
            overrides.sort_by_key(|(position, _)| *position);
            overrides.dedup_by_key(|(position, _)| *position);
        }
        overrides.retain(|(_, found)| found.covers(&field.container));
        let node = if field.value.is_null() { field.holder.get(&member.object.root) } else { None };
        Candidates {
            field,
            located: member.object.locate(node.unwrap_or(&field.value)),
            written,
            bound,
            default,
            overrides,
        }
    }

    fn decide(
        &self,
        candidates: &Candidates<'_>,
        object: &Object,
        blueprint: &Blueprint,
        suspects: &mut Suspects<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<ImageDecision> {
        let ranked = candidates.ranked();
        let Some(winner) = ranked.iter().rfind(|candidate| candidate.applicability == Applicability::Current) else {
            // A binding to a broken entry has been reported.
            faults.extend(candidates.bound.name.is_none().then(|| self.no_image(candidates, object, blueprint)));
            return None;
        };
        candidates.review(&ranked, winner, faults);
        let mut steps: Vec<ImageStep> =
            ranked.iter().map(|candidate| candidate.step(std::ptr::eq(candidate, winner))).collect();
        let (locked, step) =
            self.lock.as_ref().and_then(|lock| lock.apply(&winner.image, &winner.located, faults)).unzip();
        steps.extend(step);
        let chosen = locked.as_ref().unwrap_or(&winner.image);
        let mirrored = self.mirror(chosen, &mut steps, faults);
        let image = mirrored.as_ref().unwrap_or(chosen);
        let (pull_order, fault) = self.policy.check(image, self.mirrors.hold(image));
        faults.extend(fault.map(|fault| fault.at(&winner.located)));
        faults
            .extend((image.is_short() && !pull_order.is_empty()).then(|| assumed_registry(image).at(&winner.located)));
        suspects.record(candidates.written.as_ref(), image);
        let field = candidates.field;
        Some(ImageDecision {
            object: object.id().to_string(),
            path: field.holder.keys(&[field.key]).with_names(&object.root).to_string(),
            container: field.container.to_string(),
            place: field.place,
            variable: field.variable.as_ref().map(ToString::to_string),
            name: candidates.bound.name.map(|(name, _)| name.into()),
            from: field.value.as_str().unwrap_or_default().into(),
            to: image.as_str().into(),
            steps,
            mirrored: self.mirrors.hold(image) || !pull_order.is_empty(),
            pull_order,
        })
    }

    fn mirror(&self, image: &Reference, steps: &mut Vec<ImageStep>, faults: &mut Vec<Diagnostic>) -> Option<Reference> {
        let (mirror, result) = self.mirrors.rewrite(image)?;
        let mirrored = result.map_err(|fault| faults.push(*fault)).ok()?;
        if image.is_short() {
            faults.push(assumed_registry(image).at(&mirror.located));
        }
        let (reason, at) = (format!("the mirror of `{}`", mirror.source), mirror.located.location());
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
    fn no_image(&self, candidates: &Candidates<'_>, object: &Object, blueprint: &Blueprint) -> Diagnostic {
        let Candidates { field, located, .. } = candidates;
        let text = field.value.text().filter(|_| !field.value.is_null()).unwrap_or_default();
        let (fault, is_excusable) = match text.parse::<Reference>() {
            // Plain manifests may be patches, and OpenShift's triggers fill in a blank image.
            _ if field.value.text().is_some() && text.trim().is_empty() => (
                Diagnostic::error(
                    Code::ImageMissing,
                    format!("{} of {} has no image", field.label(), object.id().label()),
                )
                .help("give it one, or bind it to a catalogue entry"),
                blueprint.is_implicit || object.kind() == "DeploymentConfig",
            ),
            // A later step may fill in a variable.
            Err(error) if field.value.as_str().is_some() => (
                invalid_reference(text, error),
                (field.place == ImagePlace::Variable || ["$", "{{"].iter().any(|mark| text.contains(mark)))
                    && !self.policy.restricts(),
            ),
            _ => (invalid_reference(text, format!("it is {}", field.value.describe())), false),
        };
        let is_excusable = is_excusable || blueprint.purpose == Purpose::Search;
        Diagnostic { severity: if is_excusable { Severity::Warning } else { Severity::Error }, ..fault.at(located) }
    }
}
