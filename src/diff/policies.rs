//! What an edit to a PodPolicy, its configuration or its CA sources would restart.

use super::images::reason_for;
use super::rolling::Backlog;
use super::{Diff, ImageChange, PendingWorkload, Restart};
use crate::diagnostic::has_errors;
use crate::explain::PolicyRun;
use crate::input::Inputs;
use crate::model::{Hold, PodPolicyStatus, Request};
use crate::object::{Id, Object};
use crate::plan::FittedOperand;
use crate::yaml::Node;
use serde::Deserialize;
use std::collections::HashSet;

/// The new side is compared with the pods that run. The old side stands in for pods that the dump does not have.
pub(super) fn compare(
    before: &Request,
    after: &Request,
    policies: &[Object],
    inputs: &Inputs,
) -> Diff {
    let old = PolicyRun::installed(before);
    let new = PolicyRun::new(policies, inputs, &after.options, &old.all);
    let (blocked, working): (Vec<_>, Vec<_>) = new
        .run
        .operands
        .iter()
        .partition(|fitted| fitted.plan.blocked);
    let mut diff = Diff {
        blocked: blocked.iter().map(|it| it.id.namespaced_name()).collect(),
        ..Diff::default()
    };
    let (mut edited, mut earlier) = (HashSet::new(), Vec::new());
    let now = inputs.now.map(|it| it.unix() * 1000);
    for ((selected, revision), fitted) in new.selections.iter().zip(&new.revisions).zip(&working) {
        let policy = policies.iter().find(|it| it.name() == revision.policy.name);
        let status = policy
            .and_then(|it| it.root.get("status"))
            .map(Node::to_json);
        let status = PodPolicyStatus::deserialize(&status.unwrap_or_default()).unwrap_or_default();
        let is_holder = |id: &&str| {
            (status.restarts.iter()).any(|it| it.id == *id && it.holds_slot && !it.was_broken)
        };
        let failed = status.outdated.iter().filter(|it| it.state == "failed");
        let failed = Vec::from_iter(failed.map(|it| it.id.as_str()).filter(is_holder));
        let outdated = selected
            .workloads
            .iter()
            .filter(|(_, it)| !it.causes.is_empty());
        let outdated = outdated.map(|(id, _)| id.to_string());
        if status.revision.as_ref() == Some(&revision.id) {
            earlier.push(Backlog {
                ids: outdated.collect(),
                failed: failed.len(),
                slots: revision.pace.max_concurrent as usize,
            });
        } else {
            edited.extend(outdated);
        }
        for (id, state) in selected
            .workloads
            .iter()
            .filter(|(_, state)| !state.causes.is_empty())
        {
            let (id, causes, fields) = (
                id.to_string(),
                state.causes.iter().copied().collect(),
                Vec::new(),
            );
            diff.images.extend(
                state
                    .example
                    .images
                    .iter()
                    .filter_map(|change| image_change(fitted, &id, change)),
            );
            // What a change has broken waits for no window and no budget.
            let is_healing = failed.contains(&id.as_str());
            let caveat = revision
                .pace
                .restart_caveat(now)
                .filter(|_| !is_healing || revision.pace.paused);
            let holds = |(hold, _): &(Hold, String)| {
                !(is_healing && matches!(hold, Hold::Budget | Hold::Outage))
            };
            match state.hold.clone().filter(holds) {
                None => diff.restarts.push(Restart {
                    id,
                    causes,
                    fields,
                    caveat,
                }),
                Some((hold, reason)) => diff.pending.push(PendingWorkload {
                    id,
                    causes,
                    fields,
                    hold,
                    reason,
                }),
            }
        }
    }
    // Several policies may each have a reason.
    diff.restarts.sort_by(|a, b| a.id.cmp(&b.id));
    diff.restarts.dedup_by(|next, first| {
        let more = next
            .causes
            .iter()
            .filter(|it| next.id == first.id && !first.causes.contains(it));
        first.causes.extend(Vec::from_iter(more.copied()));
        next.id == first.id
    });
    for mut backlog in earlier {
        backlog.ids.retain(|id| !edited.contains(id));
        diff.blame_on_earlier_change(&backlog);
    }
    let mut seen = HashSet::<_>::from_iter(diff.restarts.iter().map(|it| it.id.clone()));
    diff.pending.retain(|it| seen.insert(it.id.clone()));
    diff.pending.sort_by(|a, b| a.id.cmp(&b.id));
    let mut seen = HashSet::new();
    (diff.images).retain(|it| seen.insert(format!("{} {}", it.object, it.container)));
    diff.compare_operands(
        &old.run
            .operands
            .iter()
            .filter(|it| !it.plan.blocked)
            .collect::<Vec<_>>(),
        &working,
    );
    Diff {
        ok: !has_errors(&new.run.diagnostics),
        diagnostics: new.run.diagnostics,
        ..diff
    }
}

fn image_change(
    policy: &FittedOperand,
    object: &str,
    [container, from, to]: &[String; 3],
) -> Option<ImageChange> {
    let images = &policy.plan.images;
    let first = images.partition_point(|image| Id::parse(&image.object) < Id::parse(object));
    let decision = images
        .get(first..)?
        .iter()
        .find(|image| image.container == *container)?;
    Some(ImageChange {
        object: object.into(),
        path: decision.path.clone(),
        container: container.clone(),
        variable: None,
        from: from.clone(),
        to: to.clone(),
        reason: reason_for(decision),
    })
}
