//! The bundle: a set of certificates as text, and its limits.

use super::assess::Assessment;
use super::certificate::{Certificate, sha256_hex};
use super::limits::{MAX_CERTIFICATES, MAX_CONFIG_MAP_BYTES};
use super::timestamp::Timestamp;
use super::{pem, pkcs12, public_roots};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{BundleSummary, UpcomingExpiry};
use crate::yaml::Node;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// How many of the next certificates to expire a status names.
const UPCOMING: usize = 10;

#[derive(Default)]
pub(in crate::trust) struct Bundle {
    /// Unique, and sorted by fingerprint.
    pub certificates: Vec<Rc<Certificate>>,
    /// Those of its sources. Status speaks of these alone.
    own: Vec<Rc<Certificate>>,
    added_roots: Vec<Rc<Certificate>>,
    pub has_cluster_ca: bool,
    pub pem: String,
    pub sha256: String,
    truststore: OnceCell<Vec<u8>>,
    pem_node: OnceCell<Node>,
    truststore_node: OnceCell<Node>,
}

#[derive(Default)]
pub(in crate::trust) struct Additions {
    pub public_roots: Vec<Rc<Certificate>>,
    pub cluster_ca: Vec<Rc<Certificate>>,
}

/// Bundles by their fingerprints, so that Operands with equal certificates share one.
#[derive(Default)]
pub(in crate::trust) struct BundleCache(HashMap<[Vec<Arc<str>>; 3], Rc<Bundle>>);

impl BundleCache {
    pub fn get(&mut self, own: &[Rc<Certificate>], additions: Additions) -> Rc<Bundle> {
        let key = [own, &additions.public_roots, &additions.cluster_ca]
            .map(|list| list.iter().map(|it| it.sha256.clone()).collect());
        let new = || Rc::new(Bundle::new(own, additions));
        self.0.entry(key).or_insert_with(new).clone()
    }
}

fn pem_of(certificates: &[Rc<Certificate>]) -> String {
    let mut pem = String::new();
    (certificates.iter()).for_each(|certificate| pem::encode(&certificate.der, &mut pem));
    pem
}

impl Bundle {
    pub fn new(own: &[Rc<Certificate>], additions: Additions) -> Self {
        let mut certificates = [own, &additions.public_roots, &additions.cluster_ca].concat();
        certificates.sort_by(|a, b| a.sha256.cmp(&b.sha256));
        certificates.dedup_by(|a, b| a.sha256 == b.sha256);
        let pem = pem_of(&certificates);
        Self {
            certificates,
            own: own.to_vec(),
            added_roots: additions.public_roots,
            has_cluster_ca: !additions.cluster_ca.is_empty(),
            sha256: sha256_hex(pem.as_bytes()),
            pem,
            ..Self::default()
        }
    }

    pub fn union(bundles: &[&Self]) -> Self {
        let all = |list: fn(&Self) -> &Vec<Rc<Certificate>>| {
            Vec::from_iter(bundles.iter().flat_map(|it| list(it)).cloned())
        };
        let mut own = all(|it| &it.own);
        own.sort_by(|a, b| a.sha256.cmp(&b.sha256));
        own.dedup_by(|a, b| a.sha256 == b.sha256);
        Self {
            own,
            has_cluster_ca: bundles.iter().any(|it| it.has_cluster_ca),
            ..Self::new(&all(|it| &it.certificates), Additions::default())
        }
    }

    pub fn own_pem(&self) -> String {
        pem_of(&self.own)
    }

    /// The public roots that were added, as [`public_roots::decode`] reads them.
    pub fn added_roots(&self) -> String {
        public_roots::encode(&self.added_roots)
    }

    /// The PEM text as a ConfigMap's value. Copies share the text.
    pub fn pem_node(&self) -> Node {
        self.pem_node
            .get_or_init(|| Node::string(&self.pem))
            .clone()
    }

    /// The Java truststore as a value of `binaryData`.
    pub fn truststore_node(&self) -> Node {
        self.truststore_node
            .get_or_init(|| Node::string(STANDARD.encode(self.truststore())))
            .clone()
    }

    pub fn truststore(&self) -> &[u8] {
        self.truststore
            .get_or_init(|| pkcs12::truststore(&self.certificates))
    }

    pub fn over_limit(&self, with_truststore: bool) -> Option<Diagnostic> {
        let count = self.certificates.len();
        let bytes = self.pem.len()
            + if with_truststore {
                self.truststore().len()
            } else {
                0
            };
        let fault = if count > MAX_CERTIFICATES {
            let message = format!(
                "the CA bundle has {count} certificates, and the limit is {MAX_CERTIFICATES}"
            );
            Diagnostic::error(Code::CaTooManyCertificates, message)
        } else if bytes > MAX_CONFIG_MAP_BYTES {
            let what = if with_truststore {
                "the CA bundle, with its Java truststore,"
            } else {
                "the CA bundle"
            };
            let message =
                format!("{what} has {bytes} bytes, and a ConfigMap holds {MAX_CONFIG_MAP_BYTES}");
            Diagnostic::error(Code::CaBundleTooLarge, message)
        } else {
            return None;
        };
        Some(fault.help("give only the CAs that these workloads need"))
    }

    pub fn summary(&self, now: Option<Timestamp>) -> BundleSummary {
        let (public, mut soonest) = public_roots::partition(&self.own);
        let is_current = |it: &&Certificate| now.is_none_or(|now| now <= it.not_after);
        soonest.retain(is_current);
        soonest.sort_by_key(|certificate| certificate.not_after);
        let next_public = public
            .into_iter()
            .filter(is_current)
            .min_by_key(|it| it.not_after);
        let upcoming = soonest.iter().take(UPCOMING).map(|it| UpcomingExpiry {
            subject: it.subject.to_string(),
            not_after: it.not_after_text.to_string(),
        });
        BundleSummary {
            sha256: self.sha256.clone(),
            count: self.own.len(),
            bytes: self.pem.len(),
            expired: self
                .own
                .iter()
                .filter(|it| !is_current(&it.as_ref()))
                .count(),
            public_roots: public_roots::has_public_set(&self.certificates),
            added_roots: self.added_roots.len(),
            cluster_ca: self.has_cluster_ca,
            next_expiry: soonest.first().map(|it| it.not_after_text.to_string()),
            next_public_expiry: next_public.map(|it| it.not_after_text.to_string()),
            upcoming: upcoming.collect(),
            config_map: None,
            workloads: Vec::new(),
            variables: Vec::new(),
        }
    }
}

/// The error for sources that leave no certificate.
pub(in crate::trust) fn empty_bundle(assessment: &Assessment) -> Diagnostic {
    match &assessment.last_dropped {
        Some(last) => {
            let message = format!(
                "every certificate has expired: the last, `{}`, expired on {}",
                last.name,
                last.not_after.day()
            );
            Diagnostic::error(Code::CaBundleEmpty, message)
                .help("add a current certificate to a source")
        }
        None => Diagnostic::error(
            Code::CaBundleEmpty,
            "the CA sources hold no certificate that can be used",
        )
        .help("add a certificate to a source"),
    }
}
