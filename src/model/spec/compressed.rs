//! A Blueprint's `compressedFiles`: each is gzip in base64, so `base64 -d | gunzip` shows it.

use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Located;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::{GzDecoder, GzEncoder};
use std::collections::BTreeMap;
use std::io::Read;

/// For all of one Blueprint's files. The controller has to plan them in its limited memory.
pub(crate) const MOST_UNPACKED_BYTES: usize = 16 << 20;

pub(crate) fn compress(text: &str) -> String {
    let mut bytes = Vec::new();
    // Reading from memory cannot fail.
    let _ = GzEncoder::new(text.as_bytes(), flate2::Compression::best()).read_to_end(&mut bytes);
    STANDARD.encode(bytes)
}

/// Adds each of `compressed` to `files`.
pub(super) fn unpack(
    compressed: &BTreeMap<String, String>,
    files: &mut BTreeMap<String, String>,
    located: &Located,
    faults: &mut Vec<Diagnostic>,
) {
    let mut room = MOST_UNPACKED_BYTES;
    for (path, encoded) in compressed {
        let (code, cause) = match decompress(encoded, room) {
            Some(bytes) if bytes.len() > room => (
                Code::LimitExceeded,
                format!(
                    "takes the unpacked files past {} MiB",
                    MOST_UNPACKED_BYTES >> 20
                ),
            ),
            _ if files.contains_key(path) => (Code::FieldInvalid, "is in `files` too".into()),
            bytes => match bytes.and_then(|bytes| String::from_utf8(bytes).ok()) {
                Some(text) => {
                    room -= text.len();
                    files.insert(path.clone(), text);
                    continue;
                }
                None => (
                    Code::FieldInvalid,
                    "is not text, compressed with gzip and written in base64".into(),
                ),
            },
        };
        let fault = Diagnostic::error(code, format!("`{path}` in `compressedFiles` {cause}"));
        return faults.push(
            fault
                .help("pack the Blueprint's folder again with `fitout pack`")
                .at(&located.key(path)),
        );
    }
}

/// Stops one byte past `room`.
fn decompress(encoded: &str, room: usize) -> Option<Vec<u8>> {
    let (compressed, mut bytes) = (STANDARD.decode(encoded).ok()?, Vec::new());
    GzDecoder::new(compressed.as_slice())
        .take(room as u64 + 1)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes)
}
