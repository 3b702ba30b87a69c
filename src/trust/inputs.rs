//! What the trust step is given.

use super::certificates::Timestamp;
use crate::diagnostic::{Locate, Location};
use crate::model::clients::Clients;
use crate::model::{Blueprint, Operand, Options, PodPolicy, TrustSource};
use crate::object::{Context, Id, Scopes};
use crate::yaml::Located;

/// What a bundle is made from, for an Operand or for a PodPolicy.
pub(crate) struct BundleInputs<'a> {
    pub(super) sources: Vec<DeclaredSource<'a>>,
    pub(super) clients: &'a Clients,
    /// The public roots that a stored revision was made with, in place of today's.
    pub stored_roots: Option<&'a str>,
    pub(super) drop_expired: bool,
    pub(super) private_only: bool,
    /// An Operand's namespace.
    pub(super) namespace: &'a str,
    /// The ConfigMap that an Operand's bundle is written to.
    pub(super) output: Option<Id>,
    /// The location for diagnostics about the bundle as a whole.
    pub(super) at: Location,
    pub(super) options: &'a Options,
    pub(super) context: &'a Context,
    pub(super) system_namespace: &'a str,
    pub(super) now: Option<Timestamp>,
}

pub(super) struct DeclaredSource<'a> {
    pub source: &'a TrustSource,
    pub located: Located,
    pub is_in_system_namespace: bool,
    pub is_from_operand: bool,
}

fn declared<'a>(
    sources: &'a [TrustSource],
    spec: &Located,
) -> impl Iterator<Item = DeclaredSource<'a>> {
    let list = spec.keys(&["trust", "sources"]);
    sources
        .iter()
        .enumerate()
        .map(move |(index, source)| DeclaredSource {
            source,
            located: list.index(index),
            is_in_system_namespace: source.system,
            is_from_operand: false,
        })
}

impl<'a> BundleInputs<'a> {
    pub fn of_policy(
        policy: &'a PodPolicy,
        clients: &'a Clients,
        options: &'a Options,
        context: &'a Context,
        system_namespace: &'a str,
        now: Option<Timestamp>,
    ) -> Self {
        let trust = &policy.spec.trust;
        let sources = declared(&trust.sources, &policy.located).map(|declared| DeclaredSource {
            is_in_system_namespace: declared.source.inline.is_none(),
            ..declared
        });
        Self {
            sources: sources.collect(),
            clients,
            stored_roots: None,
            drop_expired: trust.drop_expired,
            private_only: trust.private_only,
            namespace: "",
            output: None,
            at: policy.located.key("trust").location(),
            options,
            context,
            system_namespace,
            now,
        }
    }

    pub(super) fn of_operand(
        inputs: &'a TrustInputs<'_>,
        clients: &'a Clients,
        config_map: &str,
    ) -> Self {
        let &TrustInputs {
            blueprint,
            operand,
            options,
            context,
            system_namespace,
            now,
            ..
        } = inputs;
        let own = declared(&operand.spec.trust.sources, &operand.located).map(|declared| {
            DeclaredSource {
                is_from_operand: true,
                ..declared
            }
        });
        let trust = &blueprint.spec.trust;
        Self {
            sources: declared(&trust.sources, &blueprint.located)
                .chain(own)
                .collect(),
            clients,
            stored_roots: None,
            drop_expired: trust.drop_expired,
            private_only: trust.private_only || operand.spec.trust.private_only,
            namespace: inputs.namespace(),
            output: Some(Id::config_map(inputs.namespace(), config_map)),
            at: inputs.located(),
            options,
            context,
            system_namespace,
            now,
        }
    }

    pub(super) fn is_for_pods(&self) -> bool {
        self.output.is_none()
    }

    pub fn has_sources(&self) -> bool {
        !(self.sources.is_empty()
            && self.options.ca_bundle.is_empty()
            && self.options.optional_ca_bundle.is_empty())
    }
}

/// What it takes to put a bundle into one Operand's manifests.
pub(crate) struct TrustInputs<'a> {
    pub blueprint: &'a Blueprint,
    pub operand: &'a Operand,
    pub options: &'a Options,
    pub context: &'a Context,
    pub scopes: &'a Scopes,
    pub system_namespace: &'a str,
    pub now: Option<Timestamp>,
}

impl TrustInputs<'_> {
    pub(super) fn namespace(&self) -> &str {
        self.operand.namespace.as_deref().unwrap_or_default()
    }

    pub fn has_sources(&self) -> bool {
        BundleInputs::of_operand(self, &Clients::default(), "").has_sources()
    }

    /// The location for diagnostics about the bundle as a whole.
    pub(super) fn located(&self) -> Location {
        let is_own = !self.operand.spec.trust.sources.is_empty();
        if is_own {
            &self.operand.located
        } else {
            &self.blueprint.located
        }
        .key("trust")
        .location()
    }
}
