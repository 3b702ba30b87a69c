//! The facts of one X.509 certificate.

use super::der::Value;
use super::grammar;
use super::timestamp::Timestamp;
use sha2::{Digest, Sha256};
use std::sync::Arc;
use x509_parser::certificate::{X509Certificate, X509CertificateParser};
use x509_parser::extensions::{BasicConstraints, KeyUsage};
use x509_parser::nom::Parser;
use x509_parser::prelude::FromDer;
use x509_parser::x509::{AttributeTypeAndValue, SubjectPublicKeyInfo, X509Name, X509Version};

pub(in crate::trust) struct Certificate {
    pub der: Vec<u8>,
    /// In lowercase hex, which sorts as the bytes do.
    pub sha256: Arc<str>,
    pub subject: Arc<str>,
    pub issuer: Arc<str>,
    /// The common name, or else the whole subject.
    pub name: String,
    /// Empty if the subject has none.
    pub organization: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub not_before_text: Arc<str>,
    pub not_after_text: Arc<str>,
    pub key_type: Arc<str>,
    pub weak_key: bool,
    /// It may sign certificates.
    pub is_ca: bool,
    /// How many intermediates may be below it.
    pub max_intermediates: Option<u32>,
    /// Its extended key usage, if it has one, covers TLS servers.
    pub for_servers: bool,
    pub negative_serial: bool,
}

impl Certificate {
    pub fn parse(der: &[u8]) -> Option<Self> {
        if !grammar::is_certificate(der) {
            return None;
        }
        let (_, x509) = X509CertificateParser::new()
            .with_deep_parse_extensions(false)
            .parse(der)
            .ok()?;
        let subject: Arc<str> = distinguished_name(x509.subject()).into();
        let is_root = x509.subject().as_raw() == x509.issuer().as_raw();
        let issuer = if is_root {
            subject.clone()
        } else {
            distinguished_name(x509.issuer()).into()
        };
        let not_before = Timestamp::from_unix(x509.validity().not_before.timestamp());
        let not_after = Timestamp::from_unix(x509.validity().not_after.timestamp());
        let (key_type, weak_key) = describe_key(x509.public_key());
        let constraints = extension(&x509, BASIC_CONSTRAINTS)
            .and_then(|der| BasicConstraints::from_der(der).ok());
        let usage = extension(&x509, KEY_USAGE).and_then(|der| KeyUsage::from_der(der).ok());
        // Version 1 has no extensions, and clients accept such a root.
        let is_old_root = x509.version() == X509Version::V1 && is_root;
        Some(Self {
            der: der.to_vec(),
            sha256: sha256_hex(der).into(),
            name: x509
                .subject()
                .iter_common_name()
                .last()
                .map_or_else(|| subject.to_string(), attribute_text),
            organization: (x509.subject().iter_organization().next())
                .map(attribute_text)
                .unwrap_or_default(),
            subject,
            issuer,
            not_before,
            not_after,
            not_before_text: not_before.to_string().into(),
            not_after_text: not_after.to_string().into(),
            key_type: key_type.into(),
            weak_key,
            is_ca: constraints
                .as_ref()
                .map_or(is_old_root, |(_, constraints)| constraints.ca)
                && usage.is_none_or(|(_, usage)| usage.key_cert_sign()),
            max_intermediates: constraints
                .and_then(|(_, constraints)| constraints.path_len_constraint),
            for_servers: extension(&x509, EXTENDED_KEY_USAGE)
                .and_then(Value::read)
                .is_none_or(|(purposes, _)| purposes.lists_servers()),
            negative_serial: x509.raw_serial().first().is_some_and(|byte| *byte >= 0x80),
        })
    }

    pub fn is_self_issued(&self) -> bool {
        self.subject == self.issuer
    }

    /// Both ends count as valid (RFC 5280, 4.1.2.5).
    pub fn is_valid_at(&self, now: Timestamp) -> bool {
        (self.not_before..=self.not_after).contains(&now)
    }
}

const KEY_USAGE: &[u8] = b"\x55\x1D\x0F";
const BASIC_CONSTRAINTS: &[u8] = b"\x55\x1D\x13";
const EXTENDED_KEY_USAGE: &[u8] = b"\x55\x1D\x25";

fn extension<'a>(x509: &X509Certificate<'a>, oid: &[u8]) -> Option<&'a [u8]> {
    x509.extensions()
        .iter()
        .find(|extension| extension.oid.as_bytes() == oid)
        .map(|extension| extension.value)
}

pub(in crate::trust) fn sha256_hex(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

/// The key's name, and whether current clients refuse it.
fn describe_key(key: &SubjectPublicKeyInfo<'_>) -> (String, bool) {
    const RSA: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x01\x01";
    const RSA_PSS: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x01\x0A";
    const EC: &[u8] = b"\x2A\x86\x48\xCE\x3D\x02\x01";
    let bytes = key.subject_public_key.data.as_ref();
    let parameters = key.algorithm.parameters.as_ref().map(|any| any.data);
    match (key.algorithm.algorithm.as_bytes(), parameters) {
        (RSA | RSA_PSS, _) => {
            let modulus = Value::read(bytes).and_then(|(key, _)| key.children().next());
            let bits = modulus.map_or(0, |modulus| bit_length(modulus.content));
            (format!("RSA {bits}"), bits < 2048)
        }
        (EC, Some(b"\x2A\x86\x48\xCE\x3D\x03\x01\x07")) => ("ECDSA P-256".to_owned(), false),
        (EC, Some(b"\x2B\x81\x04\x00\x22")) => ("ECDSA P-384".to_owned(), false),
        (EC, Some(b"\x2B\x81\x04\x00\x23")) => ("ECDSA P-521".to_owned(), false),
        (EC, _) => {
            let coordinates = if bytes.first() == Some(&4) { 2 } else { 1 };
            let bits = bytes.len().saturating_sub(1) * 8 / coordinates;
            (format!("ECDSA {bits}"), bits < 224)
        }
        (b"\x2A\x86\x48\xCE\x38\x04\x01", _) => ("DSA".to_owned(), true),
        (b"\x2B\x65\x70", _) => ("Ed25519".to_owned(), false),
        (b"\x2B\x65\x71", _) => ("Ed448".to_owned(), false),
        _ => (key.algorithm.algorithm.to_id_string(), false),
    }
}

fn bit_length(number: &[u8]) -> usize {
    let mut digits = number.iter().skip_while(|digit| **digit == 0);
    digits.next().map_or(0, |first| {
        8 - first.leading_zeros() as usize + 8 * digits.count()
    })
}

/// x509-parser's own text fails on Latin-1 names, and links in a registry of every OID.
fn distinguished_name(name: &X509Name<'_>) -> String {
    let part = |attribute: &AttributeTypeAndValue<'_>| {
        let short = match attribute.attr_type().as_bytes() {
            [0x55, 4, 3] => "CN",
            [0x55, 4, 5] => "serialNumber",
            [0x55, 4, 6] => "C",
            [0x55, 4, 7] => "L",
            [0x55, 4, 8] => "ST",
            [0x55, 4, 10] => "O",
            [0x55, 4, 11] => "OU",
            [0x55, 4, 97] => "organizationIdentifier",
            b"\x2A\x86\x48\x86\xF7\x0D\x01\x09\x01" => "emailAddress",
            b"\x09\x92\x26\x89\x93\xF2\x2C\x64\x01\x19" => "DC",
            _ => &attribute.attr_type().to_id_string(),
        };
        [short, "=", &attribute_text(attribute)].concat()
    };
    name.iter_attributes()
        .map(part)
        .collect::<Vec<_>>()
        .join(", ")
}

fn attribute_text(attribute: &AttributeTypeAndValue<'_>) -> String {
    use x509_parser::asn1_rs::Tag;
    let value = attribute.attr_value();
    printable(&match value.tag() {
        Tag::BmpString => String::from_utf16_lossy(&Vec::from_iter(
            value
                .data
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u16::from_be_bytes),
        )),
        Tag::TeletexString => value.data.iter().copied().map(char::from).collect(),
        _ => String::from_utf8_lossy(value.data).into_owned(),
    })
}

/// Whoever made the certificate chose this text, and it goes to terminals, logs and status.
pub(in crate::trust) fn printable(text: &str) -> String {
    const LONGEST: usize = 200;
    if text.len() <= LONGEST && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len().min(LONGEST));
    for character in text.chars().take(LONGEST) {
        if character.is_control()
            || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
        {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
    out
}
