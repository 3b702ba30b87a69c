//! Following an install's objects as they roll out: how they stand, and when they are looked at again.

use super::Install;
use crate::cluster::api::Failure;
use crate::cluster::clock::parse_time;
use crate::cluster::health::Health;
use crate::cluster::operand::managed::{ManagedObject, is_watched};
use crate::cluster::operand::rollout;
use crate::cluster::pacing::{Progress, is_broken};
use crate::cluster::runtime::each;
use crate::model::OperandStatus;

const MOST_WORKLOADS_INSPECTED: usize = 5;
/// In milliseconds. Progress that follows a status within this time is written together with what follows it.
const REPORT_EVERY: i64 = 5000;
/// No watch reports pods. They are looked at this often, and less often once that has got old.
const POD_POLL: i64 = 10_000;
const SLOW_POD_POLL: i64 = 60_000;
const HOLD_POLL: i64 = 2000;
const SLOW_AFTER: i64 = 10 * 60_000;

impl Install<'_> {
    pub(super) fn progress(&self) -> Progress {
        let fault = self
            .unready()
            .filter_map(|it| it.pods.as_ref()?.fault())
            .max();
        let is_down = self.unready().any(ManagedObject::is_down);
        match self.worst_health() {
            Health::Ready => Progress::Ready,
            worst => Progress::of_unready(&worst, fault, self.is_broken(), is_down),
        }
    }

    pub(super) fn is_broken(&self) -> bool {
        let since = self
            .unready()
            .filter_map(ManagedObject::stalled_since)
            .min();
        is_broken(&self.worst_health(), since, self.runtime.now())
    }

    fn worst_health(&self) -> Health {
        let healths = self.healths().into_iter().map(|(health, _)| health);
        healths.max().unwrap_or(Health::Ready)
    }

    fn unready(&self) -> impl Iterator<Item = &ManagedObject> {
        (self.desired.objects.iter()).filter(|it| it.health() != Health::Ready)
    }

    /// Waits a little for a rollout that status already shows, and then asks the pods why it is not over.
    pub(super) async fn follow_rollout(&mut self) -> Result<(), Failure> {
        let until = self
            .record()
            .map_or(0, |record| record.reported_at + REPORT_EVERY);
        let mut has_waited = false;
        // What has become ready meanwhile takes another pass, as more may then be applied.
        while self.hold.is_none()
            && self.catch_up()
            && self.may_report_later()
            && self.runtime.sleep(&self.operand.id, until).await
        {
            // Its end is then an event, as it would be for a later pass.
            self.initial.conditions.clone_from(&self.stored.conditions);
            has_waited = true;
        }
        // A soak needs the pods of every workload, as they may have restarted.
        let is_soaking = rollout::must_soak(&self.rollout, self.desired.pace)
            && self.progress() == Progress::Ready;
        let holds_slot = self.rollout.holds_place;
        if holds_slot && self.progress() == Progress::Ready && self.awaits_proof() {
            each(&mut self.desired.objects, async |it| {
                it.list_jobs(self.runtime).await
            })
            .await?;
        }
        let workloads = self
            .desired
            .objects
            .iter_mut()
            .filter(|object| has_waited || !object.written);
        let workloads = workloads
            .filter(|it| {
                is_soaking || it.is_unready() || holds_slot && it.health() != Health::Ready
            })
            .filter_map(|it| it.pods.as_mut());
        let most = if is_soaking {
            usize::MAX
        } else {
            MOST_WORKLOADS_INSPECTED
        };
        each(workloads.take(most), async |pods| {
            pods.list(self.runtime).await
        })
        .await
    }

    fn catch_up(&mut self) -> bool {
        let store = self.runtime.store();
        self.desired
            .objects
            .iter_mut()
            .all(|object| object.catch_up(&store))
    }

    /// Whether the stored status is true and complete enough to stay for now.
    fn may_report_later(&self) -> bool {
        let says_so = self.stored.conditions.iter().any(|it| {
            matches!(it.reason.as_str(), "Applying" | "RollingOut")
                && it.observed_generation == self.operand.metadata.generation
        });
        let has_every_uid = self
            .stored
            .inventory
            .iter()
            .all(|entry| entry.uid.is_some());
        let is_reported = |object: &ManagedObject| {
            !object.is_unready() || is_watched(&object.id, &self.runtime.store())
        };
        says_so
            && has_every_uid
            && self.stale.is_empty()
            && self.progress() == Progress::RollingOut
            && self.desired.objects.iter().all(is_reported)
    }

    /// When something that no watch reports may have changed.
    pub(super) fn next_look(&self, status: &OperandStatus) -> Option<i64> {
        let (objects, now) = (&self.desired.objects, self.runtime.now());
        let soak = status
            .rollout
            .as_ref()
            .and_then(|it| rollout::canary_of(it)?.soak_ends_at(self.desired.pace));
        let since = status
            .conditions
            .iter()
            .filter_map(|condition| parse_time(&condition.last_transition_time))
            .max();
        let is_fresh = since.is_none_or(|since| now - since < SLOW_AFTER)
            || objects.iter().any(|it| it.written);
        let is_unready = objects.iter().any(|object| {
            object.pods.is_some()
                && (object.is_unready() || self.held.is_some() && object.health() != Health::Ready)
        });
        let pods = is_unready.then_some(now + if is_fresh { POD_POLL } else { SLOW_POD_POLL });
        let silent_hold = self.silent_hold().map(|_| now + HOLD_POLL);
        let soak = soak.filter(|end| *end > now);
        soak.into_iter().chain(pods).chain(silent_hold).min()
    }
}
