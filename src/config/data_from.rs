//! `fitout.dev/data-from`: a workload's settings, key by key from its namespace, the system namespace or its manifest.

use super::restart_on::RESTART_ON;
use crate::diagnostic::{Code, Diagnostic, Locate, nearest};
use crate::model::{SettingDecision, check_envelope};
use crate::object::{Context, DEFAULT_NAMESPACE, Id, Object, check_name, needs};
use crate::yaml::{Entry, Node};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub(crate) const DATA_FROM: &str = "fitout.dev/data-from";
const RESTART: &str = "fitout.dev/restart";
/// On a pod template: the hash of the settings that it uses.
pub(crate) const SETTINGS_HASH: &str = "fitout.dev/settings";
const SECTIONS: [&str; 2] = ["data", "binaryData"];
const CONFIG_MAP_LIMIT: usize = 1 << 20;

pub(crate) struct DataSources<'a> {
    pub context: &'a Context,
    /// The Operand's. Plain manifests that are not moved have none, and each ConfigMap looks in its own.
    pub namespace: Option<&'a str>,
    pub system_namespace: &'a str,
    /// The names that may be looked for there. Plain manifests have no author to distrust, and so no list.
    pub shared_names: Option<BTreeSet<String>>,
}

/// For each key: its section and value, and the ConfigMap that it comes from.
type MergedData<'a> = BTreeMap<&'a str, (&'static str, &'a Entry, Id, &'a Object)>;

impl DataSources<'_> {
    /// Fills the marked ConfigMaps, and puts their hash on the pods that use them, so that a change restarts those.
    pub fn apply(
        &self,
        objects: &mut [Object],
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<SettingDecision> {
        let mut decisions = Vec::new();
        let (mut hashes, mut sources) = (HashMap::new(), HashSet::new());
        for object in objects.iter_mut() {
            let Some(name) = source_name(object, faults) else {
                continue;
            };
            let layers = self.layers(object, &name, faults);
            faults.extend(self.context.passed_over(&layers));
            let hash = self.fill(object, &layers, &mut decisions, faults);
            hashes.extend(restarts_workloads(object, faults).then(|| (object.id(), hash)));
            sources.extend(layers);
        }
        if sources.is_empty() {
            return decisions;
        }
        for object in objects.iter_mut() {
            let id = object.id();
            if sources.contains(&id.in_namespace(namespace_of(object))) {
                let fault = Diagnostic::error(
                    Code::SourceOverwritten,
                    format!("{} would overwrite a source of `{DATA_FROM}`", id.label()),
                );
                faults.push(
                    fault
                        .help("give the output and its source different names")
                        .at(&object.located().keys(&["metadata", "name"])),
                );
            }
            annotate_pod_template(object, &hashes);
        }
        decisions
    }

    fn layers(&self, object: &Object, name: &str, faults: &mut Vec<Diagnostic>) -> Vec<Id> {
        let own = Id::config_map(self.namespace.unwrap_or(namespace_of(object)), name);
        if self
            .shared_names
            .as_ref()
            .is_none_or(|names| names.contains(name))
        {
            return vec![Id::config_map(self.system_namespace, name), own];
        }
        if own.namespace != self.system_namespace {
            let message = format!(
                "`{name}` is looked for only in `{}`, as the Operand's author has a say in that name",
                own.namespace
            );
            let note = Diagnostic::note(Code::DataFromLocal, message)
                .help("to take defaults from the system namespace too, give a name that only the Blueprint decides");
            faults.push(
                note.at(&object
                    .located()
                    .keys(&["metadata", "annotations", DATA_FROM])),
            );
        }
        vec![own]
    }

    /// Returns the hash of the resulting data. Of `layers`, the later wins.
    fn fill(
        &self,
        object: &mut Object,
        layers: &[Id],
        decisions: &mut Vec<SettingDecision>,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<u8> {
        let own = object.clone();
        let mut merged = MergedData::new();
        add_layer(&mut merged, &own.id(), &own, faults);
        for id in layers {
            if let Some(source) = self.context.read(id, faults) {
                check_envelope(source, &["data", "binaryData", "immutable"], faults);
                add_layer(&mut merged, id, source, faults);
            }
        }
        let size: usize = merged
            .values()
            .map(|(_, entry, ..)| entry.value.text().map_or(0, str::len))
            .sum();
        if size > CONFIG_MAP_LIMIT {
            let message = format!(
                "the settings come to {size} bytes, and a ConfigMap holds {CONFIG_MAP_LIMIT}"
            );
            faults.push(
                Diagnostic::error(Code::LimitExceeded, message)
                    .help("remove some from its sources")
                    .at(&own.located()),
            );
        }
        SECTIONS
            .into_iter()
            .for_each(|section| write_section(object, section, &merged));
        let mut hash = Sha256::new();
        for (key, (section, entry, id, source)) in &merged {
            for part in [key, section, entry.value.as_str().unwrap_or_default()] {
                hash.update((part.len() as u64).to_be_bytes());
                hash.update(part);
            }
            let at = source.located().of_key(entry).location();
            decisions.push(SettingDecision {
                object: own.id().to_string(),
                key: (*key).into(),
                source: id.to_string(),
                at,
            });
        }
        hash.finalize().to_vec()
    }
}

fn namespace_of(object: &Object) -> &str {
    Some(object.namespace())
        .filter(|own| !own.is_empty())
        .unwrap_or(DEFAULT_NAMESPACE)
}

fn invalid(message: String, help: &str) -> Diagnostic {
    Diagnostic::error(Code::DataFromInvalid, message).help(help)
}

fn source_name(object: &Object, faults: &mut Vec<Diagnostic>) -> Option<String> {
    let markers = ["labels", "annotations"].into_iter().flat_map(|field| {
        object
            .root
            .entries_at(&["metadata", field])
            .iter()
            .map(move |entry| (field, entry))
    });
    for (field, entry) in markers.filter(|(_, entry)| entry.key.starts_with("fitout")) {
        if let Some(meant) = nearest(&entry.key, [DATA_FROM, RESTART, RESTART_ON])
            .filter(|meant| *meant != entry.key || field == "labels")
        {
            let fault = invalid(
                format!("`{}` in `{field}` has no effect", entry.key),
                &format!("did you mean the annotation `{meant}`?"),
            );
            faults.push(fault.at(&object.located().of_key(entry)));
        }
    }
    let marker = object.root.at(&["metadata", "annotations", DATA_FROM])?;
    let fault = match marker.as_str().filter(|name| check_name(name).is_none()) {
        _ if !object.is("", "ConfigMap") => invalid(
            format!("`{DATA_FROM}` is on a {}", object.kind()),
            "put it on a ConfigMap",
        ),
        None => invalid(
            format!("`{DATA_FROM}` is not the name of a ConfigMap"),
            "give a name alone, with no namespace",
        ),
        Some(name) => return Some(name.into()),
    };
    faults.push(fault.at(&object.locate(marker)));
    None
}

fn restarts_workloads(object: &Object, faults: &mut Vec<Diagnostic>) -> bool {
    let Some(marker) = object.root.at(&["metadata", "annotations", RESTART]) else {
        return true;
    };
    if !matches!(marker.as_str(), Some("true" | "false")) {
        faults.push(
            invalid(
                format!("`{RESTART}` is neither \"true\" nor \"false\""),
                "write it in quotes",
            )
            .at(&object.locate(marker)),
        );
    }
    marker.as_str() != Some("false")
}

fn add_layer<'a>(
    merged: &mut MergedData<'a>,
    id: &Id,
    source: &'a Object,
    faults: &mut Vec<Diagnostic>,
) {
    for section in SECTIONS {
        if let Some(wrong) = source
            .root
            .get(section)
            .filter(|node| !node.is_map() && !node.is_null())
        {
            faults.push(
                invalid(
                    format!("`{section}` of {} is not a mapping", id.label()),
                    "put each value under a key",
                )
                .at(&source.locate(wrong)),
            );
        }
        for entry in source.root.entries_at(&[section]) {
            if entry.value.as_str().is_none() && !entry.value.is_null() {
                let message = format!(
                    "`{}` of {} must be text, but is {}",
                    entry.key,
                    id.label(),
                    entry.value.describe()
                );
                faults.push(
                    invalid(message, "put it in quotes, or under `|`")
                        .at(&source.located().of_key(entry)),
                );
            }
            merged.insert(&entry.key, (section, entry, id.clone(), source));
        }
    }
}

/// Keeps the manifest's order, and adds new keys after it.
fn write_section(object: &mut Object, section: &str, merged: &MergedData<'_>) {
    let own = object.root.entries_at(&[section]);
    let own_keys: BTreeSet<&str> = own.iter().map(|entry| entry.key.as_str()).collect();
    let keys = own
        .iter()
        .map(|entry| entry.key.as_str())
        .chain(merged.keys().copied().filter(|key| !own_keys.contains(key)));
    let entries = keys.filter_map(|key| {
        merged
            .get(key)
            .filter(|(its_section, ..)| *its_section == section)
            .map(|(_, entry, ..)| (key, entry))
    });
    let filled = Node::map(
        entries.map(|(key, entry)| (key, Node::string(entry.value.as_str().unwrap_or_default()))),
    );
    if !own.is_empty() || !filled.entries().is_empty() {
        object.root.set(section, filled);
    }
}

fn annotate_pod_template(object: &mut Object, hashes: &HashMap<Id, Vec<u8>>) {
    let Some(keys) = object.pod_template_keys() else {
        return;
    };
    let used: BTreeMap<&Id, &Vec<u8>> = needs(object)
        .iter()
        .filter_map(|need| hashes.get_key_value(&need.id))
        .collect();
    if used.is_empty() {
        return;
    }
    let hash = used
        .values()
        .fold(Sha256::new(), |hash, part| hash.chain_update(part))
        .finalize();
    if let Some(annotations) = object
        .root
        .ensure(&[keys, &["metadata", "annotations"]].concat())
    {
        annotations.set(
            SETTINGS_HASH,
            Node::string(base16ct::lower::encode_string(&hash)),
        );
    }
}
