//! What a Blueprint asks and checks, and what the controller does beside applying its objects.

use crate::output::{BAD, GOOD, escape_controls, label, styled, written};
use fitout::{ClusterFact, OperandPlan, ValidationDecision};

pub fn cluster(operand: &OperandPlan) -> Vec<String> {
    let line = |it: &ClusterFact| format!("{}: {}, according to {}", it.name, it.value, it.source);
    (operand.cluster.iter().map(line).map(escape_controls)).collect()
}

pub fn validations(operand: &OperandPlan) -> Vec<String> {
    let line = |it: &ValidationDecision| {
        let verdict = match it.holds {
            true => styled(GOOD, "holds"),
            false => styled(BAD, "fails"),
        };
        format!(
            "{verdict}: {}{}",
            escape_controls(&it.expression),
            written(&it.at)
        )
    };
    operand.validations.iter().map(line).collect()
}

pub fn order(operand: &OperandPlan) -> Vec<String> {
    let components = (operand.dependencies.iter())
        .map(|it| format!("{} waits for {}", it.name, it.depends_on.join(", ")));
    let hooks = operand.objects.iter().filter(|it| !it.hook.is_empty());
    let hooks = hooks.map(|it| format!("{} is a hook for {}", label(&it.id), it.hook.join(", ")));
    components.chain(hooks).map(escape_controls).collect()
}

pub fn generated(operand: &OperandPlan) -> Vec<String> {
    let secrets = operand.objects.iter().filter(|it| !it.generates.is_empty());
    secrets
        .map(|it| escape_controls(format!("{}: {}", label(&it.id), it.generates.join(", "))))
        .collect()
}
