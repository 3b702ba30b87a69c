//! What the trust step is given for one Operand.

use super::certificates::Timestamp;
use crate::diagnostic::{Locate, Location};
use crate::model::{Blueprint, Operand, Options};
use crate::object::{Context, Scopes};

pub(crate) struct TrustInputs<'a> {
    pub blueprint: &'a Blueprint,
    pub operand: &'a Operand,
    pub options: &'a Options,
    pub context: &'a Context,
    pub scopes: &'a Scopes,
    /// The positions of the objects whose pods another controller makes.
    pub indirect_workloads: &'a [usize],
    pub system_namespace: &'a str,
    pub now: Option<Timestamp>,
}

impl TrustInputs<'_> {
    pub(super) fn namespace(&self) -> &str {
        self.operand.namespace.as_deref().unwrap_or_default()
    }

    pub(super) fn config_map_name(&self) -> String {
        format!("{}-ca-bundle", self.operand.name)
    }

    /// The location for diagnostics about the bundle as a whole.
    pub(super) fn located(&self) -> Location {
        let is_own = !self.operand.spec.trust.sources.is_empty();
        if is_own { &self.operand.located } else { &self.blueprint.located }.key("trust").location()
    }

    pub fn has_sources(&self) -> bool {
        !(self.blueprint.spec.trust.sources.is_empty()
            && self.operand.spec.trust.sources.is_empty()
            && self.options.ca_bundle.is_empty()
            && self.options.optional_ca_bundle.is_empty())
    }
}
