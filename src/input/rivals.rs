//! Blueprints that reconcile the same kind. A resource has only one Operand.

use super::files::LoadedBlueprint;
use crate::diagnostic::{Code, Diagnostic};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn kind_contested(kind: &str, first: &str, second: &str) -> Diagnostic {
    let message = format!(
        "the Blueprints `{first}` and `{second}` both reconcile the kind {kind}, and a resource can have only one Operand"
    );
    Diagnostic::error(Code::KindContested, message).help("remove `reconcile` from one of them")
}

/// As a Blueprint's status lists it.
pub(crate) fn kind_name(group: &str, kind: &str) -> String {
    format!("{kind}.{group}")
}

/// Gives the positions of the Blueprints and mappings that do not get their kind, and gives each an error.
///
/// As in the controller, the one whose status lists the kind keeps it.
pub(super) fn settle_rivals(blueprints: &mut [LoadedBlueprint]) -> BTreeSet<(usize, usize)> {
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for (position, loaded) in blueprints.iter().enumerate() {
        let held =
            (loaded.object.iter()).flat_map(|it| it.root.items_at(&["status", "reconciles"]));
        let accepts = loaded.blueprint.spec.accepts.iter().enumerate();
        for (index, accepted) in accepts.filter(|(_, it)| it.reconcile) {
            let name = kind_name(&accepted.group, &accepted.kind);
            let is_newcomer = held.clone().all(|it| it.as_str() != Some(&name));
            let rank = (is_newcomer, loaded.blueprint.name.clone());
            let rivals = claims.entry((name, accepted.kind.clone())).or_default();
            rivals.push((rank, position, index));
        }
    }
    let mut refused = BTreeSet::new();
    for ((_, kind), claims) in &claims {
        let Some(((.., first), ..)) = claims.iter().min() else {
            continue;
        };
        for ((.., name), position, index) in claims.iter().filter(|((.., name), ..)| name != first)
        {
            refused.insert((*position, *index));
            if let Some(loaded) = blueprints.get_mut(*position) {
                let at = loaded.blueprint.located.key("accepts").index(*index);
                loaded
                    .diagnostics
                    .push(kind_contested(kind, first, name).at(&at));
            }
        }
    }
    refused
}
