//! Just enough ASN.1 to look inside the containers that certificates come in, and to write one.

use x509_parser::asn1_rs::{Any, FromBer};

pub(super) const INTEGER: u8 = 0x02;
pub(super) const OCTET_STRING: u8 = 0x04;
pub(super) const OID: u8 = 0x06;
pub(super) const BMP_STRING: u8 = 0x1E;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;
/// `[0]`, constructed.
pub(super) const CONTEXT_0: u8 = 0xA0;

/// anyExtendedKeyUsage, 2.5.29.37.0.
pub(super) const ANY_PURPOSE: &[u8] = b"\x55\x1D\x25\x00";
/// id-kp-serverAuth, 1.3.6.1.5.5.7.3.1.
const SERVER_AUTH: &[u8] = b"\x2B\x06\x01\x05\x05\x07\x03\x01";

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub tag: u8,
    pub content: &'a [u8],
    /// With its header.
    pub whole: &'a [u8],
}

impl<'a> Value<'a> {
    /// The first value and what follows it. BER is accepted, as some CAs write PKCS#7 with open lengths.
    pub fn read(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (rest, any) = Any::from_ber(bytes).ok()?;
        Some((
            Self {
                tag: *bytes.first()?,
                content: any.data,
                whole: bytes.get(..bytes.len() - rest.len())?,
            },
            rest,
        ))
    }

    pub fn children(self) -> impl Iterator<Item = Value<'a>> {
        std::iter::successors(Self::read(self.content), |(_, rest)| Self::read(rest))
            .map(|(value, _)| value)
    }

    pub fn child(self, tag: u8) -> Option<Value<'a>> {
        self.children().find(|child| child.tag == tag)
    }

    /// Whether this list of purposes covers TLS servers.
    pub fn lists_servers(self) -> bool {
        self.children()
            .any(|purpose| [SERVER_AUTH, ANY_PURPOSE].contains(&purpose.content))
    }
}

pub(super) fn write(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let digits: Vec<u8> = length
        .to_be_bytes()
        .into_iter()
        .skip_while(|digit| *digit == 0)
        .collect();
    let mut out = vec![tag];
    if length < 0x80 {
        out.push(length as u8);
    } else {
        out.push(0x80 | digits.len() as u8);
        out.extend(digits);
    }
    parts.iter().for_each(|part| out.extend_from_slice(part));
    out
}
