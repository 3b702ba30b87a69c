//! An image in several fields, variables or flags, such as `repository` and `tag`.

use super::cursor::{Cursor, MOST_PROPERTIES};
use super::field::{Certainty, Part, Parts};
use super::names::{self, Naming, has_word, is_one_of};
use super::shape::is_host;
use crate::object::Reference;
use std::collections::BTreeMap;
use std::ops::Range;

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
}

/// A value with a name: an entry of a mapping, a variable or a flag.
#[derive(Clone)]
pub(super) struct Member<'a> {
    pub name: &'a str,
    pub cursor: Cursor<'a>,
    /// The value's bytes, for a flag that shares its string with it.
    pub range: Option<Range<usize>>,
}

impl Member<'_> {
    fn text(&self) -> &str {
        let node = self.cursor.node;
        let text = if node.is_null() || node.as_bool().is_some() {
            ""
        } else {
            node.text().unwrap_or_default()
        };
        self.range
            .clone()
            .map_or(text, |range| text.get(range).unwrap_or_default())
    }

    fn part(&self) -> Part {
        Part {
            site: self.cursor.site(self.range.clone()),
            text: self.text().into(),
        }
    }
}

/// The members that make one image.
#[derive(Default)]
pub(super) struct Split<'a> {
    pub names: Vec<Member<'a>>,
    pub tag: Option<Member<'a>>,
    pub digest: Option<Member<'a>>,
}

impl Split<'_> {
    pub fn parts(&self) -> Parts {
        let is_bare = |digest: &Member<'_>| match digest.text() {
            "" => names::ends_with_word(digest.name, "sha"),
            text => !text.contains(':'),
        };
        let roles: Vec<_> = self
            .names
            .iter()
            .map(|member| role(member.name).map(|(role, _)| role))
            .collect();
        Parts {
            names: self.names.iter().map(Member::part).collect(),
            has_registry_and_repository: roles
                .starts_with(&[Some(Role::Registry), Some(Role::Repository)]),
            tag: self.tag.as_ref().map(Member::part),
            digest: self.digest.as_ref().map(Member::part),
            is_digest_bare: self.digest.as_ref().is_some_and(is_bare),
        }
    }

    /// Such as "`repository` and `tag`".
    pub fn listed(&self) -> String {
        let members = self
            .names
            .iter()
            .chain(&self.tag)
            .chain(&self.digest)
            .filter(|it| !it.text().is_empty());
        match members
            .map(|member| format!("`{}`", member.name))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [others @ .., last] if !others.is_empty() => {
                format!("{} and {last}", others.join(", "))
            }
            all => all.concat(),
        }
    }
}

impl Parts {
    pub fn name(&self) -> String {
        self.names
            .iter()
            .map(|part| part.text.trim_matches('/'))
            .collect::<Vec<_>>()
            .join("/")
    }

    /// The reference that the parts make.
    pub fn joined(&self) -> String {
        let [tag, digest] = [&self.tag, &self.digest]
            .map(|part| part.as_ref().map_or("", |part| part.text.as_str()));
        let before_tag = match tag {
            "" => "",
            _ if tag.starts_with("sha256:") => "@",
            _ => ":",
        };
        let before_digest = match digest {
            "" => "",
            _ if self.is_digest_bare => "@sha256:",
            _ => "@",
        };
        [&self.name(), before_tag, tag, before_digest, digest].concat()
    }
}

/// A quick test that most names fail. Every image has a member that passes it.
pub(super) fn may_name_repository(name: &str) -> bool {
    name == "newName"
        || names::may_mention_image(name)
        || name
            .as_bytes()
            .windows(3)
            .any(|letters| matches!(letters, b"epo" | b"EPO"))
}

/// A member's role, and the rest of its name, which the members of one image share.
fn role(name: &str) -> Option<(Role, String)> {
    let mut words: Vec<String> = names::words(name).map(str::to_ascii_lowercase).collect();
    let role = match (words.pop()?.as_str(), words.last().map(String::as_str)) {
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
        .filter_map(|group| assemble(holder, group))
        .collect()
}

fn assemble<'a>(
    holder: &Cursor<'a>,
    group: &[(Role, Member<'a>)],
) -> Option<(Split<'a>, Certainty)> {
    let any = |wanted| {
        group
            .iter()
            .find(|(role, _)| *role == wanted)
            .map(|(_, member)| member)
    };
    let set = |wanted| {
        group
            .iter()
            .find(|(role, it)| *role == wanted && !it.text().is_empty())
            .map(|(_, it)| it)
    };
    let is_image_mapping = holder
        .key()
        .is_some_and(|key| names::naming(key) == Naming::Exact);
    let repository = set(Role::Repository);
    let is_name_a_part = |name: &&Member<'_>| {
        is_image_mapping && !repository.is_some_and(|it| it.text().ends_with(name.text()))
    };
    let image = set(Role::Image).or(set(Role::Name).filter(is_name_a_part));
    let mut prefixes = [repository, set(Role::Registry)].into_iter().flatten();
    let last = image.or_else(|| repository.and(prefixes.next()))?;
    let own: Reference = last.text().parse().ok()?;

    let mut split = Split {
        names: vec![last.clone()],
        ..Split::default()
    };
    let mut has_host = !own.is_short();
    for prefix in prefixes.filter(|prefix| !prefix.text().contains("://")) {
        let is_registry = prefix
            .text()
            .split('/')
            .next()
            .is_some_and(|host| host.contains('.') && is_host(host));
        // Beside a whole image, a `repository` with no registry is more likely one of source code.
        if !has_host && (is_registry || own.suffix().is_empty() && !own.name().contains('/')) {
            split.names.insert(0, prefix.clone());
            has_host = is_registry;
        }
    }
    if !own.suffix().is_empty() {
        return (split.names.len() > 1).then_some((split, Certainty::Image));
    }
    split.tag = set(Role::Tag)
        .or(set(Role::Version))
        .or(any(Role::Tag))
        .cloned();
    split.digest = any(Role::Digest).cloned();
    if image.is_some() && split.names.len() == 1 && !own.name().contains('/') {
        inherit(holder, &mut split);
    }

    let is_named = image.is_some()
        || names::naming(holder.nearest_key()) != Naming::None
        || group
            .iter()
            .any(|(_, member)| has_word(member.name, "image"));
    let is_source_code = [holder.nearest_key(), last.name]
        .iter()
        .any(|name| has_word(name, "git github chart scm"))
        || ["chart", "branch"]
            .iter()
            .any(|key| holder.property(key).is_some());
    let has_path = split.names.len() > 1 || own.name().contains('/');
    let has_tag = [&split.tag, &split.digest]
        .into_iter()
        .flatten()
        .any(|member| !member.text().is_empty());
    let is_only_version = set(Role::Tag).is_none() && set(Role::Digest).is_none();
    let certainty = match (has_tag, is_named) {
        _ if !own.is_short() && !is_host(own.registry()) => return None,
        (_, false) if is_source_code => return None,
        // One string with no tag is judged like any other.
        (false, _) if image.is_some() && split.names.len() == 1 => return None,
        (false, true) => Certainty::NamedSuspect,
        (false, false) if split.tag.is_some() => Certainty::Suspect,
        (false, false) => return None,
        // `version` is also what charts, packages and machine images have.
        (true, true) if is_only_version && !has_path => Certainty::NamedSuspect,
        (true, false) if is_only_version && !has_host => return None,
        (true, false) if is_only_version || !has_path => Certainty::Suspect,
        (true, _) => Certainty::Image,
    };
    Some((split, certainty))
}

/// A bare name takes the registry, and the tag if it has none, that the mappings around it set for all their images.
fn inherit<'a>(holder: &Cursor<'a>, split: &mut Split<'a>) {
    const LEVELS: usize = 4;
    let around = std::iter::successors(holder.parent(), |cursor| cursor.parent()).take(LEVELS);
    let mappings = around
        .filter(|cursor| cursor.node.is_map() && cursor.node.entries().len() <= MOST_PROPERTIES);
    let members = mappings.flat_map(Cursor::children).filter_map(|cursor| {
        Some(Member {
            name: cursor.key()?,
            cursor,
            range: None,
        })
    });
    let members: Vec<Member<'a>> = members.filter(|member| !member.text().is_empty()).collect();
    let registry = members.iter().find(|member| {
        let is_prefix =
            member.text().split('/').next().is_some_and(is_host) && !member.text().contains("://");
        member.name == "hub"
            || is_prefix
                && is_one_of(
                    member.name,
                    "registry imageRegistry base prefix imagePrefix",
                )
    });
    let own_tag = split.tag.as_ref().filter(|tag| !tag.text().is_empty());
    if let Some((registry, tag)) =
        registry.zip(own_tag.or_else(|| members.iter().find(|member| member.name == "tag")))
    {
        split.tag = Some(tag.clone());
        split.names.insert(0, registry.clone());
    }
}
