//! The leader's pass: from all that it knows, to the writes that are due. It may be stopped at any moment.
//!
//! An edit becomes what pods get in steps, each of which waits until the watch shows the one before:
//!
//! ```text
//! checked ─> stored ─> its bundle in every namespace ─> named in status ─> webhook registered ─> restarts ─> stable
//! ```

use super::bundles::Supply;
use super::cluster::{Cluster, LivePolicy};
use super::drafts::Drafts;
use super::pacing::Pacer;
use super::watches::{self, AdmissionWatch};
use super::writes::{ApiWrite, Outbox};
use super::{report, revisions, webhooks};
use crate::controller::conditions::{Readiness, summarise};
use crate::controller::outcome::OperandState;
use crate::diagnostic::{Code, Diagnostic, Severity, has_errors};
use crate::model::{API_VERSION, Cause, Hold, PodPolicy, PodPolicyStatus};
use crate::object::Id;
use crate::policy::{Revision, Survey};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::rc::Rc;

/// How many pods one pass may fit afresh. Reviews wait while a pass runs.
const BUDGET: usize = 100;
/// In milliseconds.
const BUSY_POLL: u32 = 1000;
const IDLE_POLL: u32 = 60_000;

#[derive(Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct LeaderPass {
    pub writes: Vec<ApiWrite>,
    /// The milliseconds until the next pass, if no watch reports anything before.
    pub again_after: u32,
    /// The API server has the `clientConfig` that this pass was given.
    pub is_registered: bool,
}

#[derive(Default)]
pub(crate) struct Leader {
    cluster: Cluster,
    drafts: Drafts,
    outbox: Outbox,
}

impl Leader {
    pub fn new(system_namespace: String) -> Self {
        Self { cluster: Cluster { system_namespace, ..Cluster::default() }, ..Self::default() }
    }

    pub fn watches(&self) -> Vec<AdmissionWatch> {
        watches::for_leader(&self.cluster.system_namespace)
    }

    /// Without `object`, it has been deleted.
    pub fn observe(&mut self, id: Id, object: Option<&Value>, now: i64) {
        match object {
            Some(object) => self.cluster.observe(id, object, now),
            None => self.cluster.forget(&id),
        }
    }

    pub fn answer(&mut self, key: &str, status: u16, text: &str) {
        self.outbox.answer(key, status, text);
    }

    /// To be called only once every watch has listed. `client` is the webhooks' `clientConfig`.
    pub fn pass(&mut self, client: &Value, now: i64) -> LeaderPass {
        let Self { cluster, drafts, outbox } = self;
        outbox.now = now;
        cluster.population.drop_unused_shapes();
        let published =
            cluster.policies.iter().filter_map(|(name, it)| cluster.revisions.get(name, it.status.revision.as_deref()));
        let rivals: Vec<&PodPolicy> = published.map(|revision| &revision.policy).collect();
        let unregistered = webhooks::register(&rivals, cluster, client, outbox);
        let is_registered = unregistered.is_none();
        let mut pass = Pass {
            cluster,
            rivals,
            unregistered,
            outbox,
            budget: BUDGET,
            bundles: BTreeSet::new(),
            revisions: Vec::new(),
        };
        let mut is_complete = true;
        for (name, policy) in &cluster.policies {
            let draft = drafts.of(policy, cluster, now);
            is_complete &= pass.reconcile(name, policy, draft.revision.as_ref(), draft.diagnostics.clone()).is_some();
        }
        let Pass { bundles, revisions, .. } = pass;
        let mut is_busy =
            cluster.policies.values().any(|it| it.status.workloads.restarting + it.status.workloads.waiting > 0);
        if is_complete {
            cluster.revisions.deletions(&revisions, &cluster.system_namespace).for_each(|write| outbox.send(write));
            is_busy |= cluster.bundles.collect(bundles, &cluster.population, outbox);
        }
        let (writes, may_repeat) = outbox.take();
        let again_after = if is_busy || may_repeat { BUSY_POLL } else { IDLE_POLL };
        LeaderPass { writes, again_after: if is_complete { again_after } else { 0 }, is_registered }
    }
}

struct Pass<'a> {
    cluster: &'a Cluster,
    rivals: Vec<&'a PodPolicy>,
    /// Why the webhooks are not in place.
    unregistered: Option<String>,
    outbox: &'a mut Outbox,
    budget: usize,
    /// The ConfigMaps that any policy needs.
    bundles: BTreeSet<Id>,
    revisions: Vec<String>,
}

impl Pass<'_> {
    /// `None` when the budget has run out, and nothing was decided.
    fn reconcile(
        &mut self,
        name: &str,
        policy: &LivePolicy,
        draft: Option<&Rc<Revision>>,
        mut faults: Vec<Diagnostic>,
    ) -> Option<()> {
        let Cluster { revisions, population, system_namespace, .. } = self.cluster;
        let mut status = policy.status.clone();
        let [published, stable] =
            [&status.revision, &status.stable_revision].map(|id| revisions.get(name, id.as_deref()));
        let next = draft.filter(|draft| published.is_none_or(|it| it.id != draft.id));
        if let Some(next) = next {
            let survey = population.survey(next, &self.rivals, system_namespace, &mut self.budget)?;
            faults.extend(
                survey.diagnostics.into_iter().filter(Diagnostic::is_error).chain(lost_bundle(published, next)),
            );
        }
        let (draft, next) = if has_errors(&faults) { (None, None) } else { (draft, next) };
        // The draft has the present pace, and the present verdicts on certificates.
        let active = draft.filter(|_| next.is_none()).or(published);
        let survey = match active {
            Some(active) => Some(population.survey(active, &self.rivals, system_namespace, &mut self.budget)?),
            None => None,
        };

        let is_supplied = self.supply([next, published, stable], &mut status, &mut faults);

        let mut readiness = None;
        if let (Some(active), Some(mut survey)) = (active, survey) {
            leave_without_bundle(&mut survey, &status.namespaces_without_bundle);
            let may_restart = draft.is_some() && next.is_none() && !active.pace.paused && self.unregistered.is_none();
            let (revision, pace, outbox) = (active.id.as_str(), &active.pace, &mut *self.outbox);
            let mut pacer = Pacer { cluster: self.cluster, survey: &survey, revision, pace, may_restart, outbox };
            let (states, is_under_way) = pacer.advance(&mut status);
            if may_restart && !is_under_way || stable.is_none() {
                status.stable_revision = status.revision.clone();
            }
            report::describe(&mut status, active, &survey, &states);
            let unregistered = self.unregistered.as_ref().filter(|_| active.policy.is_enforced());
            readiness = unregistered.map(|why| Readiness::new(OperandState::Progressing, "Registering", why));
            readiness.get_or_insert_with(|| report::readiness(&status, active, &states, is_under_way));
            // The revision is in use, so what only a newer pod has made doubtful cannot block it.
            faults.extend(
                survey
                    .diagnostics
                    .drain(..)
                    .map(|it| Diagnostic { severity: it.severity.max(Severity::Warning), ..it }),
            );
        }
        if let Some(next) = next {
            let is_stored = self.store(next, policy, &mut faults);
            if is_stored && is_supplied {
                publish(&mut status, next, stable);
            }
            readiness = None;
        }
        let preparing = || Readiness::new(OperandState::Progressing, "Preparing", "a new revision is being stored");
        let readiness = Readiness::of_faults(&faults).or(readiness).unwrap_or_else(preparing);
        status.conditions = readiness.conditions(&status.conditions, policy.generation, self.outbox.now);
        (status.observed_generation, status.diagnostics) = (policy.generation, summarise(&faults));
        self.write_status(name, policy, &status);
        Some(())
    }

    /// Hands out the bundles of the next, the published and the stable revision. Returns whether the next may be named.
    fn supply(
        &mut self,
        revisions @ [next, published, _]: [Option<&Rc<Revision>>; 3],
        status: &mut PodPolicyStatus,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let mut supply = Supply::default();
        let selecting: Vec<&PodPolicy> = [next, published].into_iter().flatten().map(|it| &it.policy).collect();
        for revision in revisions.into_iter().flatten() {
            self.keep(revision, &selecting, &mut supply);
        }
        // Going on would take a working bundle from the new pods of a namespace that refuses only the next one.
        let present = published.and_then(|it| it.bundle.as_ref()).filter(|_| next.is_some());
        let has_present = |namespace: &str| present.is_some_and(|bundle| self.cluster.bundles.has(namespace, bundle));
        let (holding, lacking): (Vec<_>, Vec<_>) = supply.refused.into_iter().partition(|(it, _)| has_present(it));
        faults.extend(holding.iter().map(|(namespace, why)| held_back(namespace, why)));
        faults.extend(lacking.iter().map(|(namespace, why)| without_bundle(namespace, why)));
        // A new leader has met no refusal yet.
        let listed = &mut status.namespaces_without_bundle;
        listed.retain(|namespace| supply.missing.contains(namespace) && !has_present(namespace));
        listed.extend(lacking.into_iter().map(|(namespace, _)| namespace));
        *listed = BTreeSet::from_iter(listed.drain(..)).into_iter().collect();
        supply.missing.is_empty() && holding.is_empty()
    }

    /// Keeps the revision, and puts its bundle in every namespace that one of `selecting` has.
    fn keep(&mut self, revision: &Revision, selecting: &[&PodPolicy], supply: &mut Supply) {
        let name = revisions::name_of(&revision.policy.name, &revision.id);
        if self.revisions.contains(&name) {
            return;
        }
        self.revisions.push(name);
        let Some(bundle) = revision.bundle.as_ref().filter(|_| revision.policy.is_enforced()) else { return };
        for (namespace, labels) in &self.cluster.population.namespaces {
            let selects = |it: &&PodPolicy| {
                it.is_enforced() && it.selects_namespace(namespace, labels, &self.cluster.system_namespace)
            };
            if selecting.iter().any(selects) {
                let id = Id::config_map(namespace, &bundle.config_map);
                self.cluster.bundles.supply(&id, bundle, supply, self.outbox);
                self.bundles.insert(id);
            }
        }
    }

    /// Returns whether the revision is stored.
    fn store(&mut self, revision: &Revision, policy: &LivePolicy, faults: &mut Vec<Diagnostic>) -> bool {
        if self.cluster.revisions.get(&revision.policy.name, Some(&revision.id)).is_some() {
            return true;
        }
        let write = revisions::creation(revision, &policy.uid, &self.cluster.system_namespace);
        faults.extend(self.outbox.refusal(&write.key).map(|why| {
            Diagnostic::error(Code::ApplyRejected, format!("the new revision cannot be stored: {why}"))
                .help("a revision's bundle and configuration must fit in one ConfigMap of the system namespace")
        }));
        self.outbox.send(write);
        false
    }

    fn write_status(&mut self, name: &str, policy: &LivePolicy, status: &PodPolicyStatus) {
        if *status == policy.status {
            return;
        }
        let (key, path) =
            (format!("report on PodPolicy {name}"), format!("/apis/{API_VERSION}/podpolicies/{name}/status"));
        self.outbox.send(ApiWrite::replace_status(key, path, &policy.version, &json!(status)));
    }
}

/// With `restart`, other pods keep getting the stable revision until this one has proved itself.
fn publish(status: &mut PodPolicyStatus, next: &Revision, stable: Option<&Rc<Revision>>) {
    let is_canary = next.policy.spec.restart && next.policy.is_enforced();
    let stable = stable.filter(|stable| is_canary && stable.policy.is_enforced());
    status.stable_revision = Some(stable.map_or(&next.id, |stable| &stable.id).clone());
    status.revision = Some(next.id.clone());
    status.proven.clear();
    status.restarts.retain(|restart| restart.holds_slot && is_canary);
}

fn lost_bundle(published: Option<&Rc<Revision>>, next: &Revision) -> Option<Diagnostic> {
    let is_lost = published?.bundle.is_some() && next.bundle.is_none() && !next.policy.spec.trust.sources.is_empty();
    is_lost.then(|| {
        Diagnostic::error(Code::CaBundleEmpty, "the CA sources hold no certificate that can be used")
            .help("the present bundle stays; restore a source, or remove `trust.sources` to unmount it")
    })
}

fn without_bundle(namespace: &str, why: &str) -> Diagnostic {
    Diagnostic::warning(Code::CaNotMounted, format!("pods in `{namespace}` get no CA bundle: {why}"))
        .help("allow one more ConfigMap there; it is tried again by itself")
}

fn held_back(namespace: &str, why: &str) -> Diagnostic {
    Diagnostic::error(Code::ApplyRejected, format!("the new CA bundle cannot be created in `{namespace}`: {why}"))
        .help("allow one more ConfigMap there, or deselect the namespace; until then all pods get the present revision")
}

/// A restart cannot bring a bundle that the namespace lacks.
fn leave_without_bundle(survey: &mut Survey, namespaces: &[String]) {
    for (id, standing) in &mut survey.workloads {
        if standing.causes.iter().eq([&Cause::CaBundle]) && namespaces.iter().any(|it| *it == *id.namespace) {
            standing.hold.get_or_insert((Hold::NoRestart, "its namespace refuses the bundle's ConfigMap".into()));
        }
    }
}
