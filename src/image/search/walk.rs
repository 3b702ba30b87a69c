//! The search through one object, for images outside the fields of pod specs.

use super::cursor::Cursor;
use super::declared::{Declared, DeclaredPath, Template};
use super::field::{Certainty, Doubt, ImageField, Parts, Storage};
use super::names::{self, Naming, may_mention_image};
use super::parts::{self, Member, Split};
use super::pod_specs::{ImageVariables, PodSpecStrings};
use super::pushes::{is_pushed, names_a_target};
use super::shape;
use super::surroundings::{self, is_off_limits};
use super::words::words;
use crate::object::{FieldPath, Object, Reference};
use crate::yaml::{Embedded, Located, Node};
use std::collections::HashSet;

/// Text inside this many strings is searched word by word, and not parsed in turn.
const MOST_EMBEDDINGS: usize = 4;

/// Something that looks like an image, and whether the user declared it.
pub(super) struct Finding {
    pub doubt: Doubt,
    pub is_declared: bool,
}

pub(super) struct Walk<'a> {
    object: &'a Object,
    declared: &'a Declared,
    /// Those of the declared and the ignored paths that are for this object.
    paths: Vec<&'a DeclaredPath>,
    ignored: Vec<&'a FieldPath>,
    variables: &'a ImageVariables,
    pod_spec_strings: &'a PodSpecStrings,
    findings: Vec<Finding>,
}

impl<'a> Walk<'a> {
    pub fn run(
        object: &'a Object,
        declared: &'a Declared,
        variables: &'a ImageVariables,
        pod_spec_strings: &'a PodSpecStrings,
    ) -> Vec<Finding> {
        let paths = declared
            .paths
            .iter()
            .filter(|path| path.target.applies_to(object))
            .collect();
        let ignored = declared
            .ignored_paths
            .iter()
            .filter(|it| it.applies_to(object))
            .map(|it| &it.path)
            .collect();
        let mut walk = Self {
            object,
            declared,
            paths,
            ignored,
            variables,
            pod_spec_strings,
            findings: Vec::new(),
        };
        walk.visit(&Cursor {
            node: &object.root,
            from: None,
            origin: &object.located(),
            embedding: 0,
        });
        walk.drop_parts_found_alone();
        walk.findings
    }

    fn visit(&mut self, cursor: &Cursor<'_>) {
        if let Some(text) = cursor.node.as_str() {
            return self.visit_string(cursor, text);
        }
        if cursor.node.text().is_some() || is_off_limits(cursor) {
            return;
        }
        self.find_parts(cursor);
        cursor.children().for_each(|child| self.visit(&child));
    }

    /// The declared path that leads to `cursor`, or to the list that it is in.
    fn declared_at(&self, cursor: &Cursor<'_>) -> Option<&'a DeclaredPath> {
        if self.paths.is_empty() {
            return None;
        }
        let trail = cursor.trail();
        let least = trail
            .len()
            .saturating_sub(usize::from(cursor.key().is_none()));
        let mut matching = self.paths.iter().copied().filter(|declared| {
            let path = &declared.target.path;
            path.segments().len() >= least && path.leads_along(&trail)
        });
        let first = matching.next()?;
        matching
            .chain([first])
            .for_each(|declared| declared.is_used.set(true));
        Some(first)
    }

    fn visit_string(&mut self, cursor: &Cursor<'_>, text: &str) {
        let declared = self.declared_at(cursor);
        let has_mark = text
            .bytes()
            .any(|byte| matches!(byte, b':' | b'/' | b'@' | b'='));
        if !has_mark && declared.is_none() && !may_mention_image(cursor.name())
            || is_off_limits(cursor)
        {
            return;
        }
        let (naming, evidence) = match self.pod_spec_strings.of(cursor) {
            Some(false) => return,
            Some(true) => (Naming::Declared, cursor.name()),
            None => match (declared, cursor.variable()) {
                (Some(path), _) => (Naming::Declared, path.text.as_str()),
                (_, Some(variable)) if self.variables.includes(variable) => {
                    (Naming::Exact, variable)
                }
                _ => cursor.naming(),
            },
        };
        let is_declared = naming == Naming::Declared;
        if let Ok(reference) = text.parse::<Reference>() {
            let container = cursor
                .parent()
                .filter(|parent| cursor.key() == Some("image") && parent.is_container());
            let certainty = if container.is_some() {
                Some(Certainty::Image)
            } else {
                shape::certainty(&reference, naming)
            };
            if let Some(certainty) = certainty {
                let is_target = certainty == Certainty::Image
                    && (names_a_target(cursor.name()) || is_pushed(cursor, ""));
                let certainty = if is_target && !is_declared {
                    Certainty::NamedSuspect
                } else {
                    certainty
                };
                let mut field = surroundings::field(
                    cursor,
                    None,
                    Storage::Text(cursor.site(None)),
                    cursor.located(),
                );
                field.evidence = Some(match container {
                    Some(_) if !is_declared => {
                        "it belongs to something shaped like a container".into()
                    }
                    _ => surroundings::evidence(&field, naming, evidence),
                });
                self.add(cursor, field, certainty, is_declared);
            }
            return;
        }
        if !is_declared {
            self.find_after_variable(cursor, text, naming);
        }
        if cursor.embedding < MOST_EMBEDDINGS
            && let Some(embedded) = self
                .may_hold_images(text)
                .then(|| Embedded::read(&cursor.located()))
                .flatten()
        {
            let (node, origin) = (&embedded.root, &embedded.located());
            return self.visit(&Cursor {
                node,
                origin,
                embedding: cursor.embedding + 1,
                ..*cursor
            });
        }
        self.visit_words(cursor, text, naming, evidence);
    }

    /// `$(REGISTRY)/team/app:1`, under a name that says it is an image.
    fn find_after_variable(
        &mut self,
        cursor: &Cursor<'_>,
        text: &str,
        naming: Naming,
    ) -> Option<()> {
        let (flag, value) = text
            .split_once('=')
            .filter(|_| text.starts_with('-'))
            .unzip();
        let value = value.unwrap_or(text).strip_prefix('$')?;
        let (_, rest) = value
            .split_once('/')
            .filter(|(variable, _)| variable.ends_with([')', '}']))?;
        if flag.map_or(naming, names::naming) == Naming::Exact && rest.parse::<Reference>().is_ok()
        {
            let storage = Storage::Text(cursor.site(Some(text.len() - rest.len()..text.len())));
            let field = surroundings::field(
                cursor,
                flag,
                storage,
                cursor.located().of(&Node::string(rest)),
            );
            self.add(cursor, field, Certainty::SetElsewhere, false);
        }
        Some(())
    }

    /// Parsing costs more than this look.
    fn may_hold_images(&self, text: &str) -> bool {
        !self.paths.is_empty()
            || text.contains(['/', '@'])
            || text.contains(':') && parts::may_name_repository(text)
    }

    fn visit_words(
        &mut self,
        cursor: &Cursor<'_>,
        text: &str,
        of_string: Naming,
        string_name: &str,
    ) {
        let mut source = None;
        for word in words(text) {
            let Ok(reference) = word.text.parse::<Reference>() else {
                continue;
            };
            let is_bare = reference.suffix().is_empty() && !word.text.contains('/');
            let ends_line = || text.get(word.range.end..).is_some_and(is_end_of_line);
            let own = word.name.map_or(Naming::None, names::naming);
            let (naming, name) = match (of_string, word.name) {
                _ if is_bare && (own != Naming::Exact || word.is_partial || !ends_line()) => {
                    continue;
                }
                (Naming::Declared, _) => (of_string, string_name),
                (_, Some(name)) if own != Naming::None => (own, name),
                (Naming::Exact, _) => (of_string, string_name),
                _ => (Naming::None, ""),
            };
            let is_declared = naming == Naming::Declared;
            let is_target = || {
                word.name.is_some_and(names_a_target)
                    || is_pushed(cursor, text.get(..word.range.start).unwrap_or_default())
            };
            let certainty = match shape::certainty(&reference, naming) {
                None => continue,
                Some(_) if !is_declared && word.name.is_some_and(names::is_mention) => {
                    Certainty::Mention
                }
                Some(Certainty::Image) if !is_declared && (word.is_partial || is_target()) => {
                    Certainty::Suspect
                }
                Some(certainty) => certainty,
            };
            let site = cursor.site(Some(word.range.clone()));
            let storage = if word.is_partial {
                Storage::Parts(Parts::only_name(site, word.text).into())
            } else {
                Storage::Text(site)
            };
            let source = source.get_or_insert_with(|| cursor.located().embedded());
            let located = Located::offset(source, word.range.start).of(&Node::string(word.text));
            let mut field = surroundings::field(cursor, word.name, storage, located);
            field.evidence = Some(surroundings::evidence(&field, naming, name));
            self.add(cursor, field, certainty, is_declared);
        }
    }

    fn find_parts(&mut self, holder: &Cursor<'_>) {
        let declared = self.declared_at(holder);
        if let Some(template) = declared.and_then(|path| path.template.as_ref()) {
            return follow_template(holder, template)
                .into_iter()
                .for_each(|it| self.add_split(&it, None));
        }
        if !may_hold_parts(holder) {
            return;
        }
        let items: Vec<Cursor<'_>> = holder.children().collect();
        for (split, certainty) in parts::find(holder, items.iter().filter_map(member).collect()) {
            let is_declared = declared.is_some()
                || split
                    .names
                    .iter()
                    .any(|it| self.declared_at(&it.cursor).is_some());
            self.add_split(&split, (!is_declared).then_some(certainty));
        }
    }

    /// What is declared has no `certainty` of its own.
    fn add_split(&mut self, split: &Split<'_>, certainty: Option<Certainty>) {
        let (Some(last), parts) = (split.names.last(), split.parts()) else {
            return;
        };
        let (text, certainty, is_declared) = match (parts.joined(), parts.name(), certainty) {
            _ if split
                .names
                .iter()
                .any(|member| self.pod_spec_strings.of(&member.cursor).is_some()) =>
            {
                return;
            }
            (whole, _, _) if whole.parse::<Reference>().is_ok() => (
                whole,
                certainty.unwrap_or(Certainty::Image),
                certainty.is_none(),
            ),
            // The tag is a placeholder, or a range of versions.
            (_, name, Some(_)) if name.parse::<Reference>().is_ok() => {
                (name, Certainty::NamedSuspect, false)
            }
            (_, name, None) if name.parse::<Reference>().is_ok() => (name, Certainty::Image, true),
            _ => return,
        };
        let is_whole = text == parts.joined();
        let parts = if is_whole {
            parts
        } else {
            Parts {
                tag: None,
                digest: None,
                ..parts
            }
        };
        let located = last.cursor.located().of(&Node::string(text));
        let flag = last.range.as_ref().map(|_| last.name);
        let mut field =
            surroundings::field(&last.cursor, flag, Storage::Parts(parts.into()), located);
        field.evidence = Some(format!("{} are the parts of an image", split.listed()));
        self.add(&last.cursor, field, certainty, is_declared);
    }

    fn add(
        &mut self,
        cursor: &Cursor<'_>,
        field: ImageField,
        certainty: Certainty,
        is_declared: bool,
    ) {
        let is_ignored = self
            .ignored
            .iter()
            .any(|path| path.leads_along(&cursor.trail()));
        if is_ignored || self.declared.ignores(field.text()) {
            return;
        }
        let certainty = match if is_declared {
            certainty
        } else {
            surroundings::lowered(certainty, cursor, self.object)
        } {
            Certainty::Image | Certainty::NamedSuspect | Certainty::Suspect
                if !is_declared && surroundings::is_set_elsewhere(&field, cursor) =>
            {
                Certainty::SetElsewhere
            }
            certainty => certainty,
        };
        self.findings.push(Finding {
            doubt: Doubt { field, certainty },
            is_declared,
        });
    }

    /// A `repository` that is part of an image is not a second one.
    fn drop_parts_found_alone(&mut self) {
        let mut taken = HashSet::new();
        for finding in &self.findings {
            if let Storage::Parts(parts) = &finding.doubt.field.storage
                && (parts.names.len() > 1
                    || parts.tag.is_some()
                    || parts.names.iter().all(|it| it.site.range.is_none()))
            {
                taken.extend(parts.all().map(|part| part.site.positions.clone()));
            }
        }
        self.findings
            .retain(|finding| match &finding.doubt.field.storage {
                Storage::Text(site) => !taken.contains(&site.positions),
                _ => true,
            });
    }
}

fn is_end_of_line(rest: &str) -> bool {
    rest.trim_start_matches([' ', '"', '\'', ',', '\r'])
        .chars()
        .next()
        .is_none_or(|next| next == '\n')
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

fn follow_template<'a>(holder: &'a Cursor<'a>, template: &'a Template) -> Option<Split<'a>> {
    let member = |name: &'a String| {
        Some(Member {
            name,
            cursor: holder.child(name)?,
            range: None,
        })
    };
    Some(Split {
        names: template.names.iter().map(member).collect::<Option<_>>()?,
        tag: template.tag.as_ref().and_then(member),
        digest: template.digest.as_ref().and_then(member),
    })
}
