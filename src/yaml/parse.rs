//! From the parser's events to a tree, for one document.

mod syntax;

use super::located::Located;
use super::merge;
use super::node::{Entry, Node, Span, Style, Value, has_repeated_key};
use super::quick::{self, MAX_VALUES, Stacks};
use super::scalar::{self, Kind};
use super::source::Source;
use crate::diagnostic::{Code, Diagnostic};
use arcstr::Substr;
use base64::Engine;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput, StructureStyle, Tag};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use syntax::{syntax_fault, warn_of_indented_keys};

/// The deepest CRDs in use are nested about a third as far.
const MAX_DEPTH: usize = 200;
/// What aliases may add to one file, beside four times its size.
const ALIAS_ALLOWANCE: usize = 8 << 20;

type Fallible<T> = Result<T, Box<Diagnostic>>;
type Events<'a> = Parser<'a, StrInput<'a>>;

/// How to read a key such as `2.30` or `on`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keys {
    AsKubectl,
    /// For text inside a string, which the cluster never parses.
    AsWritten,
}

pub(super) struct ParsedDocument {
    pub root: Node,
    /// It has anchors, tags, merges or repeated keys, so an edit in one place may show in another.
    pub edits_need_check: bool,
    /// Warnings about things that kubectl accepts in silence.
    pub quirks: Vec<Diagnostic>,
}

struct Anchored {
    node: Node,
    weight: usize,
    height: usize,
}

/// Reads the documents of one source, which share its buffers and its alias budget.
pub(super) struct Reader<'a> {
    source: &'a Rc<Source>,
    keys: Keys,
    alias_budget: usize,
    /// Where the document is in the source.
    range: Range<usize>,
    pub stacks: Stacks,
    anchors: HashMap<usize, Anchored>,
    /// The size of everything read so far, with aliases expanded.
    weight: usize,
    deepest: usize,
    edits_need_check: bool,
    quirks: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Rc<Source>, keys: Keys) -> Self {
        Self {
            source,
            keys,
            alias_budget: source
                .text
                .len()
                .saturating_mul(4)
                .saturating_add(ALIAS_ALLOWANCE),
            range: 0..0,
            stacks: Stacks::default(),
            anchors: HashMap::new(),
            weight: 0,
            deepest: 0,
            edits_need_check: false,
            quirks: Vec::new(),
        }
    }

    /// `None` when the range holds only comments.
    pub fn document(&mut self, range: Range<usize>) -> Fallible<Option<ParsedDocument>> {
        let mut parsed = self.document_by_either_reader(range.clone())?;
        if let Some(parsed) = &mut parsed {
            warn_of_indented_keys(self.source, range, &parsed.root, &mut parsed.quirks);
        }
        Ok(parsed)
    }

    fn document_by_either_reader(
        &mut self,
        range: Range<usize>,
    ) -> Fallible<Option<ParsedDocument>> {
        let count = self.stacks.count;
        match quick::read(&self.source.text, range.clone(), &mut self.stacks) {
            Some(root) => Ok(Some(ParsedDocument {
                root,
                edits_need_check: false,
                quirks: Vec::new(),
            })),
            None if self.is_exhausted() => Err(self.too_many_values()),
            None => {
                self.stacks.count = count;
                self.document_in_full(range)
            }
        }
    }

    /// Whether the source has proved too large to read on.
    pub fn is_exhausted(&self) -> bool {
        self.stacks.count > MAX_VALUES
    }

    fn too_many_values(&self) -> Box<Diagnostic> {
        let fault = Diagnostic::error(
            Code::LimitExceeded,
            format!("the file has more than {MAX_VALUES} values"),
        );
        fault
            .help("split it into several files")
            .at(&self.source.location(0))
            .into()
    }

    pub fn document_in_full(&mut self, range: Range<usize>) -> Fallible<Option<ParsedDocument>> {
        self.range = range.clone();
        self.edits_need_check = false;
        self.stacks = Stacks {
            count: self.stacks.count,
            ..Stacks::default()
        };
        self.quirks.clear();
        self.anchors = HashMap::new();
        let source = self.source;
        let mut events = Parser::new_from_str(source.text.get(range).unwrap_or_default());
        let mut root = None;
        loop {
            match self.next(&mut events)? {
                (Event::StreamEnd { .. }, _) => break,
                (
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                ) => {}
                (_, span) if root.is_some() => {
                    let message = "a second document starts here with no `---` line, and kubectl would lose it";
                    return Err(self
                        .fault(Code::YamlSyntax, span, message)
                        .help("put a `---` line before it")
                        .into());
                }
                (event, span) => root = Some(self.node(&mut events, event, span, 1)?),
            }
        }
        Ok(root.map(|root| ParsedDocument {
            root,
            edits_need_check: self.edits_need_check,
            quirks: std::mem::take(&mut self.quirks),
        }))
    }

    fn offset(&self, marker: &granit_parser::Marker) -> u32 {
        u32::try_from(self.range.start + marker.byte_offset().unwrap_or_default())
            .unwrap_or(u32::MAX)
    }

    #[inline]
    fn next<'e>(&self, events: &mut Events<'e>) -> Fallible<(Event<'e>, Span)> {
        match events.next_event() {
            Some(Ok((event, span))) => Ok((
                event,
                Span {
                    start: self.offset(&span.start),
                    end: self.offset(&span.end),
                },
            )),
            // The scanner reads ahead through brackets, so it can meet its own limit before ours is reached.
            Some(Err(error)) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
                let start = self.offset(error.marker());
                Err(self.too_deep(Span { start, end: start }))
            }
            Some(Err(error)) => Err(self.syntax_error(self.offset(error.marker()), &error.info())),
            None => Err(self.syntax_error(0, "the document ends early")),
        }
    }

    #[cold]
    fn syntax_error(&self, start: u32, problem: &str) -> Box<Diagnostic> {
        syntax_fault(self.source, self.range.clone(), start as usize, problem).into()
    }

    fn located(&self, span: Span) -> Located {
        Located::offset(self.source, span.start as usize)
    }

    fn fault(&self, code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(&self.located(span))
    }

    fn reach(&mut self, depth: usize, span: Span) -> Fallible<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(self.too_deep(span));
        }
        Ok(())
    }

    #[cold]
    fn too_deep(&self, span: Span) -> Box<Diagnostic> {
        self.fault(
            Code::LimitExceeded,
            span,
            format!("values are nested more than {MAX_DEPTH} levels deep"),
        )
        .into()
    }

    fn node(
        &mut self,
        events: &mut Events<'_>,
        event: Event<'_>,
        span: Span,
        depth: usize,
    ) -> Fallible<Node> {
        let anchor = event.anchor_id();
        let (weight, deepest) = (self.weight, std::mem::take(&mut self.deepest));
        self.reach(depth, span)?;
        self.weight += size_of::<Node>();
        let node = match event {
            Event::Scalar {
                value, style, tag, ..
            } => self.scalar(&value, style, tag.as_deref(), span)?,
            Event::MappingStart { style, .. } => self.mapping(events, style, span, depth)?,
            Event::SequenceStart { style, .. } => self.list(events, style, span, depth)?,
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span, depth)?,
            _ => return Err(self.syntax_error(span.start, "a value is missing")),
        };
        if let Some(anchor) = anchor {
            self.edits_need_check = true;
            let (weight, height) = (self.weight - weight, self.deepest - depth);
            self.anchors.insert(
                anchor,
                Anchored {
                    node: node.clone(),
                    weight,
                    height,
                },
            );
        }
        self.deepest = self.deepest.max(deepest);
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Fallible<Node> {
        let Some(Anchored {
            node,
            weight,
            height,
        }) = self.anchors.get(&anchor)
        else {
            return Err(self
                .fault(
                    Code::YamlSyntax,
                    span,
                    "an alias refers to the value that holds it",
                )
                .into());
        };
        let Some(budget) = self.alias_budget.checked_sub(*weight) else {
            let message = format!(
                "aliases add more than {} MiB and four times the file's size",
                ALIAS_ALLOWANCE >> 20
            );
            return Err(self.fault(Code::LimitExceeded, span, message).into());
        };
        let (node, height) = (
            Node {
                style: Style::Alias,
                span,
                ..node.clone()
            },
            *height,
        );
        (self.alias_budget, self.weight) = (budget, self.weight + weight);
        self.reach(depth + height, span)?;
        Ok(node)
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Span,
    ) -> Fallible<Node> {
        self.weight += text.len();
        let style = match style {
            ScalarStyle::Plain { .. } => Style::Plain,
            ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
            _ => Style::BlockScalar,
        };
        let node = match tag {
            Some(tag) => self.tagged(text, tag, span)?,
            None if style == Style::Plain => Node::scalar(self.resolve(text, span)?, text),
            None => Node::string(text),
        };
        Ok(Node {
            style,
            span,
            ..node
        })
    }

    fn resolve(&self, text: &str, span: Span) -> Fallible<Kind> {
        scalar::resolve(text).ok_or_else(|| {
            let message = "Kubernetes cannot hold an infinite or undefined number";
            self.fault(Code::YamlValue, span, message)
                .help("put it in quotes if it is text")
                .into()
        })
    }

    fn tagged(&mut self, text: &str, tag: &Tag, span: Span) -> Fallible<Node> {
        self.edits_need_check = true;
        let name = tag
            .suffix_in_namespace("tag:yaml.org,2002:")
            .unwrap_or_default();
        let node = match (&*name, scalar::resolve(text)) {
            ("binary", _) => {
                let encoded: String = text.split_whitespace().collect();
                let bytes = base64::engine::general_purpose::STANDARD
                    .decode(encoded)
                    .ok();
                bytes.map(|bytes| Node::string(String::from_utf8_lossy(&bytes)))
            }
            ("null", Some(kind @ Kind::Null))
            | ("bool", Some(kind @ Kind::Bool))
            | ("int" | "float", Some(kind @ Kind::Integer))
            | ("float", Some(kind @ Kind::Float)) => Some(Node::scalar(kind, text)),
            ("null" | "bool" | "int" | "float", _) => None,
            _ => Some(Node::string(text)),
        };
        node.ok_or_else(|| {
            self.fault(
                Code::YamlValue,
                span,
                format!("the value does not fit its tag `!!{name}`"),
            )
            .into()
        })
    }

    fn list(
        &mut self,
        events: &mut Events<'_>,
        style: StructureStyle,
        open: Span,
        depth: usize,
    ) -> Fallible<Node> {
        let first = self.stacks.items.len();
        let close = loop {
            match self.next(events)? {
                (Event::SequenceEnd { .. }, span) => break span,
                (event, span) => {
                    let item = self.node(events, event, span, depth + 1)?;
                    self.stacks.admit().ok_or_else(|| self.too_many_values())?;
                    self.stacks.items.push(item);
                }
            }
        };
        let last = self.stacks.items.last().map(|item| item.span);
        // The parser starts a block list at its dash or after it, depending on the indentation.
        let open = self
            .stacks
            .items
            .get(first)
            .filter(|_| style != StructureStyle::Flow)
            .map_or(open, |item| item.span);
        Ok(collection(
            Value::List(self.stacks.items.drain(first..).collect()),
            style,
            open,
            last,
            close,
        ))
    }

    fn mapping(
        &mut self,
        events: &mut Events<'_>,
        style: StructureStyle,
        open: Span,
        depth: usize,
    ) -> Fallible<Node> {
        let first = self.stacks.entries.len();
        let mut merges = Vec::new();
        let mut last = None;
        let close = loop {
            let (key, key_span, is_merge) = match self.next(events)? {
                (Event::MappingEnd { .. }, span) => break span,
                (event, span) => {
                    let key = self.node(events, event, span, depth + 1)?;
                    let is_merge = key.is_unquoted() && key.as_str() == Some("<<");
                    (self.key(key)?, span, is_merge)
                }
            };
            let (event, span) = self.next(events)?;
            let value = self.node(events, event, span, depth + 1)?;
            self.stacks.admit().ok_or_else(|| self.too_many_values())?;
            last = Some(value.span);
            if is_merge {
                merges.push((
                    self.stacks.entries.len() - first,
                    Entry {
                        key,
                        key_span,
                        value,
                    },
                ));
            } else {
                self.stacks.entries.push(Entry {
                    key,
                    key_span,
                    value,
                });
            }
        };
        let entries = if merges.is_empty()
            && !has_repeated_key(self.stacks.entries.get(first..).unwrap_or_default())
        {
            self.stacks.entries.drain(first..).collect()
        } else {
            let written = self.stacks.entries.split_off(first);
            self.edits_need_check = true;
            merge::untangle(written, merges, &self.located(open), &mut self.quirks)?
        };
        Ok(collection(Value::Map(entries), style, open, last, close))
    }

    fn key(&mut self, key: Node) -> Fallible<Substr> {
        match key.value {
            Value::Scalar(text) if key.kind == Kind::String => Ok(text),
            Value::Scalar(text) if key.kind != Kind::Null => {
                let received = scalar::key_text(key.kind, &text);
                if self.keys == Keys::AsWritten || received == text {
                    return Ok(text);
                }
                let message = format!("the cluster receives the key `{text}` as `{received}`");
                let warning = Diagnostic::warning(Code::YamlKeyChanged, message)
                    .help(format!("write it as \"{text}\""));
                self.quirks.push(warning.at(&self.located(key.span)));
                Ok(received.into())
            }
            _ => Err(self
                .fault(
                    Code::YamlValue,
                    key.span,
                    format!("a key must be text, and this one is {}", key.describe()),
                )
                .help("put it in quotes; if this is a template, render it first")
                .into()),
        }
    }
}

/// A block collection ends with its last value, not at the next token.
fn collection(
    value: Value,
    style: StructureStyle,
    open: Span,
    last: Option<Span>,
    close: Span,
) -> Node {
    let (style, end) = match style {
        StructureStyle::Flow => (Style::Flow, close.end),
        _ => (Style::Block, last.unwrap_or(open).end),
    };
    Node {
        style,
        span: Span {
            start: open.start,
            end,
        },
        ..Node::collection(value)
    }
}
