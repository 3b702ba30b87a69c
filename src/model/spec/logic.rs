//! A Blueprint's expressions, read and checked.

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
/// What the status of an accepted resource sees, beside the parameters.
const STATUS_VARIABLES: [&str; 9] = [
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
    /// For each accepted kind, the paths in its status.
    pub status: Vec<BTreeMap<String, Expression>>,
    pub is_faulty: bool,
}

impl Logic {
    pub fn read(spec: &BlueprintSpec, located: &Located, faults: &mut Vec<Diagnostic>) -> Self {
        let (mut logic, known_faults) = (Self::default(), faults.len());
        let parameters = spec.parameters.keys().map(String::as_str).collect();
        let mut names = Names {
            variables: &PLAN_VARIABLES,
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
        names = Names {
            variables: &STATUS_VARIABLES,
            values: Vec::new(),
            ..names
        };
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
        self.values
            .iter()
            .map(|(_, expression)| expression)
            .chain(self.conditions.iter().flatten().flatten())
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
