//! What the flags and the context say about the OpenShift cluster.

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{CapabilityChoice, Options, parse_version};
use crate::object::{Context, Id, Object};
use crate::yaml::Node;
use std::collections::{BTreeSet, HashMap};

pub(super) const CONFIG: &str = "config.openshift.io";
pub(super) const FEATURE_SETS: [&str; 5] = [
    "Default",
    "TechPreviewNoUpgrade",
    "DevPreviewNoUpgrade",
    "CustomNoUpgrade",
    "OKD",
];

/// A filter that is `None` is not applied. With a profile, the feature and version filters always have a value.
#[derive(Default)]
pub(crate) struct Cluster {
    pub(super) profile: Option<String>,
    pub(super) exclude_identifier: Option<String>,
    pub(super) feature_set: Option<String>,
    pub(super) feature_gates: Option<BTreeSet<String>>,
    pub(super) major_version: Option<u64>,
    /// From the ClusterVersion.
    pub(super) choice: Option<CapabilityChoice>,
    pub(super) enabled: Vec<String>,
    pub(super) known: Vec<String>,
    /// Whether the ClusterVersion leaves an object unmanaged.
    overrides: HashMap<Id, bool>,
}

fn strings(root: &Node, keys: &[&str]) -> Vec<String> {
    root.items_at(keys)
        .iter()
        .filter_map(Node::as_str)
        .map(String::from)
        .collect()
}

impl Cluster {
    pub(super) fn read(
        options: &Options,
        context: &Context,
        follows_cluster_version: bool,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut find = |kind, name| {
            follows_cluster_version
                .then(|| context.read(&Id::new(CONFIG, kind, "", name), faults))
                .flatten()
        };
        let (version, gate) = (
            find("ClusterVersion", "version"),
            find("FeatureGate", "cluster"),
        );
        let release =
            version.and_then(|version| version.root.str_at(&["status", "desired", "version"]));
        let mut cluster = version.map(Self::of_cluster_version).unwrap_or_default();
        let has_profile = options.profile.is_some();
        cluster.profile = options.profile.clone();
        cluster.exclude_identifier = options
            .exclude_identifier
            .clone()
            .filter(|identifier| !identifier.is_empty());
        let set = options
            .feature_set
            .as_deref()
            .or(gate.and_then(|gate| gate.root.str_at(&["spec", "featureSet"])));
        cluster.feature_set = (set.is_some() || has_profile).then(|| {
            set.filter(|set| !set.is_empty())
                .unwrap_or("Default")
                .into()
        });
        let gates: BTreeSet<String> = options
            .feature_gate
            .iter()
            .cloned()
            .chain(gate.into_iter().flat_map(|gate| gates_of(gate, release)))
            .collect();
        cluster.feature_gates = (!gates.is_empty() || has_profile).then_some(gates);
        let major = || {
            release
                .and_then(parse_version)
                .map_or(4, |release| release.major)
        };
        cluster.major_version = options
            .major_version
            .map(u64::from)
            .or(has_profile.then(major));
        if let Some(set) = cluster
            .feature_set
            .as_deref()
            .filter(|set| !FEATURE_SETS.contains(set))
        {
            faults.push(
                Diagnostic::error(
                    Code::RequestInvalid,
                    format!("`{set}` is not a feature set"),
                )
                .suggest(set, FEATURE_SETS),
            );
        }
        cluster
    }

    fn of_cluster_version(version: &Object) -> Self {
        let root = &version.root;
        let mut overrides = HashMap::new();
        for entry in root.items_at(&["spec", "overrides"]) {
            let field = |key| entry.str_at(&[key]).unwrap_or_default();
            // The first entry decides, and its namespace is ignored for an object that has none.
            for namespace in [field("namespace"), ""] {
                let is_unmanaged = entry.get("unmanaged").and_then(Node::as_bool) == Some(true);
                overrides
                    .entry(Id::new(
                        field("group"),
                        field("kind"),
                        namespace,
                        field("name"),
                    ))
                    .or_insert(is_unmanaged);
            }
        }
        let choice = CapabilityChoice {
            baseline: root
                .str_at(&["spec", "capabilities", "baselineCapabilitySet"])
                .filter(|name| !name.is_empty())
                .map(String::from),
            enabled: strings(
                root,
                &["spec", "capabilities", "additionalEnabledCapabilities"],
            ),
            disabled: Vec::new(),
        };
        let status = |key| strings(root, &["status", "capabilities", key]);
        Self {
            choice: Some(choice),
            enabled: status("enabledCapabilities"),
            known: status("knownCapabilities"),
            overrides,
            ..Self::default()
        }
    }

    pub(super) fn has_gate(&self, name: &str) -> bool {
        self.feature_gates
            .as_ref()
            .is_some_and(|gates| gates.contains(name))
    }

    pub(super) fn leaves_unmanaged(&self, object: &Object) -> bool {
        !self.overrides.is_empty() && self.overrides.get(&object.id()) == Some(&true)
    }
}

/// During an upgrade a FeatureGate lists two releases.
fn gates_of(gate: &Object, release: Option<&str>) -> Vec<String> {
    let releases = gate.root.items_at(&["status", "featureGates"]);
    let current = releases
        .iter()
        .find(|entry| entry.str_at(&["version"]) == release)
        .or(releases.first());
    current
        .into_iter()
        .flat_map(|entry| entry.items_at(&["enabled"]))
        .filter_map(|gate| gate.str_at(&["name"]).map(String::from))
        .collect()
}
