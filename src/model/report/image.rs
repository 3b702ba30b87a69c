//! What the image step reports.

use crate::diagnostic::Location;
use serde::Serialize;

/// Which image one place runs, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ImageDecision {
    /// The id of the object that holds it. Empty for an extra image.
    pub object: String,
    /// The field, such as `spec.containers[name=web].image`. It goes on into YAML or JSON that a string holds.
    pub path: String,
    /// The container's name; for an image volume, the volume's. Empty outside containers.
    pub container: String,
    pub place: ImagePlace,
    /// The name of the variable or, with its dashes, of the flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The catalogue name that it is bound to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// As the manifest has it.
    pub from: String,
    pub to: String,
    /// Every candidate, from the weakest to the strongest, then the lock and the mirror. Exactly one has `won`.
    pub steps: Vec<ImageStep>,
    /// Whether `to` is in a mirror, or a mirror set serves it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mirrored: bool,
    /// Where a node would try to pull from, in order, when a mirror set covers the image.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pull_order: Vec<String>,
    /// No registry outside is asked for it, as its pull policy is `Never` or it names an ImageStream.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
}

/// A registry, a prefix or a repository, which the software completes to make an image.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ImagePrefix {
    pub object: String,
    pub path: String,
    /// The name of the variable or flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// As the manifest has it.
    pub from: String,
    /// In the mirror, if a rule covers it.
    pub to: String,
    #[serde(flatten)]
    pub at: Location,
}

/// The kind of field that holds an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum ImagePlace {
    Container,
    InitContainer,
    EphemeralContainer,
    Volume,
    Variable,
    /// An entry of a ClusterServiceVersion's `relatedImages`.
    RelatedImage,
    /// An argument or a command, or a word in one.
    Argument,
    /// Any other field, such as one of a custom resource or a ConfigMap.
    Field,
    /// No manifest names it. It is listed with `--extra-image` or `image-extra`.
    Extra,
}

/// One candidate for an image, and what became of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ImageStep {
    pub rule: ImageRule,
    pub outcome: Outcome,
    pub image: String,
    /// A phrase that says where the candidate comes from.
    pub reason: String,
    /// The PodPolicy whose rule it is, where several select the pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    #[serde(flatten)]
    pub at: Location,
}

/// The rules that choose an image, from the weakest to the strongest, then the lock and the mirror.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum ImageRule {
    Manifest,
    Default,
    Override,
    ScopedOverride,
    Pin,
    Lock,
    Mirror,
}

/// What became of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Won,
    /// A stronger rule won.
    Lost,
    /// An override for an earlier version.
    Lapsed,
    /// An override for a later version.
    Pending,
    /// The lock or a mirror rewrote the winner.
    Applied,
}

/// A string that may be an image, and is left as it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Suspect {
    pub object: String,
    /// The field, such as `spec.containers[name=web].args[1]`.
    pub path: String,
    /// The name of the variable or flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    pub image: String,
    /// `KIND:PATH`, or `KIND:PATH=TEXT`: what declares or ignores this suspect and nothing else.
    pub selector: String,
    /// Whether declaring it would give the right image. If not, it can only be ignored.
    pub declarable: bool,
    #[serde(flatten)]
    pub at: Location,
}
