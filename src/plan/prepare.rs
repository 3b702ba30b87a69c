//! What all the Operands of one Blueprint share, worked out once.

use crate::capability;
use crate::config::{ClusterFacts, SoftwareVersion, read_configuration};
use crate::diagnostic::Diagnostic;
use crate::fit::Fitter;
use crate::image::{self, Catalogue};
use crate::input::Inputs;
use crate::input::LoadedBlueprint;
use crate::model::{Blueprint, Configuration, Options, Purpose};
use crate::object::{Id, Scopes, mentions};
use crate::trust::TrustCache;
use crate::yaml::Source;
use std::cell::RefCell;
use std::rc::Rc;

pub(super) struct PreparedBlueprint<'a> {
    pub inputs: &'a Inputs,
    pub options: &'a Options,
    pub loaded: &'a LoadedBlueprint,
    pub blueprint: &'a Blueprint,
    pub configuration: Rc<Configuration>,
    /// As written.
    pub version: Option<String>,
    pub cluster: ClusterFacts,
    pub capabilities: capability::List,
    pub fitter: Fitter,
    pub scopes: Scopes,
    /// Parameters go into a Secret, so an Operand's lines must not be quoted.
    pub fills_secrets: bool,
    pub trust_cache: RefCell<TrustCache>,
}

impl<'a> PreparedBlueprint<'a> {
    pub fn new(
        loaded: &'a LoadedBlueprint,
        inputs: &'a Inputs,
        options: &'a Options,
        version: &SoftwareVersion,
        faults: &mut Vec<Diagnostic>,
    ) -> Self {
        let (blueprint, context) = (&loaded.blueprint, &inputs.context);
        let config_map = Id::config_map(&inputs.system_namespace, &blueprint.config_map());
        let mut configuration = read_configuration(
            &config_map,
            &blueprint.feature_flags().collect(),
            context,
            options,
            faults,
        );
        if blueprint.purpose != Purpose::Install {
            (
                configuration.policy.allowed_registries,
                configuration.policy.disconnected,
            ) = Default::default();
        }
        let (version, parsed_version) = version.known.clone().unzip();
        let extra = options.images.as_ref().and_then(|file| {
            Source::decode(&file.path, &file.content)
                .map_err(|fault| faults.push(*fault))
                .ok()
        });
        let catalogue = Catalogue::read(
            &loaded.catalogues,
            &blueprint.located.key("images"),
            extra.as_ref(),
            faults,
        );
        let defaults = image::Defaults::of(blueprint, catalogue, parsed_version.as_ref(), faults);
        let images = image::Rules::new(
            defaults,
            blueprint.purpose,
            &configuration,
            context,
            options,
            faults,
        );
        let capabilities = capability::List::new(blueprint, options, context, faults);
        let mut scopes = Scopes::default();
        scopes.learn(
            context
                .of_kind("apiextensions.k8s.io", "CustomResourceDefinition")
                .map(|(_, crd)| crd),
        );
        scopes.learn(loaded.components.iter().flatten());
        let documents = loaded
            .components
            .iter()
            .flatten()
            .filter_map(|object| object.document.as_ref());
        faults.extend(documents.flat_map(|document| document.quirks.iter().cloned()));
        let mut secrets = loaded
            .components
            .iter()
            .flatten()
            .filter(|object| object.is("", "Secret"));
        let has_operand_text = |text: &str| {
            ["${fitout.parameters.", "${fitout.values."]
                .iter()
                .any(|it| text.contains(it))
        };
        let fills_secrets = !blueprint.is_implicit
            && secrets.any(|secret| {
                let mut fields = secret.root.entries().iter();
                fields.any(|it| it.key != "metadata" && mentions(&it.value, &has_operand_text))
            });
        let clients = (
            blueprint.spec.trust.clients.as_slice(),
            blueprint.located.key("trust"),
        );
        let mut fitter = Fitter::new(
            images,
            clients,
            blueprint.purpose,
            &configuration,
            inputs,
            options,
            faults,
        );
        // No cluster is given plain manifests, so no other host has to know the same ranges.
        if let Some(proxy) = fitter.proxy.as_mut().filter(|_| blueprint.is_implicit) {
            proxy.add_ranges_of(context);
        }
        Self {
            fitter,
            cluster: ClusterFacts::find(blueprint, context, options, faults),
            fills_secrets,
            inputs,
            options,
            loaded,
            blueprint,
            configuration: Rc::new(configuration),
            version,
            capabilities,
            scopes,
            trust_cache: RefCell::default(),
        }
    }
}
