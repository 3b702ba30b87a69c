//! Fitout as a KRM function: a ResourceList in, a ResourceList out.

mod config;
mod items;

use crate::diagnostic::{Code, Diagnostic, Locate, Severity, has_errors};
use crate::input::Inputs;
use crate::model::File;
use crate::object::{Object, Strictness, objects_of};
use crate::plan::Run;
use crate::yaml::{Document, Keys, Node, Source, read_documents, to_yaml};
use items::{Items, is_local, is_tool_settings};
use serde_json::json;
use std::collections::{HashMap, HashSet};

/// What a KRM function answers.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionOutput {
    pub ok: bool,
    /// As YAML, with the diagnostics as its `results`. Unless `ok`, its items are those that were given.
    pub resource_list: String,
    pub diagnostics: Vec<Diagnostic>,
}

/// Fits the items of a ResourceList out. `now`, in RFC 3339, counts unless the `functionConfig` has its own.
pub fn run_function(input: &File, now: &str) -> FunctionOutput {
    let (mut diagnostics, mut objects) = (Vec::new(), Vec::new());
    let list = read_list(input, &mut diagnostics);
    let configured = list
        .as_ref()
        .map(|list| config::read(&list.located().key("functionConfig"), &mut diagnostics));
    let given: Vec<Document> = list
        .iter()
        .flat_map(|list| {
            list.root
                .items_at(&["items"])
                .iter()
                .map(|item| list.part(item))
        })
        .collect();
    let (settings, manifests): (Vec<&Document>, Vec<&Document>) =
        given.iter().partition(|item| is_tool_settings(item));
    for item in manifests {
        objects_of(
            item.clone(),
            Strictness::Manifest,
            &mut objects,
            &mut diagnostics,
        );
    }
    let items = Items::new(objects);
    let run = match configured {
        Some((options, own_time)) if !has_errors(&diagnostics) => {
            let request = items.request(options, own_time.unwrap_or_else(|| now.into()));
            Some(Run::for_output(&Inputs::read(&request), &request))
        }
        _ => None,
    };
    diagnostics.extend(run.iter().flat_map(|run| run.diagnostics.iter().cloned()));
    let ok = !has_errors(&diagnostics);
    let unchanged = |item: &Document| item.text_for(&item.root).into_owned();
    // kpt deletes the file of any item that does not come back.
    let texts: Vec<String> = match run {
        Some(run) if ok => settings
            .into_iter()
            .map(unchanged)
            .chain(fitted_items(&items, &run))
            .collect(),
        _ => given.iter().map(unchanged).collect(),
    };
    FunctionOutput {
        ok,
        resource_list: write_list(&texts, &diagnostics, &items),
        diagnostics,
    }
}

fn read_list(input: &File, faults: &mut Vec<Diagnostic>) -> Option<Document> {
    let source = Source::decode(&input.path, &input.content)
        .map_err(|fault| faults.push(*fault))
        .ok()?;
    let is_list = |root: &Node| {
        root.str_at(&["kind"]) == Some("ResourceList")
            && root
                .get("items")
                .is_none_or(|items| items.is_list() || items.is_null())
    };
    match <[Document; 1]>::try_from(read_documents(&source, Keys::AsKubectl, faults)) {
        Ok([list]) if is_list(&list.root) => return Some(list),
        _ if has_errors(faults) => {}
        _ => faults.push(
            Diagnostic::error(
                Code::RequestInvalid,
                "the input is not one ResourceList with a list of `items`",
            )
            .help("kustomize and kpt run this command; for manifests use `fitout render -`"),
        ),
    }
    None
}

/// Local items come back as they are.
fn fitted_items(items: &Items, run: &Run) -> Vec<String> {
    let fitted = || run.operands.iter().flat_map(|fitted| &fitted.objects);
    let rendered: HashSet<_> = fitted().map(Object::id).collect();
    let stays = |object: &&Object| {
        is_local(object) || items.has_blueprint && !rendered.contains(&object.id())
    };
    let kept = items
        .all
        .iter()
        .map(|(_, object)| object)
        .filter(stays)
        .map(|object| object.text().into_owned());
    // A Blueprint's files have separators, which cannot be part of an item.
    let text = |object: &Object| {
        if items.has_blueprint {
            to_yaml(&object.root)
        } else {
            object.text().into_owned()
        }
    };
    kept.chain(fitted().map(text)).collect()
}

fn write_list(texts: &[String], diagnostics: &[Diagnostic], items: &Items) -> String {
    let mut out = String::from("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:");
    out += if texts.is_empty() { " []\n" } else { "\n" };
    for text in texts {
        for (index, line) in text.split_terminator('\n').enumerate() {
            out.extend([if index == 0 { "- " } else { "  " }, line, "\n"]);
        }
    }
    let by_file: HashMap<&str, &Object> = items
        .all
        .iter()
        .map(|(name, object)| (name.as_str(), object))
        .collect();
    let results: Vec<Node> = diagnostics
        .iter()
        .map(|diagnostic| result(diagnostic, &by_file))
        .collect();
    if !results.is_empty() {
        out += &to_yaml(&Node::map([("results", Node::list(results))]));
    }
    out
}

fn result(diagnostic: &Diagnostic, by_file: &HashMap<&str, &Object>) -> Node {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "info",
    };
    let help = diagnostic
        .help
        .as_ref()
        .map(|help| format!("; {help}"))
        .unwrap_or_default();
    let message = format!("{}{help}", diagnostic.message);
    let mut result = Node::from(
        &json!({"message": message, "severity": severity, "tags": {"code": diagnostic.code}}),
    );
    let Some(object) = diagnostic
        .at
        .location()
        .file
        .and_then(|file| by_file.get(file.as_str()))
    else {
        return result;
    };
    let mut reference = Node::from(
        &json!({"apiVersion": object.api_version(), "kind": object.kind(), "name": object.name()}),
    );
    if !object.namespace().is_empty() {
        reference.set("namespace", Node::string(object.namespace()));
    }
    result.set("resourceRef", reference);
    let noted = |key: &str| {
        let under =
            |prefix: &str| object.annotation(&format!("{prefix}config.kubernetes.io/{key}"));
        under("internal.").or_else(|| under(""))
    };
    if let Some(path) = noted("path") {
        let index: u32 = noted("index")
            .and_then(|index| index.parse().ok())
            .unwrap_or_default();
        result.set("file", Node::from(&json!({"path": path, "index": index})));
    }
    result
}
