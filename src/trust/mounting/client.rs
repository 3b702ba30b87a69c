//! The value that points each client's variable at the bundle.

use super::names::{BUNDLE_KEY, MOUNT_PATH, TRUSTSTORE_KEY};
use crate::model::clients::{GIT, JAVA, WGET};

pub(super) const JAVA_STORE_OPTION: &str = "-Djavax.net.ssl.trustStore=";

/// The value of `variable` when the bundle is mounted at `directory`.
pub(super) fn value_of(variable: &str, directory: &str) -> String {
    match variable {
        // With no type given, Java reads PKCS#12, and also a JKS file that the program's own options name.
        JAVA => format!("{JAVA_STORE_OPTION}{directory}/{TRUSTSTORE_KEY}"),
        GIT => format!("'http.sslCAInfo={directory}/{BUNDLE_KEY}'"),
        WGET => format!("{directory}/{}", wgetrc(directory).0),
        _ => format!("{directory}/{BUNDLE_KEY}"),
    }
}

/// The key and the text of wget's settings. Where wget is built with GnuTLS, no variable names its CAs.
pub(super) fn wgetrc(directory: &str) -> (&'static str, String) {
    let key = if directory == MOUNT_PATH {
        "wgetrc"
    } else {
        "fallback.wgetrc"
    };
    (key, format!("ca_certificate = {directory}/{BUNDLE_KEY}\n"))
}
