//! Finds the operators that take a fitted image for drift, and replace the pod again and again.

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{PodOwner, PodPolicy, PodPolicyStatus};
use crate::object::Id;
use crate::policy::{Pod, Population, SelectedWorkloads, Shape, is_argo_rollout};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// In milliseconds. An operator may wait for a pod to be ready before it replaces it. Nobody else is as quick as
/// `AT_ONCE`, so that counts twice.
const SHORT_LIFE: i64 = 5 * 60_000;
const AT_ONCE: i64 = 10_000;
const ENOUGH: u32 = 4;
/// An owner that has had no pods for this long has gone.
const FORGOTTEN: i64 = 10 * 60_000;
const MOST_OWNERS: usize = 100;

/// Pods that were deleted young, each of which had replaced the one before.
struct Chain {
    count: u32,
    deleted_at: i64,
    shape: Rc<Shape>,
}

#[derive(Default)]
pub(super) struct Drift {
    /// By owner, and by the pod's name or, for owners that give each a new one, by none.
    chains: RefCell<BTreeMap<(Id, String), Chain>>,
    /// When each pod was healed, and when each owner last deleted such a pod.
    healed: RefCell<BTreeMap<Id, i64>>,
    undone: RefCell<BTreeMap<Id, i64>>,
    podless_since: RefCell<BTreeMap<String, i64>>,
}

impl Drift {
    pub fn note(&self, id: &Id, before: &Pod, after: &Pod, now: i64) {
        if !before.has_new_images && after.has_new_images {
            self.healed.borrow_mut().insert(id.clone(), now);
        } else if !before.is_terminating && after.is_terminating {
            match self.healed.borrow_mut().remove(id) {
                Some(_) => {
                    _ = self
                        .undone
                        .borrow_mut()
                        .insert(before.workload.clone(), now)
                }
                None => self.note_deletion(id, before, now),
            }
        }
    }

    fn note_deletion(&self, id: &Id, pod: &Pod, now: i64) {
        let (owner, life) = (&pod.workload, now - pod.seen_at);
        // Kubernetes' own controllers compare no images.
        let is_custom = owner.group.contains('.') && !is_argo_rollout(owner);
        // One that fails is replaced for that.
        let is_suspect =
            is_custom && pod.has_new_images && pod.health.trouble.is_none() && life < SHORT_LIFE;
        let Some(shape) = pod.shape.as_ref().filter(|_| is_suspect) else {
            return;
        };
        let mut chains = self.chains.borrow_mut();
        for name in ["", &*id.name] {
            let key = (owner.clone(), name.to_owned());
            let before = chains.get(&key).filter(|it| it.deleted_at <= pod.seen_at);
            let count = before.map_or(0, |it| it.count) + if life < AT_ONCE { 2 } else { 1 };
            chains.insert(
                key,
                Chain {
                    count,
                    deleted_at: now,
                    shape: shape.clone(),
                },
            );
        }
    }

    pub fn forget_old(&self, now: i64) {
        (self.chains.borrow_mut()).retain(|_, it| now - it.deleted_at < SHORT_LIFE);
        for times in [&self.healed, &self.undone] {
            times.borrow_mut().retain(|_, at| now - *at < SHORT_LIFE);
        }
    }

    /// Brings the list in `status` up to date, and says what is on it.
    pub fn report(
        &self,
        policy: &PodPolicy,
        status: &mut PodPolicyStatus,
        (population, selected): (&Population, &SelectedWorkloads),
        system_namespace: &str,
        now: i64,
    ) -> Vec<Diagnostic> {
        let (owners, mut podless_since) = (
            &mut status.owners_keeping_images,
            self.podless_since.borrow_mut(),
        );
        let mut chains = self.chains.borrow_mut();
        owners.retain_mut(|owner| {
            let Some(id) = Id::parse(&owner.id) else {
                return false;
            };
            let is_kept = match selected.workloads.get(&id) {
                Some(state) => {
                    podless_since.remove(&owner.id);
                    state.shortfall.is_some() || !state.causes.is_empty()
                }
                None => now - *podless_since.entry(owner.id.clone()).or_insert(now) < FORGOTTEN,
            };
            owner.undoes_healing |= self.undone.borrow().contains_key(&id);
            if !is_kept {
                chains.retain(|(it, _), _| *it != id);
                podless_since.remove(&owner.id);
            }
            is_kept
        });
        for ((owner, _), chain) in chains.iter().filter(|(_, it)| it.count >= ENOUGH) {
            let id = owner.to_string();
            if owners.len() < MOST_OWNERS
                && owners.iter().all(|it| it.id != id)
                && policy.is_enforced()
                && population.is_selected(policy, owner, &chain.shape, system_namespace)
            {
                self.undone.borrow_mut().remove(owner);
                owners.push(PodOwner {
                    id,
                    undoes_healing: false,
                });
            }
        }
        let warning = |owner: Id| {
            let message = format!(
                "{} keeps replacing pods whose images are changed, so their images are left as they are",
                owner.label()
            );
            Diagnostic::warning(Code::ImagesKept, message)
                .help("give it the mirror or the override through its own settings")
        };
        owners
            .iter()
            .filter_map(|it| Id::parse(&it.id))
            .map(warning)
            .collect()
    }
}
