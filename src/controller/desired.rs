//! From the cluster's objects, through the pipeline, to what a pass should bring about.

use super::api::{ClusterTarget, as_yaml_too, digest, text_at};
use super::health::Health;
use super::item::{Item, Owner};
use super::subject::{Account, Subject};
use super::watch::{ClusterSetup, Declared, WATCH_LABEL, read_blueprint, source_for};
use crate::diagnostic::{Code, Diagnostic, has_errors};
use crate::input::Inputs;
use crate::model::{
    Blueprint, BlueprintScope, BundleStatus, CapabilitiesStatus, File, ImageDecision, ImageStatus, InventoryEntry,
    LapsedOverride, OperandStatus, Outcome, Request, RolloutStatus,
};
use crate::plan::OperandPlan;
use crate::plan::Run;
use crate::rollout::Policy;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const DEFAULT_ACCOUNT: &str = "fitout-applier";
/// Status lists the old objects beside the new ones, and the store takes 1.5 MiB.
const MOST_OBJECTS: usize = 2000;
const MOST_IMAGES: usize = 1000;

/// One Operand, and as much of what it depends on as the host has loaded.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ClusterInput {
    pub setup: ClusterSetup,
    /// As JSON.
    pub operand: String,
    pub sources: Vec<ClusterSource>,
    /// The ids that the host may not read.
    pub unreadable: Vec<String>,
    /// In RFC 3339.
    pub now: String,
    /// With one, nothing is planned: the pass only reports it, or deletes.
    #[serde(default)]
    pub obstacle: Option<ClusterObstacle>,
}

/// Why the host could not have this Operand planned.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "of", rename_all = "kebab-case")]
pub enum ClusterObstacle {
    /// They are larger than this.
    Sources { mebibytes: u32 },
    /// The core trapped, or was stopped.
    Core,
    /// The API server keeps failing to send something that the plan needs.
    Server { message: String },
}

impl ClusterObstacle {
    fn diagnose(&self) -> Diagnostic {
        let (message, help) = match self {
            Self::Server { message } => {
                return Diagnostic::error(Code::ApiUnavailable, format!("cannot read what the plan needs: {message}"));
            }
            Self::Sources { mebibytes } => {
                (format!("the ConfigMaps that it reads hold more than {mebibytes} MiB"), "name fewer, or smaller ones")
            }
            Self::Core => (
                "planning it takes more memory or time than the controller allows".to_owned(),
                "make its parameters and ConfigMaps smaller; if they are small, this is a bug in Fitout",
            ),
        };
        Diagnostic::error(Code::LimitExceeded, message).help(help)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ClusterSource {
    pub id: String,
    /// As JSON.
    pub text: String,
}

impl ClusterInput {
    pub(super) fn source(&self, id: &str) -> Option<&str> {
        self.sources.iter().find(|source| source.id == id).map(|source| source.text.as_str())
    }

    fn request(&self, subject: &Subject) -> Request {
        let blueprint = subject.blueprint_target().id;
        let file = |id: &str, text: &str| File::new(ClusterTarget::new(id, "").to_string(), as_yaml_too(text));
        let (own, context): (Vec<_>, Vec<_>) = self.sources.iter().partition(|source| source.id == blueprint);
        let files =
            |sources: Vec<&ClusterSource>| sources.iter().map(|source| file(&source.id, &source.text)).collect();
        let mut request = Request::new(files(own));
        request.files.push(file(&subject.target.id, &self.operand));
        request.context = files(context);
        request.unreadable.clone_from(&self.unreadable);
        request.options.system_namespace = Some(self.setup.system_namespace.clone());
        request.now = Some(self.now.clone());
        request
    }
}

pub(super) struct Desired {
    /// Empty when the plan has an error.
    pub items: Vec<Item>,
    /// What the manifests ask to have removed.
    pub deletions: Vec<InventoryEntry>,
    pub diagnostics: Vec<Diagnostic>,
    /// What the plan looked up, the Blueprint first.
    pub needs: Vec<ClusterTarget>,
    pub owner: Owner,
    pub account: Account,
    pub policy: Policy,
    pub rollout: RolloutStatus,
    /// The parts of status that describe the plan.
    pub report: OperandStatus,
    pub recheck_at: Option<String>,
    /// The plan is blocked, and no watch may tell when the cause is gone.
    pub retry: bool,
}

impl Desired {
    pub fn new(input: &ClusterInput, subject: &Subject) -> Self {
        let target = subject.blueprint_target();
        let mut desired = Self {
            items: Vec::new(),
            deletions: Vec::new(),
            diagnostics: Vec::new(),
            needs: vec![target.clone()],
            owner: Owner { key: subject.key(), namespace: subject.target.namespace.clone(), cluster_scope: false },
            account: Account::new(&input.setup.system_namespace, DEFAULT_ACCOUNT),
            policy: Policy { max_concurrent: 0, paused: true },
            rollout: RolloutStatus { generation: subject.generation, ..RolloutStatus::default() },
            report: OperandStatus::default(),
            recheck_at: None,
            retry: false,
        };
        if let Some(obstacle) = &input.obstacle {
            return Self { diagnostics: vec![obstacle.diagnose()], retry: true, ..desired };
        }
        match input.source(&target.id).and_then(read_blueprint) {
            Some(blueprint) => desired.plan(input, subject, &blueprint),
            None if input.unreadable.contains(&target.id) => {
                let fault = Diagnostic::error(Code::ObjectUnreadable, format!("{target} could not be read"));
                desired.diagnostics.push(fault.help("grant the controller access to Blueprints"));
            }
            None => {
                let fault = Diagnostic::error(Code::BlueprintMissing, format!("{target} does not exist"));
                desired.diagnostics.push(fault.help("apply what `fitout pack` prints"));
            }
        }
        desired.retry |= desired.needs.iter().any(|need| input.unreadable.contains(&need.id));
        desired.retry &= has_errors(&desired.diagnostics);
        desired
    }

    fn plan(&mut self, input: &ClusterInput, subject: &Subject, blueprint: &Blueprint) {
        let account = blueprint.spec.service_account.as_deref().unwrap_or(DEFAULT_ACCOUNT);
        self.account = Account::new(&input.setup.system_namespace, account);
        self.owner.cluster_scope = blueprint.spec.scope == BlueprintScope::Cluster;

        let request = input.request(subject);
        let inputs = Inputs::read(&request);
        let Run { diagnostics, operands } = Run::new(&inputs, &request);
        let looked_up = inputs.context.looked_up.take();
        let needs = looked_up.iter().filter_map(source_for).map(|need| (need.id.clone(), need));
        self.needs.extend(BTreeMap::from_iter(needs).into_values());
        self.diagnostics = diagnostics;
        let mut declared = Declared::default();
        declared.add(blueprint);
        self.read_own_sources(input, &declared, &subject.target.name);
        self.rollout.shared = self.shared_digest(input, &subject.target.name);
        let Some(fitted) = operands.first() else { return };
        let rollout = &fitted.configuration.policy.rollout;
        self.policy = Policy { max_concurrent: rollout.max_concurrent as usize, paused: rollout.paused };
        self.recheck_at = fitted.recheck_at.map(|timestamp| timestamp.to_string());
        self.take(&fitted.plan, fitted.objects.iter().map(|object| object.root.to_json()).collect());
    }

    fn take(&mut self, plan: &OperandPlan, manifests: Vec<Value>) {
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
        self.items = objects.map(|(object, it)| Item::new(&object.id, it, object.create_only, &self.owner)).collect();
        self.deletions = (plan.deletions.iter())
            .map(|gone| InventoryEntry {
                id: gone.id.clone(),
                api_version: gone.api_version.clone(),
                ..Default::default()
            })
            .collect();
        let digests: BTreeSet<&str> = self.items.iter().map(|item| item.digest.as_str()).collect();
        self.rollout.revision = digest(&String::from_iter(digests));
        self.report = report(plan);
    }

    /// An edit to a ConfigMap in the Operand's namespace counts as its own, and may have no watch.
    fn read_own_sources(&mut self, input: &ClusterInput, declared: &Declared, operand: &str) {
        for need in self.needs.iter().filter(|need| need.is("", "ConfigMap")) {
            let shared = need.namespace == input.setup.system_namespace && declared.shared.contains(&need.name);
            if shared || is_bundle_of(need, operand) {
                continue;
            }
            let source: Value =
                input.source(&need.id).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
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

    fn shared_digest(&self, input: &ClusterInput, operand: &str) -> String {
        let is_own = |need: &ClusterTarget| {
            need.namespace == self.owner.namespace
                && (self.rollout.sources.contains_key(&need.name) || is_bundle_of(need, operand))
        };
        let shared =
            self.needs.iter().filter(|need| need.kind == "Blueprint" || (need.is("", "ConfigMap") && !is_own(need)));
        digest(&shared.filter_map(|need| input.source(&need.id)).collect::<String>())
    }

    /// Says in `status` that the whole plan has been applied, and how its rollout stands.
    pub fn describe(&self, status: &mut OperandStatus, worst: &Health) {
        let OperandStatus { version, images, lapsed_overrides, bundle, .. } = self.report.clone();
        (status.version, status.images, status.lapsed_overrides, status.bundle) =
            (version, images, lapsed_overrides, bundle);
        if let Some(rollout) = &mut status.rollout {
            rollout.complete = *worst == Health::Ready;
            // What waits for a person is not rolling, and must not hold up the others.
            rollout.holds_place &= matches!(worst, Health::Progressing(_) | Health::Failed(_));
        }
    }
}

/// The plan asks whether its own bundle exists, though that is no source.
fn is_bundle_of(config_map: &ClusterTarget, operand: &str) -> bool {
    config_map.name.strip_suffix("-ca-bundle") == Some(operand)
}

fn report(plan: &OperandPlan) -> OperandStatus {
    let mut lapsed_overrides = Vec::new();
    for decision in &plan.images {
        for step in decision.steps.iter().filter(|step| step.outcome == Outcome::Lapsed) {
            let name = decision.name.clone().unwrap_or_else(|| decision.container.clone());
            let lapsed = LapsedOverride { name, image: step.image.clone(), reason: step.reason.clone() };
            if !lapsed_overrides.contains(&lapsed) {
                lapsed_overrides.push(lapsed);
            }
        }
    }
    let bundle = plan.bundle.as_ref().map(|bundle| BundleStatus {
        sha256: bundle.sha256.clone(),
        certificates: bundle.count.try_into().unwrap_or_default(),
        expired: bundle.expired.try_into().unwrap_or_default(),
        next_expiry: bundle.next_expiry.clone(),
        next_expiry_subject: bundle.next_expiry_subject.clone(),
    });
    OperandStatus {
        version: plan.version.clone(),
        images: plan.images.iter().take(MOST_IMAGES).filter_map(image_status).collect(),
        capabilities: Some(CapabilitiesStatus { enabled: plan.capabilities.enabled.clone() }),
        lapsed_overrides,
        bundle,
        ..OperandStatus::default()
    }
}

fn image_status(decision: &ImageDecision) -> Option<ImageStatus> {
    let won = decision.steps.iter().find(|step| step.outcome == Outcome::Won)?;
    let mirrored = decision.steps.iter().filter(|step| step.outcome == Outcome::Applied);
    Some(ImageStatus {
        object: decision.object.clone(),
        container: decision.container.clone(),
        variable: decision.variable.clone(),
        name: decision.name.clone(),
        image: decision.to.clone(),
        rule: serde_json::to_value(won.rule).ok()?.as_str()?.to_owned(),
        reason: Vec::from_iter([won].into_iter().chain(mirrored).map(|step| step.reason.as_str())).join("; "),
    })
}
