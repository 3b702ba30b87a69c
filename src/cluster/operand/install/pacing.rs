//! What an install tells the pacing: the trial that it begins, how its pods stand, and whether it holds a slot.

use super::Install;
use crate::cluster::operand::course::Step;
use crate::cluster::operand::managed::ManagedObject;
use crate::cluster::operand::rollout::{self, Seen, held_trial, holder_of, last_rollout};
use crate::cluster::pacing::{Progress, WAY_ON};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{RolloutChange, RolloutStatus};
use crate::object::digest;

impl Install<'_> {
    pub(super) fn begin_rollout(&self) -> RolloutStatus {
        let taken = match &self.step {
            Step::Take(trial) => Some(trial.clone()),
            _ => None,
        };
        let is_kept = taken.is_none();
        let mut next = rollout::begin(&self.initial, self.desired.rollout.clone(), taken);
        if let (Some(trial), Some(last)) = (&mut next.trial, &self.initial.rollout)
            && is_kept
            && next.holds_place
        {
            let line = &mut *self.fleet.line(&self.operand.blueprint);
            (self.desired).renew(trial, &last.shared, &mut line.slots.proofs, &line.spread);
        }
        next
    }

    pub(super) fn awaits_proof(&self) -> bool {
        let line = self.fleet.line(&self.operand.blueprint);
        let mut changes = self.rollout.trial.iter().flat_map(|trial| &trial.changes);
        changes.any(|change| !line.slots.proofs.is_proven(&change.key))
    }

    pub(super) fn observe(&mut self) {
        let objects = &self.desired.objects;
        let generations: Vec<String> = objects
            .iter()
            .filter_map(ManagedObject::workload_generation)
            .collect();
        let trial = self.rollout.trial.as_ref();
        let mut line = self.fleet.line(&self.operand.blueprint);
        let seen = Seen {
            progress: self.progress(),
            is_broken: self.is_broken(),
            workloads: digest(&generations.join(" ")),
            recovered_at: objects.iter().filter_map(ManagedObject::recovered_at).max(),
            ran: (trial.map(|it| self.desired.keys_of(it, ManagedObject::has_run)))
                .unwrap_or_default(),
            has_latest_revision: self.is_latest && self.record().is_some_and(|it| !it.is_outdated),
            has_old_pods: objects.iter().any(ManagedObject::has_old_pods),
            others_wait: line.spread.is_any_wanting(),
        };
        let (pace, now) = (self.desired.pace, self.runtime.now());
        self.held = rollout::observe(&mut self.rollout, seen, &mut line.slots.proofs, pace, now);
    }

    pub(super) fn unproven_note(&self) -> Option<Diagnostic> {
        let message = "it keeps its slot, as no working pod and no Job has proven its change yet";
        (self.held == Some(Progress::Idle) && self.awaits_proof())
            .then(|| Diagnostic::note(Code::ChangeUnproven, message).help(WAY_ON))
    }

    /// Must follow the write of the status, so that a restart finds every holder.
    pub(super) fn update_line(&self) {
        let (id, mut line) = (&self.operand.id, self.fleet.line(&self.operand.blueprint));
        let before = line.slots.holders.remove(id);
        let stored = last_rollout(&self.stored);
        let has_plan = stored.is_some_and(|it| it.revision == self.desired.rollout.revision);
        if let Some(trial) = held_trial(&self.stored) {
            let progress =
                (self.held.or(before.map(|it| it.progress))).unwrap_or(Progress::RollingOut);
            // One that is blocked takes no newer change, and nothing will be seen of this one.
            let is_blocked = !self.desired.is_valid();
            let progress = if is_blocked && progress.is_moving() {
                Progress::Stuck
            } else {
                progress
            };
            let mut holder = holder_of(trial, progress);
            holder.is_behind =
                progress != Progress::Idle && !is_blocked && (self.wait.is_some() || !has_plan);
            // What it has yet to prove is probably in the revision that it waits for, too.
            let is_open =
                |it: &RolloutChange| !it.is_image() && !line.slots.proofs.is_proven(&it.key);
            if let Some(wait) = &self.wait
                && !trial.extra
                && trial.changes.iter().any(is_open)
            {
                let coming = wait.changes.iter().filter(|it| !it.is_image());
                holder.earlier.extend(coming.map(|it| it.key.clone()));
            }
            line.slots.holders.insert(id.clone(), holder);
        }
        line.spread.unaffected.remove(id);
        let Some(stored) = stored.filter(|_| has_plan && self.wait.is_none()) else {
            return;
        };
        line.spread.want_nothing(id);
        if !self.is_latest {
            line.spread.unaffected.insert(id.clone());
        } else if stored.complete && !stored.holds_place && line.spread.working.is_none() {
            line.spread.working = Some(stored.shared.clone());
        }
    }

    /// Whether the pass has changed what the Operand would ask the line for.
    pub(super) fn must_ask_again(&self) -> bool {
        let (Some(after), before) = (last_rollout(&self.stored), last_rollout(&self.initial))
        else {
            return false;
        };
        let standing =
            |it: &RolloutStatus| (it.never_ready, it.failed, it.holds_place, it.complete);
        !self.is_latest && before.is_none_or(|before| standing(before) != standing(after))
    }
}
