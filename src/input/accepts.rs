//! `spec.accepts`: reading someone else's resource as an Operand.

use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{Accepted, Operand};
use crate::object::Object;
use crate::yaml::{Located, Node, Step, from_place, path_text};

type Path<'a> = Vec<Step<'a>>;

/// No Operand has more trust sources, and a larger index would only fill memory.
const LARGEST_INDEX: usize = 99;

/// Operand fields, each with the paths that it is read from.
pub(super) struct Mapping<'a>(Vec<(Path<'a>, Vec<Path<'a>>)>);

/// `a.b[0].c`.
fn parse_path(text: &str) -> Option<Path<'_>> {
    let mut path = Vec::new();
    for part in text.split('.') {
        let mut pieces = part.split('[');
        path.push(Step::Key(pieces.next().filter(|key| !key.is_empty())?));
        for index in pieces {
            path.push(Step::Index(index.strip_suffix(']')?.parse().ok().filter(|index| *index <= LARGEST_INDEX)?));
        }
    }
    Some(path)
}

fn is_operand_field(path: &[Step<'_>]) -> bool {
    use Step::{Index, Key};
    matches!(
        path,
        [Key("platform" | "containers" | "parameters" | "capabilities" | "trust")]
            | [Key("containers"), Key(_)]
            | [Key("containers"), Key(_), Key("name" | "image")]
            | [Key("parameters"), Key(_), ..]
            | [Key("capabilities"), Key("baseline" | "enabled" | "disabled")]
            | [Key("trust"), Key("privateOnly" | "sources")]
            | [Key("trust"), Key("sources"), Index(_)]
            | [Key("trust"), Key("sources"), Index(_), Key("configMap" | "keys" | "inline" | "optional" | "namespace")]
    )
}

impl<'a> Mapping<'a> {
    pub fn read(accepted: &'a Accepted, located: &Located, faults: &mut Vec<Diagnostic>) -> Self {
        let fields = accepted.fields.iter().filter_map(|(field, sources)| {
            let target = parse_path(field).filter(|path| is_operand_field(path));
            let sources: Option<Vec<Path<'a>>> = sources.iter().map(|source| parse_path(source)).collect();
            let (message, help) = match (target, sources) {
                (Some(target), Some(sources)) => return Some((target, sources)),
                (None, _) => (format!("`{field}` is not a field of an Operand"), "write one such as `containers.NAME.image`, `parameters.NAME`, `capabilities.disabled` or `trust.sources[0].configMap`"),
                (_, None) => (format!("a path for `{field}` is malformed"), "write one such as `spec.servers[0].name`"),
            };
            faults.push(Diagnostic::error(Code::FieldInvalid, message).help(help).at(&located.keys(&["fields", field])));
            None
        });
        Self(fields.collect())
    }

    pub fn operand(&self, object: &Object, namespace: &str, blueprint: &str) -> Operand {
        let mut spec = Node::map([("blueprint", Node::string(blueprint))]);
        let mut read: Vec<&Path<'_>> = Vec::new();
        for (target, sources) in &self.0 {
            let values = sources.iter().filter_map(|source| Some((source, object.root.follow(source)?)));
            // Go writes a field that is not set as an empty string.
            let (blank, present): (Vec<_>, Vec<_>) =
                values.partition(|(_, value)| value.is_null() || value.as_str() == Some(""));
            read.extend(blank.iter().chain(present.first()).map(|(source, _)| *source));
            if let Some((_, value)) = present.first() {
                put(&mut spec, target, value);
            }
        }
        // The values keep their positions, so faults point into the resource itself.
        let located = object.located().key("spec").of(&spec);
        let mut diagnostics: Vec<Diagnostic> =
            object.document.iter().flat_map(|document| document.quirks_as_errors()).collect();
        let spec = from_place(&located, "spec", &mut diagnostics);
        if !has_errors(&diagnostics) {
            diagnostics.extend(unread_warning(object, &read));
        }
        Operand {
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
    let Some((step, rest)) = path.split_first() else { return *node = value.clone() };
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
        child.span = if child.span.end == 0 { value.span } else { child.span };
    }
}

fn unread_warning(object: &Object, read: &[&Path<'_>]) -> Option<Diagnostic> {
    let mut unread = Vec::new();
    find_unread(object.root.get("spec")?, &mut vec![Step::Key("spec")], read, &mut unread);
    (!unread.is_empty()).then(|| {
        Diagnostic::warning(
            Code::FieldUnread,
            format!("these fields of {} have no effect: {}", object.id().label(), unread.join(", ")),
        )
        .help("the Blueprint's `accepts` does not map them")
        .at(&object.located().key("spec"))
    })
}

fn find_unread<'a>(node: &'a Node, path: &mut Path<'a>, read: &[&Path<'a>], unread: &mut Vec<String>) {
    let is_empty = node.is_null() || node.text().is_none() && node.entries().is_empty() && node.items().is_empty();
    if is_empty || read.iter().any(|read| *read == path) {
        return;
    }
    if path.len() > 1 && !read.iter().any(|read| read.starts_with(path)) {
        return unread.push(path_text(path));
    }
    let entries = node.entries().iter().map(|entry| (Step::Key(&entry.key), &entry.value));
    for (step, child) in entries.chain(node.items().iter().enumerate().map(|(index, item)| (Step::Index(index), item)))
    {
        path.push(step);
        find_unread(child, path, read, unread);
        path.pop();
    }
}
