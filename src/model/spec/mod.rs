//! What users write: Blueprints, Operands, the configuration and requests.

mod api_name;
mod blueprint;
mod blueprint_spec;
mod compressed;
mod configuration;
mod dependencies;
mod envelope;
mod file;
mod inspect_request;
mod installation;
mod logic;
mod operand;
mod parameter;
mod pod_policy;
mod request;
#[cfg(feature = "cli")]
mod schema;
mod selector;
mod trust;
mod version;
mod window;

pub(crate) use api_name::{check_api, split_api};
pub(crate) use blueprint::*;
pub(crate) use blueprint_spec::*;
pub(crate) use compressed::{MOST_UNPACKED_BYTES, compress};
pub(crate) use configuration::*;
pub(crate) use dependencies::Dependencies;
pub(crate) use envelope::*;
pub use file::File;
pub use inspect_request::*;
pub(crate) use installation::InstallationId;
pub(crate) use logic::{CLUSTER, PLAN_VARIABLES, STATUS_VARIABLES};
pub(crate) use operand::*;
pub(crate) use parameter::check_given;
#[cfg(feature = "cli")]
pub(crate) use parameter::{Parameter, ValueType};
pub(crate) use pod_policy::*;
pub use request::*;
#[cfg(feature = "cli")]
pub use schema::*;
pub(crate) use selector::*;
pub(crate) use trust::*;
pub(crate) use version::parse_version;
pub(crate) use window::WindowState;
