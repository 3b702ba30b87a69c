//! The ConfigMaps that hold the bundle.

use super::client::wgetrc;
use super::names::{BUNDLE_KEY, FALLBACK_PATH, MOUNT_PATH, TRUSTSTORE_KEY};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::clients::{JAVA, WGET};
use crate::object::{BUNDLE_HASH, BUNDLE_SUFFIX, Companion, PURPOSE, digest};
use crate::trust::certificates::Bundle;
use crate::yaml::Node;
use std::rc::Rc;

/// Client-side apply copies the object, as JSON, into annotations that may hold this much.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// About ten certificates short of that.
const APPLY_WARNING_BYTES: usize = 240 << 10;
pub(super) const TRUSTSTORE_SUFFIX: &str = "ca-truststore";

pub(super) struct ConfigMaps {
    pub bundle: Rc<Companion>,
    /// Java's truststore, where both in one would be too large for `kubectl apply`.
    pub truststore: Option<Rc<Companion>>,
}

impl ConfigMaps {
    /// `variables` are all that point at the bundle.
    pub fn for_manifests(
        bundle: &Bundle,
        variables: &[&str],
        labels: Vec<(String, String)>,
    ) -> Self {
        let mut whole = Companion {
            labels,
            annotations: vec![(BUNDLE_HASH, bundle.sha256.clone())],
            ..config_map(bundle, variables)
        };
        let is_split = variables.contains(&JAVA) && applied_bytes(&whole) >= APPLY_WARNING_BYTES;
        let truststore = is_split.then(|| Companion {
            kind: "ConfigMap",
            suffix: TRUSTSTORE_SUFFIX.into(),
            labels: whole.labels.clone(),
            annotations: vec![(PURPOSE, TRUSTSTORE_SUFFIX.into())],
            binary_data: std::mem::take(&mut whole.binary_data),
            ..Companion::default()
        });
        Self {
            bundle: whole.into(),
            truststore: truststore.map(Rc::new),
        }
    }

    pub fn check_size(&self, bundle: &Bundle) -> Option<Diagnostic> {
        let sizes = self.truststore.iter().chain([&self.bundle]);
        let bytes = sizes.map(|it| applied_bytes(it)).max()?;
        let message = || {
            format!(
                "the CA bundle takes {bytes} bytes, and client-side apply fails at {MAX_ANNOTATION_BYTES}"
            )
        };
        let warning = (bytes >= APPLY_WARNING_BYTES).then(|| {
            Diagnostic::warning(Code::CaBundleLarge, message())
                .help("apply with `kubectl apply --server-side`, as the controller does")
        });
        let too_large = bundle.over_limit(!self.bundle.binary_data.is_null());
        too_large.or(warning)
    }
}

/// Under a PodPolicy the truststore is never apart, as nothing applies it client-side.
pub(super) fn for_pods(bundle: &Bundle, variables: &[&str]) -> Rc<Companion> {
    let wget = if variables.contains(&WGET) {
        " wget"
    } else {
        ""
    };
    let content = format!("{} {}{wget}", bundle.sha256, variables.contains(&JAVA));
    Rc::new(Companion {
        shared_name: format!("fitout-ca-{}", digest(&content)),
        ..config_map(bundle, variables)
    })
}

fn config_map(bundle: &Bundle, variables: &[&str]) -> Companion {
    let settings = [MOUNT_PATH, FALLBACK_PATH].into_iter().map(wgetrc);
    let settings = settings.filter(|_| variables.contains(&WGET));
    let settings = settings.map(|(key, text)| (key, Node::string(text)));
    let truststore = || Node::map([(TRUSTSTORE_KEY, bundle.truststore_node())]);
    Companion {
        kind: "ConfigMap",
        suffix: BUNDLE_SUFFIX.into(),
        data: Node::map(
            [(BUNDLE_KEY, bundle.pem_node())]
                .into_iter()
                .chain(settings),
        ),
        binary_data: variables
            .contains(&JAVA)
            .then(truststore)
            .unwrap_or_default(),
        ..Companion::default()
    }
}

/// In JSON, a line's end takes two bytes.
fn applied_bytes(config_map: &Companion) -> usize {
    let entries = [&config_map.data, &config_map.binary_data].map(Node::entries);
    let texts = entries
        .into_iter()
        .flatten()
        .filter_map(|it| it.value.text());
    texts
        .map(|it| it.len() + memchr::memchr_iter(b'\n', it.as_bytes()).count())
        .sum()
}
