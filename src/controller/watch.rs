//! What a controller watches. ConfigMaps are always selected on the server, by name or by label.

use super::api::ClusterTarget;
use super::owner::MANAGED_LABEL;
use crate::config::DATA_FROM;
use crate::model::{Blueprint, BlueprintScope, GROUP};
use crate::object::{Id, Object, Strictness, check_name, objects_of};
use crate::yaml::{Keys, Node, Source, read_documents};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A ConfigMap that only an Operand names is seen at once if it has this label, with the value `true`.
pub(super) const WATCH_LABEL: &str = "fitout.dev/watch";
const CSV: (&str, &str, &str) = ("operators.coreos.com", "v1alpha1", "ClusterServiceVersion");

/// What plans read from OpenShift. A cluster that does not serve them has none.
const PLATFORM: [(&str, &str, &str); 6] = [
    ("config.openshift.io", "v1", "ClusterVersion"),
    ("config.openshift.io", "v1", "FeatureGate"),
    ("config.openshift.io", "v1", "Infrastructure"),
    ("config.openshift.io", "v1", "ImageDigestMirrorSet"),
    ("config.openshift.io", "v1", "ImageTagMirrorSet"),
    ("operator.openshift.io", "v1alpha1", "ImageContentSourcePolicy"),
];

/// A change to an owned object of these kinds is seen at once; to any other, at the next resync.
const OWNED: [(&str, &str, &str); 5] = [
    ("", "v1", "ConfigMap"),
    ("apps", "v1", "Deployment"),
    ("apps", "v1", "StatefulSet"),
    ("apps", "v1", "DaemonSet"),
    ("batch", "v1", "Job"),
];

/// Where a controller works.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ClusterSetup {
    pub system_namespace: String,
    /// The one namespace whose Operands it reconciles, if not all.
    #[serde(default)]
    pub watch_namespace: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ClusterWatchInput {
    pub setup: ClusterSetup,
    /// Each as JSON.
    pub blueprints: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ClusterWatchList {
    pub watches: Vec<ClusterWatch>,
    /// The Blueprints whose Operands may plan objects outside their own namespace.
    pub cluster_scoped: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum ClusterWatchRole {
    Operands,
    Blueprints,
    /// Objects that plans look up.
    Sources,
    /// Objects that were applied.
    Owned,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ClusterWatch {
    /// Unique. It says what is watched.
    pub name: String,
    pub role: ClusterWatchRole,
    pub group: String,
    pub version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field_selector: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label_selector: Option<String>,
    pub metadata_only: bool,
}

enum Selector {
    All,
    Name(String),
    Label(String),
}

fn watch(
    role: ClusterWatchRole,
    kind: (&str, &str, &str),
    namespace: Option<&str>,
    selector: Selector,
) -> ClusterWatch {
    let (field_selector, label_selector) = match selector {
        Selector::All => (None, None),
        Selector::Name(name) => (Some(format!("metadata.name={name}")), None),
        Selector::Label(label) => (None, Some(label)),
    };
    let selector = field_selector.as_deref().or(label_selector.as_deref());
    let place = namespace.map(|namespace| format!("in {namespace}"));
    let name = [Some(kind.2), selector, place.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let [group, version, kind] = [kind.0, kind.1, kind.2].map(str::to_owned);
    // Pacing needs each Operand's status from the start. Everything else is read when a plan needs it.
    let (namespace, metadata_only) = (namespace.map(str::to_owned), role != ClusterWatchRole::Operands);
    ClusterWatch { name, role, group, version, kind, namespace, field_selector, label_selector, metadata_only }
}

/// The ConfigMap names that a Blueprint declares.
#[derive(Default)]
pub(super) struct Declared {
    /// In the system namespace.
    pub shared: BTreeSet<String>,
    /// In each Operand's namespace.
    pub local: BTreeSet<String>,
}

impl Declared {
    pub fn add(&mut self, blueprint: &Blueprint) {
        self.shared.insert(blueprint.config_map());
        for source in &blueprint.spec.trust.sources {
            if source.system { &mut self.shared } else { &mut self.local }.extend(source.config_map.clone());
        }
        for (path, text) in blueprint.spec.files.iter().filter(|(_, text)| text.contains(DATA_FROM)) {
            let (mut objects, mut faults) = (Vec::new(), Vec::new());
            for document in read_documents(&Source::new(path, text), Keys::AsKubectl, &mut faults) {
                objects_of(document, Strictness::Manifest, &mut objects, &mut faults);
            }
            for name in objects.iter().filter_map(|object| object.annotation(DATA_FROM)) {
                self.shared.insert(name.to_owned());
                self.local.insert(name.to_owned());
            }
        }
        // A name with a placeholder differs for each Operand, and nothing else may end up in a selector.
        self.shared.retain(|name| check_name(name).is_none());
        self.local.retain(|name| check_name(name).is_none());
    }
}

/// Its faults are reported on each of its Operands.
pub(super) fn read_blueprint(json: &str) -> Option<Blueprint> {
    let value: serde_json::Value = serde_json::from_str(json).ok()?;
    Some(Blueprint::read(&Object::generated(Node::from(&value)), &mut Vec::new()))
}

pub(crate) fn watch_list(input: &ClusterWatchInput) -> ClusterWatchList {
    use ClusterWatchRole::{Blueprints, Operands, Owned, Sources};
    const CONFIG_MAP: (&str, &str, &str) = ("", "v1", "ConfigMap");
    let (tenants, system) = (input.setup.watch_namespace.as_deref(), Some(input.setup.system_namespace.as_str()));
    let both = [tenants, tenants.and(system)];
    let (mut declared, mut cluster_scoped, mut watches) = (Declared::default(), Vec::new(), BTreeSet::new());
    for blueprint in input.blueprints.iter().filter_map(|json| read_blueprint(json)) {
        declared.add(&blueprint);
        if blueprint.spec.version_from.is_some() {
            watches.extend(
                both.map(|namespace| watch(Sources, CSV, namespace, Selector::Label("!olm.copiedFrom".into()))),
            );
        }
        cluster_scoped.extend((blueprint.spec.scope == BlueprintScope::Cluster).then_some(blueprint.name));
    }
    watches.insert(watch(Operands, (GROUP, "v1alpha1", "Operand"), tenants, Selector::All));
    watches.insert(watch(Blueprints, (GROUP, "v1alpha1", "Blueprint"), None, Selector::All));
    watches.extend(PLATFORM.map(|kind| watch(Sources, kind, None, Selector::All)));
    watches.extend(OWNED.map(|kind| watch(Owned, kind, tenants, Selector::Label(format!("{MANAGED_LABEL}=true")))));
    watches.extend(
        both.map(|namespace| watch(Sources, CONFIG_MAP, namespace, Selector::Label(format!("{WATCH_LABEL}=true")))),
    );
    // A watch on every namespace covers the system one too.
    let shared = declared.shared.iter().filter(|name| tenants.is_some() || !declared.local.contains(*name));
    for (name, namespace) in shared.map(|name| (name, system)).chain(declared.local.iter().map(|name| (name, tenants)))
    {
        watches.insert(watch(Sources, CONFIG_MAP, namespace, Selector::Name(name.clone())));
    }
    ClusterWatchList { watches: watches.into_iter().collect(), cluster_scoped }
}

/// Whether a watch tells of changes to this owned object.
pub(super) fn is_watched(target: &ClusterTarget, setup: &ClusterSetup) -> bool {
    OWNED.iter().any(|(group, _, kind)| target.is(group, kind))
        && setup.watch_namespace.as_ref().is_none_or(|namespace| *namespace == target.namespace)
}

/// What a host must load to answer a plan's look-up: that ConfigMap, or every object of a platform's kind.
pub(super) fn source_for(id: &Id) -> Option<ClusterTarget> {
    let target = ClusterTarget::new(&id.to_string(), "v1");
    if target.is("", "ConfigMap") {
        // A look through every ConfigMap only serves to warn of a file that was given in vain.
        return check_name(&id.name).is_none().then_some(target);
    }
    let (group, version, kind) = PLATFORM.into_iter().chain([CSV]).find(|(group, _, kind)| target.is(group, kind))?;
    Some(ClusterTarget::new(&format!("{group}/{kind}//*"), version))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn sources(watch_namespace: Option<&str>) -> Vec<String> {
        let settings = |name| {
            format!(
                "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a, annotations: {{{DATA_FROM}: '{name}'}}}}}}"
            )
        };
        let spec = json!({
            "trust": {"sources": [{"configMap": "platform"}, {"configMap": "corp", "system": true}, {"configMap": "a,b=c"}]},
            "files": {"a.yaml": settings("tuning"), "b.yaml": settings("${fitout.name}-tuning")},
        });
        let blueprint = json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "metadata": {"name": "app"}, "spec": spec});
        let setup = ClusterSetup { system_namespace: "sys".into(), watch_namespace: watch_namespace.map(Into::into) };
        let list = watch_list(&ClusterWatchInput { setup, blueprints: vec![blueprint.to_string(); 2] });
        let wanted = |watch: &ClusterWatch| watch.kind == "ConfigMap" && watch.role == ClusterWatchRole::Sources;
        list.watches.into_iter().filter(wanted).map(|watch| watch.name.replace("ConfigMap ", "")).collect()
    }

    #[test]
    fn each_declared_name_is_watched_once() {
        let all = [
            "fitout.dev/watch=true",
            "metadata.name=app-config in sys",
            "metadata.name=corp in sys",
            "metadata.name=platform",
            "metadata.name=tuning",
        ];
        assert_eq!(sources(None), all);
        assert_eq!(sources(Some("sys")), all.map(|name| format!("{} in sys", name.trim_end_matches(" in sys"))));
    }

    #[test]
    fn one_namespace_is_watched_along_with_the_system_one() {
        let want = [
            "fitout.dev/watch=true in sys",
            "fitout.dev/watch=true in team",
            "metadata.name=app-config in sys",
            "metadata.name=corp in sys",
            "metadata.name=platform in team",
            "metadata.name=tuning in sys",
            "metadata.name=tuning in team",
        ];
        assert_eq!(sources(Some("team")), want);
    }
}
