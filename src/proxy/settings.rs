//! Reads the proxy from the flags, the configuration or OpenShift's Proxy object.

use super::address::Address;
use super::no_proxy;
use crate::diagnostic::{Code, Diagnostic, Fix, Locate, Location, has_errors};
use crate::model::{Options, PodDecision, ProxySummary};
use crate::object::{Context, Id, Lookup};
use crate::yaml::{Located, Node};

const ADDRESS_KEYS: [&str; 2] = ["httpProxy", "httpsProxy"];
const KEYS: [&str; 4] = ["httpProxy", "httpsProxy", "noProxy", "fromCluster"];

#[derive(Default)]
pub(crate) struct Proxy {
    /// For HTTP, then for HTTPS.
    pub(super) addresses: [Option<Address>; 2],
    pub(super) no_proxy: Vec<String>,
    reason: &'static str,
    at: Location,
}

impl Proxy {
    /// `configured` is the configuration's key `proxy`. `None` when nothing asks for a proxy.
    pub fn read(
        configured: &Located,
        options: &Options,
        context: &Context,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let mut reader = Reader {
            no_proxy: Vec::new(),
            faults: Vec::new(),
        };
        let from_cluster = reader.check_keys(configured);
        let addresses = reader.read_fields(configured, "proxy");
        options
            .no_proxy
            .iter()
            .for_each(|list| reader.add_no_proxy(list, "--no-proxy", &Location::default()));
        let proxy = if let Some(url) = &options.proxy {
            let address = reader.address(url, "--proxy", &Location::default());
            Some(Self {
                addresses: [address.clone(), address],
                reason: "from `--proxy`",
                ..Self::default()
            })
        } else if from_cluster {
            reader.read_cluster(context, &configured.key("fromCluster").location())
        } else if addresses.iter().any(Option::is_some) {
            Some(Self {
                addresses,
                reason: "from the configuration",
                at: configured.location(),
                ..Self::default()
            })
        } else {
            None
        };
        if proxy.is_none() && !reader.no_proxy.is_empty() && !has_errors(&reader.faults) {
            let warning = Diagnostic::warning(
                Code::ProxyNotSet,
                "hosts are listed to bypass the proxy, and there is no proxy",
            );
            reader
                .faults
                .push(warning.fix(Fix::SetProxy).at(&configured.location()));
        }
        faults.append(&mut reader.faults);
        Some(Self {
            no_proxy: no_proxy::complete(&reader.no_proxy),
            ..proxy?
        })
    }

    pub fn summary(&self, workloads: Vec<PodDecision>) -> ProxySummary {
        let [http_proxy, https_proxy] = self
            .addresses
            .each_ref()
            .map(|address| address.as_ref().map(Address::masked));
        let (no_proxy, reason, at) = (self.no_proxy.clone(), self.reason.into(), self.at.clone());
        ProxySummary {
            http_proxy,
            https_proxy,
            no_proxy,
            reason,
            at,
            workloads,
        }
    }
}

/// Its diagnostics quote neither a value nor a line, as a slip can put the password anywhere.
struct Reader {
    no_proxy: Vec<String>,
    faults: Vec<Diagnostic>,
}

impl Reader {
    fn refuse(&mut self, message: String, fix: impl Into<Fix>, at: &Location) {
        self.faults.push(
            Diagnostic::error(Code::ProxyInvalid, message)
                .fix(fix.into())
                .at(at),
        );
    }

    /// Returns the value of `fromCluster`.
    fn check_keys(&mut self, configured: &Located) -> bool {
        let node = &configured.node;
        if !node.is_map() && !node.is_null() {
            let help = "write `httpProxy: URL` and `httpsProxy: URL`, or `fromCluster: true`";
            self.refuse(
                format!("`proxy` must be a mapping, but is {}", node.describe()),
                help,
                &configured.location(),
            );
        }
        for entry in node
            .entries()
            .iter()
            .filter(|entry| !KEYS.contains(&entry.key.as_str()))
        {
            let is_word = entry
                .key
                .chars()
                .all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
            let field = if is_word {
                format!("no field `{}`", entry.key)
            } else {
                "an unknown field".into()
            };
            let fault = Diagnostic::error(Code::ProxyInvalid, format!("`proxy` has {field}"));
            self.faults.push(
                fault
                    .suggest(&entry.key, KEYS)
                    .at(&configured.of_key(entry).location()),
            );
        }
        let flag = configured.key("fromCluster");
        let from_cluster = flag.node.as_bool().unwrap_or_default();
        if flag.node.as_bool().is_none() && !flag.node.is_null() {
            let message = format!(
                "`proxy.fromCluster` must be a boolean, but is {}",
                flag.node.describe()
            );
            self.refuse(
                message,
                "write true or false, without quotes",
                &flag.location(),
            );
        } else if from_cluster && ADDRESS_KEYS.iter().any(|key| is_set(node.get(key))) {
            self.refuse(
                "`proxy` has both `fromCluster` and an address".into(),
                "keep one of them",
                &flag.location(),
            );
        }
        from_cluster
    }

    /// The configuration and OpenShift's object have the same three fields.
    fn read_fields(&mut self, section: &Located, name: &str) -> [Option<Address>; 2] {
        let list = section.key("noProxy");
        let (setting, at) = (format!("{name}.noProxy"), list.location());
        let items = if list.node.is_list() {
            list.node.items()
        } else {
            std::slice::from_ref(&list.node)
        };
        for item in items.iter().filter(|item| !item.is_null()) {
            match item.text() {
                Some(text) => self.add_no_proxy(text, &setting, &at),
                None => self.refuse(
                    format!("`{setting}` holds {}", item.describe()),
                    "list hosts, as text",
                    &at,
                ),
            }
        }
        ADDRESS_KEYS.map(|key| {
            let value = section.key(key);
            let url = is_set(Some(&value.node))
                .then(|| value.node.text().unwrap_or(value.node.describe()))?;
            self.address(url, &format!("{name}.{key}"), &value.location())
        })
    }

    fn address(&mut self, url: &str, setting: &str, at: &Location) -> Option<Address> {
        let help = "write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT";
        Address::parse(url)
            .map_err(|problem| self.refuse(format!("`{setting}` {problem}"), help, at))
            .ok()
    }

    fn add_no_proxy(&mut self, list: &str, setting: &str, at: &Location) {
        for entry in no_proxy::split(list) {
            if no_proxy::is_entry(entry) {
                self.no_proxy.push(entry.into());
            } else {
                // A password may hold a separator, and so be spread over several entries.
                let shown = if list.contains('@') {
                    "a URL".into()
                } else {
                    format!("`{entry}`")
                };
                let message = format!(
                    "`{setting}` has {shown}, which is not a host, a domain or an address range"
                );
                self.refuse(
                    message,
                    "write entries such as db.corp.example, .corp.example and 10.0.0.0/8",
                    at,
                );
            }
        }
    }

    fn read_cluster(&mut self, context: &Context, asked_at: &Location) -> Option<Proxy> {
        let id = Id::new("config.openshift.io", "Proxy", "", "cluster");
        if matches!(context.get(&id), Lookup::Absent) {
            let message =
                "`proxy.fromCluster` is set, and OpenShift's Proxy `cluster` does not exist".into();
            self.refuse(message, Fix::GiveClusterProxy, asked_at);
        }
        let object = context.read(&id, &mut self.faults)?;
        // OpenShift copies `spec` to `status` once the proxy works, and adds its own networks to `noProxy` there.
        let section = if object.root.get("status").is_some_and(Node::is_map) {
            "status"
        } else {
            "spec"
        };
        let located = object.located().key(section);
        let addresses = self.read_fields(&located, section);
        let reason = match addresses {
            [None, None] => "OpenShift's Proxy object names no proxy",
            _ => "from OpenShift's Proxy object",
        };
        Some(Proxy {
            addresses,
            reason,
            at: located.location(),
            ..Proxy::default()
        })
    }
}

fn is_set(value: Option<&Node>) -> bool {
    value.is_some_and(|value| !value.is_null() && value.as_str() != Some(""))
}
