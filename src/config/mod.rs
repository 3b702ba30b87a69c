//! The configuration ConfigMap, the version, and workloads' own settings.

mod data_from;
mod read;
mod restart_on;
mod version;

#[cfg(any(target_arch = "wasm32", test))]
pub(crate) use data_from::DATA_FROM;
pub(crate) use data_from::{DataSources, SETTINGS_HASH};
pub(crate) use read::read_configuration;
pub(crate) use restart_on::{RESTART_ON, RESTART_ON_HASH, add_restart_hashes};
pub(crate) use version::find_version;
