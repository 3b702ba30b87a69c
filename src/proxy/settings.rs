//! Reads the proxy from the flags, the configuration, a Secret or OpenShift's Proxy object.

use super::address::Address;
use super::{no_proxy, secret};
use crate::diagnostic::{Code, Diagnostic, Fix, Locate, Location, has_errors};
use crate::model::{Options, PodDecision, ProxySummary};
use crate::object::{Context, Id, Lookup, check_name, digest};
use crate::yaml::{Located, Node};
use serde::{Deserialize, Serialize};

const ADDRESS_KEYS: [&str; 2] = ["httpProxy", "httpsProxy"];
const KEYS: [&str; 6] = [
    "httpProxy",
    "httpsProxy",
    "noProxy",
    "fromCluster",
    "secret",
    "clusterDomain",
];

#[derive(Default)]
pub(crate) struct Proxy {
    /// For HTTP, then for HTTPS.
    pub(super) addresses: [Option<Address>; 2],
    pub(super) no_proxy: Vec<String>,
    /// A hash of the addresses.
    pub(super) version: String,
    /// The UID of the Secret that they come from. Without it, no password can be tried against the hash.
    pub(super) salt: String,
    /// The addresses come from a stored revision, and so lack their passwords.
    pub(super) is_restored: bool,
    reason: &'static str,
    at: Location,
}

/// What a revision keeps of a proxy. It holds no password.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredProxy {
    addresses: [Option<String>; 2],
    no_proxy: Vec<String>,
    version: String,
}

impl From<StoredProxy> for Proxy {
    fn from(stored: StoredProxy) -> Self {
        Self {
            addresses: stored.addresses.map(|it| Address::parse(&it?).ok()),
            no_proxy: stored.no_proxy,
            version: stored.version,
            is_restored: true,
            ..Self::default()
        }
    }
}

impl Proxy {
    /// `configured` is the configuration's key `proxy`. `None` when nothing asks for a proxy.
    pub fn read(
        configured: &Located,
        options: &Options,
        context: &Context,
        system_namespace: &str,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let mut reader = Reader {
            no_proxy: Vec::new(),
            faults: Vec::new(),
        };
        let from_cluster = reader.check_keys(configured);
        let addresses = reader.read_fields(configured, "proxy");
        reader.read_domain(&configured.key("clusterDomain"));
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
        } else if is_set(configured.node.get("secret")) {
            reader.read_secret(context, system_namespace, configured)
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
        let given = no_proxy::normalize(&reader.no_proxy);
        let bytes = no_proxy::bytes_of(&given);
        if bytes > no_proxy::MOST_BYTES {
            let message = format!(
                "the hosts that bypass the proxy take {bytes} bytes, and the limit is {}",
                no_proxy::MOST_BYTES
            );
            reader.refuse(
                message,
                "list domains and address ranges in place of single hosts",
                &configured.location(),
            );
        }
        faults.append(&mut reader.faults);
        let proxy = proxy?;
        let urls = proxy
            .addresses
            .each_ref()
            .map(|it| it.as_ref().map(Address::url));
        Some(Self {
            no_proxy: no_proxy::complete(&given),
            version: digest(&serde_json::json!([urls, proxy.salt]).to_string()),
            ..proxy
        })
    }

    /// The Secret that the configuration's key `proxy` names.
    pub fn secret_of(configured: &Located, system_namespace: &str) -> Option<Id> {
        let name = configured
            .node
            .str_at(&["secret"])
            .filter(|name| check_name(name).is_none())?;
        Some(Id::new("", "Secret", system_namespace, name))
    }

    /// Adds the cluster's own address ranges, where the context has them.
    pub fn add_ranges_of(&mut self, context: &Context) {
        self.no_proxy = no_proxy::complete(
            &[self.no_proxy.clone(), no_proxy::cluster_ranges(context)].concat(),
        );
    }

    /// It changes when the variables would, apart from the names of Services. `None` when there is no address.
    pub fn fingerprint(&self) -> Option<String> {
        self.addresses.iter().flatten().next()?;
        Some(digest(
            &serde_json::json!([self.version, self.no_proxy]).to_string(),
        ))
    }

    pub fn stored(&self) -> StoredProxy {
        StoredProxy {
            addresses: self
                .addresses
                .each_ref()
                .map(|it| it.as_ref().map(Address::masked)),
            no_proxy: self.no_proxy.clone(),
            version: self.version.clone(),
        }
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
        if is_set(node.get("secret"))
            && (from_cluster || ADDRESS_KEYS.iter().any(|key| is_set(node.get(key))))
        {
            let message = "`proxy` has both `secret` and another source of addresses".into();
            self.refuse(
                message,
                "keep one of them",
                &configured.key("secret").location(),
            );
        }
        from_cluster
    }

    fn read_domain(&mut self, given: &Located) {
        if !is_set(Some(&given.node)) {
            return;
        }
        let domain = given
            .node
            .as_str()
            .map(|it| it.trim().trim_matches('.').to_ascii_lowercase());
        match domain.filter(|it| check_name(it).is_none()) {
            Some(domain) => self
                .no_proxy
                .extend([format!(".{domain}"), format!(".{domain}.")]),
            None => {
                let message = "`proxy.clusterDomain` is not a domain".into();
                self.refuse(
                    message,
                    "write the kubelet's `clusterDomain`, such as cluster.local",
                    &given.location(),
                )
            }
        }
    }

    fn read_secret(
        &mut self,
        context: &Context,
        system_namespace: &str,
        configured: &Located,
    ) -> Option<Proxy> {
        let given = configured.key("secret");
        let at = given.location();
        let Some(id) = Proxy::secret_of(configured, system_namespace) else {
            let help =
                "name a Secret of the system namespace, with the keys `httpProxy` and `httpsProxy`";
            self.refuse("`proxy.secret` is not a name".into(), help, &at);
            return None;
        };
        if matches!(context.get(&id), Lookup::Absent) {
            self.faults
                .extend(context.passed_over(std::slice::from_ref(&id)));
            self.refuse(
                format!("{}, which `proxy.secret` names, does not exist", id.label()),
                Fix::CreateObject,
                &at,
            );
        }
        let object = context.read(&id, &mut self.faults)?;
        let settings = secret::settings_in(object, &["httpProxy", "httpsProxy", "noProxy"]);
        if !ADDRESS_KEYS.iter().any(|key| is_set(settings.get(key))) {
            let help = "give it the keys `httpProxy` and `httpsProxy`, each with a URL";
            self.refuse(format!("{} holds no proxy address", id.label()), help, &at);
        }
        Some(Proxy {
            addresses: self.read_fields(&given.of(&settings), &id.name),
            salt: object
                .root
                .str_at(&["metadata", "uid"])
                .unwrap_or_default()
                .into(),
            reason: "from the Secret that the configuration names",
            at,
            ..Proxy::default()
        })
    }

    /// The configuration, the Secret and OpenShift's object have the same three fields.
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
