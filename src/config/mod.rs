//! The configuration ConfigMap, the version, and workloads' own settings.

mod data_from;
mod read;
mod version;

pub(crate) use data_from::{DATA_FROM, DataSources, SETTINGS_HASH};
pub(crate) use read::read_configuration;
pub(crate) use version::find_version;
