//! Checks certificate files on their own, with no manifests to mount them in.

use super::assess::assess;
use super::bundle::{Bundle, empty_bundle};
use super::certificate::{Certificate, printable};
use super::content::{SourceContent, SourceReader};
use super::file::read_file_or_manifest;
use super::timestamp::Timestamp;
use super::verify::Verifier;
use super::{pkcs12, read};
use crate::diagnostic::{Code, Diagnostic, Location, has_errors};
use crate::model::{InspectRequest, Inspection, Server, Verification};
use rustls_pki_types::ServerName;
use std::rc::Rc;

pub(crate) fn inspect(request: &InspectRequest) -> Inspection {
    let mut diagnostics = Vec::new();
    let now = Timestamp::read(request.now.as_deref(), &mut diagnostics);
    if request.now.is_none() && (request.verify.is_some() || request.drop_expired) {
        let fault = Diagnostic::error(
            Code::RequestInvalid,
            "`verify` and `dropExpired` need the time",
        );
        diagnostics.push(fault.help("give `now`"));
    }
    let mut reader = SourceReader::default();
    let contents: Vec<Rc<SourceContent>> = request
        .files
        .iter()
        .flat_map(|file| {
            read_file_or_manifest(&mut reader, file, request.optional, &mut diagnostics)
        })
        .collect();
    let mut assessment = assess(&contents, now, request.drop_expired);
    diagnostics.append(&mut assessment.diagnostics);

    let bundle = Bundle::new(&assessment.certificates, Default::default());
    diagnostics.extend(bundle.over_limit(false));
    if bundle.certificates.is_empty() && !has_errors(&diagnostics) {
        diagnostics.push(empty_bundle(&assessment));
    }
    let bundle = (!has_errors(&diagnostics)).then_some(bundle);
    let verification = match (&bundle, &request.verify, now) {
        (Some(bundle), Some(server), Some(now)) => verify(bundle, server, now, &mut diagnostics),
        _ => None,
    };
    Inspection {
        ok: !has_errors(&diagnostics),
        diagnostics,
        certificates: assessment.reports,
        pem: bundle
            .as_ref()
            .map(|bundle| bundle.pem.clone())
            .unwrap_or_default(),
        bundle: bundle.map(|bundle| bundle.summary(now)),
        verification,
        recheck_at: assessment.recheck_at.map(|timestamp| timestamp.to_string()),
    }
}

impl Inspection {
    /// The bundle as a truststore for Java, with no password. Its bytes depend only on the certificates.
    pub fn pkcs12(&self) -> Vec<u8> {
        let certificates: Vec<_> = read::read(self.pem.as_bytes())
            .into_iter()
            .flat_map(|entry| entry.certificate)
            .collect();
        pkcs12::truststore(&certificates)
    }
}

fn verify(
    bundle: &Bundle,
    server: &Server,
    now: Timestamp,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Verification> {
    let host = printable(&server.host);
    let Ok(name) = ServerName::try_from(server.host.as_str()) else {
        let fault = Diagnostic::error(
            Code::RequestInvalid,
            format!("`{host}` is not a DNS name or an IP address"),
        );
        diagnostics.push(fault.help("give the host alone, with no scheme, port or path"));
        return None;
    };
    let chain = read_chain(server, diagnostics)?;
    let mut sent = chain.iter().map(Rc::as_ref);
    let bundle = bundle.certificates.iter().map(Rc::as_ref).collect();
    Some(
        match (Verifier {
            bundle,
            server: sent.next()?,
            sent: sent.collect(),
            now,
        })
        .verify(&name)
        {
            Ok(path) => {
                let path = path
                    .iter()
                    .map(|certificate| certificate.subject.to_string())
                    .collect();
                Verification {
                    trusted: true,
                    host,
                    reason: None,
                    path,
                }
            }
            Err(refusal) => {
                let message = format!("the bundle does not trust `{host}`: {}", refusal.detail);
                diagnostics.push(
                    Diagnostic::error(Code::CaServerUntrusted, message)
                        .help(refusal.help)
                        .at(&whole_file(server)),
                );
                Verification {
                    trusted: false,
                    host,
                    reason: Some(refusal.reason),
                    path: Vec::new(),
                }
            }
        },
    )
}

fn read_chain(server: &Server, diagnostics: &mut Vec<Diagnostic>) -> Option<Vec<Rc<Certificate>>> {
    let content = Rc::new(SourceReader::default().read_file(&server.chain, false));
    let chain: Vec<_> = content
        .entries
        .iter()
        .filter_map(|entry| entry.certificate.clone().ok())
        .collect();
    // A server's PEM file often holds its key too. That is no error here, as a chain is never copied into a bundle.
    let is_fault = |fault: &Diagnostic| fault.is_error() && fault.code != Code::CaPrivateKey;
    let mut faults: Vec<_> = assess(&[content], None, false)
        .diagnostics
        .into_iter()
        .filter(is_fault)
        .collect();
    if faults.is_empty() && chain.is_empty() {
        let fault = Diagnostic::error(
            Code::CaSourceEmpty,
            format!("`{}` holds no certificate", server.chain.path),
        );
        let help = "save the server's chain with: openssl s_client -showcerts -connect HOST:PORT < /dev/null";
        faults.push(fault.help(help).at(&whole_file(server)));
    }
    let is_valid = faults.is_empty();
    diagnostics.append(&mut faults);
    is_valid.then_some(chain)
}

fn whole_file(server: &Server) -> Location {
    Location::of_file(&server.chain.path)
}
