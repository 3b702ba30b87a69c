//! The old namespace in strings that Fitout does not understand, such as scripts and URLs.

use super::Move;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{FieldPath, Object};
use crate::yaml::Step;

pub(super) fn report(object: &Object, plan: &Move<'_>, faults: &mut Vec<Diagnostic>) {
    if plan.homes.is_empty() || object.kind() == "CustomResourceDefinition" {
        return;
    }
    object.root.visit_strings(&mut |path, node, text| {
        if let Some(home) = plan.homes.iter().find(|home| has_word(text, home) && !is_coincidence(path, text, home)) {
            let message = format!(
                "`{}` of {} still mentions the namespace `{home}`",
                FieldPath::of_steps(path),
                object.id().label()
            );
            let help = format!(
                "if it means the namespace, change it to `{}`, or use `${{fitout.namespace}}` in a Blueprint",
                plan.target
            );
            faults.push(Diagnostic::warning(Code::NamespaceMention, message).help(help).at(&object.locate(node)));
        }
    });
}

fn has_word(text: &str, word: &str) -> bool {
    let is_part_of_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    text.len() >= word.len() && text.contains(word) && text.split(|c| !is_part_of_name(c)).any(|found| found == word)
}

/// Applications, their labels and their images are often named like their namespace.
fn is_coincidence(path: &[Step<'_>], text: &str, home: &str) -> bool {
    let keys = || path.iter().rev().filter_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
    let key = keys().next().unwrap_or_default();
    // What kustomize, kpt and Helm note on an object while a function or post-renderer has it.
    if ["config.kubernetes.io/", "config.k8s.io/", "postrenderer.helm.sh/"].iter().any(|tool| key.contains(tool)) {
        return true;
    }
    if key.to_ascii_lowercase().contains("namespace") || keys().any(|key| key == "namespaceSelector") {
        return false;
    }
    let is_name = key == "name" || key.ends_with("Name") || key.ends_with("Names") || key == "serviceAccount";
    let is_label = keys().any(|key| matches!(key, "labels" | "matchLabels" | "matchExpressions" | "selector"));
    // As a word by itself, `default` is English.
    let is_prose = home == "default"
        && !["default.svc", ".default", ":default", "default/", "amespace", "-n default"]
            .iter()
            .any(|sign| text.contains(sign));
    is_prose
        || matches!(key, "image" | "apiVersion" | "apiGroup" | "apiGroups" | "mountPath")
        || key.ends_with("last-applied-configuration")
        || is_label
        || is_name && (text == home || keys().nth(1) == Some("metadata") || keys().nth(1) == Some("roleRef"))
}
