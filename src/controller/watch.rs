//! What a controller watches. ConfigMaps are always selected on the server, by name or by label.

use super::api::{ObjectRef, digest};
use super::inputs::{INPUT_KINDS, Watching};
use super::inventory::{DEPENDENT_KIND, INVENTORY_KIND, NAMESPACE_LABEL};
use super::owner::MANAGED_LABEL;
use crate::config::{DATA_FROM, RESTART_ON};
use crate::model::{Blueprint, BlueprintScope};
use crate::object::{Object, Strictness, check_name, is_label_key, objects_of};
use crate::yaml::{Keys, Node, Source, read_documents};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A ConfigMap that only an Operand names is seen at once if it has this label, with the value `true`.
pub(super) const WATCH_LABEL: &str = "fitout.dev/watch";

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
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    pub system_namespace: String,
    /// The one namespace whose Operands it reconciles, if not all.
    #[serde(default)]
    pub watch_namespace: Option<String>,
    /// How often each Operand is checked when no watch reports a change, in milliseconds.
    pub resync: u32,
}

/// What to watch, given the Blueprints.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct WatchList {
    pub watches: Vec<WatchSpec>,
    /// The Blueprints whose Operands may plan objects outside their own namespace.
    pub cluster_scoped: Vec<String>,
    pub reconciled: Vec<ReconciledKind>,
}

/// A kind that a Blueprint accepts with `reconcile`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ReconciledKind {
    pub group: String,
    pub kind: String,
    pub blueprint: String,
    /// Where a cluster-scoped resource installs.
    pub namespace: Option<String>,
    /// Changes with the Blueprint.
    pub revision: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum WatchRole {
    Operands,
    Blueprints,
    /// Objects that plans look up.
    Inputs,
    /// Objects that were applied.
    Owned,
    /// Resources of a reconciled kind.
    Resources,
    /// The Operands' Inventories and dependents.
    Inventories,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct WatchSpec {
    /// Unique. It says what is watched.
    pub name: String,
    pub role: WatchRole,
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
    /// If there are any, an object counts only if its name or the key of a label contains one. No selector can say so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
}

enum Selector {
    All,
    Name(String),
    Label(String),
}

fn watch(role: WatchRole, kind: (&str, &str, &str), namespace: Option<&str>, selector: Selector) -> WatchSpec {
    let (field_selector, label_selector) = match selector {
        Selector::All => (None, None),
        Selector::Name(name) => (Some(format!("metadata.name={name}")), None),
        Selector::Label(label) => (None, Some(label)),
    };
    let selector = field_selector.as_deref().or(label_selector.as_deref());
    let scope = namespace.map(|namespace| format!("in {namespace}"));
    let name = [Some(kind.2), selector, scope.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let [group, version, kind] = [kind.0, kind.1, kind.2].map(str::to_owned);
    // Pacing needs each Operand's status from the start. Everything else is read when a plan needs it.
    let (namespace, metadata_only) = (namespace.map(str::to_owned), role != WatchRole::Operands);
    WatchSpec {
        name,
        role,
        group,
        version,
        kind,
        namespace,
        field_selector,
        label_selector,
        metadata_only,
        mentions: Vec::new(),
    }
}

/// The ConfigMap names that a Blueprint declares.
#[derive(Default)]
pub(super) struct Declared {
    /// In the system namespace.
    pub shared: BTreeSet<String>,
    /// In each Operand's namespace.
    pub local: BTreeSet<String>,
    /// The keys of the labels that have a ConfigMap watched, beside [`WATCH_LABEL`].
    pub labels: BTreeSet<String>,
}

impl Declared {
    pub fn add(&mut self, blueprint: &Blueprint) {
        self.shared.insert(blueprint.config_map());
        self.labels.extend(blueprint.spec.watch_label.clone().filter(|key| is_label_key(key)));
        for source in &blueprint.spec.trust.sources {
            if source.system { &mut self.shared } else { &mut self.local }.extend(source.config_map.clone());
        }
        for (path, text) in
            blueprint.spec.files.iter().filter(|(_, text)| text.contains(DATA_FROM) || text.contains(RESTART_ON))
        {
            let (mut objects, mut faults) = (Vec::new(), Vec::new());
            for document in read_documents(&Source::new(path, text), Keys::AsKubectl, &mut faults) {
                objects_of(document, Strictness::Manifest, &mut objects, &mut faults);
            }
            self.local.extend(objects.iter().filter_map(|object| object.annotation(RESTART_ON)).map(str::to_owned));
            for name in objects.iter().filter_map(|object| object.annotation(DATA_FROM)) {
                self.shared.insert(name.to_owned());
                self.local.insert(name.to_owned());
            }
        }
        // Only a valid name may go into a selector. One with a placeholder differs for each Operand.
        self.shared.retain(|name| check_name(name).is_none());
        self.local.retain(|name| check_name(name).is_none());
    }
}

/// Ignores the Blueprint's faults, as planning reports them on each of its Operands.
pub(super) fn read_blueprint(json: &str) -> Option<Blueprint> {
    let value: serde_json::Value = serde_json::from_str(json).ok()?;
    Some(Blueprint::read(&Object::generated(Node::from(&value)), &mut Vec::new()))
}

/// Each of `blueprints` is JSON.
pub(super) fn watch_list(setup: &Setup, blueprints: &[String]) -> WatchList {
    use WatchRole::{Blueprints, Inputs, Inventories, Operands, Owned, Resources};
    let (mut declared, mut cluster_scoped, mut packages) = (Declared::default(), Vec::new(), BTreeSet::new());
    let mut reconciled = Vec::new();
    for (blueprint, json) in blueprints.iter().filter_map(|json| Some((read_blueprint(json)?, json))) {
        reconciled.extend(blueprint.spec.accepts.iter().filter(|accepted| accepted.reconcile).map(|accepted| {
            ReconciledKind {
                group: accepted.group.clone(),
                kind: accepted.kind.clone(),
                blueprint: blueprint.name.clone(),
                namespace: accepted.namespace.clone(),
                revision: digest(json),
            }
        }));
        declared.add(&blueprint);
        packages.extend(blueprint.spec.version_from.as_ref().map(|from| from.cluster_service_version.clone()));
        if blueprint.spec.scope == BlueprintScope::Cluster {
            cluster_scoped.push(blueprint.name);
        }
    }
    let (tenants, system) = (setup.watch_namespace.as_deref(), Some(setup.system_namespace.as_str()));
    // A watch on every namespace covers the system one too.
    let both = [tenants, tenants.and(system)];
    let shared = || declared.shared.iter().filter(|name| tenants.is_some() || !declared.local.contains(*name));
    let mut watches = BTreeSet::new();
    for input in &INPUT_KINDS {
        let mut add = |role, namespace, selector| {
            watches.insert(watch(role, (input.group, input.version, input.kind), namespace, selector));
        };
        match input.watch {
            Watching::AsOperands => add(Operands, tenants, Selector::All),
            Watching::AsBlueprints => add(Blueprints, None, Selector::All),
            Watching::WholeKind => add(Inputs, None, Selector::All),
            Watching::ForVersionFrom if !packages.is_empty() => {
                let mentions = Vec::from_iter(packages.iter().cloned());
                watches.extend(both.map(|namespace| {
                    let kind = (input.group, input.version, input.kind);
                    let originals = watch(Inputs, kind, namespace, Selector::Label("!olm.copiedFrom".into()));
                    WatchSpec { mentions: mentions.clone(), ..originals }
                }));
            }
            Watching::ByNameOrLabel => {
                for namespace in both {
                    for key in declared.labels.iter().map(String::as_str).chain([WATCH_LABEL]) {
                        add(Inputs, namespace, Selector::Label(format!("{key}=true")));
                    }
                }
                shared().for_each(|name| add(Inputs, system, Selector::Name(name.clone())));
                declared.local.iter().for_each(|name| add(Inputs, tenants, Selector::Name(name.clone())));
            }
            Watching::ForVersionFrom | Watching::Never => {}
        }
    }
    watches.extend(OWNED.map(|kind| watch(Owned, kind, tenants, Selector::Label(format!("{MANAGED_LABEL}=true")))));
    let label = tenants.map_or(NAMESPACE_LABEL.to_owned(), |namespace| format!("{NAMESPACE_LABEL}={namespace}"));
    for (kind, namespace) in [(INVENTORY_KIND, system), (DEPENDENT_KIND, tenants)] {
        watches.insert(watch(Inventories, kind, namespace, Selector::Label(label.clone())));
    }
    // Of two Blueprints that ask for one kind, the first by name has it.
    reconciled.sort_by(|a, b| (&a.group, &a.kind, &a.blueprint).cmp(&(&b.group, &b.kind, &b.blueprint)));
    reconciled.dedup_by(|later, first| (&later.group, &later.kind) == (&first.group, &first.kind));
    reconciled.retain(|it| tenants.is_none() || it.namespace.is_none() || it.namespace.as_deref() == tenants);
    watches.extend(reconciled.iter().map(|it| {
        let spec =
            watch(Resources, (&it.group, "", &it.kind), tenants.filter(|_| it.namespace.is_none()), Selector::All);
        WatchSpec { name: format!("{} of {}", spec.name, it.group), ..spec }
    }));
    WatchList { watches: watches.into_iter().collect(), cluster_scoped, reconciled }
}

/// Whether a watch reports changes to this owned object.
pub(super) fn is_watched(target: &ObjectRef, setup: &Setup) -> bool {
    OWNED.iter().any(|(group, _, kind)| target.is(group, kind))
        && setup.watch_namespace.as_ref().is_none_or(|namespace| *namespace == target.namespace)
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
        let setup =
            Setup { system_namespace: "sys".into(), watch_namespace: watch_namespace.map(Into::into), resync: 0 };
        let list = watch_list(&setup, &[blueprint.to_string(), blueprint.to_string()]);
        let wanted = |watch: &WatchSpec| watch.kind == "ConfigMap" && watch.role == WatchRole::Inputs;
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
