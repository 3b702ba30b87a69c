//! Files, Blueprints, Operands and accepted kinds, read into installations.

mod accepts;
mod files;
mod helm;
mod inputs;
mod live;
mod operands;
mod rivals;

pub(crate) use accepts::{Mapping, missing_namespace};
pub(crate) use files::LoadedBlueprint;
#[cfg(feature = "cli")]
pub use files::files_of_blueprints;
pub use files::is_manifest_file;
pub(crate) use inputs::config_maps_of;
pub(crate) use inputs::{DEFAULT_SYSTEM_NAMESPACE, Inputs, check_options};
pub(crate) use live::configuration_of;
pub(crate) use rivals::{kind_contested, kind_name};
