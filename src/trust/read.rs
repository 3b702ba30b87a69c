//! Turns the bytes of one source into certificates and faults, whatever its format.

use super::certificate::Certificate;
use super::der::{CONTEXT_0, INTEGER, OCTET_STRING, OID, SEQUENCE, Value};
use super::fault::Fault;
use super::pem;
use crate::yaml::decode_text;
use memchr::memmem;
use std::rc::Rc;

pub(super) const MAX_SOURCE_BYTES: usize = 4 << 20;
/// Several times what a bundle may hold, as a source may repeat itself.
const MAX_BLOCKS: usize = 5000;

/// id-signedData, 1.2.840.113549.1.7.2.
const SIGNED_DATA: &[u8] = b"\x2A\x86\x48\x86\xF7\x0D\x01\x07\x02";

pub(super) struct Entry {
    /// Absent in a binary file, and for a fault of the whole source.
    pub line: Option<u32>,
    pub found: Result<Rc<Certificate>, Fault>,
    pub repair: Option<&'static str>,
    pub server_use: ServerUse,
}

/// What the settings of a `TRUSTED CERTIFICATE` block say. A plain block cannot carry them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ServerUse {
    Allowed,
    NotListed,
    Rejected,
}

impl Entry {
    pub fn fault(fault: Fault) -> Self {
        Self::new(Err(fault))
    }

    fn new(found: Result<Rc<Certificate>, Fault>) -> Self {
        Self { line: None, found, repair: None, server_use: ServerUse::Allowed }
    }
}

/// A blank source has no entries.
pub(super) fn read(bytes: &[u8]) -> Vec<Entry> {
    if bytes.len() > MAX_SOURCE_BYTES {
        return vec![Entry::fault(Fault::TooLong(bytes.len()))];
    }
    // Decoding a UTF-16 file would garble a plain one that was appended to it, and so hide its blocks.
    let text = memmem::find(bytes, b"-----BEGIN ").is_none().then(|| decode_text(bytes).ok()).flatten();
    let entries = read_binary(text.as_deref().map_or(bytes, str::as_bytes));
    if entries.len() > MAX_BLOCKS { vec![Entry::fault(Fault::TooManyBlocks(entries.len()))] } else { entries }
}

fn read_binary(mut bytes: &[u8]) -> Vec<Entry> {
    let mut entries = Vec::new();
    // Text can start with `0` too, but not with a long length or a version number after it.
    while let [SEQUENCE, 0x80..=0x84, ..] | [SEQUENCE, _, INTEGER, ..] = bytes {
        let Some((value, rest)) = Value::read(bytes) else { break };
        entries.extend(read_der(value));
        bytes = rest;
    }
    entries.extend(read_text(bytes));
    entries
}

fn read_text(text: &[u8]) -> Vec<Entry> {
    let blocks = pem::split(text);
    if blocks.iter().all(|block| block.label.is_empty()) {
        if let Some(fault) = foreign_format(text) {
            return vec![Entry::fault(fault)];
        }
        let is_blank = |line: &[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
        if blocks.is_empty() && !text.split(|byte| *byte == b'\n').all(is_blank) {
            return vec![Entry::fault(Fault::NoCertificate)];
        }
    }
    let placed = |block: pem::Block<'_>| {
        let (line, repair) = (Some(block.line), block.repair);
        read_block(block).into_iter().map(move |entry| Entry { line, repair: entry.repair.or(repair), ..entry })
    };
    blocks.into_iter().flat_map(placed).collect()
}

fn read_block(block: pem::Block<'_>) -> Vec<Entry> {
    let fault = match (block.label, block.body) {
        // Damaged or commented out, it is still there for others to read.
        (label, _) if label.contains("PRIVATE KEY") => Fault::PrivateKey,
        (_, Err(fault)) => fault,
        ("TRUSTED CERTIFICATE", Ok(der)) => return vec![read_trusted(&der).unwrap_or(Entry::fault(Fault::NotX509))],
        // Windows labels PKCS#7 as CERTIFICATE, so the content decides.
        (
            "CERTIFICATE" | "X509 CERTIFICATE" | "X.509 CERTIFICATE" | "PKCS7" | "PKCS #7 SIGNED DATA" | "CMS",
            Ok(der),
        ) => {
            match Value::read(&der) {
                Some((value, [])) => return read_der(value),
                // Most likely trust settings. Dropping them could turn a rejection into trust.
                Some(_) => return vec![read_trusted(&der).unwrap_or(Entry::fault(Fault::NotX509))],
                None => Fault::NotX509,
            }
        }
        (label, Ok(_)) => Fault::Label(label.to_owned()),
    };
    vec![Entry::fault(fault)]
}

fn read_der(value: Value<'_>) -> Vec<Entry> {
    let mut fields = value.children();
    let fault = match (fields.next(), fields.next()) {
        (Some(Value { tag: OID, content: SIGNED_DATA, .. }), Some(signed)) => return read_pkcs7(signed),
        (Some(Value { tag: INTEGER, content: [3], .. }), _) => {
            Fault::Format { name: "a PKCS#12 keystore", convert: "openssl pkcs12 -in FILE -nokeys -out ca.pem" }
        }
        // PKCS#1, PKCS#8 and SEC 1 keys start with a version, and an encrypted one with its cipher.
        (Some(Value { tag: INTEGER, content: [0 | 1], .. }), Some(_))
        | (Some(Value { tag: SEQUENCE, .. }), Some(Value { tag: OCTET_STRING, .. })) => Fault::PrivateKey,
        _ => return vec![certificate(value)],
    };
    vec![Entry::fault(fault)]
}

fn certificate(value: Value<'_>) -> Entry {
    Entry::new(Certificate::parse(value.whole).map(Rc::new).ok_or(Fault::NotX509))
}

fn read_pkcs7(signed: Value<'_>) -> Vec<Entry> {
    let Some(list) =
        signed.child(SEQUENCE).and_then(|data| data.child(CONTEXT_0)).filter(|list| !list.content.is_empty())
    else {
        return vec![Entry::fault(Fault::EmptyPkcs7)];
    };
    let mut entries: Vec<Entry> = list.children().map(certificate).collect();
    if list.children().map(|child| child.whole.len()).sum::<usize>() < list.content.len() {
        entries.push(Entry::fault(Fault::NotX509));
    }
    entries
}

/// OpenSSL's own form: a certificate, then the purposes it is trusted for, and those it is rejected for.
fn read_trusted(der: &[u8]) -> Option<Entry> {
    let (value, rest) = Value::read(der)?;
    let settings = match Value::read(rest) {
        Some((settings @ Value { tag: SEQUENCE, .. }, [])) if settings.child(INTEGER).is_none() => Some(settings),
        None if rest.is_empty() => None,
        _ => return None,
    };
    let lists_servers = |tag| settings.and_then(|settings| settings.child(tag)).map(Value::lists_servers);
    let server_use = match (lists_servers(SEQUENCE), lists_servers(CONTEXT_0)) {
        (_, Some(true)) => ServerUse::Rejected,
        (Some(false), _) => ServerUse::NotListed,
        _ => ServerUse::Allowed,
    };
    Some(Entry { repair: Some("was in OpenSSL's TRUSTED CERTIFICATE form"), server_use, ..certificate(value) })
}

/// Names what a file with no PEM block is.
fn foreign_format(bytes: &[u8]) -> Option<Fault> {
    let holds = |needle: &[u8]| memmem::find(bytes, needle).is_some();
    let (name, convert) = match bytes {
        [0xFE, 0xED, 0xFE, 0xED, ..] | [0xCE, 0xCE, 0xCE, 0xCE, ..] => {
            ("a Java keystore", "keytool -list -rfc -keystore FILE > ca.pem")
        }
        [0x1F, 0x8B, ..] => ("gzip data", "gunzip < FILE > ca.pem"),
        [b'P', b'K', 3, 4, ..] => ("a zip archive", "unzip FILE"),
        [0, ..] if holds(b"B\0E\0G\0I\0N") => {
            ("UTF-16 text with no byte order mark", "iconv -f UTF-16BE -t UTF-8 FILE > ca.pem")
        }
        _ if holds(b"B\0E\0G\0I\0N") => {
            ("UTF-16 text with no byte order mark", "iconv -f UTF-16LE -t UTF-8 FILE > ca.pem")
        }
        _ => match pem::decode(bytes)?.as_slice() {
            text if memmem::find(text, b"-----BEGIN ").is_some() => {
                ("PEM that was base64-encoded again", "base64 -d < FILE > ca.pem")
            }
            [SEQUENCE, 0x81..=0x84, ..] => ("base64 with no BEGIN and END lines", "base64 -d < FILE > ca.der"),
            _ => return None,
        },
    };
    Some(Fault::Format { name, convert })
}
