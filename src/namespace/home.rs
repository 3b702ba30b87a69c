//! Which namespaces move.

use super::destination::{Move, Rename, is_system};
use super::moved::{ACCOUNT, account_of};
use super::rules::NamespaceRules;
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::object::{Object, Scope, Scopes};
use std::collections::{BTreeMap, BTreeSet};

/// Mapped namespaces go where their mapping says, and the home namespaces go to `target`. `None` when nothing is
/// to move, or when the home is not clear, which is reported.
pub(crate) fn find_move<'a>(
    objects: &[&Object],
    stated: &[String],
    target: Option<&'a str>,
    rules: &NamespaceRules<'_>,
    scopes: &'a Scopes,
    faults: &mut Vec<Diagnostic>,
) -> Option<Move<'a>> {
    let mut plan = Move {
        renames: rules.map.clone(),
        implied: Vec::new(),
        target,
        scopes,
    };
    let Some(target) = target else {
        return (!plan.renames.is_empty()).then_some(plan);
    };
    let homes = match stated {
        [] => Vec::from_iter(guess_home(objects, target, &plan, faults)?),
        _ => stated.iter().map(String::as_str).collect(),
    };
    let to_target = |from: &str| Rename {
        from: from.into(),
        to: target.into(),
    };
    for home in homes {
        if home != target && plan.renames.iter().all(|rename| rename.from != home) {
            plan.renames.push(to_target(home));
        }
    }
    if stated.is_empty() {
        plan.implied = implied_homes(objects, target, &plan)
            .into_iter()
            .map(to_target)
            .collect();
    }
    Some(plan)
}

/// Each namespace that objects are in, with the first of them.
pub(super) fn namespaces_in_use<'o>(
    objects: &[&'o Object],
    scopes: &Scopes,
) -> BTreeMap<&'o str, &'o Object> {
    let mut used = BTreeMap::new();
    for object in objects.iter().rev() {
        if object.is("", "Namespace") {
            used.insert(object.name(), *object);
        } else if scopes.of(object) == Scope::Namespaced {
            used.insert(object.namespace(), *object);
        }
    }
    used.remove("");
    used
}

/// The namespace that holds the workloads, else the only one outside `kube-*`. The outer `None` means several.
fn guess_home<'o>(
    objects: &[&'o Object],
    target: &str,
    plan: &Move<'_>,
    faults: &mut Vec<Diagnostic>,
) -> Option<Option<&'o str>> {
    let mut candidates = BTreeMap::new();
    for workload in objects
        .iter()
        .rev()
        .filter(|object| object.pod_template_keys().is_some())
    {
        candidates.insert(workload.namespace(), *workload);
    }
    if candidates.is_empty() {
        candidates = namespaces_in_use(objects, plan.scopes);
        candidates.retain(|name, _| !is_system(name));
    }
    // A system namespace beside workloads that have no namespace is not theirs.
    let some_have_none = candidates.remove("").is_some();
    candidates.retain(|name, _| !(some_have_none && is_system(name)));
    candidates.retain(|name, _| plan.renames.iter().all(|rename| rename.from != *name));
    if candidates.contains_key(target) {
        // Output that is fed back in has only destinations left.
        candidates.retain(|name, _| *name == target || !plan.is_destination(name));
    }
    let located = |object: &Object| object.located().keys(&["metadata", "namespace"]);
    if let Some((name, second)) = candidates.iter().nth(1) {
        let listed = candidates
            .keys()
            .take(8)
            .map(|name| format!("`{name}`"))
            .collect::<Vec<_>>()
            .join(", ");
        let message = format!(
            "any of {} namespaces could be the one to move: {listed}",
            candidates.len()
        );
        let fix = Fix::ChooseHomeNamespace {
            other: name.to_string(),
        };
        faults.push(
            Diagnostic::error(Code::NamespaceAmbiguous, message)
                .fix(fix)
                .at(&located(second)),
        );
        return None;
    }
    let Some((name, workload)) = candidates.pop_first() else {
        return Some(None);
    };
    if some_have_none && name != target {
        let message = format!(
            "`{name}` was taken for the home namespace and moves, although some workloads have no namespace"
        );
        let fix = Fix::ConfirmHomeNamespace {
            home: name.into(),
            target: target.into(),
        };
        faults.push(
            Diagnostic::warning(Code::NamespaceAmbiguous, message)
                .fix(fix)
                .at(&located(workload)),
        );
    }
    Some(Some(name))
}

/// A binding must give its account a namespace even when the account's own manifest has none. Where all bindings of
/// such an account agree on one, and nothing in it has or uses an account of that name, they mean this account.
fn implied_homes<'o>(objects: &[&'o Object], target: &str, plan: &Move<'_>) -> BTreeSet<&'o str> {
    let mut bound_in: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for account in objects
        .iter()
        .filter(|object| object.is("", ACCOUNT) && object.namespace().is_empty())
    {
        bound_in.entry(account.name()).or_default();
    }
    // Every namespace has one of these.
    bound_in.remove("default");
    for object in objects {
        for subject in object.root.items_at(&["subjects"]) {
            if subject.str_at(&["kind"]) == Some(ACCOUNT)
                && let Some(namespaces) = subject
                    .str_at(&["name"])
                    .and_then(|name| bound_in.get_mut(name))
            {
                namespaces.extend(
                    subject
                        .str_at(&["namespace"])
                        .filter(|namespace| !namespace.is_empty()),
                );
            }
        }
    }
    for object in objects {
        if let Some(name) = account_of(object)
            && bound_in
                .get(name)
                .is_some_and(|namespaces| namespaces.contains(object.namespace()))
        {
            bound_in.remove(name);
        }
    }
    let agreed = bound_in
        .into_values()
        .filter(|namespaces| namespaces.len() == 1)
        .flatten();
    agreed
        .filter(|name| *name != target && plan.renames.iter().all(|rename| rename.from != *name))
        .collect()
}
