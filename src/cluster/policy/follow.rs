//! Follows one restart, from the write that begins it until its change is proven.
//!
//! ```text
//! a slot ──> stored in status ──> annotated ──> ready ── soak ──> current
//! ```

use super::members::Member;
use super::restarts::{Phase, Restarts};
use super::stored::StoredWorkload;
use super::writes::Write;
use crate::cluster::clock::{format_time, parse_time};
use crate::cluster::events::ObjectEvent;
use crate::cluster::pacing::{Canary, Observation, Progress};
use crate::model::{WorkloadRestart, revision_in};
use crate::object::digest;
use crate::policy::{PodGroup, ROLLOUT_REVISION, WorkloadState, is_argo_rollout, with_marker};
use serde_json::json;

/// In milliseconds. A workload's status and its pods come through different watches.
const SETTLING: i64 = 11_000;
/// A soak that is not confirmed does not end.
const ENDLESS: i64 = 1 << 50;
const MOST_ATTEMPTS: i64 = 3;
/// Forgetting one costs only another soak.
const MOST_SOAKED: usize = 100;

/// The progress with which it holds its slot, if it does, and what status says of it.
pub(super) type Followed = (Option<Progress>, Option<(Phase, String)>);

impl<'a> From<&'a WorkloadRestart> for Canary<'a> {
    fn from(restart: &'a WorkloadRestart) -> Self {
        Self {
            changes: &restart.changes,
            holds_slot: restart.holds_slot,
            must_soak: restart.soaks,
            ready_since: restart.ready_since.clone(),
        }
    }
}

impl Restarts<'_> {
    pub(super) fn follow(&mut self, member: Member<'_>, restart: &mut WorkloadRestart) -> Followed {
        let latest = &self.members.latest.id;
        if member.is_current_on(restart.revision()) && restart.revision() != latest {
            restart.revision = Some(latest.clone());
        }
        if restart.holds_slot && restart.changes.is_empty() {
            restart.changes = self.changes(&member.gains());
        }
        let pods = member.pods_of(restart.revision());
        let is_due = restart.holds_slot && restart.revision() == latest && !restart.is_for_new_pods;
        if let (true, Some(live), Some(state)) = (is_due, member.live, member.outdated())
            && let Some((progress, phase)) = self.push(member, live, state, restart)
        {
            let is_failing = member.progress(restart, pods.as_ref());
            return (
                Some(if is_failing.is_failing() {
                    is_failing
                } else {
                    progress
                }),
                Some(phase),
            );
        }
        let held = self.observe(member, restart, pods.as_ref());
        let failure = member
            .failure(pods.as_ref())
            .filter(|_| !member.is_ready() || held.is_some_and(Progress::is_failing));
        let phase = match (held, failure) {
            (Some(Progress::Ready), _) => Some((
                Phase::Restarting,
                "it is ready, and keeps its slot for the soak".into(),
            )),
            _ if restart.is_for_new_pods && pods.is_none() => None,
            (_, Some(failure)) => Some((Phase::Failed, failure)),
            _ if member.is_ready() => None,
            _ => Some((Phase::Restarting, "its pods are being replaced".into())),
        };
        (held, phase)
    }

    fn observe(
        &mut self,
        member: Member<'_>,
        restart: &mut WorkloadRestart,
        pods: Option<&PodGroup>,
    ) -> Option<Progress> {
        let mut seen = Observation {
            progress: member.progress(restart, pods),
            recovered_at: (member.live.and_then(|it| it.since))
                .max(pods.and_then(|it| it.health.restarted_at)),
            has_relapsed: false,
            has_latest_revision: restart.revision() == self.members.latest.id,
            ran: pods.map(|it| it.keys()).unwrap_or_default(),
        };
        if member.has_succeeded_with(restart.revision()) {
            restart.soaks = false;
            seen.progress = Progress::Ready;
            seen.ran = Vec::from_iter(restart.changes.iter().map(|it| it.key.clone()));
        }
        seen.ran
            .retain(|key| restart.changes.iter().any(|it| it.key == *key));
        let (mut canary, mut pace) = (Canary::from(&*restart), self.pace);
        if pace.soak > 0 && !self.members.confirmed.contains(member.id) {
            pace.soak = ENDLESS;
        }
        let known = self.slots.proofs.tried.len();
        let held = canary.observe(&seen, &mut self.slots.proofs, pace, self.members.now);
        // What the stable revision gives too cannot keep the latest from new pods.
        let noted = self
            .slots
            .proofs
            .tried
            .split_off(known.min(self.slots.proofs.tried.len()));
        let is_gained = |key: &String| member.gains().iter().any(|it| it.key() == *key);
        self.slots
            .proofs
            .tried
            .extend(noted.into_iter().filter(is_gained));
        let Canary {
            must_soak,
            ready_since,
            ..
        } = canary;
        let has_soaked =
            restart.holds_slot && seen.progress == Progress::Ready && held != Some(Progress::Ready);
        (restart.holds_slot, restart.soaks) = (held.is_some(), must_soak);
        restart.ready_since = if held == Some(Progress::Ready) {
            ready_since
        } else {
            None
        };
        restart.soaks &= !has_soaked;
        restart.was_broken &=
            !has_soaked && (held.is_some() || !member.is_ready() || member.is_broken());
        if has_soaked && !restart.change.is_empty() && !self.soaked.contains(&restart.change) {
            self.soaked.push(restart.change.clone());
            self.soaked
                .drain(..self.soaked.len().saturating_sub(MOST_SOAKED));
        }
        held
    }

    /// Sees to it that the restart is written, and has had its effect. `None` while its pods are being replaced.
    fn push(
        &self,
        member: Member<'_>,
        live: &StoredWorkload,
        state: &WorkloadState,
        restart: &mut WorkloadRestart,
    ) -> Option<(Progress, (Phase, String))> {
        let is_written =
            live.workload.marker(&self.members.latest.policy.name) == Some(&restart.marker);
        restart.is_unsent &= !is_written;
        let restarting = Some((Progress::RollingOut, (Phase::Restarting, state.changes())));
        if is_written && !member.is_ready() {
            return None;
        }
        if is_written && live.is_restarting {
            return restarting;
        }
        let is_healing = !member.is_ready() && member.has_interim_pods();
        if let Some(why) = self.obstacle(member, is_healing) {
            return Some((
                Progress::Stuck,
                (Phase::Waiting, format!("{}; {why}", state.changes())),
            ));
        }
        // The restart was stored by an earlier pass, so a crash after this write cannot lose the slot.
        if !is_written && live.generation == restart.generation {
            self.write(member, live, state, restart);
            restart.is_unsent &= !self.may_restart;
            return match self.outbox.refusal(member.id) {
                Some(why) => Some((
                    Progress::Stuck,
                    (Phase::Failed, format!("its restart is refused: {why}")),
                )),
                None => restarting,
            };
        }
        // Someone has changed it or rolled it back, or its new pods have missed the webhook.
        let now = self.members.now;
        let ready_since = restart.ready_since.get_or_insert_with(|| format_time(now));
        let settled_at = parse_time(ready_since).max(live.since).unwrap_or(now) + SETTLING;
        if is_written && now < settled_at {
            return restarting;
        }
        if restart.attempts >= MOST_ATTEMPTS && !restart.is_unsent {
            let advice = "check that the API server reaches the webhook, then restart it yourself";
            let message =
                format!("its pods are out of date after {MOST_ATTEMPTS} restarts; {advice}");
            return Some((Progress::Stuck, (Phase::Failed, message)));
        }
        if self.may_restart {
            self.attempt(restart, live, state);
        }
        restarting
    }

    pub(super) fn attempt(
        &self,
        restart: &mut WorkloadRestart,
        live: &StoredWorkload,
        state: &WorkloadState,
    ) {
        let latest = &self.members.latest.id;
        let present = live.workload.marker(&self.members.latest.policy.name);
        // With a value that it has had before, a Deployment would go back to that ReplicaSet and keep its pods.
        let may_repeat = present.is_some_and(|it| live.has_old_pods || revision_in(it) == latest);
        let images = state.example.images.iter().map(|[.., to]| to.as_str());
        let words = state.causes.iter().map(|cause| cause.in_words());
        restart.change = digest(&Vec::from_iter(words.chain(images)).join(" "));
        restart.marker = match may_repeat {
            true => format!("{latest}-{}", live.generation),
            false => latest.clone(),
        };
        restart.attempts += i64::from(!restart.is_unsent);
        (restart.generation, restart.is_unsent) = (live.generation, true);
        (restart.revision, restart.ready_since) = (None, None);
    }

    fn write(
        &self,
        member: Member<'_>,
        live: &StoredWorkload,
        state: &WorkloadState,
        restart: &WorkloadRestart,
    ) {
        if !self.may_restart {
            return;
        }
        let (now, latest) = (self.members.now, self.members.latest);
        let present = live.workload.markers.as_deref();
        let markers = with_marker(
            present,
            &latest.policy.name,
            &restart.marker,
            member.is_shared(),
        );
        let metadata = json!({"annotations": {ROLLOUT_REVISION: markers}});
        let patch = match is_argo_rollout(member.id) {
            // Argo replaces the pods that were created before that second. By then every reviewer knows of the slot.
            true => json!({"metadata": metadata, "spec": {"restartAt": format_time(now + 3000)}}),
            false => json!({"spec": {"template": {"metadata": metadata}}}),
        };
        let message = format!(
            "PodPolicy {} restarts it for revision {}: {}",
            latest.policy.name,
            latest.id,
            state.changes()
        );
        let (workload, event) = (
            live.involved(member.id),
            ObjectEvent::new(false, "Restarted", &message),
        );
        (self.outbox).send(Write::restart(workload, &live.version, patch, event), now);
    }
}
