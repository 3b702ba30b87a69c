//! From the store to the writes that are due for each PodPolicy.
//!
//! An edit becomes what pods get in steps, one in each pass:
//!
//! ```text
//! checked ─> stored ─> its bundle in every namespace ─> named in status ─> webhook reached ─> restarts ─> stable
//! ```

use super::bundles::{self, Logins};
use super::copies::Copies;
use super::drift::Drift;
use super::healing::Healing;
use super::members::{Members, Workloads};
use super::probe::{Probe, Reach};
use super::refusals::{leave_without_bundle, leave_without_login, leave_without_pull_secret};
use super::restarts::Restarts;
use super::revisions::{self, StoredRevision};
use super::stored::{Checked, StoredPolicy};
use super::supply::{Revisions, Supplier};
use super::writes::{Outbox, Write};
use super::{report, stable, webhooks};
use crate::cluster::api::version_guard;
use crate::cluster::conditions::{Readiness, State, summarise};
use crate::cluster::protocol::Verb;
use crate::cluster::store::Store;
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::model::{API_VERSION, PodPolicy, PodPolicyStatus};
use crate::object::Id;
use crate::policy::{Population, Revision};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// What the leader has found out before a pass.
pub(super) struct Known<'a> {
    pub workloads: &'a Workloads,
    /// Those whose soak is over, and whose pods have been read since.
    pub confirmed: &'a BTreeSet<Id>,
    pub drift: &'a Drift,
    pub healing: &'a Healing,
    pub copies: &'a Copies,
}

pub(super) struct Pass<'a> {
    store: &'a Store,
    population: &'a Population,
    outbox: &'a Outbox,
    /// The latest revision of each policy.
    published: Vec<Rc<Revision>>,
    reach: Reach,
    /// By policy, the workloads that it is restarting.
    restarting: BTreeMap<String, Vec<Id>>,
    supplier: Supplier<'a>,
    /// Those that any policy needs.
    revisions: BTreeSet<Id>,
    /// When something that no watch reports may have changed.
    pub look_again_at: Option<i64>,
}

impl<'a> Pass<'a> {
    pub fn new(
        store: &'a Store,
        population: &'a Population,
        outbox: &'a Outbox,
        logins: &'a Logins,
    ) -> Self {
        let policies = store.all::<StoredPolicy>();
        let published = policies
            .filter_map(|(id, it)| revisions::get(store, &id.name, it.status.revision.as_deref()))
            .collect();
        Self {
            store,
            population,
            outbox,
            published,
            reach: Reach::Reached,
            restarting: (store.all::<StoredPolicy>())
                .map(|(id, it)| (id.name.to_string(), report::restarting(&it.status)))
                .collect(),
            supplier: Supplier {
                store,
                population,
                outbox,
                logins,
                wanted: BTreeSet::new(),
            },
            revisions: BTreeSet::new(),
            look_again_at: None,
        }
    }

    fn policies(&self) -> Vec<&PodPolicy> {
        self.published
            .iter()
            .map(|revision| &revision.policy)
            .collect()
    }

    /// Returns whether the webhooks are in place.
    pub fn register(&mut self, client: &Value, probe: &Probe) -> bool {
        let unregistered = webhooks::register(&self.policies(), client, self.store, self.outbox);
        self.reach = match (&unregistered, webhooks::live_digest(self.store)) {
            (Some(why), _) => Reach::Pending(why.clone()),
            (None, Some(digest)) => probe.reach(&digest, self.store.now),
            (None, None) => Reach::Reached,
        };
        unregistered.is_none()
    }

    /// The published revision and the stable one.
    fn revisions_of(
        &self,
        StoredPolicy { policy, status, .. }: &StoredPolicy,
    ) -> [Option<Rc<Revision>>; 2] {
        [&status.revision, &status.stable_revision]
            .map(|id| revisions::get(self.store, &policy.name, id.as_deref()))
    }

    pub fn reconcile(&mut self, stored: &StoredPolicy, checked: &Checked, known: &Known<'_>) {
        let (mut status, mut faults, revisions) = (
            stored.status.clone(),
            checked.diagnostics.clone(),
            self.revisions_of(stored),
        );
        let [published, stable] = revisions.each_ref().map(Option::as_ref);
        let select = |revision| {
            self.population
                .select(revision, &self.store.system_namespace)
        };
        let candidate = checked.revision.as_ref();
        let next = candidate.filter(|candidate| published.is_none_or(|it| it.id != candidate.id));
        if let Some(next) = next {
            faults.extend(
                select(next)
                    .diagnostics
                    .into_iter()
                    .filter(Diagnostic::is_error)
                    .chain(lost_bundle(published, next)),
            );
        }
        let (candidate, next) = if has_errors(&faults) {
            (None, None)
        } else {
            (candidate, next)
        };
        // The candidate has the present pace, and the present verdicts on certificates.
        let active = if next.is_none() {
            candidate.or(published)
        } else {
            published
        };
        let selected = active.map(|active| select(active));
        let earlier = revisions::earlier(self.store, stored);
        let is_supplied = self.supply(
            Revisions {
                next,
                published,
                earlier: &earlier,
            },
            &mut status,
            &mut faults,
        );

        let mut readiness = None;
        if let (Some(active), Some(mut selected)) = (active, selected) {
            leave_without_bundle(&mut selected, &status.namespaces_without_bundle);
            leave_without_login(&mut selected, active, &status.namespaces_without_variables);
            leave_without_pull_secret(&mut selected, known.copies);
            if status.stable_revision.is_some() && stable.is_none() {
                // It has been deleted, and pods are better off with the latest than with none.
                stable::make_stable(&mut status);
            }
            let (name, system) = (&stored.policy.name, &self.store.system_namespace);
            let others = self.restarting.iter().filter(|(policy, _)| *policy != name);
            let taken = Vec::from_iter(others.flat_map(|(_, ids)| ids.iter().cloned()));
            let members = Members {
                population: self.population,
                workloads: known.workloads,
                confirmed: known.confirmed,
                published: &self.published,
                taken: &taken,
                selected: &selected,
                latest: active,
                stable: if status.stable_revision == status.revision {
                    Some(active)
                } else {
                    stable.map(|it| &**it)
                },
                system_namespace: &self.store.system_namespace,
                now: self.store.now,
            };
            let is_copying = known.copies.is_busy.get();
            let may_restart = candidate.is_some()
                && next.is_none()
                && self.reach == Reach::Reached
                && !is_copying;
            let restarts = Restarts::advance(&members, &mut status, may_restart, self.outbox);
            stable::advance(&mut status, &restarts);
            report::describe(&mut status, &restarts, &earlier);
            self.restarting
                .insert(name.clone(), report::restarting(&status));
            readiness = Some(match &self.reach {
                _ if !active.policy.is_enforced() => report::readiness(&status, &restarts),
                Reach::Pending(why) => Readiness::new(State::Progressing, "Registering", why),
                Reach::Failed(why) => {
                    faults.push(report::unreachable(why));
                    report::readiness(&status, &restarts)
                }
                _ if is_copying && !report::was_ready(stored, &status) => Readiness::new(
                    State::Progressing,
                    "Preparing",
                    "copies are being made in the namespaces",
                ),
                _ => report::readiness(&status, &restarts),
            });
            let pods = (self.population, &selected);
            faults.extend(known.drift.report(
                &active.policy,
                &mut status,
                pods,
                system,
                self.store.now,
            ));
            faults.extend(known.healing.findings(name));
            faults.extend(known.copies.findings(name));
            faults.extend(report::unproven(&status, &restarts));
            self.look_again_at = self
                .look_again_at
                .into_iter()
                .chain(report::next_look(&status, &restarts))
                .min();
            // The revision is in use, so what only a newer pod has made doubtful cannot block it.
            faults.extend(selected.diagnostics.into_iter().map(|it| Diagnostic {
                severity: it.severity.max(Severity::Warning),
                ..it
            }));
        }
        if let Some(next) = next {
            if self.store_revision(next, stored, &mut faults) && is_supplied {
                stable::publish(&mut status, next, stable, self.store.now);
            }
            readiness = None;
        }
        let preparing = || {
            Readiness::new(
                State::Progressing,
                "Preparing",
                "a new revision is being stored",
            )
        };
        let readiness = Readiness::of_faults(&faults)
            .or(readiness)
            .unwrap_or_else(preparing);
        self.write_status(stored, status, &readiness, &faults);
    }

    /// In place of [`Self::reconcile`], when the leader cannot know enough. Pods keep getting what they get.
    pub fn stall(&mut self, stored: &StoredPolicy, why: &str, may_supply: bool) {
        let message =
            format!("the leader cannot finish a pass, so nothing is checked or restarted: {why}");
        let help = "its log says more; check that the roles in `deploy/admission` are applied";
        let (mut status, mut faults) = (
            stored.status.clone(),
            vec![Diagnostic::error(Code::LeaderStalled, message).help(help)],
        );
        if may_supply {
            let [published, _] = self.revisions_of(stored);
            let revisions = Revisions {
                next: None,
                published: published.as_ref(),
                earlier: &revisions::earlier(self.store, stored),
            };
            self.supply(revisions, &mut status, &mut faults);
        }
        Readiness::of_faults(&faults)
            .inspect(|readiness| self.write_status(stored, status, readiness, &faults));
    }

    /// Deletes what no policy needs, and the revisions that cannot be read, so that they are stored afresh. Returns
    /// whether more is yet to be deleted.
    pub fn collect(self) -> bool {
        let stale = self
            .store
            .all::<StoredRevision>()
            .filter(|(id, it)| it.0.is_none() || !self.revisions.contains(id));
        stale.for_each(|(id, _)| self.outbox.send(Write::delete(id), self.store.now));
        bundles::collect(
            self.supplier.wanted,
            self.population,
            self.store,
            self.outbox,
        )
    }

    /// Keeps the revisions, and hands out what they need. Returns whether the next
    /// may be named.
    fn supply(
        &mut self,
        revisions: Revisions<'_>,
        status: &mut PodPolicyStatus,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let ids = revisions
            .all()
            .map(|it| revisions::id_of(self.store, &it.policy.name, &it.id));
        self.revisions.extend(ids);
        self.supplier.supply(revisions, status, faults)
    }

    /// Returns whether the revision is stored.
    fn store_revision(
        &self,
        revision: &Revision,
        stored: &StoredPolicy,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let id = revisions::id_of(self.store, &revision.policy.name, &revision.id);
        if let Some(found) = self.store.get::<StoredRevision>(&id) {
            return found.0.is_some();
        }
        faults.extend(self.outbox.refusal(&id).map(|why| {
            Diagnostic::error(Code::ApplyRejected, format!("the new revision cannot be stored: {why}"))
                .help("a revision's bundle and configuration must fit in one ConfigMap of the system namespace")
        }));
        self.outbox.send(
            revisions::creation(&id, revision, &stored.uid),
            self.store.now,
        );
        false
    }

    fn write_status(
        &self,
        stored: &StoredPolicy,
        mut status: PodPolicyStatus,
        readiness: &Readiness,
        faults: &[Diagnostic],
    ) {
        status.conditions =
            readiness.conditions(&status.conditions, stored.generation, self.store.now);
        (status.observed_generation, status.diagnostics) = (stored.generation, summarise(faults));
        if status != stored.status {
            let patch = json!([version_guard(&stored.version), {"op": "add", "path": "/status", "value": status}]);
            let write = Write::new(
                "report on",
                Verb::PatchStatus,
                &stored.object.id(),
                API_VERSION,
                &patch,
            );
            self.outbox.send(write.whole(), self.store.now);
        }
    }
}

fn lost_bundle(published: Option<&Rc<Revision>>, next: &Revision) -> Option<Diagnostic> {
    let is_lost = published?.bundle.is_some()
        && next.bundle.is_none()
        && !next.policy.spec.trust.sources.is_empty();
    is_lost.then(|| {
        Diagnostic::error(
            Code::CaBundleEmpty,
            "the CA sources hold no certificate that can be used",
        )
        .help("the present bundle stays; restore a source, or remove `trust.sources` to unmount it")
    })
}
