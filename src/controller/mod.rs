//! The controller's decisions: what to watch, what to write and when, and what to report.
//!
//! Nothing here does I/O. A [`Pass`] names the calls to make, and its host brings back the answers.

mod api;
mod desired;
mod health;
mod install;
mod item;
mod needs;
mod order;
mod owner;
mod prune;
mod removal;
mod step;
mod subject;
#[cfg(test)]
mod tests;
mod verdict;
mod watch;

pub(crate) use crate::rollout::{ClusterPlace, next_in_line};
use api::{ClusterAnswer, ClusterTarget};
use desired::ClusterInput;
pub(crate) use needs::{Needs, needs};
use step::{ClusterClaim, ClusterStep};
pub(crate) use watch::watch_list;

use desired::Desired;
use install::Install;
use removal::Removal;
use subject::Subject;

/// One attempt to bring an Operand's objects and status up to date.
pub(crate) struct Pass {
    /// What the plan looked up. If the host has not loaded all of it, it must do so and start another pass.
    pub needs: Vec<ClusterTarget>,
    work: Work,
}

enum Work {
    Install(Box<Install>),
    Removal(Box<Removal>),
}

impl Pass {
    pub fn new(input: ClusterInput) -> Result<Self, serde_json::Error> {
        let subject = Subject::read(&input.operand)?;
        if subject.deleted_at.is_some() {
            let blueprint = subject.blueprint_target();
            let missing = input.obstacle.is_none() && input.source(&blueprint.id).is_none();
            let removal = Removal::new(subject, &input.setup.system_namespace, missing, &input.now);
            return Ok(Self { needs: vec![blueprint], work: Work::Removal(removal.into()) });
        }
        let desired = Desired::new(&input, &subject);
        let needs = desired.needs.clone();
        Ok(Self { needs, work: Work::Install(Install::new(subject, desired, input.setup, input.now).into()) })
    }

    /// The ids of the planned objects.
    pub fn claims(&self) -> Vec<String> {
        match &self.work {
            Work::Install(install) => install.claims(),
            Work::Removal(_) => Vec::new(),
        }
    }

    /// To be asked once the step before it is done.
    pub fn next(&mut self) -> ClusterStep {
        match &mut self.work {
            Work::Install(install) => install.next(),
            Work::Removal(removal) => removal.next(),
        }
    }

    pub fn admit(&mut self, others: &[ClusterPlace]) -> ClusterPlace {
        match &mut self.work {
            Work::Install(install) => install.admit(others),
            Work::Removal(_) => ClusterPlace::default(),
        }
    }

    pub fn contest(&mut self, claims: &[ClusterClaim]) {
        if let Work::Install(install) = &mut self.work {
            install.contest(claims);
        }
    }

    pub fn answer(&mut self, slot: usize, answer: ClusterAnswer) {
        match &mut self.work {
            Work::Install(install) => install.answer(slot, answer.into()),
            Work::Removal(removal) => removal.answer(slot, answer.into()),
        }
    }
}
