//! The fields of built-in kinds that are known to hold images.

use super::cursor::{Cursor, MOST_PROPERTIES};
use super::field::{ImageField, Storage};
use super::words::words;
use crate::model::ImagePlace;
use crate::object::{CONTAINER_LISTS, FieldPath, Object, Reference};
use crate::yaml::Node;
use std::collections::HashMap;
use wildmatch::WildMatch;

/// The variables that are declared to hold images.
pub(super) struct ImageVariables(Vec<WildMatch>);

impl ImageVariables {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a String>) -> Self {
        Self(patterns.map(|pattern| WildMatch::new(pattern)).collect())
    }

    pub fn includes(&self, name: &str) -> bool {
        name.starts_with("RELATED_IMAGE_") || self.0.iter().any(|pattern| pattern.matches(name))
    }
}

/// The strings of these fields, by address and depth: an alias gives one node several places.
#[derive(Default)]
pub(super) struct PodSpecStrings(HashMap<(*const Node, usize), bool>);

impl PodSpecStrings {
    /// For a string of a pod spec: whether it is a list of images, which is left for the search to take apart.
    pub fn of(&self, cursor: &Cursor<'_>) -> Option<bool> {
        let may_be_known =
            matches!(cursor.key(), Some("image" | "value" | "reference")) && cursor.embedding == 0;
        may_be_known.then(|| {
            self.0
                .get(&(cursor.node, cursor.ancestors().count() - 1))
                .copied()
        })?
    }
}

struct Finder<'a> {
    object: &'a Object,
    variables: &'a ImageVariables,
    fields: Vec<ImageField>,
    pod_spec_strings: PodSpecStrings,
}

/// A mapping, with its path by positions and by names.
struct Holder<'a> {
    node: &'a Node,
    numbered: FieldPath,
    named: FieldPath,
}

pub(super) fn find(
    object: &Object,
    variables: &ImageVariables,
) -> (Vec<ImageField>, PodSpecStrings) {
    let mut finder = Finder {
        object,
        variables,
        fields: Vec::new(),
        pod_spec_strings: PodSpecStrings::default(),
    };
    let at = |path: FieldPath| {
        Some(Holder {
            node: path.get(&object.root)?,
            named: path.with_names(&object.root),
            numbered: path,
        })
    };
    for spec in object
        .pod_templates()
        .into_iter()
        .filter_map(|template| at(template.keys(&["spec"])))
    {
        finder.add_pod(&spec);
    }
    if object.is("operators.coreos.com", "ClusterServiceVersion")
        && let Some(spec) = at(FieldPath::default().keys(&["spec"]))
    {
        for related in spec.items("relatedImages", |_| true) {
            finder.add(
                &related,
                "image",
                ImagePlace::RelatedImage,
                name_of(related.node),
            );
        }
    }
    (finder.fields, finder.pod_spec_strings)
}

fn name_of(node: &Node) -> &str {
    node.get("name").and_then(Node::text).unwrap_or_default()
}

impl<'a> Holder<'a> {
    /// The `wanted` mappings in the list under `key`.
    fn items(&self, key: &'static str, wanted: impl Fn(&Node) -> bool) -> Vec<Holder<'a>> {
        let items = self
            .node
            .items_at(&[key])
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is_map() && wanted(item));
        let holders = items.map(|(index, node)| Holder {
            node,
            numbered: self.numbered.keys(&[key]).index(index),
            named: self.named.keys(&[key]).item(index, node),
        });
        holders.collect()
    }
}

impl Finder<'_> {
    fn add_pod(&mut self, spec: &Holder<'_>) {
        let places = [
            ImagePlace::InitContainer,
            ImagePlace::Container,
            ImagePlace::EphemeralContainer,
        ];
        for (list, place) in CONTAINER_LISTS.into_iter().zip(places) {
            for container in spec.items(list, |_| true) {
                self.add(&container, "image", place, name_of(container.node));
                let holds_image = |variable: &Node| {
                    self.variables.includes(name_of(variable))
                        && variable
                            .str_at(&["value"])
                            .is_some_and(|value| !value.is_empty())
                };
                for variable in container.items("env", holds_image) {
                    self.add(
                        &variable,
                        "value",
                        ImagePlace::Variable,
                        name_of(container.node),
                    );
                }
            }
        }
        for Holder {
            node,
            numbered,
            named,
        } in spec.items("volumes", |volume| volume.get("image").is_some())
        {
            if let Some(source) = node.get("image").filter(|source| source.is_map()) {
                let holder = Holder {
                    node: source,
                    numbered: numbered.keys(&["image"]),
                    named: named.keys(&["image"]),
                };
                self.add(&holder, "reference", ImagePlace::Volume, name_of(node));
            }
        }
    }

    fn add(&mut self, holder: &Holder<'_>, key: &'static str, place: ImagePlace, container: &str) {
        let value = holder.node.get(key).filter(|value| !value.is_null());
        let is_variable = place == ImagePlace::Variable;
        let is_list = is_variable && value.and_then(Node::as_str).is_some_and(is_list_of_images);
        self.pod_spec_strings.0.extend(value.map(|value| {
            (
                (
                    std::ptr::from_ref(value),
                    holder.numbered.segments().len() + 1,
                ),
                is_list,
            )
        }));
        if is_list {
            return;
        }
        let storage = Storage::Key {
            holder: holder.numbered.clone(),
            key,
        };
        let located = self.object.locate(holder.node);
        self.fields.push(ImageField {
            place,
            container: container.into(),
            variable: is_variable.then(|| name_of(holder.node).into()),
            is_never_pulled: never_pulls(holder.node),
            ..ImageField::new(
                storage,
                holder.named.keys(&[key]),
                located.of(value.unwrap_or(&Node::null())),
            )
        });
    }
}

/// For the mapping that holds an image.
pub(super) fn never_pulls(holder: &Node) -> bool {
    holder.entries().len() <= MOST_PROPERTIES
        && ["imagePullPolicy", "pullPolicy"]
            .iter()
            .any(|key| holder.str_at(&[key]) == Some("Never"))
}

/// Such as `3.9=quay.io/team/kafka:3.9` on each line.
fn is_list_of_images(text: &str) -> bool {
    let is_tagged = |text: &str| {
        text.parse::<Reference>()
            .is_ok_and(|image| !image.suffix().is_empty())
    };
    text.contains([',', '=', '\n', ' ']) && words(text).iter().any(|word| is_tagged(word.text))
}
