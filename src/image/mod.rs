//! Which image each container runs: pin, then scoped override, then override, then catalogue, then the manifest;
//! then the lock; then the mirror; then policy.

mod binding;
mod candidates;
mod catalogue;
mod decide;
mod extra;
mod gaps;
mod known_mirrors;
mod local;
mod lock;
mod mirror_order;
mod mirror_sets;
mod mirrors;
mod overrides;
mod partial;
mod pod;
mod policy;
mod prefix;
mod resolve;
mod search;
mod suspects;
mod triggers;
mod unmatched;
mod unnamed;
mod usage;
mod versions;
mod web_charts;

pub(crate) use catalogue::Catalogue;
pub(crate) use gaps::Gap;
pub(crate) use known_mirrors::KnownMirrors;
#[cfg(feature = "cli")]
pub(crate) use lock::Lock;
pub(crate) use pod::{OverrideUse, PolicyRules, overlap, resolve_pod};
pub(crate) use search::FieldFinder;

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Blueprint, BlueprintImageSearch, Configuration, ImageSearch, Options, Purpose};
use crate::object::{Context, Object, Reference};
use crate::yaml::Located;
use search::Declared;
use semver::Version;
use std::rc::Rc;

/// Everything that chooses images for the Operands of one Blueprint, or for the pods of one PodPolicy.
pub(crate) struct Rules {
    catalogue: Catalogue,
    /// One for each component.
    finders: Vec<FieldFinder>,
    declared: Rc<Declared>,
    /// From `--bind`: container and catalogue name.
    binds: Vec<(String, String)>,
    extras: Vec<search::ImageField>,
    /// Those that are given beside the manifests.
    streams: local::ImageStreams,
    overrides: overrides::Overrides,
    lock: Option<lock::Lock>,
    mirrors: mirrors::Mirrors,
    policy: policy::Policy,
}

/// What is said of images by whoever ships the software. For pods that others own, nothing is.
#[derive(Default)]
pub(crate) struct Defaults<'a> {
    catalogue: Catalogue,
    version: Option<&'a Version>,
    /// The version comes from the cluster, and may be unknown for a while.
    has_version_from: bool,
    paths: Located,
    ignored: Located,
    searches_everywhere: bool,
    /// For each component, the patterns of the variables that hold images.
    variables: Vec<&'a [String]>,
}

impl<'a> Defaults<'a> {
    pub fn of(
        blueprint: &'a Blueprint,
        catalogue: Catalogue,
        version: Option<&'a Version>,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        binding::check_names(blueprint, &catalogue, faults);
        Self {
            catalogue,
            version,
            has_version_from: blueprint.spec.version_from.is_some(),
            paths: blueprint.located.key("imagePaths"),
            ignored: blueprint.located.key("imageIgnore"),
            searches_everywhere: matches!(
                blueprint.spec.image_search,
                BlueprintImageSearch::Everywhere
            ),
            variables: blueprint
                .spec
                .components
                .iter()
                .map(|component| component.image_env.as_slice())
                .collect(),
        }
    }
}

impl Rules {
    pub fn new(
        defaults: Defaults<'_>,
        purpose: Purpose,
        configuration: &Configuration,
        context: &Context,
        options: &Options,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let Defaults {
            catalogue,
            version,
            has_version_from,
            paths,
            ignored,
            searches_everywhere,
            variables,
        } = defaults;
        let declared = Rc::new(Declared::read(
            &paths,
            &ignored,
            configuration,
            options,
            faults,
        ));
        let default_search = if searches_everywhere {
            ImageSearch::Everywhere
        } else {
            ImageSearch::PodSpecs
        };
        let search = options.image_search.unwrap_or(default_search);
        let finders = variables.iter().map(|own| {
            FieldFinder::new(
                own.iter().chain(&options.image_env),
                search,
                declared.clone(),
            )
        });
        let mut rules = Self {
            finders: finders.collect(),
            declared,
            binds: binding::read_binds(options, &catalogue, faults),
            extras: extra::read(configuration, options, faults),
            streams: local::ImageStreams::of(
                context.given_of_kind("image.openshift.io", "ImageStream"),
            ),
            overrides: overrides::Overrides::read(
                &configuration.overrides,
                &catalogue,
                version,
                faults,
            ),
            lock: lock::Lock::read(purpose, configuration, options, faults),
            mirrors: mirrors::Mirrors::read(&configuration.mirrors, &options.mirror, faults),
            policy: policy::Policy::read(configuration, context, options, faults),
            catalogue,
        };
        // With no source of a version, a scoped override can never apply, whoever runs its image.
        if !has_version_from {
            rules.overrides.refuse_scoped_without_version(faults);
        }
        rules.mirrors.exempt(rules.policy.mirror_set_targets());
        rules
    }

    /// Every image that an Operand or another version could bring into use: the catalogue's, and the overrides'.
    fn choices(&self) -> Vec<Reference> {
        let overridden = self.catalogue.names().flat_map(|name| {
            let image = self
                .catalogue
                .get(name)
                .and_then(|(_, entry)| entry.image.as_ref());
            self.overrides
                .matching(Some(name), image)
                .into_iter()
                .map(move |(_, found)| (found, image))
        });
        let overridden =
            overridden.filter(|(found, _)| found.applicability != versions::Applicability::Lapsed);
        self.catalogue
            .images()
            .cloned()
            .chain(overridden.map(|(found, image)| found.result_for(image)))
            .collect()
    }

    pub fn finder(&self, component: usize) -> Option<&FieldFinder> {
        self.finders.get(component)
    }
}

/// An object of a component. One that selection left out still counts when asking whether a rule names anything.
pub(crate) struct ComponentObject<'a> {
    pub object: &'a mut Object,
    pub component: usize,
    pub is_kept: bool,
}

fn invalid_reference(text: &str, error: impl std::fmt::Display) -> Diagnostic {
    const SHOWN: usize = 120;
    let shown: String = text
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .take(SHOWN)
        .collect();
    Diagnostic::error(
        Code::ImageInvalid,
        format!("`{shown}` is not an image reference: {error}"),
    )
    .help("write `registry/repository:tag` or `registry/repository@sha256:DIGEST`")
}

/// The reference written at `place`.
fn read_reference(located: &Located, faults: &mut Vec<Diagnostic>) -> Option<Reference> {
    let fault = match located.node.as_str().map(|text| (text, text.parse())) {
        Some((_, Ok(reference))) => return Some(reference),
        Some((text, Err(error))) => invalid_reference(text, error),
        None => Diagnostic::error(
            Code::ImageInvalid,
            format!(
                "an image reference is needed here, but this is {}",
                located.node.describe()
            ),
        )
        .help("write `registry/repository:tag` or `registry/repository@sha256:DIGEST`"),
    };
    faults.push(fault.at(located));
    None
}
