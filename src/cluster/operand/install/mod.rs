//! Bringing one Operand's objects in line with its plan.
//!
//! Guarantees:
//! - No object is written until all have been read and checked, so a fault found by then changes nothing.
//! - The revision, the Inventory and the status are stored before the objects that they cover, so a crash orphans nothing.
//! - Nothing is pruned unless every planned object has been applied.

mod hooks;
mod pacing;
mod progress;
mod report;
mod sequence;

use super::course::{Course, Step, Wait};
use super::desired::Desired;
use super::fleet::Operands;
use super::inventory::Recorder;
use super::managed::{ManagedObject, SyncState};
use super::outcome::Outcome;
use super::owner::describe_other;
use super::prune::{self, Pruner, StaleObject};
use super::stored::LiveOperand;
use super::{revisions, rollout};
use crate::cluster::api::{Failure, Reply};
use crate::cluster::conditions::Readiness;
use crate::cluster::health::has_health;
use crate::cluster::pacing::Progress;
use crate::cluster::protocol::{ApiCall, Verb};
use crate::cluster::runtime::{Runtime, each};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{HooksStatus, InventoryEntry, OperandStatus, RolloutStatus};
use crate::object::Id;
use SyncState::{OutOfSync, Shared, Synced, Unprotected, Unread};
use sequence::Hold;
use std::collections::{BTreeMap, BTreeSet};

/// How far the work had come when it stopped to report.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reached {
    /// No planned object has been read.
    Nothing,
    Checks,
    Apply,
    /// The rest waits for a hook or a component.
    Hold,
    Prune,
}

pub(super) struct Install<'a> {
    fleet: &'a Operands,
    runtime: &'a Runtime,
    operand: LiveOperand,
    desired: Desired,
    stale: Vec<StaleObject>,
    recorder: Recorder,
    /// The status that the pass began with, and the one that the cluster has now.
    initial: OperandStatus,
    stored: OperandStatus,
    step: Step,
    /// It is not the Operand's turn for the latest revision.
    wait: Option<Wait>,
    is_latest: bool,
    /// How it stands if it holds a slot, once that has been observed.
    held: Option<Progress>,
    /// What is stored for the pacing once the checks have passed.
    rollout: RolloutStatus,
    hooks: Option<HooksStatus>,
    hold: Option<Hold>,
}

impl<'a> Install<'a> {
    pub fn new(
        fleet: &'a Operands,
        operand: LiveOperand,
        status: OperandStatus,
        Course {
            mut desired,
            step,
            wait,
            is_latest,
        }: Course,
    ) -> Self {
        let runtime = &*fleet.runtime;
        let mut recorded: BTreeMap<&str, &InventoryEntry> = status
            .inventory
            .iter()
            .map(|it| (it.id.as_str(), it))
            .collect();
        let is_edited = status
            .rollout
            .as_ref()
            .is_some_and(|last| last.generation != operand.edition);
        let is_soaking =
            |last: &RolloutStatus| last.complete && rollout::must_soak(last, desired.pace);
        let is_soaking = status.rollout.as_ref().is_some_and(is_soaking);
        for object in &mut desired.objects {
            object.is_held =
                (object.component).is_some_and(|it| desired.dependencies.level(it) > 0);
            if object.hook.is_some() {
                object.state = Synced;
            }
            object.must_be_read = is_soaking && has_health(&object.id);
            if let Some(entry) = recorded.remove(object.id.to_string().as_str()) {
                object.restore(entry, is_edited, runtime.now());
            }
        }
        let unrecorded = desired
            .deletions
            .iter()
            .filter(|entry| !recorded.contains_key(entry.id.as_str()));
        let stale = recorded
            .values()
            .copied()
            .chain(unrecorded)
            .cloned()
            .filter_map(StaleObject::new)
            .collect();
        let (recorder, rollout) = (
            Recorder::new(&runtime.store(), &operand, &status),
            RolloutStatus::default(),
        );
        Self {
            fleet,
            runtime,
            operand,
            desired,
            stale,
            recorder,
            hooks: status.hooks.clone(),
            hold: None,
            stored: status.clone(),
            initial: status,
            step,
            wait,
            is_latest,
            held: None,
            rollout,
        }
    }

    pub async fn run(mut self, outcome: &mut Outcome) -> Result<(), Failure> {
        let reached = self.advance().await;
        outcome.events = self.change_events();
        self.report(reached?, outcome).await
    }

    async fn advance(&mut self) -> Result<Reached, Failure> {
        // Objects that are installed need their Inventory, even if the plan is blocked.
        self.recorder
            .record(self.runtime, &self.operand, &self.initial)
            .await?;
        if self.is_blocked() || matches!(self.step, Step::Rest(_) | Step::Halt) {
            return Ok(Reached::Nothing);
        }
        if !self.check().await? || !self.save_revision().await? {
            return Ok(Reached::Checks);
        }
        self.rollout = self.begin_rollout();
        self.hold = self.begin_hooks().await?.map(|object| Hold {
            object,
            reason: "the change waits for this hook of an earlier one; delete it to go on".into(),
        });
        if !self.announce().await? {
            return Ok(Reached::Checks);
        }
        if !self.apply().await? {
            return Ok(Reached::Apply);
        }
        if self.hold.is_some() {
            self.follow_rollout().await?;
            return Ok(Reached::Hold);
        }
        self.finish_hooks().await?;
        self.prune().await?;
        self.follow_rollout().await?;
        Ok(Reached::Prune)
    }

    /// Status never names a revision that is not stored. Returns whether it is.
    async fn save_revision(&mut self) -> Result<bool, Failure> {
        let (Some(snapshot), revision) =
            (self.desired.snapshot.take(), &self.desired.rollout.shared)
        else {
            return Ok(true);
        };
        if let Some(mut record) = self.record().filter(|it| !it.revisions.contains(revision)) {
            record.revisions.push(revision.clone());
        }
        let fault = revisions::save(self.runtime, &snapshot, revision).await?;
        self.desired.diagnostics.extend(fault);
        Ok(!self.is_blocked())
    }

    fn is_blocked(&self) -> bool {
        has_errors(&self.diagnostics())
    }

    /// Reads the objects, and has the server try the change. It changes only metadata. Returns whether all is well.
    async fn check(&mut self) -> Result<bool, Failure> {
        let faults = match self.uninstall_fault().await? {
            None => self.desired.owner.account.check(self.runtime).await?,
            fault => fault,
        };
        self.desired.diagnostics.extend(faults);
        self.sync(&[Unread], None).await?;
        let Desired { objects, owner, .. } = &mut self.desired;
        let hooks = objects.iter_mut().filter(|it| it.hook.is_some());
        each(hooks, async |it| it.observe_hook(self.runtime, owner).await).await?;
        if !self.is_blocked() {
            self.refuse_contested().await;
        }
        // Becoming the manager of the fields that the apply has to remove, and protecting data.
        self.sync(&[Unread, Unprotected, Shared], None).await?;
        let objects = &self.desired.objects;
        // A first install has nothing running that half an apply could harm.
        if !self.is_blocked() && objects.iter().any(ManagedObject::exists) {
            // If an object's CRD changes too, the server would check the object against the old schema.
            let changed: Vec<_> = objects
                .iter()
                .filter(|object| object.state == OutOfSync)
                .collect();
            let redefined: BTreeSet<String> = changed
                .iter()
                .filter_map(|it| it.defined_group())
                .map(String::from)
                .collect();
            let Desired { objects, owner, .. } = &mut self.desired;
            let tried = objects
                .iter_mut()
                .filter(|it| it.state == OutOfSync && !redefined.contains(&*it.id.group));
            each(tried, async |object| {
                object.dry_run(self.runtime, owner).await
            })
            .await?;
        }
        Ok(!self.is_blocked())
    }

    /// Takes the objects at these positions, or all, out of these states. After an error it does nothing.
    async fn sync(
        &mut self,
        states: &[SyncState],
        only: Option<&BTreeSet<usize>>,
    ) -> Result<(), Failure> {
        if self.is_blocked() {
            return Ok(());
        }
        let Desired { objects, owner, .. } = &mut self.desired;
        let due = objects.iter_mut().enumerate().filter_map(|(position, it)| {
            (states.contains(&it.state) && only.is_none_or(|only| only.contains(&position)))
                .then_some(it)
        });
        each(due, async |object| {
            object.advance(states, self.runtime, owner).await
        })
        .await
    }

    /// A configuration that goes with the system namespace must not be taken for a return to the defaults.
    async fn uninstall_fault(&self) -> Result<Option<Diagnostic>, Failure> {
        if !self.desired.lacks_shared_input || self.initial.rollout.is_none() || self.is_same_plan()
        {
            return Ok(None);
        }
        let namespace = Id::new("", "Namespace", "", &self.runtime.setup.system_namespace);
        let reply = self
            .runtime
            .call(ApiCall::new(Verb::Get, &namespace, "v1"))
            .await?;
        let message = "Fitout's own namespace is being deleted, so nothing is changed";
        Ok(matches!(reply, Reply::Object(it) if it.is_deleted())
            .then(|| Diagnostic::error(Code::ApiUnavailable, message)))
    }

    fn is_same_plan(&self) -> bool {
        self.initial
            .rollout
            .as_ref()
            .is_some_and(|last| last.revision == self.desired.rollout.revision)
    }

    /// An object that exists has an owner or has none, and either settles whose it is. So only new ones are looked into.
    async fn refuse_contested(&mut self) {
        let recorded: BTreeSet<&str> = self
            .stored
            .inventory
            .iter()
            .map(|entry| entry.id.as_str())
            .collect();
        let missing = self
            .desired
            .objects
            .iter()
            .filter(|object| object.state != Synced && !object.exists());
        let new: BTreeSet<Id> = missing
            .filter_map(|it| Id::parse(&it.entry().id))
            .filter(|id| !recorded.contains(&*id.to_string()))
            .collect();
        if new.is_empty() {
            return;
        }
        let conflicts = self.fleet.conflicts(&self.operand.id, &new).await;
        for object in &mut self.desired.objects {
            if let Some(other) = conflicts.get(&object.id) {
                let message = format!(
                    "{} is also rendered for {}",
                    object.id.label(),
                    describe_other(other, &self.operand.id)
                );
                object.fail(
                    Diagnostic::error(Code::ObjectContested, message)
                        .help("delete one of the two Operands"),
                );
            }
        }
    }

    /// Lists in the Inventory, and then in status, every object that may exist from here on. Returns whether it has.
    async fn announce(&mut self) -> Result<bool, Failure> {
        let is_pending = |it: &ManagedObject| it.state != Synced || self.is_ever_due(it);
        if self.desired.objects.iter().any(is_pending) {
            self.record_plan().await?;
        }
        Ok(self.recorder.fault.is_none())
    }

    /// What follows counts on this being stored.
    async fn save_progress(&mut self) -> Result<(), Failure> {
        self.record_plan().await?;
        let fault = self.recorder.fault.as_ref();
        fault.map_or(Ok(()), |fault| Err(fault.message.clone().into()))
    }

    async fn record_plan(&mut self) -> Result<(), Failure> {
        let mut status = self.status_with_inventory(Reached::Apply);
        self.recorder
            .record(self.runtime, &self.operand, &status)
            .await?;
        if self.recorder.fault.is_none() && status != self.stored {
            Readiness::applying().write(
                &mut status,
                self.operand.metadata.generation,
                self.runtime.now(),
            );
            self.store(status).await?;
        }
        Ok(())
    }

    async fn prune(&mut self) -> Result<(), Failure> {
        let (runtime, Desired { objects, owner, .. }) = (self.runtime, &self.desired);
        let is_planned = &|uid: &str| objects.iter().any(|object| object.uid() == Some(uid));
        let waits = &|since: &str| prune::is_within_grace_period(since, runtime.now());
        Pruner {
            runtime,
            account: &owner.account,
            operand: &owner.id,
            is_planned,
            waits,
        }
        .prune(&mut self.stale)
        .await
    }

    async fn store(&mut self, status: OperandStatus) -> Result<(), Failure> {
        if status != self.stored || self.operand.has_old_status {
            self.operand.set_status(self.runtime, &status).await?;
            self.stored = status;
            self.record()
                .into_iter()
                .for_each(|mut record| record.reported_at = self.runtime.now());
        }
        Ok(())
    }

    fn record(&self) -> Option<std::cell::RefMut<'a, super::fleet::Record>> {
        self.fleet
            .record(&self.operand.id, &self.operand.metadata.uid)
    }
}
