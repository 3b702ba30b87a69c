//! Finding images by their shape, with no table of products, and writing them back.

mod addresses;
mod charts;
mod cursor;
mod declared;
mod field;
mod member;
mod names;
mod parts;
mod pod_specs;
mod prefixes;
mod pushes;
mod secrets;
mod shape;
mod shared;
mod surroundings;
mod walk;
mod words;
mod write;

pub(super) use charts::add_released_charts;
pub(super) use declared::{Declared, entries};
pub(super) use field::{ANY_NAME, Certainty, Doubt, Extent, Found, ImageField, Storage};
pub(super) use shape::PUBLIC_REGISTRIES;
pub(super) use write::write;

use crate::model::ImageSearch;
use crate::object::{Object, Reference};
use crate::yaml::Located;
use pod_specs::ImageVariables;
use std::collections::HashSet;
use std::rc::Rc;
use walk::{Finding, Walk};

/// Finds the images in the objects of one component.
pub(crate) struct FieldFinder {
    variables: ImageVariables,
    search: ImageSearch,
    declared: Rc<Declared>,
}

impl FieldFinder {
    /// `image_env` has the patterns of variables that hold images, beside `RELATED_IMAGE_*`.
    pub(super) fn new<'a>(
        image_env: impl Iterator<Item = &'a String>,
        search: ImageSearch,
        declared: Rc<Declared>,
    ) -> Self {
        Self {
            variables: ImageVariables::new(image_env),
            search,
            declared,
        }
    }

    pub fn is_image_variable(&self, name: &str) -> bool {
        self.variables.includes(name)
    }

    pub(super) fn find(&self, object: &Object) -> Found {
        let (mut images, pod_spec_strings) = pod_specs::find(object, &self.variables);
        images.retain(|field| !self.is_ignored(field, object));
        let mut doubts = Vec::new();
        for Finding {
            mut doubt,
            is_declared,
            ..
        } in Walk::run(object, &self.declared, &self.variables, &pod_spec_strings)
        {
            match (doubt.certainty, self.search) {
                (Certainty::Image, search) if is_declared || search == ImageSearch::Everywhere => {
                    images.push(doubt.field);
                    continue;
                }
                // The narrow search decides nothing about what is outside pod specs, so it reports all of it.
                (Certainty::Mention, ImageSearch::PodSpecs)
                    if doubt.field.text().contains([':', '@']) =>
                {
                    doubt.certainty = Certainty::SuspectIfInUse;
                }
                _ => {}
            }
            doubts.push(doubt);
        }
        Found { images, doubts }
    }

    /// Takes each suspect for an image that has a tag, and a repository which is `in_use` elsewhere. For the start of an
    /// image, its registry must be in use.
    pub(super) fn accept_suspects(&self, found: &mut Found, in_use: &HashSet<String>) {
        let is_in_use = |doubt: &mut Doubt| {
            let is_known = |image: Reference| {
                !image.suffix().is_empty() && in_use.contains(image.repository())
            };
            match doubt.certainty {
                Certainty::Suspect => doubt.field.reference().is_some_and(is_known),
                Certainty::ImageIfHostInUse => {
                    (doubt.field.reference()).is_some_and(|it| in_use.contains(it.registry()))
                }
                _ => false,
            }
        };
        if self.search == ImageSearch::Everywhere {
            found.images.extend(
                found
                    .doubts
                    .extract_if(.., is_in_use)
                    .map(|doubt| doubt.field),
            );
        }
    }

    pub(super) fn in_pod_specs(&self, object: &Object) -> Vec<ImageField> {
        let (mut images, _) = pod_specs::find(object, &self.variables);
        images.retain(|field| !self.is_ignored(field, object));
        images
    }

    fn is_ignored(&self, field: &ImageField, object: &Object) -> bool {
        let Storage::Key { holder, key } = &field.storage else {
            return false;
        };
        self.declared.ignores(field.text())
            || !self.declared.ignored_paths.is_empty()
                && self.declared.ignores_path(object, &holder.keys(&[key]))
    }

    /// Where `object` has an image, under either search, that it lacks when `unfilled` leaves out its parameters.
    pub fn supplied_image(
        &self,
        object: &Object,
        unfilled: impl FnOnce() -> Object,
    ) -> Option<Located> {
        let images_of = |object: &Object| {
            let Found { images, doubts } = self.find(object);
            let likely = doubts.into_iter().filter(|it| {
                matches!(
                    it.certainty,
                    Certainty::Image
                        | Certainty::ImageIfHostInUse
                        | Certainty::NamedSuspect
                        | Certainty::SwitchedOff
                        | Certainty::SetElsewhere
                )
            });
            images
                .into_iter()
                .chain(likely.map(|doubt| doubt.field))
                .filter(|field| field.evidence.is_some() && field.extent != Extent::Prefix)
                .collect()
        };
        let filled: Vec<ImageField> = images_of(object);
        let own: Vec<ImageField> = if filled.is_empty() {
            Vec::new()
        } else {
            images_of(&unfilled())
        };
        // A parameter may repeat an image that the manifest has, as that runs nothing new.
        let own: HashSet<&str> = own.iter().map(ImageField::text).collect();
        filled
            .into_iter()
            .find(|field| !own.contains(field.text()))
            .map(|field| field.located)
    }
}
