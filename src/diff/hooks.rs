//! The hooks that the controller runs for a change.

use super::{Diff, HookToRun};
use crate::object::Moment;
use crate::plan::FittedOperand;
use std::collections::{HashMap, HashSet};

impl Diff {
    /// Any change to an Operand's objects is an upgrade, as it is for Helm.
    pub(super) fn list_hooks(&mut self, old: &[&FittedOperand], new: &[&FittedOperand]) {
        let by_id: HashMap<_, _> = old.iter().map(|fitted| (&fitted.id, fitted)).collect();
        for fitted in new {
            let hooks = || fitted.plan.objects.iter().filter(|it| !it.hook.is_empty());
            let before = by_id.get(&fitted.id);
            if hooks().next().is_none() || before.is_some_and(|it| has_same_objects(it, fitted)) {
                continue;
            }
            for moment in [Moment::Pre, Moment::Post] {
                let phase = moment.phase(before.is_none());
                let due = hooks().filter(|it| it.hook.iter().any(|own| own == phase));
                self.hooks.extend(due.map(|it| HookToRun {
                    id: it.id.clone(),
                    phase: phase.into(),
                }));
            }
        }
        let runs: HashSet<&String> = self.hooks.iter().map(|it| &it.id).collect();
        self.pending.retain(|it| !runs.contains(&it.id));
    }
}

fn has_same_objects(old: &FittedOperand, new: &FittedOperand) -> bool {
    let before: HashMap<_, _> = old.objects.iter().map(|it| (it.id(), &it.root)).collect();
    before.len() == new.objects.len()
        && (new.objects.iter()).all(|it| before.get(&it.id()) == Some(&&it.root))
}
