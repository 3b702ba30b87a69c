//! Which objects are added, removed, changed or moved to another namespace.

use super::pair::{Pair, is_updated};
use super::stored::Versions;
use super::text::object_diff;
use super::{Diff, ObjectDiff, immutable};
use crate::object::{Id, Object};
use crate::plan::FittedOperand;
use std::collections::{BTreeMap, BTreeSet};

/// The old and the new version of each. Objects that share a `generateName` are told apart by their order. Of two with
/// one name, the later counts.
type Objects<'a> = BTreeMap<(Id, usize), [Option<&'a Object>; 2]>;

fn by_id<'a>(sides: [&[&'a FittedOperand]; 2]) -> Objects<'a> {
    let mut objects = Objects::new();
    for (operands, is_new) in sides.into_iter().zip([false, true]) {
        let mut nameless: BTreeMap<Id, usize> = BTreeMap::new();
        for object in operands.iter().flat_map(|fitted| &fitted.objects) {
            let mut position = 0;
            if object.name().is_empty() {
                position = *nameless
                    .entry(object.id())
                    .and_modify(|count| *count += 1)
                    .or_insert(1);
            }
            let [old, new] = objects.entry((object.id(), position)).or_default();
            *(if is_new { new } else { old }) = Some(object);
        }
    }
    objects
}

impl Diff {
    /// Gives the objects that both sides have, in one namespace or in two, in the order of their new ids.
    pub(super) fn compare_objects(
        &mut self,
        old_side: &[&FittedOperand],
        new_side: &[&FittedOperand],
    ) -> Vec<Pair> {
        let objects = by_id([old_side, new_side]);
        let mut removed = &deletions(new_side) - &deletions(old_side);
        let mut leaving: BTreeMap<Id, Vec<&Object>> = BTreeMap::new();
        for ((id, _), versions) in objects.iter().rev() {
            if let [Some(object), None] = versions {
                leaving.entry(id.in_namespace("")).or_default().push(object);
            }
        }
        let mut pairs = Vec::new();
        for ((id, _), &[before, after]) in &objects {
            match (before, after) {
                (Some(before), Some(after)) => {
                    pairs.push(self.compare_versions(id, before, after));
                    continue;
                }
                (None, Some(after)) => {
                    self.added.push(id.to_string());
                    let origin = leaving.get_mut(&id.in_namespace("")).and_then(Vec::pop);
                    pairs.extend(origin.map(|before| moved(before, after)));
                }
                _ => _ = removed.insert(id.clone()),
            }
            self.contents.push(ObjectDiff {
                id: id.to_string(),
                diff: object_diff(before, after),
                only_labels: false,
            });
        }
        let is_marked = |id: &Id| {
            let old = objects.get(&(id.clone(), 0)).and_then(|[old, _]| *old);
            old.is_some_and(Object::is_never_deleted)
        };
        self.spared = removed
            .iter()
            .filter(|id| id.is_never_deleted() || is_marked(id))
            .map(Id::to_string)
            .collect();
        self.removed = removed.iter().map(Id::to_string).collect();
        pairs
    }

    fn compare_versions(&mut self, id: &Id, old: &Object, new: &Object) -> Pair {
        if old.root == new.root {
            return Pair::unchanged(new);
        }
        let Versions {
            old,
            new,
            old_as_stored,
            warnings,
        } = Versions::of(old, new, is_updated(new));
        let differs = old_as_stored.root != new.root;
        if differs {
            let relabelled = self.take_version_labels(id, &old_as_stored, &new);
            self.changed.push(ObjectDiff {
                id: id.to_string(),
                diff: object_diff(Some(&relabelled), Some(&new)),
                only_labels: relabelled.root == new.root,
            });
        }
        let mut pair = Pair {
            old,
            new,
            differs,
            moved_from: None,
            refused_field: None,
        };
        pair.refused_field = immutable::refused_field(&pair);
        match &pair.refused_field {
            Some(field) => self.diagnostics.push(immutable::warning(&pair, field)),
            None => self.diagnostics.extend(warnings),
        }
        pair
    }
}

fn moved(old: &Object, new: &Object) -> Pair {
    let moved_from = Some(old.id());
    let Versions { old, new, .. } = Versions::of(old, new, false);
    Pair {
        old,
        new,
        differs: true,
        moved_from,
        refused_field: None,
    }
}

fn deletions(operands: &[&FittedOperand]) -> BTreeSet<Id> {
    operands
        .iter()
        .flat_map(|fitted| &fitted.deletions)
        .map(Object::id)
        .collect()
}
