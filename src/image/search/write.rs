//! Writing images back, so that only their own bytes change.

use super::field::{ImageField, Parts, Site, Storage};
use super::secrets;
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::object::{Object, Reference, looks_like_host};
use crate::yaml::{Embedded, Located, Node};

struct Edit<'a> {
    site: &'a Site,
    text: String,
    /// An unchanged part is listed too, as another image may share it.
    is_change: bool,
    field: &'a ImageField,
}

/// Gives each field its image.
pub(in crate::image) fn write(
    object: &mut Object,
    images: &[(&ImageField, String)],
    faults: &mut Vec<Diagnostic>,
) {
    let is_changed = |(field, image): &&(&ImageField, String)| field.text() != image.as_str();
    if !images.iter().any(|image| is_changed(&image)) {
        return;
    }
    let mut edits = Vec::new();
    for (field, image) in images {
        let is_change = field.text() != image.as_str();
        match &field.storage {
            Storage::Text(site) if is_change => edits.push(Edit {
                site,
                text: image.as_str().into(),
                is_change,
                field,
            }),
            Storage::Parts(parts) => match parts.texts_for(image, is_change) {
                Ok(texts) => edits.extend(parts.all().zip(texts).map(|(part, text)| Edit {
                    site: &part.site,
                    is_change: text != part.text,
                    text,
                    field,
                })),
                Err(problem) => faults.push(unwritable(
                    field,
                    format!("`{image}` does not fit: {problem}"),
                )),
            },
            _ => {}
        }
    }
    edits.sort_by_key(|edit| {
        (
            &edit.site.positions,
            edit.site.range.as_ref().map(|range| range.start),
        )
    });
    edits.dedup_by(|edit, earlier| {
        if edit.site == earlier.site && edit.text != earlier.text {
            let problem = format!(
                "it shares a part with {}, which needs another value",
                earlier.field.label()
            );
            faults.push(unwritable(edit.field, problem));
        }
        edit.site == earlier.site
    });
    edits.retain(|edit| edit.is_change);
    apply(&mut object.root, &edits, 0, faults);
    // Last, as a key that is added moves the positions after it.
    for (field, image) in images.iter().filter(is_changed) {
        if let Storage::Key { holder, key } = &field.storage
            && let Some(holder) = holder.get_mut(&mut object.root)
        {
            holder.set_after(Some("name"), key, Node::string(image.as_str()));
        }
    }
}

fn unwritable(field: &ImageField, problem: String) -> Diagnostic {
    Diagnostic::error(
        Code::ImageUnwritable,
        format!(
            "the image in {} cannot be changed, as {problem}",
            field.label()
        ),
    )
    .fix(Fix::IgnoreImage {
        image: field.text().into(),
    })
    .at(&field.located)
}

/// `edits` are sorted, and all lead through `node`, which is `depth` steps down.
fn apply(
    node: &mut Node,
    edits: &[Edit<'_>],
    depth: usize,
    faults: &mut Vec<Diagnostic>,
) -> Option<()> {
    let first = edits.first()?;
    if first.site.base64_depth != Some(depth) {
        return apply_decoded(node, edits, depth, faults);
    }
    let mut value = Node::string(secrets::decode(node.as_str()?)?);
    apply_decoded(&mut value, edits, depth, faults);
    node.replace(Node::string(secrets::encode(value.as_str()?)));
    Some(())
}

fn apply_decoded(
    node: &mut Node,
    edits: &[Edit<'_>],
    depth: usize,
    faults: &mut Vec<Diagnostic>,
) -> Option<()> {
    let first = edits.first()?;
    let Some(old) = node.text() else {
        for edits in
            edits.chunk_by(|a, b| a.site.positions.get(depth) == b.site.positions.get(depth))
        {
            apply(
                node.child_mut(*edits.first()?.site.positions.get(depth)?)?,
                edits,
                depth + 1,
                faults,
            );
        }
        return Some(());
    };
    let new = if first.site.positions.len() == depth {
        spliced(old, edits)
    } else {
        Embedded::read(&Located::default().of(node)).and_then(|embedded| {
            let mut root = embedded.root.clone();
            apply_decoded(&mut root, edits, depth, faults);
            embedded.text_for(&root)
        })
    };
    match new {
        Some(new) if node.as_bool().is_some() && matches!(new.as_str(), "true" | "false") => {
            node.replace(Node::boolean(new == "true"));
        }
        Some(new) => node.replace(Node::string(new)),
        None => faults.push(unwritable(
            first.field,
            "an alias in that text would change with it".into(),
        )),
    }
    Some(())
}

fn spliced(old: &str, edits: &[Edit<'_>]) -> Option<String> {
    let (mut new, mut done) = (String::new(), 0);
    for edit in edits {
        let range = edit.site.range.clone().unwrap_or(0..old.len());
        new.extend([old.get(done..range.start)?, &edit.text]);
        done = range.end;
    }
    Some(new + old.get(done..)?)
}

impl Parts {
    /// The text of each of [`Parts::all`] for `image`, or what is lacking.
    fn texts_for(&self, image: &str, is_change: bool) -> Result<Vec<String>, &'static str> {
        if !is_change {
            return Ok(self.all().map(|part| part.text.clone()).collect());
        }
        let image: &Reference = &image.parse().map_err(|_| "it is no reference")?;
        let mut texts = self
            .names_for(image)
            .ok_or("its repository has too few parts")?;
        if let Some(last) = texts.last_mut()
            && self.has_tag_in_name()
        {
            *last += image.suffix();
            texts.extend(self.all().skip(self.names.len()).map(|it| it.text.clone()));
            return Ok(texts);
        }
        let new_tag = match image.tag() {
            Some(tag) => Some(
                tag.strip_suffix(&self.tag_suffix)
                    .ok_or("the software adds a variant to the tag")?,
            ),
            None => None,
        };
        let old_tag = self.tag.as_ref().map(|part| part.text.as_str());
        let tag = match (old_tag, new_tag, image.digest()) {
            (None, Some(_), _) => return Err("no field holds a tag"),
            (Some(old), _, Some(digest)) if old.starts_with("sha256:") => Some(digest.into()),
            (Some(old), Some(tag), Some(digest)) if old.contains('@') => {
                Some(format!("{tag}@{digest}"))
            }
            (_, _, Some(_)) if self.digest.is_none() => return Err("no field holds a digest"),
            // The digest decides what is pulled, and an empty tag may mean something else.
            (old, None, Some(_)) => old.map(String::from),
            (Some(""), None, None) => Some(String::new()),
            (old, tag, _) => old.map(|_| tag.unwrap_or("latest").into()),
        };
        let tag_holds_digest = tag.as_ref().is_some_and(|tag| tag.contains(':'));
        let digest = if tag_holds_digest {
            ""
        } else {
            image.digest().unwrap_or_default()
        };
        let digest = if self.is_digest_bare {
            digest.trim_start_matches("sha256:")
        } else {
            digest
        };
        let switch = self.digest_switch.as_ref().map(|switch| match digest {
            "" if self.digest.as_ref().is_none_or(|old| old.text.is_empty()) => switch.text.clone(),
            _ => (!digest.is_empty()).to_string(),
        });
        let digest = self.digest.as_ref().map(|old| match digest {
            "" if self.is_digest_switched_off() => old.text.clone(),
            _ => digest.into(),
        });
        texts.extend([tag, digest, switch].into_iter().flatten());
        Ok(texts)
    }

    /// Each later part keeps its number of segments, and the first takes the rest.
    fn names_for(&self, image: &Reference) -> Option<Vec<String>> {
        let first = self.names.first()?;
        let starts_with_host = first.text.split('/').next().is_some_and(looks_like_host);
        let name = if self.names.len() > 1 && image.is_short() && starts_with_host {
            image.repository()
        } else {
            image.name()
        };
        let mut segments: Vec<&str> = name.split('/').collect();
        // Only Docker Hub implies `library/`. It goes with the name, as other images may share the registry.
        let gains_library = first.is_shared
            && first.text.trim_end_matches('/').ends_with("docker.io")
            && self.name().matches('/').count() == 1
            && segments.iter().rev().nth(1) == Some(&"library");
        let mut texts = Vec::new();
        for (position, part) in self.names.iter().enumerate().rev() {
            let own = part.text.trim_matches('/').split('/').count();
            let is_after_bare_host =
                position == 1 && self.has_registry_and_repository && !first.text.contains('/');
            // The parts before this one each need a segment.
            let most = segments
                .len()
                .checked_sub(position)
                .filter(|most| *most > 0)?;
            let count = if position == 0 || is_after_bare_host {
                most
            } else if position == 1 && gains_library {
                most.min(2)
            } else {
                own.min(most)
            };
            let slash = if part.text.ends_with('/') { "/" } else { "" };
            texts.insert(
                0,
                segments.split_off(segments.len() - count).join("/") + slash,
            );
        }
        Some(texts)
    }
}
