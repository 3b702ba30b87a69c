//! Sets the proxy's variables in one container, in both letter cases, as clients differ in which they read.

use super::address::{ADDRESS_VARIABLES, Address};
use super::login::{LOGIN_PURPOSE, LOGIN_SUFFIX};
use super::settings::Proxy;
use super::{java, no_proxy};
use crate::diagnostic::Code;
use crate::model::clients::{Clients, GRPC_PROXY, JAVA, NODE_PROXY};
use crate::object::{Companion, PodEditor, RENAMED, empty_source, name_of};
use crate::yaml::Node;
use std::rc::Rc;

pub(super) const OPT_OUT: &str = "fitout.dev/proxy";
/// On a pod template whose addresses are in a companion, so that its pods are replaced when those change.
pub(super) const HASH_ANNOTATION: &str = "fitout.dev/proxy-hash";
const LIST_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];
const SOURCE_PURPOSE: &str = "proxy-env";

impl Proxy {
    /// For a container with an `envFrom` source that may set the same variables.
    fn source(&self, clients: &Clients) -> Rc<Companion> {
        let mut variables = Vec::from(LIST_VARIABLES.map(|name| (name, "localhost".to_owned())));
        if clients.proxy_variables.contains(&GRPC_PROXY) {
            variables.push((GRPC_PROXY, "localhost".into()));
        }
        if self.login().is_none() {
            for (names, address) in ADDRESS_VARIABLES.iter().zip(&self.addresses) {
                variables.extend(
                    address
                        .iter()
                        .flat_map(|it| names.map(|name| (name, it.url().into()))),
                );
            }
        }
        variables.extend(self.serves_node(clients).then(|| (NODE_PROXY, "1".into())));
        Companion::of_variables(SOURCE_PURPOSE, "", &variables)
    }

    /// Node does not start with a SOCKS proxy.
    fn serves_node(&self, clients: &Clients) -> bool {
        clients.proxy_variables.contains(&NODE_PROXY)
            && self.addresses.iter().flatten().all(Address::is_http)
    }

    fn is_usable_by_java(&self) -> bool {
        !java::address_options(self.addresses.each_ref().map(Option::as_ref)).is_empty()
    }

    /// All that a pod may refer to.
    pub fn companions(&self, clients: &Clients) -> Vec<Rc<Companion>> {
        let has_java = clients.proxy_variables.contains(&JAVA) && self.is_usable_by_java();
        let java = [JAVA, java::OVERFLOW]
            .into_iter()
            .filter(|_| has_java)
            .map(empty_source);
        java.chain([self.source(clients)])
            .chain(self.login())
            .collect()
    }
}

pub(super) struct Setter<'a> {
    pub editor: PodEditor<'a>,
    pub proxy: &'a Proxy,
    /// The installation's, and this workload's.
    pub default_clients: &'a Clients,
    pub clients: &'a Clients,
    /// The Services that this workload reaches without the proxy.
    pub services: &'a [String],
    /// The variables that were set in any container.
    pub names: Vec<&'static str>,
    /// A container gets its addresses from a companion.
    pub is_indirect: bool,
    /// A container gets no proxy, as the namespace lacks the Secret.
    pub lacks_login: bool,
}

impl Setter<'_> {
    pub fn set_in(&mut self, container: &mut Node) -> Option<()> {
        let login = match self.proxy.login() {
            Some(login) => {
                let name = self.editor.name_of_companion(&login);
                self.lacks_login = name.is_none();
                Some((name?, login))
            }
            None => {
                self.editor.remove_source(container, LOGIN_PURPOSE);
                None
            }
        };
        let mut addresses = self.proxy.addresses.each_ref().map(Option::as_ref);
        let value_of = |name: &str, address: &Address| match &login {
            Some((secret, _)) => {
                let reference =
                    Node::map([("name", Node::string(secret)), ("key", Node::string(name))]);
                ("valueFrom", Node::map([("secretKeyRef", reference)]))
            }
            None => ("value", Node::string(address.url())),
        };
        let mut conflicts = Vec::new();
        for (names, address) in ADDRESS_VARIABLES.into_iter().zip(&mut addresses) {
            let own = address.and_then(|it| self.find_conflict(container, names, it, &value_of));
            conflicts.extend(own.map(|own| (names, own)));
            *address = address.filter(|_| own.is_none());
        }
        addresses.iter().flatten().next()?;

        let all: Vec<&str> = ADDRESS_VARIABLES
            .iter()
            .flatten()
            .chain(&LIST_VARIABLES)
            .copied()
            .collect();
        let is_unseen = self.editor.has_unseen_source(container, &all);
        let source = is_unseen.then(|| self.proxy.source(self.default_clients));
        let has_source = source
            .as_ref()
            .is_some_and(|it| self.editor.add_source(container, it).is_some())
            && login
                .as_ref()
                .is_none_or(|(_, it)| self.editor.add_source(container, it).is_some());
        login
            .as_ref()
            .and_then(|(_, it)| self.editor.use_companion(it));
        self.is_indirect |= has_source || login.is_some();
        for (names, address) in ADDRESS_VARIABLES.into_iter().zip(addresses) {
            for (name, address) in names.into_iter().filter_map(|name| Some((name, address?))) {
                let own = self.editor.variable(container, name);
                // A pod's record would keep the value that was replaced, with its password.
                let is_kept =
                    !self.editor.is_in_manifests() && own.as_ref().is_some_and(|it| !it.is_empty());
                if !is_kept && (!has_source || own.is_some()) {
                    self.editor
                        .set_entry(container, name, value_of(name, address), None)?;
                }
                self.note(name);
            }
        }
        // Our source has both names, and must not outrank the container's own value under the other.
        for (names, own) in conflicts.into_iter().filter(|_| has_source) {
            for name in names.into_iter().filter(|name| *name != own) {
                if self.editor.variable(container, name).is_none() {
                    self.editor
                        .set_variable(container, name, &format!("$({own})"));
                }
            }
        }
        let own_entries = self.set_lists(container, is_unseen);
        let is_in_source = |name| {
            has_source
                && source
                    .as_ref()
                    .is_some_and(|it| it.data.get(name).is_some())
        };
        self.set_node(container, is_in_source(NODE_PROXY));
        // The source's value alone would hide `no_proxy` from gRPC.
        if self.clients.proxy_variables.contains(&GRPC_PROXY) || is_in_source(GRPC_PROXY) {
            self.set_grpc(container, is_unseen);
        }
        if self.clients.proxy_variables.contains(&JAVA) {
            let given = self
                .proxy
                .no_proxy
                .iter()
                .chain(&own_entries)
                .map(String::as_str);
            let given: Vec<&str> = given
                .filter(|it| self.services.iter().all(|own| own != it))
                .collect();
            let options = java::address_options(addresses);
            let set =
                java::set_options(&mut self.editor, container, &options, &given, self.services);
            set.into_iter().for_each(|name| self.note(name));
        }
        Some(())
    }

    /// If the container has another value under either name it gets neither, as ours would win in some clients.
    fn find_conflict(
        &mut self,
        container: &Node,
        names: [&'static str; 2],
        address: &Address,
        value_of: &dyn Fn(&str, &Address) -> (&'static str, Node),
    ) -> Option<&'static str> {
        let (name, own) = names.into_iter().find_map(|name| {
            let (own, (field, ours)) = (
                self.editor.own_variable(container, name)?,
                value_of(name, address),
            );
            let is_ours = own.entry.get(field) == Some(&ours)
                || own
                    .value
                    .as_deref()
                    .is_some_and(|it| address.is_same_account(it));
            (!is_ours).then_some((name, own))
        })?;
        let message = format!(
            "{} sets {name} itself, and keeps its own value",
            self.editor.label(container)
        );
        let help = format!("remove it to use the proxy, or opt out with `{OPT_OUT}: \"false\"`");
        self.editor
            .warn(Code::ProxyVariableConflict, &own.entry, message, &help);
        Some(name)
    }

    /// The container's own entries come first, under both names. Gives those that Fitout can read.
    fn set_lists(&mut self, container: &mut Node, is_unseen: bool) -> Vec<String> {
        let known = LIST_VARIABLES.map(|name| self.editor.variable(container, name));
        let imported = LIST_VARIABLES
            .into_iter()
            .filter(|name| self.editor.uses_import(container, name));
        let imported: Vec<_> = imported
            .filter_map(|name| self.editor.imported_variable(container, name))
            .collect();
        let readable = imported
            .iter()
            .chain(known.iter().flatten())
            .filter_map(|own| own.value.as_deref());
        let own_entries = readable
            .flat_map(no_proxy::split)
            .map(String::from)
            .collect();
        let [upper, lower] =
            LIST_VARIABLES.map(|name| self.editor.own_part(container, name, is_unseen));
        let for_node = self
            .proxy
            .serves_node(self.clients)
            .then(|| no_proxy::ranges_for_node(&self.proxy.no_proxy));
        let (proxy, services) = (self.proxy, self.services);
        let ours = || {
            proxy
                .no_proxy
                .iter()
                .chain(for_node.iter().flatten())
                .chain(services)
                .map(String::as_str)
        };
        let [own_upper, mut own_lower] =
            [&upper, &lower].map(|it| Vec::from_iter(no_proxy::split(it.as_deref().unwrap_or(""))));
        // After `NO_PROXY`, a reference to that would give our IPv6 ranges too.
        let [upper_at, lower_at] = LIST_VARIABLES.map(|name| {
            container
                .items_at(&["env"])
                .iter()
                .rposition(|it| name_of(it) == name)
        });
        own_lower
            .retain(|entry| *entry != "$(NO_PROXY)" || upper_at.is_none() || upper_at > lower_at);
        let is_safe = |entry: &&str| no_proxy::is_safe_for_python(entry);
        let from_lower = own_lower.iter().filter(|entry| **entry != "$(NO_PROXY)");
        let from_upper = own_upper.iter().filter(|entry| **entry != "$(no_proxy)");
        let values = [
            no_proxy::join(own_upper.iter().chain(from_lower).copied().chain(ours())),
            no_proxy::join(
                own_lower
                    .iter()
                    .copied()
                    .chain(from_upper.copied().chain(ours()).filter(is_safe)),
            ),
        ];
        for (((name, value), part), own) in LIST_VARIABLES
            .into_iter()
            .zip(values)
            .zip([&upper, &lower])
            .zip(known)
        {
            if let (None, Some(own)) = (part, own) {
                let label = self.editor.label(container);
                let message = format!(
                    "{label} takes {name} from an optional `valueFrom`, so nothing is added to it"
                );
                // The kubelet expands nothing in a value that comes from `valueFrom`.
                let literal = no_proxy::join(
                    ours()
                        .filter(|entry| !entry.starts_with('$'))
                        .filter(is_safe),
                );
                let help = format!(
                    "remove `optional`, or make that value cover {literal} and the API server's address"
                );
                self.editor
                    .warn(Code::ProxyVariableConflict, &own.entry, message, &help);
                continue;
            }
            // Ahead of `NO_PROXY`, a reference to that gives the container's own value, without our IPv6 ranges.
            let before = value.contains("$(NO_PROXY)").then_some("NO_PROXY");
            if self
                .editor
                .set_entry(container, name, ("value", Node::string(value)), before)
                .is_some()
            {
                self.note(name);
            }
        }
        own_entries
    }

    /// gRPC reads ranges, but not `NO_PROXY`, which alone has those of IPv6.
    fn set_grpc(&mut self, container: &mut Node, is_unseen: bool) -> Option<()> {
        if self.editor.own_variable(container, GRPC_PROXY).is_some() {
            return None;
        }
        let own = self.editor.own_part(container, GRPC_PROXY, is_unseen)?;
        // An empty entry may stand ahead of `NO_PROXY`, where a reference to that is not filled in.
        if container
            .items_at(&["env"])
            .iter()
            .any(|it| name_of(it) == GRPC_PROXY)
        {
            let others = container
                .items_at(&["env"])
                .iter()
                .filter(|it| name_of(it) != GRPC_PROXY);
            container.set("env", Node::list(Vec::from_iter(others.cloned())));
        }
        // Nothing was added to a list that comes from an optional `valueFrom`.
        let list = match self.editor.variable(container, "NO_PROXY")?.value {
            Some(_) => "$(NO_PROXY)",
            None => "$(no_proxy)",
        };
        let value = no_proxy::join(no_proxy::split(&own).chain([list]));
        self.editor.set_variable(container, GRPC_PROXY, &value)?;
        self.note(GRPC_PROXY);
        Some(())
    }

    fn set_node(&mut self, container: &mut Node, is_in_source: bool) {
        let is_wanted = self.proxy.serves_node(self.clients);
        let own = self.editor.variable(container, NODE_PROXY);
        if own
            .as_ref()
            .map_or(is_wanted != is_in_source, |own| own.is_empty() && is_wanted)
        {
            self.editor
                .set_variable(container, NODE_PROXY, if is_wanted { "1" } else { "0" });
        }
        if is_wanted {
            self.note(NODE_PROXY);
        }
    }

    fn note(&mut self, name: &'static str) {
        if !self.names.contains(&name) {
            self.names.push(name);
        }
    }
}

/// Whether the field of a pod template at `path` is the proxy's. It has these `values` on the two sides of a diff.
pub(crate) fn is_proxy_part(path: &[&str], values: [Option<&Node>; 2]) -> bool {
    let is_ours = |name: &str| {
        let mut names = ADDRESS_VARIABLES
            .iter()
            .flatten()
            .chain(&LIST_VARIABLES)
            .chain(&[NODE_PROXY, GRPC_PROXY]);
        names.any(|it| *it == name.strip_prefix(RENAMED).unwrap_or(name))
    };
    let texts = values.map(|it| {
        it.and_then(|it| it.as_str().or(it.str_at(&["value"])))
            .unwrap_or_default()
    });
    let has_source = |list: &Node| {
        crate::object::mentions(list, &|name| {
            name.contains(SOURCE_PURPOSE) || name.contains(LOGIN_SUFFIX)
        })
    };
    match path {
        ["metadata", "annotations", HASH_ANNOTATION] => true,
        ["spec", _, _, "env", JAVA | java::OVERFLOW, ..] => {
            texts.iter().any(|it| java::without_proxy(it) != *it) && {
                let [old, new] = texts.map(|it| {
                    it.split(' ')
                        .filter(|word| word.starts_with("-Dhttp"))
                        .collect::<Vec<_>>()
                });
                old != new
            }
        }
        ["spec", _, _, "env", name, ..] => is_ours(name),
        ["spec", _, _, "envFrom"] => matches!(
            values.map(|it| it.is_some_and(has_source)),
            [true, false] | [false, true]
        ),
        _ => false,
    }
}
