//! The kinds that a plan may look up, and how each is loaded, watched and paced.

use super::api::ObjectRef;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::GROUP;
use crate::object::{Id, check_name};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum LoadMethod {
    /// Read the object from the server.
    Get,
    /// Ask the server for the object's current version, and read it only if the cached copy has another.
    Revalidate,
    /// Give every object of the kind, at the versions that its watch has reported. A kind that is not served has none.
    FromWatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Watching {
    AsOperands,
    AsBlueprints,
    WholeKind,
    /// Each name that a Blueprint declares, and whatever has the label `fitout.dev/watch`.
    ByNameOrLabel,
    /// Only while a Blueprint has `versionFrom`.
    ForVersionFrom,
    Never,
}

#[derive(Debug)]
pub(super) struct InputKind {
    pub group: &'static str,
    pub version: &'static str,
    pub kind: &'static str,
    /// `None` for a kind that the controller deliberately plans without.
    pub load: Option<LoadMethod>,
    pub watch: Watching,
    /// The parts that a plan may depend on, as JSON pointers. Pacing knows a change by them.
    pub facts: &'static [&'static str],
}

const fn row(
    (group, version, kind): (&'static str, &'static str, &'static str),
    load: Option<LoadMethod>,
    watch: Watching,
    facts: &'static [&'static str],
) -> InputKind {
    InputKind { group, version, kind, load, watch, facts }
}

const SPEC: &[&str] = &["/spec"];
const OPERAND: InputKind = row((GROUP, "v1alpha1", "Operand"), Some(LoadMethod::Get), Watching::AsOperands, &[]);
const BLUEPRINT: InputKind =
    row((GROUP, "v1alpha1", "Blueprint"), Some(LoadMethod::Revalidate), Watching::AsBlueprints, SPEC);

pub(super) static INPUT_KINDS: [InputKind; 13] = {
    use LoadMethod::{FromWatch, Revalidate};
    use Watching::{ByNameOrLabel, ForVersionFrom, Never, WholeKind};
    const OPENSHIFT: &str = "config.openshift.io";
    const OLM: &str = "operators.coreos.com";
    [
        OPERAND,
        BLUEPRINT,
        row(("", "v1", "ConfigMap"), Some(Revalidate), ByNameOrLabel, &["/data", "/binaryData"]),
        row(
            (OPENSHIFT, "v1", "ClusterVersion"),
            Some(FromWatch),
            WholeKind,
            &["/spec", "/status/desired", "/status/capabilities"],
        ),
        row((OPENSHIFT, "v1", "FeatureGate"), Some(FromWatch), WholeKind, &["/spec", "/status"]),
        row((OPENSHIFT, "v1", "Infrastructure"), Some(FromWatch), WholeKind, &["/spec", "/status"]),
        row((OPENSHIFT, "v1", "Proxy"), Some(FromWatch), WholeKind, &["/spec", "/status"]),
        row((OPENSHIFT, "v1", "ImageDigestMirrorSet"), Some(FromWatch), WholeKind, SPEC),
        row((OPENSHIFT, "v1", "ImageTagMirrorSet"), Some(FromWatch), WholeKind, SPEC),
        row(("operator.openshift.io", "v1alpha1", "ImageContentSourcePolicy"), Some(FromWatch), WholeKind, SPEC),
        row(
            (OLM, "v1alpha1", "ClusterServiceVersion"),
            Some(FromWatch),
            ForVersionFrom,
            &["/metadata/name", "/spec/version"],
        ),
        // A plan reads these for the scope of a kind. A pass learns that from the server when it reads each object.
        row(("apiextensions.k8s.io", "v1", "CustomResourceDefinition"), None, Never, &[]),
        // A plan reads these only to warn that a rollout may stall. They change no object.
        row(("", "v1", "PersistentVolumeClaim"), None, Never, &[]),
    ]
};

/// One object to load, or every object of a kind, in which case the name is `*`.
#[derive(Clone, Debug)]
pub(super) struct Input {
    pub target: ObjectRef,
    pub kind: &'static InputKind,
}

impl Input {
    /// `key` is `NAMESPACE/NAME`.
    pub fn operand(key: &str) -> Self {
        Self::new(&OPERAND, key)
    }

    pub fn blueprint(name: &str) -> Self {
        Self::new(&BLUEPRINT, &format!("/{name}"))
    }

    fn new(kind: &'static InputKind, key: &str) -> Self {
        Self { target: ObjectRef::new(&format!("{}/{}/{key}", kind.group, kind.kind), kind.version), kind }
    }

    /// The input whose target has this id.
    pub fn with_id(id: &str) -> Option<Self> {
        let mut parts = id.splitn(3, '/');
        Some(Self::new(find_kind(parts.next()?, parts.next()?)?, parts.next()?))
    }

    /// What must be loaded to answer one of a plan's look-ups, if anything.
    ///
    /// A kind that the table lacks is an error. The plan has taken the object for absent, and may be wrong.
    pub fn for_lookup(id: &Id) -> Result<Option<Self>, Box<Diagnostic>> {
        let Some(kind) = find_kind(&id.group, &id.kind) else {
            let message = format!("the plan depends on {}, and the controller cannot read that kind", id.label());
            let help = "remove the setting that reads it; if there is none, this is a bug in Fitout";
            return Err(Diagnostic::error(Code::ObjectUnreadable, message).help(help).into());
        };
        Ok(match kind.load {
            Some(LoadMethod::FromWatch) => Some(Self::new(kind, "/*")),
            // No object can have an invalid name, so that one really is absent.
            Some(LoadMethod::Revalidate) if check_name(&id.name).is_some() => None,
            Some(LoadMethod::Revalidate) => Some(Self::new(kind, &format!("{}/{}", id.namespace, id.name))),
            // The plan is given its Operand from the start.
            Some(LoadMethod::Get) | None => None,
        })
    }
}

fn find_kind(group: &str, kind: &str) -> Option<&'static InputKind> {
    INPUT_KINDS.iter().find(|row| row.group == group && row.kind == kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_up_is_loaded_by_name_or_by_kind_or_is_an_error() {
        for (id, want) in [
            ("/ConfigMap/a/ca", Ok(Some("/ConfigMap/a/ca"))),
            ("/ConfigMap/a/../b/ca", Ok(None)),
            ("config.openshift.io/FeatureGate//cluster", Ok(Some("config.openshift.io/FeatureGate//*"))),
            ("/PersistentVolumeClaim/a/data", Ok(None)),
            ("/Secret/a/token", Err(Code::ObjectUnreadable)),
            ("example.com/ConfigMap//*", Err(Code::ObjectUnreadable)),
        ] {
            let found = Input::for_lookup(&Id::parse(id).unwrap()).map_err(|fault| fault.code);
            assert_eq!(found.map(|input| input.map(|it| it.target.id)), want.map(|id| id.map(String::from)), "{id}");
        }
    }
}
