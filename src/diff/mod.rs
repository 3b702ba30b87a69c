//! What a change will do: two plans, compared.

mod forecast;
mod immutable;
mod pair;
mod result;
mod rolling;
mod sides;
mod template;
mod text;

pub use result::*;
pub(crate) use text::object_diff;

use crate::diagnostic::has_errors;
use crate::model::InstallationId;
use crate::object::{Id, Object};
use crate::plan::FittedOperand;
use crate::plan::apply_strictness;
use pair::Pair;
use rolling::Effect;
use sides::Sides;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// What going from `old` to `new` adds, removes, changes and restarts. The old side counts as installed.
pub fn diff(request: &DiffRequest) -> Diff {
    let sides = Sides::fit(request);
    let (old, new) = (sides.comparable(&sides.old), sides.comparable(&sides.new));
    let mut diff =
        Diff { blocked: sides.blocked.iter().map(InstallationId::namespaced_name).collect(), ..Diff::default() };
    diff.compare_objects(&old, &new);
    diff.forecast(&old, &new);
    let own = apply_strictness(std::mem::take(&mut diff.diagnostics), &request.new.options);
    diff.diagnostics = [sides.diagnostics, own].concat();
    Diff { ok: !has_errors(&diff.diagnostics), ..diff }
}

/// Objects that share a `generateName` are told apart by their order. Of two with one name, the later counts.
type Objects<'a> = BTreeMap<(Id, usize), (&'a Object, &'a FittedOperand)>;

fn by_id<'a>(operands: &[&'a FittedOperand]) -> Objects<'a> {
    let mut objects = Objects::new();
    let mut nameless: BTreeMap<Id, usize> = BTreeMap::new();
    for (object, fitted) in operands.iter().flat_map(|fitted| fitted.objects.iter().map(|object| (object, *fitted))) {
        let mut position = 0;
        if object.name().is_empty() {
            position = *nameless.entry(object.id()).and_modify(|count| *count += 1).or_insert(1);
        }
        objects.insert((object.id(), position), (object, fitted));
    }
    objects
}

impl Diff {
    fn compare_objects(&mut self, old_side: &[&FittedOperand], new_side: &[&FittedOperand]) {
        let (old, new) = (by_id(old_side), by_id(new_side));
        let mut removed = &deletions(new_side) - &deletions(old_side);
        let mut pairs = Vec::new();
        for key @ (id, _) in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (old.get(key).map(|(object, _)| *object), new.get(key));
            let shown = || ObjectDiff { id: id.to_string(), diff: object_diff(before, after.map(|found| found.0)) };
            match (before, after) {
                (Some(old), Some((new, fitted))) => {
                    self.changed.extend((old.root != new.root).then(shown));
                    pairs.push(Pair { old, new, plan: &fitted.plan });
                    continue;
                }
                (None, _) => self.added.push(id.to_string()),
                (_, None) => _ = removed.insert(id.clone()),
            }
            self.contents.push(shown());
        }
        self.spared = removed.iter().filter(|id| id.holds_data()).map(Id::to_string).collect();
        self.removed = removed.iter().map(Id::to_string).collect();
        self.compare_workloads(&pairs);
    }

    fn compare_workloads(&mut self, pairs: &[Pair<'_>]) {
        let edited: HashSet<Id> = pairs.iter().filter(|pair| pair.edits_data()).map(|pair| pair.new.id()).collect();
        let variables = template::ImageVariables::of(pairs.iter().map(|pair| pair.plan));
        for pair in pairs {
            self.diagnostics.extend(immutable::check(pair));
            match pair.effect(&variables, &edited) {
                Some(Effect::Restart(restart)) => self.restarts.push(restart),
                Some(Effect::Pending(pending)) => self.pending.push(pending),
                None => {}
            }
        }
    }
}

fn deletions(operands: &[&FittedOperand]) -> BTreeSet<Id> {
    operands.iter().flat_map(|fitted| &fitted.deletions).map(Object::id).collect()
}
