//! A workload that fails after it gave its slot back takes it again, for as long as there is a rollout to stop.

use super::members::Member;
use super::restarts::{Phase, Restarts};
use crate::cluster::pacing::Progress;
use crate::model::{WorkloadRestart, revision_in};
use crate::policy::{PodFault, WorkloadState};

impl Restarts<'_> {
    pub(super) fn notice_relapses(&mut self) {
        let members = self.members;
        let is_due = |it: Member<'_>| it.outdated().is_some() && it.hold().is_none();
        if members.is_stable() && self.slots.holders.is_empty() && !members.iter().any(is_due) {
            return;
        }
        let latest = &members.latest.id;
        for member in members
            .iter()
            .filter(|it| it.state.is_some_and(WorkloadState::is_failing))
        {
            let known = self.restarts.get(member.id);
            let marker = known.map(|it| it.marker.as_str()).or(member
                .live
                .and_then(|it| it.workload.marker(&members.latest.policy.name)));
            let Some(marker) =
                marker.filter(|_| known.is_none_or(|it| !it.holds_slot && !it.was_broken))
            else {
                continue;
            };
            let revision = match member.is_current_on(revision_in(marker)) {
                true => latest,
                false => revision_in(marker),
            };
            let pods = member.pods_of(revision);
            let progress = match pods.as_ref().and_then(|it| it.health.fault) {
                Some(PodFault::CannotPull) => Progress::CannotPull,
                Some(PodFault::Crashing) => Progress::Crashing,
                _ => continue,
            };
            let mut parts = member.gains();
            if members.is_stable() && revision_in(marker) == latest {
                parts = Vec::from_iter(member.parts().into_iter().filter(|it| it.is_added));
            }
            let had = pods.as_ref().map(|it| it.keys()).unwrap_or_default();
            parts.retain(|part| had.contains(&part.key()));
            if parts.is_empty() {
                continue;
            }
            let restart = WorkloadRestart {
                id: member.id.to_string(),
                marker: marker.into(),
                revision: Some(revision.into()),
                is_for_new_pods: known.is_some_and(|it| it.is_for_new_pods),
                changes: self.changes(&parts),
                holds_slot: true,
                soaks: true,
                ..WorkloadRestart::default()
            };
            let failure = member.failure(pods.as_ref()).unwrap_or_default();
            self.phases
                .insert(member.id.clone(), (Phase::Failed, failure));
            self.keep(member.id, restart, Some(progress));
        }
    }
}
