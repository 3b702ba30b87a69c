//! The desired state: an Operand's loaded inputs, run through the pipeline.

use super::accepted::controlling_resource;
use super::account::Account;
use super::loaded::{LoadedInputs, Obstacle};
use super::managed::{ManagedObject, Owner};
use super::operand::LiveOperand;
use super::sources::Sources;
use super::summary::summarise_plan;
use crate::controller::api::{ObjectRef, digest, text_at};
use crate::controller::inputs::Input;
use crate::controller::watch::{Setup, read_blueprint};
use crate::diagnostic::{Code, Diagnostic, Location, has_errors};
use crate::input::Inputs;
use crate::model::{
    Blueprint, BlueprintScope, DEFAULT_ACCOUNT, InventoryEntry, OperandStatus, Outcome, Request, RolloutStatus,
};
use crate::object::{Id, Object};
use crate::plan::{OperandPlan, Run};
use crate::rollout::Policy;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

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
    /// Equal for the Operands that get the same images from the same shared inputs.
    pub change: String,
    /// The parts of status that describe the plan.
    pub summary: OperandStatus,
    pub recheck_at: Option<String>,
    /// The plan is blocked, and there may be no watch to report that the cause has gone.
    pub retry: bool,
    /// The plan is blocked, and reads a ConfigMap that no watch covers.
    pub awaits_source: bool,
}

impl Desired {
    fn empty(setup: &Setup, operand: &LiveOperand) -> Self {
        Self {
            objects: Vec::new(),
            deletions: Vec::new(),
            diagnostics: Vec::new(),
            needs: vec![Input::blueprint(&operand.blueprint)],
            owner: Owner {
                key: operand.key(),
                namespace: operand.target.namespace.clone(),
                cluster_scope: false,
                resource: None,
            },
            account: Account::new(&setup.system_namespace, DEFAULT_ACCOUNT),
            policy: Policy { max_concurrent: 0, paused: true, soak: 0 },
            change: String::new(),
            rollout: RolloutStatus { generation: operand.edition, ..RolloutStatus::default() },
            summary: OperandStatus::default(),
            recheck_at: None,
            retry: false,
            awaits_source: false,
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
                desired.owner.resource =
                    controlling_resource(&operand.owner_references, &operand.target.name, &blueprint).cloned();
                desired.plan(setup, &operand.target, &blueprint, &request, loaded);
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
        let is_blocked = has_errors(&desired.diagnostics);
        desired.awaits_source &= is_blocked;
        desired.retry =
            desired.awaits_source || (is_blocked && desired.needs.iter().any(|it| loaded.is_forbidden(&it.target.id)));
        desired
    }

    fn plan(
        &mut self,
        setup: &Setup,
        operand: &ObjectRef,
        blueprint: &Blueprint,
        request: &Request,
        loaded: &LoadedInputs,
    ) {
        // Anyone can name any Blueprint. Planning would read its system sources for them, and report on those.
        if let Some(fault) = blueprint.check_namespace(&operand.namespace) {
            return self.diagnostics.push(fault.at(&Location::of_file(&operand.to_string())));
        }
        let account = blueprint.spec.service_account.as_deref().unwrap_or(DEFAULT_ACCOUNT);
        self.account = Account::new(&setup.system_namespace, account);
        self.owner.cluster_scope = blueprint.spec.scope == BlueprintScope::Cluster;

        let mut inputs = Inputs::read(request);
        inputs.context.is_fetched = true;
        let Run { diagnostics, operands } = Run::new(&inputs, request);
        self.diagnostics = diagnostics;
        self.add_needs(&inputs.context.looked_up.take(), blueprint);
        let sources = Sources::sort(&self.needs, loaded, blueprint, operand, setup);
        (self.rollout.sources, self.rollout.shared) = (sources.own, sources.shared);
        self.awaits_source = sources.is_any_unwatched;
        self.diagnostics.extend(sources.notes);
        let Some(fitted) = operands.first() else { return };
        let rollout = &fitted.configuration.policy.rollout;
        let soak = rollout.soak.as_millis().try_into().unwrap_or_default();
        self.policy = Policy { max_concurrent: rollout.max_concurrent as usize, paused: rollout.paused, soak };
        self.recheck_at = fitted.recheck_at.map(|timestamp| timestamp.to_string());
        let images: BTreeSet<&str> = fitted.plan.images.iter().map(|image| image.to.as_str()).collect();
        self.change = digest(&format!("{}{}", self.rollout.shared, String::from_iter(images)));
        self.drop_unrelated_lapses(&fitted.plan);
        self.set_objects(&fitted.plan, &fitted.objects);
    }

    /// The configuration serves every Operand, and each reports only the lapsed overrides of images that it runs.
    fn drop_unrelated_lapses(&mut self, plan: &OperandPlan) {
        let lapsed =
            || plan.images.iter().flat_map(|image| &image.steps).filter(|step| step.outcome == Outcome::Lapsed);
        self.diagnostics.retain(|it| it.code != Code::ImageOverrideLapsed || lapsed().any(|step| step.at == it.at));
    }

    fn set_objects(&mut self, plan: &OperandPlan, fitted: &[Object]) {
        let manifests: Vec<Value> = fitted.iter().map(|object| object.root.to_json()).collect();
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
        for ((planned, manifest), object) in plan.objects.iter().zip(manifests).zip(fitted) {
            let mut managed = ManagedObject::new(&planned.id, manifest, planned.create_only, &self.owner);
            let triggers = object.image_triggers().into_iter().filter(|trigger| trigger.is_active);
            managed.triggered = triggers.map(|trigger| trigger.container).collect();
            self.objects.push(managed);
        }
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

    /// Says in `status` what has been applied.
    pub fn describe(&self, status: &mut OperandStatus) {
        let OperandStatus { version, mut images, lapsed_overrides, bundle, .. } = self.summary.clone();
        let objects: BTreeMap<&str, &ManagedObject> =
            self.objects.iter().map(|it| (it.target.id.as_str(), it)).collect();
        for image in images.iter_mut().filter(|image| image.variable.is_none()) {
            let object = objects.get(image.object.as_str());
            if let Some((live, why)) = object.and_then(|object| object.other_live_image(&image.container, &image.image))
            {
                image.reason = format!("{why}; the plan has `{}`, from {}", image.image, image.reason);
                (image.image, image.rule) = (live.to_owned(), "live".to_owned());
            }
        }
        (status.version, status.images, status.lapsed_overrides, status.bundle) =
            (version, images, lapsed_overrides, bundle);
    }
}
