//! `spec.accepts`: reading someone else's resource as an Operand.

use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{Accepted, Operand};
use crate::object::{FieldPath, Object, Segment};
use crate::yaml::{Located, Node, Step, deserialize};

/// No Operand has more trust sources, and a larger index would only fill memory.
const LARGEST_INDEX: usize = 99;

/// Operand fields, each with the paths that it is read from.
pub(crate) struct Mapping(Vec<(FieldPath, Vec<Origin>)>);

/// One path, or a text with several, as in `${spec.image}:${spec.tag}`.
struct Origin {
    paths: Vec<FieldPath>,
    /// What stands before each path and after the last. A plain path has none.
    texts: Vec<String>,
}

impl Origin {
    fn parse(written: &str) -> Option<Self> {
        if !written.contains("${") {
            let (paths, texts) = (vec![parse_path(written)?], Vec::new());
            return Some(Self { paths, texts });
        }
        let mut pieces = written.split("${");
        let (mut paths, mut texts) = (Vec::new(), vec![pieces.next()?.to_owned()]);
        for piece in pieces {
            let (path, text) = piece.split_once('}')?;
            paths.push(parse_path(path)?);
            texts.push(text.into());
        }
        Some(Self { paths, texts })
    }

    /// `None` unless every path has a value.
    fn value(&self, root: &Node) -> Option<Node> {
        let values = (self.paths.iter()).map(|path| path.get(root).filter(|it| !is_blank(it)));
        let values: Vec<&Node> = values.collect::<Option<_>>()?;
        let mut result = (*values.first()?).clone();
        if let Some((first, rest)) = self.texts.split_first() {
            let mut joined = first.clone();
            for (value, text) in values.iter().zip(rest) {
                joined +=
                    &(value.as_str()).map_or_else(|| value.to_json().to_string(), String::from);
                joined += text;
            }
            let span = result.span;
            result = Node::string(joined);
            result.span = span;
        }
        Some(result)
    }
}

/// Go writes a field that is not set as an empty string.
fn is_blank(value: &Node) -> bool {
    value.is_null() || value.as_str() == Some("")
}

/// The keys and positions of a path that has nothing else.
fn exact_steps(path: &FieldPath) -> Option<Vec<Step<'_>>> {
    let steps = path.segments().iter().map(|segment| match segment {
        Segment::Key(key) => Some(Step::Key(key)),
        Segment::Index(index) if *index <= LARGEST_INDEX => Some(Step::Index(*index)),
        _ => None,
    });
    steps.collect()
}

fn parse_path(text: &str) -> Option<FieldPath> {
    // An expression would be read as a key that no resource has.
    let is_expression = text.contains([' ', '(']) && !text.contains("[\"");
    (text.parse().ok()).filter(|path| !is_expression && exact_steps(path).is_some())
}

fn is_operand_field(path: &[Step<'_>]) -> bool {
    use Step::{Index, Key};
    matches!(
        path,
        [Key("platform"
            | "containers"
            | "parameters"
            | "capabilities"
            | "trust")]
            | [Key("containers"), Key(_)]
            | [Key("containers"), Key(_), Key("name" | "image")]
            | [Key("parameters"), Key(_), ..]
            | [
                Key("capabilities"),
                Key("baseline" | "enabled" | "disabled")
            ]
            | [Key("trust"), Key("privateOnly" | "sources")]
            | [Key("trust"), Key("sources"), Index(_)]
            | [
                Key("trust"),
                Key("sources"),
                Index(_),
                Key("configMap" | "keys" | "inline" | "optional" | "namespace")
            ]
    )
}

pub(crate) fn missing_namespace(kind: &str) -> Diagnostic {
    Diagnostic::error(
        Code::FieldMissing,
        format!("{kind} is cluster-scoped, and the Blueprint does not say where it installs"),
    )
    .help("give its entry in `accepts` a `namespace`")
}

impl Mapping {
    pub fn read(accepted: &Accepted, located: &Located, faults: &mut Vec<Diagnostic>) -> Self {
        let fields = accepted.fields.iter().filter_map(|(field, sources)| {
            let target = parse_path(field).filter(|path| exact_steps(path).is_some_and(|steps| is_operand_field(&steps)));
            let sources: Option<Vec<Origin>> = sources.iter().map(|source| Origin::parse(source)).collect();
            let (message, help) = match (target, sources) {
                (Some(target), Some(sources)) => return Some((target, sources)),
                (None, _) => (format!("`{field}` is not a field of an Operand"), "write one such as `containers.NAME.image`, `parameters.NAME`, `capabilities.disabled` or `trust.sources[0].configMap`"),
                (_, None) => (format!("a path for `{field}` is malformed"), "write one such as `spec.servers[0].name`, or join several as in `${spec.image}:${spec.tag}`"),
            };
            faults.push(Diagnostic::error(Code::FieldInvalid, message).help(help).at(&located.keys(&["fields", field])));
            None
        });
        Self(fields.collect())
    }

    pub fn operand(&self, object: &Object, namespace: &str, blueprint: &str) -> Operand {
        let mut spec = Node::map([("blueprint", Node::string(blueprint))]);
        let mut read: Vec<Vec<Step<'_>>> = Vec::new();
        for (target, sources) in &self.0 {
            let paths = sources.iter().flat_map(|source| &source.paths);
            let blank = paths.filter(|path| path.get(&object.root).is_some_and(is_blank));
            read.extend(blank.filter_map(exact_steps));
            let first = (sources.iter()).find_map(|it| Some((it, it.value(&object.root)?)));
            if let Some((source, value)) = first {
                read.extend(source.paths.iter().filter_map(exact_steps));
                put(&mut spec, &exact_steps(target).unwrap_or_default(), &value);
            }
        }
        // The values keep their positions, so faults point into the resource itself.
        let located = object.located().key("spec").of(&spec);
        let mut diagnostics: Vec<Diagnostic> = object
            .document
            .iter()
            .flat_map(|document| document.quirks_as_errors())
            .collect();
        let spec = deserialize(&located, "spec", &mut diagnostics);
        if !has_errors(&diagnostics) {
            diagnostics.extend(unread_warning(object, &read));
        }
        Operand {
            accepted_kind: Some((object.group().into(), object.kind().into())),
            name: object.name().into(),
            namespace: Some(namespace.into()),
            spec,
            located,
            diagnostics,
            ..Operand::default()
        }
    }
}

fn put(node: &mut Node, path: &[Step<'_>], value: &Node) {
    let Some((step, rest)) = path.split_first() else {
        return *node = value.clone();
    };
    let child = match *step {
        Step::Key(key) => node.ensure(&[key]),
        Step::Index(index) => {
            (node.items().len()..=index).for_each(|_| node.push(Node::null()));
            node.items_mut().get_mut(index)
        }
    };
    if let Some(child) = child {
        put(child, rest, value);
        // A mapping made here is located at its first value.
        child.span = if child.span.end == 0 {
            value.span
        } else {
            child.span
        };
    }
}

fn unread_warning(object: &Object, read: &[Vec<Step<'_>>]) -> Option<Diagnostic> {
    let mut unread = Vec::new();
    find_unread(
        object.root.get("spec")?,
        &mut vec![Step::Key("spec")],
        read,
        &mut unread,
    );
    (!unread.is_empty()).then(|| {
        Diagnostic::warning(
            Code::FieldUnread,
            format!(
                "these fields of {} have no effect: {}",
                object.id().label(),
                unread.join(", ")
            ),
        )
        .help("the Blueprint's `accepts` does not map them")
        .at(&object.located().key("spec"))
    })
}

fn find_unread<'a>(
    node: &'a Node,
    path: &mut Vec<Step<'a>>,
    read: &[Vec<Step<'a>>],
    unread: &mut Vec<String>,
) {
    let is_empty = node.is_null()
        || node.text().is_none() && node.entries().is_empty() && node.items().is_empty();
    if is_empty || read.iter().any(|read| read == path) {
        return;
    }
    if path.len() > 1 && !read.iter().any(|read| read.starts_with(path)) {
        return unread.push(FieldPath::of_steps(path).to_string());
    }
    for (step, child) in node.children() {
        path.push(step);
        find_unread(child, path, read, unread);
        path.pop();
    }
}
