//! A text, and the way from its offsets to lines and columns.

mod offsets;

use super::node::{Node, Style};
use crate::diagnostic::{Code, Diagnostic, Location, ValueLine};
use arcstr::ArcStr;
use offsets::{align, nearest_visible};
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Above a dump of a large cluster, and within what 32-bit WebAssembly can hold as a tree.
pub(crate) const MAX_FILE_BYTES: usize = 256 << 20;
/// Longer lines are generated ones: they are not quoted, and their columns count bytes.
const LONG_LINE: usize = 400;

#[derive(Debug)]
pub(crate) struct Source {
    pub path: String,
    pub text: ArcStr,
    outer: Option<Outer>,
    line_starts: OnceCell<Vec<u32>>,
    secret_documents: OnceCell<Vec<Range<usize>>>,
}

/// The scalar that holds an embedded text, such as a ConfigMap's value.
#[derive(Debug)]
struct Outer {
    source: Rc<Source>,
    written: Range<usize>,
    style: Style,
    /// The ConfigMap's key that it is under, when diagnostics should count lines within the text.
    key: Option<String>,
    /// Found when first needed, as most texts are never pointed into.
    shifts: OnceCell<Vec<(usize, usize)>>,
}

impl Source {
    pub fn new(path: &str, text: &str) -> Rc<Self> {
        Rc::new(Self::with_outer(path, text, None))
    }

    fn with_outer(path: &str, text: &str, outer: Option<Outer>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            outer,
            line_starts: OnceCell::new(),
            secret_documents: OnceCell::new(),
        }
    }

    /// UTF-8, or UTF-16 with a byte order mark, as kubectl takes.
    pub fn decode(path: &str, bytes: &[u8]) -> Result<Rc<Self>, Box<Diagnostic>> {
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
            let at = Location::of_file(path);
            return Err(Diagnostic::error(Code::LimitExceeded, message)
                .help("split it into several files")
                .at(&at)
                .into());
        }
        super::decode_text(bytes)
            .map(|text| Self::new(path, &text))
            .map_err(|(encoding, text)| {
                let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
                let fault = Diagnostic::error(
                    Code::FileEncoding,
                    format!("the file is not valid {encoding}"),
                );
                fault
                    .help("save it as UTF-8")
                    .at(&Self::new(path, &text).location(offset))
                    .into()
            })
    }

    /// A command that failed leaves an empty file behind its `>`. That must not pass for "no configuration".
    pub fn check_not_blank(&self) -> Option<Diagnostic> {
        self.text.trim().is_empty().then(|| {
            let at = Location::of_file(&self.path);
            Diagnostic::error(Code::InputEmpty, "the file is blank")
                .help("if that is meant, put a comment in it")
                .at(&at)
        })
    }

    /// The text of a string value as a source of its own, whose positions lead back to the file.
    pub fn embedded(self: &Rc<Self>, scalar: &Node) -> Rc<Self> {
        self.embedded_under(None, scalar)
    }

    pub(super) fn embedded_under(self: &Rc<Self>, key: Option<&str>, scalar: &Node) -> Rc<Self> {
        let outer = Outer {
            source: self.clone(),
            written: scalar.span.start as usize..scalar.span.end as usize,
            style: scalar.style,
            key: key.map(String::from),
            shifts: OnceCell::new(),
        };
        Rc::new(Self::with_outer(
            &self.path,
            scalar.text().unwrap_or_default(),
            Some(outer),
        ))
    }

    /// The file, and the offset in it.
    fn resolve(&self, offset: usize) -> (&Source, usize) {
        let Some(outer) = &self.outer else {
            return (self, offset);
        };
        let written = outer
            .source
            .text
            .get(outer.written.clone())
            .unwrap_or_default();
        let shifts = outer
            .shifts
            .get_or_init(|| align(&self.text, written, outer.style));
        let offset = nearest_visible(&self.text, offset);
        let before = shifts.partition_point(|(inside, _)| *inside <= offset);
        let nearest = before.checked_sub(1).and_then(|index| shifts.get(index));
        outer.source.resolve(
            outer.written.start
                + nearest.map_or(0, |(inside, outside)| outside + (offset - inside)),
        )
    }

    /// The line of `offset` within the text under a ConfigMap's key.
    pub(super) fn value_line(&self, offset: usize) -> Option<ValueLine<'_>> {
        let outer = self.outer.as_ref()?;
        let key = outer.key.as_deref()?;
        let (number, _) = self.line_of(nearest_visible(&self.text, offset));
        let is_escaped = outer.style != Style::BlockScalar && self.text.trim_end().contains('\n');
        Some(ValueLine {
            key,
            number: u32::try_from(number).ok()?,
            is_escaped,
        })
    }

    /// The line of this text that holds `offset`. It may be secret, and so is not for quoting.
    pub(super) fn line_at(&self, offset: usize) -> &str {
        self.text.get(self.line_of(offset).1).unwrap_or_default()
    }

    /// The line's number from 1, and its range.
    fn line_of(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text.as_bytes());
            // A source is far smaller than 4 GiB.
            std::iter::once(0)
                .chain(ends.map(|end| end as u32 + 1))
                .collect()
        });
        let number = starts.partition_point(|start| *start as usize <= offset);
        let start = |index: usize| starts.get(index).map(|start| *start as usize);
        let first = start(number.saturating_sub(1)).unwrap_or_default();
        (number, first..start(number).unwrap_or(self.text.len()))
    }

    pub fn location(&self, offset: usize) -> Location {
        let (file, offset) = self.resolve(offset);
        let (number, line) = file.line_of(offset);
        let before = file
            .text
            .get(line.start..offset)
            .filter(|before| before.len() <= LONG_LINE);
        let column = before.map_or(offset.saturating_sub(line.start), |before| {
            before.chars().count()
        }) + 1;
        Location {
            file: Some(file.path.clone()),
            line: u32::try_from(number).ok(),
            column: u32::try_from(column).ok(),
        }
    }

    /// The line at `offset`, unless it may hold a key or a Secret's value. This works on text, since a document
    /// that does not parse must be protected too.
    pub fn quotable_line(&self, offset: usize) -> Option<&str> {
        let (file, offset) = self.resolve(offset);
        let secrets = file.secret_documents.get_or_init(|| {
            let parts = super::split::split(&file.text)
                .into_iter()
                .map(|part| part.body);
            parts
                .filter(|body| file.text.get(body.clone()).is_some_and(holds_secret))
                .collect()
        });
        let next = secrets.partition_point(|body| body.end < offset);
        let is_secret = secrets.get(next).is_some_and(|body| body.start <= offset);
        let line = file.text.get(file.line_of(offset).1)?.trim_end();
        (!is_secret && line.len() <= LONG_LINE && !holds_base64(line)).then_some(line)
    }
}

/// Whether text may hold a private key, a Secret, a registry's login or a kubeconfig.
pub(crate) fn holds_secret(document: &str) -> bool {
    let is_kind = |(offset, _)| {
        document.get(..offset).is_some_and(|before| {
            before
                .trim_end_matches(['"', '\'', ':', ' ', '\t'])
                .ends_with("kind")
        })
    };
    document.contains("PRIVATE KEY")
        || document.contains("stringData")
        || document.contains("\"auths\"")
        || document.contains("current-context")
        || document.match_indices("Secret").any(is_kind)
}

/// A long run with capitals in it: digests and image paths have none.
fn holds_base64(line: &str) -> bool {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/')
        .any(|run| run.len() >= 40 && run.bytes().filter(u8::is_ascii_uppercase).count() >= 8)
}
