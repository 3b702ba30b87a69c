//! Which of a plan's inputs are the Operand's own, and which it shares with others.

use crate::cluster::blueprints::Parsed;
use crate::cluster::inputs::{Loaded, facts_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{BUNDLE_SUFFIX, Id};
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
    pub notes: Vec<Diagnostic>,
    /// No watch will report a change to one of them.
    pub is_any_unwatched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Shared,
    /// The Blueprint names it for every namespace, so the platform probably rewrites them all at once.
    Copied,
    Own,
    /// The plan looks up the bundle that it generates, to see whether it exists.
    Output,
}

pub(super) fn origin_of(
    id: &Id,
    blueprint: &Parsed,
    operand: &Id,
    system_namespace: &str,
) -> Origin {
    let is_local = id.is("", "ConfigMap")
        && id.namespace == operand.namespace
        && !is_system(id, blueprint, system_namespace);
    let mut sources = blueprint.loaded.blueprint.spec.trust.sources.iter();
    if is_bundle_of(id, operand) {
        Origin::Output
    } else if is_local && sources.any(|it| !it.system && it.config_map.as_deref() == Some(&id.name))
    {
        Origin::Copied
    } else if is_local || id.is("", "ServiceAccount") {
        Origin::Own
    } else {
        Origin::Shared
    }
}

fn is_system(id: &Id, blueprint: &Parsed, system_namespace: &str) -> bool {
    id.namespace == system_namespace && blueprint.declared.shared.contains(&*id.name)
        || is_watched_when_read(id, system_namespace)
}

impl Sources {
    pub fn sort(
        inputs: &LoadedInputs,
        blueprint: &Parsed,
        operand: &Id,
        system_namespace: &str,
    ) -> Self {
        let (declared, mut sources) = (&blueprint.declared, Self::default());
        for (id, Loaded { objects, .. }) in inputs {
            let (first, is_config_map) = (
                objects.first().map(|(_, content)| content),
                id.is("", "ConfigMap"),
            );
            match origin_of(id, blueprint, operand, system_namespace) {
                Origin::Output => continue,
                Origin::Shared | Origin::Copied => {}
                Origin::Own => {
                    let facts = first.map_or_else(
                        || facts_of(id, &Value::Null),
                        |content| content.facts.clone(),
                    );
                    let key = match is_config_map {
                        true => id.name.to_string(),
                        false => id.to_string(),
                    };
                    sources.own.insert(key, facts);
                }
            }
            let label = declared.watch_label.as_deref().unwrap_or(WATCH_LABEL);
            let is_named = is_system(id, blueprint, system_namespace)
                || id.namespace == operand.namespace && declared.local.contains(&*id.name);
            if is_config_map
                && !is_named
                && !first.is_some_and(|it| it.has_label(WATCH_LABEL) || it.has_label(label))
            {
                sources.is_any_unwatched = true;
                sources.notes.extend(first.map(|_| not_watched(id, label)));
            }
        }
        sources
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

fn is_bundle_of(config_map: &Id, operand: &Id) -> bool {
    *config_map
        == Id::config_map(
            &operand.namespace,
            &format!("{}-{BUNDLE_SUFFIX}", operand.name),
        )
}
