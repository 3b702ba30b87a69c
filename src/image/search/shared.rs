//! The registry, tag and variant that the mappings around an image set for all of their images.

use super::cursor::{Cursor, MOST_PROPERTIES};
use super::field::Part;
use super::member::Member;
use super::names::is_one_of;
use super::shape::{is_file_name, is_host};

/// Mappings whose settings hold for their neighbours too.
pub(super) const FOR_NEIGHBOURS: [&str; 2] = ["global", "defaults"];

/// The nearest setting under one of `keys` that `accepts` takes.
fn nearest(
    holder: &Cursor<'_>,
    levels: usize,
    keys: &str,
    accepts: impl Fn(&str) -> bool,
) -> Option<Part> {
    let within = |mapping: &Cursor<'_>| {
        let members = mapping.children().filter_map(Member::of_entry);
        let mut settings = members.filter(|it| is_one_of(it.name, keys));
        let setting = settings.find(|it| !it.text().is_empty() && accepts(it.text()))?;
        Some(Part {
            is_shared: true,
            ..setting.part()
        })
    };
    let around = holder.ancestors().take(levels + 1).enumerate();
    around
        .filter(|(_, it)| it.node.is_map() && it.node.entries().len() <= MOST_PROPERTIES)
        .find_map(|(level, mapping)| {
            let own = if level == 0 { None } else { within(mapping) };
            own.or_else(|| {
                FOR_NEIGHBOURS
                    .iter()
                    .find_map(|key| within(&mapping.child(key)?))
            })
        })
}

const LEVELS: usize = 4;

/// A `hub` or a prefix goes only before a bare name. A registry also goes before a path.
pub(super) fn registry(holder: &Cursor<'_>, is_bare: bool) -> Option<Part> {
    let has_host = |text: &str| {
        let host = text.split('/').next().unwrap_or_default();
        is_host(host) && !is_file_name(host) && !text.contains("://")
    };
    if !is_bare {
        return nearest(holder, LEVELS, "registry imageRegistry", has_host);
    }
    nearest(
        holder,
        LEVELS,
        "hub registry imageRegistry base prefix imagePrefix",
        has_host,
    )
    .or_else(|| nearest(holder, LEVELS, "hub", |_| tag(holder).is_some()))
}

pub(super) fn tag(holder: &Cursor<'_>) -> Option<Part> {
    nearest(holder, LEVELS, "tag imageTag", |_| true)
}

pub(super) fn variant(holder: &Cursor<'_>) -> Option<Part> {
    nearest(holder, LEVELS, "variant tagSuffix", |_| true)
}

/// The version of a resource whose components each name only a base image.
pub(super) fn version(holder: &Cursor<'_>) -> Option<Part> {
    nearest(holder, 1, "version", |_| true)
}

/// What an empty tag stands for: the tag of all images, or the version of the software that `repository` is named for.
pub(super) fn default_tag(holder: &Cursor<'_>, repository: &str) -> Option<Part> {
    let owner = repository.rsplit('/').nth(1).unwrap_or_default();
    let own_version = || nearest(holder, LEVELS, &format!("{owner}Version"), |_| true);
    nearest(holder, LEVELS, "imageTag", |_| true).or_else(|| {
        if owner.is_empty() {
            None
        } else {
            own_version()
        }
    })
}

/// The value of a variable of the container that `cursor` is in.
pub(super) fn variable(cursor: &Cursor<'_>, name: &str) -> Option<Part> {
    let container = cursor.ancestors().take(4).find(|it| it.is_container())?;
    let variables = container.child("env")?;
    let mut items = variables.children().take(MOST_PROPERTIES);
    let item = items.find(|it| it.node.str_at(&["name"]) == Some(name))?;
    Some(Part {
        name: name.into(),
        is_shared: true,
        ..Member::under(&item, "value")?.part()
    })
}
