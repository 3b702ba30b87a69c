//! What to say of an object that exists, and is not the Operand's.

use crate::cluster::api::{list_at, text_at};
use crate::cluster::operand::owner::{describe_other, owner};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::OWNER;
use crate::object::Id;
use serde_json::Value;

/// Each tool, with the labels or annotations and the field managers that give it away.
const TOOLS: [(&str, &[&str], &[&str]); 3] = [
    (
        "Argo CD",
        &[
            "argocd.argoproj.io/tracking-id",
            "argocd.argoproj.io/instance",
        ],
        &["argocd-controller", "argocd-application-controller"],
    ),
    (
        "Flux",
        &[
            "kustomize.toolkit.fluxcd.io/name",
            "helm.toolkit.fluxcd.io/name",
        ],
        &[],
    ),
    ("Helm", &["meta.helm.sh/release-name"], &["helm"]),
];

pub(super) fn diagnose(id: &Id, live: &Value, operand: &Id) -> Diagnostic {
    let holds_data = id.is("", "Secret") || id.is_never_deleted();
    let (whose, help) = match (owner(live), keeper(live)) {
        (Some(other), _) => (
            format!("belongs to {}", describe_other(&other, operand)),
            "delete one of the two Operands".to_owned(),
        ),
        (None, Some(keeper)) => (
            format!("is managed by {keeper}"),
            format!(
                "leave it with {keeper}, as the two would undo each other's changes; a PodPolicy fits its pods without owning it"
            ),
        ),
        (None, None) => (
            "exists, and was not created for this Operand".to_owned(),
            format!(
                "{}hand it over with the annotation `{OWNER}: {}`",
                if holds_data { "" } else { "delete it, or " },
                operand.namespaced_name()
            ),
        ),
    };
    Diagnostic::error(Code::ObjectForeign, format!("{} {whose}", id.label())).help(help)
}

fn keeper(live: &Value) -> Option<&'static str> {
    let metadata = live.get("metadata")?;
    let is_marked = |key: &&str| {
        ["labels", "annotations"]
            .iter()
            .any(|marks| metadata[marks].get(key).is_some())
    };
    let managers = || {
        list_at(metadata, "/managedFields")
            .iter()
            .map(|entry| text_at(entry, "/manager"))
    };
    let tool = TOOLS.iter().find(|(_, marks, names)| {
        marks.iter().any(is_marked) || managers().any(|it| names.contains(&it))
    });
    tool.map(|(name, ..)| *name)
}
