//! A place that holds an image, or may.

use crate::model::ImagePlace;
use crate::object::FieldPath;
use crate::yaml::Located;
use arcstr::Substr;
use std::ops::Range;

pub(crate) struct ImageField {
    pub storage: Storage,
    /// With the names of list items, so that it survives a reordering.
    pub path: FieldPath,
    pub place: ImagePlace,
    /// Empty outside containers.
    pub container: Substr,
    /// The name of the variable or flag.
    pub variable: Option<Substr>,
    /// Where it is written. Its node is the reference, or null where that is missing.
    pub located: Located,
    /// Why the search took it for an image. The fields of pod specs need no reason.
    pub evidence: Option<String>,
}

/// How to write another image in its place.
pub(crate) enum Storage {
    /// Under `key` of a mapping, which may not have that key yet.
    Key {
        holder: FieldPath,
        key: &'static str,
    },
    Text(Site),
    Parts(Box<Parts>),
}

/// A scalar, or some bytes of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    /// The position of each member on the way. They go on into YAML or JSON that a string holds.
    pub positions: Vec<usize>,
    pub range: Option<Range<usize>>,
}

pub(crate) struct Part {
    pub site: Site,
    pub text: String,
}

/// An image in several fields.
#[derive(Default)]
pub(crate) struct Parts {
    /// Joined by `/`. The last may have the tag and digest in it.
    pub names: Vec<Part>,
    /// The first name is a registry, and the second a repository that no other image shares.
    pub has_registry_and_repository: bool,
    pub tag: Option<Part>,
    pub digest: Option<Part>,
    /// The digest's field leaves out `sha256:`.
    pub is_digest_bare: bool,
}

/// How sure the search is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Certainty {
    Image,
    /// It is named like an image, but has no tag, or stands where it may not be pulled.
    NamedSuspect,
    /// The same, in a part that says `enabled: false`.
    SwitchedOff,
    Suspect,
    /// Another field gives it its registry or its name, so writing a whole image here would be wrong.
    SetElsewhere,
    /// It looks like much else, and counts only if it is one of the images in use.
    SuspectIfInUse,
    /// It stands in text that selects or describes images.
    Mention,
}

/// What the search did not take for an image.
pub(crate) struct Doubt {
    pub field: ImageField,
    pub certainty: Certainty,
}

impl Parts {
    pub fn all(&self) -> impl Iterator<Item = &Part> {
        self.names.iter().chain(&self.tag).chain(&self.digest)
    }

    pub fn has_tag_in_name(&self) -> bool {
        self.names
            .last()
            .and_then(|last| last.text.rsplit('/').next())
            .is_some_and(|end| end.contains(':'))
    }
}

impl ImageField {
    pub fn is_container(&self) -> bool {
        matches!(
            self.place,
            ImagePlace::Container | ImagePlace::InitContainer | ImagePlace::EphemeralContainer
        )
    }

    /// Whether a digest can be written beside the tag.
    pub fn holds_digest(&self) -> bool {
        match &self.storage {
            Storage::Parts(parts) => {
                parts.digest.is_some()
                    || parts.all().any(|part| part.text.contains("sha256:"))
                    || parts.has_tag_in_name()
            }
            _ => true,
        }
    }

    /// Empty where it is missing or not a string.
    pub fn text(&self) -> &str {
        self.located.node.as_str().unwrap_or_default()
    }

    /// For messages, such as "the container `web`".
    pub fn label(&self) -> String {
        match (&self.variable, self.place) {
            (Some(flag), ImagePlace::Argument) => format!("the flag `{flag}`"),
            (Some(variable), _) => format!("the variable `{variable}`"),
            (_, ImagePlace::Volume) => format!("the volume `{}`", self.container),
            (_, ImagePlace::RelatedImage) => format!("the related image `{}`", self.container),
            (_, ImagePlace::Argument) if !self.container.is_empty() => {
                format!("an argument of `{}`", self.container)
            }
            _ if self.is_container() && !self.container.is_empty() => {
                format!("the container `{}`", self.container)
            }
            _ => format!("`{}`", self.path),
        }
    }
}
