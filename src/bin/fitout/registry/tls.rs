//! TLS settings that trust what skopeo and container runtimes trust.
//!
//! Many private registries serve the one self-signed certificate that `openssl req -x509` makes. Go accepts it when it
//! is among the roots, and webpki never does, as it is marked as a CA.

use crate::load;
use crate::output::Failure;
use fitout::{InspectRequest, Severity};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature,
};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, ServerName, UnixTime};
use std::path::PathBuf;
use std::sync::Arc;

/// Trusts the system's roots, and the certificates in `ca_files`.
pub fn config(ca_files: &[PathBuf]) -> Result<ClientConfig, Failure> {
    let mut trusted = rustls_native_certs::load_native_certs().certs;
    for path in ca_files {
        trusted.extend(CertificateDer::pem_slice_iter(read_pem(path)?.as_bytes()).flatten());
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but aws-lc is far slower to build"
    )]
    let provider = ring::default_provider();
    let verifier = Verifier {
        trusted,
        roots,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder =
        ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| Failure(format!("cannot set up TLS: {error}")))?;
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

/// As `--ca-bundle` reads them, in any of its formats.
pub fn read_pem(path: &std::path::Path) -> Result<String, Failure> {
    let mut request = InspectRequest::new(vec![load::file(path)?]);
    request.now = Some(load::clock());
    let inspection = fitout::inspect_certificates(&request);
    if let Some(fault) = inspection
        .diagnostics
        .iter()
        .find(|found| found.severity == Severity::Error)
    {
        return Err(Failure(format!(
            "cannot use {} as a registry's CA: {}",
            path.display(),
            fault.message
        )));
    }
    Ok(inspection.pem)
}

#[derive(Debug)]
struct Verifier {
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(leaf)?;
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            self.algorithms.all,
        ) {
            // webpki has checked the dates by the time it finds this.
            Err(error) if is_marked_as_ca(&error) && self.trusted.contains(leaf) => {}
            Err(error) if is_marked_as_ca(&error) => {
                return Err(CertificateError::UnknownIssuer.into());
            }
            other => other?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn is_marked_as_ca(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
}
