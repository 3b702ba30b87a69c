//! The configuration ConfigMap, the version, and workloads' own settings.

mod data_from;
mod read;
mod version;

pub(crate) use data_from::{DATA_FROM, DataSources};
pub(crate) use read::read_configuration;
pub(crate) use version::find_version;
