//! The sections of `explain` about images.

use crate::output::{DIM, DOUBTFUL, GOOD, escape_controls, label, styled, written};
use fitout::{ImageDecision, ImagePlace, ImageRule, ImageStep, Outcome, Suspect};

pub fn suspect(suspect: &Suspect) -> String {
    escape_controls(format!("{} in {} of {}", suspect.image, suspect.path, label(&suspect.object)))
        + &written(&suspect.at)
}

pub fn image(decision: &ImageDecision) -> Vec<String> {
    let place = match decision.place {
        ImagePlace::InitContainer => "init container",
        ImagePlace::EphemeralContainer => "ephemeral container",
        ImagePlace::Volume => "volume",
        ImagePlace::RelatedImage => "related image",
        _ => "container",
    };
    let variable = decision.variable.as_ref().map(|name| format!(", variable {name}")).unwrap_or_default();
    let mut lines =
        vec![escape_controls(format!("{}, {place} {}{variable}", label(&decision.object), decision.container))];
    // The result first, then what it beat.
    lines.extend(decision.steps.iter().rev().flat_map(step));
    let tries = decision.pull_order.iter().enumerate();
    lines.extend(tries.map(|(index, from)| format!("  pull {} {}", index + 1, escape_controls(from))));
    lines
}

fn step(step: &ImageStep) -> [String; 2] {
    let (style, word) = match step.outcome {
        Outcome::Won => (GOOD, "won"),
        Outcome::Applied if step.rule == ImageRule::Lock => (GOOD, "lock"),
        Outcome::Applied => (GOOD, "mirror"),
        Outcome::Lapsed => (DOUBTFUL, "lapsed"),
        Outcome::Pending => (DIM, "later"),
        _ => (DIM, "lost"),
    };
    [
        format!("  {} {}", styled(style, format!("{word:<6}")), escape_controls(&step.image)),
        format!("         {}{}", escape_controls(&step.reason), written(&step.at)),
    ]
}
