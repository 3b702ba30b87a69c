//! A Blueprint, as whoever ships the software writes it.

use super::blueprint_spec::{
    BlueprintScope, BlueprintSpec, CapabilityList, Component, Condition, Preset,
};
use super::compressed::unpack;
use super::dependencies::Dependencies;
use super::envelope::{read_spec, require};
use super::logic::Logic;
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::object::{Object, check_name, check_namespace, is_label_key};
use crate::yaml::Located;
use std::collections::HashSet;

/// The account that a Blueprint is applied as, unless it names another.
pub(crate) const DEFAULT_ACCOUNT: &str = "fitout-applier";

#[derive(Clone, Debug, Default)]
pub(crate) struct Blueprint {
    pub name: String,
    pub spec: BlueprintSpec,
    pub logic: Logic,
    pub dependencies: Dependencies,
    /// Where `spec` is written.
    pub located: Located,
    /// Made from plain manifests: it has no placeholders, and takes what kubectl takes.
    pub is_implicit: bool,
    pub purpose: Purpose,
}

/// What a Blueprint is fitted for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Install,
    /// Listing what to mirror. The policy is not enforced, as it would refuse the images that are not mirrored yet.
    Mirroring,
    /// Finding an image's users. The policy is not enforced, and a mistyped image is only a warning.
    Search,
    /// Listing what to lock. As for mirroring, and a tag that the lock lacks is no fault.
    Locking,
}

impl Blueprint {
    /// Reads as much as can be read, so that later steps can report their faults too.
    pub fn read(object: &Object, faults: &mut Vec<Diagnostic>) -> Self {
        let (mut spec, located): (BlueprintSpec, _) = read_spec(object, faults);
        unpack(
            &spec.compressed_files,
            &mut spec.files,
            &located.key("compressedFiles"),
            faults,
        );
        let logic = Logic::read(&spec, &located, faults);
        let dependencies = Dependencies::read(&spec.components, &located.key("components"), faults);
        let blueprint = Self {
            dependencies,
            name: object.name().into(),
            spec,
            logic,
            located,
            ..Self::default()
        };
        blueprint.check(faults);
        blueprint
    }

    /// Stands for plain manifests.
    pub fn implicit() -> Self {
        let spec = BlueprintSpec {
            components: vec![Component {
                name: "manifests".into(),
                ..Component::default()
            }],
            capabilities: Some(CapabilityList {
                preset: Some(Preset::OpenShift),
                ..CapabilityList::default()
            }),
            scope: BlueprintScope::Cluster,
            ..BlueprintSpec::default()
        };
        Self {
            name: "fitout".into(),
            spec,
            is_implicit: true,
            ..Self::default()
        }
    }

    pub fn config_map(&self) -> String {
        self.spec
            .config_map
            .clone()
            .unwrap_or_else(|| format!("{}-config", self.name))
    }

    pub fn allows(&self, namespace: &str) -> bool {
        self.is_implicit
            || self
                .spec
                .allowed_namespaces
                .iter()
                .any(|pattern| wildmatch::WildMatch::new(pattern).matches(namespace))
    }

    /// A fault unless it may be installed in `namespace`.
    pub fn check_namespace(&self, namespace: &str) -> Option<Diagnostic> {
        (!self.allows(namespace)).then(|| {
            let message = format!(
                "the Blueprint `{}` may not be installed in `{namespace}`",
                self.name
            );
            let patterns = self.spec.allowed_namespaces.clone();
            Diagnostic::error(Code::NamespaceNotAllowed, message)
                .fix(Fix::UseAllowedNamespace { patterns })
        })
    }

    pub fn locate_component(&self, index: usize) -> Located {
        self.located.key("components").index(index)
    }

    /// Every `when` and `unless`, with where it is written.
    pub fn conditions(&self) -> impl Iterator<Item = (&Condition, Located)> {
        self.spec
            .components
            .iter()
            .enumerate()
            .flat_map(|(index, component)| {
                let located = self.locate_component(index);
                [
                    (&component.when, located.key("when")),
                    (&component.unless, located.key("unless")),
                ]
            })
    }

    /// The feature flags that mean something to it.
    pub fn feature_flags(&self) -> impl Iterator<Item = &str> {
        let gate = self.spec.capabilities.iter().flat_map(|list| &list.gate);
        let in_expressions = self
            .logic
            .planning()
            .flat_map(|expression| &expression.uses.feature_flags);
        self.conditions()
            .flat_map(|(condition, _)| &condition.feature_flags)
            .chain(gate)
            .chain(in_expressions)
            .map(String::as_str)
    }

    fn check(&self, faults: &mut Vec<Diagnostic>) {
        let Self { spec, located, .. } = self;
        require(
            located,
            "components",
            "list the manifests: `components: [{name: main, manifests: [FOLDER]}]`",
            faults,
        );
        require(
            located,
            "allowedNamespaces",
            "say who may install it, such as `allowedNamespaces: [\"team-*\"]`",
            faults,
        );
        let invalid = |message: &str, help: &str, key| {
            Diagnostic::error(Code::FieldInvalid, message)
                .help(help)
                .at(&located.key(key))
        };
        if spec.scope == BlueprintScope::Cluster
            && spec
                .allowed_namespaces
                .iter()
                .any(|pattern| pattern.chars().all(|c| c == '*' || c == '?'))
        {
            let message = "a Blueprint with `scope: Cluster` may not be open to every namespace";
            faults.push(invalid(
                message,
                "name the namespaces whose users may create cluster-wide objects",
                "allowedNamespaces",
            ));
        }
        let home = (spec.version_from.as_ref()).and_then(|it| it.namespace.as_deref());
        faults.extend(
            (home.and_then(crate::object::check_namespace))
                .map(|fault| fault.at(&located.keys(&["versionFrom", "namespace"]))),
        );
        if spec
            .capabilities
            .as_ref()
            .is_some_and(|list| list.preset.is_some() && !list.known.is_empty())
        {
            faults.push(invalid(
                "`capabilities` has both `preset` and `known`",
                "keep one",
                "capabilities",
            ));
        }
        for (key, name) in [
            ("configMap", &spec.config_map),
            ("serviceAccount", &spec.service_account),
        ] {
            faults.extend(
                name.as_deref()
                    .and_then(check_name)
                    .map(|fault| fault.at(&located.key(key))),
            );
        }
        faults.extend(
            spec.home_namespaces
                .iter()
                .filter_map(|name| check_namespace(name))
                .map(|fault| fault.at(&located.key("homeNamespaces"))),
        );
        if spec
            .watch_label
            .as_deref()
            .is_some_and(|key| !is_label_key(key))
        {
            faults.push(invalid(
                "`watchLabel` is not the key of a label",
                "write one such as `example.com/watch`",
                "watchLabel",
            ));
        }
        faults.extend(
            spec.trust
                .volume
                .as_deref()
                .and_then(check_namespace)
                .map(|_| {
                    invalid(
                        "`trust.volume` cannot name a volume",
                        "use lower-case letters, digits and `-`",
                        "trust",
                    )
                }),
        );
        for (index, accepted) in spec.accepts.iter().enumerate() {
            let located = located.key("accepts").index(index);
            require(
                &located,
                "kind",
                "name the kind that counts as an Operand",
                faults,
            );
            faults.extend(
                accepted
                    .namespace
                    .as_deref()
                    .and_then(check_namespace)
                    .map(|it| it.at(&located.key("namespace"))),
            );
        }
        for (name, parameter) in &spec.parameters {
            parameter.check_declaration(name, &located.keys(&["parameters", name]), faults);
        }
        self.check_components(faults);
    }

    fn check_components(&self, faults: &mut Vec<Diagnostic>) {
        let mut names = HashSet::new();
        for (index, component) in self.spec.components.iter().enumerate() {
            let located = self.locate_component(index);
            require(&located, "name", "give each component a name", faults);
            // An empty component lets a group say when none of its variants is wanted.
            if component.one_of.is_none() {
                require(&located, "manifests", "list its files or folders", faults);
            }
            if !names.insert(&component.name) && !component.name.is_empty() {
                let fault = Diagnostic::error(
                    Code::FieldInvalid,
                    format!("two components are named `{}`", component.name),
                );
                faults.push(fault.help("rename one").at(&located.key("name")));
            }
        }
        for (condition, located) in self.conditions() {
            for (name, value) in &condition.parameters {
                super::parameter::check_given(
                    &self.spec.parameters,
                    name,
                    value,
                    &located.key("parameters"),
                    faults,
                );
            }
        }
    }
}
