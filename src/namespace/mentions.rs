//! Every string of an object that names an old namespace: what it becomes, and what is left in it.

use super::destination::Rename;
use super::field::Field;
use super::moved::MovedObjects;
use super::references::{Reference, find_references};
use super::rules::PathRule;
use super::words::{Meaning, find_words};
use crate::object::{FieldPath, Object, Segment, placeholder};
use crate::yaml::{Node, Step};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use std::collections::HashMap;

/// One occurrence of an old namespace in a string.
pub(super) struct Mention<'a> {
    pub offset: usize,
    pub rename: &'a Rename,
    pub meaning: Meaning,
}

/// A string that names an old namespace.
pub(super) struct MentioningString<'a> {
    pub object: &'a Object,
    pub path: FieldPath,
    pub node: &'a Node,
    /// In the order of the text.
    pub mentions: Vec<Mention<'a>>,
    /// What it becomes, when any mention follows.
    pub replacement: Option<String>,
    /// The path rules that select it, as written.
    pub rules: Vec<&'a str>,
}

pub(super) fn find_mentions<'a>(
    object: &'a Object,
    moved: &MovedObjects<'a>,
    rules: &[PathRule<'a>],
) -> Vec<MentioningString<'a>> {
    let mut found = Vec::new();
    if moved.plan.searched().next().is_none() {
        return found;
    }
    let references = find_references(object, moved);
    let references: HashMap<&FieldPath, &Reference<'a>> = references
        .iter()
        .map(|known| (&known.path, known))
        .collect();
    let is_secret = object.is("", "Secret");
    object.root.visit_strings(&mut |steps, node, written| {
        if matches!(
            steps,
            [Step::Key("metadata"), Step::Key("name" | "namespace")]
        ) {
            return;
        }
        let decoded = if is_secret && matches!(steps, [Step::Key("data"), _]) {
            decode(written)
        } else {
            None
        };
        let text = decoded.as_deref().unwrap_or(written);
        if !moved
            .plan
            .searched()
            .any(|rename| text.contains(&rename.from))
        {
            return;
        }
        let (path, field) = (FieldPath::of_steps(steps), Field::new(object, steps, text));
        if field.is_identity() {
            return;
        }
        let mut mentions = match references.get(&path) {
            Some(Reference {
                offset,
                rename,
                follows,
                ..
            }) => {
                vec![Mention {
                    offset: *offset,
                    rename,
                    meaning: if *follows {
                        Meaning::Follows
                    } else {
                        Meaning::Doubtful
                    },
                }]
            }
            None => read_words(&field, written_text(object, node), moved),
        };
        let selecting: Vec<_> = rules
            .iter()
            .filter(|rule| selects(rule, object, steps))
            .collect();
        if !selecting.is_empty() {
            let is_exact = |rule: &&PathRule<'_>| {
                let segments = rule.fields.path.segments();
                segments.len() == steps.len() && !segments.contains(&Segment::Any)
            };
            apply_rule(&mut mentions, selecting.iter().any(is_exact));
        }
        mentions.retain(|mention| mention.meaning != Meaning::Unrelated);
        if !mentions.is_empty() {
            let replacement = replace(text, &mentions);
            let replacement = replacement.map(|text| {
                if decoded.is_some() {
                    BASE64.encode(text)
                } else {
                    text
                }
            });
            let rules = selecting.iter().map(|rule| rule.written).collect();
            found.push(MentioningString {
                object,
                path,
                node,
                mentions,
                replacement,
                rules,
            });
        }
    });
    found
}

/// The text of a value of a Secret's `data`.
pub(super) fn decode(encoded: &str) -> Option<String> {
    String::from_utf8(
        BASE64
            .decode(encoded.split_whitespace().collect::<String>())
            .ok()?,
    )
    .ok()
}

/// How the manifest spells a value. Empty for a part of a parameter, which is not in the manifest.
fn written_text<'a>(object: &'a Object, node: &Node) -> &'a str {
    let range = node.span.start as usize..node.span.end as usize;
    object
        .document
        .as_ref()
        .and_then(|document| document.source.text.get(range))
        .unwrap_or_default()
}

fn read_words<'a>(field: &Field<'_>, written: &str, moved: &MovedObjects<'a>) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    let is_inert = field.is_inert();
    for rename in moved.plan.searched() {
        // Whoever gives a parameter knows where the Operand is, so a namespace in it is meant as it stands.
        let is_from_parameter = written.is_empty()
            || written.contains(placeholder::OPEN) && find_words(written, &rename.from).is_empty();
        for word in find_words(field.text, &rename.from) {
            let meaning = match word.meaning(field, rename, moved) {
                _ if is_inert => Meaning::Unrelated,
                Meaning::Follows if is_from_parameter => Meaning::Doubtful,
                meaning => meaning,
            };
            mentions.push(Mention {
                offset: word.offset,
                rename,
                meaning,
            });
        }
    }
    mentions.sort_by_key(|mention| mention.offset);
    mentions
}

/// Whether the rule names the string at `steps`, or something that holds it.
fn selects(rule: &PathRule<'_>, object: &Object, steps: &[Step<'_>]) -> bool {
    let segments = rule.fields.path.segments();
    let mut node = &object.root;
    rule.fields.applies_to(object)
        && segments.len() <= steps.len()
        && segments.iter().zip(steps).all(|(segment, step)| {
            let child = match *step {
                Step::Key(key) => node.get(key),
                Step::Index(index) => node.items().get(index),
            };
            node = child.unwrap_or(node);
            segment.selects(*step, node)
        })
}

/// A rule settles the doubtful words, and spares an image or a path in the same string. A rule for exactly one
/// string in which Fitout sees no namespace at all can only mean its other words.
fn apply_rule(mentions: &mut [Mention<'_>], is_exact: bool) {
    let takes_all = is_exact
        && mentions
            .iter()
            .all(|mention| mention.meaning == Meaning::Unrelated);
    for mention in mentions {
        if takes_all || mention.meaning == Meaning::Doubtful {
            mention.meaning = Meaning::Follows;
        }
    }
}

fn replace(text: &str, mentions: &[Mention<'_>]) -> Option<String> {
    let (mut replaced, mut done) = (String::new(), 0);
    for mention in mentions
        .iter()
        .filter(|mention| mention.meaning == Meaning::Follows)
    {
        replaced.extend([text.get(done..mention.offset)?, &mention.rename.to]);
        done = mention.offset + mention.rename.from.len();
    }
    if done == 0 {
        return None;
    }
    Some(replaced + text.get(done..)?)
}
