//! Java reads no proxy variable, so it gets the proxy as system properties.

use super::address::Address;
use super::no_proxy::{self, API_SERVER};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::clients::JAVA;
use crate::object::{PodEditor, is_own_reference, mentions, name_of};
use crate::yaml::Node;
use ipnet::IpNet;
use std::net::{IpAddr, Ipv4Addr};

/// Java 9 and later read this after [`JAVA`]. It gets the whole list where that one has room for only a part.
pub(crate) const OVERFLOW: &str = "JDK_JAVA_OPTIONS";
/// Java 8 ignores a longer [`JAVA`] in silence, and so also the container's own options.
const JAVA_8_LIMIT: usize = 1023;
/// For the truststore's option, and for the API server's address once it is filled in.
const RESERVED: usize = 90;
/// For own options that Fitout cannot read.
const RESERVED_UNSEEN: usize = 200;

/// Its start tells Fitout's options from a container's own. IPv6 hosts are matched with their brackets.
const LIST_START: &str = "-Dhttp.nonProxyHosts=localhost|127.*|[::1]|*.svc|";
const PROPERTIES: [&str; 5] = [
    "-Dhttp.proxyHost=",
    "-Dhttp.proxyPort=",
    "-Dhttps.proxyHost=",
    "-Dhttps.proxyPort=",
    "-Dhttp.nonProxyHosts=",
];

/// The options for these addresses, for HTTP and HTTPS. Java cannot use one that has a login, or another scheme.
pub(super) fn address_options(addresses: [Option<&Address>; 2]) -> String {
    let options = |(scheme, address): (&str, Option<&Address>)| {
        let (host, port) = address
            .filter(|it| !it.has_login())?
            .plain_host_and_port()?;
        Some(format!(
            "-D{scheme}.proxyHost={host} -D{scheme}.proxyPort={port} "
        ))
    };
    ["http", "https"]
        .into_iter()
        .zip(addresses)
        .filter_map(options)
        .collect()
}

/// The JDK takes a login only from the program's code, and prints [`JAVA`] as it starts. With the address alone, the
/// proxy would refuse requests that may succeed without it.
pub(super) fn unusable(addresses: &[Option<Address>; 2]) -> Option<Diagnostic> {
    let is_unusable = |it: &&Address| it.has_login() || it.plain_host_and_port().is_none();
    addresses.iter().flatten().find(is_unusable)?;
    let message =
        "Java does not use a proxy that has a password, or that does not start with http://";
    let help = "if a Java program needs it, give the program its own settings, or let the proxy admit its pods without a password";
    Some(Diagnostic::note(Code::ProxyNotSet, message).help(help))
}

/// The container's own options.
pub(super) fn without_proxy(text: &str) -> String {
    if !text.contains(LIST_START) {
        return text.into();
    }
    let is_own = |word: &&str| PROPERTIES.iter().all(|it| !word.starts_with(it));
    text.split(' ').filter(is_own).collect::<Vec<_>>().join(" ")
}

/// For one of Java's variables: what it holds beside the proxy, if that is more than a reference to its earlier value.
pub(crate) fn own_java_options(name: &str, text: &str) -> Option<String> {
    let rest = without_proxy(text).trim().to_owned();
    let has_own = !rest.is_empty() && !is_own_reference(name, &rest);
    ([JAVA, OVERFLOW].contains(&name) && has_own).then_some(rest)
}

/// `given` are entries of `NO_PROXY` that stand for their subdomains too, and `services` are single hosts. Returns the
/// variables that were set.
pub(super) fn set_options(
    editor: &mut PodEditor<'_>,
    container: &mut Node,
    addresses: &str,
    given: &[&str],
    services: &[String],
) -> Vec<&'static str> {
    let own = editor.own_variable(container, JAVA);
    let own_text = own
        .as_ref()
        .and_then(|it| it.value.as_deref())
        .map(without_proxy);
    let sets_proxy = |text: &str| {
        let text = without_proxy(text);
        [".proxyHost=", "ProxyHost=", ".nonProxyHosts="]
            .iter()
            .any(|it| text.contains(it))
    };
    let mut settings = ["command", "args", "env"]
        .iter()
        .flat_map(|key| container.items_at(&[key]));
    if addresses.is_empty()
        || given.contains(&"*")
        || settings.any(|it| mentions(it, &sets_proxy))
        || own_text.as_deref().is_some_and(sets_proxy)
    {
        return Vec::new();
    }
    let hosts = given.iter().flat_map(|entry| patterns(entry, true));
    let hosts: Vec<String> = hosts
        .chain(services.iter().flat_map(|it| patterns(it, false)))
        .collect();
    let is_new = |host: &&str| !LIST_START.split(['=', '|']).any(|it| it == *host);
    let hosts = no_proxy::unique(hosts.iter().map(String::as_str).filter(is_new));
    let options = |count: usize| {
        [
            addresses,
            LIST_START,
            &hosts.get(..count).unwrap_or_default().join("|"),
        ]
        .concat()
    };

    let words = own_text.iter().flat_map(|text| text.split_whitespace());
    let words =
        words.filter(|it| !it.starts_with("-Djavax.net.ssl.trustStore=") && !it.starts_with("$("));
    let is_unseen = !container.items_at(&["envFrom"]).is_empty()
        || (container.items_at(&["env"]).iter())
            .any(|it| it.get("valueFrom").is_some() && name_of(it).ends_with(JAVA));
    let taken = words.map(|it| it.len() + 1).sum::<usize>()
        + RESERVED
        + if is_unseen { RESERVED_UNSEEN } else { 0 };
    let mut length = taken + addresses.len() + LIST_START.len();
    let fitting = hosts.iter().take_while(|host| {
        length += host.len() + 1;
        length <= JAVA_8_LIMIT
    });
    let fitting = fitting.count();

    let mut set = Vec::new();
    // A list that stops before the API server would cut a program off from it.
    if hosts.iter().take(fitting).any(|host| *host == API_SERVER) {
        set.extend(put(editor, container, JAVA, &options(fitting)).map(|()| JAVA));
    }
    if fitting < hosts.len() || set.is_empty() || container_has_ours(editor, container) {
        set.extend(put(editor, container, OVERFLOW, &options(hosts.len())).map(|()| OVERFLOW));
    }
    if let (true, Some(own)) = (set.is_empty(), own) {
        let message = format!(
            "{} sets {JAVA} itself, and Java does not get the proxy",
            editor.label(container)
        );
        editor.warn(
            Code::ProxyVariableConflict,
            &own.entry,
            message,
            "remove `optional` from that variable's `valueFrom`",
        );
    }
    set
}

fn container_has_ours(editor: &PodEditor<'_>, container: &Node) -> bool {
    let own = editor
        .own_variable(container, OVERFLOW)
        .and_then(|it| it.value);
    own.is_some_and(|text| text.contains(LIST_START))
}

/// Replaces the options of an earlier render where they stand.
fn put(editor: &mut PodEditor<'_>, container: &mut Node, name: &str, options: &str) -> Option<()> {
    let text = editor
        .own_variable(container, name)
        .and_then(|it| it.value)
        .unwrap_or_default();
    let Some((before, list)) = text.split_once(LIST_START) else {
        return editor.add_options(container, name, options);
    };
    let start = PROPERTIES
        .iter()
        .filter_map(|it| before.find(it))
        .min()
        .unwrap_or(before.len());
    let after = list
        .find(' ')
        .and_then(|end| list.get(end..))
        .unwrap_or_default();
    editor.set_variable(
        container,
        name,
        &[before.get(..start)?, options, after].concat(),
    )
}

/// Java's patterns have no ports and no ranges, but may start or end with `*`.
fn patterns(entry: &str, has_subdomains: bool) -> Vec<String> {
    if entry == API_SERVER {
        return vec![entry.into()];
    }
    match (entry.parse::<IpNet>(), entry.parse::<IpAddr>()) {
        (Ok(IpNet::V4(range)), _) => prefixes(range),
        (Ok(IpNet::V6(range)), _) => match range.to_string().as_str() {
            "fc00::/7" => vec!["[fc*".into(), "[fd*".into()],
            _ => vec![format!(
                "[{:x}:*",
                range.network().segments().first().unwrap_or(&0)
            )],
        },
        // The built-in ranges cover these.
        (_, Ok(IpAddr::V4(it)))
            if it.is_link_local()
                || it.is_loopback()
                || it == Ipv4Addr::new(100, 100, 100, 200) =>
        {
            Vec::new()
        }
        (_, Ok(IpAddr::V6(it))) if it.is_unique_local() => Vec::new(),
        (_, Ok(IpAddr::V4(it))) => vec![it.to_string()],
        (_, Ok(IpAddr::V6(it))) => vec![format!("[{it}]")],
        _ if !no_proxy::is_entry(entry) || is_range_for_node(entry) => Vec::new(),
        _ => {
            let host = entry
                .rsplit_once(':')
                .filter(|(_, port)| port.parse::<u16>().is_ok());
            let host = host.map_or(entry, |(host, _)| host).trim_start_matches('*');
            let is_domain = has_subdomains
                && host.contains('.')
                && !host.starts_with("metadata.")
                && !host.starts_with("kubernetes.");
            match host.strip_prefix('.') {
                Some(_) => vec![format!("*{host}")],
                None if is_domain => vec![host.into(), format!("*.{host}")],
                None => vec![host.into()],
            }
        }
    }
}

fn is_range_for_node(entry: &str) -> bool {
    entry
        .split_once('-')
        .is_some_and(|(first, _)| first.parse::<Ipv4Addr>().is_ok())
}

/// A range that would take more than 16 patterns is widened to whole bytes.
fn prefixes(range: ipnet::Ipv4Net) -> Vec<String> {
    let length = range.prefix_len();
    let bytes = if length % 8 >= 4 {
        length.div_ceil(8)
    } else {
        length / 8
    };
    let pattern = |address: Ipv4Addr| {
        let parts = address.octets().map(|it| it.to_string());
        let parts = parts.iter().take(bytes.into()).map(String::as_str);
        parts
            .chain((bytes < 4).then_some("*"))
            .collect::<Vec<_>>()
            .join(".")
    };
    match range.subnets(bytes * 8) {
        Ok(subnets) => subnets.map(|it| pattern(it.network())).collect(),
        Err(_) if bytes == 0 => Vec::new(),
        Err(_) => vec![pattern(range.network())],
    }
}
