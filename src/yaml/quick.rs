//! A reader for the everyday subset of YAML, several times faster than the full parser.
//!
//! It never reports anything. At the first thing that is unusual or wrong it gives up, and the full parser reads the
//! document from its start. Where both take a document, they give the same tree, positions included.

use super::node::{Entry, Node, Span, Style, Value, has_repeated_key};
use super::scalar::{self, Kind};
use arcstr::{ArcStr, Substr};
use std::ops::Range;

/// In one file: twice what a cluster dump of 100 MB has. It bounds the memory that a tree can take.
pub(super) const MAX_VALUES: usize = 10_000_000;
const DEEPEST: usize = 64;
/// Parsers look only so far ahead for a key's colon.
const LONGEST_KEY: usize = 500;
const SHARED_KEYS: usize = 256;

/// The children of the collections that are still open.
#[derive(Default)]
pub(super) struct Stacks {
    pub items: Vec<Node>,
    pub entries: Vec<Entry>,
    /// How many children have been read from the source, by either reader.
    pub count: usize,
    /// Recent unquoted keys, by a hash.
    pub keys: Vec<Option<Substr>>,
}

impl Stacks {
    /// Counts one more child. `None` past the limit.
    pub fn admit(&mut self) -> Option<()> {
        self.count += 1;
        (self.count <= MAX_VALUES).then_some(())
    }
}

pub(super) fn read(source: &ArcStr, range: Range<usize>, stacks: &mut Stacks) -> Option<Node> {
    let document = source.get(range.clone())?;
    let is_printable = || {
        document
            .chars()
            .all(|c| c == '\n' || scalar::is_printable(c))
    };
    // A string of JSON may hold characters such as U+007F, which YAML and so the full parser refuse.
    let is_json = || {
        document.starts_with('{') && serde_json::from_str::<serde::de::IgnoredAny>(document).is_ok()
    };
    if !is_plain_ascii(document.as_bytes()) && !is_printable() && !is_json() {
        return None;
    }
    let mut reader = Quick {
        source,
        text: source.get(..range.end)?,
        at: range.start,
        indent: None,
        depth: 0,
        is_json: false,
        stacks,
    };
    reader.next_content();
    reader.is_json = reader.peek() == b'{';
    let root = if reader.is_json {
        reader.rest_of_line(0)?
    } else {
        reader.mapping(reader.indent?)?
    };
    reader.indent.is_none().then_some(root)
}

/// Whether it has only line breaks and printable ASCII. It takes eight bytes at a time, as nothing does that for the Wasm.
fn is_plain_ascii(text: &[u8]) -> bool {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    // For ASCII, this sets the top bit of each byte that is at least `least`.
    let from = |word: u64, least: u8| word.wrapping_add(each(0x80 - least));
    let faults = |word: u64| {
        let is_break = from(word, b'\n') & !from(word, b'\n' + 1);
        word | !(from(word, b' ') & !from(word, 0x7F) | is_break)
    };
    let (words, rest) = text.as_chunks();
    let words = words.iter().map(|word| u64::from_ne_bytes(*word));
    let all = words.chain(rest.iter().map(|byte| each(*byte)));
    all.fold(0, |found, word| found | faults(word)) & each(0x80) == 0
}

struct Quick<'a> {
    source: &'a ArcStr,
    /// The source, up to the end of the document.
    text: &'a str,
    at: usize,
    /// Of the line that `at` is on; `None` at the end.
    indent: Option<usize>,
    depth: usize,
    /// The whole document is one flow mapping, which may then span lines.
    is_json: bool,
    stacks: &'a mut Stacks,
}

fn written(node: Node, style: Style, start: usize, end: usize) -> Node {
    // A source is far smaller than 4 GiB.
    Node {
        style,
        span: Span {
            start: start as u32,
            end: end as u32,
        },
        ..node
    }
}

impl<'a> Quick<'a> {
    /// The end reads as a line break.
    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(b'\n')
    }

    fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    fn is_blank(&self, offset: usize) -> bool {
        matches!(self.byte(offset), b' ' | b'\n')
    }

    fn is_dash(&self) -> bool {
        self.peek() == b'-' && self.is_blank(self.at + 1)
    }

    fn take(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        self.at += usize::from(is_there);
        is_there
    }

    /// Returns how many.
    fn skip_spaces(&mut self) -> usize {
        let count = self
            .text
            .as_bytes()
            .get(self.at..)
            .unwrap_or_default()
            .iter()
            .take_while(|byte| **byte == b' ')
            .count();
        self.at += count;
        count
    }

    /// From the start of a line, to the first thing that is neither blank nor a comment.
    fn next_content(&mut self) {
        self.indent = None;
        while self.at < self.text.len() {
            let indent = self.skip_spaces();
            if !matches!(self.peek(), b'#' | b'\n') {
                self.indent = Some(indent);
                return;
            }
            self.at = super::patch::next_line(self.text, self.at);
        }
    }

    /// Goes on to the next content if nothing but a comment is left on this line.
    fn end_line(&mut self) -> bool {
        self.skip_spaces();
        match self.peek() {
            b'\n' => self.at += 1,
            b'#' if self.is_blank(self.at.wrapping_sub(1)) => {
                self.at = super::patch::next_line(self.text, self.at)
            }
            _ => return false,
        }
        self.next_content();
        true
    }

    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= DEEPEST).then_some(())
    }

    fn close_mapping(&mut self, first: usize) -> Option<Node> {
        self.depth -= 1;
        let is_sound = !has_repeated_key(self.stacks.entries.get(first..)?);
        is_sound.then(|| Node::collection(Value::Map(self.stacks.entries.drain(first..).collect())))
    }

    fn close_list(&mut self, first: usize) -> Node {
        self.depth -= 1;
        Node::collection(Value::List(self.stacks.items.drain(first..).collect()))
    }

    fn mapping(&mut self, indent: usize) -> Option<Node> {
        let key = self.key(false)?;
        self.mapping_from(key, indent)
    }

    /// The rest of a mapping whose first key has been read.
    fn mapping_from(&mut self, mut next: (Substr, Span), indent: usize) -> Option<Node> {
        self.descend()?;
        let (first, start) = (self.stacks.entries.len(), next.1.start as usize);
        let end = loop {
            let (key, key_span) = next;
            let value = match self.end_line().then_some(self.indent) {
                None => self.rest_of_line(indent)?,
                Some(Some(inner)) if inner >= indent && self.is_dash() => self.list(inner)?,
                Some(Some(inner)) if inner > indent => self.mapping(inner)?,
                Some(_) => return None,
            };
            let end = value.span.end;
            self.stacks.admit()?;
            self.stacks.entries.push(Entry {
                key,
                key_span,
                value,
            });
            if self.indent != Some(indent) {
                break end;
            }
            next = self.key(false)?;
        };
        let mapping = self.close_mapping(first)?;
        (self.indent < Some(indent)).then(|| written(mapping, Style::Block, start, end as usize))
    }

    fn list(&mut self, indent: usize) -> Option<Node> {
        self.descend()?;
        let (first, mut end) = (self.stacks.items.len(), 0);
        while self.indent == Some(indent) && self.is_dash() {
            self.at += 1;
            let (inner, at) = (indent + 1 + self.skip_spaces(), self.at);
            let item = match self.key(false) {
                Some(key) => self.mapping_from(key, inner)?,
                None => {
                    self.at = at;
                    self.rest_of_line(indent)?
                }
            };
            end = item.span.end;
            self.stacks.admit()?;
            self.stacks.items.push(item);
        }
        let start = self.stacks.items.get(first)?.span.start as usize;
        (self.indent <= Some(indent))
            .then(|| written(self.close_list(first), Style::Block, start, end as usize))
    }

    /// A string and its colon.
    fn key(&mut self, is_in_flow: bool) -> Option<(Substr, Span)> {
        let (start, is_quoted) = (self.at, matches!(self.peek(), b'"' | b'\''));
        let key = if is_quoted {
            let Value::Scalar(text) = self.scalar(is_in_flow)?.value else {
                return None;
            };
            text
        } else {
            let text = self.plain(is_in_flow)?;
            self.shared_key(text)?
        };
        let span = Span {
            start: start as u32,
            end: self.at as u32,
        };
        let is_spaced = self.is_blank(self.at + 1) || is_in_flow && is_quoted;
        (self.at - start <= LONGEST_KEY && is_spaced && self.take(b':')).then_some((key, span))
    }

    /// Equal keys mostly share one slice of the source, so that look-ups compare bytes which are in the cache.
    fn shared_key(&mut self, text: &str) -> Option<Substr> {
        let (first, last) = (text.bytes().next()?, text.bytes().next_back()?);
        let hash = text.len() * 29 + usize::from(first) * 7 + usize::from(last);
        if self.stacks.keys.is_empty() {
            self.stacks.keys.resize(SHARED_KEYS, None);
        }
        let known = self.stacks.keys.get_mut(hash % SHARED_KEYS)?;
        if known.as_deref() != Some(text) {
            (scalar::resolve(text)? == Kind::String).then_some(())?;
            *known = self.source.try_substr_from(text);
        }
        known.clone()
    }

    /// A value that starts on this line, inside a collection at `indent`.
    fn rest_of_line(&mut self, indent: usize) -> Option<Node> {
        let value = match self.peek() {
            b'|' => return self.literal(indent),
            b'[' | b'{' => self.flow()?,
            _ => self.scalar(false)?,
        };
        self.end_line().then_some(value)
    }

    fn scalar(&mut self, is_in_flow: bool) -> Option<Node> {
        match self.peek() {
            b'"' => self.quoted(b'"', Style::DoubleQuoted),
            b'\'' => self.quoted(b'\'', Style::SingleQuoted),
            _ => {
                let (start, text) = (self.at, self.plain(is_in_flow)?);
                let node = Node::scalar(scalar::resolve(text)?, self.source.try_substr_from(text)?);
                Some(written(node, Style::Plain, start, self.at))
            }
        }
    }

    /// The text of an unquoted scalar.
    fn plain(&mut self, is_in_flow: bool) -> Option<&'a str> {
        let start = self.at;
        match (self.peek(), self.byte(start + 1)) {
            (b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'_' | b'$', _) => {}
            (b'-', next) if next.is_ascii_alphanumeric() || next == b'-' => {}
            _ => return None,
        }
        let is_special = |byte: &u8| match byte {
            b'\n' | b':' | b'#' => true,
            b',' | b'[' | b']' | b'{' | b'}' | b'?' => is_in_flow,
            _ => false,
        };
        loop {
            let rest = self.text.as_bytes().get(self.at..)?;
            let special = if is_in_flow {
                rest.iter().position(is_special)
            } else {
                memchr::memchr3(b'\n', b':', b'#', rest)
            };
            self.at += special.unwrap_or(rest.len());
            match self.peek() {
                b':' if !self.is_blank(self.at + 1) && !is_special(&self.byte(self.at + 1)) => {
                    self.at += 1
                }
                b'#' if !self.is_blank(self.at - 1) => self.at += 1,
                _ => break,
            }
        }
        let text = self.text.get(start..self.at)?.trim_ascii_end();
        self.at = start + text.len();
        Some(text)
    }

    fn quoted(&mut self, quote: u8, style: Style) -> Option<Node> {
        let (start, mut has_escapes) = (self.at, false);
        self.at += 1;
        loop {
            let rest = self.text.as_bytes().get(self.at..)?;
            self.at += rest
                .iter()
                .position(|byte| [quote, b'\\', b'\n'].contains(byte))?
                + 1;
            match (quote, self.byte(self.at - 1), self.peek()) {
                (_, b'\n', _) => return None,
                (b'"', b'\\', _) | (b'\'', b'\'', b'\'') => {
                    (self.at, has_escapes) = (self.at + 1, true)
                }
                (_, b'\\', _) => {}
                _ => break,
            }
        }
        let inner = self.text.get(start + 1..self.at - 1)?;
        let text = match quote {
            _ if !has_escapes => Node::string(self.source.try_substr_from(inner)?),
            // JSON's escapes mean the same in YAML, and any other is left to the full parser.
            b'"' => {
                Node::string(serde_json::from_str::<String>(self.text.get(start..self.at)?).ok()?)
            }
            _ => Node::string(inner.replace("''", "'")),
        };
        Some(written(text, style, start, self.at))
    }

    /// `|` or `|-`, with no line that is only spaces.
    fn literal(&mut self, parent: usize) -> Option<Node> {
        self.at += 1;
        let is_stripped = self.take(b'-');
        let mut line = self.take(b'\n').then_some(self.at)?;
        let indent =
            Some(self.skip_spaces()).filter(|indent| *indent > parent && self.peek() != b'\n')?;
        let (start, mut text) = (self.at, String::new());
        let end = loop {
            self.at = line;
            let spaces = self.skip_spaces();
            let next = super::patch::next_line(self.text, self.at);
            match self.peek() {
                _ if line >= self.text.len() => break line,
                b'\n' if spaces > 0 => return None,
                b'\n' => text.push('\n'),
                _ if spaces < indent => break self.at,
                _ => text.push_str(
                    self.text
                        .get(line + indent..next)
                        .filter(|line| line.ends_with('\n'))?,
                ),
            }
            line = next;
        };
        text.truncate(text.trim_end_matches('\n').len() + usize::from(!is_stripped));
        self.at = line;
        self.next_content();
        Some(written(Node::string(text), Style::BlockScalar, start, end))
    }

    fn skip_in_flow(&mut self) {
        self.skip_spaces();
        while self.is_json && self.at < self.text.len() && self.take(b'\n') {
            self.skip_spaces();
        }
    }

    fn flow(&mut self) -> Option<Node> {
        let (start, is_mapping) = (self.at, self.peek() == b'{');
        if !is_mapping && self.peek() != b'[' {
            return self.scalar(true);
        }
        self.descend()?;
        let (first, close) = if is_mapping {
            (self.stacks.entries.len(), b'}')
        } else {
            (self.stacks.items.len(), b']')
        };
        self.at += 1;
        self.skip_in_flow();
        while !self.take(close) {
            let key = if is_mapping {
                Some(self.key(true)?)
            } else {
                None
            };
            self.skip_spaces();
            let value = self.flow()?;
            self.stacks.admit()?;
            match key {
                Some((key, key_span)) => self.stacks.entries.push(Entry {
                    key,
                    key_span,
                    value,
                }),
                None => self.stacks.items.push(value),
            }
            self.skip_in_flow();
            if !self.take(b',') && self.peek() != close {
                return None;
            }
            self.skip_in_flow();
        }
        let collection = if is_mapping {
            self.close_mapping(first)?
        } else {
            self.close_list(first)
        };
        Some(written(collection, Style::Flow, start, self.at))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_ascii_is_told_for_each_byte_in_each_place() {
        for (byte, place) in (0..=255).flat_map(|byte| (0..11).map(move |place| (byte, place))) {
            let mut text = *b"a ~\n a\n~b \n";
            text[place] = byte;
            let is_plain = byte == b'\n' || (b' '..=b'~').contains(&byte);
            assert_eq!(super::is_plain_ascii(&text), is_plain, "{byte} at {place}");
        }
    }
}
