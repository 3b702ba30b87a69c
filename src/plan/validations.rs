//! A Blueprint's `validations`, for one Operand.

use super::values::Values;
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{Blueprint, Operand, ValidationDecision};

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
