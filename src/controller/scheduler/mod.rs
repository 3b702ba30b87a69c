//! Which Operand gets a pass, and when.
//!
//! ```text
//! idle ── a watch, a timer or a free slot ──> queued ── dequeued ──> in a pass ── ended ──> idle, with a timer
//! ```
//!
//! Guarantees:
//! - A version that the last pass has not seen leads to another pass, even if it is reported during a pass.
//! - Slots are looked at and taken in one step, so concurrent passes cannot exceed `maxConcurrent`.
//!
//! Assumptions:
//! - The host dequeues nothing before `Synced`, so every holder of a slot is known by the first pass.
//! - It does not dequeue an Operand again before that Operand's `Done`.

mod inventories;
mod passes;
mod record;
mod resources;
mod rivals;
mod rollouts;

use super::api::ObjectRef;
use super::protocol::{
    Action, Lane, OperandId, OperandSample, PassEnding, PassId, PassMessage, PassPurpose, SchedulerEvent,
    WatchedOperand,
};
use crate::model::GROUP;
use crate::rollout::RolloutSlot;
use inventories::Inventories;
use record::{Claims, Record};
use resources::Resources;
use rivals::RivalSearch;
use rollouts::Rollout;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Scheduler {
    /// In milliseconds.
    resync: u32,
    is_synced: bool,
    /// By `NAMESPACE/NAME`.
    operands: BTreeMap<String, Record>,
    /// By Blueprint. Slots are read from status once. From then on this process is the only writer, and knows them
    /// sooner than its watch does.
    rollouts: BTreeMap<String, Rollout>,
    /// The Blueprints whose Operands may plan objects in any namespace.
    cluster_scoped: Vec<String>,
    resources: Resources,
    inventories: Inventories,
    running: Vec<RunningPass>,
    last_pass: PassId,
    /// The actions of the current step.
    actions: Vec<Action>,
}

struct RunningPass {
    id: PassId,
    operand: OperandId,
    purpose: PassPurpose,
    /// The searches that wait for this pass to list its Operand's claims.
    waiting: Vec<RivalSearch>,
}

impl Scheduler {
    pub fn new(resync: u32) -> Self {
        Self {
            resync,
            is_synced: false,
            operands: BTreeMap::new(),
            rollouts: BTreeMap::new(),
            cluster_scoped: Vec::new(),
            resources: Resources::default(),
            inventories: Inventories::default(),
            running: Vec::new(),
            last_pass: 0,
            actions: Vec::new(),
        }
    }

    pub fn step(&mut self, event: SchedulerEvent, now: i64) -> Vec<Action> {
        match event {
            SchedulerEvent::Synced => self.is_synced = true,
            SchedulerEvent::OperandChanged(watched) => self.operand_changed(watched, now),
            SchedulerEvent::OperandDeleted { operand } => self.forget(operand, now),
            SchedulerEvent::InputChanged { id, version } => self.input_changed(&id, &version),
            SchedulerEvent::OwnedChanged { id, version, owner } => self.owned_changed(&id, &version, owner, now),
            SchedulerEvent::InventoryChanged { id, operand } => self.inventory_changed(&id, operand),
            SchedulerEvent::WatchStateChanged { kind, selector } => self.watch_changed(&kind, selector.as_deref()),
            SchedulerEvent::ClusterScoped(blueprints) => self.cluster_scoped = blueprints,
            SchedulerEvent::Reconciled(kinds) => self.set_reconciled(kinds),
            SchedulerEvent::ResourceChanged { id, version } => self.resource_changed(id, version),
            SchedulerEvent::TimerFired { operand } if self.resources.has(&operand) => {
                self.actions.push(Action::Enqueue { operand, lane: Lane::Routine })
            }
            SchedulerEvent::Dequeued { operand } if self.resources.has(&operand) => self.resource_dequeued(operand),
            SchedulerEvent::Message { pass, message: PassMessage::Ended(ending) }
                if self.resources.is_running(pass) =>
            {
                self.resource_pass_ended(pass, ending)
            }
            SchedulerEvent::PassTrapped { pass, error, .. } if self.resources.is_running(pass) => {
                self.resource_pass_ended(pass, PassEnding::Failed(error))
            }
            SchedulerEvent::TimerFired { operand } => {
                self.enqueue_deletion(operand.clone());
                self.enqueue_due(operand, Lane::Routine);
            }
            SchedulerEvent::Dequeued { operand } => self.dequeued(operand),
            SchedulerEvent::Message { pass, message } => self.receive(pass, message, now),
            SchedulerEvent::PassTrapped { pass, culprit, error } => self.trapped(pass, culprit, error, now),
            SchedulerEvent::MetricsWanted => {
                let sample = |(key, record): (&String, &Record)| OperandSample {
                    operand: key.clone(),
                    blueprint: record.id.blueprint.clone(),
                    metrics: record.metrics.clone(),
                };
                self.actions.push(Action::Metrics { operands: self.operands.iter().map(sample).collect() });
            }
            SchedulerEvent::CacheSweepDue => {
                let needs = self.operands.values().flat_map(|record| &record.needs);
                let ids: BTreeSet<&str> = needs.map(String::as_str).collect();
                self.actions.push(Action::KeepCached { ids: ids.into_iter().map(str::to_owned).collect() });
            }
        }
        std::mem::take(&mut self.actions)
    }

    /// Queues the Operand for a pass that takes place even if no version has changed.
    fn enqueue_due(&mut self, operand: String, lane: Lane) {
        if let Some(record) = self.operands.get_mut(&operand) {
            record.mark_due();
            self.actions.push(Action::Enqueue { operand, lane });
        }
    }

    fn operand_changed(&mut self, watched: WatchedOperand, now: i64) {
        let key = watched.id.key();
        if let Some(record) = self.operands.get_mut(&key).filter(|record| record.id.uid == watched.id.uid) {
            if record.update(&watched) {
                self.enqueue_due(key, Lane::Urgent);
            }
            return;
        }
        self.forget(key.clone(), now);
        if watched.holds_slot {
            self.rollout(&watched.id.blueprint).set_slot(&key, RolloutSlot::Held);
        }
        // The first list reports every Operand as new, and most of those need nothing.
        let is_unobserved = watched.deleting || watched.observed_generation != Some(watched.generation);
        let is_urgent = self.is_synced || is_unobserved || watched.holds_slot;
        self.operands.insert(key.clone(), Record::new(watched));
        self.enqueue_due(key, if is_urgent { Lane::Urgent } else { Lane::Routine });
    }

    fn forget(&mut self, operand: String, now: i64) {
        if let Some(record) = self.operands.remove(&operand) {
            self.rollout(&record.id.blueprint).set_slot(&operand, RolloutSlot::NotNeeded);
            self.tell_resources(&operand, &[]);
            self.actions.push(Action::ClearTimer { operand: operand.clone() });
            self.enqueue_deletion(operand);
            self.call_next_in_line(&record.id.blueprint, now);
        }
    }

    /// The holders of slots are queued first, so that a fix reaches them before anyone else moves.
    fn input_changed(&mut self, id: &str, version: &str) {
        let object = ObjectRef::new(id, "");
        if object.is(GROUP, "Blueprint") {
            self.actions.push(Action::LoadBlueprints);
        }
        // Until the first pass nobody needs anything, and the first lists report every input.
        if !self.is_synced {
            return;
        }
        let whole_kind = format!("{}/{}//*", object.group, object.kind);
        let mut others = Vec::new();
        for (key, record) in &mut self.operands {
            if !record.needs.iter().any(|need| need == id || *need == whole_kind) {
                continue;
            }
            if record.seen_version(id) != Some(version) {
                record.claims = Claims::Unknown;
            }
            record.report_version(id, version);
            let enqueue = Action::Enqueue { operand: key.clone(), lane: Lane::Urgent };
            let is_holder = self.rollouts.get(&record.id.blueprint).is_some_and(|it| it.slot(key).is_held());
            if is_holder { &mut self.actions } else { &mut others }.push(enqueue);
        }
        self.actions.append(&mut others);
    }

    fn owned_changed(&mut self, id: &str, version: &str, owner: Option<String>, now: i64) {
        let owners = match owner {
            Some(owner) if self.operands.contains_key(&owner) => vec![owner],
            _ => self.keys_where(|record| record.seen_version(id).is_some()),
        };
        for operand in owners {
            let Some(record) = self.operands.get_mut(&operand) else { continue };
            record.report_version(id, version);
            // In a fight, the repair waits for the Operand's timer.
            if !record.is_in_fight(now) {
                self.actions.push(Action::Enqueue { operand, lane: Lane::Urgent });
            }
        }
    }

    /// No version shows that access was granted or taken away, or that an object was deleted before its watch began.
    /// So every Operand that needs something of this watch gets a pass.
    fn watch_changed(&mut self, kind: &str, selector: Option<&str>) {
        if !self.is_synced {
            return;
        }
        let name = selector.and_then(|selector| selector.strip_prefix("metadata.name="));
        let is_covered = |need: &String| {
            let mut parts = need.splitn(4, '/');
            parts.nth(1) == Some(kind) && (name.is_none() || parts.nth(1) == name)
        };
        for operand in self.keys_where(|record| record.needs.iter().any(is_covered)) {
            self.enqueue_due(operand, Lane::Urgent);
        }
    }

    fn keys_where(&self, wanted: impl Fn(&Record) -> bool) -> Vec<String> {
        self.operands.iter().filter(|(_, record)| wanted(record)).map(|(key, _)| key.clone()).collect()
    }
}
