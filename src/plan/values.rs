//! What placeholders stand for: the Operand's facts, its parameters, and the Blueprint's values.

use super::platform::is_listed;
use crate::diagnostic::{Code, Diagnostic, Locate, mask_passwords};
use crate::expression::{Evaluator, Expression};
use crate::model::{Blueprint, CLUSTER, PLAN_VARIABLES, ValueDecision};
use crate::object::placeholder::{OPEN, SPLICE};
use crate::yaml::Node;
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};

/// What is known of one Operand before any of its objects.
pub(super) struct Facts<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub version: Option<&'a str>,
    pub platform: Option<&'a str>,
    pub capabilities: Vec<&'a str>,
    pub feature_flags: &'a BTreeSet<String>,
    pub cluster: &'a Json,
    pub parameters: &'a BTreeMap<&'a str, Node>,
    /// Parameters go into a Secret, so nothing that depends on one may be shown.
    pub are_parameters_secret: bool,
}

pub(super) struct Value {
    pub node: Node,
    /// If an Operand's author has a say in it: the guarded fields that it may supply all the same.
    pub supplies: Option<BTreeSet<String>>,
}

pub(super) struct Values<'a> {
    blueprint: &'a Blueprint,
    /// By what follows `fitout.`, such as `name` or `parameters.replicas`.
    pub by_name: BTreeMap<String, Value>,
    pub decisions: Vec<ValueDecision>,
    /// An expression has failed, so whatever depends on one is not known.
    pub is_incomplete: bool,
    /// No expression can be evaluated.
    is_stopped: bool,
    has_cluster_version: bool,
    /// The names of what an Operand's author may choose freely, and of what depends on that.
    chosen: BTreeSet<String>,
    evaluator: Option<Evaluator>,
    are_parameters_secret: bool,
}

impl<'a> Values<'a> {
    pub fn new(blueprint: &'a Blueprint, facts: &Facts<'_>, faults: &mut Vec<Diagnostic>) -> Self {
        let own = [
            ("name", Node::string(facts.name)),
            ("namespace", Node::string(facts.namespace)),
            (
                "version",
                facts.version.map(Node::string).unwrap_or_default(),
            ),
            (
                "capabilities",
                Node::list(facts.capabilities.iter().copied().map(Node::string)),
            ),
        ];
        let own = own.into_iter().map(|(name, node)| {
            (
                name.to_owned(),
                Value {
                    node,
                    supplies: None,
                },
            )
        });
        let parameters = blueprint
            .spec
            .parameters
            .iter()
            .zip(facts.parameters.values())
            .map(|((name, declared), node)| {
                (
                    format!("parameters.{name}"),
                    Value {
                        node: node.clone(),
                        supplies: Some(declared.supplies.iter().cloned().collect()),
                    },
                )
            });
        let mut values = Self {
            blueprint,
            by_name: own.chain(parameters).collect(),
            decisions: Vec::new(),
            is_incomplete: blueprint.logic.is_faulty,
            is_stopped: blueprint.logic.is_faulty,
            has_cluster_version: facts.cluster["version"].is_string(),
            chosen: chosen_inputs(blueprint, facts),
            evaluator: blueprint
                .logic
                .planning()
                .next()
                .map(|_| evaluator(blueprint, facts)),
            are_parameters_secret: facts.are_parameters_secret,
        };
        for (name, expression) in &blueprint.logic.values {
            values.add(name, expression, faults);
        }
        values
    }

    fn add(
        &mut self,
        name: &str,
        expression: &Expression,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<()> {
        let value = self.evaluate(expression, &format!("the value `{name}`"), faults)?;
        let evaluator = self.evaluator.as_mut()?;
        evaluator.set_value(name, &value);
        let is_used_bare = |later: &Expression| later.uses.values.contains(name);
        if !PLAN_VARIABLES.contains(&name)
            && name != "parameters"
            && self.blueprint.logic.planning().any(is_used_bare)
        {
            evaluator.set(name, &value);
        }
        let uses = &expression.uses;
        if uses
            .parameters_and_values()
            .chain(uses.variables.iter().cloned())
            .any(|it| self.chosen.contains(&it))
        {
            self.chosen.insert(format!("values.{name}"));
        }
        let supplies = self.supplies_of(expression);
        let shown = (!self.are_parameters_secret || supplies.is_none()).then(|| value.to_string());
        let (text, at) = (expression.text(), expression.located.location());
        self.decisions.push(ValueDecision {
            name: name.to_owned(),
            expression: text,
            value: shown,
            at,
        });
        self.by_name.insert(
            format!("values.{name}"),
            Value {
                node: Node::from(&value),
                supplies,
            },
        );
        Some(())
    }

    /// A value may supply only what every parameter behind it may.
    fn supplies_of(&self, expression: &Expression) -> Option<BTreeSet<String>> {
        let used = expression.uses.parameters_and_values();
        used.filter_map(|name| self.by_name.get(&name)?.supplies.clone())
            .reduce(|all, own| &all & &own)
    }

    /// Whether a placeholder in `text` stands for something that an Operand's author may choose freely.
    pub fn is_chosen_in(&self, text: &str) -> bool {
        let mut names = text
            .split(OPEN)
            .skip(1)
            .filter_map(|piece| piece.split_once('}'));
        names.any(|(name, _)| self.chosen.contains(name.trim_end_matches(SPLICE)))
    }

    fn evaluate(
        &mut self,
        expression: &Expression,
        what: &str,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<Json> {
        let is_known = |name: String| self.by_name.contains_key(&name);
        let lacks_input = !expression.uses.parameters_and_values().all(is_known)
            || expression.uses.cluster.version && !self.has_cluster_version;
        if self.is_stopped || lacks_input {
            self.is_incomplete = true;
            return None;
        }
        // Null means that the Blueprint has no version, and must not stand for one that could not be found.
        if expression.uses.variables.contains("version")
            && self.blueprint.spec.version_from.is_some()
            && (self.by_name.get("version")).is_some_and(|it| it.node.is_null())
        {
            let message = format!("{what} uses the version, which is not known");
            faults.push(Diagnostic::error(Code::VersionUnknown, message).at(&expression.located));
            self.is_incomplete = true;
            return None;
        }
        let evaluator = self.evaluator.as_mut()?;
        let mut fault = match evaluator.evaluate(expression, what) {
            Ok(value) => return Some(value),
            Err(fault) => *fault,
        };
        if self.are_parameters_secret && fault.code == Code::ExpressionFailed {
            fault.message = format!(
                "{what} cannot be worked out; the cause is withheld, as it may quote a Secret's value"
            );
        }
        // One mistake often breaks many expressions, and the first says enough.
        self.is_stopped = fault.code == Code::LimitExceeded;
        if !std::mem::replace(&mut self.is_incomplete, true) {
            faults.push(fault);
        }
        None
    }

    pub fn holds(
        &mut self,
        expression: &Expression,
        component: &str,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let what = format!("the condition of the component `{component}`");
        !self.is_incomplete && self.test(expression, &what, faults) == Some(true)
    }

    /// `None` unless it gives true or false.
    pub fn test(
        &mut self,
        expression: &Expression,
        what: &str,
        faults: &mut Vec<Diagnostic>,
    ) -> Option<bool> {
        let value = self.evaluate(expression, what, faults)?;
        if !value.is_boolean() {
            let fault = Diagnostic::error(
                Code::ExpressionFailed,
                format!("{what} gives {}", Node::from(&value).describe()),
            );
            faults.push(
                fault
                    .help("it must give true or false")
                    .at(&expression.located),
            );
            self.is_incomplete = true;
        }
        value.as_bool()
    }

    /// `None` if it gives no text, or may quote a Secret's value.
    pub fn text_to_show(&mut self, expression: &Expression) -> Option<String> {
        if self.are_parameters_secret && self.supplies_of(expression).is_some() {
            return None;
        }
        let value = self.evaluate(expression, "", &mut Vec::new())?;
        value.as_str().map(|text| mask_passwords(text.into()))
    }

    /// Those that the status of an accepted resource uses.
    pub fn for_status(&self) -> BTreeMap<String, Json> {
        let value = |name: &String| {
            let found = self.by_name.get(&format!("values.{name}"))?;
            Some((name.clone(), found.node.to_json()))
        };
        (self.blueprint.logic.values_in_status().filter_map(value)).collect()
    }

    /// The short parameters and values that an expression reads, as in ` (parameters.replicas is 1)`.
    pub fn inputs_of(&self, expression: &Expression) -> String {
        let shown = expression.uses.parameters_and_values().filter_map(|name| {
            let value = self
                .by_name
                .get(&name)
                .filter(|value| !self.are_parameters_secret || value.supplies.is_none())?;
            Some(value.node.to_json().to_string())
                .filter(|json| json.len() <= 40)
                .map(|json| format!("{name} is {json}"))
        });
        Some(shown.collect::<Vec<_>>().join(", "))
            .filter(|all| !all.is_empty())
            .map(|all| format!(" ({all})"))
            .unwrap_or_default()
    }
}

/// What may follow `fitout.` in a placeholder.
pub(super) fn placeholder_names(Blueprint { spec, .. }: &Blueprint) -> BTreeSet<String> {
    let parameters = spec.parameters.keys().map(|it| format!("parameters.{it}"));
    let values = spec.values.iter().map(|it| format!("values.{}", it.name));
    let own = ["name", "namespace", "version", "capabilities"].map(String::from);
    parameters.chain(values).chain(own).collect()
}

/// A namespace counts unless the Blueprint lists it by name, as users may be allowed to create and name their own.
fn chosen_inputs(blueprint: &Blueprint, facts: &Facts<'_>) -> BTreeSet<String> {
    let mut chosen: BTreeSet<_> = blueprint
        .spec
        .parameters
        .keys()
        .map(|name| format!("parameters.{name}"))
        .collect();
    chosen.insert("name".into());
    if blueprint
        .spec
        .allowed_namespaces
        .iter()
        .all(|allowed| allowed != facts.namespace)
    {
        chosen.insert("namespace".into());
    }
    if facts
        .platform
        .is_some_and(|platform| !is_listed(platform, blueprint))
    {
        chosen.insert("platform".into());
    }
    chosen
}

fn evaluator(blueprint: &Blueprint, facts: &Facts<'_>) -> Evaluator {
    let mut evaluator = Evaluator::new();
    let declared = blueprint
        .spec
        .parameters
        .iter()
        .zip(facts.parameters.values());
    evaluator.set(
        "parameters",
        &declared
            .map(|((name, it), value)| (name, it.with_doubles(value.to_json())))
            .collect(),
    );
    let known = [
        json!(facts.name),
        json!(facts.namespace),
        json!(facts.version),
        json!(facts.platform),
        json!(facts.capabilities),
        json!(facts.feature_flags),
    ];
    evaluator.set(CLUSTER, facts.cluster);
    PLAN_VARIABLES
        .iter()
        .zip(&known)
        .for_each(|(name, value)| evaluator.set(name, value));
    evaluator
}
