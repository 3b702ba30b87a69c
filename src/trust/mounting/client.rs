//! The variables that make each kind of client read the bundle.

use super::names::{BUNDLE_KEY, TRUSTSTORE_KEY};
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Located;

const OPENSSL: &str = "SSL_CERT_FILE";
/// The only one that adds to a client's own roots. The others replace them.
pub(in crate::trust) const NODE: &str = "NODE_EXTRA_CA_CERTS";
/// The only one that holds options and not a path.
pub(super) const JAVA: &str = "JAVA_TOOL_OPTIONS";
pub(super) const JAVA_STORE_OPTION: &str = "-Djavax.net.ssl.trustStore=";
pub(super) const JAVA_TYPE_OPTION: &str = "-Djavax.net.ssl.trustStoreType=PKCS12";

const CLIENTS: [(&str, &[&str]); 8] = [
    ("openssl", &[OPENSSL]),
    ("go", &[OPENSSL]),
    ("python", &[OPENSSL, "REQUESTS_CA_BUNDLE"]),
    ("node", &[NODE]),
    ("curl", &["CURL_CA_BUNDLE"]),
    ("git", &["GIT_SSL_CAINFO"]),
    ("aws", &["AWS_CA_BUNDLE"]),
    ("java", &[JAVA]),
];

/// The variables' names in a fixed order, so that reordering `clients` restarts nothing.
pub(in crate::trust) fn variables(
    clients: &[String],
    located: &Located,
    faults: &mut Vec<Diagnostic>,
) -> Vec<&'static str> {
    let known = CLIENTS.map(|(name, _)| name);
    for (index, client) in clients
        .iter()
        .enumerate()
        .filter(|(_, client)| !known.contains(&client.as_str()))
    {
        let fault = Diagnostic::error(
            Code::CaClientUnknown,
            format!("there is no trust client `{client}`"),
        );
        faults.push(fault.suggest(client, known).at(&located.index(index)));
    }
    let mut variables = Vec::from_iter(clients.is_empty().then_some(OPENSSL));
    for (_, needed) in CLIENTS
        .iter()
        .filter(|(name, _)| clients.iter().any(|client| client == name))
    {
        for variable in *needed {
            if !variables.contains(variable) {
                variables.push(*variable);
            }
        }
    }
    variables
}

pub(super) fn is_client_variable(name: &str) -> bool {
    CLIENTS
        .iter()
        .any(|(_, variables)| variables.contains(&name))
}

/// The value of `variable` when the bundle is mounted at `directory`.
pub(super) fn value_of(variable: &str, directory: &str) -> String {
    match variable {
        JAVA => [
            JAVA_STORE_OPTION,
            directory,
            "/",
            TRUSTSTORE_KEY,
            " ",
            JAVA_TYPE_OPTION,
        ]
        .concat(),
        _ => [directory, "/", BUNDLE_KEY].concat(),
    }
}
