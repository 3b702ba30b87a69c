//! The rules of OpenShift's release payload, in the order in which the cluster-version operator applies them.

use super::choose::EnabledCapabilities;
use super::cluster::{CONFIG, Cluster, FEATURE_SETS};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::object::Object;
use std::collections::BTreeSet;

const CAPABILITY: &str = "capability.openshift.io/name";
const FEATURE_SET: &str = "release.openshift.io/feature-set";
const FEATURE_GATE: &str = "release.openshift.io/feature-gate";
const MAJOR_VERSION: &str = "release.openshift.io/major-version";
const DELETE: &str = "release.openshift.io/delete";
const PROFILE_PREFIX: &str = "include.release.openshift.io/";

/// Why an object is left out.
#[derive(Clone)]
pub(crate) struct Exclusion {
    pub reason: String,
    /// The disabled capabilities that it needs, when nothing else keeps it out.
    pub capabilities: Vec<String>,
}

impl From<String> for Exclusion {
    fn from(reason: String) -> Self {
        Self {
            reason,
            capabilities: Vec::new(),
        }
    }
}

pub(crate) struct PayloadRules<'a> {
    pub enabled: &'a EnabledCapabilities<'a>,
    /// Plain manifests may name capabilities of a later OpenShift. In a Blueprint, an unknown name is a mistake.
    pub is_plain: bool,
}

/// The capabilities that an object's own annotation asks for.
pub(crate) fn named_capabilities(object: &Object) -> impl Iterator<Item = &str> {
    object
        .annotation(CAPABILITY)
        .filter(|names| !names.is_empty())
        .into_iter()
        .flat_map(|names| names.split('+'))
}

pub(crate) fn is_create_only(object: &Object) -> bool {
    object
        .annotation("release.openshift.io/create-only")
        .is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

pub(crate) fn is_deletion(object: &Object, faults: &mut Vec<Diagnostic>) -> bool {
    let Some(marker) = object.root.at(&["metadata", "annotations", DELETE]) else {
        return false;
    };
    if marker.as_str() != Some("true") {
        let fault = Diagnostic::error(
            Code::PayloadAnnotation,
            format!("`{DELETE}` can only be \"true\""),
        );
        faults.push(
            fault
                .help("write \"true\" in quotes, or remove the annotation")
                .at(&object.locate(marker)),
        );
    }
    true
}

impl PayloadRules<'_> {
    /// The first rule that leaves `object` out.
    pub fn exclusion(&self, object: &Object, faults: &mut Vec<Diagnostic>) -> Option<Exclusion> {
        let cluster = &self.enabled.list.cluster;
        let earlier = (cluster
            .profile
            .as_ref()
            .and_then(|_| without_annotations(object, faults)))
        .or_else(|| excluded_by_identifier(object, cluster))
        .or_else(|| excluded_by_features(object, cluster))
        .or_else(|| excluded_by_major_version(object, cluster.major_version?))
        .or_else(|| outside_profile(object, cluster.profile.as_ref()?));
        (earlier.map(Exclusion::from))
            .or_else(|| self.capabilities(object, faults))
            .or_else(|| {
                cluster.leaves_unmanaged(object).then(|| {
                    "the ClusterVersion's overrides leave it unmanaged"
                        .to_owned()
                        .into()
                })
            })
    }

    fn capabilities(&self, object: &Object, faults: &mut Vec<Diagnostic>) -> Option<Exclusion> {
        let names: Vec<&str> = named_capabilities(object).collect();
        let list = self.enabled.list;
        if let Some((name, fault)) = names
            .iter()
            .find_map(|name| Some((name, list.check_name(name)?)))
        {
            if list.gated_off.contains_key(*name) {
                return Some(
                    format!("it needs the capability `{name}`, whose feature gate is off").into(),
                );
            }
            let severity = if self.is_plain {
                Severity::Warning
            } else {
                Severity::Error
            };
            let message = format!("{}, so {} is left out", fault.message, object.id().label());
            faults.push(
                Diagnostic {
                    severity,
                    message,
                    ..fault
                }
                .at(&object.located().keys(&[
                    "metadata",
                    "annotations",
                    CAPABILITY,
                ])),
            );
            return Some(format!("it needs the capability `{name}`, which is not known").into());
        }
        self.exclusion_unless_enabled(names)
    }

    /// An exclusion unless all of `names` are enabled.
    pub fn exclusion_unless_enabled<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Option<Exclusion> {
        let capabilities: Vec<String> = names
            .into_iter()
            .filter(|name| !self.enabled.contains(name))
            .map(String::from)
            .collect();
        let reason = match capabilities.as_slice() {
            [] => return None,
            [only] => format!("it needs the capability `{only}`, which is off"),
            several => format!(
                "it needs the capabilities `{}`, which are off",
                several.join("`, `")
            ),
        };
        Some(Exclusion {
            reason,
            capabilities,
        })
    }

    /// A profile that no object names is a mistake, and would render nothing.
    pub fn check_profile<'o>(
        &self,
        objects: impl Iterator<Item = &'o Object>,
    ) -> Option<Diagnostic> {
        let profile = self.enabled.list.cluster.profile.as_deref()?;
        let annotations =
            objects.flat_map(|object| object.root.entries_at(&["metadata", "annotations"]));
        let named: BTreeSet<&str> = annotations
            .filter_map(|entry| entry.key.strip_prefix(PROFILE_PREFIX))
            .collect();
        (!named.contains(profile)).then(|| {
            Diagnostic::warning(
                Code::ProfileUnmatched,
                format!("no object is part of the profile `{profile}`"),
            )
            .flag_help("leave `--profile` out for manifests that are not a release payload")
            .suggest(profile, named)
        })
    }
}

fn without_annotations(object: &Object, faults: &mut Vec<Diagnostic>) -> Option<String> {
    let annotations = object
        .root
        .at(&["metadata", "annotations"])
        .filter(|annotations| annotations.is_map());
    let Some(annotations) = annotations else {
        return Some("it has no annotations, so it is in no profile".into());
    };
    let odd = annotations
        .entries()
        .iter()
        .find(|entry| entry.value.as_str().is_none() && !entry.value.is_null())?;
    let reason = format!(
        "its annotation `{}` is {}, which makes all of them count as missing",
        odd.key,
        odd.value.describe()
    );
    let warning = Diagnostic::warning(
        Code::PayloadAnnotation,
        format!("{} is left out: {reason}", object.id().label()),
    );
    faults.push(
        warning
            .help("put the value in quotes")
            .at(&object.locate(&odd.value)),
    );
    Some(reason)
}

fn excluded_by_identifier(object: &Object, cluster: &Cluster) -> Option<String> {
    let key = format!(
        "exclude.release.openshift.io/{}",
        cluster.exclude_identifier.as_ref()?
    );
    (object.annotation(&key) == Some("true")).then(|| format!("it is annotated `{key}`"))
}

fn excluded_by_features(object: &Object, cluster: &Cluster) -> Option<String> {
    let (sets, gates) = (
        object.annotation(FEATURE_SET),
        object.annotation(FEATURE_GATE),
    );
    if sets.is_some() && gates.is_some() && cluster.profile.is_some() {
        return Some("it has both a feature-set and a feature-gate annotation".into());
    }
    let by_set = sets
        .zip(cluster.feature_set.as_deref())
        .and_then(
            |(sets, own)| match sets.split(',').find(|set| !FEATURE_SETS.contains(set)) {
                Some(unknown) => Some(format!(
                    "it names the feature set `{unknown}`, which is not known"
                )),
                None => sets
                    .split(',')
                    .all(|set| set != own)
                    .then(|| format!("it is for the feature sets `{sets}`, not `{own}`")),
            },
        );
    by_set.or_else(|| {
        cluster.feature_gates.as_ref()?;
        items(gates?).find_map(|gate| match gate.strip_prefix('-') {
            Some(gate) => cluster
                .has_gate(gate)
                .then(|| format!("it needs the feature gate `{gate}` to be off")),
            None => {
                (!cluster.has_gate(gate)).then(|| format!("it needs the feature gate `{gate}`"))
            }
        })
    })
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

fn excluded_by_major_version(object: &Object, own: u64) -> Option<String> {
    let list = object.annotation(MAJOR_VERSION)?;
    if object.kind() != "CustomResourceDefinition" && !object.is(CONFIG, "FeatureGate") {
        return Some(format!(
            "only a CRD or a FeatureGate may have `{MAJOR_VERSION}`"
        ));
    }
    let (mut wanted, mut refused) = (BTreeSet::new(), BTreeSet::new());
    for item in items(list) {
        let (set, digits) = item
            .strip_prefix('-')
            .map_or((&mut wanted, item), |digits| (&mut refused, digits));
        let Ok(major) = digits.parse::<u64>() else {
            return Some(format!("`{item}` in `{MAJOR_VERSION}` is not a number"));
        };
        set.insert(major);
    }
    if !wanted.is_disjoint(&refused) {
        return Some(format!(
            "`{MAJOR_VERSION}` both asks for a version and refuses it"
        ));
    }
    (refused.contains(&own) || !wanted.is_empty() && !wanted.contains(&own))
        .then(|| format!("it is for the major versions `{list}`, not {own}"))
}

fn outside_profile(object: &Object, profile: &str) -> Option<String> {
    (object.annotation(&[PROFILE_PREFIX, profile].concat()) != Some("true"))
        .then(|| format!("it is not part of the profile `{profile}`"))
}
