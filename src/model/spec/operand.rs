//! An Operand: one installation of a Blueprint.

use super::envelope::{GROUP, read_spec, require};
use super::installation::InstallationId;
use super::request::Options;
use super::trust::OperandTrust;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{DEFAULT_NAMESPACE, Object};
use crate::yaml::{Located, Node};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};

/// One installation of a Blueprint.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(extend("required" = ["blueprint"])))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OperandSpec {
    /// The Blueprint to install. It cannot be changed.
    pub blueprint: String,
    /// Default: the cluster's, from its Infrastructure object.
    pub platform: Option<String>,
    /// Container names, and the image that each should run.
    pub containers: BTreeMap<String, ImageChoice>,
    /// Values for the Blueprint's parameters.
    pub parameters: BTreeMap<String, serde_json::Value>,
    /// The optional parts to install. They cannot be changed.
    pub capabilities: CapabilityChoice,
    /// More certificate authorities to trust.
    pub trust: OperandTrust,
}

/// Either `name` or `image`.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ImageChoice {
    /// One of the catalogue entries that the Blueprint offers.
    pub name: Option<String>,
    /// An image of its own, where the Blueprint allows it. No override replaces it.
    pub image: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CapabilityChoice {
    /// The set to start from.
    pub baseline: Option<String>,
    /// Added to the baseline.
    pub enabled: Vec<String>,
    /// Taken from the baseline.
    pub disabled: Vec<String>,
}

/// Order and repeats do not count.
impl PartialEq for CapabilityChoice {
    fn eq(&self, other: &Self) -> bool {
        let same = |a: &[String], b: &[String]| BTreeSet::from_iter(a) == BTreeSet::from_iter(b);
        self.baseline == other.baseline
            && same(&self.enabled, &other.enabled)
            && same(&self.disabled, &other.disabled)
    }
}

impl CapabilityChoice {
    /// This choice under the flags, which win where the two name one capability.
    pub fn with_options(&self, options: &Options) -> Self {
        let merged = |own: &[String], added: &[String], opposite: &[String]| {
            own.iter()
                .filter(|name| !opposite.contains(name))
                .chain(added)
                .cloned()
                .collect()
        };
        Self {
            baseline: options.baseline.clone().or_else(|| self.baseline.clone()),
            enabled: merged(&self.enabled, &options.enable, &options.disable),
            disabled: merged(&self.disabled, &options.disable, &options.enable),
        }
    }
}

/// What is in the cluster already: from the Operand's status, or the old side of a diff.
#[derive(Clone, Debug, Default)]
pub(crate) struct Installed {
    /// `None` before the first install.
    pub capabilities: Option<Vec<String>>,
    /// Ids.
    pub objects: BTreeSet<String>,
    /// What the old side of a diff asked for, flags included.
    pub choice: Option<CapabilityChoice>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Operand {
    /// The group and kind of the resource that it was read from, unless that is an Operand.
    pub accepted_kind: Option<(String, String)>,
    pub name: String,
    /// `None` only for plain manifests that are not moved.
    pub namespace: Option<String>,
    /// The Blueprint was given with no Operand, and this one stands in.
    pub is_made_up: bool,
    pub spec: OperandSpec,
    /// Where `spec` is written.
    pub located: Located,
    pub installed: Installed,
    /// What was found while reading it.
    pub diagnostics: Vec<Diagnostic>,
}

impl Operand {
    pub fn id(&self) -> InstallationId {
        let (group, kind) = self
            .accepted_kind
            .clone()
            .unwrap_or_else(|| (GROUP.into(), "Operand".into()));
        let namespace = self
            .namespace
            .as_deref()
            .unwrap_or(DEFAULT_NAMESPACE)
            .into();
        InstallationId {
            namespace,
            name: self.name.clone(),
            group,
            kind,
        }
    }

    /// Refuses an Operand with a huge list, and drops the list, which would otherwise give one fault for each entry.
    pub fn limit_size(&mut self) {
        const LONGEST: usize = 1000;
        let OperandSpec {
            containers,
            parameters,
            capabilities,
            ..
        } = &self.spec;
        let lengths = [
            ("containers", containers.len()),
            ("parameters", parameters.len()),
            (
                "capabilities",
                capabilities.enabled.len() + capabilities.disabled.len(),
            ),
        ];
        if let Some((field, length)) = lengths.into_iter().find(|(_, length)| *length > LONGEST) {
            let fault = Diagnostic::error(
                Code::LimitExceeded,
                format!("`{field}` has {length} entries, and the limit is {LONGEST}"),
            );
            self.diagnostics = vec![
                fault
                    .help("list only what the Blueprint declares")
                    .at(&self.located.key(field)),
            ];
            self.spec = OperandSpec {
                blueprint: self.spec.blueprint.clone(),
                ..OperandSpec::default()
            };
        }
    }

    pub fn read(object: &Object, namespace: &str) -> Self {
        let mut diagnostics = Vec::new();
        let (spec, located) = read_spec(object, &mut diagnostics);
        require(
            &located,
            "blueprint",
            "name the Blueprint to install",
            &mut diagnostics,
        );
        let status = |keys| object.root.get("status").and_then(|status| status.at(keys));
        let installed = Installed {
            capabilities: status(&["capabilities"]).map(|found| {
                found
                    .items_at(&["enabled"])
                    .iter()
                    .filter_map(Node::as_str)
                    .map(String::from)
                    .collect()
            }),
            objects: (status(&["inventory"]).into_iter().flat_map(Node::items))
                .filter_map(|entry| entry.str_at(&["id"]).map(String::from))
                .collect(),
            choice: None,
        };
        let (name, namespace) = (object.name().into(), Some(namespace.into()));
        Self {
            is_made_up: false,
            accepted_kind: None,
            name,
            namespace,
            spec,
            located,
            installed,
            diagnostics,
        }
    }
}
