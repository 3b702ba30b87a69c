//! Which capabilities one Operand has.

use super::list::List;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Capabilities, CapabilityChoice, CapabilityState, Operand, Options};
use crate::yaml::Located;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct EnabledCapabilities<'a> {
    pub(super) list: &'a List,
    /// For each known capability: whether it is on, and why.
    states: BTreeMap<&'a str, (bool, String)>,
    implicit: BTreeSet<&'a str>,
}

impl List {
    pub fn choose(
        &self,
        operand: &Operand,
        options: &Options,
        feature_flags: &BTreeSet<String>,
        faults: &mut Vec<Diagnostic>,
    ) -> EnabledCapabilities<'_> {
        let own = &operand.spec.capabilities;
        // An Operand that chooses nothing follows the ClusterVersion.
        let stated = match &self.cluster.choice {
            Some(of_cluster) if *own == CapabilityChoice::default() => of_cluster,
            _ => own,
        };
        let choice = stated.with_options(options);
        let located = operand.located.key("capabilities");
        self.check_lists(&choice, &located, faults);
        let mut enabled = self.requested(&choice, &located, faults);
        let is_changed = operand
            .installed
            .choice
            .as_ref()
            .map_or(choice != *stated, |before| {
                *before != own.with_options(options)
            });
        match &operand.installed.capabilities {
            Some(_) if is_changed => faults.push(
                Diagnostic::error(
                    Code::CapabilityImmutable,
                    "capabilities cannot change after installation",
                )
                .help("to change them, delete the Operand and create it again")
                .at(&located),
            ),
            Some(_) => {}
            None => faults.extend(
                self.check_gate(&enabled, feature_flags)
                    .map(|fault| fault.at(&located)),
            ),
        }
        for name in operand
            .installed
            .capabilities
            .iter()
            .flatten()
            .chain(&self.cluster.enabled)
        {
            enabled.keep_enabled(name, "it was enabled before", faults);
        }
        faults.extend(
            enabled
                .check_requirements(&choice)
                .map(|fault| fault.at(&located)),
        );
        enabled
    }

    fn check_lists(
        &self,
        choice: &CapabilityChoice,
        located: &Located,
        faults: &mut Vec<Diagnostic>,
    ) {
        for (key, names) in [("enabled", &choice.enabled), ("disabled", &choice.disabled)] {
            for name in names {
                let list = located.key(key);
                let item = list
                    .node
                    .items()
                    .iter()
                    .find(|item| item.as_str() == Some(name))
                    .map(|item| list.of(item));
                let fault = match self.known.get(name) {
                    // A capability whose feature gate is off may be disabled, as it is off already.
                    None if key == "disabled" && self.gated_off.contains_key(name) => None,
                    None => self.check_name(name),
                    Some(known) if known.is_fixed => {
                        let free = self
                            .known
                            .iter()
                            .filter(|(_, known)| !known.is_fixed)
                            .map(|(name, _)| name.as_str());
                        let help =
                            format!("only these can: {}", free.collect::<Vec<_>>().join(", "));
                        Some(
                            Diagnostic::error(
                                Code::CapabilityFixed,
                                format!("`{name}` cannot be {key}"),
                            )
                            .help(help),
                        )
                    }
                    Some(_) if key == "disabled" && choice.enabled.contains(name) => Some(
                        Diagnostic::error(
                            Code::CapabilityConflict,
                            format!("`{name}` is both enabled and disabled"),
                        )
                        .help("remove it from one list"),
                    ),
                    Some(_) => None,
                };
                faults.extend(fault.map(|fault| fault.at(&item.unwrap_or_default())));
            }
        }
    }

    fn requested(
        &self,
        choice: &CapabilityChoice,
        located: &Located,
        faults: &mut Vec<Diagnostic>,
    ) -> EnabledCapabilities<'_> {
        let named = choice.baseline.as_ref().map(|wanted| {
            (
                wanted,
                self.baselines.iter().find(|(name, _)| name == wanted),
            )
        });
        if let Some((wanted, None)) = named {
            let fault = Diagnostic::error(
                Code::CapabilityUnknown,
                format!("there is no baseline `{wanted}`"),
            );
            faults.push(
                fault
                    .suggest(wanted, self.baselines.iter().map(|(name, _)| *name))
                    .at(&located.key("baseline")),
            );
        }
        let baseline = named.and_then(|(_, found)| found).or(self.baselines.last());
        let label = baseline.map(|(name, _)| *name).unwrap_or_default();
        let state =
            |name: &String| match baseline.is_some_and(|(_, members)| members.contains(name)) {
                _ if choice.disabled.contains(name) => (false, "listed as disabled".into()),
                _ if choice.enabled.contains(name) => (true, "listed as enabled".into()),
                true => (true, format!("in the baseline {label}")),
                false => (false, format!("not in the baseline {label}")),
            };
        EnabledCapabilities {
            list: self,
            states: self
                .known
                .keys()
                .map(|name| (name.as_str(), state(name)))
                .collect(),
            implicit: BTreeSet::new(),
        }
    }

    /// Leaving out a default capability needs the feature flag, whether by `disabled` or by a smaller baseline.
    fn check_gate(
        &self,
        enabled: &EnabledCapabilities<'_>,
        feature_flags: &BTreeSet<String>,
    ) -> Option<Diagnostic> {
        let gate = self
            .gate
            .as_ref()
            .filter(|gate| !feature_flags.contains(*gate))?;
        let missing = self
            .baselines
            .last()?
            .1
            .iter()
            .find(|name| !enabled.contains(name))?;
        let fault = Diagnostic::error(
            Code::CapabilityGated,
            format!("disabling `{missing}` needs the feature flag `{gate}`"),
        );
        Some(fault.help(format!(
            "add `{gate}: {{enabled: true}}` to `featureFlags` in the configuration"
        )))
    }
}

impl<'a> EnabledCapabilities<'a> {
    pub fn contains(&self, name: &str) -> bool {
        self.states.get(name).is_some_and(|(is_on, _)| *is_on)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.states
            .iter()
            .filter(|(_, (is_on, _))| *is_on)
            .map(|(name, _)| *name)
    }

    /// Turns `name` on with what it requires, although nobody asked for it. Returns whether anything changed.
    pub fn keep_enabled(&mut self, name: &str, reason: &str, faults: &mut Vec<Diagnostic>) -> bool {
        let before = self.implicit.len();
        let mut wanted = vec![(name.to_owned(), reason.to_owned())];
        while let Some((name, reason)) = wanted.pop() {
            let Some((name, known)) = self.list.known.get_key_value(&name) else {
                continue;
            };
            if self.contains(name) {
                continue;
            }
            let warning = Diagnostic::warning(
                Code::CapabilityImplicit,
                format!("the capability `{name}` stays enabled, because {reason}"),
            );
            faults.push(warning.help(
                "what is installed is never taken away; a new installation can go without it",
            ));
            self.implicit.insert(name);
            self.states.insert(
                name,
                (true, format!("enabled implicitly, because {reason}")),
            );
            wanted.extend(
                known
                    .requires
                    .iter()
                    .map(|needed| (needed.clone(), format!("`{name}` requires it"))),
            );
        }
        self.implicit.len() > before
    }

    fn check_requirements(&self, choice: &CapabilityChoice) -> impl Iterator<Item = Diagnostic> {
        let pairs = self
            .list
            .known
            .iter()
            .flat_map(|(name, known)| known.requires.iter().map(move |needed| (name, needed)));
        let baseline = self
            .list
            .baselines
            .iter()
            .find(|(name, _)| Some(*name) == choice.baseline.as_deref());
        // A preset's baseline is always valid. OpenShift's v4.11 has `marketplace`, but not what that now requires.
        let is_allowed_by_preset = move |name: &String, needed: &String| {
            self.list.is_preset
                && baseline.is_some_and(|(_, members)| members.contains(name))
                && !choice.disabled.contains(needed)
        };
        let unmet = pairs.filter(move |(name, needed)| {
            self.contains(name)
                && self.states.contains_key(needed.as_str())
                && !self.contains(needed)
                && !is_allowed_by_preset(name, needed)
        });
        unmet.map(|(name, needed)| {
            Diagnostic::error(
                Code::CapabilityRequires,
                format!("the capability `{name}` requires `{needed}`, which is off"),
            )
            .help(format!("enable `{needed}`, or disable `{name}` too"))
        })
    }

    pub fn report(&self) -> Capabilities {
        let state = |(name, (enabled, reason)): (&&str, &(bool, String))| {
            let known = self.list.known.get(*name)?;
            let (switchable, requires) = (!known.is_fixed, known.requires.clone());
            Some(CapabilityState {
                name: (*name).into(),
                enabled: *enabled,
                switchable,
                requires,
                reason: reason.clone(),
                objects: Vec::new(),
            })
        };
        Capabilities {
            enabled: self.names().map(String::from).collect(),
            implicit: self.implicit.iter().map(ToString::to_string).collect(),
            known: self.states.iter().filter_map(state).collect(),
        }
    }
}
