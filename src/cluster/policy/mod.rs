//! The reconciler of PodPolicies, which the replica of `fitout-admission` that holds the Lease runs.
//!
//! It stores revisions, hands out bundles, registers the webhook and restarts workloads. The reviewers learn of all
//! that from the cluster alone: a PodPolicy's status names the revisions, and each is a ConfigMap.
//!
//! The policies share pods, bundles and one registration, so one pass is for them all.

pub(super) mod accounts;
pub(super) mod bundles;
mod ca_secrets;
mod check;
mod confirm;
mod copies;
mod drift;
mod follow;
mod healing;
mod members;
mod pods;
pub(super) mod probe;
mod reconcile;
mod refusals;
mod relapses;
mod report;
mod restarts;
pub(super) mod revisions;
mod stable;
mod stored;
mod supply;
mod webhooks;
mod writes;

pub(super) use stable::{revisions_for, selecting};
pub(super) use stored::{Namespace, StoredPolicy};

use super::api::Failure;
use super::inputs::{self, CONFIG_MAP, Input};
use super::pacing::Pace;
use super::protocol::{Event, LogLevel, Sample, WatchState};
use super::queue::Requeue;
use super::runtime::{Role, Runtime};
use super::store::{Change, Table};
use super::watch::{Kind, Watch};
use crate::model::{GROUP, POD_POLICY};
use crate::object::Id;
use crate::policy::{ARGO_ROLLOUT, Budget, CLUSTER_INPUTS, Pod, Population, WORKLOAD_KINDS};
use bundles::Logins;
use copies::{Copies, copies_id};
use drift::Drift;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use healing::Healing;
use probe::{Probe, Reach, probe_id};
use reconcile::{Known, Pass};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use stored::StoredWorkload;
use writes::Outbox;

pub(super) const POLICIES: Kind = (GROUP, "v1alpha1", POD_POLICY);
pub(super) const NAMESPACES: Kind = ("", "v1", "Namespace");
const BUDGETS: Kind = ("policy", "v1", "PodDisruptionBudget");
/// In milliseconds. Reviews wait while a pass runs, so after one that wrote nothing it rests longer for each pod.
const SHORTEST_REST: i64 = 50;
const LONGEST_REST: i64 = 2000;
const PODS_IN_A_MILLISECOND: i64 = 5;
const BUSY_POLL: i64 = 1000;
/// The pods are not listed again before this, as they are what most likely filled the memory.
const PAUSE_AFTER_TRAP: i64 = 10_000;
/// A first list that takes longer than this keeps the leader from its work.
const LONGEST_LIST: i64 = 5 * 60_000;

pub(super) struct Leader {
    runtime: Rc<Runtime>,
    outbox: Outbox,
    logins: RefCell<Rc<Logins>>,
    probe: Probe,
    /// What the last probe left for the statuses to say.
    reported_reach: RefCell<Option<Reach>>,
    copies: Copies,
    drift: Drift,
    healing: Healing,
    /// The `clientConfig` that reaches the replicas, once there is a certificate.
    client: RefCell<Option<Value>>,
    watches_pods: Cell<bool>,
    rested_at: Cell<i64>,
    /// Since when it has waited for a list.
    waiting_since: Cell<Option<i64>>,
}

impl Leader {
    pub fn new(runtime: Rc<Runtime>) -> Self {
        let cause = runtime
            .setup
            .traps
            .last()
            .map(|trap| format!("it ran out of memory or time ({})", trap.error));
        runtime.condition.borrow_mut().obstacle = cause;
        let (outbox, logins, client, watches_pods, rested_at, waiting_since) = Default::default();
        Self {
            runtime,
            outbox,
            logins,
            probe: Probe::default(),
            reported_reach: RefCell::default(),
            copies: Copies::default(),
            drift: Drift::default(),
            healing: Healing::default(),
            client,
            watches_pods,
            rested_at,
            waiting_since,
        }
    }

    fn wake(&self) {
        self.runtime.queue().add_at(
            &webhooks::configuration_id(),
            self.rested_at.get().max(self.runtime.now()),
        );
    }

    /// Returns when to look again, if something is under way that no watch will report the end of.
    async fn pass(&self, client: &Value) -> Option<i64> {
        let (runtime, now) = (&self.runtime, self.runtime.now());
        let lacking = runtime
            .store()
            .lacking()
            .map(|table| (table.watch.kind.clone(), table.state));
        if lacking.is_none() && !self.watches_pods.get() {
            self.watches_pods.set(
                runtime
                    .setup
                    .traps
                    .last()
                    .is_none_or(|trap| now - trap.at >= PAUSE_AFTER_TRAP),
            );
            runtime.review_watches();
        } else if lacking.is_none() {
            self.waiting_since.set(None);
            match self.full_pass(client).await {
                Ok(next) => {
                    runtime.condition.borrow_mut().obstacle = None;
                    return next;
                }
                Err(failure) => self.set_obstacle(failure.message),
            }
        }
        let since = self.waiting_since.get().unwrap_or(now);
        self.waiting_since.set(Some(since));
        match lacking {
            Some((kind, WatchState::Forbidden)) => {
                self.set_obstacle(format!("it may not watch kind {kind}"))
            }
            Some((kind, WatchState::Unserved)) => {
                self.set_obstacle(format!("the API server does not serve kind {kind}"))
            }
            Some((kind, _)) if now - since >= LONGEST_LIST => {
                self.set_obstacle(format!("its list of kind {kind} does not end"))
            }
            _ => {}
        }
        let obstacle = runtime.condition.borrow().obstacle.clone();
        obstacle.inspect(|why| self.stalled_pass(client, why));
        Some(runtime.now() + BUSY_POLL)
    }

    /// `None` while no policy is enforced.
    fn reach(&self) -> Option<Reach> {
        let digest = webhooks::live_digest(&self.runtime.store())?;
        Some(self.probe.reach(&digest, self.runtime.now()))
    }

    /// Gives when the next is due.
    async fn send_probe(&self) -> Option<i64> {
        let digest = webhooks::live_digest(&self.runtime.store())?;
        let next_at = self.probe.send(&self.runtime, &digest).await;
        if self.reported_reach.replace(self.reach()) != self.reach() {
            self.wake();
        }
        Some(next_at)
    }

    async fn keep_copies(&self) -> Option<i64> {
        let (next_at, has_news) = self.copies.reconcile(&self.runtime).await;
        if has_news {
            self.wake();
        }
        next_at
    }

    async fn reconcile_policies(&self) -> Option<i64> {
        let client = self.client.borrow().clone()?;
        self.rested_at.set(self.runtime.now() + SHORTEST_REST);
        let next = self.pass(&client).await;
        let has_written = self.outbox.count() > 0;
        self.outbox.flush(&self.runtime).await;
        if has_written {
            self.rested_at.set(self.runtime.now() + SHORTEST_REST);
            self.wake();
        }
        let retry = (self.outbox.is_unsettled()).then(|| self.runtime.now() + BUSY_POLL);
        retry.into_iter().chain(next).min()
    }

    fn set_obstacle(&self, why: String) {
        if self
            .runtime
            .condition
            .borrow_mut()
            .obstacle
            .replace(why.clone())
            .as_ref()
            != Some(&why)
        {
            self.runtime.log(
                LogLevel::Warn,
                "the leader cannot finish a pass",
                json!({"error": why}),
            );
        }
    }

    async fn full_pass(&self, client: &Value) -> Result<Option<i64>, Failure> {
        let runtime = &self.runtime;
        // A new leader would otherwise call every policy unready for a moment.
        if self.probe.is_first() {
            self.send_probe()
                .await
                .inspect(|at| runtime.queue().add_at(&probe_id(), *at));
        }
        let policies: Vec<Rc<StoredPolicy>> =
            runtime.store().all().map(|(_, policy)| policy).collect();
        let (mut checks, mut revisions, mut earlier) = (Vec::new(), Vec::new(), Vec::new());
        let mut confirmed = BTreeSet::new();
        for stored in &policies {
            let checked = check::check(runtime, stored).await?;
            let published = revisions::get(
                &runtime.store(),
                &stored.policy.name,
                stored.status.revision.as_deref(),
            );
            revisions.extend(
                checked
                    .revision
                    .clone()
                    .into_iter()
                    .chain(published.clone()),
            );
            revisions.extend(revisions::get(
                &runtime.store(),
                &stored.policy.name,
                stored.status.stable_revision.as_deref(),
            ));
            earlier.extend(revisions::earlier(&runtime.store(), stored));
            if let Some(active) = checked.revision.as_ref().or(published.as_ref()) {
                let pace = Pace::at(&active.pace, runtime.now());
                confirmed.extend(confirm::confirm(runtime, stored, pace).await?);
            }
            checks.push(checked);
        }
        let known = self.logins.borrow().clone();
        let logins = Rc::new(
            known
                .of(runtime, &[revisions.as_slice(), &earlier].concat())
                .await?,
        );
        self.logins.replace(logins.clone());
        // The workloads and their pods are of one moment, so that no readiness is taken for that of other pods.
        let (population, workloads) = (
            pods::population(&runtime.store()),
            members::workloads(&runtime.store()),
        );
        pods::set_circumstances(&population, &runtime.store());
        pods::compare(runtime, &population, &revisions).await?;
        // A pod that is replaced must not miss the webhook again.
        let healed_at = match self.reach() {
            Some(Reach::Reached) => {
                (self
                    .healing
                    .heal(runtime, &population, &revisions, &self.copies, &self.outbox))
                .await?
            }
            _ => None,
        };
        self.drift.forget_old(runtime.now());
        let rest = (population.pods.len() as i64 / PODS_IN_A_MILLISECOND)
            .clamp(SHORTEST_REST, LONGEST_REST);
        self.rested_at.set(runtime.now() + rest);

        let store = runtime.store();
        let is_doubtful = bundles::doubt_secrets(&population, &store);
        let mut pass = self.begin(
            Pass::new(&store, &population, &self.outbox, &logins),
            client,
        );
        let known = Known {
            workloads: &workloads,
            confirmed: &confirmed,
            drift: &self.drift,
            healing: &self.healing,
            copies: &self.copies,
        };
        for (stored, checked) in policies.iter().zip(checks) {
            pass.reconcile(stored, &checked, &known);
        }
        let next = pass
            .look_again_at
            .into_iter()
            .chain(healed_at.map(|at| at.max(self.rested_at.get())));
        let soon = (pass.collect() || is_doubtful).then_some(store.now + BUSY_POLL);
        Ok(soon.into_iter().chain(next).min())
    }

    /// Says so in each policy's status. New pods still need their bundles, and that takes no knowledge of pods.
    fn stalled_pass(&self, client: &Value, why: &str) {
        let store = self.runtime.store();
        let is_of_pods = |table: &Table| {
            table.is_of::<Pod>() || table.is_of::<StoredWorkload>() || table.is_of::<Budget>()
        };
        let may_supply = store
            .tables()
            .all(|table| table.watch.works_in(table.state) || is_of_pods(table));
        let population = Population {
            namespaces: pods::namespaces(&store),
            ..Population::default()
        };
        let logins = self.logins.borrow().clone();
        let pass = Pass::new(&store, &population, &self.outbox, &logins);
        let mut pass = if may_supply {
            self.begin(pass, client)
        } else {
            pass
        };
        store
            .all::<StoredPolicy>()
            .for_each(|(_, stored)| pass.stall(&stored, why, may_supply));
    }

    fn begin<'a>(&self, mut pass: Pass<'a>, client: &Value) -> Pass<'a> {
        let bundle = client
            .get("caBundle")
            .and_then(Value::as_str)
            .map(String::from);
        self.runtime.condition.borrow_mut().registered = if pass.register(client, &self.probe) {
            bundle
        } else {
            None
        };
        pass
    }
}

impl Role for Leader {
    fn tables(&self) -> Vec<Table> {
        let (store, system) = (self.runtime.store(), &self.runtime.setup.system_namespace);
        let mut tables = vec![
            Table::of::<StoredPolicy>(Watch::of(POLICIES).whole()),
            Table::of::<Namespace>(Watch::of(NAMESPACES)),
            revisions::table(system),
            bundles::table(),
        ];
        tables.extend(webhooks::tables());
        tables.extend(ca_secrets::tables(&store));
        tables.extend(copies::tables(&store));
        tables.extend(accounts::table(&store));
        let names = store
            .all::<StoredPolicy>()
            .flat_map(|(_, policy)| check::config_map_names(&policy));
        let config_maps = names.map(|name| {
            Watch::of(CONFIG_MAP)
                .in_namespace(Some(system))
                .named(&name)
        });
        let secrets = store
            .all::<StoredPolicy>()
            .filter_map(|(_, it)| it.secret.borrow().clone());
        let secrets = secrets.map(|id| ca_secrets::secret_watch(system, &id.name));
        let settings = CLUSTER_INPUTS.map(|(group, kind)| {
            Watch::of((
                group,
                inputs::version_of(&Id::new(group, kind, "", "")),
                kind,
            ))
            .unless_unserved()
        });
        tables.extend(
            config_maps
                .chain(secrets)
                .chain(settings)
                .map(|watch| Table::of::<Input>(watch.whole())),
        );
        // What is kept of a pod depends on the policies and the namespaces, so those are listed first.
        if self.watches_pods.get() {
            tables.push(Table::of::<Pod>(Watch::of(("", "v1", "Pod")).whole()));
            tables.push(Table::of::<Budget>(Watch::of(BUDGETS).whole()));
            tables.extend(WORKLOAD_KINDS.map(|kind| {
                let watch = Watch::of(kind).whole();
                Table::of::<StoredWorkload>(if kind == ARGO_ROLLOUT {
                    watch.unless_unserved()
                } else {
                    watch
                })
            }));
        }
        tables
    }

    fn changed(&self, change: &Change) {
        let (runtime, now) = (&self.runtime, self.runtime.now());
        if change.of::<StoredPolicy>().is_some()
            || change.of::<revisions::StoredRevision>().is_some()
        {
            runtime.review_watches();
        }
        if let Some([Some(before), Some(after)]) = change.of::<Pod>() {
            self.drift.note(&change.id, before, after, now);
        }
        if change.id == webhooks::configuration_id() {
            // The statuses now wait for the next probe, even if it ends as the last one did.
            self.reported_reach.take();
            let digest = webhooks::live_digest(&runtime.store());
            match digest {
                None => self.probe.forget(),
                Some(digest) if !self.probe.has_tried(&digest) => runtime.enqueue(&probe_id()),
                Some(_) => {}
            }
        }
        if self.copies.changed(change, now) {
            runtime.enqueue(&copies_id());
        }
        self.wake();
    }

    fn watch_changed(&self, _: &Watch) {
        self.runtime.enqueue(&copies_id());
        self.wake();
    }

    /// Its pass says what it is waiting for.
    fn comes_first(&self, _: &Id) -> bool {
        true
    }

    fn reconcile(self: Rc<Self>, id: Id) -> LocalBoxFuture<'static, Requeue> {
        let pass = async move {
            let at = if id == probe_id() {
                self.send_probe().await
            } else if id == copies_id() {
                self.keep_copies().await
            } else {
                self.reconcile_policies().await
            };
            Requeue {
                at,
                ..Requeue::default()
            }
        };
        pass.boxed_local()
    }

    fn handle(self: Rc<Self>, event: Event, body: String) -> LocalBoxFuture<'static, ()> {
        if event == Event::Addressed {
            self.client.replace(serde_json::from_str(&body).ok());
            self.wake();
        }
        Box::pin(async {})
    }

    fn gauges(&self) -> Vec<Sample> {
        self.runtime
            .store()
            .all::<StoredPolicy>()
            .flat_map(|(id, it)| report::gauges(&id.name, &it.status))
            .collect()
    }
}
