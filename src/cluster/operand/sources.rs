//! Which of a plan's inputs are the Operand's own, and which it shares with others.

use crate::cluster::blueprints::Parsed;
use crate::cluster::inputs::{Loaded, facts_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{BUNDLE_SUFFIX, Id, digest};
use crate::trust::CLUSTER_CA;
use serde_json::Value;
use std::collections::BTreeMap;

/// A ConfigMap that only an Operand names is seen at once if it has this label, with the value `true`.
pub(crate) const WATCH_LABEL: &str = "fitout.dev/watch";

pub(super) type LoadedInputs = BTreeMap<Id, Loaded>;

#[derive(Default)]
pub(super) struct Sources {
    /// A hash of each ConfigMap that its spec names, or that holds its namespace's settings, and of each
    /// ServiceAccount whose pull secrets it takes.
    pub own: BTreeMap<String, String>,
    /// A hash of everything else. It is equal for Operands whose shared inputs say the same.
    pub shared: String,
    pub notes: Vec<Diagnostic>,
    /// No watch will report a change to one of them.
    pub is_any_unwatched: bool,
}

impl Sources {
    pub fn sort(
        inputs: &LoadedInputs,
        blueprint: &Parsed,
        operand: &Id,
        system_namespace: &str,
    ) -> Self {
        let (declared, trust) = (&blueprint.declared, &blueprint.loaded.blueprint.spec.trust);
        let (mut sources, mut shared) = (
            Self::default(),
            [env!("CARGO_PKG_VERSION"), &blueprint.facts].concat(),
        );
        // The hash is stored, so its order must stay.
        let mut inputs: Vec<_> = inputs
            .iter()
            .filter(|(id, _)| !is_bundle_of(id, operand))
            .collect();
        inputs.sort_by_cached_key(|(id, _)| id.to_string());
        for (id, Loaded { objects, .. }) in inputs {
            let (first, is_config_map) = (
                objects.first().map(|(_, content)| content),
                id.is("", "ConfigMap"),
            );
            let is_system = id.namespace == system_namespace && declared.shared.contains(&*id.name)
                || is_watched_when_read(id, system_namespace);
            let is_local = is_config_map && id.namespace == operand.namespace && !is_system;
            // The Blueprint names it for every namespace, so the platform probably rewrites them all at once.
            let is_copied = trust
                .sources
                .iter()
                .any(|it| !it.system && it.config_map.as_deref() == Some(&id.name));
            let is_account = id.is("", "ServiceAccount");
            if is_local && !is_copied || is_account {
                let facts = first.map_or_else(
                    || facts_of(id, &Value::Null),
                    |content| content.facts.clone(),
                );
                let key = if is_account {
                    id.to_string()
                } else {
                    id.name.to_string()
                };
                sources.own.insert(key, facts);
            } else {
                shared.extend(objects.iter().map(|(_, content)| content.facts.as_str()));
            }
            let label = declared.watch_label.as_deref().unwrap_or(WATCH_LABEL);
            let is_named = is_system || is_local && declared.local.contains(&*id.name);
            if is_config_map
                && !is_named
                && !first.is_some_and(|it| it.has_label(WATCH_LABEL) || it.has_label(label))
            {
                sources.is_any_unwatched = true;
                sources.notes.extend(first.map(|_| not_watched(id, label)));
            }
        }
        Self {
            shared: digest(&shared),
            ..sources
        }
    }
}

/// The proxy's Secret and the cluster's CA. Only a plan shows that they are needed.
pub(super) fn is_watched_when_read(id: &Id, system_namespace: &str) -> bool {
    id.namespace == system_namespace
        && (id.is("", "Secret") || id.is("", "ConfigMap") && id.name == CLUSTER_CA)
}

fn not_watched(id: &Id, label: &str) -> Diagnostic {
    Diagnostic::note(
        Code::SourceNotWatched,
        format!("a change to {} is seen only at the next resync", id.label()),
    )
    .help(format!(
        "label it `{label}: \"true\"` to have changes seen at once"
    ))
}

/// The plan looks up the bundle that it generates, to see whether it exists. That is an output, and not a source.
fn is_bundle_of(config_map: &Id, operand: &Id) -> bool {
    *config_map
        == Id::config_map(
            &operand.namespace,
            &format!("{}-{BUNDLE_SUFFIX}", operand.name),
        )
}
