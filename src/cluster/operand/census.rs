//! How a Blueprint's Operands stand together, for its status.

use super::fleet::Operands;
use crate::cluster::conditions::State;
use crate::cluster::pacing::Progress;
use crate::model::BlueprintRollout;

impl Operands {
    /// Whether an Operand fails with a shared change.
    pub(super) fn has_stopped(&self, blueprint: &str) -> bool {
        self.lines.borrow().get(blueprint).is_some_and(|line| {
            let mut holders = line.slots.holders.values();
            holders.any(|it| it.progress.is_failing() || it.progress == Progress::Stuck)
        })
    }

    /// `None` after a restart, until each has had a pass.
    pub fn rollout_of(&self, blueprint: &str) -> Option<BlueprintRollout> {
        let (records, lines) = (self.records.borrow(), self.lines.borrow());
        let (line, mut rollout) = (lines.get(blueprint), BlueprintRollout::default());
        for (id, record) in records.iter().filter(|(_, it)| it.blueprint == blueprint) {
            let is_unplanned = line.is_some_and(|it| it.spread.unplanned.contains(id));
            let count = match record.state {
                None if is_unplanned && self.runtime.queue().failures(id) == 0 => return None,
                Some(State::Removed) => continue,
                Some(State::Blocked) => &mut rollout.stalled,
                Some(State::Waiting) => &mut rollout.waiting,
                Some(State::Ready) if !is_unplanned => &mut rollout.ready,
                _ => &mut rollout.progressing,
            };
            *count += 1;
            rollout.operands += 1;
        }
        let holders = || line.iter().flat_map(|it| it.slots.holders.values());
        let state = if self.has_stopped(blueprint) {
            "Stopped"
        } else if rollout.progressing > 0 || holders().any(|it| it.progress.is_moving()) {
            "Progressing"
        } else if rollout.waiting > 0 {
            "Waiting"
        } else if rollout.stalled > 0 {
            "Stalled"
        } else {
            "Complete"
        };
        rollout.state = state.into();
        Some(rollout)
    }
}
