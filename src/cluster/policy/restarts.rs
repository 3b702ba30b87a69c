//! Restarts the workloads whose pods are out of date, at most `maxConcurrent` at a time.
//!
//! ```text
//! waiting ── a free slot ──> stored in status ──> annotated ──> ready ── soak ──> current
//! ```
//!
//! A restart keeps its slot until its workload is ready with current pods, also across revisions. So a bad revision
//! stops at the first wave, and its correction reaches that wave at once.

use super::stored::StoredWorkload;
use super::writes::{Outbox, Write};
use crate::cluster::health::Health;
use crate::cluster::pacing::{
    Canary, Demand, Observation, Pace, Progress, Slot, Slots, Turn, record_verdict,
};
use crate::cluster::store::Store;
use crate::model::{PodPolicyStatus, WorkloadRestart};
use crate::object::{Id, digest};
use crate::policy::{ROLLOUT_REVISION, SelectedWorkloads, WorkloadState};
use serde_json::json;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// In milliseconds. A workload's status and its pods come through different watches.
const SETTLING: i64 = 10_000;
const MOST_ATTEMPTS: i64 = 3;

/// In the order in which status lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Failed,
    Restarting,
    Waiting,
    Left,
}

pub(super) type Phases = BTreeMap<Id, (Phase, String)>;

pub(super) type Workloads = BTreeMap<Id, Rc<StoredWorkload>>;

pub(super) fn workloads(store: &Store) -> Workloads {
    store
        .all()
        .map(|(id, workload)| (id.clone(), workload))
        .collect()
}

pub(super) struct Restarts<'a> {
    pub workloads: &'a Workloads,
    pub selected: &'a SelectedWorkloads,
    pub revision: &'a str,
    pub pace: Pace,
    /// Otherwise the restarts that have begun are only watched.
    pub may_restart: bool,
    pub outbox: &'a Outbox,
    pub now: i64,
}

impl Restarts<'_> {
    /// Brings the restarts of `status` up to date. Gives the workloads that are not current, and whether any of them
    /// waits or holds a slot.
    pub fn advance(&self, status: &mut PodPolicyStatus) -> (Phases, bool) {
        let (mut phases, mut slots) = (Phases::new(), Slots::default());
        for mut restart in std::mem::take(&mut status.restarts) {
            let Some(id) = Id::parse(&restart.id) else {
                continue;
            };
            if let Some(phase) = self.follow(&id, &mut restart, &mut status.proven) {
                slots.set(&id, restart.holds_slot.then_some(Slot::Granted));
                phases.insert(id, phase);
                status.restarts.push(restart);
            }
        }
        let (mut waiting, mut crashed) = (Vec::new(), Vec::new());
        for (id, state) in self
            .selected
            .workloads
            .iter()
            .filter(|(id, _)| !phases.contains_key(id))
        {
            match (&state.trouble, state.causes.is_empty()) {
                (_, false) => waiting.push((id, state)),
                (Some((trouble, true)), _) if self.names_revision(self.marker_of(id)) => {
                    crashed.push((id, trouble))
                }
                _ => {}
            }
        }
        for (id, state) in waiting.extract_if(.., |(id, it)| {
            it.hold.is_some() || !self.workloads.contains_key(id)
        }) {
            let why = state
                .hold
                .as_ref()
                .map_or("it no longer exists", |(_, why)| why);
            phases.insert(
                id.clone(),
                (Phase::Left, format!("{}; {why}", state.changes())),
            );
        }
        // One that crashes after it gave its slot back takes it again, for as long as there is a rollout to stop.
        if !waiting.is_empty()
            || !slots.holders.is_empty()
            || status.stable_revision != status.revision
        {
            for (id, trouble) in crashed {
                let marker = self.marker_of(id).unwrap_or_default().into();
                status.restarts.push(WorkloadRestart {
                    id: id.to_string(),
                    marker,
                    holds_slot: true,
                    ..Default::default()
                });
                slots.set(id, Some(Slot::Extra));
                phases.insert(id.clone(), (Phase::Failed, trouble.clone()));
            }
        }
        let is_restarting = phases
            .values()
            .any(|(phase, _)| *phase == Phase::Restarting);
        let is_under_way = !slots.holders.is_empty() || is_restarting || !waiting.is_empty();
        let demand = if self.may_restart {
            Demand::FreeSlot {
                limit: self.pace.max_concurrent,
            }
        } else {
            Demand::Unpausing
        };
        for (id, state) in in_turn(waiting) {
            let restart = self
                .begin(id, state)
                .take_if(|_| slots.ask(id, demand) == Turn::Go);
            phases.insert(
                id.clone(),
                (
                    if restart.is_some() {
                        Phase::Restarting
                    } else {
                        Phase::Waiting
                    },
                    state.changes(),
                ),
            );
            status.restarts.extend(restart);
        }
        (phases, is_under_way)
    }

    fn marker_of(&self, id: &Id) -> Option<&str> {
        self.workloads.get(id)?.workload.marker.as_deref()
    }

    fn names_revision(&self, marker: Option<&str>) -> bool {
        marker.and_then(|marker| marker.split('-').next()) == Some(self.revision)
    }

    fn is_overdue(&self, live: &StoredWorkload) -> bool {
        // A restart of a paused workload does not end, so that counts as unready here.
        let health = match &live.health {
            Health::Pending(why) => &Health::Progressing(why.clone()),
            other => other,
        };
        Progress::of(health, live.since, self.now) == Progress::Failed
    }

    /// `None` while the workload rolls for another reason, as its new pods may turn out to be current.
    fn begin(&self, id: &Id, state: &WorkloadState) -> Option<WorkloadRestart> {
        let live = self.workloads.get(id)?;
        let is_broken =
            live.health != Health::Ready && (state.trouble.is_some() || self.is_overdue(live));
        // One that does not work cannot test the change, and would never give its slot back.
        let first = WorkloadRestart {
            id: id.to_string(),
            holds_slot: !is_broken,
            ..WorkloadRestart::default()
        };
        (is_broken || live.health == Health::Ready).then(|| self.attempt(&first, id, live, state))
    }

    fn attempt(
        &self,
        last: &WorkloadRestart,
        id: &Id,
        live: &StoredWorkload,
        state: &WorkloadState,
    ) -> WorkloadRestart {
        let present = self
            .marker_of(id)
            .filter(|marker| self.names_revision(Some(marker)));
        let number = present.map(|marker| {
            marker
                .split_once('-')
                .and_then(|(_, it)| it.parse::<u16>().ok())
                .unwrap_or(1)
        });
        let images = state.example.images.iter().map(|[.., to]| to.as_str());
        let change = state
            .causes
            .iter()
            .map(|cause| cause.in_words())
            .chain(images)
            .collect::<Vec<_>>()
            .join(" ");
        WorkloadRestart {
            marker: number.map_or_else(
                || self.revision.into(),
                |it| format!("{}-{}", self.revision, it.wrapping_add(1)),
            ),
            generation: live.generation,
            attempts: if self.names_revision(Some(&last.marker)) {
                last.attempts + 1
            } else {
                1
            },
            change: digest(&change),
            ready_since: None,
            ..last.clone()
        }
    }

    /// `None` when the restart is over.
    fn follow(
        &self,
        id: &Id,
        restart: &mut WorkloadRestart,
        proven: &mut Vec<String>,
    ) -> Option<(Phase, String)> {
        let (live, state) = (self.workloads.get(id)?, self.selected.workloads.get(id));
        let outdated = state.filter(|state| !state.causes.is_empty());
        let (is_latest, is_written) = (
            self.names_revision(Some(&restart.marker)),
            self.marker_of(id) == Some(&restart.marker),
        );
        if live.workload.hold.is_some() || state.is_some_and(|it| it.hold.is_some()) {
            // Pausing a canary that has failed must not let the next wave go.
            return self
                .unready(id, live, state)
                .filter(|_| is_latest && is_written);
        }
        let mut is_spent = !is_latest || !is_written && live.generation != restart.generation;
        if !is_written && !is_spent {
            return outdated.map(|state| self.write(id, restart, live, state));
        }
        if !(is_spent && outdated.is_some() && self.may_restart) {
            if let Some(phase) = self.unready(id, live, state) {
                restart.ready_since = None;
                return Some(phase);
            }
            let must_soak = self.pace.soak > 0 && !proven.contains(&restart.change);
            let mut canary = Canary {
                holds_slot: restart.holds_slot,
                must_soak,
                ready_since: restart.ready_since.take(),
            };
            let verdict = canary.observe(
                &Observation {
                    progress: Progress::Ready,
                    recovered_at: live.since,
                    is_crashing: false,
                },
                self.pace,
                self.now,
            );
            restart.ready_since.clone_from(&canary.ready_since);
            if outdated.is_none() {
                // With no pod, as when it was scaled to zero, it shows nothing about the change.
                if state.is_none() {
                    restart.change.clear();
                }
                if let Some(verdict) = verdict.filter(|_| is_latest && !restart.change.is_empty()) {
                    record_verdict(proven, &restart.change, verdict);
                }
                return canary.holds_slot.then(|| {
                    (
                        Phase::Restarting,
                        "it is ready, and keeps its slot for the soak".into(),
                    )
                });
            }
            is_spent = canary.ready_for_at(SETTLING) <= Some(self.now);
        }
        let state = outdated?;
        if is_spent && is_latest && restart.attempts >= MOST_ATTEMPTS {
            let advice = "check that the API server reaches the webhook, then restart it yourself";
            return Some((
                Phase::Failed,
                format!("its pods are out of date after {MOST_ATTEMPTS} restarts; {advice}"),
            ));
        }
        if is_spent && self.may_restart {
            *restart = self.attempt(restart, id, live, state);
        }
        Some((Phase::Restarting, state.changes()))
    }

    /// The restart was stored by an earlier pass, so a crash after this write cannot lose the slot.
    fn write(
        &self,
        id: &Id,
        restart: &WorkloadRestart,
        live: &StoredWorkload,
        state: &WorkloadState,
    ) -> (Phase, String) {
        if self.may_restart {
            let patch = json!({"spec": {"template": {"metadata": {"annotations": {ROLLOUT_REVISION: restart.marker}}}}});
            self.outbox
                .send(Write::merge("restart", id, &live.version, patch), self.now);
        }
        match self.outbox.refusal(id) {
            Some(refusal) => (Phase::Failed, format!("its restart is refused: {refusal}")),
            None => (Phase::Restarting, state.changes()),
        }
    }

    fn unready(
        &self,
        id: &Id,
        live: &StoredWorkload,
        state: Option<&WorkloadState>,
    ) -> Option<(Phase, String)> {
        let (Health::Pending(why) | Health::Progressing(why) | Health::Failed(why)) = &live.health
        else {
            return None;
        };
        Some(match state.and_then(|state| state.trouble.as_ref()) {
            Some((trouble, true)) => (Phase::Failed, trouble.clone()),
            Some((trouble, false)) if id.kind == "StatefulSet" => (
                Phase::Failed,
                format!(
                    "{trouble}; a StatefulSet replaces no pod that is not ready, so delete that pod"
                ),
            ),
            _ if self.is_overdue(live) => (Phase::Failed, why.clone()),
            _ => (Phase::Restarting, "its pods are being replaced".into()),
        })
    }
}

/// Those that are broken come first, as the change may be their fix. Then one of each namespace, in turn.
fn in_turn<'a>(
    waiting: Vec<(&'a Id, &'a WorkloadState)>,
) -> impl Iterator<Item = (&'a Id, &'a WorkloadState)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let rank = |(id, state): (&'a Id, &'a WorkloadState)| {
        let round = *counts
            .entry(&id.namespace)
            .and_modify(|count| *count += 1)
            .or_default();
        ((state.trouble.is_none(), round, id), (id, state))
    };
    waiting
        .into_iter()
        .map(rank)
        .collect::<BTreeMap<_, _>>()
        .into_values()
}
