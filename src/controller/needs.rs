//! What a request over many Operands reads from a cluster. The console plugin loads that as its user.

use super::api::ClusterTarget;
use super::watch::source_for;
use crate::input::Inputs;
use crate::input::LoadedBlueprint;
use crate::model::Request;
use crate::object::Id;
use crate::plan::Run;
use serde::Serialize;

/// What a plan depends on.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Needs {
    /// What it looked up, found or not. Load what is new and ask again, until nothing is.
    pub targets: Vec<ClusterTarget>,
    pub configurations: Vec<ConfigurationOf>,
}

/// The ConfigMap that configures a Blueprint.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ConfigurationOf {
    pub blueprint: String,
    pub target: ClusterTarget,
}

pub(crate) fn needs(request: &Request) -> Needs {
    let inputs = Inputs::read(request);
    Run::new(&inputs, request);
    let mut targets: Vec<_> = inputs.context.looked_up.take().iter().filter_map(source_for).collect();
    // Lookups of one kind all become the list of that kind.
    targets.dedup();
    let configuration = |LoadedBlueprint { blueprint, .. }: &LoadedBlueprint| {
        let target = source_for(&Id::config_map(&inputs.system_namespace, &blueprint.config_map()))?;
        Some(ConfigurationOf { blueprint: blueprint.name.clone(), target })
    };
    Needs { targets, configurations: inputs.blueprints.iter().filter_map(configuration).collect() }
}
