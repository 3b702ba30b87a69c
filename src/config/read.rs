//! Reading the configuration. Broken is never taken for absent: a mistake must not bring a vulnerable image back.

use crate::diagnostic::{Code, Diagnostic, Locate, nearest};
use crate::model::{Configuration, File, Options, check_envelope};
use crate::object::{Context, Id, Object};
use crate::yaml::{Entry, Located, Source, deserialize, read_value};
use base64::Engine;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const OVERRIDES: &str = "image-overrides";
#[rustfmt::skip]
pub(super) const KEYS: [&str; 10] = [
    OVERRIDES, "image-mirrors", "image-paths", "image-ignore", "image-extra", "image-lock", "image-pull-secrets",
    "featureFlags", "policy", "proxy",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FeatureFlag {
    enabled: bool,
}

/// The files of `--overrides` are laid over what the ConfigMap `id` says.
pub(crate) fn read_configuration(
    id: &Id,
    known_feature_flags: &BTreeSet<&str>,
    context: &Context,
    options: &Options,
    faults: &mut Vec<Diagnostic>,
) -> Configuration {
    let found = context.read(id, faults);
    let mut values = found
        .map(|object| read_values(object, faults))
        .unwrap_or_default();
    let lock = values.remove("image-lock");
    let mut take = |key| values.remove(key).unwrap_or_default();
    let (layer, mirrors, flags, located_policy) = (
        take(OVERRIDES),
        take("image-mirrors"),
        take("featureFlags"),
        take("policy"),
    );
    let files = options.overrides.iter();
    let configuration = Configuration {
        overrides: std::iter::once(layer)
            .chain(files.filter_map(|file| read_overrides_file(file, faults)))
            .collect(),
        mirrors,
        image_paths: take("image-paths"),
        image_ignore: take("image-ignore"),
        image_extra: take("image-extra"),
        lock,
        pull_secrets: take("image-pull-secrets"),
        proxy: take("proxy"),
        feature_flags: read_flags(&flags, known_feature_flags, faults),
        policy: deserialize(&located_policy, "policy", faults),
        located_policy,
    };
    if configuration.policy.rollout.max_concurrent == 0 {
        let fault = Diagnostic::error(
            Code::FieldInvalid,
            "`policy.rollout.maxConcurrent` must be at least 1",
        );
        faults.push(
            fault
                .help("to stop rollouts, set `paused: true`")
                .at(&configuration
                    .located_policy
                    .keys(&["rollout", "maxConcurrent"])),
        );
    }
    let windows = configuration.located_policy.keys(&["rollout", "windows"]);
    configuration.policy.rollout.check_windows(&windows, faults);
    configuration
}

/// The parsed text of each known key.
fn read_values(object: &Object, faults: &mut Vec<Diagnostic>) -> BTreeMap<&'static str, Located> {
    check_envelope(object, &["data", "binaryData", "immutable"], faults);
    let mut values = BTreeMap::new();
    for field in ["data", "binaryData"] {
        let section = object.located().key(field);
        if !section.node.is_map() && !section.node.is_null() {
            let fault = Diagnostic::error(
                Code::FieldType,
                format!(
                    "`{field}` must be a mapping, but is {}",
                    section.node.describe()
                ),
            );
            faults.push(
                fault
                    .help(format!(
                        "put the text under a key, such as `{OVERRIDES}: |`"
                    ))
                    .at(&section),
            );
        }
        for entry in section.node.entries() {
            match KEYS.into_iter().find(|key| *key == entry.key) {
                Some(key) => values.extend(
                    text_of(entry, &section, field == "binaryData", faults)
                        .map(|text| (key, read_value(&text, faults))),
                ),
                None => faults.push(unknown_key(&entry.key).at(&section.of_key(entry))),
            }
        }
    }
    values
}

fn text_of(
    entry: &Entry,
    section: &Located,
    is_binary: bool,
    faults: &mut Vec<Diagnostic>,
) -> Option<Rc<Source>> {
    let located = section.of(&entry.value);
    let wrong = |problem: &str| {
        Diagnostic::error(Code::FieldType, format!("`{}` {problem}", entry.key))
            .help(format!(
                "write `{}: |` under `data`, with the text below it",
                entry.key
            ))
            .at(&section.of_key(entry))
    };
    let text = match entry.value.as_str() {
        _ if entry.value.is_null() => return None,
        None => Err(wrong(&format!(
            "must be text, as every value of a ConfigMap is, but is {}",
            entry.value.describe()
        ))
        .into()),
        // kubectl files UTF-16 here.
        Some(encoded) if is_binary => (base64::engine::general_purpose::STANDARD.decode(encoded))
            .map_err(|_| wrong("is not base64").into())
            .and_then(|bytes| {
                Source::decode(
                    &format!(
                        "{} ({})",
                        located.location().file.unwrap_or_default(),
                        entry.key
                    ),
                    &bytes,
                )
            }),
        Some(_) => Ok(located.embedded_under(&entry.key)),
    };
    text.map_err(|fault| faults.push(*fault)).ok()
}

fn unknown_key(key: &str) -> Diagnostic {
    let message = format!("the configuration has no key `{key}`");
    // `kubectl create configmap --from-file` names a key after its file.
    let stem = key.split('.').find(|part| !part.is_empty()).unwrap_or(key);
    let shortened = || {
        KEYS.into_iter()
            .find(|known| stem.len() >= 5 && known.to_lowercase().contains(&stem.to_lowercase()))
    };
    match nearest(stem, KEYS)
        .or_else(|| nearest(key, KEYS))
        .or_else(shortened)
        .or((stem == "policies").then_some("policy"))
    {
        Some(near) => Diagnostic::error(Code::ConfigKeyUnknown, message).did_you_mean(near),
        None => Diagnostic::warning(Code::ConfigKeyUnknown, message)
            .help(format!("Fitout reads only {}", KEYS.join(", "))),
    }
}

fn read_flags(
    located: &Located,
    known: &BTreeSet<&str>,
    faults: &mut Vec<Diagnostic>,
) -> BTreeSet<String> {
    let flags: BTreeMap<String, FeatureFlag> = deserialize(located, "featureFlags", faults);
    for entry in located
        .node
        .entries()
        .iter()
        .filter(|entry| !known.contains(entry.key.as_str()))
    {
        let message = format!("nothing depends on the feature flag `{}`", entry.key);
        // A misspelt flag would turn its feature off.
        let is_misspelt = nearest(
            &entry.key,
            known
                .iter()
                .copied()
                .filter(|name| !flags.contains_key(*name)),
        )
        .is_some();
        let fault = if is_misspelt {
            Diagnostic::error(Code::FeatureFlagUnknown, message)
        } else {
            Diagnostic::warning(Code::FeatureFlagUnknown, message)
        };
        faults.push(
            fault
                .suggest(&entry.key, known.iter().copied())
                .at(&located.of_key(entry)),
        );
    }
    let is_unset = |entry: &&Entry| {
        entry.value.is_null()
            || entry.value.is_map()
                && entry
                    .value
                    .entries()
                    .iter()
                    .all(|field| field.value.is_null())
    };
    for entry in located.node.entries().iter().filter(is_unset) {
        let fault = Diagnostic::error(
            Code::FieldMissing,
            format!("the feature flag `{}` is neither on nor off", entry.key),
        );
        faults.push(
            fault
                .help("add `enabled: true` or `enabled: false` under it")
                .at(&located.of_key(entry)),
        );
    }
    flags
        .into_iter()
        .filter(|(_, flag)| flag.enabled)
        .map(|(name, _)| name)
        .collect()
}

/// The text of `image-overrides`, or a ConfigMap that holds it.
fn read_overrides_file(file: &File, faults: &mut Vec<Diagnostic>) -> Option<Located> {
    let source = Source::decode(&file.path, &file.content)
        .map_err(|fault| faults.push(*fault))
        .ok()?;
    faults.extend(source.check_not_blank());
    let located = read_value(&source, faults);
    if located.node.str_at(&["kind"]) != Some("ConfigMap") {
        return Some(located);
    }
    let data = located.key("data");
    for entry in data
        .node
        .entries()
        .iter()
        .filter(|entry| entry.key != OVERRIDES)
    {
        let ignored = || {
            Diagnostic::warning(
                Code::ContextIgnored,
                format!("`--overrides` does not read `{}`", entry.key),
            )
            .flag_help("give the whole configuration with `--with`")
        };
        faults.push(
            if KEYS.contains(&entry.key.as_str()) {
                ignored()
            } else {
                unknown_key(&entry.key)
            }
            .at(&data.of_key(entry)),
        );
    }
    let Some(entry) = data.node.entry(OVERRIDES) else {
        let fault = Diagnostic::error(
            Code::FieldMissing,
            format!("the ConfigMap has no `{OVERRIDES}`"),
        );
        faults.push(fault.help("add it under `data`").at(&data));
        return None;
    };
    text_of(entry, &data, false, faults).map(|text| read_value(&text, faults))
}
