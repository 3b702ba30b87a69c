//! Finds the sources that a Blueprint, an Operand and the flags name.

use super::TrustCache;
use super::client::BUNDLE_KEY;
use super::fault::Fault;
use super::input::{Input, shown};
use super::read::Entry;
use super::step::Task;
use crate::diagnostic::{Code, Diagnostic, Locate, Location, Severity};
use crate::model::{File, TrustSource};
use crate::object::{Id, Lookup, Object, Strictness, check_name, objects_of};
use crate::yaml::{Keys, Located, Source, read_documents};
use std::rc::Rc;

/// A source, and where it is declared.
struct Declared<'a> {
    source: &'a TrustSource,
    located: Located,
    by_blueprint: bool,
}

impl Declared<'_> {
    fn fault(&self, code: Code, message: String) -> Diagnostic {
        let severity = if self.source.optional { Severity::Warning } else { Severity::Error };
        Diagnostic::new(severity, code, message).at(&self.located.location())
    }

    /// A fault in the declaration is its author's, so it is an error for an optional source too.
    fn misuse(&self, task: &Task<'_>) -> Option<Diagnostic> {
        let TrustSource { config_map, inline, keys, system, namespace, .. } = self.source;
        let own = if *system { task.system_namespace } else { task.namespace() };
        let (code, field, message, help) = if config_map.is_some() == inline.is_some() {
            let help = "give each ConfigMap and each inline text as a source of its own";
            (Code::FieldInvalid, "", "a CA source needs either `configMap` or `inline`".into(), help)
        } else if inline.is_some() && (*system || namespace.is_some() || !keys.is_empty()) {
            (
                Code::FieldInvalid,
                "",
                "`keys`, `system` and `namespace` are for a `configMap` source".into(),
                "remove them",
            )
        } else if config_map.iter().chain(namespace).chain(keys).any(|name| name.contains("-----")) {
            // Names are repeated in messages, and this one may be a key.
            (Code::FieldInvalid, "", "a CA source has PEM text in place of a name".into(), "give the text as `inline`")
        } else if *system && !self.by_blueprint {
            let message = "only a Blueprint may name a CA source in the system namespace".into();
            (Code::CaSourceForbidden, "system", message, "copy the ConfigMap into the Operand's namespace")
        } else if let Some(other) = namespace.as_deref().filter(|other| !other.is_empty() && *other != own) {
            let message = format!("a CA source must be in namespace `{own}`, and this one is in `{other}`");
            (Code::CaSourceForbidden, "namespace", message, "copy the ConfigMap into the Operand's namespace")
        } else {
            return check_name(config_map.as_deref()?).map(|fault| fault.at(&self.located.key("configMap").location()));
        };
        Some(Diagnostic::error(code, message).help(help).at(&self.located.key(field).location()))
    }
}

fn declared<'a>(sources: &'a [TrustSource], spec: &Located, by_blueprint: bool) -> impl Iterator<Item = Declared<'a>> {
    let list = spec.keys(&["trust", "sources"]);
    sources.iter().enumerate().map(move |(index, source)| Declared { source, located: list.index(index), by_blueprint })
}

impl TrustCache {
    pub(super) fn inputs(
        &mut self,
        task: &Task<'_>,
        objects: &[Object],
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<Rc<Input>> {
        let Task { blueprint, operand, options, .. } = task;
        let mut inputs = Vec::new();
        let all = declared(&blueprint.spec.trust.sources, &blueprint.located, true).chain(declared(
            &operand.spec.trust.sources,
            &operand.located,
            false,
        ));
        for declared in all {
            if let Some(fault) = declared.misuse(task) {
                faults.push(fault);
            } else if let Some(name) = &declared.source.config_map {
                inputs.extend(self.config_map_inputs(task, &declared, name, objects, faults));
            } else {
                inputs.push(self.inline_input(&declared, faults));
            }
        }
        for (files, optional) in [(&options.ca_bundle, false), (&options.optional_ca_bundle, true)] {
            inputs.extend(files.iter().flat_map(|file| self.file_inputs(file, optional, faults)));
        }
        inputs
    }

    fn inline_input(&mut self, declared: &Declared<'_>, faults: &mut Vec<Diagnostic>) -> Rc<Input> {
        let input = self.text_input("inline", None, &declared.located.key("inline"), declared.source.optional);
        if input.is_blank() && !input.optional {
            faults.push(blank_source("the inline source", &declared.located.location()));
        }
        Rc::new(input)
    }

    fn config_map_inputs(
        &mut self,
        task: &Task<'_>,
        declared: &Declared<'_>,
        name: &str,
        objects: &[Object],
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<Rc<Input>> {
        let TrustSource { keys, optional, system, .. } = declared.source;
        let id = Id::config_map(if *system { task.system_namespace } else { task.namespace() }, name);
        let Some(object) = find(task, declared, &id, objects, faults) else { return Vec::new() };
        let label = id.label();
        let present = keys_of(object);
        let wanted = match (keys.is_empty(), optional) {
            (true, true) => present.clone(),
            (true, false) => vec![BUNDLE_KEY],
            (false, _) => keys.iter().map(String::as_str).collect(),
        };
        let (wanted, missing): (Vec<&str>, Vec<&str>) = wanted.into_iter().partition(|key| present.contains(key));
        for key in &missing {
            let fault = declared.fault(Code::CaKeyMissing, format!("{label} has no key `{}`", shown(key)));
            faults.push(match present.as_slice() {
                [] => fault.help("it has no keys at all; if something fills it in, wait for that"),
                _ => fault.help(format!(
                    "list the keys to read under `keys`; it has: {}",
                    present.iter().map(|key| shown(key)).collect::<Vec<_>>().join(", ")
                )),
            });
        }
        let is_shared = *system && matches!(task.context.get(&id), Lookup::Found(_));
        let inputs: Vec<_> =
            wanted.iter().map(|key| self.key_input(object, &label, key, *optional, is_shared)).collect();
        if !optional && missing.is_empty() && inputs.iter().all(|input| input.is_blank()) {
            faults.push(blank_source(&label, &object.located().location()));
        }
        inputs
    }

    fn key_input(&mut self, object: &Object, label: &str, key: &str, optional: bool, is_shared: bool) -> Rc<Input> {
        let memo = (label.to_owned(), key.to_owned(), optional);
        if let Some(input) = self.system_keys.get(&memo).filter(|_| is_shared) {
            return input.clone();
        }
        let input = Rc::new(match object.root.at(&["data", key]) {
            Some(_) => self.text_input(label, Some(key), &object.located().keys(&["data", key]), optional),
            None => self.binary_input(label, key, &object.located().keys(&["binaryData", key]), optional),
        });
        if is_shared {
            self.system_keys.insert(memo, input.clone());
        }
        input
    }

    /// A certificate file, or the ConfigMaps of a manifest.
    pub(super) fn file_inputs(&mut self, file: &File, optional: bool, faults: &mut Vec<Diagnostic>) -> Vec<Rc<Input>> {
        let whole = Location::of_file(&file.path);
        let objects = manifests_in(file);
        let mut inputs = Vec::new();
        for object in objects.iter().filter(|object| object.is("", "ConfigMap")) {
            let label = Id::config_map(shown(object.namespace()), shown(object.name())).label();
            let all = keys_of(object).into_iter().map(|key| self.key_input(object, &label, key, optional, false));
            inputs.extend(all.filter(|input| is_about_certificates(input)));
        }
        if inputs.is_empty() {
            let mut input = self.file_input(file, optional);
            if objects.iter().any(|object| object.is("", "Secret")) {
                let convert = r"kubectl get secret NAME -o 'jsonpath={.data.ca\.crt}' | base64 -d > ca.pem";
                let entries = Rc::from([Entry::fault(Fault::Format { name: "a Secret's manifest", convert })]);
                input = Input { entries, places: vec![whole.clone()], ..input };
            }
            inputs.push(Rc::new(input));
        }
        if !optional && inputs.iter().all(|input| input.is_blank()) {
            faults.push(blank_source(&format!("`{}`", file.path), &whole));
        }
        inputs
    }
}

fn find<'a>(
    task: &Task<'a>,
    declared: &Declared<'_>,
    id: &Id,
    objects: &'a [Object],
    faults: &mut Vec<Diagnostic>,
) -> Option<&'a Object> {
    if id.name == task.config_map_name() && id.namespace == task.namespace() {
        let message = format!("{} is a CA source, and the bundle would be written over it", id.label());
        let fault = Diagnostic::error(Code::SourceOverwritten, message).help("give the source another name");
        faults.push(fault.at(&declared.located.location()));
        return None;
    }
    if !matches!(task.context.get(id), Lookup::Absent) {
        return task.context.read(id, faults);
    }
    // The Blueprint may install the ConfigMap itself.
    let own = objects.iter().find(|object| object.id() == *id);
    faults.extend(task.context.passed_over(std::slice::from_ref(id)).filter(|_| own.is_none()));
    if own.is_none() && !declared.source.optional {
        let fault = declared.fault(Code::CaSourceMissing, format!("{}, a CA source, does not exist", id.label()));
        faults.push(fault.help("create it (on the command line, give it with `--with`), or mark it `optional: true`"));
    }
    own
}

fn keys_of(config_map: &Object) -> Vec<&str> {
    let entries = ["data", "binaryData"].into_iter().flat_map(|field| config_map.root.entries_at(&[field]));
    entries.map(|entry| entry.key.as_str()).collect()
}

fn blank_source(name: &str, at: &Location) -> Diagnostic {
    Diagnostic::error(Code::CaSourceEmpty, format!("{name} is empty, and is a required CA source"))
        .help("add a certificate to it, or make it optional")
        .at(at)
}

/// Empty unless the whole file reads as manifests. Otherwise the PEM reader has the last word on it.
fn manifests_in(file: &File) -> Vec<Object> {
    let (mut objects, mut faults) = (Vec::new(), Vec::new());
    let is_hinted = |hint: &&[u8]| memchr::memmem::find(&file.content, hint).is_some();
    if [&b"apiVersion"[..], b"a\0p\0i\0V\0"].iter().any(is_hinted)
        && let Ok(source) = Source::decode(&file.path, &file.content)
    {
        for document in read_documents(&source, Keys::AsKubectl, &mut faults) {
            objects_of(document, Strictness::Context, &mut objects, &mut faults);
        }
    }
    if faults.is_empty() { objects } else { Vec::new() }
}

/// A manifest's other ConfigMaps, and their other keys, are none of our business.
fn is_about_certificates(input: &Input) -> bool {
    let key = input.key.as_deref().unwrap_or_default();
    [".crt", ".pem", ".cer", ".der", ".p7b"].iter().any(|ending| key.ends_with(ending))
        || (input.entries.iter())
            .any(|entry| !matches!(entry.found, Err(Fault::NoCertificate | Fault::Binary | Fault::Format { .. })))
}
