//! Named default images, from any of the files that operators ship them in.

use super::read_reference;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate};
use crate::object::Reference;
use crate::yaml::{Located, Source, read_value};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

pub(super) struct Entry {
    /// `None` when it is not valid, which has been reported. The name still counts as known.
    pub image: Option<Reference>,
    pub located: Located,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    entries: BTreeMap<String, Entry>,
    /// Names, by normalized reference and by repository.
    by_reference: HashMap<String, Vec<String>>,
    by_repository: HashMap<String, Vec<String>>,
}

impl Catalogue {
    /// Reads `files`, then `inline`, then `last`. A later entry replaces an earlier one of its name.
    pub fn read(
        files: &[Rc<Source>],
        inline: &Located,
        last: Option<&Rc<Source>>,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut catalogue = Self::default();
        files
            .iter()
            .for_each(|file| catalogue.add_file(file, faults));
        // Values of the wrong type have been reported with the Blueprint.
        for entry in inline
            .node
            .entries()
            .iter()
            .filter(|entry| entry.value.as_str().is_some())
        {
            catalogue.add(&entry.key, inline.of(&entry.value), faults);
        }
        last.into_iter()
            .for_each(|file| catalogue.add_file(file, faults));
        for (name, entry) in &catalogue.entries {
            if let Some(image) = &entry.image {
                catalogue
                    .by_reference
                    .entry(image.normalized().into())
                    .or_default()
                    .push(name.clone());
                catalogue
                    .by_repository
                    .entry(image.repository().into())
                    .or_default()
                    .push(name.clone());
            }
        }
        catalogue
    }

    fn add(&mut self, name: &str, located: Located, faults: &mut Vec<Diagnostic>) {
        self.entries.insert(
            name.into(),
            Entry {
                image: read_reference(&located, faults),
                located,
            },
        );
    }

    fn add_file(&mut self, source: &Rc<Source>, faults: &mut Vec<Diagnostic>) {
        let known_faults = faults.len();
        let file = read_value(source, faults);
        let embedded = file.keys(&["data", "images.json"]);
        match file.node.get("apiVersion").and(file.node.str_at(&["kind"])) {
            Some("ImageStream") => self.add_image_stream(&file, faults),
            Some("ConfigMap") if embedded.node.as_str().is_some() => self.add_file(&embedded.embedded(), faults),
            None if file.node.is_map() => {
                file.node.entries().iter().for_each(|entry| self.add(&entry.key, file.of(&entry.value), faults));
            }
            _ if faults.len() > known_faults => {}
            _ => faults.push(
                Diagnostic::error(Code::ImageCatalogueInvalid, "this is not a catalogue")
                    .help(
                        "give a map of names to images, a ConfigMap with the key `images.json`, or `image-references`",
                    )
                    .at(&file),
            ),
        }
    }

    fn add_image_stream(&mut self, file: &Located, faults: &mut Vec<Diagnostic>) {
        let mut seen: HashMap<&str, Located> = HashMap::new();
        let tags = file.node.items_at(&["spec", "tags"]).iter();
        for tag in tags.filter(|tag| tag.str_at(&["from", "kind"]) == Some("DockerImage")) {
            let name = tag
                .get("name")
                .and_then(|name| name.text())
                .unwrap_or_default();
            let located = file.of(tag).keys(&["from", "name"]);
            // OpenShift itself is inconsistent about which of two tags with one name counts.
            if let Some(earlier) = seen
                .insert(name, located.clone())
                .filter(|earlier| earlier.node != located.node)
            {
                let message = format!(
                    "the tag `{name}` has another image at {}",
                    earlier.location()
                );
                faults.push(
                    Diagnostic::error(Code::ImageCatalogueInvalid, message)
                        .help("remove one")
                        .at(&located),
                );
            }
            self.add(name, located, faults);
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<(&str, &Entry)> {
        self.entries
            .get_key_value(name)
            .map(|(name, entry)| (name.as_str(), entry))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &Reference> {
        self.entries
            .values()
            .filter_map(|entry| entry.image.as_ref())
    }

    /// The entries that have exactly this image, or else those that have its repository.
    pub(super) fn entries_for(&self, image: &Reference) -> &[String] {
        let found = self
            .by_reference
            .get(image.normalized())
            .or_else(|| self.by_repository.get(image.repository()));
        found.map(Vec::as_slice).unwrap_or_default()
    }

    /// A fault unless `name` is an entry.
    pub(super) fn check_name(&self, name: &str) -> Option<Diagnostic> {
        (!self.entries.contains_key(name)).then(|| {
            Diagnostic::error(
                Code::ImageNameUnknown,
                format!("the catalogue has no image named `{name}`"),
            )
            .fix(Fix::AddToCatalogue)
            .suggest(name, self.names())
        })
    }
}
