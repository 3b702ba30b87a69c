//! The names of Services that do not end in `.svc`. No proxy can resolve them, so `NO_PROXY` lists them.

use super::no_proxy::bytes_of;
use crate::object::Object;
use crate::yaml::Node;
use std::collections::BTreeMap;
use std::rc::Rc;

/// For the Services that a workload names and those of its namespace, and then for other namespaces.
const MOST_BYTES: usize = 16 << 10;
const MOST_BYTES_ELSEWHERE: usize = 2 << 10;
/// They are not in the root zone, but hosts outside the cluster have names that end in them.
const PRIVATE_DOMAINS: [&str; 9] = [
    "corp", "example", "home", "internal", "intranet", "invalid", "lan", "local", "test",
];

#[derive(Default)]
pub(crate) struct Service {
    ports: Vec<i64>,
    /// Its pods have names of their own, below its name.
    is_headless: bool,
}

impl Service {
    pub fn read(spec: &Node) -> Self {
        let ports = spec.items_at(&["ports"]).iter();
        Self {
            ports: ports.filter_map(|it| it.get("port")?.as_i64()).collect(),
            is_headless: spec.str_at(&["clusterIP"]) == Some("None"),
        }
    }
}

/// By namespace and name. The namespace is empty where the manifests give none.
#[derive(Default)]
pub(crate) struct Services(BTreeMap<String, BTreeMap<String, Rc<Service>>>);

/// What one workload reaches directly.
#[derive(Default)]
pub(super) struct Nearby {
    /// The most needed first.
    pub entries: Vec<String>,
    /// Some Services of its namespace are left out.
    pub is_cut: bool,
}

impl Services {
    pub fn add(&mut self, namespace: &str, name: &str, service: Rc<Service>) {
        if crate::object::check_name(name).is_none() {
            self.0
                .entry(namespace.into())
                .or_default()
                .insert(name.into(), service);
        }
    }

    pub fn add_object(&mut self, namespace: &str, object: &Object) {
        let service = object
            .root
            .get("spec")
            .map(Service::read)
            .unwrap_or_default();
        self.add(namespace, object.name(), service.into());
    }

    /// `hosts` are the words that the workload's settings hold, each with whether it is the host of a URL.
    pub(super) fn near(&self, namespace: &str, hosts: &BTreeMap<String, bool>) -> Nearby {
        // An object with no namespace may well end up in any.
        let is_own = |other: &str| other == namespace || other.is_empty() || namespace.is_empty();
        let own = || self.0.iter().filter(|(other, _)| is_own(other));
        let has = |namespace: &str, name: &str| {
            self.0
                .get(namespace)
                .is_some_and(|it| it.contains_key(name))
        };
        let named = hosts.iter().filter(|(host, is_in_url)| {
            let mut labels = host.rsplit('.');
            match (labels.next().unwrap_or_default(), labels.next()) {
                (name, None) => {
                    name != "localhost"
                        && (**is_in_url || own().any(|(_, it)| it.contains_key(name)))
                }
                ("svc", _) => false,
                (last, Some(name)) => {
                    let is_unknown_to_dns =
                        !is_domain(last) && last.starts_with(|c: char| c.is_ascii_lowercase());
                    has(last, name) || is_unknown_to_dns && (**is_in_url || has("", name))
                }
            }
        });
        let mut nearby = Nearby::default();
        nearby.is_cut = !fill(
            &mut nearby.entries,
            named.map(|(host, _)| host.clone()),
            MOST_BYTES,
        );
        let whole = own().filter(|(it, _)| !it.is_empty() && !is_domain(it));
        fill(
            &mut nearby.entries,
            whole.map(|(it, _)| format!(".{it}")),
            MOST_BYTES,
        );

        let mut all = nearby.entries.clone();
        let services = own().flat_map(|(namespace, all)| all.iter().map(move |it| (namespace, it)));
        let names = services.flat_map(|(namespace, (name, service))| {
            let qualified = is_domain(namespace).then(|| format!("{name}.{namespace}"));
            short_names(name, service).into_iter().chain(qualified)
        });
        if fill(&mut all, names, MOST_BYTES) {
            nearby.entries = all;
        } else {
            nearby.is_cut = true;
        }
        let others = self.0.iter().filter(|(other, _)| !is_own(other));
        let others = others.flat_map(|(namespace, services)| {
            let names = services
                .keys()
                .map(move |name| format!("{name}.{namespace}"));
            let whole = (!is_domain(namespace)).then(|| format!(".{namespace}"));
            whole
                .into_iter()
                .chain(names.take_while(|_| is_domain(namespace)))
        });
        let most = bytes_of(&nearby.entries) + MOST_BYTES_ELSEWHERE;
        fill(&mut nearby.entries, others, most);
        nearby
    }
}

/// Clients read a bare entry as a domain with all its subdomains, so `app` would take every `*.app` off the proxy.
fn short_names(name: &str, service: &Service) -> Vec<String> {
    if is_domain(name) {
        return service
            .ports
            .iter()
            .map(|port| format!("{name}:{port}"))
            .collect();
    }
    let pods = service.is_headless.then(|| format!(".{name}"));
    [name.to_owned()].into_iter().chain(pods).collect()
}

fn is_domain(label: &str) -> bool {
    tld::exist(label) || PRIVATE_DOMAINS.contains(&label)
}

/// Adds entries while the list has room. Returns whether they all fitted.
fn fill(list: &mut Vec<String>, entries: impl Iterator<Item = String>, most: usize) -> bool {
    let mut bytes = bytes_of(list);
    for entry in entries {
        bytes += entry.len() + 1;
        if bytes > most {
            return false;
        }
        list.push(entry);
    }
    true
}
