//! Turns the bytes of one source into certificates and faults, whatever its format.

use super::block_error::BlockError;
use super::certificate::Certificate;
use super::der::{CONTEXT_0, INTEGER, OCTET_STRING, OID, SEQUENCE, Value};
use super::limits::{MAX_BLOCKS, MAX_SOURCE_BYTES};
use super::pem;
use crate::yaml::decode_text_lossy;
use memchr::memmem;
use std::rc::Rc;

/// id-signedData, 1.2.840.113549.1.7.2.
const SIGNED_DATA: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x07\x02";

/// One block of a source: a certificate, or the reason that it is not one.
pub(in crate::trust) struct ParsedBlock {
    /// Absent in a binary file, and for a fault of the whole source.
    pub line: Option<u32>,
    pub certificate: Result<Rc<Certificate>, BlockError>,
    pub repair: Option<&'static str>,
    pub server_use: ServerUse,
}

/// What the settings of a `TRUSTED CERTIFICATE` block say. A plain block cannot carry them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::trust) enum ServerUse {
    Allowed,
    NotListed,
    Rejected,
}

impl ParsedBlock {
    pub fn error(error: BlockError) -> Self {
        Self::new(Err(error))
    }

    fn new(certificate: Result<Rc<Certificate>, BlockError>) -> Self {
        Self {
            line: None,
            certificate,
            repair: None,
            server_use: ServerUse::Allowed,
        }
    }
}

/// What may be kept of a Secret's value. Only one with a certificate and no private key is kept as it is.
pub(crate) fn without_secrets(bytes: &[u8]) -> &[u8] {
    let blocks = read(bytes);
    if blocks
        .iter()
        .any(|it| matches!(it.certificate, Err(BlockError::PrivateKey)))
    {
        b"-----BEGIN PRIVATE KEY-----\n-----END PRIVATE KEY-----\n"
    } else if bytes.is_empty() || blocks.iter().any(|it| it.certificate.is_ok()) {
        bytes
    } else {
        b"withheld"
    }
}

/// A blank source has no entries.
pub(in crate::trust) fn read(bytes: &[u8]) -> Vec<ParsedBlock> {
    if bytes.len() > MAX_SOURCE_BYTES {
        return vec![ParsedBlock::error(BlockError::TooLong(bytes.len()))];
    }
    let entries = read_binary(bytes);
    if entries.len() > MAX_BLOCKS {
        vec![ParsedBlock::error(BlockError::TooManyBlocks(entries.len()))]
    } else {
        entries
    }
}

fn read_binary(mut bytes: &[u8]) -> Vec<ParsedBlock> {
    let mut entries = Vec::new();
    // Text can start with `0` too, but not with a long length or a version number after it.
    while let [SEQUENCE, 0x80..=0x84, ..] | [SEQUENCE, _, INTEGER, ..] = bytes {
        let Some((value, rest)) = Value::read(bytes) else {
            break;
        };
        entries.extend(read_der(value));
        bytes = rest;
    }
    entries.extend(read_text(bytes));
    entries
}

fn read_text(bytes: &[u8]) -> Vec<ParsedBlock> {
    let text = decode_text_lossy(bytes);
    let text = text.as_bytes();
    let blocks = pem::split(text);
    if blocks.iter().all(|block| block.label.is_empty()) {
        if let Some(fault) = foreign_format(bytes, text) {
            return vec![ParsedBlock::error(fault)];
        }
        let is_blank = |line: &[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
        if blocks.is_empty() && !text.split(|byte| *byte == b'\n').all(is_blank) {
            return vec![ParsedBlock::error(BlockError::NoCertificate)];
        }
    }
    let with_line = |block: pem::Block<'_>| {
        let (line, repair) = (Some(block.line), block.repair);
        read_block(block).into_iter().map(move |entry| ParsedBlock {
            line,
            repair: entry.repair.or(repair),
            ..entry
        })
    };
    blocks.into_iter().flat_map(with_line).collect()
}

fn read_block(block: pem::Block<'_>) -> Vec<ParsedBlock> {
    let fault = match (block.label, block.body) {
        // A key that is damaged or commented out has still leaked to whoever reads the source.
        (label, _) if label.contains("PRIVATE KEY") => BlockError::PrivateKey,
        (_, Err(fault)) => fault,
        ("TRUSTED CERTIFICATE", Ok(der)) => {
            return vec![read_trusted(&der).unwrap_or(ParsedBlock::error(BlockError::NotX509))];
        }
        // Windows labels PKCS#7 as CERTIFICATE, so the content decides.
        (
            "CERTIFICATE"
            | "X509 CERTIFICATE"
            | "X.509 CERTIFICATE"
            | "PKCS7"
            | "PKCS #7 SIGNED DATA"
            | "CMS",
            Ok(der),
        ) => {
            match Value::read(&der) {
                Some((value, [])) => return read_der(value),
                // Bytes after the certificate are most likely trust settings, which may reject it, so they must be read.
                Some(_) => {
                    return vec![
                        read_trusted(&der).unwrap_or(ParsedBlock::error(BlockError::NotX509)),
                    ];
                }
                None => BlockError::NotX509,
            }
        }
        (label, Ok(_)) => BlockError::Label(label.to_owned()),
    };
    vec![ParsedBlock::error(fault)]
}

fn read_der(value: Value<'_>) -> Vec<ParsedBlock> {
    let mut fields = value.children();
    let fault = match (fields.next(), fields.next()) {
        (
            Some(Value {
                tag: OID,
                content: SIGNED_DATA,
                ..
            }),
            Some(signed),
        ) => return read_pkcs7(signed),
        (
            Some(Value {
                tag: INTEGER,
                content: [3],
                ..
            }),
            _,
        ) => BlockError::Format {
            name: "a PKCS#12 keystore",
            convert: "openssl pkcs12 -in FILE -nokeys -out ca.pem",
        },
        // PKCS#1, PKCS#8 and SEC 1 keys start with a version, and an encrypted one with its cipher.
        (
            Some(Value {
                tag: INTEGER,
                content: [0 | 1],
                ..
            }),
            Some(_),
        )
        | (
            Some(Value { tag: SEQUENCE, .. }),
            Some(Value {
                tag: OCTET_STRING, ..
            }),
        ) => BlockError::PrivateKey,
        _ => return vec![certificate(value)],
    };
    vec![ParsedBlock::error(fault)]
}

fn certificate(value: Value<'_>) -> ParsedBlock {
    ParsedBlock::new(
        Certificate::parse(value.whole)
            .map(Rc::new)
            .ok_or(BlockError::NotX509),
    )
}

fn read_pkcs7(signed: Value<'_>) -> Vec<ParsedBlock> {
    let Some(list) = signed
        .child(SEQUENCE)
        .and_then(|data| data.child(CONTEXT_0))
        .filter(|list| !list.content.is_empty())
    else {
        return vec![ParsedBlock::error(BlockError::EmptyPkcs7)];
    };
    let mut entries: Vec<ParsedBlock> = list.children().map(certificate).collect();
    if list
        .children()
        .map(|child| child.whole.len())
        .sum::<usize>()
        < list.content.len()
    {
        entries.push(ParsedBlock::error(BlockError::NotX509));
    }
    entries
}

/// OpenSSL's own form: a certificate, then the purposes it is trusted for, and those it is rejected for.
fn read_trusted(der: &[u8]) -> Option<ParsedBlock> {
    let (value, rest) = Value::read(der)?;
    let settings = match Value::read(rest) {
        Some((settings @ Value { tag: SEQUENCE, .. }, [])) if settings.child(INTEGER).is_none() => {
            Some(settings)
        }
        None if rest.is_empty() => None,
        _ => return None,
    };
    let lists_servers = |tag| {
        settings
            .and_then(|settings| settings.child(tag))
            .map(Value::lists_servers)
    };
    let server_use = match (lists_servers(SEQUENCE), lists_servers(CONTEXT_0)) {
        (_, Some(true)) => ServerUse::Rejected,
        (Some(false), _) => ServerUse::NotListed,
        _ => ServerUse::Allowed,
    };
    Some(ParsedBlock {
        repair: Some("was in OpenSSL's TRUSTED CERTIFICATE form"),
        server_use,
        ..certificate(value)
    })
}

/// Names what a file with no PEM block is.
fn foreign_format(bytes: &[u8], text: &[u8]) -> Option<BlockError> {
    let (name, convert) = match bytes {
        [0xFE, 0xED, 0xFE, 0xED, ..] | [0xCE, 0xCE, 0xCE, 0xCE, ..] => (
            "a Java keystore",
            "keytool -list -rfc -keystore FILE > ca.pem",
        ),
        [0x1F, 0x8B, ..] => ("gzip data", "gunzip < FILE > ca.pem"),
        [b'P', b'K', 3, 4, ..] => ("a zip archive", "unzip FILE"),
        _ => match pem::decode(text)?.as_slice() {
            inner if memmem::find(inner, b"-----BEGIN ").is_some() => (
                "PEM that was base64-encoded again",
                "base64 -d < FILE > ca.pem",
            ),
            [SEQUENCE, 0x81..=0x84, ..] => (
                "base64 with no BEGIN and END lines",
                "base64 -d < FILE > ca.der",
            ),
            _ => return None,
        },
    };
    Some(BlockError::Format { name, convert })
}
