//! The bundle: a set of certificates as text, and its limits.

use super::certificate::{Certificate, sha256_hex};
use super::client::{BUNDLE_KEY, TRUSTSTORE_KEY};
use super::timestamp::Timestamp;
use super::verdict::Judgement;
use super::{TrustCache, pem, pkcs12, public_roots};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::BundleSummary;
use crate::yaml::Node;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::cell::OnceCell;
use std::rc::Rc;

pub(super) const MAX_CERTIFICATES: usize = 1000;
/// The API server's limit on the sum of a ConfigMap's values.
const MAX_CONFIG_MAP_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Bundle {
    pub certificates: Vec<Rc<Certificate>>,
    pub pem: String,
    pub sha256: String,
    truststore: OnceCell<Vec<u8>>,
    data: OnceCell<Node>,
    binary_data: OnceCell<Node>,
}

impl TrustCache {
    /// Operands with equal certificates share one bundle.
    pub(super) fn bundle(&mut self, certificates: &[Rc<Certificate>]) -> Rc<Bundle> {
        let key = certificates.iter().map(|certificate| certificate.sha256.clone()).collect();
        self.bundles.entry(key).or_insert_with(|| Rc::new(Bundle::new(certificates))).clone()
    }
}

impl Bundle {
    fn new(certificates: &[Rc<Certificate>]) -> Self {
        let mut pem = String::new();
        certificates.iter().for_each(|certificate| pem::encode(&certificate.der, &mut pem));
        Self { certificates: certificates.to_vec(), sha256: sha256_hex(pem.as_bytes()), pem, ..Self::default() }
    }

    /// The ConfigMap's `data`. Copies share the text.
    pub fn data(&self) -> Node {
        self.data.get_or_init(|| Node::map([(BUNDLE_KEY, Node::string(&self.pem))])).clone()
    }

    pub fn binary_data(&self) -> Node {
        let encoded = || Node::string(STANDARD.encode(self.truststore()));
        self.binary_data.get_or_init(|| Node::map([(TRUSTSTORE_KEY, encoded())])).clone()
    }

    pub fn truststore(&self) -> &[u8] {
        self.truststore.get_or_init(|| pkcs12::truststore(&self.certificates))
    }

    pub fn over_limit(&self, with_truststore: bool) -> Option<Diagnostic> {
        let count = self.certificates.len();
        let bytes = self.pem.len() + if with_truststore { self.truststore().len() } else { 0 };
        let fault = if count > MAX_CERTIFICATES {
            let message = format!("the CA bundle has {count} certificates, and the limit is {MAX_CERTIFICATES}");
            Diagnostic::error(Code::CaTooManyCertificates, message)
        } else if bytes > MAX_CONFIG_MAP_BYTES {
            let what = if with_truststore { "the CA bundle, with its Java truststore," } else { "the CA bundle" };
            let message = format!("{what} has {bytes} bytes, and a ConfigMap holds {MAX_CONFIG_MAP_BYTES}");
            Diagnostic::error(Code::CaBundleTooLarge, message)
        } else {
            return None;
        };
        Some(fault.help("give only the CAs that these workloads need"))
    }

    pub fn summary(&self, now: Option<Timestamp>) -> BundleSummary {
        let all = || self.certificates.iter();
        let current = || all().filter(|certificate| now.is_none_or(|now| now <= certificate.not_after));
        let next = current().min_by_key(|certificate| certificate.not_after);
        BundleSummary {
            sha256: self.sha256.clone(),
            count: self.certificates.len(),
            bytes: self.pem.len(),
            expired: self.certificates.len() - current().count(),
            public_roots: all().any(|certificate| public_roots::is_well_known(&certificate.sha256)),
            next_expiry: next.map(|certificate| certificate.not_after_text.to_string()),
            next_expiry_subject: next.map(|certificate| certificate.subject.to_string()),
            config_map: None,
            workloads: Vec::new(),
            variables: Vec::new(),
        }
    }
}

/// The error for sources that leave no certificate.
pub(super) fn empty_bundle(judgement: &Judgement) -> Diagnostic {
    match &judgement.last_dropped {
        Some(last) => {
            let message = format!(
                "every certificate has expired: the last, `{}`, expired on {}",
                last.name,
                last.not_after.day()
            );
            Diagnostic::error(Code::CaBundleEmpty, message).help("add a current certificate to a source")
        }
        None => Diagnostic::error(Code::CaBundleEmpty, "the CA sources hold no certificate that can be used")
            .help("add a certificate to a source"),
    }
}
