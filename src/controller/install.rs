//! The pass that brings one Operand's objects in line with its plan.
//!
//! Status is written before the objects are, so the host may die between any two calls and lose nothing.

use super::api::{ClusterCall, ClusterVerb, Reply};
use super::desired::Desired;
use super::health::Health;
use super::item::{Item, State};
use super::order::stage;
use super::prune::{self, Fate, Leftover};
use super::step::{ClusterClaim, ClusterEvent, ClusterOutcome, ClusterStep};
use super::subject::{Subject, write_failure};
use super::verdict::{Verdict, summarise};
use super::watch::{ClusterSetup, is_watched};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::model::{InventoryEntry, OperandStatus};
use crate::rollout::{self, ClusterPlace, Turn};
use std::collections::{BTreeMap, BTreeSet};

/// In the order in which they run. Up to `Rehearse` no object is written, so a fault changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// `kubectl replace` drops the finalizer, and what is installed needs it even while the Operand is blocked.
    Regain,
    Queue,
    Account,
    Read,
    Claim,
    Rehearse,
    Hold,
    Record,
    Apply,
    Prune,
    Report,
}

const PHASES: [Phase; 10] = {
    use Phase::*;
    [Regain, Queue, Account, Read, Claim, Rehearse, Hold, Record, Apply, Prune]
};

pub(super) struct Install {
    subject: Subject,
    setup: ClusterSetup,
    now: String,
    desired: Desired,
    leftovers: Vec<Leftover>,
    turn: Turn,
    phase: Option<Phase>,
    /// The furthest phase that began before the report.
    reached: Phase,
    /// As the cluster has it, or will once the call in flight is answered.
    stored: OperandStatus,
    outcome: ClusterOutcome,
}

impl Install {
    pub fn new(subject: Subject, mut desired: Desired, setup: ClusterSetup, now: String) -> Self {
        let mut recorded: BTreeMap<&str, &InventoryEntry> =
            subject.status.inventory.iter().map(|entry| (entry.id.as_str(), entry)).collect();
        for item in &mut desired.items {
            if let Some(entry) = recorded.remove(item.target.id.as_str()) {
                item.recall(entry);
            }
        }
        let unrecorded = desired.deletions.iter().filter(|entry| !recorded.contains_key(entry.id.as_str()));
        let leftovers = recorded.values().copied().chain(unrecorded).cloned().map(Leftover::new).collect();
        let turn = Turn::Go { holds_place: rollout::holds_place(&subject.status) };
        let (stored, outcome) = (subject.status.clone(), ClusterOutcome::default());
        Self { subject, setup, now, desired, leftovers, turn, phase: None, reached: Phase::Queue, stored, outcome }
    }

    pub fn claims(&self) -> Vec<String> {
        self.desired.items.iter().map(|item| item.target.id.clone()).collect()
    }

    pub fn next(&mut self) -> ClusterStep {
        if self.phase == Some(Phase::Report) || self.outcome.failure.is_some() {
            return self.finish();
        }
        // These three go on until they have nothing left to ask; the others ask once.
        let repeats = matches!(self.phase, Some(Phase::Read | Phase::Apply | Phase::Prune));
        let current = self.phase;
        for phase in PHASES.into_iter().filter(|phase| Some(*phase) > current || (repeats && Some(*phase) == current)) {
            if Some(phase) != current && phase != Phase::Regain && !self.may_go_on(phase) {
                break;
            }
            (self.phase, self.reached) = (Some(phase), phase);
            if let Some(step) = self.step(phase) {
                return step;
            }
        }
        self.phase = Some(Phase::Report);
        self.report().unwrap_or_else(|| self.finish())
    }

    fn may_go_on(&self, phase: Phase) -> bool {
        let applied = || self.desired.items.iter().all(|item| item.state == State::Settled);
        matches!(self.turn, Turn::Go { .. }) && !has_errors(&self.diagnostics()) && (phase < Phase::Prune || applied())
    }

    fn step(&mut self, phase: Phase) -> Option<ClusterStep> {
        let account = &self.desired.account;
        let installed = !self.subject.status.inventory.is_empty();
        let hold = |due: bool| Vec::from_iter((due && !self.subject.is_held()).then(|| self.subject.hold(true)));
        let calls = match phase {
            Phase::Regain => hold(installed),
            Phase::Queue => return Some(ClusterStep::Queue),
            Phase::Account => vec![account.check()],
            Phase::Read => account.sign(self.calls(ClusterVerb::Get, |item| item.state == State::Unread)),
            Phase::Claim => return self.claim(),
            Phase::Rehearse => account.sign(self.rehearse()),
            Phase::Hold => hold(!installed),
            Phase::Record => return self.record_intent(),
            Phase::Apply => account.sign(self.apply()),
            Phase::Prune => account.sign(prune::calls(&self.leftovers)),
            Phase::Report => Vec::new(),
        };
        (!calls.is_empty()).then_some(ClusterStep::Call { calls })
    }

    fn calls(&self, verb: ClusterVerb, wanted: impl Fn(&Item) -> bool) -> Vec<ClusterCall> {
        let items = self.desired.items.iter().enumerate();
        items.filter(|(_, item)| wanted(item)).map(|(slot, item)| item.call(slot, verb)).collect()
    }

    fn rehearse(&self) -> Vec<ClusterCall> {
        let items = &self.desired.items;
        // A first install has nothing running that half an apply could harm.
        if !items.iter().any(Item::exists) {
            return Vec::new();
        }
        let differs = |item: &Item| item.state == State::Differs;
        // The server would judge an object by the schema that this very change replaces.
        let redefined = |item: &Item| items.iter().any(|crd| differs(crd) && crd.defines(&item.target));
        self.calls(ClusterVerb::Rehearse, |item| differs(item) && !redefined(item))
    }

    /// The calls for the first stage that has work left. One that cannot be finished holds up the later ones.
    fn apply(&self) -> Vec<ClusterCall> {
        let open = self.desired.items.iter().filter(|item| item.state != State::Settled);
        let first = open.map(|item| stage(&item.target)).min();
        let due = |state| move |item: &Item| item.state == state && Some(stage(&item.target)) == first;
        [self.calls(ClusterVerb::Get, due(State::Unread)), self.calls(ClusterVerb::Apply, due(State::Differs))].concat()
    }

    pub fn admit(&mut self, others: &[ClusterPlace]) -> ClusterPlace {
        let (last, next) = (self.subject.status.rollout.as_ref(), &self.desired.rollout);
        self.turn = rollout::turn(&self.subject.target.namespace, last, next, self.desired.policy, others);
        self.place(self.turn == Turn::Go { holds_place: true } || rollout::holds_place(&self.stored))
    }

    fn place(&self, holds: bool) -> ClusterPlace {
        let in_line = matches!(self.turn, Turn::Full | Turn::NamespaceBusy);
        let waits_for = in_line.then_some(self.desired.policy.max_concurrent);
        let (namespace, name) = (self.subject.target.namespace.clone(), self.subject.target.name.clone());
        ClusterPlace { namespace, name, holds, waits_for }
    }

    fn claim(&self) -> Option<ClusterStep> {
        let recorded: BTreeSet<&str> = self.stored.inventory.iter().map(|entry| entry.id.as_str()).collect();
        let unowned =
            |item: &&Item| item.state != State::Settled && !item.exists() && !recorded.contains(&*item.target.id);
        let new = || self.desired.items.iter().filter(unowned).map(|item| &item.target);
        let ids: Vec<String> = new().map(|target| target.id.clone()).collect();
        let namespaces = Vec::from_iter(new().map(|target| target.namespace.clone()).collect::<BTreeSet<_>>());
        (!ids.is_empty()).then_some(ClusterStep::Claim { ids, namespaces })
    }

    pub fn contest(&mut self, claims: &[ClusterClaim]) {
        let rivals: BTreeMap<&str, &str> = claims.iter().map(|claim| (&*claim.id, &*claim.operand)).collect();
        for item in &mut self.desired.items {
            if let Some(rival) = rivals.get(item.target.id.as_str()) {
                let message = format!("{} is also rendered for Operand {rival}", item.target);
                item.fail(Diagnostic::error(Code::ObjectContested, message).help("delete one of the two Operands"));
            }
        }
    }

    pub fn answer(&mut self, slot: usize, reply: Reply) {
        let Desired { items, owner, account, diagnostics, .. } = &mut self.desired;
        match (self.phase, items.get_mut(slot), self.leftovers.get_mut(slot)) {
            (Some(Phase::Account), ..) => diagnostics.extend(account.fault(reply)),
            (Some(Phase::Read | Phase::Apply), Some(item), _) => item.answer(reply, owner),
            (Some(Phase::Rehearse), Some(item), _) => item.rehearsed(reply),
            (Some(Phase::Prune), _, Some(leftover)) => {
                let is_planned = |uid: &str| items.iter().any(|item| item.uid() == Some(uid));
                leftover.answer(reply, &owner.key, is_planned, |since| prune::is_patient(since, &self.now));
            }
            _ => self.outcome.failure = write_failure(reply),
        }
    }

    fn diagnostics(&self) -> Vec<Diagnostic> {
        let items = &self.desired.items;
        let undefined =
            |item: &&Item| item.state == State::Unserved && !items.iter().any(|crd| crd.defines(&item.target));
        let unserved = items.iter().filter(undefined).map(|item| {
            let message =
                format!("cannot apply {}: the cluster has no such kind in {}", item.target, item.target.api_version());
            Diagnostic::error(Code::KindNotServed, message).help("install its CustomResourceDefinition first")
        });
        let remarks = items.iter().filter_map(|item| item.remark.as_ref());
        let known = self.desired.diagnostics.iter().chain(remarks).chain(prune::failures(&self.leftovers));
        known.cloned().chain(unserved).collect()
    }

    /// The stored status, with everything that may exist from here on.
    fn intent(&self) -> OperandStatus {
        let pruned = |left: &&Leftover| {
            self.reached == Phase::Prune && matches!(left.fate, Fate::Deleted | Fate::Spared | Fate::Forgotten)
        };
        // Objects that the manifests ask to have removed were never this plan's to record.
        let recorded: BTreeSet<&str> = self.subject.status.inventory.iter().map(|entry| entry.id.as_str()).collect();
        let left = self.leftovers.iter().filter(|left| !pruned(left) && recorded.contains(left.entry.id.as_str()));
        let mut rollout = self.desired.rollout.clone();
        rollout.holds_place = self.turn == Turn::Go { holds_place: true };
        rollout.complete =
            self.stored.rollout.as_ref().is_some_and(|last| last.complete && last.revision == rollout.revision);
        OperandStatus {
            inventory: self.desired.items.iter().map(Item::entry).chain(left.map(|left| left.entry.clone())).collect(),
            service_account: Some(self.desired.account.name().to_owned()),
            capabilities: self.desired.report.capabilities.clone(),
            rollout: Some(rollout),
            ..self.stored.clone()
        }
    }

    fn record_intent(&mut self) -> Option<ClusterStep> {
        let mut intent = self.intent();
        if intent == self.stored || self.desired.items.iter().all(|item| item.state == State::Settled) {
            return None;
        }
        Verdict::applying().write(&mut intent, self.subject.generation, &self.now);
        self.store(intent)
    }

    fn store(&mut self, status: OperandStatus) -> Option<ClusterStep> {
        let calls = (status != self.stored).then(|| vec![self.subject.record(&status)])?;
        self.stored = status;
        Some(ClusterStep::Call { calls })
    }

    fn report(&mut self) -> Option<ClusterStep> {
        let diagnostics = self.diagnostics();
        let mut status = if self.reached >= Phase::Record { self.intent() } else { self.stored.clone() };
        let going = prune::terminating(&self.leftovers)
            .map(|target| (Health::Progressing("it is no longer planned, and waits for its finalizer".into()), target));
        let unfinished: Vec<_> =
            self.desired.items.iter().map(|item| (item.health(), &item.target)).chain(going).collect();
        let worst = unfinished.iter().min_by(|(a, _), (b, _)| b.cmp(a));
        let verdict = Verdict::of_faults(&diagnostics)
            .or_else(|| Verdict::of_turn(self.turn))
            .unwrap_or_else(|| Verdict::of_health(worst));
        if self.reached == Phase::Prune {
            self.desired.describe(&mut status, worst.map_or(&Health::Ready, |(health, _)| health));
        }
        status.diagnostics = summarise(&diagnostics);
        verdict.write(&mut status, self.subject.generation, &self.now);

        let unwatched =
            unfinished.iter().any(|(health, target)| *health != Health::Ready && !is_watched(target, &self.setup));
        self.outcome.retry =
            self.desired.retry || unwatched || (self.reached > Phase::Queue && has_errors(&diagnostics));
        self.outcome.state = verdict.state;
        self.outcome.events = [self.changes(), verdict.events(&self.subject.status, &status)].concat();
        self.store(status)
    }

    fn changes(&self) -> Vec<ClusterEvent> {
        let written = self.desired.items.iter().filter(|item| item.written).map(|item| &item.target);
        let with = |fate: Fate| {
            let met = move |left: &&Leftover| self.reached == Phase::Prune && left.fate == fate;
            self.leftovers.iter().filter(met).filter(|left| left.fate == Fate::Deleted || left.entry.uid.is_some())
        };
        let events = [
            ClusterEvent::about("Applied", "applied", written),
            ClusterEvent::about("Pruned", "deleted", with(Fate::Deleted).map(|left| &left.target)),
            ClusterEvent::about("Kept", "no longer planned, but kept:", with(Fate::Spared).map(|left| &left.target)),
        ];
        events.into_iter().flatten().collect()
    }

    fn finish(&mut self) -> ClusterStep {
        let mut outcome = std::mem::take(&mut self.outcome);
        // After a failed write it is not known which status the cluster has, so the place is not given away.
        let unsure = outcome.failure.is_some() && rollout::holds_place(&self.subject.status);
        outcome.place = self.place(unsure || rollout::holds_place(&self.stored));
        outcome.retry |= outcome.failure.is_some();
        let last = self.subject.status.rollout.as_ref();
        outcome.repaired = last.is_some_and(|last| last.revision == self.desired.rollout.revision)
            && self.desired.items.iter().any(|item| item.written);
        outcome.recheck_at.clone_from(&self.desired.recheck_at);
        outcome.next_expiry = self.stored.bundle.as_ref().and_then(|bundle| bundle.next_expiry.clone());
        outcome.lapsed_overrides = self.stored.lapsed_overrides.len();
        let seen = |item: &Item| Some((item.target.id.clone(), item.resource_version()?.to_owned()));
        outcome.seen = self.desired.items.iter().filter_map(seen).collect();
        ClusterStep::Finish { outcome }
    }
}
