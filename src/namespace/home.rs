//! Which namespaces the manifests call home.

use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Object, Scope, Scopes};
use std::collections::BTreeMap;

/// The namespaces to move from: those `stated`, else the one that holds the workloads, else the only one outside
/// `kube-*`. `None` when that is not clear, which is reported.
pub(crate) fn find_homes(
    objects: &[&Object],
    stated: &[String],
    target: &str,
    scopes: &Scopes,
    faults: &mut Vec<Diagnostic>,
) -> Option<Vec<String>> {
    let mut used: BTreeMap<&str, &Object> = BTreeMap::new();
    let mut with_workloads = BTreeMap::new();
    for object in objects.iter().rev() {
        if object.is("", "Namespace") {
            used.insert(object.name(), object);
        } else if scopes.of(object) == Scope::Namespaced {
            used.insert(object.namespace(), object);
            with_workloads.extend(object.pod_template_keys().map(|_| (object.namespace(), *object)));
        }
    }
    used.remove("");
    // Output that is fed back in has only the target left.
    for name in
        stated.iter().filter(|name| *name != target && !used.contains_key(name.as_str()) && !used.contains_key(target))
    {
        let warning = Diagnostic::warning(
            Code::NamespaceAmbiguous,
            format!("no object is in `{name}`, the namespace to move from"),
        );
        faults.push(warning.suggest(name, used.keys().copied()));
    }
    let mut candidates = with_workloads;
    if candidates.is_empty() {
        candidates.extend(used.iter().filter(|(name, _)| !name.starts_with("kube-")));
    }
    // Workloads with no namespace are at home already. A system namespace beside them is not theirs.
    let homeless = candidates.remove("");
    candidates.retain(|name, _| homeless.is_none() || !name.starts_with("kube-"));
    let names: Vec<&str> = if stated.is_empty() {
        candidates.keys().copied().collect()
    } else {
        stated.iter().map(String::as_str).collect()
    };
    if let Some(second) = candidates.values().nth(1).filter(|_| stated.is_empty()) {
        let listed = names.iter().take(8).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        let fault = Diagnostic::error(
            Code::NamespaceAmbiguous,
            format!("any of {} namespaces could be the one to move: {listed}", names.len()),
        );
        let help = "say which with `--from-namespace`, or the Blueprint's `homeNamespaces`";
        faults.push(fault.help(help).at(&second.located().keys(&["metadata", "namespace"])));
        return None;
    }
    if let Some((name, workload)) =
        candidates.first_key_value().filter(|(name, _)| homeless.is_some() && stated.is_empty() && **name != target)
    {
        let message =
            format!("`{name}` was taken for the home namespace and moves, although some workloads have no namespace");
        let help = format!("confirm it with `--from-namespace {name}`, or keep it with `--from-namespace {target}`");
        faults.push(
            Diagnostic::warning(Code::NamespaceAmbiguous, message)
                .help(help)
                .at(&workload.located().keys(&["metadata", "namespace"])),
        );
    }
    Some(names.into_iter().filter(|name| *name != target).map(String::from).collect())
}
