//! The order of a change: components after those that they depend on, and hooks before and after the objects.
//!
//! As in Helm, no object changes before the `pre-` hooks have succeeded, and the `post-` hooks follow the last object.
//! The one exception is a component that others wait for: it goes first, with its hooks, or they could never begin.

use super::Install;
use crate::cluster::api::Failure;
use crate::cluster::health::Health;
use crate::cluster::operand::managed::{ManagedObject, SyncState};
use crate::cluster::order::{Stage, stage};
use crate::object::{Id, Moment};
use SyncState::{OutOfSync, Shared, Synced, Unprotected, Unread};
use std::collections::{BTreeMap, BTreeSet};

/// Why the rest of a change has yet to be applied.
pub(super) struct Hold {
    /// What it waits for.
    pub object: Id,
    pub reason: String,
}

enum Next {
    /// By their positions.
    Objects(BTreeSet<usize>),
    Hook(usize, Moment),
    Nothing,
}

/// For each component that is not ready, the position of an object that is the cause.
type Causes = BTreeMap<usize, usize>;

impl Install<'_> {
    /// Goes as far as it can, and sets `hold` if it has to wait. Returns false if something cannot be applied.
    pub(super) async fn apply(&mut self) -> Result<bool, Failure> {
        while self.hold.is_none() {
            match self.next() {
                Next::Objects(positions) if self.apply_objects(&positions).await? => {}
                Next::Objects(_) => return Ok(false),
                Next::Hook(position, moment) if self.run_hook(position, moment).await? => {}
                Next::Hook(position, _) => {
                    self.hold = self.desired.objects.get(position).map(|hook| Hold {
                        object: hook.id.clone(),
                        reason: "the change waits for this hook".into(),
                    });
                }
                Next::Nothing => {
                    self.hold = self.awaited_dependency();
                    break;
                }
            }
        }
        self.note_deployment();
        let waits = |it: &ManagedObject| match it.hook {
            Some(_) => it.is_rolling_workload() && self.is_ever_due(it),
            None => it.state != Synced,
        };
        let held: BTreeSet<usize> = self.positions(waits).collect();
        for (position, object) in self.desired.objects.iter_mut().enumerate() {
            object.is_held = held.contains(&position);
        }
        Ok(!self.is_blocked())
    }

    /// A stage that cannot be finished holds up the later ones. Returns whether all have been.
    async fn apply_objects(&mut self, positions: &BTreeSet<usize>) -> Result<bool, Failure> {
        let mut stages = BTreeMap::<Stage, BTreeSet<usize>>::new();
        for (position, object) in self.desired.objects.iter_mut().enumerate() {
            if positions.contains(&position) {
                object.is_held = false;
                stages
                    .entry(stage(&object.id))
                    .or_default()
                    .insert(position);
            }
        }
        for members in stages.values() {
            self.sync(&[Unread, Unprotected, Shared, OutOfSync], Some(members))
                .await?;
            let objects = &self.desired.objects;
            if (members.iter().filter_map(|it| objects.get(*it))).any(|it| it.state != Synced) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn next(&self) -> Next {
        // What is only put back as it was waits for nothing.
        let repairs: BTreeSet<usize> = self
            .positions(|it| it.state != Synced && self.was_applied(it))
            .collect();
        if !repairs.is_empty() {
            return Next::Objects(repairs);
        }
        let causes = self.unready_components();
        let is_open = |object: &ManagedObject| self.cause_of_wait(object, &causes).is_none();
        let is_pending = |object: &ManagedObject| object.hook.is_none() && object.state != Synced;
        let pending = |is_chosen: &dyn Fn(&ManagedObject) -> bool| {
            let found = self.positions(|it| is_pending(it) && is_open(it) && is_chosen(it));
            Some(Next::Objects(found.collect()))
                .filter(|it| !matches!(it, Next::Objects(all) if all.is_empty()))
        };
        let hook = |moment, is_chosen: &dyn Fn(&ManagedObject) -> bool| {
            let found = self.positions(|it| self.is_due(it, moment) && is_chosen(it));
            Some(Next::Hook(found.min_by_key(|it| self.rank(*it))?, moment))
        };
        let begun = |moment| {
            hook(moment, &|it| {
                self.has_begun(it, moment) && (moment == Moment::Post || is_open(it))
            })
        };

        // A hook that has begun may since have been given a dependency, and cannot end before that is there.
        let awaited_by_begun = self.dependencies_of(|it| self.has_begun(it, Moment::Pre));
        let is_any_begun = awaited_by_begun.is_some();
        let goes_first = awaited_by_begun
            .or_else(|| self.dependencies_of(|it| self.is_due(it, Moment::Pre)))
            .or_else(|| self.dependencies_of(is_pending));
        let has_pre_hooks = self
            .positions(|it| self.is_due(it, Moment::Pre))
            .next()
            .is_some();
        let is_early = |object: &ManagedObject| match (&goes_first, object.component) {
            (Some(components), Some(own)) => components.contains(&own),
            _ => true,
        };
        // Helm installs only a chart's CRDs ahead of its hooks, but a hook would wait for ever for the rest.
        let is_foundation = |it: &ManagedObject| {
            let is_needed = it.is_needed_by_hook || stage(&it.id) == Stage::Definitions;
            has_pre_hooks && (is_needed && !it.exists() || it.generated.lacks_values())
        };
        let is_free = begun(Moment::Post).is_none();
        let may_begin =
            |it: &ManagedObject| is_free && is_open(it) && (!is_any_begun || is_early(it));
        (pending(&is_foundation))
            .or_else(|| begun(Moment::Pre))
            .or_else(|| hook(Moment::Pre, &may_begin))
            .or_else(|| pending(&|it| !has_pre_hooks || is_early(it)))
            .or_else(|| begun(Moment::Post))
            .or_else(|| hook(Moment::Post, &|it| is_open(it) && is_early(it)))
            .unwrap_or(Next::Nothing)
    }

    /// Whether an earlier pass has applied this very manifest.
    pub(super) fn was_applied(&self, object: &ManagedObject) -> bool {
        let mut applied = self.initial.inventory.iter();
        object.hook.is_none() && applied.any(|old| old.digest.as_ref() == Some(&object.digest))
    }

    fn positions(&self, is_chosen: impl Fn(&ManagedObject) -> bool) -> impl Iterator<Item = usize> {
        let objects = self.desired.objects.iter().enumerate();
        objects.filter_map(move |(position, it)| is_chosen(it).then_some(position))
    }

    /// By weight and name, as in Helm. But a Job would wait for ever for an account or a ConfigMap of the same weight.
    fn rank(&self, position: usize) -> Option<(i64, bool, &str, Stage)> {
        let object = self.desired.objects.get(position)?;
        let (weight, stage) = (object.hook.as_ref()?.weight, stage(&object.id));
        Some((weight, stage >= Stage::Workloads, &object.id.name, stage))
    }

    /// The components that the chosen objects wait for, directly or not. `None` if no object is chosen.
    fn dependencies_of(
        &self,
        is_chosen: impl Fn(&ManagedObject) -> bool,
    ) -> Option<BTreeSet<usize>> {
        let mut chosen = self
            .desired
            .objects
            .iter()
            .filter(|it| is_chosen(it))
            .peekable();
        chosen.peek()?;
        let (mut found, mut unvisited) = (
            BTreeSet::new(),
            Vec::from_iter(chosen.filter_map(|it| it.component)),
        );
        while let Some(component) = unvisited.pop() {
            let direct = self.desired.dependencies.of(component).iter();
            unvisited.extend(direct.filter(|it| found.insert(**it)));
        }
        Some(found)
    }

    fn unready_components(&self) -> Causes {
        let (dependencies, mut causes) = (&self.desired.dependencies, Causes::new());
        for (position, object) in self.desired.objects.iter().enumerate() {
            let Some(component) = object.component else {
                continue;
            };
            let is_ready = match object.hook {
                Some(_) => !self.is_ever_due(object),
                None => {
                    object.state == Synced
                        && object.health() == Health::Ready
                        && !object.may_report_soon(self.runtime.now())
                }
            };
            if !is_ready {
                causes.entry(component).or_insert(position);
            }
        }
        for component in dependencies.in_order() {
            if let Some(cause) = self.cause_among(dependencies.of(component), &causes) {
                causes.insert(component, cause);
            }
        }
        causes
    }

    fn cause_among(&self, components: &[usize], causes: &Causes) -> Option<usize> {
        components.iter().find_map(|it| causes.get(it)).copied()
    }

    fn cause_of_wait(&self, object: &ManagedObject, causes: &Causes) -> Option<usize> {
        self.cause_among(self.desired.dependencies.of(object.component?), causes)
    }

    fn awaited_dependency(&self) -> Option<Hold> {
        let (causes, objects) = (self.unready_components(), &self.desired.objects);
        let unfinished = objects
            .iter()
            .filter(|it| it.state != Synced || self.is_ever_due(it));
        let (waiting, cause) = unfinished
            .into_iter()
            .find_map(|it| Some((it, objects.get(self.cause_of_wait(it, &causes)?)?)))?;
        let name = |it: &ManagedObject| self.desired.component_names.get(it.component?);
        Some(Hold {
            object: cause.id.clone(),
            reason: format!(
                "the component `{}` waits for `{}`",
                name(waiting)?,
                name(cause)?
            ),
        })
    }
}
