//! The candidates for one image, and what is doubtful about the one that wins.

use super::binding::Bound;
use super::overrides::{Override, Target};
use super::slots::Slot;
use super::versions::Standing;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{ImageRule, ImageStep, Outcome};
use crate::object::Reference;
use crate::yaml::Place;

/// One slot, with everything that has a say in its image.
pub(super) struct Contest<'a> {
    pub slot: &'a Slot,
    pub place: Place,
    pub written: Option<Reference>,
    pub bound: Bound<'a>,
    pub default: Option<(&'a Reference, &'a Place)>,
    /// With their positions among all overrides.
    pub overrides: Vec<(usize, &'a Override)>,
}

pub(super) struct Candidate {
    rule: ImageRule,
    pub standing: Standing,
    pub image: Reference,
    reason: String,
    pub place: Place,
}

pub(super) fn assumed_registry(image: &Reference) -> Diagnostic {
    Diagnostic::note(Code::ImageRegistryAssumed, format!("`{}` was taken for `{}`", image.name(), image.repository()))
        .help("a node may search other registries for a short name; write the registry to be sure")
}

impl Candidate {
    pub fn step(&self, has_won: bool) -> ImageStep {
        let outcome = match self.standing {
            Standing::Current if has_won => Outcome::Won,
            Standing::Current => Outcome::Lost,
            Standing::Lapsed => Outcome::Lapsed,
            Standing::Pending => Outcome::Pending,
        };
        ImageStep {
            rule: self.rule,
            outcome,
            image: self.image.as_str().into(),
            reason: self.reason.clone(),
            at: self.place.location(),
        }
    }
}

impl Contest<'_> {
    /// The image that would run with no override and no pin.
    pub fn base(&self) -> Option<&Reference> {
        self.default.map(|(image, _)| image).or(self.written.as_ref())
    }

    /// From the weakest to the strongest.
    pub fn candidates(&self) -> Vec<Candidate> {
        let always = |rule, image: &Reference, reason, place: &Place| Candidate {
            rule,
            standing: Standing::Current,
            image: image.clone(),
            reason,
            place: place.clone(),
        };
        let mut candidates = Vec::new();
        candidates.extend(
            self.written.as_ref().map(|image| always(ImageRule::Manifest, image, "the manifest".into(), &self.place)),
        );
        if let Some(((name, how), (image, place))) = self.bound.name.zip(self.default) {
            candidates.push(always(ImageRule::Default, image, format!("the catalogue's `{name}`, {how}"), place));
        }
        for (_, found) in &self.overrides {
            let candidate = always(found.rule(), &found.result_for(self.base()), found.describe(), &found.place);
            candidates.push(Candidate { standing: found.standing, ..candidate });
        }
        candidates.extend(
            self.bound.pin.map(|(image, place)| always(ImageRule::Pin, image, "the Operand's pin".into(), place)),
        );
        candidates.sort_by_key(|candidate| candidate.rule);
        candidates
    }

    /// Says what is doubtful about the outcome.
    pub fn review(&self, candidates: &[Candidate], winner: &Candidate, faults: &mut Vec<Diagnostic>) {
        let is_override =
            |candidate: &&Candidate| matches!(candidate.rule, ImageRule::Override | ImageRule::ScopedOverride);
        let current: Vec<&Candidate> =
            candidates.iter().filter(is_override).filter(|found| found.standing == Standing::Current).collect();
        for (first, second) in
            current.iter().zip(current.iter().skip(1)).filter(|(a, b)| a.rule == b.rule && a.image != b.image)
        {
            let message = format!(
                "this override gives `{}`, and the one at {} gives `{}`",
                second.image,
                first.place.location(),
                first.image
            );
            let help = "remove one, or narrow them with `container`, `version` or a tag in the key";
            faults.push(Diagnostic::error(Code::ImageOverrideConflict, message).help(help).at(&second.place));
        }
        if let Some(hidden) =
            current.last().filter(|hidden| winner.rule == ImageRule::Pin && hidden.image != winner.image)
        {
            let message = format!(
                "the pin keeps {} from getting `{}`, the override at {}",
                self.slot.label(),
                hidden.image,
                hidden.place.location()
            );
            faults.push(
                Diagnostic::warning(Code::ImageOverrideHidden, message)
                    .help("remove or update the pin to get the fix")
                    .at(&winner.place),
            );
        }
        let is_by_repository = self.overrides.iter().any(|(_, found)| matches!(found.target, Target::Repository(_)));
        if let Some(base) = self.base().filter(|base| base.is_short() && is_by_repository && is_override(&winner)) {
            faults.push(assumed_registry(base).at(&winner.place));
        }
        let replaced = if winner.rule == ImageRule::Default { self.written.as_ref() } else { self.base() };
        faults
            .extend(replaced.filter(|_| winner.rule != ImageRule::Pin).and_then(|replaced| loosened(replaced, winner)));
    }
}

/// A warning when the winner says less exactly which bytes will run.
fn loosened(replaced: &Reference, winner: &Candidate) -> Option<Diagnostic> {
    let image = &winner.image;
    let warning = if image.suffix().is_empty() && !replaced.suffix().is_empty() {
        Diagnostic::warning(
            Code::ImageDefaultUntagged,
            format!("`{image}` has no tag, so `latest` replaces `{replaced}`"),
        )
        .help("give it a tag or a digest")
    } else if image.digest().is_none() && replaced.digest().is_some() {
        Diagnostic::warning(Code::ImageDigestDropped, format!("`{image}` has no digest, and replaces `{replaced}`"))
            .help("add the new image's digest, to keep it fixed")
    } else {
        return None;
    };
    Some(warning.at(&winner.place))
}
