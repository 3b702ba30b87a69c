//! Objects that seem meant as the configuration, and are not it. Passing one over would drop its hot-fixes.

use super::read::KEYS;
use crate::diagnostic::{Code, Diagnostic, Locate, Severity, nearest};
use crate::model::{GROUP, POD_POLICY};
use crate::object::{Context, Id, Object};
use std::collections::BTreeSet;

const SUFFIX: &str = "-config";
/// Other software has keys named `policy`, `proxy` and `featureFlags` too, but hardly with these fields.
const FIELDS: [&str; 7] = [
    "allowedRegistries",
    "disconnected",
    "rollout",
    "httpProxy",
    "httpsProxy",
    "fromCluster",
    "enabled",
];

/// `wanted` is the configuration. Call this after the other decisions, as what they have read is not misplaced.
pub(crate) fn find_misplaced(wanted: &Id, context: &Context) -> Vec<Diagnostic> {
    Unread::new(std::slice::from_ref(wanted), context).misplaced(wanted)
}

/// The objects that could be meant as one of several configurations. The context is searched once for all of them.
pub(crate) struct Unread<'a> {
    objects: Vec<(&'a Id, &'a Object)>,
    /// The configurations that are there.
    found: BTreeSet<&'a Id>,
}

impl<'a> Unread<'a> {
    /// All of `wanted` are in the system namespace.
    pub fn new(wanted: &[Id], context: &'a Context) -> Self {
        let system = wanted.first().map_or("", |it| &it.namespace);
        let owners = context
            .given()
            .filter(|(id, _)| id.group == GROUP && matches!(&*id.kind, "Blueprint" | POD_POLICY));
        let mut used =
            BTreeSet::from_iter(owners.map(|(_, it)| Id::config_map(system, &name_for(it))));
        used.extend(context.configurations.iter().chain(wanted).cloned());
        let names = BTreeSet::from_iter(wanted.iter().map(|it| &it.name));
        let looked_up = context.looked_up.borrow();
        let (mut objects, mut found) = (Vec::new(), BTreeSet::new());
        for (id, object) in context.given() {
            if used.contains(id) {
                found.insert(id);
            } else if !looked_up.contains(id)
                && (names.contains(&id.name) || has_settings(object, true, true))
            {
                objects.push((id, object));
            }
        }
        Self { objects, found }
    }

    pub fn misplaced(&self, wanted: &Id) -> Vec<Diagnostic> {
        let is_found = self.found.contains(wanted);
        let fault = |&(id, object): &(&Id, &Object)| {
            Some(diagnose(
                severity(id, object, wanted, is_found)?,
                id,
                object,
                wanted,
            ))
        };
        self.objects.iter().filter_map(fault).collect()
    }
}

fn name_for(owner: &Object) -> String {
    owner
        .root
        .str_at(&["spec", "configMap"])
        .map_or_else(|| [owner.name(), SUFFIX].concat(), String::from)
}

/// What a person wrote is meant to have an effect. A dump of a cluster also holds what is meant for others.
fn severity(id: &Id, object: &Object, wanted: &Id, is_found: bool) -> Option<Severity> {
    let (is_config_map, is_namesake) = (object.is("", "ConfigMap"), id.name == wanted.name);
    let is_in_system = id.namespace == wanted.namespace || object.namespace().is_empty();
    let is_near = is_slip(&id.name, &wanted.name);
    if !has_settings(object, is_near, is_in_system) {
        return (is_config_map && is_namesake).then_some(Severity::Warning);
    }
    let is_dumped = ["uid", "resourceVersion"]
        .iter()
        .any(|key| object.root.at(&["metadata", key]).is_some());
    let has_default_name =
        is_config_map && id.namespace == wanted.namespace && id.name.ends_with(SUFFIX);
    let is_anothers = has_default_name && !is_near;
    match (is_dumped, is_found) {
        (false, true) if is_anothers => None,
        (false, true) if !is_near && !is_in_system => Some(Severity::Warning),
        (false, _) => Some(Severity::Error),
        (true, true) => is_namesake.then_some(Severity::Warning),
        (true, false) if is_anothers => Some(Severity::Note),
        (true, false) if is_namesake || (is_near && is_in_system && !has_default_name) => {
            Some(Severity::Error)
        }
        (true, false) => Some(Severity::Warning),
    }
}

/// The suffix that most names share would make any two short ones near.
fn is_slip(name: &str, wanted: &str) -> bool {
    let (name, wanted) = name
        .strip_suffix(SUFFIX)
        .zip(wanted.strip_suffix(SUFFIX))
        .unwrap_or((name, wanted));
    nearest(name, [wanted]).is_some()
}

fn has_settings(object: &Object, is_near: bool, is_in_system: bool) -> bool {
    let sections: &[&str] = match object.kind() {
        "ConfigMap" | "Secret" => &["data", "binaryData", "stringData"],
        // A misspelt kind was reported when it was read.
        kind if nearest(kind, ["ConfigMap"]).is_some() => &[],
        // Any other kind may have such fields for its own ends.
        _ if is_near => &["data", "spec"],
        _ => &[],
    };
    let mut entries = sections
        .iter()
        .flat_map(|section| object.root.entries_at(&[section]));
    entries.any(|entry| {
        let has_fields = || {
            entry
                .value
                .as_str()
                .is_some_and(|text| FIELDS.iter().any(|field| text.contains(field)))
        };
        KEYS.contains(&entry.key.as_str())
            && (entry.key.starts_with("image-") || is_near || (is_in_system && has_fields()))
    })
}

fn diagnose(severity: Severity, id: &Id, object: &Object, wanted: &Id) -> Diagnostic {
    let Id {
        namespace, name, ..
    } = wanted;
    let message = format!(
        "{} is not read: the configuration is {}",
        object.id().label(),
        wanted.label()
    );
    let fault = Diagnostic::new(severity, Code::ConfigMisplaced, message);
    let fault = if !object.is("", "ConfigMap") {
        fault.help(format!(
            "write it as the ConfigMap `{name}` in `{namespace}`"
        ))
    } else if id.name == *name {
        fault.flag_help(format!(
            "move it to `{namespace}`, or pass `--system-namespace {}`",
            id.namespace
        ))
    } else {
        fault.help(format!(
            "name it `{name}` and put it in `{namespace}`; if it configures another Blueprint or PodPolicy, give that \
             too, or leave it out"
        ))
    };
    let name = object.located().keys(&["metadata", "name"]);
    // A Secret may be written on one line, which must not be quoted.
    if object.is("", "Secret") {
        fault.at(&name.location())
    } else {
        fault.at(&name)
    }
}
