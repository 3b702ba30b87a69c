//! What a request over many Operands reads from a cluster. The console plugin loads that as its user.

use super::inputs::{input_for, version_of};
use super::protocol::ObjectRef;
use crate::explain::decide;
use crate::input::{Inputs, LoadedBlueprint};
use crate::model::Request;
use crate::object::Id;
use serde::Serialize;

/// What a plan depends on.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct Needs {
    /// What it looked up, found or not. Load what is new and ask again, until nothing is.
    pub targets: Vec<ObjectRef>,
    pub configurations: Vec<ConfigurationOf>,
}

/// The ConfigMap that configures a Blueprint.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "wasm", derive(tsify::Tsify))]
pub struct ConfigurationOf {
    pub blueprint: String,
    pub target: ObjectRef,
}

fn target_for(lookup: &Id) -> Option<ObjectRef> {
    input_for(lookup)
        .ok()?
        .map(|id| ObjectRef::new(&id, version_of(&id)))
}

pub fn needs(request: &Request) -> Needs {
    let mut inputs = Inputs::read(request);
    decide(&mut inputs, request);
    let looked_up = inputs.context.looked_up.take();
    let mut targets: Vec<_> = looked_up.iter().filter_map(target_for).collect();
    // Several look-ups of one kind can become the same list.
    targets.dedup();
    let configuration = |LoadedBlueprint { blueprint, .. }: &LoadedBlueprint| {
        let target = target_for(&Id::config_map(
            &inputs.system_namespace,
            &blueprint.config_map(),
        ))?;
        Some(ConfigurationOf {
            blueprint: blueprint.name.clone(),
            target,
        })
    };
    Needs {
        targets,
        configurations: inputs.blueprints.iter().filter_map(configuration).collect(),
    }
}
