//! A Blueprint's expressions, read and checked.

use super::api_name::check_api;
use super::blueprint_spec::BlueprintSpec;
use super::envelope::require;
use crate::diagnostic::{Code, Diagnostic};
use crate::expression::{Expression, Names};
use crate::yaml::Located;
use std::collections::BTreeMap;

/// What values and conditions see, beside the parameters and the values.
pub(crate) const PLAN_VARIABLES: [&str; 6] = [
    "name",
    "namespace",
    "version",
    "platform",
    "capabilities",
    "featureFlags",
];
/// They see this too, unless the Blueprint has a value of that name.
pub(crate) const CLUSTER: &str = "cluster";
/// What the status of an accepted resource sees, beside the parameters and the values.
pub(crate) const STATUS_VARIABLES: [&str; 9] = [
    "name",
    "namespace",
    "ready",
    "stalled",
    "reason",
    "message",
    "status",
    "objects",
    "resource",
];

/// An expression that is faulty is left out, as its fault blocks the Blueprint.
#[derive(Clone, Debug, Default)]
pub(crate) struct Logic {
    pub values: Vec<(String, Expression)>,
    /// The `when` and the `unless` of each component.
    pub conditions: Vec<[Option<Expression>; 2]>,
    pub validations: Vec<Validation>,
    /// For each accepted kind, the paths in its status.
    pub status: Vec<BTreeMap<String, Expression>>,
    pub is_faulty: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Validation {
    pub expression: Expression,
    pub message: Option<String>,
    pub message_expression: Option<Expression>,
}

impl Logic {
    pub fn read(spec: &BlueprintSpec, located: &Located, faults: &mut Vec<Diagnostic>) -> Self {
        let (mut logic, known_faults) = (Self::default(), faults.len());
        let parameters = spec.parameters.keys().map(String::as_str).collect();
        let is_hidden = spec.values.iter().any(|value| value.name == CLUSTER);
        let variables = Vec::from_iter(
            PLAN_VARIABLES
                .into_iter()
                .chain((!is_hidden).then_some(CLUSTER)),
        );
        let mut names = Names {
            variables: &variables,
            parameters,
            values: Vec::new(),
        };
        for (index, value) in spec.values.iter().enumerate() {
            let located = located.key("values").index(index);
            require(
                &located,
                "expression",
                "say how to work the value out, in CEL",
                faults,
            );
            faults.extend(
                check_value_name(&value.name, &names.values)
                    .map(|fault| fault.at(&located.key("name"))),
            );
            let expression = (!value.expression.is_empty())
                .then(|| Expression::read(&located.key("expression"), &names, faults));
            logic.values.extend(
                expression
                    .flatten()
                    .map(|expression| (value.name.clone(), expression)),
            );
            names.values.push(&value.name);
        }
        for (index, component) in spec.components.iter().enumerate() {
            logic.conditions.push(
                [("when", &component.when), ("unless", &component.unless)].map(
                    |(key, condition)| {
                        condition.expression.as_ref()?;
                        Expression::read(
                            &located
                                .key("components")
                                .index(index)
                                .keys(&[key, "expression"]),
                            &names,
                            faults,
                        )
                    },
                ),
            );
        }
        for (index, validation) in spec.validations.iter().enumerate() {
            let located = located.key("validations").index(index);
            require(
                &located,
                "expression",
                "say what must be true, in CEL",
                faults,
            );
            let mut read = |key| {
                let located = located.key(key);
                located.node.text().filter(|text| !text.is_empty())?;
                Expression::read(&located, &names, faults)
            };
            let (expression, message_expression) = (read("expression"), read("messageExpression"));
            logic.validations.extend(expression.map(|expression| {
                Validation {
                    expression,
                    message: validation
                        .message
                        .clone()
                        .filter(|it| !it.trim().is_empty()),
                    message_expression,
                }
            }));
        }
        for expression in logic.planning() {
            let apis = expression.uses.cluster.apis.iter();
            let invalid = apis.filter_map(|api| check_api(api, Code::ExpressionInvalid));
            faults.extend(invalid.map(|fault| fault.at(&expression.located)));
        }
        names.variables = &STATUS_VARIABLES;
        for (index, accepted) in spec.accepts.iter().enumerate() {
            let located = located.key("accepts").index(index).key("status");
            let read = |path: &String| {
                Some((
                    path.clone(),
                    Expression::read(&located.key(path), &names, faults)?,
                ))
            };
            logic
                .status
                .push(accepted.status.keys().filter_map(read).collect());
        }
        Self {
            is_faulty: faults.len() > known_faults,
            ..logic
        }
    }

    /// Those that decide what is rendered.
    pub fn planning(&self) -> impl Iterator<Item = &Expression> {
        let validations = self.validations.iter();
        let validations =
            validations.flat_map(|it| [&it.expression].into_iter().chain(&it.message_expression));
        self.values
            .iter()
            .map(|(_, expression)| expression)
            .chain(self.conditions.iter().flatten().flatten())
            .chain(validations)
    }

    /// The names of the values that the status of an accepted resource uses.
    pub fn values_in_status(&self) -> impl Iterator<Item = &String> {
        let expressions = self.status.iter().flat_map(BTreeMap::values);
        expressions.flat_map(|expression| &expression.uses.values)
    }
}

fn check_value_name(name: &str, earlier: &[&str]) -> Option<Diagnostic> {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let (message, help) = match name {
        _ if !is_word => (
            format!("`{name}` cannot name a value"),
            "use letters, digits and `_`, and begin with a letter",
        ),
        _ if earlier.contains(&name) => (format!("two values are named `{name}`"), "rename one"),
        _ => return None,
    };
    Some(Diagnostic::error(Code::FieldInvalid, message).help(help))
}
