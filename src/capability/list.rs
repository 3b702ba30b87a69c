//! The capabilities that one Blueprint has, from its own list or a preset.

use super::cluster::Cluster;
use super::presets::{self, PresetData};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Blueprint, CapabilityList, Options};
use crate::object::Context;
use crate::yaml::Located;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct KnownCapability {
    pub requires: Vec<String>,
    pub is_fixed: bool,
}

#[derive(Default)]
pub(crate) struct List {
    pub(super) known: BTreeMap<String, KnownCapability>,
    /// Names whose feature gates are all off, with those gates.
    pub(super) gated_off: BTreeMap<String, &'static [&'static str]>,
    /// The last is the default.
    pub(super) baselines: Vec<(&'static str, BTreeSet<String>)>,
    pub(super) gate: Option<String>,
    pub(super) is_preset: bool,
    pub(super) cluster: Cluster,
}

impl List {
    pub fn new(
        blueprint: &Blueprint,
        options: &Options,
        context: &Context,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let declared = blueprint.spec.capabilities.clone().unwrap_or_default();
        let preset = declared.preset.map(presets::data);
        let cluster = Cluster::read(
            options,
            context,
            preset.is_some_and(|preset| preset.follows_cluster_version),
            faults,
        );
        let mut list = Self {
            gate: declared.gate.clone(),
            is_preset: preset.is_some(),
            cluster,
            ..Self::default()
        };
        match preset {
            Some(preset) => list.add_preset(preset),
            None => list.add_own(
                &declared,
                &blueprint.located.keys(&["capabilities", "known"]),
                faults,
            ),
        }
        for (condition, located) in blueprint.conditions() {
            let named = condition
                .capabilities
                .iter()
                .enumerate()
                .filter(|(_, name)| !list.gated_off.contains_key(*name));
            faults.extend(named.filter_map(|(index, name)| {
                Some(
                    list.check_name(name)?
                        .at(&located.key("capabilities").index(index)),
                )
            }));
        }
        list
    }

    fn add_preset(&mut self, preset: &PresetData) {
        let gated_off = preset.gated.iter().filter(|(name, gates)| {
            !gates.iter().any(|gate| self.cluster.has_gate(gate))
                && !self.cluster.known.iter().any(|known| known == name)
        });
        self.gated_off = gated_off
            .map(|(name, gates)| ((*name).into(), *gates))
            .collect();
        let mut members = BTreeSet::new();
        for (baseline, added) in preset.baselines {
            members.extend(
                added
                    .iter()
                    .filter(|name| !self.gated_off.contains_key(**name))
                    .map(ToString::to_string),
            );
            self.baselines.push((baseline, members.clone()));
        }
        // A cluster may be newer than this table.
        for name in members
            .into_iter()
            .chain(preset.opt_in.iter().map(ToString::to_string))
            .chain(self.cluster.known.clone())
        {
            let requires = preset
                .requires
                .iter()
                .filter(|(of, _)| *of == name)
                .map(|(_, needed)| (*needed).into())
                .collect();
            let is_fixed =
                !preset.switchable.is_empty() && !preset.switchable.contains(&name.as_str());
            self.known
                .insert(name, KnownCapability { requires, is_fixed });
        }
    }

    fn add_own(
        &mut self,
        declared: &CapabilityList,
        located: &Located,
        faults: &mut Vec<Diagnostic>,
    ) {
        for (index, capability) in declared.known.iter().enumerate() {
            let known = KnownCapability {
                requires: capability.requires.clone(),
                is_fixed: false,
            };
            if self.known.insert(capability.name.clone(), known).is_some()
                || capability.name.is_empty()
                || capability.name.contains('+')
            {
                let fault = Diagnostic::error(
                    Code::FieldInvalid,
                    "each capability needs a name of its own, with no `+` in it",
                );
                faults.push(fault.help("rename it").at(&located.index(index)));
            }
        }
        for (index, capability) in declared.known.iter().enumerate() {
            faults.extend(capability.requires.iter().filter_map(|name| {
                Some(
                    self.check_name(name)?
                        .at(&located.index(index).key("requires")),
                )
            }));
        }
        let defaults = declared
            .known
            .iter()
            .filter(|capability| capability.default != Some(false));
        self.baselines = vec![
            ("None", BTreeSet::new()),
            (
                "Default",
                defaults.map(|capability| capability.name.clone()).collect(),
            ),
        ];
    }

    /// A fault unless `name` is a capability.
    pub(super) fn check_name(&self, name: &str) -> Option<Diagnostic> {
        if self.known.contains_key(name) {
            return None;
        }
        let fault = Diagnostic::error(
            Code::CapabilityUnknown,
            format!("there is no capability `{name}`"),
        );
        Some(
            match self.gated_off.get(name).and_then(|gates| gates.first()) {
                Some(gate) => fault.flag_help(format!(
                    "it exists only behind a feature gate: pass `--feature-gate {gate}`"
                )),
                None => fault
                    .help("declare it in the Blueprint's `capabilities`")
                    .suggest(name, self.known.keys().map(String::as_str)),
            },
        )
    }
}
