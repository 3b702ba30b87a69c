//! Comparing with what Operands run. One that waits or is blocked does not have what the stored inputs would give it.
//!
//! Its status has a hash of each object that was applied. Where the old plan or the new one has that object, it takes
//! the old side. Of any other, status knows the pod template's hash, the images and the bundle.

use super::pair::Pair;
use super::rolling::Backlog;
use super::sides::Sides;
use super::template::TemplateChange;
use super::{Diff, ImageChange, ObjectDiff};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Cause, GROUP, ImageDecision, InventoryEntry, OperandStatus, Request};
use crate::object::{Id, Object, prepare_to_apply};
use crate::plan::{FittedOperand, OperandPlan, Run};
use std::collections::{HashMap, HashSet};

/// An Operand that is not known to run the old plan.
struct Behind<'a> {
    /// Absent if the stored inputs block it.
    old: Option<&'a FittedOperand>,
    new: &'a FittedOperand,
    status: OperandStatus,
}

pub(super) fn compare(mut sides: Sides<'_>, [old_request, request]: [&Request; 2]) -> Diff {
    let (mut running, mut guessed, mut behind) = (Vec::new(), Diff::default(), Vec::new());
    let stored: HashMap<_, _> = sides.old.operands.iter().map(|it| (&it.id, it)).collect();
    let (mut blocked, mut faults) = (sides.blocked.clone(), Vec::new());
    for new in sides.new.operands.iter().filter(|it| !it.plan.blocked) {
        let (Some(old), Some(status)) = (stored.get(&new.id), status_of(new, &sides)) else {
            continue;
        };
        let old = Some(*old).filter(|it| !it.plan.blocked);
        match condition_of(&status) {
            Some(["Ready", ..]) if old.is_some() => {}
            // Only the controller knows of a missing account or a refused apply.
            Some(["Stalled", reason, message])
                if old.is_some_and(|old| !may_mend(reason, old, new))
                    && !is_edited(new, &sides) =>
            {
                blocked.insert(new.id.clone());
                faults.push(stalled(new, message));
            }
            _ => {
                blocked.remove(&new.id);
                behind.push(Behind { old, new, status });
            }
        }
    }
    for operand in &behind {
        running.push(operand.running(&mut guessed));
    }
    let replaced = HashSet::<_>::from_iter(behind.iter().map(|it| &it.new.id));
    let others = (sides.old.operands.iter()).filter(|it| !replaced.contains(&it.id));
    if !behind.is_empty() {
        running.extend(others.cloned());
    }
    let healing = behind.iter().filter(|it| it.has_failed());
    let healing = healing.map(|it| it.new.id.clone()).collect();
    let earlier = earlier_changes(&behind);
    // What the edit repairs is no fault of the comparison.
    let mut fitted = sides.new.operands.iter().filter(|it| !it.plan.blocked);
    if fitted.all(|it| {
        !blocked.contains(&it.id) || stored.get(&it.id).is_some_and(|it| !it.plan.blocked)
    }) {
        sides.diagnostics.clone_from(&sides.new.diagnostics);
    }
    sides.diagnostics.extend(faults);
    let running = Run {
        diagnostics: Vec::new(),
        operands: running,
    };
    let sides = Sides {
        old: if behind.is_empty() {
            sides.old
        } else {
            &running
        },
        blocked,
        ..sides
    };
    let mut diff = super::compare(&sides, request);
    diff.restarts.extend(guessed.restarts);
    diff.pending.extend(guessed.pending);
    diff.changed.extend(guessed.changed);
    diff.removed.extend(guessed.removed);
    diff.spared.extend(guessed.spared);
    diff.images.extend(guessed.images);
    diff.add_pacing_caveats(&sides, old_request, &healing);
    earlier
        .values()
        .for_each(|it| diff.blame_on_earlier_change(it));
    diff
}

/// By Blueprint, with the objects that the edit leaves as they were planned.
fn earlier_changes(behind: &[Behind<'_>]) -> HashMap<String, Backlog> {
    let mut all = HashMap::<_, Backlog>::new();
    for operand @ Behind { old, new, .. } in behind {
        let Backlog { ids, failed, slots } = all.entry(new.plan.blueprint.clone()).or_default();
        *slots = new.configuration.policy.rollout.max_concurrent as usize;
        let before = by_id(old.map(|it| it.objects.as_slice()).unwrap_or_default());
        let (same, edited): (Vec<_>, Vec<_>) = (new.objects.iter())
            .partition(|it| before.get(&it.id()).is_some_and(|old| old.root == it.root));
        let is_mended = edited.iter().any(|it| it.pod_template_keys().is_some());
        *failed += usize::from(operand.has_failed() && !is_mended);
        ids.extend(same.iter().map(|it| it.id().to_string()));
    }
    all
}

fn by_id(objects: &[Object]) -> HashMap<Id, &Object> {
    objects.iter().map(|it| (it.id(), it)).collect()
}

/// An accepted resource's is that of the Operand that is kept for it.
fn status_of(fitted: &FittedOperand, sides: &Sides<'_>) -> Option<OperandStatus> {
    let id = Id::new(GROUP, "Operand", &fitted.id.namespace, &fitted.id.name);
    let operand = sides.old_inputs.context.read(&id, &mut Vec::new())?;
    serde_json::from_value(operand.root.get("status")?.to_json()).ok()
}

/// The type, the reason and the message of the one that is true.
fn condition_of(status: &OperandStatus) -> Option<[&str; 3]> {
    let found = status.conditions.iter().find(|it| it.status == "True")?;
    Some([&found.kind, &found.reason, &found.message].map(String::as_str))
}

/// A stall for these reasons is that of one plan, and the controller tries the next.
fn may_mend(reason: &str, old: &FittedOperand, new: &FittedOperand) -> bool {
    let [old, new] = [old, new].map(|it| it.objects.iter().map(|object| &object.root));
    reason == "RolloutFailed" || matches!(reason, "HookFailed" | "ApplyRejected") && old.ne(new)
}

/// An edit of the Operand or of its Blueprint may mend what the controller has found.
fn is_edited(fitted: &FittedOperand, sides: &Sides<'_>) -> bool {
    let (id, blueprint) = (&fitted.id, &fitted.plan.blueprint);
    let operand = Id::new(&id.group, &id.kind, &id.namespace, &id.name);
    let [old, new] = [sides.old_inputs, &sides.new_inputs].map(|inputs| {
        let loaded = (inputs.blueprints.iter()).find(|it| it.blueprint.name == *blueprint);
        let objects = [
            inputs.context.read(&operand, &mut Vec::new()),
            loaded.and_then(|it| it.object.as_ref()),
        ];
        objects.map(|it| it?.root.get("spec"))
    });
    old != new
}

fn stalled(fitted: &FittedOperand, cause: &str) -> Diagnostic {
    let message = format!(
        "the controller applies nothing to {}: {cause}",
        fitted.id.label()
    );
    Diagnostic {
        operand: Some(fitted.id.namespaced_name()),
        ..Diagnostic::warning(Code::ChangeIgnored, message)
            .help("mend that first; its status says how")
    }
}

impl Behind<'_> {
    fn has_failed(&self) -> bool {
        let holds_slot = self
            .status
            .rollout
            .as_ref()
            .is_some_and(|it| it.holds_place);
        holds_slot && matches!(condition_of(&self.status), Some([_, "RolloutFailed", _]))
    }

    /// Its old side. An object that neither plan has is the same on both sides, and is added to `guessed`.
    fn running(&self, guessed: &mut Diff) -> FittedOperand {
        let (stored, owner) = (self.old.unwrap_or(self.new), self.new.id.namespaced_name());
        let [old, new] = [stored, self.new].map(|it| by_id(&it.objects));
        let (mut objects, mut from_new) = (Vec::new(), HashSet::new());
        for entry in &self.status.inventory {
            let Some(id) = Id::parse(&entry.id) else {
                continue;
            };
            let is_applied = |object: &&&Object| {
                (entry.digest.as_ref()).is_none_or(|it| {
                    *it == prepare_to_apply(&mut object.root.to_json(), &id, &owner)
                })
            };
            match (old.get(&id), new.get(&id)) {
                (Some(old), new) if new.is_none() || is_applied(&old) => {
                    objects.push((*old).clone())
                }
                (_, Some(new)) => {
                    if !is_applied(&new) {
                        self.compare_with_status(new, entry, guessed);
                    }
                    objects.push((*new).clone());
                    from_new.insert(&entry.id);
                }
                _ => {
                    guessed
                        .spared
                        .extend(id.is_never_deleted().then(|| entry.id.clone()));
                    guessed.removed.push(entry.id.clone());
                }
            }
        }
        let images = (stored
            .plan
            .images
            .iter()
            .filter(|it| !from_new.contains(&it.object)))
        .chain(
            self.new
                .plan
                .images
                .iter()
                .filter(|it| from_new.contains(&it.object)),
        );
        let plan = OperandPlan {
            images: images.cloned().collect(),
            ..stored.plan.clone()
        };
        FittedOperand {
            plan,
            objects,
            ..stored.clone()
        }
    }

    fn compare_with_status(&self, object: &Object, entry: &InventoryEntry, diff: &mut Diff) {
        diff.changed.push(ObjectDiff {
            id: entry.id.clone(),
            diff: String::new(),
            only_labels: false,
        });
        let images = self.image_changes(&entry.id);
        let template = object.template_digest();
        if template.is_some() && template != entry.template {
            let bundle = self.new.plan.bundle.as_ref();
            let has_other_bundle = bundle.is_none_or(|it| it.workloads.contains(&entry.id))
                && bundle.map(|it| &it.sha256) != self.status.bundle.as_ref().map(|it| &it.sha256);
            let mut change = TemplateChange::default();
            change
                .causes
                .extend((!images.is_empty()).then_some(Cause::Image));
            change
                .causes
                .extend(has_other_bundle.then_some(Cause::CaBundle));
            if change.causes.is_empty() {
                change.causes.insert(Cause::Template);
            }
            diff.add_effect(Pair::unchanged(object).effect_of(change, None));
        }
        diff.images.extend(images);
    }

    fn image_changes(&self, object: &str) -> Vec<ImageChange> {
        let mut reported =
            Vec::from_iter(self.status.images.iter().filter(|it| it.object == object));
        // While it rolls, the next image is the one that was applied. While it waits, it is not.
        let is_rolling = self.status.rollout.as_ref().is_some_and(|it| !it.complete);
        let change = |image: &ImageDecision| {
            let place = (reported.iter()).position(|it| {
                (&it.container, &it.variable) == (&image.container, &image.variable)
            })?;
            let reported = reported.remove(place);
            let from = (reported.next.as_ref().filter(|_| is_rolling)).unwrap_or(&reported.image);
            (*from != image.to).then(|| ImageChange {
                object: object.into(),
                path: image.path.clone(),
                container: image.container.clone(),
                variable: image.variable.clone(),
                from: from.clone(),
                to: image.to.clone(),
                reason: super::images::reason_for(image),
            })
        };
        let own = self.new.plan.images.iter().filter(|it| it.object == object);
        own.filter_map(change).collect()
    }
}
