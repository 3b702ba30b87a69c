//! Bytes as text. A general encoding library would add 145 kB of unused tables to the gzipped Wasm.

use std::borrow::Cow;

/// UTF-8, or UTF-16 after a byte order mark. On failure: the encoding's name, and the text with U+FFFD for each fault.
pub(crate) fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, (&'static str, String)> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)
            .map(Cow::Owned)
            .map_err(|text| ("UTF-16LE", text)),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)
            .map(Cow::Owned)
            .map_err(|text| ("UTF-16BE", text)),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => str::from_utf8(rest)
            .map(Cow::Borrowed)
            .map_err(|_| ("UTF-8", String::from_utf8_lossy(rest).into_owned())),
    }
}

/// The same, with U+FFFD for what is not text, such as a Latin-1 letter in a comment.
pub(crate) fn decode_text_lossy(bytes: &[u8]) -> Cow<'_, str> {
    decode_text(bytes).unwrap_or_else(|(_, text)| text.into())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    const LONE_SURROGATE: u16 = 0xD800;
    let (pairs, odd) = bytes.as_chunks();
    let units: Vec<u16> = pairs
        .iter()
        .copied()
        .map(unit)
        .chain(odd.iter().map(|_| LONE_SURROGATE))
        .collect();
    String::from_utf16(&units).map_err(|_| String::from_utf16_lossy(&units))
}
