//! OpenShift's mirror sets. They rewrite no manifest, as nodes apply them when they pull; this says what a node tries.

use super::mirror_order::merge;
use super::prefix::{ancestors, spellings};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::check_keys;
use crate::object::{Context, Reference};
use crate::yaml::{Located, Node};
use std::collections::{HashMap, HashSet};

/// Group, kind, the list in its `spec`, and whether that serves pulls by digest.
const KINDS: [(&str, &str, &str, bool); 3] = [
    (
        "config.openshift.io",
        "ImageDigestMirrorSet",
        "imageDigestMirrors",
        true,
    ),
    (
        "config.openshift.io",
        "ImageTagMirrorSet",
        "imageTagMirrors",
        false,
    ),
    (
        "operator.openshift.io",
        "ImageContentSourcePolicy",
        "repositoryDigestMirrors",
        true,
    ),
];
const NEVER: &str = "NeverContactSource";
const POLICIES: [&str; 2] = ["AllowContactingSource", NEVER];

/// All that the sets say of one source. A node has one such entry for both ways of pulling.
#[derive(Default)]
struct Entry<T> {
    by_digest: T,
    by_tag: T,
    is_source_blocked: bool,
}

#[derive(Default)]
pub(super) struct MirrorSets {
    by_source: HashMap<String, Entry<Vec<String>>>,
    pub mirrors: HashSet<String>,
}

/// What the one entry that a node picks means for an image.
pub(super) struct Route<'a> {
    pub source: &'a str,
    /// The image in each mirror that serves its way of pulling.
    pub mirrors: Vec<Reference>,
    /// What a node tries, in order. Empty when no mirror serves the image.
    pub order: Vec<String>,
    pub is_source_blocked: bool,
    /// What a mirror turns the image into, when that is no reference. The pull then fails outright.
    pub malformed: Option<String>,
}

impl MirrorSets {
    pub fn read(context: &Context, faults: &mut Vec<Diagnostic>) -> Self {
        let mut lists: HashMap<&str, Entry<Vec<Vec<&str>>>> = HashMap::new();
        for (group, kind, key, is_by_digest) in KINDS {
            faults.extend(context.unreadable_of_kind(group, kind));
            for (_, set) in context.of_kind(group, kind) {
                check_list(&set.located().key("spec"), key, faults);
                for item in set.root.items_at(&["spec", key]) {
                    let Some((source, mirrors)) = read_item(item, &set.locate(item), faults) else {
                        continue;
                    };
                    let entry = lists.entry(source).or_default();
                    entry.is_source_blocked |= item.str_at(&["mirrorSourcePolicy"]) == Some(NEVER);
                    if is_by_digest {
                        &mut entry.by_digest
                    } else {
                        &mut entry.by_tag
                    }
                    .push(mirrors);
                }
            }
        }
        let mut sets = Self::default();
        for (
            source,
            Entry {
                by_digest,
                by_tag,
                is_source_blocked,
            },
        ) in lists
        {
            let [by_digest, by_tag]: [Vec<String>; 2] = [by_digest, by_tag].map(|lists| {
                merge(source, &lists)
                    .into_iter()
                    .map(String::from)
                    .collect()
            });
            sets.mirrors.extend(
                by_digest
                    .iter()
                    .chain(&by_tag)
                    .filter(|mirror| *mirror != source)
                    .cloned(),
            );
            sets.by_source.insert(
                source.into(),
                Entry {
                    by_digest,
                    by_tag,
                    is_source_blocked,
                },
            );
        }
        sets
    }

    /// Whether `image` names a mirror itself.
    pub fn hold(&self, image: &Reference) -> bool {
        ancestors(image.repository()).any(|prefix| self.mirrors.contains(prefix))
    }

    pub fn route(&self, image: &Reference) -> Option<Route<'_>> {
        if self.by_source.is_empty() {
            return None;
        }
        let repository = as_pulled(image);
        let (source, entry, matched) = self.entry_for(&repository)?;
        let (rest, whole) = (
            [repository.get(matched..)?, image.suffix()].concat(),
            repository + image.suffix(),
        );
        let listed = if image.digest().is_some() {
            &entry.by_digest
        } else {
            &entry.by_tag
        };
        let mut order: Vec<String> = listed
            .iter()
            .map(|mirror| [mirror, rest.as_str()].concat())
            .collect();
        let canonical = |text: &String| {
            text.parse::<Reference>()
                .ok()
                .filter(|found| found.normalized().eq_ignore_ascii_case(text))
        };
        let malformed = order.iter().find(|text| canonical(text).is_none()).cloned();
        if malformed.is_some() {
            order.clear();
        }
        let mirrors = order
            .iter()
            .filter(|text| **text != whole)
            .filter_map(canonical)
            .collect();
        if !order.is_empty() && !entry.is_source_blocked && !order.contains(&whole) {
            order.push(whole);
        }
        Some(Route {
            source,
            mirrors,
            order,
            is_source_blocked: entry.is_source_blocked,
            malformed,
        })
    }

    /// The entry with the longest source as text, and how much of `repository` it matches. No other entry is tried.
    fn entry_for(&self, repository: &str) -> Option<(&str, &Entry<Vec<String>>, usize)> {
        // On a node, the source `host` also matches `host:5000`.
        let host = repository.split(['/', ':']).next()?;
        let exact = ancestors(repository)
            .chain([host])
            .map(|prefix| (prefix.to_owned(), prefix.len()));
        let wildcards = host
            .match_indices('.')
            .filter_map(|(dot, _)| Some((format!("*{}", host.get(dot..)?), host.len())));
        let found = exact.chain(wildcards).filter_map(|(source, matched)| {
            self.by_source
                .get_key_value(&source)
                .map(|(source, entry)| (source.as_str(), entry, matched))
        });
        found.max_by_key(|(source, ..)| source.len())
    }
}

/// The long form of its repository. Unlike Fitout's own rules, a node compares hosts with their case.
fn as_pulled(image: &Reference) -> String {
    let is_written_in_full = image.name().eq_ignore_ascii_case(image.repository());
    if is_written_in_full {
        image.name()
    } else {
        image.repository()
    }
    .into()
}

fn invalid(message: String, located: &Located) -> Diagnostic {
    let help =
        "an entry has `source: HOST[/PATH]` or `source: \"*.HOST\"`, and `mirrors: [HOST[/PATH]]`";
    Diagnostic::error(Code::ImageMirrorInvalid, message)
        .help(help)
        .at(located)
}

fn check_list(spec: &Located, key: &str, faults: &mut Vec<Diagnostic>) {
    match spec.node.get(key) {
        None => check_keys(spec, "`spec`", &[key], faults),
        Some(list) if list.is_list() || list.is_null() => {}
        Some(other) => faults.push(invalid(
            format!("`{key}` must be a list, but is {}", other.describe()),
            &spec.of(other),
        )),
    }
}

/// The source and its mirrors, unless the item is broken, or has no mirror but the source: a node ignores that.
fn read_item<'a>(
    item: &'a Node,
    located: &Located,
    faults: &mut Vec<Diagnostic>,
) -> Option<(&'a str, Vec<&'a str>)> {
    let before = faults.len();
    check_keys(
        located,
        "an entry of a mirror set",
        &["source", "mirrors", "mirrorSourcePolicy"],
        faults,
    );
    let policy = located.key("mirrorSourcePolicy");
    if let Some(text) = policy
        .node
        .text()
        .filter(|text| !policy.node.is_null() && !POLICIES.contains(text))
    {
        faults.push(
            invalid(format!("`{text}` is not a `mirrorSourcePolicy`"), &policy)
                .suggest(text, POLICIES),
        );
    }
    let source = item.str_at(&["source"]).unwrap_or_default();
    let is_wildcard = source
        .strip_prefix("*.")
        .is_some_and(|host| !host.contains([':', '/']) && is_prefix(&format!("x.{host}")));
    if !is_wildcard && !is_prefix(source) {
        faults.push(invalid(
            format!("`{source}` cannot be the source of a mirror set"),
            &located.key("source"),
        ));
    }
    if let Some(other) = item
        .get("mirrors")
        .filter(|mirrors| !mirrors.is_list() && !mirrors.is_null())
    {
        faults.push(invalid(
            format!("`mirrors` must be a list, but is {}", other.describe()),
            &located.of(other),
        ));
    }
    let mirrors: Vec<&str> = item
        .items_at(&["mirrors"])
        .iter()
        .map(|node| node.text().unwrap_or_default())
        .collect();
    for (index, mirror) in mirrors
        .iter()
        .enumerate()
        .filter(|(_, mirror)| !is_prefix(mirror))
    {
        faults.push(invalid(
            format!("`{mirror}` cannot be a mirror"),
            &located.key("mirrors").index(index),
        ));
    }
    (faults.len() == before && mirrors.iter().any(|mirror| *mirror != source))
        .then_some((source, mirrors))
}

fn is_prefix(text: &str) -> bool {
    !text.ends_with('/') && spellings(text).is_ok()
}
