//! The candidates for one image, and what is doubtful about the one that wins.

use super::binding::ResolvedBinding;
use super::overrides::{Override, Target};
use super::search::ImageField;
use super::versions::Applicability;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{ImagePlace, ImageRule, ImageStep, Outcome};
use crate::object::Reference;
use crate::yaml::Located;

/// One field, with every rule that could choose its image.
pub(super) struct Candidates<'a> {
    pub field: &'a ImageField,
    pub written: Option<Reference>,
    pub bound: ResolvedBinding<'a>,
    pub default: Option<(&'a Reference, &'a Located)>,
    /// With their positions among all overrides.
    pub overrides: Vec<(usize, &'a Override)>,
}

pub(super) struct Candidate {
    rule: ImageRule,
    pub applicability: Applicability,
    pub image: Reference,
    reason: String,
    pub located: Located,
}

pub(super) fn assumed_registry(image: &Reference) -> Diagnostic {
    Diagnostic::note(
        Code::ImageRegistryAssumed,
        format!("`{}` was taken for `{}`", image.name(), image.repository()),
    )
    .help("a node may search other registries for a short name; write the registry to be sure")
}

impl Candidate {
    pub fn step(&self, has_won: bool) -> ImageStep {
        let outcome = match self.applicability {
            Applicability::Current if has_won => Outcome::Won,
            Applicability::Current => Outcome::Lost,
            Applicability::Lapsed => Outcome::Lapsed,
            Applicability::Pending | Applicability::Unknown => Outcome::Pending,
        };
        ImageStep {
            rule: self.rule,
            outcome,
            image: self.image.as_str().into(),
            reason: self.reason.clone(),
            policy: None,
            at: self.located.location(),
        }
    }
}

impl Candidates<'_> {
    /// The image that would run with no override and no pin.
    pub fn base(&self) -> Option<&Reference> {
        self.default
            .map(|(image, _)| image)
            .or(self.written.as_ref())
    }

    /// The image that an override gives, if one applies.
    pub fn overridden(&self) -> Option<Reference> {
        let current =
            (self.overrides.iter()).filter(|(_, it)| it.applicability == Applicability::Current);
        let (_, strongest) = current.max_by_key(|(_, it)| it.rule())?;
        Some(strongest.result_for(self.base()))
    }

    /// From the weakest to the strongest.
    pub fn ranked(&self) -> Vec<Candidate> {
        let always = |rule, image: &Reference, reason, located: &Located| Candidate {
            rule,
            applicability: Applicability::Current,
            image: image.clone(),
            reason,
            located: located.clone(),
        };
        let mut ranked = Vec::new();
        if let Some(image) = &self.written {
            let source = match self.field.place {
                ImagePlace::Extra => "the list of extra images",
                _ => "the manifest",
            };
            let reason = self
                .field
                .evidence
                .as_ref()
                .map_or(source.into(), |why| format!("the manifest, as {why}"));
            ranked.push(always(
                ImageRule::Manifest,
                image,
                reason,
                &self.field.located,
            ));
        }
        if let Some(((name, how), (image, located))) = self.bound.name.zip(self.default) {
            ranked.push(always(
                ImageRule::Default,
                image,
                format!("the catalogue's `{name}`, {how}"),
                located,
            ));
        }
        for (_, found) in &self.overrides {
            let candidate = always(
                found.rule(),
                &found.result_for(self.base()),
                found.describe(),
                &found.located,
            );
            ranked.push(Candidate {
                applicability: found.applicability,
                ..candidate
            });
        }
        ranked.extend(self.bound.pin.map(|(image, located)| {
            always(ImageRule::Pin, image, "the Operand's pin".into(), located)
        }));
        ranked.sort_by_key(|candidate| candidate.rule);
        ranked
    }

    /// An error for each override that would win if the version were right, unless a pin wins anyway.
    pub fn undecided(&self) -> Vec<Diagnostic> {
        if self.bound.pin.is_some() {
            return Vec::new();
        }
        let unknown =
            (self.overrides.iter()).filter(|(_, it)| it.applicability == Applicability::Unknown);
        unknown.map(|(_, it)| it.version_unknown()).collect()
    }

    /// Reports overrides that disagree, a pin that hides a hot-fix, and a winner that loses a tag or digest.
    pub fn review(&self, ranked: &[Candidate], winner: &Candidate, faults: &mut Vec<Diagnostic>) {
        let is_override = |candidate: &&Candidate| {
            matches!(
                candidate.rule,
                ImageRule::Override | ImageRule::ScopedOverride
            )
        };
        let current: Vec<&Candidate> = ranked
            .iter()
            .filter(is_override)
            .filter(|found| found.applicability == Applicability::Current)
            .collect();
        for (first, second) in current
            .iter()
            .zip(current.iter().skip(1))
            .filter(|(a, b)| a.rule == b.rule && a.image != b.image)
        {
            let message = format!(
                "this override gives `{}`, and the one at {} gives `{}`",
                second.image,
                first.located.location(),
                first.image
            );
            let help = "remove one, or narrow them with `container`, `version` or a tag in the key";
            faults.push(
                Diagnostic::error(Code::ImageOverrideConflict, message)
                    .help(help)
                    .at(&second.located),
            );
        }
        if let Some(hidden) = current
            .last()
            .filter(|hidden| winner.rule == ImageRule::Pin && hidden.image != winner.image)
        {
            let message = format!(
                "the pin keeps {} from getting `{}`, the override at {}",
                self.field.label(),
                hidden.image,
                hidden.located.location()
            );
            faults.push(
                Diagnostic::warning(Code::ImageOverrideHidden, message)
                    .help("remove or update the pin to get the fix")
                    .at(&winner.located),
            );
        }
        let is_by_repository = self
            .overrides
            .iter()
            .any(|(_, found)| matches!(found.target, Target::Repository(_)));
        if let Some(base) = self
            .base()
            .filter(|base| base.is_short() && is_by_repository && is_override(&winner))
        {
            faults.push(assumed_registry(base).at(&winner.located));
        }
        let replaced = if winner.rule == ImageRule::Default {
            self.written.as_ref()
        } else {
            self.base()
        };
        if winner.rule != ImageRule::Pin {
            faults.extend(replaced.and_then(|replaced| check_not_less_exact(replaced, winner)));
        }
    }
}

/// A warning when the winner lacks the tag or the digest that the replaced image had.
fn check_not_less_exact(replaced: &Reference, winner: &Candidate) -> Option<Diagnostic> {
    let image = &winner.image;
    let warning = if image.suffix().is_empty() && !replaced.suffix().is_empty() {
        Diagnostic::warning(
            Code::ImageDefaultUntagged,
            format!("`{image}` has no tag, so `latest` replaces `{replaced}`"),
        )
        .help("give it a tag or a digest")
    } else if image.digest().is_none() && replaced.digest().is_some() {
        Diagnostic::warning(
            Code::ImageDigestDropped,
            format!("`{image}` has no digest, and replaces `{replaced}`"),
        )
        .help("add the new image's digest, to keep it fixed")
    } else {
        return None;
    };
    Some(warning.at(&winner.located))
}
