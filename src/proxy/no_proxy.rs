//! The hosts that every pod reaches without the proxy.

use crate::object::Context;
use ipnet::IpNet;
use std::collections::{BTreeSet, HashSet};

/// Clients in a pod reach the API server by its address, which the kubelet puts in place of this.
pub(super) const API_SERVER: &str = "$(KUBERNETES_SERVICE_HOST)";

#[rustfmt::skip]
const NAMES: [&str; 10] = [
    "localhost", "127.0.0.1", "::1", ".svc", ".svc.", ".cluster.local", ".cluster.local.",
    "kubernetes", "kubernetes.default", API_SERVER,
];
/// Private and link-local. Pods, Services and nodes nearly always have their addresses here.
#[rustfmt::skip]
const RANGES: [&str; 7] = [
    "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10",
];
/// Where pods get their cloud credentials. Many clients read no ranges, so each stands by itself.
#[rustfmt::skip]
const CREDENTIAL_ENDPOINTS: [&str; 8] = [
    "169.254.169.254", "169.254.170.2", "169.254.170.23", "100.100.100.200", "fd00:ec2::254", "fd00:ec2::23",
    "metadata.google.internal", "metadata.google.internal.",
];

/// Of the entries that a user gives. Linux starts no program with a variable of 128 KiB, and one may hold them twice.
pub(super) const MOST_BYTES: usize = 32 << 10;

/// The entries of a list with commas or white space between them.
pub(super) fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace())
        .filter(|entry| !entry.is_empty())
}

/// A host, a domain or an address range, with an optional port.
pub(super) fn is_entry(entry: &str) -> bool {
    let (host, prefix_length) = entry.split_once('/').unwrap_or((entry, "0"));
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._:[]".contains(c);
    let host = host.strip_prefix("*.").unwrap_or(host);
    entry == "*" || host.chars().all(is_allowed) && prefix_length.parse::<u8>().is_ok()
}

/// Python's httpx does not start with an IPv6 range, with brackets or with a port that is no number. So those stay
/// out of `no_proxy`, which Python prefers. Go prefers `NO_PROXY`.
pub(super) fn is_safe_for_python(entry: &str) -> bool {
    let has_port = |(_, port): (&str, &str)| port.parse::<u16>().is_ok();
    !entry.contains('[')
        && (entry.split_once(':').is_none_or(has_port)
            || entry.parse::<std::net::Ipv6Addr>().is_ok())
}

/// In an order of their own, so that reordering them restarts nothing.
pub(super) fn normalize(given: &[String]) -> Vec<String> {
    // Go and Java users write `*.corp.example`. Every client reads `.corp.example`.
    let entries = given.iter().map(|it| {
        it.strip_prefix('*')
            .filter(|rest| !rest.is_empty())
            .unwrap_or(it)
    });
    BTreeSet::from_iter(entries)
        .into_iter()
        .map(String::from)
        .collect()
}

/// The built-in entries, and then the `given` ones.
pub(super) fn complete(given: &[String]) -> Vec<String> {
    let built_in = NAMES
        .iter()
        .chain(&RANGES)
        .chain(&CREDENTIAL_ENDPOINTS)
        .copied();
    unique(built_in.chain(given.iter().map(String::as_str)))
        .into_iter()
        .map(String::from)
        .collect()
}

/// Node's `http` and `https` read an IPv4 range only in the form `FIRST-LAST`.
pub(super) fn ranges_for_node(entries: &[String]) -> Vec<String> {
    let ranges = entries
        .iter()
        .filter_map(|entry| entry.parse::<ipnet::Ipv4Net>().ok());
    ranges
        .map(|it| format!("{}-{}", it.network(), it.broadcast()))
        .collect()
}

/// The ranges of the ServiceCIDRs and Nodes in the context that the built-in ones do not cover.
pub(super) fn cluster_ranges(context: &Context) -> Vec<String> {
    let lists = [
        ("networking.k8s.io", "ServiceCIDR", "cidrs"),
        ("", "Node", "podCIDRs"),
    ];
    let items = lists.into_iter().flat_map(|(group, kind, field)| {
        (context.of_kind(group, kind)).flat_map(move |(_, it)| it.root.items_at(&["spec", field]))
    });
    let is_covered = |range: &IpNet| {
        RANGES
            .iter()
            .flat_map(|it| it.parse::<IpNet>())
            .any(|it| it.contains(range))
    };
    let ranges = items
        .filter_map(|item| item.as_str()?.parse().ok())
        .filter(|it| !is_covered(it));
    IpNet::aggregate(&ranges.collect())
        .iter()
        .map(IpNet::to_string)
        .collect()
}

pub(super) fn unique<'a>(entries: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    entries.filter(|entry| seen.insert(*entry)).collect()
}

/// The variable's value, with each entry once. Most clients take `*` only when it stands alone.
pub(super) fn join<'a>(entries: impl Iterator<Item = &'a str>) -> String {
    let entries = unique(entries);
    if entries.contains(&"*") {
        "*".into()
    } else {
        entries.join(",")
    }
}

/// What the entries take, each with its comma.
pub(super) fn bytes_of(entries: &[String]) -> usize {
    entries.iter().map(|entry| entry.len() + 1).sum()
}
