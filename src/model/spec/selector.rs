//! Kubernetes' label selectors.

use crate::diagnostic::{Code, Diagnostic};
use crate::object::is_label_key;
use crate::yaml::Located;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(crate) type Labels = BTreeMap<String, String>;

/// It selects what meets all of its requirements, so an empty one selects everything.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct LabelSelector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["key", "operator"])))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Requirement {
    pub key: String,
    pub operator: Option<Operator>,
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub(crate) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    pub fn matches(&self, labels: &Labels) -> bool {
        let is_met = |rule: &Requirement| {
            let value = labels.get(&rule.key);
            match rule.operator {
                Some(Operator::In) => value.is_some_and(|value| rule.values.contains(value)),
                Some(Operator::NotIn) => value.is_none_or(|value| !rule.values.contains(value)),
                Some(Operator::Exists) => value.is_some(),
                Some(Operator::DoesNotExist) => value.is_none(),
                None => false,
            }
        };
        self.match_labels
            .iter()
            .all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(is_met)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.match_labels
            .keys()
            .chain(self.match_expressions.iter().map(|rule| &rule.key))
            .map(String::as_str)
    }

    /// The values that it asks the label `key` to have.
    pub fn values_of(&self, key: &str) -> Vec<&str> {
        let listing = self
            .match_expressions
            .iter()
            .filter(|it| it.key == key && it.operator == Some(Operator::In));
        listing
            .flat_map(|rule| &rule.values)
            .chain(self.match_labels.get(key))
            .map(String::as_str)
            .collect()
    }

    /// One that the API server refuses would keep every policy's webhook from being registered.
    pub(super) fn check(&self, located: &Located, faults: &mut Vec<Diagnostic>) {
        let mut refuse = |message: String, help: &str| {
            faults.push(
                Diagnostic::error(Code::FieldInvalid, message)
                    .help(help)
                    .at(located),
            );
        };
        let values = self
            .match_labels
            .values()
            .chain(self.match_expressions.iter().flat_map(|rule| &rule.values));
        let bad_values = values
            .map(String::as_str)
            .filter(|it| !it.is_empty() && (it.contains('/') || !is_label_key(it)));
        for text in self
            .keys()
            .filter(|key| !is_label_key(key))
            .chain(bad_values)
        {
            refuse(
                format!("a label cannot have `{text}`"),
                "use up to 63 letters, digits, and inner `-`, `_` or `.`",
            );
        }
        for Requirement {
            key,
            operator,
            values,
        } in &self.match_expressions
        {
            if operator
                .is_none_or(|it| matches!(it, Operator::In | Operator::NotIn) == values.is_empty())
            {
                let help =
                    "use `In` or `NotIn` with `values`, or `Exists` or `DoesNotExist` without";
                refuse(format!("the requirement on `{key}` is incomplete"), help);
            }
        }
    }
}
