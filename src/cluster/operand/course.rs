//! Which revision a pass applies: the latest if it is the Operand's turn, and else the one that it is on.

use super::changes::Before;
use super::desired::Desired;
use super::fleet::Operands;
use super::managed::{ManagedObject, Sighting, sighting_at_rest};
use super::revisions;
use super::rollout::{held_trial, is_own_edit, last_rollout};
use super::stored::LiveOperand;
use crate::cluster::api::Failure;
use crate::cluster::conditions::{Readiness, State};
use crate::cluster::pacing::{Claim, Progress};
use crate::model::{OperandStatus, RolloutChange, RolloutStatus, RolloutTrial};
use std::collections::BTreeSet;

/// In milliseconds.
const PLANNING_POLL: i64 = 1000;

pub(super) struct Course {
    pub desired: Desired,
    pub step: Step,
    pub wait: Option<Wait>,
    /// It has the latest inputs, once `desired` is applied.
    pub is_latest: bool,
}

pub(super) enum Step {
    /// `desired` brings it no shared change.
    Keep,
    /// It has a slot for `desired`.
    Take(RolloutTrial),
    /// Nothing is applied, as its own revision has nothing to give it. These objects are as they were left.
    Rest(Vec<Sighting>),
    /// Nothing is applied, as no stored revision gives the plan that it has.
    Halt,
}

/// An Operand's wait for the latest revision.
pub(super) struct Wait {
    pub readiness: Readiness,
    /// Describes the plan that it waits for.
    pub next: OperandStatus,
    pub changes: Vec<RolloutChange>,
    pub look_again_at: Option<i64>,
}

impl Course {
    fn latest(desired: Desired, step: Step) -> Self {
        Self {
            desired,
            step,
            wait: None,
            is_latest: true,
        }
    }

    fn earlier(desired: Desired, step: Step, wait: Option<Wait>) -> Self {
        Self {
            desired,
            step,
            wait,
            is_latest: false,
        }
    }
}

impl Operands {
    pub(super) async fn choose(
        &self,
        operand: &LiveOperand,
        status: &OperandStatus,
        latest: Desired,
    ) -> Result<Course, Failure> {
        // One that has been deleted meanwhile could never give a slot back.
        if self.record(&operand.id, &operand.metadata.uid).is_none() {
            return Err("the Operand has been deleted".to_owned().into());
        }
        // What the latest inputs forbid is not applied on an earlier revision either.
        let Some(snapshot) = latest.snapshot.as_ref().filter(|_| latest.is_valid()) else {
            self.line(&operand.blueprint)
                .spread
                .want_nothing(&operand.id);
            return Ok(Course::earlier(latest, Step::Keep, None));
        };
        let edit = snapshot.edit(&self.runtime.setup.system_namespace);
        self.line(&operand.blueprint).note_edit(edit);
        let course = match last_rollout(status) {
            Some(last) => self.choose_next(operand, status, last, latest).await?,
            None => self.choose_first(operand, status, latest).await?,
        };
        if matches!(course.step, Step::Keep) && course.wait.is_none() {
            self.line(&operand.blueprint)
                .spread
                .want_nothing(&operand.id);
        }
        Ok(course)
    }

    /// A new Operand gets the last proven revision.
    async fn choose_first(
        &self,
        operand: &LiveOperand,
        status: &OperandStatus,
        latest: Desired,
    ) -> Result<Course, Failure> {
        let stable = {
            let line = self.line(&operand.blueprint);
            let is_first = line.spread.stable.is_none() && line.slots.holders.is_empty();
            if is_first || line.is_proven(&operand.id) {
                return Ok(Course::latest(latest, Step::Keep));
            }
            line.spread.stable.clone().unwrap_or_default()
        };
        let earlier = self.plan_earlier(operand, &stable, &latest, true).await?;
        let earlier = match earlier.filter(Desired::is_valid) {
            Some(earlier) if self.would_go_back(&earlier, &latest).await? => None,
            earlier => earlier,
        };
        let Some(earlier) = earlier else {
            // It needs the latest revision, so it takes its turn.
            return Ok(match self.ask(operand, status, &latest) {
                Ok(trial) => Course::latest(latest, Step::Take(trial)),
                Err(wait) => Course::earlier(latest, Step::Halt, Some(*wait)),
            });
        };
        let mut line = self.line(&operand.blueprint);
        let edit = line.spread.edit.clone();
        let trial = latest.trial(
            &Before::of_plan(&earlier),
            None,
            &mut line.slots.proofs,
            &edit,
        );
        if earlier.rollout.shared == latest.rollout.shared
            || line.slots.trusts_all(&trial.changes) && !latest.pace.paused
        {
            return Ok(Course::latest(latest, Step::Keep));
        }
        // The change may turn out to concern nobody else, and it would be installed twice for nothing.
        if line.spread.expects_claims(Some(&operand.id))
            && earlier.rollout.revision != latest.rollout.revision
        {
            let message = "the other Operands are being planned, to tell which revision is proven";
            let wait = Wait {
                readiness: Readiness::new(State::Progressing, "Applying", message),
                next: OperandStatus::default(),
                changes: Vec::new(),
                look_again_at: Some(self.runtime.now() + PLANNING_POLL),
            };
            return Ok(Course::earlier(latest, Step::Rest(Vec::new()), Some(wait)));
        }
        Ok(Course::earlier(earlier, Step::Keep, None))
    }

    /// Whether it takes over a workload that runs the latest images, such as a hot-fix, which `earlier` would take away.
    async fn would_go_back(&self, earlier: &Desired, latest: &Desired) -> Result<bool, Failure> {
        for workload in latest.workloads() {
            let differs =
                |it: &ManagedObject| it.id == workload.id && !it.images().eq(workload.images());
            if earlier.workloads().any(differs)
                && (workload.has_images_already(&self.runtime, &latest.owner)).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn choose_next(
        &self,
        operand: &LiveOperand,
        status: &OperandStatus,
        last: &RolloutStatus,
        latest: Desired,
    ) -> Result<Course, Failure> {
        if last.revision == latest.rollout.revision {
            return Ok(self.stay_unaffected(operand, last, latest));
        }
        let is_edited = is_own_edit(last, &latest.rollout);
        // With the same inputs and no edit, time or a correction in Fitout has changed the plan.
        let is_halted = last.shared == latest.rollout.shared;
        if is_edited && is_halted {
            return Ok(Course::latest(latest, Step::Keep));
        }
        let mut earlier = None;
        if is_edited {
            earlier = self
                .plan_earlier(operand, &last.shared, &latest, false)
                .await?;
            if let Some(earlier) =
                earlier.take_if(|it| it.rollout.revision == latest.rollout.revision)
            {
                let is_latest = earlier.rollout.shared == latest.rollout.shared;
                return Ok(Course {
                    is_latest,
                    ..Course::earlier(earlier, Step::Keep, None)
                });
            }
        }
        let wait = match self.ask(operand, status, &latest) {
            Ok(trial) => return Ok(Course::latest(latest, Step::Take(trial))),
            Err(wait) => Some(*wait),
        };
        if !is_edited && !is_halted {
            if let Some(seen) = self.at_rest(status, last, &latest) {
                return Ok(Course::earlier(latest, Step::Rest(seen), wait));
            }
            earlier = self
                .plan_earlier(operand, &last.shared, &latest, false)
                .await?;
        }
        let is_faithful =
            |it: &Desired| it.rollout.revision == last.revision || is_own_edit(last, &it.rollout);
        Ok(match earlier {
            // Its edit may use what only the latest Blueprint has.
            Some(earlier) if !earlier.is_valid() => {
                Course::earlier(latest, Step::Rest(Vec::new()), wait)
            }
            Some(earlier) if is_faithful(&earlier) => Course::earlier(earlier, Step::Keep, wait),
            _ => Course::earlier(latest, Step::Halt, wait),
        })
    }

    /// The latest inputs give the objects that it has.
    fn stay_unaffected(
        &self,
        operand: &LiveOperand,
        last: &RolloutStatus,
        mut latest: Desired,
    ) -> Course {
        let moves = last.shared == latest.rollout.shared
            || last.holds_place
            || self.line(&operand.blueprint).is_proven(&operand.id)
            || !revisions::exists(&self.runtime, &last.shared);
        if moves {
            return Course::latest(latest, Step::Keep);
        }
        (latest.rollout.shared, latest.snapshot) = (last.shared.clone(), None);
        Course::earlier(latest, Step::Keep, None)
    }

    /// `None` if the revision is not stored, or cannot be told apart from the latest.
    async fn plan_earlier(
        &self,
        operand: &LiveOperand,
        revision: &str,
        latest: &Desired,
        is_new: bool,
    ) -> Result<Option<Desired>, Failure> {
        let Some(present) = &latest.snapshot else {
            return Ok(None);
        };
        let Some(mut snapshot) = revisions::load(&self.runtime, revision, present).await? else {
            return Ok(None);
        };
        // The spec of an Operand that is kept for a resource comes from the latest Blueprint's mapping.
        if latest.owner.resource.is_some()
            && snapshot.blueprint.accepts != present.blueprint.accepts
        {
            return Ok(None);
        }
        if is_new {
            snapshot = snapshot.without_copies();
        }
        let planned = self.plan_on(operand, &snapshot).await?;
        Ok(planned.map(|earlier| Desired {
            pace: latest.pace,
            ..earlier
        }))
    }

    /// Its objects, if the store shows that a pass over its own revision would do nothing. That saves a second plan.
    fn at_rest(
        &self,
        status: &OperandStatus,
        last: &RolloutStatus,
        latest: &Desired,
    ) -> Option<Vec<Sighting>> {
        let knows_sources = (last.sources.keys()).all(|it| latest.rollout.sources.contains_key(it));
        if !last.complete || last.holds_place || !knows_sources {
            return None;
        }
        self.ready_objects(status)
    }

    fn ready_objects(&self, status: &OperandStatus) -> Option<Vec<Sighting>> {
        let (store, entries) = (self.runtime.store(), status.inventory.iter());
        entries.map(|it| sighting_at_rest(it, &store)).collect()
    }

    fn ask(
        &self,
        operand: &LiveOperand,
        status: &OperandStatus,
        latest: &Desired,
    ) -> Result<RolloutTrial, Box<Wait>> {
        let (id, last, held) = (&operand.id, last_rollout(status), held_trial(status));
        let mut line = self.line(&operand.blueprint);
        let edit = line.spread.edit.clone();
        let mut trial = latest.trial(
            &Before::of_status(status),
            held,
            &mut line.slots.proofs,
            &edit,
        );
        let is_unready = last.is_some() && self.ready_objects(status).is_none();
        (trial.from, trial.was_broken) = match held {
            Some(held) => (
                held.from.clone(),
                held.was_broken || line.slots.is_stuck_by_itself(id),
            ),
            None => (
                last.map(|it| it.shared.clone()).filter(|it| !it.is_empty()),
                is_unready && last.is_some_and(|it| it.never_ready || it.failed),
            ),
        };
        let carried = held
            .iter()
            .flat_map(|it| it.changes.iter().map(|it| &it.key).chain(&it.earlier));
        let unproven: BTreeSet<&String> = carried
            .filter(|key| !line.slots.proofs.is_proven(key))
            .collect();
        trial.earlier = unproven.into_iter().cloned().collect();
        trial.soaks = trial.was_broken || !line.slots.trusts_all(&trial.changes);
        let provable = latest.keys_of(&trial, |it| it.will_run_pods(&self.runtime.store()));
        let is_open =
            |it: &&RolloutChange| !provable.contains(&it.key) && !line.slots.is_trusted(&it.key);
        let can_prove = !trial.was_broken && !trial.changes.iter().any(|it| is_open(&it));
        let claim = Claim {
            changes: line.spread.want(id, &trial.changes),
            can_prove,
            limit: latest.pace.max_concurrent,
        };
        // A CronJob counts as ready, however its Jobs end.
        let awaits_job = line
            .slots
            .holders
            .get(id)
            .is_some_and(|it| it.progress == Progress::Idle)
            && held.is_some_and(|it| it.changed.iter().any(|id| id.starts_with("batch/CronJob/")));
        let is_healing =
            awaits_job || held.is_some() && is_unready && last.is_some_and(|it| !it.complete);
        match line.ask(id, &claim, latest.pace, is_healing, self.runtime.now()) {
            None => Ok(trial),
            Some(readiness) => Err(Box::new(Wait {
                readiness,
                next: latest.summary.clone(),
                changes: trial.changes,
                look_again_at: latest.pace.opens_at(),
            })),
        }
    }
}
