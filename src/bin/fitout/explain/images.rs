//! The sections of `explain` about images.

use crate::output::{DIM, DOUBTFUL, GOOD, escape_controls, label, styled, written};
use fitout::{ImageDecision, ImagePlace, ImagePrefix, ImageRule, ImageStep, Outcome, Suspect};

pub fn suspect(suspect: &Suspect) -> String {
    let place = suspect.variable.as_ref().unwrap_or(&suspect.path);
    escape_controls(format!(
        "{} in {place} of {}",
        suspect.image,
        label(&suspect.object)
    )) + &written(&suspect.at)
}

pub fn prefix(prefix: &ImagePrefix) -> String {
    let ImagePrefix { from, to, .. } = prefix;
    let place = prefix.variable.as_ref().unwrap_or(&prefix.path);
    let mirrored = if from == to {
        String::new()
    } else {
        format!(", mirrored to {to}")
    };
    escape_controls(format!(
        "{from} in {place} of {}{mirrored}",
        label(&prefix.object)
    )) + &written(&prefix.at)
}

/// Such as "container web, flag --worker-image".
fn place(decision: &ImageDecision) -> String {
    let ImageDecision {
        container, path, ..
    } = decision;
    let holder = match decision.place {
        ImagePlace::Extra => Some("extra image".into()),
        _ if container.is_empty() && decision.variable.is_some() => None,
        _ if container.is_empty() => Some(format!("field {path}")),
        ImagePlace::Field => Some(format!("field {path}")),
        ImagePlace::InitContainer => Some(format!("init container {container}")),
        ImagePlace::EphemeralContainer => Some(format!("ephemeral container {container}")),
        ImagePlace::Volume => Some(format!("volume {container}")),
        ImagePlace::RelatedImage => Some(format!("related image {container}")),
        ImagePlace::Container | ImagePlace::Variable | ImagePlace::Argument => {
            Some(format!("container {container}"))
        }
    };
    let detail = match (&decision.variable, decision.place) {
        (Some(flag), ImagePlace::Argument) => Some(format!("flag {flag}")),
        (Some(variable), _) => Some(format!("variable {variable}")),
        (None, ImagePlace::Argument) if !container.is_empty() => Some("an argument".into()),
        (None, _) => None,
    };
    holder
        .into_iter()
        .chain(detail)
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn image(decision: &ImageDecision) -> Vec<String> {
    let holder = match decision.place {
        ImagePlace::Extra => String::new(),
        _ => label(&decision.object) + ", ",
    };
    let remark = if decision.local {
        ", not pulled from outside"
    } else {
        ""
    };
    let mut lines = vec![escape_controls(holder + &place(decision) + remark)];
    // The result first, then what it beat.
    lines.extend(decision.steps.iter().rev().flat_map(step));
    let tries = decision.pull_order.iter().enumerate();
    lines.extend(
        tries.map(|(index, from)| format!("  pull {} {}", index + 1, escape_controls(from))),
    );
    lines
}

fn step(step: &ImageStep) -> [String; 2] {
    let (style, word) = match step.outcome {
        Outcome::Won => (GOOD, "won"),
        Outcome::Applied if step.rule == ImageRule::Lock => (GOOD, "lock"),
        Outcome::Applied => (GOOD, "mirror"),
        Outcome::Lapsed => (DOUBTFUL, "lapsed"),
        Outcome::Pending => (DIM, "later"),
        Outcome::Lost => (DIM, "lost"),
    };
    [
        format!(
            "  {} {}",
            styled(style, format!("{word:<6}")),
            escape_controls(&step.image)
        ),
        format!(
            "         {}{}",
            escape_controls(&step.reason),
            written(&step.at)
        ),
    ]
}
