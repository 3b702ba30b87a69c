//! Gives a policy's workloads the latest revision, at most `maxConcurrent` at a time.
//!
//! One that can be restarted is. Any other gets a slot only if nothing else can prove its change, and then its new pods
//! get the revision. A slot is kept across revisions, so a correction reaches the first wave at once.

use super::members::{Member, Members};
use super::writes::Outbox;
use crate::cluster::clock::{format_time, parse_time};
use crate::cluster::pacing::{Claim, DEADLINE, Holder, Pace, Progress, Slots, Turn};
use crate::model::{Cause, Hold, PodPolicyStatus, RolloutChange, WorkloadRestart};
use crate::object::Id;
use crate::policy::{Part, WORKLOAD_KINDS, WorkloadState, is_argo_rollout};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// In the order in which status lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Failed,
    Restarting,
    Waiting,
    Left,
}

pub(super) type Phases = BTreeMap<Id, (Phase, String)>;

pub(super) struct Restarts<'a> {
    pub(super) members: &'a Members<'a>,
    pub(super) pace: Pace,
    /// Otherwise the restarts that have begun are only watched.
    pub(super) may_restart: bool,
    pub(super) outbox: &'a Outbox,
    pub(super) slots: Slots,
    /// The sets of images that have passed a soak.
    pub(super) soaked: Vec<String>,
    pub(super) restarts: BTreeMap<Id, WorkloadRestart>,
    /// The workloads that are not current.
    pub phases: Phases,
    /// The keys of what workloads have yet to get.
    pub wanted: BTreeSet<String>,
    /// A workload waits for a restart that needs no more proof, or for its own rollout to end.
    pub has_restarts_due: bool,
    /// How many that cannot prove their change wait for proof.
    pub followers: usize,
}

impl<'a> Restarts<'a> {
    /// Brings the restarts of `status` up to date.
    pub fn advance(
        members: &'a Members<'a>,
        status: &mut PodPolicyStatus,
        may_restart: bool,
        outbox: &'a Outbox,
    ) -> Self {
        let mut it = Self {
            members,
            pace: Pace::at(&members.latest.pace, members.now),
            may_restart,
            outbox,
            slots: Slots::default(),
            soaked: std::mem::take(&mut status.proven),
            restarts: BTreeMap::new(),
            phases: Phases::new(),
            wanted: BTreeSet::new(),
            has_restarts_due: false,
            followers: 0,
        };
        it.slots.proofs = std::mem::take(&mut status.proofs);
        std::mem::take(&mut status.restarts)
            .into_iter()
            .for_each(|restart| it.resume(restart));
        it.notice_relapses();
        it.hand_out_slots();
        it.drop_obsolete_changes();
        for (id, state) in &members.selected.workloads {
            if let Some(why) = state.shortfall.as_deref() {
                it.phases
                    .entry(id.clone())
                    .or_insert((Phase::Left, why.into()));
            }
        }
        status.restarts = it.restarts.values().cloned().collect();
        (status.proven, status.proofs) = (it.soaked.clone(), it.slots.proofs.clone());
        it
    }

    pub(super) fn changes(&mut self, parts: &[Part]) -> Vec<RolloutChange> {
        let mut changes = Vec::new();
        for part in parts {
            let change = match part.cause {
                // A missing pull secret shows as an image that cannot be pulled.
                Cause::Image | Cause::PullSecrets => {
                    self.slots.proofs.image(part.key(), &self.members.latest.id)
                }
                cause => RolloutChange::setting(cause.in_words(), part.key()),
            };
            if !changes.contains(&change) {
                changes.push(change);
            }
        }
        changes
    }

    fn resume(&mut self, mut restart: WorkloadRestart) {
        let Some(id) = Id::parse(&restart.id) else {
            return;
        };
        let members = self.members;
        let Some(member) = members.get(&id) else {
            return self.await_pods(&id, restart);
        };
        restart.podless_since = None;
        let (held, phase) = self.follow(member, &mut restart);
        // Its pods carry no mark, so only this entry keeps it on its revision.
        let is_unmarked = restart.is_for_new_pods || is_argo_rollout(&id);
        let is_kept = is_unmarked
            && !members.is_stable()
            && restart.revision() != members.stable.map_or("", |it| &it.id);
        if held.is_some() || restart.was_broken {
            self.phases.extend(phase.map(|phase| (id.clone(), phase)));
        } else if !is_kept {
            return;
        }
        self.keep(&id, restart, held);
    }

    /// A workload of a kind that is not watched is known only by its pods, and has none while they are replaced.
    fn await_pods(&mut self, id: &Id, mut restart: WorkloadRestart) {
        let is_watched = WORKLOAD_KINDS
            .iter()
            .any(|(group, _, kind)| id.is(group, kind));
        if is_watched || self.members.is_stable() || self.members.population.has_pods(id) {
            return;
        }
        let now = self.members.now;
        let since = restart
            .podless_since
            .get_or_insert_with(|| format_time(now));
        if parse_time(since) > Some(now - DEADLINE) {
            let held = restart.holds_slot.then_some(Progress::Idle);
            self.keep(id, restart, held);
        }
    }

    pub(super) fn keep(&mut self, id: &Id, restart: WorkloadRestart, held: Option<Progress>) {
        if let Some(progress) = held {
            let holder = Holder {
                changes: restart.changes.as_slice().into(),
                earlier: Vec::new(),
                progress,
                is_behind: false,
                is_extra: false,
            };
            self.slots.holders.insert(id.clone(), holder);
        }
        self.restarts.insert(id.clone(), restart);
    }

    /// Why it may not be restarted now. What a change has broken is mended whatever its budget or the time.
    pub(super) fn obstacle(&self, member: Member<'_>, is_healing: bool) -> Option<String> {
        match member.hold() {
            Some((Hold::Budget | Hold::Outage, _)) if is_healing => {}
            Some((_, why)) => return Some(why.into()),
            None => {}
        }
        self.pace.stop(is_healing).map(|(_, message)| message)
    }

    fn is_healing(&self, member: Member<'_>) -> bool {
        self.slots.holders.contains_key(member.id)
            && !member.is_ready()
            && member.has_interim_pods()
    }

    fn hand_out_slots(&mut self) {
        let (members, mut restartable, mut others) = (self.members, Vec::new(), Vec::new());
        for member in members.iter() {
            let restart = self.restarts.get(member.id);
            let has_latest = restart.is_some_and(|it| it.revision() == members.latest.id);
            let is_marked =
                restart.is_some_and(|it| !it.is_for_new_pods && (it.holds_slot || it.was_broken));
            let is_held = match member.hold() {
                Some((Hold::Budget | Hold::Outage, _)) => !self.is_healing(member),
                hold => hold.is_some(),
            };
            match member.outdated() {
                Some(_) if has_latest && is_marked => {}
                Some(state) if !is_held => restartable.push((member, state)),
                Some(state) => {
                    let why = member.hold().map_or("", |(_, why)| why);
                    let phase = if member.awaits_budget() {
                        Phase::Waiting
                    } else {
                        Phase::Left
                    };
                    let message = format!("{}; {why}", state.changes());
                    self.phases
                        .entry(member.id.clone())
                        .or_insert((phase, message));
                    others.extend((!has_latest && !is_marked).then_some(member));
                }
                None if member.state.is_none() && !has_latest => others.push(member),
                None => {}
            }
        }
        for (member, _) in &restartable {
            (self.slots.holders.get_mut(member.id).into_iter())
                .for_each(|it| it.is_behind = it.progress != Progress::Idle);
        }
        // Two restarts could each take what a budget allows once.
        let moving =
            (self.slots.holders.iter()).filter(|(_, it)| it.progress == Progress::RollingOut);
        let budgets = moving
            .filter_map(|(id, _)| members.get(id))
            .flat_map(Member::budgets);
        let mut used: BTreeSet<Id> = budgets.cloned().collect();
        for id in members.taken {
            let budgets = members
                .population
                .pod_labels(id)
                .map(|it| members.population.budgets_of(id, it));
            used.extend(budgets.into_iter().flatten().map(|(id, _)| id.clone()));
        }
        for (member, state) in self.in_turn(restartable) {
            self.ask_to_restart(member, state, &mut used);
        }
        if members.latest.policy.spec.restart && members.latest.policy.is_enforced() {
            for member in others.into_iter().filter(|it| it.makes_pods()) {
                self.ask_for_new_pods(member);
            }
        }
    }

    /// The canaries come first, then those that work, and those that are broken last. Each namespace has its turn.
    fn in_turn(
        &self,
        waiting: Vec<(Member<'a>, &'a WorkloadState)>,
    ) -> Vec<(Member<'a>, &'a WorkloadState)> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let rank = |(member, state): (Member<'a>, &'a WorkloadState)| {
            let round = counts
                .entry(&member.id.namespace)
                .and_modify(|count| *count += 1);
            let is_canary = self.slots.is_canary(member.id);
            let rank = (
                !is_canary,
                member.is_broken(),
                !member.is_ready(),
                *round.or_default(),
                member.id,
            );
            (rank, (member, state))
        };
        BTreeMap::from_iter(waiting.into_iter().map(rank))
            .into_values()
            .collect()
    }

    /// What it holds a slot for stays with it, as pods that have that may outlive the next restart.
    fn claim(&mut self, member: Member<'_>, parts: &[Part], can_prove: bool) -> Claim {
        let mut changes = self.changes(parts);
        self.wanted.extend(changes.iter().map(|it| it.key.clone()));
        let held = self.restarts.get(member.id).filter(|it| it.holds_slot);
        let (latest, is_stuck_with_it) = (member.parts(), member.has_interim_pods());
        for change in held.iter().flat_map(|it| &it.changes) {
            if !changes.contains(change)
                && (is_stuck_with_it || latest.iter().any(|it| it.key() == change.key))
            {
                changes.push(change.clone());
            }
        }
        Claim {
            changes: changes.into(),
            can_prove,
            limit: self.pace.max_concurrent,
        }
    }

    fn ask_to_restart(
        &mut self,
        member: Member<'_>,
        state: &WorkloadState,
        used: &mut BTreeSet<Id>,
    ) {
        let Some(live) = member.live else { return };
        let (held, is_healing) = (
            self.slots.holders.contains_key(member.id),
            self.is_healing(member),
        );
        let was_broken = match self.restarts.get(member.id) {
            Some(last) if held && !last.is_for_new_pods => {
                last.was_broken || self.slots.is_stuck_by_itself(member.id)
            }
            _ => member.is_broken(),
        };
        let claim = self.claim(member, &state.new_parts, !was_broken);
        // If it rolls for another reason, its new pods may turn out to be current.
        let is_rolling = live.has_old_pods && !held && !was_broken && !state.is_failing();
        let takes_none_down = is_healing || live.workload.is_down && was_broken;
        let is_budget_used = !takes_none_down
            && (self.members.taken.contains(member.id)
                || member.budgets().any(|id| used.contains(id)));
        let is_open = self.may_restart && self.pace.stop(is_healing).is_none();
        let is_trusted = self.slots.trusts_all(&claim.changes);
        if !is_open || is_rolling || is_budget_used || self.slots.ask(member.id, &claim) != Turn::Go
        {
            self.slots.expects_claims |= !was_broken && (is_rolling || is_budget_used);
            self.has_restarts_due |= is_trusted || is_rolling;
            if let Some(holder) = self.slots.holders.get_mut(member.id) {
                holder.is_behind = holder.progress != Progress::Idle;
            }
            self.phases
                .entry(member.id.clone())
                .or_insert((Phase::Waiting, state.changes()));
            return;
        }
        used.extend(member.budgets().cloned());
        let mut restart = WorkloadRestart {
            id: member.id.to_string(),
            changes: claim.changes.to_vec(),
            holds_slot: true,
            was_broken,
            ..WorkloadRestart::default()
        };
        self.attempt(&mut restart, live, state);
        restart.soaks = !is_trusted || was_broken || !self.soaked.contains(&restart.change);
        self.phases
            .insert(member.id.clone(), (Phase::Restarting, state.changes()));
        self.restarts.insert(member.id.clone(), restart);
    }

    fn ask_for_new_pods(&mut self, member: Member<'_>) {
        let claim = self.claim(member, &member.gains(), false);
        if !self.restarts.contains_key(member.id) && self.slots.trusts_all(&claim.changes) {
            return;
        }
        let is_open = self.may_restart && self.pace.stop(false).is_none();
        if !is_open || self.slots.ask(member.id, &claim) != Turn::Go {
            self.followers += 1;
            if let Some((_, message)) = self.phases.get_mut(member.id) {
                message.push_str("; its new pods get the change once that is proven");
            }
            return;
        }
        let restart = WorkloadRestart {
            id: member.id.to_string(),
            marker: self.members.latest.id.clone(),
            changes: claim.changes.to_vec(),
            holds_slot: true,
            soaks: true,
            is_for_new_pods: true,
            ..WorkloadRestart::default()
        };
        self.keep(member.id, restart, Some(Progress::Idle));
    }

    /// An owner who edits a bad image away must not send it on to the next workload, so a change stays while any wants it.
    fn drop_obsolete_changes(&mut self) {
        for (id, restart) in self.restarts.iter_mut().filter(|(_, it)| it.holds_slot) {
            let member = self.members.get(id);
            let is_settled =
                |it: &Member<'_>| it.is_ready() && !it.has_interim_pods() && !it.parts().is_empty();
            if let Some(member) = member
                .filter(is_settled)
                .filter(|_| restart.revision() == self.members.latest.id)
            {
                let own: Vec<String> = member.parts().iter().map(Part::key).collect();
                restart
                    .changes
                    .retain(|it| own.contains(&it.key) || self.wanted.contains(&it.key));
            }
        }
    }

    /// The keys of what holders have yet to prove or fail with, and that the latest revision still gives them.
    pub fn suspects(&self) -> impl Iterator<Item = (&Id, &Holder, String)> {
        self.slots.holders.iter().flat_map(|(id, holder)| {
            let parts = self.members.get(id).map(Member::parts).unwrap_or_default();
            let is_given =
                move |key: &String| parts.is_empty() || parts.iter().any(|it| it.key() == *key);
            let keys = holder.suspects(&self.slots.proofs).map(|it| it.key.clone());
            keys.filter(is_given).map(move |key| (id, holder, key))
        })
    }
}
