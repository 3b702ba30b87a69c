//! What must hold among the objects of one Operand.

use super::selected::{SelectedObject, Selection};
use crate::diagnostic::{Code, Diagnostic, Locate, Severity};
use crate::model::{Blueprint, Condition, Operand};
use crate::object::{Id, needs};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// `before` and `after` are the items' ids on either side of the namespace move.
pub(super) fn check_ids(
    items: &[SelectedObject],
    before: &[Id],
    after: &[Id],
    is_plain: bool,
    faults: &mut Vec<Diagnostic>,
) {
    let mut seen = HashMap::with_capacity(items.len());
    let named = items
        .iter()
        .zip(before)
        .zip(after)
        .filter(|((item, _), _)| !item.is_excluded() && !item.object.name().is_empty());
    for ((item, old), id) in named {
        let Some((earlier, earlier_old)) = seen.insert(id, (item, old)) else {
            continue;
        };
        let at = earlier.object.located().location();
        let fault = if earlier_old != old {
            let message = format!(
                "{} (at {at}) and {} would both become {}",
                earlier_old.label(),
                old.label(),
                id.label()
            );
            Diagnostic::error(Code::NamespaceCollision, message)
                .help("rename one, or move only one of the namespaces")
        } else {
            // kubectl applies both, and the later wins.
            let severity = if is_plain {
                Severity::Warning
            } else {
                Severity::Error
            };
            Diagnostic::new(
                severity,
                Code::ObjectDuplicate,
                format!("{} is also at {at}", id.label()),
            )
            .help("remove one, or let only one be selected")
        };
        faults.push(fault.at(&item.object.located().keys(&["metadata", "name"])));
    }
}

pub(super) fn check_scope(
    items: &[SelectedObject],
    after: &[Id],
    namespace: &str,
    faults: &mut Vec<Diagnostic>,
) {
    for (item, id) in items
        .iter()
        .zip(after)
        .filter(|(item, id)| !item.is_excluded() && id.namespace != namespace)
    {
        let fault = Diagnostic::error(
            Code::ScopeExceeded,
            format!("{} is outside the Operand's namespace", id.label()),
        );
        faults.push(
            fault
                .help("if it is meant, give the Blueprint `scope: Cluster`")
                .at(&item.object.located().key("kind")),
        );
    }
}

/// Warns of each kept object that needs one that was left out.
pub(super) fn check_needs(items: &[SelectedObject], after: &[Id], faults: &mut Vec<Diagnostic>) {
    let reasons = items
        .iter()
        .zip(after)
        .filter_map(|(item, id)| match &item.selection {
            Selection::Kept => None,
            Selection::Deleted => Some((id, "it is marked for deletion")),
            Selection::Excluded(exclusion) => Some((id, exclusion.reason.as_str())),
        });
    let mut missing: HashMap<&Id, &str> = reasons.collect();
    let kept = || items.iter().zip(after).filter(|(item, _)| item.is_kept());
    if missing.is_empty() {
        return;
    }
    kept().for_each(|(_, id)| _ = missing.remove(id));
    for (item, id) in kept() {
        for need in needs(&item.object).iter().filter(|need| !need.is_optional) {
            if let Some(reason) = missing.get(&need.id) {
                let warning = Diagnostic::warning(
                    Code::ReferenceExcluded,
                    format!(
                        "{} needs {}, which is left out: {reason}",
                        id.label(),
                        need.id.label()
                    ),
                );
                faults.push(
                    warning
                        .help("select the two together, or make the reference optional")
                        .at(&item.object.locate(need.node)),
                );
            }
        }
    }
}

/// An object whose variants are each left out for another reason has probably fallen through a gap in the conditions.
pub(super) fn check_variants(
    blueprint: &Blueprint,
    operand: &Operand,
    platform: Option<&str>,
    items: &[SelectedObject],
    after: &[Id],
    faults: &mut Vec<Diagnostic>,
) {
    if blueprint.is_implicit {
        return;
    }
    let needs_other_platform = |when: &Condition| {
        !when.platforms.is_empty()
            && !when
                .platforms
                .iter()
                .any(|name| Some(name.as_str()) == platform)
    };
    let mut variants: BTreeMap<&Id, Vec<&SelectedObject>> = BTreeMap::new();
    for (item, id) in items.iter().zip(after) {
        variants.entry(id).or_default().push(item);
    }
    for (id, variants) in variants {
        let component = |item: &SelectedObject| blueprint.spec.components.get(item.component);
        // A group has a check of its own, and so has a platform that no component serves.
        let is_covered = |item: &&SelectedObject| {
            item.obstacle.is_none()
                || component(item)
                    .is_some_and(|it| it.one_of.is_some() || needs_other_platform(&it.when))
        };
        let obstacles: BTreeSet<&str> = variants
            .iter()
            .filter_map(|item| item.obstacle.as_deref())
            .collect();
        if obstacles.len() < 2 || variants.iter().any(is_covered) {
            continue;
        }
        let Some(first) = variants.first() else {
            continue;
        };
        let would_stop = first.object.pod_template_keys().is_some()
            && operand.installed.objects.contains(&id.to_string());
        let reasons = variants.iter().filter_map(|item| {
            Some(format!(
                "`{}` {}",
                component(item)?.name,
                item.obstacle.as_ref()?
            ))
        });
        let message = format!(
            "no variant of {} is selected: {}",
            id.label(),
            reasons.collect::<Vec<_>>().join("; ")
        );
        let fault = Diagnostic::new(
            if would_stop {
                Severity::Error
            } else {
                Severity::Warning
            },
            Code::VariantUnselected,
            message,
        );
        let help = "give the components one `oneOf` group; if having none is meant, add a component with no manifests to it";
        faults.push(
            fault
                .help(help)
                .at(&first.object.located().keys(&["metadata", "name"])),
        );
    }
}
