//! Writes a truststore for Java (RFC 7292).
//!
//! Like the JDK's own `cacerts` it has no password, no encryption and no MAC. So it has no salt either, and its
//! bytes depend only on the certificates.

use super::certificate::Certificate;
use super::der::{
    ANY_PURPOSE, BMP_STRING, CONTEXT_0, INTEGER, OCTET_STRING, OID, SEQUENCE, SET, write,
};
use std::rc::Rc;

/// 1.2.840.113549.1.7.1
const DATA: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x07\x01";
/// 1.2.840.113549.1.12.10.1.3
const CERT_BAG: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x0C\x0A\x01\x03";
/// 1.2.840.113549.1.9.22.1
const X509_CERTIFICATE: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x09\x16\x01";
/// 1.2.840.113549.1.9.20
const FRIENDLY_NAME: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x09\x14";
/// 2.16.840.1.113894.746875.1.1. Java passes over a certificate that lacks it.
const JAVA_TRUSTED_USAGE: &[u8] = b"\x60\x86\x48\x01\x86\xF9\x66\xAD\xCA\x7B\x01\x01";

pub(super) fn truststore(certificates: &[Rc<Certificate>]) -> Vec<u8> {
    let bags: Vec<u8> = certificates
        .iter()
        .flat_map(|certificate| bag(certificate))
        .collect();
    let safe = wrapped(DATA, &write(SEQUENCE, &[&bags]));
    write(
        SEQUENCE,
        &[
            &write(INTEGER, &[&[3]]),
            &wrapped(DATA, &write(SEQUENCE, &[&safe])),
        ],
    )
}

fn bag(certificate: &Certificate) -> Vec<u8> {
    // Java keeps one entry for each alias, so the alias is the fingerprint's start and not the subject.
    let alias: Vec<u8> = certificate
        .sha256
        .encode_utf16()
        .take(16)
        .flat_map(u16::to_be_bytes)
        .collect();
    let attributes = write(
        SET,
        &[
            &attribute(JAVA_TRUSTED_USAGE, OID, ANY_PURPOSE),
            &attribute(FRIENDLY_NAME, BMP_STRING, &alias),
        ],
    );
    let value = write(CONTEXT_0, &[&wrapped(X509_CERTIFICATE, &certificate.der)]);
    write(SEQUENCE, &[&write(OID, &[CERT_BAG]), &value, &attributes])
}

fn attribute(oid: &[u8], tag: u8, value: &[u8]) -> Vec<u8> {
    write(
        SEQUENCE,
        &[&write(OID, &[oid]), &write(SET, &[&write(tag, &[value])])],
    )
}

fn wrapped(oid: &[u8], content: &[u8]) -> Vec<u8> {
    write(
        SEQUENCE,
        &[
            &write(OID, &[oid]),
            &write(CONTEXT_0, &[&write(OCTET_STRING, &[content])]),
        ],
    )
}
