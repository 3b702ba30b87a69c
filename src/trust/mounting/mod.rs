//! Puts a bundle into manifests: its ConfigMap, and the volume, mounts and variables of each workload.

pub(super) mod client;
mod config_map;
mod hooks;
mod install;
mod mount;
mod mount_path;
mod names;
mod pod;
mod recognize;
mod rollout_warnings;
mod selection;
mod variables;

pub(super) use install::install;
pub(crate) use mount::drop_unused_bundle;
pub(super) use names::BUNDLE_KEY;
pub(crate) use pod::PodBundle;
pub(crate) use recognize::{abridge_bundle, is_bundle_part};
pub(crate) use selection::check_skips;
