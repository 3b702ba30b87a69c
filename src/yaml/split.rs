//! Where one document of a file ends and the next begins.

use super::patch;
use std::ops::Range;

/// The text between two separators.
pub(super) struct Part {
    /// Where its separator starts.
    pub start: usize,
    pub body: Range<usize>,
}

/// kubectl cuts at every line that starts with `---`, before it parses anything.
pub(super) fn split(text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let (mut start, mut body) = (0, 0);
    let later = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|offset| offset + 1);
    for separator in text
        .starts_with("---")
        .then_some(0)
        .into_iter()
        .chain(later)
    {
        parts.push(Part {
            start,
            body: body..separator,
        });
        (start, body) = (separator, patch::next_line(text, separator));
    }
    parts.push(Part {
        start,
        body: body..text.len(),
    });
    parts
}

/// The values of a text that is nothing but two or more JSON objects.
pub(super) fn split_json(text: &str) -> Option<Vec<Part>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut parts = Vec::new();
    let mut start = text.len() - text.trim_start().len();
    while text.get(start..)?.starts_with('{') {
        values.next()?.ok()?;
        let end = values.byte_offset();
        parts.push(Part {
            start,
            body: start..end,
        });
        start = text.len() - text.get(end..)?.trim_start().len();
    }
    (parts.len() > 1 && start == text.len()).then_some(parts)
}
