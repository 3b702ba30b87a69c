//! Settings that hold only the start of an image: a registry, a prefix, or a repository with no tag.

use super::cursor::{Cursor, MOST_PROPERTIES};
use super::field::{ANY_NAME, Certainty, Extent};
use super::names::{self, Naming, ends_with_word, has_word, is_one_of};
use super::shape::{has_registry, is_file_name, is_host, is_known_registry, is_public_registry};
use crate::object::Reference;
use std::borrow::Cow;
use std::ops::Range;

/// Whether `text` is a registry outside the cluster, with or without a path.
pub(super) fn is_prefix(text: &str) -> bool {
    let text = text.trim_end_matches('/');
    let host = host_of(text);
    let probe = || [text, ANY_NAME].concat().parse::<Reference>();
    host.contains('.')
        && is_host(host)
        && !is_file_name(host)
        && !host.starts_with("127.")
        && !host.starts_with("0.")
        && probe().is_ok_and(|image| !image.is_in_cluster())
}

fn host_of(text: &str) -> &str {
    text.split('/').next().unwrap_or_default()
}

fn speaks_of_images(name: &str) -> bool {
    names::may_mention_image(name) || has_word(name, "container docker oci")
}

/// How sure it is that the software builds the names of images from `text`, the value of `name`.
pub(super) fn prefix_certainty(name: &str, text: &str) -> Option<Certainty> {
    const OTHER_REGISTRIES: &str = "schema service npm yarn maven pypi terraform model event iot git insecure \
        mirror login auth";
    const TARGETS: &str = "push output destination dest target cache";
    if !names::may_mention_registry(name)
        || !is_prefix(text)
        || has_word(name, OTHER_REGISTRIES)
        || is_for_something_else(name)
    {
        return None;
    }
    let mut words: Vec<String> = names::words(name).map(str::to_ascii_lowercase).collect();
    words.pop_if(|last| is_one_of(last, "override name path"));
    // A field for a host may not take the path that a mirror adds.
    let wants_host = words
        .pop_if(|last| is_one_of(last, "url uri host hostname server domain address endpoint"))
        .is_some();
    let is_for_images = speaks_of_images(name);
    let (host, has_path) = (host_of(text), text.trim_end_matches('/').contains('/'));
    let last = words.last()?;
    let is_setting = last.ends_with("registry")
        || last == "hub"
        || last == "prefix" && (is_for_images || has_word(name, "registry repo repository"))
        || is_one_of(last, "repository repo")
            && !has_path
            && (is_for_images || is_known_registry(host));
    let is_sure = is_for_images || is_known_registry(host) || has_path && words.len() == 1;
    match (is_setting, wants_host) {
        (false, _) => None,
        (true, true) if !names::may_mention_image(name) && !has_path => {
            (is_for_images || is_public_registry(host)).then_some(Certainty::Suspect)
        }
        _ if is_sure && !has_word(name, TARGETS) => Some(Certainty::Image),
        _ => Some(Certainty::Suspect),
    }
}

/// Whether a value with no tag is a key of Kubernetes, a bucket or a rule about registries, though its name speaks of
/// images.
pub(super) fn is_for_something_else(name: &str) -> bool {
    has_word(
        name,
        "label labels annotation annotations bucket allowed blocked denied trusted",
    )
}

/// Whether a scheme goes before `start` in `text`, or a tag after it.
pub(super) fn is_marked(start: &str, text: &str) -> bool {
    text.contains(&format!("://{start}")) || text.contains(&format!("{start}:"))
}

/// Whether only a name that fits a web address as well, such as `hub` or `IMAGE_URL`, speaks for the start of an image.
/// `text` is the string that holds it.
pub(super) fn rests_on_its_host(start: &str, name: &str, text: &str) -> bool {
    let host = host_of(start);
    if !is_prefix(start) || is_known_registry(host) || is_marked(start, text) {
        return false;
    }
    let is_for_web =
        (host.split('.').next()).is_some_and(|it| is_one_of(it, "www cdn static assets"));
    let is_for_images = speaks_of_images(name);
    let is_named = is_for_images && has_word(name, "registry repository repo hub prefix")
        || names::naming(name) == Naming::Exact && !ends_with_word(name, "url uri");
    is_for_web || !is_named
}

/// The same for a whole string, with the bytes of the prefix.
pub(super) fn in_setting(cursor: &Cursor<'_>, text: &str) -> Option<(Certainty, Range<usize>)> {
    let (name, prefix) = (setting_name(cursor), text.trim_end().trim_end_matches('/'));
    if let Some(certainty) = prefix_certainty(&name, prefix) {
        return Some((certainty, 0..prefix.len()));
    }
    if !names::may_mention_image(&name)
        || !ends_with_word(&name, "registry prefix hub")
        || is_for_something_else(&name)
    {
        return None;
    }
    // An account on Docker Hub may as well be a keyword, and a web address may not take a mirror's path.
    let bare = prefix.strip_prefix("https://").unwrap_or(prefix);
    let is_account = || {
        !is_one_of(bare, "true false none default internal local")
            && [bare, ANY_NAME]
                .concat()
                .parse()
                .is_ok_and(|it: Reference| it.is_short())
    };
    (is_prefix(bare) || bare == prefix && is_account())
        .then(|| (Certainty::Suspect, prefix.len() - bare.len()..prefix.len()))
}

/// With the key of its mapping, where its own says little, as in `registry: {url: ...}`.
pub(super) fn setting_name<'a>(cursor: &Cursor<'a>) -> Cow<'a, str> {
    match (cursor.key(), cursor.parent().and_then(Cursor::key)) {
        (Some(own @ ("url" | "host" | "server")), Some(holder)) => format!("{holder}.{own}").into(),
        _ => cursor.name().into(),
    }
}

/// Whether `image`, which has no tag, is surely a repository that the software pulls from.
pub(super) fn is_repository(name: &str, naming: Naming, image: &Reference) -> bool {
    if !image.suffix().is_empty() || is_file_name(image.name()) {
        return false;
    }
    if !has_registry(image) {
        return naming >= Naming::Exact && image.name().contains('/') && has_word(name, "base");
    }
    let is_named = has_word(name, "repository repositories repo")
        && ends_with_word(name, "repository repositories repo url");
    let has_account = image.name().matches('/').count() > 1;
    naming != Naming::None
        || is_named && is_known_registry(image.registry())
        || has_account && is_public_registry(image.registry())
}

/// These registries keep every repository under an account.
pub(super) fn is_account(image: &Reference) -> bool {
    is_one_of(image.registry(), "quay.io ghcr.io gcr.io") && image.name().matches('/').count() == 1
}

/// Whether the name itself says that a tag is added.
pub(super) fn names_a_repository(name: &str) -> bool {
    has_word(name, "base") || ends_with_word(name, "repository repo")
}

/// A registry's name also says whose login this is, or under which name the software itself is reached.
pub(super) fn is_login_or_own_name(cursor: &Cursor<'_>) -> bool {
    let has_password = |holder: &Cursor<'_>| {
        let entries = holder.node.entries().iter().take(MOST_PROPERTIES);
        entries
            .map(|entry| &entry.key)
            .any(|key| is_one_of(key, "password auth token username"))
    };
    let is_plain = !names::may_mention_image(cursor.name());
    let mut keys = cursor.ancestors().skip(1).take(3).filter_map(Cursor::key);
    is_plain
        && (cursor.parent().is_some_and(has_password)
            || keys
                .any(|key| ends_with_word(key, "ingress hosts hostnames expose credentials auths")))
}

/// What an `oci://` or `docker://` address holds. Oracle's cloud uses the first for other things.
pub(super) fn address_extent(text: &str, written: Extent) -> Option<Extent> {
    let image = text.parse::<Reference>();
    match (written, image) {
        (Extent::Prefix, _) => is_prefix(text).then_some(Extent::Prefix),
        (_, _) if !text.contains('/') && is_prefix(text) => {
            is_known_registry(text).then_some(Extent::Prefix)
        }
        (Extent::TagOnly, Ok(image)) if !image.suffix().is_empty() => Some(written),
        (_, Ok(image)) if has_registry(&image) && image.suffix().is_empty() => {
            Some(Extent::Repository)
        }
        (_, Ok(image)) if has_registry(&image) => Some(written),
        _ => None,
    }
}
