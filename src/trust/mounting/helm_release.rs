//! Helm keeps a release in one Secret of 1 MiB. The public roots take an eighth of that, and Java's truststore as much
//! again, for each namespace and each group of hooks.

use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Companions, Object, is_post_rendered};
use crate::trust::certificates::Bundle;
use flate2::{Compression, write::GzEncoder};
use std::collections::BTreeSet;
use std::io::Write;

const SECRET_BYTES: usize = 1 << 20;
/// For the chart's own files, which a post-renderer does not see. kube-prometheus-stack's take about this much.
const CHART_BYTES: usize = 350 << 10;

/// Which workloads go without Java's truststore, unless they ask for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WithoutJava {
    Nobody,
    Hooks,
    All,
}

impl WithoutJava {
    pub fn of(objects: &[Object], bundle: &Bundle, companions: &Companions) -> Self {
        let workloads = objects
            .iter()
            .filter(|it| it.pod_template_keys().is_some() && is_post_rendered(it));
        let copies: BTreeSet<_> = workloads
            .map(|it| {
                (
                    it.namespace(),
                    companions.hooks_of(it).map(|group| group.suffix()),
                )
            })
            .collect();
        if copies.is_empty() {
            return Self::Nobody;
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        objects
            .iter()
            .for_each(|it| _ = encoder.write_all(it.text().as_bytes()));
        let manifests = encoder.finish().map_or(0, |bytes| bytes.len() / 3 * 4);
        // Compressed, and then in base64.
        let each = bundle.pem.len() / 6 * 5;
        let fits = |truststores| {
            CHART_BYTES + manifests + each * (copies.len() + truststores) <= SECRET_BYTES
        };
        if fits(copies.len()) {
            Self::Nobody
        } else if fits(copies.iter().filter(|(_, hooks)| hooks.is_none()).count()) {
            Self::Hooks
        } else {
            Self::All
        }
    }

    pub fn warning(self) -> Option<Diagnostic> {
        let whom = match self {
            Self::Nobody => return None,
            Self::Hooks => "hooks get",
            Self::All => "workloads get",
        };
        let message = format!(
            "the {whom} no Java truststore, as the release would be too large for Helm to store"
        );
        let warning = Diagnostic::warning(Code::CaBundleLarge, message)
            .help("annotate those that run Java with `fitout.dev/trust-clients: openssl,java`, or let a PodPolicy fit the pods");
        Some(warning.flag_help("if none runs Java, accept this with `--allow ca-bundle-large`"))
    }
}
