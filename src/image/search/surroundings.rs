//! What the way to a string says about it: whose it is, and whether it only speaks of images.

use super::cursor::Cursor;
use super::field::{Certainty, Extent, ImageField, Storage};
use super::names::{Naming, ends_with_word, holds_mentions, is_mention, naming};
use super::pod_specs::never_pulls;
use crate::model::{GROUP, ImagePlace};
use crate::object::Object;
use crate::yaml::{Located, Node};

/// Records of what has been.
pub(super) fn is_off_limits(cursor: &Cursor<'_>) -> bool {
    let is_object = |node: &Node| node.get("apiVersion").is_some();
    match cursor.key() {
        Some("status") => cursor.parent().is_some_and(|parent| is_object(parent.node)),
        Some("apiVersion" | "managedFields" | "openAPIV3Schema") => true,
        key => key.is_some_and(|key| key.ends_with("last-applied-configuration")),
    }
}

/// `certainty`, unless the string stands where text selects or describes images.
pub(super) fn lowered(
    certainty: Certainty,
    field: &ImageField,
    cursor: &Cursor<'_>,
    object: &Object,
) -> Certainty {
    let is_rule_kind = ["ImagePolicy", "MirrorSet", "ContentSourcePolicy"].iter().any(|end| object.kind().ends_with(end))
// The controller chooses the images of a Blueprint or an Operand that is passed on to it.
|| object.group() == GROUP;
    let has_beside = |cursor: &Cursor<'_>, key| {
        cursor
            .parent()
            .is_some_and(|parent| parent.property(key).is_some())
    };
    let is_rule = |cursor: &Cursor<'_>| match cursor.key() {
        // A constraint's parameters, and the image that a kustomization replaces.
        Some("parameters") => has_beside(cursor, "match"),
        Some("name") => has_beside(cursor, "newName") || names_image_stream(cursor),
        // A list under this key has cases, each with what to run.
        Some("match") => cursor.node.is_map(),
        key => key.is_some_and(holds_mentions),
    };
    let is_switched_off = || {
        cursor
            .parent()
            .and_then(|parent| parent.property("enabled")?.as_bool())
            == Some(false)
    };
    if (certainty == Certainty::NamedSuspect || !field.is_whole()) && is_switched_off() {
        Certainty::SwitchedOff
    } else if is_injector_setting(cursor, object) {
        Certainty::NamedSuspect
    } else if is_rule_kind || is_mention(cursor.name()) || cursor.ancestors().any(is_rule) {
        Certainty::Mention
    } else if matches!(certainty, Certainty::Image | Certainty::Suspect)
        && cursor
            .ancestors()
            .take(3)
            .any(|it| it.key() == Some("output"))
    {
        // A build pushes to it.
        Certainty::NamedSuspect
    } else {
        certainty
    }
}

fn names_image_stream(name: &Cursor<'_>) -> bool {
    let kind = name.parent().and_then(|it| it.property("kind")?.as_str());
    kind.is_some_and(|kind| kind.starts_with("ImageStream"))
}

/// A chart's `global.imageRegistry` may outrank an image's own registry, and a kustomization's `name` only selects one.
pub(super) fn is_set_elsewhere(field: &ImageField, cursor: &Cursor<'_>) -> bool {
    let is_selector = cursor.key() == Some("name")
        && cursor.parent().is_some_and(|it| {
            it.property("newTag").is_some()
                || it.key().is_none() && it.nearest_key() == "images" && !field.is_whole()
        });
    let Storage::Parts(parts) = &field.storage else {
        return is_selector;
    };
    let global = cursor
        .ancestors()
        .filter_map(|it| it.property("global")?.str_at(&["imageRegistry"]))
        .find(|registry| !registry.is_empty());
    let is_joined = |registry| {
        parts
            .names
            .first()
            .is_some_and(|it| it.is_shared && it.text == registry)
    };
    is_selector || global.is_some_and(|registry| !is_joined(registry))
}

/// Whether the pull policy beside the image, or beside the mapping of its parts, is `Never`.
fn is_never_pulled(cursor: &Cursor<'_>, storage: &Storage) -> bool {
    let Some(holder) = cursor.parent() else {
        return false;
    };
    let is_only_image = |it: &Cursor<'_>| matches!(it.key(), Some("image" | "imageName"));
    let is_in_parts = matches!(storage, Storage::Parts(_));
    (is_only_image(cursor) || is_in_parts && matches!(cursor.key(), Some("repository" | "name")))
        && never_pulls(holder.node)
        || is_in_parts
            && is_only_image(holder)
            && holder.parent().is_some_and(|it| never_pulls(it.node))
}

/// A pod's annotation that is named like an image may tell a webhook what to inject.
fn is_injector_setting(cursor: &Cursor<'_>, object: &Object) -> bool {
    let keys: Vec<_> = cursor.ancestors().take(4).map(Cursor::key).collect();
    match keys.as_slice() {
        [Some(key), Some("annotations"), Some("metadata"), owner] => {
            naming(key) == Naming::Exact && (*owner == Some("template") || object.kind() == "Pod")
        }
        _ => false,
    }
}

/// The field at `cursor`. `word_name` is the name that the string itself gives the image.
pub(super) fn field(
    cursor: &Cursor<'_>,
    word_name: Option<&str>,
    storage: Storage,
    located: Located,
) -> ImageField {
    // A container's arguments and variables are at most three steps below it.
    let container = cursor
        .ancestors()
        .skip(1)
        .take(3)
        .find(|ancestor| ancestor.is_container());
    let flag = word_name
        .filter(|name| name.starts_with('-'))
        .or_else(|| cursor.flag());
    let variable = cursor.variable().filter(|_| {
        cursor
            .parent()
            .is_some_and(|it| ends_with_word(it.nearest_key(), "env"))
    });
    let is_argument = ends_with_word(cursor.nearest_key(), "args command arguments");
    let (place, variable) = match container {
        _ if variable.is_some() => (ImagePlace::Variable, variable),
        _ if is_argument => (ImagePlace::Argument, flag.filter(|flag| *flag != "-c")),
        Some(container)
            if cursor.key() == Some("image") && container.nearest_key() == "initContainers" =>
        {
            (ImagePlace::InitContainer, None)
        }
        Some(_)
            if cursor.key() == Some("image")
                && cursor.parent().is_some_and(Cursor::is_container) =>
        {
            (ImagePlace::Container, None)
        }
        _ => (ImagePlace::Field, None),
    };
    let container = container
        .and_then(|container| container.node.str_at(&["name"]))
        .unwrap_or_default()
        .into();
    ImageField {
        place,
        container,
        variable: variable.map(Into::into),
        is_never_pulled: is_never_pulled(cursor, &storage),
        ..ImageField::new(storage, cursor.named_path(), located)
    }
}

/// Why `field` is taken for an image: for its `name`, or else for its own shape.
pub(super) fn evidence(field: &ImageField, naming: Naming, name: &str) -> String {
    let is_own_name = field.variable.as_deref() == Some(name);
    match naming {
        Naming::Declared if is_own_name => format!("{} is declared to hold images", field.label()),
        Naming::Declared => format!("the path `{name}` is declared"),
        _ if field.extent == Extent::Prefix => {
            format!("{} holds the start of images' names", field.label())
        }
        Naming::None => format!(
            "{} holds a word with a registry, a path, and a tag or digest",
            field.label()
        ),
        _ if is_own_name => format!("{} is named like an image", field.label()),
        _ => format!("`{name}` is named like an image"),
    }
}
