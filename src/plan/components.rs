//! Which of a Blueprint's components an Operand gets.

use super::values::{Facts, Values};
use crate::diagnostic::{Code, Diagnostic, Locate};
use crate::model::{Blueprint, ComponentDecision, Condition};
use crate::yaml::Node;
use std::collections::BTreeMap;

/// Whether one part of a condition holds, and how to say it.
type Clause = (bool, String);

pub(super) struct ComponentChoice {
    /// Why it is left out, for anything but a capability that it needs. It follows the component's name.
    pub obstacle: Option<String>,
    /// `None` for a component with no condition.
    pub decision: Option<ComponentDecision>,
}

pub(super) fn choose(
    blueprint: &Blueprint,
    facts: &Facts<'_>,
    values: &mut Values<'_>,
    faults: &mut Vec<Diagnostic>,
) -> Vec<ComponentChoice> {
    let mut choices = Vec::new();
    for (index, component) in blueprint.spec.components.iter().enumerate() {
        let expressions = blueprint.logic.conditions.get(index);
        let [needs, mut unless] =
            [(0, &component.when), (1, &component.unless)].map(|(position, condition)| {
                let mut clauses = clauses(condition, facts);
                // What is listed comes first, so an expression can count on it.
                if let Some(expression) = expressions.and_then(|both| both.get(position)?.as_ref())
                    && clauses.iter().all(|(holds, _)| *holds)
                {
                    let holds = values.holds(expression, &component.name, faults);
                    clauses.push((
                        holds,
                        format!("`{}`{}", expression.text(), values.inputs_of(expression)),
                    ));
                }
                clauses
            });
        unless.extend(capabilities(&component.unless, facts));
        let listed = |clauses: &[Clause]| {
            clauses
                .iter()
                .map(|(_, text)| text.as_str())
                .collect::<Vec<_>>()
                .join(" and ")
        };
        let unmet = |clauses: &[Clause]| {
            clauses
                .iter()
                .find(|(holds, _)| !holds)
                .map(|(_, text)| text.clone())
        };
        let is_ruled_out = !unless.is_empty() && unmet(&unless).is_none();
        let obstacle = (unmet(&needs).map(|clause| format!("needs {clause}")))
            .or_else(|| is_ruled_out.then(|| format!("is left out with {}", listed(&unless))));
        let needs = [needs, capabilities(&component.when, facts)].concat();
        let against = obstacle
            .clone()
            .or_else(|| unmet(&needs).map(|clause| format!("needs {clause}")));
        let reasons = [
            (!needs.is_empty()).then(|| format!("has {}", listed(&needs))),
            unmet(&unless).map(|it| format!("would be left out only with {it}")),
        ];
        let decision = (!needs.is_empty() || !unless.is_empty()).then(|| ComponentDecision {
            name: component.name.clone(),
            selected: against.is_none(),
            reason: format!(
                "it {}",
                against.unwrap_or_else(|| reasons
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(", and "))
            ),
            at: blueprint.locate_component(index).location(),
        });
        choices.push(ComponentChoice { obstacle, decision });
    }
    if !values.is_incomplete {
        check_groups(blueprint, &choices, faults);
    }
    choices
}

fn capabilities(condition: &Condition, facts: &Facts<'_>) -> Vec<Clause> {
    let clause = |name: &String| {
        (
            facts.capabilities.contains(&name.as_str()),
            format!("the capability `{name}`"),
        )
    };
    condition.capabilities.iter().map(clause).collect()
}

fn clauses(condition: &Condition, facts: &Facts<'_>) -> Vec<Clause> {
    let platforms = &condition.platforms;
    let platform = (!platforms.is_empty()).then(|| {
        (
            platforms
                .iter()
                .any(|name| Some(name.as_str()) == facts.platform),
            format!("the platform {}", platforms.join(" or ")),
        )
    });
    let flags = condition.feature_flags.iter().map(|name| {
        (
            facts.feature_flags.contains(name),
            format!("the feature flag `{name}`"),
        )
    });
    let parameters = condition.parameters.iter().map(|(name, wanted)| {
        (
            facts.parameters.get(name.as_str()) == Some(&Node::from(wanted)),
            format!("the parameter `{name}` set to {wanted}"),
        )
    });
    platform
        .into_iter()
        .chain(flags)
        .chain(parameters)
        .collect()
}

fn check_groups(blueprint: &Blueprint, choices: &[ComponentChoice], faults: &mut Vec<Diagnostic>) {
    let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (index, (component, choice)) in blueprint.spec.components.iter().zip(choices).enumerate() {
        if let Some(group) = &component.one_of {
            groups.entry(group).or_default().push((
                index,
                &component.name,
                choice.decision.as_ref(),
            ));
        }
    }
    for (group, members) in groups {
        let selected = members
            .iter()
            .filter(|(.., decision)| decision.is_none_or(|it| it.selected));
        let message = match selected
            .map(|(_, name, _)| format!("`{name}`"))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [_] => continue,
            [] => {
                let why = members.iter().filter_map(|(_, name, it)| {
                    Some(format!(
                        "`{name}`{}",
                        (*it)?.reason.trim_start_matches("it")
                    ))
                });
                format!(
                    "no component of the group `{group}` is selected: {}",
                    why.collect::<Vec<_>>().join("; ")
                )
            }
            several => format!(
                "more than one component of the group `{group}` is selected: {}",
                several.join(", ")
            ),
        };
        let first = members.first().map_or(0, |(index, ..)| *index);
        let fault = Diagnostic::error(Code::ComponentNotOne, message)
            .help("change the parameters, or the conditions, so that exactly one holds");
        faults.push(fault.at(&blueprint.locate_component(first).key("oneOf")));
    }
}
