//! Answers "will this bundle trust my server?".
//!
//! rustls-webpki builds the path. It does not check the anchors themselves, while OpenSSL also wants a root that is
//! self-signed, current and a CA. Most workloads use OpenSSL, so only such roots are anchors here.

use super::certificate::{Certificate, printable};
use super::signature::ALGORITHMS;
use super::timestamp::Timestamp;
use crate::model::Distrust;
use rustls_pki_types::{CertificateDer, ServerName, UnixTime};
use std::time::Duration;
use webpki::{EndEntityCert, Error, KeyUsage, VerifiedPath};

pub(super) struct VerifyError {
    pub reason: Distrust,
    pub detail: String,
    pub help: &'static str,
}

pub(super) struct Verifier<'a> {
    pub bundle: Vec<&'a Certificate>,
    pub server: &'a Certificate,
    /// The other certificates that the server sends.
    pub sent: Vec<&'a Certificate>,
    pub now: Timestamp,
}

const REISSUE: &str = "issue the certificate again";

impl<'a> Verifier<'a> {
    /// The path from the server's certificate up to its root.
    pub fn verify(&self, host: &ServerName<'_>) -> Result<Vec<&'a Certificate>, VerifyError> {
        let der = CertificateDer::from(self.server.der.as_slice());
        let leaf = EndEntityCert::try_from(&der).map_err(|error| self.explain(&error))?;
        let pinned = self.server.is_self_issued() && self.is_in_bundle(self.server);
        let path = if pinned {
            vec![self.server]
        } else {
            self.build_path(&leaf)
                .map_err(|error| self.explain(&error))?
        };
        if let Some(refusal) = self.first_invalid(&path) {
            return Err(refusal);
        }
        leaf.verify_is_valid_for_subject_name(host)
            .map_err(|error| wrong_host(&error))?;
        Ok(path)
    }

    fn build_path(&self, leaf: &EndEntityCert<'_>) -> Result<Vec<&'a Certificate>, Error> {
        let der = |certificate: &&'a Certificate| CertificateDer::from(certificate.der.as_slice());
        let can_sign = |issuer: &&Certificate| {
            issuer.is_ca && issuer.for_servers && issuer.is_valid_at(self.now)
        };
        let roots: Vec<_> = self
            .bundle
            .iter()
            .copied()
            .filter(|root| root.is_self_issued())
            .filter(can_sign)
            .collect();
        let others: Vec<_> = self
            .candidates()
            .filter(|other| !other.is_self_issued())
            .filter(can_sign)
            .collect();
        let root_ders: Vec<_> = roots.iter().map(der).collect();
        let (roots, anchors): (Vec<&Certificate>, Vec<_>) = (roots.iter().zip(&root_ders))
            .filter_map(|(root, der)| Some((*root, webpki::anchor_from_trusted_cert(der).ok()?)))
            .unzip();
        let root_of = |path: &VerifiedPath<'_>| {
            roots
                .iter()
                .zip(&anchors)
                .find(|(_, anchor)| std::ptr::eq(*anchor, path.anchor()))
                .map(|(root, _)| *root)
        };
        let within_length =
            |path: &VerifiedPath<'_>| match root_of(path).and_then(|root| root.max_intermediates) {
                Some(most) if path.intermediate_certificates().count() > most as usize => {
                    Err(Error::PathLenConstraintViolated)
                }
                _ => Ok(()),
            };
        let intermediates: Vec<_> = others.iter().map(der).collect();
        let now = UnixTime::since_unix_epoch(Duration::from_secs(
            self.now.unix().try_into().unwrap_or(0),
        ));
        let usage = KeyUsage::server_auth();
        let path = leaf.verify_for_usage(
            ALGORITHMS,
            &anchors,
            &intermediates,
            now,
            usage,
            None,
            Some(&within_length),
        )?;
        let between = (path.intermediate_certificates()).filter_map(|used| {
            others
                .iter()
                .copied()
                .find(|other| other.der == used.der().as_ref())
        });
        Ok([self.server]
            .into_iter()
            .chain(between)
            .chain(root_of(&path))
            .collect())
    }

    fn candidates(&self) -> impl Iterator<Item = &'a Certificate> {
        self.bundle.iter().chain(&self.sent).copied()
    }

    fn is_in_bundle(&self, certificate: &Certificate) -> bool {
        self.bundle
            .iter()
            .any(|held| held.sha256 == certificate.sha256)
    }

    /// The path that the names alone suggest. It serves only to explain a refusal.
    fn chain_by_names(&self) -> Vec<&'a Certificate> {
        const LONGEST: usize = 8;
        let issuer_of = |child: &&'a Certificate| {
            let named = self
                .candidates()
                .filter(|issuer| !child.is_self_issued() && issuer.subject == child.issuer);
            named.min_by_key(|issuer| (!self.is_in_bundle(issuer), !issuer.is_valid_at(self.now)))
        };
        std::iter::successors(Some(self.server), issuer_of)
            .take(LONGEST)
            .collect()
    }

    fn first_invalid(&self, path: &[&Certificate]) -> Option<VerifyError> {
        path.iter().enumerate().find_map(|(depth, certificate)| {
            let (reason, fault, help) = if self.now > certificate.not_after {
                (
                    Distrust::Expired,
                    format!("expired on {}", certificate.not_after.day()),
                    "renew it",
                )
            } else if self.now < certificate.not_before {
                let fault = format!("is not valid before {}", certificate.not_before);
                (
                    Distrust::NotYetValid,
                    fault,
                    "wait until then, or check the issuer's clock",
                )
            } else if certificate.weak_key {
                (
                    Distrust::Invalid,
                    format!("has a weak key ({})", certificate.key_type),
                    REISSUE,
                )
            } else if depth > 0 && !certificate.is_ca {
                (
                    Distrust::Invalid,
                    "is not a CA, but signed a certificate".to_owned(),
                    REISSUE,
                )
            } else if !certificate.for_servers {
                (
                    Distrust::Invalid,
                    "has an extended key usage without serverAuth".to_owned(),
                    REISSUE,
                )
            } else {
                return None;
            };
            Some(VerifyError {
                reason,
                detail: format!("`{}` {fault}", certificate.name),
                help,
            })
        })
    }

    fn explain(&self, error: &Error) -> VerifyError {
        let chain_by_names = self.chain_by_names();
        let top = chain_by_names.last().unwrap_or(&self.server);
        let (reason, detail, help) = if top.is_self_issued() && !self.is_in_bundle(top) {
            let detail = format!(
                "the chain ends in `{}`, which is not in the bundle",
                top.name
            );
            (
                Distrust::UnknownRoot,
                detail,
                "add that certificate to the bundle, if you trust it",
            )
        } else if !top.is_self_issued() && self.is_in_bundle(top) {
            let detail = format!(
                "the bundle holds `{}` but not its issuer, `{}`",
                top.name, top.issuer
            );
            (
                Distrust::UnknownRoot,
                detail,
                "add the root: OpenSSL accepts only a chain that ends in one",
            )
        } else if !top.is_self_issued() {
            let detail = format!(
                "`{}` was issued by `{}`, which is in neither the chain nor the bundle",
                top.name, top.issuer
            );
            (
                Distrust::MissingIssuer,
                detail,
                "if that is an intermediate, make the server send it; if a root, add it to the bundle",
            )
        } else if let Some(refusal) = self.first_invalid(&chain_by_names) {
            return refusal;
        } else {
            broken_rule(error)
        };
        VerifyError {
            reason,
            detail,
            help,
        }
    }
}

fn broken_rule(error: &Error) -> (Distrust, String, &'static str) {
    let (reason, detail, help) = match error {
        Error::InvalidSignatureForPublicKey => (
            Distrust::BadSignature,
            "an issuer has the right name, but its key did not sign the certificate below it",
            "if the CA was made again under the same name, add the new one to the bundle",
        ),
        Error::UnsupportedSignatureAlgorithmContext(_)
        | Error::UnsupportedSignatureAlgorithmForPublicKeyContext(_) => (
            Distrust::Unsupported,
            "a signature is not RSA, P-256 or P-384 with SHA-2, so Fitout cannot check it",
            "check with `openssl verify`; clients refuse SHA-1 and MD5",
        ),
        Error::UnsupportedCertVersion => (
            Distrust::Invalid,
            "a certificate is X.509 version 1, which cannot list host names",
            REISSUE,
        ),
        Error::CaUsedAsEndEntity => (
            Distrust::Invalid,
            "the chain's first certificate is a CA",
            "put the server's own certificate first, and issue it with CA:FALSE",
        ),
        Error::NameConstraintViolation => (
            Distrust::Invalid,
            "a CA's name constraints forbid one of the server's names",
            REISSUE,
        ),
        Error::PathLenConstraintViolated => (
            Distrust::Invalid,
            "the chain has more intermediates than one of its CAs allows",
            REISSUE,
        ),
        other => {
            return (
                Distrust::Invalid,
                format!("the chain breaks a rule of X.509 ({other})"),
                REISSUE,
            );
        }
    };
    (reason, detail.to_owned(), help)
}

fn wrong_host(error: &Error) -> VerifyError {
    const SHOWN: usize = 10;
    let presented = match error {
        Error::CertNotValidForName(names) => names.presented.as_slice(),
        _ => &[],
    };
    // webpki writes these as `DnsName("a.example")` and `IpAddress(10.0.0.1)`.
    let bare = |name: &String| {
        printable(
            name.split_once('(')
                .map_or("", |(_, name)| name)
                .trim_matches(['"', ')']),
        )
    };
    let detail = match presented {
        [] => "its certificate has no subject alternative name, and many clients ignore the common name".to_owned(),
        names => {
            let shown: Vec<String> = names.iter().take(SHOWN).map(bare).collect();
            format!(
                "its certificate is for {}{}",
                shown.join(", "),
                if names.len() > SHOWN { " and others" } else { "" }
            )
        }
    };
    VerifyError {
        reason: Distrust::WrongHost,
        detail,
        help: "connect by a name that the certificate lists, or add this one to it",
    }
}
