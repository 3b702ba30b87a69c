//! The workloads that one policy paces, as one pass sees them.

use super::stored::StoredWorkload;
use crate::cluster::health::Health;
use crate::cluster::pacing::{DEADLINE, Progress, is_broken};
use crate::cluster::store::Store;
use crate::model::{Hold, WorkloadRestart};
use crate::object::Id;
use crate::policy::{
    Part, PodFault, PodGroup, PodHealth, Population, Revision, SelectedWorkloads, Shape,
    WorkloadState,
};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub(super) type Workloads = BTreeMap<Id, Rc<StoredWorkload>>;

pub(super) fn workloads(store: &Store) -> Workloads {
    store
        .all()
        .map(|(id, workload)| (id.clone(), workload))
        .collect()
}

pub(super) struct Members<'a> {
    pub population: &'a Population,
    pub workloads: &'a Workloads,
    /// Those whose soak is over, and whose pods have been read since.
    pub confirmed: &'a BTreeSet<Id>,
    pub selected: &'a SelectedWorkloads,
    pub latest: &'a Revision,
    pub stable: Option<&'a Revision>,
    /// The latest revision of each policy.
    pub published: &'a [Rc<Revision>],
    /// The workloads that other policies are restarting.
    pub taken: &'a [Id],
    pub system_namespace: &'a str,
    pub now: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub id: &'a Id,
    /// Absent for a kind that is not watched.
    pub live: Option<&'a StoredWorkload>,
    /// Absent while it has no pods.
    pub state: Option<&'a WorkloadState>,
    shape: Option<&'a Shape>,
    all: &'a Members<'a>,
}

impl<'a> Members<'a> {
    pub fn is_stable(&self) -> bool {
        self.stable
            .is_some_and(|stable| stable.id == self.latest.id)
    }

    /// Those with pods, and then those with none.
    pub fn iter(&'a self) -> impl Iterator<Item = Member<'a>> {
        let ids = self
            .selected
            .workloads
            .keys()
            .chain(self.selected.idle.keys());
        ids.filter_map(|id| self.get(id))
    }

    /// `None` if it has gone, or if its pods are no longer selected.
    pub fn get(&'a self, id: &'a Id) -> Option<Member<'a>> {
        let (live, state) = (self.workloads.get(id), self.selected.workloads.get(id));
        let idle = self.selected.idle.get(id).map(|shape| &**shape);
        let shape = state.map(WorkloadState::shape).or(idle);
        // Its old pods have gone, and the watch has yet to show the new ones.
        let is_between_pods =
            || live.is_some_and(|it| it.template.is_none()) && !self.population.has_pods(id);
        (shape.is_some() || is_between_pods()).then(|| Member {
            id,
            live: live.map(|it| &**it),
            state,
            shape,
            all: self,
        })
    }
}

impl<'a> Member<'a> {
    pub fn outdated(self) -> Option<&'a WorkloadState> {
        self.state.filter(|state| !state.causes.is_empty())
    }

    pub fn hold(self) -> Option<(Hold, &'a str)> {
        match (self.state.and_then(|it| it.hold.as_ref()), self.live) {
            // A restart takes nothing down that has long been down.
            (Some((Hold::Budget | Hold::Outage, _)), Some(live))
                if live.workload.is_down && self.is_broken() =>
            {
                None
            }
            (Some((hold, why)), _) => Some((*hold, why)),
            (None, None) => Some((Hold::NoRestart, "it no longer exists")),
            (None, Some(_)) => None,
        }
    }

    /// A Job or a lone pod makes no more pods, so no change can reach it.
    pub fn makes_pods(self) -> bool {
        !self.id.is("batch", "Job") && !self.id.is("", "Pod")
    }

    /// What its pods would get from the latest revision.
    pub fn parts(self) -> Vec<Part> {
        self.shape
            .map(|it| it.parts(self.all.latest))
            .unwrap_or_default()
    }

    /// What its pods would get from the latest revision, and not from the stable one.
    pub fn gains(self) -> Vec<Part> {
        let Members {
            population,
            latest,
            system_namespace,
            ..
        } = self.all;
        let Some(shape) = self.shape.filter(|_| !self.all.is_stable()) else {
            return Vec::new();
        };
        let selects =
            |it: &&Revision| population.is_selected(&it.policy, self.id, shape, system_namespace);
        shape.gains(latest, self.all.stable.filter(selects))
    }

    /// Whether another policy may restart it too.
    pub fn is_shared(self) -> bool {
        let Members {
            population,
            latest,
            published,
            system_namespace,
            ..
        } = self.all;
        let mut others = published
            .iter()
            .map(|it| &it.policy)
            .filter(|it| it.name != latest.policy.name);
        (self.shape).is_some_and(|shape| {
            others.any(|it| population.is_selected(it, self.id, shape, system_namespace))
        })
    }

    pub fn budgets(self) -> impl Iterator<Item = &'a Id> {
        let budgets = self
            .shape
            .map(|it| self.all.population.budgets_of(self.id, &it.labels));
        budgets.into_iter().flatten().map(|(id, _)| id)
    }

    /// Only its budget holds it, and that is expected to pass.
    pub fn awaits_budget(self) -> bool {
        let budgets = &self.all.population.budgets;
        matches!(self.hold(), Some((Hold::Budget, _)))
            && !self.is_broken()
            && self
                .budgets()
                .filter_map(|id| budgets.get(id))
                .any(|it| it.is_recovering)
    }

    pub fn is_ready(self) -> bool {
        self.live.is_none_or(|live| live.health == Health::Ready)
    }

    /// Its pods also tell of the time before this leader began.
    pub fn is_broken(self) -> bool {
        let (Some(live), now) = (self.live, self.all.now) else {
            return false;
        };
        let pods = || {
            self.groups()
                .map(|(_, it)| &it.health)
                .filter(|_| !live.has_old_pods)
        };
        let since = pods()
            .filter_map(|it| it.failing_since)
            .chain(live.stalled_since())
            .min();
        let keeps_crashing =
            |it: &PodHealth| it.has_restarted_often && it.restarted_at > Some(now - DEADLINE);
        is_broken(&live.health, since, now) || pods().any(keeps_crashing)
    }

    fn groups(self) -> impl Iterator<Item = (&'a String, &'a PodGroup)> {
        self.state.into_iter().flat_map(|state| &state.groups)
    }

    /// Whether it has pods from a revision that is neither the stable one nor like the latest.
    pub fn has_interim_pods(self) -> bool {
        let stable = self.all.stable.map_or("", |it| &it.id);
        (self.groups()).any(|(id, group)| !group.is_current && !id.is_empty() && id != stable)
    }

    /// Whether the pods that it has from this revision are what the latest would make of them.
    pub fn is_current_on(self, revision: &str) -> bool {
        self.state.is_some_and(|state| {
            state.causes.is_empty() || state.groups.get(revision).is_some_and(|it| it.is_current)
        })
    }

    /// Its pods that have the restart's change.
    pub fn pods_of(self, revision: &str) -> Option<PodGroup> {
        let is_latest = revision == self.all.latest.id;
        let own = (self.groups()).filter(|(id, it)| *id == revision || is_latest && it.is_current);
        own.map(|(_, it)| it.clone()).reduce(PodGroup::merge)
    }

    pub fn has_succeeded_with(self, revision: &str) -> bool {
        self.all.population.has_succeeded(self.id, revision)
    }

    /// Of a workload that is restarted, or whose new pods get the change. `pods` are those that have it.
    pub fn progress(self, restart: &WorkloadRestart, pods: Option<&PodGroup>) -> Progress {
        let stable = self.all.stable.map_or("", |it| &it.id);
        let has_crashed = |(id, it): (&String, &PodGroup)| {
            it.health.fault == Some(PodFault::Crashing) && !id.is_empty() && id != stable
        };
        let fault = match pods.and_then(|it| it.health.fault) {
            // The image hides what else is wrong, which the pods from its last turn show.
            Some(PodFault::CannotPull) if self.groups().any(has_crashed) => {
                Some(PodFault::Crashing)
            }
            fault => fault,
        };
        let health = self.live.map_or(&Health::Ready, |it| &it.health);
        let is_ready = fault.is_none() && (restart.is_for_new_pods || self.is_ready());
        let is_down = self.live.is_some_and(|it| it.workload.is_down);
        match pods {
            Some(_) if is_ready => Progress::Ready,
            _ if is_ready || restart.was_broken => Progress::Idle,
            _ => Progress::of_unready(health, fault, self.is_broken(), is_down),
        }
    }

    /// Why it is not ready, if that is more than its pods being replaced.
    pub fn failure(self, pods: Option<&PodGroup>) -> Option<String> {
        let trouble_of = |group: &PodGroup| group.health.trouble.as_deref().map(String::from);
        let is_replaced_in_order = self.id.kind == "StatefulSet" || self.id.kind == "Rollout";
        let stuck = self
            .groups()
            .find_map(|(_, it)| trouble_of(it))
            .filter(|_| is_replaced_in_order);
        let advice = |it| {
            format!(
                "{it}; a {} replaces no pod that is not ready, so delete that pod",
                self.id.kind
            )
        };
        let own = match self.live.map(|it| &it.health) {
            Some(Health::Pending(why)) => Some(why.clone()),
            Some(Health::Progressing(why) | Health::Failed(why)) if self.is_broken() => {
                Some(why.clone())
            }
            _ => None,
        };
        pods.and_then(trouble_of).or(stuck.map(advice)).or(own)
    }
}
