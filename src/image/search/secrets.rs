//! Images in Secrets. Only the reference itself may be shown, so less is taken for one, and less is said about it.

use super::cursor::Cursor;
use super::field::{Certainty, ImageField};
use super::names::{Naming, has_word};
use super::shape::{has_registry, has_version, is_known_registry};
use crate::model::ImagePlace;
use crate::yaml::Node;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// The built-in types hold logins, keys, and Helm's records of what has been.
pub(super) fn may_hold_settings(secret: &Node) -> bool {
    let kind = secret.str_at(&["type"]).unwrap_or_default();
    !kind.contains("kubernetes.io/") && !kind.starts_with("helm.sh/")
}

pub(super) fn decode(text: &str) -> Option<String> {
    String::from_utf8(STANDARD.decode(text.replace(['\n', '\r'], "")).ok()?).ok()
}

pub(super) fn encode(text: &str) -> String {
    STANDARD.encode(text)
}

/// A Secret's `data` as text, with each entry in its place.
pub(super) fn decoded(data: &Node) -> Node {
    Node::map(data.entries().iter().map(|entry| {
        let text = entry.value.as_str().and_then(decode);
        (
            entry.key.clone(),
            text.map_or_else(Node::null, Node::string),
        )
    }))
}

/// `user:password` is a valid reference too.
pub(super) fn may_be_shown(
    field: &ImageField,
    certainty: Certainty,
    naming: Naming,
    name: &str,
) -> bool {
    const CREDENTIALS: &str =
        "password passwd pass token secret key auth credential credentials dsn";
    let has_sure_shape = || {
        field.reference().is_some_and(|image| {
            let has_path = image.name().contains('/');
            has_registry(&image)
                && is_known_registry(image.registry())
                && image.name().matches('/').count() > 1
                || has_version(&image)
                    && (has_registry(&image) || has_path && naming == Naming::Loose)
        })
    };
    match certainty {
        Certainty::Mention | Certainty::SuspectIfInUse | Certainty::SwitchedOff => false,
        // A link may have a token in its path.
        Certainty::ImageIfHostInUse if has_word(name, "url uri") => false,
        _ if has_word(name, CREDENTIALS) => {
            naming >= Naming::Exact && (has_sure_shape() || field.text().contains('/'))
        }
        _ => naming >= Naming::Exact || has_sure_shape(),
    }
}

/// Makes `field` tell only the key that it is under. `section` is the Secret's `data` or `stringData`, as written.
pub(super) fn conceal(field: &mut ImageField, section: &Cursor<'_>) -> Option<()> {
    let depth = section.ancestors().count();
    let position = *field.storage.site()?.positions.get(depth - 1)?;
    let value = section.children().nth(position)?;
    if section.key() == Some("data") {
        for site in field.storage.sites_mut() {
            site.base64_depth = Some(depth);
        }
    }
    field.shares_path = true;
    field.path = value.named_path();
    field.located = value.located().of(&Node::string(field.text()));
    (field.place, field.container, field.variable) = (ImagePlace::Field, "".into(), None);
    field.evidence = Some("a value of the Secret holds it".into());
    Some(())
}
