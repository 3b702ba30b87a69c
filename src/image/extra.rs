//! `image-extra`: images that only an operator knows. They are locked and copied, and written nowhere.

use super::search::{ImageField, Storage, entries};
use super::{Rules, read_reference};
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::model::{Configuration, ImageDecision, ImagePlace, ImagePrefix, ImageRule, Options};
use crate::object::{FieldPath, Reference};
use crate::yaml::{Located, Node};

pub(super) fn read(
    configuration: &Configuration,
    options: &Options,
    faults: &mut Vec<Diagnostic>,
) -> Vec<ImageField> {
    let mut extras: Vec<ImageField> = Vec::new();
    for (text, located) in entries(
        &Located::default(),
        &configuration.image_extra,
        &options.extra_image,
        faults,
    ) {
        let located = located.of(&Node::string(text.strip_prefix("oci://").unwrap_or(&text)));
        if read_reference(&located, faults).is_some()
            && extras.iter().all(|it| it.located.node != located.node)
        {
            extras.push(ImageField {
                place: ImagePlace::Extra,
                ..ImageField::new(Storage::Nowhere, FieldPath::default(), located)
            });
        }
    }
    extras
}

/// Where the software will look for `decision`'s image, if it makes that of `prefix`.
fn places_under(prefix: &ImagePrefix, decision: &ImageDecision) -> Vec<Reference> {
    let Ok(image) = decision.from.parse::<Reference>() else {
        return Vec::new();
    };
    // The software may or may not add Docker Hub's `library/`, unless the entry shows which.
    let short = image
        .normalized()
        .replacen("docker.io/library/", "docker.io/", 1);
    let spellings = if decision.from.starts_with(&prefix.from) {
        vec![image.as_str()]
    } else {
        vec![image.normalized(), &short]
    };
    let rests = spellings
        .into_iter()
        .filter_map(|it| it.strip_prefix(&prefix.from));
    let rests = rests.filter(|rest| rest.is_empty() || rest.starts_with(['/', ':', '@']));
    rests
        .filter_map(|rest| [&prefix.to, rest].concat().parse().ok())
        .collect()
}

/// Whether the software can make the image of `decision` by completing `prefix`.
pub(super) fn completes(prefix: &ImagePrefix, decision: &ImageDecision) -> bool {
    !places_under(prefix, decision).is_empty()
}

impl Rules {
    /// The extra images, where there are no manifests.
    pub fn resolve_extras(&self, faults: &mut Vec<Diagnostic>) -> Vec<ImageDecision> {
        let decide = |field| self.decide_unwritten(field, "", &[], faults);
        self.extras.iter().flat_map(decide).collect()
    }

    /// Decides images that no field holds. A mirrored prefix is one rule's work, while an image under it may meet
    /// another rule or gain `library/`. Such an image is copied to where the prefix leads, too.
    pub(super) fn decide_unwritten(
        &self,
        field: &ImageField,
        object: &str,
        prefixes: &[ImagePrefix],
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<ImageDecision> {
        let mut candidates = self.candidates(field, field.reference(), Default::default());
        candidates.overrides.clear();
        let Some((decision, _)) = self.decide(&candidates, object, &|_| false, faults) else {
            return Vec::new();
        };
        let mirrored = prefixes.iter().filter(|prefix| prefix.from != prefix.to);
        let places = Vec::from_iter(mirrored.flat_map(|prefix| places_under(prefix, &decision)));
        let is_reached = !places.is_empty()
            || prefixes
                .iter()
                .any(|prefix| is_in_repository(&decision.to, &prefix.to));
        if !is_reached && decision.to != decision.from {
            let message = format!(
                "no manifest names `{}`, so a node pulls it under that name",
                decision.from
            );
            faults.push(
                Diagnostic::note(Code::ImageNotRewritten, message)
                    .fix(Fix::RedirectOnNodes)
                    .at(&field.located),
            );
        }
        let mut decisions = vec![decision.clone()];
        for place in places {
            if decisions
                .iter()
                .all(|known| known.to.parse().as_ref() != Ok(&place))
            {
                let mut copy = decision.clone();
                copy.to = place.to_string();
                for step in copy
                    .steps
                    .iter_mut()
                    .filter(|step| step.rule == ImageRule::Mirror)
                {
                    (step.image, step.reason) = (
                        place.to_string(),
                        "the mirror of the prefix that it is under".into(),
                    );
                }
                decisions.push(copy);
            }
        }
        decisions
    }
}

/// In any spelling.
fn is_in_repository(image: &str, repository: &str) -> bool {
    let [image, repository] = [image, repository].map(|text| text.parse::<Reference>().ok());
    image
        .zip(repository)
        .is_some_and(|(image, repository)| repository.covers(&image))
}
