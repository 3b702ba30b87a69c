//! The names that the API server accepts.

use crate::diagnostic::{Code, Diagnostic};

fn is_label(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// A fault unless `namespace` is a DNS label.
pub(crate) fn check_namespace(namespace: &str) -> Option<Diagnostic> {
    (namespace.len() > 63 || !is_label(namespace)).then(|| {
        Diagnostic::error(
            Code::NameInvalid,
            format!("`{namespace}` is not a valid namespace"),
        )
        .help("use up to 63 lowercase letters, digits and inner dashes")
    })
}

/// A fault unless `name` is a DNS subdomain.
pub(crate) fn check_name(name: &str) -> Option<Diagnostic> {
    (name.len() > 253 || !name.split('.').all(is_label)).then(|| {
        Diagnostic::error(Code::NameInvalid, format!("`{name}` is not a valid name"))
            .help("use up to 253 lowercase letters, digits, and inner dashes or dots")
    })
}

pub(crate) fn is_label_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
    let is_word = name.len() <= 63
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let is_closed = [name.chars().next(), name.chars().last()]
        .iter()
        .all(|end| end.is_some_and(char::is_alphanumeric));
    check_name(prefix).is_none() && is_word && is_closed
}

/// A short hash, for names and for telling whether something has changed.
pub(crate) fn digest(text: &str) -> String {
    use sha2::Digest;
    base16ct::lower::encode_string(sha2::Sha256::digest(text).get(..8).unwrap_or_default())
}
