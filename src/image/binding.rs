//! Which catalogue entry, or which pin, a container has.

use super::catalogue::Catalogue;
use super::search::ImageField;
use super::{Rules, read_reference};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Binding, Blueprint, ImageChoice, Operand, Options};
use crate::object::Reference;
use crate::yaml::Located;
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub(super) struct ResolvedBinding<'a> {
    /// The catalogue name, and a phrase that says how it was found.
    pub name: Option<(&'a str, &'static str)>,
    pub pin: Option<&'a (Reference, Located)>,
    /// The entries that fit equally well, when it is bound to none for that reason.
    pub equally_fitting: &'a [String],
    /// The name was found through the manifest's image, and not stated.
    pub is_inferred: bool,
}

/// Every name that the Blueprint's bindings use must be in the catalogue.
pub(super) fn check_names(
    blueprint: &Blueprint,
    catalogue: &Catalogue,
    faults: &mut Vec<Diagnostic>,
) {
    for (index, component) in blueprint.spec.components.iter().enumerate() {
        for (container, binding) in &component.containers {
            let located = || {
                blueprint
                    .locate_component(index)
                    .keys(&["containers", container])
            };
            faults.extend(
                binding
                    .name
                    .iter()
                    .filter_map(|name| catalogue.check_name(name))
                    .map(|fault| fault.at(&located().key("name"))),
            );
            for (index, choice) in binding.choices.iter().enumerate() {
                faults.extend(
                    catalogue
                        .check_name(choice)
                        .map(|fault| fault.at(&located().key("choices").index(index))),
                );
            }
        }
    }
}

pub(super) fn read_binds(
    options: &Options,
    catalogue: &Catalogue,
    faults: &mut Vec<Diagnostic>,
) -> Vec<(String, String)> {
    let mut binds: Vec<(String, String)> = Vec::new();
    for bind in &options.bind {
        let invalid = |message| {
            Diagnostic::error(Code::RequestInvalid, message)
                .help("write one `CONTAINER=NAME` for each container")
        };
        match bind.split_once('=') {
            None => faults.push(invalid(format!("`{bind}` is not a binding"))),
            Some((container, name))
                if binds
                    .iter()
                    .any(|(other, its)| other == container && its != name) =>
            {
                faults.push(invalid(format!(
                    "the container `{container}` is bound twice"
                )));
            }
            Some((container, name)) => {
                faults.extend(catalogue.check_name(name));
                binds.push((container.into(), name.into()));
            }
        }
    }
    binds
}

/// The bindings of one Operand.
pub(super) struct Bindings<'a> {
    rules: &'a Rules,
    blueprint: &'a Blueprint,
    operand: &'a Operand,
    pins: HashMap<&'a str, (Reference, Located)>,
}

impl<'a> Bindings<'a> {
    /// Checks the Operand's choices against what the Blueprint offers.
    pub fn new(
        rules: &'a Rules,
        blueprint: &'a Blueprint,
        operand: &'a Operand,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut pins = HashMap::new();
        for (container, choice) in &operand.spec.containers {
            let located = operand.located.keys(&["containers", container]);
            match refusal(blueprint, container, choice) {
                Some(fault) => faults.push(fault.at(&located)),
                None if located.key("image").node.as_str().is_some() => {
                    let located = located.key("image");
                    pins.extend(
                        read_reference(&located, faults)
                            .map(|image| (container.as_str(), (image, located))),
                    );
                }
                None => {}
            }
        }
        Self {
            rules,
            blueprint,
            operand,
            pins,
        }
    }

    pub fn bind(
        &self,
        field: &ImageField,
        component: usize,
        written: Option<&Reference>,
    ) -> ResolvedBinding<'_> {
        let container = field.container.as_str();
        let mut bound = ResolvedBinding::default();
        if field.is_container() {
            let offer = self
                .blueprint
                .spec
                .components
                .get(component)
                .and_then(|component| component.containers.get(container));
            let chosen = self
                .operand
                .spec
                .containers
                .get(container)
                .and_then(|choice| choice.name.as_deref());
            let flagged = self.rules.binds.iter().find(|(name, _)| name == container);
            if flagged.is_none() && offer.is_some_and(|offer| offer.pinnable) {
                bound.pin = self.pins.get(container);
            }
            bound.name = (flagged.map(|(_, name)| (name.as_str(), "bound by `--bind`")))
                .or(chosen
                    .filter(|name| offer.is_some_and(|offer| offers(offer, name)))
                    .map(|name| (name, "chosen by the Operand")))
                .or(offer
                    .and_then(|offer| offer.name.as_deref())
                    .map(|name| (name, "bound by the Blueprint")));
        }
        if let Some(image) = written
            && bound.name.is_none()
        {
            match self.rules.catalogue.entries_for(image) {
                [only] => {
                    (bound.name, bound.is_inferred) = (
                        Some((only.as_str(), "which has the manifest's repository")),
                        true,
                    )
                }
                several => bound.equally_fitting = several,
            }
        }
        bound
    }

    /// Reports bindings for containers that do not exist. `containers` has a name and a component for each.
    pub fn check_used(&self, containers: &BTreeSet<(&str, usize)>, faults: &mut Vec<Diagnostic>) {
        let unused = |container: &str, component: Option<usize>| {
            let known = containers
                .iter()
                .filter(|(_, index)| component.is_none_or(|only| only == *index));
            let known: BTreeSet<&str> = known.map(|(name, _)| *name).collect();
            Diagnostic::error(
                Code::ImageBindingUnused,
                format!("no container is named `{container}`"),
            )
            .suggest(container, known)
        };
        for (index, component) in self.blueprint.spec.components.iter().enumerate() {
            for container in component
                .containers
                .keys()
                .filter(|name| !containers.contains(&(name, index)))
            {
                faults.push(
                    unused(container, Some(index)).at(&self
                        .blueprint
                        .locate_component(index)
                        .keys(&["containers", container])),
                );
            }
        }
        let flagged = self
            .rules
            .binds
            .iter()
            .filter(|(container, _)| containers.iter().all(|(name, _)| name != container));
        faults.extend(flagged.map(|(container, _)| unused(container, None)));
    }
}

fn offers(offer: &Binding, name: &str) -> bool {
    offer
        .name
        .iter()
        .chain(&offer.choices)
        .any(|offered| offered == name)
}

/// Components may bind one container name differently. A choice must suit at least one, and applies where it does.
fn refusal(blueprint: &Blueprint, container: &str, choice: &ImageChoice) -> Option<Diagnostic> {
    let bindings = || {
        blueprint
            .spec
            .components
            .iter()
            .flat_map(|component| &component.containers)
    };
    let offered: Vec<&Binding> = bindings()
        .filter(|(name, _)| *name == container)
        .map(|(_, offer)| offer)
        .collect();
    let names: BTreeSet<&str> = offered
        .iter()
        .flat_map(|offer| offer.name.iter().chain(&offer.choices))
        .map(String::as_str)
        .collect();
    let refused = |message| Diagnostic::error(Code::ImageChoiceRefused, message);
    match (&choice.name, &choice.image) {
        _ if offered.is_empty() => Some(
            refused(format!(
                "the Blueprint offers no choice for a container named `{container}`"
            ))
            .suggest(
                container,
                bindings()
                    .map(|(name, _)| name.as_str())
                    .collect::<BTreeSet<_>>(),
            ),
        ),
        (Some(_), Some(_)) => Some(
            refused(format!(
                "the container `{container}` has both `name` and `image`"
            ))
            .help("keep one"),
        ),
        (Some(name), _) if !names.contains(name.as_str()) => Some(
            refused(format!(
                "`{name}` is not a choice for the container `{container}`"
            ))
            .suggest(name, names),
        ),
        (_, Some(_)) if !offered.iter().any(|offer| offer.pinnable) => Some(
            refused(format!(
                "the container `{container}` cannot be pinned to an image"
            ))
            .help(
                "choose a catalogue entry with `name`, or have the Blueprint say `pinnable: true`",
            ),
        ),
        _ => None,
    }
}
