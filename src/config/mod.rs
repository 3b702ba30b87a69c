//! The configuration ConfigMap, the version, and workloads' own settings.

mod built_in_apis;
mod cluster_facts;
mod data_from;
mod misplaced;
mod olm;
mod read;
mod restart_on;
mod version;

pub(crate) use cluster_facts::ClusterFacts;
pub(crate) use data_from::{DATA_FROM, DataSources, SETTINGS_HASH};
pub(crate) use misplaced::{Unread, find_misplaced};
pub(crate) use olm::{CSV, CsvMetadata, DECIDING_PHASES, OLM, ORIGINALS};
pub(crate) use read::read_configuration;
pub(crate) use restart_on::{RESTART_ON, RESTART_ON_HASH, add_restart_hashes};
pub(crate) use version::{SoftwareVersion, VersionSource};
