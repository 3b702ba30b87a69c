//! Which objects an Operand gets, and why it does not get the others.

use super::OperandPlan;
use super::components::{self, ComponentChoice};
use super::hooks::exclude_hook;
use super::prepare::PreparedBlueprint;
use super::selected::{SelectedObject, Selection};
use super::system_namespace::{has_chosen_id, shared_source};
use super::validations::{check_required, validate};
use super::values::{Facts, Values};
use crate::capability::{
    EnabledCapabilities, Exclusion, PayloadRules, is_deletion, named_capabilities,
};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Blueprint, Capabilities, Operand, check_given};
use crate::object::{DEFAULT_NAMESPACE, Id, Object};
use crate::yaml::Node;
use serde_json::Value as Json;
use std::collections::{BTreeMap, HashSet};

pub(super) struct Selector<'a> {
    prepared: &'a PreparedBlueprint<'a>,
    operand: &'a Operand,
    platform: Option<String>,
    parameters: BTreeMap<&'a str, Node>,
    /// A parameter is missing or breaks its schema, and validations count on the schemas.
    has_faulty_parameter: bool,
    lacks_parameter: bool,
    /// The values that the status of an accepted resource uses, once it has selected.
    pub status_values: BTreeMap<String, Json>,
}

impl<'a> Selector<'a> {
    pub fn new(
        prepared: &'a PreparedBlueprint<'a>,
        operand: &'a Operand,
        platform: Option<String>,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let (declared, given) = (
            &prepared.blueprint.spec.parameters,
            &operand.spec.parameters,
        );
        let known_faults = faults.len();
        check_required(&prepared.blueprint.spec, operand, faults);
        let lacks_parameter = faults.len() > known_faults;
        given.iter().for_each(|(name, value)| {
            check_given(
                declared,
                name,
                value,
                &operand.located.key("parameters"),
                faults,
            )
        });
        let parameters = declared.iter().map(|(name, parameter)| {
            let value = given
                .get(name)
                .filter(|value| !value.is_null())
                .or(parameter.default.as_ref());
            (name.as_str(), value.map(Node::from).unwrap_or_default())
        });
        Self {
            prepared,
            operand,
            platform,
            parameters: parameters.collect(),
            has_faulty_parameter: faults.len() > known_faults,
            lacks_parameter,
            status_values: BTreeMap::new(),
        }
    }

    /// Every object of the Blueprint, with its placeholders filled and its selection. A capability that an installed
    /// object now needs is added to `enabled`, which may change what else is selected.
    pub fn select(
        &mut self,
        enabled: &mut EnabledCapabilities<'_>,
        plan: &mut OperandPlan,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<SelectedObject> {
        loop {
            let mut found = Vec::new();
            let items = self.select_all(enabled, plan, &mut found);
            if !self.keep_installed(&items, enabled, faults) {
                faults.extend(found);
                return items;
            }
        }
    }

    fn select_all(
        &mut self,
        enabled: &EnabledCapabilities<'_>,
        plan: &mut OperandPlan,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<SelectedObject> {
        let PreparedBlueprint {
            blueprint,
            loaded,
            version,
            fitter,
            ..
        } = self.prepared;
        let facts = Facts {
            name: &self.operand.name,
            namespace: self
                .operand
                .namespace
                .as_deref()
                .unwrap_or(DEFAULT_NAMESPACE),
            version: version.as_deref(),
            platform: self.platform.as_deref(),
            capabilities: enabled.names().collect(),
            feature_flags: &self.prepared.configuration.feature_flags,
            cluster: &self.prepared.cluster.variable,
            parameters: &self.parameters,
            are_parameters_secret: self.prepared.fills_secrets,
        };
        let mut values = self.work_out_values(&facts, plan, faults);
        self.status_values = values.for_status();
        let choices = components::choose(blueprint, &facts, &mut values, faults);
        plan.values = std::mem::take(&mut values.decisions);
        plan.components = choices
            .iter()
            .filter_map(|choice| choice.decision.clone())
            .collect();
        let payload = PayloadRules {
            enabled,
            is_plain: blueprint.is_implicit,
        };
        faults.extend(payload.check_profile(loaded.components.iter().flatten()));
        let mut items = Vec::new();
        for (index, (component, objects)) in blueprint
            .spec
            .components
            .iter()
            .zip(&loaded.components)
            .enumerate()
        {
            let obstacle = choices
                .get(index)
                .and_then(|ComponentChoice { obstacle, .. }| obstacle.clone());
            let unselected = obstacle
                .as_ref()
                .map(|obstacle| format!("the component `{}` {obstacle}", component.name));
            let obstacle = if values.is_incomplete { None } else { obstacle };
            for written in objects {
                let mut unfilled = Vec::new();
                let object = match fitter.images.finder(index) {
                    Some(finder) if !blueprint.is_implicit => {
                        values.fill(written, finder, &mut unfilled)
                    }
                    _ => written.clone(),
                };
                let exclusion = (unselected.clone().map(Exclusion::from))
                    .or_else(|| exclude_kustomization(&object, faults))
                    .or_else(|| payload.exclusion(&object, faults))
                    .or_else(|| {
                        payload.exclusion_unless_enabled(
                            component.when.capabilities.iter().map(String::as_str),
                        )
                    });
                let exclusion = match exclusion {
                    None if !blueprint.is_implicit => exclude_hook(&object, faults),
                    exclusion => exclusion,
                };
                // A parameter may lack a value while the component that uses it is left out.
                if exclusion.is_none() && !values.is_incomplete {
                    faults.extend(unfilled);
                    faults.extend(object.check_generated_keys());
                } else if unselected.is_none() {
                    // What a parameter has supplied may be the very reason that the object is left out.
                    let is_forbidden = |it: &Diagnostic| it.code == Code::PlaceholderForbidden;
                    faults.extend(unfilled.into_iter().filter(is_forbidden));
                }
                let selection = exclusion.map_or_else(
                    || {
                        if is_deletion(&object, faults) {
                            Selection::Deleted
                        } else {
                            Selection::Kept
                        }
                    },
                    Selection::Excluded,
                );
                items.push(SelectedObject {
                    shared_source: shared_source(written, &object, &values),
                    has_chosen_id: !blueprint.is_implicit && has_chosen_id(written, &values),
                    object,
                    component: index,
                    selection,
                    obstacle: obstacle.clone(),
                });
            }
        }
        items
    }

    /// What the Blueprint refuses often breaks its values too, and then only the refusal is worth reading.
    fn work_out_values(
        &self,
        facts: &Facts<'_>,
        plan: &mut OperandPlan,
        faults: &mut Vec<Diagnostic>,
    ) -> Values<'a> {
        let (blueprint, mut found) = (self.prepared.blueprint, Vec::new());
        let mut values = Values::new(blueprint, facts, &mut found);
        if !self.has_faulty_parameter {
            plan.validations = validate(blueprint, self.operand, &mut values, &mut found);
        }
        if self.lacks_parameter || plan.validations.iter().any(|it| !it.holds) {
            found.retain(|fault| fault.code == Code::ValidationFailed);
            values.is_incomplete = true;
        }
        faults.extend(found);
        values
    }

    /// When an installed object comes to need a capability, that capability is enabled, so the object is not pruned.
    fn keep_installed(
        &self,
        items: &[SelectedObject],
        enabled: &mut EnabledCapabilities<'_>,
        faults: &mut Vec<Diagnostic>,
    ) -> bool {
        let installed = &self.operand.installed.objects;
        if installed.is_empty() || !items.iter().any(SelectedObject::is_excluded) {
            return false;
        }
        let namespace = self.operand.namespace.as_deref().unwrap_or_default();
        let installed_id = |id: Id| {
            [id.in_namespace(namespace), id]
                .into_iter()
                .rfind(|id| installed.contains(&id.to_string()))
        };
        let selected: HashSet<Id> = items
            .iter()
            .filter(|item| !item.is_excluded())
            .filter_map(|item| installed_id(item.object.id()))
            .collect();
        let mut has_changed = false;
        for item in items {
            if let (Selection::Excluded(exclusion), Some(id)) = (
                &item.selection,
                installed_id(item.object.id()).filter(|id| !selected.contains(id)),
            ) {
                let reason = format!("{}, which is installed, is now part of it", id.label());
                exclusion
                    .capabilities
                    .iter()
                    .for_each(|name| has_changed |= enabled.keep_enabled(name, &reason, faults));
            }
        }
        has_changed
    }
}

/// Tells each capability which objects need it. Those that something else keeps out do not count.
pub(super) fn list_dependents(
    blueprint: &Blueprint,
    items: &[SelectedObject],
    ids: &[Id],
    capabilities: &mut Capabilities,
) {
    let depends_on_capabilities = |item: &SelectedObject| match &item.selection {
        Selection::Excluded(exclusion) => !exclusion.capabilities.is_empty(),
        _ => item.is_kept(),
    };
    for (item, id) in items
        .iter()
        .zip(ids)
        .filter(|(item, _)| depends_on_capabilities(item))
    {
        let component = blueprint.spec.components.get(item.component).into_iter();
        let of_component = component
            .flat_map(|component| &component.when.capabilities)
            .map(String::as_str);
        let needed: Vec<&str> = named_capabilities(&item.object)
            .chain(of_component)
            .collect();
        for state in capabilities
            .known
            .iter_mut()
            .filter(|state| needed.contains(&state.name.as_str()))
        {
            state.objects.push(id.to_string());
        }
    }
}

fn exclude_kustomization(object: &Object, faults: &mut Vec<Diagnostic>) -> Option<Exclusion> {
    (object.group() == "kustomize.config.k8s.io").then(|| {
        let warning = Diagnostic::warning(
            Code::ContextIgnored,
            "Fitout does not run kustomize, so this file is left out",
        );
        faults.push(
            warning
                .help("to apply it, run `kustomize build DIR | fitout render -`")
                .at(&object.located()),
        );
        "it is kustomize's own configuration".to_owned().into()
    })
}
