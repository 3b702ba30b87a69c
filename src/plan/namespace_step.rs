//! The namespace step for one Operand, with the checks that depend on where its objects end up.

use super::OperandPlan;
use super::checks::{check_ids, check_scope};
use super::prepare::PreparedBlueprint;
use super::selected::{SelectedObject, Selection};
use crate::diagnostic::Diagnostic;
use crate::model::{BlueprintScope, Operand};
use crate::namespace::{NamespaceRules, apply_move, find_move};
use crate::object::{Id, Object};

impl PreparedBlueprint<'_> {
    /// Moves the items to the Operand's namespace or where they are mapped, and returns the id that each has there.
    pub(super) fn move_home(
        &self,
        items: &mut [SelectedObject],
        operand: &Operand,
        plan: &mut OperandPlan,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<Id> {
        let (spec, is_plain) = (&self.blueprint.spec, self.blueprint.is_implicit);
        let before: Vec<Id> = items.iter().map(|item| item.object.id()).collect();
        let stated = if self.options.from_namespace.is_empty() {
            &spec.home_namespaces
        } else {
            &self.options.from_namespace
        };
        let objects: Vec<&Object> = items.iter().map(|item| &item.object).collect();
        let target = operand.namespace.as_deref();
        // Faults in the rules were reported when the options were read.
        let rules = NamespaceRules::read(self.options, &mut Vec::new());
        let Some(moving) = find_move(&objects, stated, target, &rules, &self.scopes, faults) else {
            if target.is_none() {
                rules.report_unused(faults);
            }
            check_ids(items, &before, &before, is_plain, faults);
            return before;
        };
        let after: Vec<Id> = items
            .iter()
            .map(|item| moving.id_after(&item.object))
            .collect();
        if let (BlueprintScope::Namespace, Some(target)) = (spec.scope, target) {
            for (item, id) in items.iter_mut().zip(&after) {
                if item.object.is("", "Namespace") && id.name == target {
                    let reason = "under `scope: Namespace`, the Operand's namespace is not its own to manage";
                    item.selection = Selection::Excluded(reason.to_owned().into());
                }
            }
            check_scope(items, &after, target, faults);
        }
        check_ids(items, &before, &after, is_plain, faults);
        let (mut selected, mut left_out) = (Vec::with_capacity(items.len()), Vec::new());
        for (item, id) in items.iter_mut().zip(&after) {
            if item.is_excluded() {
                left_out.push(&item.object)
            } else {
                selected.push((&mut item.object, id))
            }
        }
        plan.moved = apply_move(&moving, &rules, &mut selected, &left_out, is_plain, faults);
        after
    }
}
