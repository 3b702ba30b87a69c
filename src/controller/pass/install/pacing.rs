//! An install's part in a rollout: what it tells the pacing of its objects, and when it looks at them again.

use super::Install;
use crate::controller::api::{ApiCall, digest};
use crate::controller::health::Health;
use crate::controller::pass::managed::ManagedObject;
use crate::model::{OperandStatus, RolloutStatus};
use crate::rollout::clock::parse_time;
use crate::rollout::{self, Clearance, Observation, Progress, RolloutDemand, RolloutTurn, Start};

const MOST_WORKLOADS_INSPECTED: usize = 5;
/// No watch reports pods. They are looked at this often, in milliseconds, and less often once that has got old.
const POD_POLL: i64 = 10_000;
const SLOW_POD_POLL: i64 = 60_000;
const SLOW_AFTER: i64 = 10 * 60_000;

/// `None` until a first install has been applied in whole, as nothing runs yet that pacing could protect.
pub(super) fn last_rollout(status: &OperandStatus) -> Option<&RolloutStatus> {
    let is_undescribed = status.images.is_empty() && status.version.is_none();
    let is_interrupted = is_undescribed && status.inventory.iter().any(|entry| entry.uid.is_none());
    status.rollout.as_ref().filter(|last| last.complete || last.holds_place || !is_interrupted)
}

impl Install {
    pub(super) fn demand(&self) -> RolloutDemand {
        rollout::demand(last_rollout(&self.initial), &self.desired.rollout, self.desired.policy)
    }

    fn clearance(&self) -> Clearance {
        match self.turn {
            Some(RolloutTurn::Go(clearance)) => clearance,
            _ => Clearance::default(),
        }
    }

    /// What to store before the first write. The objects have been read, and none has changed yet.
    pub(super) fn start_rollout(&self) -> RolloutStatus {
        let last = last_rollout(&self.initial);
        let start = Start { last, demand: self.demand(), clearance: self.clearance(), before: self.progress() };
        start.record(self.desired.rollout.clone())
    }

    fn progress(&self) -> Progress {
        let objects = &self.desired.objects;
        let is_overdue = |object: &ManagedObject| object.pods().is_some_and(|pods| pods.is_past_deadline(self.now));
        match self.healths().into_iter().map(|(health, _)| health).max() {
            None | Some(Health::Ready) => Progress::Ready,
            Some(Health::Pending(_)) => Progress::Pending,
            Some(Health::Progressing(_)) if !objects.iter().any(is_overdue) => Progress::Unready,
            Some(Health::Progressing(_) | Health::Failed(_)) => Progress::Failed,
        }
    }

    /// Lists the pods of the workloads that are not ready. A soak needs those of all, as they may have restarted.
    pub(super) fn list_pods(&self) -> Vec<ApiCall> {
        let soaks = |rollout: &RolloutStatus| rollout.holds_place && rollout.trial.as_ref().is_some_and(|it| it.soaks);
        let is_soaking = soaks(&self.rollout) && self.desired.policy.soak > 0 && self.progress() == Progress::Ready;
        let objects = self.desired.objects.iter().enumerate().filter(|(_, object)| !object.written);
        let workloads = objects.filter_map(|(index, object)| Some((index, object.pods()?, object.is_unready())));
        if is_soaking {
            return workloads.map(|(index, pods, _)| pods.call(index, false)).collect();
        }
        let unready = workloads.filter(|(.., is_unready)| *is_unready).take(MOST_WORKLOADS_INSPECTED);
        unready.flat_map(|(index, pods, _)| [true, false].map(|pending| pods.call(index, pending))).collect()
    }

    /// Returns whether the change has just passed its soak.
    pub(super) fn observe(&self, rollout: &mut RolloutStatus) -> bool {
        let objects = || self.desired.objects.iter();
        let generations = objects().filter_map(ManagedObject::workload_generation);
        let seen = Observation {
            progress: self.progress(),
            workloads: digest(&generations.collect::<Vec<_>>().join(" ")),
            recovered_at: objects().filter_map(ManagedObject::recovered_at).max(),
            is_crashing: objects().filter_map(ManagedObject::pods).any(|pods| pods.is_crashing()),
            others_wait: self.clearance().others_wait,
        };
        rollout::observe(rollout, seen, self.desired.policy, self.now)
    }

    /// When something that no watch reports may have changed.
    pub(super) fn next_look(&self, status: &OperandStatus) -> Option<i64> {
        let soak = status.rollout.as_ref().and_then(|rollout| rollout::soak_ends_at(rollout, self.desired.policy));
        let since = status.conditions.iter().filter_map(|condition| parse_time(&condition.last_transition_time)).max();
        let is_fresh =
            since.is_none_or(|since| self.now - since < SLOW_AFTER) || self.desired.objects.iter().any(|it| it.written);
        let is_unready = self.desired.objects.iter().any(|object| object.pods().is_some() && object.is_unready());
        let pods = is_unready.then_some(self.now + if is_fresh { POD_POLL } else { SLOW_POD_POLL });
        soak.filter(|end| *end > self.now).into_iter().chain(pods).min()
    }
}
