//! An image in several fields, variables or flags, such as `repository` and `tag`.

use super::cursor::Cursor;
use super::field::{Certainty, Extent, Part, Parts};
use super::member::Member;
use super::names::{self, Naming, has_word, is_one_of};
use super::prefixes::{is_account, is_prefix};
use super::shape::{is_host, is_known_registry};
use super::shared;
use crate::object::Reference;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Registry,
    Repository,
    Image,
    /// Part of the image only where the mapping itself is named like one.
    Name,
    Tag,
    Version,
    Digest,
    DigestSwitch,
    /// It follows the tag.
    Variant,
    /// It follows the tag or the name, and only the software knows which.
    Suffix,
}

/// The members that make one image.
pub(super) struct Split<'a> {
    /// Those of its names that are its own.
    pub names: Vec<Member<'a>>,
    pub parts: Parts,
    pub extent: Extent,
}

impl<'a> Split<'a> {
    pub fn new(
        names: Vec<Member<'a>>,
        tag: Option<&Member<'_>>,
        digest: Option<&Member<'_>>,
        extent: Extent,
    ) -> Self {
        let is_bare = |digest: &Member<'_>| match digest.text() {
            "" => names::ends_with_word(digest.name, "sha"),
            text => !text.contains(':'),
        };
        let roles = names
            .iter()
            .map(|member| role(member.name).map(|(role, _)| role));
        let parts = Parts {
            names: names.iter().map(Member::part).collect(),
            has_registry_and_repository: roles
                .take(2)
                .eq([Some(Role::Registry), Some(Role::Repository)]),
            tag: tag.map(Member::part),
            digest: digest.map(Member::part),
            is_digest_bare: digest.is_some_and(is_bare),
            ..Parts::default()
        };
        Self {
            names,
            parts,
            extent,
        }
    }
}

/// A quick test that most names fail. Every image has a member that passes it.
pub(super) fn may_name_repository(name: &str) -> bool {
    let is_telling =
        |letters: &[u8]| names::is_of_image(letters) || matches!(letters, b"epo" | b"EPO");
    name == "newName" || name.as_bytes().windows(3).any(is_telling)
}

/// A member's role, and the rest of its name, which the members of one image share.
fn role(name: &str) -> Option<(Role, String)> {
    let mut words: Vec<String> = names::words(name).map(str::to_ascii_lowercase).collect();
    if words.len() > 1 && has_word(name, "repo repository registry") {
        words.pop_if(|last| last == "url");
    }
    let role = match (words.pop()?.as_str(), words.last().map(String::as_str)) {
        ("digest", Some("use" | "enable" | "pin")) | ("enabled", Some("digest")) => {
            words.pop();
            Role::DigestSwitch
        }
        ("suffix" | "variant", Some("tag")) => {
            words.pop();
            Role::Variant
        }
        ("variant", _) => Role::Variant,
        ("suffix", _) => Role::Suffix,
        ("registry" | "hub", _) => Role::Registry,
        ("repository" | "repo", _) => Role::Repository,
        ("image", _) | ("name", Some("image" | "new")) => Role::Image,
        ("name", None) => Role::Name,
        ("tag", _) => Role::Tag,
        ("version", _) => Role::Version,
        ("digest" | "sha", _) => Role::Digest,
        _ => return None,
    };
    words.retain(|word| !is_one_of(word, "image default new base"));
    Some((role, words.join(" ")))
}

/// The images that the members of `holder` make together.
pub(super) fn find<'a>(
    holder: &Cursor<'a>,
    members: Vec<Member<'a>>,
) -> Vec<(Split<'a>, Certainty)> {
    let mut groups: BTreeMap<String, Vec<(Role, Member<'a>)>> = BTreeMap::new();
    for member in members
        .into_iter()
        .filter(|member| member.cursor.node.text().is_some())
    {
        if let Some((role, stem)) = role(member.name) {
            groups.entry(stem).or_default().push((role, member));
        }
    }
    groups
        .values()
        .filter_map(|group| assemble(holder, &Group(group)))
        .collect()
}

/// The members whose names differ only in their roles.
struct Group<'a, 'b>(&'b [(Role, Member<'a>)]);

impl<'a, 'b> Group<'a, 'b> {
    fn all(&self, wanted: Role) -> impl Iterator<Item = &'b Member<'a>> {
        let members = self.0.iter().filter(move |(role, _)| *role == wanted);
        members.map(|(_, member)| member)
    }

    fn any(&self, role: Role) -> Option<&'b Member<'a>> {
        self.all(role).next()
    }

    fn set(&self, role: Role) -> Option<&'b Member<'a>> {
        self.all(role).find(|member| !member.text().is_empty())
    }

    /// The member that ends the image's name, if that is not the repository.
    fn image(&self, holder: &Cursor<'_>) -> Option<&'b Member<'a>> {
        let repository = self.set(Role::Repository).map(Member::text);
        let is_named = |key: &str| names::naming(key) == Naming::Exact;
        let is_a_part = |name: &&Member<'_>| match (holder.key(), repository) {
            // In a list, a name tells the items apart. Under a key of its own, it has no such use.
            (None, _) => false,
            (_, Some(repository)) if repository.ends_with(name.text()) => false,
            (Some(key), None) => is_named(key),
            (Some(key), Some(repository)) => {
                let has_registry = || {
                    self.set(Role::Registry).is_some() || shared::registry(holder, false).is_some()
                };
                is_named(key)
                    || holder.parent().and_then(Cursor::key).is_some_and(is_named)
                    || !repository.contains('/') && has_registry()
            }
        };
        self.set(Role::Image)
            .or(self.set(Role::Name).filter(is_a_part))
    }

    /// The members of the name, in order, and whether they start with a registry.
    fn names(&self, image: Option<&Member<'a>>) -> Option<(Vec<Member<'a>>, Reference, bool)> {
        let repository = self.set(Role::Repository);
        let mut prefixes = [repository, self.set(Role::Registry)].into_iter().flatten();
        let last = image.or_else(|| repository.and(prefixes.next()))?;
        let own: Reference = last.text().parse().ok()?;
        // A registry, or an account in one, is only the start of names.
        let has_tag = self.set(Role::Tag).or(self.set(Role::Digest)).is_some();
        if image.is_none()
            && !has_tag
            && (is_account(&own) || !own.name().contains('/') && is_prefix(last.text()))
        {
            return None;
        }
        let (mut names, mut has_host) = (vec![last.clone()], !own.is_short());
        for prefix in prefixes.filter(|prefix| !prefix.text().contains("://")) {
            let is_registry = prefix
                .text()
                .split('/')
                .next()
                .is_some_and(|host| host.contains(['.', ':']) && is_host(host));
            // Beside a whole image, a `repository` with no registry is more likely one of source code.
            if !has_host && (is_registry || own.suffix().is_empty() && !own.name().contains('/')) {
                names.insert(0, prefix.clone());
                has_host = is_registry;
            }
        }
        Some((names, own, has_host))
    }
}

fn assemble<'a>(holder: &Cursor<'a>, group: &Group<'a, '_>) -> Option<(Split<'a>, Certainty)> {
    let image = group.image(holder);
    let (names, own, mut has_host) = group.names(image)?;
    if !own.suffix().is_empty() {
        return (names.len() > 1).then(|| {
            (
                Split::new(names, None, None, Extent::Whole),
                Certainty::Image,
            )
        });
    }
    let last_name = names.last()?.name;
    let is_named = image.is_some()
        || names::naming(holder.nearest_key()) != Naming::None
        || group
            .0
            .iter()
            .any(|(_, member)| has_word(member.name, "image"));
    let tag = group
        .set(Role::Tag)
        .or(group.set(Role::Version))
        .or(group.any(Role::Tag));
    let is_one_string = image.is_some() && names.len() == 1;
    let mut split = Split::new(names, tag, group.any(Role::Digest), Extent::Whole);
    let parts = &mut split.parts;
    parts.digest_switch = group.any(Role::DigestSwitch).and_then(Member::switch);
    let mut variant = group.set(Role::Variant).map(Member::part);
    let has_own_tag = tag.is_some_and(|tag| !tag.text().is_empty());
    let is_bare = is_one_string && !own.name().contains('/');
    // One string with a path is whole, or else nothing says whether a registry goes before it.
    if is_named && !has_host && (is_bare || !is_one_string) {
        let registry = shared::registry(holder, is_bare);
        let has_tag = || has_own_tag || shared::tag(holder).is_some();
        if let Some(registry) = registry.filter(|_| !holder.is_container() || has_tag()) {
            (has_host, parts.has_registry_and_repository) = (true, false);
            parts.names.insert(0, registry);
        }
    }
    // What sets a hub for a bare name sets its tag and variant too.
    if image.is_some() && parts.names.len() > 1 && !own.name().contains('/') {
        variant = variant.or_else(|| shared::variant(holder));
        if !has_own_tag {
            parts.tag = shared::tag(holder).or(parts.tag.take());
        }
    } else if !has_own_tag && has_word(last_name, "base") {
        parts.tag = shared::version(holder).or(parts.tag.take());
    } else if !has_own_tag && group.any(Role::Tag).or(group.any(Role::Version)).is_some() {
        parts.tag = shared::default_tag(holder, &parts.name()).or(parts.tag.take());
    }
    parts.tag_suffix = tag_suffix(parts.tag.as_ref(), variant.as_ref());

    let is_source_code = [holder.nearest_key(), last_name]
        .iter()
        .any(|name| has_word(name, "git github chart scm"))
        || ["chart", "branch"]
            .iter()
            .any(|key| holder.property(key).is_some());
    let has_path = parts.names.len() > 1 || own.name().contains('/');
    let has_tag = parts.joined() != parts.name();
    let is_only_version = group.set(Role::Tag).is_none()
        && group.set(Role::Digest).is_none()
        && parts
            .tag
            .as_ref()
            .is_none_or(|tag| !has_word(&tag.name, "tag"));
    let certainty = match (has_tag, is_named) {
        _ if !own.is_short() && !is_host(own.registry()) => return None,
        (_, false) if is_source_code => return None,
        // One string with no tag is judged like any other.
        (false, _) if is_one_string && parts.names.len() == 1 => return None,
        (false, true) if has_host || has_path && image.is_none() => Certainty::Image,
        (false, true) => Certainty::NamedSuspect,
        (false, false) if parts.tag.is_some() => Certainty::Suspect,
        (false, false) => return None,
        // `version` is also what charts, packages and machine images have.
        (true, true) if is_only_version && !has_path => Certainty::NamedSuspect,
        (true, false)
            if is_only_version && !has_host && (!has_path || holder.key() != Some("spec")) =>
        {
            return None;
        }
        (true, false) if !own.is_short() && is_known_registry(own.registry()) => Certainty::Image,
        (true, false) if is_only_version || !has_path => Certainty::Suspect,
        (true, _) => Certainty::Image,
    };
    if !has_tag || group.set(Role::Suffix).is_some() {
        split.extent = Extent::Repository;
    }
    Some((split, certainty))
}

/// What `variant` adds to `tag`.
fn tag_suffix(tag: Option<&Part>, variant: Option<&Part>) -> String {
    let Some((tag, variant)) = tag.zip(variant) else {
        return String::new();
    };
    let suffix = if variant.text.starts_with(['-', '_', '.']) {
        variant.text.clone()
    } else {
        format!("-{}", variant.text)
    };
    let adds_nothing = variant.text == "default"
        || tag.text.is_empty()
        || tag.text.contains(':')
        || tag.text.ends_with(&suffix);
    if adds_nothing { String::new() } else { suffix }
}
