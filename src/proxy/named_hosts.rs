//! The words in a workload's settings that may be hosts.

use super::java;
use crate::object::{Neighbours, Object, is_companion, name_of, needs};
use std::collections::{BTreeMap, BTreeSet};

const PROXIED_SCHEMES: [&str; 6] = [
    "http://", "https://", "ws://", "wss://", "grpc://", "dns:///",
];

/// Each with whether it is the host of a URL. They come from commands, arguments, variables and ConfigMaps.
pub(super) fn named_hosts(
    workload: &Object,
    neighbours: &Neighbours<'_>,
) -> BTreeMap<String, bool> {
    let mut found = BTreeMap::new();
    for container in workload.containers() {
        let words = ["command", "args"]
            .iter()
            .flat_map(|key| container.items_at(&[key]));
        words
            .filter_map(|it| it.as_str())
            .for_each(|text| scan(text, &mut found));
        for variable in container
            .items_at(&["env"])
            .iter()
            .filter(|it| !is_about_proxy(name_of(it)))
        {
            scan(
                &java::without_proxy(variable.str_at(&["value"]).unwrap_or_default()),
                &mut found,
            );
        }
    }
    let needed = needs(workload)
        .into_iter()
        .filter(|need| need.id.kind == "ConfigMap");
    let needed: BTreeSet<_> = needed.map(|need| need.id).collect();
    let config_maps = needed
        .iter()
        .filter_map(|id| neighbours.find(&id.kind, &id.namespace, &id.name));
    for config_map in config_maps.filter(|it| !is_companion(it)) {
        let entries = config_map.root.entries_at(&["data"]).iter();
        entries
            .filter(|it| !is_about_proxy(&it.key))
            .filter_map(|it| it.value.as_str())
            .for_each(|text| scan(text, &mut found));
    }
    found
}

fn is_about_proxy(name: &str) -> bool {
    ["http_proxy", "https_proxy", "no_proxy"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(name))
}

fn scan(text: &str, found: &mut BTreeMap<String, bool>) {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !".-_".contains(c);
    let is_boundary =
        |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "=,;\"'[]".contains(c));
    let mut start = 0;
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let (before, after) = (
            text.get(..start).unwrap_or_default(),
            text.get(start + word.len()..).unwrap_or_default(),
        );
        start += piece.len();
        let is_name = word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.ends_with(|c: char| c.is_ascii_alphanumeric())
            && !word.contains('_')
            && word.len() < 254;
        if !is_name {
            continue;
        }
        let has_port = after
            .strip_prefix(':')
            .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        // A host that goes on in a placeholder is not known.
        let is_whole =
            has_port || is_boundary(after.chars().next()) || after.starts_with(['/', '?', '#']);
        let is_in_url = is_whole
            && PROXIED_SCHEMES
                .iter()
                .any(|scheme| before.ends_with(scheme));
        let stands_alone = is_boundary(before.chars().next_back())
            && (has_port || is_boundary(after.chars().next()));
        if is_in_url || stands_alone || is_whole && before.ends_with('@') {
            *found.entry(word.to_ascii_lowercase()).or_default() |= is_in_url;
        }
    }
}
