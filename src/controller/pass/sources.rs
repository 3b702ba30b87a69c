//! Which of a plan's inputs are the Operand's own, and which it shares with others.

use super::loaded::LoadedInputs;
use crate::controller::api::{ObjectRef, digest};
use crate::controller::inputs::Input;
use crate::controller::watch::{Declared, Setup, WATCH_LABEL};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Blueprint;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Sources {
    /// A hash of each ConfigMap that its spec names, or that holds its namespace's settings.
    pub own: BTreeMap<String, String>,
    /// A hash of everything else. It is equal for Operands whose shared inputs say the same.
    pub shared: String,
    pub notes: Vec<Diagnostic>,
    /// No watch will report a change to one of them.
    pub is_any_unwatched: bool,
}

impl Sources {
    pub fn sort(
        needs: &[Input],
        loaded: &LoadedInputs,
        blueprint: &Blueprint,
        operand: &ObjectRef,
        setup: &Setup,
    ) -> Self {
        let mut declared = Declared::default();
        declared.add(blueprint);
        let (mut sources, mut shared) = (Self::default(), env!("CARGO_PKG_VERSION").to_owned());
        for need in needs.iter().filter(|need| !is_bundle_of(&need.target, operand)) {
            let target = &need.target;
            let objects: Vec<Value> = loaded.texts(need).filter_map(|text| serde_json::from_str(text).ok()).collect();
            // Its resourceVersion and most of its status change without changing any plan.
            let facts = |object: &Value| Vec::from_iter(need.kind.facts.iter().map(|at| object.pointer(at).cloned()));
            let content = digest(&serde_json::json!(facts(objects.first().unwrap_or(&Value::Null))).to_string());
            let others = objects.iter().skip(1).map(|object| digest(&serde_json::json!(facts(object)).to_string()));
            let is_system = target.namespace == setup.system_namespace && declared.shared.contains(&target.name);
            let is_local = target.is("", "ConfigMap") && target.namespace == operand.namespace && !is_system;
            // The Blueprint names it for every namespace, so the platform probably rewrites them all at once.
            let is_copied = blueprint
                .spec
                .trust
                .sources
                .iter()
                .any(|it| !it.system && it.config_map.as_ref() == Some(&target.name));
            if is_local && !is_copied {
                sources.own.insert(target.name.clone(), content);
            } else if !objects.is_empty() {
                shared.extend([content].into_iter().chain(others));
            }
            if target.is("", "ConfigMap") && !is_system && !(is_local && declared.local.contains(&target.name)) {
                sources.check_label(
                    target,
                    objects.first(),
                    blueprint.spec.watch_label.as_deref().unwrap_or(WATCH_LABEL),
                );
            }
        }
        Self { shared: digest(&shared), ..sources }
    }

    fn check_label(&mut self, target: &ObjectRef, config_map: Option<&Value>, label: &str) {
        let labels = config_map.and_then(|it| it.pointer("/metadata/labels"));
        if labels.is_some_and(|labels| labels[WATCH_LABEL] == "true" || labels[label] == "true") {
            return;
        }
        self.is_any_unwatched = true;
        if config_map.is_some() {
            let note = Diagnostic::note(
                Code::SourceNotWatched,
                format!("a change to {target} is seen only at the next resync"),
            );
            self.notes.push(note.help(format!("label it `{label}: \"true\"` to have changes seen at once")));
        }
    }
}

/// The plan looks up the bundle that it generates, to see whether it exists. That is an output, and not a source.
fn is_bundle_of(config_map: &ObjectRef, operand: &ObjectRef) -> bool {
    config_map.kind == "ConfigMap" && config_map.name.strip_suffix("-ca-bundle") == Some(&operand.name)
}
