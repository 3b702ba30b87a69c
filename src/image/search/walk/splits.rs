//! Images that the members of one collection make together.

use super::Walk;
use crate::image::search::cursor::Cursor;
use crate::image::search::declared::Template;
use crate::image::search::field::{Certainty, Extent, Parts, Storage};
use crate::image::search::member::Member;
use crate::image::search::names::{Naming, may_mention_image};
use crate::image::search::parts::{self, Split};
use crate::image::search::{addresses, surroundings};
use crate::object::Reference;
use crate::yaml::Node;

impl Walk<'_> {
    pub(super) fn find_parts(&mut self, holder: &Cursor<'_>) {
        let declared = self.declared_at(holder);
        if let Some(template) = declared.and_then(|path| path.template.as_ref()) {
            if let Some(split) = follow_template(holder, template) {
                self.add_split(split, Certainty::Image, true);
            }
            return;
        }
        let is_declared = declared.is_some();
        let address = addresses::with_split(holder, |split, certainty| {
            self.add_split(split, certainty, is_declared)
        });
        if address.is_some() || !may_hold_parts(holder) {
            return;
        }
        let items: Vec<Cursor<'_>> = holder.children().collect();
        for (split, certainty) in parts::find(holder, items.iter().filter_map(member).collect()) {
            self.add_split(split, certainty, is_declared);
        }
    }

    fn add_split(&mut self, split: Split<'_>, certainty: Certainty, is_declared: bool) {
        let Split {
            names,
            mut parts,
            mut extent,
        } = split;
        let is_in_pod_spec =
            |member: &Member<'_>| self.pod_spec_strings.of(&member.cursor).is_some();
        let Some(last) = names.last().filter(|_| !names.iter().any(is_in_pod_spec)) else {
            return;
        };
        let is_declared = is_declared
            || names
                .iter()
                .any(|it| self.declared_at(&it.cursor).is_some());
        let evidence = format!("{} are the parts of an image", parts.listed());
        // The tag may be a placeholder, or a range of versions.
        if extent == Extent::Repository || parts.joined().parse::<Reference>().is_err() {
            extent = Extent::Repository;
            parts = Parts {
                names: parts.names,
                has_registry_and_repository: parts.has_registry_and_repository,
                ..Parts::default()
            };
        }
        let text = parts.joined();
        if text.parse::<Reference>().is_err() {
            return;
        }
        let located = last.cursor.located().of(&Node::string(text));
        let flag = last.name.starts_with('-').then_some(last.name);
        let mut field =
            surroundings::field(&last.cursor, flag, Storage::Parts(parts.into()), located);
        (field.extent, field.evidence) = (extent, Some(evidence));
        let naming = match certainty {
            _ if is_declared => Naming::Declared,
            Certainty::Image | Certainty::NamedSuspect => Naming::Exact,
            _ => Naming::None,
        };
        self.add(&last.cursor, field, certainty, naming);
    }
}

/// A quick test that most collections fail.
fn may_hold_parts(holder: &Cursor<'_>) -> bool {
    let (entries, items) = (holder.node.entries(), holder.node.items());
    let is_whole = |key: &str, value: &Node| {
        key == "image" && value.as_str().is_some_and(|text| text.contains(':'))
    };
    let is_prefix = |key: &str| key.ends_with("egistry") || key == "hub";
    let name_of = |item: &'_ Node| {
        item.as_str()
            .or_else(|| item.str_at(&["name"]))
            .is_some_and(parts::may_name_repository)
    };
    entries.iter().any(|it| {
        is_prefix(&it.key) || parts::may_name_repository(&it.key) && !is_whole(&it.key, &it.value)
    }) || !entries.is_empty() && holder.key().is_some_and(may_mention_image)
        || items.iter().any(name_of)
}

/// An entry of a mapping, a variable, or a flag's value.
fn member<'a>(cursor: &'a Cursor<'a>) -> Option<Member<'a>> {
    if let Some(name) = cursor.key() {
        return Some(Member {
            name,
            cursor: *cursor,
            range: None,
        });
    }
    match cursor.node.as_str() {
        Some(text) if text.starts_with('-') => {
            let (name, _) = text.split_once('=')?;
            Some(Member {
                name,
                cursor: *cursor,
                range: Some(name.len() + 1..text.len()),
            })
        }
        Some(_) => Some(Member {
            name: cursor.flag()?,
            cursor: *cursor,
            range: None,
        }),
        None => Some(Member {
            name: cursor.node.str_at(&["name"])?,
            cursor: cursor.child("value")?,
            range: None,
        }),
    }
}

fn follow_template<'a>(holder: &'a Cursor<'a>, template: &Template) -> Option<Split<'a>> {
    let member = |key: &String| Member::under(holder, key);
    let names = template.names.iter().map(member).collect::<Option<_>>()?;
    let [tag, digest] = [&template.tag, &template.digest].map(|key| key.as_ref().and_then(member));
    Some(Split::new(
        names,
        tag.as_ref(),
        digest.as_ref(),
        Extent::Whole,
    ))
}
