//! The variables that make each kind of client read the bundle.

use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Located;

const BUNDLE_FILE: &str = "/etc/ssl/certs/ca-bundle/ca-bundle.crt";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::trust) struct Variable {
    pub name: &'static str,
    pub value: &'static str,
}

const fn bundle_in(name: &'static str) -> Variable {
    Variable { name, value: BUNDLE_FILE }
}

const OPENSSL: Variable = bundle_in("SSL_CERT_FILE");
/// The only one that adds to a client's own roots. The others replace them.
pub(in crate::trust) const NODE: Variable = bundle_in("NODE_EXTRA_CA_CERTS");
pub(in crate::trust) const JAVA: Variable = Variable {
    name: "JAVA_TOOL_OPTIONS",
    value: "-Djavax.net.ssl.trustStore=/etc/ssl/certs/ca-bundle/truststore.p12 -Djavax.net.ssl.trustStoreType=PKCS12",
};

const CLIENTS: [(&str, &[Variable]); 8] = [
    ("openssl", &[OPENSSL]),
    ("go", &[OPENSSL]),
    ("python", &[OPENSSL, bundle_in("REQUESTS_CA_BUNDLE")]),
    ("node", &[NODE]),
    ("curl", &[bundle_in("CURL_CA_BUNDLE")]),
    ("git", &[bundle_in("GIT_SSL_CAINFO")]),
    ("aws", &[bundle_in("AWS_CA_BUNDLE")]),
    ("java", &[JAVA]),
];

/// In a fixed order, so that reordering `clients` restarts nothing.
pub(in crate::trust) fn variables(
    clients: &[String],
    located: &Located,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Variable> {
    let known = CLIENTS.map(|(name, _)| name);
    for (index, client) in clients.iter().enumerate().filter(|(_, client)| !known.contains(&client.as_str())) {
        let fault = Diagnostic::error(Code::CaClientUnknown, format!("there is no trust client `{client}`"));
        faults.push(fault.suggest(client, known).at(&located.index(index)));
    }
    let mut variables = Vec::from_iter(clients.is_empty().then_some(OPENSSL));
    for (_, needed) in CLIENTS.iter().filter(|(name, _)| clients.iter().any(|client| client == name)) {
        for variable in *needed {
            if !variables.contains(variable) {
                variables.push(*variable);
            }
        }
    }
    variables
}
