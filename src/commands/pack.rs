//! A Blueprint with its files inside, for use in a cluster.

use crate::diagnostic::{Code, Diagnostic, Locate, has_errors};
use crate::image::Catalogue;
use crate::input::Inputs;
use crate::input::LoadedBlueprint;
use crate::model::{MOST_UNPACKED_BYTES, Request, compress};
use crate::object::{Object, placeholder};
use crate::plan::Rendered;
use crate::plan::apply_strictness;
use crate::yaml::{Node, Stream};

/// What etcd takes in one request, unless it was told otherwise.
const OBJECT_LIMIT: usize = 1536 << 10;
/// For all the annotations of one object. Client-side apply keeps a copy of the object in one.
const ANNOTATION_LIMIT: usize = 256 << 10;
/// For the metadata and status that the server and the controller add.
const HEADROOM: usize = 16 << 10;

/// Each Blueprint among the files, with `spec.files` holding every file that it names, or
/// `spec.compressedFiles` if that would be too large. Operands and configuration are left out. A packed Blueprint comes back as it is.
pub fn pack(request: &Request) -> Rendered {
    let Inputs {
        blueprints,
        mut diagnostics,
        ..
    } = Inputs::read(request);
    let mut stream = Stream::default();
    for loaded in &blueprints {
        let Some(object) = &loaded.object else {
            let help = "give the folder that holds a `kind: Blueprint` and the files that it names";
            diagnostics.push(
                Diagnostic::error(Code::BlueprintMissing, "there is no Blueprint to pack")
                    .help(help),
            );
            continue;
        };
        diagnostics.extend_from_slice(&loaded.diagnostics);
        Catalogue::read(
            &loaded.catalogues,
            &loaded.blueprint.located.key("images"),
            None,
            &mut diagnostics,
        );
        let mut packed = with_files(object, loaded);
        if stored_size(&packed) > OBJECT_LIMIT && unpacked_size(loaded) <= MOST_UNPACKED_BYTES {
            compress_files(&mut packed, loaded);
        }
        diagnostics.extend(check_size(&packed, loaded));
        diagnostics.extend(
            loaded
                .components
                .iter()
                .flatten()
                .filter_map(exposed_secret),
        );
        stream.push(&packed.text());
    }
    let diagnostics = apply_strictness(diagnostics, &request.options);
    let ok = !has_errors(&diagnostics);
    Rendered {
        ok,
        yaml: if ok { stream.finish() } else { String::new() },
        diagnostics,
    }
}

fn with_files(object: &Object, loaded: &LoadedBlueprint) -> Object {
    let (mut packed, given) = (object.clone(), &loaded.blueprint.spec);
    if let Some(spec) = packed.root.get_mut("spec") {
        // Unquoted, `2.30` would reach the cluster as a number.
        if let Some(version) = &given.version {
            spec.set("version", Node::string(version));
        }
        if given.files.is_empty() {
            spec.set(
                "files",
                Node::map(
                    loaded
                        .files
                        .iter()
                        .map(|(path, file)| (path, Node::string(&file.text))),
                ),
            );
        }
    }
    packed
}

fn compress_files(packed: &mut Object, loaded: &LoadedBlueprint) {
    if let Some(spec) = packed.root.get_mut("spec") {
        spec.remove("files");
        let files = loaded
            .files
            .iter()
            .map(|(path, file)| (path, Node::string(compress(&file.text))));
        spec.set("compressedFiles", Node::map(files));
    }
}

fn unpacked_size(loaded: &LoadedBlueprint) -> usize {
    loaded.files.values().map(|file| file.text.len()).sum()
}

fn stored_size(packed: &Object) -> usize {
    json_size(&packed.root) + ownership_size(&packed.root) + HEADROOM
}

/// Its length as Go writes JSON, with six bytes for each of `<`, `>` and `&`.
fn json_size(node: &Node) -> usize {
    let json = serde_json::to_string(node).unwrap_or_default();
    json.len() + 5 * json.matches(['<', '>', '&']).count()
}

/// About what `managedFields` takes, which repeats every key outside lists.
fn ownership_size(node: &Node) -> usize {
    node.entries()
        .iter()
        .map(|entry| entry.key.len() + r#""f:":{},"#.len() + ownership_size(&entry.value))
        .sum()
}

fn check_size(packed: &Object, loaded: &LoadedBlueprint) -> Option<Diagnostic> {
    let (name, sent) = (packed.name(), json_size(&packed.root));
    let stored = stored_size(packed);
    let kib = |bytes: usize| bytes.div_ceil(1024);
    let fault = if stored > OBJECT_LIMIT {
        let (path, file) = loaded
            .files
            .iter()
            .max_by_key(|(_, file)| file.text.len())?;
        let (what, size, limit) = match unpacked_size(loaded) {
            size if size > MOST_UNPACKED_BYTES => (
                "unpacked",
                size,
                format!("Fitout unpacks at most {}", kib(MOST_UNPACKED_BYTES)),
            ),
            _ => (
                "packed and compressed",
                stored,
                format!("the API server stores at most {}", kib(OBJECT_LIMIT)),
            ),
        };
        let message = format!(
            "{what}, the Blueprint `{name}` takes {} KiB, and {limit} KiB",
            kib(size)
        );
        Diagnostic::error(Code::PackTooLarge, message).help(format!(
            "split it into several Blueprints, or install its CRDs apart; the largest file is `{path}`, with {} KiB",
            kib(file.text.len())
        ))
    } else if sent + HEADROOM > ANNOTATION_LIMIT {
        let message = format!(
            "packed, the Blueprint `{name}` takes {} KiB, and client-side apply fails at about {} KiB",
            kib(sent),
            kib(ANNOTATION_LIMIT)
        );
        Diagnostic::warning(Code::PackLarge, message).help("use `kubectl apply --server-side`")
    } else {
        return None;
    };
    Some(fault.at(&packed.located().location()))
}

fn exposed_secret(object: &Object) -> Option<Diagnostic> {
    let values = ["data", "stringData"]
        .into_iter()
        .flat_map(|section| object.root.entries_at(&[section]));
    let mut values = values.filter_map(|entry| entry.value.text());
    (object.is("", "Secret")
        && values.any(|value| !value.is_empty() && !value.contains(placeholder::OPEN)))
    .then(|| {
        let message = format!(
            "whoever may read the packed Blueprint can read the values of {}",
            object.id().label()
        );
        Diagnostic::warning(Code::PackSecret, message)
            .help("create the Secret apart from the Blueprint")
            .at(&object.located().location())
    })
}
