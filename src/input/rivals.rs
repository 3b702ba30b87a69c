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

/// Gives the positions of the Blueprints and mappings that do not get their kind, and gives each an error.
///
/// As in the controller, one that a cluster has stored keeps its kind from those that come later.
pub(super) fn settle_rivals(blueprints: &mut [LoadedBlueprint]) -> BTreeSet<(usize, usize)> {
    let mut claims = BTreeMap::<_, Vec<_>>::new();
    for (
        position,
        LoadedBlueprint {
            blueprint, object, ..
        },
    ) in blueprints.iter().enumerate()
    {
        let created = object
            .as_ref()
            .and_then(|it| it.root.str_at(&["metadata", "creationTimestamp"]));
        let rank = (
            created.is_none(),
            created.map(String::from),
            blueprint.name.clone(),
        );
        let accepts = blueprint.spec.accepts.iter().enumerate();
        for (index, accepted) in accepts.filter(|(_, it)| it.reconcile) {
            let kind = (accepted.group.clone(), accepted.kind.clone());
            claims
                .entry(kind)
                .or_default()
                .push((rank.clone(), position, index));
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
