//! An entry of `cluster.apis`, in Helm's form: `GROUP/VERSION`, or `GROUP/VERSION/KIND`. The core group is left out.

use crate::diagnostic::{Code, Diagnostic};

/// The `apiVersion` and the kind. `None` if it is no such entry. The first becomes part of a URL.
pub(crate) fn split_api(api: &str) -> Option<(&str, Option<&str>)> {
    let (version, kind) = match api.rsplit_once('/') {
        Some((version, kind)) if kind.starts_with(char::is_uppercase) => (version, Some(kind)),
        _ => (api, None),
    };
    let is_word = |word: &str| {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        !word.is_empty() && word.chars().all(is_allowed)
    };
    let is_valid = match version.split_once('/') {
        Some((group, version)) => group.split('.').all(is_word) && is_word(version),
        None => version == "v1",
    };
    is_valid.then_some((version, kind))
}

pub(crate) fn check_api(api: &str, code: Code) -> Option<Diagnostic> {
    split_api(api).is_none().then(|| {
        Diagnostic::error(code, format!("`{api}` cannot name an API")).help(
            "write GROUP/VERSION or GROUP/VERSION/KIND, such as `route.openshift.io/v1/Route`",
        )
    })
}
