//! From documents to objects.

use super::Object;
use crate::diagnostic::{Code, Diagnostic, has_enough_faults};
use crate::yaml::{Document, Node};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// Everything must be an object that kubectl could apply.
    Manifest,
    /// Folders of context hold other things too, and those are passed over.
    Context,
}

/// The objects of a document: itself, or the items of a List.
pub(crate) fn objects_of(
    document: Document,
    strictness: Strictness,
    objects: &mut Vec<Object>,
    faults: &mut Vec<Diagnostic>,
) {
    let root = document.root.clone();
    add_objects(document, root, strictness, objects, faults);
}

fn add_objects(
    document: Document,
    root: Node,
    strictness: Strictness,
    objects: &mut Vec<Object>,
    faults: &mut Vec<Diagnostic>,
) {
    let item_kind = root
        .str_at(&["kind"])
        .and_then(|kind| kind.strip_suffix("List"));
    match (item_kind, root.get("items")) {
        (Some(item_kind), Some(items)) if items.is_list() || items.is_null() => {
            let known_faults = faults.len();
            for item in items.items() {
                if has_enough_faults(faults, known_faults, &document.source.path) {
                    break;
                }
                let mut typed = item.clone();
                // The API server leaves the type out of the items of a PodList and the like.
                if !item_kind.is_empty() && item.get("kind").is_none() {
                    typed.set(
                        "apiVersion",
                        Node::string(root.str_at(&["apiVersion"]).unwrap_or_default()),
                    );
                    typed.set("kind", Node::string(item_kind));
                }
                add_objects(document.part(item), typed, strictness, objects, faults);
            }
        }
        _ if is_helm_pull_report(&root) => {
            let message = "Helm printed these lines as it pulled the chart, and they are left out";
            faults.push(Diagnostic::note(Code::ContextIgnored, message).at(&document.located()));
        }
        _ => {
            let object = Object {
                root,
                document: Some(Rc::new(document)),
            };
            match identity_fault(&object, strictness) {
                Some(fault) if fault.is_error() => faults.push(odd_space(&object).unwrap_or(fault)),
                Some(fault) => faults.push(fault),
                None => objects.push(object),
            }
        }
    }
}

/// `helm template oci://...` writes this to standard output, before the manifests.
fn is_helm_pull_report(root: &Node) -> bool {
    root.get("Pulled").is_some()
        && root
            .entries()
            .iter()
            .all(|entry| entry.key == "Pulled" || entry.key == "Digest")
}

/// A no-break space in a key or after its colon hides that key.
fn odd_space(object: &Object) -> Option<Diagnostic> {
    let root = &object.root;
    let end = root.get("metadata").map_or(root.span.end, |metadata| {
        // Indented with one, the first key of `metadata` comes after it.
        let next = root
            .entries()
            .iter()
            .find(|entry| entry.key_span.start >= metadata.span.end);
        next.map_or(root.span.end, |entry| entry.key_span.end)
    });
    object.located().odd_space_before(end as usize)
}

fn identity_fault(object: &Object, strictness: Strictness) -> Option<Diagnostic> {
    let root = &object.root;
    if ["apiVersion", "kind", "metadata"]
        .iter()
        .all(|key| root.get(key).is_none())
    {
        let message = format!("this is {}, and not a Kubernetes object", root.describe());
        let fault = match strictness {
            Strictness::Manifest => Diagnostic::error(Code::ObjectInvalid, message)
                .help("a manifest has `apiVersion`, `kind` and `metadata.name`").flag_help("give a catalogue with `--images`"),
            Strictness::Context => Diagnostic::warning(Code::ContextIgnored, format!("{message}, so it has no effect"))
                .flag_help("give overrides with `--overrides`, a catalogue with `--images` and certificates with `--ca-bundle`"),
        };
        return Some(fault.at(&object.located()));
    }
    // Settings of tools, such as a Kustomization, have no name and are never applied.
    let may_lack_name = object.group() == "kustomize.config.k8s.io"
        || strictness == Strictness::Context && object.kind() == "ImageStream"
        || root.str_at(&["metadata", "generateName"]).is_some();
    let fields: [(&[&str], bool); 4] = [
        (&["apiVersion"], true),
        (&["kind"], true),
        (&["metadata", "name"], !may_lack_name),
        (&["metadata", "namespace"], false),
    ];
    fields.into_iter().find_map(|(keys, is_required)| {
        let (problem, help) = match root
            .at(keys)
            .filter(|node| !node.is_null() && node.as_str() != Some(""))
        {
            None if is_required => (
                "is missing".into(),
                "every object needs `apiVersion`, `kind` and `metadata.name`",
            ),
            Some(node) if node.as_str().is_none() => (
                format!("must be a string, but is {}", node.describe()),
                "put it in quotes",
            ),
            _ => return None,
        };
        let message = format!("`{}` {problem}", keys.join("."));
        Some(
            Diagnostic::error(Code::ObjectInvalid, message)
                .help(help)
                .at(&object.located().keys(keys)),
        )
    })
}
