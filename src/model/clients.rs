//! The clients that Fitout knows, and the variables that make each trust the bundle and use the proxy.
//! `docs/clients.md` has the same table, with what each client does.

use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Object, pod_annotation};
use crate::yaml::Located;

const ANNOTATION: &str = "fitout.dev/trust-clients";

pub(crate) const OPENSSL: &str = "SSL_CERT_FILE";
pub(crate) const REQUESTS: &str = "REQUESTS_CA_BUNDLE";
pub(crate) const CURL: &str = "CURL_CA_BUNDLE";
pub(crate) const AWS: &str = "AWS_CA_BUNDLE";
pub(crate) const GIT: &str = "GIT_CONFIG_PARAMETERS";
pub(crate) const WGET: &str = "SYSTEM_WGETRC";
pub(crate) const JAVA: &str = "JAVA_TOOL_OPTIONS";
pub(crate) const NODE_PROXY: &str = "NODE_USE_ENV_PROXY";
pub(crate) const GRPC_PROXY: &str = "no_grpc_proxy";
const NODE: &str = "NODE_EXTRA_CA_CERTS";
const GRPC: &str = "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH";

struct Client {
    name: &'static str,
    trust: &'static [&'static str],
    /// In place of `trust` when no client is named, where that would outrank a program's own settings.
    by_default: Option<&'static [&'static str]>,
    /// What it needs beside `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`.
    proxy: Option<&'static str>,
}

#[rustfmt::skip]
const CLIENTS: [Client; 10] = [
    Client { name: "openssl", trust: &[OPENSSL], by_default: None, proxy: None },
    Client { name: "go", trust: &[OPENSSL], by_default: None, proxy: None },
    Client { name: "python", trust: &[OPENSSL, REQUESTS, GRPC], by_default: None, proxy: Some(GRPC_PROXY) },
    Client { name: "node", trust: &[NODE], by_default: None, proxy: Some(NODE_PROXY) },
    Client { name: "curl", trust: &[CURL], by_default: None, proxy: None },
    Client { name: "wget", trust: &[OPENSSL, WGET], by_default: None, proxy: None },
    // GIT_SSL_CAINFO outranks `git -c http.sslCAInfo`.
    Client { name: "git", trust: &["GIT_SSL_CAINFO"], by_default: Some(&[GIT]), proxy: None },
    // With AWS_CA_BUNDLE, the SDK for Go refuses to start with an HTTP client of the program's own.
    Client { name: "aws", trust: &[AWS], by_default: Some(&[OPENSSL, REQUESTS]), proxy: None },
    Client { name: "grpc", trust: &[OPENSSL, GRPC], by_default: None, proxy: Some(GRPC_PROXY) },
    Client { name: "java", trust: &[JAVA], by_default: None, proxy: Some(JAVA) },
];

/// The variables that a client no longer reads once `variable` is set.
pub(crate) fn outranked_by(variable: &str) -> &'static [&'static str] {
    match variable {
        REQUESTS => &[CURL],
        CURL => &[OPENSSL, "SSL_CERT_DIR"],
        AWS => &[REQUESTS],
        _ => &[],
    }
}

pub(crate) fn is_trust_variable(name: &str) -> bool {
    let lists = CLIENTS
        .iter()
        .flat_map(|it| [Some(it.trust), it.by_default]);
    lists.flatten().any(|list| list.contains(&name))
}

/// A choice of clients. Its variables are in a fixed order, so that reordering the clients restarts nothing.
#[derive(Clone, Default)]
pub(crate) struct Clients {
    pub trust_variables: Vec<&'static str>,
    pub proxy_variables: Vec<&'static str>,
    /// Nobody has named any, so these are all.
    pub is_default: bool,
}

impl Clients {
    pub fn read(names: &[String], located: &Located, faults: &mut Vec<Diagnostic>) -> Self {
        let known = CLIENTS.map(|client| client.name);
        for (index, name) in names.iter().enumerate() {
            if !known.contains(&name.as_str()) {
                let message = format!("there is no trust client `{name}`");
                let fault = Diagnostic::error(Code::CaClientUnknown, message);
                faults.push(fault.suggest(name, known).at(&located.index(index)));
            }
        }
        let mut clients = Self {
            is_default: names.is_empty(),
            ..Self::default()
        };
        for client in &CLIENTS {
            let trust = match client.by_default {
                Some(variables) if names.is_empty() => variables,
                _ if names.is_empty() || names.iter().any(|it| it == client.name) => client.trust,
                _ => continue,
            };
            for variable in trust {
                if !clients.trust_variables.contains(variable) {
                    clients.trust_variables.push(variable);
                }
            }
            clients.proxy_variables.extend(client.proxy);
        }
        clients
    }

    /// Those that a workload chooses for itself, if it does.
    pub fn of_workload(workload: &Object, faults: &mut Vec<Diagnostic>) -> Option<Self> {
        let value = pod_annotation(workload, ANNOTATION, faults)?;
        let names = value.node.as_str()?.split([',', ' ', '\n']);
        let names: Vec<String> = names
            .filter(|it| !it.is_empty())
            .map(String::from)
            .collect();
        if names.is_empty() {
            let message = format!(
                "`{ANNOTATION}` of {} names no client",
                workload.id().label()
            );
            let help =
                "list some, as in `openssl,java`, or opt out with `fitout.dev/trust: \"false\"`";
            let fault = Diagnostic::error(Code::AnnotationInvalid, message);
            faults.push(fault.help(help).at(&value));
        }
        Some(Self::read(&names, &value, faults))
    }

    /// Python's requests reads these two variables ahead of a session's own CA, which may be the API server's.
    pub fn overrides_sessions(&self) -> bool {
        (self.trust_variables.iter()).any(|it| [REQUESTS, CURL].contains(it))
    }
}
