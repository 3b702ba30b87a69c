//! What a new plan changes for an Operand's pods, in the parts that pacing asks proof of.
//!
//! Each new image is one part. All else is another, which is proven by any of the workloads that have changed.

use super::desired::Desired;
use super::managed::ManagedObject;
use super::spread::Spread;
use crate::model::{ImageStatus, OperandStatus, Proofs, RolloutChange, RolloutTrial};
use crate::object::digest;
use std::collections::BTreeSet;

const REST: &str = "revision";

/// What a plan is compared with.
pub(super) struct Before<'a> {
    digests: BTreeSet<&'a str>,
    images: BTreeSet<&'a str>,
}

impl<'a> Before<'a> {
    pub fn of_status(status: &'a OperandStatus) -> Self {
        let entries = status.inventory.iter();
        Self::new(
            entries.filter_map(|it| it.digest.as_deref()),
            &status.images,
        )
    }

    pub fn of_plan(desired: &'a Desired) -> Self {
        let digests = desired.objects.iter().map(|it| it.digest.as_str());
        Self::new(digests, &desired.summary.images)
    }

    fn new(digests: impl Iterator<Item = &'a str>, images: &'a [ImageStatus]) -> Self {
        let own = images.iter().filter(|it| it.variable.is_none());
        Self {
            digests: digests.collect(),
            images: own.map(|it| it.image.as_str()).collect(),
        }
    }
}

impl Desired {
    pub fn workloads(&self) -> impl Iterator<Item = &ManagedObject> {
        self.objects.iter().filter(|it| it.is_rolling_workload())
    }

    fn changed<'a>(&'a self, trial: &'a RolloutTrial) -> impl Iterator<Item = &'a ManagedObject> {
        (self.workloads()).filter(|it| trial.changed.contains(&it.id.to_string()))
    }

    /// What it has yet to prove from the slot that it holds is carried over.
    pub fn trial(
        &self,
        before: &Before<'_>,
        held: Option<&RolloutTrial>,
        proofs: &mut Proofs,
        edit: &str,
    ) -> RolloutTrial {
        let mut trial = RolloutTrial::default();
        if held.is_some_and(|held| held.from.as_ref() == Some(&self.rollout.shared)) {
            // It goes back to what it ran before.
            return trial;
        }
        let is_held = |key: &String| {
            held.is_some_and(|it| {
                it.earlier.contains(key) || it.changes.iter().any(|it| it.key == *key)
            })
        };
        for workload in self.workloads() {
            let id = workload.id.to_string();
            if before.digests.contains(workload.digest.as_str())
                && held.is_none_or(|held| !held.changed.contains(&id))
            {
                continue;
            }
            trial.changed.push(id);
            for image in workload.images() {
                let key = digest(image);
                let is_new = !before.images.contains(image) || is_held(&key);
                if is_new && trial.changes.iter().all(|it| it.key != key) {
                    trial.changes.push(proofs.image(key, edit));
                }
            }
        }
        trial.changes.push(self.rest(&trial));
        trial
    }

    /// It is the same for the Operands that get the same images from the same revision.
    fn rest(&self, trial: &RolloutTrial) -> RolloutChange {
        let all: BTreeSet<&str> = self.summary.images.iter().map(|it| &*it.image).collect();
        let changed: BTreeSet<&str> = self.changed(trial).flat_map(|it| it.images()).collect();
        let facts = format!("{} {all:?} {changed:?}", self.rollout.shared);
        RolloutChange::setting(REST, digest(&facts))
    }

    /// The keys of the parts that the workloads which pass the test have.
    pub fn keys_of(
        &self,
        trial: &RolloutTrial,
        passes: impl Fn(&ManagedObject) -> bool,
    ) -> Vec<String> {
        let passing = self.workloads().filter(|it| passes(it));
        let images: BTreeSet<String> = passing.flat_map(|it| it.images()).map(digest).collect();
        let has_rest = trial.changed.is_empty() || self.changed(trial).any(&passes);
        let is_had = |it: &&RolloutChange| match it.is_image() {
            true => images.contains(&it.key),
            false => has_rest,
        };
        Vec::from_iter(trial.changes.iter().filter(is_had).map(|it| it.key.clone()))
    }

    /// Brings the trial of a holder that takes no new change up to date. It was on the revision `shared`.
    pub fn renew(
        &self,
        trial: &mut RolloutTrial,
        shared: &str,
        proofs: &mut Proofs,
        spread: &Spread,
    ) {
        if trial.from.is_none() && trial.changes.is_empty() {
            // What it took is not known, so it has everything to prove.
            let nothing = Before::new([].into_iter(), &[]);
            let RolloutTrial {
                changes, changed, ..
            } = self.trial(&nothing, None, proofs, &spread.edit);
            (trial.changes, trial.changed) = (changes, changed);
        } else if trial.from.as_ref() == Some(&self.rollout.shared) {
            trial.changes.clear();
        } else if shared != self.rollout.shared {
            let rest = self.rest(trial);
            let open =
                (trial.changes.iter_mut()).find(|it| !it.is_image() && !proofs.is_proven(&it.key));
            open.into_iter().for_each(|it| *it = rest.clone());
        }
        // An author who pins a bad image away must not send it on to the next Operand.
        let kept = self.keys_of(trial, |_| true);
        trial.changes.retain(|it| {
            !it.is_image()
                || kept.contains(&it.key)
                || spread.may_be_wanted(&it.key, &self.owner.id)
        });
    }
}
