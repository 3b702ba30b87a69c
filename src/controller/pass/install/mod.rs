//! The work that brings one Operand's objects in line with its plan.
//!
//! It goes through each [`Phase`] in order. After an error, or when it is not the Operand's turn, it goes straight to
//! `Reporting`.
//!
//! Guarantees:
//! - No object is written until all have been read and checked, so a fault found by then changes nothing.
//! - The Inventory and the status are stored before the objects that they cover, so a crash orphans nothing.
//! - Nothing is pruned unless every planned object has been applied.

mod pacing;
mod report;

use super::desired::Desired;
use super::managed::{ManagedObject, SyncState};
use super::next::Next;
use super::operand::{LiveOperand, write_failure};
use super::prune::{self, StaleObject};
use super::recorder::Recorder;
use crate::controller::api::{ApiCall, ObjectRef, Reply, Verb};
use crate::controller::order::stage;
use crate::controller::outcome::PassOutcome;
use crate::controller::owner::describe_other;
use crate::controller::protocol::{PassMessage, RivalClaim};
use crate::controller::watch::Setup;
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{InventoryEntry, OperandStatus, RolloutStatus};
use crate::rollout::RolloutTurn;
use std::collections::{BTreeMap, BTreeSet};

enum Phase {
    Starting,
    /// Objects that are installed need their Inventory, even if the plan is blocked.
    RestoringInventory,
    AwaitingTurn,
    /// A configuration that goes with the system namespace must not be taken for a return to the defaults.
    CheckingSystemNamespace,
    CheckingAccount,
    Reading,
    /// Asking whether another Operand plans an object that this one is about to create.
    CheckingRivals,
    /// Becoming the manager of the fields that the apply has to remove, and protecting data. This changes only metadata.
    TakingOver,
    DryRunning,
    /// Listing in the Inventory, and then in status, every object that may exist from here on.
    RecordingInventory,
    RecordingStatus,
    Applying,
    Pruning,
    ListingPods,
    /// Bringing the Inventory in line with this final status.
    RecordingResult(Box<OperandStatus>, PassOutcome),
    /// Storing the final status.
    Reporting(PassOutcome),
}

/// How far the work had come when it stopped to report.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reached {
    /// No planned object has been read.
    Nothing,
    Checks,
    Apply,
    Prune,
}

pub(super) struct Install {
    operand: LiveOperand,
    setup: Setup,
    now: i64,
    desired: Desired,
    stale: Vec<StaleObject>,
    recorder: Recorder,
    /// The status that the pass began with.
    initial: OperandStatus,
    /// The status that the cluster has, or will have once the call in flight is answered.
    stored: OperandStatus,
    /// The scheduler's answer.
    turn: Option<RolloutTurn>,
    /// What is stored for the pacing once the checks have passed.
    rollout: RolloutStatus,
    phase: Phase,
    /// Why a write to the Operand itself failed. That ends the pass.
    failure: Option<String>,
}

impl Install {
    pub fn new(
        operand: LiveOperand,
        status: OperandStatus,
        mut desired: Desired,
        has_inventory: bool,
        setup: &Setup,
        now: i64,
    ) -> Self {
        let mut recorded: BTreeMap<&str, &InventoryEntry> =
            status.inventory.iter().map(|entry| (entry.id.as_str(), entry)).collect();
        let is_edited = status.rollout.as_ref().is_some_and(|last| last.generation != operand.edition);
        for object in &mut desired.objects {
            if let Some(entry) = recorded.remove(object.target.id.as_str()) {
                object.restore(entry, is_edited, now);
            }
        }
        let unrecorded = desired.deletions.iter().filter(|entry| !recorded.contains_key(entry.id.as_str()));
        Self {
            stale: recorded.values().copied().chain(unrecorded).cloned().map(StaleObject::new).collect(),
            recorder: Recorder::new(&operand, has_inventory.then_some(&status), &setup.system_namespace),
            turn: None,
            rollout: RolloutStatus::default(),
            stored: status.clone(),
            initial: status,
            setup: setup.clone(),
            phase: Phase::Starting,
            failure: None,
            operand,
            desired,
            now,
        }
    }

    pub fn next(&mut self) -> Next {
        if self.failure.is_some() {
            return self.finish();
        }
        // These phases go on until they have nothing left to ask. The others ask once.
        if (self.is_recording()
            || matches!(self.phase, Phase::Reading | Phase::TakingOver | Phase::Applying | Phase::Pruning))
            && let Some(next) = self.request()
        {
            return next;
        }
        loop {
            let (reached, following) = match self.phase {
                Phase::Starting => (Reached::Nothing, Some(Phase::RestoringInventory)),
                Phase::RestoringInventory => (Reached::Nothing, self.unless_blocked(Phase::AwaitingTurn)),
                Phase::AwaitingTurn => (Reached::Nothing, self.unless_blocked(Phase::CheckingSystemNamespace)),
                Phase::CheckingSystemNamespace => (Reached::Checks, self.unless_blocked(Phase::CheckingAccount)),
                Phase::CheckingAccount => (Reached::Checks, self.unless_blocked(Phase::Reading)),
                Phase::Reading => (Reached::Checks, self.unless_blocked(Phase::CheckingRivals)),
                Phase::CheckingRivals => (Reached::Checks, self.unless_blocked(Phase::TakingOver)),
                Phase::TakingOver => (Reached::Checks, self.unless_blocked(Phase::DryRunning)),
                Phase::DryRunning => {
                    self.rollout = self.start_rollout();
                    (Reached::Checks, self.unless_blocked(Phase::RecordingInventory))
                }
                Phase::RecordingInventory => (Reached::Checks, self.unless_blocked(Phase::RecordingStatus)),
                Phase::RecordingStatus => (Reached::Apply, Some(Phase::Applying)),
                Phase::Applying if self.is_synced() => (Reached::Apply, self.unless_blocked(Phase::Pruning)),
                Phase::Applying => (Reached::Apply, None),
                Phase::Pruning => (Reached::Prune, Some(Phase::ListingPods)),
                Phase::ListingPods => (Reached::Prune, None),
                Phase::RecordingResult(..) => return self.store_result(),
                Phase::Reporting(_) => return self.finish(),
            };
            let next = match following {
                Some(phase) => {
                    self.phase = phase;
                    self.request()
                }
                None => {
                    let (status, outcome) = self.report(reached);
                    self.phase = Phase::RecordingResult(status.into(), outcome);
                    self.request()
                }
            };
            if let Some(next) = next {
                return next;
            }
        }
    }

    fn unless_blocked(&self, phase: Phase) -> Option<Phase> {
        (matches!(self.turn, None | Some(RolloutTurn::Go(_))) && !has_errors(&self.diagnostics())).then_some(phase)
    }

    fn is_recording(&self) -> bool {
        matches!(self.phase, Phase::RestoringInventory | Phase::RecordingInventory | Phase::RecordingResult(..))
    }

    fn is_changed(&self) -> bool {
        self.initial.rollout.as_ref().is_some_and(|last| last.revision != self.desired.rollout.revision)
    }

    fn is_synced(&self) -> bool {
        self.desired.objects.iter().all(|object| object.state == SyncState::Synced)
    }

    /// What the current phase has to ask, if anything.
    fn request(&mut self) -> Option<Next> {
        let as_account = |calls| Next::calls(self.desired.account.impersonate(calls));
        let one = |call: Option<ApiCall>| call.map(|call| Next::Call(vec![call]));
        match &self.phase {
            Phase::RestoringInventory => one(self.recorder.next(&self.initial)),
            Phase::AwaitingTurn => {
                Some(Next::Ask(PassMessage::AskTurn { demand: self.demand(), change: self.desired.change.clone() }))
            }
            Phase::CheckingSystemNamespace if self.is_changed() => {
                let namespace = ObjectRef::namespace(&self.setup.system_namespace);
                one(Some(ApiCall::new(0, Verb::Get, &namespace, None)))
            }
            Phase::CheckingAccount => Some(Next::Call(vec![self.desired.account.check()])),
            Phase::Reading => as_account(self.calls(Verb::Get, |object| object.state == SyncState::Unread)),
            Phase::CheckingRivals => self.ask_rivals(),
            Phase::TakingOver => {
                let unread = self.calls(Verb::Get, |object| object.state == SyncState::Unread);
                as_account([unread, self.calls(Verb::Patch, ManagedObject::needs_patch)].concat())
            }
            Phase::DryRunning => as_account(self.dry_run()),
            Phase::RecordingInventory if !self.is_synced() => {
                let status = self.status_with_inventory(Reached::Apply);
                one(self.recorder.next(&status))
            }
            Phase::RecordingResult(status, _) => one(self.recorder.next(status)),
            Phase::RecordingStatus if !self.is_synced() => self.store(self.status_before_apply()?),
            Phase::Applying => as_account(self.apply()),
            Phase::Pruning => as_account(prune::calls(&self.stale)),
            Phase::ListingPods => Next::calls(self.list_pods()),
            _ => None,
        }
    }

    pub fn answer(&mut self, index: usize, reply: Reply) {
        if self.is_recording() {
            return self.recorder.answer(reply);
        }
        let Desired { objects, owner, account, diagnostics, .. } = &mut self.desired;
        match (&self.phase, objects.get_mut(index), self.stale.get_mut(index)) {
            (Phase::CheckingSystemNamespace, ..) => diagnostics.extend(uninstall_fault(&reply)),
            (Phase::CheckingAccount, ..) => diagnostics.extend(account.fault(reply)),
            (Phase::Reading | Phase::TakingOver | Phase::Applying, Some(object), _) => {
                object.answer(reply, owner, self.now)
            }
            (Phase::ListingPods, Some(object), _) => object.answer_pods(&reply),
            (Phase::DryRunning, Some(object), _) => object.answer_dry_run(reply),
            (Phase::Pruning, _, Some(stale)) => {
                let is_planned = |uid: &str| objects.iter().any(|object| object.uid() == Some(uid));
                stale.answer(reply, &owner.key, is_planned, |since| prune::is_within_grace_period(since, self.now));
            }
            _ => self.failure = write_failure(reply),
        }
    }

    pub fn set_turn(&mut self, turn: RolloutTurn) {
        self.turn = Some(turn);
    }

    pub fn refuse_contested(&mut self, claims: &[RivalClaim]) {
        let rivals: BTreeMap<&str, &str> = claims.iter().map(|claim| (&*claim.id, &*claim.operand)).collect();
        for object in &mut self.desired.objects {
            if let Some(rival) = rivals.get(object.target.id.as_str()) {
                let rival = describe_other(rival, &self.desired.owner.key);
                let message = format!("{} is also rendered for {rival}", object.target);
                object.fail(Diagnostic::error(Code::ObjectContested, message).help("delete one of the two Operands"));
            }
        }
    }

    fn calls(&self, verb: Verb, wanted: impl Fn(&ManagedObject) -> bool) -> Vec<ApiCall> {
        let objects = self.desired.objects.iter().enumerate();
        objects.filter(|(_, object)| wanted(object)).map(|(index, object)| object.call(index, verb)).collect()
    }

    /// An object that exists has an owner or has none, and either settles whose it is. So only new ones are asked about.
    fn ask_rivals(&self) -> Option<Next> {
        let recorded: BTreeSet<&str> = self.stored.inventory.iter().map(|entry| entry.id.as_str()).collect();
        let is_new = |object: &&ManagedObject| {
            object.state != SyncState::Synced && !object.exists() && !recorded.contains(&*object.target.id)
        };
        let ids: Vec<_> = self.desired.objects.iter().filter(is_new).map(|object| object.target.id.clone()).collect();
        (!ids.is_empty()).then_some(Next::Ask(PassMessage::AskRivals(ids)))
    }

    fn dry_run(&self) -> Vec<ApiCall> {
        let objects = &self.desired.objects;
        // A first install has nothing running that half an apply could harm.
        if !objects.iter().any(ManagedObject::exists) {
            return Vec::new();
        }
        let differs = |object: &ManagedObject| object.state == SyncState::OutOfSync;
        // If an object's CRD changes too, the server would check the object against the old schema.
        let redefined = |object: &ManagedObject| objects.iter().any(|crd| differs(crd) && crd.defines(&object.target));
        self.calls(Verb::DryRun, |object| differs(object) && !redefined(object))
    }

    /// The calls for the first stage that has work left. A stage that cannot be finished holds up the later ones.
    fn apply(&self) -> Vec<ApiCall> {
        let pending = self.desired.objects.iter().filter(|object| object.state != SyncState::Synced);
        let first = pending.map(|object| stage(&object.target)).min();
        let due = |state| move |object: &ManagedObject| object.state == state && Some(stage(&object.target)) == first;
        let steps = [
            (Verb::Get, SyncState::Unread),
            (Verb::Patch, SyncState::Unprotected),
            (Verb::Patch, SyncState::Shared),
            (Verb::Apply, SyncState::OutOfSync),
        ];
        steps.into_iter().flat_map(|(verb, state)| self.calls(verb, due(state))).collect()
    }

    fn store_result(&mut self) -> Next {
        let Phase::RecordingResult(status, outcome) = std::mem::replace(&mut self.phase, Phase::Starting) else {
            return self.finish();
        };
        self.phase = Phase::Reporting(outcome);
        // Status must never be ahead of the Inventory.
        if let Some(fault) = &self.recorder.fault
            && status.inventory != self.stored.inventory
        {
            self.failure = Some(fault.message.clone());
            return self.finish();
        }
        self.store(*status).unwrap_or_else(|| self.finish())
    }

    fn store(&mut self, status: OperandStatus) -> Option<Next> {
        if status == self.stored && !self.operand.has_old_status {
            return None;
        }
        (self.stored, self.operand.has_old_status) = (status, false);
        Some(Next::Call(vec![self.operand.set_status(&self.stored)]))
    }
}

fn uninstall_fault(system_namespace: &Reply) -> Option<Diagnostic> {
    let Reply::Object(namespace) = system_namespace else { return None };
    namespace.pointer("/metadata/deletionTimestamp")?;
    Some(Diagnostic::error(Code::ApiUnavailable, "Fitout's own namespace is being deleted, so nothing is changed"))
}
