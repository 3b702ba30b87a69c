//! The namespace step for one Operand, with the checks that depend on where its objects end up.

use super::OperandPlan;
use super::checks::{check_ids, check_scope};
use super::prepare::PreparedBlueprint;
use super::select::{SelectedObject, Selection};
use crate::diagnostic::Diagnostic;
use crate::model::{BlueprintScope, NamespaceMove, Operand};
use crate::namespace::{Move, find_homes};
use crate::object::{Id, Object};

impl PreparedBlueprint<'_> {
    /// Moves the items to the Operand's namespace, and returns the id that each has there.
    pub(super) fn move_home(
        &self,
        items: &mut [SelectedObject],
        operand: &Operand,
        plan: &mut OperandPlan,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<Id> {
        let (spec, is_plain) = (&self.blueprint.spec, self.blueprint.is_implicit);
        let before: Vec<Id> = items.iter().map(|item| item.object.id()).collect();
        let stated =
            if self.options.from_namespace.is_empty() { &spec.home_namespaces } else { &self.options.from_namespace };
        let objects: Vec<&Object> = items.iter().map(|item| &item.object).collect();
        let route = operand
            .namespace
            .as_deref()
            .and_then(|target| Some((find_homes(&objects, stated, target, &self.scopes, faults)?, target)));
        let Some((homes, target)) = route else {
            check_ids(items, &before, &before, is_plain, faults);
            return before;
        };
        let moving = Move { homes: &homes, target, scopes: &self.scopes };
        let after: Vec<Id> = items.iter().map(|item| moving.id_after(&item.object)).collect();
        if spec.scope == BlueprintScope::Namespace {
            for item in items.iter_mut().filter(|item| moving.is_own_namespace(&item.object)) {
                item.selection = Selection::Excluded(
                    "under `scope: Namespace`, the Operand's namespace is not its own to manage".to_owned().into(),
                );
            }
            check_scope(items, &after, target, faults);
        }
        check_ids(items, &before, &after, is_plain, faults);
        let selected = items.iter_mut().filter(|item| !item.is_excluded()).map(|item| &mut item.object);
        moving.apply(&mut selected.collect::<Vec<_>>(), faults);
        plan.moved = Some(NamespaceMove { from: homes, to: target.into() });
        after
    }
}
