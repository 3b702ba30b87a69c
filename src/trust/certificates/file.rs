//! Reads a file that was given as a CA source: certificates, or a manifest with ConfigMaps that hold them.

use super::block_error::BlockError;
use super::content::{SourceContent, SourceReader, safe_name};
use super::read::ParsedBlock;
use crate::diagnostic::{Code, Diagnostic, Location};
use crate::model::File;
use crate::object::{Id, Object, Strictness, objects_of};
use crate::yaml::{Keys, Source, decode_text_lossy, read_documents};
use std::rc::Rc;

/// A certificate file, or the ConfigMaps of a manifest.
pub(in crate::trust) fn read_file_or_manifest(
    reader: &mut SourceReader,
    file: &File,
    optional: bool,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Rc<SourceContent>> {
    let whole = Location::of_file(&file.path);
    let objects = manifests_in(file);
    let mut contents = Vec::new();
    for object in objects.iter().filter(|object| object.is("", "ConfigMap")) {
        let label = Id::config_map(safe_name(object.namespace()), safe_name(object.name())).label();
        let all = keys_of(object)
            .into_iter()
            .map(|key| Rc::new(reader.read_key(object, &label, key, optional)));
        contents.extend(all.filter(|content| is_about_certificates(content)));
    }
    if contents.is_empty() {
        let mut content = reader.read_file(file, optional);
        if objects.iter().any(|object| object.is("", "Secret")) {
            let convert =
                r"kubectl get secret NAME -o 'jsonpath={.data.ca\.crt}' | base64 -d > ca.pem";
            let entries = Rc::from([ParsedBlock::error(BlockError::Format {
                name: "a Secret's manifest",
                convert,
            })]);
            content = SourceContent {
                entries,
                locations: vec![whole.clone()],
                ..content
            };
        }
        contents.push(Rc::new(content));
    }
    if !optional && contents.iter().all(|content| content.is_blank()) {
        faults.push(blank_source(&format!("`{}`", file.path), &whole));
    }
    contents
}

pub(in crate::trust) fn keys_of(config_map: &Object) -> Vec<&str> {
    let entries = ["data", "binaryData", "stringData"]
        .into_iter()
        .flat_map(|field| config_map.root.entries_at(&[field]));
    entries.map(|entry| entry.key.as_str()).collect()
}

pub(in crate::trust) fn blank_source(name: &str, at: &Location) -> Diagnostic {
    Diagnostic::error(
        Code::CaSourceEmpty,
        format!("{name} is empty, and is a required CA source"),
    )
    .help("add a certificate to it, or make it optional")
    .at(at)
}

/// Empty unless the whole file reads as manifests. Any other file is left to the PEM reader.
fn manifests_in(file: &File) -> Vec<Object> {
    let (mut objects, mut faults) = (Vec::new(), Vec::new());
    if may_be_manifest(file)
        && let Ok(source) = Source::decode(&file.path, &file.content)
    {
        for document in read_documents(&source, Keys::AsKubectl, &mut faults) {
            objects_of(document, Strictness::Context, &mut objects, &mut faults);
        }
    }
    if faults.is_empty() {
        objects
    } else {
        Vec::new()
    }
}

/// Only keys that look like certificates are read from a manifest, as it may hold any other settings too.
fn is_about_certificates(content: &SourceContent) -> bool {
    let key = content.key.as_deref().unwrap_or_default();
    [".crt", ".pem", ".cer", ".der", ".p7b"]
        .iter()
        .any(|ending| key.ends_with(ending))
        || (content.entries.iter()).any(|entry| {
            !matches!(
                entry.certificate,
                Err(BlockError::NoCertificate | BlockError::Binary | BlockError::Format { .. })
            )
        })
}

/// Whether it holds certificates or a key, and is no manifest.
#[cfg(feature = "wasm")]
pub(crate) fn holds_certificates(file: &File) -> bool {
    let is_sign = |entry: &ParsedBlock| {
        !matches!(
            entry.certificate,
            Err(BlockError::NoCertificate
                | BlockError::Binary
                | BlockError::TooLong(_)
                | BlockError::CommentedOut)
        )
    };
    !may_be_manifest(file) && super::read::read(&file.content).iter().any(is_sign)
}

fn may_be_manifest(file: &File) -> bool {
    decode_text_lossy(&file.content).contains("apiVersion")
}
