//! What an install reports: the Operand's status, its events, and when to look again.

use super::sequence::Hold;
use super::{Install, Reached};
use crate::cluster::api::Failure;
use crate::cluster::conditions::{Readiness, State, summarise};
use crate::cluster::events::ObjectEvent;
use crate::cluster::health::Health;
use crate::cluster::operand::course::Step;
use crate::cluster::operand::managed::{ManagedObject, SyncState, is_watched};
use crate::cluster::operand::outcome::{Outcome, StatusValues};
use crate::cluster::operand::prune::{self, PruneState, StaleObject};
use crate::cluster::operand::running::describe_next;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::OperandStatus;
use crate::object::Id;
use std::collections::BTreeSet;

/// How soon a missing ConfigMap that no watch covers is looked for again, in milliseconds.
const SOURCE_POLL: i64 = 5000;

impl Install<'_> {
    pub(super) fn diagnostics(&self) -> Vec<Diagnostic> {
        let objects = &self.desired.objects;
        let is_undefined = |object: &&ManagedObject| {
            // A component that it waits for may bring its CRD.
            object.state == SyncState::Unserved
                && !object.is_held
                && objects
                    .iter()
                    .all(|crd| crd.defined_group() != Some(&object.id.group))
        };
        let unserved = objects.iter().filter(is_undefined).map(|object| {
            let message = format!(
                "cannot apply {}: the cluster has no such kind in {}",
                object.id.label(),
                object.api_version()
            );
            Diagnostic::error(Code::KindNotServed, message)
                .help("install its CustomResourceDefinition first")
        });
        let of_objects = objects
            .iter()
            .filter_map(|object| object.diagnostic.as_ref());
        let known = self
            .desired
            .diagnostics
            .iter()
            .chain(of_objects)
            .chain(prune::failures(&self.stale))
            .chain(&self.recorder.fault);
        known.cloned().chain(unserved).collect()
    }

    /// The stored status, with the new revision and every object that may exist from here on.
    pub(super) fn status_with_inventory(&self, reached: Reached) -> OperandStatus {
        let is_pruned =
            |object: &StaleObject| reached == Reached::Prune && object.state.is_settled();
        // An object that the manifests ask to have removed is never added to the inventory.
        let recorded: BTreeSet<&str> = self
            .stored
            .inventory
            .iter()
            .map(|entry| entry.id.as_str())
            .collect();
        let remaining = self
            .stale
            .iter()
            .filter(|object| !is_pruned(object) && recorded.contains(&*object.entry.id));
        let may_exist = |it: &&ManagedObject| {
            it.hook.is_none() || it.entry().uid.is_some() || self.is_ever_due(it)
        };
        let planned = (self.desired.objects.iter().filter(may_exist)).map(ManagedObject::entry);
        OperandStatus {
            inventory: planned
                .chain(remaining.map(|object| object.entry.clone()))
                .collect(),
            service_account: Some(self.desired.owner.account.name().to_owned()),
            capabilities: self.desired.summary.capabilities.clone(),
            rollout: Some(self.rollout.clone()),
            hooks: self.hooks.clone(),
            ..self.stored.clone()
        }
    }

    pub(super) fn healths(&self) -> Vec<(Health, &Id)> {
        let terminating = prune::terminating(&self.stale).map(|target| {
            (
                Health::Progressing("it is no longer planned, and waits for its finalizer".into()),
                target,
            )
        });
        self.desired
            .objects
            .iter()
            .map(|object| (object.health(), &object.id))
            .chain(terminating)
            .chain(
                self.silent_hold()
                    .map(|it| (Health::Progressing(it.reason.clone()), &it.object)),
            )
            .collect()
    }

    /// The hold, unless the health of what it waits for shows it.
    pub(super) fn silent_hold(&self) -> Option<&Hold> {
        let hold = self.hold.as_ref()?;
        let awaited = self.desired.objects.iter().find(|it| it.id == hold.object);
        awaited
            .is_none_or(|it| it.health() == Health::Ready)
            .then_some(hold)
    }

    fn is_edit_waiting(&self) -> bool {
        let last = self.stored.rollout.as_ref();
        !matches!(self.step, Step::Keep)
            && last.is_some_and(|it| it.generation != self.operand.edition)
    }

    fn readiness(&self, diagnostics: &[Diagnostic]) -> Readiness {
        let healths = self.healths();
        // A pod that is failing says more than a workload that merely waits for it.
        let explained = self
            .desired
            .objects
            .iter()
            .filter_map(|it| Some((it.explained_health()?, &it.id)));
        let explained = explained.min_by(|(a, _), (b, _)| b.cmp(a));
        let worst = healths.iter().min_by(|(a, _), (b, _)| b.cmp(a));
        let is_failed = |found: Option<&(Health, _)>| matches!(found, Some((Health::Failed(_), _)));
        let worst = explained
            .as_ref()
            .filter(|it| is_failed(Some(it)) || !is_failed(worst))
            .or(worst);
        let own = match (Readiness::of_health(worst), &self.hold) {
            (own, Some(hold)) if !own.message.ends_with(&hold.reason) => {
                match worst.is_some_and(|(_, id)| **id == hold.object) {
                    true => own.and(&hold.reason),
                    false => own.and(&format!("{}: {}", hold.object.label(), hold.reason)),
                }
            }
            (own, _) => own,
        };
        let is_applied = matches!(self.step, Step::Keep);
        Readiness::of_faults(diagnostics).unwrap_or_else(|| match &self.wait {
            None => own,
            Some(_) if is_applied && own.state == State::Blocked => own,
            Some(wait) if is_applied && own.state != State::Ready => {
                wait.readiness.and(&format!("meanwhile, {}", own.message))
            }
            Some(wait) if self.is_edit_waiting() => wait
                .readiness
                .and("its own edit needs that change, and waits too"),
            Some(wait) => wait.readiness.clone(),
        })
    }

    /// Stores the final status. The slot is given back only then, so a restart finds every holder.
    pub(super) async fn report(
        &mut self,
        reached: Reached,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let is_applied = matches!(reached, Reached::Hold | Reached::Prune);
        if is_applied {
            self.observe();
        }
        let mut diagnostics = self.diagnostics();
        diagnostics.extend(self.hook_failure());
        diagnostics.extend(self.unproven_note());
        diagnostics.extend(
            self.desired
                .objects
                .iter()
                .flat_map(ManagedObject::findings),
        );
        let readiness = self.readiness(&diagnostics);
        let mut status = match reached {
            Reached::Nothing | Reached::Checks => self.stored.clone(),
            Reached::Apply | Reached::Hold | Reached::Prune => self.status_with_inventory(reached),
        };
        if is_applied {
            self.desired.describe(&mut status);
        }
        if let Some(wait) = &self.wait {
            describe_next(&mut status, &wait.next);
        }
        // Otherwise its author's next edit would pass for one that brings no shared change.
        if let (Step::Halt, Some(rollout)) = (&self.step, &mut status.rollout) {
            rollout.shared.clear();
        }
        status.diagnostics = summarise(&diagnostics);
        readiness.write(
            &mut status,
            self.operand.metadata.generation,
            self.runtime.now(),
        );

        self.recorder
            .record(self.runtime, &self.operand, &status)
            .await?;
        // Status must never be ahead of the Inventory.
        if let Some(fault) = self
            .recorder
            .fault
            .as_ref()
            .filter(|_| status.inventory != self.stored.inventory)
        {
            return Err(fault.message.clone().into());
        }
        self.store(status).await?;
        outcome.state = readiness.state;
        // A resource must not show the address of a Service that a held change has yet to create.
        let is_new = self
            .initial
            .rollout
            .as_ref()
            .is_none_or(|it| it.never_ready);
        outcome.values = Some(match reached == Reached::Prune || is_new {
            true => std::mem::take(&mut self.desired.status_values),
            false => StatusValues::new(),
        });
        outcome
            .events
            .extend(readiness.events(&self.initial, &self.stored));
        outcome.requeue.retry = reached != Reached::Nothing && has_errors(&diagnostics);
        self.schedule(outcome);
        Ok(())
    }

    fn schedule(&self, outcome: &mut Outcome) {
        let (objects, id) = (&self.desired.objects, &self.operand.id);
        let is_unreported = |it: &ManagedObject| {
            it.health() != Health::Ready && !is_watched(&it.id, &self.runtime.store())
        };
        let must_poll =
            objects.iter().any(is_unreported) || prune::terminating(&self.stale).next().is_some();
        outcome.requeue.retry |= must_poll || self.desired.retry || self.recorder.fault.is_some();
        let source = self
            .desired
            .awaits_source
            .then_some(self.runtime.now() + SOURCE_POLL);
        let looks = [
            self.next_look(&self.stored),
            source,
            self.desired.recheck_at,
            self.wait.as_ref().and_then(|wait| wait.look_again_at),
        ];
        looks
            .into_iter()
            .flatten()
            .for_each(|at| outcome.look_again_at(at));
        outcome.is_in_line = self.wait.is_some();
        outcome.seen = match &self.step {
            Step::Rest(seen) => seen.clone(),
            _ => objects.iter().filter_map(ManagedObject::sighting).collect(),
        };
        let Some(mut record) = self.record() else {
            return;
        };
        self.update_line();
        if self.must_ask_again() {
            self.runtime.enqueue(id);
        }
        record.describe(&self.stored);
        // A change with hooks or dependencies takes several passes, and those repair nothing.
        let is_repair = |it: &ManagedObject| it.written && self.was_applied(it);
        if self.is_same_plan() && objects.iter().any(is_repair) {
            self.fleet.count_repair(id, &mut record);
        }
    }

    pub(super) fn change_events(&self) -> Vec<ObjectEvent> {
        let written = self
            .desired
            .objects
            .iter()
            .filter(|object| object.written)
            .map(|object| &object.id);
        let stale = |state| {
            self.stale
                .iter()
                .filter(move |object| object.state == state)
                .map(|object| &object.id)
        };
        let events = [
            ObjectEvent::about("Applied", "applied", written),
            ObjectEvent::about("Pruned", "deleted", stale(PruneState::Deleted)),
            ObjectEvent::about(
                "Kept",
                "no longer planned, but kept:",
                stale(PruneState::Kept),
            ),
        ];
        events.into_iter().flatten().collect()
    }
}
