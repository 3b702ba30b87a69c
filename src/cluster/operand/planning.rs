//! Planning an Operand, with whatever its plan looks up.
//!
//! Only planning shows which inputs a plan needs, and one input can lead to another. So a pass loads what the last plan
//! needed, plans, and goes round again if the plan has taken something for absent that is not. Usually it plans once.

use super::desired::{Desired, Obstacle};
use super::fleet::Operands;
use super::rollout::last_rollout;
use super::snapshot::Snapshot;
use super::sources::LoadedInputs;
use super::stored::{LiveOperand, read_operand};
use crate::cluster::api::Failure;
use crate::cluster::blueprints::{self, Parsed, StoredBlueprint, blueprint_id};
use crate::cluster::inputs::discovery;
use crate::cluster::inputs::{self, Input, Loaded};
use crate::cluster::protocol::LogLevel;
use crate::cluster::queue::Requeue;
use crate::cluster::store::Found;
use crate::model::{GROUP, OperandStatus};
use crate::object::{Id, digest};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// A server error stays out of status until this many passes in a row have failed.
const QUIET_FAILURES: u32 = 3;
/// Of ConfigMaps, for one Operand. Each is copied several times on its way into the pipeline.
const MOST_MEBIBYTES: usize = 12;

/// Where a plan's shared inputs come from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Cluster { is_fresh: bool },
    Revision(&'a Snapshot),
}

impl Operands {
    /// A plan is given only if everything that it looked up was loaded, or is known to be absent or forbidden.
    pub(super) async fn plan(
        &self,
        operand: &LiveOperand,
        status: &OperandStatus,
    ) -> Result<Desired, Failure> {
        let desired = match self.plan_confirmed(operand, status).await {
            Ok(Ok(desired)) => desired,
            Ok(Err(obstacle)) => Desired::blocked(&self.runtime.setup, operand, obstacle),
            Err(failure)
                if failure.is_answered
                    && self.runtime.queue().failures(&operand.id) >= QUIET_FAILURES =>
            {
                Desired::blocked(
                    &self.runtime.setup,
                    operand,
                    Obstacle::Server(failure.message),
                )
            }
            Err(failure) => return Err(failure),
        };
        let ids = || desired.objects.iter().map(|object| &object.id);
        self.record(&operand.id, &operand.metadata.uid)
            .into_iter()
            .for_each(|mut it| it.claims = Some(ids().cloned().collect()));
        self.watch_kinds(ids());
        Ok(desired)
    }

    /// Watches lag apart from each other, and what was stored before a change must count, such as a pause. So the server
    /// confirms the inputs after an Operand's own edit, and for the first Operand that meets a shared change.
    async fn plan_confirmed(
        &self,
        operand: &LiveOperand,
        status: &OperandStatus,
    ) -> Result<Result<Desired, Obstacle>, Failure> {
        if let Some(last) = last_rollout(status).filter(|last| last.generation == operand.edition) {
            let planned = self.plan_with_inputs(operand, false).await?;
            let is_known = |shared: &String| {
                *shared == last.shared || *shared == self.line(&operand.blueprint).confirmed
            };
            if planned
                .as_ref()
                .ok()
                .is_none_or(|desired| is_known(&desired.rollout.shared))
            {
                return Ok(planned);
            }
        }
        let planned = self.plan_with_inputs(operand, true).await?;
        if let Ok(desired) = &planned {
            self.line(&operand.blueprint)
                .confirmed
                .clone_from(&desired.rollout.shared);
        }
        Ok(planned)
    }

    async fn plan_with_inputs(
        &self,
        operand: &LiveOperand,
        is_fresh: bool,
    ) -> Result<Result<Desired, Obstacle>, Failure> {
        let blueprint = [blueprint_id(&operand.blueprint)];
        let expected = self.set_needs(operand, &blueprint, &[]);
        // A change to what it needed must mark it as unplanned meanwhile, or that change would count as proven.
        self.set_needs(operand, &blueprint, &expected);
        match blueprints::load(&self.runtime, &blueprint[0], is_fresh).await? {
            Ok(parsed) => {
                let source = Source::Cluster { is_fresh };
                self.plan_from(operand, &parsed, source, &blueprint, expected)
                    .await
            }
            Err(cause) => Ok(Err(Obstacle::Blueprint(cause))),
        }
    }

    /// Plans it with the shared inputs of a stored revision. It goes on needing those of the latest too.
    pub(super) async fn plan_on(
        &self,
        operand: &LiveOperand,
        snapshot: &Snapshot,
    ) -> Result<Option<Desired>, Failure> {
        let record = self.record(&operand.id, &operand.metadata.uid);
        let needs = record.map(|it| it.needs.clone()).unwrap_or_default();
        let (parsed, source) = (&snapshot.blueprint, Source::Revision(snapshot));
        let planned = self.plan_from(operand, parsed, source, &needs, needs.clone());
        let desired = planned.await?.ok();
        self.watch_kinds(desired.iter().flat_map(|it| &it.objects).map(|it| &it.id));
        Ok(desired)
    }

    /// An API that has come or gone is a shared change like any other.
    pub async fn discover_again(&self) -> Requeue {
        let is_needed = |id: &Id| {
            self.records
                .borrow()
                .values()
                .any(|it| it.needs.contains(id))
        };
        let changed = |id: &Id| self.inputs_changed(|need| need == id);
        discovery::poll(&self.runtime, is_needed, changed).await
    }

    /// Gives the needs that it had.
    fn set_needs(&self, operand: &LiveOperand, kept: &[Id], needs: &[Id]) -> Vec<Id> {
        let added = needs.iter().filter(|id| !kept.contains(id));
        let all = kept.iter().chain(added).cloned().collect();
        let record = self.record(&operand.id, &operand.metadata.uid);
        (record.map(|mut it| std::mem::replace(&mut it.needs, all))).unwrap_or_default()
    }

    async fn plan_from(
        &self,
        operand: &LiveOperand,
        parsed: &Rc<Parsed>,
        source: Source<'_>,
        kept: &[Id],
        mut expected: Vec<Id>,
    ) -> Result<Result<Desired, Obstacle>, Failure> {
        let runtime = &self.runtime;
        // An input is noted before it is read, so that no change to it falls in between.
        let note = |needs: &[Id]| self.set_needs(operand, kept, needs);
        let load = async |id: &Id| match source {
            Source::Cluster { is_fresh } => {
                inputs::check_package_is_watched(runtime, id, parsed.declared.package.as_ref())?;
                inputs::load(runtime, id, is_fresh).await
            }
            Source::Revision(snapshot) => match snapshot.get(id, &operand.id) {
                Some(stored) => Ok(stored),
                None => inputs::load(runtime, id, false).await,
            },
        };
        // Anyone can name any Blueprint. Planning would read its system sources for them, and report on those.
        if let Some(fault) = parsed
            .loaded
            .blueprint
            .check_namespace(&operand.id.namespace)
        {
            return Ok(Err(Obstacle::NotAllowed(fault.into())));
        }
        expected.retain(|id| !id.is(GROUP, "Blueprint"));
        if expected.is_empty() {
            expected = self.declared_inputs(operand, parsed);
        }
        note(&expected);
        let mut loaded = LoadedInputs::new();
        for id in expected {
            // It may be just what has since been removed from the plan, so a fault in it counts for nothing.
            if let Ok(input) = load(&id).await {
                loaded.insert(id, input);
            }
            if is_too_large(loaded.iter()) {
                loaded.clear();
                break;
            }
        }
        loop {
            let inputs = fingerprint(operand, parsed, &loaded);
            let record = self.record(&operand.id, &operand.metadata.uid);
            let is_new = record
                .is_none_or(|mut it| std::mem::replace(&mut it.planned, inputs.clone()) != inputs);
            if runtime
                .guard_if_new(format!("{}@{inputs}", operand.id), is_new)
                .await
                .is_err()
            {
                self.record(&operand.id, &operand.metadata.uid)
                    .into_iter()
                    .for_each(|mut it| it.planned.clear());
                return Ok(Err(Obstacle::Trapped));
            }
            let (mut desired, needs) =
                Desired::new(&runtime.setup, operand, parsed, &loaded, runtime.now());
            note(&needs);
            self.watch_inputs(&needs);
            let mut is_valid = true;
            for id in needs
                .iter()
                .filter(|id| !loaded.contains_key(id))
                .cloned()
                .collect::<Vec<_>>()
            {
                let input = load(&id).await?;
                is_valid &= input.objects.is_empty() && input.forbidden.is_empty();
                loaded.insert(id, input);
                if is_too_large(loaded.iter().filter(|(id, _)| needs.contains(id))) {
                    return Ok(Err(Obstacle::ConfigMapsTooLarge(MOST_MEBIBYTES)));
                }
            }
            if is_valid {
                loaded.retain(|id, _| needs.contains(id));
                desired.add_sources(&runtime.setup, operand, parsed, &loaded);
                return Ok(Ok(desired));
            }
        }
    }

    /// What a first plan probably needs, and the store has at hand.
    fn declared_inputs(&self, operand: &LiveOperand, Parsed { declared, .. }: &Parsed) -> Vec<Id> {
        let shared = declared
            .shared
            .iter()
            .map(|name| Id::config_map(&self.runtime.setup.system_namespace, name));
        let local = declared
            .local
            .iter()
            .map(|name| Id::config_map(&operand.id.namespace, name));
        shared
            .chain(local)
            .filter(|id| matches!(self.runtime.store().find::<Input>(id), Found::Present(_)))
            .collect()
    }

    /// For each of `ids` that another Operand plans too, that Operand.
    ///
    /// Candidates are planned one after another, so that their plans never fill memory together.
    pub(super) async fn conflicts(&self, own: &Id, ids: &BTreeSet<Id>) -> BTreeMap<Id, Id> {
        let mut found = BTreeMap::new();
        for other in self.candidates(own, ids) {
            let is_known = self
                .records
                .borrow()
                .get(&other)
                .is_none_or(|record| record.claims.is_some());
            // One that cannot be planned claims nothing. It is checked against the others once it can be.
            if !is_known && let Ok(Some(object)) = read_operand(&self.runtime, &other).await {
                let (operand, status) = LiveOperand::read(&other, object);
                if let (Ok(status), false) = (status, operand.is_deleted()) {
                    _ = self.plan(&operand, &status).await;
                }
            }
            let records = self.records.borrow();
            let claims = records
                .get(&other)
                .into_iter()
                .flat_map(|record| record.claims.iter().flatten());
            found.extend(
                claims
                    .filter(|id| ids.contains(id))
                    .map(|id| (id.clone(), other.clone())),
            );
        }
        // Status does not name an Operand of another namespace, so the log does.
        if let Some((id, other)) = found.first_key_value() {
            let message = format!(
                "{id} is also rendered for Operand {}",
                other.namespaced_name()
            );
            self.runtime.log(
                LogLevel::Warn,
                &message,
                json!({"operand": own.namespaced_name()}),
            );
        }
        found
    }

    /// An Operand can plan only objects in its own namespace, unless its Blueprint has `scope: Cluster`.
    fn candidates(&self, own: &Id, ids: &BTreeSet<Id>) -> Vec<Id> {
        let store = self.runtime.store();
        let unbounded = store
            .all::<StoredBlueprint>()
            .filter(|(_, it)| it.declared.borrow().is_cluster_scoped);
        let unbounded: BTreeSet<&str> = unbounded.map(|(id, _)| &*id.name).collect();
        let namespaces: BTreeSet<&str> = ids.iter().map(|id| &*id.namespace).collect();
        let records = self.records.borrow();
        let reaching = records.iter().filter(|(id, it)| {
            namespaces.contains(&*id.namespace) || unbounded.contains(&*it.blueprint)
        });
        reaching
            .map(|(id, _)| id)
            .filter(|id| *id != own)
            .cloned()
            .collect()
    }
}

fn is_too_large<'a>(loaded: impl Iterator<Item = (&'a Id, &'a Loaded)>) -> bool {
    let config_maps = loaded
        .filter(|(id, _)| id.kind == "ConfigMap")
        .flat_map(|(_, input)| &input.objects);
    config_maps
        .map(|(_, content)| content.size())
        .sum::<usize>()
        > MOST_MEBIBYTES << 20
}

/// It leaves out what is absent, so that it is the same for a first plan and for a later one.
fn fingerprint(operand: &LiveOperand, blueprint: &Parsed, loaded: &LoadedInputs) -> String {
    let facts: String = loaded
        .values()
        .flat_map(|input| &input.objects)
        .map(|(_, it)| it.facts.as_str())
        .collect();
    digest(&format!(
        "{} {} {} {facts}",
        operand.metadata.uid, operand.metadata.generation, blueprint.version
    ))
}
