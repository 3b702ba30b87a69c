//! The images of one pod, under rules that serve a whole cluster. An override need not match in any one pod.

use super::Rules;
use super::binding::ResolvedBinding;
use super::search::{FieldFinder, write};
use super::usage::{ambiguity, version_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ImageDecision, ImagePlace, ImageSearch};
use crate::object::Object;
use std::collections::{BTreeMap, BTreeSet};

/// For the position of each override that matched, the tags and digests that it replaces.
#[derive(Default)]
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
}

impl Rules {
    /// Only what a node pulls counts. An image that the pod hands to other pods is fitted when those are admitted.
    pub fn resolve_pod(
        &self,
        pod: &mut Object,
        faults: &mut Vec<Diagnostic>,
    ) -> (Vec<ImageDecision>, OverrideUse) {
        let finder = FieldFinder::new(
            std::iter::empty(),
            ImageSearch::PodSpecs,
            self.declared.clone(),
        );
        let mut fields = finder.in_pod_specs(pod);
        // Istio's injector replaces `auto`.
        fields.retain(|field| field.place != ImagePlace::Variable && field.text() != "auto");
        let id = pod.id().to_string();
        let (mut images, mut used, mut results) = (Vec::new(), OverrideUse::default(), Vec::new());
        for field in &fields {
            let candidates =
                self.candidates(field, field.text().parse().ok(), ResolvedBinding::default());
            for (position, found) in &candidates.overrides {
                let replaced = candidates
                    .written
                    .iter()
                    .filter(|image| found.result_for(Some(image)) != **image);
                used.0
                    .entry(*position)
                    .or_default()
                    .extend(replaced.map(version_of));
            }
            if let Some((decision, [_, image])) = self.decide(&candidates, &id, &|_| false, faults)
            {
                images.push(decision);
                results.push((field, image.to_string()));
            }
        }
        write(pod, &results, faults);
        (images, used)
    }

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
                            .help("correct or remove it"),
                    )
                },
                |tags| ambiguity(found, tags),
            );
            faults.extend(fault.map(|fault| fault.at(&found.key_located)));
        }
        unused
    }
}
