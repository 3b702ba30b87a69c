//! What a Blueprint demands of an Operand: its required parameters, and its `validations`.

use super::values::Values;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{Blueprint, BlueprintSpec, Operand, ValidationDecision};

/// As in Kubernetes, in bytes.
const LONGEST_MESSAGE: usize = 5 << 10;

/// One that uses a value that has failed is passed over, as that value's fault blocks the Operand.
pub(super) fn validate(
    blueprint: &Blueprint,
    operand: &Operand,
    values: &mut Values<'_>,
    faults: &mut Vec<Diagnostic>,
) -> Vec<ValidationDecision> {
    let mut decisions = Vec::new();
    for validation in &blueprint.logic.validations {
        let expression = &validation.expression;
        let Some(holds) = values.test(expression, "a validation", faults) else {
            continue;
        };
        decisions.push(ValidationDecision {
            expression: expression.text(),
            holds,
            at: expression.located.location(),
        });
        if holds {
            continue;
        }
        let worked_out = validation.message_expression.as_ref();
        let message = (worked_out.and_then(|it| values.text_to_show(it)))
            .filter(|it| !it.trim().is_empty() && !it.contains('\n') && it.len() <= LONGEST_MESSAGE)
            .or_else(|| validation.message.clone())
            .unwrap_or_else(|| format!("failed expression: {}", expression.text()));
        let fault = Diagnostic::error(Code::ValidationFailed, message.trim());
        faults.push(match operand.located.location().file {
            Some(_) => fault.at(&operand.located),
            None => fault.at(&expression.located),
        });
    }
    decisions
}

/// Reports each required parameter that has no value.
pub(super) fn check_required(
    spec: &BlueprintSpec,
    operand: &Operand,
    faults: &mut Vec<Diagnostic>,
) {
    for (name, parameter) in &spec.parameters {
        let given = operand.spec.parameters.get(name).filter(|it| !it.is_null());
        if !parameter.required.itself || given.or(parameter.default.as_ref()).is_some() {
            continue;
        }
        // The author of an accepted resource knows it by its path there.
        let field = format!("parameters.{name}");
        let paths = spec.accepts.iter().filter_map(|accepted| {
            let path = accepted.fields.get(&field)?.first()?;
            Some(format!("`{path}` in the {}, or ", accepted.kind))
        });
        let help = format!(
            "set {}`spec.{field}` in an Operand",
            String::from_iter(paths)
        );
        let message = format!("the parameter `{name}` is required");
        let fault = Diagnostic::error(Code::ParameterMissing, message).help(help);
        faults.push(fault.at(&operand.located));
    }
}
