//! The hosts that pods reach without the proxy.

use crate::object::Object;
use std::collections::BTreeSet;

/// Clients in a pod reach the API server by its address, which the kubelet puts in place of the last entry.
#[rustfmt::skip]
const ALWAYS: [&str; 9] = [
    "localhost", "127.0.0.1", "::1", ".svc", ".cluster.local",
    "kubernetes", "kubernetes.default", "kubernetes.default.svc", "$(KUBERNETES_SERVICE_HOST)",
];

/// The entries of a list with commas or white space between them.
pub(super) fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace())
        .filter(|entry| !entry.is_empty())
}

/// A host, a domain or an address range, with an optional port.
pub(super) fn is_entry(entry: &str) -> bool {
    let (host, prefix_length) = entry.split_once('/').unwrap_or((entry, "0"));
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
    entry == "*"
        || host
            .strip_prefix("*.")
            .unwrap_or(host)
            .chars()
            .all(is_allowed)
            && prefix_length.parse::<u8>().is_ok()
}

/// The built-in entries, then the `given` ones in an order of their own, so that reordering them restarts nothing.
pub(super) fn complete(given: &[String]) -> Vec<String> {
    let mut sorted: BTreeSet<&str> = given.iter().map(String::as_str).collect();
    // Go and Java users write `*.corp.example`. curl and Python read only `.corp.example`.
    sorted.extend(
        given
            .iter()
            .filter_map(|entry| entry.strip_prefix('*'))
            .filter(|domain| !domain.is_empty()),
    );
    ALWAYS
        .into_iter()
        .chain(sorted.into_iter().filter(|entry| !ALWAYS.contains(entry)))
        .map(String::from)
        .collect()
}

/// `NAME` and `NAME.NAMESPACE` for each Service of a namespace. Neither ends in `.svc`, and no proxy can resolve them.
pub(super) fn short_service_names(services: &[&Object], namespace: &str) -> BTreeSet<String> {
    // A Service with no namespace may well end up in this one.
    let is_near =
        |service: &&&Object| [namespace, ""].contains(&service.namespace()) || namespace.is_empty();
    let mut names = BTreeSet::new();
    for service in services
        .iter()
        .filter(is_near)
        .filter(|service| !service.name().is_empty())
    {
        names.insert(service.name().to_owned());
        names.extend(
            (!service.namespace().is_empty())
                .then(|| [service.name(), service.namespace()].join(".")),
        );
    }
    names
}

/// The variable's value, with each entry once. Most clients take `*` only when it stands alone.
pub(super) fn join(entries: &[&str]) -> String {
    if entries.contains(&"*") {
        return "*".into();
    }
    let mut seen = BTreeSet::new();
    entries
        .iter()
        .copied()
        .filter(|entry| seen.insert(*entry))
        .collect::<Vec<_>>()
        .join(",")
}
