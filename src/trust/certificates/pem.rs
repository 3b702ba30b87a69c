//! Splits PEM text into blocks, and writes it.
//!
//! Other readers silently skip what they do not understand, and so lose a damaged root. This one returns
//! everything that may have been meant as a block, with an error if it cannot be decoded.

use super::block_error::BlockError;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr2};

const DASHES: &[u8] = b"-----";
const BOM: &[u8] = b"\xEF\xBB\xBF";
/// What the dashes of a plain block become when it is appended to a UTF-16 file, in either byte order.
const GARBLED_DASHES: &str = "\u{2D2D}\u{2D2D}";
const LINE_WIDTH: usize = 64;

pub(super) struct Block<'a> {
    /// Counted from 1.
    pub line: u32,
    /// Empty for stray data.
    pub label: &'a str,
    pub body: Result<Vec<u8>, BlockError>,
    /// What was wrong with the layout.
    pub repair: Option<&'static str>,
}

/// `-----BEGIN LABEL-----` or `-----END LABEL-----`.
struct Marker<'a> {
    start: usize,
    end: usize,
    begins: bool,
    label: &'a str,
}

pub(super) fn split(text: &[u8]) -> Vec<Block<'_>> {
    let mut splitter = Splitter {
        text,
        done: 0,
        counted: 0,
        line: 1,
        blocks: Vec::new(),
    };
    let mut next = marker(text, 0);
    while let Some(first) = next {
        next = marker(text, first.end);
        let end = next.take_if(|next| first.begins && !next.begins);
        if let Some(end) = &end {
            next = marker(text, end.end);
        }
        splitter.take(&first, end.as_ref());
    }
    splitter.skip_to(text.len());
    splitter.blocks
}

struct Splitter<'a> {
    text: &'a [u8],
    /// Everything before this offset is accounted for.
    done: usize,
    /// The offset up to which `line` has been counted.
    counted: usize,
    line: u32,
    blocks: Vec<Block<'a>>,
}

impl<'a> Splitter<'a> {
    fn take(&mut self, first: &Marker<'a>, end: Option<&Marker<'a>>) {
        let stop = end.unwrap_or(first).end;
        if first.start < self.done {
            // The rest of a comment that talks about markers.
            self.done = self.done.max(first.end);
            return;
        }
        let before = self.slice(self.done, first.start);
        let line_start = memrchr2(b'\n', b'\r', before).map(|at| self.done + at + 1);
        let joined = line_start.is_none() && self.done > 0;
        let line_start = line_start.unwrap_or(self.done);
        let prefix = without_bom(self.slice(line_start, first.start));
        let body = end.map_or(&[][..], |end| self.slice(first.end, end.start));
        let had_stray_data = self.skip_to(line_start);

        if is_comment(prefix) && body.len() < LINE_WIDTH {
            self.done = self.end_of_line(stop);
            return;
        }
        self.done = stop;
        let decoded = match end {
            None if first.begins => Err(BlockError::CutOff),
            None if had_stray_data => return,
            None => Err(BlockError::NoBeginLine),
            Some(_) if is_commented_out(prefix, body) => Err(BlockError::CommentedOut),
            Some(end) if end.label != first.label => Err(BlockError::CutOff),
            Some(_) if memchr_iter(b'\\', body).any(|at| body.get(at + 1) == Some(&b'n')) => {
                Err(BlockError::EscapedNewlines)
            }
            Some(_) if !prefix.trim_ascii().is_empty() => Err(BlockError::TextBefore),
            Some(_) if memchr(b':', body).is_some() => Err(BlockError::Headers),
            Some(_) => decode(body).ok_or(BlockError::Base64),
        };
        if end.is_none() && first.begins {
            // What follows is this block's body, not a second fault.
            self.done = marker(self.text, stop)
                .map_or(self.text.len(), |next| self.start_of_line(stop, next.start));
        }
        let line = self.line_at(first.start);
        self.blocks.push(Block {
            line,
            label: first.label,
            body: decoded,
            repair: repair(prefix, body, joined),
        });
    }

    /// Passes over text between blocks. Returns whether it held data, which is then a fault.
    fn skip_to(&mut self, offset: usize) -> bool {
        let mut start = self.done;
        self.done = offset;
        for line in self
            .slice(start, offset)
            .split_inclusive(|byte| matches!(byte, b'\n' | b'\r'))
        {
            if let Some(fault) = stray_data(line) {
                let line = self.line_at(start);
                self.blocks.push(Block {
                    line,
                    label: "",
                    body: Err(fault),
                    repair: None,
                });
                return true;
            }
            start += line.len();
        }
        false
    }

    fn line_at(&mut self, offset: usize) -> u32 {
        let newlines = memchr_iter(b'\n', self.slice(self.counted, offset)).count();
        self.line = self
            .line
            .saturating_add(newlines.try_into().unwrap_or(u32::MAX));
        self.counted = offset;
        self.line
    }

    fn start_of_line(&self, floor: usize, offset: usize) -> usize {
        memrchr2(b'\n', b'\r', self.slice(floor, offset)).map_or(offset, |at| floor + at)
    }

    fn end_of_line(&self, offset: usize) -> usize {
        memchr2(b'\n', b'\r', self.slice(offset, self.text.len()))
            .map_or(self.text.len(), |at| offset + at)
    }

    fn slice(&self, start: usize, end: usize) -> &'a [u8] {
        self.text.get(start..end).unwrap_or_default()
    }
}

fn marker(text: &[u8], from: usize) -> Option<Marker<'_>> {
    memchr_iter(b'-', text.get(from..)?).find_map(|at| marker_at(text, from + at))
}

fn marker_at(text: &[u8], start: usize) -> Option<Marker<'_>> {
    // Labels are shown in messages, so they are short and cannot be base64.
    const LONGEST_LABEL: usize = 40;
    let rest = text.get(start..)?.strip_prefix(DASHES)?;
    let begin = rest.strip_prefix(b"BEGIN ");
    let rest = begin.or_else(|| rest.strip_prefix(b"END "))?;
    let in_label = |byte: &&u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' ' | b'#' | b'.');
    let (label, rest) =
        rest.split_at_checked(rest.iter().take(LONGEST_LABEL).take_while(in_label).count())?;
    let end = text.len() - rest.strip_prefix(DASHES)?.len();
    Some(Marker {
        start,
        end,
        begins: begin.is_some(),
        label: str::from_utf8(label).ok()?,
    })
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

fn is_comment(line: &[u8]) -> bool {
    without_bom(line).trim_ascii_start().starts_with(b"#")
}

/// Tells a block that was switched off from one that ran into the comment above it.
fn is_commented_out(prefix: &[u8], body: &[u8]) -> bool {
    let only_hashes = prefix
        .iter()
        .all(|byte| matches!(byte, b'#' | b' ' | b'\t'));
    is_comment(prefix) && (only_hashes || body.contains(&b'#'))
}

fn repair(prefix: &[u8], body: &[u8], joined: bool) -> Option<&'static str> {
    if memchr2(b'\n', b'\r', body).is_none() {
        Some("was folded onto one line")
    } else if joined {
        Some("began on the last line of the block before it")
    } else {
        (!prefix.is_empty()).then_some("was indented")
    }
}

fn stray_data(line: &[u8]) -> Option<BlockError> {
    // Certificates and keys start with a long DER sequence, which is `MI` in base64, and PEM with `LS0t`.
    let is_encoded =
        |word: &[u8]| word.len() >= 40 && (word.starts_with(b"MI") || word.starts_with(b"LS0t"));
    let mut words =
        line.split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/'));
    if line.contains(&0) {
        Some(BlockError::Binary)
    } else if memmem::find(line, GARBLED_DASHES.as_bytes()).is_some() {
        Some(BlockError::MixedEncodings)
    } else {
        (!is_comment(line) && words.any(is_encoded)).then_some(BlockError::NoBeginLine)
    }
}

/// Decodes base64 that may be wrapped or indented.
pub(super) fn decode(text: &[u8]) -> Option<Vec<u8>> {
    let mut packed = text.to_vec();
    packed.retain(|byte| !byte.is_ascii_whitespace());
    STANDARD.decode(packed).ok()
}

pub(super) fn encode(certificate: &[u8], out: &mut String) {
    out.push_str("-----BEGIN CERTIFICATE-----\n");
    for line in certificate.chunks(LINE_WIDTH / 4 * 3) {
        STANDARD.encode_string(line, out);
        out.push('\n');
    }
    out.push_str("-----END CERTIFICATE-----\n");
}
