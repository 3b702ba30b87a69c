//! Restarts the workloads whose pods are out of date, at most `maxConcurrent` at a time.
//!
//! ```text
//! waiting ── a free slot ──> stored in status ──> annotated ──> ready ── soak ──> current
//! ```
//!
//! A restart keeps its slot until its workload is ready with current pods, also across revisions. So a bad revision
//! stops at the first wave, and its correction reaches that wave at once.

use super::cluster::{Cluster, LiveWorkload};
use super::writes::{ApiWrite, Outbox};
use crate::controller::health::Health;
use crate::model::{PodPolicyStatus, RolloutPolicy, WorkloadRestart};
use crate::object::{Id, digest};
use crate::policy::{ROLLOUT_REVISION, Standing, Survey};
use crate::rollout::clock::{format_time, parse_time};
use serde_json::json;
use std::collections::{BTreeMap, HashMap};

/// In milliseconds. A workload's status and its pods come through different watches.
const SETTLING: i64 = 10_000;
/// A workload that has been unready for this long is not expected to become ready by itself.
const DEADLINE: i64 = 10 * 60_000;
/// Stored times are rounded down to whole seconds.
const ROUNDING: i64 = 1000;
const MOST_ATTEMPTS: i64 = 3;
const MOST_PROVEN: usize = 100;

/// In the order in which status lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Failed,
    Restarting,
    Waiting,
    Left,
}

pub(super) type States = BTreeMap<Id, (State, String)>;

pub(super) struct Pacer<'a> {
    pub cluster: &'a Cluster,
    pub survey: &'a Survey,
    pub revision: &'a str,
    pub pace: &'a RolloutPolicy,
    /// Otherwise the restarts that have begun are only watched.
    pub may_restart: bool,
    pub outbox: &'a mut Outbox,
}

impl Pacer<'_> {
    /// Brings the restarts of `status` up to date. Gives the workloads that are not current, and whether any of them
    /// waits or holds a slot.
    pub fn advance(&mut self, status: &mut PodPolicyStatus) -> (States, bool) {
        let mut states = States::new();
        for mut restart in std::mem::take(&mut status.restarts) {
            let Some(id) = Id::parse(&restart.id) else { continue };
            if let Some(state) = self.follow(&id, &mut restart, &mut status.proven) {
                states.insert(id, state);
                status.restarts.push(restart);
            }
        }
        let (mut waiting, mut crashed) = (Vec::new(), Vec::new());
        for (id, standing) in self.survey.workloads.iter().filter(|(id, _)| !states.contains_key(id)) {
            match (&standing.trouble, standing.causes.is_empty()) {
                (_, false) => waiting.push((id, standing)),
                (Some((trouble, true)), _) if self.names_revision(self.marker_of(id)) => crashed.push((id, trouble)),
                _ => {}
            }
        }
        for (id, standing) in
            waiting.extract_if(.., |(id, it)| it.hold.is_some() || !self.cluster.workloads.contains_key(id))
        {
            let why = standing.hold.as_ref().map_or("it no longer exists", |(_, why)| why);
            states.insert(id.clone(), (State::Left, format!("{}; {why}", standing.changes())));
        }
        let mut held = status.restarts.iter().filter(|restart| restart.holds_slot).count();
        // One that crashes after it gave its slot back takes it again, for as long as there is a rollout to stop.
        if !waiting.is_empty() || held > 0 || status.stable_revision != status.revision {
            held += crashed.len();
            for (id, trouble) in crashed {
                let marker = self.marker_of(id).unwrap_or_default().into();
                let again = WorkloadRestart { id: id.to_string(), marker, holds_slot: true, ..Default::default() };
                status.restarts.push(again);
                states.insert(id.clone(), (State::Failed, trouble.clone()));
            }
        }
        let is_restarting = states.values().any(|(state, _)| *state == State::Restarting);
        let is_under_way = held > 0 || is_restarting || !waiting.is_empty();
        let mut free = if self.may_restart { (self.pace.max_concurrent as usize).saturating_sub(held) } else { 0 };
        for (id, standing) in in_turn(waiting) {
            let restart = self.begin(id, standing).filter(|_| free > 0);
            free -= usize::from(restart.is_some());
            states.insert(
                id.clone(),
                (if restart.is_some() { State::Restarting } else { State::Waiting }, standing.changes()),
            );
            status.restarts.extend(restart);
        }
        (states, is_under_way)
    }

    fn marker_of(&self, id: &Id) -> Option<&str> {
        self.cluster.population.workloads.get(id)?.marker.as_deref()
    }

    fn names_revision(&self, marker: Option<&str>) -> bool {
        marker.and_then(|marker| marker.split('-').next()) == Some(self.revision)
    }

    fn is_overdue(&self, live: &LiveWorkload) -> bool {
        match live.health {
            Health::Ready => false,
            Health::Failed(_) => true,
            _ => live.since.is_some_and(|since| self.outbox.now - since >= DEADLINE),
        }
    }

    /// `None` while the workload rolls for another reason, as its new pods may turn out to be current.
    fn begin(&self, id: &Id, standing: &Standing) -> Option<WorkloadRestart> {
        let live = self.cluster.workloads.get(id)?;
        let is_broken = live.health != Health::Ready && (standing.trouble.is_some() || self.is_overdue(live));
        // One that does not work cannot test the change, and would never give its slot back.
        let first = WorkloadRestart { id: id.to_string(), holds_slot: !is_broken, ..WorkloadRestart::default() };
        (is_broken || live.health == Health::Ready).then(|| self.attempt(&first, id, live, standing))
    }

    fn attempt(&self, last: &WorkloadRestart, id: &Id, live: &LiveWorkload, standing: &Standing) -> WorkloadRestart {
        let present = self.marker_of(id).filter(|marker| self.names_revision(Some(marker)));
        let number =
            present.map(|marker| marker.split_once('-').and_then(|(_, it)| it.parse::<u16>().ok()).unwrap_or(1));
        let images = standing.verdict.images.iter().map(|[.., to]| to.as_str());
        let change = standing.causes.iter().map(|cause| cause.in_words()).chain(images).collect::<Vec<_>>().join(" ");
        WorkloadRestart {
            marker: number
                .map_or_else(|| self.revision.into(), |it| format!("{}-{}", self.revision, it.wrapping_add(1))),
            generation: live.generation,
            attempts: if self.names_revision(Some(&last.marker)) { last.attempts + 1 } else { 1 },
            change: digest(&change),
            ready_since: None,
            ..last.clone()
        }
    }

    /// `None` when the restart is over.
    fn follow(&mut self, id: &Id, restart: &mut WorkloadRestart, proven: &mut Vec<String>) -> Option<(State, String)> {
        let (live, standing) = (self.cluster.workloads.get(id)?, self.survey.workloads.get(id));
        let outdated = standing.filter(|standing| !standing.causes.is_empty());
        let (is_latest, is_written) =
            (self.names_revision(Some(&restart.marker)), self.marker_of(id) == Some(&restart.marker));
        if self.cluster.population.workloads.get(id)?.hold.is_some() || standing.is_some_and(|it| it.hold.is_some()) {
            // Pausing a canary that has failed must not let the next wave go.
            return self.unready(id, live, standing).filter(|_| is_latest && is_written);
        }
        let mut is_spent = !is_latest || !is_written && live.generation != restart.generation;
        if !is_written && !is_spent {
            return outdated.map(|standing| self.write(id, restart, live, standing));
        }
        if !(is_spent && outdated.is_some() && self.may_restart) {
            if let Some(state) = self.unready(id, live, standing) {
                restart.ready_since = None;
                return Some(state);
            }
            let since = restart.ready_since.as_deref().and_then(parse_time).unwrap_or(self.outbox.now);
            let since = since.max(live.since.unwrap_or(since));
            restart.ready_since = Some(format_time(since));
            let ready_for = self.outbox.now - since - ROUNDING;
            if outdated.is_none() {
                // With no pod, as when it was scaled to zero, it shows nothing about the change.
                if standing.is_none() {
                    restart.change.clear();
                }
                return self.soak(restart, ready_for, proven).map(|text| (State::Restarting, text.into()));
            }
            is_spent = ready_for >= SETTLING;
        }
        let standing = outdated?;
        if is_spent && is_latest && restart.attempts >= MOST_ATTEMPTS {
            let advice = "check that the API server reaches the webhook, then restart it yourself";
            return Some((State::Failed, format!("its pods are out of date after {MOST_ATTEMPTS} restarts; {advice}")));
        }
        if is_spent && self.may_restart {
            *restart = self.attempt(restart, id, live, standing);
        }
        Some((State::Restarting, standing.changes()))
    }

    /// The restart was stored by an earlier pass, so a crash after this write cannot lose the slot.
    fn write(
        &mut self,
        id: &Id,
        restart: &WorkloadRestart,
        live: &LiveWorkload,
        standing: &Standing,
    ) -> (State, String) {
        let key = format!("restart {}", id.label());
        if self.may_restart {
            let path = format!("/apis/apps/v1/namespaces/{}/{}s/{}", id.namespace, id.kind.to_lowercase(), id.name);
            let patch =
                json!({"spec": {"template": {"metadata": {"annotations": {ROLLOUT_REVISION: restart.marker}}}}});
            self.outbox.send(ApiWrite::merge(key.clone(), path, &live.version, patch));
        }
        match self.outbox.refusal(&key) {
            Some(refusal) => (State::Failed, format!("its restart is refused: {refusal}")),
            None => (State::Restarting, standing.changes()),
        }
    }

    fn unready(&self, id: &Id, live: &LiveWorkload, standing: Option<&Standing>) -> Option<(State, String)> {
        let (Health::Pending(why) | Health::Progressing(why) | Health::Failed(why)) = &live.health else { return None };
        Some(match standing.and_then(|standing| standing.trouble.as_ref()) {
            Some((trouble, true)) => (State::Failed, trouble.clone()),
            Some((trouble, false)) if id.kind == "StatefulSet" => (
                State::Failed,
                format!("{trouble}; a StatefulSet replaces no pod that is not ready, so delete that pod"),
            ),
            _ if self.is_overdue(live) => (State::Failed, why.clone()),
            _ => (State::Restarting, "its pods are being replaced".into()),
        })
    }

    /// `None` when it needs no more watching.
    fn soak(&self, restart: &WorkloadRestart, ready_for: i64, proven: &mut Vec<String>) -> Option<&'static str> {
        let soak = i64::try_from(self.pace.soak.as_millis()).unwrap_or(i64::MAX);
        if !restart.holds_slot || soak == 0 || proven.contains(&restart.change) {
            return None;
        }
        if ready_for < soak {
            return Some("it is ready, and keeps its slot for the soak");
        }
        let is_proof = self.names_revision(Some(&restart.marker)) && !restart.change.is_empty();
        proven.extend(is_proof.then(|| restart.change.clone()));
        proven.drain(..proven.len().saturating_sub(MOST_PROVEN));
        None
    }
}

/// Those that are broken come first, as the change may be their fix. Then one of each namespace, in turn.
fn in_turn<'a>(waiting: Vec<(&'a Id, &'a Standing)>) -> impl Iterator<Item = (&'a Id, &'a Standing)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let rank = |(id, standing): (&'a Id, &'a Standing)| {
        let round = *counts.entry(&id.namespace).and_modify(|count| *count += 1).or_default();
        ((standing.trouble.is_none(), round, id), (id, standing))
    };
    waiting.into_iter().map(rank).collect::<BTreeMap<_, _>>().into_values()
}
