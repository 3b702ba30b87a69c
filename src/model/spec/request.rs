//! What a host asks of the core.

use super::file::File;
use serde::Deserialize;

/// Everything that a plan depends on.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Plain manifests, or Blueprints with the files that they name.
    pub files: Vec<File>,
    /// Objects that inform the plan and are not rendered: configuration, CA ConfigMaps, Operands, mirror sets.
    #[serde(default)]
    pub context: Vec<File>,
    /// Ids (`group/Kind/namespace/name`) that the host was not able to read. Unlike absent objects, they block.
    #[serde(default)]
    pub unreadable: Vec<String>,
    #[serde(default)]
    pub options: Options,
    /// The time, in RFC 3339. Certificates are judged against it.
    #[serde(default)]
    pub now: Option<String>,
}

impl Request {
    pub fn new(files: Vec<File>) -> Self {
        Self { files, ..Self::default() }
    }
}

/// The command line's flags. They also override an Operand, for a what-if.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// Treat the files as plain manifests even when they hold a Blueprint.
    pub plain: bool,
    /// The namespace to move to.
    pub namespace: Option<String>,
    /// The namespaces to move from, when the manifests use several.
    pub from_namespace: Vec<String>,
    /// `OLD=NEW`: further namespaces to move, each to a target of its own.
    pub namespace_map: Vec<String>,
    /// `KIND:PATH`: fields in which the old namespace is replaced too.
    pub namespace_path: Vec<String>,
    /// The Operand's name.
    pub name: Option<String>,
    /// Plan only this Operand: `NAME`, `NAMESPACE/NAME` or `KIND/NAMESPACE/NAME`.
    pub operand: Option<String>,
    /// Where the configuration lives. Default: `fitout-system`.
    pub system_namespace: Option<String>,
    /// The version of the software, in place of the Blueprint's.
    pub release: Option<String>,
    /// A catalogue, laid over the Blueprint's.
    pub images: Option<File>,
    /// `CONTAINER=NAME`: which catalogue entry a container runs.
    pub bind: Vec<String>,
    /// Patterns of variables that hold images, beside `RELATED_IMAGE_*`.
    pub image_env: Vec<String>,
    /// The text of `image-overrides`, or a ConfigMap holding it. Each is laid over the configuration and
    /// the files before it, key by key.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(feature = "wasm", tsify(type = "File | File[]"))]
    pub overrides: Vec<File>,
    /// Where to look for images. Default: everywhere in plain manifests, and what a Blueprint says in its own.
    pub image_search: Option<ImageSearch>,
    /// `KIND:PATH`: fields that hold images, beside those that the search finds.
    pub image_path: Vec<String>,
    /// References, or `KIND:PATH`: what is no image, however it looks.
    pub ignore_image: Vec<String>,
    /// A lock file, in place of the configuration's `image-lock`.
    pub lock: Option<File>,
    /// Secrets to add to the `imagePullSecrets` of each pod that runs a mirrored image.
    pub pull_secret: Vec<String>,
    /// `SOURCE=MIRROR`: rewrite images under a prefix.
    pub mirror: Vec<String>,
    /// Fail on any image that no mirror or allowed registry covers.
    pub disconnected: bool,
    pub platform: Option<String>,
    /// The baseline capability set.
    pub baseline: Option<String>,
    /// Capabilities to add to the baseline.
    pub enable: Vec<String>,
    /// Capabilities to take from the baseline.
    pub disable: Vec<String>,
    /// An OpenShift cluster profile. With one, every rule of the release payload applies.
    pub profile: Option<String>,
    /// The cluster's feature set. Default: `Default`.
    pub feature_set: Option<String>,
    /// The feature gates that are on.
    pub feature_gate: Vec<String>,
    /// OpenShift's major version.
    pub major_version: Option<u32>,
    /// Leave out objects annotated `exclude.release.openshift.io/IDENTIFIER`.
    pub exclude_identifier: Option<String>,
    /// Certificate files in which a fault is an error.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(feature = "wasm", tsify(type = "File | File[]"))]
    pub ca_bundle: Vec<File>,
    /// Certificate files in which a fault is a warning.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(feature = "wasm", tsify(type = "File | File[]"))]
    pub optional_ca_bundle: Vec<File>,
    /// The clients whose variables are set.
    pub trust_clients: Vec<String>,
    /// The bundle is meant to hold no public root.
    pub private_only: bool,
    /// `KIND/NAME`: workloads that do not get the bundle.
    pub trust_skip: Vec<String>,
    /// The URL of the proxy for HTTP and HTTPS, in place of the configuration's.
    pub proxy: Option<String>,
    /// Hosts, domains and address ranges that are reached without the proxy.
    pub no_proxy: Vec<String>,
    /// Warnings fail.
    pub strict: bool,
    /// Diagnostic codes to accept: they become notes.
    pub allow: Vec<String>,
}

/// Where Fitout looks for images.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum ImageSearch {
    /// In the pod specs of built-in workloads, and in declared variables and paths.
    PodSpecs,
    /// In arguments, variables, ConfigMaps and custom resources too.
    Everywhere,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<File>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a file ({path, content}) or a list of files")]
    enum Files {
        One(File),
        Many(Vec<File>),
    }
    Ok(match Files::deserialize(deserializer)? {
        Files::One(file) => vec![file],
        Files::Many(files) => files,
    })
}
