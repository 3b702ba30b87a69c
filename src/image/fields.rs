//! The fields of an object that hold images.

use crate::model::{Component, ImagePlace, Options};
use crate::object::{CONTAINER_LISTS, FieldPath, Object};
use crate::yaml::Node;
use arcstr::Substr;
use wildmatch::WildMatch;

pub(crate) struct ImageField {
    /// The mapping that holds the image, or would.
    pub holder: FieldPath,
    pub key: &'static str,
    pub place: ImagePlace,
    pub container: Substr,
    pub variable: Option<Substr>,
    /// The image, or null where it is missing.
    pub value: Node,
}

impl ImageField {
    pub fn is_container(&self) -> bool {
        matches!(self.place, ImagePlace::Container | ImagePlace::InitContainer | ImagePlace::EphemeralContainer)
    }

    /// For messages, such as "the container `web`".
    pub fn label(&self) -> String {
        match (&self.variable, self.place) {
            (Some(variable), _) => format!("the variable `{variable}`"),
            (_, ImagePlace::Volume) => format!("the volume `{}`", self.container),
            (_, ImagePlace::RelatedImage) => format!("the related image `{}`", self.container),
            _ => format!("the container `{}`", self.container),
        }
    }
}

pub(crate) struct FieldFinder {
    /// Variables that hold images, beside `RELATED_IMAGE_*`.
    patterns: Vec<WildMatch>,
}

/// The mappings in the list under `key`, each with its path.
fn members<'a>(
    parent: &'a Node,
    path: &'a FieldPath,
    key: &'static str,
) -> impl Iterator<Item = (&'a Node, impl Fn() -> FieldPath)> {
    let mappings = parent.items_at(&[key]).iter().enumerate().filter(|(_, item)| item.is_map());
    mappings.map(move |(index, item)| (item, move || path.keys(&[key]).index(index)))
}

fn name_of(node: &Node) -> &str {
    node.get("name").and_then(Node::text).unwrap_or_default()
}

fn field(node: &Node, holder: FieldPath, key: &'static str, place: ImagePlace, container: &str) -> ImageField {
    let value = node.get(key).cloned().unwrap_or_default();
    ImageField { holder, key, place, container: container.into(), variable: None, value }
}

impl FieldFinder {
    pub(super) fn new(component: &Component, options: &Options) -> Self {
        Self {
            patterns: component
                .image_env
                .iter()
                .chain(&options.image_env)
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
        }
    }

    pub fn fields(&self, object: &Object) -> Vec<ImageField> {
        let mut fields = Vec::new();
        for template in object.pod_templates() {
            let path = template.keys(&["spec"]);
            if let Some(spec) = path.get(&object.root) {
                self.add_pod(spec, &path, &mut fields);
            }
        }
        if let Some(spec) =
            object.root.get("spec").filter(|_| object.is("operators.coreos.com", "ClusterServiceVersion"))
        {
            for (related, path) in members(spec, &FieldPath::default().keys(&["spec"]), "relatedImages") {
                fields.push(field(related, path(), "image", ImagePlace::RelatedImage, name_of(related)));
            }
        }
        fields
    }

    fn add_pod(&self, spec: &Node, path: &FieldPath, fields: &mut Vec<ImageField>) {
        let places = [ImagePlace::InitContainer, ImagePlace::Container, ImagePlace::EphemeralContainer];
        for (list, place) in CONTAINER_LISTS.into_iter().zip(places) {
            for (container, path) in members(spec, path, list) {
                let (name, path) = (name_of(container), path());
                fields.push(field(container, path.clone(), "image", place, name));
                for (variable, path) in
                    members(container, &path, "env").filter(|(variable, _)| self.holds_image(variable))
                {
                    let found = field(variable, path(), "value", ImagePlace::Variable, name);
                    fields.push(ImageField { variable: Some(name_of(variable).into()), ..found });
                }
            }
        }
        for (volume, path) in members(spec, path, "volumes") {
            if let Some(source) = volume.get("image").filter(|source| source.is_map()) {
                fields.push(field(source, path().keys(&["image"]), "reference", ImagePlace::Volume, name_of(volume)));
            }
        }
    }

    pub fn is_image_variable(&self, name: &str) -> bool {
        name.starts_with("RELATED_IMAGE_") || self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    fn holds_image(&self, variable: &Node) -> bool {
        self.is_image_variable(name_of(variable)) && variable.str_at(&["value"]).is_some_and(|value| !value.is_empty())
    }
}
