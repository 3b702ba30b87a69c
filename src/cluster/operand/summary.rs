//! The parts of status that describe a plan.

use crate::model::{
    CapabilitiesStatus, ImageDecision, ImageStatus, LapsedOverride, OperandStatus, Outcome,
};
use crate::plan::OperandPlan;

const MOST_IMAGES: usize = 1000;

pub(super) fn summarise_plan(plan: &OperandPlan) -> OperandStatus {
    let mut lapsed_overrides = Vec::new();
    for decision in &plan.images {
        for step in decision
            .steps
            .iter()
            .filter(|step| step.outcome == Outcome::Lapsed)
        {
            let name = decision
                .name
                .clone()
                .unwrap_or_else(|| decision.container.clone());
            let lapsed = LapsedOverride {
                name,
                image: step.image.clone(),
                reason: step.reason.clone(),
            };
            if !lapsed_overrides.contains(&lapsed) {
                lapsed_overrides.push(lapsed);
            }
        }
    }
    OperandStatus {
        version: plan.version.clone(),
        images: plan
            .images
            .iter()
            .take(MOST_IMAGES)
            .filter_map(image_status)
            .collect(),
        capabilities: Some(CapabilitiesStatus {
            enabled: plan.capabilities.enabled.clone(),
        }),
        lapsed_overrides,
        bundle: plan.bundle.as_ref().map(Into::into),
        ..OperandStatus::default()
    }
}

fn image_status(decision: &ImageDecision) -> Option<ImageStatus> {
    let won = decision
        .steps
        .iter()
        .find(|step| step.outcome == Outcome::Won)?;
    let mirrored = decision
        .steps
        .iter()
        .filter(|step| step.outcome == Outcome::Applied);
    Some(ImageStatus {
        object: decision.object.clone(),
        container: decision.container.clone(),
        variable: decision.variable.clone(),
        name: decision.name.clone(),
        image: decision.to.clone(),
        next: None,
        rule: serde_json::to_value(won.rule).ok()?.as_str()?.to_owned(),
        reason: Vec::from_iter(
            [won]
                .into_iter()
                .chain(mirrored)
                .map(|step| step.reason.as_str()),
        )
        .join("; "),
    })
}
