//! What an install reports: the Operand's status, its events, and the outcome for the scheduler.

use super::{Install, Phase, Reached};
use crate::controller::api::ObjectRef;
use crate::controller::conditions::{Readiness, summarise};
use crate::controller::health::Health;
use crate::controller::outcome::{OperandEvent, PassOutcome};
use crate::controller::pass::managed::{ManagedObject, SyncState};
use crate::controller::pass::next::Next;
use crate::controller::pass::prune::{self, PruneState, StaleObject};
use crate::controller::watch::is_watched;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::OperandStatus;
use crate::rollout::{RolloutSlot, RolloutTurn, slot_of};
use std::collections::BTreeSet;

/// How soon a missing ConfigMap that no watch covers is looked for again, in milliseconds.
const SOURCE_POLL: i64 = 5000;

impl Install {
    pub(super) fn diagnostics(&self) -> Vec<Diagnostic> {
        let objects = &self.desired.objects;
        let is_undefined = |object: &&ManagedObject| {
            object.state == SyncState::Unserved && !objects.iter().any(|crd| crd.defines(&object.target))
        };
        let unserved = objects.iter().filter(is_undefined).map(|ManagedObject { target, .. }| {
            let message = format!("cannot apply {target}: the cluster has no such kind in {}", target.api_version());
            Diagnostic::error(Code::KindNotServed, message).help("install its CustomResourceDefinition first")
        });
        let of_objects = objects.iter().filter_map(|object| object.diagnostic.as_ref());
        let known = self
            .desired
            .diagnostics
            .iter()
            .chain(of_objects)
            .chain(prune::failures(&self.stale))
            .chain(&self.recorder.fault);
        known.cloned().chain(unserved).collect()
    }

    /// The status to store before any object is written. `None` if the stored one covers them all already.
    pub(super) fn status_before_apply(&self) -> Option<OperandStatus> {
        let mut status = self.status_with_inventory(Reached::Apply);
        if status == self.stored {
            return None;
        }
        Readiness::applying().write(&mut status, self.operand.generation, self.now);
        Some(status)
    }

    /// The stored status, with the new revision and every object that may exist from here on.
    pub(super) fn status_with_inventory(&self, reached: Reached) -> OperandStatus {
        let is_pruned = |object: &StaleObject| reached == Reached::Prune && object.state.is_settled();
        // An object that the manifests ask to have removed is never added to the inventory.
        let recorded: BTreeSet<&str> = self.initial.inventory.iter().map(|entry| entry.id.as_str()).collect();
        let remaining = self.stale.iter().filter(|object| !is_pruned(object) && recorded.contains(&*object.entry.id));
        let planned = self.desired.objects.iter().map(ManagedObject::entry);
        OperandStatus {
            inventory: planned.chain(remaining.map(|object| object.entry.clone())).collect(),
            service_account: Some(self.desired.account.name().to_owned()),
            capabilities: self.desired.summary.capabilities.clone(),
            rollout: Some(self.rollout.clone()),
            ..self.stored.clone()
        }
    }

    pub(super) fn healths(&self) -> Vec<(Health, &ObjectRef)> {
        let terminating = prune::terminating(&self.stale)
            .map(|target| (Health::Progressing("it is no longer planned, and waits for its finalizer".into()), target));
        self.desired.objects.iter().map(|object| (object.health(), &object.target)).chain(terminating).collect()
    }

    /// The final status, and the part of the outcome that does not depend on whether storing it succeeds.
    pub(super) fn report(&self, reached: Reached) -> (OperandStatus, PassOutcome) {
        let mut diagnostics = self.diagnostics();
        diagnostics.extend(self.desired.objects.iter().flat_map(ManagedObject::findings));
        let mut status = match reached {
            Reached::Nothing | Reached::Checks => self.stored.clone(),
            Reached::Apply | Reached::Prune => self.status_with_inventory(reached),
        };
        let healths = self.healths();
        // A pod that is failing says more than a workload that merely waits for it.
        let explained = self.desired.objects.iter().filter_map(|it| Some((it.explained_health()?, &it.target)));
        let explained = explained.min_by(|(a, _), (b, _)| b.cmp(a));
        let worst = healths.iter().min_by(|(a, _), (b, _)| b.cmp(a));
        let is_failed = |found: Option<&(Health, _)>| matches!(found, Some((Health::Failed(_), _)));
        let worst = explained.as_ref().filter(|it| is_failed(Some(it)) || !is_failed(worst)).or(worst);
        let readiness = Readiness::of_faults(&diagnostics)
            .or_else(|| Readiness::of_turn(self.turn.as_ref()?))
            .unwrap_or_else(|| Readiness::of_health(worst));
        let mut verdict = None;
        if reached == Reached::Prune {
            self.desired.describe(&mut status);
            let rollout = status.rollout.get_or_insert_default();
            let has_soaked = self.observe(rollout);
            let has_relapsed = rollout.holds_place && !self.rollout.holds_place;
            verdict = (has_soaked || has_relapsed).then(|| (self.desired.change.clone(), has_soaked));
        }
        status.diagnostics = summarise(&diagnostics);
        readiness.write(&mut status, self.operand.generation, self.now);

        let must_poll =
            healths.iter().any(|(health, target)| *health != Health::Ready && !is_watched(target, &self.setup));
        let next_look =
            self.next_look(&status).into_iter().chain(self.desired.awaits_source.then_some(self.now + SOURCE_POLL));
        let outcome = PassOutcome {
            look_again_after: next_look.min().and_then(|at| (at - self.now).try_into().ok()),
            verdict,
            metrics: readiness.state.into(),
            retry: self.desired.retry || must_poll || (reached != Reached::Nothing && has_errors(&diagnostics)),
            events: [self.change_events(reached), readiness.events(&self.initial, &status)].concat(),
            ..PassOutcome::default()
        };
        (status, outcome)
    }

    fn change_events(&self, reached: Reached) -> Vec<OperandEvent> {
        let written = self.desired.objects.iter().filter(|object| object.written).map(|object| &object.target);
        let mut events = Vec::from_iter(OperandEvent::about("Applied", "applied", written));
        if reached == Reached::Prune {
            let deleted = self.stale.iter().filter(|object| object.state == PruneState::Deleted);
            let kept = self.stale.iter().filter(|it| it.state == PruneState::Kept);
            events.extend(OperandEvent::about("Pruned", "deleted", deleted.map(|object| &object.target)));
            events.extend(OperandEvent::about("Kept", "no longer planned, but kept:", kept.map(|it| &it.target)));
        }
        events
    }

    pub(super) fn finish(&mut self) -> Next {
        let mut outcome = match &mut self.phase {
            Phase::Reporting(outcome) => std::mem::take(outcome),
            _ => PassOutcome::default(),
        };
        // After a failed write the cluster may have either status, so a slot that either of them holds is kept.
        let slot = match (slot_of(&self.stored), slot_of(&self.initial)) {
            (stored, initial) if self.failure.is_some() && stored != RolloutSlot::Held && initial.is_held() => initial,
            (stored, _) => stored,
        };
        outcome.slot = match &self.turn {
            Some(waiting @ RolloutTurn::Wait { .. }) => slot.after(self.demand(), waiting),
            _ => slot,
        };
        outcome.failure = self.failure.take();
        outcome.retry |= outcome.failure.is_some() || self.recorder.fault.is_some();
        let objects = &self.desired.objects;
        let is_same_plan =
            self.initial.rollout.as_ref().is_some_and(|last| last.revision == self.desired.rollout.revision);
        outcome.repaired = is_same_plan && objects.iter().any(|object| object.written);
        outcome.recheck_at.clone_from(&self.desired.recheck_at);
        outcome.metrics.next_expiry = self.stored.bundle.as_ref().and_then(|bundle| bundle.next_expiry.clone());
        outcome.metrics.lapsed_overrides = self.stored.lapsed_overrides.len();
        let seen = |object: &ManagedObject| Some((object.target.id.clone(), object.resource_version()?.to_owned()));
        outcome.seen = objects.iter().filter_map(seen).collect();
        Next::Finish(outcome)
    }
}
