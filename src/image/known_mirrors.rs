//! Both kinds of mirror, for questions about an image that no manifest holds.

use super::mirror_sets::MirrorSets;
use super::mirrors::Mirrors;
use crate::model::{Configuration, Options};
use crate::object::{Context, Reference};

pub(crate) struct KnownMirrors {
    rules: Mirrors,
    sets: MirrorSets,
}

impl KnownMirrors {
    /// The plan reports the faults in them.
    pub fn read(configuration: &Configuration, context: &Context, options: &Options) -> Self {
        Self {
            rules: Mirrors::read(&configuration.mirrors, &options.mirror, &mut Vec::new()),
            sets: MirrorSets::read(context, &mut Vec::new()),
        }
    }

    /// Whether `image` names a mirror.
    pub fn hold(&self, image: &Reference) -> bool {
        self.rules.hold(image) || self.sets.hold(image)
    }

    /// The repositories in which mirrors keep their copies of `image`, by tag or by digest.
    pub fn copies_of(&self, image: &Reference) -> Vec<String> {
        let suffixes = [":latest".to_owned(), format!("@sha256:{}", "0".repeat(64))];
        let probes = suffixes
            .iter()
            .filter_map(|suffix| [image.name(), suffix].concat().parse::<Reference>().ok());
        let mut copies = Vec::new();
        for probe in probes {
            copies.extend(self.rules.rewrite(&probe).and_then(|(_, copy)| copy.ok()));
            copies.extend(
                self.sets
                    .route(&probe)
                    .into_iter()
                    .flat_map(|route| route.mirrors),
            );
        }
        copies.iter().map(|copy| copy.repository().into()).collect()
    }
}
