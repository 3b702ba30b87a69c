//! What an edit of a cluster's configuration means, beyond the objects that it changes.

use crate::diagnostic::{Code, Diagnostic};
use crate::diff::{Diff, ImageChange, Restart};
use crate::explain::PolicyRun;
use crate::input::Inputs;
use crate::model::{Cause, OperandStatus, Request};
use crate::plan::{FittedOperand, OperandPlan, Run};
use crate::trust::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use tsify::Tsify;

#[derive(Deserialize)]
pub struct ReviewRequest {
    old: Request,
    new: Request,
    /// By `namespace/name`.
    statuses: BTreeMap<String, OperandStatus>,
}

#[derive(Default, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// Those of the edited plan.
    pub diagnostics: Vec<Diagnostic>,
    /// The errors among them that the running plan lacks.
    pub introduced: Vec<Diagnostic>,
    /// `policy.rollout.paused`, before the edit.
    pub was_paused: bool,
    pub is_paused: bool,
    /// The Operands that the stored configuration blocks, and the edited one does not.
    pub repaired: Vec<String>,
    /// What they would get, beside what their status says that they run.
    pub repair: Diff,
}

/// With whether rollouts are paused.
fn run(request: &Request) -> (Run, bool) {
    let mut inputs = Inputs::read(request);
    let policies = inputs.take_policies(&request.options);
    if policies.is_empty() {
        let run = Run::new(&inputs, request);
        let is_paused = run
            .operands
            .iter()
            .any(|fitted| fitted.configuration.policy.rollout.paused);
        return (run, is_paused);
    }
    let PolicyRun { run, revisions, .. } =
        PolicyRun::new(&policies, &inputs, &request.options, &[]);
    (run, revisions.iter().any(|revision| revision.pace.paused))
}

pub fn review(request: &ReviewRequest) -> Review {
    let ((old, was_paused), (mut new, is_paused)) = (run(&request.old), run(&request.new));
    super::reword_for_cluster(&mut new.diagnostics);
    // An edit moves lines, so errors are compared without their positions.
    let errors = old.diagnostics.iter().filter(|fault| fault.is_error());
    let known: HashSet<_> = errors
        .map(|fault| (fault.code, &fault.message, fault.operand.as_ref()))
        .collect();
    let is_known = |fault: &Diagnostic| {
        [fault.operand.as_ref(), None]
            .into_iter()
            .any(|operand| known.contains(&(fault.code, &fault.message, operand)))
    };
    // The controller may be able to read what the user cannot, so that error does not count.
    let is_new = |fault: &&Diagnostic| {
        fault.is_error() && fault.code != Code::ObjectUnreadable && !is_known(fault)
    };
    let introduced = new.diagnostics.iter().filter(is_new).cloned().collect();

    let now = Timestamp::read(request.new.now.as_deref(), &mut Vec::new());
    let now_ms = now.map(|now| now.unix().saturating_mul(1000));
    let (mut repaired, mut repair) = (
        Vec::new(),
        Diff {
            ok: true,
            ..Diff::default()
        },
    );
    for (_, fitted) in old
        .operands
        .iter()
        .zip(&new.operands)
        .filter(|(old, new)| old.plan.blocked && !new.plan.blocked)
    {
        let key = fitted.id.namespaced_name();
        if let Some(status) = request.statuses.get(&key) {
            compare_with_status(fitted, status, now_ms, &mut repair);
            repaired.push(key);
        }
    }
    Review {
        introduced,
        was_paused,
        is_paused,
        repaired,
        repair,
        diagnostics: new.diagnostics,
    }
}

/// A blocked configuration has no plan to compare with. Status knows the objects, the images and the bundle.
fn compare_with_status(
    FittedOperand {
        plan,
        objects,
        configuration,
        ..
    }: &FittedOperand,
    status: &OperandStatus,
    now_ms: Option<i64>,
    diff: &mut Diff,
) {
    let is_installed = |id: &str| status.inventory.iter().any(|entry| entry.id == id);
    let is_planned = |id: &str| plan.objects.iter().any(|object| object.id == id);
    diff.added.extend(
        plan.objects
            .iter()
            .map(|object| object.id.clone())
            .filter(|id| !is_installed(id)),
    );
    diff.removed.extend(
        status
            .inventory
            .iter()
            .map(|entry| entry.id.clone())
            .filter(|id| !is_planned(id)),
    );
    let has_other_bundle =
        plan.bundle.as_ref().map(|it| &it.sha256) != status.bundle.as_ref().map(|it| &it.sha256);
    let workloads = objects
        .iter()
        .filter(|object| object.group() == "apps")
        .map(|object| object.id().to_string());
    for id in workloads.filter(|id| is_installed(id)) {
        let images = image_changes(&id, plan, status);
        let mounts = plan
            .bundle
            .as_ref()
            .is_none_or(|bundle| bundle.workloads.contains(&id));
        let causes = [
            (Cause::Image, !images.is_empty()),
            (Cause::CaBundle, has_other_bundle && mounts),
        ];
        let causes: Vec<_> = causes
            .into_iter()
            .filter_map(|(cause, holds)| holds.then_some(cause))
            .collect();
        diff.images.extend(images);
        if !causes.is_empty() {
            diff.restarts.push(Restart {
                id,
                causes,
                fields: Vec::new(),
                caveat: configuration.policy.rollout.restart_caveat(now_ms),
            });
        }
    }
}

fn image_changes(object: &str, plan: &OperandPlan, status: &OperandStatus) -> Vec<ImageChange> {
    let mut running: Vec<_> = status
        .images
        .iter()
        .filter(|image| image.object == object)
        .collect();
    let changes = plan
        .images
        .iter()
        .filter(|image| image.object == object)
        .filter_map(|image| {
            let place = running.iter().position(|it| {
                (&it.container, &it.variable) == (&image.container, &image.variable)
            })?;
            let from = running.remove(place).image.clone();
            (from != image.to).then(|| ImageChange {
                object: object.into(),
                path: image.path.clone(),
                container: image.container.clone(),
                variable: image.variable.clone(),
                from,
                to: image.to.clone(),
                reason: String::new(),
            })
        });
    changes.collect()
}
