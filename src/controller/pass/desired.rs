//! The desired state: an Operand's loaded inputs, run through the pipeline.

use super::account::Account;
use super::health::Health;
use super::loaded::{LoadedInputs, Obstacle};
use super::managed::{ManagedObject, Owner};
use super::operand::LiveOperand;
use super::summary::summarise_plan;
use crate::controller::api::{ObjectRef, digest, text_at};
use crate::controller::inputs::{Input, Pacing};
use crate::controller::watch::{Declared, Setup, WATCH_LABEL, read_blueprint};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::Inputs;
use crate::model::{Blueprint, BlueprintScope, InventoryEntry, OperandStatus, Request, RolloutStatus};
use crate::object::Id;
use crate::plan::{OperandPlan, Run};
use crate::rollout::Policy;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const DEFAULT_ACCOUNT: &str = "fitout-applier";
/// During a change, status lists the old objects beside the new ones, and etcd stores at most 1.5 MiB.
const MOST_OBJECTS: usize = 2000;

pub(super) struct Desired {
    /// Empty when the plan has an error.
    pub objects: Vec<ManagedObject>,
    /// What the manifests ask to have removed.
    pub deletions: Vec<InventoryEntry>,
    pub diagnostics: Vec<Diagnostic>,
    /// What the plan looked up, the Blueprint first.
    pub needs: Vec<Input>,
    pub owner: Owner,
    pub account: Account,
    pub policy: Policy,
    pub rollout: RolloutStatus,
    /// The parts of status that describe the plan.
    pub summary: OperandStatus,
    pub recheck_at: Option<String>,
    /// The plan is blocked, and there may be no watch to report that the cause has gone.
    pub retry: bool,
}

impl Desired {
    fn empty(setup: &Setup, operand: &LiveOperand) -> Self {
        Self {
            objects: Vec::new(),
            deletions: Vec::new(),
            diagnostics: Vec::new(),
            needs: vec![Input::blueprint(&operand.blueprint)],
            owner: Owner { key: operand.key(), namespace: operand.target.namespace.clone(), cluster_scope: false },
            account: Account::new(&setup.system_namespace, DEFAULT_ACCOUNT),
            policy: Policy { max_concurrent: 0, paused: true },
            rollout: RolloutStatus { generation: operand.generation, ..RolloutStatus::default() },
            summary: OperandStatus::default(),
            recheck_at: None,
            retry: false,
        }
    }

    /// For an Operand that cannot be planned. Its pass only reports why.
    pub fn blocked(setup: &Setup, operand: &LiveOperand, obstacle: &Obstacle) -> Self {
        Self { diagnostics: vec![obstacle.diagnose()], retry: true, ..Self::empty(setup, operand) }
    }

    /// `json` is the Operand. The result counts only if all of its `needs` are among the `loaded` inputs.
    pub fn new(setup: &Setup, operand: &LiveOperand, json: &str, loaded: &LoadedInputs, now: &str) -> Self {
        let target = Input::blueprint(&operand.blueprint).target;
        let mut desired = Self::empty(setup, operand);
        match loaded.text(&target.id).and_then(read_blueprint) {
            Some(blueprint) => {
                let mut request = loaded.request(&target, &operand.target, json);
                request.options.system_namespace = Some(setup.system_namespace.clone());
                request.now = Some(now.to_owned());
                desired.plan(setup, &operand.target.name, &blueprint, &request, loaded);
            }
            None if loaded.is_forbidden(&target.id) => {
                let fault = Diagnostic::error(Code::ObjectUnreadable, format!("{target} could not be read"));
                desired.diagnostics.push(fault.help("grant the controller access to Blueprints"));
            }
            None => {
                let fault = Diagnostic::error(Code::BlueprintMissing, format!("{target} does not exist"));
                desired.diagnostics.push(fault.help("apply what `fitout pack` prints"));
            }
        }
        desired.retry |= desired.needs.iter().any(|need| loaded.is_forbidden(&need.target.id));
        desired.retry &= has_errors(&desired.diagnostics);
        desired
    }

    fn plan(&mut self, setup: &Setup, name: &str, blueprint: &Blueprint, request: &Request, loaded: &LoadedInputs) {
        let account = blueprint.spec.service_account.as_deref().unwrap_or(DEFAULT_ACCOUNT);
        self.account = Account::new(&setup.system_namespace, account);
        self.owner.cluster_scope = blueprint.spec.scope == BlueprintScope::Cluster;

        let inputs = Inputs::read(request);
        let Run { diagnostics, operands } = Run::new(&inputs, request);
        self.diagnostics = diagnostics;
        self.add_needs(&inputs.context.looked_up.take(), blueprint);
        let mut declared = Declared::default();
        declared.add(blueprint);
        self.read_own_sources(setup, loaded, &declared, name);
        self.rollout.shared = self.shared_digest(loaded, name);
        let Some(fitted) = operands.first() else { return };
        let rollout = &fitted.configuration.policy.rollout;
        self.policy = Policy { max_concurrent: rollout.max_concurrent as usize, paused: rollout.paused };
        self.recheck_at = fitted.recheck_at.map(|timestamp| timestamp.to_string());
        self.set_objects(&fitted.plan, fitted.objects.iter().map(|object| object.root.to_json()).collect());
    }

    fn set_objects(&mut self, plan: &OperandPlan, manifests: Vec<Value>) {
        if manifests.len() > MOST_OBJECTS {
            let message = format!("{} objects are planned, and one Operand may have {MOST_OBJECTS}", manifests.len());
            self.diagnostics.push(Diagnostic::error(Code::LimitExceeded, message).help("split the Blueprint"));
        }
        for (object, _) in
            plan.objects.iter().zip(&manifests).filter(|(_, it)| text_at(it, "/metadata/name").is_empty())
        {
            let message = format!("{} has only a `generateName`, so it could never be found again", object.id);
            self.diagnostics
                .push(Diagnostic::error(Code::ApplyRejected, message).help("give it a name").at(&object.at));
        }
        if has_errors(&self.diagnostics) {
            return;
        }
        let objects = plan.objects.iter().zip(manifests);
        self.objects =
            objects.map(|(object, it)| ManagedObject::new(&object.id, it, object.create_only, &self.owner)).collect();
        self.deletions = (plan.deletions.iter())
            .map(|gone| InventoryEntry {
                id: gone.id.clone(),
                api_version: gone.api_version.clone(),
                ..Default::default()
            })
            .collect();
        let digests: BTreeSet<&str> = self.objects.iter().map(|object| object.digest.as_str()).collect();
        self.rollout.revision = digest(&String::from_iter(digests));
        self.summary = summarise_plan(plan);
    }

    fn add_needs(&mut self, looked_up: &BTreeSet<Id>, blueprint: &Blueprint) {
        // The pipeline searches the accepted kinds for more installations, and a pass plans only its own Operand.
        let is_search = |id: &Id| {
            id.name == "*" && blueprint.spec.accepts.iter().any(|kind| id.group == kind.group && id.kind == kind.kind)
        };
        let mut needs = BTreeMap::new();
        for id in looked_up {
            match Input::for_lookup(id) {
                Ok(input) => needs.extend(input.map(|input| (input.target.id.clone(), input))),
                Err(_) if is_search(id) => {}
                Err(fault) => self.diagnostics.push(*fault),
            }
        }
        self.needs.extend(needs.into_values());
    }

    /// Records the ConfigMaps whose edits count as the Operand's own, and notes those that no watch covers.
    fn read_own_sources(&mut self, setup: &Setup, loaded: &LoadedInputs, declared: &Declared, operand: &str) {
        let by_namespace = self.needs.iter().filter(|need| need.kind.pacing == Pacing::ByNamespace);
        for need in by_namespace.map(|need| &need.target) {
            let shared = need.namespace == setup.system_namespace && declared.shared.contains(&need.name);
            if shared || is_bundle_of(need, operand) {
                continue;
            }
            let source: Value =
                loaded.text(&need.id).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
            let local = need.namespace == self.owner.namespace;
            if local {
                let content = serde_json::json!([source.get("data"), source.get("binaryData")]);
                self.rollout.sources.insert(need.name.clone(), digest(&content.to_string()));
            }
            let label = source.pointer("/metadata/labels").and_then(|labels| labels.get(WATCH_LABEL));
            if (local && declared.local.contains(&need.name)) || label.is_some_and(|value| value == "true") {
                continue;
            }
            self.retry = true;
            if !source.is_null() {
                let note = Diagnostic::note(
                    Code::SourceNotWatched,
                    format!("a change to {need} is seen only at the next resync"),
                );
                self.diagnostics
                    .push(note.help(format!("label it `{WATCH_LABEL}: \"true\"` to have changes seen at once")));
            }
        }
    }

    fn shared_digest(&self, loaded: &LoadedInputs, operand: &str) -> String {
        let is_own = |need: &ObjectRef| {
            need.namespace == self.owner.namespace
                && (self.rollout.sources.contains_key(&need.name) || is_bundle_of(need, operand))
        };
        let shared = self.needs.iter().filter(|need| match need.kind.pacing {
            Pacing::Shared => true,
            Pacing::ByNamespace => !is_own(&need.target),
            Pacing::Unrecorded => false,
        });
        digest(&shared.filter_map(|need| loaded.text(&need.target.id)).collect::<String>())
    }

    /// Says in `status` that the whole plan has been applied, and how its rollout stands.
    pub fn describe(&self, status: &mut OperandStatus, worst: &Health) {
        let OperandStatus { version, images, lapsed_overrides, bundle, .. } = self.summary.clone();
        (status.version, status.images, status.lapsed_overrides, status.bundle) =
            (version, images, lapsed_overrides, bundle);
        if let Some(rollout) = &mut status.rollout {
            rollout.complete = *worst == Health::Ready;
            // A workload that waits for a person is not rolling out, so it gives its slot back.
            rollout.holds_place &= matches!(worst, Health::Progressing(_) | Health::Failed(_));
        }
    }
}

/// The plan looks up the bundle that it generates, to see whether it exists. That is an output, and not a source.
fn is_bundle_of(config_map: &ObjectRef, operand: &str) -> bool {
    config_map.name.strip_suffix("-ca-bundle") == Some(operand)
}
